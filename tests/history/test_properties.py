"""Generated histories, against plain git on the same history without the old names."""

import os
import random

import pytest

from tests.history.support import HEADER, RENAME, head, start, state
from tests.support import Project, execute, needs_posix

SEEDS = range(int(os.environ.get("HISTORY_SEEDS", 8)))
ATTRIBUTES = [
    "",
    "log.txt merge=union\n",
    "log.txt merge=sorted\n*.cc text=auto\n",
    "*.cc filter=rot13\nlog.txt merge=union\n",
    "*.txt -merge\n*.cc text eol=lf\n",
]
ROT13 = "tr A-Za-z N-ZA-Mn-za-m"
DRIVERS = {
    "merge.sorted.driver": "sort -u %A %B -o %A",
    "filter.rot13.clean": ROT13,
    "filter.rot13.smudge": ROT13,
}
STOPS = {"rebase-merge", "MERGE_HEAD"}


class History:
    """The same seed gives the same commits, with `prefix` on the branch's macros."""

    def __init__(self, project, seed, prefix):
        self.project, self.random, self.prefix = project, random.Random(seed), prefix
        files = {f"{name}.cc": "".join(self.line() for _ in range(12)) for name in "abcd"}
        files |= {".gitattributes": self.random.choice(ATTRIBUTES), "log.txt": "log\n"}
        project.git("init", "-q", "-b", "main")
        for key, value in DRIVERS.items():
            project.git("config", key, value)
        start(project, files | {"lib.h": HEADER.replace("OLD_", prefix), "notes.txt": "notes\n"})
        project.git("branch", "topic")
        project.write({p: text.replace(b"OLD_", b"NEW_") for p, text in project.files().items()})
        self.prefix = "NEW_"
        self.commits(2)
        project.git("checkout", "-q", "topic")
        self.prefix = prefix
        self.commits(self.random.randint(1, 3))
        if self.random.random() < 0.5:
            self.merge()
        project.git("update-index", "--assume-unchanged", "notes.txt")
        self.local = self.random.choice([{"notes.txt": b"mine\n"}, {"scratch.cc": b"OLD_LIMIT\n"}])
        project.write(self.local)

    def number(self):
        return self.random.randrange(10**6)

    def line(self):
        return f"int v{self.number()} = {self.prefix}CHECK({self.number()});\n"

    def change(self):
        file = self.random.choice(sorted(self.project.root.glob("*.cc")))
        kind = self.random.choice(["edit", "edit", "add", "binary", "mode", "move", "log", "log"])
        if kind == "edit":
            lines = file.read_text().splitlines(True)
            lines[self.random.randrange(len(lines))] = self.line()
            file.write_text("".join(lines))
        elif kind == "log":
            self.project.write({"log.txt": self.project.read("log.txt") + f"{self.number()}\n"})
        elif kind == "add":
            self.project.write({f"n{self.number()}.cc": self.line()})
        elif kind == "binary":
            self.project.write({f"b{self.number()}.bin": b"\0" + self.random.randbytes(20)})
        elif kind == "mode":
            file.chmod(file.stat().st_mode ^ 0o111)
        else:
            file.rename(file.with_name(f"m{self.number()}.cc"))

    def record(self):
        self.project.git("add", "-A")
        self.project.git("commit", "-q", "--allow-empty", "-m", f"Work {self.number()}")

    def commits(self, count):
        for _ in range(count):
            self.change()
            self.record()

    def merge(self):
        self.project.git("checkout", "-qb", "side", "HEAD^")
        self.project.write({"side.cc": self.line()})
        self.record()
        self.project.git("checkout", "-q", "topic")
        self.project.git("merge", "-q", "--no-commit", "side")
        if self.random.random() < 0.4:
            self.change()
        self.record()


def trees_from_plain_git(folder, seed):
    """Give the tree for each verb. None is a conflict."""
    twin = History(Project(folder), seed, "NEW_").project
    start, trees = head(twin), []
    for command in (["merge", "-q", "--no-edit"], ["rebase", "-q"]):
        if execute(["git", *command, "main"], folder).status:
            twin.git(command[0], "--abort")
            trees.append(None)
        else:
            trees.append(head(twin, "HEAD^{tree}"))
            twin.git("reset", "-q", "--hard", start)
    return dict(zip(("merge", "rebase"), trees, strict=True))


def assert_nothing_is_lost(history, before, expected):
    project = history.project
    assert history.local.items() <= project.files().items()
    if state(project)[3] & STOPS:
        project.git("rebase" if "rebase-merge" in state(project)[3] else "merge", "--abort")
    assert state(project) == before or head(project, "HEAD^{tree}") == expected


@pytest.mark.slow
@needs_posix
@pytest.mark.parametrize("verb", ["rebase", "merge"])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_carried_branch_is_what_git_gives(project, tmp_path, request, seed, verb):
    if seed % 2:
        request.getfixturevalue("newest_git")
    history, expected = (
        History(project, seed, "OLD_"),
        trees_from_plain_git(tmp_path / "twin", seed)[verb],
    )
    before = state(project)
    run = project.run(verb, "main", *RENAME)
    if verb == "merge":
        assert (run.status == 0) == bool(expected), run.text
    assert (run.status == 0) == (head(project, "topic") != before[0]), run.text
    assert_nothing_is_lost(history, before, expected)


@pytest.mark.slow
@needs_posix
@pytest.mark.parametrize("verb", ["rebase", "merge"])
@pytest.mark.parametrize("seed", SEEDS)
def test_an_interrupted_run_loses_nothing(project, need, tmp_path, seed, verb):
    history, expected = (
        History(project, seed, "OLD_"),
        trees_from_plain_git(tmp_path / "twin", seed)[verb],
    )
    before = state(project)
    # Ctrl-C arrives as git is asked for one of the steps that write.
    step = history.random.choice(["checkout", "rebase", "read-tree", "commit", "worktree", "merge"])
    signal = history.random.choice(["INT", "TERM", "HUP"])
    interrupt = f'case " $* " in *" {step} "*) kill -{signal} $PPID;; esac'
    wrapper = Project(tmp_path / "bin").write(
        {"git": f'#!/bin/sh\n{interrupt}\nexec {need("git")} "$@"\n'}
    )
    (wrapper / "git").chmod(0o755)
    path = f"{wrapper.root}{os.pathsep}{os.environ['PATH']}"
    project.run(verb, "main", *RENAME, variables={"PATH": path})
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert_nothing_is_lost(history, before, expected)
