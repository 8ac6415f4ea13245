"""Tests run as the project's runner would run them, and only an old failure excuses a new one."""

import json

import pytest

from refactor.verify.testing.suite import with_error_exit_code
from tests.support import C_PROJECT, needs_posix, succeed, table

pytestmark = needs_posix
CHANGE = ("--replace", "LIMIT=2", "--verify", "--test", "-p", "build")
# It needs the file that it is given, and fails once LIMIT changes.
PROGRAM = """\
#include <stdio.h>
#include <string.h>
#define LIMIT 1
int main(int n, char** v) {
  if (n > 1 && !strcmp(v[1], "--gtest_list_tests")) return puts(LIMIT == 1 ? "S.\\n  A\\n  B" : "S.\\n  A") < 0;
  if (n > 1 && !strncmp(v[1], "--gtest", 7)) return 0;
  if (n > 1 && !strcmp(v[1], "mended")) return LIMIT == 1;
  if (n > 1 && !fopen(v[1], "r")) return 2;
  return LIMIT != 1;
}
"""  # noqa: E501
START = C_PROJECT + "enable_testing()\n"
START += "add_executable(t t.c)\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lists", "files"),
    **table(
        needs_another=(
            "add_test(NAME w COMMAND touch data)\nadd_test(NAME t COMMAND t data)\n"
            "set_tests_properties(t PROPERTIES DEPENDS w)",
            {},
        ),
        **{
            f"reads_{name}": (
                f"add_test(NAME t COMMAND t ${{CMAKE_SOURCE_DIR}}/{name})",
                {name: "v"},
            )
            for name in ("voice.pcm", "mesh.obj")
        },
        newly_skips=(
            "add_test(NAME t COMMAND t)\nset_tests_properties(t PROPERTIES SKIP_RETURN_CODE 1)",
            {},
        ),
        runs_a_program_that_all_leaves_out=(
            "set_target_properties(t PROPERTIES EXCLUDE_FROM_ALL ON)\n"
            "add_test(NAME t COMMAND env A=1 $<TARGET_FILE:t>)",
            {},
        ),
        is_no_longer_discovered=("include(GoogleTest)\ngtest_discover_tests(t)", {}),
        trades_places_with_a_namesake=(
            "add_test(NAME t COMMAND t)\nadd_subdirectory(s)",
            {"s/CMakeLists.txt": "add_test(NAME t COMMAND t mended)"},
        ),
    ),
)
def test_a_test_that_the_change_breaks_stops_the_write(project, lists, files):
    project.write({"t.c": PROGRAM, "CMakeLists.txt": START + lists, **files})
    succeed(["cmake", "-B", "build"], project.root)
    assert ": broken by the rewrite" in project.refuses(*CHANGE).err


@pytest.mark.slow
def test_a_preset_is_run_in_scratch_wherever_it_puts_the_build(project):
    presets = {
        "version": 3,
        "configurePresets": [{"name": "ci", "binaryDir": str(project / "build")}],
        "testPresets": [{"name": "ci", "configurePreset": "ci"}],
    }
    project.write(
        {
            "t.c": PROGRAM,
            "CMakeLists.txt": START + "add_test(NAME t COMMAND t)",
            "CMakePresets.json": json.dumps(presets),
            "pdrefactor.toml": '[verify]\ntest = ["ctest", "--preset", "ci"]\n',
        }
    )
    succeed(["cmake", "--preset", "ci"], project.root)
    assert "test t: broken by the rewrite" in project.refuses(*CHANGE).err
    succeed(["cmake", "-B", "other"], project.root)
    assert "does not test" in project.leaves_alone(*CHANGE[:-1], "other", status=2).err


@pytest.mark.slow
def test_namesakes_of_meson_are_told_apart(project, need):
    lines = "project('p', 'c')\nt = executable('t', 't.c')\n"
    lines += "test('same', t)\ntest('same', t, args: ['mended'])\n"
    succeed(
        [need("meson"), "setup", "build"],
        project.write({"t.c": PROGRAM, "meson.build": lines}).root,
    )
    assert "test same: broken by the rewrite" in project.refuses(*CHANGE).err


def test_tests_run_one_at_a_time_and_may_be_renamed(project):
    tests = (
        f'add_test(NAME {n} COMMAND sh -c "mkdir d && sleep .3 && rmdir d")\n'
        for n in ("a", "LIMIT")
    )
    project.write({"t.c": PROGRAM, "CMakeLists.txt": START + "".join(tests)})
    succeed(["cmake", "-B", "build"], project.root)
    run = project.run("apply", "--rename", "LIMIT=BOUND", *CHANGE[2:], "-j2")
    assert run.status == 0 and "Ran 2 tests: 2 passed" in run.out, run.text


def test_a_memory_checkers_finding_fails_the_test(project, need):
    code = "#include <stdlib.h>\n#define LIMIT 1\n"
    code += "int main() { volatile char* p = malloc(2); p[LIMIT] = 0; return 0; }\n"
    settings = f'[verify]\ntest-launcher = "{need("valgrind")}"\n'
    lists = START + "add_test(NAME t COMMAND t)"
    project.write({"t.c": code, "CMakeLists.txt": lists, "pdrefactor.toml": settings})
    succeed(["cmake", "-B", "build"], project.root)
    assert "test t: broken by the rewrite" in project.refuses(*CHANGE).err


def test_the_sanitizer_is_told_to_fail_unless_the_user_has():
    assert with_error_exit_code(("/cuda/compute-sanitizer", "--tool=racecheck")) == (
        *("/cuda/compute-sanitizer", "--error-exitcode=1", "--tool=racecheck"),
    )
    own = ("compute-sanitizer", "--error-exitcode", "9")
    assert with_error_exit_code(own) == own


def test_a_target_named_like_a_memory_checker_gets_no_option():
    assert with_error_exit_code(("make", "valgrind")) == ("make", "valgrind")
