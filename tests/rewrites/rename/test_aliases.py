"""Old names keep working, and under --deprecate they warn."""

import pytest

from tests.support import FAMILY, execute, succeed, table

HEADER = """\
#pragma once
#define PT_VERSION 3
#define PT_AT_LEAST(n) (PT_VERSION >= (n))
#define PT_NAME "lib"
#define PT_TWICE(x) do { x; x; } while (0)
#define PT_API
#ifndef PT_SIZE
#define PT_SIZE 4
#endif
#ifdef PT_FAST
enum { kFast = 1 };
#else
enum { kFast = 0 };
#endif
enum { kSize = PT_SIZE };
#define PT_LAST 1 \\
"""
USER = """\
#include "inc/lib.h"
#if PT_VERSION != 3 || !PT_AT_LEAST(2) || PT_SIZE != SIZE || !defined(PT_NAME)
#error
#endif
static_assert(PT_VERSION == 3 && PT_AT_LEAST(3) && PT_LAST && PT_SIZE == SIZE, "");
static_assert(kFast == FAST && kSize == SIZE && sizeof(PT_NAME "x") == 5, "");
PT_API void f(int n) { PT_TWICE(++n); }
"""
WAYS = table(
    alias=["--keep-alias"],
    deprecate=["--deprecate"],
    alias_header=["--alias-header", "inc/compat/old.h"],
    both=["--deprecate", "--alias-header", "old.h"],
)


def compile_as(project, compiler, prefix, *switches):
    source = project.write({"../user.cu": USER.replace("PT_", prefix)}) / "../user.cu"
    language = [] if "nvcc" in compiler else ["-Wall", "-xc++"]
    values = [f"-DSIZE={8 if switches else 4}", f"-DFAST={int(bool(switches))}"]
    flags = [f"-D{prefix}{switch}" for switch in switches]
    command = [compiler, "-I.", *values, *flags, *language, "-c", source, "-o", "../user.o"]
    return execute(command, project.root)


@pytest.mark.parametrize("options", **WAYS)
@pytest.mark.parametrize("compiler", ["g++", "clang++", "nvcc"])
def test_both_names_work_and_only_old_ones_warn(project, need, compiler, options):
    project.write({"inc/lib.h": HEADER}).apply("--strict", *FAMILY, *options)
    project.leaves_alone("--strict", *FAMILY)
    for switches in ((), ("FAST", "SIZE=8"))[compiler == "nvcc" :]:
        new, old = (compile_as(project, need(compiler), p, *switches) for p in ("PD_", "PT_"))
        assert (new.status, old.status, "deprecated" in new.text) == (0, 0, False), old.text
        # A warning inside the alias of a constant would end up in a user's string of it.
        constants = ["VERSION", "AT_LEAST", "NAME", "API"] if compiler == "clang++" else []
        for name in ["TWICE", *constants, *(s.partition("=")[0] for s in switches)]:
            assert (f"use PD_{name}" in old.text) == ("--deprecate" in options), old.text


def test_deleting_the_alias_header_ends_the_grace_period_and_undo_removes_it(project):
    before = project.write({"inc/lib.h": HEADER}).commit().files()
    options = (*FAMILY, "--alias-header", "old.h")
    patch = project.run("apply", "--dry-run", *options).stdout
    after = project.apply(*options) and project.files()
    assert (project.run("undo").status, project.files()) == (0, before)
    assert execute(["git", "apply"], project.root, stdin=patch).status == 0
    assert project.files() == after
    assert "PT_" not in project.read("inc/lib.h")
    (project / "old.h").unlink()
    assert [compile_as(project, "g++", prefix).status for prefix in ("PD_", "PT_")] == [0, 1]


def test_undo_removes_the_folders_that_the_run_made_and_no_other(project):
    project.write({"inc/lib.h": HEADER})
    (project / "empty").mkdir()
    project.apply(*FAMILY, "--alias-header", "empty/compat/v1/old.h")
    assert project.run("undo").status == 0
    assert list((project / "empty").iterdir()) == []


