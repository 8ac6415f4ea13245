"""`--test` with real CMake, CTest, Meson and Make."""

import os

import psutil
import pytest

from tests.support import C_PROJECT, FAMILY, needs_posix, slow_after, succeed, table
from tests.verify.builds.test_database import with_database

pytestmark = needs_posix
TEST = ("--verify", "--test", "-p", "build")
# Each test is the program with one argument. `name` compares a string that the rename changes.
MAIN = """\
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define PT_N 4
int main(int argc, char** argv) {
  const char* mode = argv[1];
  printf("in %s\\n", mode);
  if (!strcmp(mode, "name")) return strcmp("PT_N", "P" "T_N") != 0;
  if (!strcmp(mode, "launched")) return !getenv("LAUNCHED");
  if (!strcmp(mode, "hangs") && "PT_N"[1] == 'D') return system("sleep 987.5");
  if (!strcmp(mode, "gpu")) puts("pdrefactor: 2 kernels ran on Card");
  return !strcmp(mode, "skips") ? 77 : !strcmp(mode, "fails") ? 1 : PT_N - 4;
}
"""


def with_cmake(project, tests, sources, generator="Unix Makefiles"):
    lists = C_PROJECT + "enable_testing()\n"
    lists += f"add_executable(main {sources})\n"
    for name in tests:
        lists += f"add_test(NAME {name} COMMAND main {name} [[a; b]])\n"
        lists += f"set_tests_properties({name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)\n"
    succeed(
        ["cmake", "-B", "build", "-G", generator], project.write({"CMakeLists.txt": lists}).root
    )


def with_meson(project, tests, sources):
    lines = ["project('p', 'c')", f"main = executable('main', {sources.split()})"]
    lines += (f"test('{name}', main, args: ['{name}'], timeout: 900)" for name in tests)
    succeed(["meson", "setup", "build"], project.write({"meson.build": "\n".join(lines)}).root)


@pytest.fixture(params=slow_after(1, ["ninja", "meson", "make"]))
def suite(request, project, need):
    def configure(*tests, sources="main.c", **files):
        project.write({"main.c": MAIN, **files})
        if need(request.param).endswith("meson"):
            with_meson(project, tests, sources)
        else:
            with_cmake(project, tests, sources, *["Ninja"] * (request.param == "ninja"))
        return project

    configure.chooser = ["meson", "test"] if request.param == "meson" else ["ctest", "-R"]
    return configure


def outcomes(run):
    (verification,) = run.json["verification"]
    return {test["name"]: test["status"] for test in verification["tests"]}


def test_each_test_gets_its_own_verdict_and_a_new_failure_stops_the_write(suite):
    project = suite("passes", "skips", "fails", "name")
    run = project.refuses(*FAMILY, *TEST, "--output-format", "json")
    assert outcomes(run) == {
        "passes": "passed",
        "skips": "skipped",
        "fails": "already failing",
        "name": "broken by the rewrite",
    }
    assert "in name" in run.json["findings"][-1]["message"]
    shown = {test["name"]: test["output"] for test in run.json["verification"][0]["tests"]}
    assert (shown["passes"], "in fails" in shown["fails"]) == ([], True)


def test_a_part_of_the_suite_runs_under_a_launcher(suite):
    settings = f'[verify]\ntest = {[*suite.chooser, "launched"]}\ntest-launcher = "env LAUNCHED=1"'
    project = suite("launched", "name", **{"pdrefactor.toml": settings})
    build = {path: text for path, text in project.files().items() if path.startswith("build/")}
    run = project.run("apply", *FAMILY, *TEST, "--strict")
    assert "Ran 1 test: 1 passed\n" in run.out and "Verification passed" in run.out, run.text
    assert build.items() <= project.files().items() and not (project / "build/main").exists()


@pytest.mark.parametrize(("tests", "said"), [((), "no test to run"), (["skips"], "no test passed")])
def test_a_run_in_which_no_test_passes_is_not_called_passed(suite, tests, said):
    run = suite(*tests).run("apply", *FAMILY, *TEST)
    assert (run.status, said in run.err, "Verification passed" in run.text) == (0, True, False)


def test_a_new_link_error_stops_the_write_and_an_old_one_does_not(suite):
    files = {"a.c": "int PT_n = 1;\n", "b.c": "int PD_n = 2;\n"}
    project = suite("passes", sources="main.c a.c b.c", **files)
    run = project.refuses(*FAMILY, *TEST)
    assert "broken by the rewrite" in run.err and "multiple definition of `PD_n'" in run.err
    project.write({"b.c": "int absent(void);\nint f(void) { return absent(); }\n"})
    run = project.run("apply", *FAMILY, *TEST)
    assert (run.status, "does not build, as before the change" in run.err) == (0, True), run.text


