"""The filters of `.gitattributes`, by which a blob is not the text that people edit."""

import os
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from refactor.files.git import as_git_stores, git, git_fields

_NO_FILTER = ("unspecified", "unset", "set", "lfs")  # Git LFS would fetch from a server


class Filters:
    """The git filters, set in `.gitattributes`, of some paths in a folder of the repository."""

    def __init__(self, folder: Path, paths: Collection[str]) -> None:
        """Prepare to run git's clean and smudge filters for `paths`, which count from `folder`."""
        self._folder, self._paths = folder, paths

    @cached_property
    def _paths_with_filter(self) -> set[str]:
        """The paths that have a git filter other than that of LFS, which would use a server."""
        listed = os.fsencode("".join(f"{path}\0" for path in self._paths))
        fields = git_fields(self._folder, "check-attr", "-z", "--stdin", "filter", stdin=listed)
        # git gives three fields for each: the path, the attribute and its value.
        values = zip(fields[::3], fields[2::3], strict=True)
        return {path for path, value in values if value not in _NO_FILTER}

    def smudged(self, path: str, blob: str, stored: bytes) -> bytes:
        """Give a stored blob as a checkout would write it, through the path's git filter."""
        if path not in self._paths_with_filter:
            return stored
        path_in_repository = (
            os.fsdecode(git(self._folder, "rev-parse", "--show-prefix")).strip() + path
        )
        return git(self._folder, "cat-file", "--filters", f"--path={path_in_repository}", blob)

    def cleaned(self, path: str, text: bytes) -> bytes:
        """Give a file's text as git would store it, through the path's filter if it has one."""
        return as_git_stores(self._folder, path, text) if path in self._paths_with_filter else text
