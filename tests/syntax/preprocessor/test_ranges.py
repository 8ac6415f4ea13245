"""Reasoning over ranges must agree with trying each value."""

import random

import pytest

from refactor.syntax.preprocessor.conditions import Branch
from refactor.syntax.preprocessor.expressions import Value, evaluate, expression_of
from refactor.syntax.preprocessor.ranges import can_hold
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
