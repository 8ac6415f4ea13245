"""Copies each instantiation of the old type for the new one, and reads each copy back."""

from collections.abc import Iterator, Sequence

from refactor.codes import FindingCode
from refactor.model.project import Project
from refactor.model.system_types import (
    is_platform_type,
)
from refactor.model.templates.entries import Entry
from refactor.model.types import qualified_names
from refactor.plan import Finding, Mend, Severity
from refactor.rewrites.kernels.instantiations.additions import BY_HAND
from refactor.rewrites.kernels.instantiations.new_type import lists
from refactor.rewrites.kernels.instantiations.new_type.by_hand import work_by_hand
from refactor.rewrites.kernels.instantiations.new_type.copies import Copies
from refactor.rewrites.kernels.instantiations.new_type.macro_bodies import extend_macros
from refactor.rewrites.kernels.instantiations.new_type.options import NewTypes
from refactor.rewrites.kernels.instantiations.sites import LineSite
from refactor.rewrites.left import Left
from refactor.syntax.preprocessor.lexemes import lexemes, lexemes_of
from refactor.syntax.preprocessor.tokens import Tokens, decode, encode, split_list


def find_copies(
    project: Project, rule: NewTypes, *, is_from_command_line: bool
) -> Iterator[Finding]:
    """Yield one stage's new instantiations: those inside macros' bodies, or all the others.

    A stage has one request, `NEW like OLD`. The statements and calls that instantiate OLD are
    copied, and registrations that list it get NEW too.
    """
    copies = Copies(project, rule)
    if rule.in_macros:
        extend_macros(copies)
    else:
        _copy_origins(copies)
        _extend_registrations(copies)
    yield from copies.findings()
    # Advice is given once, in the last stage, and not on every run of a rule file.
    if is_from_command_line and not rule.in_macros:
        yield from _spelling_warnings(copies)
        if copies.in_some_builds:
            first, *others = copies.in_some_builds
            message = f"only some of the builds that have this also have {rule.wishes[0].new}"
            advice = "If all should, widen the #if around that instantiation."
            yield Finding(
                Severity.NOTE, message, first, advice, tuple(others), code=FindingCode.BY_HAND
            )
        yield from work_by_hand(project, rule.wishes[0])


def _copy_origins(copies: Copies) -> None:
    """Copy each statement or macro call that instantiates for the old type."""
    for entries in copies.statements_with_old():
        source, origin = entries[0].source, entries[0].origin
        try:
            if not source.is_exempt(origin.start):
                _copy_origin(copies, entries[0])
        except Left as reason:
            copies.note_left_place(reason, source, origin.start)


def _copy_origin(copies: Copies, sibling: Entry) -> None:
    """Copy the statement or call that makes a sibling, with the new type for the old.

    If some of what the copy makes exists already, add the type to the call instead. May raise
    Left. A copy that verification refused in an earlier try is not made again.
    """
    source, origin, types = sibling.source, sibling.origin, copies.types
    scope = sibling.scope._replace(namespace=origin.namespace)
    # `places` are where the old type is spelled, and `text` has the new type there.
    if not (places := types.places(origin.tokens, scope)):
        return  # the type stands in a macro's body
    text = types.applied(source, origin.tokens, places)
    made = copies.census.catalogue.expanded(lexemes_of(text), scope, origin)
    site = copies.site_beside(sibling)
    if not (fresh := copies.not_yet_existing(site, made)):
        if copies.additions.is_in_only_some_builds(site, made):
            copies.in_some_builds.append(copies.project.place(source.path, origin.start))
        return
    # No log names a symbol to look for, so verification only checks that this compiles.
    mend = Mend(f"{copies.wish}: {text}", source.path, text, must_define_symbol=False)
    if len(fresh) < len(made):
        _extend_call(copies, sibling, site, [place.tokens for place in places])
    elif not copies.fails_to_build(mend, source, origin.start):
        copies.additions.check_is_editable(site)
        copies.additions.put(site, mend, made, [types.new])


def _extend_call(copies: Copies, sibling: Entry, site: LineSite, places: Sequence[Tokens]) -> None:
    """Add the new type to a macro call that takes a list of types, after `places[0]`.

    A copy of the call would repeat the other types. Raise Left unless the longer call adds
    nothing but new entries.
    """
    source, origin = sibling.source, sibling.origin
    arguments, _ = split_list(origin.tokens, opening=1) or ([], 0)
    scope, catalogue = site.scope._replace(offset=origin.start), copies.census.catalogue
    # The old type must be a whole argument, and the new one must need no `#if` of its own.
    if sibling.calls and places[0] in arguments and not site.condition:
        edit = lists.after_argument(source, places[0], copies.wish.new)
        data = (
            source.data[origin.start : edit.start] + edit.text + source.data[edit.end : origin.end]
        )
        made = catalogue.expanded(lexemes_of(decode(data)), scope, origin)
        had = catalogue.expanded(lexemes(source.data, origin.tokens), scope, origin)
        fresh = copies.not_yet_existing(site, made) if made else []
        if fresh and len(made) == len(had) + len(fresh):
            copies.lengthen_list(source, edit, origin.start, [(site, fresh)])
            return
    raise Left("a copy of this call would repeat some of what exists", BY_HAND)


def _extend_registrations(copies: Copies) -> None:
    """Add the new type to each kernel registration that lists the old one."""
    for rule in copies.rule.registering:
        for path in list(copies.project.search(rule.register, copies.project.cpp_scope)):
            lacking = lists.registrations_lacking(copies.census, rule, copies.types, path)
            for _, source, argument, text in lacking:
                copies.has_met_old = True  # so the old type is not reported as misspelt
                start = argument[0].start
                try:
                    if not source.is_exempt(start):
                        copies.lengthen_list(
                            source,
                            lists.after_argument(source, argument, text),
                            start,
                            additions=[],
                        )
                except Left as reason:
                    copies.note_left_place(reason, source, start)


def _spelling_warnings(copies: Copies) -> Iterator[Finding]:
    """Warn where the old or the new type may be misspelt, as the project has no trace of it."""
    project, wish = copies.project, copies.wish
    # Where PATH spells the new type already, there may just be nothing left to copy.
    if not copies.has_met_old and not any(project.search([wish.new], project.cpp_scope)):
        message = f"nothing in PATH is instantiated for {wish.old}"
        advice = "`pdrefactor instances` lists the types."
        yield Finding(Severity.WARNING, message, None, advice, code=FindingCode.NO_MATCH)
    for name in qualified_names(copies.types.new):
        word = name.rpartition("::")[2]
        is_known = is_platform_type(name) or is_platform_type(word)
        # Read the files as they were before any rule, since the copies spell the new type.
        before = (project.texts.read(path) for path in project.search([word], project.cpp_paths))
        if not is_known and not any(encode(word) in text for text in before):
            message = f"nothing in the project declares or uses {name}"
            advice = "Check its spelling, or declare it before the next build."
            yield Finding(Severity.WARNING, message, None, advice, code=FindingCode.NOT_DEFINED)
