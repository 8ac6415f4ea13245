"""A scratch copy of the user's folders, in one state of a plan.

The view repeats each absolute path below its own folder, so relative paths keep their meaning. It
holds copies, not links, so nothing that a command writes there can reach the originals.
"""

import os
import re
import shutil
import stat
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from os.path import normcase
from pathlib import Path

from refactor.platforms import IS_WINDOWS, is_link, is_plain_folder, link_folder
from refactor.syntax.languages import is_cpp_file
from refactor.syntax.preprocessor.tokens import decode, encode
from refactor.verify.scratch.mirror import Mirror
from refactor.verify.scratch.products import is_build_product

_NEVER_COPIED = (".git", ".hg", ".svn", ".pdrefactor")
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
_BUILD_MARKERS = ("CMakeCache.txt", "meson-private")
_ROOT = r"(?:[A-Za-z]:[\\/]|[\\/]{2}[\w.$-]+[\\/])" if IS_WINDOWS else "/"
_ABSOLUTE_INCLUDE = re.compile(rb'(#[ \t]*include[ \t]*["<])(%s[^">\n\0]+)' % _ROOT.encode())
_OPTION = r"[-/][A-Za-z]+(?::I)?" if IS_WINDOWS else r"-[A-Za-z]+(?::I)?"
_PATH_START = re.compile(rf"""(?:^|(?<=[\s=,:;"'@]))(?:{_OPTION})?(?={_ROOT})""")
_PATH = re.compile(rf"""{_ROOT}?(?:(?! -)[^,:;"'])*""")
_LARGEST_NEIGHBOUR = 1 << 20  # that is copied where it cannot be linked
_TOOL_VARIABLES = re.compile(r"PATH|HOME|TE?MP(DIR)?|VIRTUAL_ENV|(XDG|GIT|DISTCC|\w*CACHE)_\w+")


class CopiedFolders:
    """The folders that views copy: the project, its build, and any that leads into those."""

    def __init__(self, folders: Iterable[Path], scratch: Path, tracked: Container[Path]) -> None:
        """`tracked` are compiler outputs that git tracks. Virtual environments stay out."""
        self._tracked = tracked
        self.folders = set(folders)
        self.scratch = scratch
        self._is_environment = cache(_has_any(_ENVIRONMENT_MARKERS))

    def covers(self, path: Path) -> bool:
        """Whether a path lies in one of the user's folders that views copy.

        Scratch itself does not, nor does a virtual environment inside the project, which is left
        where it is with its tools.
        """
        for folder in (path, *path.parents):
            if folder in self.folders:
                return True
            if folder == self.scratch or self._is_environment(folder):
                break
        return False

    def is_stale(self, file: Path) -> bool:
        """Whether a file is an untracked compiler output, which was made from the old text."""
        return is_build_product(file) and file not in self._tracked

    def entries(self, folder: Path) -> Iterator[os.DirEntry[str]]:
        """Walk a folder, but not into another copied folder, a build or a virtual environment.

        Version control's folders and old compiler outputs are left out.
        """
        pending, is_foreign = [folder], _has_any((*_ENVIRONMENT_MARKERS, *_BUILD_MARKERS))
        while pending:
            with suppress(OSError), os.scandir(pending.pop()) as found:
                for entry in found:
                    if entry.name in _NEVER_COPIED or self.is_stale(Path(entry.path)):
                        continue
                    yield entry
                    if is_plain_folder(entry):
                        inner = Path(entry.path)
                        if inner not in (*self.folders, self.scratch) and not is_foreign(inner):
                            pending.append(inner)


def _has_any(names: Iterable[str]) -> Callable[[Path], bool]:
    """Give a test of whether a folder has a file of one of these names."""
    return lambda folder: any(os.path.exists(os.path.join(folder, name)) for name in names)


def _make_writable(file: Path) -> None:
    """Let the owner write to a file, since Windows does not delete a read-only one."""
    file.chmod(file.stat().st_mode | stat.S_IWUSR)


def _link(link: Path, target: Path) -> None:
    """Make `link` lead to `target`.

    On Windows, few users may make a symbolic link. A C++ file gets an `#include` there instead,
    another small file is copied, and a large one is left out.
    """
    if target.is_dir():
        link_folder(link, target)
    elif not IS_WINDOWS:
        link.symlink_to(target)
    elif is_cpp_file(link.name):
        link.write_bytes(encode(f'#include "{target.as_posix()}"\n'))
    elif target.stat().st_size <= _LARGEST_NEIGHBOUR:
        shutil.copyfile(target, link)


def is_any_file(name: str) -> bool:
    """Accept every file's name, as the filter of `View.copy_in`."""
    return True


