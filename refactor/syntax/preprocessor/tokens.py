"""C++ preprocessing tokens, and macro arguments split as the preprocessor splits them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

MAX_NESTING = 256
BOM = b"\xef\xbb\xbf"

SPLICE = rb"\\[ \t]*(?:\r\n?|\n)"
_LINE_COMMENT = rb"//[^\\\r\n]*+(?:(?:%s|\\)[^\\\r\n]*+)*" % SPLICE
COMMENT = _LINE_COMMENT + rb"|/\*[^*]*+(?:\*(?!/)[^*]*+)*+(?:\*/)?"
RAW_STRING = rb'"(?P<delimiter>[^\s()\\"]{0,16})\((?s:.*?)(?:\)(?P=delimiter)"|\Z)'
# An open quote ends with its line, as it does for the compiler under `#if 0`.
STRING = rb'"[^"\\\r\n]*+(?:(?:%s|\\.?)[^"\\\r\n]*+)*"?' % SPLICE
CHARACTER = STRING.replace(b'"', b"'")


class Kind(Enum):
    """The sorts of preprocessing token."""

    NEWLINE = "newline"
    COMMENT = "comment"
    STRING = "string"
    NUMBER = "number"
    WORD = "word"
    PUNCTUATION = "punctuation"


class Token(NamedTuple):
    """A preprocessing token, with its place."""

    kind: Kind
    text: str
    start: int
    end: int


# `>>` is two tokens here, so that template argument lists close one by one.
_TOKEN = (
    rb"(?:\A%s)?+[ \t\f\v]*+(?:%s[ \t\f\v]*+)*+" % (BOM, SPLICE)
    + rb"(?:(?P<newline>\r\n?|\n)"
    + rb"|(?P<comment>%s)" % COMMENT
    + rb"|(?P<string>(?:u8|[uUL])?(?:R%s|%s|%s))" % (RAW_STRING, STRING, CHARACTER)
    + rb"|(?P<number>\.?\d(?:[eEpP][+-]|'\w|[\w.])*)"
    + rb"|(?P<word>(?:[A-Za-z_\x80-\xff]|\$(?=\w))(?:[\w\x80-\xff]++|\$(?![{(])|\\\r?\n(?=\w))*+)"
    + rb"|(?P<punctuation>\.\.\.|::|##|->|\+\+|--|&&|\|\||<<|[-+*/%&|^<>=!]=|(?s:.))|\Z)"
)
_KINDS = {kind.value: kind for kind in Kind}


@cache
def _token_pattern() -> re.Pattern[bytes]:
    """Compile the pattern when it is first needed, since the hook often reads no token."""
    return re.compile(_TOKEN)


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def tokenize(data: bytes, start: int = 0, end: int | None = None) -> Iterator[Token]:
    """Yield tokens, comments and line ends. Any bytes are accepted."""
    for match in _token_pattern().finditer(data, start, len(data) if end is None else end):
        if group := match.lastgroup:
            text = match[group]
            # A backslash may continue a word on the next line.
            if group == "word" and b"\\" in text:
                text = text.translate(None, b"\\\r\n")
            yield Token(_KINDS[group], decode(text), match.start(group), match.end())


def code_tokens(data: bytes, start: int = 0, end: int | None = None) -> Iterator[Token]:
    """Yield the tokens in a range of bytes, without comments and line breaks."""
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


def runs_together(left: bytes, right: bytes) -> bool:
    """Whether two texts, side by side, would make a token that neither has."""
    if left.endswith((b'"', b"'")) and re.match(rb"\w", right):
        return True  # a literal with a suffix
    is_plain = not re.search(rb"[/\"'\\]", left)  # it ends in no comment or literal
    # No token reaches across a space or a parenthesis, which spares tokenizing.
    if is_plain and (left.endswith((b" ", b"(", b")")) or right.startswith((b" ", b"(", b")"))):
        return False
    apart = [token.text for text in (left, right) for token in code_tokens(text)]
    return apart != [token.text for token in code_tokens(left + right)]


def joined(*texts: bytes) -> bytes:
    """Put texts side by side, with a space only where tokens would run together."""
    pieces = [b""]
    for text in filter(None, texts):
        pieces += [b" ", text] if runs_together(pieces[-1], text) else [text]
    return b"".join(pieces)


def as_block_comments(gap: str) -> str:
    """Respell `//` comments, so that they do not swallow what follows them."""
    data = encode(gap)
    for token in reversed(list(tokenize(data))):
        if token.kind is Kind.COMMENT and token.text.startswith("//"):
            words = data[token.start + 2 : token.end].replace(b"*/", b"* /")
            data = b"%s/*%s */%s" % (data[: token.start], words, data[token.end :])
    return decode(data)


Tokens = tuple[Token, ...]


def count_outer_commas(words: Iterable[str]) -> int:
    """Count the commas outside all parentheses, which would separate a macro's arguments."""
    depth = commas = 0
    for word in words:
        depth += (word == "(") - (word == ")")
        commas += word == "," and not depth
    return commas


