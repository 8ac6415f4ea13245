"""The `#if`s around a place, of which an include guard is none."""

import pytest

from refactor.syntax.preprocessor.conditions import (
    Branch,
    Unbalanced,
    conditionals,
    negation,
    spelled_condition,
    under_condition,
)
from refactor.syntax.preprocessor.tokens import MAX_NESTING
from refactor.syntax.source import as_cpp
from tests.support import table

THREE = "#include <a> / #include <b> / #include <c>"


def source_of(text):
    return as_cpp(text.replace(" / ", "\n").encode() + b"\n")


@pytest.mark.parametrize(
    ("text", "condition"),
    **table(
        nested=("#ifdef A / #if B  >  2 / HERE / #endif / #endif", "defined(A) && (B > 2)"),
        after=("#if A / #if B / #endif / HERE / #endif", "A"),
        alone=("#if B>2 / HERE / #endif", "B>2"),
        later_branch=(
            "#if A / #elif B>2 / #elifndef C / HERE / #endif",
            "!A && !(B>2) && !defined(C)",
        ),
        last_branch=("#ifndef A / #elifdef B / #else / HERE / #endif", "defined(A) && !defined(B)"),
        in_a_later_test=("#if A / #elif HERE / #endif", "!A"),
        stray=("#endif / #else / #if A / HERE", "A"),
        guard=("#ifndef G / #define G / HERE / #endif", ""),
        guard_with_defined=("#pragma once / #if !defined(G) / #define G / HERE / #endif", ""),
        guard_of_one=("#ifndef G / #define G 1 / #if A / #else / #endif / HERE / #endif", ""),
        guard_named_so=("#ifndef G_H_ / #define G_H_ 1 / HERE / #endif / #undef A", ""),
        guard_before_more=("#ifndef G / #define G / HERE / #endif / #undef A", ""),
        guard_with_an_error=("#ifndef G / #define G / HERE / #else / #error twice / #endif", ""),
        guard_that_never_ends=("#ifndef G / #define G 1 / #undef A / HERE", ""),
        guard_after_an_include=("#include <a> / #ifndef G / #define G 1 / HERE / #endif", ""),
        guard_before_a_pragma=("#ifndef G / #define G 1 / #pragma once / HERE / #endif", ""),
        too_late=("#undef A / #undef B / #ifndef G / #define G / HERE / #endif", "!defined(G)"),
        default=("#ifndef G / #define G 2 / HERE / #endif", "!defined(G)"),
        another_name=("#ifndef G / #define H / HERE / #endif", "!defined(G)"),
        undefined_again=("#ifndef G / #undef G / HERE / #endif", "!defined(G)"),
        with_an_else=("#ifndef G / #define G / HERE / #else / #undef A / #endif", "!defined(G)"),
        switch_before_more=("#ifndef G / #define G 1 / HERE / #endif / #undef A", "!defined(G)"),
        switch_under_a_pragma=(
            "#pragma once / #ifndef G / #define G 1 / HERE / #endif",
            "!defined(G)",
        ),
        inside_another=(
            "#if A / #ifndef G / #define G / HERE / #endif / #endif",
            "A && !defined(G)",
        ),
        late_define=(f"#ifndef G / {THREE} / #define G / HERE / #endif", ""),
        late_define_of_one=("#ifndef G / #undef A / #undef B / HERE / #define G 1 / #endif", ""),
        late_among_tests=("#ifndef G / #if A / #else / #endif / #define G / HERE / #endif", ""),
        late_in_a_short_file=("#ifndef G / #undef A / #define G / HERE / #endif", "!defined(G)"),
        late_default=(f"#ifndef G / {THREE} / #define G 1 + A / HERE / #endif", "!defined(G)"),
        late_in_a_test=("#ifndef G / #if A / #define G / #endif / HERE / #endif", "!defined(G)"),
        late_with_an_else=(
            f"#ifndef G / {THREE} / #define G / HERE / #else / #endif",
            "!defined(G)",
        ),
        late_before_more=(
            f"#ifndef G / {THREE} / #define G / HERE / #endif / #undef A",
            "!defined(G)",
        ),
        late_under_ifdef=(f"#ifdef G / {THREE} / #define G / HERE / #endif", "defined(G)"),
    ),
)
def test_a_place_stands_under_the_tests_around_it(text, condition):
    source = source_of(text)
    assert spelled_condition(source.condition_at(source.data.index(b"HERE"))) == condition


def test_conditionals_are_listed_with_their_branches():
    found = conditionals(
        source_of("#if A / #ifdef B / #endif / #elif C / #else / #endif").directives
    )
    assert [[d.keyword for d in (*c.branches, c.end)] for c in found] == [
        ["if", "elif", "else", "endif"],
        ["ifdef", "endif"],
    ]
    assert found[0].end.start > found[1].end.start


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("#undef A / #endif", "#endif has no #if"),
        ("#if A / #endif / #else", "#else has no #if"),
        ("#if A / #elif B / #else / #elif C / #endif", "#elif follows an #else"),
        ("#if A / #ifdef B", "#ifdef has no #endif"),
        ("#if A / #if B / #endif / #ifdef B / #ifndef C", "#ifndef nests more than 2 deep"),
    ],
)
def test_conditionals_that_do_not_pair_up_are_named(text, fault):
    with pytest.raises(Unbalanced, match=fault):
        conditionals(source_of(text).directives, deepest=2)


def test_a_condition_is_negated_as_one_branch():
    assert negation((Branch("A"),)) == Branch("A", holds=False)
    assert negation((Branch("A", holds=False),)) == Branch("A")
    assert negation((Branch("A"), Branch("B", holds=False))) == Branch("(A) && !(B)", holds=False)
    assert negation(()) == Branch("1", holds=False)


def test_lines_are_put_under_a_condition():
    condition = [Branch(test, holds) for test in ("defined(A)", "B > 1") for holds in (True, False)]
    opening = ["#ifdef A", "#ifndef A", "#if B > 1", "#if !(B > 1)"]
    assert under_condition(condition, ["x"]) == [*opening, "x", *["#endif"] * 4]


def test_the_deepest_place_that_may_be_read_has_all_its_tests():
    source = source_of("#if A / " * MAX_NESTING + "HERE")
    assert len(source.condition_at(source.data.index(b"HERE"))) == MAX_NESTING
