"""Preprocesses a translation unit before and after a change: did only names change?"""

import os
import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, Protocol

from refactor.verify.change import StatePair
from refactor.verify.checks.contradictions import contradictions
from refactor.verify.checks.differences import differences_beyond_renames, is_identical
from refactor.verify.checks.equivalence import Comparer
from refactor.verify.checks.trees import Trees, Unit
from refactor.verify.compilers.compiler import Compiler, Preprocessing
from refactor.verify.outcome import Diagnostic, Equivalence
from refactor.verify.scratch.probes import REPAIR, Breach, Probes, Repair
from refactor.verify.steps import Runner, TimedOut

_LINE_IN_A_CONDITION = re.compile(rb"#\s*(?:el)?if\b.*__LINE__")


class _Preprocess(Protocol):
    """Preprocesses one unit in a state, with more flags."""

    def __call__(self, number: int, *more: str) -> Preprocessing:
        """Preprocess the unit in the state of this number, with more flags."""


class UnitSurvey(NamedTuple):
    """What preprocessing a unit in every state showed."""

    is_touched: bool
    files: set[Path]
    equivalence: Equivalence
    differences: tuple[Diagnostic, ...]
    compared_probes: set[int]  # those in code whose tokens stayed the same
    final_probes: set[int]  # those that the last state passes
    passed_probes: set[int]  # those that any state passes
    repairs: list[Repair]
    timed_out: str = ""
    is_contradicted: bool = False  # the build is not as a retirement assumed
    failed_before: bool = False
    is_identical: bool = False  # in every token and flag; only `--quick` asks
    unproved_ranges: tuple[range, ...] | None = None  # of states; None if it was not read
    architectures: Sequence[str] = ()
    size: int = 0  # in bytes, once preprocessed


