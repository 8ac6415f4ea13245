"""Each macro of a project, with its definitions and its uses."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from refactor.errors import UserError
from refactor.model.definitions import Definer, Definition
from refactor.model.occurrences import Occurrence, Role
from refactor.model.outside_switches import is_switch_of_outside_headers
from refactor.model.pastes import names_that_pastes_may_build
from refactor.model.project import Project
from refactor.model.public_headers import is_offered_to_users
from refactor.progress import Progress
from refactor.syntax.cpp.neighbours import code_between
from refactor.syntax.languages import Language
from refactor.syntax.regions import Context

_USES = (Role.EXPANDED, Role.TESTED, Role.PASTED)


class Usage(NamedTuple):
    """One macro, with its definitions and all places that name it."""

    name: str
    definitions: list[Definition]
    occurrences: dict[Role, list[Occurrence]]

    @property
    def files(self) -> set[str]:
        """The files that expand, test or paste the macro."""
        return {use.path for role in _USES for use in self.occurrences.get(role, ())}

    @property
    def is_guard(self) -> bool:
        return bool(self.definitions) and all(d.is_include_guard for d in self.definitions)


def macro_usage(
    project: Project, pattern: str, progress: Progress, *, only_unused: bool = False
) -> list[Usage]:
    """List what the project defines or tests. An exact name may also be one that it only uses."""
    if not re.fullmatch(r"[\w$*?]+", pattern):
        raise UserError(f"'{pattern}' is no name or family of names", "Write NAME or 'LIB_*'.")
    needle = max(re.split(r"[*?]", pattern), key=len)  # the longest stretch with no wildcard
    paths = list(project.search([needle])) if needle else project.paths
    definitions: dict[str, list[Definition]] = defaultdict(list)
    # An exact name is looked for even if no directive defines or tests it.
    tested = set() if re.search(r"[*?]", pattern) else {pattern}
    for path in progress.track("Reading definitions", paths):
        for definition in project.macros.all_definitions([path]):
            definitions[definition.name].append(definition)
        source = project.source(path)
        tested.update(*map(source.names_tested_by, source.directives))
    names = {name for name in tested.union(definitions) if fnmatchcase(name, pattern)}
    # A build tool may work out names that no file spells, as autoconf does HAVE_ZLIB_H. If part of
    # one is not known, its definition is named like `HAVE_*`, which is no macro to list.
    usages = {name: Usage(name, definitions[name], {}) for name in sorted(names) if "*" not in name}
    for usage in usages.values():
        if not usage.definitions and (derived := project.macros.where_build_derives(usage.name)):
            usage.definitions.append(derived)
    searched = progress.track("Counting uses", paths)
    if len(names) > 1:
        _add_uses(project, usages, project.macros.occurrences_of_many(names, searched))
    else:
        _add_uses(project, usages, project.macros.occurrences(names, searched))
    found = [usage for usage in usages.values() if usage.definitions or usage.files]
    return _unused_macros(project, found) if only_unused else found


def _add_uses(project: Project, usages: dict[str, Usage], found: Iterator[Occurrence]) -> None:
    """File each occurrence under its macro and its role, if that macro can be seen there."""
    visible: dict[str, set[str] | None] = {}
    for name, definitions, _ in usages.values():
        scopes = [project.bindings.scope_of(definition) for definition in definitions]
        is_private = scopes and all(scopes)
        visible[name] = set().union(*filter(None, scopes)) if is_private else None
    for occurrence in found:
        scope, role = visible[occurrence.name], occurrence.role
        # Elsewhere the word is something else, unless an `#if` asks for the macro.
        if scope is None or occurrence.path in scope or role is Role.TESTED:
            usages[occurrence.name].occurrences.setdefault(role, []).append(occurrence)


def _unused_macros(project: Project, usages: Sequence[Usage]) -> list[Usage]:
    """List the macros that nothing uses: no code, script, paste, system header or library user."""
    idle = [
        usage
        for usage in usages
        # It needs a definition that some file spells, other than an include guard.
        if not all(d.definer is Definer.DERIVED or d.is_include_guard for d in usage.definitions)
        and not _is_read_outside(project, usage)
        and not is_offered_to_users(project, usage.definitions)
        and not _is_read_by_a_script(usage)
        and not any(counts_as_use(o, role) for role, of in usage.occurrences.items() for o in of)
    ]
    built = names_that_pastes_may_build(project, {usage.name for usage in idle})
    return [usage for usage in idle if usage.name not in built]


def _is_read_outside(project: Project, usage: Usage) -> bool:
    """Whether the project sets a macro for someone else's headers."""
    occurrences = [other for of_role in usage.occurrences.values() for other in of_role]
    return is_switch_of_outside_headers(project, usage.name, occurrences)


def _is_read_by_a_script(usage: Usage) -> bool:
    """Whether a script names a macro that only directives define.

    Builds read a version from a header that way. If a build file defines the name too, the mention
    is taken for the build's own variable.
    """
    return all(d.definer is Definer.DIRECTIVE for d in usage.definitions) and any(
        mention.context is Context.SCRIPT for mention in usage.occurrences.get(Role.MENTIONED, ())
    )


def _only_guards_a_setting(test: Occurrence) -> bool:
    """Whether a test only encloses one `#define` or `#undef` of the name that it tests."""
    source = test.source
    # The test stands inside its directive, so this is the index of the next one.
    index = bisect_left(source.directives, (test.start,))
    following = source.directives[index : index + 2]
    if len(following) < 2 or following[1].keyword != "endif":
        return False
    is_setting = following[0] in source.macro_directives.get(test.name, ())
    code = code_between(source, source.directives[index - 1].end, following[1].start)
    return is_setting and next(code, None) is None


def counts_as_use(occurrence: Occurrence, role: Role) -> bool:
    """Whether an occurrence counts as a use, so that its macro is not unused."""
    if role is Role.MENTIONED:  # a generator or a template may write a use
        writes_code = occurrence.context in (Context.STRING, Context.UNPARSED) or (
            occurrence.source.language is Language.OTHER
        )
        return writes_code and occurrence.source.language is not Language.CPP
    if role is Role.TESTED:  # `#ifndef X` / `#define X` only serves the definition
        return not _only_guards_a_setting(occurrence)
    macro = occurrence.enclosing_macro
    # A macro's name in its own body is not expanded, and so is no use.
    return role in _USES and not (macro and macro.name.text == occurrence.name)
