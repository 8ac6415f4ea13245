"""The `#if`s that a project keeps a type's instantiations under."""

from collections import Counter
from collections.abc import Sequence

from refactor.model.templates.entries import Entry
from refactor.rewrites.kernels.instantiations.sites import LineSite
from refactor.syntax.preprocessor.conditions import Condition
from refactor.syntax.source import balanced_conditionals


def habitual_condition(of_type: Sequence[Entry], others: Sequence[Entry]) -> Condition:
    """Give the branches that most of a type's instantiations stand in, and most others do not."""
    with_type, rest = (
        Counter(branch for entry in entries for branch in set(entry.condition))
        for entries in (of_type, others)
    )
    return tuple(
        branch
        for branch, count in with_type.items()
        if count * 2 > len(of_type) and others and rest[branch] * 2 < len(others)
    )


def outside_of(site: LineSite, condition: Condition) -> LineSite:
    """Move a site past the `#endif` of each enclosing `#if` that is a branch of `condition`.

    It goes outwards, and stops at the first that tests something else or has an `#elif` or `#else`.
    """
    source, offset = site.scope.source, site.scope.offset
    for branches, end in reversed(balanced_conditionals(source)):
        if branches[0].start < offset <= end.start:
            innermost = source.condition_at(branches[0].end)[-1:]
            if len(branches) > 1 or not innermost or innermost[0] not in condition:
                break
            offset = source.next_line(end.end)
    return site._replace(scope=site.scope._replace(offset=offset))
