"""Attributes, settings and hooks have the effect that they have on git's own commands."""

import pytest

from tests.history.support import FILES, RENAME, commit, forked, head
from tests.support import needs_posix

pytestmark = needs_posix
VERBS = pytest.mark.parametrize("verb", ["rebase", "merge"])
WORK = {"new.cc": "int d = OLD_LIMIT;\n"}
HOOKS = (
    *("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"),
    *("pre-merge-commit", "post-merge", "pre-rebase", "post-rewrite"),
)


def carried(project, verb, *options):
    run = project.run(verb, "main", *(options or RENAME))
    assert run.status == 0, run.text


def with_hook(project, name, script):
    project.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
    (project / f".git/hooks/{name}").chmod(0o755)


@VERBS
def test_a_driver_that_the_project_holds_merges(project, verb):
    driver = {".gitattributes": "n.txt merge=own\n", "both.sh": 'cat "$2" >> "$1"\n', "n.txt": ""}
    forked(project, FILES | driver, upstream={"n.txt": "main\n"})
    project.git("config", "merge.own.driver", "sh both.sh %A %B")
    commit(project, WORK | {"n.txt": "topic\n"})
    carried(project, verb)
    assert sorted(project.read("n.txt").split()) == ["main", "topic"]


@VERBS
def test_a_filtered_file_is_restated_as_its_text(project, verb):
    forked(project, FILES | {".gitattributes": "new.cc filter=upside\n"})
    for way in ("clean", "smudge"):
        project.git("config", f"filter.upside.{way}", "rev")
    commit(project, WORK)
    carried(project, verb)
    assert project.read("new.cc") == "int d = NEW_LIMIT;\n"
    assert project.git("cat-file", "blob", "HEAD:new.cc") == ";TIMIL_WEN = d tni\n"


@VERBS
def test_the_hooks_that_git_runs_are_run(project, tmp_path, verb):
    old = commit(forked(project), WORK)
    for name in HOOKS:
        with_hook(project, name, f"echo {name} >> '{tmp_path}/ran'")
    project.git(verb, "main", *["--no-edit"] * (verb == "merge"))
    by_git = (tmp_path / "ran").read_text()
    (tmp_path / "ran").unlink()
    project.git("reset", "-q", "--hard", old)
    carried(project, verb)
    assert (tmp_path / "ran").read_text() == by_git


def test_the_hook_after_a_rebase_gets_the_real_commits(project, tmp_path):
    old = commit(forked(project), WORK)
    with_hook(project, "post-rewrite", f"cat > '{tmp_path}/pairs'")
    carried(project, "rebase")
    assert (tmp_path / "pairs").read_text().split() == [old, head(project)]


def test_a_hook_may_refuse_a_merge(project):
    old = commit(forked(project), WORK)
    with_hook(project, "pre-merge-commit", "exit 1")
    assert (project.run("merge", "main", *RENAME).status, head(project)) == (1, old)


@VERBS
def test_submodules_that_recurse_are_no_obstacle(project, tmp_path, verb):
    commit(forked(project), WORK)
    project.git("clone", "-q", ".", str(tmp_path / "other"))
    project.git("checkout", "-q", "main")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../other", "ext")
    commit(project, {})
    project.git("checkout", "-q", "--recurse-submodules", "topic")
    project.git("config", "submodule.recurse", "true")
    carried(project, verb)
    assert "NEW_LIMIT" in project.read("new.cc")


@VERBS
def test_a_repository_with_reftable(project, newest_git, monkeypatch, verb):
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
    commit(forked(project), WORK)
    assert (project / ".git/reftable").is_dir()
    carried(project, verb)
    assert "NEW_LIMIT" in project.read("new.cc")


SWAP = ("--rewrite", "Less($A, $B)=>Less($B, $A)")


@VERBS
def test_a_swap_is_made_once(project, verb):
    forked(project, {"a.c": "int a = Less(1, 2);\n"}, SWAP)
    commit(project, {"b.c": "int b = Less(3, 4);\n"})
    carried(project, verb, *SWAP)
    project.git("checkout", "-q", "main")
    commit(project, {"c.c": ""})
    project.git("checkout", "-q", "topic")
    assert "a second time" in project.run(verb, "main", *SWAP).err
    assert project.read("b.c") == "int b = Less(4, 3);\n"


@VERBS
@pytest.mark.parametrize(
    ("options", "after"),
    [
        (["--inline", "OLD_LIMIT"], "#pragma once\nint d = 4;\n"),
        (
            ["--guards", "{PATH}"],
            "#ifndef NEW_H\n#define NEW_H\nint d = OLD_LIMIT;\n\n#endif  // NEW_H\n",
        ),
    ],
)
def test_any_option_that_describes_a_change_is_carried(project, verb, options, after):
    forked(project, FILES | {"old.h": "#pragma once\n"}, options)
    commit(project, {"new.h": "#pragma once\n"})
    commit(project, {"new.h": "#pragma once\nint d = OLD_LIMIT;\n"})
    carried(project, verb, *options)
    assert project.read("new.h") == after
