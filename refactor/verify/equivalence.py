"""Compares preprocessed text token by token, up to the renamed names."""

import os
import re
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from refactor.syntax.tokens import Kind, Token, code_tokens, decode
from refactor.verify.compiling import LINE_MARKER, Preprocessed, marked_name

_LONGEST_EXCERPT = 100


class Spot(NamedTuple):
    file: Path | None  # None past the end
    line: int
    text: str


class _Reader:
    def __init__(self, preprocessed: Preprocessed) -> None:
        self._folder = preprocessed.folder
        self._lines = preprocessed.text.split(b"\n")
        self._index = -1
        self.tokens: deque[Token] = deque()

    def next_line(self) -> bytes | None:
        while (index := self._index + 1) < len(self._lines):
            self._index = index
            if (line := self._lines[index]).strip() and not LINE_MARKER.match(line):
                return line
        return None

    def fill(self) -> None:
        while not self.tokens and (line := self.next_line()):
            self.tokens += code_tokens(line)

    def spot(self) -> Spot:
        if not self.tokens:
            return Spot(None, 0, "the end of the unit")
        start = max(0, self.tokens[0].start - _LONGEST_EXCERPT // 3)
        text = " ".join(decode(self._lines[self._index][start:][:_LONGEST_EXCERPT]).split())
        for index in range(self._index, -1, -1):
            if marker := LINE_MARKER.match(self._lines[index]):
                file = Path(os.path.normpath(self._folder / marked_name(marker[2])))
                return Spot(file, int(marker[1]) + self._index - index - 1, text)
        return Spot(None, 0, text)


class Comparer:
    def __init__(self, renames: Mapping[str, str]) -> None:
        self._renames = renames
        names = sorted(renames, key=len, reverse=True)
        self._old_name = re.compile(f"({'|'.join(map(re.escape, names))})")

    def first_difference(self, old: Preprocessed, new: Preprocessed) -> tuple[Spot, Spot] | None:
        if old.text == new.text:
            return None
        before, after = _Reader(old), _Reader(new)
        while True:
            if not before.tokens and not after.tokens:
                first, second = before.next_line(), after.next_line()
                if first == second:  # as nearly all lines are, which spares tokenizing them
                    if first is None:
                        return None
                    continue
                before.tokens += code_tokens(first or b"")
                after.tokens += code_tokens(second or b"")
            before.fill()
            after.fill()
            if not before.tokens and not after.tokens:
                return None
            if not (
                before.tokens and after.tokens and self._same(before.tokens[0], after.tokens[0])
            ):
                return before.spot(), after.spot()
            before.tokens.popleft()
            after.tokens.popleft()

    def _same(self, old: Token, new: Token) -> bool:
        """A paste puts a name inside a longer word, and `#` inside a string with its layout."""
        if old.text == new.text or old.kind is not new.kind:
            return old.text == new.text
        is_string = old.kind is Kind.STRING
        first, second = (t.text.replace(" ", "") if is_string else t.text for t in (old, new))
        ends = {0}  # how far into the new token the pieces so far may reach
        for piece in self._old_name.split(first):
            spellings = {piece, self._renames.get(piece, piece)}
            ends = {end + len(s) for end in ends for s in spellings if second.startswith(s, end)}
        return len(second) in ends
