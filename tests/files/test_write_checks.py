"""What the writer checks about each file before it replaces or restores it."""

import os

import pytest

from refactor import UserError
from refactor.files.writes import FileWrite, undo, write_files
from tests.support import needs_posix

OTHER_TEXTS = [b"", b"a", b"middl", b"middle!", b"new!", b"z", b"0", b"1", b"2", b"3"]


def write(project, path="a.h", before=b"middle"):
    write_files([FileWrite(project.root, path, before, b"new")])


@pytest.mark.parametrize("is_linked", [False, True])
def test_any_edit_after_reading_stops_the_write(project, is_linked):
    project.write({"a.h": b""})
    if is_linked:
        os.link(project / "a.h", project / "b.h")
    # The new text itself may have come through another hard link.
    for text in OTHER_TEXTS + [b"new"] * (not is_linked):
        with pytest.raises(UserError, match="edited after it was read"):
            write(project.write({"a.h": text}))
        assert project.files()["a.h"] == text


def test_any_later_edit_stops_undo(project):
    write(project.write({"a.h": b"middle"}))
    for text in OTHER_TEXTS:
        with pytest.raises(UserError, match="later edits"):
            undo(project.write({"a.h": text}).root)
        assert project.files() == {"a.h": text}


@pytest.mark.parametrize("path", ["b.h", "new/folder/b.h"])
def test_a_new_file_is_made_once_and_undone(project, path):
    write(project, path, None)
    assert project.files() == {path: b"new"}
    assert (undo(project.root), project.files()) == ([path], {})
    with pytest.raises(UserError, match="appeared"):
        write(project.write({path: b"mine"}), path, None)
    assert project.files() == {path: b"mine"}


@pytest.mark.parametrize("target", ["a", "z"])
def test_no_file_is_written_through_a_linked_folder(project, target):
    (project.write({f"{target}/a.h": b"middle"}) / "m").symlink_to(target)
    with pytest.raises(UserError, match="behind a link"):
        write(project, "m/a.h")


@needs_posix
def test_a_rollback_that_fails_says_how_to_go_on(project, monkeypatch):
    project.write({"a.h": b"middle", "b.h": b"middle"})
    replace, calls = os.replace, []

    def replace_one_source(source, target):
        calls.extend([target] * str(target).endswith(".h"))
        if calls[1:]:
            raise OSError(5, "Injected")
        replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(UserError, match="cannot be put back"):
        patch.setattr(os, "replace", replace_one_source)
        write_files([FileWrite(project.root, p, b"middle", b"new") for p in ("a.h", "b.h")])
    undo(project.root)
    assert project.files() == {"a.h": b"middle", "b.h": b"middle"}
