"""C++ preprocessing tokens, and macro arguments split as the preprocessor splits them."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import NamedTuple

MAX_NESTING = 256
BOM = b"\xef\xbb\xbf"

SPLICE = rb"\\[ \t]*(?:\r\n?|\n)"
COMMENT = rb"//[^\\\r\n]*(?:(?:%s|\\)[^\\\r\n]*)*|/\*(?s:.*?)(?:\*/|\Z)" % SPLICE
RAW_STRING = rb'"(?P<delimiter>[^\s()\\"]{0,16})\((?s:.*?)(?:\)(?P=delimiter)"|\Z)'
# An open quote ends with its line, as it does for the compiler under `#if 0`.
STRING = rb'"[^"\\\r\n]*(?:(?:%s|\\.?)[^"\\\r\n]*)*"?' % SPLICE
CHARACTER = STRING.replace(b'"', b"'")


class Kind(Enum):
    NEWLINE = "newline"
    COMMENT = "comment"
    STRING = "string"
    NUMBER = "number"
    WORD = "word"
    PUNCTUATION = "punctuation"


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int
    end: int


# `>>` is two tokens here, so that template argument lists close one by one.
_TOKEN = re.compile(
    rb"(?P<space>[ \t\f\v]+|%s|\A%s)" % (SPLICE, BOM)
    + rb"|(?P<newline>\r\n?|\n)"
    + rb"|(?P<comment>%s)" % COMMENT
    + rb"|(?P<string>(?:u8|[uUL])?(?:R%s|%s|%s))" % (RAW_STRING, STRING, CHARACTER)
    + rb"|(?P<number>\.?\d(?:[eEpP][+-]|'\w|[\w.])*)"
    + rb"|(?P<word>[A-Za-z_\x80-\xff][\w\x80-\xff]*)"
    + rb"|(?P<punctuation>\.\.\.|::|##|->|\+\+|--|&&|\|\||<<|[-+*/%&|^<>=!]=|(?s:.))"
)
_KINDS = {kind.value: kind for kind in Kind}


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def tokenize(data: bytes, start: int = 0, end: int | None = None) -> Iterator[Token]:
    """Yield tokens, comments and line ends. Any bytes are accepted."""
    for match in _TOKEN.finditer(data, start, len(data) if end is None else end):
        if kind := _KINDS.get(match.lastgroup or ""):
            yield Token(kind, decode(match[0]), *match.span())


def code_tokens(data: bytes, start: int = 0, end: int | None = None) -> Iterator[Token]:
    layout = (Kind.NEWLINE, Kind.COMMENT)
    return (token for token in tokenize(data, start, end) if token.kind not in layout)


def words_of(text: str) -> list[str]:
    return [token.text for token in code_tokens(encode(text))]


def spell(words: Iterable[str]) -> str:
    """Join tokens as a person would write a type."""
    text = ""
    for word in words:
        after_word = text[-1:].isalnum() or text.endswith(("_", "*", "&", ">"))
        starts_word = word[0].isalnum() or word[0] == "_"
        is_global_name = word == "::" and text.endswith(("const", "typename", "volatile"))
        if (after_word and starts_word) or is_global_name or text.endswith(","):
            text += " "
        text += word
    return text


class Arguments(NamedTuple):
    """A call's argument list. Each range runs from one separator to the next."""

    start: int  # of the `(`
    end: int  # just past the `)`
    ranges: tuple[tuple[int, int], ...]


class UnreadableCall(Exception):
    """A `(` follows the name, but the arguments cannot be told apart."""


def read_arguments(data: bytes, start: int, end: int | None = None) -> Arguments | None:
    """Read the argument list that follows `start`, if one does. Only parentheses nest."""
    ranges: list[tuple[int, int]] = []
    depth = opening = argument_start = 0
    at_line_start = False
    for token in tokenize(data, start, end):
        if token.kind is Kind.COMMENT:
            continue
        if token.text == "#" and at_line_start and depth:
            raise UnreadableCall("a directive stands among its arguments")
        at_line_start = token.kind is Kind.NEWLINE
        if token.text == "(":
            depth += 1
            if depth == 1:
                opening, argument_start = token.start, token.end
            elif depth > MAX_NESTING:
                raise UnreadableCall(f"its parentheses nest more than {MAX_NESTING} deep")
        elif not depth and not at_line_start:
            return None
        elif depth == 1 and token.text in (",", ")"):
            ranges.append((argument_start, token.start))
            argument_start = token.end
            if token.text == ")":
                return Arguments(opening, token.end, tuple(ranges))
        elif token.text == ")":
            depth -= 1
    if depth:
        raise UnreadableCall("its `(` is never closed")
    return None