@pytest.mark.parametrize(
    "lists",
    **table(
        own_function='function(knob name)\n  option(${name} "" OFF)\nendfunction()\nknob(PT_X)\n',
        loop='foreach(name PT_X)\n  option(${name} "" OFF)\nendforeach()\n',
        part_of_a_name='foreach(name X)\n  option(PT_${name} "" OFF)\nendforeach()\n',
    ),
)
def test_an_option_whose_name_cmake_works_out_gets_a_warning(project, lists):
    project.write({"CMakeLists.txt": lists, "a.h": "#ifdef PT_X\nint a;\n#endif\n"})
    assert "may be a CMake option" in project.apply("--deprecate", *FAMILY).err


def test_a_macro_that_fails_with_a_hint_is_left(project):
    hint = "#define PT_A PT_A_is_now_PD_A\n"
    project.write({"a.h": f"#define PD_A 1\n{hint}#define PT_B 2\n"}).apply(*FAMILY)
    assert project.read("a.h") == f"#define PD_A 1\n{hint}#define PD_B 2\n"


def test_a_switch_is_forwarded_once_before_its_first_test(project):
    test = "#if A\n#elif defined(PT_X)\n#endif\n"
    project.write(
        {"a.h": "#pragma once\n" + test * 2, "a.c": f'#include "a.h"\n{test}', "b.c": test}
    )
    project.apply("--strict", "--keep-alias", *FAMILY)
    forwarding = "#if defined(PT_X) && !defined(PD_X)\n#define PD_X PT_X\n#endif\n#if A\n"
    assert [project.read(p).count(forwarding) for p in ("a.h", "a.c", "b.c")] == [1, 0, 1]


def test_a_cmake_option_takes_effect_under_its_old_name(project, tmp_path):
    lists = (
        "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\n"
        'option(PT_FAST "Fast" OFF)\nset(PT_SIZE 4 CACHE STRING "Size")\n'
        'message(STATUS "is ${PT_FAST} ${PT_SIZE}")\n'
    )
    project.write({"CMakeLists.txt": lists}).apply("--strict", "--deprecate", *FAMILY)

    def configure(*options):
        return succeed(["cmake", "-B", tmp_path / "build", *options], project.root).text

    assert "is OFF 4" in (quiet := configure())
    assert "is ON 8" in (loud := configure("-DPT_FAST=ON", "-DPT_SIZE=8"))
    assert ("PT_FAST is deprecated; use PD_FAST" in loud, "deprecated" in quiet) == (True, False)
    assert "is OFF 8" in configure("-DPD_FAST=OFF")


def test_a_switch_that_a_loop_passes_on_is_still_seen_under_its_old_name(project, tmp_path):
    lists = (
        "cmake_minimum_required(VERSION 3.20)\nproject(p C)\n"
        "foreach(o PT_X)\n  add_compile_definitions(${o})\nendforeach()\n"
        'add_executable(user "${USER_SOURCE}")\ntarget_include_directories(user PRIVATE .)\n'
    )
    project.write({"CMakeLists.txt": lists, "a.h": "#ifdef PT_X\nint a;\n#endif\n"})
    project.apply("--deprecate", *FAMILY)
    (user := tmp_path / "user.c").write_text('#include "a.h"\n#ifdef PT_X\nint main() {}\n#endif\n')
    succeed(["cmake", "-B", tmp_path / "build", f"-DUSER_SOURCE={user}"], project.root)
    succeed(["cmake", "--build", tmp_path / "build"], project.root)
    assert "foreach(o PD_X)" in project.read("CMakeLists.txt")


@pytest.mark.parametrize("option", ["--keep-alias", "--deprecate"])
def test_a_user_may_still_define_an_x_macro(project, need, option):
    reader = 'enum { kFirst,\n#define PT_X(n) k##n,\n#include "list.h"\n};\nint last = kB;\n'
    project.write({"list.h": "PT_X(A) PT_X(B)\n#undef PT_X\n", "own.cc": reader})
    project.apply(*FAMILY, option)
    project.write({"user.cc": reader + '#define PT_X(n) int n;\n#include "list.h"\nint c = B;\n'})
    succeed([need("g++"), "-fsyntax-only", "own.cc", "user.cc"], project.root)


SINGLE_FILE = """\
#ifndef PT_LIB_H
#define PT_LIB_H
int Answer(void);
#endif
#ifdef PT_IMPLEMENTATION
int Answer(void) { return 42; }
#endif
"""


