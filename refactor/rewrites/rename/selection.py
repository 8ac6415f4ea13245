"""Collects the occurrences that a rule matches, and sets aside those that are not its own."""

import re

from refactor.model.cmake_names import (
    cmake_project_that_sets,
    export_switch_of,
    export_switches,
    is_variable_reference,
)
from refactor.model.environment import environment_uses
from refactor.model.expansions import only_stringified
from refactor.model.mentions import may_complete_to
from refactor.model.occurrences import Occurrence
from refactor.model.owners import is_declared, precedes_definition
from refactor.model.project import Project
from refactor.rewrites.rename.foreign import ForeignNames
from refactor.rewrites.rename.occurrences import Disposition, Occurrences
from refactor.rewrites.rename.options import Rename
from refactor.rewrites.rename.pasted_arguments import find_pasted_arguments
from refactor.rewrites.rename.strings import (
    is_name_in_code,
    is_only_for_other_tools,
    spelling_only_data,
)
from refactor.rewrites.shared.patterns import Renamer
from refactor.syntax.languages import is_changelog_or_patch


def collect(project: Project, rule: Rename) -> Occurrences:
    """Find every occurrence that a rule's patterns fit, and decide what becomes of each."""
    renamer, aside = Renamer(rule.patterns), rule.move_aside
    occurrences = list(project.macros.matching(rule.triggers, renamer.match))
    if aside:
        owners = (other for other in occurrences if other.name == aside.while_defined)
        if any(_is_real_definition(project, owner, renamer(owner.name)) for owner in owners):
            # The `move-aside` renames free a name for this macro, so they apply too.
            plain, renamer = renamer, Renamer(rule.patterns + aside.patterns)
            needles = [pattern.needle for pattern in aside.patterns]
            occurrences += project.macros.matching(
                needles, lambda name: renamer.match(name) and not plain.match(name)
            )
    pasted_to_leave, renames_of_built_names = find_pasted_arguments(project, renamer, occurrences)
    if renames_of_built_names:
        renamer = Renamer([*renamer.patterns, *renames_of_built_names])
    found = Occurrences(project, rule, renamer, occurrences, pasted_to_leave)
    if not rule.all_strings:
        _leave_what_is_not_code(found)
    _leave_what_cmake_derives(found)
    _leave_what_is_foreign(found)
    return found


def _is_real_definition(project: Project, occurrence: Occurrence, new: str) -> bool:
    """Whether it is a definition that this run can rename, and whose body lacks the new name.

    One that speaks of the new name is an alias, left by a migration that is over.
    """
    macro, source = occurrence.defined_macro, occurrence.source
    if not macro or is_changelog_or_patch(source.path) or source.is_exempt(occurrence.start):
        return False
    names_new = any(re.search(rf"\b{new}\b", token.text) for token in macro.body)
    return project.can_edit(source.path) and not names_new


def _leave_what_is_not_code(found: Occurrences) -> None:
    """Leave the occurrences that name an environment variable, or are only data in strings.

    Only a family's members are taken for data, and not if code has the new name or pastes the old.
    """
    for old, new in list(found.renamed.items()):
        occurrences = found.of(old)
        if in_environment := environment_uses(found.project, occurrences):
            found.leave(old, Disposition.ENVIRONMENT, in_environment)
        elif found.renaming(old).pattern.is_family:
            data = _occurrences_that_are_data(found, old)
            if (
                data
                and not is_name_in_code(found.project, found.staying(new))
                and old not in found.built_by_pastes
            ):
                found.leave(old, Disposition.DATA, data)


def _occurrences_that_are_data(found: Occurrences, old: str) -> set[Occurrence]:
    """Pick the occurrences to leave because a word is only text, and no macro.

    Code then has it only in strings, as in `"LIB_A"`, or as what `#` quotes, as in `STR(LIB_A)`.
    """
    occurrences = found.of(old)
    if not is_name_in_code(found.project, occurrences):
        if is_only_for_other_tools(occurrences) and not _is_tied_to_another_name(found, old):
            return set(occurrences)
        return set(spelling_only_data(found.project, occurrences))
    in_code = {other for other in occurrences if other.is_code}
    if found.defining(old) or only_stringified(found.project, in_code) != in_code:
        return set()
    return set(occurrences)


def _is_tied_to_another_name(found: Occurrences, word: str) -> bool:
    """Whether a word must follow a longer name that it starts, or a stem that may build it.

    `grep LIB_VERSION` seeks the code's LIB_VERSION_MAJOR, and `set(LIB_${part} 1)` may set LIB_A.
    """
    longer = (name for name in found.names if name.startswith(word))
    if any(is_name_in_code(found.project, found.of(name)) for name in longer):
        return True
    stems = (word[: index + 1] for index, letter in enumerate(word[:-1]) if letter == "_")
    return any(may_complete_to(use, word) for stem in stems for use in found.of(stem))


def _leave_what_cmake_derives(found: Occurrences) -> None:
    """Leave the names that CMake makes from that of a project or a library.

    `project(LIB)` goes on setting LIB_VERSION, and `add_library(LIB)` defining LIB_EXPORTS, unless
    the rule renames LIB itself.
    """
    project, renamer = found.project, found.renamer
    for old, new in list(found.renamed.items()):
        occurrences = found.of(old)
        if old.endswith("_EXPORTS") and not found.defining(old):
            library = export_switches(project).get(old)
            if library and new != export_switch_of(renamer(library)):
                found.leave(old, Disposition.FOREIGN, set(occurrences))
        name = cmake_project_that_sets(project, old)
        if name and new != renamer(name) + old.removeprefix(name):
            # `#cmakedefine` ties the macro to the variable's name, so then every occurrence stays.
            is_configured = any(
                other.directive_keyword.startswith("cmakedefine") for other in occurrences
            )
            staying = {
                other for other in occurrences if is_configured or is_variable_reference(other)
            }
            found.leave(old, Disposition.FOREIGN, staying)


def _leave_what_is_foreign(found: Occurrences) -> None:
    """Leave others' names under a family, and uses that come before the project's definition."""
    for old in ForeignNames(found).members():
        found.leave(old, Disposition.FOREIGN, set(found.of(old)))
    for old, new in list(found.renamed.items()):
        # If an earlier run has renamed the definition, it is found under the new name.
        defining = found.defining(old) or found.staying_definitions(new)
        if not defining or any(other.directive_keyword != "define" for other in defining):
            continue
        name, uses = defining[0].name, found.changing(old)
        early = {use for use in uses if precedes_definition(found.project, use, name)}
        # If the project also declares the name as code, the early uses are not an outsider's.
        if early and not is_declared(found.project, found.of(old)):
            found.leave(old, Disposition.DEFINITION_NOT_INCLUDED, early)
