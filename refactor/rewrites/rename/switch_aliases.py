"""The lines that tie both names of a switch, which users or their builds may set."""

from collections.abc import Iterator

from refactor.model.definitions import Definer, Definition
from refactor.model.occurrences import Occurrence, Role
from refactor.rewrites.rename import alias_lines
from refactor.rewrites.rename.alias_edits import Insertion
from refactor.rewrites.rename.alias_places import (
    first_reads,
)
from refactor.rewrites.rename.occurrences import Disposition, Occurrences


def reads_left_to_the_user(
    found: Occurrences, old: str, edited: list[Occurrence], own_definitions: list[Definition]
) -> list[Occurrence]:
    """List the uses that, in some build, get the macro from no `#define` of the project.

    Only users or their builds can set it there. That holds for every use in a header which, like an
    X-macro's, takes the macro from its includer and then undefines it.
    """
    tests = [read for read in edited if read.role is Role.TESTED]
    if not own_definitions:
        is_set_by_the_build = found.defining(old) or found.project.macros.where_build_derives(old)
        if is_set_by_the_build:
            return [read for read in edited if read.role in (Role.TESTED, Role.EXPANDED)]
        return tests
    if consumed := _reads_of_a_consumer(found, edited, own_definitions):
        return consumed
    if any(
        d.is_in_every_build or d.is_include_guard or d.definer is Definer.FILE_TEMPLATE
        for d in own_definitions
    ):
        return []
    # Tests above a file's last definition do not count.
    last = {definition.path: definition.start for definition in own_definitions}
    return [
        test
        for test in tests
        if test.start > last.get(test.path, 0)
        and not found.project.bindings.is_sure(test.name, test.source, test.start)
    ]


def _reads_of_a_consumer(
    found: Occurrences, edited: list[Occurrence], own_definitions: list[Definition]
) -> list[Occurrence]:
    """List the reads in files that `#undef` the name, but include no definition of it.

    Such a header, like an X-macro's, takes the macro from whoever includes it, who may be a user.
    """
    homes = {definition.path for definition in own_definitions}
    unit_of = found.project.includes.unit_of
    undefining = {other.path for other in edited if other.role is Role.UNDEFINED}
    consumers = {path for path in undefining if homes.isdisjoint(unit_of(path))}
    reads = (other for other in edited if other.role in (Role.TESTED, Role.EXPANDED))
    # A name in a macro's body is not read there, but where that macro is called.
    return [read for read in reads if read.path in consumers and read.directive_keyword != "define"]


def insertions_for_switch(
    found: Occurrences,
    old: str,
    own_definitions: list[Definition],
    open_reads: list[Occurrence],
    *,
    is_traced: bool,
) -> Iterator[Insertion]:
    """Yield the lines that define both names before the first read, whichever name is set.

    `open_reads` are the uses that some build reaches with none of `own_definitions`. `is_traced`
    says that a user may undefine the switch again between two includes.
    """
    new = found.renamed[old]
    # `forward` gives the new name the value of the old, and `backward` does the reverse.
    forward = alias_lines.forwarding(old, new, warns=found.rule.deprecate)
    backward = alias_lines.if_only_new_is_defined(
        old, new, alias_lines.definition(found, old, warner=None)
    )
    if any(definition.is_default for definition in own_definitions):
        # `forward` must precede the `#ifndef NEW` of the default, or the default would win over a
        # user's OLD. The default is followed by an alias of its own, so `backward` is needed only
        # where a read does not see it.
        tests = [read for read in found.of(old, Disposition.RENAMED) if read.role is Role.TESTED]
        yield from (Insertion(read, at, forward) for read, at in first_reads(found, tests))
        lines = backward
    elif is_traced:
        lines = alias_lines.traced(old, new, backward, forward)
    else:
        lines = backward + forward
    yield from (Insertion(read, at, lines) for read, at in first_reads(found, open_reads))
