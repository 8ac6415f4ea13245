"""A project's files as the rules so far have left them, to be read and searched."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from refactor.model.search import Needles
from refactor.model.texts import Texts
from refactor.plan import Draft, Lines, Place
from refactor.syntax.languages import MAY_BE_C, Language, is_cpp_file, is_header, may_be_cpp

if TYPE_CHECKING:  # the hook seldom gets as far as needing this
    from refactor.syntax.source import Source

_T = TypeVar("_T")
_TABLE_SUFFIXES = (".def", ".tbl", ".tab", ".x", ".lst", ".list")  # C++ if they are included
_MERGE_MARKERS = (rb"(?m)^<{7}( |\r?$)", rb"(?m)^={7}\r?$", rb"(?m)^>{7}( |\r?$)")
_LONGEST_LINE_COUNTED = 1000  # on a huge line, counting characters for each finding is quadratic


class Snapshot:
    """The project's files as the edits so far leave them, each parsed once."""

    def __init__(self, texts: Texts) -> None:
        """Start from the unedited `texts`. The other fields are caches, each by a file's path."""
        self.texts = texts
        self._drafts: Mapping[str, Draft] = {}
        self._sources: dict[str, Source] = {}
        self._lines: dict[str, Lines] = {}
        self._has_conflict_markers: dict[str, bool] = {}

    def advance(self, drafts: Mapping[str, Draft]) -> None:
        """Show the next rule these drafts."""
        for path, draft in drafts.items():
            if draft != self._drafts.get(path):
                self._sources.pop(path, None)
        self._drafts = drafts

    def read(self, path: str) -> bytes:
        """Give a file's bytes with the edits so far."""
        draft = self._drafts.get(path)
        return draft.current if draft else self.texts.read(path)

    def is_new(self, path: str, start: int, end: int) -> bool:
        """Whether an earlier rule of this run wrote in a stretch."""
        spans = self._drafts[path].spans if path in self._drafts else ()
        return any(span.new_start < end and start < span.new_end for span in spans)

    def current_offset(self, path: str, offset: int) -> int:
        """Say where an offset of the file as it stood before any rule is now."""
        return self._drafts[path].current_offset(offset) if path in self._drafts else offset

    def source(self, path: str) -> "Source":
        """Give a file's Source.

        One with a suffix such as `.def` is C++ if something includes it.
        """
        if path not in self._sources:
            from refactor.syntax.source import Source

            source = self._sources[path] = Source(path, self.read(path))
            is_unknown = source.language is Language.OTHER and path.endswith(_TABLE_SUFFIXES)
            if is_unknown and self._is_named_by_an_include(path):
                self._sources[path] = Source(path, source.data, Language.CPP)
        return self._sources[path]

    @property
    def sources_with_markers(self) -> list["Source"]:
        """The files that a rule has looked into or changed, if they hold a `pdrefactor:` marker."""
        paths = sorted({*self._sources, *self._drafts})
        return [self.source(path) for path in paths if b"pdrefactor:" in self.read(path)]

    def _is_named_by_an_include(self, path: str) -> bool:
        """Whether some C++ file seems to include a file of this one's name."""
        name = path.rpartition("/")[2]
        spelled = re.escape(name.encode(errors="surrogateescape"))
        included = re.compile(rb'(?:include\s*"|[</])%s[">]' % spelled)
        return any(self.grep(included.search, self.search([name], self.cpp_paths)))

    @property
    def paths(self) -> list[str]:
        return self.texts.paths

    @property
    def scope(self) -> list[str]:
        """The files that PATH selects."""
        return self.texts.scope

    @property
    def is_whole(self) -> bool:
        """Whether the paths on the command line select the whole project."""
        return self.texts.is_whole

    def in_scope(self, path: str) -> bool:
        """Whether a file lies in PATH, and so may be edited."""
        return self.texts.in_scope(path)

    @cached_property
    def by_file_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self.paths:
            paths.setdefault(path.rpartition("/")[2], []).append(path)
        return paths

    @cached_property
    def folder_names(self) -> set[str]:
        folders = {path.rpartition("/")[0] for path in self.paths}
        return {name for folder in folders for name in folder.split("/")}

    @cached_property
    def cpp_paths(self) -> list[str]:
        return list(filter(is_cpp_file, self.paths))

    @cached_property
    def code_paths(self) -> list[str]:
        """All that may be C++, since an `#include` can name any file."""
        return list(filter(may_be_cpp, self.paths))

    @cached_property
    def cpp_scope(self) -> list[str]:
        """The C++ files in PATH. With no PATH given, those are all of the project's."""
        return self.cpp_paths if self.is_whole else list(filter(is_cpp_file, self.scope))

    def is_only_cpp(self, path: str) -> bool:
        """Whether no C compiler reads a file."""
        # `.c`, `.h`, `.inc` and `.inl` may be C. The last three are not if no unit is.
        if not path.lower().endswith(MAY_BE_C):
            return is_cpp_file(path)
        return not path.endswith(".c") and self._has_only_cpp_units

    @cached_property
    def _has_only_cpp_units(self) -> bool:
        """Whether the project has source files, and none of them is C."""
        units = [path for path in self.cpp_paths if not is_header(path)]
        return bool(units) and not any(path.endswith(".c") for path in units)

    def obstacle(self, path: str) -> str | None:
        """Say why a file must not be edited."""
        if path not in self._has_conflict_markers:
            text = self.texts.read(path)
            found = (re.search(marker, text) for marker in _MERGE_MARKERS)
            # The quick test for `<<<<<<<` spares most files the search for all three markers.
            self._has_conflict_markers[path] = b"<<<<<<<" in text and all(found)
        return "it has unresolved merge markers" if self._has_conflict_markers[path] else None

    def can_edit(self, path: str) -> bool:
        """Whether a file lies in PATH, and has no merge markers."""
        return self.in_scope(path) and not self.obstacle(path)

    def grep(
        self, test: Callable[[bytes], object], among: Iterable[str] | None = None
    ) -> Iterator[str]:
        """Yield the files whose text passes a test."""
        paths = self.paths if among is None else among
        return (path for path, _ in self._files_with_results(test, paths, keeps_text=False))

    def search(self, strings: Iterable[str], among: Iterable[str] | None = None) -> Iterator[str]:
        """Yield the files that hold any of the strings."""
        needles = Needles(strings)
        return self.grep(needles.are_in, self._files_that_may_hold(needles, among))

    def locate(
        self, strings: Iterable[str], among: Iterable[str] | None = None
    ) -> Iterator[tuple[str, list[int]]]:
        """Yield each file that holds one of the strings, with the offsets where one ends."""
        return self.extract(strings, lambda _, ends: ends, among)

    def extract(
        self,
        strings: Iterable[str],
        pick: Callable[[bytes, list[int]], list[_T]],
        among: Iterable[str] | None = None,
    ) -> Iterator[tuple[str, list[_T]]]:
        """Yield each file that holds one of the strings, with what `pick` makes of it, if anything.

        `pick` gets the file's text and the offsets at which a string ends.
        """
        needles = Needles(strings)

        def find(text: bytes) -> list[_T]:
            return pick(text, ends) if (ends := needles.ends_in(text)) else []

        return self._files_with_results(
            find, self._files_that_may_hold(needles, among), keeps_text=True
        )

    def extract_from(self, path: str, find: Callable[[bytes], _T]) -> _T:
        """Give what `find`, a search for directives, makes of a file.

        The file's text need not stay in memory.
        """

        def search(text: bytes) -> _T:
            return find(text.replace(b"%:", b"#"))  # `%:` is the digraph for `#`

        draft = self._drafts.get(path)
        return search(draft.current) if draft else self.texts.skim(path, search)

    def _files_that_may_hold(self, needles: Needles, among: Iterable[str] | None) -> list[str]:
        """Drop the unedited files whose text is in memory and surely has none of the needles."""
        if not needles:
            return []
        paths = self.paths if among is None else among
        return self.texts.sift(paths, needles.may_be_in, self._drafts)

    def _files_with_results(
        self, find: Callable[[bytes], _T], paths: Iterable[str], *, keeps_text: bool
    ) -> Iterator[tuple[str, _T]]:
        """Yield each file in whose text `find` finds anything, with what it found.

        With `keeps_text`, the text of such a file stays in memory.
        """
        drafts, skim = self._drafts, self.texts.skim
        for path in paths:
            found = (
                find(drafts[path].current)
                if path in drafts
                else skim(path, find, keeps_text=keeps_text)
            )
            if found:
                yield path, found

    def place(self, path: str, start: int, end: int | None = None, label: str = "") -> Place:
        """Turn offsets in the draft into lines and columns of the file as it is on disk.

        Without an end, the place runs to the end of its line, but for at most 1000 bytes.
        """
        if end is None:
            ending = re.compile(rb"[\r\n]|\Z").search(self.read(path), start, start + 1000)
            end = ending.start() if ending else start
        if draft := self._drafts.get(path):
            start, end = draft.original_offset(start), draft.original_offset.end(end)
        return Place(
            path,
            *self._line_and_column(path, start),
            *self._line_and_column(path, max(start, end)),
            label,
        )

    def _line_and_column(self, path: str, offset: int) -> tuple[int, int]:
        """Give the line and the column, both from 1, of an offset in the file as it is on disk."""
        text = self.texts.read(path)
        if path not in self._lines:
            self._lines[path] = Lines(text, at_lone_cr=True)
        line = self._lines[path].at(offset)
        width = offset - (line_start := self._lines[path].starts[line])
        # A column counts characters. Far into a huge line, that is too slow, and bytes count.
        if width < _LONGEST_LINE_COUNTED and not (before := text[line_start:offset]).isascii():
            width = len(before.decode("utf-8-sig", "replace"))
        return line + 1, width + 1
