"""The tokens and the parentheses around a place, as the preprocessor meets them."""

import re
import string
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from refactor.syntax.preprocessor.directives import Directive
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.tokens import MAX_NESTING, Token, code_tokens, decode
from refactor.syntax.regions import Context
from refactor.syntax.source import Source, per_source

_BLANK = frozenset(b" \t\r\n\f\v\\")
_WORD_BYTES = frozenset((string.ascii_letters + string.digits + "_$").encode()) | set(
    range(128, 256)
)
_LONGEST_SIGN = 3
_LONGEST_HEAD = 12  # tokens
_PARENTHESIS = re.compile(rb"[()]")
_CALLEE = re.compile(rb"\b(\w++)\s*\(")
_END_OF_A_LAMBDA = re.compile(rb"\}\s*[,()]")
_LONGEST_SEARCHED = 2000  # bytes


def body_start(source: Source, directive: Directive) -> int:
    """Find where a macro's replacement list starts, or what follows another directive's keyword."""
    if macro := source.macro_of(directive):
        return macro.body[0].start if macro.body else directive.end
    return directive.rest


def tokens_before(source: Source, offset: int) -> Iterator[Token]:
    """Yield the tokens before an offset, the nearest first.

    Inside a directive they stop at its start. In code they skip all directives.
    """
    data, directive = source.data, source.directive_at(offset)
    limit = body_start(source, directive) if directive else source.start_after_bom
    while offset > limit:
        if data[offset - 1] in _BLANK:
            offset -= 1
        elif not directive and (other := source.directive_at(offset - 1)):
            offset = other.start
        elif (region := source.region_at(offset - 1)).context is Context.COMMENT:
            offset = region.start
        else:
            # Go back to where the literal, word or run of signs starts, and take its last token.
            start = region.start if region.context is Context.STRING else offset - 1
            if data[start] in _WORD_BYTES:
                while start > limit and data[start - 1] in _WORD_BYTES:
                    start -= 1
            elif region.context is not Context.STRING:
                while (
                    start > max(limit, offset - _LONGEST_SIGN)
                    and data[start - 1] in b":.#+-&|<>=!*%^"
                ):
                    start -= 1
            *_, token = code_tokens(data, start, offset)
            yield token
            offset = token.start


def tokens_after(source: Source, offset: int) -> Iterator[Token]:
    """Yield the tokens after the one that ends at `offset`: to its directive's end, or in code."""
    if directive := source.directive_at(offset - 1):
        return code_tokens(source.data, offset, directive.end)
    return code_between(source, offset, len(source.data))


def code_between(source: Source, start: int, end: int) -> Iterator[Token]:
    """Yield the tokens that stand in no directive."""
    directives = source.directives
    # Directives are tuples that sort by their start. These are the ones inside the range.
    for index in range(bisect_left(directives, (start,)), bisect_left(directives, (end,))):
        yield from code_tokens(source.data, start, directives[index].start)
        start = directives[index].end
    yield from code_tokens(source.data, start, max(start, end))


def text_before(source: Source, offset: int) -> str:
    """Give the text of the token before an offset, or an empty string."""
    if (last := source.data[offset - 2 : offset].rstrip(b" ")[-1:]) and last in b"(,":
        return last.decode()  # the common case, also with one space between, needs no tokenizing
    return next((token.text for token in tokens_before(source, offset)), "")


def qualifier_before(source: Source, offset: int) -> str:
    """Give what makes a name a member, such as `std::` or `.`, or "" if nothing does."""
    # A quick test: it must follow `::`, `.` or `->`, or a comment or `\` that may hide one.
    if source.data[max(0, offset - 100) : offset].rstrip()[-1:] not in b":.>/\\":
        return ""
    before = (token.text for token in tokens_before(source, offset))
    sign = next(before, "")
    if sign == "::":
        scope = next(before, "")
        # In `return ::name` the word before the `::` is no scope.
        return scope + sign if scope.isidentifier() and scope not in KEYWORDS else sign
    return sign if sign in (".", "->") else ""


