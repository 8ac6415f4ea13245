"""Judges a translation unit: does it build, did it before, and is its machine code the same?"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from refactor.platforms import relative_path
from refactor.verify.checks.machine_code import CodeComparer, Compared, UnitChange
from refactor.verify.checks.trees import Trees, Unit
from refactor.verify.checks.units import UnitSurvey
from refactor.verify.checks.warnings import is_about_execution_spaces, new_warnings
from refactor.verify.compilers.commands import CompileCommand
from refactor.verify.compilers.compiler import Compiler
from refactor.verify.outcome import Diagnostic, Equivalence, MachineCode, Status, UnitResult
from refactor.verify.scratch.diagnostics import first_errors, warnings_in
from refactor.verify.steps import Runner, TimedOut

_STATUS_BY_BUILDS_BEFORE_AND_AFTER = {
    (True, True): Status.STILL_BUILDS,
    (False, True): Status.FIXED,
    (True, False): Status.BROKEN,
    (False, False): Status.ALREADY_BROKEN,
}


class Effort(NamedTuple):
    """How much is asked of verification, and what spares a compiler's time."""

    launcher: str | None
    is_quick: bool
    needs_proof: bool
    compiled: Collection[Path]  # sources that a build of the whole project has compiled already


class Job(NamedTuple):
    """A unit to be judged."""

    unit: Unit
    survey: UnitSurvey | None  # None if there is no change to compare
    is_required: bool = False  # it belongs to a declared target, which links its object
    trial_label: str = ""  # the switches of a trial; empty for a unit of the build


class _Compilation(NamedTuple):
    """What the compiler said about one state of a unit."""

    errors: tuple[Diagnostic, ...] = ()
    warnings: Sequence[Diagnostic] = ()


