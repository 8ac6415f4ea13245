import json

import pytest

from tests.support import table

SOURCE = """\
#define TWICE(x) (2 * (x))
#ifdef OLD_WAY
int way() { return 1; }
#else
int way() { return TWICE(1); }
#endif
"""


def run_with(project, compiler, flags, *options):
    entry = {"directory": str(project.root), "file": "a.cc"}
    entry["arguments"] = [compiler, *flags, "-c", "a.cc"]
    project.write({"a.cc": SOURCE, "build/compile_commands.json": json.dumps([entry])})
    return project.run("apply", *options, "--verify", "-p", "build")


@pytest.mark.parametrize(
    ("flags", "options"),
    **table(
        never=([], ("--never-defined", "OLD_WAY")),
        always=(["-DOLD_WAY"], ("--always-defined", "OLD_WAY")),
        inline=([], ("--inline", "TWICE")),
        replace_by_its_expansion=([], ("--replace", "TWICE(x)=(2 * (x))")),
    ),
)
def test_tokens_prove_it(project, need, flags, options):
    run = run_with(project, need("g++"), flags, *options)
    assert run.status == 0, run.text
    assert "Same tokens" in run.text
    assert project.read("a.cc") != SOURCE


def test_a_build_that_defines_the_name_is_refused_with_the_place(project, need):
    run = run_with(project, need("g++"), ["-DOLD_WAY"], "--never-defined", "OLD_WAY")
    assert (run.status, project.read("a.cc")) == (1, SOURCE)
    assert "-DOLD_WAY" in run.text


@pytest.mark.parametrize(("text", "status"), [("(x) + (x)", 0), ("twice(x)", 1)])
def test_other_text_has_to_build(project, need, text, status):
    assert run_with(project, need("g++"), [], "--replace", f"TWICE(x)={text}").status == status


@pytest.mark.parametrize("fault", ["int broken(", "#include <absent.h>"])
def test_a_build_that_defines_the_name_is_refused_though_the_change_mends_it(project, need, fault):
    entry = {"directory": str(project.root), "file": "a.cc"}
    entry["arguments"] = [need("g++"), "-DOLD_WAY", "-c", "a.cc"]
    source = f"int a;\n#ifdef OLD_WAY\n{fault}\n#endif\n"
    project.write({"a.cc": source, "build/compile_commands.json": json.dumps([entry])})
    run = project.refuses("--never-defined", "OLD_WAY", "--verify", "-p", "build")
    assert "-DOLD_WAY" in run.text
