"""What verification found."""

from enum import Enum
from pathlib import Path
from typing import NamedTuple

from refactor.plan import Finding, Verdicts

HOST = "host"


class Status(Enum):
    """Whether a unit builds, and whether it did before."""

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
    """What comparing a unit's tokens showed."""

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


class SymbolKind(Enum):
    """What a name in machine code stands for."""

    KERNEL = "kernel"
    FUNCTION = "function"
    DATA = "data"


class Fate(Enum):
    """What a change does to a symbol's machine code."""

    SAME = "same"
    DIFFERS = "differs"
    LOST = "lost"


class Difference(NamedTuple):
    """A kernel, function or variable whose machine code is not what it was."""

    name: str  # demangled
    kind: SymbolKind
    fate: Fate
    file: Path
    line: int  # 0 if it is not known
    sides: tuple[str, ...]  # HOST, or architectures such as `sm_80`

    @property
    def description(self) -> str:
        fate = "is lost" if self.fate is Fate.LOST else "differs"
        devices = ", ".join(side for side in self.sides if side != HOST)
        return f"{self.kind.value} {self.name} {fate}" + (f" on {devices}" if devices else "")


class MachineCode(NamedTuple):
    """How a unit's machine code compares, before and after a change of its tokens."""

    same_functions: int = 0
    same_kernels: int = 0
    differences: tuple[Difference, ...] = ()
    obstacle: str = ""  # why some or all of it was not compared


class UnitResult(NamedTuple):
    """All that was found out about one unit."""

    source: Path
    target: str
    status: Status
    equivalence: Equivalence = Equivalence.NOT_COMPARED
    diagnostics: tuple[Diagnostic, ...] = ()
    is_required: bool = False  # as a declared target's units are, whatever they did before
    trial_label: str = ""  # how its command was altered, to reach lines that the build skips
    machine_code: MachineCode | None = None  # None if tokens prove it, or there is none to keep
    new_warnings: tuple[Diagnostic, ...] = ()
    is_for_device: bool = False
    is_host_run: bool = False

    @property
    def is_proved(self) -> bool:
        """Whether it does not stop the write, and its tokens or machine code are the same."""
        code = self.machine_code  # None if there was no need to compare it
        return not self.stops_the_write and not (code and (code.differences or code.obstacle))

    @property
    def stops_the_write(self) -> bool:
        """Whether the unit's tokens differ wrongly, or it fails to build with no excuse.

        That it was broken already is an excuse, unless a target in the settings needs its object.
        """
        is_excused = self.status is Status.ALREADY_BROKEN and not self.is_required
        return self.equivalence is Equivalence.DIFFERENT or not (self.status.builds or is_excused)

    @property
    def verdict(self) -> str:
        if self.equivalence is Equivalence.DIFFERENT:
            return f"{self.status.value}, but more than names changed"
        return self.status.value


class Stage(Enum):
    """How far a target got."""

    COMPILED = "compiled"
    LINKED = "linked"
    RAN = "ran"
    SKIPPED = "skipped"
    NEEDS_GPU = "needs a GPU"
    NOT_BUILT = "not built"
    LINK_FAILED = "does not link"
    RUN_FAILED = "failed when run"


class TargetResult(NamedTuple):
    """All that was found out about one target."""

    name: str
    stage: Stage
    remark: str = ""
    output: tuple[str, ...] = ()

    @property
    def stops_the_write(self) -> bool:
        return self.stage in (Stage.NOT_BUILT, Stage.LINK_FAILED, Stage.RUN_FAILED)


class TestStatus(Enum):
    """How a test came out, beside how it did before."""

    PASSED = "passed"
    SKIPPED = "skipped"
    BROKEN = "broken by the rewrite"
    ALREADY_FAILING = "already failing"
    FAILED = "failed"  # with no rewrite to compare, or not compared yet


class TestResult(NamedTuple):
    """All that was found out about one test."""

    name: str
    status: TestStatus
    output: tuple[str, ...] = ()

    @property
    def stops_the_write(self) -> bool:
        return self.status in (TestStatus.BROKEN, TestStatus.FAILED)


class Testing(NamedTuple):
    """What `--test` found."""

    build: TestResult | None  # None if the tests' own command builds
    tests: tuple[TestResult, ...] = ()

    @property
    def steps(self) -> tuple[TestResult, ...]:
        """The whole project's build, if it had one of its own, and then the tests."""
        return (self.build, *self.tests) if self.build else self.tests

    @property
    def is_complete(self) -> bool:
        """Whether there are tests, and the build and every test passed."""
        return bool(self.tests) and all(step.status is TestStatus.PASSED for step in self.steps)


