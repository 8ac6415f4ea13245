"""The read-only view of a project that rewrites work from."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Protocol

from refactor.plan import Draft, Finding, Place, Plan, Severity
from refactor.syntax.languages import is_cpp_file
from refactor.syntax.needles import Needles


class Files(Protocol):
    """The project's text files, by their paths from its root."""

    @property
    def paths(self) -> Sequence[str]: ...

    @property
    def scope(self) -> Sequence[str]:
        """The files that PATH selects."""

    @property
    def is_whole(self) -> bool:
        """Whether PATH selects the whole project."""

    def in_scope(self, path: str) -> bool: ...

    def has(self, path: str) -> bool: ...

    def read(self, path: str) -> bytes:
        """Return a file's text, and the same text on every later call."""

    def peek(self, path: str) -> bytes:
        """Return a file's text for a search, without the promise to keep it."""

    def passes(self, path: str, test: Callable[[bytes], object]) -> bool:
        """Test a file's text, which need not be kept if it fails."""

    def obstacle(self, path: str) -> str | None:
        """Say why a file that has been read must not be edited."""


class Project:
    """The files as the rules so far have left them."""

    def __init__(self, files: Files, plan: Plan) -> None:
        self.files = files
        self._plan = plan
        self._unedited: dict[str, Draft] = {}
        self._clues = Needles(())
        self._shortlist: set[str] = set()

    def draft(self, path: str) -> Draft:
        if draft := self._plan.drafts.get(path) or self._unedited.get(path):
            return draft
        data = self.files.read(path)
        return self._unedited.setdefault(path, Draft(data, data))

    def read(self, path: str) -> bytes:
        return self.draft(path).current

    def peek(self, path: str) -> bytes:
        draft = self._plan.drafts.get(path)
        return draft.current if draft else self.files.peek(path)

    @cached_property
    def by_file_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self.files.paths:
            paths.setdefault(posixpath.basename(path), []).append(path)
        return paths

    @cached_property
    def folder_names(self) -> set[str]:
        folders = {path.rpartition("/")[0] for path in self.files.paths}
        return {name for folder in folders for name in folder.split("/")}

    @cached_property
    def cpp_paths(self) -> list[str]:
        return list(filter(is_cpp_file, self.files.paths))

    @cached_property
    def cpp_scope(self) -> list[str]:
        return (
            self.cpp_paths if self.files.is_whole else list(filter(is_cpp_file, self.files.scope))
        )

    def can_edit(self, path: str) -> bool:
        return self.files.in_scope(path) and not self.files.obstacle(path)

    def shortlist(self, clues: Iterable[str]) -> None:
        """Speed up the searches to come whose needles each hold a clue. No result changes."""
        self._clues = Needles(clues)
        passes, may_be_in = self.files.passes, self._clues.may_be_in
        self._shortlist = {path for path in self.files.paths if passes(path, may_be_in)}

    def search(self, needles: Iterable[str], among: Iterable[str] | None = None) -> Iterator[str]:
        """Yield the files that hold any of the needles."""
        finder = Needles(needles)
        return (path for path in self._sifted(finder, among) if finder.are_in(self.peek(path)))

    def locate(
        self, needles: Iterable[str], among: Iterable[str] | None = None
    ) -> Iterator[tuple[str, list[int]]]:
        """Yield each file that holds a needle, with the offsets where one ends."""
        finder = Needles(needles)
        for path in self._sifted(finder, among):
            if ends := finder.ends_in(self.read(path)):
                yield path, ends

    def _sifted(self, finder: Needles, among: Iterable[str] | None) -> Iterator[str]:
        if not finder:
            return
        drafts, peek, may_be_in = self._plan.drafts, self.files.peek, finder.may_be_in
        paths = self.files.paths if among is None else among
        if all(map(self._clues.are_in, finder.patterns)):
            paths = filter(self._shortlist.union(drafts).__contains__, paths)
        for path in paths:
            if may_be_in(drafts[path].current if path in drafts else peek(path)):
                yield path

    def place(self, path: str, offset: int, label: str = "") -> Place:
        draft = self.draft(path)
        offset = draft.original_offset(offset)
        line = draft.old_lines.at(offset)
        line_start = draft.old_lines.starts[line]
        width = offset - line_start
        if width < 1000:  # on a huge line, counting characters for every finding is quadratic
            width = len(draft.original[line_start:offset].decode("utf-8-sig", "replace"))
        return Place(path, line + 1, width + 1, label)

    def warning(self, path: str, offset: int, message: str, advice: str) -> Finding:
        return Finding(Severity.WARNING, message, self.place(path, offset), advice)

    def obstruction(self, path: str, offset: int) -> Finding:
        message = f"left {path} alone: {self.files.obstacle(path)}"
        return self.warning(path, offset, message, "Resolve them and run again.")
