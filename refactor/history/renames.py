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
    found = [
        substitution
        for old, new in comparison.edited
        for substitution in substitutions(comparison.before.read(old), comparison.after.read(new))
        if substitution.old not in KEYWORDS and substitution.new not in KEYWORDS
    ]
    found += _renames_shown_by_aliases(comparison)
    votes = Counter((old, new) for old, new, _ in found)
    redefined = {(old, new) for old, new, is_definition in found if is_definition}
    candidates = _commonest_replacements(votes)
    macro_like = {
        old: new
        for old, new in candidates.items()
        if old.isupper() or old in comparison.old_macros or (old, new) in redefined
    }
    # Another name stays a candidate if the same words change in it as in one of those.
    changes = {without_shared_words(old, new) for old, new in macro_like.items()}
    candidates = {
        old: new
        for old, new in candidates.items()
        if old in macro_like or ("_" in old and without_shared_words(old, new) in changes)
    }
    before, after = _tallies_before_and_after(comparison, {*candidates, *candidates.values()})
    # In a swap or a chain, an old name gains uses as another rename's new name.
    arrivals: Counter[str] = Counter()
    for old, new in candidates.items():
        arrivals[new] += votes[old, new]

    def is_macro(old: str, new: str) -> bool:
        if before[old].definitions or after[new].definitions:
            return True
        # It may be another project's macro, if it is used here and never declared.
        return old in macro_like and "_" in old and 0 == before[old].declarations < before[old].uses

    def is_gone(old: str) -> bool:
        return after[old].uses <= arrivals[old]

    def is_renamed(old: str, new: str) -> bool:
        was, now = ([forwards_to(m, new) for m in side[old].macros] for side in (before, after))
        # A macro that forwards in only some builds, as it did before, is no alias.
        if any(now) and (all(now) or not any(was)):
            return True
        is_new_name_free = not before[new].mentions or new in candidates
        if (old, new) in redefined and is_new_name_free:
            # A copy of the header, or a branch of `#if`, may keep the old definition.
            return is_gone(old) or votes[old, new] > 1
        # A few uses that move to a name which already existed may be a mere fix. Many show that two
        # macros were merged.
        is_common = votes[old, new] >= _FEWEST_FOR_A_MERGE
        has_lost_definition = after[old].definitions < before[old].definitions
        # With no definition left, a few uses may remain that the commit overlooked.
        if has_lost_definition and not after[old].definitions:
            are_most_uses_replaced = (
                votes[old, new] > after[old].uses and 2 * votes[old, new] > before[old].uses
            )
            return are_most_uses_replaced and (
                is_new_name_free or is_common or _mean_the_same(before[old], new, after[new])
            )
        # The old name keeps a definition, or never had one here. So all its uses must be gone.
        is_still_defined = before[old].definitions and not has_lost_definition
        return is_gone(old) and (is_common or (is_new_name_free and not is_still_defined))

    macros = {old: new for old, new in candidates.items() if is_macro(old, new)}
    renames = {old: new for old, new in macros.items() if is_renamed(old, new)}
    # Stems that are pasted or searched for, and helper names, follow the macros.
    changes = {without_shared_words(old, new) for old, new in renames.items()}
    renames |= {
        old: new
        for old, new in candidates.items()
        if without_shared_words(old, new) in changes
        and (is_gone(old) and not after[old].definitions)
    }
    return renames, {old: new for old, new in macros.items() if old not in renames}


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