@pytest.mark.parametrize("options", **WAYS)
@pytest.mark.parametrize("prefix", ["PT_", "PD_"])
def test_a_switch_that_a_user_undefines_between_includes_is_off(project, need, options, prefix):
    project.write({"lib.h": SINGLE_FILE}).apply(*FAMILY, *options)
    project.leaves_alone(*FAMILY, *options)
    assert "PT_LIB_H" not in project.read("lib.h")
    switch, include = f"{prefix}IMPLEMENTATION", '#include "lib.h"\n'
    user = f"{include}#define {switch}\n{include}#undef {switch}\n{include}{include}"
    project.write({"../user.c": user + "int main(void) { return Answer() != 42; }\n"})
    succeed([need("gcc"), "-I.", "../user.c", "-o", "../user"], project.root)


@pytest.mark.parametrize(
    ("definition", "call", "does_gcc_warn"),
    **table(
        name=("#define PT_M(n) lib_##n", "PT_M(open)", False),
        version=("#define PT_M(a, b) a.b", "PT_M(1, 2)", False),
        value=("#define PT_M(a, b) ((a) * 100 + (b))", "PT_M(1, 2)", False),
        test_of_the_compiler=("#define PT_M(x) __has_feature(x)", "PT_M(a)", False),
        call=("#define PT_M(x) check(x)", "PT_M(a)", True),
        call_with_a_value=("#define PT_M(x) root(x)\nenum { k = PT_M(4) };", "PT_M(a)", False),
        call_as_a_statement=("#define PT_M(x) check(x)\nvoid f() { PT_M(4); }", "PT_M(a)", True),
        no_operation=("#define PT_M(x) ((void)0)", "PT_M(a)", True),
    ),
)
def test_gcc_warns_of_code_and_spells_values_and_names_as_before(
    project, need, definition, call, does_gcc_warn
):
    def preprocessed(text):
        quoting = '#include "lib.h"\n#define QUOTE(x) #x\n#define TEXT(x) QUOTE(x)\n'
        project.write({"../user.c": f"{quoting}{text}\n"})
        return succeed([need("gcc"), "-E", "-P", "-I.", "../user.c"], project.root)

    project.write({"lib.h": f"{definition}\n"})
    before = preprocessed(f"TEXT({call})").out
    project.apply(*FAMILY, "--deprecate")
    assert ("use PD_M" in preprocessed(call).err) == does_gcc_warn
    last_lines = [text.splitlines()[-1] for text in (before, preprocessed(f"TEXT({call})").out)]
    assert does_gcc_warn or last_lines[0] == last_lines[1]


@pytest.mark.parametrize(
    ("between", "count"),
    [("", 1), ('#include "config.h"\n', 2), ("#include_next <a.h>\n", 2), ('#import "b.h"\n', 2)],
)
def test_a_switch_is_forwarded_outside_other_conditions_unless_an_include_may_set_it(
    project, between, count
):
    test = "#ifdef PT_X\nint x;\n#endif\n"
    project.write({"a.h": f"#pragma once\n#ifdef A\n{between}{test}#endif\n{test}", "config.h": ""})
    project.apply("--keep-alias", *FAMILY)
    assert project.read("a.h").count("#define PD_X PT_X") == count


def test_a_name_that_is_declared_in_parentheses_gets_an_alias(project, need):
    header = (
        "#pragma once\n#define PT_CALL\n#define LOCAL(name) local_##name\n"
        "typedef int Status;\n"
        "typedef Status (PT_CALL *PT_Callback)(int);\n"
        "extern int (PT_size) (void);\n"
        "extern Status (PT_open) (PT_Callback);\n"
        "extern Status LOCAL(PT_hidden)(void);\n"
    )
    user = '#include "inc/lib.h"\nint f(PT_Callback c) { return PT_open(c) + PT_size(); }\n'
    project.write({"inc/lib.h": header}).apply(*FAMILY, "--keep-alias")
    assert "#define PT_hidden" not in project.read("inc/lib.h")
    succeed([need("g++"), "-fsyntax-only", project.write({"a.cc": user}) / "a.cc"], project.root)


