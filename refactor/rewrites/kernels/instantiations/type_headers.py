"""The headers that a source needs for the types in a new instantiation."""

import re
from collections.abc import Iterable

from refactor.model.includes import Include, includes_in, is_system_header
from refactor.model.project import Project
from refactor.model.system_macros import c_headers_declaring, is_reserved, posix_headers_declaring
from refactor.model.system_types import (
    CUDA_ALIASES,
    CUDA_VECTORS,
    FIXED_WIDTH_INTEGERS,
    system_header_of,
)
from refactor.model.translation_unit import TranslationUnit
from refactor.model.type_trees import DEFAULT_ARGUMENTS
from refactor.model.types import class_definitions, qualified_names
from refactor.rewrites.left import Left
from refactor.rewrites.shared.includer import Includer
from refactor.syntax.cpp.scopes import Declaration, type_words
from refactor.syntax.cpp.signatures import Words
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.source import Source

_NEEDING_NO_OWN_HEADER = {*DEFAULT_ARGUMENTS, "nullptr_t"}
_INCLUDE_BY_HAND = "Include it there, and try again."


def include_types(includer: Includer, wanted: Iterable[Words], offset: int) -> None:
    """Add the includes that a source needs, at an offset, for the types in some arguments.

    If it raises Left, none is added.
    """
    unit = includer.unit
    paths, outside_headers = [], []
    for name in (name for argument in wanted for name in qualified_names(argument)):
        homes = _files_defining(unit.project, name)
        if name.startswith("std::") or not homes:
            outside_headers.append(_lacking_outside_header(unit, name))
        elif not any(home in unit.sources for home in homes):
            paths.append(_includable(includer, name, homes))
    for path in paths:
        includer.add(path, offset)
    for header in filter(None, outside_headers):
        includer.add_by_name(header, is_quoted=False)


def _files_defining(project: Project, name: str) -> list[Source]:
    """List the files that define a class, an alias or an enum, or the class around it."""
    while name:
        if found := class_definitions(project, name):
            return [definition.source for definition in found]
        if enums := _enum_declarations(project, name):
            return [declaration.source for declaration in enums]
        name = name.rpartition("::")[0]
    return []


def _enum_declarations(project: Project, name: str) -> list[Declaration]:
    """Find the declarations of an enum in a namespace. A bare name may be any namespace's."""
    *qualifiers, last = name.removeprefix("::").split("::")
    return [
        found
        for found in project.declarations.in_namespaces(last)
        if found.is_type and "enum" in type_words(found) and qualifiers[-1:] in ([], [found.owner])
    ]


def _includable(includer: Includer, name: str, homes: list[Source]) -> str:
    """Pick a file that the source can include among `homes`, which define a type, or raise Left."""
    for home in homes:
        if includer.can_add(home.path):
            return home.path
    source = includer.unit.source
    reason = f"{name} is declared in {homes[0].path}, which {source.path} cannot include"
    raise Left(reason, "Move the type, or the template's definition, to a header.")


def _lacking_outside_header(unit: TranslationUnit, name: str) -> str | None:
    """Name the header to include for a type from outside the project, or None if none is needed.

    Code that names a type already is taken to have its header. May raise Left.
    """
    name = CUDA_ALIASES.get(name, name)
    last_word = name.rpartition("::")[2]
    if header := system_header_of(name):
        # `__half` is also spelled `half`.
        return None if _spell([unit.source], name, name.lstrip("_")) else header
    if last_word in FIXED_WIDTH_INTEGERS:
        return None if _spell(unit.sources, last_word, "stdint", "cstdint") else "cstdint"
    if last_word == "size_t" and _spell(unit.sources, last_word):
        return None
    if c_headers_declaring(name) or posix_headers_declaring(name):
        return _lacking_system_header(unit, name)
    if _spell(unit.sources, last_word):
        return None
    if of_c := c_headers_declaring(name.removeprefix("std::")):
        return _in_cpp(of_c[0])
    if name in CUDA_VECTORS:  # nvcc includes their header by itself
        return None if unit.source.path.endswith(".cu") else "vector_types.h"
    if not name.startswith("std::"):
        _check_has_a_header_of_its_users(unit, last_word)
    elif last_word not in _NEEDING_NO_OWN_HEADER:
        raise Left(f"the header of {name} is not known", _INCLUDE_BY_HAND)
    return None


def _in_cpp(c_header: str) -> str:
    """Give the header that has a C header's names in `std`: `ctime` for `time.h`."""
    return f"c{c_header.removesuffix('.h')}"


def _spell(sources: Iterable[Source], *words: str) -> bool:
    """Whether one of these files has one of the words."""
    pattern = re.compile(rb"\b(?:%s)\b" % b"|".join(re.escape(encode(word)) for word in words))
    return any(pattern.search(source.data) for source in sources)


def _lacking_system_header(unit: TranslationUnit, type_name: str) -> str | None:
    """Name a header for a type of the C library or POSIX, or None if the unit has one.

    Not every platform has POSIX's, so one of those must be included, under no `#if`, by a file that
    uses the type. Raise Left if those files only have it under an `#if`.
    """
    of_c, of_posix = c_headers_declaring(type_name), posix_headers_declaring(type_name)
    present = _outside_includes(unit.project, unit.source.path)
    if not present.keys().isdisjoint([*of_c, *map(_in_cpp, of_c), *of_posix]):
        return None
    if of_c:
        return of_c[0]
    of_users = _outside_includes_of_users(unit.project, type_name)
    if not of_users:  # the code only has it under an alias, as `regex_t` is
        return of_posix[0]
    includes = [found[header] for header in of_posix for found in of_users if header in found]
    for include in includes:
        if not include.source.condition_at(include.directive.start):
            return include.name
    if includes:
        raise Left(f"{unit.source.path} lacks <{includes[0].name}>", _INCLUDE_BY_HAND)
    return None


def _check_has_a_header_of_its_users(unit: TranslationUnit, type_name: str) -> None:
    """Raise Left if a type must come from a library's header, and the unit has none of those.

    It is among the headers that all the files which use the type include. None is added, since
    this source may be built without that library on its include path.
    """
    project = unit.project
    is_projects = project.declarations.of(type_name) or project.bindings.is_macro(type_name)
    if is_projects or is_reserved(type_name):  # a compiler's type, such as `__int128`, needs none
        return
    of_users = [set(found) for found in _outside_includes_of_users(project, type_name)]
    common = set.intersection(*of_users) if of_users else set()
    of_libraries = sorted(name for name in common if not is_system_header(name))
    if of_libraries and _outside_includes(project, unit.source.path).keys().isdisjoint(
        of_libraries
    ):
        candidates = " or ".join(f"<{name}>" for name in of_libraries)
        reason = f"{unit.source.path} lacks the header of {type_name}, which may be {candidates}"
        raise Left(reason, _INCLUDE_BY_HAND)


def _outside_includes_of_users(project: Project, type_name: str) -> list[dict[str, Include]]:
    """List the outside includes of each file whose code names a type."""
    mentions = project.macros.occurrences([type_name], project.cpp_paths)
    paths = dict.fromkeys(mention.path for mention in mentions if mention.is_code)
    # A header with none leaves them to its includers, and so shows nothing.
    return [found for path in paths if (found := _outside_includes(project, path))]


def _outside_includes(project: Project, path: str) -> dict[str, Include]:
    """Give the includes of outside headers in a file and in its own headers, by their names."""
    return {
        include.name: include
        for source in project.includes.reach(path)
        for include in includes_in(source)
        if not project.includes.candidates(include)
    }
