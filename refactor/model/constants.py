"""The enumerators and the integer constants that a translation unit can see."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from refactor.model.translation_unit import TranslationUnit
from refactor.syntax.cpp.neighbours import code_between
from refactor.syntax.cpp.signatures import Words, words
from refactor.syntax.preprocessor.conditions import Condition
from refactor.syntax.preprocessor.expressions import Expression, Value, evaluate, expression_of
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.source import Source, per_source

_MOST_DEPTH = 32
_LONGEST_CONSTANT = 40  # tokens
_UNKNOWN = ("?",)


class Constant(NamedTuple):
    """An enumerator or a `constexpr` variable."""

    name: str
    expression: Words
    step: int = 0  # an enumerator with no value of its own counts on from the last one that has
    enum: Words = ()  # its name, and its typedef's; an unnamed one has its first enumerator's
    is_scoped: bool = False


class Constants:
    """Works out the integer constants that one unit sees."""

    def __init__(self, unit: TranslationUnit) -> None:
        """Prepare to look up the enumerators and `constexpr` variables that a unit can see."""
        self._unit = unit
        self._named = cache(self._find_named)

    def value(self, spelled: Words, depth: int = _MOST_DEPTH) -> int | None:
        """Work out an integer expression, or give None if it is unknown or is a type.

        `depth` limits how many constants are followed one through another, so that a cycle ends.
        """

        def look_up(leaf: Expression) -> Value | None:
            if leaf.operator == "true":
                return Value(1)
            if leaf.operator == "call":
                return None
            # The tree has no qualifiers, so `spelled` tells `A::x` from `B::x`. If several
            # constants still fit, they must agree.
            found = {self.value_of(c, depth - 1) for c in self.named(leaf.text, spelled)}
            return Value(n) if len(found) == 1 and (n := found.pop()) is not None else None

        # `(kN) - 1` subtracts, while `(Mode)-1` casts.
        in_parentheses = spelled[: spelled.index(")")] if ")" in spelled else ()
        starts_with_constant = in_parentheses[:1] == ("(",) and self.named(in_parentheses[-1])
        plain = spelled if starts_with_constant else _without_cast(spelled)
        tree = expression_of(" ".join(_without_qualifiers(plain))) if depth else None
        result = evaluate(tree, look_up) if tree else None
        return result.number if result else None

    def value_of(self, constant: Constant, depth: int = _MOST_DEPTH) -> int | None:
        """Work out a constant, or give None if its value is unknown.

        `B` of `{A = 4, B}` is the expression 4 plus a step of 1.
        """
        base = self.value(constant.expression, depth)
        return None if base is None else base + constant.step

    def named(self, name: str, near: Words = ()) -> list[Constant]:
        """List the constants of a name. If `near` names the enum of some, list only those."""
        found = [constant for constant in self._named(name) if constant.name == name]
        return [c for c in found if not set(c.enum).isdisjoint(near)] or found

    def enumerator(self, enum: str, value: int) -> Constant | None:
        """Find the enumerator of an enum that has this value."""
        members = (constant for constant in self._named(enum) if enum in constant.enum)
        return next((constant for constant in members if self.value_of(constant) == value), None)

    def is_enum(self, name: str) -> bool:
        """Whether a name is that of an enum type, as one of its enumerators then records."""
        return any(name in constant.enum for constant in self._named(name))

    def _find_named(self, name: str) -> list[Constant]:
        """List the unit's constants of this name, and the enumerators of an enum of this name."""
        # To spare indexing most files, look for the name before what may follow it in a
        # declaration: punctuation, a comment, a directive, an attribute or a macro.
        may_declare = re.compile(rb"%s\s*(?:[=,{};/#]|:(?!:)|[A-Z_\[])" % re.escape(encode(name)))
        naming = [] if name in KEYWORDS else self._unit.sources
        sources = (source for source in naming if may_declare.search(source.data))
        return [
            constant for source in sources for constant in _constants_by_name(source).get(name, ())
        ]


