"""Adds the new type to the lists of instantiations that stand in macros' bodies."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from refactor.model.definitions import Definition
from refactor.model.expansions import uses_through_other_macros
from refactor.model.templates.census import instantiates_or_specializes
from refactor.model.templates.entries import Entry
from refactor.rewrites.kernels.instantiations.additions import BY_HAND
from refactor.rewrites.kernels.instantiations.new_type import lists
from refactor.rewrites.kernels.instantiations.new_type.copies import Copies
from refactor.rewrites.kernels.instantiations.new_type.other_uses import (
    check_use_can_grow,
    check_use_repeats_nothing,
)
from refactor.rewrites.kernels.instantiations.sites import LineSite
from refactor.rewrites.left import Left
from refactor.syntax.cpp.operands import is_name
from refactor.syntax.cpp.outline import item_at, split_items
from refactor.syntax.preprocessor.conditions import spelled_condition
from refactor.syntax.preprocessor.lexemes import MacroForm, lexemes, lexemes_of
from refactor.syntax.preprocessor.tokens import Tokens, split_list


def extend_macros(copies: Copies) -> None:
    """Add the new type to each macro whose body lists instantiations of the old one."""
    bindings, pending = copies.project.bindings, dict[Definition, Entry]()
    for first, *_ in copies.statements_with_old():
        # `macros` lacks a macro with no parameters, which the first token may name.
        for name in dict.fromkeys([*first.macros, first.origin.tokens[0].text]):
            for definition in bindings.at(name, first.source, first.origin.start):
                pending.setdefault(definition, first)
    for definition, entry in pending.items():
        macro = definition.macro
        if macro:
            for item in split_items(macro.body):
                try:
                    _extend_macro(copies, definition, item.tokens, entry)
                except Left as reason:
                    copies.note_left_place(reason, definition.source, item.start)


class _CopyResults(NamedTuple):
    """What a copy of an item in a macro's body would make, at all the calls of that macro."""

    additions: list[tuple[LineSite, list[Entry]]]  # for each call, the entries that are new
    repeats_some: bool  # it would also make entries that exist
    separator: str  # what must stand between the item and its copy


def _extend_macro(copies: Copies, definition: Definition, item: Tokens, example: Entry) -> None:
    """Repeat an item of a macro's body for the new type, if each call can take that.

    `example` is an entry that the macro makes, which shows what names mean. May raise Left.
    """
    source, form, types = definition.source, definition.form, copies.types
    if not form or source.is_exempt(item[0].start):
        return
    # A macro's parameter stands for its argument, even if it is named like the old type.
    places_of_old_type = [
        place
        for place in types.places(item, example.scope)
        if place.tokens[0].text not in (form.parameters or ())
    ]
    if not places_of_old_type:
        return
    copy = types.applied(source, item, places_of_old_type)
    results = _try_at_each_call(copies, definition, form, item, copy)
    fresh = [entry for _, entries in results.additions for entry in entries]
    are_requested = [types.covers_template(entry.signature.names) for entry in fresh]
    if not any(are_requested):
        return
    if results.repeats_some:
        raise Left("some calls of this macro would repeat an instantiation", BY_HAND)
    if not all(are_requested):
        raise Left("this list also serves other templates", BY_HAND)
    if condition := next((site.condition for site, _ in results.additions if site.condition), None):
        raise Left(f"it needs {spelled_condition(condition)}, and a macro can hold no #if", BY_HAND)
    with_only_copy = form._replace(body=tuple(lexemes_of(copy)))
    for use in uses_through_other_macros(copies.project, [definition.name]):
        check_use_can_grow(copies.project, use)
        check_use_repeats_nothing(copies.census, use, form, with_only_copy, types.new)
    # A copy of `X(kF32, float)` repeats the tag kF32, and so any name that is made from it.
    if (tag := _tag_of_row(copies, item, form, fresh)) and _has_other_uses(copies, definition):
        raise Left(f"this list also makes code that needs another name than {tag}", BY_HAND)
    edit = lists.after_item(source, item, copy, results.separator)
    copies.lengthen_list(source, edit, item[0].start, results.additions)


def _try_at_each_call(
    copies: Copies, definition: Definition, form: MacroForm, item: Tokens, copy: str
) -> _CopyResults:
    """Find what the text `copy` would make after an item of a macro's body. May raise Left.

    Each call is expanded with three bodies: only the copy, nothing, and the item with its copy.
    """
    item_and_copy = (*lexemes(definition.source.data, item), *lexemes_of(f" {copy}"))
    forms = [form._replace(body=body) for body in (tuple(lexemes_of(copy)), (), item_and_copy)]
    additions, repeats_some, separator = [], False, ""
    for caller in _statements_expanding(copies, definition):
        call = lexemes(caller.source.data, caller.origin.tokens)
        scope = caller.scope._replace(namespace=caller.origin.namespace)
        with_copy, with_nothing, with_both = (
            copies.census.catalogue.expanded(call, scope, caller.origin, {form: other})
            for other in forms
        )
        if len(with_both) <= len(with_copy) and item[-1].text != ";":
            # Item and copy were read as one declaration, so they need a `;` between them.
            separator = ";"
        made = [entry for entry in with_copy if not any(map(entry.is_same_as, with_nothing))]
        if any(map(instantiates_or_specializes, made)):
            # The macro makes the copy where it is called, under the call's `#if`s.
            site = copies.site_beside(caller, may_leave_ifs=False)
            fresh = copies.not_yet_existing(site, made)
            additions.append((site, fresh))
            repeats_some |= len(fresh) < len(made)
    return _CopyResults(additions, repeats_some, separator)


def _tag_of_row(copies: Copies, item: Tokens, form: MacroForm, made: Sequence[Entry]) -> str | None:
    """Give a name that only this row of a list has, as the kF32 of `X(kF32, float)`.

    A template argument of the instantiations that the row has `made` is no such name.
    """
    arguments, _ = split_list(item, opening=1) or ([], 0)
    parts = (part for entry in made for part in entry.signature.path)
    used = {t.text for part in parts for given in part.arguments or () for t in given}
    # Nor is the type that is being copied, whose name is the last word of its spelling.
    used.add(copies.types.old[-1])
    body = [token.text for token in form.body]
    for argument in arguments:
        name = argument[-1].text if argument else ""
        is_unique = is_name(name) and body.count(name) == 1 and name not in used
        if is_unique and not any(d.is_type for d in copies.project.declarations.of(name)):
            return name
    return None


def _has_other_uses(copies: Copies, definition: Definition) -> bool:
    """Whether a list is used for more than instantiations, such as the cases of a `switch`."""
    instantiating = {
        (e.source.path, e.origin.start) for e in _statements_expanding(copies, definition)
    }
    return any(
        not (item := item_at(use.source, use.start)) or (use.path, item.start) not in instantiating
        for use in uses_through_other_macros(copies.project, [definition.name])
    )


def _statements_expanding(copies: Copies, definition: Definition) -> Iterator[Entry]:
    """Yield the first entry of each statement that may expand a macro, in any file."""
    census = copies.census
    readers = sorted(copies.project.includes.readers(definition.path))
    for path in census.paths_among(readers):
        for first, *_ in census.by_origin(path):
            # `macros` lacks a macro with no parameters, which the first token may name.
            if definition.name in (*first.macros, first.origin.tokens[0].text):
                yield first
