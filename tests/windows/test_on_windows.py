"""What only Windows does to a run."""

import _winapi
import sys
import time
from pathlib import Path

import psutil
import pytest

from refactor.files.file_list import without_case_twins
from refactor.progress import Progress
from refactor.verify.compilers.commands import CompileCommand
from refactor.verify.compilers.compiler import _sides_of_nvcc
from refactor.verify.steps import Runner, TimedOut
from tests.files.test_writing import FILES, NEW_SHA256, RENAMED, run_with_fault, write_journal
from tests.support import CHECKOUT, FAMILY

SHARE_NOTHING, SHARE_READING, SHARE_ALL_BUT_DELETING = 0, 1, 3


def hold(file, sharing):
    return _winapi.CreateFile(str(file), _winapi.GENERIC_READ, sharing, 0, 3, 0, 0)


@pytest.mark.parametrize("sharing", [SHARE_READING, SHARE_ALL_BUT_DELETING])
def test_a_file_that_an_editor_holds_open_stops_everything(project, sharing):
    handle = hold(project.write(FILES) / "c.h", sharing)
    run = project.leaves_alone(*FAMILY, status=2)
    _winapi.CloseHandle(handle)
    assert ("cannot write c.h" in run.err, "holds it open" in run.err) == (True, True)
    assert (project.run("apply", *FAMILY).status, project.files()) == (0, RENAMED)


def test_an_undo_that_meets_an_open_file_can_be_run_again(project):
    project.write(FILES).run("apply", *FAMILY)
    with open(project / "c.h"):
        assert (project.run("undo").status, project.files()) == (2, RENAMED)
    assert (project.run("undo").status, project.files()) == (0, FILES)


def test_a_file_that_cannot_even_be_read_is_named(project):
    handle = hold(project.write(FILES) / "c.h", SHARE_NOTHING)
    run = project.run("apply", *FAMILY, "--strict")
    _winapi.CloseHandle(handle)
    assert (run.status, "c.h" in run.err, project.files()) == (1, True, FILES)


@pytest.mark.parametrize("name", ["nul", "dot.h.", "space.h "])
def test_a_name_that_windows_reads_as_another_is_named(project, name):
    """A share of another system, or a path that starts with two backslashes, can make one."""
    with open(rf"\\?\{project.write(FILES).root}\{name}", "wb") as stream:
        stream.write(FILES["c.h"])
    run = project.run("apply", *FAMILY, "--strict")
    assert (run.status, f"did not search {name}:" in run.err) == (1, True)


def test_after_a_kill_undo_restores(project):
    run_with_fault(project.write(FILES), "b.h", "os._exit(9)", "apply", *FAMILY)
    assert "interrupted" in project.run("apply", *FAMILY).err
    assert (project.run("undo").status, project.files()) == (0, FILES)


def test_a_path_may_have_a_drive_backslashes_and_another_case(project):
    project.write({"Src/Api.h": "#define PT_A 1\n", "pdrefactor.toml": ""})
    run = project.run("apply", str(project / "Src/Api.h").lower(), *FAMILY, folder=CHECKOUT)
    assert run.status == 0, run.text
    assert project.files() == {"Src/Api.h": b"#define PD_A 1\n", "pdrefactor.toml": b""}


def test_two_spellings_of_one_file_are_one_file_and_a_warning(project):
    gaps, listed = [], {"A.h", "a.h", "b.h"}
    assert without_case_twins(project.write(FILES).root, listed, listed, gaps) == ["a.h", "b.h"]
    assert [gap.path for gap in gaps] == ["A.h"]


def test_a_new_header_does_not_replace_one_in_another_case(project):
    project.write({**FILES, "compat.h": "// mine\n"})
    assert project.run("apply", *FAMILY, "--alias-header", "Compat.h").status == 0
    assert project.files()["compat.h"].startswith(b"// mine\n")


@pytest.mark.parametrize("path", ["..\\a.h", "C:/a.h", "C:a.h", "\\a.h"])
def test_a_journal_cannot_lead_out_of_the_project(project, path):
    write_journal(project, format=1, files=[{"path": path, "after_sha256": NEW_SHA256}])
    assert "outside the project" in project.run("undo").err


def test_a_formatter_in_the_checkout_is_not_run(project):
    project.write({**FILES, ".clang-format": "", "clang-format.bat": "echo x > ran\n"})
    assert project.run("apply", *FAMILY).status == 0
    assert not (project / "ran").exists()


def test_the_hook_takes_staged_names(project):
    run = project.write({"-a.h": FILES["a.h"]}).run("check", "--pre-commit", *FAMILY, "-a.h")
    assert (run.status, run.stdout) == (1, b"./-a.h:1:9: PT_a -> PD_a [rename]\n")


def test_a_step_that_runs_out_of_time_takes_its_children_with_it(tmp_path):
    child = "import os, time; open('pid', 'w').write(str(os.getpid())); time.sleep(90)"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    with pytest.raises(TimedOut):
        Runner(tmp_path, 1, 15, Progress()).run([sys.executable, "-c", parent], tmp_path)
    time.sleep(1)
    assert int((tmp_path / "pid").read_text()) not in psutil.pids()


def test_the_steps_that_nvcc_lists_for_cl_are_read():
    unit = CompileCommand(Path("C:/b"), Path("C:/a b/k.cu"), "nvcc.exe", ())
    step = r'#$ cl.exe > "C:\t\k.ii" -D__CUDA_ARCH__=750 -E -TP "-IC:\c d" -MD -FI "r.h" "..\k.cu"'
    options = ["-D", "__CUDA_ARCH__=750", "-TP", "-I", "C:\\c d", "-MD", "-FI", "r.h"]
    assert list(_sides_of_nvcc(step, unit)) == [("device (sm_75)", ["cl.exe", *options])]