class UnreadableCall(Exception):
    """A `(` follows the name, but the arguments cannot be told apart."""


class CallPastLimit(UnreadableCall):
    """A call too large to read. The calls around it and within it would fail too, as slowly."""


def separators(tokens: Iterable[Token]) -> Iterator[tuple[int, Token]]:
    """Yield the `(` or `<` that comes first, the commas of its list, and what closes it.

    Each comes with its index. As for the preprocessor, only parentheses nest within parentheses.
    """
    expected: list[str] = []
    text = ""
    for index, token in enumerate(tokens):
        is_after_operand = text == ")" or text[:1].isdigit()  # so a `<` compares
        text = token.text
        if text == "(" or (text == "<" and expected[-1:] != [")"] and not is_after_operand):
            expected.append(")" if text == "(" else ">")
            if len(expected) > MAX_NESTING:
                raise CallPastLimit(f"its parentheses nest more than {MAX_NESTING} deep")
        elif text == expected[-1]:
            expected.pop()
        if not index or not expected or (text == "," and len(expected) == 1):
            yield index, token
        if not expected:
            return
    raise UnreadableCall("its `(` is never closed")


def split_list(tokens: Sequence[Token], opening: int) -> tuple[list[Tokens], int] | None:
    """Split the `(...)` or `<...>` at `opening` at its commas.

    Give the pieces and the index past the list, or None if no list opens there or it never closes.
    """
    if opening >= len(tokens) or tokens[opening].text not in ("(", "<"):
        return None
    rest = map(tokens.__getitem__, range(opening, len(tokens)))
    try:
        boundaries = [opening + index for index, _ in separators(rest)]
    except UnreadableCall:
        return None
    pieces = [tuple(tokens[start + 1 : end]) for start, end in pairwise(boundaries)]
    return pieces, boundaries[-1] + 1


class Arguments(NamedTuple):
    """A call's argument list. Each range runs from one separator to the next."""

    start: int  # of the `(`
    end: int  # just past the `)`
    ranges: tuple[tuple[int, int], ...]


def read_arguments(data: bytes, start: int, end: int | None = None) -> Arguments | None:
    """Read the argument list that follows `start`, if one does."""
    opening = next(code_tokens(data, start, end), None)
    if not opening or opening.text != "(":
        return None
    tokens = chain([opening], _up_to_a_directive(tokenize(data, opening.end, end)))
    boundaries = [token for _, token in separators(tokens)]
    return Arguments(
        opening.start, boundaries[-1].end, tuple((a.end, b.start) for a, b in pairwise(boundaries))
    )


def _up_to_a_directive(tokens: Iterable[Token]) -> Iterator[Token]:
    """Pass tokens on, and raise UnreadableCall at a `#` that starts a line."""
    at_line_start = False
    for token in tokens:
        if token.text == "#" and at_line_start:
            raise UnreadableCall("a directive stands among its arguments")
        if token.kind is not Kind.COMMENT:
            at_line_start = token.kind is Kind.NEWLINE
            yield token
