"""Decides which old names are kept working, and by which lines."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from refactor.codes import FindingCode
from refactor.model.declared_names import declares_its_name, is_at_namespace_scope
from refactor.model.definitions import Definer, Definition
from refactor.model.guards import is_guard_of_code
from refactor.model.mentions import cmake_variable, is_cached_option
from refactor.model.occurrences import Occurrence, Role
from refactor.model.owners import is_declared
from refactor.model.public_headers import may_be_public, outlives_its_file
from refactor.plan import Finding, Severity
from refactor.rewrites.rename import alias_lines
from refactor.rewrites.rename.alias_edits import Insertion, alias_changes
from refactor.rewrites.rename.alias_places import (
    above_comments,
    after_declaration,
    conditionals_around,
    end_of_default,
    is_read_again,
)
from refactor.rewrites.rename.deprecation_warnings import Warner, choose_warner
from refactor.rewrites.rename.occurrences import Disposition, Occurrences
from refactor.rewrites.rename.pasted_names import find_pasted_names
from refactor.rewrites.rename.switch_aliases import insertions_for_switch, reads_left_to_the_user
from refactor.rewrites.rename.unaliased_options import find_unaliased_options
from refactor.rewrites.shared.causes import name_list
from refactor.syntax.build import cmake
from refactor.syntax.cpp.blocks import CLASS_KEYS
from refactor.syntax.cpp.neighbours import text_before
from refactor.syntax.languages import is_header
from refactor.syntax.preprocessor.conditions import Conditional
from refactor.syntax.preprocessor.directives import Directive
from refactor.syntax.preprocessor.tokens import words_of
from refactor.syntax.regions import Context
from refactor.syntax.source import Source

_LEFT_FOR_NOW = (Disposition.OUTSIDE_PATH, Disposition.OBSTRUCTED, Disposition.EXEMPT)


def find_aliases(found: Occurrences) -> Iterator[Finding]:
    """Yield the aliases of a rename, and name the old names that get none or get no warning.

    A CMake option that a function declares, as in `option(${name})`, gets no alias and is reported.
    """
    insertions: list[Insertion] = []
    lacking: list[Occurrence] = []
    silent: list[Occurrence] = []
    if found.rule.keep_alias:
        for old, new in found.renamed.items():
            if old == new or found.defining(old, Disposition.BRIDGE) or not is_aliased(found, old):
                continue
            warner = choose_warner(found, old) if found.rule.deprecate else None
            for_name = _insertions_for_name(found, old, warner) if found.can_alias(old) else []
            insertions += for_name
            defining = found.defining(old, Disposition.RENAMED)
            if not for_name and not found.has_bridge(old):
                lacking += defining[:1]
            elif warner is Warner.CLANG_ONLY:
                # Note the first insertion that has `#pragma clang deprecated`.
                warning = (i for i in for_name if any("clang" in line for line in i.lines))
                silent += [insertion.occurrence for insertion in islice(warning, 1)]
        insertions += _for_pasted_names(found, {i.occurrence.name for i in insertions})
    yield from alias_changes(found, insertions)
    yield from find_unaliased_options(found)
    if lacking:
        message = (
            f"no alias was written for {name_list(lacking)}, which no code of the project reads "
            "or another macro takes over"
        )
        advice = "Define the old name by hand where it is still needed."
        yield found.finding(Severity.WARNING, FindingCode.NO_ALIAS, message, advice, lacking)
    if silent:
        why = "a warning for GCC could break a use, or end up in a string"
        message = f"only Clang will warn about {name_list(silent)}: {why}"
        yield found.finding(Severity.NOTE, FindingCode.QUIET_ALIAS, message, "", silent)


def is_aliased(found: Occurrences, old: str) -> bool:
    """Whether anyone can still have the old name: a user, or code that this run leaves.

    An include guard is nobody's concern, and gets no alias.
    """
    if not found.rule.keep_alias:
        return False
    if any(use.is_code for use in found.of(old, *_LEFT_FOR_NOW)):
        return True
    edited = found.changing(old)
    own_definitions = _project_definitions(found, old)
    if any(map(is_guard_of_code, own_definitions)):
        return False
    # With no `#define` in the project, or one under `#ifndef`, a user's build may set the name.
    if not own_definitions or any(definition.is_default for definition in own_definitions):
        return True
    is_option = any(map(is_cached_option, edited))
    is_offered = any(
        may_be_public(found.project, d.path) and outlives_its_file(d) for d in own_definitions
    )
    return (
        is_option
        or is_offered
        or bool(reads_left_to_the_user(found, old, edited, own_definitions))
        or bool(_declarations_others_can_see(found, old))
    )


def _project_definitions(found: Occurrences, old: str) -> list[Definition]:
    """List a name's definitions in the project's code and templates, without build flags."""
    definitions = (other.definition for other in found.defining(old))
    return [d for d in definitions if d and d.definer in (Definer.FILE_TEMPLATE, Definer.DIRECTIVE)]


def _aliases_of_declaration(
    found: Occurrences, old: str, warner: Warner | None
) -> Iterator[Insertion]:
    """Yield aliases for a name that is declared as an enumerator, constant, function or type.

    Each file that offers its declaration gets one, unless it includes an earlier such file.
    """
    # The alias of a macro that every build defines serves a declaration of its name too.
    sure = (d for d in _project_definitions(found, old) if d.is_in_every_build)
    # The files that get an alias: so far those whose `#define` users or unrenamed code can see.
    headers = {d.path for d in sure if d.definer is Definer.DIRECTIVE and _serves_others(found, d)}
    for use in _declarations_others_can_see(found, old):
        if use.path not in headers and headers.isdisjoint(found.project.includes.unit_of(use.path)):
            lines = alias_lines.definition(found, old, warner)
            yield Insertion(use, after_declaration(use), lines, is_definition=True)
        headers.add(use.path)


def _declarations_others_can_see(found: Occurrences, old: str) -> list[Occurrence]:
    """List the declarations of a name that users, or code that this run leaves, can see.

    `typedef struct NAME Handle;` declares NAME too. If only private files seem to declare a name,
    any mention of it among a public header's declarations counts.
    """
    project, has_uses_left = found.project, any(o.is_code for o in found.of(old, *_LEFT_FOR_NOW))
    in_code = [use for use in found.changing(old) if use.is_code and use.role is Role.EXPANDED]
    seen = [
        use
        for use in in_code
        if (may_be_public(project, use.path) or (has_uses_left and is_header(use.path)))
        and not project.declarations.local(old, use.source, use.end)
    ]
    declarations = [use for use in seen if declares_its_name(project, use)]
    mentions = [use for use in seen if is_at_namespace_scope(use) and not use.directive_keyword]
    if not declarations:
        return mentions if mentions and is_declared(project, in_code) else []
    return declarations + [u for u in mentions if text_before(u.source, u.start) in CLASS_KEYS]


def _for_pasted_names(found: Occurrences, served: set[str]) -> Iterator[Insertion]:
    """Yield aliases for the names that only `##` declares, except the `served`, which have one.

    Each goes after the declaration that the pasting call is in.
    """
    # In `#define OLD_x NEW_x` the body is a variable's or a function's name, where GCC's `_Pragma`
    # could break a use. So it warns only by `#pragma clang deprecated`.
    warner = Warner.CLANG_ONLY if found.rule.deprecate else None
    for made, stem in find_pasted_names(found):
        if made.name not in served and not found.defining(made.name) and found.can_alias(made.name):
            lines = alias_lines.definition(found, made.name, warner)
            yield Insertion(
                made, after_declaration(made), lines, is_definition=True, stem=stem.name
            )


def _one_for_all_branches(
    found: Occurrences, old: str, insertions: list[Insertion]
) -> list[Insertion]:
    """Of a file's definitions, only the last gets an alias, below the `#if`s that choose."""
    if any(use.is_code for use in found.of(old, *_LEFT_FOR_NOW)):
        return insertions  # such a use may stand between two definitions
    by_file: dict[Source, list[Insertion]] = defaultdict(list)
    for insertion in insertions:
        if insertion.is_definition:
            by_file[insertion.occurrence.source].append(insertion)
    kept = [insertion for insertion in insertions if not insertion.is_definition]
    for source, (*others, last) in by_file.items():
        if others:
            around = conditionals_around(source, last.occurrence.start)
            choosing = (
                c for c in around if _has_branch_between(c, others[0].occurrence, last.occurrence)
            )
            outermost = next(choosing, None)
            offset = source.next_line(outermost.end.end) if outermost else last.offset
            new, lines = found.renamed[old], last.lines
            # Put the alias under `#ifdef NEW`, unless it already starts with a test of NEW.
            if new not in words_of(lines[0]) or lines[0].startswith("#define"):
                lines = alias_lines.if_defined(new, lines)
            last = last._replace(offset=max(offset, last.offset), lines=lines)
        kept.append(last)
    return kept


