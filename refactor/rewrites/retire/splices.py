"""Collects the changes to one file, and knows which of its bytes are dealt with."""

from bisect import bisect_left, insort
from collections.abc import Iterable
from operator import attrgetter

from refactor.codes import FindingCode
from refactor.rewrites.retire.cuts import Splice, with_blank_lines
from refactor.syntax.source import Source


class Splices:
    """The edits of one file, which must not overlap."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._cuts: list[Splice] = []
        self._edits: list[Splice] = []
        # A flag for each offset, the file's end included: 1 once it is cut, replaced or protected.
        self._is_byte_dealt_with = bytearray(len(source.data) + 1)

    def cut_lines(self, start: int, end: int, names: Iterable[str], code: FindingCode) -> None:
        """Record the removal of whole lines, for the sake of the retired `names`."""
        insort(self._cuts, Splice(start, end, b"", frozenset(names), code), key=attrgetter("start"))
        self.mark_done(start, end)

    def replace(
        self, start: int, end: int, text: bytes, names: Iterable[str], code: FindingCode
    ) -> None:
        """Record new text for a range, for the sake of the retired `names`."""
        self._edits.append(Splice(start, end, text, frozenset(names), code))
        self.mark_done(start, end)

    def mark_done(self, start: int, end: int | None = None) -> None:
        """Let no later step touch a range, or the rest of the file."""
        end = len(self._is_byte_dealt_with) if end is None else end
        self._is_byte_dealt_with[start:end] = b"\1" * (end - start)

    def is_done(self, offset: int) -> bool:
        """Whether an offset lies in a range that is already cut, replaced or protected."""
        return bool(self._is_byte_dealt_with[offset])

    def first_free(self, offset: int) -> int:
        """Give the first offset from this one on that is not yet cut, replaced or protected."""
        return self._is_byte_dealt_with.index(
            0, offset
        )  # `_is_byte_dealt_with` has a 0 for each free offset

    def cuts_between(self, start: int, end: int) -> list[Splice]:
        """List the cuts that start in a range."""
        first, last = (bisect_left(self._cuts, at, key=attrgetter("start")) for at in (start, end))
        return self._cuts[first:last]

    def in_order(self) -> list[Splice]:
        """List the changes by offset: the cuts with their blank lines, and the edits between."""
        cuts = list(with_blank_lines(self._source, self._cuts))
        gone = bytearray(len(self._is_byte_dealt_with))
        for cut in cuts:
            gone[cut.start : cut.end] = b"\1" * (cut.end - cut.start)
        kept = [edit for edit in self._edits if not gone[edit.start]]
        return sorted(cuts + kept, key=attrgetter("start", "end"))
