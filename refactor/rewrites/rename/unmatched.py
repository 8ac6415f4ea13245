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
    # A change's `renames` is the pair of an old name and its new one.
    renamed = {finding.renames[0] for finding in findings if finding.renames}
    renamer = Renamer(rule.patterns)
    # `fitting` gives only candidates: the families whose needle is somewhere in the name.
    applied = {
        pattern for name in renamed for pattern in renamer.fitting(name) if pattern.fits(name)
    }
    idle = [p for p in rule.patterns if p.old not in renamed and p not in applied]
    if not idle:
        return
    # These patterns match the new names.
    new_sides = {pattern: Pattern(pattern.new, pattern.new) for pattern in idle}
    needles = [pattern.needle for pattern in (*idle, *new_sides.values()) if pattern.needle]
    # `bool` accepts every word with a needle in it. A pattern that fits one did match, though all
    # its occurrences were left.
    words = {m.name for m in project.macros.matching(needles, bool, project.scope)}
    idle = [pattern for pattern in idle if not any(map(pattern.fits, words))]
    is_whole = project.is_whole
    defined = cache(partial(_defined_names, project))
    suggestions_left = _MOST_SUGGESTIONS
    for pattern in idle:
        message = f"{pattern.old} matches nothing{'' if is_whole else ' in PATH'}"
        new_names = set(filter(new_sides[pattern].fits, words))
        is_done = bool(new_names)
        if is_done:
            message += f"; {pattern.new} is already in use"
        has_done_its_job = is_done and is_from_rule_file
        suggestion = None
        if suggestions_left and not has_done_its_job:
            suggestions_left -= 1
            suggestion = _nearest_known_name(pattern, defined() - new_names)
        advice = f"Did you mean {suggestion}?" if suggestion else ""
        severity = Severity.WARNING if is_whole and not is_done else Severity.NOTE
        yield Finding(severity, message, advice=advice, code=FindingCode.NO_MATCH)


def _defined_names(project: Project) -> set[str]:
    return {definition.name for definition in project.macros.all_definitions(project.scope)}


def _nearest_known_name(pattern: Pattern, names: set[str]) -> str | None:
    """Find the known name, or for a family the known prefix, that is nearest to a pattern."""
    if pattern.old.endswith("*"):
        names = {name[: cut.end()] + "*" for name in names for cut in re.finditer("_", name)}
    return likeliest_spelling(pattern.old, names)
