"""Where a new `#include` changes nothing but what it declares."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from refactor.model.definitions import has_guard
from refactor.model.guards import guard_of
from refactor.model.includes import Include, includes_in
from refactor.model.project import Project
from refactor.model.system_macros import is_read_by_system_headers
from refactor.syntax.cpp.blocks import blocks_around
from refactor.syntax.preprocessor.directives import Directive
from refactor.syntax.preprocessor.tokens import decode, encode, words_of
from refactor.syntax.source import Source, per_source

_PACK = re.compile(rb"\s*pack\s*\(\s*(\w*)")
_PACKING_HEADER = re.compile(r"(?i)(pshpack\d+|poppack)\.h")  # of the Windows SDK


def harmless_places(project: Project, source: Source, limit: int, added: str | None) -> list[range]:
    """List the stretches before `limit` where a new `#include` may start.

    They come after every `#define` that may configure the system's headers or the new header, and
    no `#pragma pack` is in force in them. `added` is the new header's path, if it is the project's.
    """
    directives = list(takewhile(lambda directive: directive.start < limit, source.directives))
    includes = {include.directive: include for include in includes_in(source)}
    configuring = set(_configuring_directives(project, source, directives, added))
    places: list[range] = []
    start: int | None = source.start_after_bom  # of the current stretch, or None between two
    packing = 0  # how many `#pragma pack`s are in force
    for directive in directives:
        if directive in configuring:
            places, start = [], None  # all places so far come too early
        packing += _changes_of_packing(source).get(directive, 0)
        if directive in includes:
            packing += _packing_left_by(project, includes[directive])
        packing = max(0, packing)  # a reset with nothing in force must not hide the next push
        if packing and start is not None:
            places.append(range(start, source.line_start(directive.start) + 1))
            start = None
        elif not packing and start is None and not source.condition_at(directive.end):
            start = source.next_line(directive.end)
    if start is not None:
        places.append(range(start, max(start, source.line_start(limit)) + 1))
    return places


def _configuring_directives(
    project: Project, source: Source, directives: Sequence[Directive], added: str | None
) -> Iterator[Directive]:
    """Yield those of a file's `directives` that an include of the header `added` must follow."""
    reached = project.includes.reach(added) if added else ()
    brought_in = [other for other in reached if other != source]
    names_brought_in = {include.name for other in brought_in for include in includes_in(other)}
    includes = {include.directive: include for include in includes_in(source)}
    guard = guard_of(source)
    follows_a_define = False
    for directive in directives:
        if _sets_switch(source, directive):
            yield directive
        if directive.keyword == "define" and (operand := source.first_operand(directive)):
            name, _ = operand
            follows_a_define |= not guard or directive != guard.definition
            if any(_has_test_of(other, name) for other in brought_in):
                yield directive
        elif include := includes.get(directive):
            if path := project.includes.resolve(include):
                if _starts_with_switch(project.source(path)):
                    yield directive
            elif follows_a_define and include.name in names_brought_in:
                # What an outside header tests is not known, so any `#define` above may configure
                # it. The new header must then not bring it in earlier.
                yield directive


def _packing_left_by(project: Project, include: Include) -> int:
    """Count the `#pragma pack`s that a header leaves in force, or as a negative those it ends."""
    if path := project.includes.resolve(include):
        return _net_packing(project.source(path))
    # Windows has such headers: `pshpack1.h` and `poppack.h`.
    if _PACKING_HEADER.fullmatch(include.name):
        return -1 if "pop" in include.name.lower() else 1
    return 0


def _has_test_of(header: Source, name: str) -> bool:
    """Whether a header has an `#if` that mentions a name."""
    tests = (d for d in header.directives if d.keyword.startswith(("if", "elif")))
    return encode(name) in header.data and any(
        name in words_of(decode(header.data[test.rest : test.end])) for test in tests
    )


def _sets_switch(source: Source, directive: Directive) -> bool:
    """Whether a directive defines a macro that system headers read, such as `_GNU_SOURCE`."""
    name = source.first_operand(directive) if directive.keyword == "define" else None
    return bool(name and is_read_by_system_headers(name[0]))


@per_source
def _starts_with_switch(header: Source) -> bool:
    """Whether a header defines a macro for the system's headers before any code.

    A project's header of settings does so, which only works if it is included first.
    """
    return any(_sets_switch(header, d) for d in header.directives if d.start < header.first_token)


@per_source
def _changes_of_packing(source: Source) -> dict[Directive, int]:
    """Map each pragma that turns packing on to 1, and each that turns it off to -1.

    All between a `pack(push)` and its `pack(pop)` counts as packed, whatever is set in there.
    """
    changes: dict[Directive, int] = {}
    pushed, is_set = 0, False
    for directive in source.directives:
        pack = _PACK.match(source.data, directive.rest, directive.end)
        if directive.keyword != "pragma" or not pack or pack[1] == b"show":
            continue
        argument = pack[1]  # the first word in `pack(...)`
        if argument in (b"push", b"pop"):
            changes[directive] = 1 if argument == b"push" else -1
            pushed = max(0, pushed + changes[directive])
        elif not pushed and not (argument and is_set):  # `pack(2)` after `pack(1)` stays on
            is_set = bool(argument)
            changes[directive] = 1 if is_set else -1
    return changes


@per_source
def _net_packing(header: Source) -> int:
    """Give 1 if a header leaves packing turned on, -1 if it turns it off, and else 0.

    The same pragma in branches for several compilers counts once.
    """
    total = sum(_changes_of_packing(header).values())
    return max(-1, min(1, total))


def hosts_of_includes(
    project: Project, source: Source, offset: int, passed: frozenset[str] = frozenset()
) -> Iterator[tuple[str, int]]:
    """Yield the files to hold an include that a place needs, each with where it is needed.

    A fragment that is included between braces can hold none, so its includers do. `passed` has
    the fragments on the way here, so that a cycle of includes ends.
    """
    includes = project.includes
    is_whole = has_guard(source) or includes.is_unit(source.path)
    readers = () if is_whole else includes.includers.get(source.path, ())
    ways_in = [
        include
        for path in readers
        if path not in passed
        for include in includes_in(project.source(path))
        if source.path in includes.candidates(include)
    ]
    if not any(_is_enclosed(way.source, way.directive) for way in ways_in):
        yield source.path, offset
        return
    for way in ways_in:
        start = way.source.line_start(way.directive.start)
        yield from hosts_of_includes(project, way.source, start, passed | {source.path})


def _is_enclosed(source: Source, directive: Directive) -> bool:
    """Whether a directive stands inside braces."""
    after = directive.end  # just outside it, where the braces of code count
    return directive.start > source.first_token and any(blocks_around(source, after))
