"""Finds the files that got an old name while a verification ran, and that the plan lacks."""

from collections.abc import Collection, Iterator

from refactor.codes import FindingCode
from refactor.files.disk import Disk
from refactor.model.project import Project
from refactor.model.texts import Texts
from refactor.plan import Finding, Place, Plan, Severity
from refactor.settings.project import Settings
from refactor.syntax.languages import is_changelog_or_patch


def holders_of_old_names(settings: Settings, plan: Plan) -> dict[str, str]:
    """Map each file on disk that has a name which the plan takes away to one such name.

    Changelogs and patches do not count, since old names are meant to stay there.
    """
    names = {
        old for old, new in plan.renames.items() if old != new
    }  # a later rule may rename it back
    for finding in plan.having(Severity.CHANGE):
        if finding.code is FindingCode.DEFINITION_REMOVED:
            names.add(finding.subject)
    if not names:
        return {}
    # Read the whole root ("") afresh, to see the files as they are now.
    project = Project(Texts(Disk(settings.root, named=[""]), settings))
    found = project.macros.occurrences(names)
    return {other.path: other.name for other in found if not is_changelog_or_patch(other.path)}


def newcomers(settings: Settings, plan: Plan, earlier: Collection[str]) -> Iterator[Finding]:
    """Yield an error for each file that holds an old name now, and did not `earlier`."""
    for path, name in holders_of_old_names(settings, plan).items():
        if path not in earlier:
            yield Finding(
                Severity.ERROR,
                f"{name} appeared in {path} during verification",
                Place.of_line(path),
                "Run again, so that this file changes too.",
                rule="files",
                code=FindingCode.OUT_OF_REACH,
            )