class Unchecked(NamedTuple):
    """Changed lines that no compiler saw, for one reason."""

    reason: str  # their `#if` condition, or words
    lines: tuple[tuple[Path, int], ...]


class Coverage(NamedTuple):
    """Which of the changed lines a compiler saw."""

    changed: int = 0
    unchecked: tuple[Unchecked, ...] = ()

    @property
    def checked(self) -> int:
        """How many of the changed lines a compiler saw."""
        return self.changed - sum(len(group.lines) for group in self.unchecked)


class ProofResult(NamedTuple):
    """What tokens and machine code show of a whole change."""

    is_proved: bool
    same_functions: int
    same_kernels: int
    differences: tuple[Difference, ...]


class Verification(NamedTuple):
    """All that was found out about one change."""

    units: tuple[UnitResult, ...] = ()
    targets: tuple[TargetResult, ...] = ()
    uncovered: tuple[Path, ...] = ()
    coverage: Coverage = Coverage()
    branches_turned_on: tuple[Diagnostic, ...] = ()  # their old name was undefined, unlike the new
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
    is_users_build: bool = True  # whether scratch was configured as the user's build folder is
    needs_proof: bool = False  # `--prove`
    verdicts: Verdicts = Verdicts((), "")
    has_unconfirmed_mends: bool = False  # their symbols are a device's, or another platform's
    link_doubts: tuple[Finding, ...] = ()  # warnings that a mend which compiles may not link

    @property
    def checked_anything(self) -> bool:
        """Whether a unit built or, with no units, a line was checked or a test passed."""
        if self.units:
            return any(unit.status.builds for unit in self.units)
        steps = self.testing.steps if self.testing else ()
        return bool(self.coverage.checked) or any(s.status is TestStatus.PASSED for s in steps)

    @property
    def proof(self) -> ProofResult:
        """The totals of the comparisons of machine code, over all units."""
        compared = [unit.machine_code for unit in self.units if unit.machine_code]
        return ProofResult(
            self.is_proved,
            sum(code.same_functions for code in compared),
            sum(code.same_kernels for code in compared),
            tuple(self.differences),
        )

    @property
    def differences(self) -> list[Difference]:
        """The symbols whose machine code differs or is lost, in all units.

        Kernels come first. An inline function is listed once, however many units have it.
        """
        found = (d for u in self.units if u.machine_code for d in u.machine_code.differences)
        return sorted(dict.fromkeys(found), key=lambda d: list(SymbolKind).index(d.kind))

    @property
    def unrun_kernels(self) -> list[Difference]:
        """The differences in device code if nothing ran on a GPU, which alone could test them."""
        return [d for d in self.differences if d.sides != (HOST,) and not self.ran_on_gpu]

    @property
    def uncompared_device_units(self) -> list[UnitResult]:
        """The units whose kernels could not be compared, and did not run on a GPU either."""
        return [
            unit
            for unit in self.units
            if unit.is_for_device and unit.status is Status.STILL_BUILDS and not self.ran_on_gpu
            if unit.machine_code and unit.machine_code.obstacle
        ]

    @property
    def is_proved(self) -> bool:
        """Whether every changed unit has the same tokens or the same machine code.

        That proves nothing if the change has lines of code, and the units reached none of them.
        """
        has_evidence = bool(self.coverage.checked if self.coverage.changed else self.units)
        return self.found_no_fault and has_evidence and all(unit.is_proved for unit in self.units)

    @property
    def passed(self) -> bool:
        return self.is_proved if self.needs_proof else self.found_no_fault

    @property
    def found_no_fault(self) -> bool:
        """Whether all that could be checked is right."""
        tests = self.testing.steps if self.testing else ()
        blocked = any(
            part.stops_the_write for parts in (self.units, self.targets, tests) for part in parts
        )
        return not (self.errors or blocked or self.verdicts.failed)

    @property
    def shortfall(self) -> str:
        """Say why a run that found no fault cannot be called passed, or give "" if it can."""
        if self.unrun_kernels:
            return "ran no kernel that differs on a GPU"
        if self.uncompared_device_units:
            return "could neither compare nor run some kernels"
        if not self.is_users_build:
            return "could not repeat your build"
        if self.link_doubts:
            return "it may not link"
        if self.coverage.unchecked:
            return "left lines unchecked"
        if self.testing and not self.testing.is_complete:
            return "not every test passed" if self.testing.tests else "ran no test"
        if any(target.stage is Stage.NEEDS_GPU for target in self.targets):
            return "could not run a program without a GPU"
        return ""
