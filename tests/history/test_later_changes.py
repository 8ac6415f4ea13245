"""Upstream has done more than one plain rename or retirement since the branch left it."""

import pytest

from tests.history.support import commit, start
from tests.support import table

USER = '#include "l.h"\nint a = SIZE;\n'
INLINE = ("--inline", "SIZE", "--inline", "UNIT", "--save")


def with_branch(project, header):
    """Leave `main` checked out. `topic` has a new use of SIZE."""
    start(project, {"l.h": header, "a.cc": USER})
    project.git("checkout", "-qb", "topic")
    commit(project, {"n.cc": USER.replace("int a", "int n")})
    project.git("checkout", "-q", "main")


def rebased(project):
    commit(project, {})
    project.git("checkout", "-q", "topic")
    return project.run("rebase", "main")


@pytest.mark.parametrize(
    "steps",
    **table(
        inner_macro=[{"l.h": "#define UNIT 6\n#define SIZE (UNIT*2)\n"}],
        moved_first=[
            {"l.h": '#include "m.h"\n', "m.h": "#define UNIT 5\n#define SIZE (UNIT*2)\n"},
            {"m.h": "#define UNIT 5\n#define SIZE (UNIT*3)\n"},
        ],
    ),
)
def test_a_stale_definition_is_not_inlined(project, steps):
    with_branch(project, "#define UNIT 5\n#define SIZE (UNIT*2)\n")
    for files in steps:
        commit(project, files)
    project.apply(*INLINE)
    run = rebased(project)
    assert run.status == 2 and "before inlining it" in run.err


@pytest.mark.parametrize("value", [5, 6])
def test_a_definition_that_changed_as_it_was_inlined_is_named(project, value):
    with_branch(project, "#define SIZE 5\n")
    project.write({"l.h": f"#define SIZE {value}\n"}).apply("--inline", "SIZE", "--save")
    assert ("another text for SIZE" in rebased(project).text) == (value == 6)


def test_a_macro_may_be_renamed_and_then_inlined(project):
    with_branch(project, "#define SIZE 5\nint k;\n")
    project.apply("--rename", "SIZE=NEW_SIZE", "--save")
    commit(project, {})
    project.apply("--inline", "NEW_SIZE", "--save")
    assert rebased(project).status == 0 and "int n = 5;" in project.read("n.cc")


def test_each_commit_finds_the_header_beside_its_source(project):
    user = '#include "config.h"\nint x = OLD;\n'
    files = {"a/config.h": "#define OLD 1\n", "b/config.h": "enum { OLD = 2 };\n"}
    start(project, files | {"a/m.cc": user, "b/m.cc": user})
    project.git("checkout", "-qb", "topic")
    for more in ("int y;\n", "int z;\n"):
        commit(project, {"b/m.cc": user + more})
    project.git("checkout", "-q", "main")
    project.apply("--rename", "OLD=NEW", "--save")
    assert rebased(project).status == 0
    assert project.git("show", "HEAD~:b/m.cc") == user + "int y;\n"


def test_an_alias_stays_one_when_its_new_name_is_renamed_too(project):
    project.write({"l.h": "#define V1_MAX 1\n", "a.cc": '#include "l.h"\nint a = V1_MAX;\n'})
    for rename in ("V1_MAX=V2_MAX", "V2_MAX=V3_MAX"):
        project.apply("--rename", rename, "--keep-alias", "--save")
    assert project.run("check").status == 0


def test_a_chain_is_not_saved_over_two_runs(project):
    project.write({"l.h": "#define OLD_API 1\n#define MODULE_API 2\n"})
    project.apply("--rename", "OLD_API=LIB_API", "--save")
    assert "cannot save" in project.refuses("--rename", "MODULE_API=OLD_API", "--save").err


@pytest.mark.parametrize(
    "later",
    **table(
        namesake={"tool.cc": "#define SIZE 99\n"},
        edit_of_a_use={"a.cc": USER.replace("SIZE", "5 + g()")},
    ),
)
def test_what_upstream_does_after_inlining_is_no_concern(project, later):
    with_branch(project, "#define SIZE 5\n")
    project.apply("--inline", "SIZE", "--save")
    commit(project, {})
    run = rebased(project.write(later))
    assert run.status == 0 and "warning" not in run.text