def _without_cast(spelled: Words) -> Words:
    """Drop a leading `static_cast<T>` or `(T)` from a constant's words."""
    if spelled[:1] == ("static_cast",) and "(" in spelled:
        return spelled[spelled.index("(") :]
    closing = spelled.index(")") if spelled[:1] == ("(",) and ")" in spelled else len(spelled)
    is_type = all(word.isidentifier() or word == "::" for word in spelled[1:closing])
    rest = spelled[closing + 1 :]
    # `(x)` is taken for a cast only before a name, a number or a `-`, unlike in `(x) * 2`.
    return rest if is_type and rest and (rest[0][0].isalnum() or rest[0] == "-") else spelled


def _without_qualifiers(spelled: Words) -> list[str]:
    """Drop the namespaces and classes before each `::`."""
    kept: list[str] = []
    for word in spelled:
        if word != "::":
            kept.append(word)
        elif kept and kept[-1].isidentifier():
            kept.pop()
    return kept


@per_source
def _constants_by_name(source: Source) -> dict[str, list[Constant]]:
    """Map the names of constants, and those of their enums, to the constants."""
    tokens = list(code_between(source, start=0, end=len(source.data)))
    code, index = words(tokens), defaultdict(list)
    for start, word in enumerate(code):
        if word == "enum":
            for constant in _enumerators(
                code, start, lambda n: source.condition_at(tokens[n].start)
            ):
                for name in {constant.name, *constant.enum}:
                    index[name].append(constant)
        elif word in ("const", "constexpr"):
            rest = code[start : start + _LONGEST_CONSTANT]
            statement = tuple(takewhile(lambda word: word != ";", rest))
            equals = statement.index("=") if "=" in statement else 0
            # `const int N = 4;`, and no function or parameter.
            if equals and {"(", ")", "{"}.isdisjoint(statement[:equals]):
                index[code[start + equals - 1]].append(
                    Constant(statement[equals - 1], statement[equals + 1 :])
                )
    return index


def _enumerators(
    code: Words, start: int, condition_at: Callable[[int], Condition]
) -> Iterator[Constant]:
    """Yield the enumerators of the `enum` whose keyword is `code[start]`.

    Each is an expression plus a step: `B` of `{A = 4, B}` is `4` plus 1. `condition_at` takes an
    index into `code`.
    """
    rest = code[start + 1 : start + _LONGEST_CONSTANT]
    # Only a `{` opens a body. The other marks end a mere mention, as in `void f(enum E e);`.
    head = tuple(takewhile(lambda word: word not in ("{", ";", ")", ",", "="), rest))
    opening = start + 1 + len(head)
    try:
        closing = code.index("}", opening)
    except ValueError:
        return
    if code[opening] != "{":
        return
    # The enum's name is the last word before any `: int`, and a typedef's follows the `}`.
    names = [*takewhile(lambda word: word != ":", head)][-1:]
    if code[start - 1] == "typedef":
        names += code[closing + 1 : closing + 2]
    # An unnamed enum goes by its first enumerator.
    enum, is_scoped = tuple(names) or (code[opening + 1],), head[:1] in (("class",), ("struct",))
    expression: Words = ("0",)
    step = -1
    enum_condition = condition_at(opening)
    optional = {code[n] for n in range(opening, closing) if condition_at(n) != enum_condition}
    for item in _split_at_commas(code[opening + 1 : closing]):
        step += 1
        if item[1:2] == ["("]:  # a macro may give any number of them
            expression = _UNKNOWN
        elif "=" in item:
            expression, step = tuple(item[item.index("=") + 1 :]), 0
        if item[0] in optional and "=" not in item:
            expression = _UNKNOWN  # it may be absent, and those that count on from it move
        yield Constant(item[0], expression, step, enum, is_scoped)


def _split_at_commas(body: Sequence[str]) -> list[list[str]]:
    """Split an enum's body at the commas outside parentheses."""
    items, depth = [list[str]()], 0
    for word in body:
        depth += (word == "(") - (word == ")")
        if word == "," and not depth:
            items.append([])
        else:
            items[-1].append(word)
    return [item for item in items if item]
