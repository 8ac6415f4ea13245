"""What verification found."""

from enum import Enum
from pathlib import Path
from typing import NamedTuple

from refactor.plan import Finding


class Status(Enum):
    STILL_BUILDS = "still builds"
    FIXED = "fixed"
    BROKEN = "broken by the rewrite"
    ALREADY_BROKEN = "already broken"
    BUILDS = "builds"  # this and the next: there was no rewrite to compare
    FAILS = "does not build"
    PREPROCESSED = "preprocessed"  # with other switches, and not compiled
    TIMED_OUT = "ran out of time"
    UNCHANGED = "unchanged"  # in every token and flag, so `--quick` did not compile it

    @property
    def builds(self) -> bool:
        return self in (Status.STILL_BUILDS, Status.FIXED, Status.BUILDS, Status.UNCHANGED)


class Equivalence(Enum):
    SAME = "same tokens"
    DIFFERENT = "different tokens"
    BUILD_ONLY = "checked by building only"
    NOT_COMPARED = "not compared"


class Diagnostic(NamedTuple):
    """A message at the user's own path, with the line counted as the file stands now."""

    message: str
    file: Path | None = None
    line: int = 0
    rules: tuple[str, ...] = ()  # those that edited the line


class UnitResult(NamedTuple):
    source: Path
    target: str
    status: Status
    equivalence: Equivalence = Equivalence.NOT_COMPARED
    diagnostics: tuple[Diagnostic, ...] = ()
    is_required: bool = False  # as a declared target's units are, whatever they did before
    variant: str = ""  # how its command was altered, to reach lines that the build skips

    @property
    def blocks(self) -> bool:
        is_excused = self.status is Status.ALREADY_BROKEN and not self.is_required
        return self.equivalence is Equivalence.DIFFERENT or not (self.status.builds or is_excused)

    @property
    def verdict(self) -> str:
        differs = self.equivalence is Equivalence.DIFFERENT
        return self.status.value + ", but more than names changed" * differs


class Stage(Enum):
    COMPILED = "compiled"
    LINKED = "linked"
    RAN = "ran"
    SKIPPED = "skipped"
    NOT_BUILT = "not built"
    LINK_FAILED = "does not link"
    RUN_FAILED = "failed when run"


class TargetResult(NamedTuple):
    name: str
    stage: Stage
    remark: str = ""
    output: tuple[str, ...] = ()

    @property
    def blocks(self) -> bool:
        return self.stage not in (Stage.COMPILED, Stage.LINKED, Stage.RAN, Stage.SKIPPED)


class TestStatus(Enum):
    PASSED = "passed"
    SKIPPED = "skipped"
    BROKEN = "broken by the rewrite"
    ALREADY_FAILING = "already failing"
    FAILED = "failed"  # with no rewrite to compare, or not compared yet


class TestResult(NamedTuple):
    name: str
    status: TestStatus
    output: tuple[str, ...] = ()

    @property
    def blocks(self) -> bool:
        return self.status in (TestStatus.BROKEN, TestStatus.FAILED)


class Testing(NamedTuple):
    """What `--test` found."""

    build: TestResult | None  # None if the tests' own command builds
    tests: tuple[TestResult, ...] = ()

    @property
    def steps(self) -> tuple[TestResult, ...]:
        return (self.build, *self.tests) if self.build else self.tests

    @property
    def is_complete(self) -> bool:
        return bool(self.tests) and all(step.status is TestStatus.PASSED for step in self.steps)


class Unchecked(NamedTuple):
    """Changed lines that no compiler saw, for one reason."""

    reason: str  # their `#if` condition, or words
    lines: tuple[tuple[Path, int], ...]


class Coverage(NamedTuple):
    changed: int = 0
    unchecked: tuple[Unchecked, ...] = ()

    @property
    def checked(self) -> int:
        return self.changed - sum(len(group.lines) for group in self.unchecked)


class Verification(NamedTuple):
    units: tuple[UnitResult, ...] = ()
    targets: tuple[TargetResult, ...] = ()
    uncovered: tuple[Path, ...] = ()
    coverage: Coverage = Coverage()
    repairs: tuple[Diagnostic, ...] = ()  # conditions that the rename mends
    assumptions: tuple[str, ...] = ()
    cuda: str = ""  # what became of the CUDA code, in words
    host_run: str = ""
    ran_on_gpu: bool = False
    errors: tuple[str, ...] = ()  # failures that belong to no unit or target
    warnings: tuple[Finding, ...] = ()
    log: Path | None = None
    seconds: float = 0
    testing: Testing | None = None
    is_quick: bool = False
    is_own_build: bool = True  # whether scratch was configured as the user's build folder is

    @property
    def built_anything(self) -> bool:
        return any(unit.status.builds for unit in self.units)

    @property
    def passed(self) -> bool:
        """Whether all that could be checked is right."""
        tests = self.testing.steps if self.testing else ()
        blocked = any(part.blocks for parts in (self.units, self.targets, tests) for part in parts)
        return not (self.errors or blocked)

    @property
    def shortfall(self) -> str:
        """Say why a run that found no fault cannot be called passed."""
        if not self.is_own_build:
            return "could not repeat your build"
        if self.coverage.unchecked:
            return "left lines unchecked"
        if self.testing and not self.testing.is_complete:
            return "not every test passed" if self.testing.tests else "ran no test"
        return ""
