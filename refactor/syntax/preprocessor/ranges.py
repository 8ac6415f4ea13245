"""Whether conditions can hold together, with the names in them as integers of 64 bits.

Each name starts with every value, signed or unsigned. Its range is halved until the conditions are
decided.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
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
_Test = tuple[Expression, bool]  # with the truth that it must have
_FALSE, _TRUE, _EITHER = (0, 0), (1, 1), (0, 1)
_SIZE = 1 << 64
_SIGNED, _UNSIGNED = (-(_SIZE // 2), _SIZE // 2 - 1), (0, _SIZE - 1)
_ANY = (_SIGNED[0], _UNSIGNED[1])
_MOST_STEPS = 300  # a test with `%` may never be decided
_LOGICAL = ("&&", "||", "!")


@lru_cache(maxsize=4096)
def can_hold(condition: Condition) -> bool:
    """Whether some values of its names make a condition hold. In doubt, they do.

    Each name starts with the range of all 64-bit values. Ranges are split until the tests are
    decided, which is quickest if the branch that decides most comes first.
    """
    tests = [(tree, holds) for test, holds in condition if (tree := expression_of(test))]
    leaves = [leaf for tree, _ in tests for leaf in tree.nodes() if not leaf.operands]
    split_points = _split_points(leaves)
    pending = [(_widest_ranges(leaves), tests)]
    for _ in range(_MOST_STEPS):
        if not pending:
            return False
        narrowed, unmet = pending.pop()
        ranges = _narrowed_to_agree(narrowed)
        # Either gives None if no build has these ranges and meets the tests.
        if ranges is None or (undecided := _undecided_tests(unmet, ranges)) is None:
            continue
        splittable = [key for tree, _ in undecided for key in _open_keys(tree, ranges)]
        if not splittable:
            return True
        pending += ((half, undecided) for half in _split_in_two(ranges, splittable, split_points))
    return True


def _split_points(leaves: Sequence[Expression]) -> list[int]:
    """List where to split ranges: at each literal and just past it, which decides comparisons."""
    literals = {value.number for leaf in leaves if (value := evaluate(leaf))}
    return sorted({number + step for number in (0, *literals) for step in (0, 1)})


def _widest_ranges(leaves: Sequence[Expression]) -> dict[str, _Range]:
    """Give each unknown among some leaves every value that it may have."""
    ranges: dict[str, _Range] = {}
    for leaf in leaves:
        if leaf.operator == "defined":
            ranges[_key_of_leaf(leaf)] = _EITHER
        elif not evaluate(leaf):
            # A name has a range of values, and a range of truths for whether it is unsigned.
            ranges |= {_key_of_leaf(leaf): _ANY, f"unsigned {_key_of_leaf(leaf)}": _EITHER}
    return ranges


def _undecided_tests(tests: Sequence[_Test], ranges: Mapping[str, _Range]) -> list[_Test] | None:
    """Give the tests that the ranges of the names leave open, or None if one cannot be met."""
    undecided = []
    for tree, holds in tests:
        truth = _range_of_truth(_range_of_expression(tree, ranges))
        if truth == _EITHER:
            undecided.append((tree, holds))
        elif truth != (_TRUE if holds else _FALSE):
            return None
    return undecided


def _key_of_leaf(leaf: Expression) -> str:
    """Give the key under which a leaf's range is kept: `X`, `f( a , b )` or `defined X`."""
    return f"defined {leaf.text}" if leaf.operator == "defined" else leaf.text + leaf.arguments


def _narrowed_to_agree(ranges: dict[str, _Range]) -> dict[str, _Range] | None:
    """Narrow the ranges in place so that they agree, and give them, or None if they cannot.

    A name `X` has a range of values, and `defined X` and `unsigned X` are ranges of truths within
    (0, 1). A name that is not defined is a signed 0, and each value fits the name's type.
    """
    for key in [key for key in ranges if key.startswith("unsigned ")]:
        name = key.removeprefix("unsigned ")
        low, high = ranges[name]
        if ranges.get(f"defined {name}") == _FALSE:
            low, high = max(low, 0), min(high, 0)
        # It is signed if it is negative or undefined, and unsigned if too large to be signed.
        if high < 0 or high == low == 0 == ranges.get(f"defined {name}", _TRUE)[1]:
            ranges[key] = (ranges[key][0], 0)
        elif low > _SIGNED[1]:
            ranges[key] = (1, ranges[key][1])
        limits = {_FALSE: _SIGNED, _TRUE: _UNSIGNED}.get(ranges[key], _ANY)
        low, high = ranges[name] = max(low, limits[0]), min(high, limits[1])
        if low > high or ranges[key][0] > ranges[key][1]:
            return None
        # A name that cannot be 0 is defined.
        if not low <= 0 <= high and f"defined {name}" in ranges:
            ranges[f"defined {name}"] = _TRUE
    return ranges


