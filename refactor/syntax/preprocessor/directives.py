"""Comments, literals and directives of a C++ file, found without tokenizing the rest."""

import re
from collections.abc import Iterator
from sys import intern
from typing import NamedTuple

from refactor.syntax.preprocessor.tokens import (
    BOM,
    CHARACTER,
    COMMENT,
    RAW_STRING,
    SPLICE,
    STRING,
    Kind,
    Token,
    code_tokens,
)
from refactor.syntax.regions import Regions

DEFINING = ("define", "cmakedefine", "cmakedefine01", "mesondefine")
INCLUDING = ("include", "include_next", "import", "embed")

_AFTER_RAW_PREFIX = rb'(?<=R")(?:(?<!\wR")|(?<=[uUL]R")(?<!\w.R")|(?<=u8R")(?<!\wu8R"))'
_COMMENT_OR_LITERAL = re.compile(
    b"|".join([COMMENT, b'"' + _AFTER_RAW_PREFIX + RAW_STRING[1:], STRING, CHARACTER])
)
_QUOTE_IN_A_WORD = re.compile(rb"'(?<=\w')(?=\w)")
_NUMBER_SO_FAR = re.compile(rb"(?<![\w.'\\])\.?\d(?:'\w|[\w.])*+\Z")
_LINE_END = re.compile(rb"%s()|\r\n?|\n" % SPLICE)
_DIRECTIVE = re.compile(rb"#(?<![!-.0-~]#)(?:[ \t]|%s|/\*.*?\*/)*(\w*)" % SPLICE)


class Directive(NamedTuple):
    """One preprocessor line, with its continuations."""

    start: int  # of the `#`
    end: int  # before the line ending
    keyword: str
    rest: int  # just past the keyword


class Macro(NamedTuple):
    """A `#define`, in its parts."""

    name: Token
    parameters: tuple[str, ...] | None  # a bare `...` appears as `__VA_ARGS__`
    is_variadic: bool
    body: tuple[Token, ...]
    directive: Directive


def scan(data: bytes) -> tuple[Regions, list[Directive]]:
    """Return the comments and literals, and the directives."""
    # The `'` of `1'000` must not start a character literal.
    plain = _QUOTE_IN_A_WORD.sub(_unless_digit_separator, data)
    regions = Regions(map(re.Match.span, _COMMENT_OR_LITERAL.finditer(plain)))
    return regions, list(_directives(without_digraphs(data), regions))


def without_digraphs(data: bytes) -> bytes:
    """Spell `%:` as `#`, and keep all offsets."""
    return data.replace(b"%:", b"# ")


def _unless_digit_separator(quote: re.Match[bytes]) -> bytes:
    """Replace a `'` with a digit if it stands inside a number, as in `1'000`."""
    at = quote.start()
    # Only the last 100 bytes are searched for the number's start, to bound the cost.
    return b"0" if _NUMBER_SO_FAR.search(quote.string, max(0, at - 100), at) else quote[0]


def _directives(data: bytes, regions: Regions) -> Iterator[Directive]:
    """Yield each directive of a text, whose comments and literals are the `regions`."""
    position = 0
    while match := _DIRECTIVE.search(data, position):
        start = match.start()
        if start in regions or not _starts_line(data, start, regions):
            position = start + 1
        else:
            position = _logical_line_end(data, match.end(), regions)
            yield Directive(start, position, intern(match[1].decode()), match.end())


def _starts_line(data: bytes, offset: int, regions: Regions) -> bool:
    """Whether only spaces, comments or a byte order mark stand before an offset on its line."""
    while offset > 0 and data[offset - 1] not in b"\r\n":
        if data[offset - 1] in b" \t\f\v":
            offset -= 1
        elif (region := regions.around(offset - 1)) and data.startswith(b"/", region[0]):
            offset = region[0]
        else:
            return offset == len(BOM) and data.startswith(BOM)
    return True


def _logical_line_end(data: bytes, start: int, regions: Regions) -> int:
    """Find the first line break that has no backslash before it and is in no comment or literal."""
    for match in _LINE_END.finditer(data, start):
        is_continued = match.lastindex  # only a break with a backslash fills the group
        if not is_continued and match.start() not in regions:
            return match.start()
    return len(data)


def operands(data: bytes, directive: Directive) -> list[Token]:
    """List a directive's tokens after its keyword."""
    return list(code_tokens(data, directive.rest, directive.end))


def read_macro(data: bytes, directive: Directive) -> Macro | None:
    """Read a `#define` into its name, parameters and body. Any other directive gives None."""
    if directive.keyword not in DEFINING:
        return None
    tokens = operands(data, directive)
    if not tokens or tokens[0].kind is not Kind.WORD:
        return None
    name, *rest = tokens
    texts = [token.text for token in rest]
    # A macro has parameters only if a `(` touches its name.
    if texts[:1] != ["("] or re.sub(SPLICE, b"", data[name.end : rest[0].start]):
        return Macro(
            name, parameters=None, is_variadic=False, body=tuple(rest), directive=directive
        )
    close = texts.index(")") if ")" in texts else len(texts)
    parameters = [token.text for token in rest[1:close] if token.kind is Kind.WORD]
    is_variadic = texts[close - 1] == "..."
    # A bare `...` has no name of its own, as that of `args...` has.
    if is_variadic and texts[close - 2] in ("(", ","):
        parameters.append("__VA_ARGS__")
    return Macro(name, tuple(parameters), is_variadic, tuple(rest[close + 1 :]), directive)
