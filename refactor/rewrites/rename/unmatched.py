"""Says when a rename matches nothing, and what may have been meant."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

from refactor.codes import FindingCode
from refactor.errors import likeliest_spelling
from refactor.model.project import Project
from refactor.plan import Finding, Severity
from refactor.rewrites.rename.options import Rename
from refactor.rewrites.shared.patterns import Pattern, Renamer

_MOST_SUGGESTIONS = 10  # each is a comparison with every macro of the project


def find_unmatched(
    project: Project, rule: Rename, findings: Sequence[Finding], *, is_from_rule_file: bool
) -> Iterator[Finding]:
    """Name each pattern that changed nothing, with a near name that may have been meant.

    It is only a note if the new name is already in use. A rule from a file then gets no suggestion.
    """
    if not (idle := _patterns_without_changes(rule, findings)):
        return
    matching_new_names = {pattern: Pattern(pattern.new, pattern.new) for pattern in idle}
    needles = [p.needle for p in (*idle, *matching_new_names.values()) if p.needle]
    words = {m.name for m in project.macros.matching(needles, lambda _: True, project.scope)}
    defined = cache(partial(_defined_names, project))
    suggestions_left = _MOST_SUGGESTIONS
    for pattern in idle:
        if any(map(pattern.fits, words)):
            continue  # it did match, though all its occurrences were left
        new_names = set(filter(matching_new_names[pattern].fits, words))
        message = f"{pattern.old} matches nothing{'' if project.is_whole else ' in PATH'}"
        if new_names:
            message += f"; {pattern.new} is already in use"
        suggestion = None
        if suggestions_left and not (new_names and is_from_rule_file):
            suggestions_left -= 1
            suggestion = _nearest_known_name(pattern, defined() - new_names)
        advice = f"Did you mean {suggestion}?" if suggestion else ""
        severity = Severity.WARNING if project.is_whole and not new_names else Severity.NOTE
        yield Finding(severity, message, advice=advice, code=FindingCode.NO_MATCH)


def _patterns_without_changes(rule: Rename, findings: Sequence[Finding]) -> list[Pattern]:
    """List a rule's patterns that fit none of the names which its findings rename."""
    old_names = {old for old, _ in (finding.renames for finding in findings if finding.renames)}
    renamer = Renamer(rule.patterns)
    # `fitting` gives only candidates: the families whose needle is somewhere in the name.
    applied = {p for name in old_names for p in renamer.fitting(name) if p.fits(name)}
    return [p for p in rule.patterns if p.old not in old_names and p not in applied]


def _defined_names(project: Project) -> set[str]:
    return {definition.name for definition in project.macros.all_definitions(project.scope)}


def _nearest_known_name(pattern: Pattern, names: set[str]) -> str | None:
    """Find the known name, or for a family the known prefix, that is nearest to a pattern."""
    if pattern.old.endswith("*"):
        names = {name[: cut.end()] + "*" for name in names for cut in re.finditer("_", name)}
    return likeliest_spelling(pattern.old, names)
