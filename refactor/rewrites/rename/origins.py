"""Finds where a definition cannot follow the rename, or where the new name already has one."""

import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase

from refactor.codes import FindingCode
from refactor.model.declared_names import declares_its_name
from refactor.model.definitions import Definer, Definition
from refactor.model.mentions import is_use_of_macro
from refactor.model.occurrences import Occurrence, Role
from refactor.model.owners import is_word_of_the_build
from refactor.model.system_macros import platforms_defining
from refactor.plan import Finding, Severity
from refactor.rewrites.rename.occurrences import Disposition, Occurrences
from refactor.rewrites.rename.pasted_names import find_pasted_names
from refactor.rewrites.shared.causes import Cause
from refactor.syntax.regions import Context

_NOTHING_DEFINES = Cause(
    FindingCode.NOT_DEFINED,
    "renamed {}, which the project uses but does not define, under either name",
    "Whoever defines it must follow. Name an SDK's headers with -I, keep a switch that users "
    "set with --keep-alias, or leave a name out with --rename NAME=NAME.",
)
_NEVER_FILLED = Cause(
    FindingCode.NOT_DEFINED,
    "renamed {} in a template, but no build file spells it, so nothing would set the new name",
    "Change what sets it by hand, or leave the name out with --rename NAME=NAME.",
)
_TURNS_ON = Cause(
    FindingCode.TEST_FLIPS,
    "nothing defines {} here, but its new name is defined, so a branch that was dead turns on",
    "Check that the branch is meant to be taken.",
)
_TURNS_OFF = Cause(
    FindingCode.TEST_FLIPS,
    "{} is an alias of a name that is not defined here, so this test may change",
    "Define the new name, or delete the alias.",
)
_ONLY_OLD_OUTSIDE = Cause(
    FindingCode.NOT_DEFINED,
    "renamed {}, which the outside headers define under the old name only",
    "Check the new name's spelling, and that -I names the new headers.",
)


def find_undefined_or_taken_names(found: Occurrences) -> Iterator[Finding]:
    """Report each name whose new form nothing would define, or something else already does.

    Also report each `#if` test whose result the rename would change.
    """
    by_cause: dict[Cause, list[Occurrence]] = defaultdict(list)
    renamed = {old: new for old, new in found.renamed.items() if old != new}
    platforms = platforms_defining({*renamed, *renamed.values()})
    for old in renamed:
        for cause, place in (
            *_clashes_with_outside_name(found, old, platforms),
            *_uses_that_may_change_meaning(found, old, platforms),
        ):
            by_cause[cause].append(place)
    # A name that a header builds with `##`, as LIB_TCP from `LIB_##x`, is not undefined.
    if undefined := by_cause.pop(_NOTHING_DEFINES, []):
        pasted = {made.name for made, _ in find_pasted_names(found)}
        if undefined := [use for use in undefined if use.name not in pasted]:
            by_cause[_NOTHING_DEFINES] = undefined
    for cause, places in by_cause.items():
        yield cause.at(found.project, places)


def _clashes_with_outside_name(
    found: Occurrences, old: str, platforms: dict[str, str]
) -> Iterator[tuple[Cause, Occurrence]]:
    """Yield an old name's first definition, if a platform or an outside header has the new name.

    `platforms` maps each name that a platform defines to that platform.
    """
    new = found.renamed[old]
    holder = platforms.get(new) or ("an outside header" if new in found.defined_outside else "")
    if not holder or new in found.rule.allowed_collisions:
        return
    for place in found.defining(old, Disposition.RENAMED):
        # A default gives way to the outside definition, and so does not clash with it.
        if place.definition and not place.definition.is_default:
            message = f"{{}} would become {new}, which {holder} already defines"
            advice = f"Choose another name, or pass --allow-collision {new}."
            yield Cause(FindingCode.NAME_IN_USE, message, advice, new), place
            return


def _uses_that_may_change_meaning(
    found: Occurrences, old: str, platforms: dict[str, str]
) -> Iterator[tuple[Cause, Occurrence]]:
    """Yield an old name's first use if its new name may be undefined, or else each flipped test."""
    edited = found.of(old, Disposition.RENAMED)
    use = next(filter(is_use_of_macro, edited), None)
    if use and (cause := _why_new_name_may_be_undefined(found, old, edited, platforms)):
        yield cause, use
    elif found.renamed[old] not in found.defined_outside and old not in platforms:
        # Only then do the project's own definitions tell what a test sees.
        yield from _flipped_tests(found, old, edited)


