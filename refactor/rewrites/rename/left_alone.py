"""Warns about occurrences that were found and left, or changed but may need more."""

from collections.abc import Iterator

from refactor.codes import FindingCode
from refactor.model.mentions import (
    is_cached_option,
    is_generated,
    may_be_generated_code,
    names_a_symbol,
)
from refactor.model.occurrences import Occurrence
from refactor.model.owners import outside_owners
from refactor.model.system_macros import is_read_by_system_headers
from refactor.plan import Finding, Severity
from refactor.rewrites.rename.occurrences import Disposition, Occurrences
from refactor.rewrites.shared.causes import DEFINITION_NOT_INCLUDED, Cause, name_list
from refactor.rewrites.shared.patterns import Pattern, Renamer
from refactor.syntax.regions import Context

_REASONS = {
    Disposition.HISTORY: (
        FindingCode.LEFT_IN_TEXT,
        "left {} in changelogs and patches, which record history",
        "Update a patch by hand if it is still applied.",
    ),
    Disposition.PYTHON_NAME: (
        FindingCode.LEFT_IN_TEXT,
        "left {} where it is a Python name",
        "Rename it by hand if it should follow the macro.",
    ),
    Disposition.UNPARSED: (
        FindingCode.LEFT_IN_TEXT,
        "left {} in Python that does not parse or nests too deeply",
        "Mend the file and run again, or edit it by hand.",
    ),
}
_IN_DOUBT = Cause(
    FindingCode.FOREIGN,
    "left {}, which the project does not define, and an outside header may",
    "Give each that is yours its own --rename.",
)
_NOT_OURS = _IN_DOUBT._replace(message="left {}: the toolchain, the system or CMake has that name")
_ONLY_TEXT = {
    Disposition.ENVIRONMENT: "left {} where it names an environment variable",
    Disposition.DATA: "left {}, which only strings and texts spell",
}


def report_left_alone(found: Occurrences) -> Iterator[Finding]:
    """Yield one finding for each reason that occurrences in PATH were left, or may need more."""
    by_disposition = {
        disposition: [o for o in found.having(disposition) if found.project.in_scope(o.path)]
        for disposition in Disposition
    }
    for disposition, (code, message, advice) in _REASONS.items():
        if occurrences := by_disposition.get(disposition):
            yield found.finding(
                Severity.WARNING, code, message.format(name_list(occurrences)), advice, occurrences
            )
    yield from _findings_for_uneditable_files(found, by_disposition[Disposition.OBSTRUCTED])
    yield from _effects_beyond_the_code(found, by_disposition[Disposition.RENAMED])
    for occurrence in by_disposition[Disposition.PASTED]:
        built = found.pasted_arguments[occurrence]
        message = f"left {occurrence.name} here, where it is pasted into {built} and not expanded"
        advice = f"If {built} should follow, rename it too."
        yield found.finding(
            Severity.WARNING, FindingCode.NOT_EXPANDED, message, advice, [occurrence]
        )
    if without_definition := [
        other for other in by_disposition[Disposition.DEFINITION_NOT_INCLUDED] if other.is_code
    ]:
        yield DEFINITION_NOT_INCLUDED.at(found.project, without_definition)
    if written := list(filter(may_be_generated_code, by_disposition[Disposition.WORD])):
        message = f"left {name_list(written)} as a plain word, in text that looks like code"
        advice = "Change it by hand where it is the macro."
        yield found.finding(Severity.WARNING, FindingCode.LEFT_IN_TEXT, message, advice, written)
    if found.project.is_whole:  # or the pre-commit hook would repeat these on every commit
        yield from _notes_on_rightly_left(found, by_disposition)
    yield from _report_foreign_names(found, by_disposition[Disposition.FOREIGN])
    yield from _warn_if_new_name_was_not_freed(found)


def _findings_for_uneditable_files(
    found: Occurrences, obstructed: list[Occurrence]
) -> Iterator[Finding]:
    """Name each file that cannot be edited. It is an error if its code would lose a macro."""
    for first in _first_in_each_file(obstructed):
        finding = found.project.obstruction(first.path, first.start)
        in_file = (occurrence for occurrence in obstructed if occurrence.path == first.path)
        is_stranded = not found.rule.keep_alias and any(
            use.is_code and found.defining(use.name, Disposition.RENAMED) for use in in_file
        )
        yield finding._replace(severity=Severity.ERROR) if is_stranded else finding


