"""Runs clang-format on edited lines, where it agreed with the code before the edit."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from refactor.codes import FindingCode
from refactor.format.alignment import realigned
from refactor.format.clang_format import ClangFormat, FormatterFailed, ignore_file, style_file
from refactor.format.excerpts import Excerpt, StatementMap
from refactor.format.queries import LayoutQuery, answer_in_batches
from refactor.format.same_tokens import keeps_tokens
from refactor.plan import FORMATTER, Draft, Edit, Finding, Lines, Place, Severity, Span
from refactor.platforms import CORES
from refactor.progress import Progress
from refactor.syntax.languages import Language, is_cpp_file, language_of
from refactor.syntax.regions import Regions

_T = TypeVar("_T")
_MANY_FILES = 200  # fewer are not worth lines in a log
_MOST_FILES_BATCHED = 12  # clang-format compares each token with each range of lines
_LONGEST_STATEMENT = 4000  # bytes
_STATEMENT_ENDS = (b";", b"{", b"}", b"\n#", b"\n\n", b"\n\r\n")
_NO_STRUCTURE = re.compile(rb"[\w \t]*")


class _Stretch(NamedTuple):
    """First and last edited line, counted from 0, before and after the edit."""

    old: tuple[int, int]
    new: tuple[int, int]


def format_drafts(
    root: Path, drafts: Mapping[str, Draft], binary: str | None, progress: Progress
) -> tuple[dict[str, Draft], list[Finding]]:
    """Format the edited lines. Give the drafts that changed, and a warning if the formatter failed.

    A file with no formatter, or on which it fails, only has its columns lined up again.
    """
    longest_first = sorted(drafts.items(), key=lambda item: -len(item[1].current))
    resized = {
        path: draft
        for path, draft in longest_first
        if _is_for_the_formatter(path, draft) and any(span.growth for span in draft.spans)
    }
    style_of = cache(style_file)
    styles = {path: style for path in resized if (style := style_of((root / path).parent))}
    outcomes = _clang_format_in_threads(root, drafts, styles, binary, progress)
    formatted, failures = {}, []
    for path, draft in resized.items():
        outcome = outcomes.get(path)
        formatted[path] = outcome if isinstance(outcome, Draft) else _with_columns_lined_up(draft)
        if isinstance(outcome, FormatterFailed):
            failures.append(Place.of_line(path, label=str(outcome)))
    return formatted, [_failure_warning(failures)] if failures else []


def _clang_format_in_threads(
    root: Path,
    drafts: Mapping[str, Draft],
    styles: dict[str, Path],
    binary: str | None,
    progress: Progress,
) -> dict[str, Draft | FormatterFailed]:
    """Format the files in `styles`, which maps each to its `.clang-format`.

    Each file asks how clang-format would lay out its new text and, only if that would change, its
    old text too.
    """
    programs = {style: ClangFormat(binary, style) for style in set(styles.values())}
    # clang-format is told only one file name for a whole batch, but a `.clang-format-ignore` picks
    # files by name. So a file with one in or above its folder is not batched.
    is_picked_by_name = cache(ignore_file)

    def laid_out(paths: list[str]) -> dict[str, Draft | FormatterFailed]:
        files = {p: _FileFormatter(programs[styles[p]], root / p, drafts[p]) for p in paths}
        batched = [file for file in files.values() if not is_picked_by_name(file.file.parent)]
        answer_in_batches(file.query_after for file in batched)
        answer_in_batches(file.query_before for file in batched if file.query_after.answer)
        return {path: file.outcome() for path, file in files.items()}

    # A thread more than there are cores keeps them busy while Python reads an answer.
    workers = CORES + 1
    pool = ThreadPoolExecutor(workers)
    try:
        futures: dict[str, Future[dict[str, Draft | FormatterFailed]]] = {}
        for batch in _batches_by_style(styles, drafts, workers):
            futures |= dict.fromkeys(batch, pool.submit(laid_out, batch))
        if len(styles) > _MANY_FILES:
            tracked = progress.track("Formatting", list(futures))
            return {path: futures[path].result()[path] for path in tracked}
        with progress.waiting("Formatting"):
            return {path: future.result()[path] for path, future in futures.items()}
    finally:
        pool.shutdown(cancel_futures=True)


def _failure_warning(failures: Sequence[Place]) -> Finding:
    """Make one warning for all the places where clang-format failed, each labelled with why."""
    first, *others = sorted(failures)
    message = f"left edited lines unformatted, since clang-format failed: {first.label}"
    advice = "Name the project's own version with --clang-format, or pass --no-format."
    return Finding(
        Severity.WARNING,
        message,
        first,
        advice,
        tuple(others),
        rule=FORMATTER,
        code=FindingCode.NOT_FORMATTED,
    )


def _is_for_the_formatter(path: str, draft: Draft) -> bool:
    """Whether a file is C++: by its suffix, or by its content if it has none, like `<vector>`."""
    has_suffix = "." in path.rpartition("/")[2]
    return is_cpp_file(path) if has_suffix else language_of(path, draft.original) is Language.CPP


def _batches_by_style(
    styles: Mapping[str, Path], drafts: Mapping[str, Draft], workers: int
) -> list[list[str]]:
    """Group the files that share a style and a suffix, so that one call can take each group.

    The order of `styles`, longest file first, is kept. A batch holds at most a small share of all
    bytes, so that no worker gets all the long files.
    """
    # Aim at eight batches or more for each worker, so that they all finish at about one time.
    share = sum(len(drafts[path].current) for path in styles) // (8 * workers)
    batches: list[list[str]] = []
    filling: dict[tuple[Path, str], list[str]] = {}
    for path, style in styles.items():
        batch = filling.get(kind := (style, os.path.splitext(path)[1]), [])
        size = sum(len(drafts[other].current) for other in [*batch, path])
        if not batch or len(batch) == _MOST_FILES_BATCHED or size > share:
            batches.append(batch := [])
            filling[kind] = batch
        batch.append(path)
    return batches


def _stretches(draft: Draft) -> list[_Stretch]:
    """List the runs of lines whose length an edit changed, as line numbers before and after."""
    old, new = draft.old_lines.at, draft.new_lines.at
    return sorted(
        {
            _Stretch(
                (old(s.old_start), old(s.old_end - 1)),
                (new(s.new_start), new(max(s.new_start, s.new_end - 1))),
            )
            for s in draft.spans
            # A pure insertion has no old lines, and is formatted separately.
            if s.growth and s.old_end > s.old_start and not _removes_whole_lines(draft, s)
        }
    )


def _removes_whole_lines(draft: Draft, span: Span) -> bool:
    """Whether whole lines went, which leaves no edited line to lay out."""
    line_starts, line_at = draft.old_lines.starts, draft.old_lines.at
    is_whole = all(line_starts[line_at(edge)] == edge for edge in (span.old_start, span.old_end))
    return is_whole and not draft.current[span.new_start : span.new_end].strip()


def _is_huge(draft: Draft, stretch: _Stretch) -> bool:
    """Whether it lies in a statement so long that clang-format would take minutes."""
    text, at = draft.current, draft.new_lines.starts[stretch.new[0]]
    low, high = max(0, at - _LONGEST_STATEMENT), min(len(text), at + _LONGEST_STATEMENT)
    start = max(low, *(text.rfind(ending, low, at + 1) for ending in _STATEMENT_ENDS))
    ends = (text.find(ending, at, high) for ending in _STATEMENT_ENDS)
    return min((end for end in ends if end >= 0), default=high) - start >= _LONGEST_STATEMENT


def _with_columns_lined_up(draft: Draft, stretches: Iterable[_Stretch] | None = None) -> Draft:
    """Restore the author's columns on these runs of edited lines, without clang-format."""
    chosen = _stretches(draft) if stretches is None else stretches
    # `stretch.old` is the pair of a run's first and last line, numbered as before the edits.
    return realigned(draft, {line for stretch in chosen for line in stretch.old})


