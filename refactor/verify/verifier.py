"""Verifies a change with the project's build, or with its declared targets."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from refactor.codes import FindingCode
from refactor.errors import UserError
from refactor.files.scratch import scratch_folder
from refactor.plan import Finding, Place, Severity
from refactor.platforms import find_program, program_name, relative_path
from refactor.progress import Progress
from refactor.settings.build import VerifyFlags
from refactor.settings.globs import literal_glob
from refactor.settings.project import Settings
from refactor.verify import toolchain
from refactor.verify.builds.base import Build, Configured, ConfigureFailed
from refactor.verify.builds.choice import find_build
from refactor.verify.builds.cmake import CMakeBuild
from refactor.verify.builds.database import DATABASE, DatabaseBuild
from refactor.verify.builds.meson import MesonBuild
from refactor.verify.builds.target_runs import TargetRun
from refactor.verify.builds.targets import Targets
from refactor.verify.change import Change
from refactor.verify.checks.checker import Checking
from refactor.verify.checks.trees import Trees, Unit
from refactor.verify.checks.unit_builder import Effort, UnitBuilder
from refactor.verify.outcome import TestStatus, Verification
from refactor.verify.shortfalls import shortfall_warnings
from refactor.verify.steps import Runner
from refactor.verify.testing.tester import Tester, find_suite, testing_warnings

_MOST_LINES = 8  # of a build system's output
_NOTHING_VERIFIED = (
    "nothing was verified: no unit that this change touches builds. Use a build that compiles "
    "the changed files, with -p or --build, and build it once first"
)


class Verifier:
    """Verifies changes with the project's build.

    Making one finds the build and its tools, so that a missing one shows before other work.
    """

    def __init__(self, settings: Settings, flags: VerifyFlags) -> None:
        """Find the build, the tests and the tools that the flags ask for, or raise UserError."""
        self._root, self._flags = settings.root, flags
        self._timeout = flags.timeout or settings.build.timeout
        launcher = flags.launcher or settings.build.launcher
        self._launcher = toolchain.launcher(launcher).require() if launcher else None
        self._mingw = toolchain.mingw().find()
        self._build = find_build(settings, flags)
        if flags.prove:
            toolchain.binutil("readelf").require()
        self._suite = find_suite(self._build, settings.build) if flags.test else None
        if self._suite:
            # Testing builds the whole project, which may read any file.
            self._build.launcher, self._build.needs_every_file = self._launcher, True

    @property
    def excluded(self) -> list[str]:
        """The glob that leaves the build folder out of the project, if it lies below the root."""
        folder = self._build.folder
        if not folder or self._root not in folder.parents:
            return []
        return [literal_glob(folder.relative_to(self._root).as_posix())]

    def verify(
        self, change: Change, progress: Progress, within: Sequence[Path] = ()
    ) -> Verification:
        """Check the units that the change touches, those `within` these paths, and all targets'."""
        started = time.monotonic()
        with scratch_folder() as scratch:
            runner = Runner(
                scratch, self._flags.jobs or os.cpu_count() or 1, self._timeout, progress
            )
            result = self._verify_in_scratch(self._build, change, runner, scratch, within)
            if not result.passed or _has_tolerated_failure(result):
                # Scratch is about to be deleted, so the log moves out of it.
                result = result._replace(log=Path(shutil.move(runner.log, f"{scratch}.log")))
        errors = list(result.errors)
        if change.drafts and result.passed and not result.checked_anything:
            errors.append(_NOTHING_VERIFIED)
        if self._flags.require_gpu and not result.ran_on_gpu:
            errors.append("--require-gpu: no kernel ran on a GPU")
        result = result._replace(errors=tuple(errors))
        warnings = [*result.warnings, *shortfall_warnings(result, self._root)]
        return result._replace(
            warnings=tuple(warning._replace(rule="verify") for warning in warnings),
            seconds=time.monotonic() - started,
            needs_proof=self._flags.prove and bool(change.drafts),
        )

    def _verify_in_scratch(
        self, build: Build, change: Change, runner: Runner, scratch: Path, within: Sequence[Path]
    ) -> Verification:
        """Configure each state in scratch, check the units, then link and run targets or tests."""
        if not (change.drafts or self._suite):
            build = self._as_already_configured(build)
        trees = Trees(change, build, Path(tempfile.mkdtemp(dir=scratch)), runner, scratch)
        first, last = trees.configured[0], trees.configured[-1]
        if isinstance(first, ConfigureFailed) and isinstance(build, CMakeBuild | MesonBuild):
            return self._with_recorded_commands(build, first, change, runner, scratch, within)
        if isinstance(last, ConfigureFailed):  # before the change it may fail, as a unit may
            verb = "build" if build.compiles_all else "configure"
            return Verification(errors=(f"the project does not {verb}: {_failure_summary(last)}",))
        tester = Tester(self._suite, trees.views, runner) if self._suite else None
        compiled = tester.build() if tester else set()
        if build.compiles_all:
            compiled |= {command.source for command in last.commands}
        effort = Effort(self._launcher, self._flags.quick, self._flags.prove, compiled)
        # After the tester's build, which may generate files that units read.
        units = trees.complete()
        unlike_users_build = [*trees.unlike_users_build, *(tester.not_repeated if tester else ())]
        checking = Checking(trees, runner, effort, self._mingw, scratch)
        warnings = [
            *_stale_option_warnings(build, last),
            *_other_build_warnings(build, unlike_users_build),
            *self._unrunnable_command_warnings(units),
        ]
        if isinstance(build, Targets):
            # A declared target's units must build, even if they did not before.
            result = checking.run(units, is_required=True)
            result = _with_targets_linked_and_run(
                result, build, trees, checking.builder, runner, scratch
            )
            warnings += filter(None, [build.gpu_fault])
        else:
            units = self._units_to_check(build, units, checking, within)
            result = _with_note_on_cuda(checking.run(units, is_required=False))
        if tester and result.passed:
            testing = tester.run(change)
            warnings += testing_warnings(testing)
            result = _with_cuda_as_tests_show(result._replace(testing=testing), tester, build)
        return result._replace(
            assumptions=tuple(trees.assumed),
            warnings=(*result.warnings, *warnings),
            is_quick=self._flags.quick,
            is_users_build=not unlike_users_build,
        )

    def _as_already_configured(self, build: Build) -> Build:
        """Take the compile commands from a CMake or Meson build's folder, if that has them."""
        if isinstance(build, CMakeBuild | MesonBuild) and build.folder:
            database = build.folder / DATABASE
            if database.is_file():
                return DatabaseBuild(self._root, database)
        return build

    def _with_recorded_commands(
        self,
        build: Build,
        failure: ConfigureFailed,
        change: Change,
        runner: Runner,
        scratch: Path,
        within: Sequence[Path],
    ) -> Verification:
        """Use the build's compile database, as the project does not configure in scratch."""
        assert build.folder
        cause = (
            f"the project as it stands does not configure in scratch: {_failure_summary(failure)}"
        )
        # `--test` has to build in scratch, for which a database is not enough.
        if self._suite or not (build.folder / DATABASE).is_file():
            return Verification(errors=(cause,))
        recorded = DatabaseBuild(self._root, build.folder / DATABASE)
        result = self._verify_in_scratch(recorded, change, runner, scratch, within)
        message = f"used {DATABASE} as it is, since {cause}"
        advice = "Configure it again yourself."
        warning = Finding(Severity.WARNING, message, None, advice, code=FindingCode.STALE_BUILD)
        return result._replace(warnings=(*result.warnings, warning))

    def _units_to_check(
        self, build: Build, units: list[Unit], checking: Checking, within: Sequence[Path]
    ) -> list[Unit]:
        """Pick the units that the change may touch or that lie `within`. Check their compilers."""
        chosen = [
            unit
            for unit in units
            if checking.concerns(unit) or any(map(unit.command.source.is_relative_to, within))
        ]
        if within and not chosen:
            raise UserError(f"{build.folder} has no unit for {within[0]}", "Regenerate the build.")
        areas = list(filter(None, (self._root, build.folder)))
        if not chosen and not any(u.command.source.is_relative_to(a) for u in units for a in areas):
            cause = f"the compile database in {build.folder} has no source in {self._root}"
            raise UserError(cause, "If the project was moved or copied, configure it again.")
        for compiler in sorted({unit.command.compiler for unit in chosen}):
            if not find_program(compiler):
                cause = f"cannot find {compiler}, which the compile database names"
                advice = "Install it, or configure the build again on this machine."
                if program_name(compiler) == "cl":
                    advice = "Run in a Developer Command Prompt of Visual Studio, which has MSVC."
                raise UserError(cause, advice)
        return chosen

    def _place_of_line(self, file: Path, line: int = 1, label: str = "") -> Place:
        return Place.of_line(relative_path(file, self._root), line, label)

    def _unrunnable_command_warnings(self, units: list[Unit]) -> Iterator[Finding]:
        """Warn of the units whose commands cannot be run, and which therefore go unchecked."""
        if faulty := [
            self._place_of_line(u.command.source, line=1, label=u.command.why_unrunnable)
            for u in units
            if u.command.why_unrunnable
        ]:
            message = f"did not check {faulty[0].path}: {faulty[0].label}"
            advice = "Regenerate the build, or build it once."
            yield Finding(
                Severity.WARNING,
                message,
                faulty[0],
                advice,
                tuple(faulty[1:]),
                code=FindingCode.NOT_VERIFIED,
            )


