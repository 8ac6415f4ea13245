"""Builds with CMake, and tests with CTest."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

from refactor.errors import UserError
from refactor.platforms import find_program, join_command, program_name
from refactor.syntax.build.cmake import commands
from refactor.syntax.source import Source
from refactor.verify.builds.cmake import CMakeBuild
from refactor.verify.builds.cmake_outputs import targets_by_output
from refactor.verify.outcome import TestResult, TestStatus
from refactor.verify.scratch.view import View
from refactor.verify.steps import Runner, Step
from refactor.verify.testing.suite import Built, Suite, without_folder_option

_SCRIPT = "CTestTestfile.cmake"
_LISTED = re.compile(r"(?m)^ *Test +#\d+: (.*?)(?: \(Disabled\))?$")
_ENDED = re.compile(r"(?m)^ *\d+/\d+ +Test +#(\d+): ")
_TESTED_FOLDER = re.compile(r"(?m)^Test project (.*)")
# CTest has no option for a launcher, or to overrule a test's own TIMEOUT. It reads its tests as a
# CMake script, so two commands can be wrapped. They pass arguments on by name, to keep them whole.
_WRAPPERS = """\
function(add_test)
  set(program "${ARGV1}")
  get_filename_component(beside "${ARGV1}" ABSOLUTE)
  if(pdrefactor_launcher AND EXISTS "${beside}" AND NOT IS_DIRECTORY "${beside}")
    set(program "${beside}")
  endif()
  set(words [["${ARGV0}" ${pdrefactor_launcher} "${program}"]])
  foreach(n RANGE ${ARGC})
    if(n GREATER 1 AND n LESS ARGC)
      string(APPEND words " \\"\\${ARGV${n}}\\"")
    endif()
  endforeach()
  cmake_language(EVAL CODE "_add_test(${words})")
endfunction()
function(set_tests_properties)
  set(words "")
  set(last "")
  foreach(n RANGE ${ARGC})
    if(last MATCHES "^TIMEOUT$" AND (ARGV${n} GREATER pdrefactor_limit OR ARGV${n} EQUAL 0))
      set(ARGV${n} ${pdrefactor_limit})
    endif()
    if(n LESS ARGC)
      string(APPEND words " \\"\\${ARGV${n}}\\"")
      set(last "${ARGV${n}}")
    endif()
  endforeach()
  cmake_language(EVAL CODE "_set_tests_properties(${words})")
