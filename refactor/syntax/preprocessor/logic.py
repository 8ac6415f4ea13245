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
def _parse_test(test: str) -> Expression | None:
    """Parse a test, or give None if it does not parse or is too long to walk by recursion."""
    tokens = list(code_tokens(encode(test)))
    return parse_expression(tokens) if len(tokens) <= _LONGEST_TEST else None


def possible(condition: Condition, with_none_of: Sequence[Condition] = ()) -> bool:
    """Whether `condition` may hold while all of `with_none_of` fail. In doubt, it may."""
    if not condition and not with_none_of:
        return True
    if not (
        tables := _truth_tables((condition, *with_none_of))
    ):  # too many unknowns to take together
        # Then only a branch that holds in no row of its own table rules it out.
        return all(_truth_tables(((branch,),)) != [0] for branch in condition)
    return bool(tables[0] & ~reduce(or_, tables[1:], 0))


def conditions_differ(first: Condition, second: Condition) -> bool:
    """Whether some build meets one condition and not the other. In doubt, none does."""
    is_readable = all(_parse_test(branch.test) for branch in {*first} ^ {*second})
    tables = _truth_tables((first, second)) if is_readable else None
    return bool(tables and tables[0] != tables[1])


@lru_cache(maxsize=4096)
def implies(condition: Condition, other: Condition) -> bool:
    """Whether `other` holds in every build in which `condition` does."""
    return set(other) <= set(condition) or not possible(condition, with_none_of=[other])


def not_implied_by(condition: Condition, known: Condition) -> Condition:
    """Keep the branches that do not already follow from `known`."""
    return tuple(branch for branch in dict.fromkeys(condition) if not implies(known, (branch,)))


def still_needed_for_one_of(conditions: Sequence[Condition], known: Condition) -> Condition:
    """Give the branches to add to `known` so that the first of some conditions holds.

    Give none if `known` makes sure already that one of them does, or if there are no conditions.
    """
    if conditions and possible(known, with_none_of=conditions):
        return not_implied_by(conditions[0], known)
    return ()


def is_impossible(condition: Condition) -> bool:
    """Whether a condition surely never holds, which is to say that it implies `#if 0`."""
    return implies(condition, (Branch("0"),))


@lru_cache(maxsize=256)
def _truth_tables(conditions: tuple[Condition, ...]) -> list[int] | None:
    """Give the truth table of each condition, or None if they have too many unknowns together.

    A table is an integer with one bit for each row, and a row gives each unknown a truth.
    """
    tests = {branch.test for condition in conditions for branch in condition}
    columns: dict[str, int] = {}
    # This first pass only collects the unknowns.
    for test in tests:
        _truth_of_test(test, lambda unknown: columns.setdefault(unknown, 0))
    if len(columns) > _MOST_UNKNOWNS:
        return None
    # Each unknown doubles the rows: it is false in the old ones, and true in their copies.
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
    """Give a test's truth table, as bits. `column` gives that of an unknown, from its text.

    A test that cannot be parsed is one unknown.
    """
    tree = _parse_test(test)
    return _truth_table(tree, column) if tree else column(test)


def _truth_table(node: Expression, column: _Column) -> int:
    """Give an expression's truth table: an integer with a bit set for each row where it holds.

    The logical operators are followed. Any other expression is a constant, or one unknown, whose
    table `column` gives from its text.
    """
    sign = node.operator
    if sign in ("()", "!"):
        inner = _truth_table(node.operands[0], column)
        return ~inner if sign == "!" else inner
    if sign in ("&&", "||"):
        left, right = _truth_table(node.operands[0], column), _truth_table(node.operands[1], column)
        return left & right if sign == "&&" else left | right
    if sign == "?":
        test, first, second = (_truth_table(operand, column) for operand in node.operands)
        return test & first | ~test & second
    # A name that is not defined is 0, so it is true only where it is also defined.
    if sign == "name":
        return column(f"defined {node.text}") & column(node.text)
    if sign != "defined" and (value := evaluate(node)):
        return -1 if value.number else 0  # -1 has the bits of all rows
    return column(_canonical_text(node))


@lru_cache(maxsize=4096)
def _canonical_text(node: Expression) -> str:
    """Give an expression a text that is the same for all that have the same tree.

    Constants are worked out, and parentheses are dropped.
    """
    # A `Value` is a tuple, so this holds for 0 too.
    if value := evaluate(node):
        return f"{value.number}{'u' if value.is_unsigned else ''}"
    if node.operator == "()":
        return _canonical_text(node.operands[0])
    if node.operands:
        return f"({node.operator} {' '.join(map(_canonical_text, node.operands))})"
    return f"defined {node.text}" if node.operator == "defined" else node.text + node.arguments


def _merged_switches(first: Switches | None, second: Switches | None) -> Switches | None:
    """Combine two settings of switches, or give None if either is None or they disagree.

    They disagree if a switch is undefined, 0 or true in one and not so in the other. Of two true
    values the second is kept, as an inner test is the narrower one, unless it is a plain 1.
    """
    if first is None or second is None:
        return None
    for name in first.keys() & second.keys():
        one, other = first[name], second[name]
        if bool(one) != bool(other) or (one is None) != (other is None):
            return None
    return first | {
        name: value for name, value in second.items() if value != 1 or name not in first
    }


def switches_satisfying(condition: Condition) -> Switches | None:
    """Find macros to define or undefine so that a condition holds, or give None.

    It never takes a choice back, so None does not prove that there are none.
    """
    switches: Switches | None = {}
    for test, holds in condition:
        tree = _parse_test(test)
        if not tree:
            continue  # a test that does not parse asks for no setting
        options = (_merged_switches(switches, setting) for setting in _settings_for(tree, holds))
        switches = next((option for option in options if option is not None), None)
    return switches


def _settings_for(node: Expression, holds: bool) -> Iterator[Switches]:
    """Yield settings of switches under which an expression is true, or false if not `holds`."""
    sign = node.operator
    if sign in ("()", "!"):
        yield from _settings_for(node.operands[0], not holds if sign == "!" else holds)
    elif sign == ("||" if holds else "&&"):
        # One operand is enough.
        for operand in node.operands:
            yield from _settings_for(operand, holds)
    elif sign in ("||", "&&"):
        # Both operands are needed. Settings that contradict each other merge to None.
        left, right = node.operands
        for first in _settings_for(left, holds):
            merged = (_merged_switches(first, second) for second in _settings_for(right, holds))
            yield from (setting for setting in merged if setting is not None)
    elif (setting := _setting_for_term(node, holds)) is not None:
        yield setting


def _setting_for_term(term: Expression, holds: bool) -> Switches | None:
    """Find one value for all the names of a term like `A > 2`, which makes it true or false."""
    if any(node.operator in ("call", "true") for node in term.nodes()):
        return {}  # it is not for switches to decide, and asks for no setting
    names = {node.text for node in term.nodes() if node.operator in ("name", "defined")}
    literals = (evaluate(node) for node in term.nodes() if not node.operands)
    near_literals = [value.number + step for value in literals if value for step in (0, 1, -1)]
    for number in (1, None, *near_literals):  # None leaves the names undefined
        result = evaluate(term, partial(_value_of_leaf, number))
        if result and bool(result.number) == holds:
            return dict.fromkeys(names, number)
    return None


def _value_of_leaf(number: int | None, leaf: Expression) -> Value:
    """Give the value of `X` or `defined X` if `X` is `number`, or undefined for None."""
    return Value(int(number is not None) if leaf.operator == "defined" else number or 0)
