"""Carrying a branch loses nothing: no byte of the work tree, and no change of a commit."""

import os
import shutil

import pytest

from refactor import UserError
from refactor.history.repository import Repository
from refactor.history.work_tree import WorkTree
from tests.history.support import FILES, RENAME, USER, commit, forked, head, state
from tests.support import needs_posix


def test_an_edit_made_while_commits_are_restated_stops_the_run(project):
    work_tree = WorkTree(Repository(forked(project).root))
    project.write({"lib.h": "mine\n"})
    with pytest.raises(UserError, match="uncommitted changes"):
        work_tree.move_to(head(project, "main"), "test")
    assert project.read("lib.h") == "mine\n"


VERBS = pytest.mark.parametrize("verb", ["rebase", "merge"])
BINARY = b"\x00\x01\x02"


def hide_an_edit(project, path):
    project.git("update-index", "--assume-unchanged", path)
    project.write({path: "mine\n"})


@VERBS
@pytest.mark.parametrize(("path", "status"), [("notes.txt", 0), ("lib.h", 2)])
def test_a_hidden_edit_is_kept(project, verb, path, status):
    commit(forked(project, FILES | {"notes.txt": "old\n"}), {"new.cc": USER})
    hide_an_edit(project, path)
    assert (project.run(verb, "main", *RENAME).status, project.read(path)) == (status, "mine\n")


@VERBS
@pytest.mark.parametrize("ignored", ["", "late.txt\n"])
def test_a_file_in_the_way_costs_nothing(project, verb, ignored):
    forked(project, FILES | {"notes.txt": "old\n"}, upstream={"late.txt": "theirs\n"})
    commit(project, {"new.cc": USER, ".gitignore": ignored})
    hide_an_edit(project, "notes.txt")
    before = state(project.write({"late.txt": "mine\n"}))
    run = project.run(verb, "main", *RENAME)
    assert (run.status, "late.txt" in run.err, state(project)) == (2, True, before)


def test_a_binary_that_only_a_merge_commit_changes_is_not_dropped(project):
    forked(project, FILES | {"logo.bin": BINARY}).git("checkout", "-qb", "side")
    commit(project, {"side.cc": USER})
    project.git("checkout", "-q", "topic")
    commit(project, {"new.cc": USER})
    project.git("merge", "-q", "--no-commit", "side")
    commit(project, {"logo.bin": BINARY * 2}, "Merge")
    before = state(project)
    assert (project.run("rebase", "main", *RENAME).status, state(project)) == (2, before)


SWITCH = "#ifdef OLD_FAST\nint fast;\n#endif\nint always;\n"
RETIRE = 'format-version = 1\n[rules.r]\nkind = "retire"\nnever-defined = ["OLD_FAST"]\n'


@VERBS
def test_a_retirement_that_upstream_never_made_is_refused(project, verb):
    commit(forked(project, {"a.cc": SWITCH}, (), {"b.txt": "b\n"}), {"new.cc": SWITCH})
    before = state(project.write({"../r.toml": RETIRE}))
    run = project.run(verb, "main", "--rules", "../r.toml")
    assert (run.status, "OLD_FAST" in run.err, state(project)) == (2, True, before)


@VERBS
def test_lines_of_the_branch_that_a_retirement_removes_are_shown(project, verb):
    forked(project, {"a.cc": SWITCH}, ("--never-defined", "OLD_FAST"))
    commit(project, {"a.cc": SWITCH.replace("int fast;\n", "int fast;\nint my_work;\n")})
    run = project.write({"../r.toml": RETIRE}).run(verb, "main", "--rules", "../r.toml")
    assert (run.status, "int my_work;" in run.text) == (0, True), run.text


def test_a_branch_below_is_named(project):
    commit(forked(project), {"first.cc": USER})
    project.git("branch", "below")
    project.git("config", "rebase.updateRefs", "true")
    commit(project, {"second.cc": USER})
    run = project.run("rebase", "main", *RENAME)
    assert (run.status, "below" in run.text) == (0, True)


@VERBS
def test_a_source_that_lfs_holds_is_named(project, need, verb):
    need("git-lfs")
    forked(project).git("lfs", "install", "--local")
    project.git("lfs", "track", "big.cc")
    commit(project, {"big.cc": USER, "new.cc": USER})
    run = project.run(verb, "main", *RENAME)
    assert (run.status, "big.cc" in run.text, project.read("big.cc")) == (0, True, USER), run.text


@needs_posix  # the stand-in for an old git is a shell script
def test_an_old_git_is_told_the_version_that_is_needed(project, tmp_path, monkeypatch):
    commit(forked(project), {"new.cc": USER})
    (old := tmp_path / "bin" / "git").parent.mkdir()
    says_so = 'case " $* " in *version\\ *) echo git version 2.25.1; exit;; esac'
    old.write_text(f'#!/bin/sh\n{says_so}\nexec {shutil.which("git")} "$@"\n')
    old.chmod(0o755)
    monkeypatch.setenv("PATH", f"{old.parent}{os.pathsep}{os.environ['PATH']}")
    run = project.run("rebase", "main", *RENAME)
    assert (run.status, "2.26" in run.err) == (2, True)
