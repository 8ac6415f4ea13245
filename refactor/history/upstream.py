"""Checks who has made the rename since the merge base: upstream must have, the branch need not."""

from collections import Counter, defaultdict
from functools import cache

from refactor.model.project import Project
from refactor.plan import Place
from refactor.run.migration import Migration

NamePair = tuple[str, str]


def missing_renames(
    base: Migration, upstream: Project, needed: set[NamePair], typed: set[NamePair]
) -> set[NamePair]:
    """Pick the renames that upstream lacks, and that would give the branch undefined names.

    `needed` are those made in the branch's files. `typed` are those whose new name may be a slip.
    """
    lines = _OldLines(base, upstream)
    new_names = {new for _, new in lines.places}
    in_use = {other.name for other in upstream.macros.occurrences(new_names)}
    absent = {(old, new) for old, new in lines.places if new not in in_use}
    # A straggler stands too, but its old name has no definition left and its new name is in use.
    unmade = {
        pair
        for pair in lines.places
        if lines.balance(lines.places[pair]) > 0
        and (pair[0] in new_names or pair in absent or lines.has_definition(pair))
    }
    if needed and unmade | absent == lines.places.keys():
        return unmade | absent
    return (unmade & needed) | (absent & typed)


def missing_retirements(
    base: Migration, upstream: Project, needed: set[str], *, is_upstreams: bool
) -> set[str]:
    """Pick the names that the branch's own lines would lose, and that upstream has not retired.

    A name that the merge base lacks shows nothing, so there only upstream's own settings count.
    """
    lines = _OldLines(base, upstream)
    return {
        name
        for name in needed
        if (
            lines.balance(lines.retired[name]) > 0
            if name in lines.retired
            else not is_upstreams or _is_in_code(upstream, name)
        )
    }


def _is_in_code(project: Project, name: str) -> bool:
    return any(found.is_code for found in project.macros.occurrences([name]))


def repeated_renames(base: Migration, tip: Migration) -> set[NamePair]:
    """Pick the swaps and chains that the branch has made itself, and that would be made again."""
    pairs = {finding.renames for finding in tip.findings if finding.renames}
    new_names = {new for _, new in pairs}
    lines = _OldLines(base, Project(tip.texts))
    return {
        p
        for p in pairs & lines.places.keys()
        if p[0] in new_names and lines.balance(lines.places[p]) < 0
    }


def standing_lines(base: Migration, later: Project, rule: str) -> int:
    """Of the merge base's lines that a rule edits, count those that stand less the others."""
    edited = [f.place for f in base.findings if f.rule == rule and f.edits and f.place]
    return _OldLines(base, later).balance(edited)


class _OldLines:
    """The merge base's lines that each rename edits, and whether a later commit still has them."""

    def __init__(self, base: Migration, later: Project) -> None:
        self._base, self._later = Project(base.texts), later
        self._base_lines = cache(lambda path: base.texts.read(path).splitlines())
        self._later_lines = cache(lambda path: set(later.read(path).splitlines()))
        self.places: dict[NamePair, list[Place]] = defaultdict(list)
        self.retired: dict[str, list[Place]] = defaultdict(list)
        for finding in base.findings:
            if finding.renames and finding.place:
                self.places[finding.renames].append(finding.place)
            elif finding.edits and finding.subject and finding.place:
                self.retired[finding.subject].append(finding.place)

    def _stands(self, place: Place) -> bool:
        """Whether the lines of a place in the merge base are still there in the later commit."""
        lines = self._base_lines(place.path)[place.line - 1 : place.end_line]
        return self._later_lines(place.path).issuperset(lines)

    def balance(self, edited: list[Place]) -> int:
        """Count the lines that stand, less those that changed."""
        places = (place for place in edited if self._later.texts.exists(place.path))
        tally = Counter(map(self._stands, places))
        return tally[True] - tally[False]

    def has_definition(self, pair: NamePair) -> bool:
        """Whether the later commit still has an old definition of this (old, new) pair."""
        standing = {(place.path, place.line) for place in self.places[pair] if self._stands(place)}
        found = self._base.macros.occurrences(pair[:1], sorted({path for path, _ in standing}))
        defined = (self._base.place(o.path, o.start) for o in found if o.is_definition)
        return any((place.path, place.line) in standing for place in defined)