def _with_targets_linked_and_run(
    result: Verification,
    build: Targets,
    trees: Trees,
    builder: UnitBuilder,
    runner: Runner,
    scratch: Path,
) -> Verification:
    """Link and run the targets, whose units have been compiled."""
    run = TargetRun(build, runner, trees.views[-1], scratch / "output")
    run.link_and_run(build.active, {u.command: file for u, file in builder.objects.items()})
    # A program that fails on the unchanged tree too may only lack a GPU. That tree is only built if
    # one fails, and cannot be if it did not configure.
    unchanged = None
    if trees.change.drafts and not trees.did_not_configure_before:
        unchanged = TargetRun(build, runner, trees.views[0], scratch / "output-before")
    run.excuse_runs_that_need_a_gpu(unchanged, builder.objects_before)
    # A unit that fails only in a host run is no fault: nvcc's compile of the same source decides.
    failed_on_host = [unit for unit in result.units if unit.is_host_run and not unit.status.builds]
    run.excuse_unbuilt_host_runs(
        {u.target: d.message for u in failed_on_host for d in u.diagnostics[:1]}
    )
    return result._replace(
        units=tuple(unit for unit in result.units if unit not in failed_on_host),
        targets=run.results,
        cuda=run.cuda_account,
        host_run=run.host_run_account,
        ran_on_gpu=bool(run.device_reports),
    )


