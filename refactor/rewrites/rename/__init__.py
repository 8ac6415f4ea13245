"""Renames macros everywhere: collect every mention, look for reasons to refuse, then edit."""

from collections.abc import Iterator

from refactor.plan import Finding
from refactor.project import Project
from refactor.rewrites.rename.blind_spots import find_blind_spots
from refactor.rewrites.rename.changes import find_changes
from refactor.rewrites.rename.collisions import find_collisions
from refactor.rewrites.rename.left_alone import report_left_alone
from refactor.rewrites.rename.staging import find_separations
from refactor.rewrites.rename.survey import survey_project
from refactor.settings.rules import Rename


def find(project: Project, rule: Rename) -> Iterator[Finding]:
    survey = survey_project(project, rule)
    yield from find_collisions(survey)
    yield from find_separations(survey)
    yield from find_changes(survey)
    yield from report_left_alone(survey)
    yield from find_blind_spots(survey)
