"""What ends a run early gives one line and the right status, never a traceback."""

import os
import subprocess
import sys

import pytest

from tests.support import COMMAND, FAMILY, execute, needs_posix

FILES = {"a.h": b"#define PT_A 1\n"}


def test_with_stdout_closed_nothing_is_done(project):
    run = project.write(FILES).run("apply", *FAMILY, preexec_fn=lambda: os.close(1))
    assert (run.status, run.err.count("\n"), project.files()) == (2, 1, FILES)


@pytest.mark.parametrize("command", [["check"], ["apply", "--dry-run"], ["apply"]])
def test_a_reader_that_has_gone_is_an_io_failure(project, command):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*COMMAND, *command, *FAMILY]
    run = subprocess.run(command, cwd=project.write(FILES).root, stdout=writing, stderr=-1)
    os.close(writing)
    assert (run.returncode, run.stderr.count(b"\n")) == (2, 1)
    assert (b"the files were written" in run.stderr) == (project.files() != FILES)


@pytest.mark.slow
@needs_posix
def test_running_out_of_memory(project):
    import resource

    project.write({"a.h": b"PT_A\n" * 600_000})
    limit = (250 << 20,) * 2
    run = project.run(
        "apply", *FAMILY, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit)
    )
    assert (run.status, run.err.count("\n"), "out of memory" in run.err) == (2, 1, True)


def test_ctrl_c_during_start_up(project):
    program = """
import signal, sys
sys.addaudithook(lambda e, a: e == "import" and a[0] == "typer" and signal.raise_signal(2))
from refactor.cli import main
main()
"""
    assert execute([sys.executable, "-c", program, "check"], project.root) == (130, b"", b"")


@needs_posix
def test_no_line_reads_as_a_workflow_command(project):
    run = project.write({"::error::x.h": "PT_A\n", "##[error].h": "PT_A\n"}).run("check", *FAMILY)
    assert run.out.splitlines() == [
        "\\x23#[error].h:1:1: PT_A -> PD_A [rename]",
        "./::error::x.h:1:1: PT_A -> PD_A [rename]",
    ]
