"""The small steps of the writer that work on tokens alone."""

import pytest

from refactor.rewrites.replacements import braces, names, parentheses, side_effects, template_layout
from refactor.rewrites.replacements.sites import Surrounded
from refactor.syntax.cpp.brackets import open_callees
from refactor.syntax.preprocessor.tokens import words_of


@pytest.mark.parametrize(
    ("code", "written"),
    [
        ("a = b", "a"),
        ("f(x, y, a += b, c)", "a"),
        ("x + y + ++a + b", "a"),
        ("x + y * a-- + b", "a"),
        ("x, a[i][j] = b", "a"),
        ("x, (*p)++", "p"),
        ("(*p)[i] = b", "p"),
        ("if (c) ++n", "n"),
        ("x; while (c) --n", "n"),
        ("++a", "a"),
        ("a == b", ""),
    ],
)
def test_the_variable_beside_an_assignment_is_written(code, written):
    assert side_effects._assigned_names(words_of(code)) == set(written.split())


@pytest.mark.parametrize(
    ("code", "evaluated"),
    [
        ("a + sizeof(f(b++)) * c", "a + sizeof * c"),
        ("decltype(a)(b)", "decltype (b)"),
        ("x * sizeof a + (b)", "x * sizeof a + (b)"),
        ("sizeof(a", "sizeof(a"),
    ],
)
def test_the_operand_of_sizeof_is_not_evaluated(code, evaluated):
    assert list(side_effects._evaluated_tokens(words_of(code))) == words_of(evaluated)


@pytest.mark.parametrize(
    ("code", "is_name"),
    [
        ("A", True),
        ("::a::B", True),
        ("a::B<int, C<2>>", True),
        ("A<int>::B", True),
        ("A<int>*", False),
        ("unsigned long", False),
        ("a::B c::D", False),
        ("const ::A", False),
        ("a < b", False),
    ],
)
def test_a_name_has_only_qualifiers_and_template_arguments(code, is_name):
    assert parentheses.is_one_name(words_of(code)) == is_name


@pytest.mark.parametrize(
    ("before", "after", "is_cast"),
    [
        ("x =", "(a) + 1", True),
        ("x =", "(f(a, b))", True),
        ("x =", "()", False),
        ("x =", "(a, b)", False),
        ("x =", "a(b)", False),
        ("function<", "(int)> f", False),
        ("V<function<", "(int)>> f", False),
        ("P<A,", "(int), B> f", False),
        ("f(V<A>(),", "(a), b)", True),
        ("x <", "(a) && b", True),
        ("x < y +", "(a), b", True),
    ],
)
def test_a_type_with_one_argument_is_a_cast_unless_it_is_a_functions(before, after, is_cast):
    place = Surrounded(words_of(before), ["T"], words_of(after))
    assert parentheses.is_functional_cast(place) == is_cast


@pytest.mark.parametrize(
    ("before", "callees"),
    [
        ("f(a, g(b),", ["f"]),
        ("x + f(g(", ["g", "f"]),
        ("f((a)(b)", ["f"]),
        ("(a", [""]),
        ("f(a) +", []),
    ],
)
def test_the_calls_that_are_open_come_innermost_first(before, callees):
    assert list(open_callees(words_of(before))) == callees


@pytest.mark.parametrize(
    ("before", "rest"),
    [
        ("if (a) case 1: default:", "if (a)"),
        ("{ case a::b + 1:", "{"),
        ("case 1: if (a) done:", "case 1: if (a)"),
        ("case 1: f(); case 2:", "case 1: f();"),
        ("x; f()", "x; f()"),
    ],
)
def test_labels_are_dropped_from_before_a_statement(before, rest):
    assert braces._without_labels(words_of(before)) == words_of(rest)


@pytest.mark.parametrize(
    ("left", "right", "needs_space"),
    [
        ("a", "b", True),
        ("a +", "+b", True),
        ("a /", "*p", True),
        ("a <", "<b", True),
        ("V<", "T", False),
        ("V<T>", ">(a)", False),
        ("a +", "b", False),
        ("a ", "b", False),
        ("a", "(b", False),
        ("", "b", False),
    ],
)
def test_texts_are_kept_apart_only_if_they_would_run_together(left, right, needs_space):
    assert template_layout.needs_space(left.encode(), right.encode()) == needs_space


@pytest.mark.parametrize(
    ("text", "bare"),
    [
        ("( a + b )", "a + b"),
        ("(a) + (b)", None),
        ("( { a; })", None),
        ("(a + ...)", None),
        ("(a // b\n)", None),
        ("a + (b)", None),
    ],
)
def test_only_parentheses_around_a_whole_expression_are_shed(text, bare):
    assert template_layout._without_parentheses(text.encode()) == (bare or text).encode()


@pytest.mark.parametrize(
    ("code", "found"),
    [
        (
            "a::b::c + ::d(e.f, p->g) * h<1>",
            [
                ("c", "b", False),
                ("d", "", True),
                ("e", None, False),
                ("p", None, False),
                ("h", None, True),
            ],
        ),
        ("V<int>::x", [("V", None, True), ("x", "", False)]),
    ],
)
def test_a_name_is_looked_up_with_its_qualifier(code, found):
    assert list(names.looked_up(words_of(code))) == found