def _has_tolerated_failure(result: Verification) -> bool:
    """Whether a unit does not build, or a test was already failing, so the log is worth keeping."""
    if any(not unit.status.builds for unit in result.units):
        return True
    steps = result.testing.steps if result.testing else ()
    return any(step.status is TestStatus.ALREADY_FAILING for step in steps)


def _other_build_warnings(build: Build, differences: Sequence[str]) -> Iterator[Finding]:
    """Warn if scratch is configured otherwise than the user's own build folder."""
    if differences:
        more = f", and {len(differences) - 1:,} more" if len(differences) > 1 else ""
        message = f"scratch is not configured as {build.folder} is: {differences[0]}{more}"
        advice = "Configure that folder again, or set the environment that it was configured in."
        yield Finding(Severity.WARNING, message, None, advice, code=FindingCode.OTHER_BUILD)


def _failure_summary(failure: ConfigureFailed) -> str:
    """Sum a failure to configure up in one line, from its first error on."""
    lines = [line.strip() for line in failure.output.splitlines() if line.strip()]
    # If no line speaks of an error, the last lines are taken.
    start = next((n for n, line in enumerate(lines) if "error" in line.lower()), -_MOST_LINES)
    if not lines:
        return str(failure)
    return " ".join([f"{failure}:", *lines[start:][:_MOST_LINES]])


def _stale_option_warnings(build: Build, configured: Configured) -> Iterator[Finding]:
    """Warn that the user's build folder has cached options under their old names."""
    if names := ", ".join(configured.stale_options):
        message = (
            f"{build.folder} would behave differently when it is configured again, since its "
            f"cache holds an old option: {names}"
        )
        advice = "Configure it again with the new name, or in an empty folder."
        yield Finding(Severity.WARNING, message, None, advice, code=FindingCode.STALE_BUILD)


def _with_note_on_cuda(result: Verification) -> Verification:
    """Say in a result that its CUDA units, if it has any, were only compiled."""
    has_cuda = any(unit.source.suffix == ".cu" and unit.status.builds for unit in result.units)
    return result._replace(cuda="compiled, not run on a GPU") if has_cuda else result


def _with_cuda_as_tests_show(result: Verification, tester: Tester, build: Build) -> Verification:
    """Say in a result whether the tests that have run put a kernel on a GPU."""
    if tester.ran_on_gpu:
        return result._replace(ran_on_gpu=True, cuda="a test ran kernels on a GPU")
    # Declared targets have said for themselves where they ran.
    if result.cuda and not isinstance(build, Targets):
        return result._replace(cuda="built and linked; no test reported a kernel on a GPU")
    return result
