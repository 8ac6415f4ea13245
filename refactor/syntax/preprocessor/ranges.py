"""Whether conditions can hold together, with the names in them as integers.

Each name starts with every value. Its range is halved until the conditions are decided.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import product

from refactor.syntax.preprocessor.conditions import Condition
from refactor.syntax.preprocessor.expressions import (
    ARITHMETIC,
    COMPARISONS,
    Expression,
    evaluate,
    expression_of,
)

_Range = tuple[int, int]  # both ends belong to it
_FALSE, _TRUE, _EITHER = (0, 0), (1, 1), (0, 1)
_ANY = (-(1 << 63), (1 << 63) - 1)
_LARGEST = 1 << 40  # of a name, unless the conditions hold a larger number
_MOST_STEPS = 300  # a test with `%` may never be decided
_VERSION_PART = re.compile(r"MINOR|PATCH|BUILD|MICRO|REVISION", re.I)


def is_version_part(name: str) -> bool:
    """Such a name is taken to be never negative."""
    return bool(_VERSION_PART.search(name))


@lru_cache(maxsize=4096)
def can_hold(condition: Condition) -> bool:
    """In doubt, it can. What decides it soonest should come first."""
    tests = [(tree, holds) for test, holds in condition if (tree := expression_of(test))]
    leaves = [leaf for tree, _ in tests for leaf in tree.parts() if not leaf.operands]
    numbers = {value.number for leaf in leaves if (value := evaluate(leaf))}
    cuts = sorted({n + step for n in (0, *numbers) for step in (0, 1)})
    largest = max(_LARGEST, 4 * cuts[-1])
    start = {
        _key(leaf): _EITHER
        if leaf.operator == "defined"
        else (0 if is_version_part(leaf.text) else -largest, largest)
        for leaf in leaves
        if not evaluate(leaf)
    }
    pending = [start]
    for _ in range(_MOST_STEPS):
        if not pending:
            return False
        if (ranges := _consistent(pending.pop())) is None:
            continue
        truths = [(tree, _truth(_range(tree, ranges)), holds) for tree, holds in tests]
        if any(truth == (_FALSE if holds else _TRUE) for _, truth, holds in truths):
            continue
        open_tests = (tree for tree, truth, _ in truths if truth == _EITHER)
        if not (keys := [key for tree in open_tests for key in _open_keys(tree, ranges)]):
            return True
        pending += _halves(ranges, keys, cuts)
    return True


def _key(leaf: Expression) -> str:
    return f"defined {leaf.text}" if leaf.operator == "defined" else leaf.text + leaf.arguments


def _consistent(ranges: dict[str, _Range]) -> dict[str, _Range] | None:
    """A name that is not defined is 0."""
    for name, (low, high) in list(ranges.items()):
        if (is_defined := ranges.get(f"defined {name}")) and not low <= 0 <= high:
            if is_defined == _FALSE:
                return None
            ranges[f"defined {name}"] = _TRUE
        elif is_defined == _FALSE:
            ranges[name] = (0, 0)
    return ranges


def _open_keys(node: Expression, ranges: Mapping[str, _Range]) -> Iterator[str]:
    low, high = _range(node, ranges)
    if low < high and not node.operands:
        yield _key(node)
    for operand in node.operands if low < high else ():
        is_truth = node.operator in ("&&", "||", "!")
        if not is_truth or _truth(_range(operand, ranges)) == _EITHER:
            yield from _open_keys(operand, ranges)


def _halves(ranges: dict[str, _Range], keys: list[str], cuts: list[int]) -> list[dict[str, _Range]]:
    """Cut at a number that the conditions hold, or else the widest range in its middle."""
    at_numbers = (
        (key, cut) for key in keys for cut in cuts if ranges[key][0] < cut <= ranges[key][1]
    )
    widest = max(keys, key=lambda key: ranges[key][1] - ranges[key][0])
    key, cut = next(at_numbers, (widest, (sum(ranges[widest]) + 1) // 2))
    low, high = ranges[key]
    return [ranges | {key: (low, cut - 1)}, ranges | {key: (cut, high)}]


def _truth(values: _Range) -> _Range:
    if values == (0, 0):
        return _FALSE
    return _EITHER if values[0] <= 0 <= values[1] else _TRUE


def _range(node: Expression, ranges: Mapping[str, _Range]) -> _Range:
    sign = node.operator
    if not node.operands:
        return (value.number,) * 2 if (value := evaluate(node)) else ranges[_key(node)]
    first, *others = operands = [_range(operand, ranges) for operand in node.operands]
    if sign in ("&&", "||"):
        lows, highs = zip(*map(_truth, operands), strict=True)
        return (min(lows), min(highs)) if sign == "&&" else (max(lows), max(highs))
    if sign == "!":
        return 1 - _truth(first)[1], 1 - _truth(first)[0]
    if sign == "()":
        return first
    if sign == "?":
        taken = {_TRUE: others[:1], _FALSE: others[1:]}.get(_truth(first), others)
        result = min(low for low, _ in taken), max(high for _, high in taken)
    elif others:
        result = _combined(sign, first, others[0])
    else:
        result = {"+": first, "-": (-first[1], -first[0]), "~": (~first[1], ~first[0])}[sign]
    is_negative = any(low < 0 for low, _ in (*operands, result))
    if result[0] < _ANY[0] or result[1] > _ANY[1] or (is_negative and _is_unsigned(node)):
        return _EITHER if sign in COMPARISONS else _ANY  # it may wrap around
    return result


@lru_cache(maxsize=4096)
def _is_unsigned(node: Expression) -> bool:
    return any(
        v.is_unsigned for leaf in node.parts() if not leaf.operands and (v := evaluate(leaf))
    )


def _combined(sign: str, left: _Range, right: _Range) -> _Range:
    if sign in ("==", "!="):
        is_apart = left[1] < right[0] or right[1] < left[0]
        if is_apart or left[0] == left[1] == right[0] == right[1]:
            return _TRUE if is_apart == (sign == "!=") else _FALSE
        return _EITHER
    if sign in "/%" and right[0] <= 0 <= right[1]:
        return _ANY
    if sign in ("<<", ">>") and not 0 <= right[0] <= right[1] < 64:
        return _ANY
    is_known = left[0] == left[1] and right[0] == right[1]
    if sign in ("%", "&", "|", "^") and not is_known:
        if left[0] < 0 or right[0] < 0:
            return _ANY
        if sign != "%":
            low = max(left[0], right[0]) if sign == "|" else 0
            return low, min(left[1], right[1]) if sign == "&" else left[1] + right[1]
        if right[0] < right[1] or left[0] // right[0] < left[1] // right[0]:
            return 0, right[1] - 1
    corners = [int((COMPARISONS | ARITHMETIC)[sign](a, b)) for a, b in product(left, right)]
    return min(corners), max(corners)
