"""Refuses a partial rename that would part a macro's uses from its definition."""

from collections.abc import Iterator

from refactor.codes import FindingCode
from refactor.model.mentions import is_filled_in_by_build
from refactor.model.occurrences import Occurrence
from refactor.plan import Finding, Severity
from refactor.rewrites.rename.occurrences import Disposition, Occurrences
from refactor.rewrites.rename.unrelated_macros import files_with_a_macro_of_their_own
from refactor.rewrites.shared.causes import name_list
from refactor.syntax.regions import Context

_LIVE = (Context.CODE, Context.STRING, Context.SCRIPT)


def find_names_split_by_path(found: Occurrences) -> Iterator[Finding]:
    """Yield an error for each name that PATH, or a file that cannot be edited, would split.

    Of a name's uses, `edited` change and `outside` do not. Of its definitions, `moving` change and
    `fixed` do not.
    """
    remaining: list[Occurrence] = []
    for old, new in found.renamed.items():
        edited, outside, moving, fixed = (
            [o for o in listed if o.context in _LIVE]
            for listed in (
                found.of(old, Disposition.RENAMED),
                found.of(old, Disposition.OUTSIDE_PATH),
                found.defining(old, Disposition.RENAMED),
                found.defining(old, Disposition.OUTSIDE_PATH, Disposition.OBSTRUCTED),
            )
        )
        if private := files_with_a_macro_of_their_own(found, old) if outside or fixed else set():
            edited, outside, moving, fixed = (
                [o for o in listed if o.path not in private]
                for listed in (edited, outside, moving, fixed)
            )
        # Uses alone may switch to a new name that is defined already.
        if fixed and edited and (moving or not found.staying_definitions(new)):
            why = found.project.obstacle(fixed[0].path) or "it lies outside PATH"
            yield Finding(
                Severity.ERROR,
                f"{old} would be renamed here, but not where it is defined: {why}",
                found.place(edited[0]),
                f"Rename {fixed[0].path} too. With --keep-alias, other folders can follow later.",
                (found.place(fixed[0], f"{old} is defined here"),),
                code=FindingCode.DEFINITION_STAYS,
            )
        elif (setters := [m for m in outside if m.context is Context.SCRIPT]) and (
            filled := [m for m in edited if is_filled_in_by_build(m)]
        ):
            yield Finding(
                Severity.ERROR,
                f"{old} would be renamed here, but not in the build files that set it",
                found.place(filled[0]),
                "Widen PATH: a build's variable cannot go through an alias.",
                tuple(found.place(use, f"{old} is used here") for use in setters),
                code=FindingCode.DEFINITION_STAYS,
            )
        elif moving and outside and not _has_alias(found, old, moving):
            can_alias = not found.rule.keep_alias and old not in found.renamed.values()
            yield Finding(
                Severity.ERROR,
                f"the definition of {old} would be renamed, but not its uses outside PATH",
                found.place(moving[0]),
                "Widen PATH, or pass --keep-alias."
                if can_alias
                else "Widen PATH: no alias can stand in for this definition.",
                tuple(found.place(use, f"{old} is used here") for use in outside),
                code=FindingCode.USES_STAY,
            )
        elif moving:
            remaining += outside
        elif (
            found.defining(old, Disposition.EXEMPT)
            and edited
            and not found.staying_definitions(new)
        ):
            message = f"this definition of {old} is exempt, but its uses become {new}"
            definitions = found.defining(old, Disposition.EXEMPT)
            yield found.finding(
                Severity.WARNING, FindingCode.NOT_DEFINED, message, f"Define {new}.", definitions
            )
    if remaining:
        message = f"outside PATH, {name_list(remaining)} will go through an alias"
        yield found.finding(
            Severity.NOTE,
            FindingCode.LEFT_IN_BRIDGE,
            message,
            "Rename the rest when it suits.",
            remaining,
        )


def _has_alias(found: Occurrences, old: str, moving: list[Occurrence]) -> bool:
    """Whether the old name has an alias, or will get one after the `moving` definitions."""
    # `moving` has the definitions that are renamed. Only a `#define` counts, and not a `-D` flag.
    will_write = found.can_alias(old) and all(occurrence.defined_macro for occurrence in moving)
    return will_write or bool(found.defining(old, Disposition.BRIDGE))
