import os
import shutil

import pytest

from tests.history.support import RENAME, commit, forked
from tests.support import on_a_terminal


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "delay", "shown"),
    [
        (("learn", "main"), 0.2, "Learning from main"),
        (("rebase", "main", *RENAME), 0.05, "Restating"),
    ],
)
def test_a_slow_run_shows_progress_on_a_terminal(project, tmp_path, arguments, delay, shown):
    commit(forked(project), {"a.cc": "int d = OLD_LIMIT;\n"})
    (slow := tmp_path / "git").write_text(
        f'#!/bin/sh\nsleep {delay}\nexec {shutil.which("git")} "$@"\n'
    )
    slow.chmod(0o755)
    assert shown in on_a_terminal(project, *arguments, PATH=f"{tmp_path}:{os.environ['PATH']}")
