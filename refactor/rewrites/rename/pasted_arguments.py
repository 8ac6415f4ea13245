"""Finds old names that are passed to a macro which pastes them, and so does not expand them."""

from collections.abc import Iterable

from refactor.model.expansions import passages
from refactor.model.occurrences import Occurrence
from refactor.model.pastes import entangled
from refactor.model.project import Project
from refactor.rewrites.shared.patterns import Renamer


def find_pasted_arguments(
    project: Project, renamer: Renamer, occurrences: Iterable[Occurrence]
) -> dict[Occurrence, str]:
    """Map each to the name that the paste makes now, and would no longer if it were renamed."""
    suspects = [use for use in entangled(project, occurrences, renamer) if not use.is_pasted]
    found = {
        use: left + right
        for use, passage in passages(project, suspects).items()
        if passage.is_never_expanded
        for left, right in passage.pastes
        if (left + right).isidentifier() and renamer(left) + renamer(right) != renamer(left + right)
    }
    # A name that nothing else spells is only ever built so, and changes alike everywhere.
    spelled = {other.name for other in project.macros.occurrences(set(found.values()))}
    return {
        use: built for use, built in found.items() if built in spelled or use.keyword.endswith("if")
    }
