"""Runs every check of a rename, and makes its edits."""

from collections.abc import Iterator

from refactor.model.project import Project
from refactor.plan import Finding
from refactor.rewrites.rename.aliases import is_aliased
from refactor.rewrites.rename.blind_spots import find_blind_spots
from refactor.rewrites.rename.changes import find_changes
from refactor.rewrites.rename.collisions import find_collisions
from refactor.rewrites.rename.foreign import ForeignNames
from refactor.rewrites.rename.left_alone import report_left_alone
from refactor.rewrites.rename.occurrences import Disposition
from refactor.rewrites.rename.options import Rename
from refactor.rewrites.rename.origins import find_undefined_or_taken_names
from refactor.rewrites.rename.selection import collect
from refactor.rewrites.rename.separations import find_names_split_by_path
from refactor.rewrites.rename.unrelated_macros import find_namesakes
from refactor.rewrites.shared.out_of_reach import find_out_of_reach


def find_all(project: Project, rule: Rename) -> Iterator[Finding]:
    """Yield all findings of a rename: its refusals, its changes, and what it left or may miss."""
    found = collect(project, rule)
    yield from find_collisions(found)
    yield from find_names_split_by_path(found)
    yield from find_undefined_or_taken_names(found)
    yield from ForeignNames(found).refuse_stand_ins()
    yield from find_namesakes(found)
    yield from find_changes(found)
    yield from report_left_alone(found)
    yield from find_blind_spots(found)
    # Last come the files that cannot be edited. A run on part of the project searches them only for
    # the names whose definitions it renames. The `going` names keep no alias.
    moving = {old for old in found.renamed if found.defining(old, Disposition.RENAMED)}
    wanted = found.renamer.match if project.is_whole else moving.__contains__
    needles = [pattern.needle for pattern in found.renamer.patterns]
    going = {old for old, new in found.renamed.items() if old != new and not is_aliased(found, old)}
    yield from find_out_of_reach(project, needles, wanted, going, found.renamer)
