"""Checks the changed lines that the build skips, with their switches turned on.

A trial counts only if it works on the unchanged tree, under the old names.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from refactor.platforms import relative_path
from refactor.verify.checks.coverage import Line
from refactor.verify.checks.switches import (
    SwitchedUnit,
    find_trials,
    for_mingw,
    is_compilers_own,
    split_in_two,
    steering_flags,
    with_switches,
    write_stubs,
)
from refactor.verify.checks.trees import Trees, Unit
from refactor.verify.checks.unit_builder import Job, UnitBuilder
from refactor.verify.checks.units import UnitReader, UnitSurvey
from refactor.verify.outcome import Equivalence, Status, UnitResult
from refactor.verify.steps import Runner


class _Queued(NamedTuple):
    """A trial whose lines only a compile can check."""

    unit: Unit  # with the switches in its commands
    label: str
    lines: list[Line]


class Trials:
    """Preprocesses and compiles units under other switches, to reach skipped lines."""

    def __init__(
        self,
        trees: Trees,
        runner: Runner,
        reader: UnitReader,
        renames_of_undefined: Mapping[str, str],
        mingw: str | None,
        stubs: Path,
    ) -> None:
        """Prepare to run trials.

        `renames_of_undefined` are those whose old name the project does not define. `mingw` is the
        compiler for lines under `_WIN32`, and `stubs` a folder for empty copies of missing headers.
        """
        self._trees, self._runner, self._reader = trees, runner, reader
        self._renames_of_undefined, self._mingw, self._stubs = renames_of_undefined, mingw, stubs
        self._to_compile: list[_Queued] = []
        self.compared: set[int] = set()  # this and the next hold probes
        self.built: set[int] = set()
        self.read: set[Path] = set()  # the files that a compared or built trial read
        self.building: dict[Unit, UnitSurvey] = {}  # the trials whose compiles cover lines
        self.broken: dict[Unit, UnitSurvey] = {}  # the trials that compiled only before the change
        self.results: list[UnitResult] = []  # of the trials that failed, or were compared

    def preprocess(self, lines: list[Line], read_by: Mapping[Unit, set[Path]]) -> None:
        """Run trials that reach these skipped lines. `read_by` has the files that each unit read.

        The first round may mix several of the compiler's own macros in a trial. Unless it finds a
        difference, a second tries them apart for the lines that were missed.
        """
        if trials := find_trials(self._trees, lines, read_by, mixes_reserved=True):
            write_stubs({n for reach in self._trees.reaches for n in reach.names}, self._stubs)
        tried = self._try_all(trials)
        # So far `results` holds only differences.
        missed = [line for line in lines if not (self.results or line.probes & self.compared)]
        others = find_trials(self._trees, missed, read_by, mixes_reserved=False)
        self._try_all([trial for trial in others if (trial.unit, trial.switches) not in tried])

    def _try_all(self, trials: list[SwitchedUnit]) -> list[tuple[object, ...]]:
        """Run trials, and halve each that does not work.

        Give the unit and switches of all that ran.
        """
        tried: list[tuple[object, ...]] = []
        while trials:
            tried += ((trial.unit, trial.switches) for trial in trials)
            works = self._runner.each(
                "Trying switches", trials, self._run_trial, self._name_of_trial
            )
            failed = (trial for trial, ok in zip(trials, works, strict=True) if not ok)
            trials = [half for trial in failed for half in split_in_two(trial)]
        return tried

    def _name_of_trial(self, trial: SwitchedUnit) -> str:
        return relative_path(trial.unit.command.source, self._trees.change.root)

    def _run_trial(self, trial: SwitchedUnit) -> bool:
        """Run a trial: compare its tokens, and queue a compile if they cannot prove its lines.

        False means that the trial tells nothing, as when it fails on the unchanged tree. A
        difference that it finds is added to `results`.
        """
        change = self._trees.change
        unit = trial.unit
        label = str(trial)
        switches = trial.switches
        if self._mingw and trial.is_for_windows:
            unit, label = for_mingw(unit, self._mingw), "MinGW"
            # MinGW defines `_WIN32` and its like by itself.
            switches = {n: v for n, v in switches.items() if not is_compilers_own(n, change)}
        if change.states_with_same_tokens:
            flags = steering_flags(self._trees, trial, self._renames_of_undefined, self._stubs)
            survey = self._reader.read(unit, flags)
            # The switches suit a rewritten `#if` but maybe not the old one, so this is no fault.
            if survey.differences and change.has_new_tests:
                return False
            if survey.differences:
                source, target = unit.command.source, unit.command.target
                result = UnitResult(source, target, Status.PREPROCESSED, Equivalence.DIFFERENT)
                self.results.append(
                    result._replace(diagnostics=survey.differences, trial_label=label)
                )
                return True
            if survey.failed_before:
                return False
            self.compared.update(survey.compared_probes)
            self.read.update(survey.files)
        # `--quick` tries switches by preprocessing alone.
        if any(line.needs_build for line in trial.lines) and not self._reader.is_quick:
            unit = with_switches(unit, switches, change, self._renames_of_undefined)
            self._to_compile.append(_Queued(unit, label, trial.lines))
        return True

    @property
    def need_compiling(self) -> bool:
        """Whether some trial has lines that only a compile can check."""
        return bool(self._to_compile)

    def worth_compiling(self) -> list[Job]:
        """Preprocess the queued trials, and give those that come to a line which one is meant for.

        A header may overrule a switch, and the compile would then only repeat the unit's own.
        """
        queued = self._to_compile
        surveys = self._runner.each(
            "Preprocessing switches",
            queued,
            lambda trial: self._reader.read_last(trial.unit),
            lambda trial: trial.label,
        )
        wanted = {probe for trial in queued for line in trial.lines for probe in line.probes}
        return [
            Job(trial.unit, survey, trial_label=trial.label)
            for trial, survey in zip(queued, surveys, strict=True)
            if survey.final_probes & wanted
        ]

    def compile(self, jobs: list[Job], builder: UnitBuilder, *, needs_proof: bool) -> None:
        """Compile the trials whose edits tokens cannot prove, and note the lines that they cover.

        With `needs_proof`, a trial whose machine code cannot be compared covers no line.
        """
        results = builder.build_all("Compiling switches", jobs)
        for job, result in zip(jobs, results, strict=True):
            code = result.machine_code
            # `code` is None if there was no need to compare it.
            is_compared = bool(code and not code.obstacle)
            if result.status is Status.BROKEN or is_compared:
                self.results.append(result)
            if result.status is Status.BROKEN and job.survey:
                self.broken[job.unit] = job.survey
            lacks_proof = needs_proof and code and not is_compared
            if job.survey and result.status.builds and not lacks_proof:
                self.building[job.unit] = job.survey
                self.built.update(job.survey.final_probes)
                self.read.update(job.survey.files)
