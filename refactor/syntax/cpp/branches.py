"""The code that comes before or after a place, where conditionals give several answers."""

from bisect import bisect_left
from collections.abc import Callable, Iterator

from refactor.syntax.cpp.neighbours import tokens_after, tokens_before
from refactor.syntax.preprocessor.conditions import Condition, Conditional, tested_tokens
from refactor.syntax.preprocessor.directives import Directive
from refactor.syntax.source import Source, balanced_conditionals, per_source

_MOST_PATHS = 16


@per_source
def conditionals_by_directive(source: Source) -> dict[Directive, Conditional]:
    """Map each `#if`, `#elif`, `#else` and `#endif` of a file to its conditional.

    If any of them do not pair up, the map is empty.
    """
    found = balanced_conditionals(source)
    return {
        directive: conditional
        for conditional in found
        for directive in (*conditional.branches, conditional.end)
    }


def condition_on_unchanged_macros(source: Source, offset: int, since: int) -> Condition:
    """Give the condition at `offset`, without the tests of macros that changed after `since`.

    After `#define X`, an `#ifdef X` no longer shows that an `#ifdef X` above it was taken. A test
    that comes before the change is kept.
    """
    condition = source.condition_at(offset)
    outdated = set()
    for name in tested_tokens(condition) & source.macro_directives.keys():
        changes = [
            directive.start
            for directive in source.macro_directives[name]
            if directive.start > since
        ]
        if changes and _is_tested_after(source, name, changes[0], offset):
            outdated.add(name)
    return tuple(branch for branch in condition if outdated.isdisjoint(tested_tokens((branch,))))


def _is_tested_after(source: Source, name: str, start: int, offset: int) -> bool:
    """Whether a conditional that opens after `start`, and is around `offset`, tests a name."""
    return any(
        name in source.names_tested_by(branch)
        for branches, end in balanced_conditionals(source)
        if start < branches[0].start < offset < end.end
        for branch in branches
    )


def directive_before(source: Source, offset: int) -> Directive | None:
    """Give the directive that stands directly before a place in code."""
    # Directives are tuples that sort by their start, so this counts those before the offset.
    index = bisect_left(source.directives, (offset,))
    token = next(tokens_before(source, offset), None) if index else None
    is_next = index and (not token or token.start < source.directives[index - 1].start)
    return source.directives[index - 1] if is_next else None


def places_before(source: Source, offset: int) -> list[int]:
    """List the offsets from which to read back past directives: one for each branch before.

    Inside a directive, that is only the offset itself.
    """

    def steps(at: int) -> list[int] | None:
        if not (directive := directive_before(source, at)):
            return None
        conditional = conditionals_by_directive(source).get(directive)
        if not conditional:
            # One before its `#`, or `tokens_before` would read within the directive.
            return [directive.start - 1]
        branches = conditional.branches
        # The branch starts here, so the code before it is that before the `#if`.
        if directive.keyword != "endif":
            return [branches[0].start - 1]
        # An `#endif` is reached from each branch, and with no `#else` also from before the `#if`.
        ends = [*branches[1:], directive] + ([] if _has_else(conditional) else [branches[0]])
        return [end.start - 1 for end in ends]

    return [offset] if source.directive_at(offset) else list(_ends_of_paths(offset, steps))


def places_after(source: Source, offset: int) -> list[int]:
    """List the offsets from which to read on past directives: one for each branch that may follow.

    Inside a directive, that is only the offset itself.
    """

    def steps(at: int) -> list[int] | None:
        index = bisect_left(source.directives, (at,))
        if index == len(source.directives):
            return None
        directive, token = source.directives[index], next(tokens_after(source, at), None)
        if token and token.start < directive.start:
            return None
        conditional = conditionals_by_directive(source).get(directive)
        if not conditional:
            # One past its end, or `tokens_after` would still read within the directive.
            return [directive.end + 1]
        # The branch ends here, so the code goes on after the `#endif`.
        if directive != conditional.branches[0]:
            return [conditional.end.end + 1]
        # An `#if` leads into each branch, and with no `#else` also past them all.
        starts = [*conditional.branches] + ([] if _has_else(conditional) else [conditional.end])
        return [start.end + 1 for start in starts]

    return [offset] if source.directive_at(offset - 1) else list(_ends_of_paths(offset, steps))


def _has_else(conditional: Conditional) -> bool:
    return conditional.branches[-1].keyword == "else"


def _ends_of_paths(start: int, steps: Callable[[int], list[int] | None]) -> Iterator[int]:
    """Follow each path from `start` past directives, and yield the offsets where it meets code.

    `steps` gives the offsets that lie past the next directive, one for each branch, or None where
    code comes first. Only a limited number of paths is followed.
    """
    pending, seen, count = [start], {start}, 0
    while pending and count < _MOST_PATHS:
        offset = pending.pop()
        # A path ends at the start of the file, where a step back past a directive may give -1.
        if (following := steps(offset) if offset > 0 else None) is None:
            count += 1
            yield max(0, offset)
        else:
            pending += set(following) - seen
            seen.update(following)
