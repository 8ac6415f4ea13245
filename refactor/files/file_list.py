"""Lists a project's files: what git tracks or would offer to track, or else all in the folder."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from io import BytesIO
from pathlib import Path

from refactor.files.base import UneditablePath
from refactor.files.git import git, git_fields, git_top_level, run_git
from refactor.platforms import is_miscased, is_plain_folder, relative_path
from refactor.syntax.languages import is_cpp_file

STATE_FOLDER = ".pdrefactor"
_SKIPPED_FOLDERS = {".git", ".hg", ".svn", STATE_FOLDER, "CMakeFiles", "__pycache__"}
# An untracked folder that holds one of these is some tool's output.
_OUTPUT_MARKERS = {"CMakeCache.txt", "pyvenv.cfg", "build.ninja"}
_OUTPUT_FILES = {*_OUTPUT_MARKERS, "compile_commands.json"}
_SPARSE = "this sparse checkout leaves it out"
_UNSPARSE = "Run `git sparse-checkout disable` first, or exclude it."
# git only grumbles about a folder that it cannot open, and leaves its untracked files out.
_CLOSED_FOLDER = r"could not open directory '(.*)': (.*)"


def list_files(root: Path, uneditables: list[UneditablePath]) -> list[str]:
    """List the files that git tracks or would offer to track, or without git all below the root.

    A submodule or a link is listed as one path. What cannot be looked into joins `uneditables`.
    """
    if not (top := git_top_level(root)):
        return list(walk_source_folder(root, folder="", uneditables=uneditables))
    run = run_git(root, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
    entries = os.fsdecode(run.stdout).split("\0")[:-1]
    for folder, cause in re.findall(_CLOSED_FOLDER, run.stderr.decode(errors="surrogateescape")):
        uneditables.append(_unreadable_folder(relative_path(top / folder, root), cause))
    # `-t` puts a tag and a space before each path: `S` for skip-worktree, `?` for untracked.
    skipped = (entry[2:] for entry in entries if entry[0] == "S")
    uneditables += _left_out_by_sparse_checkout(
        root, [path for path in skipped if not os.path.lexists(root / path)]
    )
    tracked = [entry[2:] for entry in entries if entry[0] != "?"]
    untracked = [entry[2:].rstrip("/") for entry in entries if entry[0] == "?"]
    return tracked + _without_build_outputs(untracked)


def ignored_files(root: Path) -> Iterator[str]:
    """Yield what git ignores, outside the folders that a build or a tool has made."""
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    entries = git_fields(root, *listing)
    for entry in _without_build_outputs([entry.rstrip("/") for entry in entries]):
        if not (root / entry).is_dir():
            yield entry
        elif not any((root / entry / marker).exists() for marker in _OUTPUT_MARKERS):
            yield from walk_source_folder(root, entry, uneditables=[])


def sparse_files(root: Path) -> Iterator[UneditablePath]:
    """Yield the C++ files that a sparse checkout leaves out, with what git's index has for them."""
    # `-t` puts a tag and a space before each path, and `S` stands for skip-worktree.
    skipped = (entry[2:] for entry in git_fields(root, "ls-files", "-z", "-t") if entry[0] == "S")
    # `cat-file` takes one request on each line, so it cannot be asked for a name with a line break.
    paths = [p for p in skipped if is_cpp_file(p) and "\n" not in p and not (root / p).exists()]
    requests = os.fsencode("".join(f":./{path}\n" for path in paths))
    # In a partial clone, git must not download the content that it lacks.
    output = BytesIO(git(root, "cat-file", "--batch", stdin=requests, GIT_NO_LAZY_FETCH="1"))
    for path in paths:
        # git answers `NAME blob SIZE`, then the content and a line break, or else `NAME missing`.
        size = output.readline().split()[-1]
        content = output.read(int(size) + 1) if size.isdigit() else None
        yield UneditablePath(path, _SPARSE, _UNSPARSE, content)


