import sys

from refactor.files.scratch import scratch_folder
from tests.support import CHECKOUT, execute, needs_posix

KILLED = """
import os, pathlib, sys
from refactor.files.scratch import scratch_folder
with scratch_folder(pathlib.Path(sys.argv[1])):
    os._exit(9)
"""


@needs_posix
def test_the_next_run_removes_a_killed_runs_folder_and_no_other(tmp_path):
    (tmp_path / "pdrefactor-mine").mkdir()
    execute([sys.executable, "-c", KILLED, tmp_path], CHECKOUT)
    assert len(list(tmp_path.iterdir())) == 2
    with scratch_folder(tmp_path) as first, scratch_folder(tmp_path) as second:
        assert set(tmp_path.iterdir()) == {first, second, tmp_path / "pdrefactor-mine"}


@needs_posix
def test_a_run_that_needs_no_scratch_removes_it_too(project, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    execute([sys.executable, "-c", KILLED, temporary], CHECKOUT)
    assert len(list(temporary.iterdir())) == 1
    project.write({"a.h": "#define A 1\n"}).run(
        "apply", "--rename", "A=B", variables={"TMPDIR": str(temporary)}
    )
    assert not any(temporary.iterdir())
