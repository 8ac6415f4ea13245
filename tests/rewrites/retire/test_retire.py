"""What retiring a macro makes of code and of build files."""

import pytest

from tests.support import table

ALWAYS, NEVER = ("--always-defined", "GONE"), ("--never-defined", "GONE")


@pytest.mark.parametrize(
    ("options", "before", "after"),
    **table(
        dead_branch=(NEVER, "a;\n\n#ifdef GONE\nb;\n#endif  // GONE\n\nc;\n", "a;\n\nc;\n"),
        else_stays=(NEVER, "#if GONE\na;\n#else\nb;\n#endif\n", "b;\n"),
        elif_leads=(NEVER, "#ifdef GONE\na;\n#elif B\nb;\n#endif\n", "#if B\nb;\n#endif\n"),
        elifdef=(
            ALWAYS,
            "#if A\na;\n#elifdef GONE\nb;\n#else\nc;\n#endif\n",
            "#if A\na;\n#else\nb;\n#endif\n",
        ),
        spelling_stays=(
            ALWAYS,
            "#if defined A && \\\n    defined(GONE)\na;\n#endif\n",
            "#if defined A\na;\n#endif\n",
        ),
        value=(
            ("--always-defined", "GONE=3"),
            "#if GONE > 2 ? B : C\nint a[GONE];\n#endif\n",
            "#if B\nint a[3];\n#endif\n",
        ),
        others_untouched=(
            NEVER,
            "#if 0\na;\n#endif\n#ifdef GONE\n#endif\n",
            "#if 0\na;\n#endif\n",
        ),
        directives_move_out=(
            ALWAYS,
            "#if GONE\n#  if GONE\n#    if B\n#      error\n#    endif\n#  endif\n#endif\n",
            "#if B\n#  error\n#endif\n",
        ),
        no_blank_before_brace=(NEVER, "{\n  a;\n\n#ifdef GONE\n  b;\n#endif\n}\n", "{\n  a;\n}\n"),
        unused_with_comment=(NEVER, "a;\n\n// Does it.\n#define GONE(x) x\n\nb;\n", "a;\n\nb;\n"),
        as_saved_on_windows=(NEVER, "\ufeff#ifdef GONE\r\na;\r\n#endif\r\nb;", "\ufeffb;"),
        family=(("--never-defined", "G_*"), "#if G_A || G_B\na;\n#endif\nb;\n", "b;\n"),
        replace_with_its_conditional=(
            ("--replace", "GONE=noexcept"),
            "#if X\n#define GONE noexcept\n#else\n#define GONE\n#endif\nvoid f() GONE;\n",
            "void f() noexcept;\n",
        ),
        replace_by_nothing=(
            ("--replace", "GONE(x)="),
            "#define GONE(x)\nvoid f() {\n  GONE(1);\n  if (a) GONE(2);\n}\n",
            "void f() {\n  if (a);\n}\n",
        ),
        lines_inside_a_macro=(
            ("--replace", "GONE(T)=T() = delete;\nT(T&&) = delete"),
            "#define GONE(T)\n#define M(U) \\\n  GONE(U);\n",
            "#define M(U) \\\n  U() = delete; \\\n  U(U&&) = delete;\n",
        ),
        members_inside_a_macro=(
            ("--replace", "GONE(T)=T();\n~T()"),
            "#define GONE(T)\n#define M(U) \\\n  GONE(U);\nstruct A { M(A) };\n",
            "#define M(U) \\\n  U(); \\\n  ~U();\nstruct A { M(A) };\n",
        ),
        would_take_the_else=(
            ("--replace", "GONE(x)=if (x) g()"),
            "#define GONE(x) h(x)\nvoid f() { if (a) GONE(b); else g(); }\n",
            "void f() { if (a) { if (b) g(); } else g(); }\n",
        ),
        two_statements=(
            ("--replace", "GONE(x)=g(x); h()"),
            "#define GONE(x) h(x)\nvoid f() { for (;;) GONE(b); }\n",
            "void f() { for (;;) { g(b); h(); } }\n",
        ),
        inline_operators=(
            ("--inline", "GONE"),
            '#define GONE(a, ...) f(#a, a##_x, __VA_ARGS__)\nint i = GONE(q, "s", 2);\n',
            'int i = f("q", q_x, "s", 2);\n',
        ),
        still_one_operand=(
            ("--replace", "GONE(a, b)=a + b"),
            "#define GONE(a, b) ((a) + (b))\nint i = 2 * GONE(3, 4), j = GONE(5, 6);\n",
            "int i = 2 * (3 + 4), j = 5 + 6;\n",
        ),
        only_made_a_string=(
            ("--inline", "GONE"),
            "#define GONE 3\n#define Q(...) #__VA_ARGS__\nauto s = Q(a, GONE);\n",
            "#define Q(...) #__VA_ARGS__\nauto s = Q(a, GONE);\n",
        ),
        definitions_kept=(
            ("--inline", "GONE", "--keep-definitions"),
            "#define GONE 4\nint i = GONE;\n",
            "#define GONE 4\nint i = 4;\n",
        ),
        with_a_rename=(
            (*NEVER, "--rename", "OLD_A=NEW_A"),
            "#ifdef GONE\n#define OLD_A 1\n#else\n#define OLD_A 2\n#endif\n",
            "#define NEW_A 2\n",
        ),
    ),
)
def test_code(project, options, before, after):
    project.write({"a.h": before}).apply(*options)
    assert project.read("a.h") == after