def _has_branch_between(conditional: Conditional, first: Occurrence, last: Occurrence) -> bool:
    """Whether an `#elif` or `#else` of this conditional stands between two occurrences."""
    return any(first.start < branch.start < last.start for branch in conditional.branches)


def _insertions_for_name(found: Occurrences, old: str, warner: Warner | None) -> list[Insertion]:
    """List all the lines that one old name needs. `warner` says how they warn, if they do.

    A name may be a macro in some builds and a function in others. The alias of its declaration then
    serves both in that file.
    """
    definitions = [other.definition for other in found.defining(old) if other.definition]
    own_definitions = _project_definitions(found, old)
    # A flag or a default makes it a switch, which users may set.
    # The definitions that are not in `own_definitions` are the build's, such as `-DOLD`.
    is_switch = len(own_definitions) < len(definitions) or any(
        d.is_default and _serves_others(found, d) for d in own_definitions
    )
    declared = []
    if not is_switch and not found.has_bridge(old):
        declared = list(_aliases_of_declaration(found, old, warner))
    if declared and not any(_serves_others(found, d) for d in own_definitions):
        return declared  # a private macro, such as a test's stand-in, serves no user
    served = {insertion.occurrence.path for insertion in declared}
    as_macro = _one_for_all_branches(found, old, list(_insertions_for_macro(found, old, warner)))
    return declared + [other for other in as_macro if other.occurrence.path not in served]


