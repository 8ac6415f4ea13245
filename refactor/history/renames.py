"""Tells a commit's renames from its other replacements of one word by another."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from refactor.history.comparison import CommitDiff
from refactor.history.name_parts import without_shared_words
from refactor.history.substitutions import NameChange, substitutions
from refactor.model.occurrences import Occurrence
from refactor.rewrites.rename.bridges import forwards_to
from refactor.syntax.languages import is_changelog_or_patch
from refactor.syntax.preprocessor.directives import Macro
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.regions import Context

_FEWEST_FOR_A_MERGE = 3  # fewer uses that move to an existing macro may be a mere fix


@dataclass
class _Tally:
    """How a name stands in one commit's whole tree."""

    mentions: int = 0
    uses: int = 0  # in code
    definitions: int = 0
    declarations: int = 0  # as a variable, a function or a type
    macros: list[Macro] = field(default_factory=list)

    def add(self, occurrence: Occurrence) -> None:
        """Count one occurrence of the name: as a definition, as a use, or only as a mention."""
        self.mentions += 1
        if occurrence.is_definition:
            self.definitions += 1
            self.macros += filter(None, [occurrence.defined_macro])
        elif occurrence.context is Context.CODE:
            self.uses += 1
            self.declarations += occurrence.is_declaration


def find_renames(comparison: CommitDiff) -> tuple[dict[str, str], dict[str, str]]:
    """Return the renames, and the macros that were replaced in some places but live on.

    Each place where the commit put one word for another is a vote for that pair. A pair is a rename
    if the old name looks like a macro and is gone afterwards, or forwards to the new one.
    """
    evidence = _RenameEvidence(comparison)
    candidates = evidence.candidates.items()
    macros = {old: new for old, new in candidates if evidence.is_macro(old, new)}
    renames = {old: new for old, new in macros.items() if evidence.is_renamed(old, new)}
    # Stems that are pasted or searched for, and helper names, follow the macros.
    changed_words = {without_shared_words(old, new) for old, new in renames.items()}
    for old, new in candidates:
        if without_shared_words(old, new) in changed_words and evidence.has_vanished(old):
            renames[old] = new
    return renames, {old: new for old, new in macros.items() if old not in renames}


class _RenameEvidence:
    """What a commit shows about each name that it replaced with another."""

    def __init__(self, comparison: CommitDiff) -> None:
        """Count how often each word replaced another, and each one's uses before and after."""
        found = [*_replaced_words(comparison), *_renames_shown_by_aliases(comparison)]
        self._votes = Counter((old, new) for old, new, _ in found)
        self._replaced_in_definition = {(old, new) for old, new, in_define in found if in_define}
        replacements = _commonest_replacements(self._votes)
        self._macro_like = {
            old: new
            for old, new in replacements.items()
            if old.isupper()
            or old in comparison.old_macros
            or (old, new) in self._replaced_in_definition
        }
        self.candidates = _with_like_changes(self._macro_like, among=replacements)
        names = {*self.candidates, *self.candidates.values()}
        self._before, self._after = _tallies_before_and_after(comparison, names)
        # In a swap or a chain, an old name gains uses as another rename's new name.
        self._gained_uses: Counter[str] = Counter()
        for old, new in self.candidates.items():
            self._gained_uses[new] += self._votes[old, new]

    def is_macro(self, old: str, new: str) -> bool:
        """Whether a pair of names is a macro's, and not a function's or a variable's."""
        before = self._before[old]
        if before.definitions or self._after[new].definitions:
            return True
        # It may be another project's macro, if it is used here and never declared.
        is_only_used = before.uses > 0 and not before.declarations
        return old in self._macro_like and "_" in old and is_only_used

    def has_vanished(self, old: str) -> bool:
        """Whether the commit left neither a use nor a definition of a name."""
        return self._has_lost_all_uses(old) and not self._after[old].definitions

    def _has_lost_all_uses(self, old: str) -> bool:
        """Whether a name's only uses after the commit are those that it took from another name."""
        return self._after[old].uses <= self._gained_uses[old]

    def is_renamed(self, old: str, new: str) -> bool:
        """Whether the commit renamed a macro, and did not just replace some of its uses."""
        if self._became_alias(old, new):
            return True
        before, after, votes = self._before[old], self._after[old], self._votes[old, new]
        is_new_name_free = not self._before[new].mentions or new in self.candidates
        if (old, new) in self._replaced_in_definition and is_new_name_free:
            # A copy of the header, or a branch of `#if`, may keep the old definition.
            return self._has_lost_all_uses(old) or votes > 1
        # A few uses that move to a name which already existed may be a mere fix. Many show that two
        # macros were merged.
        is_merge = votes >= _FEWEST_FOR_A_MERGE
        has_lost_definition = after.definitions < before.definitions
        if has_lost_definition and not after.definitions:
            # A few uses may remain that the commit overlooked.
            are_most_uses_replaced = votes > after.uses and 2 * votes > before.uses
            return are_most_uses_replaced and (
                is_new_name_free or is_merge or _mean_the_same(before, new, self._after[new])
            )
        # The old name keeps a definition, or never had one here. So all its uses must be gone.
        is_still_defined = before.definitions and not has_lost_definition
        is_plain_rename = is_new_name_free and not is_still_defined
        return self._has_lost_all_uses(old) and (is_merge or is_plain_rename)

    def _became_alias(self, old: str, new: str) -> bool:
        """Whether the old macro is now defined as the new one."""
        forwarded = [forwards_to(macro, new) for macro in self._before[old].macros]
        forwards = [forwards_to(macro, new) for macro in self._after[old].macros]
        # A macro that forwards in only some builds, as it did before, is no alias.
        return any(forwards) and (all(forwards) or not any(forwarded))


