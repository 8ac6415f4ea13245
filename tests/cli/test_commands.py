import sys

import pytest

from tests.support import FAMILY, execute


def test_check_lists_changes_and_never_writes(project):
    run = project.write({"a.h": "\nint a = PT_A;\n"}).run("check", *FAMILY)
    assert (run.status, run.out) == (1, "a.h:2:9: PT_A -> PD_A [rename]\n")
    assert project.files() == {"a.h": b"\nint a = PT_A;\n"}
    project.apply(*FAMILY)
    assert project.run("check", *FAMILY)[:2] == (0, b"")


def test_a_dry_run_leaves_no_trace(project):
    run = project.write({"a.h": "PT_A\n"}).run("apply", "--dry-run", *FAMILY)
    assert run.out.endswith("@@ -1,1 +1,1 @@\n-PT_A\n+PD_A\n")
    assert [file.name for file in project.root.iterdir()] == ["a.h"]


def test_the_root_is_the_nearest_folder_with_settings(project):
    rule = '[rules.r]\nkind = "rename"\nnames = { A = "B" }\n'
    project.write({"lib/pdrefactor.toml": rule, "lib/src/a.h": "A\n", "app/a.h": "A\n"}).commit()
    project.run("apply", folder="lib/src")
    assert (project.read("lib/src/a.h"), project.read("app/a.h")) == ("B\n", "A\n")


def test_rules_lists_the_pack_and_explains_one(project):
    ids = [line.split()[0] for line in project.run("rules").out.splitlines()]
    assert ids == ["pt-register", "export", "instantiate", "cast-functor", "dll-fallback"]
    explanation = project.run("rules", "instantiate").out
    assert "On Windows" in explanation
    assert "INSTANTIATE_SIGN_KERNEL(float, CPUContext)" in explanation
    assert "Did you mean 'instantiate'?" in project.run("rules", "instanciate").err


def test_doctor_shows_what_it_found(project, need):
    report = project.copy_fixtures().run("doctor", variables={"CXX": "/no/compiler"}).out
    rows = dict(line.split("  ", 1) for line in report.splitlines())
    assert need("nvcc") in rows["nvcc"]
    assert "not found" in rows["C++ compiler"]
    assert "clang-format version" in rows["formatter"]
    assert "pdrefactor.toml" in rows["settings"]
    assert rows["GPU"].strip()


def test_a_clean_file_loads_no_parser(project):
    """The hook's speed rests on this."""
    project.write({"a.cc": "int main() {}\n"})
    run = execute([sys.executable, "-Ximporttime", "-m", "refactor", "apply", "a.cc"], project.root)
    loaded = {line.rpartition("|")[2].strip() for line in run.err.splitlines()}
    assert "typer" in loaded
    assert loaded.isdisjoint({"libcst", "tree_sitter", "rich"})


def test_the_help_groups_the_options_by_job(project):
    groups = project.run("apply", "--help").out.split("Example: ")
    assert "Rename macros:" in groups[0]
    assert ["--assume CONDITION" in group for group in groups].index(True) == 4
    assert "--dry-run" in groups[-2]


def test_a_shell_can_complete_an_option(project):
    words = {"COMP_WORDS": "pdrefactor apply --assu", "COMP_CWORD": "2"}
    assert (
        project.run(variables={"_PDREFACTOR_COMPLETE": "complete_bash", **words}).out
        == "--assume\n"
    )
    assert "--install-completion" in project.run("--help", variables={}).out


@pytest.mark.parametrize(
    "options",
    [
        ["-j2"],
        ["--launcher=ccache"],
        ["--deprecate"],
        ["--inline=A", "--all-strings"],
        ["--add-include=<a.h>"],
        ["--rename=A=B", "--allow-side-effects"],
        ["--assume=A>1", "--keep-definitions"],
        ["--rename=A=B", "--no-format", "--clang-format=clang-format"],
    ],
)
def test_an_option_that_does_nothing_is_bad_usage(project, options):
    run = project.write({"a.h": "#define A 1\n"}).leaves_alone(*options, status=2)
    assert options[-1][:2] in run.err
