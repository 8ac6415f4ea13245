"""What a macro can be at a place, and what `--assume` then says of a file."""

import pytest

from refactor.model.assumptions import Assumptions
from refactor.model.expansions import Variant
from refactor.model.macro_ranges import range_of
from refactor.syntax.preprocessor.tokens import words_of
from tests.model.support import model_of, place_of
from tests.support import table

USE = "int HERE;"
FLAG = "add_compile_definitions(V=3)"
ONE_TARGET = "add_library(a a.cc) / target_compile_definitions(a {})"


@pytest.mark.parametrize(
    ("cmake", "is_defined"),
    **table(
        for_all=(FLAG, True),
        as_a_flag=("add_definitions(-DV=3)", True),
        before_a_folder=(f"{FLAG} / add_subdirectory(b)", True),
        after_a_folder=(f"add_subdirectory(b) / {FLAG}", False),
        in_a_test=(f"if(A) / {FLAG} / endif()", False),
        before_a_test=(f"{FLAG} / if(A) / endif()", True),
        after_a_test=(f"if(A) / endif() / {FLAG}", True),
        generator_expression=("add_compile_definitions(A $<$<CONFIG:Debug>:V=3>)", False),
        beside_a_generator_expression=("add_compile_definitions($<$<CONFIG:Debug>:A> V=3)", True),
        only_target=(ONE_TARGET.format("PRIVATE V=3"), True),
        for_its_users=(ONE_TARGET.format("PRIVATE A INTERFACE V=3"), False),
        for_itself_too=(ONE_TARGET.format("INTERFACE A PUBLIC V=3 INTERFACE B"), True),
        one_of_two_targets=("add_executable(b b.cc) / " + ONE_TARGET.format("PUBLIC V=3"), False),
        target_and_folder=(ONE_TARGET.format("PUBLIC V=3") + " / add_subdirectory(b)", False),
        no_target=("target_compile_definitions(a PUBLIC V=3)", False),
        in_a_variable=('set(CMAKE_CXX_FLAGS_DEBUG "-DV=3")', False),
    ),
)
def test_cmake_defines_a_macro_for_every_unit_only_under_no_condition(cmake, is_defined):
    project = model_of({"CMakeLists.txt": cmake, "a.cc": USE})
    assert range_of(project, "V").is_always_defined(*place_of(project, "a.cc")) == is_defined


REQUIRED = "#ifndef V / #error no V / #endif"
INCLUDE = '#include "v.h"'


