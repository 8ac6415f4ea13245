"""Fills a pattern's text in, with the match's comments and the file's line endings."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from refactor.rewrites.replacements.replacement import Part, TextWithParts
from refactor.syntax.cpp.brackets import matching_bracket
from refactor.syntax.cpp.neighbours import text_before
from refactor.syntax.preprocessor.tokens import (
    Kind,
    as_block_comments,
    code_tokens,
    decode,
    encode,
    runs_together,
    tokenize,
    words_of,
)
from refactor.syntax.source import Source, newline_near

_APART = frozenset(b" \t\r\n(),;[]{}")


class Hole(NamedTuple):
    """A placeholder in a text. A list takes in a comma beside it, which goes when it is empty."""

    name: str
    start: int
    end: int
    lead: bytes = b""
    trail: bytes = b""
    sheds_parentheses: bool = False  # it was an operand in the pattern, and is an argument here


class Template(NamedTuple):
    """The text of a pattern."""

    text: bytes
    holes: Sequence[Hole]


class _Comments(NamedTuple):
    """The comments of a match that no placeholder holds."""

    leading: dict[Part, bytes]
    trailing: dict[Part, bytes]
    others: bytes = b""


def fill(
    template: Template,
    source: Source,
    match: range,
    held: Sequence[Part],
    text_of: Callable[[Part], bytes],
) -> TextWithParts:
    """Fill a pattern's text in with what the match's placeholders hold, and keep its comments.

    `text_of` gives what a placeholder holds, with the matches inside it rewritten. A hole's `lead`
    and `trail` are a comma that goes if it is empty. A comment whose part is dropped goes first.
    """
    by_name = {part.name: part for part in reversed(held)}  # a repeated name gets its first part
    leading, trailing, others = _comments_outside_parts(source.data, match, held)
    pieces: list[tuple[bytes, Part | None]] = [(others, None)]
    position = 0
    for hole in template.holes:
        pieces.append((_laid_out(template.text[position : hole.start], source, match), None))
        part, position = by_name[hole.name], hole.end
        if part.start < part.end:
            text = _without_parentheses(text_of(part)) if hole.sheds_parentheses else text_of(part)
            pieces += (hole.lead + leading.pop(part, b""), None), (text, part)
            pieces.append((trailing.pop(part, b"") + hole.trail, None))
    pieces.append((_laid_out(template.text[position:], source, match), None))
    unplaced_comments = (*leading.values(), *trailing.values())
    return joined([*((comment.strip() + b" ", None) for comment in unplaced_comments), *pieces])


def joined(pieces: Sequence[tuple[bytes, Part | None]]) -> TextWithParts:
    """Put texts side by side, with a space where tokens would run together."""
    text, parts, spacers = b"", [], []
    for piece, part in pieces:
        if piece:
            if needs_space(text, piece):
                spacers.append(len(text))
                text += b" "
            if part:
                parts.append(part._replace(start=len(text), end=len(text) + len(piece)))
            text += piece
    return TextWithParts(text, parts, spacers)


def needs_space(left: bytes, right: bytes) -> bool:
    """Whether two texts need a space between them, so that their tokens do not run together.

    The common cases, a bracket or a space at the seam, `<T` and `>(`, are settled without
    tokenizing.
    """
    if not left or not right or left[-1] in _APART or right[0] in _APART:
        return False
    if (left[-1:] == b"<" and right[:1].isalpha()) or right[:2] == b">(":
        return False
    return runs_together(left[-2:], right[:2])


def _without_parentheses(text: bytes) -> bytes:
    """Drop the parentheses around a whole text, unless it is `({ })` or a fold, or has a `//`."""
    if not text.startswith(b"(") or text[1:].lstrip().startswith(b"{") or b"//" in text:
        return text
    code = words_of(decode(text))
    is_enclosed = matching_bracket(code, index=0) == len(code) - 1 and "..." not in code
    return text[1:-1].strip() if is_enclosed else text


def _comments_outside_parts(data: bytes, match: range, held: Sequence[Part]) -> _Comments:
    """Collect a match's comments outside its placeholders: before one, after one, or elsewhere."""
    found = _Comments({}, {})
    if b"/" not in data[match.start : match.stop]:
        return found
    others = b""
    edges = [match.start, *(at for part in held for at in (part.start, part.end)), match.stop]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        code = [token.start for token in code_tokens(data, start, end)]
        after = next((part for part in held if part.start == end), None)
        before = next((part for part in held if part.end == start), None)
        for token in (t for t in tokenize(data, start, end) if t.kind is Kind.COMMENT):
            comment = encode(as_block_comments(token.text))
            if after and token.start > max(code, default=0):
                gap = b" " if data[token.end : token.end + 1].isspace() else b""
                found.leading[after] = found.leading.get(after, b"") + comment + gap
            elif before and token.start < min(code, default=end):
                found.trailing[before] = found.trailing.get(before, b"") + b" " + comment
            else:
                others += comment + b" "
    return found._replace(others=others)


def _laid_out(text: bytes, source: Source, match: range) -> bytes:
    """Give a text the match's indent and line endings.

    A `//` that would hide code becomes `/* */`.
    """
    if b"//" in text and not _may_end_line(source, match):
        text = encode(as_block_comments(decode(text)))
    if b"\n" not in text:
        return text
    ending = newline_near(source.data, match.start) + encode(source.indent_at(match.start))
    if source.directive_at(match.start):
        ending = b" \\" + ending
    # A line break in a raw string is part of its value.
    strings = [range(t.start, t.end) for t in code_tokens(text) if t.kind is Kind.STRING]

    def line_break(found: re.Match[bytes]) -> bytes:
        return found[0] if any(found.start() in string for string in strings) else ending

    return re.sub(b"\n", line_break, text)


def _may_end_line(source: Source, match: range) -> bool:
    """Whether the text for a match may end in a `//` comment without hiding any code.

    Nothing may follow on the line, and the match must start a statement outside a directive, so
    that no closing brace will be added.
    """
    is_followed = source.data[match.stop : source.next_line(match.stop)].strip()
    starts_statement = text_before(source, match.start) in ("", ";", "{", "}")
    return starts_statement and not is_followed and not source.directive_at(match.start)