def walk_source_folder(root: Path, folder: str, uneditables: list[UneditablePath]) -> Iterator[str]:
    """Yield a folder's files, but no build output. One that cannot be read joins `uneditables`."""
    pending = [folder]  # os.walk recurses, and so fails on deep trees
    while pending:
        current = pending.pop()
        try:
            with os.scandir(os.path.join(root, current)) as found:
                entries = {entry.name: is_plain_folder(entry) for entry in found}
        except OSError as error:
            uneditables.append(_unreadable_folder(current, error.strerror))
            continue
        # A marker such as CMakeCache.txt shows build output. The given folder is always read.
        if current != folder and not _OUTPUT_MARKERS.isdisjoint(entries):
            continue
        for name, is_folder in entries.items():
            if is_folder and name not in _SKIPPED_FOLDERS:
                pending.append(posixpath.join(current, name))
            elif not is_folder and name not in _OUTPUT_FILES and name != STATE_FOLDER:
                yield posixpath.join(current, name)


def without_case_twins(
    root: Path, paths: Collection[str], found: set[str], uneditables: list[UneditablePath]
) -> list[str]:
    """Sort paths, and keep only one of those that differ in case and are one file on disk.

    Where the disk ignores case, git may list both. `found` has the paths that were listed, not just
    named by the user. If two of those clash, the one that is dropped joins `uneditables`.
    """
    if len(set(map(str.lower, paths))) == len(paths):
        return sorted(paths)
    spellings: dict[str, list[str]] = {}
    for path in sorted(paths, key=lambda path: (path in found, path)):
        spellings.setdefault(path.lower(), []).append(path)
    hidden = set()
    for twins in (twins for twins in spellings.values() if len(twins) > 1):
        # The first is kept: the disk's own spelling if that is known, or else one that the user
        # named.
        twins.sort(key=lambda path: is_miscased(str(root / path)))
        for twin in (twin for twin in twins[1:] if _is_one_entry(root / twins[0], root / twin)):
            hidden.add(twin)
            if len(found.intersection(twins)) > 1:
                reason = f"it differs from {twins[0]} only in case, and this disk holds just one"
                uneditables.append(
                    UneditablePath(twin, reason, "Run where case matters, or exclude it.")
                )
    return sorted(path for path in paths if path not in hidden)


def _is_one_entry(first: Path, second: Path) -> bool:
    """Whether two paths are one directory entry, as where the disk ignores case."""
    try:
        status = first.lstat()
        # Hard links have the same status too, but are separate entries.
        return status.st_nlink == 1 and os.path.samestat(status, second.lstat())
    except OSError:
        return False


def _unreadable_folder(folder: str, cause: str | None) -> UneditablePath:
    reason = f"it cannot be read ({cause})"
    return UneditablePath(f"{folder or '.'}/", reason, "Make it readable, or exclude it.")


def _left_out_by_sparse_checkout(root: Path, absent: list[str]) -> Iterator[UneditablePath]:
    """Yield a note for the `absent` files of a sparse checkout, one for each missing folder.

    Only the outermost such folder is named. A file whose folder exists is named itself.
    """
    last = None
    for path in absent:
        if last is None or not path.startswith(last):
            parts = path.split("/")
            folders = ("/".join(parts[:length]) + "/" for length in range(1, len(parts)))
            last = next((folder for folder in folders if not (root / folder).exists()), None)
            yield UneditablePath(
                last or path, f"{_SPARSE} (such as {path})" if last else _SPARSE, _UNSPARSE
            )


def _without_build_outputs(paths: list[str]) -> list[str]:
    """Drop the files that lie in a build's output folder or a tool's cache."""
    split = [posixpath.split(path) for path in paths]
    outputs = tuple(f"{folder}/" for folder, name in split if folder and name in _OUTPUT_MARKERS)
    return [
        path
        for path, (folder, name) in zip(paths, split, strict=True)
        if name not in _OUTPUT_FILES
        and not path.startswith(outputs)
        and _SKIPPED_FOLDERS.isdisjoint(folder.split("/"))
    ]
