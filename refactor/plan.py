"""Edits, findings and the plan that collects them. Nothing here knows C++."""

import itertools
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from io import BytesIO
from typing import NamedTuple

from refactor.codes import FindingCode, Remedy

FORMATTER = "clang-format"
# What a report says of a log's failures, before verification and after.
NOT_COMPILED, ONLY_COMPILED, MENDED = "changed and not compiled", "changed and compiled", "mended"


class Proof(Enum):
    """What shows that an edit is right."""

    SAME_TOKENS_UP_TO_NAMES = auto()  # those in its finding's `renames`
    SAME_TOKENS = auto()
    BUILDS = auto()


class Edit(NamedTuple):
    """New bytes for a stretch of one file."""

    path: str
    start: int
    end: int
    text: bytes
    proof: Proof = Proof.BUILDS
    absorbed: tuple["Edit", ...] = ()  # smaller edits whose results `text` already holds


class Place(NamedTuple):
    """A stretch of a file as it stood before the run. The end is just past its last character."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    label: str = ""

    @classmethod
    def of_line(cls, path: str, line: int = 1, label: str = "") -> "Place":
        """Make the empty place at the start of a line."""
        return cls(path, line, 1, line, 1, label)


class Severity(Enum):
    """Whether a finding is a change, or how much it matters."""

    CHANGE = "change"
    NOTE = "note"
    WARNING = "warning"
    ERROR = "error"


class Attention(Enum):
    """Why a change deserves a reader. This only decides how it is shown."""

    MOVED_ASIDE = "moved-aside names"
    RESHAPED = "reshaped calls"
    STRING = "strings"
    PASTE = "pastes"
    BUILD_FILE = "build files and scripts"
    INSERTED = "inserted code"
    REWRITTEN = "rewritten code"


class Replaced(NamedTuple):
    """A macro whose uses are written out."""

    name: str
    parameters: tuple[str, ...] | None
    text: str | None  # None: as the project defines it


class Mend(NamedTuple):
    """Something added, which only a compiler can show to be right."""

    subject: str  # the symbol as a log spells it, or else what was asked for
    path: str
    text: str = ""  # empty for an export
    must_define_symbol: bool = (
        True  # whether an object that is built here must then define the subject
    )
    is_export: bool = False
    condition: str = ""  # the `#if` that the text stands in


class FailedMend(NamedTuple):
    """A mend that verification has ruled out."""

    mend: Mend
    cause: str
    is_unbuilt: bool = False  # the build leaves its file out


class Verdicts(NamedTuple):
    """What a verification that failed can tell the rules, for another try."""

    failed: tuple[FailedMend, ...]
    errors: str  # what the compilers said of units that do not build, with the lines from before


class Claims(NamedTuple):
    """What a rule says of its change, for the self-check and verification to hold it to."""

    assumes: tuple[tuple[str, str | None], ...] = ()  # macros' values, with None for undefined
    conditions: tuple[str, ...] = ()  # those that every build is assumed to meet
    replaces: tuple[Replaced, ...] = ()
    merges: bool = False  # whether the new name of a rename is another macro's too
    needs: tuple[str, ...] = ()  # the macros that the new text brings in
    mends: tuple[Mend, ...] = ()
    needs_no_self_check: bool = False  # no macro can read the edits otherwise than the rule did


class Finding(NamedTuple):
    """A change, or something to tell the user."""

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
    code: FindingCode = FindingCode.OTHER
    subject: str = ""  # the macro that the remedy is for
    claims: Claims = Claims()

    @property
    def remedy(self) -> Remedy | None:
        """The action by which a program could mend this, such as adding an option, or None."""
        return Remedy(self.code.action, self.subject) if self.code.action else None

    def with_mends(self, mends: Iterable[Mend]) -> "Finding":
        return self._replace(claims=self.claims._replace(mends=tuple(mends)))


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
    needs_build: bool  # whether tokens cannot prove one of its edits

    @property
    def growth(self) -> int:
        """How many bytes longer the new text is than the old."""
        return (self.new_end - self.new_start) - (self.old_end - self.old_start)


class Lines:
    """Converts between offsets and line numbers, which count from 0."""

    def __init__(self, data: bytes, *, at_lone_cr: bool = False) -> None:
        """Find the start of each line. They end at LF, as for git, or also `at_lone_cr`."""
        lines = data.splitlines(keepends=True) if at_lone_cr and b"\r" in data else BytesIO(data)
        self.starts = array("i", list(itertools.accumulate(map(len, lines), initial=0)))
        if data and not data.endswith((b"\n", b"\r") if at_lone_cr else b"\n"):
            self.starts.pop()  # no line starts after a last one that has no line break

    def at(self, offset: int) -> int:
        """Give the number of the line that an offset lies in, from 0."""
        return bisect_right(self.starts, offset) - 1


def splice(data: bytes, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> bytes:
    """Return `data[start:end]` with edits applied. They must be in order and apart."""
    pieces: list[bytes] = []
    for edit in edits:
        pieces += (data[start : edit.start], edit.text)
        start = edit.end
    return b"".join([*pieces, data[start:end]])


class OffsetMap:
    """Says where an offset is once some ranges of a text have been replaced."""

    def __init__(self, replaced: Iterable[tuple[int, int, int]]) -> None:
        """`replaced` has each range in order: its start, its end and the length of its new text."""
        ranges = list(replaced)
        self._starts = [start for start, _, _ in ranges]
        self._ends = [end for _, end, _ in ranges]
        growths = (length - (end - start) for start, end, length in ranges)
        self._growth_before = [0, *itertools.accumulate(growths)]

    @classmethod
    def of(cls, edits: Iterable[Edit]) -> "OffsetMap":
        return cls(sorted((edit.start, edit.end, len(edit.text)) for edit in edits))

    def __call__(self, offset: int) -> int:
        """Give the new offset for an old one. In a replaced range, that is where its text starts.

        Text that is inserted at the offset comes before the result.
        """
        passed = bisect_right(self._ends, offset)
        if passed < len(self._starts):
            offset = min(offset, self._starts[passed])
        return offset + self._growth_before[passed]

    def end(self, offset: int) -> int:
        """Give the new end for an old one. In a replaced range, that is where its text ends.

        Text that is inserted at the offset comes after the result.
        """
        begun = bisect_left(self._starts, offset)
        if begun:
            offset = max(offset, self._ends[begun - 1])
        return offset + self._growth_before[begun]

    def inverse(self) -> "OffsetMap":
        """Give the map from the new text back to the old."""
        ranges = zip(self._starts, self._ends, itertools.pairwise(self._growth_before), strict=True)
        return OffsetMap(
            (start + growth_before, end + growth_after, end - start)
            for start, end, (growth_before, growth_after) in ranges
        )


class Draft:
    """One file on its way through the rules. Editing gives a new draft."""

    def __init__(self, original: bytes, current: bytes, spans: Sequence[Span] = ()) -> None:
        """`spans` are the edited stretches, each with its place in both texts."""
        self.original = original
        self.current = current
        self.spans = spans

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Draft) and self.current == other.current

    @cached_property
    def old_lines(self) -> Lines:
        return Lines(self.original)

    @cached_property
    def new_lines(self) -> Lines:
        return Lines(self.current)

    def edited(self, edits: Iterable[Edit], rule: str) -> "Draft":
        """Give the draft with one rule's edits made. Raise OverlapError if two of them meet."""
        # Equal edits count once. Two different insertions at one offset meet, as they have no
        # order.
        ordered = sorted(set(edits), key=lambda edit: (edit.start, edit.end, edit.text))
        for first, second in itertools.pairwise(ordered):
            if second.start < first.end or (first.start, first.end) == (second.start, second.end):
                raise OverlapError(first, second)
        spans = _spans_with_edits(self.spans, ordered, frozenset([rule]))
        return Draft(self.original, splice(self.current, ordered), spans)

    @cached_property
    def current_offset(self) -> OffsetMap:
        """Maps an offset in the original to the current text."""
        return OffsetMap((s.old_start, s.old_end, s.new_end - s.new_start) for s in self.spans)

    @cached_property
    def original_offset(self) -> OffsetMap:
        """Maps an offset in the current text to the original."""
        return self.current_offset.inverse()

    def is_replaced(self, offset: int) -> bool:
        """Whether an edit has replaced the byte at this offset of the original."""
        index = bisect_right(self.spans, offset, key=lambda span: span.old_start)
        return bool(index) and offset < self.spans[index - 1].old_end

    def rules_on_line(self, line: int) -> frozenset[str]:
        """Name the rules that wrote a line of the current text, counted from 0."""
        at = self.new_lines.at
        return frozenset(
            rule
            for span in self.spans
            if at(span.new_start) <= line <= at(max(span.new_start, span.new_end - 1))
            for rule in span.rules
        )