@pytest.mark.parametrize(
    ("path", "before", "after"),
    **table(
        command=("CMakeLists.txt", "project(a)\nadd_definitions(-DGONE)\n", "project(a)\n"),
        flag=("CMakeLists.txt", "add_definitions(-DA -DGONE=1)\n", "add_definitions(-DA)\n"),
        make=("Makefile", "CFLAGS = -DGONE -O2\n", "CFLAGS = -O2\n"),
        template=("config.h.in", "#cmakedefine A\n#cmakedefine GONE\n", "#cmakedefine A\n"),
    ),
)
def test_build_files(project, path, before, after):
    project.write({path: before, "a.h": "#ifdef GONE\na;\n#endif\n"}).apply(*ALWAYS)
    assert project.read(path) == after


@pytest.mark.parametrize(
    ("options", "text", "said"),
    **table(
        unbalanced=(NEVER, "a;\n#ifdef GONE\nb;\n", "a.h:2"),
        use_without_value=(NEVER, "#ifdef GONE\n#endif\nint a = GONE;\n", "a.h:3"),
        definitions_differ=(
            ("--inline", "GONE"),
            "#if A\n#define GONE 1\n#else\n#define GONE 2\n#endif\nint a = GONE;\n",
            "--replace",
        ),
        defined_in_some_builds=(
            ("--inline", "GONE"),
            "#ifdef W\n#define GONE 1\n#endif\n#if GONE\n#endif\n",
            "a.h:4",
        ),
        after_undef=(("--inline", "GONE"), "#define GONE x\n#undef GONE\nint GONE = 2;\n", "a.h:3"),
        before_define=(("--inline", "GONE"), "int GONE;\n#define GONE x\n", "a.h:1"),
        enumerator=(("--replace", "GONE=1"), "enum { OFF, GONE };\n", "a.h:1"),
        nothing_to_inline=(("--inline", "GONE"), "int a = GONE;\n", "GONE"),
    ),
)
def test_refusals(project, options, text, said):
    assert said in project.write({"a.h": text}).refuses(*options).text


