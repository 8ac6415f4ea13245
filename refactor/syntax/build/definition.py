"""A macro that a build file defines, and how an item comes out of a list."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from refactor.syntax.preprocessor.tokens import decode
from refactor.syntax.source import Source

Range = tuple[int, int]
VARIABLE = rb"\$\{[^{}\n]*\}|\$\([^()\n]*\)|\$\w+|@\w+@"
NAME = rb"(?:\w|%s)+" % VARIABLE
_ITEM = re.compile(rb"(?s)(?:-D)?(%s)(?:\([\w, .]*\))?(?:=(.*))?" % NAME)


class BuildDefinition(NamedTuple):
    """A macro that a build file gives the compiler."""

    name: str  # with a `*` for each part that is only known when the build runs
    start: int
    value: str | None = None  # None if the build works it out
    cut: Range | None = None  # what can go with it, leaving a valid file; None if that is in doubt
    is_spelled: bool = True  # if not, the tool derives the name from the text at `start`
    undefines: bool = False  # it is a `-U`


def definitions_of_name(
    name: bytes, start: int, value: bytes | None, cut: Range | None
) -> Iterator[BuildDefinition]:
    """Yield the definition of a name that a build file spells. Each variable in it becomes `*`.

    Yield nothing if the name is only variables and `_`, or starts with a digit.
    """
    pattern = re.sub(VARIABLE, b"*", name).decode()
    if pattern.strip("*_") and not pattern[0].isdigit():
        # A value with a variable or a command in it is known only when the build runs.
        given = None if value is None or re.search(rb"[$@{%`]", value) else decode(value)
        yield BuildDefinition(pattern, start, given, cut, is_spelled="*" not in pattern)


def definitions_of_item(data: bytes, item: Range, cut: Range | None) -> Iterator[BuildDefinition]:
    """Yield the definition that a list item spells as `NAME` or `NAME=VALUE`, if it does.

    With no value it is 1, as for `-DNAME`. `cut` is the range that deletes the item.
    """
    if match := _ITEM.fullmatch(data, *item):
        value = b"1" if match[2] is None else match[2].replace(b'\\"', b'"')
        yield from definitions_of_name(match[1], match.start(1), value, cut)


def derived_definition(text: bytes, start: int) -> BuildDefinition:
    """Make the definition whose name a tool derives from a text: `sys/io.h` gives `SYS_IO_H`.

    A `*` becomes `P`, as autoconf spells a pointer type, and each variable becomes a `*`.
    """
    name = re.sub(rb"[^\w*]", b"_", re.sub(VARIABLE, b"*", text.replace(b"*", b"P"))).upper()
    return BuildDefinition(name.decode(), start, is_spelled=False)


def whole_lines(source: Source, start: int, end: int) -> Range | None:
    """Widen a range to whole lines, or give None if more than a `#` comment stands beside it.

    A comment that starts with `#[` gives None too: in CMake it may end before or after its line.
    """
    first, last = source.line_start_after_bom(start), source.next_line(end)
    rest = source.data[end:last].strip()
    is_alone = not source.data[first:start].strip() and (not rest or rest.startswith(b"#"))
    return (first, last) if is_alone and not rest.startswith(b"#[") else None


def cut_of_word(source: Source, start: int, end: int) -> Range:
    """Give the range that deletes a word from a list that spaces divide.

    A space beside the word goes too, or its whole line if it stands there alone.
    """
    data = source.data
    line_start, line_end = source.line_start(start), source.next_line(end)
    rest = data[end:line_end].strip()
    if not data[line_start:start].strip():
        is_continued = data.endswith((b"\\\n", b"\\\r\n"), 0, line_start)
        # The whole line may go if the lines around it stay joined, or apart, as they were.
        if rest == b"\\" or (not rest and not is_continued):
            return line_start, line_end
        if not rest:  # it was the last of the joined lines, so the `\` above it goes too
            return len(data[:line_start].rstrip().removesuffix(b"\\").rstrip(b" \t")), end
    elif data[start - 1] in b" \t":
        return start - 1, end
    return start, end + data.startswith(b" ", end)


def cut_of_item(items: list[Range], index: int) -> Range:
    """Give the range that deletes one of several items, with the separator after it.

    The last item takes the separator before it instead.
    """
    if index + 1 < len(items):
        return items[index][0], items[index + 1][0]
    return items[index - 1][1], items[index][1]
