"""The text of a project's files: which take part, how each is stored, and what is kept."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from refactor.files.base import SNIFFED_BYTES, Files, UneditablePath, Unreadable
from refactor.settings.globs import glob_matcher
from refactor.settings.project import Settings
from refactor.syntax.languages import is_cpp_file

_T = TypeVar("_T")
_MOST_BYTES_HELD = 96 << 20  # past this, a search reads again rather than hold the whole tree
_WIDE_CODECS = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}
_WIDE_TEXT = "it holds NUL bytes, as UTF-16 with no byte-order mark does"
_BY_HAND = "Look through it by hand, or exclude it."


class Texts:
    """The bytes of a project's files. Binary files and this tool's own settings read as empty."""

    def __init__(
        self,
        files: Files,
        settings: Settings,
        selected: Sequence[str] = ("",),
        outside: Sequence["Texts"] = (),
    ) -> None:
        """`selected` holds the files that may be edited, and such folders with a final `/`.

        An empty string selects the whole project. `outside` has the headers that are named with -I.
        """
        self.outside = outside
        self._files = files
        self._is_our_configuration = settings.is_our_configuration
        self._is_excluded = glob_matcher(settings.exclude)
        self._selected_folders = tuple(path for path in selected if path.endswith("/") or not path)
        self._named_files = {
            p for p in selected if p not in self._selected_folders and not self._is_excluded(p)
        }
        self._kept_texts: dict[str, bytes] = {}  # kept for the whole run
        self._skimmed_texts: dict[str, bytes] = {}  # only searched, and kept while there is room
        self._bytes_left_for_skimmed = _MOST_BYTES_HELD
        self._codecs: dict[str, str] = {}  # of the files in UTF-16
        self._uneditables: dict[str, UneditablePath] = {}  # not readable as text

    @property
    def is_whole(self) -> bool:
        """Whether the whole project is selected: its root is the empty path."""
        return "" in self._selected_folders

    @cached_property
    def paths(self) -> list[str]:
        return [path for path in self._files.paths if not self._is_excluded(path)]

    @cached_property
    def scope(self) -> list[str]:
        """The files that this run may edit."""
        if not self._selected_folders:
            return sorted(
                self._named_files
            )  # as pre-commit gives them: no need to list the project
        return self.paths if self.is_whole else list(filter(self.in_scope, self.paths))

    def in_scope(self, path: str) -> bool:
        """Whether a file lies in PATH: it is named itself, or is in a folder that is."""
        return path in self._named_files or path.startswith(self._selected_folders)

    def exists(self, path: str) -> bool:
        """Whether there is such a file, even an excluded one."""
        return self._files.has(path)

    def has(self, path: str) -> bool:
        """Whether there is such a file, and it is not excluded."""
        return self._files.has(path) and not self._is_excluded(path)

    def read(self, path: str) -> bytes:
        """Return a file's text, and the same text on every later call."""
        if path not in self._kept_texts:
            text = self._skimmed_texts.get(path)  # an earlier search may have kept it
            self._kept_texts[path] = self._read_as_utf8(path) if text is None else text
        return self._kept_texts[path]

    def skim(self, path: str, find: Callable[[bytes], _T], *, keeps_text: bool = False) -> _T:
        """Give what `find` makes of a file's text, and keep the text if there is room.

        With `keeps_text`, `read` gives that same text from now on if anything is found.
        """
        if (text := self._kept_texts.get(path)) is not None:
            return find(text)
        held = self._skimmed_texts.get(path)
        found = find(text := self._read_as_utf8(path) if held is None else held)
        if found and keeps_text:
            self._kept_texts[path] = text
        elif held is None and self._bytes_left_for_skimmed > 0:
            self._skimmed_texts[path] = text
            self._bytes_left_for_skimmed -= len(text)
        return found

    def sift(
        self, paths: Iterable[str], may_hold: Callable[[bytes], object], edited: Container[str]
    ) -> list[str]:
        """Drop the files that an earlier search has read, and that fail a quick test.

        The `edited` files always stay, since the text that was read lacks their edits.
        """
        held = self._skimmed_texts.get
        return [
            path
            for path in paths
            if (text := held(path)) is None or may_hold(text) or path in edited
        ]

    def free_search_cache(self) -> None:
        """Drop the contents that were kept only for searching, to free their memory."""
        self._skimmed_texts.clear()

    def stored(self, path: str, text: bytes) -> bytes:
        """Return the bytes on disk for a file's text. They differ only for UTF-16."""
        if codec := self._codecs.get(path):
            return text.decode("utf-8", "surrogatepass").encode(codec, "surrogatepass")
        return text

    def unsearched(self) -> list[UneditablePath]:
        """List the folders that could not be listed, and the files that searches could not read.

        A file in such a folder is not listed again. One with NUL bytes counts only if it is C++.
        """
        unlisted = [
            uneditable
            for uneditable in self._files.unlisted()
            if not self._is_excluded(uneditable.path)
        ]
        # `content` is None for an unreadable file, and holds the text of one with NUL bytes.
        unread = [g for g in self._uneditables.values() if g.content is None or is_cpp_file(g.path)]
        folders = tuple(uneditable.path for uneditable in unlisted)
        return sorted(
            {
                *unlisted,
                *(uneditable for uneditable in unread if not uneditable.path.startswith(folders)),
            }
        )

    def beyond_reach(self) -> Iterator[UneditablePath]:
        """Yield the files that may be built with the project, but that a run cannot edit.

        First come those that are too large, ignored or not the project's own, unless they are
        binary. Then come the others that the searches so far could not read as text.
        """
        searchable = set()
        for uneditable in self._files.uneditable_files():
            text = uneditable.content or b""
            # The patterns to exclude are for paths inside the project, and `../` lies beside it.
            is_wanted = uneditable.path.startswith("../") or not self._is_excluded(uneditable.path)
            is_text = is_cpp_file(uneditable.path) or _is_wide_text(text)
            if is_wanted and (is_text or b"\0" not in text[:SNIFFED_BYTES]):
                searchable.add(uneditable.path)
                # Without its NULs, UTF-16 can be searched as ASCII. None, for unreadable, stays.
                yield uneditable._replace(content=uneditable.content and text.replace(b"\0", b""))
        yield from [
            uneditable
            for uneditable in self._uneditables.values()
            if uneditable.path not in searchable
        ]

    def _read_as_utf8(self, path: str) -> bytes:
        """Read a file as UTF-8 bytes.

        One that is binary or unreadable reads as empty, and may be noted. So does one of
        pdrefactor's own settings or rule files, which no rule may rewrite.
        """
        try:
            data = self._files.read(path)
        except Unreadable as reason:
            self._uneditables[path] = UneditablePath(path, str(reason), _BY_HAND)
            return b""
        if (codec := _WIDE_CODECS.get(data[:2])) and len(data) % 2 == 0:
            self._codecs[path] = codec
            data = data.decode(codec, "surrogatepass").encode("utf-8", "surrogatepass")
        if data.find(b"\0", 0, SNIFFED_BYTES) >= 0 and not _is_cpp_with_few_nuls(path, data):
            if is_cpp_file(path) or _is_wide_text(data):
                # Without its NULs, such text can still be searched for names to report.
                advice = "Save it as UTF-8, or exclude it."
                self._uneditables[path] = UneditablePath(
                    path, _WIDE_TEXT, advice, content=data.replace(b"\0", b"")
                )
            return b""
        return b"" if self._is_our_configuration(path, data) else data


def _is_cpp_with_few_nuls(path: str, data: bytes) -> bool:
    """Whether a C++ file has so few NUL bytes that it is still ordinary text.

    A compiler passes over a stray one, as in a comment.
    """
    # One byte in eight is well below the share in UTF-16, where about every second is a NUL.
    return is_cpp_file(path) and data.count(0) <= max(1, len(data) // 8)


def _is_wide_text(data: bytes) -> bool:
    """Whether bytes with NULs are text all the same, as UTF-16 with no byte-order mark is."""
    start = data[:SNIFFED_BYTES]
    # In UTF-16, every second byte of ASCII text is a NUL. A quarter leaves room for other letters.
    looks_like_text = start.count(0) > len(start) // 4 or b"\n" in start
    # A binary format shows control characters, or a run of NULs, in its first bytes.
    return looks_like_text and not re.search(rb"[\x01-\x08\x0e-\x1a]|\0{4}", start[:64])
