"""Tokens and macros as the expander takes them: with their spacing, and where they came from."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from refactor.syntax.preprocessor.directives import Macro
from refactor.syntax.preprocessor.tokens import SPLICE, Kind, Token, code_tokens, decode, encode

NOWHERE = -1
_SPLICE = re.compile(decode(SPLICE))
_RAW_STRING = re.compile(r'\w{0,2}R"')


class Lexeme(NamedTuple):
    """A token during expansion, which remembers the macros that it came through."""

    kind: Kind
    text: str
    gap: str = ""  # the white space and comments before it
    start: int = NOWHERE  # in the text that is being expanded; a macro's own tokens have none
    via: frozenset[str] = frozenset()  # the watched macros that it came out of
    is_painted: bool = False  # it was met inside its own expansion, and so never expands
    spelling: str = ""  # the text with comments that go wherever it goes

    @property
    def is_spaced(self) -> bool:
        """Whether white space or a comment comes before it. A line continuation is neither."""
        return bool(self.gap and _SPLICE.sub("", self.gap))


def lexemes(data: bytes, tokens: Iterable[Token], *, keeps_offsets: bool = True) -> list[Lexeme]:
    """Give tokens for the expander: each with the space before it, and its offset if wanted."""
    found, previous_end = [], None
    for kind, text, start, end in tokens:
        gap = "" if previous_end is None else decode(data[previous_end:start])
        # A backslash at the end of a line joins it to the next, except in a raw string.
        if kind is Kind.STRING and "\\" in text and not _RAW_STRING.match(text):
            text = _SPLICE.sub("", text)
        found.append(Lexeme(kind, text, gap, start if keeps_offsets else NOWHERE))
        previous_end = end
    return found


def lexemes_of(text: str) -> list[Lexeme]:
    data = encode(text)
    return lexemes(data, code_tokens(data), keeps_offsets=False)


def on_one_line(tokens: Sequence[Lexeme]) -> str:
    return "".join(" " + t.text if t.is_spaced else t.text for t in tokens).strip()


class MacroForm(NamedTuple):
    """A macro's parameters and replacement list, whether a file or an option gave them."""

    name: str
    parameters: tuple[str, ...] | None
    is_variadic: bool
    body: tuple[Lexeme, ...]

    @classmethod
    def of(cls, macro: Macro, data: bytes) -> "MacroForm":
        """Give the form of a `#define` in a file with these bytes."""
        body = lexemes(data, macro.body, keeps_offsets=False)
        return cls(macro.name.text, macro.parameters, macro.is_variadic, tuple(body))

    @classmethod
    def written(cls, name: str, text: str, parameters: Sequence[str] | None = None) -> "MacroForm":
        """Make a form from the text of its body. A last parameter `...` makes it variadic."""
        is_variadic = bool(parameters and parameters[-1] == "...")
        if parameters is not None:
            parameters = tuple(
                "__VA_ARGS__" if parameter == "..." else parameter for parameter in parameters
            )
        return cls(name, parameters, is_variadic, tuple(lexemes_of(text)))

    @property
    def meaning(self) -> tuple[object, ...]:
        """A key that two definitions share if they differ only in layout and parameter names."""
        named = self.parameters or ()
        words = (named.index(t.text) if t.text in named else t.text for t in self.body)
        # The first item tells no parameter list (None) from an empty one.
        return self.parameters and len(named), self.is_variadic, *words

    def takes(self, count: int, *, is_empty: bool) -> bool:
        """Whether the macro accepts a call with `count` arguments.

        `f()` has one argument, and `is_empty` is true for it, so it also fits no parameters. A
        variadic argument may be left out.
        """
        named = len(self.parameters or ())
        if self.is_variadic:
            return count >= named - 1
        return count == named or (is_empty and not named)