class UnitBuilder:
    """Compiles units, no more often than their verdicts need."""

    def __init__(self, runner: Runner, trees: Trees, effort: Effort) -> None:
        self.objects: dict[Unit, Path] = {}  # of the units that built, where they are needed
        self.failure_outputs: dict[Unit, str] = {}  # the compiler's, where a unit does not build
        self._runner, self._trees, self._effort = runner, trees, effort
        self._change = trees.change
        self._compiler = Compiler(runner, effort.launcher)
        self._comparer = CodeComparer(runner, trees, effort.launcher)

    def build_all(self, title: str, jobs: Sequence[Job]) -> list[UnitResult]:
        """Compare the machine code of the units whose tokens change, then judge each unit.

        A unit that only builds thanks to a log's mends had no machine code to keep, and is excused.
        """
        compared: dict[Unit, Compared] = {}
        if changes := list(dict.fromkeys(filter(None, map(_change_to_compare, jobs)))):
            with self._trees.numbered_alike():
                found = self._comparer.compare_all(changes)
            compared = {change.unit: each for change, each in zip(changes, found, strict=True)}

        def build(job: Job) -> UnitResult:
            return self._judge_unit(job, compared.get(job.unit))

        results = self._runner.each(title, jobs, build, self._name_of_job)
        return _with_fixed_units_excused(results) if self._change.only_mends_a_log else results

    def objects_before(self, commands: Sequence[CompileCommand]) -> dict[CompileCommand, Path]:
        """Compile in the unchanged tree, and give the objects of the units that build."""

        def compiled(command: CompileCommand) -> Path | None:
            output = self._runner.new_file(".o")
            with suppress(TimedOut):
                if self._compiler.compile(command, self._trees.views[0], output).ok:
                    return output
            return None

        distinct = list(dict.fromkeys(commands))
        files = self._runner.each("Compiling", distinct, compiled, lambda c: c.source.name)
        return {command: file for command, file in zip(distinct, files, strict=True) if file}

    def _name_of_job(self, job: Job) -> str:
        return relative_path(job.unit.command.source, self._change.root)

    def _judge_unit(self, job: Job, compared: Compared | None) -> UnitResult:
        """Judge one unit. Compile only what the comparison of its machine code has not.

        A job with no survey has no change to judge, and only has to build. `compared` is None
        unless its tokens change, and then has the warnings of both compiles.
        """
        command, survey = job.unit.command, job.survey
        result = UnitResult(
            command.source,
            command.target,
            Status.BUILDS,
            is_required=job.is_required,
            trial_label=job.trial_label,
            is_host_run=command.is_host_run,
            is_for_device=bool(survey and survey.architectures),
        )
        if survey and survey.is_identical and not job.is_required:
            return result._replace(status=Status.UNCHANGED, equivalence=Equivalence.SAME)
        if job.trial_label and compared and compared.fails_before_and_after:
            return result._replace(status=Status.ALREADY_BROKEN)  # so the trial does not count
        try:
            return self._compiled_and_judged(result, job, compared)
        except TimedOut as reason:
            return result._replace(status=Status.TIMED_OUT, diagnostics=(Diagnostic(str(reason)),))

    def _compiled_and_judged(
        self, result: UnitResult, job: Job, compared: Compared | None
    ) -> UnitResult:
        """Complete a unit's result from how it compiles before and after. May raise TimedOut."""
        survey = job.survey
        if survey and survey.timed_out:
            raise TimedOut(survey.timed_out)
        after = self._compile_after_change(job, compared)
        if not survey:
            status = Status.FAILS if after.errors else Status.BUILDS
            return result._replace(status=status, diagnostics=after.errors)
        is_proved_by_tokens = survey.unproved_ranges == ()  # None means that it was not read
        if compared and compared.warnings and not after.errors:
            before, after = (_Compilation((), warnings) for warnings in compared.warnings)
        elif is_proved_by_tokens and not after.errors:
            before = after  # the same tokens compiled alike before
        else:
            before = self._compile(job.unit, number=0)  # state 0 is the unchanged tree
        if not is_proved_by_tokens and job.unit.command.has_machine_code:
            result = result._replace(machine_code=_machine_code_comparison(compared, before))
        return self._with_status(result, job.unit, survey, before, after)

    def _compile_after_change(self, job: Job, compared: Compared | None) -> _Compilation:
        """Compile the unit as it would be written, unless that has been done.

        `--test` may have built it already, or the comparison. Its object is kept if a declared
        target links it, or if mends must be looked for in it.
        """
        is_in_build = job.unit.command.source in self._effort.compiled and not job.trial_label
        # Where tokens change, new warnings matter. If the comparison failed, and so has no lists of
        # warnings, only this compile can show them.
        needs_warnings = compared is not None and compared.warnings is None
        has_built = (is_in_build and not needs_warnings) or (compared and compared.has_built)
        keeps_object = job.is_required or bool(self._change.mends and not job.trial_label)
        if has_built and not keeps_object:
            return _Compilation()
        return self._compile(job.unit, self._change.last, keeps_object=keeps_object)

    def _with_status(
        self,
        result: UnitResult,
        unit: Unit,
        survey: UnitSurvey,
        before: _Compilation,
        after: _Compilation,
    ) -> UnitResult:
        """Give a unit its status from its compiles before and after the change.

        A new warning of nvcc about execution spaces (`__host__`, `__device__`) breaks it, since
        nvcc then leaves the code out.
        """
        errors = after.errors
        warnings = new_warnings(before.warnings, after.warnings, self._change.renames)
        on_edited_lines = [warning for warning in warnings if warning.rules]
        if not errors:
            # A compiler that stops early has not shown the warnings that were there before.
            suspects = on_edited_lines if before.errors else warnings
            errors = tuple(filter(is_about_execution_spaces, suspects))
        status = _STATUS_BY_BUILDS_BEFORE_AND_AFTER[not before.errors, not errors]
        if errors and not after.errors:  # it compiles, but has a new warning of that kind
            status = Status.BROKEN
        equivalence, differences = survey.equivalence, survey.differences
        is_mended = status is Status.FIXED and not survey.is_contradicted
        if differences and None not in unit.commands and (is_mended or status is Status.BROKEN):
            # Differing tokens are not reported: a fixed unit had no meaning to keep, and for a
            # broken one the compiler's errors say more. One that joins or leaves the build has
            # None among its commands, and keeps that difference.
            equivalence, differences = Equivalence.NOT_COMPARED, ()
        return result._replace(
            status=status,
            equivalence=equivalence,
            diagnostics=errors + differences,
            new_warnings=() if errors else tuple(on_edited_lines),
        )

    def _compile(self, unit: Unit, number: int, *, keeps_object: bool = False) -> _Compilation:
        """Compile a unit in state `number` with its own flags, and give its errors and warnings."""
        view, command = self._trees.views[number], unit.commands[number]
        if not command:
            # The build lacks the unit in this state, which is an error only before the change.
            return _Compilation(() if number else (Diagnostic("it was not built"),))
        if command.why_unrunnable:
            return _Compilation((Diagnostic(command.why_unrunnable),))
        output = self._runner.new_file(".o")
        step = self._compiler.compile(command, view, output)
        if step.ok and keeps_object:
            self.objects[unit] = output
        else:
            output.unlink(missing_ok=True)
        drafts = self._change.drafts_in(number)
        warnings = warnings_in(step.output, view, command.folder, drafts)
        if step.ok:
            return _Compilation((), warnings)
        if number == self._change.last:
            self.failure_outputs[unit] = view.to_user_paths(step.output)
        errors = first_errors(step.output, view, command.folder, drafts)
        ending = Diagnostic(f"the compiler ended with status {step.status}")
        return _Compilation(errors or (ending,), warnings)


def _change_to_compare(job: Job) -> UnitChange | None:
    """Say what to compare of a job's machine code, or give None if nothing is to be.

    There is no need if tokens prove the unit, or already refuse it.
    """
    survey = job.survey
    if not survey or not survey.unproved_ranges or not job.unit.command.has_machine_code:
        return None
    if survey.differences or survey.timed_out or survey.is_identical:
        return None
    return UnitChange(
        job.unit,
        survey.unproved_ranges,
        tuple(survey.architectures),
        is_trial=bool(job.trial_label),
    )


def _with_fixed_units_excused(results: list[UnitResult]) -> list[UnitResult]:
    """Excuse fixed units from the comparison of machine code, if another unit was compared.

    A unit that a build log's mend fixes had no code to keep. That alone proves nothing, though.
    """
    if not any(result.machine_code and not result.machine_code.obstacle for result in results):
        return results
    return [
        result._replace(machine_code=None) if result.status is Status.FIXED else result
        for result in results
    ]


def _machine_code_comparison(compared: Compared | None, before: _Compilation) -> MachineCode:
    """Give the comparison of a unit's machine code, or the obstacle that prevented it."""
    if before.errors:
        return MachineCode(obstacle="it did not compile before the change")
    return compared.machine_code if compared else MachineCode(obstacle="its tokens differ")