class _FileFormatter:
    """Formats the edited lines of one file."""

    def __init__(self, program: ClangFormat, file: Path, draft: Draft) -> None:
        """Find the draft's edited lines, and set aside stretches too large for clang-format."""
        self._program = program
        self.file = file
        self._draft = draft
        self._stretches = _stretches(draft)
        self._formattable_stretches = [
            stretch for stretch in self._stretches if not _is_huge(draft, stretch)
        ]

    @cached_property
    def query_after(self) -> LayoutQuery:
        """The question to clang-format about the edited lines, except those of huge statements."""
        return self._ask_about_new_text(self._formattable_stretches)

    @cached_property
    def query_before(self) -> LayoutQuery:
        """Ask clang-format whether the edited lines were in its style before the edit."""
        return self._ask_about_old_text(self._formattable_stretches)

    def outcome(self) -> Draft | FormatterFailed:
        """Give the formatted draft, or the exception that says why clang-format failed."""
        try:
            return self._formatted()
        except FormatterFailed as failure:
            return failure

    def _formatted(self) -> Draft:
        """Format the edited stretches whose old text clang-format would have left as it was.

        Of those, one where it would change a token stays as it is. A stretch that was in another
        style, or in a huge statement, only has its columns lined up. Inserted lines come last.
        """
        stretches, query = self._stretches, self.query_after
        agreed = self._already_in_style() if query.edits else self._formattable_stretches
        if agreed != self._formattable_stretches:
            query = self._ask_about_new_text(agreed)
        if _is_safe(query):
            edits = query.edits
        else:
            query = self._ask_about_new_text(
                _items_that_pass(agreed, lambda some: _is_safe(self._ask_about_new_text(some)))
            )
            edits = query.edits if _is_safe(query) else []
        draft = self._draft.edited(edits, FORMATTER)
        # The author laid the other stretches out in another way.
        draft = (
            _with_columns_lined_up(draft, {*stretches} - {*agreed})
            if agreed != stretches
            else draft
        )
        return draft.edited(self._edits_within_inserted_lines(draft), FORMATTER)

    @cached_property
    def _old_outline(self) -> StatementMap:
        """The file before its edits, cut at statements so that an excerpt can be taken."""
        return StatementMap(self._draft.original, is_whole=self._program.needs_whole_file)

    @cached_property
    def _new_outline(self) -> StatementMap | None:
        """The edited text's statements, or None if only names changed and the old outline holds."""
        draft = self._draft
        is_same = all(
            _NO_STRUCTURE.fullmatch(draft.original, span.old_start, span.old_end)
            and _NO_STRUCTURE.fullmatch(draft.current, span.new_start, span.new_end)
            for span in draft.spans
        )
        return (
            None
            if is_same
            else StatementMap(draft.current, is_whole=self._program.needs_whole_file)
        )

    def _ask_about_old_text(self, stretches: Sequence[_Stretch]) -> LayoutQuery:
        """Ask how clang-format would lay out these runs of lines as they were before the edit.

        It gets only an excerpt: the whole statements around them.
        """
        text = self._draft.original
        old = _offsets_of_line_ranges(
            self._draft.old_lines, len(text), [stretch.old for stretch in stretches]
        )
        excerpt = Excerpt(text, self._old_outline.edges_around(old))
        return LayoutQuery(self._program, self.file, excerpt, old)

    def _ask_about_new_text(self, stretches: Sequence[_Stretch]) -> LayoutQuery:
        """Ask how clang-format would lay out these stretches of the edited text.

        It gets only an excerpt: the code between the statement boundaries (`edges`) around them.
        """
        draft = self._draft
        new = _offsets_of_line_ranges(
            draft.new_lines, len(draft.current), [stretch.new for stretch in stretches]
        )
        if self._new_outline:
            edges = self._new_outline.edges_around(new)
        else:
            # Only names changed, so the old edges still hold, moved to their new offsets.
            old = _offsets_of_line_ranges(
                draft.old_lines, len(draft.original), [s.old for s in stretches]
            )
            # The first and last edges are always the text's start and end.
            inner = map(draft.current_offset, self._old_outline.edges_around(old)[1:-1])
            edges = [0, *inner, len(draft.current)]
        return LayoutQuery(self._program, self.file, Excerpt(draft.current, edges), new)

    def _already_in_style(self) -> list[_Stretch]:
        """Keep the stretches where the formatter would have changed nothing before the edit.

        An objection is an edit that it would make to the old text, and a piece is about one
        statement. If an objection cannot be traced to one stretch, the formatter is asked again
        about fewer.
        """
        stretches = self._formattable_stretches
        if not (objections := self.query_before.edits):
            return stretches
        lines, piece_at = self._draft.old_lines, self._old_outline.piece_at
        disputed_lines = {
            line for edit in objections for line in map(lines.at, (edit.start, edit.end))
        }
        pieces = [piece_at(lines.starts[stretch.old[0]]) for stretch in stretches]
        # An objection inside a statement with one stretch is to that stretch.
        pieces_with_one = {piece for piece, count in Counter(pieces).items() if count == 1} - {None}
        objected_pieces = {piece_at(edit.start) for edit in objections}
        undisputed = [
            stretch
            for stretch, piece in zip(stretches, pieces, strict=True)
            if disputed_lines.isdisjoint(range(stretch.old[0], stretch.old[1] + 1))
            and not (piece in pieces_with_one and piece in objected_pieces)
        ]
        if objected_pieces <= pieces_with_one:
            return undisputed
        # Halve the list until the stretches are found that draw no objection.
        return _items_that_pass(undisputed, lambda some: not self._ask_about_old_text(some).edits)

    def _edits_within_inserted_lines(self, draft: Draft) -> list[Edit]:
        """Give clang-format's edits that lie wholly inside lines which a rule inserted."""
        spans = [
            span
            for span in draft.spans
            # It replaced nothing, and is not white space that formatting itself added.
            if span.old_start == span.old_end and span.growth and span.rules != {FORMATTER}
        ]
        if not spans:
            return []
        text, at = draft.current, draft.new_lines.at
        lines = [(at(span.new_start), at(span.new_end - 1)) for span in spans]
        whole_file = Excerpt(text, [0, len(text)])
        new = _offsets_of_line_ranges(draft.new_lines, len(text), lines)
        inserted = Regions([(span.new_start, span.new_end) for span in spans])
        edits = [
            edit
            for edit in LayoutQuery(self._program, self.file, whole_file, new).edits
            if (region := inserted.around(edit.start))
            and edit.end < region[1]
            # clang-format takes the macro in `INLINE ::ns::T f()` for a namespace, and closes up.
            and (edit.text or not text.startswith(b"::", edit.end))
        ]
        return edits if keeps_tokens(text, edits) else []


