"""Whether conditions can hold together, and which settings make them hold."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial, reduce
from operator import and_, or_

from refactor.syntax.preprocessor.conditions import Branch, Condition
from refactor.syntax.preprocessor.expressions import Expression, Value, evaluate, parse_expression
from refactor.syntax.preprocessor.tokens import code_tokens, encode

Switches = dict[str, int | None]  # None for undefined
_MOST_UNKNOWNS = 18  # a truth table doubles with each
_LONGEST_TEST = 600  # tokens; its tree is walked by recursion
_Column = Callable[[str], int]


@lru_cache(maxsize=4096)
def _tree(test: str) -> Expression | None:
    tokens = list(code_tokens(encode(test)))
    return parse_expression(tokens) if len(tokens) <= _LONGEST_TEST else None


def possible(condition: Condition, unless: Sequence[Condition] = ()) -> bool:
    """Whether `condition` may hold while none of `unless` does. In doubt, it may."""
    if not condition and not unless:
        return True
    if not (tables := _tables((condition, *unless))):  # too many unknowns to take together
        return all(_tables(((branch,),)) != [0] for branch in condition)
    return bool(tables[0] & ~reduce(or_, tables[1:], 0))


def differ(first: Condition, second: Condition) -> bool:
    """Whether some build takes one and not the other. In doubt, none does."""
    is_readable = all(_tree(branch.test) for branch in {*first} ^ {*second})
    tables = _tables((first, second)) if is_readable else None
    return bool(tables and tables[0] != tables[1])


@lru_cache(maxsize=4096)
def implies(condition: Condition, other: Condition) -> bool:
    return set(other) <= set(condition) or not possible(condition, unless=[other])


def beyond(condition: Condition, known: Condition) -> Condition:
    """Keep the branches that do not already follow from `known`."""
    return tuple(branch for branch in dict.fromkeys(condition) if not implies(known, (branch,)))


def is_impossible(condition: Condition) -> bool:
    return implies(condition, (Branch("0"),))


@lru_cache(maxsize=256)
def _tables(conditions: tuple[Condition, ...]) -> list[int] | None:
    """A truth table is an integer with one bit for each row. None: they would be too large."""
    tests = {branch.test for condition in conditions for branch in condition}
    columns: dict[str, int] = {}
    for test in tests:
        _truth_of_test(test, lambda unknown: columns.setdefault(unknown, 0))
    if len(columns) > _MOST_UNKNOWNS:
        return None
    rows = 1
    for unknown in columns:
        for earlier, column in columns.items():
            columns[earlier] = column | column << rows
        columns[unknown] = ((1 << rows) - 1) << rows
        rows *= 2
    truths = {test: _truth_of_test(test, columns.__getitem__) for test in tests}
    return [
        reduce(and_, (truths[t] if holds else ~truths[t] for t, holds in branches), (1 << rows) - 1)
        for branches in conditions
    ]


def _truth_of_test(test: str, column: _Column) -> int:
    tree = _tree(test)
    return _truth(tree, column) if tree else column(test)


def _truth(node: Expression, column: _Column) -> int:
    """Follow the logical operators. Any other expression is a constant, or one unknown."""
    sign = node.operator
    if sign in ("()", "!"):
        inner = _truth(node.operands[0], column)
        return ~inner if sign == "!" else inner
    if sign in ("&&", "||"):
        left, right = _truth(node.operands[0], column), _truth(node.operands[1], column)
        return left & right if sign == "&&" else left | right
    if sign == "?":
        test, first, second = (_truth(operand, column) for operand in node.operands)
        return test & first | ~test & second
    if sign == "name":
        return column(f"defined {node.text}") & column(node.text)
    if sign != "defined" and (value := evaluate(node)):
        return -1 if value.number else 0
    return column(_spelled(node))


@lru_cache(maxsize=4096)
def _spelled(node: Expression) -> str:
    """Spell alike all expressions that have the same tree, once constants are worked out."""
    if value := evaluate(node):
        return f"{value.number}{'u' if value.is_unsigned else ''}"
    if node.operator == "()":
        return _spelled(node.operands[0])
    if node.operands:
        return f"({node.operator} {' '.join(map(_spelled, node.operands))})"
    return f"defined {node.text}" if node.operator == "defined" else node.text + node.arguments


def merged(first: Switches | None, second: Switches | None) -> Switches | None:
    """Give None if they disagree."""
    if first is None or second is None:
        return None
    for name in first.keys() & second.keys():
        one, other = first[name], second[name]
        if bool(one) != bool(other) or (one is None) != (other is None):
            return None
    return second | {
        name: value for name, value in first.items() if value != 1 or name not in second
    }


def satisfying(condition: Condition) -> Switches | None:
    """Find macros to define or undefine so that a condition holds, or give None."""
    switches: Switches | None = {}
    for test, holds in condition:
        tree = _tree(test)
        if not tree:
            continue
        options = (merged(switches, way) for way in _ways(tree, holds))
        switches = next((option for option in options if option is not None), None)
    return switches


def _ways(node: Expression, holds: bool) -> Iterator[Switches]:
    """Yield settings that give an expression this truth. What no switch decides is left alone."""
    sign = node.operator
    if sign in ("()", "!"):
        yield from _ways(node.operands[0], holds == (sign == "()"))
    elif sign == ("||" if holds else "&&"):
        for operand in node.operands:
            yield from _ways(operand, holds)
    elif sign in ("||", "&&"):
        for first in _ways(node.operands[0], holds):
            both = (merged(first, second) for second in _ways(node.operands[1], holds))
            yield from (way for way in both if way is not None)
    elif any(part.operator in ("call", "true") for part in node.parts()):
        yield {}
    else:
        names = {part.text for part in node.parts() if part.operator in ("name", "defined")}
        literals = (evaluate(part) for part in node.parts() if not part.operands)
        near = [value.number + step for value in literals if value for step in (0, 1, -1)]
        for number in (1, None, *near):
            result = evaluate(node, partial(_value, number))
            if result and bool(result.number) == holds:
                yield dict.fromkeys(names, number)
                return


def _value(number: int | None, part: Expression) -> Value:
    return Value(int(number is not None) if part.operator == "defined" else number or 0)
