"""Warns about mentions that were found and left, or changed with a doubt."""

import re
from collections import defaultdict
from collections.abc import Iterator

from refactor.plan import Finding, Severity
from refactor.rewrites.mentions import Mention
from refactor.rewrites.rename.survey import Fate, Survey, name_list
from refactor.syntax.regions import Context
from refactor.syntax.source import Source

_REASONS = {
    Fate.HISTORY: (
        "left {} in changelogs and patches, which record history",
        "Update a patch by hand if it is still applied.",
    ),
    Fate.PYTHON_NAME: (
        "left {} where it is a Python name",
        "Rename it by hand if it should follow the macro.",
    ),
    Fate.UNPARSED: (
        "left {} in Python that does not parse or nests too deeply",
        "Mend the file and run again, or edit it by hand.",
    ),
    Fate.FOREIGN: (
        "left {}: the project does not define it, and a header from outside the project may",
        "If it is yours, name it exactly in a --rename.",
    ),
}
_GENERATED = re.compile(rb"(?i)do not (?:edit|modify)|@generated|auto-?generated")
_BANNER_LINES = 30


def report_left_alone(survey: Survey) -> Iterator[Finding]:
    by_fate: dict[Fate, list[Mention]] = defaultdict(list)
    for site in survey.sites:
        if site.fate is not Fate.OUT_OF_SCOPE and survey.project.files.in_scope(site.mention.path):
            by_fate[site.fate].append(site.mention)
    for fate, (message, advice) in _REASONS.items():
        if mentions := by_fate.get(fate):
            yield survey.finding(
                Severity.WARNING, message.format(name_list(mentions)), advice, mentions
            )

    for mention in _first_in_each_file(by_fate[Fate.OBSTRUCTED]):
        yield survey.project.obstruction(mention.path, mention.start)

    changed = _first_in_each_file(by_fate[Fate.RENAMED])
    if generated := [mention for mention in changed if _is_generated(mention.source)]:
        message = "changed generated files, so that they still build"
        yield survey.finding(Severity.WARNING, message, "Update their generator too.", generated)

    if undefined := [
        next(s.mention for s in survey.by_name[name] if s.mention.context is Context.CODE)
        for name in survey.undefined_members()
    ]:
        message = f"renamed {name_list(undefined)}, which the project uses but does not define"
        name = undefined[0].name
        advice = f"If one comes from outside the project, keep it, as in --rename {name}={name}."
        yield survey.finding(Severity.WARNING, message, advice, undefined)


def _first_in_each_file(mentions: list[Mention]) -> list[Mention]:
    firsts: dict[str, Mention] = {}
    for mention in mentions:
        firsts.setdefault(mention.path, mention)
    return list(firsts.values())


def _is_generated(source: Source) -> bool:
    """A generator holds the same words, but in a string."""
    return any(
        source.data.count(b"\n", 0, marker.start()) < _BANNER_LINES
        and source.context_at(marker.start()) is not Context.STRING
        for marker in _GENERATED.finditer(source.data, 0, 3000)
    )
