"""Checks the units that a change touches, then the changed lines that they skip."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from refactor.codes import FindingCode
from refactor.model.assumptions import Assumptions
from refactor.plan import Finding, Place, Severity, Verdicts
from refactor.platforms import relative_path
from refactor.syntax.languages import is_cpp_file
from refactor.verify.checks.coverage import Line, coverage_of, files_of_interest, lines_of_interest
from refactor.verify.checks.discards import discarded_lines
from refactor.verify.checks.links import LinkDoubts
from refactor.verify.checks.mends import BuiltUnit, MendCheck, check_mends, with_original_lines
from refactor.verify.checks.trees import Trees, Unit
from refactor.verify.checks.trials import Trials
from refactor.verify.checks.unit_builder import Effort, Job, UnitBuilder
from refactor.verify.checks.units import UnitReader, UnitSurvey
from refactor.verify.outcome import Diagnostic, UnitResult, Verification
from refactor.verify.scratch.probes import Probes
from refactor.verify.steps import Runner


class Checking:
    """One pass over the units of a change."""

    def __init__(
        self, trees: Trees, runner: Runner, effort: Effort, mingw: str | None, scratch: Path
    ) -> None:
        """Set up the three means of checking a unit: comparing tokens, compiling, and trials.

        `mingw` is the cross compiler for trials of Windows code, if there is one.
        """
        self._trees, self._change, self._runner = trees, trees.change, runner
        macros, renames = self._change.project.macros, self._change.renames
        self._definitions_of_renamed = macros.definitions(names := {*renames, *renames.values()})
        self._renames_of_undefined = {
            old: new for old, new in renames.items() if old not in self._definitions_of_renamed
        }
        assumptions = Assumptions(self._change.project, self._change.conditions)
        # A trial may undefine these, even if they are reserved for the compiler.
        changing = {*names, *self._change.assumed}
        self._probes = Probes(self._renames_of_undefined, changing, assumptions, self._change.root)
        self._reader = UnitReader(runner, trees, self._probes, is_quick=effort.is_quick)
        self.builder = UnitBuilder(runner, trees, effort)
        # `compiled` has sources only if the whole project was built, which links it too.
        self._needs_proof, self._is_linked = effort.needs_proof, bool(effort.compiled)
        self._trials = Trials(
            trees, runner, self._reader, self._renames_of_undefined, mingw, scratch / "stubs"
        )
        self._compared_probes: set[int] = set()  # probes in code whose tokens stayed the same
        self._built_probes: set[int] = set()  # probes in code that compiled
        self._read_files: set[Path] = set()  # files that a touched unit or a trial read

    def concerns(self, unit: Unit) -> bool:
        """Whether the change may alter a unit's files or its command.

        `Path()` stands for any file. A command that cannot be run does not show what it reads,
        so its unit counts too.
        """
        files = self._trees.readable[unit]
        may_read = (
            Path() in files
            or unit.command.imports_modules
            or not files.isdisjoint(self._reader.changed)
        )
        return bool(self._change.drafts) and (
            may_read or bool(unit.command.why_unrunnable) or len(set(unit.commands)) > 1
        )

    def run(self, units: Sequence[Unit], *, is_required: bool) -> Verification:
        """Preprocess the units, try the lines they skip, compile, and sum up what was shown.

        With `is_required`, every unit is compiled and must build, even if it did not before.
        """
        units = sorted(units, key=lambda unit: not unit.command.is_nvcc)  # the slowest first
        if not self._change.drafts:
            # With no change there are no surveys, and the units only have to build.
            return Verification(self._compile_units(dict.fromkeys(units), is_required))
        files = files_of_interest(self._trees)
        lines = list(lines_of_interest(self._trees, self._probes, files))
        with self._trees.probed(self._probes, files):
            surveys = self._preprocess_units(units)
            passed_probes = set().union(*(survey.passed_probes for survey in surveys.values()))
            self._look_for_trials(
                [line for line in lines if not line.probes & passed_probes], surveys
            )
        touched = {
            unit: survey for unit, survey in surveys.items() if survey.is_touched or is_required
        }
        self._read_files.update(*(survey.files for survey in touched.values()))
        results = self._compile_units(touched, is_required)
        self._finish_trials(files, results)
        discarded = self._discarded_lines(lines, touched, results)
        unchecked = [
            line
            for line in lines
            if not self._is_checked(line) or (line.file, line.number) in discarded
        ]
        unread = set(self._change.drafts) - self._read_files
        mends = self._check_mends(touched)
        # Declared targets are linked afterwards, and a whole build has been already.
        may_not_link = self._change.mends and not (is_required or self._is_linked or mends.failed)
        doubts = LinkDoubts(self._change, self._runner, self.builder, self._trees.build_folder)
        errors = with_original_lines(self._change, "\n".join(self.builder.failure_outputs.values()))
        return Verification(
            (*results, *self._trials.results),
            verdicts=Verdicts(mends.failed, errors),  # the rules use these for another try
            has_unconfirmed_mends=bool(mends.unconfirmed),
            link_doubts=tuple(doubts.warnings() if may_not_link else ()),
            uncovered=tuple(sorted(unread, key=lambda file: (not is_cpp_file(file.name), file))),
            coverage=coverage_of(lines, unchecked, self._read_files, passed_probes, discarded),
            branches_turned_on=_tests_that_renames_repair(surveys.values()),
            warnings=(*self._never_defined(lines, passed_probes), *self._link_clash_warnings()),
        )

    def _preprocess_units(self, units: Sequence[Unit]) -> dict[Unit, UnitSurvey]:
        """Survey each unit, and record the probes in the code whose tokens stayed the same."""
        surveys = self._runner.each("Preprocessing", units, self._reader.read, self._name_of_unit)
        self._compared_probes.update(*(survey.compared_probes for survey in surveys))
        return dict(zip(units, surveys, strict=True))

    def _look_for_trials(self, skipped: list[Line], surveys: dict[Unit, UnitSurvey]) -> None:
        """Preprocess units with other switches, to reach the changed lines that the build skips."""
        # A difference stops the write whatever trials show.
        if not any(survey.differences for survey in surveys.values()):
            self._trials.preprocess(
                skipped, {unit: survey.files for unit, survey in surveys.items()}
            )

    def _finish_trials(self, probed_files: set[Path], results: Sequence[UnitResult]) -> None:
        """Compile the trials that need it, and count all that the trials reached as checked."""
        # If a proof is needed and a unit of the build is not proved, trials cannot help.
        can_pass = not self._needs_proof or all(result.is_proved for result in results)
        if can_pass and self._trials.need_compiling:
            with self._trees.probed(self._probes, probed_files):
                jobs = self._trials.worth_compiling()
            self._trials.compile(jobs, self.builder, needs_proof=self._needs_proof)
        self._compared_probes |= self._trials.compared
        self._built_probes |= self._trials.built
        self._read_files |= self._trials.read

    def _discarded_lines(
        self, lines: list[Line], touched: Mapping[Unit, UnitSurvey], results: Sequence[UnitResult]
    ) -> set[tuple[Path, int]]:
        """Of the lines in the branches that were compiled, pick those that no compiler saw.

        A macro may drop a line, as `assert(x)` does under NDEBUG, or may never be expanded.
        """
        building = {result.source for result in results if result.status.builds}
        surveys = {u: s for u, s in touched.items() if u.command.source in building}
        surveys |= self._trials.building
        probes = set().union(*(survey.final_probes for survey in surveys.values()))
        read = {
            (line.file, line.number) for line in lines if line.needs_build and line.probes & probes
        }
        files_read = {unit: survey.files for unit, survey in surveys.items()}
        return discarded_lines(self._trees, self._runner, files_read, read)

    def _check_mends(self, touched: Mapping[Unit, UnitSurvey]) -> MendCheck:
        """Check the mends against each touched unit's object or errors, and each trial's errors."""
        built = []
        for unit, survey in {**touched, **self._trials.broken}.items():
            output = self.builder.failure_outputs.get(unit, "")
            error = next((line for line in output.splitlines() if "error" in line), "")
            object_file = self.builder.objects.get(unit)
            if object_file or output:
                built.append(BuiltUnit(unit, frozenset(survey.files), object_file, output, error))
        return check_mends(self._change, self._runner, built) if self._change.mends else MendCheck()

    def _name_of_unit(self, unit: Unit) -> str:
        return relative_path(unit.command.source, self._change.root)

    def _is_checked(self, line: Line) -> bool:
        """Whether a line was compiled, or compared by tokens where that is enough."""
        # Any one of a line's probes shows that it was read.
        return bool(
            line.probes & self._built_probes
            or (not line.needs_build and line.probes & self._compared_probes)
        )

    def _compile_units(
        self, surveys: dict[Unit, UnitSurvey | None] | dict[Unit, UnitSurvey], is_required: bool
    ) -> tuple[UnitResult, ...]:
        """Compile the units, and note which changed lines those that build have read."""
        jobs = [Job(unit, survey, is_required) for unit, survey in surveys.items()]
        jobs.sort(key=_likely_cost, reverse=True)  # so that no slow one is left to run alone
        results = self.builder.build_all("Compiling", jobs)
        for job, result in zip(jobs, results, strict=True):
            if job.survey and result.status.builds:
                self._built_probes.update(job.survey.final_probes)
        return tuple(sorted(results, key=lambda result: (result.target, result.source)))

    def _never_defined(self, lines: list[Line], seen: set[int]) -> Iterator[Finding]:
        """Warn of `#if` tests of a renamed macro that no unit saw defined, under either name.

        A misspelt new name compares equal there, since an undefined name is as good as another.
        But if OLD_A becomes NEW_A and is defined, that confirms the spelling of OLD_B to NEW_B.
        `seen` are the probes that were read.
        """
        project, confirmed = self._change.project, self._confirmed_respellings(seen)
        doubted = {
            old: new
            for old, new in self._renames_of_undefined.items()
            if not self._is_defined(old, seen) and _differing_words(old, new) not in confirmed
        }
        read = {(line.file, line.number) for line in lines if line.probes & seen}
        tests: dict[str, Place] = {}
        for use in project.macros.occurrences(doubted):
            place = project.place(use.path, use.start, use.end, use.name)
            is_read = (self._change.root / place.path, place.line) in read
            if is_read and use.directive_keyword.startswith(("if", "elif")):
                tests.setdefault(use.name, place)
        if tests:
            (old, first), *others = tests.items()
            message = (
                f"no unit saw either {old} or {doubted[old]} defined, so this test proves nothing"
            )
            message += f"; the same holds for {len(others):,} more" if others else ""
            advice = (
                f"Check the spelling of {doubted[old]}, or verify with a build that defines it."
            )
            related = tuple(place for _, place in others)
            yield Finding(
                Severity.WARNING, message, first, advice, related, code=FindingCode.NOT_DEFINED
            )

    def _is_defined(self, old: str, seen: set[int]) -> bool:
        """Whether a name or its new one is defined: in the project, or by the probes `seen`."""
        names = old, self._change.renames[old]
        return any(
            n in self._definitions_of_renamed or self._probes.of_definition(n) in seen
            for n in names
        )

    def _confirmed_respellings(self, seen: set[int]) -> set[tuple[str, str]]:
        """Give the differing words, such as (OLD, NEW), of each rename whose macro is defined.

        One member that is defined vouches for the spelling of its family. `seen` are the probes
        that the preprocessor came past, some of which show a definition.
        """
        renames = self._change.renames
        return {
            _differing_words(old, new)
            for old, new in renames.items()
            if self._is_defined(old, seen)
        }

    def _link_clash_warnings(self) -> Iterator[Finding]:
        """Warn where a declared name is renamed to one that the project declares already.

        A name that outlives preprocessing may be a symbol, and meet another unit's in the linker.
        """
        project, renamed = self._change.project, self._reader.renamed_words
        declared = (use for use in project.macros.occurrences(renamed) if use.is_declaration)
        old_of = {renamed[use.name]: use.name for use in declared}
        for use in project.macros.occurrences(old_of):
            # A declaration that is itself renamed makes room. `pop` leaves one warning for a name.
            if use.name in old_of and use.is_declaration and use.name not in renamed:
                message = (
                    f"{old_of.pop(use.name)} is no macro, and becomes {use.name}, which is "
                    "declared here: the two may clash when they are linked"
                )
                advice = "Leave it out with --rename NAME=NAME, or add --test to link."
                yield project.warning(FindingCode.NAME_IN_USE, use.path, use.start, message, advice)


def _likely_cost(job: Job) -> tuple[bool, int]:
    """Rank a unit by how long it compiles: nvcc is the slowest, and after that size tells."""
    return job.unit.command.is_nvcc, job.survey.size if job.survey else 0


def _differing_words(old: str, new: str) -> tuple[str, str]:
    """Drop the words that two names both start or end with: OLD_X and NEW_X give OLD and NEW."""
    before, after = old.split("_"), new.split("_")
    # The last words are dropped first, and then the first ones.
    for end in (-1, 0):
        while before and after and before[end] == after[end]:
            del before[end], after[end]
    return "_".join(before), "_".join(after)


def _tests_that_renames_repair(surveys: Iterable[UnitSurvey]) -> tuple[Diagnostic, ...]:
    """Name each `#if` whose old name was undefined, while its new one is defined."""
    repairs = {repair for survey in surveys for repair in survey.repairs}
    return tuple(
        Diagnostic(f"{old} was undefined here, and {new} is defined", file, line)
        for file, line, old, new in sorted(repairs)
    )
