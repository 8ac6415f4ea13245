"""The expressions of `#if`: their trees, and their values where those are known."""

import operator
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from refactor.syntax.preprocessor.tokens import Kind, Token, code_tokens, encode, split_list

_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS, 1) for sign in signs.split()}
_SPELLED_OUT = {"or": "||", "and": "&&", "not": "!", "bitor": "|", "xor": "^", "bitand": "&"}
_SPELLED_OUT |= {"compl": "~", "not_eq": "!="}
COMPARISONS: dict[str, Callable[[int, int], int]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1),
    "%": lambda a, b: abs(a) % abs(b) * (-1 if a < 0 else 1),
    "<<": operator.lshift,
    ">>": operator.rshift,
}
_BITS = 64


class Expression(NamedTuple):
    """One node in the tree of an `#if` test.

    `operator` is a sign, `?`, `()`, `literal`, `true`, `name`, `defined` or `call`.
    """

    operator: str
    operands: tuple["Expression", ...]
    start: int
    end: int
    text: str = ""  # the literal or the name
    arguments: str = ""  # of a call

    def nodes(self) -> Iterator["Expression"]:
        """Yield this node and all the nodes below it, in the order of the text."""
        yield self
        for operand in self.operands:
            yield from operand.nodes()

    def terms(self, signs: Collection[str] = ("&&", "||", "!", "()")) -> Iterator["Expression"]:
        """Yield what the operators `signs` join, as `a` and `b > 1` of `a && !(b > 1)`."""
        if self.operator not in signs:
            yield self
        if self.operator in signs:
            for operand in self.operands:
                yield from operand.terms(signs)

    @property
    def names(self) -> set[str]:
        """The names that it uses: as values, under `defined`, or as callees."""
        return {p.text for p in self.nodes() if p.operator in ("name", "defined", "call")}


class Value(NamedTuple):
    """An integer of 64 bits, as the preprocessor has it."""

    number: int
    is_unsigned: bool = False


def parse_expression(tokens: Sequence[Token]) -> Expression | None:
    """Parse the tokens of an `#if`, or give None if they are no expression as they stand.

    Some tests only parse once their macros are expanded.
    """
    try:
        parser = _Parser(tokens)
        expression = parser.conditional()
        return expression if not parser.peek() else None
    except (IndexError, ValueError, RecursionError):
        return None


@lru_cache(maxsize=1 << 16)
def expression_of(text: str) -> Expression | None:
    return parse_expression(list(code_tokens(encode(text))))


class _Parser:
    """Reads an expression by the precedence of its operators."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        """Keep the tokens to be read, with each two touching `>` joined into a shift."""
        self._tokens: list[Token] = []
        for token in tokens:  # the tokenizer keeps `>>` apart, for templates
            last = self._tokens[-1] if self._tokens else None
            if last and token.text == last.text == ">" and last.end == token.start:
                self._tokens[-1] = self._tokens[-1]._replace(text=">>", end=token.end)
            else:
                self._tokens.append(token)
        self._index = 0

    def peek(self) -> str:
        """Give the next token's text without taking it, with `and` as `&&` and so on."""
        text = self._tokens[self._index].text if self._index < len(self._tokens) else ""
        return _SPELLED_OUT.get(text, text)

    def _next_token(self, expected: str | None = None) -> Token:
        """Take the next token. Raise ValueError if a sign is `expected` and it is another."""
        if expected and self.peek() != expected:
            raise ValueError(expected)
        self._index += 1
        return self._tokens[self._index - 1]

    def conditional(self) -> Expression:
        """Parse a whole expression, with its `? :`."""
        test = self._parse_binary(_PRECEDENCE["||"])  # the operator that binds most loosely
        if self.peek() != "?":
            return test
        self._next_token()
        first = self.conditional()
        self._next_token(":")
        second = self.conditional()
        return Expression("?", (test, first, second), test.start, second.end)

    def _parse_binary(self, level: int) -> Expression:
        """Parse operands that are joined by operators of at least this precedence."""
        left = self._parse_unary()
        while _PRECEDENCE.get(sign := self.peek(), 0) >= level:
            self._next_token()
            right = self._parse_binary(_PRECEDENCE[sign] + 1)
            left = Expression(sign, (left, right), left.start, right.end)
        return left

    def _parse_unary(self) -> Expression:
        """Parse one operand: a name, literal, call or `defined`, or what a sign or `(` starts."""
        sign, token = self.peek(), self._next_token()
        if sign in ("!", "~", "-", "+"):
            operand = self._parse_unary()
            return Expression(sign, (operand,), token.start, operand.end)
        if sign == "(":
            inner = self.conditional()
            return Expression("()", (inner,), token.start, self._next_token(")").end)
        if sign == "defined":
            is_enclosed = self.peek() == "(" and self._next_token()
            name = self._next_token()
            end = self._next_token(")").end if is_enclosed else name.end
            return Expression("defined", (), token.start, end, name.text)
        if token.kind in (Kind.NUMBER, Kind.STRING) or sign == "false":
            return Expression("literal", (), token.start, token.end, token.text)
        if sign == "true":  # 1 in C++, and 0 in C without <stdbool.h>
            return Expression("true", (), token.start, token.end, token.text)
        if token.kind is not Kind.WORD:
            raise ValueError(sign)
        if self.peek() == "(" and (call := split_list(self._tokens, self._index)):
            _, past_call = call
            listed, self._index = self._tokens[self._index : past_call], past_call
            arguments = " ".join(part.text for part in listed)
            return Expression(
                operator="call",
                operands=(),
                start=token.start,
                end=listed[-1].end,
                text=token.text,
                arguments=arguments,
            )
        return Expression("name", (), token.start, token.end, token.text)


