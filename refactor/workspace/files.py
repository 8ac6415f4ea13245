"""Reads a project's text files."""

import errno
import os
import posixpath
import re
import stat
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from refactor.settings.globs import glob_matcher
from refactor.settings.load import SETTINGS_FILE, Settings
from refactor.workspace.listing import list_files, walk

MAX_FILE_SIZE = 32 << 20
_SEARCH_CACHE_SIZE = 96 << 20  # past this, a search reads again rather than hold the whole tree
_SNIFFED_BYTES = 8000  # how far git looks for the NUL that marks a binary file
_WIDE_CODECS = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}
_MERGE_MARKERS = (rb"(?m)^<{7}( |\r?$)", rb"(?m)^={7}\r?$", rb"(?m)^>{7}( |\r?$)")
_RULE_KIND = rb"""kind\s*=\s*["'](rename|instantiate|cast-functor|dll-fallback)["']"""


class Workspace:
    """Binary files, and the files that configure this tool, read as empty."""

    def __init__(
        self, settings: Settings, selected: Sequence[Path], skip: Path | None = None
    ) -> None:
        self.root = settings.root
        self.unread: dict[str, str] = {}  # text files that could not be searched, and why
        self._prefix = os.path.join(self.root, "")
        self._is_excluded = glob_matcher(settings.exclude)
        self._rule_files = {self._relative(file) for file in settings.rule_files}
        self._skipped = f"{self._relative(skip)}/" if skip and self._relative(skip) else None
        self._texts: dict[str, bytes] = {}
        self._codecs: dict[str, str] = {}
        self._is_unmerged: dict[str, bool] = {}
        self._cached_size = 0
        self._has_several_rules = len(settings.rules) > 1
        inside = [
            (self._relative(Path(os.path.realpath(path))), path.is_dir()) for path in selected
        ]
        self._folders = [name for name, is_dir in inside if name is not None and is_dir]
        self._prefixes = tuple(folder and f"{folder}/" for folder in self._folders)
        self._named = {
            name for name, is_dir in inside if name and not is_dir and self._admits(name)
        }

    def _relative(self, path: Path) -> str | None:
        if not path.is_relative_to(self.root):
            return None
        return "/".join(path.relative_to(self.root).parts)

    def _admits(self, path: str) -> bool:
        return not (self._is_excluded(path) or (self._skipped and path.startswith(self._skipped)))

    @property
    def is_whole(self) -> bool:
        return "" in self._folders

    @cached_property
    def paths(self) -> list[str]:
        listed = list_files(self.root)
        for folder in self._folders:  # git ignores it, yet the user asked for it by name
            prefix = folder and f"{folder}/"
            if not any(path.startswith(prefix) and path != prefix for path in listed):
                listed += walk(self.root, folder)
        return sorted(self._named.union(filter(self._admits, listed)))

    @cached_property
    def scope(self) -> list[str]:
        if not self._folders:
            return sorted(self._named)  # the hook's case: no need to list the project
        return self.paths if self.is_whole else list(filter(self.in_scope, self.paths))

    def in_scope(self, path: str) -> bool:
        return path in self._named or path.startswith(self._prefixes)

    def has(self, path: str) -> bool:
        """Whether a file is there to be read, without listing the project."""
        is_inside = not path.startswith(("../", "/")) and "\0" not in path
        return is_inside and os.path.isfile(self._prefix + path) and self._admits(path)

    def read(self, path: str) -> bytes:
        if path not in self._texts:
            self._texts[path] = self._load(path)
        return self._texts[path]

    def peek(self, path: str) -> bytes:
        if (text := self._texts.get(path)) is None:
            self._keep(path, text := self._load(path))
        return text

    def passes(self, path: str, test: Callable[[bytes], object]) -> bool:
        if self._has_several_rules or path in self._texts:  # the next rule would read it again
            return bool(test(self.peek(path)))
        if passed := bool(test(text := self._load(path))):
            self._keep(path, text)
        return passed

    def _keep(self, path: str, text: bytes) -> None:
        if self._cached_size < _SEARCH_CACHE_SIZE:
            self._texts[path] = text
            self._cached_size += len(text)

    def obstacle(self, path: str) -> str | None:
        if path not in self._is_unmerged:
            text = self.read(path)
            found = (re.search(marker, text) for marker in _MERGE_MARKERS)
            self._is_unmerged[path] = b"<<<<<<<" in text and all(found)
        return "it has unresolved merge markers" if self._is_unmerged[path] else None

    def stored(self, path: str, text: bytes) -> bytes:
        """Return the bytes on disk for a file's text. They differ only for UTF-16."""
        codec = self._codecs.get(path)
        return (
            text.decode("utf-8", "surrogatepass").encode(codec, "surrogatepass") if codec else text
        )

    def _load(self, path: str) -> bytes:
        data = self._read_regular_file(path)
        if (codec := _WIDE_CODECS.get(data[:2])) and len(data) % 2 == 0:
            self._codecs[path] = codec
            data = data.decode(codec, "surrogatepass").encode("utf-8", "surrogatepass")
        if data.find(b"\0", 0, _SNIFFED_BYTES) >= 0:
            from refactor.syntax.languages import is_cpp_file

            if is_cpp_file(path):
                self.unread[path] = "it holds NUL bytes, as UTF-16 with no byte-order mark does"
            return b""
        if path in self._rule_files or (path.endswith(".toml") and _configures_us(path, data)):
            return b""
        return data

    def _read_regular_file(self, path: str) -> bytes:
        try:
            # A link's target is listed under its own name if it belongs to the project.
            descriptor = os.open(self._prefix + path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except OSError as error:
            if error.errno not in (errno.ELOOP, errno.ENOENT, errno.ENOTDIR, errno.ENXIO):
                self.unread[path] = f"it cannot be read ({error.strerror})"
            return b""
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                return b""
            if status.st_size <= MAX_FILE_SIZE:
                return os.read(descriptor, status.st_size)
            if b"\0" not in os.read(descriptor, _SNIFFED_BYTES):
                self.unread[path] = f"it is larger than the limit of {MAX_FILE_SIZE >> 20} MiB"
            return b""
        finally:
            os.close(descriptor)


def _configures_us(path: str, data: bytes) -> bool:
    return posixpath.basename(path) == SETTINGS_FILE or bool(re.search(_RULE_KIND, data))
