"""Compares preprocessed text token by token, up to the renamed names."""

import os
import re
from collections import Counter, deque
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from refactor.model.search import Needles
from refactor.syntax.preprocessor.tokens import Kind, Token, code_tokens, decode
from refactor.verify.compilers.compiling import LINE_MARKER, Preprocessed, marked_name
from refactor.verify.outcome import Diagnostic

_LONGEST_EXCERPT = 100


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

    def excerpt(self) -> Diagnostic:
        if not self.tokens:
            return Diagnostic("the end of the unit")
        start = max(0, self.tokens[0].start - _LONGEST_EXCERPT // 3)
        text = " ".join(decode(self._lines[self._index][start:][:_LONGEST_EXCERPT]).split())
        for index in range(self._index, -1, -1):
            if marker := LINE_MARKER.match(self._lines[index]):
                file = Path(os.path.normpath(self._folder / marked_name(marker[2])))
                return Diagnostic(text, file, int(marker[1]) + self._index - index - 1)
        return Diagnostic(text)


class Difference(NamedTuple):
    before: Diagnostic
    after: Diagnostic | None = None


class Comparer:
    def __init__(self, renames: Mapping[str, str]) -> None:
        self._renames = renames
        names = sorted(renames, key=len, reverse=True)
        self._old_name = re.compile(f"({'|'.join(map(re.escape, names)) or '(?!)'})")

    def difference(
        self, old: Preprocessed, new: Preprocessed, *, minds_merges: bool = True
    ) -> Difference | None:
        if old.text == new.text:
            return None
        before, after = _Reader(old), _Reader(new)
        changed: Counter[tuple[str, str]] = Counter()  # the words that outlive preprocessing
        while True:
            if not before.tokens and not after.tokens:
                first, second = before.next_line(), after.next_line()
                if first == second and first is not None:
                    continue  # as nearly all lines are, which spares tokenizing them
                before.tokens += code_tokens(first or b"")
                after.tokens += code_tokens(second or b"")
            before.fill()
            after.fill()
            if not before.tokens and not after.tokens:
                return _merged_or_split(old, changed) if minds_merges else None
            if not (
                before.tokens and after.tokens and self._same(before.tokens[0], after.tokens[0])
            ):
                was, now = before.excerpt(), after.excerpt()
                return Difference(
                    was._replace(message=f"before, the {old.side} side reads: {was.message}"),
                    now._replace(message=f"after, it reads: {now.message}"),
                )
            one, other = before.tokens.popleft(), after.tokens.popleft()
            if one.text != other.text and one.kind is Kind.WORD:
                changed[one.text, other.text] += 1

    def _same(self, old: Token, new: Token) -> bool:
        """A paste puts a name inside a longer word, and `#` inside a string with its layout."""
        if old.text == new.text or old.kind is not new.kind:
            return old.text == new.text
        pieces = self._old_name.split(old.text.replace(" ", ""))
        second, ends = new.text.replace(" ", ""), {0}  # how far into it the pieces may reach
        for piece in pieces:
            spellings = {piece, self._renames.get(piece, piece)}
            ends = {end + len(s) for end in ends for s in spellings if second.startswith(s, end)}
        return len(second) in ends


def _merged_or_split(old: Preprocessed, changed: Counter[tuple[str, str]]) -> Difference | None:
    """Names that the compiler itself looks up must map one to one, or a use finds another."""
    names = {name for pair in changed for name in pair}
    unchanged: Counter[str] = Counter()
    places: dict[str, Diagnostic] = {}
    reader, needles = _Reader(old), Needles(names)
    while names and (line := reader.next_line()):
        if needles.are_in(line):
            reader.tokens = deque(token for token in code_tokens(line) if token.text in names)
            unchanged.update(token.text for token in reader.tokens)
            for name in {token.text for token in reader.tokens}.difference(places):
                places[name] = reader.excerpt()
    for (name, _), number in changed.items():
        unchanged[name] -= number
    old_of: dict[str, str] = {}
    new_of: dict[str, str] = {}
    for was, now in [*changed, *((name, name) for name in +unchanged)]:
        if (other := old_of.setdefault(now, was)) != was:
            message = f"{other} and {was} are two names in this unit, and both become {now}"
            return Difference(places[was]._replace(message=message))
        if (other := new_of.setdefault(was, now)) != now:
            message = f"{was} is one name in this unit, and becomes {other} and {now}"
            return Difference(places[was]._replace(message=message))
    return None
