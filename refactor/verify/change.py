"""A plan as verification sees it: the states of the tree, and which of them to compare."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from refactor.codes import FindingCode
from refactor.model.project import Project
from refactor.model.texts import Texts
from refactor.plan import Draft, Plan, chained_renames

_T = TypeVar("_T")


class State(NamedTuple):
    """The tree at one point of a plan."""

    drafts: dict[str, Draft]
    renames: dict[str, str]  # all so far


class StatePair(NamedTuple):
    """Two states, by their numbers, that must give the same tokens up to some names."""

    before: int
    after: int
    renames: dict[str, str]


class Change:
    """A plan as a series of states, from the tree as it stands to the one to be written."""

    def __init__(self, root: Path, plan: Plan, texts: Texts) -> None:
        """Number the states of the tree, from 0 for the unchanged one to `last`.

        `states_with_same_tokens` are the pairs of states between which the tokens must stay the
        same, up to the renames.
        """
        self.root = root
        self.texts = texts
        self.project = Project(texts)  # before any rule
        self.drafts = {root / path: draft for path, draft in plan.changed.items()}
        self.renames = _without_unchanged_names(plan.renames)
        # A finding's claims are what its rule asks verification to check. These give each assumed
        # macro's value, with None for undefined.
        self.assumed = dict(
            pair
            for claimed in _distinct_objects(f.claims.assumes for f in plan.findings)
            for pair in claimed
        )
        # The `#if` tests that every build is assumed to meet.
        self.conditions = tuple(
            dict.fromkeys(c for f in plan.findings for c in f.claims.conditions)
        )
        # Whether an `#if` test was rewritten. A trial then sets the macros of the new test only,
        # so it may take another branch before the change.
        self.has_new_tests = any(f.code is FindingCode.TEST_REWRITTEN for f in plan.findings)
        # The macros whose uses are replaced with their expansions.
        self.replaced = {
            m.name
            for claimed in _distinct_objects(f.claims.replaces for f in plan.findings)
            for m in claimed
        }
        self.mends = list(
            dict.fromkeys(m for finding in plan.findings for m in finding.claims.mends)
        )
        # Whether every edit comes from a rule that read a failed build's log.
        log_rules = {f.rule for f in plan.findings if f.code is FindingCode.LOG_READ}
        self.only_mends_a_log = all(f.rule in log_rules for f in plan.findings if f.edits)
        self.drafts_in = cache(self._find_drafts)
        # State 0 has no drafts and no renames.
        self.states = [State({}, {})]
        self.states_with_same_tokens: list[StatePair] = []
        if self.drafts:
            for comparison in plan.comparisons:
                so_far = self.states[-1].renames
                before = self._number_of_state(State(comparison.before, so_far))
                after = self._number_of_state(
                    State(comparison.after, chained_renames(so_far, comparison.renames))
                )
                self.states_with_same_tokens.append(
                    StatePair(before, after, _without_unchanged_names(comparison.renames))
                )
        self.last = self._number_of_state(State(plan.drafts if self.drafts else {}, plan.renames))

    def _number_of_state(self, state: State) -> int:
        """Give a state's number, and add it to the states unless it equals the last."""
        if state.drafts != self.states[-1].drafts:
            self.states.append(state._replace(renames=_without_unchanged_names(state.renames)))
        return len(self.states) - 1

    def contents(self, state: State) -> dict[Path, bytes]:
        """Give the bytes of each file that a state has edited, as they would be on disk."""
        stored = self.texts.stored
        return {self.root / p: stored(p, draft.current) for p, draft in state.drafts.items()}

    def _find_drafts(self, number: int) -> dict[Path, Draft]:
        """Give the drafts of one state, by their files' full paths."""
        return {self.root / path: draft for path, draft in self.states[number].drafts.items()}


def _distinct_objects(values: Iterable[_T]) -> Iterable[_T]:
    """Give each distinct object once, by identity.

    A rule's findings all hold the same tuple, which may be long.
    """
    return {id(value): value for value in values}.values()


def _without_unchanged_names(renames: dict[str, str]) -> dict[str, str]:
    return {old: new for old, new in renames.items() if old != new}