@pytest.mark.parametrize(
    ("files", "said"),
    **table(
        empty_file=({"b.h": "#ifdef GONE\nb;\n#endif\n"}, "nothing in the file"),
        option=({"CMakeLists.txt": 'option(IS_GONE "" OFF)\n'}, "no effect"),
        prose=({"README.md": "Set IS_GONE to go faster.\n"}, "README.md:1"),
        zero_is_defined=(
            {"b.h": "b;\n#define IS_GONE 0\n#ifdef IS_GONE\nc;\n#endif\n"},
            "every build",
        ),
        bare_error=({"b.h": "b;\n#ifndef IS_GONE\n#error no\n#endif\n"}, "#error that"),
        label=({"b.h": "class B {\n int b;\n public:\n#if GONE\n int c;\n#endif\n};\n"}, "label"),
    ),
)
def test_what_a_person_must_finish(project, files, said):
    project.write({"a.h": "a;\n#if GONE || IS_GONE\nb;\n#endif\n"} | files)
    assert said in project.refuses(*NEVER, "--never-defined", "IS_GONE", "--strict").text


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("CMakeLists.txt", "set_target_properties(a PROPERTIES COMPILE_DEFINITIONS IS_GONE)"),
        ("CMakeLists.txt", "set_source_files_properties(a.c PROPERTIES COMPILE_FLAGS -DIS_GONE)"),
        ("CMakeLists.txt", 'string(REPLACE "-DIS_GONE" "" F "${F}")'),
        ("CMakeLists.txt", 'if(F STREQUAL "-DIS_GONE")\nendif()'),
        ("CMakeLists.txt", "check_c_compiler_flag(-DIS_GONE HAS)"),
        ("a.sh", "grep -q -- -DIS_GONE log"),
        ("a.sh", '[ "$1" = -DIS_GONE ]'),
        ("Makefile", "F = $(filter-out -DIS_GONE ,$(G))"),
        ("a.py", 'flag = "-DIS_GONE"'),
        ("meson.build", "flag = '-DIS_GONE'"),
    ],
)
def test_a_flag_that_is_no_item_of_a_list_stays(project, path, text):
    project.write({path: f"{text}\n", "a.h": "a;\n#ifdef IS_GONE\nb;\n#endif\n"})
    assert f"{path}:1" in project.apply("--never-defined", "IS_GONE").text
    assert project.read(path) == f"{text}\n"


@pytest.mark.parametrize(
    "code",
    [
        *("(LOG(a), 1);", 'LOG(a) << "b";', "b = LOG(a);", "b && LOG(a);", "b ? LOG(a) : c();"),
        *("if (LOG(a)) b();", "g(LOG(a), 2);", "g(1, LOG(a));", "LOG(a).flush();", "(void)LOG(a);"),
        *("int b[] = {1, LOG(a), 3};", "if (b) LOG(a) << c;", "b = (LOG(a));", "b ? c() : LOG(a);"),
    ],
)
def test_an_operand_cannot_be_replaced_by_nothing(project, code):
    project.write({"a.h": f"#define LOG(x) log(x)\nvoid f() {{ {code} }}\n"})
    assert "operand" in project.refuses("--replace", "LOG(x)=").text


@pytest.mark.parametrize(
    "code",
    [
        *("void f(int* ATTR, int& ATTR);", "int a ATTR = 1, b ATTR;", "DECLARE(ATTR, a, ATTR);"),
        *("auto f() ATTR -> int;", "struct A { ATTR ~A() ATTR = default; } ATTR, b;", "g(ATTR);"),
        *("void f() { switch (a) { case 1: ATTR; } for (ATTR;;) return ATTR; }", "a = ATTR b;"),
        *("void f(A&& ATTR);", "int a[] = {1, ATTR};", "#define REST ATTR, b"),
        "#define PURE ATTR = 0",
    ],
)
def test_what_is_no_operand_can(project, code):
    project.write({"a.h": f"#define ATTR x\n{code}\n"}).run("apply", "--replace", "ATTR=")
    assert project.read("a.h").replace(" ", "") == f"{code}\n".replace("ATTR", "").replace(" ", "")


def test_a_use_that_no_build_compiles_is_left_with_a_warning(project):
    dead = "#if 0\nint b = GONE;\n#endif\n#if 1\n#else\nint c = GONE;\n#endif\n"
    run = project.write({"a.h": f"a;\n#ifdef GONE\nb;\n#endif\n{dead}"}).apply(*NEVER)
    assert (project.read("a.h"), "no build compiles" in run.text) == (f"a;\n{dead}", True)


