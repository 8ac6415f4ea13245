"""Reads one line of a compiler's output: its place, its severity and its text."""

import re
from enum import Enum, auto
from typing import NamedTuple

# GCC and Clang write file:1:2, nvcc and cl file(1), and clang-cl file(1,2).
_PLACED = re.compile(
    r"\s*(?P<path>\S.*?)(?::(?P<line>\d+)(?::\d+)?|\((?P<row>\d+)(?:,\d+)?\)) ?[:\uff1a]"
    r"\s*(?P<text>.*)"
)
_ERROR = re.compile(
    r"(?:fatal |catastrophic )?(?:error|Fehler|erreur|errore|ошибка|错误|エラー)"
    r"(?: C\d+| #[\d\-D]+)?\s*[:\uff1a]\s*"
)


class Level(Enum):
    """How grave a message is."""

    ERROR = auto()
    WARNING = auto()
    NOTE = auto()  # or any other line with a place


class Message(NamedTuple):
    """A line that starts with a place in a file."""

    path: str  # as the compiler spells it
    line: int
    text: str  # all that follows the place

    @property
    def level(self) -> Level:
        if _ERROR.match(self.text):
            return Level.ERROR
        return Level.WARNING if self.text.startswith("warning") else Level.NOTE

    @property
    def complaint(self) -> str:
        """The text of an error, without the word for "error" and its number."""
        label = _ERROR.match(self.text)
        return self.text[label.end() :] if label else self.text


def message_on(line: str) -> Message | None:
    """Read a compiler's `path:line: text`, or MSVC's `path(row): text`. Other lines give None."""
    match = _PLACED.match(line)
    return match and Message(match["path"], int(match["line"] or match["row"]), match["text"])
