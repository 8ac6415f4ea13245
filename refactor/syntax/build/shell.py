"""Words as a shell divides them, with their places, which `shlex` does not give."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from refactor.syntax.build.definition import Range
from refactor.syntax.source import Source

_BLANK = re.compile(rb"(?:\s|\\\r?\n)*")
_OPERATORS = b";&|<>()"
_PLAIN = re.compile(rb"""(?:[^\s;&|<>()\\"'`$]|\$(?![({])|\\(?![\r\n"]))+""")
_ESCAPED_STRING = re.compile(rb'(\\+)"[^"\n]*?\1"')
_QUOTED = re.compile(rb"""(?s)"(?:[^"\\]|\\.)*"|'[^']*'|`[^`]*`""")
_BRACKET = re.compile(rb"[(){}]")
_LINE_BREAK = re.compile(rb"\\\r?\n|(\r\n?|\n|\Z)")


class Word(NamedTuple):
    """One word, as a shell would split it."""

    start: int
    end: int
    text: bytes
    quoted: tuple[Range, ...] = ()  # what stands between each pair of its quotes
    is_closed: bool = True  # if not, a quote or a bracket goes on past the text that was read


def logical_line(source: Source, offset: int) -> Range:
    """Give the start and end of the line at an offset, with those that backslashes join to it."""
    start = source.line_start_after_bom(offset)
    while source.data.endswith((b"\\\n", b"\\\r\n"), 0, start):
        start = source.line_start_after_bom(start - 1)
    # Only a line break with no backslash before it, or the end of the file, fills the group.
    ending = next(match for match in _LINE_BREAK.finditer(source.data, offset) if match.lastindex)
    return start, ending.start()


def words(data: bytes, start: int, end: int) -> Iterator[Word]:
    """Yield the shell words in a range. Each character of an operator, as in `&&`, is one too."""
    while (blank := _BLANK.match(data, start, end)) and (start := blank.end()) < end:
        if data[start] in _OPERATORS:
            word = Word(start, start + 1, data[start : start + 1])
        else:
            word = _read_word(data, start, end)
        yield word
        start = word.end


def _read_word(data: bytes, start: int, end: int) -> Word:
    """Read one shell word. It is not `is_closed` if a quote or a `$(` in it has no end."""
    position, quoted, is_closed = start, [], True
    while position < end:
        # Escaped quotes, as in `\"a b\"`, keep their text in the word but are not listed in
        # `quoted`.
        if match := _ESCAPED_STRING.match(data, position, end) or _PLAIN.match(data, position, end):
            position = match.end()
        elif match := _QUOTED.match(data, position, end):
            quoted.append((position + 1, match.end() - 1))
            position = match.end()
        elif data[position] == ord("$") and (closing := _past_brackets(data, position + 1, end)):
            position = closing
        elif data[position] in b"$\"'`" or data.startswith(b'\\"', position):
            position, is_closed = position + 1, False
        else:
            break
    position = max(position, start + 1)  # never empty, so that `words` always moves on
    return Word(start, position, data[start:position], tuple(quoted), is_closed)


def _past_brackets(data: bytes, start: int, end: int) -> int | None:
    """Find the offset past the bracket that closes the one at `start`."""
    depth = 0
    for bracket in _BRACKET.finditer(data, start, end):
        depth += 1 if bracket[0] in b"({" else -1
        if not depth:
            return bracket.end()
    return None