def test_a_value_from_the_build_is_not_taken_for_one(project):
    project.write({"Makefile": "CFLAGS = -DGONE=2\n", "a.h": "#if GONE == 2\na;\n#endif\n"})
    assert "GONE=VALUE" in project.refuses(*ALWAYS).text
    project.apply("--always-defined", "GONE=2")
    assert project.read("a.h") == "a;\n"


def test_a_string_that_changes_is_named(project):
    project.write({"a.h": "#define GONE 3\n#define B(x) puts(#x), x\nint b = (B(GONE));\n"})
    assert "string changes" in project.refuses("--inline", "GONE", "--strict").text


def test_path_exemption_and_undo(project):
    text = "a;\n#ifdef GONE\nb;\n#endif\n"
    exempt = f"// pdrefactor: off\n{text}// pdrefactor: on\n"
    before = project.write({"in/a.h": text, "in/b.h": exempt, "out/a.h": text}).commit().files()
    project.apply(*NEVER, "in")
    assert project.files() == before | {"in/a.h": b"a;\n"}
    project.run("undo")
    assert project.files() == before


def test_lines_beside_a_cut_keep_their_layout(project):
    text = "int f()\n#ifdef GONE\n    const\n#endif\n{\n  return 1;\n}\n"
    project.write({".clang-format": "BasedOnStyle: Google\n", "a.cc": text}).apply(*NEVER)
    assert project.read("a.cc") == "int f()\n{\n  return 1;\n}\n"


def test_a_default_at_the_top_of_a_header_is_no_guard(project):
    header = "#pragma once\n#ifndef FAST\n#define FAST 1\n#define N 4\n{}#endif\n"
    project.write({"a.h": header.format("#else\n#define N 2\n")})
    project.write({"a.cc": '#include "a.h"\nint n = N;\n'})
    assert "definitions of N differ" in project.refuses("--inline", "N").err
    project.write({"a.h": header.format(""), "a.cc": '#include "a.h"\n#ifdef N\nint n;\n#endif\n'})
    assert "depends on the build" in project.refuses("--inline", "N").err


@pytest.mark.parametrize("code", ["TRACE", "}"])
def test_code_beside_a_pragma_operator_stays(project, code):
    project.write({"a.cc": f'void f() {{\n_Pragma("pop_macro(\\"OLD\\")") {code}\n'})
    project.run("apply", "--never-defined", "OLD")
    assert code in project.read("a.cc")


@pytest.mark.parametrize(
    "rest", ['#include "c.h"\n', "#ifdef X\n#define F\n#endif\n#ifdef F\nint on;\n#endif\n"]
)
def test_an_undef_counts_wherever_its_test_stands(project, rest):
    project.write({"a.cc": "#undef F\n" + rest, "c.h": "#ifdef F\nint on;\n#endif\n"})
    assert "F is undefined here" in project.refuses("--always-defined", "F").err


@pytest.mark.parametrize(
    "rest", ['#pragma comment(lib, "a")\n', "#ifndef LIMIT\n#define LIMIT 4\n#endif\n"]
)
def test_a_header_with_a_pragma_or_a_default_is_not_empty(project, rest):
    project.write({"a.h": "#ifdef OLD\nint x;\n#endif\n" + rest})
    assert "leaves nothing" not in project.apply("--never-defined", "OLD").err


@pytest.mark.parametrize(
    "header",
    [
        "#pragma once\n#ifndef A_H\n#define A_H 1\n#define N 4\n#endif\n",
        "#ifndef A_H\n#define A_H\n#define N 4\n#else\n#error twice\n#endif\n",
    ],
)
def test_an_unusual_guard_is_no_switch(project, header):
    project.write({"a.h": header, "a.cc": '#include "a.h"\nint n = N;\n'}).apply("--inline", "N")
    assert project.read("a.cc").endswith("int n = 4;\n")