def _effects_beyond_the_code(found: Occurrences, renamed: list[Occurrence]) -> Iterator[Finding]:
    """Warn where a rename concerns a generator, a configured build or another library."""
    changed = _first_in_each_file(renamed)
    if generated := [occurrence for occurrence in changed if is_generated(occurrence.source)]:
        message = "changed generated files, so that they still build"
        yield found.finding(
            Severity.WARNING,
            FindingCode.GENERATED_FILE,
            message,
            "Update their generator too.",
            generated,
        )
    cached = filter(is_cached_option, renamed)
    if options := [option for option in cached if not found.can_alias(option.name)]:
        names = name_list(options)
        noun = "options" if "," in names else "option"
        message = f"renamed the build {noun} {names}, so a cached value is lost"
        advice = "Configure existing build folders again with the new name, or pass --keep-alias."
        yield found.finding(Severity.WARNING, FindingCode.OPTION_RENAMED, message, advice, options)
    if interfaces := list(filter(names_a_symbol, renamed)):
        message = f"renamed {name_list(interfaces)} where a symbol is looked up by it"
        advice = "If another's library has the symbol, keep it with a `pdrefactor: ignore` comment."
        yield found.finding(
            Severity.WARNING, FindingCode.INTERFACE_RENAMED, message, advice, interfaces
        )


def _notes_on_rightly_left(
    found: Occurrences, by_disposition: dict[Disposition, list[Occurrence]]
) -> Iterator[Finding]:
    """List what was rightly left, since it is not the macro or is part of an alias."""
    for disposition, code, why in (
        (Disposition.WORD, FindingCode.NOT_THE_MACRO, "as a plain word"),
        (Disposition.NAMESAKE, FindingCode.NOT_THE_MACRO, "where it is declared as something else"),
        (Disposition.BRIDGE, FindingCode.LEFT_IN_BRIDGE, "where it is tied to its new name"),
    ):
        if kept := by_disposition[disposition]:
            yield found.finding(Severity.NOTE, code, f"left {name_list(kept)} {why}", "", kept)
    for disposition, message in _ONLY_TEXT.items():
        if kept := by_disposition[disposition]:
            cause = Cause(
                FindingCode.STRING_LEFT, message, "To rename these too, pass --all-strings."
            )
            yield cause.at(found.project, kept, Severity.NOTE)


def _report_foreign_names(found: Occurrences, left: list[Occurrence]) -> Iterator[Finding]:
    """Report the occurrences that were left as someone else's.

    Only a name in code whose owner is not known is worth a warning. The others get a note.
    """
    project, names = found.project, {other.name for other in left}
    known = {*outside_owners(project, names), *filter(is_read_by_system_headers, names)}
    known |= {name for name in names if not any(other.is_code for other in found.of(name))}
    if doubtful := [other for other in left if other.name not in known]:
        yield _IN_DOUBT.at(project, doubtful)
    if project.is_whole and (sure := [other for other in left if other.name in known]):
        yield _NOT_OURS.at(project, sure, Severity.NOTE)


def _warn_if_new_name_was_not_freed(found: Occurrences) -> Iterator[Finding]:
    """Warn if a rule's `move-aside` renames did not apply, though the code seems to need them.

    They free a name for another macro, so without them two macros end up under one name. For
    `A=B`, they first rename the existing B to C, but only while the project defines A.
    """
    aside = found.rule.move_aside
    if (
        not aside
        or aside.while_defined not in found.renamed
        or aside.patterns[0] in found.renamer.patterns  # they did apply, since all or none do
    ):
        return
    # If C occurs anywhere, B was moved earlier. This renamer only finds C: `C_` is never written.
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
        yield found.finding(Severity.WARNING, FindingCode.NOT_MOVED_ASIDE, message, advice, uses)


def _first_in_each_file(occurrences: list[Occurrence]) -> list[Occurrence]:
    firsts: dict[str, Occurrence] = {}
    for occurrence in occurrences:
        firsts.setdefault(occurrence.path, occurrence)
    return list(firsts.values())
