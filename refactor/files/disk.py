"""A project's files on disk."""

import errno
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path

from refactor.files.base import (
    IGNORED,
    MAX_FILE_SIZE,
    SNIFFED_BYTES,
    TOO_LARGE,
    Files,
    UneditablePath,
    Unreadable,
)
from refactor.files.file_list import (
    ignored_files,
    list_files,
    sparse_files,
    walk_source_folder,
    without_case_twins,
)
from refactor.files.git import git_top_level
from refactor.platforms import is_miscased, open_unless_link, relative_path
from refactor.syntax.languages import is_cpp_file, is_header

_MOST_UNEDITABLE_FILES = 20_000  # in one place; a link or a parent folder may lead to a whole disk
_PARTS_OF_A_PROJECT = {"include", "inc", "src", "source", "sources", "lib", "test", "tests"}
_BUILD_FILES = ("CMakeLists.txt", "Makefile", "meson.build", "configure.ac", "WORKSPACE")


class Disk(Files):
    """A project's files, as they are on disk."""

    def __init__(self, root: str | os.PathLike[str], named: Iterable[str] = ()) -> None:
        """`named` are the paths that the user gave, which take part even if git ignores them."""
        self._root = Path(root).resolve()
        self._prefix = os.path.join(self._root, "")
        self._named = list(named)
        self._unlisted: list[UneditablePath] = []
        self._not_regular: set[str] = set()  # links, submodules and such that `read` has met
        self._too_large: set[str] = set()

    @cached_property
    def paths(self) -> Sequence[str]:
        """The files that git or a walk lists, and those that the user named, even if ignored."""
        listed = list_files(self._root, self._unlisted)
        listed_without_named = set(listed)
        for path in self._named:
            if not os.path.isdir(self._prefix + path):
                listed.append(path)
            # A named folder with no listed file may be ignored, so walk it. "" is the root.
            elif not any(other.startswith(path and f"{path}/") for other in listed):
                listed += walk_source_folder(self._root, path, self._unlisted)
        distinct = dict.fromkeys(listed)  # in git's order, which is quick to sort
        return without_case_twins(self._root, distinct, listed_without_named, self._unlisted)

    def has(self, path: str) -> bool:
        """Whether a path is a file in the root. It avoids `paths`, to keep the hook quick."""
        is_inside = not (path.startswith(("../", "/")) or os.path.isabs(path) or "\0" in path)
        if not (is_inside and os.path.isfile(file := self._prefix + path)):
            return False
        # A disk that ignores case finds `Foo.h` as `foo.h` too. Such a spelling counts only if it
        # is listed, so that one file is not read as two.
        return not is_miscased(file) or path in self.paths

    def read(self, path: str) -> bytes:
        """Give a file's bytes, which are empty for a link, a folder or a large binary.

        May raise Unreadable.
        """
        try:
            # A link's target is listed under its own name if it belongs to the project.
            descriptor = open_unless_link(self._prefix + path)
        except OSError as error:
            # These mean a link, a path that is gone, or a socket: no file, and so no fault.
            if error.errno not in (errno.ELOOP, errno.ENOENT, errno.ENOTDIR, errno.ENXIO):
                raise Unreadable(f"it cannot be read ({error.strerror})") from None
            descriptor = None
        if descriptor is None:
            self._not_regular.add(path)
            return b""
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                self._not_regular.add(path)
                return b""
            if status.st_size <= MAX_FILE_SIZE:
                return os.read(descriptor, status.st_size)
            if b"\0" not in os.read(descriptor, SNIFFED_BYTES):
                self._too_large.add(path)
                raise Unreadable(TOO_LARGE)
            return b""
        finally:
            os.close(descriptor)

    def unlisted(self) -> Sequence[UneditablePath]:
        """Name the folders whose files could not be listed, as for want of permission."""
        return self._unlisted

    def uneditable_files(self) -> Iterator[UneditablePath]:
        """Yield the files that may be built with the project, and cannot be edited.

        Large files, links and submodules count only once `read` has met them.
        """
        for path in filter(is_cpp_file, sorted(self._too_large)):
            advice = "Change it by hand, and exclude it."
            yield UneditablePath(path, TOO_LARGE, advice, (self._root / path).read_bytes())
        if git_top_level(self._root):
            if self._unlisted:  # what a sparse checkout leaves out is among these
                yield from sparse_files(self._root)
            yield from self._ignored_headers()
        # These are not the project's own, so they count as compiled only if it includes them.
        yield from (uneditable._replace(is_own=False) for uneditable in self._foreign_files())

    def _ignored_headers(self) -> Iterator[UneditablePath]:
        """Yield the headers that git ignores. Code may include them, but no run edits them."""
        advice = "Give it as a PATH too. If the build writes it, delete it or exclude it."
        ignored = filter(is_header, islice(ignored_files(self._root), _MOST_UNEDITABLE_FILES))
        for path in sorted(set(ignored).difference(self.paths)):
            yield from _with_content_if_readable(
                self._root / path, UneditablePath(path, IGNORED, advice, is_own=False)
            )

    def _foreign_files(self) -> Iterator[UneditablePath]:
        """Yield the files in submodules, behind links and beside the project. No run edits them."""
        for path in sorted(self._not_regular):
            real = Path(os.path.realpath(self._prefix + path))
            if real.is_relative_to(self._root) and real != self._root / path:
                continue  # a link to the project's own
            if real.is_relative_to(self._root):
                uneditable = UneditablePath(
                    path, "it lies in a submodule", "Run pdrefactor there too, or exclude it."
                )
            else:
                reason = "it lies behind a link that leaves the project"
                uneditable = UneditablePath(path, reason, "Change it there, or exclude it.")
            if real.is_file():
                yield from _with_content_if_readable(real, uneditable)
            # A link to a folder that holds the root is skipped: it leads back to the project.
            elif real.is_dir() and not self._root.is_relative_to(real):
                listed = {other for other in self.paths if other.startswith(f"{path}/")}
                for inner in islice(
                    walk_source_folder(real, folder="", uneditables=[]), _MOST_UNEDITABLE_FILES
                ):
                    if (name := f"{path}/{inner}") not in listed:
                        yield from _with_content_if_readable(
                            real / inner, uneditable._replace(path=name)
                        )
        if outer := self._likely_wider_project():
            yield from self._sources_beside_root(outer)

    def _likely_wider_project(self) -> Path | None:
        """Give a folder above the root that may be the whole project, or None if none seems so.

        With no git and no settings the root is a guess, and may be only a part of the project.
        """
        root, here = self._root, Path.cwd()
        if git_top_level(root) or (root / "pdrefactor.toml").exists():
            return None
        # If the root lies below the working directory, the user may mean that as the project.
        if root != here and root.is_relative_to(here):
            return here
        folders = [root, *root.parents][:3]  # look two levels up at most
        for part, whole in pairwise(folders):
            has_build = any((whole / name).exists() for name in _BUILD_FILES)
            if has_build or part.name.lower() in _PARTS_OF_A_PROJECT:
                return whole
        return None

    def _sources_beside_root(self, outer: Path) -> Iterator[UneditablePath]:
        """Yield the sources in the folder `outer` that lie outside the project's root."""
        reason = f"it lies outside {self._root.name}, which nothing marks as the whole project"
        advice = "Run on the folder that holds both, or mark the root with a pdrefactor.toml."
        for path in islice(
            walk_source_folder(outer, folder="", uneditables=[]), _MOST_UNEDITABLE_FILES
        ):
            file = outer / path
            is_source = is_cpp_file(path) or file.name in _BUILD_FILES
            if is_source and not file.is_relative_to(self._root):
                yield from _with_content_if_readable(
                    file, UneditablePath(relative_path(file, self._root), reason, advice)
                )


def _with_content_if_readable(file: Path, uneditable: UneditablePath) -> Iterator[UneditablePath]:
    """Yield the note on a file that cannot be edited, with its content, if that can be read."""
    with suppress(Unreadable):
        yield uneditable._replace(content=Disk(file.parent).read(file.name))
