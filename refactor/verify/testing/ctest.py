"""Builds with CMake, and tests with CTest."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

from refactor.errors import UserError
from refactor.platforms import find_program, program_name
from refactor.syntax.build.cmake import commands
from refactor.syntax.source import Source
from refactor.verify.builds.cmake import CMakeBuild
from refactor.verify.builds.cmake_outputs import outputs
from refactor.verify.outcome import TestResult, TestStatus
from refactor.verify.scratch.view import View
from refactor.verify.steps import Runner
from refactor.verify.testing.suite import Built, Suite, selection

_SCRIPT = "CTestTestfile.cmake"
_LONGEST_PATTERN = 20_000  # CTest cannot compile a much longer one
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
    def __init__(self, build: CMakeBuild, command: Sequence[str], launcher: Sequence[str]) -> None:
        assert build.folder
        super().__init__(build.root, build.folder, command, launcher)
        self._build = build
        self._cmake = build.program or "cmake"
        self._configuration = build.cached("CMAKE_CONFIGURATION_TYPES").partition(";")[0]

    def build_command(self, jobs: int, targets: Sequence[str]) -> list[str]:
        command = [self._cmake, "--build", str(self.folder), "-j", str(jobs)]
        command += ["--config", self._configuration] if self._configuration else []
        command += ["--target", *targets] if targets else []
        return [*command, "--", "-k0" if "Ninja" in self._build.cached("CMAKE_GENERATOR") else "-k"]

    def build(self, view: View, runner: Runner, targets: Sequence[str] = ()) -> Built | None:
        made = outputs(view, self.folder)
        for file in made:
            if not view.holds(file):
                cause = f"--test would overwrite {file}, which the build writes outside its folder"
                raise UserError(cause, "Make that path relative to the build, or leave out --test.")
            file.parent.mkdir(parents=True, exist_ok=True)  # or it would be linked to the user's
        # `all` may leave out the tests' programs.
        programs = (Path(test[1]) for test in _added_tests(view[self.folder]) if test[1:])
        tested = sorted({made[program] for program in programs if program in made})
        is_named_all = self._build.cached("CMAKE_GENERATOR").endswith(("Ninja", "Makefiles"))
        whole = ["all", *tested] if tested and is_named_all else []
        return super().build(view, runner, targets or whole)

    def declared_tests(self, folder: Path) -> list[str]:
        return [test[0] for test in _added_tests(folder)]

    def test(self, view: View, runner: Runner, names: Sequence[str] = ()) -> list[TestResult]:
        if self.command and program_name(self.command[0]) != "ctest":
            return super().test(view, runner)
        self._wrap_commands(view, runner.timeout)
        command = [find_program("ctest", os.path.dirname(self._cmake)) or "ctest"]
        command += ["-C", self._configuration] if self._configuration else []
        command += ["-j", str(runner.jobs), *selection(self.command[1:], "--test-dir")]
        pattern = f"^({'|'.join(map(re.escape, names))})$"
        if names and len(pattern) < _LONGEST_PATTERN:
            command += ["-R", pattern]
        report = runner.new_file(".xml")
        command += ["--timeout", str(runner.timeout), "--output-junit", str(report)]
        step = self.run([*command, "--test-output-size-passed", "65536"], self.folder, view, runner)
        try:
            cases = ElementTree.parse(report).iter("testcase")
        except ElementTree.ParseError:
            lines = tuple(step.output.splitlines())
            return [] if step.ok else [TestResult("ctest", TestStatus.FAILED, lines)]
        return [_result(case, view) for case in cases]

    def _wrap_commands(self, view: View, limit: int) -> None:
        script = self.folder / _SCRIPT
        if (tests := view[script]).is_file() and b"pdrefactor_limit" not in tests.read_bytes():
            launcher = " ".join(f"[==[{view.moved(word)}]==]" for word in self.launcher)
            settings = f"set(pdrefactor_launcher {launcher})\nset(pdrefactor_limit {limit})\n"
            tests.write_bytes(os.fsencode(settings + _WRAPPERS) + tests.read_bytes())


def _added_tests(folder: Path) -> Iterator[list[str]]:
    """Yield each test's name and command. Asking CTest would write to the folder."""
    if not (script := folder / _SCRIPT).is_file():
        return
    for command in commands(Source(_SCRIPT, script.read_bytes())):
        words = list(map(os.fsdecode, command.words))
        if command.name == "add_test":
            yield words
        elif command.name == "subdirs":
            yield from _added_tests(folder / words[0])


def _result(case: ElementTree.Element, view: View) -> TestResult:
    ending = case.find("failure") if case.find("skipped") is None else case.find("skipped")
    reason = "" if ending is None else ending.get("message", "")
    if case.get("status") == "run":
        status = TestStatus.PASSED
    elif case.get("status") == "disabled" or reason.startswith("SKIP_"):
        status = TestStatus.SKIPPED
    else:  # also one that did not run, for want of its program
        status = TestStatus.FAILED
    lines = view.unmoved(case.findtext("system-out", "")).splitlines()
    return TestResult(case.get("name", ""), status, (*lines, *filter(None, [reason])))
