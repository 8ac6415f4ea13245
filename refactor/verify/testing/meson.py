"""Builds and tests with Meson."""

import json
from collections.abc import Sequence
from pathlib import Path

from refactor.platforms import join_command, program_name
from refactor.verify.outcome import TestResult, TestStatus
from refactor.verify.scratch.view import View
from refactor.verify.steps import Runner
from refactor.verify.testing.suite import Suite, selection

_STATUSES = {"OK": TestStatus.PASSED, "EXPECTEDFAIL": TestStatus.PASSED, "SKIP": TestStatus.SKIPPED}


class MesonSuite(Suite):
    def build_command(self, jobs: int, targets: Sequence[str]) -> list[str]:
        return ["ninja", "-k0", f"-j{jobs}", *(targets or ["all", "meson-test-prereq"])]

    def declared_tests(self, folder: Path) -> list[str]:
        listed = json.loads((folder / "meson-info/intro-tests.json").read_bytes())
        return [test["name"] for test in listed]

    def test(self, view: View, runner: Runner, names: Sequence[str] = ()) -> list[TestResult]:
        start = [*map(program_name, self.command[:1]), *self.command[1:2]]
        if start not in ([], ["meson", "test"]):
            return super().test(view, runner)
        if not (plain := set(self.declared_tests(view[self.folder]))):
            return []
        chosen = selection(self.command[2:], "-C")
        listing = self.run(
            ["meson", "test", "--no-rebuild", "--list", *chosen], self.folder, view, runner
        )
        if not listing.ok:
            return [TestResult("meson test", TestStatus.FAILED, tuple(listing.output.splitlines()))]
        # Meson shows a test as `suite / name` or `suite - project:name`, and is given `name`.
        wanted = {
            line: name
            for line in listing.output.splitlines()
            if (name := max(filter(line.endswith, plain), key=len, default=None))
            and (not names or line in names)
        }
        results = self._run_tests(list(wanted.values()) if names else chosen, view, runner)
        # One hung test ends the run, and it is among those that have no result.
        unknown = [line for line in wanted if line not in results]
        for line in unknown:
            if len(unknown) > 1:
                results = self._run_tests([wanted[line]], view, runner) | results
            stopped = f"it was stopped after {runner.timeout} s; --timeout sets the limit"
            results.setdefault(line, TestResult(line, TestStatus.FAILED, (stopped,)))
        return list(results.values())

    def _run_tests(self, chosen: list[str], view: View, runner: Runner) -> dict[str, TestResult]:
        command = [
            "meson",
            "test",
            "--no-rebuild",
            f"--num-processes={runner.jobs}",
            "--logbase=ours",
        ]
        if self.launcher:
            command += ["--wrapper", join_command([view.moved(word) for word in self.launcher])]
        logs = view[self.folder / "meson-logs"]
        for earlier in list(logs.glob("ours*.json")):
            earlier.unlink()
        self.run([*command, *chosen], self.folder, view, runner)
        lines = (line for log in logs.glob("ours*.json") for line in log.read_bytes().splitlines())
        results = {}
        for entry in map(json.loads, lines):
            status = _STATUSES.get(entry["result"], TestStatus.FAILED)
            output = view.unmoved(entry.get("stdout", "") + entry.get("stderr", ""))
            ending = [entry["result"]] if status is TestStatus.FAILED else []
            results[entry["name"]] = TestResult(
                entry["name"], status, (*output.splitlines(), *ending)
            )
        return results