@pytest.mark.parametrize(
    ("name", "files", "is_defined"),
    **table(
        nothing=("V", {"a.h": USE}, False),
        flag_of_a_module=("V", {"a.h": USE, "flags.cmake": FLAG}, False),
        flag_of_its_folder=("V", {"s/a.h": USE, "s/CMakeLists.txt": FLAG}, True),
        flag_of_another_folder=("V", {"s2/a.h": USE, "s/CMakeLists.txt": FLAG}, False),
        read_from_another_folder=(
            "V",
            {"s/a.h": USE, "s/CMakeLists.txt": FLAG, "b.cc": '#include "s/a.h"'},
            False,
        ),
        flag_that_is_asked_for=(
            "V",
            {"a.h": USE, "CMakeLists.txt": FLAG, "b.cc": "#ifdef V / #endif"},
            False,
        ),
        flag_that_is_compared=(
            "V",
            {"a.h": USE, "CMakeLists.txt": FLAG, "b.cc": "#if V > 2 / #endif"},
            True,
        ),
        name_in_small_letters=("version", {"a.cc": USE}, False),
        directive=("V", {"a.h": f"#define V 3 / {USE}"}, True),
        required=("V", {"a.h": f"{REQUIRED} / int b; / {USE}"}, True),
        required_by_value=("V", {"a.h": f"#if V < 2 / #error old / #endif / {USE}"}, True),
        required_in_some_builds=("V", {"a.h": f"#if A / {REQUIRED} / #endif / {USE}"}, False),
        another_error=("V", {"a.h": f"#if V > 2 / #error new / #endif / {USE}"}, False),
        required_by_a_header=("V", {"a.h": f"{INCLUDE} / {USE}", "v.h": REQUIRED}, True),
        header_comes_later=("V", {"a.h": f"{USE} / {INCLUDE}", "v.h": REQUIRED}, False),
        header_in_some_builds=(
            "V",
            {"a.h": f"#if A / {INCLUDE} / #endif / {USE}", "v.h": REQUIRED},
            False,
        ),
        in_the_same_builds=(
            "V",
            {"a.h": f"#if A / {INCLUDE} / #endif / #if A / {USE} / #endif", "v.h": REQUIRED},
            True,
        ),
        toolkit_header=(
            "CUDA_VERSION",
            {"a.h": f"{INCLUDE} / {USE}", "v.h": "#include <cuda.h>"},
            True,
        ),
        toolkit_in_some_builds=(
            "CUDA_VERSION",
            {"a.h": f"{INCLUDE} / {USE}", "v.h": "#if A / #include <cuda.h> / #endif"},
            False,
        ),
        own_header_of_that_name=(
            "CUDA_VERSION",
            {"a.h": f'#include "cuda.h" / {USE}', "cuda.h": ""},
            False,
        ),
        every_includer=(
            "CUDA_VERSION",
            {"a.h": USE, "b.cc": '#include <cuda.h> / #include "a.h"'},
            True,
        ),
        one_includer=(
            "CUDA_VERSION",
            {"a.h": USE, "b.cc": '#include <cuda.h> / #include "a.h"', "c.cc": '#include "a.h"'},
            False,
        ),
        cycle=("CUDA_VERSION", {"a.h": f"{INCLUDE} / {USE}", "v.h": '#include "a.h"'}, False),
        from_nvcc=("CUDART_VERSION", {"a.cu": USE}, True),
        or_from_hipcc=("CUDART_VERSION", {"a.cu": USE, "Makefile": "CXX = hipcc"}, False),
        hipcc_in_a_comment=("CUDART_VERSION", {"a.cu": f"{USE}  // no hipcc"}, True),
        one_pass=(
            "__CUDA_ARCH__",
            {"a.cu": f"#ifndef __CUDA_ARCH__ / #error / #endif / {USE}"},
            False,
        ),
        cpp_source=("__cplusplus", {"a.cc": USE, "b.c": ""}, True),
        c_source=("__cplusplus", {"a.c": f"namespace n {{ {USE} }}"}, False),
        header_of_cpp=("__cplusplus", {"a.h": USE, "b.cc": '#include "a.h"'}, True),
        header_of_c=("__cplusplus", {"a.h": USE, "b.c": '#include "a.h"'}, False),
        header_for_c=("__cplusplus", {"a.h": f'extern "C" {USE}', "b.cc": '#include "a.h"'}, False),
        header_with_cpp=("__cplusplus", {"a.h": f"class A; / {USE}", "b.c": ""}, True),
        header_with_a_namespace=(
            "__cplusplus",
            {"a.h": f"namespace n {{ {USE} }}", "b.c": ""},
            True,
        ),
        header_with_some_cpp=(
            "__cplusplus",
            {"a.h": f"#ifdef __cplusplus / class A; / #endif / {USE}", "b.c": '#include "a.h"'},
            False,
        ),
    ),
)
def test_a_macro_is_always_defined_only_where_something_shows_it(name, files, is_defined):
    project = model_of(files)
    place = place_of(project, next(iter(files)))
    assert range_of(project, name).is_always_defined(*place) == is_defined


@pytest.mark.parametrize(
    ("files", "is_unsettled"),
    **table(
        defined=({"a.h": f"#define V 1 / {USE} / #undef V"}, False),
        before=({"a.h": f"{USE} / #define V 1"}, True),
        undefined=({"a.h": f"#define V 1 / #undef V / {USE}"}, True),
        by_an_includer=({"a.h": USE, "b.cc": '#undef V / #include "a.h"'}, True),
        in_another_unit=(
            {"a.h": USE, "b.cc": "#undef V", "c.cc": '#include "a.h" / int a = V;'},
            False,
        ),
    ),
)
def test_a_macro_is_unsettled_before_its_definition_and_after_an_undef(files, is_unsettled):
    project = model_of(files)
    assert range_of(project, "V").is_unsettled(*place_of(project, "a.h")) == is_unsettled


@pytest.mark.parametrize(
    ("values", "is_bounded"),
    [
        (["0", "2147483647"], True),
        (["2147483648"], False),
        (["3", "-1"], False),
        (["3", "3u"], False),
        (["3", "OTHER"], False),
        ([], False),
    ],
)
def test_a_macro_that_is_always_a_small_number_has_bounds(values, is_bounded):
    project = model_of({f"{n}.h": f"#define V {value}" for n, value in enumerate(values)})
    bounds = [branch.test for branch in range_of(project, "V").known_values]
    assert bounds == (["V > -1", "V <= 2147483647"] if is_bounded else [])


def test_the_parts_of_a_version_are_defined_together():
    tests = [
        b.test for b in Assumptions(model_of({}), ["A"]).known_values(["__GLIBC_MINOR__", "A"])
    ]
    assert tests == [
        "__GLIBC_MINOR__ > -1",
        "__GLIBC_MINOR__ <= 2147483647",
        "defined(__GLIBC_MINOR__) == defined(__GLIBC__)",
        "__GLIBC__ > -1",
        "__GLIBC__ <= 2147483647",
    ]


