"""Builds and tests the rewritten project, and goes back to the unchanged one for what fails."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from pathlib import Path

from refactor.codes import FindingCode
from refactor.errors import UserError
from refactor.plan import Finding, Severity
from refactor.platforms import find_program
from refactor.settings.build import BuildSettings
from refactor.settings.project import SETTINGS_FILE
from refactor.syntax.logs.linker import is_cut_short, unresolved_symbols
from refactor.verify.builds.base import Build
from refactor.verify.builds.cmake import CMakeBuild
from refactor.verify.builds.database import compiled_sources
from refactor.verify.builds.meson import MesonBuild
from refactor.verify.builds.targets import Targets
from refactor.verify.change import Change
from refactor.verify.cuda.gpus import DEVICE_REPORT
from refactor.verify.outcome import Testing, TestResult, TestStatus
from refactor.verify.scratch.diagnostics import LINK_ERROR
from refactor.verify.scratch.view import View
from refactor.verify.steps import Runner
from refactor.verify.testing.blame import renamed_test_names, with_blame
from refactor.verify.testing.ctest import CTestSuite
from refactor.verify.testing.meson import MesonSuite
from refactor.verify.testing.suite import Built, Suite, with_error_exit_code

_MOST_LINES = 20
_BUILD = "the whole build"
_LOST = "the build no longer has this test"


def find_suite(build: Build, settings: BuildSettings) -> Suite | None:
    """Choose how `--test` builds and tests the project.

    None is for declared targets with no test command: they are linked and run anyway.
    """
    command, launcher = settings.test, settings.test_launcher
    if launcher and not (find_program(launcher[0]) or (build.root / launcher[0]).is_file()):
        raise UserError(f"cannot find {launcher[0]}, which verify.test-launcher names")
    if launcher and (build.root / launcher[0]).is_file():
        launcher = (str(build.root / launcher[0]), *launcher[1:])  # tests run in other folders
    command, launcher = with_error_exit_code(command), with_error_exit_code(launcher)
    if isinstance(build, CMakeBuild):
        return CTestSuite(build, command, launcher)
    if isinstance(build, MesonBuild) and build.folder:
        return MesonSuite(build.root, build.folder, command, launcher)
    if not command and not isinstance(build, Targets):
        advice = f'Name the command in {SETTINGS_FILE}: [verify] test = ["make", "check"]'
        raise UserError("--test knows how to test only CMake and Meson builds", advice)
    return Suite(build.root, build.root, command, launcher) if command else None


class Tester:
    """Runs a suite after a change, and says which of its failures are new."""

    def __init__(self, suite: Suite, views: Sequence[View], runner: Runner) -> None:
        """Take the first view as before and the last as after. List the tests that they lack."""
        self._suite, self._runner = suite, runner
        self._before, self._after = views[0], views[-1]
        self._build_after_change: Built | None = None
        self.ran_on_gpu = False
        folders = (suite.folder, self._before[suite.folder])
        users, before = (Counter(suite.declared_tests(folder)) for folder in folders)
        # The tests of the user's build folder that scratch lacks, though nothing has changed yet.
        self.not_repeated = [f"it lacks the test {name}" for name in users - before]

    def build(self) -> set[Path]:
        """Build the changed project, and give the sources that were compiled.

        This comes before the units are checked, as it generates files too. If the test command does
        its own building, nothing is built yet, and there are no sources.
        """
        self._build_after_change = self._build_targets(self._after)
        return (
            compiled_sources(self._after, self._suite.folder) if self._build_after_change else set()
        )

    def _build_targets(self, view: View, targets: Sequence[str] = ()) -> Built | None:
        """Build some targets, or all, in a view. Give None if the test command does that."""

        def build(_: str) -> Built | None:
            return self._suite.build(view, self._runner, targets)

        # `each` is given one item, for its progress display.
        return self._runner.each("Building", [self._name_of_state(view)], build, name=str)[0]

    def _run_suite(self, view: View) -> list[TestResult]:
        def test(_: str) -> list[TestResult]:
            return self._suite.test(view, self._runner)

        # `each` is given one item, for its progress display.
        return self._runner.each("Testing", [self._name_of_state(view)], test, str)[0]

    def _name_of_state(self, view: View) -> str:
        return "after" if view is self._after else "before"

    def run(self, change: Change) -> Testing:
        """Judge the build and run the tests.

        Their results are compared with the unchanged tree's.
        """
        # There is no such build if the test command does the building.
        build = self._build_after_change and self._judge_build(
            self._build_after_change, {mend.subject for mend in change.mends}, change.renames
        )
        if build and build.stops_the_write:
            return Testing(build)
        if change.drafts:
            self._suite.check_program_is_rebuilt(self._after)
        tests = self._run_suite(self._after)
        self.ran_on_gpu = any(
            DEVICE_REPORT.match(line)
            for test in tests
            if test.status is TestStatus.PASSED
            for line in test.output
        )
        if self._before is not self._after:  # with no change they are the same view
            tests = self._judged_against_unchanged_tree(tests, change.renames)
        return Testing(build, tuple(map(_with_output_shortened, tests)))

    def _judged_against_unchanged_tree(
        self, tests: list[TestResult], renames: Mapping[str, str]
    ) -> list[TestResult]:
        """Judge the tests against the unchanged tree's, and add each that is lost as broken.

        A failure is excused only if the same command, run whole on the unchanged tree, has it too.
        """
        suite, runner = self._suite, self._runner
        needs_excuse = any(test.status is not TestStatus.PASSED for test in tests)
        if needs_excuse or suite.finds_tests_when_built(self._before):
            self._build_targets(self._before)
        before, after = suite.listed(self._before, runner), suite.listed(self._after, runner)
        new_names = renamed_test_names(before, after, renames)
        lost = Counter(new_names.get(name, name) for name in before) - Counter(after)
        if needs_excuse:
            earlier = self._run_suite(self._before)
            tests = with_blame(
                tests, [t._replace(name=new_names.get(t.name, t.name)) for t in earlier]
            )
        return [*tests, *(TestResult(name, TestStatus.BROKEN, (_LOST,)) for name in lost)]

    def _judge_build(
        self, built: Built, resolved: Set[str], renames: Mapping[str, str]
    ) -> TestResult:
        """A build that fails is the change's fault, unless the same targets failed as badly before.

        It always is if one of the symbols that should be `resolved` is still missing.
        """
        if built.step.ok:
            return TestResult(_BUILD, TestStatus.PASSED)
        lines = built.step.output.splitlines()
        errors = [line for line in lines if LINK_ERROR.search(line) or "error" in line.lower()]
        output = tuple(dict.fromkeys(errors or lines[-_MOST_LINES:]))[:_MOST_LINES]
        # With no edits, as in `pdrefactor verify`, no earlier state can excuse a failure.
        has_no_change = self._before is self._after
        if has_no_change or resolved & unresolved_symbols(built.step.output).keys():
            return TestResult(_BUILD, TestStatus.FAILED, output)
        before = self._build_targets(self._before, sorted(built.failed_targets))
        is_old = bool(
            before
            and not before.step.ok
            and built.failed_targets <= before.failed_targets
            and len(_link_errors(built)) <= len(_link_errors(before))
            and not _lacks_new_symbol(before, built, renames)
        )
        return TestResult(_BUILD, _status_of_failure(is_old), output)


def _link_errors(built: Built) -> set[str]:
    """Give the linker's error messages in a build's output."""
    return set(LINK_ERROR.findall(built.step.output))


def _lacks_new_symbol(before: Built, after: Built, renames: Mapping[str, str]) -> bool:
    """Whether the linker misses a symbol that it did not before, under its old or its new name."""
    if is_cut_short(before.step.output):
        return False
    old = unresolved_symbols(before.step.output).keys()
    renamed = {re.sub(r"\w+", lambda word: renames.get(word[0], word[0]), text) for text in old}
    return bool(unresolved_symbols(after.step.output).keys() - old - renamed)


def _status_of_failure(failed_before: bool) -> TestStatus:
    return TestStatus.ALREADY_FAILING if failed_before else TestStatus.BROKEN


def _with_output_shortened(test: TestResult) -> TestResult:
    """Keep the last lines of a test's output, and none if it passed."""
    return test._replace(
        output=() if test.status is TestStatus.PASSED else test.output[-_MOST_LINES:]
    )


def testing_warnings(testing: Testing) -> Iterator[Finding]:
    """Warn if nothing failed, but the project does not build or no test passed."""
    if any(step.stops_the_write for step in testing.steps):
        return
    if testing.build and testing.build.status is TestStatus.ALREADY_FAILING:
        message = (
            f"the project does not build, as before the change: {''.join(testing.build.output[:1])}"
        )
        yield Finding(
            Severity.WARNING,
            message,
            None,
            "Mend that, and run again.",
            code=FindingCode.NOT_TESTED,
        )
    elif not any(test.status is TestStatus.PASSED for test in testing.tests):
        message = "no test passed" if testing.tests else "--test found no test to run"
        advice = "Configure the build with its tests, or name a command in [verify] test."
        yield Finding(Severity.WARNING, message, None, advice, code=FindingCode.NOT_TESTED)
