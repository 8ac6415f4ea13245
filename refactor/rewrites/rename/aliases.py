"""Decides where the lines go that keep old names working."""

import posixpath
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from refactor.codes import Code
from refactor.model.definitions import Definer, Definition
from refactor.model.expansions import is_declared_by
from refactor.model.guards import is_guard
from refactor.model.mentions import cmake_variable, is_cached_option
from refactor.model.occurrences import Occurrence, Role
from refactor.model.public_headers import may_be_public, outlives_its_file
from refactor.model.translation_unit import TranslationUnit
from refactor.plan import Attention, Finding, Proof, Severity
from refactor.rewrites.rename import deprecation
from refactor.rewrites.rename.computed_options import find_computed_options
from refactor.rewrites.rename.occurrences import Disposition, Occurrences
from refactor.rewrites.rename.pasted_names import find_pasted_names
from refactor.rewrites.rename.warners import Warner, choose_warner
from refactor.rewrites.shared.causes import name_list
from refactor.syntax.build import cmake
from refactor.syntax.cpp.branches import conditionals_by_directive
from refactor.syntax.cpp.outline import item_at, line_after, line_before, start_of_code
from refactor.syntax.languages import is_header
from refactor.syntax.preprocessor.conditions import Condition, Conditional
from refactor.syntax.preprocessor.logic import implies
from refactor.syntax.preprocessor.tokens import words_of
from refactor.syntax.regions import Context
from refactor.syntax.source import Source, balanced_conditionals

_LEFT_FOR_NOW = (Disposition.OUT_OF_SCOPE, Disposition.OBSTRUCTED, Disposition.EXEMPT)
_BANNER = """\
// Keeps old names working. Delete this file to end that.
// It is read again after each definition, so it has no include guard."""


class _Insertion(NamedTuple):
    """Lines that go into a file for the sake of one occurrence."""

    occurrence: Occurrence  # what it serves
    offset: int
    lines: list[str]
    is_shared: bool = True  # whether the alias header can hold it
    adds_tokens: bool = False
    is_definition: bool = False  # whether it defines the old name after the new one's own
    stem: str = ""  # the renamed word that `##` makes the name from


def find_aliases(found: Occurrences) -> Iterator[Finding]:
    insertions: list[_Insertion] = []
    lacking: list[Occurrence] = []
    silent: list[Occurrence] = []
    if found.rule.keep_alias:
        for old, new in found.renamed.items():
            if old == new or found.defining(old, Disposition.BRIDGE) or not is_aliased(found, old):
                continue
            warner = choose_warner(found, old) if found.rule.deprecate else None
            own = list(_for_name(found, old, warner)) if found.can_alias(old) else []
            own = _one_for_all_branches(found, old, own)
            insertions += own
            defining = found.defining(old, Disposition.RENAMED)
            if not own and not found.is_forwarded(old):
                lacking += defining[:1]
            elif warner is Warner.NOTHING:
                warning = (i for i in own if any("clang" in line for line in i.lines))
                silent += [insertion.occurrence for insertion in islice(warning, 1)]
        insertions += _for_pasted_names(found, {i.occurrence.name for i in insertions})
    yield from _findings(found, insertions)
    yield from find_computed_options(found)
    if lacking:
        message = (
            f"no alias was written for {name_list(lacking)}, which no code of the project reads "
            "or another macro takes over"
        )
        advice = "Define the old name by hand where it is still needed."
        yield found.finding(Severity.WARNING, Code.NO_ALIAS, message, advice, lacking)
    if silent:
        why = "a warning for GCC could break a use, or end up in a string"
        message = f"only Clang will warn about {name_list(silent)}: {why}"
        yield found.finding(Severity.NOTE, Code.QUIET_ALIAS, message, "", silent)


def is_aliased(found: Occurrences, old: str) -> bool:
    """Whether anyone can still have the old name: a user, or code that this run leaves."""
    if not found.rule.keep_alias:
        return False
    if any(use.is_code for use in found.of(old, *_LEFT_FOR_NOW)):
        return True
    edited = found.changing(old)
    own = _own_definitions(found, old)
    if any(is_guard(definition) for definition in own):
        return False
    if not own or any(definition.is_default for definition in own):
        return True
    is_option = any(map(is_cached_option, edited))
    is_offered = any(may_be_public(found.project, d.path) and outlives_its_file(d) for d in own)
    return is_option or is_offered or bool(_reads_left_to_the_user(found, edited, own))


def _own_definitions(found: Occurrences, old: str) -> list[Definition]:
    definitions = (other.definition for other in found.defining(old))
    return [d for d in definitions if d and d.definer in (Definer.TEMPLATE, Definer.DIRECTIVE)]


