"""What a template argument means at a place, and how like a symbol's it is."""

import pytest

from refactor.model.templates.census import Census
from refactor.model.templates.meanings import Likeness, Viewpoint, type_of_literal, without_name
from refactor.syntax.preprocessor.tokens import words_of
from tests.model.support import model_of, place_of

CODE = (
    "struct P {}; / namespace n { struct P {}; struct Q {}; } / using real = float; / "
    "constexpr int kTwo = 2; / #define FOUR (2 * kTwo) / #define REAL real / int HERE;"
)


def split(text):
    return tuple(words_of(text))


def viewpoint(code=CODE, marker="HERE"):
    project = model_of({"a.cc": code})
    _, offset = place_of(project, "a.cc", marker)
    return Viewpoint(Census(project).names_in("a.cc"), (), offset)


@pytest.mark.parametrize(
    ("demangled", "spelled", "likeness"),
    [
        ("float", "real", "IDENTICAL"),
        ("float*", "REAL*", "IDENTICAL"),
        ("4", "FOUR", "IDENTICAL"),
        ("4", "kTwo", "DIFFERENT"),
        ("float", "kTwo", "DIFFERENT"),
        ("4", "kOutside", "IN_DOUBT"),
        ("float", "double", "DIFFERENT"),
        ("float", "const float", "DIFFERENT"),
        ("float", "scalar_t", "IN_DOUBT"),
        ("float", "Outside", "DIFFERENT"),
        ("P", "n::P", "DIFFERENT"),
        ("n::P", "P", "DIFFERENT"),
        ("n::Q", "Q", "IN_DOUBT"),
        ("std::vector<float, std::allocator<float>>", "std::vector<real>", "SAME"),
    ],
)
def test_an_argument_is_compared_by_its_meaning(demangled, spelled, likeness):
    assert viewpoint().argument_likeness(split(demangled), split(spelled)).name == likeness


@pytest.mark.parametrize(
    ("demangled", "spelled", "strictly", "leniently"),
    [
        ("float", "const real x", "SAME", "SAME"),
        ("float", "Outside x", "DIFFERENT", "IN_DOUBT"),
        ("float", "P x", "DIFFERENT", "DIFFERENT"),
        ("float const*", "float* x", "DIFFERENT", "DIFFERENT"),
    ],
)
def test_a_parameter_is_compared_without_its_name_and_const(
    demangled, spelled, strictly, leniently
):
    found = (
        viewpoint().parameter_likeness(split(demangled), split(spelled), is_strict=is_strict).name
        for is_strict in (True, False)
    )
    assert tuple(found) == (strictly, leniently)


def test_likenesses_are_ordered_by_how_sure_they_are():
    assert Likeness.DIFFERENT < Likeness.IN_DOUBT < Likeness.SAME < Likeness.IDENTICAL


@pytest.mark.parametrize(
    ("marker", "meaning"), [("int A", "T"), ("int B", "char"), ("int C", "long")]
)
def test_a_name_means_what_the_lines_above_make_of_it(marker, meaning):
    code = "int A; / #define T char / int B; / #undef T / #define T long / int C;"
    scope = viewpoint(code, marker)
    assert scope.meaning(("T",)) == (meaning,)


@pytest.mark.parametrize(
    ("literal", "its_type"),
    [
        ("2", "int"),
        ("-2", "int"),
        ("2UL", "unsigned long int"),
        ("(short)2", "short"),
        ("(unsigned char)2", "unsigned char"),
        ("(2)", None),
        ("static_cast<n::E>(2)", "n::E"),
        ("true", "bool"),
        ("'a'", "char"),
        ("kTwo", None),
    ],
)
def test_a_literal_has_a_type(literal, its_type):
    assert type_of_literal(split(literal)) == (its_type and split(its_type))


@pytest.mark.parametrize(("parameter", "its_type"), [("const T* x", "const T*"), ("...", "...")])
def test_a_parameter_loses_its_name(parameter, its_type):
    assert without_name(split(parameter)) == split(its_type)
