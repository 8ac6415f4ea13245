"""Truth tables of conditions must agree with trying each build."""

import random
from itertools import product

import pytest

from refactor.syntax.preprocessor.conditions import Branch
from refactor.syntax.preprocessor.expressions import Value, evaluate, expression_of
from refactor.syntax.preprocessor.logic import (
    conditions_differ,
    implies,
    is_impossible,
    not_implied_by,
    possible,
    still_needed_for_one_of,
    switches_satisfying,
)

BUILDS = [dict(zip("ABC", values, strict=True)) for values in product((None, 0, 1), repeat=3)]


def condition(*tests):
    """A test that starts with `not ` fails."""
    return tuple(Branch(test.removeprefix("not "), not test.startswith("not ")) for test in tests)


def holds(branches, build):
    def value_of(leaf):
        number = build.get(leaf.text)
        return Value(int(number is not None) if leaf.operator == "defined" else number or 0)

    return all(bool(evaluate(expression_of(t), value_of).number) == h for t, h in branches)


def random_test(chance, depth=2):
    if not depth:
        return chance.choice(["A", "B", "C", "defined(A)", "defined B", "defined(C)", "0", "2"])
    shape = chance.choice(["{}", "!({})", "({}) && ({})", "({}) || ({})", "({}) ? ({}) : ({})"])
    return shape.format(*(random_test(chance, depth - 1) for _ in range(3)))


def test_conditions_are_related_as_their_builds_are():
    chance = random.Random(1)
    for _ in range(150):
        first, second, third = (
            tuple(Branch(random_test(chance), chance.random() < 0.7) for _ in range(length))
            for length in (2, 1, 1)
        )
        one, other, last = (
            {n for n, build in enumerate(BUILDS) if holds(branches, build)}
            for branches in (first, second, third)
        )
        assert possible(first) == bool(one) == (not is_impossible(first))
        assert possible(first, with_none_of=[second, third]) == bool(one - other - last)
        assert implies(first, second) == (one <= other)
        assert conditions_differ(first, second) == (one != other)


@pytest.mark.parametrize(
    ("first", "second", "differ"),
    [
        ("V > (1 + 1)", "(V) > 2", False),
        ("V > 2", "V > 2u", True),
        ("V > 2", "V > 3", True),
        ("V > 2", "V < 2", True),
        ("V + defined(A) > 2", "V + A > 2", True),
        ("f(a)", "f(b)", True),
        ("V +", "A", False),  # in doubt
    ],
)
def test_other_terms_are_compared_by_their_trees(first, second, differ):
    assert conditions_differ(condition(first), condition(second)) == differ


def test_a_test_that_does_not_parse_is_one_unknown():
    assert is_impossible(condition("V +", "not V +"))
    assert conditions_differ(condition("V +", "A"), condition("V +", "B"))


@pytest.mark.parametrize(("unknowns", "is_decided"), [(18, True), (19, False)])
def test_with_too_many_unknowns_only_single_branches_rule_a_condition_out(unknowns, is_decided):
    many = condition(*(f"defined(V{n})" for n in range(unknowns)))
    assert possible((*many, *condition("not defined(V0)"))) != is_decided
    assert not possible((*many, *condition("0")))
    assert conditions_differ(many, many[1:]) == is_decided


def test_only_the_branches_that_do_not_follow_are_needed():
    known = condition("A && B")
    assert not_implied_by(condition("A", "C", "C", "not D"), known) == condition("C", "not D")
    assert still_needed_for_one_of([condition("A", "C"), condition("D")], known) == condition("C")
    assert still_needed_for_one_of([condition("C"), condition("not C")], known) == ()
    assert still_needed_for_one_of([], known) == ()


@pytest.mark.parametrize(
    ("tests", "switches"),
    [
        (["defined(A)", "not defined(B)"], {"A": 1, "B": None}),
        (["!A"], {"A": None}),
        (["A == 0 && defined(A)"], None),  # it takes no choice back
        (["A || B"], {"A": 1}),
        (["not A", "A || B"], {"A": None, "B": 1}),
        (["A", "not (A && B)"], {"A": 1, "B": None}),
        (["not (A || B)"], {"A": None, "B": None}),
        (["(A || B) && !A"], {"A": None, "B": 1}),
        (["V > 7"], {"V": 8}),
        (["V >= 7"], {"V": 7}),
        (["V < -7"], None),
        (["V > 7", "defined(V)"], {"V": 8}),
        (["defined(V)", "V > 7"], {"V": 8}),
        (["V > 3", "V > 7"], {"V": 8}),
        (["V * V == 36 + 0 * 7"], {"V": 6}),
        (["A", "not A"], None),
        (["A", "not A", "B"], None),
        (["__has_include(<a>)", "A +", "true", "B"], {"B": 1}),
        (["0"], None),
        (["1"], {}),
    ],
)
def test_switches_are_found_under_which_a_condition_holds(tests, switches):
    assert switches_satisfying(condition(*tests)) == switches