endfunction()
"""


class CTestSuite(Suite):
    """The tests of a CMake build."""

    def __init__(self, build: CMakeBuild, command: Sequence[str], launcher: Sequence[str]) -> None:
        assert build.folder
        super().__init__(build.root, build.folder, command, launcher)
        self._build = build
        self._cmake = build.program or "cmake"
        # The first configuration of a generator that has several, such as Visual Studio, or else
        # "".
        self._configuration = build.cached("CMAKE_CONFIGURATION_TYPES").partition(";")[0]

    def build_command(self, jobs: int, targets: Sequence[str]) -> list[str]:
        """Give the `cmake --build` command, which goes on after an error."""
        command = [self._cmake, "--build", str(self.folder), "-j", str(jobs)]
        if self._configuration:
            command += ["--config", self._configuration]
        if targets:
            command += ["--target", *targets]
        return [*command, "--", "-k0" if "Ninja" in self._build.cached("CMAKE_GENERATOR") else "-k"]

    def build(self, view: View, runner: Runner, targets: Sequence[str] = ()) -> Built | None:
        """Build all targets and the tests' programs in scratch.

        Refuse outputs that lie outside it.
        """
        made = targets_by_output(view, self.folder)
        for file in made:
            if not view.holds(file):
                cause = f"--test would overwrite {file}, which the build writes outside its folder"
                raise UserError(cause, "Make that path relative to the build, or leave out --test.")
            file.parent.mkdir(parents=True, exist_ok=True)  # or it would be linked to the user's
        # `all` may leave out the tests' programs.
        commands_of_tests = (
            name_and_command[1:] for name_and_command in _added_tests(view[self.folder])
        )
        # A wrapper may run one, as in `env A=1 PROGRAM` or `cmake -DRUN=PROGRAM -P check.cmake`.
        arguments = (word for command in commands_of_tests for word in command)
        programs = (Path(text) for word in arguments for text in (word, word.partition("=")[2]))
        tested = sorted({made[program] for program in programs if program in made})
        # Other generators, such as Visual Studio, have no target `all`, and build their default.
        is_named_all = self._build.cached("CMAKE_GENERATOR").endswith(("Ninja", "Makefiles"))
        whole = ["all", *tested] if tested and is_named_all else []
        return super().build(view, runner, targets or whole)

    def declared_tests(self, folder: Path) -> list[str]:
        """Name the tests that the CTest files of a build folder add."""
        return [name for name, *_ in _added_tests(folder)]

    @property
    def _is_ctest(self) -> bool:
        """Whether CTest runs the tests, and not some command from the settings."""
        return not self.command or program_name(self.command[0]) == "ctest"

    def finds_tests_when_built(self, view: View) -> bool:
        """Whether some tests are known only after a build, as with `gtest_discover_tests`.

        Their list is a script that the build writes, and that CTest's own script includes.
        """
        return any(name == "include" for name, _ in _script_commands(view[self.folder]))

    def listed(self, view: View, runner: Runner) -> list[str]:
        """Name the tests that CTest would run in a view, or none if another command runs them."""
        if not self._is_ctest:
            return []
        return _LISTED.findall(self._run_ctest(view, runner, "--show-only").output)

    def _run_ctest(self, view: View, runner: Runner, *options: str) -> Step:
        """Run CTest in a view, with the user's own arguments and then `options`.

        It runs in parallel only if the user's command or the environment asks for it.
        """
        self._add_launcher_and_time_limit(view, runner.timeout)
        given = without_folder_option(self.command[1:], "--test-dir")
        command = [find_program("ctest", os.path.dirname(self._cmake)) or "ctest"]
        if not any(word.startswith("--preset") for word in given):
            if self._configuration:
                command += ["-C", self._configuration]
            return self.run([*command, *given, *options], self.folder, view, runner)
        # A preset names its own build folder. Lead its paths into scratch, and check that it is the
        # folder being verified.
        home = Path(self._build.cached("CMAKE_HOME_DIRECTORY")).resolve()
        for file in (home / "CMakePresets.json", home / "CMakeUserPresets.json"):
            if (presets := view.read(file)) is not None:
                view.write(file, os.fsencode(view.to_scratch_paths(os.fsdecode(presets))))
        listing = self.run([*command, *given, "--show-only"], home, view, runner)
        folder = _TESTED_FOLDER.search(listing.output)
        if not folder or Path(folder[1]).resolve() != self.folder:
            cause = f"`{join_command(self.command)}` does not test {self.folder}"
            raise UserError(
                f"{cause}: {listing.output.strip()[:300]}", "Give -p the preset's folder."
            )
        return self.run([*command, *given, *options], home, view, runner)

    def test(self, view: View, runner: Runner) -> list[TestResult]:
        """Run CTest in scratch, and give each test's result in the order of their numbers."""
        if not self._is_ctest:
            return super().test(view, runner)
        report = runner.new_file(".xml")
        options = ["--timeout", str(runner.timeout), "--output-junit", str(report)]
        # CTest cuts a passing test's output short, and that may report kernels that ran on a GPU.
        step = self._run_ctest(view, runner, *options, "--test-output-size-passed", "65536")
        try:
            cases = list(ElementTree.parse(report).iter("testcase"))
        except ElementTree.ParseError:
            lines = tuple(step.output.splitlines())
            return [] if step.ok else [TestResult("ctest", TestStatus.FAILED, lines)]
        # The report has them in the order that they ended in, and so has the output, with numbers.
        numbers = list(map(int, _ENDED.findall(step.output)))
        if len(numbers) == len(cases):
            cases = [cases[index] for index in sorted(range(len(cases)), key=numbers.__getitem__)]
        return [_read_test_result(case, view) for case in cases]

    def _add_launcher_and_time_limit(self, view: View, limit: int) -> None:
        """Make CTest's script in scratch run each test under the launcher and the time limit."""
        script = self.folder / _SCRIPT
        # `pdrefactor_limit` shows that an earlier call has done this already.
        if (tests := view[script]).is_file() and b"pdrefactor_limit" not in tests.read_bytes():
            launcher = " ".join(f"[==[{view.to_scratch_paths(word)}]==]" for word in self.launcher)
            settings = f"set(pdrefactor_launcher {launcher})\nset(pdrefactor_limit {limit})\n"
            tests.write_bytes(os.fsencode(settings + _WRAPPERS) + tests.read_bytes())


def _script_commands(folder: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield the name and arguments of each command in the CTest scripts of a build folder.

    They are read here because asking CTest would write to the folder.
    """
    if not (script := folder / _SCRIPT).is_file():
        return
    for command in commands(Source(_SCRIPT, script.read_bytes())):
        words = list(map(os.fsdecode, command.words))
        if command.name == "subdirs":
            yield from _script_commands(folder / words[0])
        else:
            yield command.name, words


def _added_tests(folder: Path) -> Iterator[list[str]]:
    """Yield the arguments of each `add_test`: the test's name, then the words of its command."""
    return (words for name, words in _script_commands(folder) if name == "add_test")


def _read_test_result(case: ElementTree.Element, view: View) -> TestResult:
    """Read one test's status and output from CTest's JUnit report."""
    ending = case.find("failure") if case.find("skipped") is None else case.find("skipped")
    reason = "" if ending is None else ending.get("message", "")
    # CTest says "run" of a test that passed. A test that skips itself has a reason such as
    # `SKIP_RETURN_CODE=77`.
    if case.get("status") == "run":
        status = TestStatus.PASSED
    elif case.get("status") == "disabled" or reason.startswith("SKIP_"):
        status = TestStatus.SKIPPED
    else:  # also one that did not run, for want of its program
        status = TestStatus.FAILED
    lines = view.to_user_paths(case.findtext("system-out", "")).splitlines()
    return TestResult(case.get("name", ""), status, (*lines, *filter(None, [reason])))