def _is_safe(query: LayoutQuery) -> bool:
    """Whether clang-format's answer changes only layout, and no token."""
    excerpt, edits = query.excerpt, query.edits
    moved = [
        e._replace(start=excerpt.from_file(e.start), end=excerpt.from_file(e.end)) for e in edits
    ]
    return keeps_tokens(excerpt.text, moved)


def _offsets_of_line_ranges(
    lines: Lines, size: int, ranges: Sequence[tuple[int, int]]
) -> list[tuple[int, int]]:
    """Turn ranges of line numbers into ranges of offsets, in a text of `size` bytes."""
    starts = lines.starts
    return [
        (starts[a], starts[b + 1] if b + 1 < len(starts) else size)
        for a, b in _merged_line_ranges(ranges)
    ]


def _merged_line_ranges(lines: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Merge the (first, last) ranges of lines that overlap or touch."""
    joined: list[tuple[int, int]] = []
    for first, last in sorted(lines):
        if joined and first <= joined[-1][1] + 1:
            first, last = joined[-1][0], max(last, joined.pop()[1])
        joined.append((first, last))
    return joined


def _items_that_pass(items: list[_T], passes: Callable[[list[_T]], bool]) -> list[_T]:
    """Find the items that pass by halving, which takes few runs when few fail."""
    if not items or passes(items):
        return items
    if len(items) == 1:
        return []
    middle = len(items) // 2
    return _items_that_pass(items[:middle], passes) + _items_that_pass(items[middle:], passes)
