"""Refuses a partial rename that would part a macro's uses from its definition."""

from collections.abc import Iterator

from refactor.plan import Finding, Severity
from refactor.rewrites.mentions import Mention
from refactor.rewrites.rename.survey import Fate, Survey, name_list
from refactor.syntax.languages import is_template
from refactor.syntax.regions import Context

_LIVE = (Context.CODE, Context.STRING, Context.SCRIPT)


def find_separations(survey: Survey) -> Iterator[Finding]:
    remaining: list[Mention] = []
    for old, new in survey.renamed.items():
        sites = [site for site in survey.by_name[old] if site.mention.context in _LIVE]
        edited = [site.mention for site in sites if site.fate is Fate.RENAMED]
        outside = [site.mention for site in sites if site.fate is Fate.OUT_OF_SCOPE]
        moving = survey.defined_with(old, Fate.RENAMED)
        fixed = survey.defined_with(old, Fate.OUT_OF_SCOPE, Fate.OBSTRUCTED)
        if fixed and edited and (moving or not survey.staying_definitions(new)):
            why = survey.project.files.obstacle(fixed[0].path) or "it lies outside PATH"
            yield Finding(
                Severity.ERROR,
                f"{old} would be renamed here, but not where it is defined: {why}",
                survey.place(edited[0]),
                f"Rename {fixed[0].path} too. With --keep-alias, other folders can follow later.",
                (survey.place(fixed[0], f"{old} is defined here"),),
            )
        elif (filled := [m for m in edited if _is_filled_in_by_build(m)]) and (
            setters := [m for m in outside if m.context is Context.SCRIPT]
        ):
            yield Finding(
                Severity.ERROR,
                f"{old} would be renamed here, but not in the build files that set it",
                survey.place(filled[0]),
                "Widen PATH: a build's variable cannot go through an alias.",
                tuple(survey.place(use, f"{old} is used here") for use in setters),
            )
        elif moving and outside and not _has_alias(survey, old, moving):
            can_alias = not survey.rule.keep_alias and old not in survey.renamed.values()
            yield Finding(
                Severity.ERROR,
                f"the definition of {old} would be renamed, but not its uses outside PATH",
                survey.place(moving[0]),
                "Widen PATH, or pass --keep-alias."
                if can_alias
                else "Widen PATH: no alias can stand in for this definition.",
                tuple(survey.place(use, f"{old} is used here") for use in outside),
            )
        elif moving:
            remaining += outside
        elif (
            survey.defined_with(old, Fate.EXEMPT) and edited and not survey.staying_definitions(new)
        ):
            message = f"this definition of {old} is exempt, but its uses become {new}"
            definitions = survey.defined_with(old, Fate.EXEMPT)
            yield survey.finding(Severity.WARNING, message, f"Define {new}.", definitions)
    if remaining:
        message = f"outside PATH, {name_list(remaining)} will go through an alias"
        yield survey.finding(Severity.NOTE, message, "Rename the rest when it suits.", remaining)


def _has_alias(survey: Survey, old: str, moving: list[Mention]) -> bool:
    will_write = survey.can_alias(old) and all(mention.defined_macro for mention in moving)
    return will_write or bool(survey.defined_with(old, Fate.ALIAS))


def _is_filled_in_by_build(mention: Mention) -> bool:
    before = mention.source.data[max(0, mention.start - 2) : mention.start]
    return is_template(mention.path) and (
        before.endswith((b"@", b"${")) or mention.keyword.startswith("cmakedefine")
    )