def test_a_call_in_a_test_cannot_be_never_defined(project):
    project.write({"a.cc": "#define HAS(x) 0\n#if HAS(a)\nint a;\n#endif\n"})
    assert "--replace" in project.refuses("--never-defined", "HAS").err
    project.write({"a.cc": "#ifdef HAS\n#if HAS(a)\nint a;\n#endif\n#endif\nint b;\n"})
    project.apply("--never-defined", "HAS")
    assert project.read("a.cc") == "int b;\n"


@pytest.mark.parametrize(
    ("option", "files"),
    **table(
        directive=("--always-defined=NDEBUG", {"a.c": "#define NDEBUG\n#include <assert.h>\n"}),
        inlined=("--inline=_GNU_SOURCE", {"a.c": "#define _GNU_SOURCE 1\n#include <stdio.h>\n"}),
        flag=("--always-defined=NDEBUG", {"Makefile": "CFLAGS = -DNDEBUG\n"}),
        undefined=("--always-defined=NDEBUG", {"a.c": "#ifdef NDEBUG\n#undef NDEBUG\n#endif\n"}),
        library=("--inline=SDK_STATIC", {"a.c": "#define SDK_STATIC\n#include <sdk/api.h>\n"}),
    ),
)
def test_a_switch_of_outside_headers_stays_set(project, option, files):
    run = project.write(files | {"b.c": "#ifdef NDEBUG\nint b;\n#endif\n"}).run("apply", option)
    assert run.status == 0 and "outside headers" in run.err
    assert {path: project.read(path) for path in files} == files
    assert (project.read("b.c") == "int b;\n") == ("NDEBUG" in option)


def test_a_library_retires_its_own_switch(project):
    project.write({"cub/cub.cuh": "#define CUB_OLD 1\n", "a.cu": "#include <cub/cub.cuh>\n"})
    project.apply("--inline", "CUB_OLD")
    assert project.read("cub/cub.cuh") == ""


DETECTION = "#ifndef HAS_14\n#if V > 16\n#define HAS_17\n#endif\n#define HAS_14\n#endif\n"


def test_a_block_that_defines_a_macro_does_not_take_others_with_it(project):
    project.write({"a.cc": DETECTION + "#ifdef HAS_17\nint a;\n#endif\n"})
    assert "HAS_17" in project.refuses("--always-defined", "HAS_14").err
    project.apply("--always-defined", "HAS_14", "--always-defined", "HAS_17")
    assert project.read("a.cc") == "int a;\n"


def test_a_fallback_goes_whole_if_nothing_tests_its_other_macros(project):
    project.write({"a.cc": DETECTION + "int a;\n"}).apply("--always-defined", "HAS_14")
    assert project.read("a.cc") == "int a;\n"


def test_a_call_of_min_may_be_stringified(project):
    macros = "#define CHECK(b) puts(#b)\n#define CHECK_GT(a, b) CHECK((a) > (b))\n"
    project.write({"a.cc": f"{macros}int a = CHECK_GT(1, Limits::min());\n"})
    project.apply("--inline", "CHECK_GT")
    assert "CHECK((1) > (Limits::min()))" in project.read("a.cc")


def test_a_macro_beside_a_default_may_have_a_definition_that_stays(project):
    rest = "#define MODE 1\n#if MODE\nint a;\n#endif\n"
    source = (
        "#pragma a\n#pragma b\n#ifndef ALIGN\n#define ALIGN 1\n"
        "#define MODE 1\n#else\n#define MODE 1\n#endif\n"
    )
    project.write({"a.cc": source + rest.partition("\n")[2]}).apply("--always-defined", "ALIGN")
    assert project.read("a.cc") == f"#pragma a\n#pragma b\n{rest}"


def test_a_librarys_switch_stays_set_though_the_project_reads_it_too(project):
    lists = "add_definitions(-D_GLIBCXX_USE_CXX11_ABI=0)\n"
    source = "#include <string>\nint a = _GLIBCXX_USE_CXX11_ABI;\n"
    project.write({"CMakeLists.txt": lists, "a.cc": source})
    project.apply("--always-defined", "_GLIBCXX_USE_CXX11_ABI=0")
    assert project.read("CMakeLists.txt") == lists