def _for_declaration(found: Occurrences, old: str, warner: Warner | None) -> Iterator[_Insertion]:
    """An enumerator, a constant, a function or a type gets a macro of its old name."""
    project, is_shared = found.project, any(o.is_code for o in found.of(old, *_LEFT_FOR_NOW))
    headers: set[str] = set()
    for use in found.changing(old):
        is_offered = may_be_public(project, use.path) or (is_shared and is_header(use.path))
        if not use.is_code or use.path in headers or not is_offered:
            continue
        if not is_declared_by(project, use) or project.declarations.local(old, use.source, use.end):
            continue
        if headers.isdisjoint(project.includes.unit_of(use.path)):
            lines = deprecation.alias_lines(found, old, None, warner)
            yield _Insertion(use, _after_declaration(use), lines, is_definition=True)
        headers.add(use.path)


def _for_pasted_names(found: Occurrences, served: set[str]) -> Iterator[_Insertion]:
    """A name that only `##` declares gets its alias after the declaration that the call is in."""
    warner = Warner.NOTHING if found.rule.deprecate else None
    for made, stem in find_pasted_names(found):
        if made.name not in served and not found.defining(made.name) and found.can_alias(made.name):
            lines = deprecation.alias_lines(found, made.name, None, warner)
            yield _Insertion(
                made, _after_declaration(made), lines, is_definition=True, stem=stem.name
            )


def _after_declaration(declared: Occurrence) -> int:
    """An alias harms no build that lacks the declaration, so it stands under no `#if`."""
    source = declared.source
    directive, item = source.directive_at(declared.start), item_at(source, declared.start)
    if directive:
        end = source.next_line(directive.end)
    else:
        end = line_after(source, item.end) if item else source.next_line(declared.start)
    around = (c for c in _conditionals_around(source, declared.start) if c.end.end >= end)
    outermost = next(around, None)
    return source.next_line(outermost.end.end) if outermost else end


def _conditionals_around(source: Source, offset: int) -> Iterator[Conditional]:
    """Yield the outermost first. An include guard does not count."""
    for conditional in balanced_conditionals(source):
        first, end = conditional.branches[0], conditional.end
        if first.start < offset < end.start and source.condition_at(first.end):
            yield conditional


def _one_for_all_branches(
    found: Occurrences, old: str, insertions: list[_Insertion]
) -> list[_Insertion]:
    """Of a file's definitions, only the last gets an alias, below the `#if`s that choose."""
    if any(use.is_code for use in found.of(old, *_LEFT_FOR_NOW)):
        return insertions  # such a use may stand between two definitions
    by_file: dict[Source, list[_Insertion]] = defaultdict(list)
    for insertion in insertions:
        if insertion.is_definition:
            by_file[insertion.occurrence.source].append(insertion)
    kept = [insertion for insertion in insertions if not insertion.is_definition]
    for source, (*others, last) in by_file.items():
        if others:
            around = _conditionals_around(source, last.occurrence.start)
            choosing = (c for c in around if _separates(c, others[0].occurrence, last.occurrence))
            outermost = next(choosing, None)
            offset = source.next_line(outermost.end.end) if outermost else last.offset
            new, lines = found.renamed[old], last.lines
            if new not in words_of(lines[0]) or lines[0].startswith("#define"):
                lines = _if_defined(new, lines)
            last = last._replace(offset=max(offset, last.offset), lines=lines)
        kept.append(last)
    return kept


def _separates(conditional: Conditional, first: Occurrence, last: Occurrence) -> bool:
    return any(first.start < branch.start < last.start for branch in conditional.branches)


