"""Adds the new type to the lists of instantiations that stand in macros' bodies."""

from collections.abc import Iterator, Sequence

from refactor.model.definitions import Definition
from refactor.model.expansions import uses_through_other_macros
from refactor.model.templates.census import instantiates_or_specializes
from refactor.model.templates.entries import Entry
from refactor.rewrites.kernels.instantiations.additions import BY_HAND
from refactor.rewrites.kernels.instantiations.new_type import lists
from refactor.rewrites.kernels.instantiations.new_type.copies import Copies
from refactor.rewrites.left import Left
from refactor.syntax.cpp.blocks import Scope, blocks_around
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


def _extend_macro(copies: Copies, definition: Definition, item: Tokens, example: Entry) -> None:
    """Repeat an item of a macro's body for the new type, if each call can take that.

    Each call is expanded three ways: with only the copy, with an empty body, and with the item
    and its copy. May raise Left.
    """
    source, form, types = definition.source, definition.form, copies.types
    places = types.places(item, example.scope)
    parameters = form.parameters or () if form else ()
    # A macro's parameter stands for its argument, even if it is named like the old type.
    places = [place for place in places if place.tokens[0].text not in parameters]
    if not form or not places or source.is_exempt(item[0].start):
        return
    text, catalogue = types.applied(source.data, item, places), copies.census.catalogue
    copy_only, empty = form._replace(body=tuple(lexemes_of(text))), form._replace(body=())
    additions, total, separator = [], 0, ""
    item_and_copy = form._replace(body=(*lexemes(source.data, item), *lexemes_of(f" {text}")))
    for caller in _statements_expanding(copies, definition):
        tokens = lexemes(caller.source.data, caller.origin.tokens)
        scope = caller.scope._replace(namespace=caller.origin.namespace)
        made, made_without, made_by_both = (
            catalogue.expanded(tokens, scope, caller.origin, {form: body})
            for body in (copy_only, empty, item_and_copy)
        )
        if len(made_by_both) <= len(made) and item[-1].text != ";":
            # Item and copy were read as one declaration, so they need a `;` between them.
            separator = ";"
        made = [entry for entry in made if not any(map(entry.is_same_as, made_without))]
        if any(map(instantiates_or_specializes, made)):
            # The macro makes the copy where it is called, under the call's `#if`s.
            site = copies.site_beside(caller, may_leave_ifs=False)
            additions.append((site, copies.not_yet_existing(site, made)))
            total += len(made)
    fresh = [entry for _, entries in additions for entry in entries]
    if not fresh or not any(types.covers_template(entry.signature.names) for entry in fresh):
        return
    if len(fresh) < total:
        raise Left("some calls of this macro would repeat an instantiation", BY_HAND)
    if not all(types.covers_template(entry.signature.names) for entry in fresh):
        raise Left("this list also serves other templates", BY_HAND)
    if condition := next((site.condition for site, _ in additions if site.condition), None):
        raise Left(f"it needs {spelled_condition(condition)}, and a macro can hold no #if", BY_HAND)
    if _fills_enum_or_table(copies, definition.name):
        raise Left("this list also fills an enum or a table, whose items would move", BY_HAND)
    # A copy of `X(kF32, float)` repeats the tag kF32, which a `case` made from it cannot bear.
    if (tag := _tag_of_row(copies, item, form, fresh)) and _has_other_uses(copies, definition):
        raise Left(f"this list also makes code that needs another name than {tag}", BY_HAND)
    edit = lists.after_item(source, item, text, separator)
    copies.lengthen_list(source, edit, item[0].start, additions)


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


def _fills_enum_or_table(copies: Copies, macro: str) -> bool:
    """Whether a macro is used in an enum or an initializer, whose items would move."""
    for use in uses_through_other_macros(copies.project, [macro]):
        block = next(blocks_around(use.source, use.start), None)
        if block and (block.scope is Scope.ENUM or block.is_initializer):
            return True
    return False


def _statements_expanding(copies: Copies, definition: Definition) -> Iterator[Entry]:
    """Yield the first entry of each statement that may expand a macro, in any file."""
    census = copies.census
    readers = sorted(copies.project.includes.readers(definition.path))
    for path in census.paths_among(readers):
        for first, *_ in census.by_origin(path):
            # `macros` lacks a macro with no parameters, which the first token may name.
            if definition.name in (*first.macros, first.origin.tokens[0].text):
                yield first
