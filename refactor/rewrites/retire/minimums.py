"""Branches that hold only an `#error`, and so enforce a minimum."""

from bisect import bisect_left, bisect_right
from contextlib import suppress

from refactor.model.assumptions import Assumptions
from refactor.model.project import Project
from refactor.rewrites.retire.pruning import Ruling, rulings_on
from refactor.syntax.cpp.neighbours import code_between
from refactor.syntax.preprocessor.conditions import Branch, Unbalanced, conditionals
from refactor.syntax.preprocessor.ranges import can_hold
from refactor.syntax.source import Source

_FEWEST_REPEATS = 3


def holds_only_an_error(source: Source, ruling: Ruling) -> bool:
    (own, following, _), directives = ruling, source.directives
    inside = directives[bisect_right(directives, own) : bisect_left(directives, following)]
    has_code = next(code_between(source, own.end, following.start), None)
    return {directive.keyword for directive in inside} == {"error"} and not has_code


def is_at_the_bound(assumptions: Assumptions, source: Source, ruling: Ruling) -> bool:
    """Whether every build that breaks an assumption comes to this branch."""
    own = source.condition_at(ruling.directive.end)[-1:]
    missed = [branch._replace(holds=not branch.holds) for branch in own]
    unmet = (Branch(test, holds=False) for test, _ in assumptions.in_file(source))
    return any(not can_hold((branch, *missed)) for branch in unmet)


def is_checked_file_by_file(project: Project, assumptions: Assumptions) -> bool:
    """Whether many files each demand the bound, of a macro that the project works out itself.

    Those checks mark the files that need more than the old minimum, and none is the project's own.
    """
    if not all(map(project.bindings.is_macro, assumptions.names)):
        return False
    repeats = 0
    for path in project.search(["error"], project.search(assumptions.names, project.cpp_paths)):
        source = project.source(path)
        with suppress(Unbalanced):
            groups = conditionals(source.directives)
            rulings = (r for group in groups for r in rulings_on(*group, lambda _: None))
            errors = (ruling for ruling in rulings if holds_only_an_error(source, ruling))
            repeats += any(is_at_the_bound(assumptions, source, ruling) for ruling in errors)
    return repeats >= _FEWEST_REPEATS