@pytest.mark.parametrize("option", ["--keep-alias", "--deprecate"])
@pytest.mark.parametrize(
    ("header", "private", "use"),
    **table(
        made_by_a_macro=(
            "#define EXPORT(type, name, list) extern type (name) list\n"
            "typedef int Size;\nEXPORT(Size, PT_size, (void));\n",
            "",
            "int n = PT_size();",
        ),
        macro_after_it=(
            "#define ATTRIBUTES(x) __attribute__(x)\nstruct Node;\n"
            "Node *PT_copy(Node *node) ATTRIBUTES((warn_unused_result));\n",
            "",
            "Node* n = PT_copy(0);",
        ),
        tag_of_a_handle=(
            "typedef struct PT_state Handle;\n",
            "struct PT_state { int n; };\n",
            "struct PT_state* p = (Handle*)0;",
        ),
        macro_in_other_builds=(
            "#ifdef TERSE\n#define PT_fail(x) stop()\n#else\nint PT_fail(int);\n#endif\n",
            "",
            "int n = PT_fail(1);",
        ),
        macro_in_a_private_file=(
            "int PT_free(int);\n",
            "#define PT_free(x) 0\n",
            "int n = PT_free(1);",
        ),
    ),
)
def test_a_declaration_that_macros_hide_gets_one_alias(project, need, option, header, private, use):
    files = {"inc/lib.h": "#pragma once\n" + header, "lib.cc": '#include "inc/lib.h"\n' + private}
    project.write(files).apply(*FAMILY, option)
    user = project.write({"user.cc": f'#include "inc/lib.h"\n{use}\n'}) / "user.cc"
    succeed([need("g++"), "-fsyntax-only", user], project.root)
    # Under --deprecate one alias may have two forms, for compilers with and without a warning.
    assert project.read("inc/lib.h").count("#define PT_") <= (1 if option == "--keep-alias" else 2)


def test_a_tag_has_its_alias_in_each_header_that_declares_it(project):
    files = {"inc/a.h": "struct PT_state;\n", "inc/b.h": "typedef struct PT_state Handle;\n"}
    project.write(files).apply(*FAMILY, "--keep-alias")
    assert all("#define PT_state PD_state" in project.read(path) for path in files)


def test_a_function_that_a_macro_declares_is_renamed_beside_a_tests_stand_in(project):
    files = {
        "lib.h": "#define EXPORT(type, name) type name\nEXPORT(int, PT_free)(int);\n",
        "use.cc": '#include "lib.h"\nint n = PT_free(1);\n',
        "test.cc": '#include "lib.h"\n#define PT_free(x) 0\nint m = PT_free(1);\n',
    }
    project.write(files).apply(*FAMILY)
    assert not any("PT_" in project.read(path) for path in files)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("CMakeLists.txt", "if(NOT DEFINED LIB_FAST)\n  set(LIB_FAST ON)\nendif()\n"),
        ("Makefile", "LIB_FAST ?= 0\n"),
        ("meson_options.txt", "option('LIB_FAST', type: 'boolean')\n"),
    ],
)
def test_an_input_of_the_build_that_gets_no_alias_is_named(project, path, text):
    project.write({path: text, "a.h": "#define LIB_A 1\n#ifdef LIB_FAST\n#endif\n"})
    run = project.apply("--rename", "LIB_*=NEW_*", "--keep-alias")
    assert f"{path}:1:" in run.err and "old name would be ignored" in run.err


@pytest.mark.parametrize("listed", ["include/lib.h", "include/lib.h include/compat.h"])
def test_an_alias_header_that_the_build_does_not_list_is_named(project, listed):
    lists = f"install(FILES {listed} DESTINATION include)\n"
    project.write({"CMakeLists.txt": lists, "include/lib.h": "#pragma once\n#define LIB_A 1\n"})
    options = ("--rename", "LIB_*=NEW_*", "--keep-alias", "--alias-header", "include/compat.h")
    is_named = "CMakeLists.txt:1:" in project.apply(*options).err
    assert is_named == ("compat.h" not in listed)


def test_the_alias_of_an_enumerator_follows_the_whole_typedef(project):
    project.write({"include/lib.h": "#pragma once\ntypedef enum {\n  LIB_A\n} lib_t;\n"})
    project.apply("--rename", "LIB_A=NEW_A", "--keep-alias")
    assert "} lib_t;\n#define LIB_A NEW_A\n" in project.read("include/lib.h")
