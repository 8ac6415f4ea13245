"""Finds the files where a macro's name stands for something else, since the macro is not seen."""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto

from refactor.model.declared_names import declares_its_name
from refactor.model.definitions import Definer, Definition
from refactor.model.includes import includes_in
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.model.system_macros import platforms_defining


class NamesakeSign(Enum):
    """What shows that a name in some file is not the macro."""

    DECLARED = auto()  # by the project, or by the standard library
    PRIVATE = auto()  # only other source files define the macro
    NOT_INCLUDED = auto()  # though a build might force its header in


def files_of_namesakes(
    project: Project,
    occurrences: Sequence[Occurrence],
    definitions: Sequence[Definition],
    *,
    follows_declarations: bool = False,
) -> dict[str, NamesakeSign]:
    """Map each file in which a macro's name means something else to the sign that shows it.

    With `follows_declarations`, the result is empty if the macro and the declarations of its name
    belong together, as when it wraps a function of that name.
    """
    # What the build or a generator defines may reach every file.
    if not definitions or any(d.definer is not Definer.DIRECTIVE for d in definitions):
        return {}
    homes, by_file = {definition.path for definition in definitions}, _code_by_file(occurrences)
    other_files = [path for path in by_file if path not in homes]
    # Only a file that just uses the name in code, with no test or definition, may mean another.
    suspects = [p for p in other_files if all(use.role is Role.EXPANDED for use in by_file[p])]
    if not suspects:
        return {}
    declarers = [path for path, uses in by_file.items() if _first_use_declares(project, uses)]
    # Where other files test it, or it has a default, the build may define it for all.
    is_switch = len(suspects) < len(other_files) or any(d.is_default for d in definitions)
    # A macro is private if only source files that nothing includes define it.
    is_private = not is_switch and all(map(project.includes.is_unit, homes))
    is_librarys = _may_be_a_librarys(occurrences[0].name)
    signs = {}
    for path in suspects:
        sign = _sign_of_namesake(
            project, by_file[path], declarers, is_private=is_private, is_librarys=is_librarys
        )
        if sign and not _sees_one_of(project, path, homes):
            signs[path] = sign
    if follows_declarations and signs and _is_one_entity(project, definitions, declarers):
        return {}
    return signs


def _code_by_file(occurrences: Sequence[Occurrence]) -> dict[str, list[Occurrence]]:
    """Group a name's occurrences in code by file, without those as a macro's parameter."""
    by_file = defaultdict(list)
    for occurrence in occurrences:
        if occurrence.is_code and occurrence.role is not Role.PARAMETER:
            by_file[occurrence.path].append(occurrence)
    return by_file


def _first_use_declares(project: Project, uses: Sequence[Occurrence]) -> bool:
    """Whether a file's first plain use of a name declares a variable, function or type of it."""
    first = next((use for use in uses if use.role is Role.EXPANDED), None)
    return first is not None and declares_its_name(project, first)


def _may_be_a_librarys(name: str) -> bool:
    """Whether a name is a plain word such as `min`, or one that a platform is known to define."""
    return (name.isalnum() and name.islower()) or bool(platforms_defining([name]))


def _sees_one_of(project: Project, path: str, homes: set[str]) -> bool:
    """Whether a file includes one of `homes`, or is a header that shares a unit with one.

    `homes` are the files that define the name as a macro, or that declare it as code.
    """
    includes = project.includes
    if not homes.isdisjoint(includes.unit_of(path)):
        return True
    return not includes.is_unit(path) and any(path in includes.audience(home) for home in homes)


def _sign_of_namesake(
    project: Project,
    uses: list[Occurrence],
    declarers: list[str],
    *,
    is_private: bool,
    is_librarys: bool,
) -> NamesakeSign | None:
    """Say why one file's uses of a name mean something other than the macro, if anything shows it.

    `declarers` are the files that declare the name as code. `is_private` says that no header
    defines the macro, and `is_librarys` that a system library has such a name.
    """
    first = uses[0]
    if declarers and _sees_one_of(project, first.path, set(declarers)):
        return NamesakeSign.DECLARED
    qualifiers = {use.qualifier for use in uses} - {""}
    if "std::" in qualifiers:
        return NamesakeSign.DECLARED
    includes = project.includes
    # Of a header that nothing includes, it is not known which unit reads it.
    if is_private and (includes.is_unit(first.path) or includes.is_included(first.path)):
        return NamesakeSign.PRIVATE
    # `a.name` or `ns::name` reads as a member. That holds unless the build forces the macro's
    # header in, so the sign is the weaker one.
    if qualifiers:
        return NamesakeSign.NOT_INCLUDED
    # Any `<...>` header may bring the library's own.
    if is_librarys and any(not include.is_quoted for include in includes_in(first.source)):
        return NamesakeSign.NOT_INCLUDED
    return None


def _is_one_entity(
    project: Project, definitions: Sequence[Definition], declarers: list[str]
) -> bool:
    """Whether a macro and the declarations of its name, in the files `declarers`, belong together.

    The macro may wrap a function of its name, or stand in for it in some builds.
    """
    homes = {definition.path for definition in definitions}
    bodies = (token.text for d in definitions if d.macro for token in d.macro.body)
    return definitions[0].name in bodies or any(
        _sees_one_of(project, path, homes) for path in declarers
    )