def _why_new_name_may_be_undefined(
    found: Occurrences, old: str, edited: list[Occurrence], platforms: dict[str, str]
) -> Cause | None:
    """Say why the new name may have no definition once `old` is renamed, or give None.

    `edited` are its renamed occurrences. `platforms` maps a name to a platform that defines it. A
    derivation is a place where a build tool works out a name, which no rename can follow.
    """
    definitions = [
        occurrence.definition for occurrence in found.defining(old) if occurrence.definition
    ]
    if any(_is_independent_of_the_build(definition) for definition in definitions):
        return None  # that `#define` is renamed with its uses
    if derivation := found.project.macros.where_build_derives(old):
        return _why_derived_name_cannot_follow(found, old, derivation, definitions)
    if not definitions:
        return _why_outside_definition_cannot_follow(found, old, edited, platforms)
    # `#cmakedefine NAME` defines nothing unless a build file sets a variable of that name.
    is_only_in_file_templates = all(
        definition.definer is Definer.FILE_TEMPLATE for definition in definitions
    )
    may_be_set = any(other.context in (Context.SCRIPT, Context.STRING) for other in found.of(old))
    return _NEVER_FILLED if is_only_in_file_templates and not may_be_set else None


def _why_derived_name_cannot_follow(
    found: Occurrences, old: str, derivation: Definition, definitions: list[Definition]
) -> Cause | None:
    """Give the cause if a build tool works out the old name and nothing would make the new one.

    `derivation` is where the tool does so, and `definitions` are the old name's other ones.
    """
    new = found.renamed[old]
    new_derivation = found.project.macros.where_build_derives(new)
    # A tool that derives `HAVE_*` gives the new name only if a build file has the word for its `*`.
    if new_derivation == derivation and _build_lacks_new_word(found, derivation.name, old):
        new_derivation = None
    if new_derivation or found.staying_definitions(new) or _renames_prefix(found, old, derivation):
        return None
    if not _build_derives_only_old_name(found, derivation, old, definitions):
        return None
    where = f"{derivation.path}:{found.project.place(derivation.path, derivation.start).line}"
    where = where.replace("{", "{{").replace("}", "}}")  # the message is a format string
    tool = derivation.tool or "the build"
    message = f"{tool} derives {{}} at {where}, so nothing would define the new name"
    advice = "Change the build first, or leave the name out with --rename NAME=NAME."
    # An alias or a bridge passes the derived name on to the new one, so the code still works.
    is_forwarded = not definitions and (found.can_alias(old) or found.has_bridge(old))
    severity = Severity.WARNING if is_forwarded else Severity.ERROR
    return Cause(FindingCode.NOT_DEFINED, message, advice, severity=severity)


def _renames_prefix(found: Occurrences, old: str, derivation: Definition) -> bool:
    """Whether the rule renames the word that a tool starts `old` with, and so makes the new name.

    With `PREFIX_NAME MY_`, renaming `MY_*` to `OUR_*` makes CMake write OUR_FOO_EXPORT.
    """
    starts = (old[:length] for length in range(1, len(old)) if old[:length] in found.renamed)
    line = derivation.source.line_start(derivation.start)
    return any(
        (word.path, word.source.line_start(word.start)) == (derivation.path, line)
        for start in starts
        if found.renamed[start] + old.removeprefix(start) == found.renamed[old]
        for word in found.of(start, Disposition.RENAMED)
    )


def _why_outside_definition_cannot_follow(
    found: Occurrences, old: str, edited: list[Occurrence], platforms: dict[str, str]
) -> Cause | None:
    """Give the cause if the project does not define `old`, and nothing supplies the new name.

    `edited` are its renamed occurrences. `platforms` maps a name to a platform that defines it.
    """
    new = found.renamed[old]
    if old.endswith("_") and any(name != old and name.startswith(old) for name in found.renamed):
        return None  # a stem, which is pasted and needs no definition
    if new in found.defined_outside:
        return None  # the outside headers have made the same rename
    if any(declares_its_name(found.project, use) for use in found.of(old)):
        return None  # it is no macro, and its declaration is renamed with its uses
    if old in found.defined_outside:
        return _ONLY_OLD_OUTSIDE
    if (
        found.staying_definitions(new)
        or found.project.macros.where_build_derives(new)
        or new in platforms
    ):
        return None  # the new name has a definition already
    if old in platforms:
        # The `{}` stays in the message, to be filled with the macro's name when it is reported.
        message = f"renamed {{}}, which {platforms[old]} defines under the old name only"
        return _NOTHING_DEFINES._replace(message=message)
    if any(other.is_declaration for other in found.staying(new)):
        return None  # the new name is declared already
    is_switch = any(use.role is Role.TESTED for use in edited)
    if found.has_bridge(old) or (is_switch and found.can_alias(old)):
        return None  # whoever sets the old name sets the new one too
    if old in found.built_by_pastes:
        return None  # `##` makes the name, so no file spells its definition
    return _NOTHING_DEFINES


