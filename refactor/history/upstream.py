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

    `needed` are those made in the branch's files. `typed` are those that the user gave, whose new
    name may be misspelled. If upstream shows none of the renames, all count as missing. `base` is
    the rules' plan for the merge base. A rename seems unmade if upstream still has most of the
    lines that it edits there.
    """
    lines = _OldLines(base, upstream)
    new_names = {new for _, new in lines.places}
    in_use = {other.name for other in upstream.macros.occurrences(new_names)}
    # A new name that a later rule retires is absent for a reason.
    absent = {
        (old, new) for old, new in lines.places if new not in in_use and new not in lines.retired
    }
    # That most old lines remain is not enough, since upstream may have overlooked some uses. The
    # old name must also be another rename's new one or still be defined, or the new one be absent.
    unmade = {
        pair
        for pair in lines.places
        if lines.kept_minus_changed(lines.places[pair]) > 0
        and (pair[0] in new_names or pair in absent or lines.has_definition(pair))
    }
    # Upstream shows none of the renames: each is unmade there, or its new name occurs nowhere.
    if needed and unmade | absent == lines.places.keys():
        return unmade | absent
    # Otherwise an unmade one matters only if the branch needs it, and an absent one may be a typo.
    return (unmade & needed) | (absent & typed)


def missing_retirements(
    base: Migration, upstream: Project, needed: set[str], *, rules_are_upstreams: bool
) -> set[str]:
    """Pick those of the `needed` macros that upstream has not retired.

    That shows in upstream still having most lines that retiring the macro edits in the merge base.
    If there are none, it counts as retired only if the rules are upstream's, and its code lacks the
    name.
    """
    lines = _OldLines(base, upstream)
    return {
        name
        for name in needed
        if (
            lines.kept_minus_changed(lines.retired[name]) > 0
            if name in lines.retired
            else not rules_are_upstreams or _is_in_code(upstream, name)
        )
    }


def _is_in_code(project: Project, name: str) -> bool:
    return any(found.is_code for found in project.macros.occurrences([name]))


def repeated_renames(base: Migration, tip: Migration) -> set[NamePair]:
    """Pick the swaps and chains that the branch has made itself, and that would be made again.

    In a swap or a chain, one rename's old name is another's new name. The branch has made a rename
    if it has changed most of the lines that the rename edits in the merge base.
    """
    pairs = {finding.renames for finding in tip.findings if finding.renames}
    new_names = {new for _, new in pairs}
    lines = _OldLines(base, Project(tip.texts))
    return {
        pair
        for pair in pairs & lines.places.keys()
        if pair[0] in new_names and lines.kept_minus_changed(lines.places[pair]) < 0
    }


def places_kept_minus_rewritten(base: Migration, later: Project, rule: str) -> int:
    """Count the merge base's places that a rule edits and `later` has kept, less the others.

    A positive result means that `later` has not made the rule's change, a negative one that it has.
    """
    edited = [f.place for f in base.findings if f.rule == rule and f.edits and f.place]
    return _OldLines(base, later).kept_minus_changed(edited)


class _OldLines:
    """The merge base's lines that each rename edits, and whether a later commit still has them."""

    def __init__(self, base: Migration, later: Project) -> None:
        """Index the places that the rules edit in the merge base: by rename, and by retired macro.

        `base` is the rules' plan for the merge base, and `later` a later commit to compare it with.
        """
        self._base, self._later = Project(base.texts), later
        self._base_lines = cache(lambda path: base.texts.read(path).splitlines())
        self._later_lines = cache(lambda path: set(later.read(path).splitlines()))
        self.places: dict[NamePair, list[Place]] = defaultdict(list)
        self.retired: dict[str, list[Place]] = defaultdict(list)
        for finding in base.findings:
            if finding.renames and finding.place:
                self.places[finding.renames].append(finding.place)
            # A change that retires a macro has that macro as its subject.
            elif finding.edits and finding.subject and finding.place:
                self.retired[finding.subject].append(finding.place)

    def _is_still_there(self, place: Place) -> bool:
        """Whether the lines of a place in the merge base are still there in the later commit."""
        lines = self._base_lines(place.path)[place.line - 1 : place.end_line]
        return self._later_lines(place.path).issuperset(lines)

    def kept_minus_changed(self, edited: list[Place]) -> int:
        """Count the places whose lines the later commit still has, less those that it changed."""
        # A file that was deleted or moved counts for neither.
        places = (place for place in edited if self._later.texts.exists(place.path))
        tally = Counter(map(self._is_still_there, places))
        return tally[True] - tally[False]

    def has_definition(self, pair: NamePair) -> bool:
        """Whether the later commit still has an old definition of this (old, new) pair."""
        standing = {
            (place.path, place.line) for place in self.places[pair] if self._is_still_there(place)
        }
        old_name, _ = pair
        found = self._base.macros.occurrences([old_name], sorted({path for path, _ in standing}))
        defined = (self._base.place(o.path, o.start) for o in found if o.is_definition)
        return any((place.path, place.line) in standing for place in defined)
