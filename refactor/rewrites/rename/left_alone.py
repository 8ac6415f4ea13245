"""Warns about occurrences that were found and left, or changed but may need more."""

import re
from collections.abc import Iterator

from refactor.model.occurrences import Occurrence
from refactor.plan import Finding, Severity
from refactor.rewrites.folding import name_list
from refactor.rewrites.patterns import Pattern, Renamer
from refactor.rewrites.rename.aliases import cached_option
from refactor.rewrites.rename.occurrences import Disposition, Occurrences
from refactor.rewrites.words import may_be_generated_code
from refactor.syntax.regions import Context
from refactor.syntax.source import Source

_REASONS = {
    Disposition.HISTORY: (
        "left {} in changelogs and patches, which record history",
        "Update a patch by hand if it is still applied.",
    ),
    Disposition.PYTHON_NAME: (
        "left {} where it is a Python name",
        "Rename it by hand if it should follow the macro.",
    ),
    Disposition.UNPARSED: (
        "left {} in Python that does not parse or nests too deeply",
        "Mend the file and run again, or edit it by hand.",
    ),
    Disposition.FOREIGN: (
        "left {}: the project does not define it, and a header from outside the project may",
        "If it is yours, name it exactly in a --rename.",
    ),
}
_GENERATED = re.compile(rb"do not (?:edit|modify)|@generated|auto-?generated")  # in lower case
_BANNER_LINES = 30
_NAMES_AN_INTERFACE = re.compile(
    rb"(?i)(?:(?:\w*env\w*|environ\.\w+)\s*[(\[]|(?:dlsym|GetProcAddress|_dupenv_s)\s*\([^;\"]*,)"
    rb"\s*(?:TEXT\(|_T\(|L)?[\"']\Z|\bENV\{\Z"
)


def report_left_alone(found: Occurrences) -> Iterator[Finding]:
    by_disposition = {
        disposition: [o for o in found.having(disposition) if found.project.in_scope(o.path)]
        for disposition in Disposition
    }
    for disposition, (message, advice) in _REASONS.items():
        if occurrences := by_disposition.get(disposition):
            yield found.finding(
                Severity.WARNING, message.format(name_list(occurrences)), advice, occurrences
            )

    for occurrence in _first_in_each_file(by_disposition[Disposition.OBSTRUCTED]):
        yield found.project.obstruction(occurrence.path, occurrence.start)

    changed = _first_in_each_file(by_disposition[Disposition.RENAMED])
    if generated := [occurrence for occurrence in changed if _is_generated(occurrence.source)]:
        message = "changed generated files, so that they still build"
        yield found.finding(Severity.WARNING, message, "Update their generator too.", generated)

    cached = [other for other in by_disposition[Disposition.RENAMED] if cached_option(other)]
    if options := [option for option in cached if not found.can_alias(option.name)]:
        message = f"renamed the build option {name_list(options)}, so a cached value is lost"
        advice = "Configure existing build folders again with the new name, or pass --keep-alias."
        yield found.finding(Severity.WARNING, message, advice, options)

    for occurrence in {
        m.path: m for m in by_disposition[Disposition.EXEMPT]
    }.values():  # the last of each file
        start = occurrence.source.unclosed_off
        if start is not None and start <= occurrence.start:
            message = "this `pdrefactor: off` is never closed, so old names below it were left"
            advice = "End it with `pdrefactor: on`, on the last line if need be."
            yield found.project.warning(occurrence.path, start, message, advice)

    if interfaces := list(filter(_names_an_interface, by_disposition[Disposition.RENAMED])):
        message = (
            f"renamed {name_list(interfaces)} where it names an environment variable or a symbol, "
            "which others set or look up"
        )
        advice = "Tell them, or keep it with a `pdrefactor: ignore` comment."
        yield found.finding(Severity.WARNING, message, advice, interfaces)

    for occurrence, built, is_left in dict.fromkeys(found.pasted_arguments):
        if found.project.in_scope(occurrence.path) and not occurrence.source.is_exempt(
            occurrence.start
        ):
            message = (
                f"{'left' if is_left else 'renamed'} {occurrence.name} here, where it is pasted "
                f"into {built} and not expanded"
            )
            advice = f"If {built} should follow, rename it too."
            yield found.finding(Severity.WARNING, message, advice, [occurrence])

    words = by_disposition[Disposition.WORD]
    if written := list(filter(may_be_generated_code, words)):
        message = f"left {name_list(written)} as a plain word, in text that looks like code"
        advice = "Change it by hand where it is the macro."
        yield found.finding(Severity.WARNING, message, advice, written)
    if found.project.is_whole:  # the hook meets these on every commit
        for kept, why in (
            (words, "as a plain word"),
            (by_disposition[Disposition.BRIDGE], "where it is tied to its new name"),
        ):
            if kept:
                yield found.finding(Severity.NOTE, f"left {name_list(kept)} {why}", "", kept)

    yield from _unmoved(found)


def _unmoved(found: Occurrences) -> Iterator[Finding]:
    """Without the move, a tree that has not had it ends up with two macros under one name."""
    aside = found.rule.move_aside
    if (
        not aside
        or aside.while_defined not in found.renamed
        or aside.patterns[0] in found.renamer.patterns
    ):
        return
    moved = Renamer(Pattern(pattern.new, pattern.new + "_") for pattern in aside.patterns)
    if any(found.project.macros.matching([p.needle for p in moved.patterns], moved.match)):
        return
    holders = found.staying(found.renamed[aside.while_defined])
    if uses := [holder for holder in holders if holder.context is Context.CODE]:
        message = (
            f"{uses[0].name} was not moved aside, since no definition of {aside.while_defined} is "
            "renamed here, but the tree looks unmigrated"
        )
        advice = (
            "Where it has its old meaning, first rename it to "
            f"{Renamer(aside.patterns)(uses[0].name)}."
        )
        yield found.finding(Severity.WARNING, message, advice, uses)


def _names_an_interface(occurrence: Occurrence) -> bool:
    if occurrence.context not in (Context.STRING, Context.SCRIPT):
        return False
    before = occurrence.source.data[max(0, occurrence.start - 80) : occurrence.start]
    return before.endswith((b'"', b"'", b"{")) and bool(_NAMES_AN_INTERFACE.search(before))


def _first_in_each_file(occurrences: list[Occurrence]) -> list[Occurrence]:
    firsts: dict[str, Occurrence] = {}
    for occurrence in occurrences:
        firsts.setdefault(occurrence.path, occurrence)
    return list(firsts.values())


def _is_generated(source: Source) -> bool:
    """A generator holds the same words, but in a string."""
    head = source.data[:3000].lower()
    return (b"do not " in head or b"generated" in head) and any(
        source.data.count(b"\n", 0, marker.start()) < _BANNER_LINES
        and source.context_at(marker.start()) is not Context.STRING
        for marker in _GENERATED.finditer(head)
    )
