"""Times whole processes."""

import compileall
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import refactor


class Measurement(NamedTuple):
    seconds: float
    megabytes: float


class Job(NamedTuple):
    command: Sequence[str]
    folder: Path
    statuses: tuple[int, ...] = (0,)


def prepare() -> None:
    """Compile as pip does: an editable install may otherwise do so on every run."""
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    compileall.compile_dir(Path(refactor.__file__).parent, quiet=1)


def run_once(job: Job) -> Measurement:
    started = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(job.command, cwd=job.folder, stdin=quiet, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in job.statuses:
        raise subprocess.CalledProcessError(process.returncode, job.command)
    return Measurement(seconds, usage.ru_maxrss / 1024)


def compare(
    jobs: Mapping[str, Job],
    rounds: int,
    reset: Callable[[], None] = lambda: None,
    *,
    warms: bool = True,
) -> dict[str, Measurement]:
    """Take turns, so that a busy moment hits all alike. A first round only warms the caches."""
    taken: dict[str, list[Measurement]] = {name: [] for name in jobs}
    for _ in range(rounds + warms):
        for name, job in jobs.items():
            taken[name].append(run_once(job))
            reset()
    return {
        name: Measurement(
            statistics.median(m.seconds for m in runs[warms:]), max(m.megabytes for m in runs)
        )
        for name, runs in taken.items()
    }


def git(folder: Path, *arguments: str) -> list[str]:
    run = subprocess.run(["git", *arguments], cwd=folder, check=True, stdout=subprocess.PIPE)
    return os.fsdecode(run.stdout).splitlines()