class UnitReader:
    """Compares the tokens of units, in views that hold probes."""

    def __init__(self, runner: Runner, trees: Trees, probes: Probes, *, is_quick: bool) -> None:
        """Work out which files the change touches, and which of them tokens alone cannot prove."""
        self._compiler = Compiler(runner, launcher=None)
        self.is_quick = is_quick
        self._trees = trees
        self._probes = probes
        self._change = change = trees.change
        self.changed = trees.differing(0, change.last)
        # The steps between states that no comparison of tokens covers, with the files that each
        # changes. If there is only one step, those are known already.
        self._uncompared_steps = {
            number: trees.differing(number, number + 1) if change.last > 1 else self.changed
            for number in set(range(change.last))
            - {pair.before for pair in change.states_with_same_tokens}
        }
        self._needing_build = {
            f for f, d in change.drafts.items() if any(s.needs_build for s in d.spans)
        }
        self._comparers = [
            Comparer(pair.renames, change.replaced) for pair in change.states_with_same_tokens
        ]
        shifted = [
            d for d in change.drafts.values() if len(d.old_lines.starts) != len(d.new_lines.starts)
        ]
        # Layout moves lines, so `__LINE__` gets one value, unless a condition depends on it.
        is_tested = any(_LINE_IN_A_CONDITION.search(draft.original) for draft in shifted)
        self._line_flags = ["-D__LINE__=0"] if shifted and not is_tested else []

    @property
    def renamed_words(self) -> dict[str, str]:
        """The renames of words that outlive preprocessing, in the units compared so far."""
        return {old: new for comparer in self._comparers for old, new in comparer.renamed_words}

    def read(self, unit: Unit, flags: Sequence[Sequence[str]] = ()) -> UnitSurvey:
        """Preprocess a unit before and after the change, and say what comparing its tokens shows.

        `flags` are a trial's, for each state. A unit of the build that fails to preprocess with
        `__LINE__` fixed at 0 is read again without that, since an `#if` may depend on it.
        """
        if unit.command.why_unrunnable:
            return _empty_survey()
        try:
            survey, failed = self._survey_unit(unit, flags, self._line_flags)
            return (
                self._survey_unit(unit, flags, line_flags=[])[0]
                if failed and self._line_flags and not flags
                else survey
            )
        except TimedOut as reason:
            return _empty_survey()._replace(timed_out=str(reason))

    def read_last(self, unit: Unit) -> UnitSurvey:
        """Find what a unit reads once all is changed. Its renames have been compared already.

        The survey also has the ranges of states over which only machine code can prove it.
        """

        @cache
        def preprocess(number: int) -> Preprocessing:
            command = unit.commands[number] or unit.command
            return self._compiler.preprocess(command, self._trees.views[number])

        try:
            run = preprocess(self._change.last)
            # Step N leads from state N to the next. These have had their tokens compared.
            compared = {pair.before for pair in self._change.states_with_same_tokens}
            unproved = self._ranges_needing_machine_code(unit, run.files, compared, preprocess)
        except TimedOut as reason:
            return _empty_survey()._replace(timed_out=str(reason))
        return _empty_survey()._replace(
            files=run.files,
            final_probes=run.probes,
            unproved_ranges=unproved,
            architectures=run.architectures,
        )

    def _ranges_needing_machine_code(
        self,
        unit: Unit,
        files: set[Path],
        proved: set[int],
        preprocess: Callable[[int], Preprocessing],
    ) -> tuple[range, ...]:
        """Give the ranges of states over which only machine code can prove a unit.

        Step N leads from state N to the next, and is in `proved` if it keeps the tokens up to the
        renames. A range starts at any other step that changes the unit's tokens or flags.
        """

        def keeps_tokens(step: int) -> bool:
            was, now = unit.commands[step : step + 2]
            # A step that is in neither set was meant to keep the tokens, and was not shown to.
            if not was or not now or step not in {*proved, *self._uncompared_steps}:
                return False
            # Whether the step changes none of `files`, which are those that the unit reads.
            is_unread = step in self._uncompared_steps and files.isdisjoint(
                self._uncompared_steps[step]
            )
            if is_unread and was == now and not now.imports_modules:
                return True
            return is_identical(was, now, preprocess(step), preprocess(step + 1))

        runs: list[range] = []
        start = None
        # A range ends before a step that renames, since machine code cannot be compared across it.
        for step in range(self._change.last):
            if start is None:
                start = None if step in proved or keeps_tokens(step) else step
            elif step in proved and not keeps_tokens(step):  # it renames symbols or strings
                runs.append(range(start, step))
                start = None
        if start is not None:
            runs.append(range(start, self._change.last))
        return tuple(runs)

    def _survey_unit(
        self, unit: Unit, flags: Sequence[Sequence[str]], line_flags: list[str]
    ) -> tuple[UnitSurvey, bool]:
        """Preprocess a unit in the states that matter and compare them.

        Give the survey, and whether preprocessing failed in the first of those states. `flags` are
        a trial's, for each state, and are empty for a unit of the build. Where the edits between
        two states must keep the tokens, those are compared. What that does not prove is noted for
        the comparison of machine code.
        """
        runs: dict[int, Preprocessing] = {}

        def preprocess(number: int, *more: str) -> Preprocessing:
            command, extra = unit.commands[number], [*line_flags, *(flags[number] if flags else ())]
            assert command
            if more or number not in runs:
                runs[number] = self._compiler.preprocess(
                    command, self._trees.views[number], [*extra, *more]
                )
            return runs[number]

        built = [number for number, command in enumerate(unit.commands) if command]
        # With no tokens to compare, the last state is enough to show what the unit reads.
        first = preprocess(built[0] if self._change.states_with_same_tokens else built[-1])
        files = first.files | {Path(os.path.realpath(unit.command.source))}
        breaches = self._probes.breaches_among(first.probes)
        # A trial counts only if it works before the change, and meets the assumptions.
        # A breach is a place where the build fails an `--assume` test.
        if flags and (first.failure or breaches):
            return _empty_survey()._replace(failed_before=True), True
        # After a failure `files` may be incomplete, and it never shows what a module reads.
        is_touched = bool(first.failure or files & self.changed) or unit.command.imports_modules
        survey = _empty_survey()._replace(
            is_touched=is_touched, files=files, passed_probes=set(first.probes)
        )
        if not is_touched and len(set(unit.commands)) == 1:
            # Neither its files nor its command change, so nothing is left to prove.
            return survey._replace(unproved_ranges=()), False
        # A breach is sure if the macros whose values its test reads are defined there.
        if sure := [breach for breach in breaches if breach.is_sure]:
            return _marked_as_differing(survey, _breach_diagnostic(sure[0]))._replace(
                is_contradicted=True
            ), False
        survey, proved = self._with_pairs_compared(unit, survey, preprocess, is_trial=bool(flags))
        survey = self._with_last_state(unit, survey, preprocess, is_trial=bool(flags))
        survey.passed_probes.update(*(run.probes for run in runs.values()))
        survey.files.update(*(run.files for run in runs.values()))
        if not flags:
            unproved = self._ranges_needing_machine_code(unit, survey.files, proved, preprocess)
            size = sum(len(side.text) for side in first.sides)
            survey = survey._replace(
                unproved_ranges=unproved, architectures=first.architectures, size=size
            )
        return survey, bool(first.failure)

    def _with_pairs_compared(
        self, unit: Unit, survey: UnitSurvey, preprocess: _Preprocess, *, is_trial: bool
    ) -> tuple[UnitSurvey, set[int]]:
        """Compare a unit's tokens in each pair of states, and add the outcome to its survey.

        Also give the states whose step to the next keeps the tokens, up to the new names.
        """
        built = [number for number, command in enumerate(unit.commands) if command]
        files, proved = survey.files, set()
        for pair, comparer in zip(
            self._change.states_with_same_tokens, self._comparers, strict=True
        ):
            if pair.before not in built or pair.after not in built:
                survey = self._with_change_of_membership(survey, pair, built)
                continue
            if (old := preprocess(pair.before)).failure:
                # There are no tokens to compare. But if the change removes the failure, it may have
                # retired an `#error` that this build comes to.
                if not (is_trial or preprocess(pair.after).failure) and (
                    found := self._contradictions_of_assumptions(unit, old)
                ):
                    survey = _marked_as_differing(survey, *found)._replace(is_contradicted=True)
                    break
                continue
            new = preprocess(pair.after)
            differences_from = partial(
                differences_beyond_renames,
                self._trees,
                unit,
                pair,
                comparer,
                new=new,
                changed_files=self.changed,
                is_in_build=not is_trial,
            )
            differences = differences_from(old)
            if not differences:
                proved.add(pair.before)
            elif repairs := self._probes.repairs_among(old.probes):
                # Some `#if` tested an undefined old name whose new one is defined. Define the old
                # name too, to see whether that explains the whole difference.
                mended = preprocess(pair.before, f"-D{REPAIR}")
                differences = differences_from(mended)
                if not differences:
                    survey.repairs.extend(repairs)
            if differences:
                found = self._contradictions_of_assumptions(unit, old)
                survey = _marked_as_differing(survey, *differences, *found)
                survey = survey._replace(is_contradicted=bool(found))
                break
            # "Same tokens" would mislead if the unit reads only later edits, which need a build.
            reads_edits_so_far = not files.isdisjoint(self._change.drafts_in(pair.after))
            if reads_edits_so_far or not files & self._needing_build:
                survey = survey._replace(equivalence=Equivalence.SAME)
            survey.compared_probes.update(new.probes)
        return survey, proved

    def _with_last_state(
        self,
        unit: Unit,
        survey: UnitSurvey,
        preprocess: Callable[[int], Preprocessing],
        *,
        is_trial: bool,
    ) -> UnitSurvey:
        """Add the last state's probes to a survey, and for `--quick` whether all is the same.

        The probes show which branches the unit reads once all edits are made. If it reads no edit
        that needs a build, those from the comparison of tokens serve, which spares preprocessing.
        If it reads one, and its renames were never compared, it counts as checked by building only.
        """
        last, needs_build = self._change.last, bool(survey.files & self._needing_build)
        if unit.commands[last] and survey.is_touched:
            needs_last_state = needs_build or not survey.compared_probes
            survey.final_probes.update(
                preprocess(last).probes if needs_last_state else survey.compared_probes
            )
        if survey.equivalence is Equivalence.NOT_COMPARED and self._change.renames and needs_build:
            survey = survey._replace(equivalence=Equivalence.BUILD_ONLY)
        # `--quick` skips compiling an identical unit. None marks a state that does not build it.
        if self.is_quick and not (is_trial or survey.differences or None in unit.commands):
            was = unit.commands[0] or unit.command
            is_same = is_identical(was, unit.command, preprocess(0), preprocess(last))
            return survey._replace(is_identical=is_same)
        return survey

    def _with_change_of_membership(
        self, survey: UnitSurvey, pair: StatePair, built: list[int]
    ) -> UnitSurvey:
        """Mark a survey as differing if its unit joins or leaves the build between two states.

        `built` are the states that compile it. It may join if the unchanged tree did not configure.
        """
        if (pair.before in built) == (pair.after in built):
            return survey
        if pair.before == 0 and self._trees.did_not_configure_before:
            return survey
        outcome = "no longer compiles" if pair.before in built else "now also compiles"
        return _marked_as_differing(survey, Diagnostic(f"the build {outcome} this file"))

    def _contradictions_of_assumptions(self, unit: Unit, before: Preprocessing) -> list[Diagnostic]:
        """List the signs that a unit's build is not as a retirement assumed.

        They are the macros that are defined or missing against it, and the first `#if` at which
        an assumed condition fails.
        """
        unmet = map(_breach_diagnostic, self._probes.breaches_among(before.probes)[:1])
        return [*contradictions(self._trees, unit, before.files), *unmet]


def _breach_diagnostic(breach: Breach) -> Diagnostic:
    """Describe a place where the build breaks an assumption."""
    # A breach is not sure if a name whose value the condition needs is undefined.
    cause = "" if breach.is_sure else ": it is undefined here"
    message = f"this build contradicts the assumption {breach.condition}{cause}"
    return Diagnostic(message, breach.file, breach.line)


def _empty_survey() -> UnitSurvey:
    """Give the survey of a unit of which nothing is known, which counts as touched."""
    return UnitSurvey(
        is_touched=True,
        files=set(),
        equivalence=Equivalence.NOT_COMPARED,
        differences=(),
        compared_probes=set(),
        final_probes=set(),
        passed_probes=set(),
        repairs=[],
    )


def _marked_as_differing(survey: UnitSurvey, *differences: Diagnostic) -> UnitSurvey:
    """Give a survey that says that the unit's tokens differ, at these places."""
    return survey._replace(
        is_touched=True, equivalence=Equivalence.DIFFERENT, differences=differences
    )
