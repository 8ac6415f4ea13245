"""The arguments that a macro makes strings of with `#`, by itself or through other macros."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from refactor.model.expansions import macro_lookup_at, variants
from refactor.model.includes import reachable_from
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project, per_project
from refactor.syntax.cpp.neighbours import callees_around, possible_callees
from refactor.syntax.preprocessor.expansion import Expander, ExpansionPastLimit, with_forms
from refactor.syntax.preprocessor.lexemes import Lexeme, MacroForm, lexemes_of
from refactor.syntax.preprocessor.tokens import Kind, code_tokens, count_outer_commas
from refactor.syntax.source import Source

# The argument that is followed is a made-up macro, so a string shows whether it was expanded first.
_ARGUMENT, _EXPANSION = "the_argument_", "its_expansion_"
_ARGUMENT_MACRO = MacroForm.written(_ARGUMENT, _EXPANSION)
_BEFORE_DATA = ("", "return", "=", "{", ",", "?", ":")


class Quotation(NamedTuple):
    """How a macro makes a string of one of its arguments."""

    macro: str
    # The string is returned, assigned or listed. One for a function or a stream is a message.
    is_data: bool
    is_expanded_first: bool  # as in `XSTR(x)`, which passes `x` on to `STR(x)`
    is_also_code: bool  # as in an assertion, which both quotes and evaluates its condition


def quotations_at(project: Project, source: Source, offset: int) -> Iterator[Quotation]:
    """Yield a quotation for each macro call around a place that makes a string of that place."""
    if not any(_may_quote(project, name) for name in possible_callees(source, offset)):
        return
    for callee, parentheses in callees_around(source, offset):
        if _may_quote(project, callee.text):
            earlier = code_tokens(source.data, parentheses.start + 1, offset)
            position = count_outer_commas(token.text for token in earlier)
            if quotation := _quotation_of_argument(project, callee.text, position):
                yield quotation


@per_project
def quotation_of_body(project: Project, macro: str) -> Quotation | None:
    """Find a call that makes nothing but a string of a macro's expansion, as `XSTR(VERSION)` does.

    The call may name the macro, or another whose body leads to it.
    """

    def macros_using(name: str) -> Iterator[str]:
        enclosing = (use.enclosing_macro for use in _uses_of(project, name))
        return (outer.name.text for outer in enclosing if outer)

    found = (_quotation_of_a_use(project, name) for name in reachable_from([macro], macros_using))
    return next(filter(None, found), None)


@per_project
def _quotation_of_a_use(project: Project, macro: str) -> Quotation | None:
    """Find a call that has `macro` in an argument, expands it, and only makes a string of that."""
    for use in _uses_of(project, macro):
        for quotation in quotations_at(project, use.source, use.start):
            if quotation.is_expanded_first and not quotation.is_also_code:
                return quotation
    return None


@per_project
def _uses_of(project: Project, macro: str) -> list[Occurrence]:
    found = project.macros.occurrences([macro], project.code_paths)
    return [use for use in found if use.role is Role.EXPANDED]


def _may_quote(project: Project, name: str) -> bool:
    return project.bindings.is_macro(name) and project.bindings.may_paste_or_quote(name)


@per_project
def _quotation_of_argument(project: Project, macro: str, position: int) -> Quotation | None:
    """Say how a macro quotes its argument at a position, from 0. None means that it never does."""
    strings, is_data, is_also_code = list[str](), False, False
    for tokens in _expansions_of_made_up_call(project, macro, position):
        for index, token in enumerate(tokens):
            if _ARGUMENT not in token.text and _EXPANSION not in token.text:
                continue
            if token.kind is Kind.STRING:
                strings.append(token.text)
                is_data |= _leads_to_data(tokens[:index])
            else:
                is_also_code = True
    if not strings:
        return None
    is_expanded_first = any(_EXPANSION in string for string in strings)
    return Quotation(macro, is_data, is_expanded_first, is_also_code)


def _expansions_of_made_up_call(
    project: Project, macro: str, position: int
) -> Iterator[list[Lexeme]]:
    """Expand a call with `_ARGUMENT` at a position, for each definition that the macros have."""
    for definition in project.bindings.definitions(macro):
        form = definition.form
        if not form or form.parameters is None:
            continue
        arguments = ["other"] * max(len(form.parameters), position + 1)
        arguments[position] = _ARGUMENT
        call = lexemes_of(f"{macro}({', '.join(arguments)})")
        for variant in variants():
            # In its body, a macro sees the helpers that are defined after it too.
            helpers = macro_lookup_at(project, definition.source, definition.start, variant)
            expander = Expander(with_forms(helpers, {macro: form, _ARGUMENT: _ARGUMENT_MACRO}))
            with suppress(ExpansionPastLimit):
                yield expander.expand(call)


def _leads_to_data(before: Sequence[Lexeme]) -> bool:
    """Whether a string that follows these tokens is returned, assigned or listed."""
    # Adjacent strings are one string.
    words = ["", *(token.text for token in before if token.kind is not Kind.STRING)]
    is_in_parentheses = words.count("(") > words.count(")")
    return not is_in_parentheses and words[-1] in _BEFORE_DATA
