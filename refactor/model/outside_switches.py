"""The macros that a project sets for someone else's headers to read."""

from collections.abc import Sequence

from refactor.model.definitions import Definition
from refactor.model.includes import includes_in, is_system_header
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.model.system_macros import is_read_by_system_headers, is_reserved
from refactor.syntax.cpp.neighbours import code_between

# The libraries whose whole prefix counts as switches. Each has what a project that uses it holds,
# and a header that only the library itself has.
_LIBRARIES = {
    "THRUST_": ("thrust/", "thrust/device_vector.h"),
    "CUB_": ("cub/", "cub/cub.cuh"),
    "_LIBCPP_": ("include", "__config"),
    "_GLIBCXX_": ("include", "bits/c++config"),
}


def is_known_switch(project: Project, name: str, occurrences: Sequence[Occurrence]) -> bool:
    """Whether a name is a switch of the system's or a toolkit's headers, as `_GNU_SOURCE` is.

    It is not if it takes arguments, or if the project is the very library that reads it. Nor is a
    name with a library's prefix that the project both `#define`s and expands.
    """
    if not is_read_by_system_headers(name):
        return False
    macros = (occurrence.defined_macro for occurrence in occurrences)
    if any(macro and macro.parameters is not None for macro in macros):
        return False
    for prefix, (sign_of_use, librarys_own_header) in _LIBRARIES.items():
        if name.startswith(prefix):
            is_used = any(project.search([sign_of_use], project.cpp_paths))
            # A definition with no `#define` is the build's, such as a `-D` flag.
            is_flag = any(other.is_definition and not other.defined_macro for other in occurrences)
            is_expanded = any(other.role is Role.EXPANDED for other in occurrences)
            is_own = is_expanded and not is_flag and not is_reserved(name)
            if not is_used or is_own:
                return False
            return not project.includes.files_named(librarys_own_header)
    return True


def is_switch_of_outside_headers(
    project: Project, name: str, occurrences: Sequence[Occurrence]
) -> bool:
    """Whether a macro is a known switch, or is only defined, right above an outside library."""
    if is_known_switch(project, name, occurrences):
        return True
    if any(other.role in (Role.EXPANDED, Role.PASTED) for other in occurrences):
        return False
    definitions = [other.definition for other in occurrences if other.definition]
    # The `#ifndef` of a default is the only test that such a switch has in the project.
    tests = sum(other.role is Role.TESTED for other in occurrences)
    return tests <= sum(d.is_default for d in definitions) and any(
        _stands_above_outside_library(project, definition) for definition in definitions
    )


def _stands_above_outside_library(project: Project, definition: Definition) -> bool:
    """Whether no code parts a `#define` from the next include, which is of an outside library."""
    source, macro = definition.source, definition.macro
    if not macro or macro.parameters is not None or definition.is_include_guard:
        return False
    include = next((i for i in includes_in(source) if i.directive.start > definition.start), None)
    if not include or is_system_header(include.name) or project.includes.candidates(include):
        return False
    return not any(code_between(source, macro.directive.end, include.directive.start))
