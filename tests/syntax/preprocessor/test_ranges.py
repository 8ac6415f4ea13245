"""Reasoning over ranges must agree with trying each value."""

import random
from itertools import combinations_with_replacement, product

import pytest

from refactor.syntax.preprocessor.conditions import Branch
from refactor.syntax.preprocessor.expressions import (
    ARITHMETIC,
    COMPARISONS,
    Value,
    evaluate,
    expression_of,
)
from refactor.syntax.preprocessor.ranges import _range_of_operation, can_hold
from tests.support import seeds

SIGNS = ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"]


@pytest.mark.slow
@pytest.mark.parametrize("term", [*(f"V {sign} @" for sign in SIGNS), "~V", "-V", "@ % V"])
@pytest.mark.parametrize("seed", seeds(3, quick=1))
def test_a_comparison_can_hold_just_if_some_value_meets_it(term, seed):
    chance = random.Random(f"{term} {seed}")
    for _ in range(20):
        low = chance.randrange(-12, 30)
        values = range(low, low + chance.randrange(1, 12))
        if term == "@ % V" and 0 in values:
            continue
        tree = expression_of(text := f"({term.replace('@', str(chance.randrange(1, 9)))})")
        results = {evaluate(tree, lambda _, v=v: Value(v)).number for v in values}
        bounds = Branch(f"V >= {values[0]} && V <= {values[-1]} && V - V > -1")  # it is signed
        for wanted in {min(results) - 1, *results, max(results) + 1}:
            assert can_hold((bounds, Branch(f"{text} == {wanted}"))) == (wanted in results), text


@pytest.mark.parametrize(
    ("test", "holds"),
    [
        ("!defined(V) && V - 1 > 0", False),  # what is not defined is a signed 0
        ("defined(V) && V == 0 && V - 1 > 0", True),  # it may be 0u
        ("V >= 0 && V <= 5 && V - 9 > 0", True),
        ("!defined(V) && V", False),
    ],
)
def test_only_a_defined_name_may_be_unsigned(test, holds):
    assert can_hold((Branch(test),)) == holds


def signed_range(name, values):
    return Branch(f"{name} > -1 && {name} >= {values[0]} && {name} <= {values[-1]}")


@pytest.mark.parametrize("sign", [*SIGNS, "<", ">=", "==", "!=", "&&", "||"])
def test_two_names_give_each_result_that_their_values_do(sign):
    chance = random.Random(sign)
    for _ in range(4):
        left = range(low := chance.randrange(9), low + chance.randrange(1, 4))
        right = range(low := chance.randrange(1, 6), low + chance.randrange(1, 4))
        tree = expression_of(f"A {sign} B")
        results = {
            evaluate(tree, lambda leaf, a=a, b=b: Value(a if leaf.text == "A" else b)).number
            for a in left
            for b in right
        }
        bounds = (signed_range("A", left), signed_range("B", right))
        for wanted in {min(results) - 1, min(results), max(results), max(results) + 1}:
            test = Branch(f"(A {sign} B) == {wanted}")
            assert can_hold((*bounds, test)) == (wanted in results), (left, right, wanted)


@pytest.mark.parametrize("sign", [*SIGNS, "<", "<=", ">", ">=", "==", "!="])
def test_the_bounds_of_an_operation_hold_every_result(sign):
    ends = [-3, -1, 0, 1, 2, 5, 6]
    ranges = list(combinations_with_replacement(ends, 2))
    operate = (COMPARISONS | ARITHMETIC)[sign]
    for left, right in product(ranges, ranges):
        low, high = _range_of_operation(sign, left, right)
        pairs = product(range(left[0], left[1] + 1), range(right[0], right[1] + 1))
        is_undefined = (sign in ("/", "%") and right[0] <= 0 <= right[1]) or (
            sign in ("<<", ">>") and right[0] < 0
        )
        if is_undefined:
            assert (low, high) == (-(2**63), 2**64 - 1)
            continue
        results = [int(operate(a, b)) for a, b in pairs]
        assert low <= min(results) and max(results) <= high, (left, right)
        if sign not in ("%", "&", "|", "^") or len(results) == 1:
            assert (low, high) == (min(results), max(results)), (left, right)


LARGEST = "9223372036854775807"


@pytest.mark.parametrize(
    ("bounds", "follows"),
    [
        ("V > -1", "V >= 0 && V * 0 > -1"),
        ("V < 0", "V > 0u && V * 0 > -1 && defined(V)"),
        ("V == 0u - 1", "V == -1"),
        (f"V > {LARGEST}", "V * 0 - 1 > 0 && V > 0"),
        (f"V > -1 && V == {LARGEST}", "V + 1 < 0 && V + 1u > 0"),
        ("V > -1 && V <= 100000", "(V & 255) <= 255 && (255 & V) >= 0 && (V & 999999) <= 100000"),
        ("V > -1 && V <= 100000", "(V | 64) >= 64 && (64 | V) >= 64 && (V | 64) <= 100064"),
        ("V > -1 && V <= 100000", "(V ^ 64) >= 0 && (V ^ 64) <= 100064"),
        ("V > -1", "V % 10 <= 9 && V % 10 >= 0"),
        ("V > -1 && V >= 12010 && V < 12990", "V % 1000 >= 10 && V % 1000 < 990 && V / 1000 == 12"),
        ("V > -1 && V >= 2 && V <= 9", "-V <= -2 && -V >= -9 && ~V <= -3 && ~V >= -10 && +V >= 2"),
        ("V > -1 && V >= 2", "!V == 0 && !!V == 1 && (V&&5) == 1 && (0 || V) == 1"),
        ("V > -1 && V >= 2", "(V ? 7 : 8) == 7 && (!V ? 7 : 8) == 8"),
        ("V > -1", "(V ? 7 : 9) >= 7 && (V ? 7 : 9) <= 9"),
        ("V > -1 && V == 1", "(V ? -1 : 0u) > 0 && (V ? 0u : 1) - 1 > 0 && (1u ? V : V) - 2 < 0"),
        (
            "V > -1 && V == 1",
            "(V << 1u) - 3 < 0 && (1u << V) - 3 > 0 && (V << 62) > 0 && (V << 63) < 0",
        ),
        ("V > -1 && V == 1", "(V == 1u) - 2 < 0 && !0u - V - 1 < 0 && defined(V) - 2 < 0"),
        ("V > -1 && V == 1", "-V / 2u > 1 && 2u / -V == 0 && (V - 2u) % 2 == 1"),
        ("f(a) > 3 && f(a) > -1", "f(a) > 2"),
    ],
)
def test_what_follows_from_some_bounds_cannot_fail(bounds, follows):
    for part in follows.split(" && "):
        assert can_hold((Branch(part), Branch(bounds))), part
        assert not can_hold((Branch(part, holds=False), Branch(bounds))), part


@pytest.mark.parametrize(
    "test",
    [
        "V > 3 && V - 9 < 0",
        "V > 3 && V < 5 && V - 9 > 0",
        "f(a) > 3 && f(b) < 2",
        "defined(V) && !V",
        "V / W == 3 && W > -1 && W < 2",
        "(1 << V) == 8",
        "V % 7 == 3 && V % 7 == 4",  # never, but the search gives up
        "V +",
    ],
)
def test_what_is_not_ruled_out_can_hold(test):
    assert can_hold((Branch(test),))
