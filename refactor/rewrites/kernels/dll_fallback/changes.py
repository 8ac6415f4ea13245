"""Puts the three parts together, or says why none is made."""

from collections.abc import Iterator

from refactor.codes import FindingCode
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.plan import Finding
from refactor.rewrites.kernels.dll_fallback.definitions import define_numbers_of_version
from refactor.rewrites.kernels.dll_fallback.loaders import find_loader_changes
from refactor.rewrites.kernels.dll_fallback.names import list_candidates, read_dll_name
from refactor.rewrites.kernels.dll_fallback.options import DllFallback
from refactor.rewrites.left import Left
from refactor.syntax.languages import is_changelog_or_patch
from refactor.syntax.regions import Context

_NOT_READ_BY_BUILDS = (Context.COMMENT, Context.PROSE, Context.FILE_NAME)


def find(project: Project, rule: DllFallback) -> Iterator[Finding]:
    """Yield all the fallback's changes as one group, or else one warning with the cause."""
    occurrences = [
        occurrence
        for occurrence in project.macros.occurrences(rule.versions)
        if occurrence.context not in _NOT_READ_BY_BUILDS
        and not is_changelog_or_patch(occurrence.path)
    ]
    try:
        changes = _all_changes(project, rule, occurrences)
    except Left as refusal:
        if not all(occurrence.source.is_exempt(occurrence.start) for occurrence in occurrences):
            message = f"made none of the DLL fallback's changes: {refusal}"
            yield project.warning(
                FindingCode.NO_FALLBACK, refusal.path, refusal.offset, message, refusal.advice
            )
        return
    yield from (change._replace(group="all") for change in changes)


def _all_changes(
    project: Project, rule: DllFallback, occurrences: list[Occurrence]
) -> list[Finding]:
    """Give the changes to DLL names, to the version's definitions and to the loaders.

    `"lib" VERSION ".dll"` becomes `"lib" MAJOR MINOR ".dll;lib" MAJOR ".dll"`, the build defines
    MAJOR and MINOR in place of VERSION, and each loader tries the names in turn. These only work
    together, so it raises Left if any one cannot be made.
    """
    definitions = [occurrence for occurrence in occurrences if occurrence.is_definition]
    uses = [occurrence for occurrence in occurrences if not occurrence.is_definition]
    names = [(use, read_dll_name(use)) for use in uses if use.role is not Role.TESTED]
    if not names:
        return []
    changes = [list_candidates(project, use, name, rule.versions[use.name]) for use, name in names]
    # The build will no longer define the version macro, so no `#if` may test it.
    if test := next((use for use in uses if use.role is Role.TESTED), None):
        raise Left.at(test.path, test.start, f"this test of {test.name} would turn false")
    for definition in definitions:
        changes.append(
            define_numbers_of_version(project, definition, rule.versions[definition.name])
        )
    _check_numbers_are_defined_once(project, rule, uses, {found.name for found in definitions})
    # With one candidate the string still names one DLL, which any loader can take.
    if with_fallbacks := [use for use in uses if len(rule.versions[use.name]) > 1]:
        changes += find_loader_changes(project, rule, with_fallbacks)
    _check_all_can_be_made(project, changes, occurrences)
    return changes


def _check_all_can_be_made(
    project: Project, changes: list[Finding], occurrences: list[Occurrence]
) -> None:
    """Raise Left if a change is to a file that cannot be edited, or a version's use is exempt."""
    for edit in (edit for change in changes for edit in change.edits):
        if not project.can_edit(edit.path):
            reason = project.obstacle(edit.path) or "it lies outside PATH"
            advice = "Run on the whole project, with no merge under way."
            raise Left.at(edit.path, edit.start, f"this file needs a change, but {reason}", advice)
    for use in occurrences:
        if use.source.is_exempt(use.start):
            raise Left.at(use.path, use.start, "this line is exempt, and would be left behind")


def _check_numbers_are_defined_once(
    project: Project, rule: DllFallback, uses: list[Occurrence], split: set[str]
) -> None:
    """Raise Left unless each macro for one of a version's numbers ends up defined exactly once.

    `split` are the versions whose definitions this run splits into those macros. For any other
    version, the project must define them already.
    """
    # The first of a version's candidates lists all its parts, such as MAJOR and MINOR.
    parts = {part for use in uses for part in rule.versions[use.name][0]}
    found = project.macros.occurrences(parts)
    existing = {occurrence.name: occurrence for occurrence in found if occurrence.is_definition}
    for use in uses:
        for part in rule.versions[use.name][0]:
            if use.name in split and part in existing:
                raise Left.at(
                    existing[part].path, existing[part].start, f"{part} is already defined here"
                )
            if use.name not in split and part not in existing:
                raise Left.at(
                    use.path, use.start, f"the project has no definition of {use.name} to split"
                )
