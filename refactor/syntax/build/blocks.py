"""The `if` blocks of CMake, Make and shell scripts."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from refactor.syntax.source import Source

_EDGE = re.compile(rb"(?im)^[ \t]*(?:(if|ifdef|ifndef|ifeq|ifneq)|endif|fi)\b.*")
_BRANCH_HEAD = re.compile(rb"(?i)(?:(?:el(?:se)?)?if(?:n?def|n?eq)?|else)\b")
_BRANCH_END = re.compile(rb"(?i)\s*(?:endif|else|elif)")
_SETS_OR_NAMES = (
    rb"(?im)(?:(?:set|option)\s*\(\s*|^\s*(?:export\s+)?(?=\w+\s*[:?]?=)|message\s*\(.*\b)"
    rb"(?-i:%s)\b"
)


class ScriptBlock(NamedTuple):
    """One `if` of a script, up to its end."""

    start: int
    end: int
    test: bytes
    body: bytes

    def tests(self, variable: bytes) -> bool:
        """Whether the `if` has this variable in its test."""
        return variable in re.findall(rb"\w+", self.test)

    def sets_or_names(self, variable: bytes) -> bool:
        """Whether it gives the variable a value, or prints its name."""
        return bool(re.search(_SETS_OR_NAMES % re.escape(variable), self.body))


def blocks(source: Source) -> Iterator[ScriptBlock]:
    """Yield each `if` block of a script that spans several lines, inner ones first."""
    openings: list[re.Match[bytes]] = []
    for edge in _EDGE.finditer(source.data):
        # Group 1 is an opening keyword. An `if` that ends on its own line is skipped.
        if edge[1] and not re.search(rb"\b(fi|endif)\b", edge[0]):
            openings.append(edge)
        elif not edge[1] and openings:
            opening = openings.pop()
            body = source.data[opening.end() : edge.start()]
            yield ScriptBlock(opening.start(), edge.end(), opening[0], body)


def is_in_empty_branch(source: Source, offset: int) -> bool:
    """Whether an offset starts a line in a branch of a script's `if` that has nothing in it."""
    above = source.data[:offset].rstrip().rpartition(b"\n")[2].lstrip()
    is_between_lines = source.line_start(offset) == offset
    return is_between_lines and bool(
        _BRANCH_HEAD.match(above) and _BRANCH_END.match(source.data, offset)
    )
