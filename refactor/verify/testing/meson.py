"""Builds and tests with Meson."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from refactor.platforms import join_command, program_name
from refactor.verify.outcome import TestResult, TestStatus
from refactor.verify.scratch.view import View
from refactor.verify.steps import Runner, Step
from refactor.verify.testing.suite import Suite, without_folder_option

_STATUSES = {"OK": TestStatus.PASSED, "EXPECTEDFAIL": TestStatus.PASSED, "SKIP": TestStatus.SKIPPED}
_ENDED = re.compile(r"(?m)^ *\d+/\d+ (.*?) +([A-Z]+) +[\d.]+s")


class MesonSuite(Suite):
    """The tests of a Meson build."""

    def build_command(self, jobs: int, targets: Sequence[str]) -> list[str]:
        # `-k0` goes on after a failure. `all` may leave out the tests' programs.
        return ["ninja", "-k0", f"-j{jobs}", *(targets or ["all", "meson-test-prereq"])]

    def declared_tests(self, folder: Path) -> list[str]:
        listed = json.loads((folder / "meson-info/intro-tests.json").read_bytes())
        return [test["name"] for test in listed]

    @property
    def _command_is_meson_test(self) -> bool:
        """Whether the tests run through `meson test`: by default, or by the user's command."""
        start = [*map(program_name, self.command[:1]), *self.command[1:2]]
        return start in ([], ["meson", "test"])

    def _run_meson_test(self, view: View, runner: Runner, *options: str) -> Step:
        """Run `meson test` in a view, with the user's arguments after those two words."""
        command = [
            "meson",
            "test",
            "--no-rebuild",
            *without_folder_option(self.command[2:], "-C"),
            *options,
        ]
        return self.run(command, self.folder, view, runner)

    def listed(self, view: View, runner: Runner) -> list[str]:
        """Name the tests that the command would run, as `meson test --list` shows them.

        Meson shows a test as `suite / name` or `suite - project:name`.
        """
        if not self._command_is_meson_test or not (
            names := tuple(self.declared_tests(view[self.folder]))
        ):
            return []
        lines = self._run_meson_test(view, runner, "--list").output.splitlines()
        return [line for line in lines if line.endswith(names)]

    def test(self, view: View, runner: Runner) -> list[TestResult]:
        """Run `meson test` in scratch. A test that is listed and never ends has failed."""
        if not self._command_is_meson_test:
            return super().test(view, runner)
        if not self.declared_tests(view[self.folder]):
            return []
        # This names the log, which is read below.
        options = ["--logbase=ours"]
        if self.launcher:
            options += [
                "--wrapper",
                join_command([view.to_scratch_paths(word) for word in self.launcher]),
            ]
        step = self._run_meson_test(view, runner, *options)
        logs = view[self.folder / "meson-logs"].glob("ours*.json")
        entries = [json.loads(line) for log in logs for line in log.read_bytes().splitlines()]
        # Tests end in any order, so those that share a name are put in the order of their commands.
        entries.sort(key=lambda entry: (entry["name"], view.to_user_paths(str(entry["command"]))))
        results = [_read_test_result(entry, view) for entry in entries]
        if not entries:  # a hung test ends the run before Meson has saved its log
            results = [
                TestResult(name, _STATUSES.get(word, TestStatus.FAILED))
                for name, word in _ENDED.findall(step.output)
            ]
        unended = Counter(self.listed(view, runner)) - Counter(test.name for test in results)
        ending = tuple(step.output.splitlines())
        results += (TestResult(name, TestStatus.FAILED, ending) for name in unended.elements())
        if not step.ok and not any(test.stops_the_write for test in results):
            results.append(TestResult("meson test", TestStatus.FAILED, ending))
        return results


def _read_test_result(entry: Mapping[str, Any], view: View) -> TestResult:
    """Read one test's status and output from an entry of Meson's JSON log."""
    status = _STATUSES.get(entry["result"], TestStatus.FAILED)
    output = view.to_user_paths(entry.get("stdout", "") + entry.get("stderr", ""))
    # A failure's output ends with Meson's word for it, such as `TIMEOUT`.
    ending = [entry["result"]] if status is TestStatus.FAILED else []
    return TestResult(entry["name"], status, (*output.splitlines(), *ending))
