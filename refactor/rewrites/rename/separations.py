"""Refuses a partial rename that would part a macro's uses from its definition."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from refactor.codes import FindingCode
from refactor.model.mentions import is_filled_in_by_build
from refactor.model.occurrences import Occurrence
from refactor.plan import Finding, Severity
from refactor.rewrites.rename.occurrences import Disposition, Occurrences
from refactor.rewrites.rename.unrelated_macros import files_with_a_macro_of_their_own
from refactor.rewrites.shared.causes import name_list
from refactor.syntax.regions import Context

_LIVE = (Context.CODE, Context.STRING, Context.SCRIPT)


class _Split(NamedTuple):
    """One old name's uses and definitions, by whether this run changes them."""

    edited_uses: list[Occurrence]
    outside_uses: list[Occurrence]  # outside PATH
    edited_definitions: list[Occurrence]
    fixed_definitions: list[Occurrence]  # outside PATH, or in a file that cannot be edited


def find_names_split_by_path(found: Occurrences) -> Iterator[Finding]:
    """Yield an error for each name that PATH, or a file that cannot be edited, would split."""
    aliased_uses: list[Occurrence] = []
    for old in found.renamed:
        split = _split_of(found, old)
        error = (
            _error_if_definition_stays(found, old, split)
            or _error_if_build_variable_stays(found, old, split)
            or _error_if_uses_stay(found, old, split)
        )
        if error:
            yield error
        elif split.edited_definitions:
            aliased_uses += split.outside_uses
        elif split.edited_uses:
            yield from _warn_if_definition_is_exempt(found, old)
    if aliased_uses:
        message = f"outside PATH, {name_list(aliased_uses)} will go through an alias"
        advice = "Rename the rest when it suits."
        yield found.finding(
            Severity.NOTE, FindingCode.LEFT_IN_BRIDGE, message, advice, aliased_uses
        )


def _split_of(found: Occurrences, old: str) -> _Split:
    """Sort a name's occurrences that a build reads, without those of a file's private macro."""

    def read_by_a_build(occurrences: Iterable[Occurrence]) -> list[Occurrence]:
        return [occurrence for occurrence in occurrences if occurrence.context in _LIVE]

    split = _Split(
        read_by_a_build(found.of(old, Disposition.RENAMED)),
        read_by_a_build(found.of(old, Disposition.OUTSIDE_PATH)),
        read_by_a_build(found.defining(old, Disposition.RENAMED)),
        read_by_a_build(found.defining(old, Disposition.OUTSIDE_PATH, Disposition.OBSTRUCTED)),
    )
    if not (split.outside_uses or split.fixed_definitions):
        return split
    private = files_with_a_macro_of_their_own(found, old)
    return _Split(*([o for o in group if o.path not in private] for group in split))


def _error_if_definition_stays(found: Occurrences, old: str, split: _Split) -> Finding | None:
    """Refuse to rename the uses of a macro that has a definition which cannot follow."""
    if not (split.fixed_definitions and split.edited_uses):
        return None
    # Uses alone may switch to a new name that is defined already.
    if not split.edited_definitions and found.staying_definitions(found.renamed[old]):
        return None
    definition = split.fixed_definitions[0]
    why = found.project.obstacle(definition.path) or "it lies outside PATH"
    return Finding(
        Severity.ERROR,
        f"{old} would be renamed here, but not where it is defined: {why}",
        found.place(split.edited_uses[0]),
        f"Rename {definition.path} too. With --keep-alias, other folders can follow later.",
        (found.place(definition, f"{old} is defined here"),),
        code=FindingCode.DEFINITION_STAYS,
    )


def _error_if_build_variable_stays(found: Occurrences, old: str, split: _Split) -> Finding | None:
    """Refuse to rename a `#cmakedefine` or its like, if a build file outside PATH sets it."""
    setters = [use for use in split.outside_uses if use.context is Context.SCRIPT]
    filled = next(filter(is_filled_in_by_build, split.edited_uses), None) if setters else None
    if not filled:
        return None
    return Finding(
        Severity.ERROR,
        f"{old} would be renamed here, but not in the build files that set it",
        found.place(filled),
        "Widen PATH: a build's variable cannot go through an alias.",
        tuple(found.place(use, f"{old} is used here") for use in setters),
        code=FindingCode.DEFINITION_STAYS,
    )


def _error_if_uses_stay(found: Occurrences, old: str, split: _Split) -> Finding | None:
    """Refuse to rename a definition that has uses outside PATH, unless an alias serves those."""
    definitions = split.edited_definitions
    if not (definitions and split.outside_uses) or _has_alias(found, old, definitions):
        return None
    if found.rule.keep_alias or old in found.renamed.values():
        advice = "Widen PATH: no alias can stand in for this definition."
    else:
        advice = "Widen PATH, or pass --keep-alias."
    return Finding(
        Severity.ERROR,
        f"the definition of {old} would be renamed, but not its uses outside PATH",
        found.place(definitions[0]),
        advice,
        tuple(found.place(use, f"{old} is used here") for use in split.outside_uses),
        code=FindingCode.USES_STAY,
    )


def _warn_if_definition_is_exempt(found: Occurrences, old: str) -> Iterator[Finding]:
    """Warn if a comment keeps a renamed macro's definition, and nothing defines the new name."""
    new, exempt = found.renamed[old], found.defining(old, Disposition.EXEMPT)
    if exempt and not found.staying_definitions(new):
        message = f"this definition of {old} is exempt, but its uses become {new}"
        advice = f"Define {new}."
        yield found.finding(Severity.WARNING, FindingCode.NOT_DEFINED, message, advice, exempt)


def _has_alias(found: Occurrences, old: str, moving: list[Occurrence]) -> bool:
    """Whether the old name has an alias, or will get one after the `moving` definitions."""
    # `moving` has the definitions that are renamed. Only a `#define` counts, and not a `-D` flag.
    will_write = found.can_alias(old) and all(occurrence.defined_macro for occurrence in moving)
    return will_write or bool(found.defining(old, Disposition.BRIDGE))