def _for_name(found: Occurrences, old: str, warner: Warner | None) -> Iterator[_Insertion]:
    new, warns = found.renamed[old], found.rule.deprecate
    edited = found.of(old, Disposition.RENAMED)
    definitions = [other.definition for other in found.defining(old) if other.definition]
    own = _own_definitions(found, old)
    is_no_macro = not definitions and not found.is_forwarded(old)
    if is_no_macro and (declared := list(_for_declaration(found, old, warner))):
        yield from declared
        return
    if own and not found.defining(old, Disposition.RENAMED):
        return  # its definition does not move in this run
    open_reads = _reads_left_to_the_user(found, edited, own)
    is_switch = not own or bool(open_reads) or any(definition.is_default for definition in own)
    is_taken_over = found.staying_definitions(new) and not definitions
    if is_switch and not found.is_forwarded(old) and not is_taken_over:
        yield from _for_switch(found, old, own, open_reads)
    for occurrence in edited:
        source, directive = occurrence.source, occurrence.source.directive_at(occurrence.start)
        variable = cmake_variable(occurrence)
        if variable and variable.cache_type and not found.is_forwarded(old, Context.SCRIPT):
            start, warning = variable.command.start, deprecation.advice(old, new) if warns else None
            lines = cmake.forwarded_option(old, new, variable.cache_type, warning)
            lines = [source.indent_at(start) + line for line in lines]
            yield _Insertion(occurrence, _above_comments(source, start), lines, is_shared=False)
        elif directive and occurrence.role is Role.UNDEFINED and (own or is_switch):
            yield _Insertion(
                occurrence, source.next_line(directive.end), [f"#undef {old}"], is_shared=False
            )
        elif directive and occurrence.context is Context.CODE and occurrence.definition:
            if not is_switch and not _serves_others(found, occurrence):
                continue
            lines = _alias_of_macro(found, occurrence, warner, is_switch=is_switch)
            end = (
                _end_of_default(occurrence, directive.end)
                if occurrence.definition.is_default
                else directive.end
            )
            # A last line that ends in a backslash would take the alias in.
            is_open = source.data[:end].rstrip(b" \t\r\n").endswith(b"\\") and end == len(
                source.data
            )
            if warner is Warner.ENUMERATOR:
                offset = min(start_of_code(source), source.line_start(directive.start))
                top = _top_of_file(source, offset)
                yield _Insertion(
                    occurrence, top, deprecation.enumerator_lines(old, new), adds_tokens=True
                )
            if is_open:
                yield _Insertion(occurrence, end, [""], is_shared=False)
            yield _Insertion(occurrence, source.next_line(end), lines, is_definition=True)


def _alias_of_macro(
    found: Occurrences, definition: Occurrence, warner: Warner | None, *, is_switch: bool
) -> list[str]:
    old, new = definition.name, found.renamed[definition.name]
    if is_switch:
        # Clang would warn everyone about the `defined(OLD)` that a switch's own lines need.
        warner = None if warner is Warner.NOTHING else warner
    lines = deprecation.alias_lines(found, old, definition.defined_macro, warner)
    if is_switch:
        return _unless_defined(old, new, lines)
    is_sure = definition.keyword == "define" and not found.rule.alias_header
    return lines if is_sure else _if_defined(new, lines)


def _if_defined(new: str, lines: list[str]) -> list[str]:
    return [f"#ifdef {new}", *lines, "#endif"]


def _serves_others(found: Occurrences, definition: Occurrence) -> bool:
    is_needed = any(use.is_code for use in found.of(definition.name, *_LEFT_FOR_NOW))
    return is_needed or may_be_public(found.project, definition.path)


def _reads_left_to_the_user(
    found: Occurrences, edited: list[Occurrence], own: list[Definition]
) -> list[Occurrence]:
    """List the reads that, in some build, none of the project's directives serves."""
    tests = [read for read in edited if read.role is Role.TESTED]
    if not own:
        is_built_in = any(found.defining(read.name) for read in edited[:1])
        return (
            [r for r in edited if r.role in (Role.TESTED, Role.EXPANDED)] if is_built_in else tests
        )
    if consumed := _reads_of_a_consumer(found, edited, own):
        return consumed
    if any(d.is_in_every_build or d.is_include_guard or d.definer is Definer.TEMPLATE for d in own):
        return []
    last = {definition.path: definition.start for definition in own}
    return [
        test
        for test in tests
        if test.start > last.get(test.path, 0)
        and not found.project.bindings.is_sure(test.name, test.source, test.start)
    ]


def _reads_of_a_consumer(
    found: Occurrences, edited: list[Occurrence], own: list[Definition]
) -> list[Occurrence]:
    """A header that undefines what its includer defined, as an X-macro's does, serves any."""
    homes, unit_of = {definition.path for definition in own}, found.project.includes.unit_of
    undefining = {other.path for other in edited if other.role is Role.UNDEFINED}
    consumers = {path for path in undefining if homes.isdisjoint(unit_of(path))}
    reads = (other for other in edited if other.role in (Role.TESTED, Role.EXPANDED))
    return [read for read in reads if read.path in consumers and read.keyword != "define"]


def _for_switch(
    found: Occurrences, old: str, own: list[Definition], open_reads: list[Occurrence]
) -> Iterator[_Insertion]:
    """Whichever name is set, both are defined before the first read."""
    new = found.renamed[old]
    forward = deprecation.forwarding_lines(old, new, warns=found.rule.deprecate)
    backward = _unless_defined(old, new, deprecation.alias_lines(found, old, None, None))
    has_default = any(definition.is_default for definition in own)
    if has_default:  # its own test comes first, and its alias follows it
        tests = [read for read in found.of(old, Disposition.RENAMED) if read.role is Role.TESTED]
        yield from (_Insertion(*place, forward) for place in _first_reads(found, tests))
    lines = backward if has_default else backward + forward
    yield from (_Insertion(*place, lines) for place in _first_reads(found, open_reads))


def _unless_defined(old: str, new: str, lines: list[str]) -> list[str]:
    return [f"#if defined({new}) && !defined({old})", *lines, "#endif"]


