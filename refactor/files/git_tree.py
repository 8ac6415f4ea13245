"""The files of a commit, read from git's objects with no work tree."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from refactor.files.base import MAX_FILE_SIZE, TOO_LARGE, Files, Unreadable
from refactor.files.filters import Filters
from refactor.files.git import git, git_fields

_READ_AHEAD = 8 << 20  # bytes for one call of git; files are mostly read in order
_ABSENT = MAX_FILE_SIZE << 32  # stands for the size of an object that the repository lacks


class GitTree(Files):
    """The files of one commit, read from git's objects.

    In a folder below the repository's top, only that folder's files take part.
    """

    def __init__(self, folder: str | os.PathLike[str], revision: str) -> None:
        """List the regular files of `revision`. Their contents are fetched when first read."""
        self._folder = Path(folder)
        self._hash_and_size_by_path: dict[
            str, tuple[str, int]
        ] = {}  # each path's blob: its hash and size
        self._modes: dict[str, str] = {}
        self._fetched_contents: dict[str, bytes] = {}
        for entry in git_fields(self._folder, "ls-tree", "-rlz", "--end-of-options", revision):
            details, _, path = entry.partition("\t")
            mode, _, name, size = details.split()
            if mode.startswith("100"):  # neither a link nor a submodule
                # git prints no number for an object that it lacks, as in a partial clone.
                self._hash_and_size_by_path[path] = name, int(size) if size.isdigit() else _ABSENT
                self._modes[path] = mode
        self._filters = Filters(self._folder, self._hash_and_size_by_path)

    @cached_property
    def paths(self) -> Sequence[str]:
        return sorted(self._hash_and_size_by_path)

    def has(self, path: str) -> bool:
        return path in self._hash_and_size_by_path

    def mode(self, path: str) -> str:
        """Give git's mode of a file, such as `100755` for an executable one."""
        return self._modes[path]

    def read(self, path: str) -> bytes:
        """Give a file's bytes, or none if it is missing. May raise Unreadable."""
        if path not in self._hash_and_size_by_path:
            return b""
        name, size = self._hash_and_size_by_path[path]
        if size > MAX_FILE_SIZE:  # as `_ABSENT` is too
            raise Unreadable("git does not have its content" if size == _ABSENT else TOO_LARGE)
        if name not in self._fetched_contents:
            self._fetch_batch_starting_at(self.paths.index(path))
        return self._filters.smudged(path, name, self._fetched_contents[name])

    def _fetch_batch_starting_at(self, index: int) -> None:
        """Read the file at `index` and the next ones, up to `_READ_AHEAD` bytes, in one call."""
        sizes, total = {}, 0
        for name, size in map(self._hash_and_size_by_path.__getitem__, self.paths[index:]):
            if total < _READ_AHEAD and size <= MAX_FILE_SIZE:
                sizes[name], total = size, total + size
        output = git(self._folder, "cat-file", "--batch", stdin="\n".join([*sizes, ""]).encode())
        # For each object git prints a header line, the content, and a newline, which is at `end`.
        self._fetched_contents, end = {}, -1
        for name, size in sizes.items():
            start = output.index(b"\n", end + 1) + 1  # past the line that describes the object
            end = start + size
            self._fetched_contents[name] = output[start:end]