class View(Mirror):
    """One state of the project, as a tree in scratch."""

    def __init__(self, folder: Path, copied_folders: CopiedFolders) -> None:
        """Name the view's folder. Nothing is copied into it yet."""
        super().__init__(folder)
        self.copied_folders = copied_folders
        self.withheld: set[Path] = set()  # what the build makes anew, so no old copy may stand in
        self._scratch_texts: dict[str, str] = {}

    def original(self, path: Path) -> Path:
        """Return the user's own path for one that a tool printed."""
        real = Path(os.path.realpath(path))
        # With the `/`, the view's own folder gives the root and not an empty path.
        return Path(self.to_user_paths(f"{real}/")) if self.holds(real) else real

    def to_scratch_paths(self, text: str) -> str:
        """Turn each absolute path into the user's folders, anywhere in a text, into the view's."""
        if text not in self._scratch_texts:
            self._scratch_texts[text] = self._replace_paths(text)
        return self._scratch_texts[text]

    def _replace_paths(self, text: str) -> str:
        """Turn each path in a text that leads into the user's folders into its path in scratch."""
        # Go from the end, so that a replacement does not move the starts that are yet to come.
        for start in reversed([match.end() for match in _PATH_START.finditer(text)]):
            rest = text[start:]
            # A known folder's name may hold a character that would otherwise end the path.
            known = max(
                (
                    f
                    for f in map(normcase, self.copied_folders.folders)
                    if normcase(rest).startswith(f)
                ),
                default="",
            )
            end = match.end() if (match := _PATH.match(rest, len(known))) else len(rest)
            real = Path(os.path.realpath(rest[:end]))
            if not real.is_dir():  # a linked source keeps its own name and neighbours
                parent, name = os.path.split(rest[:end])
                real = (
                    beside
                    if self.copied_folders.covers(beside := Path(os.path.realpath(parent), name))
                    else real
                )
            if self.copied_folders.covers(real):
                text = (
                    text[:start]
                    + self[real].as_posix()
                    + ("/" if rest[:end].endswith(("/", os.sep)) else "")
                    + rest[end:]
                )
        return text

    def add_copied_folder(self, folder: Path) -> None:
        """Count one more folder among those that views copy, and forget the paths mapped so far."""
        self.copied_folders.folders.add(folder)
        self._scratch_texts.clear()

    def copy_in(self, folder: Path, wanted: Callable[[str], object]) -> None:
        """Copy a folder's structure, and the wanted files that the view lacks."""
        self[folder].mkdir(parents=True, exist_ok=True)
        for entry in self.copied_folders.entries(folder):
            if is_plain_folder(entry):
                with suppress(OSError):
                    self[Path(entry.path)].mkdir()
            elif is_link(entry) or (entry.is_file() and wanted(entry.name)):
                self.borrow(Path(entry.path))

    def borrow(self, file: Path) -> None:
        """Copy one of the user's files, unless the view has its own or must make it anew.

        A link within the copied folders becomes a link to the copy of its target.
        """
        inside = self[file]
        if file in self.withheld or self.copied_folders.is_stale(file) or os.path.lexists(inside):
            return
        with suppress(FileNotFoundError, PermissionError, NotADirectoryError, FileExistsError):
            real = Path(os.path.realpath(file))
            inside.parent.mkdir(parents=True, exist_ok=True)
            if real != file and self.copied_folders.covers(real):
                if real.is_file():
                    self.borrow(real)
                elif real.is_dir():
                    self[real].mkdir(parents=True, exist_ok=True)
                _link(inside, self[real])
            elif real.is_dir():
                link_folder(inside, real)  # the project's own link to something outside it
            else:
                shutil.copy2(real, inside)
                _make_writable(inside)
                if is_cpp_file(file.name) and _ABSOLUTE_INCLUDE.search(data := inside.read_bytes()):
                    self.write(file, data)  # which leads those includes into scratch

    def write(self, file: Path, content: bytes) -> None:
        """Write a file's copy in scratch, with its absolute `#include`s led there too."""
        inside = self[file]
        inside.parent.mkdir(parents=True, exist_ok=True)
        inside.unlink(missing_ok=True)
        # Unity builds and precompiled headers include sources by their absolute paths.
        inside.write_bytes(_ABSOLUTE_INCLUDE.sub(self._moved_include, content))
        with suppress(FileNotFoundError):
            shutil.copymode(file, inside)
            _make_writable(inside)

    def _moved_include(self, match: re.Match[bytes]) -> bytes:
        """Give the start of an `#include` of an absolute path, with that path led into the view."""
        # The first group is `#include "` or `#include <`, and the second is the path.
        return match[1] + encode(self.to_scratch_paths(decode(match[2])))

    def read(self, file: Path) -> bytes | None:
        """Return a file's bytes as they would be in the user's folders."""
        try:
            return self.bytes_to_user_paths(self[file].read_bytes())
        except OSError:
            return None

    @contextmanager
    def with_links_to_files_outside(self) -> Iterator[None]:
        """Link, for a `with` block, to what lies beside the copied folders.

        A build system may read that as `../other`.
        """
        links = []
        for parent in {
            p
            for f in self.copied_folders.folders
            for p in f.parents
            if not self.copied_folders.covers(p)
        }:
            with suppress(OSError):
                for entry in parent.iterdir():
                    is_ours = entry == self.copied_folders.scratch or entry.name in _NEVER_COPIED
                    if not is_ours and not os.path.lexists(self[entry]):
                        with suppress(OSError):
                            _link(self[entry], entry)
                            links.append(self[entry])
        try:
            yield
        finally:
            for link in links:
                link.unlink(missing_ok=True)

    def environment(self) -> dict[str, str]:
        """Give the environment variables, such as CPATH, with their paths led into the view.

        Those for tools and their caches, such as PATH, are left out, and so stay as they are.
        """
        return {
            name: self.to_scratch_paths(v)
            for name, v in os.environ.items()
            if not _TOOL_VARIABLES.fullmatch(name)
        }
