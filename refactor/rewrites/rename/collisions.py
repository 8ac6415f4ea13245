"""New names that would change the meaning of the code."""

from collections import defaultdict
from collections.abc import Iterator

from refactor.plan import Finding, Severity
from refactor.rewrites.mentions import Mention
from refactor.rewrites.rename.aliases import forwards_to
from refactor.rewrites.rename.survey import Fate, Survey
from refactor.syntax.directives import Macro
from refactor.syntax.keywords import KEYWORDS
from refactor.syntax.regions import Context


def find_collisions(survey: Survey) -> Iterator[Finding]:
    old_names = defaultdict(list)
    for old, new in survey.renamed.items():
        if old != new:
            old_names[new].append(old)
    for new, olds in old_names.items():
        if new in KEYWORDS or not new.isidentifier():
            yield _unusable_name(survey, olds[0], new)
        else:
            yield from _shared_name(survey, olds, new)
    yield from _captures(survey)


def _unusable_name(survey: Survey, old: str, new: str) -> Finding:
    mentions = [site.mention for site in survey.by_name[old] if site.fate is Fate.RENAMED]
    mentions.sort(key=lambda mention: not mention.is_definition)
    fault = "a keyword" if new in KEYWORDS else "no identifier"
    message = f"{old} would become '{new}', which is {fault}"
    advice = f"Choose another name, as in --rename {old}=ANOTHER_NAME."
    return survey.finding(Severity.ERROR, message, advice, mentions[:2])


def _shared_name(survey: Survey, olds: list[str], new: str) -> Iterator[Finding]:
    owners = [
        mentions[0]
        for old in olds
        if (mentions := survey.defined_with(old, Fate.RENAMED, Fate.OUT_OF_SCOPE, Fate.OBSTRUCTED))
    ]
    if not owners:
        return
    old = owners[0].name
    holders = survey.staying_definitions(new)
    for holder in holders:
        if (macro := holder.defined_macro) and _would_forward_to_itself(
            survey, holder, macro, olds
        ):
            yield Finding(
                Severity.ERROR,
                f"renaming {old} would leave {new} defined as itself",
                survey.place(holder),
                f"Delete this definition of {new}, then run again.",
                (survey.place(owners[0], f"{old} is defined here"),),
            )
            return
    # A name that only forwards to the old one is no second macro.
    holders = [
        holder
        for holder in holders
        if not ((macro := holder.defined_macro) and forwards_to(macro, old))
        or survey.defined_with(old, Fate.RENAMED)
    ]
    if new in survey.rule.allowed_collisions:
        return
    if others := owners[1:] + holders[:1]:
        yield Finding(
            Severity.ERROR,
            f"collision: {old} and {others[0].name} would both be named {new}",
            survey.place(owners[0]),
            f"Give one another name (--rename {others[0].name}=ANOTHER_NAME), "
            f"or accept the merge (--allow-collision {new}).",
            tuple(survey.place(other, f"{other.name} is defined here") for other in others),
        )
        return
    uses = [m for m in survey.staying(new) if m.context is Context.CODE and not _is_local(m)]
    if uses and survey.defined_with(old, Fate.RENAMED):
        message = f"{new} already appears in code, and will now mean the macro that was {old}"
        advice = f"If that is meant, pass --allow-collision {new}."
        yield survey.finding(Severity.WARNING, message, advice, uses)


def _is_local(mention: Mention) -> bool:
    macro = mention.enclosing_macro
    return bool(macro and mention.name in (macro.parameters or ()))


def _would_forward_to_itself(
    survey: Survey, holder: Mention, macro: Macro, olds: list[str]
) -> bool:
    is_edited = survey.project.can_edit(holder.path) and not holder.source.is_exempt(holder.start)
    return is_edited and any(forwards_to(macro, old) for old in olds)


def _captures(survey: Survey) -> Iterator[Finding]:
    """Find a name in a replacement list that would come to spell one of its parameters."""
    seen = set()
    for mention, _, fate in survey.sites:
        if fate is not Fate.RENAMED or mention.context is not Context.CODE:
            continue
        macro = mention.enclosing_macro
        if not macro or not macro.parameters or macro.name.start == mention.start:
            continue
        new = survey.renamer(mention.name)
        is_parameter = mention.name in macro.parameters
        rivals = [*macro.parameters, *(token.text for token in macro.body if is_parameter)]
        rival = next((r for r in rivals if r != mention.name and survey.renamer(r) == new), None)
        if rival and (key := (mention.path, macro.name.start, new)) not in seen:
            seen.add(key)
            parameter, captured = (mention.name, rival) if is_parameter else (rival, mention.name)
            yield Finding(
                Severity.ERROR,
                f"{captured} would be captured by the parameter {parameter} of "
                f"{macro.name.text}: both would be named {new}",
                survey.place(mention),
                "Rename the parameter first, or choose another new name.",
                (survey.project.place(mention.path, macro.name.end, "the parameter list is here"),),
            )
