"""A condition with some known names keeps the spelling of the rest."""

import pytest

from refactor.syntax.preprocessor.expressions import expression_of
from refactor.syntax.preprocessor.simplifier import Knowledge, simplified, substituted

VALUES = {"ON": b"1", "OFF": b"0", "SEVEN": b"7", "YES": b"true", "ALIAS": b"B"}


def knowledge(**options):
    def text_for(leaf):
        return b"1" if leaf.operator == "defined" else VALUES[leaf.text]

    return Knowledge(VALUES, text_for, **options)


@pytest.mark.parametrize(
    ("test", "result"),
    [
        ("ON", True),
        ("!defined(OFF)", False),
        ("ON  &&  A", b"A"),
        ("A && ON", b"A"),
        ("OFF && A", False),
        ("A && OFF", False),
        ("OFF || A", b"A"),
        ("A || OFF", b"A"),
        ("ON || A", True),
        ("A || ON", True),
        ("!(A || ON)", False),
        ("!(A && OFF)", True),
        ("(A && OFF)", False),
        ("A  ||  (B && ON)", b"A  ||  B"),
        ("A || (ON && B > 2)", b"A || (B > 2)"),
        ("(ALIAS) || A", b"(B) || A"),
        ("(A) && ON && !!B", b"(A) && !!B"),
        ("!(!A && ON)", b"A"),
        ("!(A && ON)", b"!A"),
        ("! ( A || ALIAS )", b"! ( A || B )"),
        ("ON ? A : B", b"A"),
        ("OFF ? A : B", b"B"),
        ("A ? SEVEN : B", b"A ? 7 : B"),
        ("A + SEVEN > SEVEN * B", b"A + 7 > 7 * B"),
        ("YES && A", b"true && A"),
        ("1 && A", b"1 && A"),
    ],
)
def test_what_is_decided_is_dropped(test, result):
    assert simplified(test.encode(), expression_of(test), knowledge()) == result


def test_true_has_a_value_only_in_cpp():
    assert simplified(b"YES && A", expression_of("YES && A"), knowledge(is_cpp=True)) == b"A"


def test_values_can_be_put_in_without_simplifying():
    test = "ON && defined OFF || A"
    assert substituted(test.encode(), expression_of(test), knowledge()) == b"1 && 1 || A"
