"""Keeps what the author had lined up, on lines that no formatter takes care of."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from refactor.plan import FORMATTER, Draft, Edit, Proof
from refactor.syntax.preprocessor.tokens import Kind, tokenize
from refactor.syntax.regions import Context
from refactor.syntax.source import Source, as_cpp

_LONGEST_CALL = 4000  # bytes that are searched for the lines under a parenthesis
_TAIL = re.compile(rb"(?<=\S)( +)(?:\\[ \t]*\r?$|//|/\*(?:(?!\*/).)*(?:\*/\s*)?\r?$)", re.M)

_VALUE = re.compile(rb"[ \t]*#[ \t]*(?:cmake)?define[ \t]+\w+(?:\([^()\n]*\))?( +)(?![\s\\]|/[/*])")
_USUAL_GAP = 2  # a wider one was meant to reach a column
_MOST_LINES = 50  # on each side, that are searched for a column


class _Tail(NamedTuple):
    """A line's backslash, trailing comment or macro value."""

    start: int
    gap: int
    column: int
    is_backslash: bool


def realigned(draft: Draft, lines: Collection[int]) -> Draft:
    """Line up again what edits have shifted: continued arguments, macro values and line ends.

    `lines` are the edited ones, counted from 0 in the original.
    """
    old = as_cpp(draft.original)
    indents = dict(
        shift for line in sorted(lines) for shift in _continuation_lines(draft, old, line)
    )
    draft = draft.edited(
        [_edit_resizing_spaces(draft, start, by) for start, by in indents.items()], FORMATTER
    )
    moved = {*lines, *map(draft.old_lines.at, indents)}
    shifts = {edit for line in lines for edit in _realign_value(draft, old, line, lines)}
    draft = draft.edited(shifts, FORMATTER)
    gaps = {edit for line in moved for edit in _realign_tail(draft, old, line, moved)}
    return draft.edited(gaps, FORMATTER)


def _column(text: bytes, offset: int) -> int:
    """Count the characters before an offset on its line, without a byte order mark."""
    return len(text[text.rfind(b"\n", 0, offset) + 1 : offset].decode("utf-8-sig", "replace"))


def _edit_resizing_spaces(draft: Draft, old_offset: int, by: int) -> Edit:
    """Widen or narrow the spaces that end at an offset of the original."""
    end = draft.current_offset(old_offset)
    # The path stays empty, as the edit goes straight to the draft. A negative `by` deletes spaces.
    return Edit("", end + min(by, 0), end, b" " * by, Proof.SAME_TOKENS)


def _continuation_lines(draft: Draft, old: Source, line: int) -> Iterator[tuple[int, int]]:
    """Yield where each line under one of this line's parentheses starts, and how far it moves.

    A line's anchor is the place, just past a `(` of the first line, that it is lined up with.
    """
    data, start = old.data, draft.old_lines.starts[line]
    end = old.next_line(start)
    if end - start > _LONGEST_CALL or not _leaves_parenthesis_open(data, start, end):
        return
    region = old.region_at(start)
    if region.context is not Context.CODE and region.start < start:
        return  # the line starts inside a comment or a string
    anchor = None
    for first, openings in _lines_inside_parentheses(data, start, end):
        if draft.is_replaced(first - 1):
            continue  # an edit has written this line's indent
        column = _column(data, first)
        right_above = (at for at in openings if _column(data, at) == column)
        # A line that is indented further keeps the anchor of the line above it.
        anchor = next(right_above, anchor if anchor in openings else None)
        if anchor and column >= _column(data, anchor):
            shift = _columns_moved(draft, data, anchor)
            # The indent must end in spaces, and in enough of them to move left.
            if shift and data.endswith(b" " * max(1, -shift), 0, first):
                yield first, shift


def _lines_inside_parentheses(data: bytes, start: int, end: int) -> Iterator[tuple[int, list[int]]]:
    """Yield the lines below the one from `start` to `end`, while one of its `(` is open.

    Each is the offset of its first token, with the offsets just past those `(` that are open there.
    """
    openings: list[int] = []
    previous_end = start
    for token in tokenize(data, start, start + _LONGEST_CALL):
        if token.start >= end:
            if not openings or openings[0] >= end:
                return
            starts_line = b"\n" in data[previous_end - 1 : token.start]
            if starts_line and token.kind is not Kind.NEWLINE:
                yield token.start, [at for at in openings if at < end]
        if token.text == "(":
            openings.append(token.end)
        elif token.text == ")" and openings:
            openings.pop()
        previous_end = token.end


def _columns_moved(draft: Draft, old: bytes, past_opening: int) -> int:
    """Count the columns by which the edits move a `(` to the right. One that they replace is 0."""
    if draft.is_replaced(past_opening - 1):
        return 0
    moved = draft.current_offset(past_opening - 1) + 1
    return _column(draft.current, moved) - _column(old, past_opening)