def _spans_with_edits(
    spans: Sequence[Span], edits: Sequence[Edit], rules: frozenset[str]
) -> list[Span]:
    """Merge a draft's spans with new edits by `rules`, into spans from the original to the result.

    Those that overlap or touch become one span.
    """
    # Each step is a range of the text before the new edits, with how much it grew earlier and how
    # much it grows now. The sums of those turn its offsets into original and new ones.
    steps = [
        (span.new_start, span.new_end, span.growth, 0, span.rules, span.needs_build)
        for span in spans
    ]
    steps += [
        (e.start, e.end, 0, len(e.text) - (e.end - e.start), rules, e.proof is Proof.BUILDS)
        for e in edits
    ]
    steps.sort(key=lambda step: step[:2])
    composed: list[Span] = []
    earlier_growth = new_growth = 0
    reach = -1  # where the steps so far end
    for start, end, grew, grows, step_rules, needs_build in steps:
        if start <= reach:
            old_start, _, new_start, _, merged, needed_build = composed.pop()
            step_rules, needs_build = step_rules | merged, needs_build or needed_build
        else:
            old_start, new_start = start - earlier_growth, start + new_growth
        earlier_growth += grew
        new_growth += grows
        reach = max(reach, end)
        composed.append(
            Span(
                old_start,
                reach - earlier_growth,
                new_start,
                reach + new_growth,
                step_rules,
                needs_build,
            )
        )
    return composed


