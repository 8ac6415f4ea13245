"""Whose a name is, by the evidence: who defines it, and what reaches its uses."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase

from refactor.model.cmake_names import commands_named
from refactor.model.declared_names import declares_its_name
from refactor.model.definitions import Definer, Definition
from refactor.model.includes import includes_in
from refactor.model.mentions import cmake_variable, is_use_of_macro
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project, per_project
from refactor.model.system_macros import (
    is_cmakes_own,
    is_predefined,
    platforms_defining_or_declaring,
)
from refactor.syntax.build import cmake
from refactor.syntax.build.cmake_definitions import EXPORT_HEADER_ENDS, export_header_bases
from refactor.syntax.preprocessor.conditions import (
    Condition,
    tested_tokens,
)
from refactor.syntax.preprocessor.logic import possible
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.regions import Context
from refactor.syntax.source import balanced_conditionals

_DOCUMENTS = (Context.PROSE, Context.COMMENT)


def outside_owners(project: Project, names: Collection[str]) -> dict[str, str]:
    """Map each name that a compiler, a platform or a header of -I has to who that is."""
    by_header = dict.fromkeys(project.defined_outside(names), "an outside header")
    return by_header | platforms_defining_or_declaring(names)


def belongs_to_cmake_or_a_package(project: Project, occurrences: Sequence[Occurrence]) -> bool:
    """Whether CMake, or a package that it finds, sets or reads a name that no code has."""
    name = occurrences[0].name
    if any(other.is_code for other in occurrences):
        return False
    if not any(cmake.is_cmake(other.source) for other in occurrences):
        return False
    return is_cmakes_own(name) or name.upper().startswith(_prefixes_of_packages(project))


def export_header_base(project: Project, name: str) -> str | None:
    """If CMake's `generate_export_header` names a macro so, give its base: LIB of LIB_EXPORT."""
    bases = (name.removesuffix(end) for end in EXPORT_HEADER_ENDS if name.endswith(end))
    for base in bases:
        # A base that CMake takes from a variable has a `*` for it, and so needs more evidence.
        patterns = _export_header_bases(project)
        may_be_computed = any(fnmatchcase(base, pattern) for pattern in patterns)
        if base in patterns or (may_be_computed and is_word_of_the_build(project, base)):
            return base
    return None


@per_project
def _export_header_bases(project: Project) -> set[str]:
    """Give the prefix of each set of macros that CMake's `generate_export_header` writes."""
    paths = project.search(["export_header", "EXPORT_HEADER"], project.macros.build_files)
    sources = filter(cmake.is_cmake, map(project.source, paths))
    return {base for source in sources for base in export_header_bases(source)}


def is_word_of_the_build(project: Project, part: str) -> bool:
    """Whether a build file has a word that a tool may turn into `part`, as `my-lib` into MY_LIB."""
    spelling = re.escape(part).replace("_", r"[\W_]")
    word = re.compile(rb"(?i)(?<!\w)%s(?!\w)" % encode(spelling))
    return any(project.grep(word.search, project.macros.build_files))


@per_project
def _prefixes_of_packages(project: Project) -> tuple[str, ...]:
    """Give `NAME_` for each outside package that CMake looks for with `find_package(Name)`.

    A package that the project itself is, or has the module for, is not from outside.
    """
    found, projects = (
        {words[0].upper() for _, words in commands_named(project, command)}
        for command in ("find_package", "project")
    )
    modules = (
        re.fullmatch(r"(?i)Find(.+)\.cmake|(.+?)-?Config\.cmake.*", name)
        for name in project.by_file_name
    )
    provided = {(module[1] or module[2]).upper() for module in modules if module}
    return tuple(f"{package}_" for package in found - projects - provided)


def is_declared(project: Project, occurrences: Sequence[Occurrence]) -> bool:
    """Whether the project has an enumerator, a variable, a function or a type of this name."""
    return any(
        declares_its_name(project, use) for use in occurrences if use.context is Context.CODE
    )


def is_offered_as_switch(occurrences: Sequence[Occurrence]) -> bool:
    """Whether the build has an option of this name, or a text says how to define it."""
    return any(cmake_variable(other) or _says_to_define(other) for other in occurrences)


def _says_to_define(occurrence: Occurrence) -> bool:
    """Whether a comment or a document shows how to define it: `// #define NAME 1` or `-DNAME`."""
    if occurrence.context not in _DOCUMENTS:
        return False
    source = occurrence.source
    before = source.data[source.line_start(occurrence.start) : occurrence.start]
    return b"".join(before.split()).endswith((b"#define", b"-D"))


def is_documented_switch(occurrences: Sequence[Occurrence]) -> bool:
    """Whether code only asks if a name is defined, and the project's manual speaks of it."""
    uses = list(filter(is_use_of_macro, occurrences))
    is_only_tested = bool(uses) and not any(use.reads_value for use in uses)
    return is_only_tested and any(other.context is Context.PROSE for other in occurrences)


def uses_beyond_definitions(
    uses: Sequence[Occurrence], definitions: Sequence[Definition]
) -> Iterator[Occurrence]:
    """Yield the uses that some build compiles with none of these definitions, or only a default.

    A build that comes to an `#error` in a definition's file does not count.
    """
    if any(definition.definer is not Definer.DIRECTIVE for definition in definitions):
        return  # no `#if` shows in which builds a build file or a generator defines it
    served = [definition.condition for definition in definitions if not definition.is_default]
    served += (refused for definition in definitions for refused in _error_conditions(definition))
    for use in uses:
        if use.role is Role.EXPANDED and possible(
            use.source.condition_at(use.start), with_none_of=served
        ):
            yield use


def _error_conditions(definition: Definition) -> Iterator[Condition]:
    """Yield the condition of each `#error` in a definition's file."""
    source = definition.source
    return (source.condition_at(d.start) for d in source.directives if d.keyword == "error")


def stands_in_for_a_header(project: Project, definition: Definition) -> bool:
    """Whether a definition makes up for an outside header that only other platforms include.

    Its condition must test only predefined macros, and another branch of an `#if` around it must
    have an `#include <...>` of a header that the project lacks.
    """
    source = definition.source
    tested = {name for name in tested_tokens(definition.condition) if name.isidentifier()}
    if not definition.condition or not all(map(is_predefined, tested - {"defined"})):
        return False
    outside = [
        include.directive.start
        for include in includes_in(source)
        if not include.is_quoted and posixpath.basename(include.name) not in project.by_file_name
    ]
    return any(
        not possible(source.condition_at(offset) + definition.condition)
        for branches, end in balanced_conditionals(source)
        if branches[0].start < definition.start < end.start
        for offset in outside
        if branches[0].start < offset < end.start
    )


def precedes_definition(project: Project, use: Occurrence, macro: str) -> bool:
    """Whether a use in a source file comes before the project's macro, but after a `<...>` header.

    That header is none of the project's, so the name may be the header's own there.
    """
    if use.role is not Role.EXPANDED or use.directive_keyword:
        return False
    if not project.includes.is_unit(use.path):
        return False
    earlier = [i for i in includes_in(use.source) if i.directive.start < use.start]
    unknown = [i for i in earlier if not project.includes.candidates(i)]
    if not unknown or any(include.is_quoted for include in unknown):
        return False  # an unknown `"..."` header may be generated, and bring the project's macro
    return project.bindings.comes_only_later(macro, use.source, use.start)
