"""What `--test` needs from a build system."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from refactor.errors import UserError
from refactor.files.git import git_fields, git_top_level
from refactor.platforms import join_command, program_name
from refactor.verify.builds.base import OFFLINE
from refactor.verify.compilers.compiler import caching_variables
from refactor.verify.outcome import TestResult, TestStatus
from refactor.verify.scratch.view import View
from refactor.verify.steps import Runner, Step, TimedOut

_SKIP_STATUS = 77  # as Automake and Meson have it
_BUILD_TOOLS = ("make", "gmake", "ninja", "cmake", "ctest", "meson")
_MEMORY_CHECKERS = ("compute-sanitizer", "cuda-memcheck", "valgrind")
_FAILED_IN_NINJA = re.compile(r"(?m)^FAILED: (?:\[code=\d+\] )?(\S+)")
_FAILED_IN_MAKE = re.compile(r"(?m)\*\*\* \[.*CMakeFiles/([^/]+)\.dir/all\]")


class Built(NamedTuple):
    """What building a whole project gave."""

    step: Step

    @property
    def failed_targets(self) -> set[str]:
        """The targets that Ninja or Make reports as failed."""
        output = self.step.output
        return {*_FAILED_IN_NINJA.findall(output), *_FAILED_IN_MAKE.findall(output)}


class Suite:
    """A project's tests. This base class runs one command in the root as the only test."""

    def __init__(
        self, root: Path, folder: Path, command: Sequence[str], launcher: Sequence[str]
    ) -> None:
        """Keep the project's root, its build folder and the user's test command, if any.

        `launcher` is the words that go before a test, such as `valgrind`.
        """
        self.root, self.folder, self.command, self.launcher = root, folder, command, launcher

    def build_command(self, jobs: int, targets: Sequence[str]) -> list[str] | None:
        """Give the command that builds `targets`, or all if there are none, past any failure.

        None means that there is no separate build: the test command does it.
        """
        return None

    def build(self, view: View, runner: Runner, targets: Sequence[str] = ()) -> Built | None:
        """Build some targets, or all, in a view. Give None if the test command does that."""
        if not (command := self.build_command(runner.jobs, targets)):
            return None
        return Built(self.run(command, self.folder, view, runner, is_build=True))

    def declared_tests(self, folder: Path) -> list[str]:
        """Name the tests that configuring put in a build folder, the user's own or a view's."""
        return []

    def finds_tests_when_built(self, view: View) -> bool:
        """Whether some tests are known only once the project is built."""
        return False

    def listed(self, view: View, runner: Runner) -> list[str]:
        """Name the tests that the command would run, or none if this runner cannot list them."""
        return []

    def check_program_is_rebuilt(self, view: View) -> None:
        """Raise UserError if the test command starts a program that the user built earlier.

        A copy in scratch keeps the time of the user's own file, until something builds it again.
        """
        if not self.command or "/" not in self.command[0]:
            return
        program = Path(os.path.normpath(self.root / self.command[0]))
        if not program.is_relative_to(self.root) or program.is_symlink():
            return
        is_tracked = git_top_level(self.root) and git_fields(
            self.root, "--literal-pathspecs", "ls-files", "-z", "--", str(program)
        )
        if is_tracked or program_name(program.name) in _BUILD_TOOLS:
            return  # a tool that the project brings along, and no product of its build
        with suppress(OSError), view[program].open("rb") as copy:
            is_old = view[program].stat().st_mtime_ns == program.stat().st_mtime_ns
            if is_old and copy.read(4) == b"\x7fELF":
                raise UserError(
                    f"{self.command[0]} was built before the change, and nothing builds it again",
                    'Name a command that builds and runs it: [verify] test = ["make", "check"]',
                )

    def test(self, view: View, runner: Runner) -> list[TestResult]:
        """Run the tests in a view. Here the whole command counts as one test.

        A failure is FAILED, whatever it did before the change. Tests that share a name must come in
        a fixed order.
        """
        step = self.run([*self.launcher, *self.command], self.root, view, runner)
        statuses = {0: TestStatus.PASSED, _SKIP_STATUS: TestStatus.SKIPPED}
        status = statuses.get(step.status, TestStatus.FAILED)
        return [TestResult(join_command(self.command), status, tuple(step.output.splitlines()))]

    def run(
        self,
        command: Sequence[str],
        folder: Path,
        view: View,
        runner: Runner,
        *,
        is_build: bool = False,
    ) -> Step:
        """Run a build or test command in scratch. Running out of time counts as a failure."""
        variables = view.environment() | caching_variables(view) | (OFFLINE if is_build else {})
        moved = [view.to_scratch_paths(word) for word in command]
        try:
            with view.with_links_to_files_outside():
                # A build may start a server, such as sccache's, that must be left running.
                step = runner.run(
                    moved, view[folder], variables, may_start_server=is_build, reports_progress=True
                )
        except TimedOut as reason:
            step = Step(-1, f"{reason.output}{reason}\n")
        return step._replace(output=view.to_user_paths(step.output))


def with_error_exit_code(command: tuple[str, ...]) -> tuple[str, ...]:
    """Add `--error-exitcode=1` after a memory checker in a command, unless it has that option.

    A memory checker exits 0 whatever it finds, unless it is told otherwise.
    """
    # With `-E`, as in `cmake -E env valgrind ...`, the tool only starts another program.
    if command and program_name(command[0]) in _BUILD_TOOLS and "-E" not in command[1:2]:
        return command  # in `make valgrind` the word names a target
    for index, word in enumerate(command):
        is_told = any(option.startswith("--error-exitcode") for option in command[index:])
        if program_name(word) in _MEMORY_CHECKERS and not is_told:
            return (*command[: index + 1], "--error-exitcode=1", *command[index + 1 :])
    return command


def without_folder_option(command: Sequence[str], folder_option: str) -> list[str]:
    """Keep a test runner's arguments but for the build folder, which verification knows."""
    # Each word is paired with the one before it, to drop both `OPTION DIR` and `OPTION=DIR`.
    pairs = zip(["", *command], command, strict=False)
    return [word for last, word in pairs if folder_option not in (last, word.partition("=")[0])]
