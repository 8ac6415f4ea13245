"""Compares preprocessed text token by token, up to the renamed names."""

import os
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from refactor.model.search import Needles
from refactor.model.system_macros import ASSERTION_HANDLERS
from refactor.syntax.preprocessor.tokens import (
    CHARACTER,
    STRING,
    Kind,
    Token,
    code_tokens,
    decode,
    encode,
)
from refactor.verify.compilers.compiler import LINE_MARKER, Preprocessed, unescaped_file_name
from refactor.verify.outcome import Diagnostic

_LONGEST_EXCERPT = 100
_BLOCK = 32  # lines
_LITERAL_OR_RAW_OPENING = re.compile(
    rb'\b(?:u8|[uUL])?R"([^ ()\\\n]{0,16})\(|%s|%s' % (STRING, CHARACTER)
)
# In a trial of Clang's branch, GCC hands on the pragma that Clang itself would take.
_IGNORED_LINE = re.compile(LINE_MARKER.pattern + rb"|\s*#pragma clang deprecated\b")


@lru_cache(maxsize=1 << 14)
def _tokens_of(line: bytes) -> tuple[Token, ...]:
    """Give a line's tokens. They are cached, since every unit repeats the project's headers."""
    return tuple(code_tokens(line))


class _Reader:
    """Goes through the preprocessor's output, line by line or token by token."""

    def __init__(self, preprocessed: Preprocessed) -> None:
        self._folder = preprocessed.folder
        self._lines = preprocessed.text.split(b"\n")
        self._index = -1  # of the current line; none has been read yet
        self.tokens: deque[Token] = deque()

    def next_line(self) -> bytes | None:
        """Go to the next line that has tokens, past blank lines and line markers."""
        while (index := self._index + 1) < len(self._lines):
            self._index = index
            if (line := self._lines[index]).strip() and not _IGNORED_LINE.match(line):
                return self._with_rest_of_raw_strings(line) if b'R"' in line else line
        return None

    def skip_alike(self, other: "_Reader") -> None:
        """Move both readers past whole blocks of equal lines, such as system headers.

        It stops before a block with a raw string, which may go on past the block's end.
        """
        while (
            (block := self._next_block()) and block == other._next_block()
        ) and b'R"' not in b"\n".join(block):
            self._index += len(block)
            other._index += len(block)

    def _next_block(self) -> list[bytes]:
        """The next few lines of the output, which can be compared all at once."""
        return self._lines[self._index + 1 : self._index + 1 + _BLOCK]

    def _with_rest_of_raw_strings(self, line: bytes) -> bytes:
        """Add the following lines to a line, as far as a raw string that opens in it goes on."""
        position = 0
        while opening := _LITERAL_OR_RAW_OPENING.search(line, position):
            position = opening.end()
            if opening[1] is not None:  # a raw string's delimiter; other literals are only skipped
                closing, pieces = b')%s"' % opening[1], [line[position:]]
                while closing not in pieces[-1] and self._index + 1 < len(self._lines):
                    self._index += 1
                    pieces.append(self._lines[self._index])
                line = line[:position] + b"\n".join(pieces)
                position = max(position, line.find(closing, position) + len(closing))
        return line

    def is_in_assertion(self) -> bool:
        """Whether this line calls what a failed `assert` does, so its strings are messages."""
        tokens = (token for piece in self._pieces_of_line() for token in _tokens_of(piece))
        return any(token.text in ASSERTION_HANDLERS for token in tokens)

    def _pieces_of_line(self) -> Iterator[bytes]:
        """Yield the current output line, and the earlier ones that come from the same source line.

        GCC breaks a line around each text from a system header's macro, and repeats its line marker
        before each piece but the first. So the line above the earliest such marker is yielded too,
        though after an ordinary marker that is only the line before.
        """
        index = self._index
        yield self._lines[index]
        first = marker = LINE_MARKER.match(self._lines[index - 1])
        while index > 2 and first and marker and marker.groups() == first.groups():
            index -= 2
            yield self._lines[index]
            marker = LINE_MARKER.match(self._lines[index - 1])

    def fill(self) -> None:
        """If no token is waiting, read those of the next line that has any."""
        while not self.tokens and (line := self.next_line()):
            self.tokens += _tokens_of(line)

    def excerpt(self) -> Diagnostic:
        """Quote the text around the next token, with its file and line."""
        if not self.tokens:
            return Diagnostic("the end of the unit")
        start = max(0, self.tokens[0].start - _LONGEST_EXCERPT // 3)
        text = " ".join(decode(self._lines[self._index][start:][:_LONGEST_EXCERPT]).split())
        # The nearest `# 12 "file"` above gives the number of the line after it, and the file.
        for index in range(self._index, -1, -1):
            if marker := LINE_MARKER.match(self._lines[index]):
                file = Path(os.path.normpath(self._folder / unescaped_file_name(marker[2])))
                return Diagnostic(text, file, int(marker[1]) + self._index - index - 1)
        return Diagnostic(text)


class Divergence(NamedTuple):
    """The first place at which two outputs differ."""

    before: Diagnostic
    after: Diagnostic | None = None


class Comparer:
    """Compares the preprocessor's outputs, up to the names that change."""

    def __init__(self, renames: Mapping[str, str], replaced: Collection[str] = ()) -> None:
        """`replaced` are the macros whose uses the change replaces with their expansions."""
        self.renamed_words: set[tuple[str, str]] = set()  # those that outlive preprocessing
        self._replaced = replaced
        self._renames = renames
        # The longest name goes first, so that `AB` wins over `A`. `(?!)` matches nothing.
        names = sorted(renames, key=len, reverse=True)
        self._old_name = re.compile(f"({'|'.join(map(re.escape, names)) or '(?!)'})")

    def difference(
        self, old: Preprocessed, new: Preprocessed, *, checks_merged_words: bool = True
    ) -> Divergence | None:
        """Give the first place where two preprocessed texts differ by more than the renames.

        A string may differ too where `#` quoted a macro that is now replaced, as `assert` does.
        With `checks_merged_words`, it also counts if two different words have become one.
        """
        if old.text == new.text:
            return None
        before, after = _Reader(old), _Reader(new)
        changed: Counter[tuple[str, str]] = Counter()  # the words that outlive preprocessing
        for one, other in _unlike_tokens(before, after):
            if not (
                one
                and other
                and (self._is_renamed_form(one, other) or self._is_quoted_macro_use(before, other))
            ):
                was, now = before.excerpt(), after.excerpt()
                return Divergence(
                    was._replace(message=f"before, the {old.side} side reads: {was.message}"),
                    now._replace(message=f"after, it reads: {now.message}"),
                )
            if one.kind is Kind.WORD:
                changed[one.text, other.text] += 1
        self.renamed_words.update(changed)
        # Report two names that have become one, or one that has become two.
        return _merged_or_split(old, changed) if checks_merged_words else None

    def _is_renamed_form(self, old: Token, new: Token) -> bool:
        """Whether a new token is the old one, with any of the old names within it renamed.

        `##` puts a name inside a longer word, and `#` inside a string. Spaces do not count, since
        `#` also quotes the layout.
        """
        if old.kind is not new.kind:
            return False
        is_raw_string = old.text.partition('"')[0].endswith("R")
        layout = "" if is_raw_string else " "  # `#` makes no raw string, so its spaces do count
        pieces = self._old_name.split(old.text.replace(layout, ""))
        # Each piece may be renamed or not: with A renamed to B, `A_A` fits `B_B` and also `A_B`.
        new_text, ends = new.text.replace(layout, ""), {0}  # how far into it the pieces may reach
        for piece in pieces:
            spellings = {piece, self._renames.get(piece, piece)}
            ends = {end + len(s) for end in ends for s in spellings if new_text.startswith(s, end)}
        return len(new_text) in ends

    def _is_quoted_macro_use(self, before: _Reader, new: Token) -> bool:
        """Whether two strings may differ because `#` quoted a use of a macro that is now replaced.

        An `assert` does that for its message. A string that is the name alone is more likely a
        value, unless it stands in an assertion.
        """
        old = before.tokens[0]
        if not old.text.startswith('"') or new.kind is not Kind.STRING:
            return False
        words = [token.text for token in code_tokens(encode(old.text[1:-1]))]
        return any(word in self._replaced for word in words) and (
            len(words) > 1 or before.is_in_assertion()
        )


def has_same_tokens(old: Preprocessed, new: Preprocessed) -> bool:
    """Whether two outputs of the preprocessor differ in nothing but layout."""
    return old.text == new.text or next(_unlike_tokens(_Reader(old), _Reader(new)), None) is None


def _unlike_tokens(before: _Reader, after: _Reader) -> Iterator[tuple[Token | None, Token | None]]:
    """Yield the pairs that are spelled differently, while the readers stand at them."""
    while True:
        if not before.tokens and not after.tokens:
            before.skip_alike(after)
            first, second = before.next_line(), after.next_line()
            if first == second and first is not None:
                continue  # as nearly all lines are, which spares tokenizing them
            before.tokens += _tokens_of(first or b"")
            after.tokens += _tokens_of(second or b"")
        before.fill()
        after.fill()
        if not before.tokens or not after.tokens:
            if before.tokens or after.tokens:
                yield next(iter(before.tokens), None), next(iter(after.tokens), None)
            return
        if before.tokens[0].text != after.tokens[0].text:
            yield before.tokens[0], after.tokens[0]
        before.tokens.popleft()
        after.tokens.popleft()


def _merged_or_split(old: Preprocessed, changed: Counter[tuple[str, str]]) -> Divergence | None:
    """Report two names that become one, or one that becomes two, or else give None.

    `changed` counts each pair of old and new word in the preprocessed text. The compiler looks
    those up itself, so they must map one to one, or a use finds another declaration.
    """
    names = {name for pair in changed for name in pair}
    # Count the uses of these names that stay as they are: all uses, less the renamed ones.
    unchanged: Counter[str] = Counter()
    for reader in _lines_with(old, names):
        unchanged.update(token.text for token in reader.tokens)
    for (name, _), number in changed.items():
        unchanged[name] -= number
    old_of: dict[str, str] = {}
    new_of: dict[str, str] = {}
    for was, now in [*changed, *((name, name) for name in +unchanged)]:
        if (other := old_of.setdefault(now, was)) != was:
            message = f"{other} and {was} are two names in this unit, and both become {now}"
        elif (other := new_of.setdefault(was, now)) != now:
            message = f"{was} is one name in this unit, and becomes {other} and {now}"
        else:
            continue
        return Divergence(next(_lines_with(old, {was})).excerpt()._replace(message=message))
    return None


def _lines_with(preprocessed: Preprocessed, names: set[str]) -> Iterator[_Reader]:
    """Yield a reader at each line that has some of the names, with only those as its `tokens`."""
    reader, needles = _Reader(preprocessed), Needles(names)
    while names and (line := reader.next_line()):
        if needles.are_in(line):
            reader.tokens = deque(token for token in _tokens_of(line) if token.text in names)
            if reader.tokens:
                yield reader