def _insertions_for_macro(
    found: Occurrences, old: str, warner: Warner | None
) -> Iterator[Insertion]:
    """Yield the lines that an old name needs as a macro: at its definitions, tests and `#undef`s.

    A switch with no default that an unguarded header reads is traced: helper macros record which
    name the alias defined, so that it goes at the next `#include` if the user undefines the other.
    """
    new, edited = found.renamed[old], found.of(old, Disposition.RENAMED)
    own_definitions = _project_definitions(found, old)
    if own_definitions and not found.defining(old, Disposition.RENAMED):
        return  # its definition does not move in this run
    open_reads = reads_left_to_the_user(found, old, edited, own_definitions)
    has_default = any(definition.is_default for definition in own_definitions)
    # If users or builds may set it, a value under either name must reach the other.
    is_switch = not own_definitions or bool(open_reads) or has_default
    # A user may undefine it between two includes of a header that has no guard.
    is_traced = not has_default and any(map(is_read_again, open_reads))
    if is_switch and not found.has_bridge(old) and not _is_only_defined_as_new(found, old):
        yield from insertions_for_switch(
            found, old, own_definitions, open_reads, is_traced=is_traced
        )
    for occurrence in edited:
        if option_alias := _alias_of_cmake_option(found, occurrence):
            yield option_alias
        elif not (directive := occurrence.source.directive_at(occurrence.start)):
            continue
        elif occurrence.role is Role.UNDEFINED:
            lines = alias_lines.undefinition(old, new, is_traced=is_traced)
            offset = occurrence.source.next_line(directive.end)
            yield Insertion(occurrence, offset, lines, fits_alias_header=False)
        elif _definition_needs_alias(found, occurrence, is_switch=is_switch):
            lines = _alias_of_macro(found, occurrence, warner, is_switch=is_switch)
            yield from _after_definition(occurrence, directive, lines)


def _is_only_defined_as_new(found: Occurrences, old: str) -> bool:
    """Whether nothing defines an old name, while something already defines its new one."""
    is_old_defined = any(other.definition for other in found.defining(old))
    return not is_old_defined and bool(found.staying_definitions(found.renamed[old]))


def _definition_needs_alias(found: Occurrences, occurrence: Occurrence, *, is_switch: bool) -> bool:
    """Whether a place is a `#define` of a switch, or of a name that users or unedited code need."""
    is_definition = occurrence.context is Context.CODE and occurrence.definition is not None
    return is_definition and (is_switch or _serves_others(found, occurrence))


def _alias_of_cmake_option(found: Occurrences, occurrence: Occurrence) -> Insertion | None:
    """If a place declares a cache variable, give the lines that pass the old one's value to it."""
    old, variable = occurrence.name, cmake_variable(occurrence)
    if not variable or not variable.cache_type or found.has_bridge(old, Context.SCRIPT):
        return None
    new, source, start = found.renamed[old], occurrence.source, variable.command.start
    warning = alias_lines.advice(old, new) if found.rule.deprecate else None
    lines = cmake.forwarded_option(old, new, variable.cache_type, warning)
    indented = [source.indent_at(start) + line for line in lines]
    return Insertion(occurrence, above_comments(source, start), indented, fits_alias_header=False)


def _after_definition(
    occurrence: Occurrence, directive: Directive, lines: list[str]
) -> Iterator[Insertion]:
    """Put an alias's lines after a `#define`, or after the `#endif` of a default."""
    source, end = occurrence.source, directive.end
    if occurrence.definition and occurrence.definition.is_default:
        end = end_of_default(occurrence, end)
    # A last line that ends in a backslash would take the alias in.
    if end == len(source.data) and source.data.rstrip(b" \t\r\n").endswith(b"\\"):
        yield Insertion(occurrence, end, [""], fits_alias_header=False)
    yield Insertion(occurrence, source.next_line(end), lines, is_definition=True)


def _alias_of_macro(
    found: Occurrences, definition: Occurrence, warner: Warner | None, *, is_switch: bool
) -> list[str]:
    """Give the lines after one definition, under `#if` where the new name may be undefined."""
    old, new = definition.name, found.renamed[definition.name]
    if is_switch:
        # Clang would warn everyone about the `defined(OLD)` that a switch's own lines need.
        warner = None if warner is Warner.CLANG_ONLY else warner
    lines = alias_lines.definition(found, old, warner)
    if is_switch:
        return alias_lines.if_only_new_is_defined(old, new, lines)
    # A `#cmakedefine` may leave NEW undefined, and an alias header may be read without NEW.
    is_sure = definition.directive_keyword == "define" and not found.rule.alias_header
    return lines if is_sure else alias_lines.if_defined(new, lines)


def _serves_others(found: Occurrences, definition: Occurrence | Definition) -> bool:
    """Whether users may see a definition, or code that this run leaves still has its name."""
    is_needed = any(use.is_code for use in found.of(definition.name, *_LEFT_FOR_NOW))
    return is_needed or may_be_public(found.project, definition.path)