def evaluate(
    node: Expression, look_up: Callable[[Expression], Value | None] = lambda _: None
) -> Value | None:
    """Work out a `#if` expression in 64 bits, or give None if its value is unknown.

    `look_up` gives the value of a leaf that is no literal.
    """
    sign = node.operator
    if sign == "literal":
        return _value_of_literal(node.text)
    if not node.operands:
        return look_up(node)
    values = [evaluate(operand, look_up) for operand in node.operands]
    if sign in ("&&", "||"):
        return _value_of_logical(sign, values)
    known = [value for value in values if value]
    if len(known) < len(values):
        return None
    if sign == "?":
        test, if_true, if_false = known
        chosen = if_true if test.number else if_false
        return _wrapped_to_64_bits(chosen.number, if_true.is_unsigned or if_false.is_unsigned)
    return _value_of_unary(sign, *known) if len(known) == 1 else _value_of_binary(sign, *known)


def _value_of_logical(sign: str, operands: Sequence[Value | None]) -> Value | None:
    """Work out `&&` or `||`, whose operands may be unknown."""
    # One true operand decides `||`, and one false operand `&&`, whatever the other is.
    deciding_truth = sign == "||"
    if any(value and bool(value.number) == deciding_truth for value in operands):
        return Value(int(deciding_truth))
    return None if None in operands else Value(int(not deciding_truth))


def _value_of_unary(sign: str, operand: Value) -> Value:
    number, is_unsigned = operand
    if sign == "!":
        return Value(int(not number))
    results = {"()": number, "+": number, "-": -number, "~": ~number}
    return _wrapped_to_64_bits(results[sign], is_unsigned)


def _value_of_binary(sign: str, left: Value, right: Value) -> Value | None:
    """Work out a comparison or arithmetic. What C leaves undefined, such as `1 / 0`, gives None."""
    is_shift = sign in ("<<", ">>")
    # A shift has the type of its left operand. Otherwise both are unsigned if either is.
    is_unsigned = left.is_unsigned or (right.is_unsigned and not is_shift)
    first, second = (_wrapped_to_64_bits(side.number, is_unsigned).number for side in (left, right))
    if sign in COMPARISONS:
        return Value(int(COMPARISONS[sign](first, second)))
    if (sign in ("/", "%") and not second) or (is_shift and not 0 <= second < _BITS):
        return None
    return _wrapped_to_64_bits(ARITHMETIC[sign](first, second), is_unsigned)


def _wrapped_to_64_bits(number: int, is_unsigned: bool) -> Value:
    """Bring a number into the range of 64 bits, as overflow does."""
    offset = 0 if is_unsigned else 1 << (_BITS - 1)
    return Value((number + offset) % (1 << _BITS) - offset, is_unsigned)


@lru_cache(maxsize=4096)
def _value_of_literal(text: str) -> Value | None:
    """Give the value of an integer, a plain character or `false`, or None for any other literal."""
    if text == "false":
        return Value(0)
    if re.fullmatch(r"'[ -\[\]-~]'", text):  # printable ASCII, but no backslash
        return Value(ord(text[1]))
    integer = r"(0x[0-9a-f]+|0b[01]+|0[0-7]*|[1-9][0-9]{0,19})([ulz]*)"
    if not (match := re.fullmatch(integer, text.lower().replace("'", ""))):
        return None
    # Base 0 goes by the prefix, but Python refuses C's octal `017`.
    number = int(match[1], 8 if match[1].isdigit() and match[1][0] == "0" else 0)
    # A number that is too large for a signed one is unsigned.
    return _wrapped_to_64_bits(number, "u" in match[2] or number >= 1 << (_BITS - 1))
