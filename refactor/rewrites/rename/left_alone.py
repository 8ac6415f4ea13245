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
_CMAKE_COMMAND = re.compile(rb"(?i)(?:(?P<option>option)|\bset)[ \t]*\(\s*\Z")
_CACHED = re.compile(rb"[^()]{0,400}\sCACHE\s+(?!INTERNAL)\w")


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

    if options := [mention for mention in by_fate[Fate.RENAMED] if _is_build_option(mention)]:
        message = f"renamed the build option {name_list(options)}, so a cached value is lost"
        advice = "Configure existing build folders again, with the new name."
        yield survey.finding(Severity.WARNING, message, advice, options)

    for mention in {m.path: m for m in by_fate[Fate.EXEMPT]}.values():  # the last of each file
        start = mention.source.unclosed_off
        if start is not None and start <= mention.start:
            message = "this `pdrefactor: off` is never closed, so old names below it were left"
            advice = "End it with `pdrefactor: on`, on the last line if need be."
            yield survey.project.warning(mention.path, start, message, advice)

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


def _is_build_option(mention: Mention) -> bool:
    if mention.context is not Context.SCRIPT:
        return False
    command = _CMAKE_COMMAND.search(mention.source.data, max(0, mention.start - 60), mention.start)
    return bool(command and (command["option"] or _CACHED.match(mention.source.data, mention.end)))


def _is_generated(source: Source) -> bool:
    """A generator holds the same words, but in a string."""
    return any(
        source.data.count(b"\n", 0, marker.start()) < _BANNER_LINES
        and source.context_at(marker.start()) is not Context.STRING
        for marker in _GENERATED.finditer(source.data, 0, 3000)
    )
