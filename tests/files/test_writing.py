import json
import os
import signal
import subprocess
import sys
import zipfile

import pytest

from tests.support import COMMAND, FAMILY, Project, execute, needs_posix

FILES = {f"{name}.h": f"#define PT_{name} 1\n".encode() for name in "abc"}
RENAMED = {path: text.replace(b"PT_", b"PD_") for path, text in FILES.items()}

# Runs the real command, and acts at the moment when it is about to replace one file.
AT_REPLACING = """
import os, pathlib, signal, sys
from refactor.cli import main

def watch(event, arguments):
    if event == "os.rename" and os.fspath(arguments[1]).endswith({path!r}):
        {action}

sys.addaudithook(watch)
main()
"""


def run_with_fault(project, path, action, *arguments):
    program = AT_REPLACING.format(path=path, action=action)
    return execute([sys.executable, "-c", program, *arguments], project.root)


def start(project, *arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*COMMAND, *arguments], cwd=project.root, **pipes)


def read_until(stream, text):
    seen = b""
    while text not in seen:
        more = os.read(stream.fileno(), 4096)
        assert more, seen
        seen += more


def test_a_read_only_file_stops_everything(project):
    project.write(FILES)
    (project / "c.h").chmod(0o444)
    assert "c.h: it is read-only" in project.leaves_alone(*FAMILY, status=2).err