def _is_independent_of_the_build(definition: Definition) -> bool:
    """Whether it is a `#define` that needs no build tool: function-like, or under no `#if`.

    A default does not count, since a build may set its name.
    """
    macro = definition.macro if definition.definer is Definer.DIRECTIVE else None
    if not macro or definition.is_default:
        return False
    return macro.parameters is not None or not definition.condition


def _flipped_tests(
    found: Occurrences, old: str, uses: list[Occurrence]
) -> Iterator[tuple[Cause, Occurrence]]:
    """Yield each test whose result the rename may turn on or off, with the cause.

    Such a test can see a definition under only one of the two names.
    """
    macros, new = found.project.macros, found.renamed[old]
    # Three sorts of definition: the new name's own, the old name's as an alias, and its others.
    news = [o for o in found.staying_definitions(new) if not found.is_in_bridge(old, o)]
    aliases = found.defining(old, Disposition.BRIDGE)
    olds = [other for other in found.defining(old) if other not in aliases]
    if not news and not aliases:
        return
    tests = [use for use in uses if use.role in (Role.TESTED, Role.UNDEFINED)]
    # If a build tool works out the old name, the definitions here are not all that it has.
    if not tests or macros.where_build_derives(old):
        return
    for test in tests:
        sees_new, sees_alias, sees_old = (
            any(
                o.definition and found.project.bindings.is_included_by(o.definition, test.path)
                for o in listed
            )
            for listed in (news, aliases, olds)
        )
        # Where the old name has no definition at all, any definition of the new one counts.
        if (sees_new or (news and not olds)) and not (sees_old or sees_alias):
            yield _TURNS_ON, test
        elif sees_alias and not sees_new and not any(map(_is_conditional, aliases)):
            # An alias under no `#if` defines the old name even where the new one is undefined.
            yield _TURNS_OFF, test


def _is_conditional(occurrence: Occurrence) -> bool:
    return bool(occurrence.source.condition_at(occurrence.start))


def _build_derives_only_old_name(
    found: Occurrences, derived: Definition, old: str, definitions: list[Definition]
) -> bool:
    """Whether the build would go on making the old name, and not the new one.

    `derived` is where a build tool works out the old name. Its name may be a pattern with `*`.
    """
    if "*" not in derived.name:
        return True
    # `HAVE_*` also fits names that the build never makes, such as one with a `#define` of its own.
    # The rule may rename the pattern's fixed text too, as `LIB_HAVE_*` to `NEW_HAVE_*`.
    has_own_definition = any(
        d.definer is not Definer.FILE_TEMPLATE and not d.is_default for d in definitions
    )
    new_pattern = "*".join(found.renamer(text) if text else "" for text in derived.name.split("*"))
    fits_new_pattern = fnmatchcase(found.renamed[old], new_pattern)
    return not has_own_definition and (
        not fits_new_pattern or _build_lacks_new_word(found, derived.name, old)
    )


def _build_lacks_new_word(found: Occurrences, pattern: str, old: str) -> bool:
    """Whether build files have the word that makes `pattern` the old name, but not the new name.

    A build tool derives the names of `pattern`: `HAVE_*` gives HAVE_ZIP only where a build file has
    ZIP. A word that this rule renames to the needed one is not lacking.
    """
    variables = re.compile(pattern.replace("*", "(.*)"))
    was, now = variables.fullmatch(old), variables.fullmatch(found.renamed[old])
    if not was or not now:
        return False
    return any(
        found.renamed.get(before) != after
        and is_word_of_the_build(found.project, before)
        and not is_word_of_the_build(found.project, after)
        for before, after in zip(was.groups(), now.groups(), strict=True)
    )
