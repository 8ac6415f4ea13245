"""Where the lines of an alias can stand."""

from collections import defaultdict
from collections.abc import Iterator

from refactor.model.guards import guard_of, pragma_once_of
from refactor.model.occurrences import Occurrence
from refactor.model.translation_unit import TranslationUnit
from refactor.rewrites.rename.occurrences import Occurrences
from refactor.syntax.cpp.branches import conditionals_by_directive
from refactor.syntax.cpp.outline import item_at, line_after, line_before
from refactor.syntax.languages import is_header
from refactor.syntax.preprocessor.conditions import Condition, Conditional
from refactor.syntax.preprocessor.directives import INCLUDING
from refactor.syntax.preprocessor.logic import implies
from refactor.syntax.source import Source, balanced_conditionals


def after_declaration(declared: Occurrence) -> int:
    """Give the offset for an alias of a declared name: the line after the declaration.

    An alias harms no build that lacks the declaration, so it goes below any `#if` around that.
    """
    source = declared.source
    directive, item = source.directive_at(declared.start), item_at(source, declared.start)
    if directive:
        end = source.next_line(directive.end)
    else:
        end = line_after(source, item.end) if item else source.next_line(declared.start)
    around = (c for c in conditionals_around(source, declared.start) if c.end.end >= end)
    outermost = next(around, None)
    return source.next_line(outermost.end.end) if outermost else end


def conditionals_around(source: Source, offset: int) -> Iterator[Conditional]:
    """Yield the conditionals around an offset, outermost first, but no include guard."""
    for conditional in balanced_conditionals(source):
        first, end = conditional.branches[0], conditional.end
        # An include guard adds no test, so the condition just inside it is empty.
        if first.start < offset < end.start and source.condition_at(first.end):
            yield conditional


def end_of_default(definition: Occurrence, offset: int) -> int:
    """Give the end of a default's `#endif`, or `offset` if no test of its name is around that.

    The alias goes there, to serve a value set under the new name too.
    """
    source = definition.source
    for branches, end in balanced_conditionals(source):
        earlier = (branch for branch in branches if branch.start < offset < end.end)
        if any(definition.name in source.names_tested_by(branch) for branch in earlier):
            return end.end
    return offset


def above_comments(source: Source, offset: int) -> int:
    """Go up from a CMake command to the start of the comment lines right above it."""
    start = source.line_start(offset)
    while start and source.data[
        (above := source.line_start(start - 1)) : start
    ].lstrip().startswith(b"#"):
        start = above
    return start


def first_reads(found: Occurrences, reads: list[Occurrence]) -> Iterator[tuple[Occurrence, int]]:
    """Yield the first uses of a switch, each with the offset where its alias lines must go.

    A use is skipped if the lines for an earlier one are sure to come before it. The offset lies
    outside as many `#if`s as it can.
    """
    served: dict[str, list[Condition]] = defaultdict(list)
    # Headers come first, since a place in one may serve the files that include it.
    for read in sorted(reads, key=lambda read: not is_header(read.path)):
        source, offset = read.source, _moved_out_of_conditionals(read, _before_read(read))
        condition, unit = source.condition_at(offset), TranslationUnit(found.project, read.path)
        # The empty condition means that a file got its place outside every `#if`.
        others = [path for path, there in served.items() if () in there and path != read.path]
        if not any(implies(condition, earlier) for earlier in served[read.path]) and not any(
            unit.surely_sees(path, offset) for path in others
        ):
            served[read.path].append(condition)
            yield read, offset


def _moved_out_of_conditionals(read: Occurrence, offset: int) -> int:
    """Move a place out of the `#if`s around it, so that it serves the file's later reads too.

    It cannot pass an include or a directive that may define the name.
    """
    source = read.source
    includes = (directive for directive in source.directives if directive.keyword in INCLUDING)
    barriers = [*includes, *source.macro_directives.get(read.name, ())]
    for conditional in conditionals_around(source, offset):
        start = conditional.branches[0].start
        if not any(start < barrier.start < offset for barrier in barriers):
            return source.line_start_after_bom(start)
    return offset


def _before_read(read: Occurrence) -> int:
    """Find the line before the declaration, directive or whole conditional that has a use."""
    source = read.source
    if not (directive := source.directive_at(read.start)):
        item = item_at(source, read.start)
        return line_before(source, item.start if item else read.start)
    if conditional := conditionals_by_directive(source).get(directive):
        directive = conditional.branches[0]
    return source.line_start_after_bom(directive.start)


def is_read_again(read: Occurrence) -> bool:
    """Whether a second `#include` of its file comes to it, as no guard keeps it out."""
    source = read.source
    return is_header(read.path) and not (guard_of(source) or pragma_once_of(source))
