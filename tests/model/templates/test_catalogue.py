"""Finding a template's declarations and instantiations, written out or made by macros."""

import pytest

from refactor.model.templates.census import Census
from refactor.syntax.logs.symbols import read_symbol
from refactor.syntax.preprocessor.tokens import spell
from tests.model.support import model_of
from tests.support import table

MACROS = (
    "#define ONE(T, N) template void F<T, N>(); / #define ALL(T) ONE(T, 1) ONE(T, 2) / "
    "#define OTHER(T) template void G<T>(); / #define CALL(T) F<T, 1>()"
)


def census_of(files, registering=()):
    return Census(model_of({"m.h": MACROS, **files}), registering)


@pytest.mark.parametrize(
    ("code", "is_found"),
    **table(
        template=("template <class T, int N> void F();", True),
        instantiation=("int a; template void F<int, 1>();", True),
        abbreviated=("void F(auto x);", True),
        through_two_macros=('#include "m.h" / ALL(int)', True),
        macro_of_another=('#include "m.h" / OTHER(int)', False),
        only_used=("template <class T> void G() { F<T, 1>(); }", False),
        skipped=("#if 0 / template void F<int, 1>(); / #endif", False),
    ),
)
def test_the_entries_near_a_symbol_are_those_of_its_template(code, is_found):
    found = census_of({"a.cc": code}).catalogue.near(read_symbol("void F<char, 1>()"))
    assert {entry.source.path for entry in found} == ({"a.cc"} if is_found else set())


@pytest.mark.parametrize(
    "code",
    [
        "template <class T> void G(); int a = F();",
        "template <class T> void G() { F(); }",
        "template <class T> struct A {} F;",
        "template <class T> void GF(); template <class T> void FG();",
        "int a = b.template get<int>() + F();",
    ],
)
def test_a_file_that_only_uses_a_name_is_not_read(code):
    catalogue = Census(model_of({"a.cc": code})).catalogue
    assert catalogue.near(read_symbol("void F<char>()")) == []
    assert catalogue.in_file.cache_info().currsize == 0


def test_the_macros_that_name_a_template_are_those_that_declare_it():
    assert {d.name for d in census_of({}).catalogue.macros_naming("F")} == {"ONE", "ALL"}


def test_a_files_arguments_are_those_that_it_or_its_macros_spell():
    code = '#include "m.h" / #define WIDE long / #define TWO(T) ALL(T*) / TWO(WIDE) / '
    code += "template <> void F<char, 3>();"
    found = census_of({"a.cc": code}).catalogue.arguments_in("a.cc")
    assert list(map(spell, found)) == ["long*", "1", "2", "WIDE"]


def test_a_member_template_is_found_inside_its_class():
    files = {
        "a.h": "struct A { template <class T = int> void F(T); void F(); "
        "template <class T> void G(); };",
        "b.h": "struct B { template <class T> void F(T); }; template <class T> void F(A);",
    }
    catalogue = census_of(files).catalogue
    found = catalogue.member_templates(read_symbol("void A::F<char>(char)"))
    assert [(e.source.path, e.scope.namespace, e.signature.names) for e in found] == [
        ("a.h", ("A",), ("F",))
    ]
    for text in ("void F<char>(char)", "A::F()"):
        assert not list(catalogue.member_templates(read_symbol(text)))


@pytest.mark.parametrize(
    ("body", "argument", "is_partial"),
    [
        ("template void F<T>(); void f_##T();", "unsigned int", True),
        ("template void F<T>(); void T##_f();", "unsigned int", True),
        ("template void F<T>(); void f_##T();", "int", False),
        ("template void F<int, ##T>();", "unsigned int", False),
    ],
)
def test_a_paste_of_an_argument_of_several_words_is_noticed(body, argument, is_partial):
    entry, *_ = census_of({"a.cc": f"#define M(T...) {body} / M({argument})"}).instances("a.cc")
    assert entry.has_partial_paste == is_partial


def test_a_file_has_instantiations_by_statement_or_call():
    code = (
        '#include "m.h" / ALL(int) / template class A<int>; / template <> void F<char, 1>() {} / '
    )
    code += "#define S(T) template <> void F<T, 1>() {} template <> struct A<T> {}; / S(long)"
    census = census_of({"a.cc": code, "b.cc": "template <class T> void F() { CALL(T); }"})
    assert census.paths_among(["a.cc", "b.cc"]) == ["a.cc"]
    assert [[e.template for e in group] for group in census.by_origin("a.cc")] == [
        ["F", "F"],
        ["A"],
        ["F"],
    ]
    specialized = census.specializations_among(["a.cc", "b.cc"])
    assert [spell(t.text for t in e.signature.path[-1].arguments[0]) for e in specialized] == [
        "char",
        "long",
    ]


def test_a_registration_is_not_expanded():
    files = {"a.cc": '#include "m.h" / ALL(int)', "b.cc": '#include "m.h" / ONE(int, 1)'}
    census = census_of(files, registering=["ALL"])
    assert census.paths_among(list(files)) == ["b.cc"]
    assert (census.instances("a.cc"), len(census.instances("b.cc"))) == ([], 1)
