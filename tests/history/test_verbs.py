"""The commits that `rebase` and `merge` leave."""

import pytest

from tests.history.support import HEADER, RENAME, USER, commit, forked, head, renamed

MESSAGE = "Use OLD_CHECK, für später\n\n# not a comment\nSigned-off-by: Ann"
AUTHORSHIP = ("--author=Ann Öther <ann@example.invalid>", "--date=2001-02-03T04:05:06+0530")


def carry(project, verb):
    run = project.run(verb, "main", *RENAME)
    assert run.status == 0, run.text
    return run.out


def log(project):
    return project.git("log", "--format=%an %ae %ai%n%B%N", "main..HEAD")


def test_rebase_keeps_authors_dates_messages_notes_and_empty_commits(project):
    forked(project).git("config", "rebase.autoSquash", "true")
    project.git("config", "notes.rewriteRef", "refs/notes/commits")
    commit(project, {"a.cc": "int d = OLD_LIMIT;\n"}, MESSAGE, *AUTHORSHIP)
    project.git("notes", "add", "-m", "Reviewed")
    commit(project, {}, "Mark the release")
    original = commit(project, {"a.cc": "int d = OLD_CHECK(2);\n"}, "fixup! Mark the release")
    before = log(project)
    assert original[:12] in carry(project, "rebase")
    assert log(project) == before
    assert project.git("show", "HEAD~2:a.cc") == "int d = NEW_LIMIT;\n"
    assert (head(project, "HEAD~3"), head(project, "topic@{1}")) == (
        head(project, "main"),
        original,
    )


def test_rebase_names_each_commit_that_it_leaves_out(project):
    forked(project).git("checkout", "-q", "main")
    commit(project, {"a.txt": "fix\n"}, "Fix")
    commit(project, {"b.cc": "int e = NEW_LIMIT;\n"}, "Add e")
    project.git("checkout", "-q", "-b", "side", "topic")
    commit(project, {"side.cc": "int f = OLD_LIMIT;\n"}, "Side")
    project.git("checkout", "-q", "topic")
    commit(project, {"a.txt": "fix\n"}, "Same fix")
    commit(project, {"b.cc": "int e = OLD_LIMIT;\n"}, "Same but for names")
    project.git("merge", "-q", "--no-edit", "side")
    commit(project, {"side.cc": "int f = NEW_LIMIT;\n"}, "Only rename")
    said = carry(project, "rebase")
    assert project.git("log", "--format=%s", "main..HEAD") == "Side\n"
    assert project.read("side.cc") == "int f = NEW_LIMIT;\n"
    for title in ("Same fix", "Same but for names", "Merge branch 'side'", "Only rename"):
        assert title in said


def test_rebase_refuses_to_lose_what_only_a_merge_commit_holds(project):
    forked(project).git("checkout", "-q", "-b", "side")
    commit(project, {"side.cc": "int f;\n"})
    project.git("checkout", "-q", "topic")
    commit(project, {"a.cc": "int d = OLD_LIMIT;\n"})
    project.git("merge", "-q", "--no-commit", "side")
    original = commit(project, {"side.cc": "int f = 1;\n"}, "Merge and fix")
    run = project.run("rebase", "main", *RENAME)
    assert (run.status, head(project)) == (2, original) and "pdrefactor merge" in run.err


def test_a_merge_has_the_real_commits_as_parents(project):
    original = commit(forked(project), {"user.cc": USER + "int d = OLD_LIMIT;\n"})
    carry(project, "merge")
    parents = f"{original} {head(project, 'main')}"
    assert (
        project.git("log", "-1", "--format=%P%n%s")
        == f"{parents}\nMerge branch 'main' into topic\n"
    )
    assert project.git("for-each-ref", "--format=%(refname:short)").split() == ["main", "topic"]


def test_a_hook_that_refuses_leaves_the_merge_to_be_finished(project):
    commit(forked(project), {"a.cc": "int d = OLD_LIMIT;\n"})
    hook = ".git/hooks/pre-merge-commit"
    (project.write({hook: "#!/bin/sh\necho Not today; exit 1\n"}) / hook).chmod(0o755)
    run = project.run("merge", "main", *RENAME)
    assert run.status == 1 and "Not today" in run.err
    project.git("commit", "-q", "--no-verify", "--no-edit")
    assert head(project, "HEAD^2") == head(project, "main")
    assert project.git("show", "HEAD:a.cc") == "int d = NEW_LIMIT;\n"


@pytest.mark.parametrize("verb", ["rebase", "merge"])
def test_a_detached_head_in_a_linked_work_tree(project, verb):
    original = commit(forked(project), {"lib.h": HEADER + "#define OLD_MINE 1\n"})
    project.git("worktree", "add", "-q", "--detach", "../linked")
    run = project.run(verb, "main", *RENAME, folder="../linked")
    assert run.status == 0, run.text
    assert project.read("../linked/lib.h") == renamed(HEADER) + "#define NEW_MINE 1\n"
    assert head(project, "topic") == original
