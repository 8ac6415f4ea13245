"""Which changed lines a compiler saw."""

import pytest

from tests.support import FAMILY, table
from tests.verify.builds.test_database import USER, VERIFY, with_database


def test_lines_that_no_compiler_saw_are_counted_by_their_condition(project):
    source = USER + "// PT_A\n#if 0\nint b = PT_A;\nint c = PT_A;\n#endif\n"
    with_database(project, {"a.cc": source}).write({"unused.h": "int d = PT_A;\n"})
    run = project.leaves_alone(*FAMILY, *VERIFY, "--dry-run")
    assert "2 of 5 changed lines checked\n    2 under #if 0, from a.cc:5\n    1 in files" in run.err
    assert "Verification passed" not in run.text
    run = project.refuses(*FAMILY, *VERIFY, "--strict", "--output-format", "json")
    lines = run.json["verification"][0]["lines"]
    assert (lines["checked"], lines["changed"]) == (2, 5)
    assert lines["unchecked"][0]["lines"] == [{"path": "a.cc", "line": n} for n in (5, 6)]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize(
    "text",
    **table(
        switch="#ifdef WITH_GPU\n#include <cuda.h>\nint b = PT_A;\n#else\nint b = PT_A;\n#endif",
        chain="#if 1 - X\n#elif PT_A && Y == 3\nint b = PT_A;\n#elif PT_A\n#endif  // PT_A\n",
        renamed_switch="#ifdef PT_GPU\nint b = PT_A;\n#endif\n",
        among_arguments="#define F(x) x\nint b = F(\n#ifdef X\nPT_A +\n#endif\n1);\n",
        crlf="#ifdef __sun\r\nint b = PT_A;\r\n#endif\r\n",
    ),
)
def test_skipped_lines_are_checked_with_their_switches_on(project, need, compiler, text):
    with_database(project, {"a.cc": USER + text}, need(compiler), ["-Werror", "-Wall"])
    run = project.write({"Makefile": "GPU = -DPT_GPU\n"}).run("apply", *FAMILY, *VERIFY, "--strict")
    assert (run.status, "Verification passed" in run.out) == (0, True), run.text


@pytest.mark.parametrize(
    ("switch", "compiled"), [("_WIN32", "with MinGW"), ("WITH_GPU", "with -DWITH_GPU=1")]
)
def test_an_edit_that_only_a_build_proves_is_compiled_with_its_switch(
    project, need, switch, compiled
):
    need("mingw")
    source = f"#include <stdlib.h>\nint One(int);\n#ifdef {switch}\nauto n = div(1, 2);\n#endif\n"
    with_database(project, {"a.cc": source})
    run = project.refuses("--rename", "div(a, b)=One(a, b, b)", *VERIFY)
    assert f"a.cc {compiled}: broken by the rewrite" in run.err
    run = project.run("apply", "--rename", "div(a, b)=One(a)", *VERIFY)
    assert (run.status, "1 of 1 changed line checked" in run.out) == (0, True)


def test_such_an_edit_is_unchecked_where_the_switch_never_built(project):
    source = "int a;\n#ifdef WITH_GPU\n#include <no/such.h>\nint n = Two(1, 2);\n#endif\n"
    run = with_database(project, {"a.cc": source}).run(
        "apply", "--rename", "Two(a, b)=One(a)", *VERIFY
    )
    assert "0 of 1 changed line checked\n    1 under #if defined(WITH_GPU)" in run.out


def test_a_line_that_needs_a_build_is_not_checked_by_its_tokens(project):
    source = USER + "#ifdef GPU\n#include <absent.h>\nint b = PT_A + TWICE(1);\n#endif\n"
    with_database(project, {"a.cc": source})
    run = project.run(
        "apply", *FAMILY, "--replace", "TWICE(x)=2 * x", *VERIFY, "--output-format", "json"
    )
    (unchecked,) = run.json["verification"][0]["lines"]["unchecked"]
    assert unchecked["lines"] == [{"path": "a.cc", "line": 5}]
