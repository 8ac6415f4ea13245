"""New names that would change the meaning of the code."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, combinations, product

from refactor.codes import FindingCode
from refactor.model.mentions import cmake_variable, is_filled_in_by_build
from refactor.model.occurrences import Occurrence
from refactor.plan import Finding, Severity
from refactor.rewrites.rename.bridges import forwards_to
from refactor.rewrites.rename.occurrences import Disposition, Occurrences
from refactor.rewrites.rename.unrelated_macros import files_with_a_macro_of_their_own
from refactor.syntax.preprocessor.directives import Macro
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.regions import Context


def find_collisions(found: Occurrences) -> Iterator[Finding]:
    """Report each new name that is a keyword, is taken, or would be captured by a parameter."""
    old_names = defaultdict(list)
    for old, new in found.renamed.items():
        if old != new:
            old_names[new].append(old)
    for new, olds in old_names.items():
        if new in KEYWORDS or not new.isidentifier():
            yield _unusable_name(found, olds[0], new)
        else:
            yield from _shared_name(found, olds, new)
        yield from _shared_variable(found, olds[0], new)
    yield from _captures_by_parameters(found)


def _unusable_name(found: Occurrences, old: str, new: str) -> Finding:
    """Make the error for a new name that is a keyword, or no identifier."""
    occurrences = found.of(old, Disposition.RENAMED)
    occurrences.sort(key=lambda occurrence: not occurrence.is_definition)
    fault = "a keyword" if new in KEYWORDS else "no identifier"
    message = f"{old} would become '{new}', which is {fault}"
    advice = f"Choose another name, as in --rename {old}=ANOTHER_NAME."
    # Two places, with definitions first, are enough to show which name is meant.
    return found.finding(Severity.ERROR, FindingCode.BAD_NAME, message, advice, occurrences[:2])


def _shared_name(found: Occurrences, olds: list[str], new: str) -> Iterator[Finding]:
    """Yield an error if several macros would get the name `new`, or one that stays has it.

    Owners define one of `olds`, and holders already define `new`.
    """
    owners = [owner for old in olds for owner in _definitions_to_be_renamed(found, old)]
    if not owners:
        return
    old = owners[0].name
    staying = [
        o for o in found.staying(new) if not any(found.is_in_bridge(name, o) for name in olds)
    ]
    holders = [other for other in staying if other.is_definition]
    if error := _error_if_defined_as_itself(found, olds, owners[0], holders):
        yield error
        return
    if new in found.rule.allowed_collisions:
        return
    # A name that only forwards to the old one is no second macro, until the old one's definition
    # takes that name too.
    if not found.defining(old, Disposition.RENAMED):
        holders = [holder for holder in holders if not _only_forwards(holder, old)]
    if error := _error_if_definitions_meet(found, new, owners, holders):
        yield error
        return
    # In a file that defines the new name, that word is a macro already.
    defining_files = {holder.path for holder in holders}
    yield from _captured_uses(
        found, old, owners, [o for o in staying if o.path not in defining_files]
    )


def _definitions_to_be_renamed(found: Occurrences, old: str) -> list[Occurrence]:
    """List the definitions of an old name that get the new one, in this run or in a later one."""
    now_or_later = (Disposition.RENAMED, Disposition.OUTSIDE_PATH, Disposition.OBSTRUCTED)
    # A macro that is private to a file outside PATH keeps its name, so it cannot collide.
    return list(_without_unselected_private_ones(found, old, found.defining(old, *now_or_later)))


def _only_forwards(definition: Occurrence, name: str) -> bool:
    """Whether a place is a `#define` that stands for nothing but another `name`."""
    return definition.defined_macro is not None and forwards_to(definition.defined_macro, name)


def _error_if_defined_as_itself(
    found: Occurrences, olds: list[str], owner: Occurrence, holders: list[Occurrence]
) -> Finding | None:
    """Refuse if one of the `holders` is a `#define NEW OLD`, which would become `NEW NEW`."""
    for holder in holders:
        if (macro := holder.defined_macro) and _would_forward_to_itself(found, holder, macro, olds):
            return Finding(
                Severity.ERROR,
                f"renaming {owner.name} would leave {holder.name} defined as itself",
                found.place(holder),
                f"Delete this definition of {holder.name}, then run again.",
                (found.place(owner, f"{owner.name} is defined here"),),
                code=FindingCode.SELF_DEFINITION,
            )
    return None


def _error_if_definitions_meet(
    found: Occurrences, new: str, owners: list[Occurrence], holders: list[Occurrence]
) -> Finding | None:
    """Refuse if one file can see two definitions that have different names, and would share one.

    `owners` are to be renamed to `new`, and `holders` have that name already.
    """
    pairs: Iterable[tuple[Occurrence, Occurrence]] = product(owners, holders)
    if len({owner.name for owner in owners}) > 1:
        merged = ((one, other) for one, other in combinations(owners, 2) if one.name != other.name)
        pairs = chain(merged, pairs)
    may_meet = found.project.bindings.may_meet
    for owner, other in pairs:
        if owner.definition and other.definition and may_meet(owner.definition, other.definition):
            return Finding(
                Severity.ERROR,
                f"collision: {owner.name} and {other.name} would both be named {new}",
                found.place(owner),
                f"Give one another name (--rename {other.name}=ANOTHER_NAME), "
                f"or accept the merge (--allow-collision {new}).",
                (found.place(other, f"{other.name} is defined here"),),
                code=FindingCode.COLLISION,
                subject=new,
            )
    return None


def _without_unselected_private_ones(
    found: Occurrences, old: str, definitions: list[Occurrence]
) -> list[Occurrence]:
    """Drop the definitions that are private to a file outside PATH, as those keep their name."""
    outside = [other for other in definitions if not found.project.in_scope(other.path)]
    private = files_with_a_macro_of_their_own(found, old) if outside else set()
    return [other for other in definitions if other not in outside or other.path not in private]


def _captured_uses(
    found: Occurrences, old: str, owners: list[Occurrence], staying: list[Occurrence]
) -> Iterator[Finding]:
    """Warn where code already has the new name as a word, which the macro would now replace.

    `owners` are the definitions that get the new name, and `staying` the places that have it now.
    """
    uses = [use for use in staying if use.context is Context.CODE and not _is_macro_parameter(use)]
    if not uses or not found.defining(old, Disposition.RENAMED):
        return
    # A scope lists the files that can see a private macro. With None, any file may.
    scopes = [
        owner.definition and found.project.bindings.scope_of(owner.definition) for owner in owners
    ]
    if uses := [use for use in uses if any(not scope or use.path in scope for scope in scopes)]:
        message = (
            f"{uses[0].name} already appears in code, and will now mean the macro that was {old}"
        )
        advice = f"If that is meant, pass --allow-collision {uses[0].name}."
        # The subject is the name that the remedy passes to `--allow-collision`.
        yield found.finding(
            Severity.WARNING, FindingCode.NAME_IN_USE, message, advice, uses
        )._replace(subject=uses[0].name)


def _shared_variable(found: Occurrences, old: str, new: str) -> Iterator[Finding]:
    """Warn if the new name is already a CMake variable.

    `#cmakedefine` and `@NAME@` read CMake's variables, so those must stay apart too.
    """
    holders = [
        o for o in found.staying(new) if _sets_variable(o) and not found.is_in_bridge(old, o)
    ]
    is_meant = new in found.rule.allowed_collisions or found.has_bridge(old, Context.SCRIPT)
    if is_meant or not holders:
        return
    is_variable = any(
        is_filled_in_by_build(other) or _sets_variable(other)
        for other in found.of(old, Disposition.RENAMED)
    )
    if is_variable or found.defining(old, Disposition.RENAMED):
        merge = f"will be one with {old}" if is_variable else f"is the new name of {old}"
        message = f"{new} is already a variable of the build, and {merge}"
        advice = f"If that is meant, pass --allow-collision {new}."
        yield found.finding(
            Severity.WARNING, FindingCode.NAME_IN_USE, message, advice, holders
        )._replace(subject=new)


def _sets_variable(occurrence: Occurrence) -> bool:
    """Whether a CMake command gives a variable of this name a value here."""
    variable = cmake_variable(occurrence)
    return bool(variable and variable.is_set)


def _is_macro_parameter(occurrence: Occurrence) -> bool:
    """Whether it is a parameter of the macro that it stands in."""
    macro = occurrence.enclosing_macro
    return bool(macro and occurrence.name in (macro.parameters or ()))


def _would_forward_to_itself(
    found: Occurrences, holder: Occurrence, macro: Macro, olds: list[str]
) -> bool:
    """Whether the rename would turn `#define NEW OLD` into `#define NEW NEW`.

    `macro` is that `#define`, and `holder` is the NEW in it.
    """
    is_edited = found.project.can_edit(holder.path) and not holder.source.is_exempt(holder.start)
    return is_edited and any(forwards_to(macro, old) for old in olds)


def _captures_by_parameters(found: Occurrences) -> Iterator[Finding]:
    """Find a name in a replacement list that would come to spell one of its parameters."""
    seen = set()
    for occurrence in found.having(Disposition.RENAMED):
        if occurrence.context is not Context.CODE:
            continue
        macro = occurrence.enclosing_macro
        if not macro or not macro.parameters or macro.name.start == occurrence.start:
            continue
        new = found.renamer(occurrence.name)
        is_parameter = occurrence.name in macro.parameters
        if (key := (occurrence.path, macro.name.start, occurrence.name)) in seen:
            continue
        seen.add(key)
        # A parameter can clash with any word of the macro, and another word only with a parameter.
        rivals = (
            [*macro.parameters, *(token.text for token in macro.body)]
            if is_parameter
            else macro.parameters
        )
        rival = next((r for r in rivals if r != occurrence.name and found.renamer(r) == new), None)
        # If the rival was seen earlier, this pair has been reported from its side.
        if rival and (occurrence.path, macro.name.start, rival) not in seen:
            parameter, captured = (
                (occurrence.name, rival) if is_parameter else (rival, occurrence.name)
            )
            yield Finding(
                Severity.ERROR,
                f"{captured} would be captured by the parameter {parameter} of "
                f"{macro.name.text}: both would be named {new}",
                found.place(occurrence),
                "Rename the parameter first, or choose another new name.",
                (
                    found.project.place(
                        occurrence.path,
                        macro.name.end,
                        macro.name.end + 1,
                        "the parameter list is here",
                    ),
                ),
                code=FindingCode.CAPTURE,
            )
