"""Old names that are passed to a macro which pastes them into another name."""

from collections.abc import Iterable
from typing import NamedTuple

from refactor.model.expansions import what_becomes_of_arguments
from refactor.model.occurrences import Occurrence
from refactor.model.pastes import uses_pasted_into_other_names
from refactor.model.project import Project
from refactor.rewrites.shared.patterns import Pattern, Renamer
from refactor.syntax.cpp.neighbours import text_after


class PastedArguments(NamedTuple):
    """The old names that a macro pastes into longer ones."""

    # Those that must stay, each with the name that the paste makes now and would no longer.
    left: dict[Occurrence, str]
    # Names that a family renames anyway, and that can follow all of their pieces.
    followers: list[Pattern]


def find_pasted_arguments(
    project: Project, renamer: Renamer, occurrences: Iterable[Occurrence]
) -> PastedArguments:
    """Find the arguments that `##` joins into a name which the rule would rename differently.

    Renaming A to B makes `CAT(A, _X)` give B_X, no longer A_X. If a family renames A_X anyway, A_X
    follows and becomes B_X. Otherwise the argument is left, provided that it is never expanded.
    """
    suspects = [
        use
        for use in uses_pasted_into_other_names(project, occurrences, renamer)
        if not use.is_pasted  # one that itself stands beside `##` is no argument
    ]
    left, followers = {}, {}
    for use, passage in what_becomes_of_arguments(project, suspects).items():
        for first, second in passage.pastes:
            built, renamed = first + second, renamer(first) + renamer(second)
            if not built.isidentifier() or renamed == renamer(built):
                continue
            if (renaming := renamer.match(built)) and renaming.pattern.is_family:
                followers[built] = renamed
            elif passage.is_never_expanded and text_after(use.source, use.end) in (",", ")"):
                left[use] = built
    # A name that nothing else spells is only ever built so, and changes alike everywhere. But one
    # that a condition tests may be a switch, which builds set from outside.
    spelled = {other.name for other in project.macros.occurrences({*left.values(), *followers})}
    return PastedArguments(
        {
            use: built
            for use, built in left.items()
            if built in spelled or use.directive_keyword.endswith("if")  # `#if` or `#elif`
        },
        [Pattern(built, renamed) for built, renamed in followers.items() if built in spelled],
    )
