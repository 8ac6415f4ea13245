"""Which declarations are one thing, and which of them a unit cannot have both."""

from itertools import pairwise

import pytest

from refactor.model.templates.census import Census
from refactor.model.templates.entries import result_type
from refactor.model.templates.meanings import Viewpoint
from refactor.syntax.cpp.outline import outline
from refactor.syntax.preprocessor.conditions import spelled_condition
from refactor.syntax.preprocessor.lexemes import lexemes
from refactor.syntax.preprocessor.tokens import words_of
from tests.model.support import model_of
from tests.support import table


def declared(code):
    """Read each declaration after the aliases as an entry, template or not."""
    project = model_of({"a.cc": f"using real = float; / {code}"})
    census, source = Census(project), project.source("a.cc")
    return [
        entry
        for item in outline(source)[1:]
        for entry in census.catalogue.expanded(
            lexemes(source.data, item.tokens),
            Viewpoint(census.names_in("a.cc"), item.namespace, item.start),
            item,
        )
    ]


@pytest.mark.parametrize(
    ("code", "clashes"),
    **table(
        alias=("template void F<real>(real); template void F<float>(float x);", True),
        another_argument=("template void F<int, 1>(); template void F<int, 2>();", False),
        another_name=("template void F<int>(); template void G<int>();", False),
        an_overload=("template void F<int>(int); template void F<int>(int*);", False),
        deduced=("template void F(int); template void F<int>(int);", True),
        deduced_from_the_result=("template int F(); template char F<char>();", False),
        qualified_with_other_results=("template A n::F<int>(); template B n::F<int>();", True),
        trailing_result=("template auto F(int) -> real; template float F<int>(int);", True),
        another_trailing_result=("template auto F() -> char; template int F<int>();", False),
        with_an_attribute=("template __attribute__((cold)) int F(); template int F<int>();", True),
        spelled_with_other_results=("template size F<int>(); template long F<int>();", True),
        some_arguments=("template void F<int>(char); template void F<int, char>(char);", True),
        class_and_member=("template void A<real>::F(); template class A<float>;", True),
        qualified_class=("template class n::A<int>; template void A<int>::F<char>();", True),
        member_of_another=("template class A<int>; template void A<char>::F();", False),
        class_with_no_arguments=("class A {}; template void A::F<int>();", False),
        members=("template void n::A<int>::F(); template void A<int>::F();", True),
        members_of_two=("template void n::A<char>::F(); template void A<int>::F();", False),
        one_namespace=(
            "namespace lib { template void F<int>(); } namespace lib { template void F<int>(); }",
            True,
        ),
        two_namespaces=(
            "namespace a { template void F<int>(); } namespace b { template void F<int>(); }",
            False,
        ),
        two_the_other_way=(
            "namespace b { template void F<int>(); } namespace a { template void F<int>(); }",
            False,
        ),
        inner_namespace=(
            "namespace a { template void F<int>(); namespace v { template void F<int>(); } }",
            True,
        ),
        qualified=(
            "namespace a { template void F<int>(); } namespace b { template void a::F<int>(); }",
            True,
        ),
        c_functions=(
            'namespace a { extern "C" void f(int) {} } namespace b { extern "C" void f() {} }',
            True,
        ),
        two_c_functions=('extern "C" void f() {} extern "C" void g() {}', False),
        one_c_function=('extern "C" void f(int) {} void f() {}', False),
    ),
)
def test_a_unit_cannot_have_one_thing_twice(code, clashes):
    first, second = declared(code)
    assert first.clashes_with(second) == second.clashes_with(first) == clashes


@pytest.mark.parametrize(
    ("other", "is_same"),
    [
        ("template void F<real, 1 + 1>(real x);", True),
        ("extern template void F<float, 2>(float);", False),
        ("template void F<float, 2>(int);", False),
        ("template void G<float, 2>(float);", False),
    ],
)
def test_entries_are_the_same_by_what_their_words_mean(other, is_same):
    first, second = declared(f"template void F<float, 2>(float); {other}")
    assert first.is_same_as(second) == second.is_same_as(first) == is_same


@pytest.mark.parametrize(
    ("code", "template", "defines"),
    [
        ("template void n::A<int>::F<char>();", "A", True),
        ("extern template class A<int>;", "A", False),
        ("template void n::m::F(int);", "F", True),
        ("template <> void F<int>();", "F", True),
        ("template <class T> void F(T) {}", "F", False),
        ("void F() {}", "F", True),
        ("void F();", "F", False),
    ],
)
def test_an_entry_names_its_template_and_says_if_it_defines(code, template, defines):
    (entry,) = declared(code)
    assert (entry.template, entry.defines) == (template, defines)


def test_an_entry_needs_its_own_tests_and_those_that_choose_its_macro():
    macros = "#if A / #define M(T) template void F<T>(); template void G<T>() / #else / "
    macros += "#define M(T) template void F<T>(); / #endif"
    in_both, in_one = declared(f"{macros} / #if B / M(int) / #endif")
    assert [spelled_condition(e.full_condition) for e in (in_both, in_one)] == ["B", "B && A"]
    assert (in_both.is_closed, in_one.is_closed, in_one.macros) == (True, False, ["M"])


@pytest.mark.parametrize(
    ("head", "result"),
    [
        ('inline __attribute__((visibility("default"))) const A*', "const A*"),
        ("__host__ __device__ V<int> __declspec(dllexport)", "V<int>"),
        ("function<void(int)>", "function<void(int)>"),
    ],
)
def test_a_result_type_has_no_attributes(head, result):
    assert result_type(tuple(words_of(head))) == tuple(words_of(result))


@pytest.mark.parametrize(
    ("macros", "condition"),
    [
        ("#if A / #define M template void F<int>(); / #else / #define M / #endif / M", "A"),
        ("#if A / #define M(T) template void F<T>(); / #endif / M(int)", "A"),
        ("#if A / #define T int / #endif / template void F<T>();", ""),
    ],
)
def test_a_macro_decides_what_is_made_if_it_has_parameters_or_rivals(macros, condition):
    (entry,) = declared(macros)
    assert spelled_condition(entry.variant_condition) == condition


def test_what_a_macro_makes_keeps_its_spaces():
    (entry,) = declared("#define M(T) template void F<T>(T *a, T* b); / M(int)")
    gaps = [[b.start - a.end for a, b in pairwise(tokens)] for tokens in entry.signature.parameters]
    assert gaps == [[1, 0], [0, 1]]
