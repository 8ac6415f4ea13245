"""A write of so many files that several threads put them in place."""

import os
import signal
import threading
import time

import pytest

from refactor import UserError
from refactor.files.writing import Replacement, undo, write_files

OLD = {f"{n // 20}/{n}.h": b"old %d" % n for n in range(200)}
NEW = {path: b"the new " + text for path, text in OLD.items()}
PLACES = [list(OLD)[n] for n in (0, 31, 32, 100, 199)]


def write(project):
    write_files([Replacement(project.root, path, OLD[path], NEW[path]) for path in OLD])


@pytest.fixture
def before_renaming(project, monkeypatch):
    """Run an action once, before a file is put in place. Give the threads that renamed."""
    replace, actions, threads = os.replace, {}, set()

    def slowly(source, target):
        time.sleep(0.001)
        threads.add(threading.get_ident())
        actions.pop(str(target), lambda: None)()
        replace(source, target)

    def register(path, action):
        actions[str(project / path)] = action
        return threads

    project.write(OLD)
    monkeypatch.setattr(os, "replace", slowly)
    return register


def test_all_are_written_and_undone(project, before_renaming):
    threads = before_renaming(PLACES[0], lambda: None)
    write(project)
    assert (project.files(), len(threads) > 1) == (NEW, True)
    undo(project.root)
    assert project.files() == OLD


@pytest.mark.parametrize("path", PLACES)
def test_a_failure_on_any_thread_is_named_and_rolls_back(project, before_renaming, path):
    def fail():
        time.sleep(0.02)  # the other threads go on meanwhile
        raise OSError(5, "Injected")

    before_renaming(path, fail)
    with pytest.raises(UserError, match=f"cannot write {path}: Injected"):
        write(project)
    assert (project.files(), undo(project.root)) == (OLD, None)


@pytest.mark.parametrize("path", PLACES)
def test_ctrl_c_rolls_back_every_thread(project, before_renaming, path):
    before_renaming(path, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        write(project)
    assert project.files() == OLD


def test_an_edit_meanwhile_is_kept(project, before_renaming):
    before_renaming("5/100.h", lambda: project.write({"5/101.h": b"mine"}))
    with pytest.raises(UserError, match=r"101\.h was edited"):
        write(project)
    assert project.files() == OLD | {"5/101.h": b"mine"}


def test_a_hard_link_keeps_the_write_on_one_thread(project, before_renaming):
    os.link(project / PLACES[3], project / "link.h")
    threads = before_renaming(PLACES[0], lambda: None)
    write(project)
    assert (project.files(), len(threads)) == (NEW | {"link.h": NEW[PLACES[3]]}, 1)


def test_with_no_room_for_a_thread_all_are_still_written(project, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    write(project.write(OLD))
    assert project.files() == NEW