def text_after(source: Source, offset: int) -> str:
    """Give the text of the token after an offset, or an empty string."""
    if (first := source.data[offset : offset + 1]) and first in b"(),;":
        return first.decode()  # the common case needs no tokenizing
    return next((token.text for token in tokens_after(source, offset)), "")


class Group(NamedTuple):
    """A pair of parentheses."""

    start: int  # of the `(`
    end: int  # just past the `)`


class Parentheses:
    """The paired parentheses of a file's code, or of one directive.

    One that never closes counts for nothing.
    """

    def __init__(self, data: bytes, offsets: Iterable[int]) -> None:
        """Pair up the parentheses of `data` that stand at `offsets`, which are in order."""
        self._offsets: list[int] = []
        self._innermost: list[int | None] = []  # the `(` that is open past each offset
        self._enclosing_opening: dict[
            int, int | None
        ] = {}  # for each `(`, the one that it stands in
        self._end_by_opening: dict[int, int] = {}  # for each `(`, the offset past its `)`
        self._opening_by_end: dict[int, int] = {}  # the reverse of that
        opened: int | None = None
        depth = 0
        for offset in offsets:
            if data[offset] == ord("("):
                self._enclosing_opening[offset], opened, depth = opened, offset, depth + 1
            elif opened is not None:
                depth -= 1
                self._end_by_opening[opened], self._opening_by_end[offset + 1] = offset + 1, opened
                opened = self._enclosing_opening[opened]
            self._offsets.append(offset)
            # A place that is nested too deep counts as in no parentheses, which bounds `around`.
            self._innermost.append(opened if depth <= MAX_NESTING else None)

    def around(self, offset: int) -> Iterator[Group]:
        """Yield the pairs of parentheses around an offset, the innermost first."""
        # Start at the `(` that is open past the last parenthesis before the offset.
        index = bisect_right(self._offsets, offset - 1)
        opened = self._innermost[index - 1] if index else None
        while opened is not None:
            if opened in self._end_by_opening:  # one that never closes is no pair
                yield Group(opened, self._end_by_opening[opened])
            opened = self._enclosing_opening[opened]

    def opened_by(self, token: Token) -> Group | None:
        """Give the pair that a `(` opens, or None if it never closes or is another token."""
        return (
            Group(token.start, self._end_by_opening[token.start])
            if token.start in self._end_by_opening
            else None
        )

    def closed_by(self, token: Token) -> Group | None:
        """Give the pair that a `)` closes, or None if it has no partner or is another token."""
        return (
            Group(self._opening_by_end[token.end], token.end)
            if token.end in self._opening_by_end
            else None
        )


def parentheses_at(source: Source, offset: int) -> Parentheses:
    """Give the table of the parentheses in the directive at an offset, or else in all the code."""
    known, directive = _cached_parentheses(source), source.directive_at(offset)
    if directive not in known:
        reach = (
            (body_start(source, directive), directive.end) if directive else (0, len(source.data))
        )
        offsets = (
            at
            for at in map(re.Match.start, _PARENTHESIS.finditer(source.data, *reach))
            if source.region_at(at).context is Context.CODE
            and (directive or not source.directive_at(at))
        )
        known[directive] = Parentheses(source.data, offsets)
    return known[directive]


@per_source
def _cached_parentheses(_: Source) -> dict[Directive | None, Parentheses]:
    """Give a file's cache of tables of parentheses: one for each directive, and None's for code."""
    return {}


def callees_around(source: Source, offset: int) -> Iterator[tuple[Token, Group]]:
    """Yield the first token of each call that a place is inside, as `f` of `f(a)(here)`."""
    for group in parentheses_at(source, offset).around(offset):
        if callee := callee_before(source, group.start):
            yield callee, group


def names_called_in(source: Source) -> set[str]:
    """Give the words of a file that a `(` follows, in comments and strings too."""
    return set(map(decode, set(_CALLEE.findall(source.data))))


