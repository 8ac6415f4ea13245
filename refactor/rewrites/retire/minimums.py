"""Branches that hold only an `#error`, and so enforce a minimum."""

from bisect import bisect_left, bisect_right

from refactor.model.assumptions import Assumptions
from refactor.rewrites.retire.pruner import Ruling
from refactor.syntax.cpp.neighbours import code_between
from refactor.syntax.preprocessor.conditions import Branch
from refactor.syntax.preprocessor.ranges import can_hold
from refactor.syntax.source import Source


def holds_only_an_error(source: Source, ruling: Ruling) -> bool:
    """Whether a branch has an `#error` and no code, as a test for a minimum version does."""
    # The branch runs from its own directive to the next `#elif`, `#else` or `#endif`.
    (opening, following, _), directives = ruling, source.directives
    inside = directives[bisect_right(directives, opening) : bisect_left(directives, following)]
    has_code = next(code_between(source, opening.end, following.start), None)
    return {directive.keyword for directive in inside} == {"error"} and not has_code


def enforces_an_assumption(assumptions: Assumptions, source: Source, ruling: Ruling) -> bool:
    """Whether, for some assumption, every build that breaks it takes this branch."""
    # The last test of the condition just below the directive is the one that takes this branch.
    innermost = source.condition_at(ruling.directive.end)[-1:]
    not_taken = [branch._replace(holds=not branch.holds) for branch in innermost]
    unmet = (Branch(test, holds=False) for test, _ in assumptions.in_file(source))
    # It does if no build can both break the assumption and skip the branch.
    return any(not can_hold((branch, *not_taken)) for branch in unmet)
