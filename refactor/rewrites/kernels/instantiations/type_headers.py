"""The headers that a source needs for the types in a new instantiation."""

import re
from collections.abc import Iterable

from refactor.model.includes import Include, includes_in, is_standard_header
from refactor.model.project import Project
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
    """List the files that define a type, or the class that it is nested in."""
    while name:
        if found := class_definitions(project, name):
            return [definition.source for definition in found]
        name = name.rpartition("::")[0]
    return []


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
        return None if _names([unit.source], name, name.lstrip("_")) else header
    # nvcc includes the runtime's header, with types such as `float4`, by itself.
    is_from_nvcc = name in CUDA_VECTORS and unit.source.path.endswith(".cu")
    if is_from_nvcc or _names(unit.sources, last_word):
        return None
    if name in CUDA_VECTORS:
        return "vector_types.h"
    if name == "size_t":
        return "stddef.h"
    if last_word in FIXED_WIDTH_INTEGERS:
        return None if _names(unit.sources, "stdint", "cstdint") else "cstdint"
    if not name.startswith("std::"):
        return _header_of_other_library(unit, last_word)
    if last_word not in _NEEDING_NO_OWN_HEADER:
        raise Left(f"the header of {name} is not known", _INCLUDE_BY_HAND)
    return None


def _names(sources: Iterable[Source], *words: str) -> bool:
    """Whether one of these files has one of the words."""
    pattern = re.compile(rb"\b(?:%s)\b" % b"|".join(re.escape(encode(word)) for word in words))
    return any(pattern.search(source.data) for source in sources)


def _header_of_other_library(unit: TranslationUnit, type_name: str) -> str | None:
    """Work out the header of a type such as `timeval` from the other files that name the type.

    It is among the outside headers that all of those have. Give None if there is no such header, or
    if this unit has one of them too. Raise Left if it has none, and they do not tell which to add.
    """
    project = unit.project
    if project.declarations.of(type_name) or project.bindings.is_macro(type_name):
        return None  # it is the project's own, such as an enumerator
    mentions = project.macros.occurrences([type_name], project.cpp_paths)
    paths = dict.fromkeys(mention.path for mention in mentions if mention.is_code)
    # A header may leave it to its includers, and then shows nothing.
    of_users = [found for path in paths if (found := _outside_includes(project, path))]
    if not of_users:
        return None
    common = sorted(set(of_users[0]).intersection(*of_users))
    if not common or any(name in _outside_includes(project, unit.source.path) for name in common):
        return None
    include = of_users[0][common[0]]
    if len(common) > 1 or include.source.condition_at(include.directive.start):
        candidates = " or ".join(f"<{name}>" for name in common)
        reason = f"{unit.source.path} lacks the header of {type_name}, which may be {candidates}"
        raise Left(reason, _INCLUDE_BY_HAND)
    return include.name


def _outside_includes(project: Project, path: str) -> dict[str, Include]:
    """Give the includes in a file and its headers that are neither the project's nor standard."""
    return {
        include.name: include
        for source in project.includes.reach(path)
        for include in includes_in(source)
        if not project.includes.candidates(include) and not is_standard_header(include.name)
    }
