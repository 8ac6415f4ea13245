"""What planning needs from a set of files, and the overlay that changes some in memory."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

MAX_FILE_SIZE = 32 << 20
SNIFFED_BYTES = 8000  # how far git looks for the NUL that marks a binary file
IGNORED = "git ignores it"
TOO_LARGE = f"it is larger than the limit of {MAX_FILE_SIZE >> 20} MiB"


class Unreadable(Exception):
    """A file's bytes cannot be had. The argument says why."""


class UneditablePath(NamedTuple):
    """A file or a folder that may hold the project's code, but that a run does not edit."""

    path: str
    reason: str
    advice: str
    content: bytes | None = None  # None if it cannot even be searched
    is_own: bool = True  # whether it is the project's, even if nothing includes it


class Files:
    """A project's files, by their `/`-separated paths from its root."""

    @property
    def paths(self) -> Sequence[str]:
        """List all the files, sorted."""
        raise NotImplementedError

    def has(self, path: str) -> bool:
        """Whether there is a file at this path."""
        raise NotImplementedError

    def read(self, path: str) -> bytes:
        """Return the stored bytes, empty for what is no regular file. May raise Unreadable."""
        raise NotImplementedError

    def unlisted(self) -> Sequence[UneditablePath]:
        """Name the folders that `paths` could not look into. There are none until it is read."""
        return ()

    def uneditable_files(self) -> Iterator[UneditablePath]:
        """Yield the files that may be built with the project, and cannot be edited."""
        return iter(())


class Overlay(Files):
    """Files in memory, alone or in front of others."""

    def __init__(self, contents: Mapping[str, bytes], below: Files | None = None) -> None:
        self._contents = contents
        self._files_below = below

    @property
    def paths(self) -> Sequence[str]:
        """List the files in memory together with those that they lie in front of."""
        return sorted({*self._contents, *(self._files_below.paths if self._files_below else ())})

    def has(self, path: str) -> bool:
        return path in self._contents or bool(self._files_below and self._files_below.has(path))

    def read(self, path: str) -> bytes:
        """Give a file's bytes from memory, or else from the files behind."""
        if path in self._contents or not self._files_below:
            return self._contents.get(path, b"")
        return self._files_below.read(path)

    def unlisted(self) -> Sequence[UneditablePath]:
        """Name the folders below this overlay whose files could not be listed."""
        return self._files_below.unlisted() if self._files_below else ()

    def uneditable_files(self) -> Iterator[UneditablePath]:
        return self._files_below.uneditable_files() if self._files_below else iter(())