TEST = "#if V > 2 / #endif"
MSVC = "#if __cplusplus > 2 || _MSC_VER / #endif"
AS_CPP98 = " || defined(_MSC_VER) && __cplusplus == 199711L && (_MSVC_LANG>3)"


@pytest.mark.parametrize(
    ("assumed", "files", "tests"),
    **table(
        may_lack=("V>3", {"a.cc": TEST}, ["(V>3) || !defined(V)"]),
        has=("V>3", {"a.cc": f"#define V 4 / {TEST}"}, ["(V>3)"]),
        has_it_at_its_tests=(
            "V>3",
            {"a.cc": f"#define V 4 / {TEST} / #undef V / {TEST}"},
            ["(V>3)"],
        ),
        asks=("V>3", {"a.cc": f"{REQUIRED} / {TEST}"}, ["(V>3) || !defined(V)"]),
        has_a_default=("V>3", {"a.cc": f"#ifndef V / #define V 4 / #endif / {TEST}"}, ["(V>3)"]),
        a_macro_asks=(
            "V>3",
            {"a.cc": f"#define V 4 / {TEST}", "b.h": "#define NEW (defined(V) && V > 5)"},
            ["(V>3) || !defined(V)"],
        ),
        stated=("(defined(V) && V>3)", {"a.cc": TEST}, ["(defined(V))", "(V>3)"]),
        two_names=("W>V", {"a.cc": TEST}, ["(W>V) || !defined(V) && !defined(W)"]),
        operator=("__has_include(<a>)", {"a.cc": TEST}, ["(__has_include(<a>))"]),
        imitated=(
            "__GNUG__>5",
            {"a.cc": ""},
            ["(__GNUG__>5) || !defined(__GNUG__) || defined(__clang__) && __GNUG__ == 4"],
        ),
        packed=(
            "V>P(1,2)+P(3,4)",
            {"a.cc": f"#define P(a, b) (a * 10 + b) / #define V 99 / {TEST}"},
            ["(V>12+34)"],
        ),
        standard=(
            "__cplusplus>3",
            {"a.cc": "#if __cplusplus > 2 / #endif / #if _MSC_VER / #endif"},
            ["(__cplusplus>3)"],
        ),
        knows_msvc=(
            "__cplusplus>3",
            {"a.cc": MSVC, "a.md": "/Zc:__cplusplus"},
            [f"(__cplusplus>3){AS_CPP98}"],
        ),
        msvc_has_its_flag=(
            "__cplusplus>3",
            {"a.cc": MSVC, "Makefile": "F = /Zc:__cplusplus"},
            ["(__cplusplus>3)"],
        ),
    ),
)
def test_an_assumption_allows_for_the_builds_that_a_file_does(assumed, files, tests):
    project = model_of(files)
    found = Assumptions(project, [assumed]).in_file(project.source("a.cc"))
    assert [branch.test for branch in found] == tests


@pytest.mark.parametrize(
    ("macros", "test", "expanded"),
    **table(
        through_a_macro=("#define NEW(n) V > n", "A && NEW(2) && B", "A && V > 2 && B"),
        constant=("#define V 9 / #define LEAST 2", "V > LEAST || LEAST", "V > 2 || LEAST"),
        default=("#ifndef LEAST / #define LEAST 2 / #endif", "V > LEAST", "V > LEAST"),
        in_some_builds=("#if A / #define LEAST 2 / #endif", "V > LEAST", "V > LEAST"),
        called_in_some_builds=("#if A / #define P(n) n / #endif", "V > P(2)", "V > 2"),
        default_for_a_call=("#ifndef P / #define P(n) n / #endif", "V > P(2)", "V > 2"),
        outside=("", "V > SDK(2)", "V > 2"),
        unrelated=("#define LEAST 2", "W > LEAST", "W > LEAST"),
    ),
)
def test_the_macros_beside_an_assumed_name_are_expanded(macros, test, expanded):
    project = model_of({"a.cc": f"int a; / {macros} / {USE}"}, outside={"s.h": "#define SDK(n) n"})
    found = Assumptions(project, ["V>3"]).expanded(test, *place_of(project, "a.cc"), Variant({}))
    assert words_of(found) == words_of(expanded)


def test_an_unknown_call_beside_an_assumed_name_is_named():
    project = model_of({"a.cc": USE})
    test = "V > SDK(2) && W > OTHER(2)"
    assert Assumptions(project, ["V>3"]).unknown_calls(test, *place_of(project, "a.cc")) == ["SDK"]
