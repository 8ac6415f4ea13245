"""Edits, findings and the plan that collects them. Nothing here knows C++."""

import itertools
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum
from functools import cached_property
from typing import NamedTuple

FORMATTER = "clang-format"


class Edit(NamedTuple):
    path: str
    start: int
    end: int
    text: bytes


class Place(NamedTuple):
    """A position in a file as it stood before the run."""

    path: str
    line: int
    column: int
    label: str = ""


class Severity(Enum):
    CHANGE = "change"
    NOTE = "note"
    WARNING = "warning"
    ERROR = "error"


class Attention(Enum):
    """Why a change is more than mechanical and deserves a reader."""

    MOVED_ASIDE = "moved-aside names"
    RESHAPED = "reshaped calls"
    STRING = "strings"
    PASTE = "pastes"
    BUILD_FILE = "build files and scripts"
    INSERTED = "inserted code"
    REWRITTEN = "rewritten code"


class Finding(NamedTuple):
    severity: Severity
    message: str
    place: Place | None = None
    advice: str = ""
    related: tuple[Place, ...] = ()
    edits: tuple[Edit, ...] = ()
    group: str = ""  # changes that share a group only work together
    attention: Attention | None = None
    renames: tuple[str, str] | None = None
    rule: str = ""


class OverlapError(Exception):
    """Two edits whose result would depend on their order."""

    def __init__(self, first: Edit, second: Edit) -> None:
        super().__init__(f"{first} overlaps {second}")
        self.first = first
        self.second = second


class Span(NamedTuple):
    """A stretch of the original file, and what stands in its place now."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int
    rules: frozenset[str]

    @property
    def growth(self) -> int:
        return (self.new_end - self.new_start) - (self.old_end - self.old_start)


class Lines:
    """Converts between offsets and line numbers, which count from 0."""

    def __init__(self, data: bytes) -> None:
        self.starts = [0, *(match.end() for match in re.finditer(b"\n", data))]

    def at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1


def splice(data: bytes, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> bytes:
    """Return `data[start:end]` with edits applied. They must be in order and apart."""
    pieces: list[bytes] = []
    for edit in edits:
        pieces += (data[start : edit.start], edit.text)
        start = edit.end
    return b"".join([*pieces, data[start:end]])


class Draft:
    """One file on its way through the rules. Editing gives a new draft."""

    def __init__(self, original: bytes, current: bytes, spans: Sequence[Span] = ()) -> None:
        self.original = original
        self.current = current
        self.spans = spans

    @cached_property
    def old_lines(self) -> Lines:
        return Lines(self.original)

    @cached_property
    def new_lines(self) -> Lines:
        return Lines(self.current)

    def edited(self, edits: Iterable[Edit], rule: str) -> "Draft":
        ordered = sorted(set(edits))
        for first, second in itertools.pairwise(ordered):
            if second.start < first.end or first[1:3] == second[1:3]:
                raise OverlapError(first, second)
        spans = _compose(self.spans, ordered, frozenset([rule]))
        return Draft(self.original, splice(self.current, ordered), spans)

    def original_offset(self, offset: int) -> int:
        index = bisect_right(self.spans, offset, key=lambda span: span.new_start)
        if index == 0:
            return offset
        span = self.spans[index - 1]
        return span.old_start if offset < span.new_end else span.old_end + offset - span.new_end

    def rules_on_line(self, line: int) -> frozenset[str]:
        """Name the rules that wrote a line of the current text, counted from 0."""
        at = self.new_lines.at
        return frozenset(
            rule
            for span in self.spans
            if at(span.new_start) <= line <= at(max(span.new_start, span.new_end - 1))
            for rule in span.rules
        )


def _compose(spans: Sequence[Span], edits: Sequence[Edit], rules: frozenset[str]) -> list[Span]:
    """Restate earlier spans and new edits together as spans of the original."""
    steps = [(span.new_start, span.new_end, span.growth, 0, span.rules) for span in spans]
    steps += [(e.start, e.end, 0, len(e.text) - (e.end - e.start), rules) for e in edits]
    steps.sort(key=lambda step: step[:2])
    composed: list[Span] = []
    earlier_growth = new_growth = 0
    reach = -1
    for start, end, grew, grows, names in steps:
        if start <= reach:
            old_start, _, new_start, _, merged = composed.pop()
            names |= merged
        else:
            old_start, new_start = start - earlier_growth, start + new_growth
        earlier_growth += grew
        new_growth += grows
        reach = max(reach, end)
        composed.append(
            Span(old_start, reach - earlier_growth, new_start, reach + new_growth, names)
        )
    return composed


class Plan:
    """All that a run found and would change. Review, verification and writing all read it."""

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self.drafts: dict[str, Draft] = {}
        # Each file with plain renames alone applied: the text that equivalence is checked on.
        self.renamed_only: dict[str, bytes] = {}
        # Files whose renames cannot be told apart from other edits, so only a build checks them.
        self.build_only: set[str] = set()

    @property
    def changed(self) -> dict[str, Draft]:
        return {
            path: draft
            for path, draft in sorted(self.drafts.items())
            if draft.current != draft.original
        }

    @property
    def renames(self) -> dict[str, str]:
        """Map each old name to the name it ends with, after every rule."""
        by_rule: dict[str, dict[str, str]] = defaultdict(dict)
        for finding in self.findings:
            if finding.renames:
                by_rule[finding.rule][finding.renames[0]] = finding.renames[1]
        final: dict[str, str] = {}
        for step in by_rule.values():
            final = step | {old: step.get(new, new) for old, new in final.items()}
        return final

    def having(self, severity: Severity) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity is severity]


def edits_by_path(findings: Iterable[Finding]) -> dict[str, list[Edit]]:
    by_path: dict[str, list[Edit]] = defaultdict(list)
    for finding in findings:
        for edit in finding.edits:
            by_path[edit.path].append(edit)
    return by_path