def _replaced_words(comparison: CommitDiff) -> Iterator[NameChange]:
    """Yield each place where a commit put one word for another, if neither is a keyword."""
    for old_path, new_path in comparison.edited:
        before, after = comparison.before.read(old_path), comparison.after.read(new_path)
        for change in substitutions(before, after):
            if change.old not in KEYWORDS and change.new not in KEYWORDS:
                yield change


def _with_like_changes(renames: dict[str, str], among: dict[str, str]) -> dict[str, str]:
    """Pick `renames` from more pairs, and those in which the same words change.

    If `LIB_A` becomes `NEW_A`, then `LIB_helper` becoming `NEW_helper` is picked too.
    """
    changed_words = {without_shared_words(old, new) for old, new in renames.items()}
    return {
        old: new
        for old, new in among.items()
        if old in renames or ("_" in old and without_shared_words(old, new) in changed_words)
    }


def _mean_the_same(old: _Tally, new_name: str, new: _Tally) -> bool:
    """Whether an old definition forwards to the new name, or has the body of a new one."""
    bodies = [[token.text for token in macro.body] for macro in new.macros if macro.body]
    return any(
        forwards_to(macro, new_name) or [token.text for token in macro.body] in bodies
        for macro in old.macros
    )


def _renames_shown_by_aliases(comparison: CommitDiff) -> Iterator[NameChange]:
    """Yield a name change for each macro that the commit made an alias of a new macro.

    Such a definition keeps its old name, so the diff shows no word that was replaced.
    """
    for name, macros in comparison.new_macros.items():
        if name in comparison.old_macros:
            for macro in macros:
                for target in {token.text for token in macro.body} & comparison.new_macros.keys():
                    if target not in comparison.old_macros and forwards_to(macro, target):
                        yield NameChange(name, target, is_definition=True)


def _commonest_replacements(votes: Counter[tuple[str, str]]) -> dict[str, str]:
    """Map each old word to the new one that took more than half of its replaced places."""
    totals: Counter[str] = Counter()
    for (old, _), number in votes.items():
        totals[old] += number
    return {old: new for (old, new), number in sorted(votes.items()) if 2 * number > totals[old]}


def _tallies_before_and_after(
    comparison: CommitDiff, names: Collection[str]
) -> tuple[dict[str, _Tally], dict[str, _Tally]]:
    """Count each name's definitions and uses in the whole tree, before and after the commit."""
    changed = set(comparison.old_paths)
    before = list(comparison.before.macros.occurrences(names))
    after = [occurrence for occurrence in before if occurrence.path not in changed]
    after += comparison.after.macros.occurrences(names, comparison.new_paths)
    return _count_mentions(before), _count_mentions(after)


def _count_mentions(occurrences: Iterable[Occurrence]) -> dict[str, _Tally]:
    """Count each name's mentions, uses and definitions, outside changelogs and patches."""
    tallies: dict[str, _Tally] = defaultdict(_Tally)
    for occurrence in occurrences:
        if not is_changelog_or_patch(occurrence.path):
            tallies[occurrence.name].add(occurrence)
    return tallies