@pytest.mark.parametrize(("limit", "named"), [(50_000, "c.h"), (100, "undo journal")])
@needs_posix
def test_running_out_of_room_rolls_back(project, limit, named):
    import resource

    files = {**FILES, "c.h": b"PT_c\n" * 2000}
    run = project.write(files).run(
        *("apply", "--rename", f"PT_*=P{'D' * 50}_*"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert (run.status, project.files()) == (2, files)
    assert named in run.err
    assert project.run("apply", *FAMILY).status == 0


@pytest.mark.parametrize("name", ["", "/last.zip", "/pending.zip"])
def test_a_link_in_place_of_the_journal_is_refused(project, tmp_path, name):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (link := project.write(FILES) / f".pdrefactor{name}").parent.mkdir(exist_ok=True)
    link.symlink_to(elsewhere)
    assert "is a symbolic link" in project.leaves_alone(*FAMILY, status=2).err
    assert (project.run("undo").status, list(elsewhere.iterdir())) == (2, [])


@pytest.mark.parametrize("name", [".gitignore", "pending.partial"])
def test_no_link_beside_the_journal_is_written_through(project, tmp_path, name):
    (private := tmp_path / "private").write_text("mine")
    (project.write(FILES) / ".pdrefactor").mkdir()
    (project / ".pdrefactor" / name).symlink_to(private)
    project.apply(*FAMILY)
    assert private.read_text() == "mine"


def test_a_written_file_is_newer_than_what_was_built_from_it(project):
    os.utime(project.write(FILES) / "a.h", (1e9, 1e9))
    project.apply(*FAMILY)
    assert (project / "a.h").stat().st_mtime > 1e9


def test_two_projects_change_together_or_not_at_all(project):
    for name in ("one", "two"):
        project.write({f"{name}/{p}": t for p, t in {**FILES, "pdrefactor.toml": b""}.items()})
    before = project.files()
    (project / "two/c.h").chmod(0o444)
    assert "No file was changed" in project.leaves_alone("one", "two", *FAMILY, status=2).err
    (project / "two/c.h").chmod(0o644)
    assert "`pdrefactor undo two` puts" in project.apply("one", "two", *FAMILY).out
    assert (project.run("undo", "one", "two").status, project.files()) == (0, before)


def test_a_file_behind_a_linked_folder_is_not_written(project, tmp_path):
    project.write({"inc/a.h": FILES["a.h"]}).commit()
    (project / "inc").rename(tmp_path / "inc")
    (project / "inc").symlink_to(tmp_path / "inc")
    assert "behind a link" in project.leaves_alone(*FAMILY, status=2).err
    assert (tmp_path / "inc/a.h").read_bytes() == FILES["a.h"]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupt_between_two_files_rolls_back(project, name):
    run = run_with_fault(
        project.write(FILES), "c.h", f"signal.raise_signal(signal.{name})", "apply", *FAMILY
    )
    assert (run.status, project.files()) == (130, FILES)
    assert project.run("apply", *FAMILY).status == 0


@needs_posix
def test_after_kill_9_the_next_run_says_so_and_undo_restores(project):
    kill = "os.kill(os.getpid(), signal.SIGKILL)"
    run = run_with_fault(project.write(FILES).commit(), "b.h", kill, "apply", *FAMILY)
    assert run.status == -signal.SIGKILL
    sources = {path: text for path, text in project.files().items() if path in FILES}
    assert sources == {**FILES, "a.h": RENAMED["a.h"]}
    for command in ("apply", "check"):
        refused = project.run(command, *FAMILY)
        assert (refused.status, "interrupted" in refused.err) == (2, True)
    assert project.run("undo").status == 0
    assert project.files() == FILES


@needs_posix
@pytest.mark.parametrize(
    "place", ["subproject", "linked_work_tree", "stray_git_folder", "damaged_clone"]
)
def test_a_killed_run_is_noticed_wherever_git_keeps_its_folder(project, place):
    project.write({"README": ""}).commit()
    if place == "linked_work_tree":
        project.git("worktree", "add", "-q", "inner")
    inner = Project(project / "inner").write({**FILES, "pdrefactor.toml": ""})
    if place == "stray_git_folder":
        (inner / ".git").mkdir()
    if place == "damaged_clone":  # git passes over it, to the repository around it
        inner.git("init", "-q")
        inner.write({".git/HEAD": ""})
    run_with_fault(inner, "b.h", "os.kill(os.getpid(), signal.SIGKILL)", "apply", *FAMILY)
    refused = inner.run("check", "a.h", *FAMILY)
    assert (refused.status, "interrupted" in refused.err) == (2, True)


@needs_posix
def test_an_undo_that_is_killed_can_be_run_again(project):
    project.write(FILES).apply(*FAMILY)
    run_with_fault(project, "b.h", "os.kill(os.getpid(), signal.SIGKILL)", "undo")
    assert project.files() != FILES
    assert (project.run("undo").status, project.files()) == (0, FILES)


def test_an_edit_during_the_write_is_kept_and_the_rest_rolled_back(project):
    edit = "pathlib.Path('c.h').write_text('mine')"
    run = run_with_fault(project.write(FILES), "b.h", edit, "apply", *FAMILY)
    assert (run.status, project.files()) == (2, {**FILES, "c.h": b"mine"})


def test_an_edit_after_planning_stops_the_write(project):
    with start(project.write(FILES), "apply", "--interactive", *FAMILY) as process:
        read_until(process.stderr, b"[y,n")
        project.write({"b.h": "mine"})
        _, errors = process.communicate(b"a\n")
    assert (process.returncode, project.files()) == (2, {**FILES, "b.h": b"mine"})
    assert b"b.h was edited after it was read" in errors


def test_a_second_run_waits_for_the_first(project):
    with start(project.write(FILES), "apply", "--interactive", *FAMILY) as first:
        read_until(first.stderr, b"[y,n")
        with start(project, "apply", "--rename", "PD_*=QQ_*") as second:
            read_until(second.stderr, b"Waiting for another run")
            first.communicate(b"a\n")
            second.communicate()
    assert (first.returncode, second.returncode) == (0, 0)
    assert project.files() == {path: text.replace(b"PT_", b"QQ_") for path, text in FILES.items()}


def test_undo_reverts_a_finished_run_once(project):
    project.write(FILES).apply(*FAMILY)
    assert (project.run("undo").out, project.files()) == ("Restored 3 files.\n", FILES)
    assert "Nothing to undo" in project.run("undo").out


def test_undo_refuses_to_overwrite_a_later_edit(project):
    project.write(FILES).apply(*FAMILY)
    run = project.write({"b.h": "mine"}).run("undo")
    assert (run.status, project.files()) == (2, {**RENAMED, "b.h": b"mine"})
    assert "later edits to b.h" in run.err


def test_the_journal_has_a_version_and_stays_out_of_git(project):
    project.write(FILES).commit().apply(*FAMILY)
    assert project.git("status", "--short", "--ignored") == " M a.h\n M b.h\n M c.h\n"
    with zipfile.ZipFile(project / ".git/pdrefactor/last.zip") as journal:
        assert json.loads(journal.read("manifest.json"))["format"] == 1


def write_journal(project, **manifest):
    project.write({"a.h": "new\n", ".pdrefactor/.gitignore": "*"})
    with zipfile.ZipFile(project / ".pdrefactor/last.zip", "w") as journal:
        journal.writestr("manifest.json", json.dumps(manifest))
        journal.writestr("before/0", "old\n")


NEW_SHA256 = "7aa7a5359173d05b63cfd682e3c38487f3cb4f7f1d60659fe59fab1505977d4c"


def test_a_journal_of_format_1_opens(project):
    write_journal(project, format=1, files=[{"path": "a.h", "after_sha256": NEW_SHA256}])
    assert (project.run("undo").status, project.read("a.h")) == (0, "old\n")


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ({"format": 2}, "has format 2"),
        ({"format": 1}, "damaged"),
        ({"format": 1, "files": [{"path": "../a.h", "after_sha256": NEW_SHA256}]}, "outside"),
    ],
)
def test_another_journal_is_refused(project, manifest, cause):
    write_journal(project, **manifest)
    run = project.run("undo")
    assert (run.status, cause in run.err, project.read("a.h")) == (2, True, "new\n")