def _open_keys(node: Expression, ranges: Mapping[str, _Range]) -> Iterator[str]:
    """Yield the keys of `ranges` that an undecided node depends on, and that hold several values.

    A name has one key for its value, and one for whether it is unsigned.
    """
    if not node.operands:
        if evaluate(node) is None:  # a literal's value is known, so it depends on no key
            keys = (_key_of_leaf(node), f"unsigned {_key_of_leaf(node)}")
            yield from (key for key in keys if key in ranges and ranges[key][0] < ranges[key][1])
        return
    for operand in node.operands:
        # An operand of a logical operator no longer matters once its truth is known.
        if (
            node.operator not in _LOGICAL
            or _range_of_truth(_range_of_expression(operand, ranges)) == _EITHER
        ):
            yield from _open_keys(operand, ranges)


def _split_in_two(
    ranges: dict[str, _Range], keys: list[str], split_points: list[int]
) -> list[dict[str, _Range]]:
    """Split the range of one of `keys` in two, and give a copy of `ranges` for each half.

    The split is at the first of the sorted `split_points` that lies in a range, with values tried
    before signedness. If none does, it is in the middle of the widest range.
    """
    values_first = sorted(keys, key=lambda key: key.startswith("unsigned "))
    at_numbers = (
        (key, split_points[index])
        for key in values_first
        if (index := bisect_right(split_points, ranges[key][0])) < len(split_points)
        if split_points[index] <= ranges[key][1]
    )
    widest = max(keys, key=lambda key: ranges[key][1] - ranges[key][0])
    key, point = next(at_numbers, (widest, (sum(ranges[widest]) + 1) // 2))
    low, high = ranges[key]
    return [ranges | {key: (low, point - 1)}, ranges | {key: (point, high)}]


def _range_of_truth(values: _Range) -> _Range:
    """Give the range of truths for a range of values: surely false, surely true, or either."""
    if values == (0, 0):
        return _FALSE
    return _EITHER if values[0] <= 0 <= values[1] else _TRUE


def _range_of_expression(node: Expression, ranges: Mapping[str, _Range]) -> _Range:
    """Give the lowest and highest value of an expression, from those of the names in it.

    A truth is a range within (0, 1).
    """
    sign = node.operator
    if not node.operands:
        return (value.number,) * 2 if (value := evaluate(node)) else ranges[_key_of_leaf(node)]
    first, *others = operands = [_range_of_expression(operand, ranges) for operand in node.operands]
    if sign in ("&&", "||"):
        lows, highs = zip(*map(_range_of_truth, operands), strict=True)
        return (min(lows), min(highs)) if sign == "&&" else (max(lows), max(highs))
    if sign == "!":
        return 1 - _range_of_truth(first)[1], 1 - _range_of_truth(first)[0]
    if sign == "()":
        return first
    if sign in COMPARISONS:
        left, right = _in_common_type(node.operands, operands, ranges)
        return _range_of_operation(sign, left, right)
    if sign == "?":
        branches = _in_common_type(node.operands[1:], others, ranges)
        return _enclosing_range(
            {_TRUE: branches[:1], _FALSE: branches[1:]}.get(_range_of_truth(first), branches)
        )
    if sign in ("<<", ">>"):
        result = _range_of_operation(sign, first, others[0])
    elif others:
        result = _range_of_operation(sign, *_in_common_type(node.operands, operands, ranges))
    else:
        result = {"+": first, "-": (-first[1], -first[0]), "~": (~first[1], ~first[0])}[sign]
    if result[0] >= 0 and result[1] <= _SIGNED[1]:
        return result
    # The result may not fit its type, so wrap it into each type that it may have.
    # The bounds are (0, 0) for a signed type, (1, 1) for an unsigned one, and (0, 1) for either.
    low, high = _unsignedness(node, ranges)
    types = [_UNSIGNED if is_unsigned else _SIGNED for is_unsigned in range(low, high + 1)]
    return _enclosing_range([_wrapped_into_limits(result, limits) for limits in types])


def _in_common_type(
    nodes: Sequence[Expression], values: Sequence[_Range], ranges: Mapping[str, _Range]
) -> list[_Range]:
    """Give the ranges of two operands after C++'s conversion to their common type.

    A negative operand becomes a large one if the other is unsigned. `values` are the ranges of the
    two `nodes`, and `ranges` those of the names.
    """
    converted = list(values)
    for this, other in ((0, 1), (1, 0)):
        if values[this][0] < 0 and (is_unsigned := _unsignedness(nodes[other], ranges)) != _FALSE:
            wrapped = _wrapped_into_limits(values[this], _UNSIGNED)
            converted[this] = (
                wrapped if is_unsigned == _TRUE else _enclosing_range([values[this], wrapped])
            )
    return converted


def _unsignedness(node: Expression, ranges: Mapping[str, _Range]) -> _Range:
    """Say whether an expression is unsigned, as a range of truths: (0, 1) if it may be either."""
    if not node.operands:
        if value := evaluate(node):
            return _TRUE if value.is_unsigned else _FALSE
        # `ranges` keeps the answer for a name under `unsigned X`. `defined X` has none: it is
        # signed.
        return ranges.get(f"unsigned {_key_of_leaf(node)}", _FALSE)
    if node.operator in (*_LOGICAL, *COMPARISONS):
        return _FALSE
    # A shift has the type of its left operand, and the test of `? :` has no say in its type.
    deciding = node.operands[:1] if node.operator in ("<<", ">>") else node.operands[-2:]
    lows, highs = zip(*(_unsignedness(operand, ranges) for operand in deciding), strict=True)
    return max(lows), max(highs)


def _wrapped_into_limits(values: _Range, limits: _Range) -> _Range:
    """Bring a range into a type's `limits`. One that overflows in part may be any value there."""
    # How many times each end wraps around, by 2**64 a turn, to get within the limits.
    low_turns, high_turns = ((end - limits[0]) // _SIZE for end in values)
    if low_turns != high_turns:
        return limits
    return values[0] - low_turns * _SIZE, values[1] - low_turns * _SIZE


def _enclosing_range(ranges: Sequence[_Range]) -> _Range:
    """Give the smallest range that holds all these."""
    return min(low for low, _ in ranges), max(high for _, high in ranges)


def _range_of_operation(sign: str, left: _Range, right: _Range) -> _Range:
    """Give the (lowest, highest) result of a binary operator, from those of its operands."""
    (left_low, left_high), (right_low, right_high) = left, right
    are_known = left_low == left_high and right_low == right_high
    if sign in ("==", "!="):
        is_apart = left_high < right_low or right_high < left_low
        if not (is_apart or are_known):
            return _EITHER
        return _TRUE if is_apart == (sign == "!=") else _FALSE
    may_divide_by_zero = sign in ("/", "%") and right_low <= 0 <= right_high
    may_shift_too_far = sign in ("<<", ">>") and not 0 <= right_low <= right_high < 64
    if may_divide_by_zero or may_shift_too_far:
        return _ANY
    if not are_known and (bounds := _bounds_unless_monotonic(sign, left, right)):
        return bounds
    corners = [int((COMPARISONS | ARITHMETIC)[sign](a, b)) for a, b in product(left, right)]
    return min(corners), max(corners)


def _bounds_unless_monotonic(sign: str, left: _Range, right: _Range) -> _Range | None:
    """Give safe bounds for a result, or None if it has its extremes at the ends of the ranges."""
    (left_low, left_high), (right_low, right_high) = left, right
    if sign not in ("%", "&", "|", "^"):
        return None
    if left_low < 0 or right_low < 0:
        return _ANY
    if sign == "&":
        return 0, min(left_high, right_high)
    if sign in ("|", "^"):
        return (max(left_low, right_low) if sign == "|" else 0), left_high + right_high
    # A `%` by one number only grows, unless the left range passes a multiple of that number.
    may_wrap = right_low < right_high or left_low // right_low < left_high // right_low
    return (0, right_high - 1) if may_wrap else None
