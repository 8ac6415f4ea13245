"""Stretches of a file that are code, comment, string or something else."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from enum import Enum
from itertools import chain
from typing import NamedTuple


class Context(Enum):
    """What kind of text a place is in."""

    CODE = "C++ code"
    COMMENT = "comment"
    STRING = "string"
    SCRIPT = "build file, script or template"
    PROSE = "documentation"
    FILE_NAME = "file name"
    PYTHON = "Python code"
    UNPARSED = "Python that does not parse"


class Region(NamedTuple):
    """A stretch of one kind of text."""

    start: int
    end: int
    context: Context


class Regions:
    """Stretches that are in order and apart. A large tree has millions, so they stay numbers."""

    def __init__(self, spans: Iterable[tuple[int, int]] = ()) -> None:
        """Keep the (start, end) pairs as one flat array: start, end, start, end and so on."""
        self._edges = array("i", list(chain.from_iterable(spans)))

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return zip(self._edges[::2], self._edges[1::2], strict=True)

    def __contains__(self, offset: int) -> bool:
        # Starts and ends alternate, so an offset inside has an odd number of them up to it.
        return bisect_right(self._edges, offset) % 2 == 1

    def around(self, offset: int) -> tuple[int, int] | None:
        """Give the start and end of the region that holds an offset, if one does."""
        index = bisect_right(self._edges, offset)
        return (self._edges[index - 1], self._edges[index]) if index % 2 else None