def possible_callees(source: Source, offset: int) -> Iterator[str]:
    """Name the functions and macros whose calls may enclose an offset, and perhaps some more.

    A search of a short statement is quicker than pairing all of a file's parentheses.
    """
    semicolon = source.data.rfind(b";", max(0, offset - _LONGEST_SEARCHED), offset)
    # A `;` in a string, a comment or a lambda among the arguments ends no statement.
    may_be_inside = semicolon >= 0 and (
        source.context_at(semicolon) is not Context.CODE
        or _END_OF_A_LAMBDA.search(source.data, semicolon, offset)
    )
    if may_be_inside or (semicolon < 0 and offset > _LONGEST_SEARCHED):
        return (callee.text for callee, _ in callees_around(source, offset))
    return map(decode, _CALLEE.findall(source.data, semicolon + 1, offset))


def nearest_callee(source: Source, offset: int) -> str:
    """Name what the innermost call around an offset calls, or give "" if it is in no call."""
    # A first argument needs no table of the file's parentheses, which is slow to make.
    opener = next(tokens_before(source, offset), None)
    if opener and opener.text == "(" and (callee := callee_before(source, opener.start)):
        return callee.text
    return next((callee.text for callee, _ in callees_around(source, offset)), "")


def callee_before(source: Source, offset: int) -> Token | None:
    """Give the token before a place, or the one before the parentheses that end there."""
    token = next(tokens_before(source, offset), None)
    while (
        token and token.text == ")" and (group := parentheses_at(source, offset).closed_by(token))
    ):
        token = next(tokens_before(source, group.start), None)
    return token


def end_of_calls(source: Source, offset: int) -> int:
    """Go past the parentheses that follow a token, as in `f(a)(b)`."""
    while (
        (token := next(tokens_after(source, offset), None))
        and token.text == "("
        and (group := parentheses_at(source, token.start).opened_by(token))
    ):
        offset = group.end
    return offset


def is_enumerator(source: Source, offset: int) -> bool:
    """Whether a name that starts an item of a list stands directly in the braces of an enum.

    Only the brackets around it are looked at: the list may be too long to parse for each name.
    """
    braces = _offsets_of_braces(source) if _has_enum(source) else []
    index = bisect_left(braces, offset) - 1
    if index < 0 or source.data[braces[index]] != ord("{"):
        return False
    head = _words_before_brace(source, braces[index])
    if "enum" not in head or "=" in head:  # `enum kind table[] = {` declares no enumerators
        return False
    # In `enum { A = f(x, name) }` the name is an argument.
    return all(
        group.start < braces[index] for group in parentheses_at(source, offset).around(offset)
    )


@per_source
def _has_enum(source: Source) -> bool:
    return b"enum" in source.data


def closes_type(source: Source, brace: int) -> bool:
    """Whether a `}` ends the definition of a class or an enum, so that a declarator may follow."""
    braces, depth = _offsets_of_braces(source), 0
    for index in reversed(range(bisect_right(braces, brace))):
        depth += 1 if source.data[braces[index]] == ord("}") else -1
        if not depth:
            return not {"struct", "class", "union", "enum"}.isdisjoint(
                _words_before_brace(source, braces[index])
            )
    return False


def _words_before_brace(source: Source, brace: int) -> list[str]:
    """List the tokens that lead up to a `{`, the nearest first, back to a brace, `;` or `)`."""
    words = (token.text for token in islice(tokens_before(source, brace), _LONGEST_HEAD))
    return list(takewhile(lambda word: word not in ("{", "}", ";", ")"), words))


@per_source
def _offsets_of_braces(source: Source) -> list[int]:
    """List the offsets of the braces that stand in no comment or literal."""
    found = map(re.Match.start, re.finditer(rb"[{}]", source.data))
    return [offset for offset in found if source.region_at(offset).context is Context.CODE]


def definedness_test(source: Source, start: int, end: int) -> tuple[int, int] | None:
    """If the name in a range is the operand of `defined`, give the range of the whole test."""
    before = tokens_before(source, start)
    token = next(before, None)
    if token and token.text == "(" and (closing := next(tokens_after(source, end), None)):
        token, end = next(before, None), closing.end
    return (token.start, end) if token and token.text == "defined" else None