def _top_of_file(source: Source, limit: int) -> int:
    """Find the last place up to `limit` that is before all code and under no condition."""
    earlier = reversed(source.directives[: bisect_left(source.directives, (limit,))])
    ends = (source.next_line(d.end) for d in earlier if not source.condition_at(d.end))
    first = source.line_start(source.directives[0].start)
    return next((end for end in ends if end <= limit), min(first, limit))


def _end_of_default(definition: Occurrence, offset: int) -> int:
    """The alias follows a default's `#endif`, to serve a value set under the new name too."""
    source = definition.source
    for branches, end in balanced_conditionals(source):
        earlier = (branch for branch in branches if branch.start < offset < end.end)
        if any(definition.name in source.names_tested_by(branch) for branch in earlier):
            return end.end
    return offset


def _above_comments(source: Source, offset: int) -> int:
    start = source.line_start(offset)
    while start and source.data[
        (above := source.line_start(start - 1)) : start
    ].lstrip().startswith(b"#"):
        start = above
    return start


def _first_reads(found: Occurrences, reads: list[Occurrence]) -> Iterator[tuple[Occurrence, int]]:
    """Yield the reads that no earlier one is sure to precede, with a place before each."""
    served: dict[str, list[Condition]] = defaultdict(list)
    for read in sorted(reads, key=lambda read: not is_header(read.path)):
        source, offset = read.source, _before_read(read)
        condition, unit = source.condition_at(offset), TranslationUnit(found.project, read.path)
        others = [path for path, there in served.items() if () in there and path != read.path]
        if not any(implies(condition, earlier) for earlier in served[read.path]) and not any(
            unit.surely_sees(path, offset) for path in others
        ):
            served[read.path].append(condition)
            yield read, offset


def _before_read(read: Occurrence) -> int:
    source = read.source
    if not (directive := source.directive_at(read.start)):
        item = item_at(source, read.start)
        return line_before(source, item.start if item else read.start)
    if conditional := conditionals_by_directive(source).get(directive):
        directive = conditional.branches[0]
    return max(source.line_start(directive.start), source.text_start)


def _findings(found: Occurrences, insertions: list[_Insertion]) -> Iterator[Finding]:
    """All that goes to one place is one edit."""
    header = found.rule.alias_header
    by_place: dict[tuple[str, int], list[_Insertion]] = defaultdict(list)
    if header:
        shared = [insertion for insertion in insertions if insertion.is_shared]
        text = found.project.read(header)
        banner = [] if text or not shared else [shared[0]._replace(lines=_BANNER.splitlines())]
        if shared:
            by_place[header, len(text)] = banner + [
                i._replace(lines=["", *i.lines]) for i in shared
            ]
        insertions = [i for i in insertions if not i.is_shared] + list(_inclusions(header, shared))
    for insertion in insertions:
        by_place[insertion.occurrence.path, insertion.offset].append(insertion)
    for (path, offset), there in by_place.items():
        there.sort(
            key=lambda insertion: insertion.offset > insertion.occurrence.start,
            reverse=path != header,
        )
        blocks = dict.fromkeys(tuple(insertion.lines) for insertion in there)
        edit = found.project.source(path).insert_lines(
            offset, "\n".join(line for block in blocks for line in block)
        )
        names = [insertion.occurrence for insertion in there]
        is_reshaped = any(found.renaming(name.name).pattern.shape for name in names)
        needs_build = is_reshaped or any(insertion.adds_tokens for insertion in there)
        yield Finding(
            Severity.CHANGE,
            f"keep {name_list(names)} working",
            found.project.place(path, offset, offset),
            edits=(edit._replace(proof=Proof.BUILDS if needs_build else Proof.SAME_TOKENS),),
            attention=Attention.INSERTED,
            group=" ".join(insertion.stem or insertion.occurrence.name for insertion in there),
            code=Code.ALIAS_ADDED,
        )


def _inclusions(header: str, shared: list[_Insertion]) -> Iterator[_Insertion]:
    """Each file reads the header before its first test, and after each run of definitions."""
    last: dict[str, _Insertion] = {}
    for insertion in sorted(shared, key=lambda insertion: -insertion.offset):
        source, later = insertion.occurrence.source, last.get(insertion.occurrence.path)
        follows = insertion.offset > insertion.occurrence.start
        if (
            follows
            and later
            and implies(source.condition_at(insertion.offset), source.condition_at(later.offset))
        ):
            continue
        if follows:
            last[source.path] = insertion
        name = posixpath.relpath(f"/{header}", posixpath.dirname(f"/{source.path}"))
        lines = [f'#if __has_include("{name}")', f'#include "{name}"', "#endif"]
        yield insertion._replace(lines=lines)