class Comparison(NamedTuple):
    """Two states of the tree that must give the same tokens, up to some names."""

    before: dict[str, Draft]
    after: dict[str, Draft]
    renames: dict[str, str]


class Plan:
    """All that a run found and would change. Review, verification and writing all read it."""

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self.drafts: dict[str, Draft] = {}
        self.comparisons: list[Comparison] = []  # together they hold every edit that tokens prove
        self.renames: dict[str, str] = {}  # each old name, with the one it ends with

    @property
    def changed(self) -> dict[str, Draft]:
        """The drafts that differ from their files, by path."""
        return {
            path: draft
            for path, draft in sorted(self.drafts.items())
            if draft.current != draft.original
        }

    def add_edits(
        self, findings: Sequence[Finding], rule: str, original: Callable[[str], bytes]
    ) -> None:
        """Make one rule's edits, or none of them if this raises OverlapError.

        Also record a comparison for verification: the drafts before, against the drafts with only
        the edits that keep the tokens. `original` reads a file that has no draft yet.
        """
        before, after, proved = self.drafts, dict(self.drafts), dict(self.drafts)
        for path, edits in edits_by_path(findings).items():
            draft = before.get(path) or Draft(original(path), original(path))
            after[path] = draft.edited(edits, rule)
            if (provable := list(_edits_that_keep_tokens(edits))) == edits:
                proved[path] = after[path]
            elif provable:
                proved[path] = draft.edited(provable, rule)
        self.drafts = after
        renames = dict(finding.renames for finding in findings if finding.renames)
        self.renames = chained_renames(self.renames, renames)
        if proved == before:
            return
        # If this comparison starts where the last one ends, one can cover both.
        if self.comparisons and self.comparisons[-1].after == before:
            before, _, earlier = self.comparisons.pop()
            renames = chained_renames(earlier, renames)
        self.comparisons.append(Comparison(before, proved, renames))

    def add_layout(self, formatted: dict[str, Draft]) -> None:
        """Take the formatted drafts in place of the plan's own.

        Layout changes no token, so the last comparison covers it too, for each file that has had no
        other edit since.
        """
        if self.comparisons:
            after = self.comparisons[-1].after
            after.update({p: d for p, d in formatted.items() if after.get(p) == self.drafts[p]})
        self.drafts = self.drafts | formatted

    def having(self, severity: Severity) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity is severity]


def _edits_that_keep_tokens(edits: Iterable[Edit]) -> Iterator[Edit]:
    """Yield the edits that keep the tokens, so that comparing tokens can prove them.

    For an edit that only a build can prove, look among the smaller edits that it has absorbed.
    """
    for edit in edits:
        yield from _edits_that_keep_tokens(edit.absorbed) if edit.proof is Proof.BUILDS else [edit]


def chained_renames(first: dict[str, str], second: dict[str, str]) -> dict[str, str]:
    """Give the renames of two rules in a row, from each first name to its last."""
    # `A` to `B` and then `B` to `C` give both `A` to `C` and `B` to `C`.
    return second | {old: second.get(new, new) for old, new in first.items()}


def edits_by_path(findings: Iterable[Finding]) -> dict[str, list[Edit]]:
    by_path: dict[str, list[Edit]] = defaultdict(list)
    for finding in findings:
        for edit in finding.edits:
            by_path[edit.path].append(edit)
    return by_path
