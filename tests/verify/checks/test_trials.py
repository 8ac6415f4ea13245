"""A trial of switches never blames the change for what the trial itself does."""

import pytest

from tests.support import FAMILY, table
from tests.verify.builds.test_database import USER, VERIFY, with_database


@pytest.mark.parametrize(
    "text",
    **table(
        compilers_own="#ifndef __GNUC__\n#include <string.h>\nint b = PT_A;\n#endif\n",
        other_version="#if __GNUC__ < 3\n#include <string.h>\nint b = PT_A;\n#endif\n",
        never_worked="#ifdef GPU\n#error unsupported\nint b = PT_A;\n#endif\n",
    ),
)
def test_a_trial_that_cannot_work_leaves_its_own_lines_unchecked(project, text):
    with_database(project, {"a.cc": USER + text + "#ifdef OTHER\nint c = PT_A;\n#endif\n"})
    run = project.run("apply", *FAMILY, *VERIFY)
    assert (run.status, "3 of 4 changed lines checked" in run.out) == (0, True), run.text


@pytest.mark.parametrize("options", [(), ["--deprecate"]])
def test_a_switch_has_its_old_name_on_the_unchanged_tree(project, need, options):
    need("mingw")
    source = (
        "#ifndef PT_X\n#define PT_X 0\n#endif\n#if defined(_WIN32) && PT_X\n"
        "int wide = no_such_function(PT_X);\n#endif\nint a = PT_X;\n"
    )
    run = with_database(project, {"a.cc": source}).run("apply", *FAMILY, *options, *VERIFY)
    assert run.status == 0, run.text


def test_a_switch_that_only_an_alias_tests_is_not_set_beyond_it(project):
    """The unchanged headers that follow would see it on one side only."""
    files = {
        "inc/a.h": '#define PT_A 1\n#include "other.h"\n',
        "inc/other.h": "#ifdef __clang__\nint clang;\n#endif\n",
        "a.cc": '#include "a.h"\nint a = PT_A;\n',
    }
    run = with_database(project, files).run("apply", *FAMILY, "--deprecate", *VERIFY)
    assert (run.status, "Verification passed" in run.out) == (0, True), run.text


@pytest.mark.parametrize("use", ["int major = PT_MAJOR;\n", "#if PT_MAJOR\nint on;\n#endif\n"])
def test_a_flag_that_a_trial_sets_under_its_old_name_is_set_on_both_sides(project, use):
    files = {"a.cc": use}
    with_database(project, files, flags=["-DPT_MAJOR=3"], header={})
    project.write({"Makefile": "CFLAGS = -DPT_MAJOR=3\n"})
    run = project.run("apply", *FAMILY, "--deprecate", *VERIFY)
    assert (run.status, "Verification passed" in run.out) == (0, True), run.text


def test_a_trial_takes_a_unit_that_its_switch_does_not_stop(project):
    header = {"inc/a.h": "#define PT_A 1\n#ifndef BUILT\nint inlined = PT_A;\n#endif\n"}
    files = {
        "a.cc": '#ifndef BUILT\n#error define BUILT\n#endif\n#include "a.h"\n',
        "b.cc": '#include "a.h"\n',
    }
    with_database(project, files, flags=["-DBUILT"], header=header)
    run = project.run("apply", *FAMILY, *VERIFY)
    assert "2 of 2 changed lines checked" in run.out, run.text


def test_a_new_name_that_windows_has_is_found_by_preprocessing(project, need):
    need("mingw")
    source = "#ifdef _WIN32\n#include <windows.h>\nint PT_b;\n#endif\nint a;\n"
    run = with_database(project, {"a.cc": source}).refuses("--rename", "PT_b=ERROR", *VERIFY)
    assert "a.cc with MinGW" in run.err


def test_an_assertions_message_may_follow_its_condition(project):
    source = "#include <assert.h>\n#define MAX_N 8\nvoid f(int n) { assert(n < MAX_N); }\n"
    with_database(project, {"a.cc": source + "const char* s = __STRING(MAX_N);\n".rjust(99, "\n")})
    assert "more than names changed" in project.refuses("--inline", "MAX_N", *VERIFY).err
    run = project.write({"a.cc": source}).run("apply", "--inline", "MAX_N", *VERIFY)
    assert "Verification passed" in run.out, run.text


def test_a_global_that_meets_another_units_gets_a_warning(project):
    with_database(project, {"a.cc": "int PT_n = 1;\n", "b.cc": "int PD_n = 2;\n"})
    assert "may clash when they are linked" in project.run("apply", *FAMILY, *VERIFY).err


def test_a_name_that_another_unit_only_speaks_of_meets_no_global(project):
    with_database(project, {"a.cc": "int PT_n = 1;\n", "b.cc": "int b;  // unlike PD_n\n"})
    run = project.run("apply", *FAMILY, *VERIFY)
    assert (run.status, "may clash" in run.err) == (0, False)


def test_a_header_that_defines_what_was_to_be_never_defined_is_named(project):
    project.write({"../sdk/sdk.h": "// The SDK.\n#define GONE 1\n"})
    source = "#include <sdk.h>\n#ifdef GONE\nint a;\n#endif\n"
    with_database(project, {"a.cc": source}, flags=[f"-I{project.root.parent / 'sdk'}"])
    assert "sdk.h:2" in project.refuses("--never-defined", "GONE", *VERIFY).text


def test_names_that_no_unit_saw_defined_share_a_warning_unless_their_family_is_seen(project):
    tests = "#ifdef PT_X\n#endif\n#ifdef PT_Y\n#endif\nint b;\n"
    with_database(project, {"a.cc": tests})
    options = ("--rename", "PT_X=PD_X", "--rename", "PT_Y=PD_Y", "--dry-run", *VERIFY)
    assert project.run("apply", *options).err.count("no unit saw") == 1
    run = project.write({"a.cc": USER + tests}).run("apply", "--rename", "PT_A=PD_A", *options)
    assert "no unit saw" not in run.err


def test_quick_compiles_only_what_changed_in_its_tokens(project):
    files = {"a.cc": USER, "b.cc": 'const char* name = "PT_A";\n'}
    run = with_database(project, files).run("apply", *FAMILY, *VERIFY, "--quick")
    assert "a.cc: unchanged" in run.out and "b.cc: still builds" in run.out
    assert "were not compiled" in run.out and "Verification passed" in run.out


@pytest.mark.parametrize(
    "text",
    **table(
        one_for_each_value="".join(f"#if V == {n}\nint b = PT_A;\n#endif\n" for n in (2, 3, 4)),
        narrower_within="#if V >= 2\n#if V >= 5\nint b = PT_A;\n#endif\n#endif\n",
    ),
)
def test_a_trial_gives_a_switch_the_value_that_its_line_needs(project, text):
    run = with_database(project, {"a.cc": USER + text}).run("apply", *FAMILY, *VERIFY, "--strict")
    assert (run.status, "Verification passed" in run.out) == (0, True), run.text
