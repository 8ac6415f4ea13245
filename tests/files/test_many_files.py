"""A write of many files, stopped at its start, its middle and its end."""

import os
import signal

import pytest

from refactor import UserError
from refactor.files.writes import FileWrite, undo, write_files

OLD = {f"{n // 20}/{n}.h": b"old %d" % n for n in range(200)}
NEW = {path: b"the new " + text for path, text in OLD.items()}
PLACES = [list(OLD)[n] for n in (0, 100, 199)]


def write(project):
    write_files([FileWrite(project.root, path, OLD[path], NEW[path]) for path in OLD])


@pytest.fixture
def before_renaming(project, monkeypatch):
    """Run an action once, before a file is put in place."""
    replace, actions = os.replace, {}

    def watched(source, target):
        actions.pop(str(target), lambda: None)()
        replace(source, target)

    def register(path, action):
        actions[str(project / path)] = action

    project.write(OLD)
    monkeypatch.setattr(os, "replace", watched)
    return register


def test_all_are_written_and_undone(project):
    write(project.write(OLD))
    assert project.files() == NEW
    undo(project.root)
    assert project.files() == OLD


@pytest.mark.parametrize("path", PLACES)
def test_a_failure_is_named_and_rolls_back(project, before_renaming, path):
    def fail():
        raise OSError(5, "Injected")

    before_renaming(path, fail)
    with pytest.raises(UserError, match=f"cannot write {path}: Injected"):
        write(project)
    assert (project.files(), undo(project.root)) == (OLD, None)


@pytest.mark.parametrize("path", PLACES)
def test_ctrl_c_rolls_back(project, before_renaming, path):
    before_renaming(path, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        write(project)
    assert project.files() == OLD


def test_an_edit_meanwhile_is_kept(project, before_renaming):
    before_renaming("5/100.h", lambda: project.write({"5/101.h": b"mine"}))
    with pytest.raises(UserError, match=r"101\.h was edited"):
        write(project)
    assert project.files() == OLD | {"5/101.h": b"mine"}
