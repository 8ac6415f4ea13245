"""Renames macros everywhere: collect every mention, look for reasons to refuse, then edit."""

import re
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
    project.shortlist(_clues(rule))
    survey = survey_project(project, rule)
    yield from find_collisions(survey)
    yield from find_separations(survey)
    yield from find_changes(survey)
    yield from report_left_alone(survey)
    yield from find_blind_spots(survey)


def _clues(rule: Rename) -> Iterator[str]:
    """Guess what the searches above look for, so that they share one reading of the project."""
    yield from ("##", "}_", "%s_")  # where a name may be put together
    for pattern in rule.patterns + (rule.move_aside.patterns if rule.move_aside else ()):
        prefix = pattern.old.partition("*")[0]
        for text in (pattern.needle, prefix, max(pattern.new.split("*"), key=len)):
            if word := re.search(r"[^_]+_?", text):
                yield from (word[0], word[0].lower(), word[0].upper(), word[0].title())
                yield word[0].rstrip("_") + ","
        if stem := prefix.rstrip("_"):
            yield stem