def test_an_old_link_error_does_not_excuse_a_new_one_beside_it(project, need):
    files = {"a.c": "int PT_n = 1;\n", "main.c": MAIN}
    files["b.c"] = "int PD_n = 2;\nint absent(void);\nint f(void) { return absent(); }\n"
    with_cmake(project.write(files), ["passes"], "main.c a.c b.c")
    assert "broken by the rewrite" in project.refuses(*FAMILY, *TEST).err


@pytest.mark.slow
def test_a_hung_test_is_ended_with_its_children(suite):
    seconds = f"987.{os.getpid()}"  # tells this test's child from another's
    project = suite("hangs", "passes", **{"main.c": MAIN.replace("987.5", seconds)})
    run = project.refuses(*FAMILY, *TEST, "--timeout=20", "--output-format=json")
    assert outcomes(run) == {"hangs": "broken by the rewrite", "passes": "passed"}
    dying = [p for p in psutil.process_iter(["cmdline"]) if seconds in (p.info["cmdline"] or ())]
    assert psutil.wait_procs(dying, timeout=20)[1] == []


def test_only_a_test_can_show_that_a_kernel_ran(suite):
    assert suite("gpu").run("verify", *TEST[1:], "--require-gpu").status == 0


def configured(project, need, lists, *options, variables=None):
    start = C_PROJECT + "enable_testing()\n"
    project.write({"main.c": MAIN, "CMakeLists.txt": start + lists})
    succeed([need("cmake"), "-B", "build", *options], project.root, variables)
    return project


PROGRAM = "add_executable(main main.c)\nadd_test(NAME passes COMMAND main passes)\n"


@pytest.mark.parametrize(
    ("setting", "option", "status"),
    **table(
        in_the_cache=("", "-DCMAKE_RUNTIME_OUTPUT_DIRECTORY={}", 0),
        beside_the_project=("set(EXECUTABLE_OUTPUT_PATH ${{CMAKE_SOURCE_DIR}}/../bin)", "-Wdev", 0),
        spelled_out=("set(EXECUTABLE_OUTPUT_PATH {})", "-Wdev", 2),
    ),
)
def test_a_program_outside_the_build_is_never_overwritten(project, need, setting, option, status):
    (folder := project.root.parent / "bin").mkdir()
    (folder / "main").write_text("the user's own")
    configured(project, need, f"{setting.format(folder)}\n{PROGRAM}", option.format(folder))
    run = project.run("apply", *FAMILY, *TEST)
    assert (run.status, "Verification passed" in run.out) == (status, not status), run.text
    assert (folder / "main").read_text() == "the user's own"


@pytest.mark.parametrize(
    ("lists", "files"),
    **table(
        left_out_of_all=(
            "add_executable(t EXCLUDE_FROM_ALL main.c)\nadd_test(NAME name COMMAND t name)",
            {},
        ),
        beside_a_failing_namesake=(
            "add_test(NAME name COMMAND main name)\nadd_subdirectory(s)",
            {"s/CMakeLists.txt": "add_test(NAME name COMMAND false)"},
        ),
        no_longer_added=(
            "set(PT_ON 1)  # pdrefactor: ignore\nif(PT_ON)\nadd_test(name true)\nendif()",
            {},
        ),
    ),
)
def test_a_test_that_the_change_breaks_cannot_hide(project, need, lists, files):
    run = configured(project.write(files), need, PROGRAM + lists).refuses(*FAMILY, *TEST)
    assert "test name: broken by the rewrite" in run.err


def test_a_test_that_only_the_users_folder_has_is_missed_aloud(project, need):
    lists = PROGRAM + "if(DEFINED ENV{MORE})\nadd_test(NAME name COMMAND main name)\nendif()"
    run = configured(project, need, lists, variables={"MORE": "1"}).run("apply", *FAMILY, *TEST)
    assert "lacks the test name" in run.err and "Verification passed" not in run.text


def test_any_other_build_names_its_command(project):
    makefile = "check:\n\tcc main.cc -o main\n\t./main name\n"
    with_database(project, {"main.cc": MAIN}).write({"Makefile": makefile})
    assert "[verify] test" in project.leaves_alone(*FAMILY, *TEST, status=2).err
    project.write({"pdrefactor.toml": '[verify]\ntest = ["make", "check"]\n'})
    assert "test make check: broken by the rewrite" in project.refuses(*FAMILY, *TEST).err
    assert project.run("apply", "--rename", "mode=how", *TEST).status == 0
