"""Runs a build's commands: in parallel, within a time limit, logged, and never through a shell."""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

from refactor.errors import UserError
from refactor.files.git import git_environment
from refactor.platforms import join_command, kill_with_children
from refactor.progress import Progress
from refactor.syntax.preprocessor.tokens import decode, encode

_SECONDS_TO_REPORT_A_HANG = 3  # a test runner gets these to end a hung test by itself
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Step(NamedTuple):
    """What one command gave."""

    status: int
    output: str

    @property
    def ok(self) -> bool:
        return self.status == 0


class TimedOut(Exception):
    """A command ran past `--timeout`."""

    def __init__(self, cause: str, output: str = "") -> None:
        super().__init__(cause)
        self.output = output


class Runner:
    """Runs commands in parallel, and keeps their log."""

    def __init__(self, scratch: Path, jobs: int, timeout: int, progress: Progress) -> None:
        """Create the log. At most `jobs` commands run at once, each for `timeout` seconds."""
        self.log = scratch / "log"
        self.log.touch()
        self._scratch = scratch
        self.jobs = jobs
        self.timeout = min(timeout, int(threading.TIMEOUT_MAX))
        self._progress = progress
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._is_stopped = False

    def new_file(self, suffix: str) -> Path:
        """Create an empty file in scratch, with a unique name that ends in `suffix`."""
        descriptor, name = tempfile.mkstemp(suffix, dir=self._scratch)
        os.close(descriptor)
        return Path(name)

    def temporary(self) -> IO[bytes]:
        """Open a file in scratch that is deleted when it is closed."""
        return tempfile.TemporaryFile(dir=self._scratch)

    def each(
        self,
        title: str,
        items: Sequence[_Item],
        work: Callable[[_Item], _Result],
        name: Callable[[_Item], str],
    ) -> list[_Result]:
        """Do `work` for all items in parallel, and give the results in order.

        An error stops the rest.
        """
        if items:
            self._progress.begin(title, len(items))
        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                futures = {pool.submit(work, item): item for item in items}
                for future in as_completed(futures):
                    future.result()
                    self._progress.advance(name(futures[future]))
            except BaseException:
                self._stop_all()
                pool.shutdown(cancel_futures=True)
                raise
        self._progress.end()
        return [future.result() for future in futures]

    def run(
        self,
        command: Sequence[str],
        folder: Path,
        variables: Mapping[str, str] | None = None,
        *,
        stdout: IO[bytes] | None = None,
        may_start_server: bool = False,
        reports_progress: bool = False,
    ) -> Step:
        """Run a command, log it, and give its status and output. Raise TimedOut past the limit.

        If it `reports_progress`, as a build or a test runner does, the limit is on its silence.
        Temporary files go to scratch, unless it `may_start_server`: a server outlives scratch.
        """
        # Our own environment, less the variables that git sets for a hook, which mislead it here.
        environment = git_environment() | dict(variables or {})
        # Messages are parsed, so ask GNU's tools and MSVC for English.
        environment |= {"LANGUAGE": "en", "VSLANG": "1033", "PWD": str(folder)}
        if not may_start_server:
            environment |= dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(self._scratch))
        # A file, not a pipe: the servers that Wine and sccache leave behind would hold it open.
        with self.temporary() as output:
            process = self._start_process(command, folder, environment, stdout or output, output)
            status = self._wait_or_kill(process, output if reports_progress else None)
            # End what it has left running, such as a test's child processes.
            if reports_progress and not may_start_server:
                kill_with_children(process.pid, has_ended=True)
            output.seek(0)
            text = decode(output.read()).replace("\r\n", "\n")
        ending = f"stopped after {self.timeout} s" if status is None else f"exit status {status}"
        with self._lock, self.log.open("ab") as log:
            log.write(encode(f"$ cd {folder}\n$ {join_command(command)}\n{text}[{ending}]\n\n"))
        if status is None:
            raise TimedOut(f"{Path(command[0]).name} was {ending}; --timeout sets the limit", text)
        return Step(status, text)

    def _start_process(
        self,
        command: Sequence[str],
        folder: Path,
        environment: dict[str, str],
        stdout: IO[bytes],
        stderr: IO[bytes],
    ) -> subprocess.Popen[bytes]:
        """Start a command and keep track of it. Once the run is stopped, start nothing more."""
        # Windows would look for a relative path from this process's own folder.
        program = os.path.join(folder, command[0]) if os.path.dirname(command[0]) else command[0]
        with self._lock:
            if self._is_stopped:
                raise KeyboardInterrupt
            try:
                process = subprocess.Popen(
                    [program, *command[1:]],
                    cwd=folder,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,  # so that its children can be stopped with it
                )
            except OSError as error:
                raise UserError(f"cannot run {command[0]}: {error.strerror}") from None
            self._running.add(process)
        return process

    def _wait_or_kill(
        self, process: subprocess.Popen[bytes], reports: IO[bytes] | None
    ) -> int | None:
        """Give a process's exit status, or kill it and give None if it runs out of time.

        With `reports`, its output file, the limit counts from the last write to that. A thread
        keeps the time, since `wait(timeout)` would poll, and lose up to 50 ms a command.
        """
        is_late, has_ended = threading.Event(), threading.Event()

        def watch() -> None:
            limit = self.timeout + (_SECONDS_TO_REPORT_A_HANG if reports else 0)
            left: float = limit
            while not has_ended.wait(min(left, threading.TIMEOUT_MAX)):
                left = os.fstat(reports.fileno()).st_mtime + limit - time.time() if reports else 0
                if left <= 0:
                    is_late.set()
                    _kill(process)
                    return

        watcher = threading.Thread(target=watch)
        try:
            watcher.start()
            status = process.wait()
        finally:
            has_ended.set()
            with self._lock:
                self._running.discard(process)
            _kill(process)
            process.wait()
        watcher.join()
        # A process that succeeded just as time ran out keeps its status of 0.
        return None if status and is_late.is_set() else status

    def _stop_all(self) -> None:
        """Kill the running commands, and let no other start."""
        with self._lock:
            self._is_stopped = True
            for process in self._running:
                _kill(process)


def _kill(process: subprocess.Popen[bytes]) -> None:
    """Kill a process and its children, unless it is known to have ended."""
    if process.returncode is None:
        kill_with_children(process.pid)
