"""Checks the changed lines that the build skips, with their switches turned on.

A trial counts only if it works on the unchanged tree, under the old names.
"""

from collections.abc import Mapping
from pathlib import Path

from refactor.platforms import relative_path
from refactor.verify.checks.coverage import Line
from refactor.verify.checks.switches import (
    SwitchedUnit,
    find_variants,
    for_mingw,
    halves,
    is_compilers_own,
    steering_flags,
    to_compile,
    write_stubs,
)
from refactor.verify.checks.trees import Trees, Unit
from refactor.verify.checks.unit_builder import Job, UnitBuilder
from refactor.verify.checks.units import UnitReader
from refactor.verify.outcome import Equivalence, Status, UnitResult
from refactor.verify.steps import Runner


class Trials:
    """Preprocesses and compiles units under other switches, to reach skipped lines."""

    def __init__(
        self,
        trees: Trees,
        runner: Runner,
        reader: UnitReader,
        strays: Mapping[str, str],
        mingw: str | None,
        stubs: Path,
    ) -> None:
        self._trees, self._runner, self._reader = trees, runner, reader
        self._strays, self._mingw, self._stubs = strays, mingw, stubs
        self._to_compile: list[Job] = []
        self.compared: set[int] = set()  # this and the next hold probes
        self.built: set[int] = set()
        self.read: set[Path] = set()
        self.results: list[UnitResult] = []  # of the trials that failed, or were compared

    def preprocess(self, lines: list[Line], read_by: Mapping[Unit, set[Path]]) -> None:
        """Try many switches at once, and then apart for the lines that this missed."""
        if variants := find_variants(self._trees, lines, read_by, is_bold=True):
            write_stubs({n for reach in self._trees.reaches for n in reach.names}, self._stubs)
        tried = self._try_all(variants)
        missed = [line for line in lines if not (self.results or line.probes & self.compared)]
        others = find_variants(self._trees, missed, read_by, is_bold=False)
        self._try_all([variant for variant in others if variant[:2] not in tried])

    def _try_all(self, variants: list[SwitchedUnit]) -> list[tuple[object, ...]]:
        """Run trials, and halve each that does not work.

        Give the unit and switches of all that ran.
        """
        tried: list[tuple[object, ...]] = []
        while variants:
            tried += (variant[:2] for variant in variants)
            works = self._runner.each("Trying switches", variants, self._try, self._name)
            failed = (variant for variant, ok in zip(variants, works, strict=True) if not ok)
            variants = [half for variant in failed for half in halves(variant)]
        return tried

    def _name(self, trial: SwitchedUnit) -> str:
        return relative_path(trial.unit.command.source, self._trees.change.root)

    def _try(self, variant: SwitchedUnit) -> bool:
        """Compare the tokens, and say whether the trial works on the unchanged tree."""
        change, unit, label, switches = (
            self._trees.change,
            variant.unit,
            str(variant),
            variant.switches,
        )
        if self._mingw and variant.is_for_windows:
            unit, label = for_mingw(unit, self._mingw), "MinGW"
            switches = {n: v for n, v in switches.items() if not is_compilers_own(n, change)}
        if change.pairs:
            flags = steering_flags(self._trees, variant, self._strays, self._stubs)
            survey = self._reader.read(unit, flags)
            if survey.differences and change.has_new_tests:
                return False
            if survey.differences:
                source, target = unit.command.source, unit.command.target
                result = UnitResult(source, target, Status.PREPROCESSED, Equivalence.DIFFERENT)
                self.results.append(result._replace(diagnostics=survey.differences, variant=label))
                return True
            if survey.failed_before:
                return False
            self.compared.update(survey.compared)
            self.read.update(survey.files)
        if any(line.needs_build for line in variant.lines) and not self._reader.is_quick:
            unit = to_compile(unit, switches, change, self._strays)
            self._to_compile.append(Job(unit, self._reader.read_last(unit), variant=label))
        return True

    def compile(self, builder: UnitBuilder, *, needs_proof: bool) -> None:
        """Tokens cannot prove these edits. A trial that cannot be compared proves no line."""
        results = builder.build_all("Compiling switches", self._to_compile)
        for job, result in zip(self._to_compile, results, strict=True):
            code = result.machine_code
            is_compared = bool(code and not code.obstacle)
            if result.status is Status.BROKEN or is_compared:
                self.results.append(result)
            if job.survey and result.status.builds and (is_compared or not (code and needs_proof)):
                self.built.update(job.survey.final)
                self.read.update(job.survey.files)