def _leaves_parenthesis_open(data: bytes, start: int, end: int) -> bool:
    """Whether a line opens a parenthesis that it does not close.

    Counting starts at its first `(`, since a `)` before that closes one of an earlier line.
    """
    first = data.find(b"(", start, end)
    return first >= 0 and data.count(b"(", first, end) > data.count(b")", first, end)


def _trailing_comment_or_backslash(draft: Draft, old: Source, line: int) -> _Tail | None:
    """Find a line's trailing comment or backslash in the original, with its gap and its column."""
    starts = draft.old_lines.starts
    if not 0 <= line < len(starts):
        return None
    for match in _TAIL.finditer(old.data, starts[line], old.next_line(starts[line])):
        # The match starts with the spaces before it, group 1. Inside a string or a comment, it only
        # looks like one.
        if old.region_at(match.start()).context is Context.CODE:
            start = match.end(1)
            return _Tail(
                start, len(match[1]), _column(old.data, start), old.data[start] == ord("\\")
            )
    return None


def _lined_up_with(draft: Draft, old: Source, line: int, tail: _Tail) -> dict[int, _Tail]:
    """Map a line, and those around it with a like tail in the same column, to their tails.

    A tail is a line's trailing comment or the backslash that continues it.
    """
    block = {line: tail}
    for step in (-1, 1):
        for other in range(line + step, line + step * _MOST_LINES, step):
            found = _trailing_comment_or_backslash(draft, old, other)
            if not found or (found.column, found.is_backslash) != (tail.column, tail.is_backslash):
                break
            block[other] = found
    return block


def _realign_tail(draft: Draft, old: Source, line: int, moved: Collection[int]) -> Iterator[Edit]:
    """Yield the edit that keeps a line's trailing comment or backslash in its column.

    `block` has the neighbouring lines that share the column. `moved` are the numbers of the lines
    that were edited or indented anew.
    """
    tail = _trailing_comment_or_backslash(draft, old, line)
    # A gap of one space was not meant to reach a column.
    if not tail or tail.gap == 1 or draft.is_replaced(tail.start - 1):
        return
    block = _lined_up_with(draft, old, line, tail)
    # One that lines up with no other may be in its column by chance. But a backslash after a wide
    # gap was put there.
    is_padded = tail.is_backslash and tail.gap > _USUAL_GAP
    if len(block) == 1 and not is_padded:
        return

    def code_end(other: _Tail) -> int:
        return _column(draft.current, draft.current_offset(other.start)) - other.gap

    # Comments move right to make room, but only if every line of the block has changed.
    least = min(other.gap for other in block.values()) if len(block) > 1 else 1
    column = tail.column
    if all(number in moved for number in block) and not tail.is_backslash:
        column = max(
            column, *(code_end(other) + min(least, _USUAL_GAP) for other in block.values())
        )
    if by := max(1, column - code_end(tail)) - tail.gap:
        yield _edit_resizing_spaces(draft, tail.start, by)


def _define_value(draft: Draft, old: Source, line: int) -> _Tail | None:
    """Find where the value of a `#define` on this line starts, with its gap and its column."""
    starts = draft.old_lines.starts
    match = _VALUE.match(old.data, starts[line]) if 0 <= line < len(starts) else None
    return match and _Tail(
        match.end(), len(match[1]), _column(old.data, match.end()), is_backslash=False
    )


def _realign_value(draft: Draft, old: Source, line: int, moved: Collection[int]) -> Iterator[Edit]:
    """Yield the edit that keeps a `#define`'s value in one column with its neighbours' values.

    The column moves right to make room only if all those lines are among the edited ones, `moved`.
    """
    value = _define_value(draft, old, line)
    if not value or draft.is_replaced(value.start - 1):
        return
    block = {line: value}
    for step in (-1, 1):
        for other in range(line + step, line + step * _MOST_LINES, step):
            found = _define_value(draft, old, other)
            if not found or found.column != value.column or draft.is_replaced(found.start - 1):
                break
            block[other] = found
    # `gap` counts the spaces before a value. With one on every line, they line up by chance.
    if len(block) == 1 or all(other.gap == 1 for other in block.values()):
        return
    columns = {n: _column(draft.current, draft.current_offset(o.start)) for n, o in block.items()}
    if len(set(columns.values())) == 1:
        return
    column = value.column
    if all(number in moved for number in block):
        column = max(column, *(columns[n] - other.gap + 1 for n, other in block.items()))
    # Move the value to that column, but keep at least one space before it.
    if by := max(1 - value.gap, column - columns[line]):
        yield _edit_resizing_spaces(draft, value.start, by)
