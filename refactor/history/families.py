"""Folds exact renames into families, where a family would rename nothing else."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from refactor.history.comparison import CommitDiff
from refactor.history.name_parts import differing_prefixes, shared_start
from refactor.rewrites.shared.patterns import Pattern, Renamer
from refactor.syntax.languages import is_changelog_or_patch

_FEWEST_MEMBERS = 2


def with_families(comparison: CommitDiff, exact: Collection[Pattern]) -> list[Pattern]:
    """Put a family such as `OLD_*=NEW_*` in the place of the exact renames that it covers."""
    renames = {pattern.old: pattern.new for pattern in exact}
    groups: dict[tuple[str, str], set[str]] = defaultdict(set)
    for old, new, shape in exact:
        if not shape and (prefixes := differing_prefixes(old, new)):
            groups[prefixes].add(old.lstrip("_"))  # `OLD_*` also renames `_OLD_X`, to `_NEW_X`
    candidates = [
        family
        for (old, new), members in sorted(groups.items())
        for family in _candidate_families(old, new, members)
    ]
    # The commit's new names must stay as well, or a second run would move them again.
    staying = _staying_words(comparison, candidates) | set(renames.values())
    staying -= renames.keys()
    families: list[Pattern] = []
    for candidate in candidates:
        # A chosen family covers this one if it fits its prefix, which is the pattern without `*`.
        is_covered = any(family.fits(candidate.old[:-1]) for family in families)
        if not is_covered and not any(map(Renamer([candidate]).match, staying)):
            families.append(candidate)
    renamer = Renamer(families)
    return families + [p for p in exact if p.shape or renamer(p.old) != p.new]


def _candidate_families(old: str, new: str, members: Collection[str]) -> Iterator[Pattern]:
    """Yield the narrowest family that holds all members, then those that hold some.

    A wider one might be safe here, and yet catch another library's names downstream. `old` and
    `new` are the prefix that the members' rename changes.
    """
    if len(members) < _FEWEST_MEMBERS:
        return
    common = min(members)[: shared_start(*members)]
    # The prefix ends with a word: `A_GET` and `A_GET_X` give `A_GET`, but `A_GET` and `A_GO` `A_`.
    is_whole_word = common in members and all(m[len(common) :][:1] in ("", "_") for m in members)
    prefix = common if is_whole_word else common[: common.rfind("_") + 1]
    if prefix:
        yield Pattern(f"{prefix}*", f"{new}{prefix[len(old) :]}*")
    for _, group in sorted(_by_next_word(members, len(prefix)).items()):
        if len(group) < len(members):
            yield from _candidate_families(old, new, group)


def _by_next_word(members: Collection[str], start: int) -> Mapping[str, list[str]]:
    """Group names by their next `_`-separated word after the first `start` characters."""
    groups = defaultdict(list)
    for member in members:
        # An underscore at the start belongs to the word.
        groups[re.split(r"(?<=[^_])_", member[start:])[0]].append(member)
    return groups


def _staying_words(comparison: CommitDiff, families: Collection[Pattern]) -> set[str]:
    """List the words that fall under a family, and that the commit's tree still has."""
    needles, matches = {family.needle for family in families}, Renamer(families).match
    changed = set(comparison.old_paths)
    unchanged = [path for path in comparison.before.paths if path not in changed]
    return {
        occurrence.name
        for project, paths in (
            (comparison.before, unchanged),
            (comparison.after, comparison.new_paths),
        )
        if needles
        for occurrence in project.macros.matching(needles, matches, paths)
        if not is_changelog_or_patch(occurrence.path)
    }
