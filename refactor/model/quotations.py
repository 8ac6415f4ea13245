"""The arguments that a macro makes strings of with `#`, by itself or through other macros."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from refactor.model.definitions import Definition
from refactor.model.expansions import definitions_lookup, made_up_expansions, variants
from refactor.model.includes import reachable_from
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project, per_project
from refactor.syntax.cpp.neighbours import (
    Group,
    callees_around,
    names_called_in,
    possible_callees,
    tokens_after,
)
from refactor.syntax.preprocessor.lexemes import Lexeme, MacroForm
from refactor.syntax.preprocessor.tokens import Kind, code_tokens, count_outer_commas, split_list
from refactor.syntax.source import Source

# The argument that is followed is a made-up macro, so a string shows whether it was expanded first.
_ARGUMENT, _EXPANSION = "the_argument_", "its_expansion_"
_ARGUMENT_MACRO = MacroForm.written(_ARGUMENT, _EXPANSION)
_BEFORE_DATA = ("", "return", "=", "{", ",", "?", ":")
_LONGEST_CALL = 200  # tokens
_Definitions = tuple[Definition, ...]  # those that one macro may have at a place
_PassedMacros = tuple[tuple[int, _Definitions], ...]  # each with its position among the arguments


class Quotation(NamedTuple):
    """How a macro makes a string of an argument, where that is more than a message about code."""

    macro: str
    is_expanded_first: bool  # as in `XSTR(x)`, which passes `x` on to `STR(x)`
    is_also_code: bool  # as in `{#x, x}`, which lists a name with its value


def quotations_at(project: Project, source: Source, offset: int) -> Iterator[Quotation]:
    """Yield the quotation of each macro call around a place that has one for that place."""
    directive = source.directive_at(offset)
    macro = source.macro_of(directive) if directive else None
    parameters = (macro.parameters or ()) if macro else ()
    if not parameters and not _may_be_quoted(project, source, offset):
        return  # this spares pairing all of the file's parentheses
    for callee, parentheses in callees_around(source, offset):
        earlier = code_tokens(source.data, parentheses.start + 1, offset)
        if macro and callee.text in parameters:
            meanings = _macros_passed_to(project, macro.name.text, parameters.index(callee.text))
        else:
            meanings = _meanings_at(project, callee.text, source, offset)
        position = count_outer_commas(token.text for token in earlier) if meanings else 0
        others = _quoting_macros_among(project, source, parentheses) if meanings else ()
        for definitions in meanings:
            if quotation := _quotation_of_argument(project, definitions, position, others):
                yield quotation


def _quoting_macros_among(project: Project, source: Source, parentheses: Group) -> _PassedMacros:
    """List the arguments of a call that name a macro which may quote, as in `CALL(STR, x)`."""
    call = list(islice(tokens_after(source, parentheses.start), _LONGEST_CALL))
    arguments, _ = split_list(call, opening=0) or ([], 0)
    return tuple(
        (position, meaning)
        for position, argument in enumerate(arguments)
        if len(argument) == 1
        for meaning in _meanings_at(project, argument[0].text, source, parentheses.start)
        if meaning
    )


def _meanings_at(project: Project, name: str, source: Source, offset: int) -> list[_Definitions]:
    """Give the definitions of a name at a place, as a list of one, if it may quote an argument."""
    if not _may_quote(project, name):
        return []
    return [tuple(definitions_lookup(project, source, offset)(name))]


@per_project
def _macros_passed_to(project: Project, macro: str, position: int) -> list[_Definitions]:
    """List the quoting macros that calls pass to a macro at a position, as in `LIST(STR)`."""
    meanings = []
    for use in _uses_of(project, macro):
        call = list(islice(tokens_after(use.source, use.end), _LONGEST_CALL))
        arguments, _ = split_list(call, opening=0) or ([], 0)
        if position < len(arguments) and len(argument := arguments[position]) == 1:
            meanings += _meanings_at(project, argument[0].text, use.source, use.start)
    return meanings


def _may_be_quoted(project: Project, source: Source, offset: int) -> bool:
    """Whether a call around a place may quote it, going by a quick look at its statement.

    An argument with several statements, such as a shader's text, is out of that look's reach.
    """
    is_near = any(_may_quote(project, name) for name in possible_callees(source, offset))
    return is_near or _calls_a_macro_that_only_quotes(project, source)


@per_project
def _calls_a_macro_that_only_quotes(project: Project, source: Source) -> bool:
    return any(_only_quotes_a_parameter(project, name) for name in names_called_in(source))


@per_project
def _only_quotes_a_parameter(project: Project, name: str) -> bool:
    """Whether some definition of a macro has a parameter only after `#`."""
    if not _may_quote(project, name):
        return False
    for definition in project.bindings.definitions(name):
        pairs = list(pairwise(["", *(definition.value or ())]))
        quoted = {word for previous, word in pairs if previous == "#"}
        if quoted - {word for previous, word in pairs if previous != "#"}:
            return True
    return False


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
    homes = {definition.path for definition in project.bindings.definitions(macro)}
    # A macro that only source files define is not sought in the whole project.
    is_private = all(map(project.includes.is_unit, homes))
    paths = sorted(project.includes.all_included_by(homes)) if is_private else project.code_paths
    found = project.macros.occurrences([macro], paths)
    return [use for use in found if use.role is Role.EXPANDED]


def _may_quote(project: Project, name: str) -> bool:
    return project.bindings.is_macro(name) and project.bindings.may_paste_or_quote(name)


@per_project
def _quotation_of_argument(
    project: Project, definitions: _Definitions, position: int, passed: _PassedMacros
) -> Quotation | None:
    """Say how a macro quotes its argument at a position, from 0, when it is `passed` other macros.

    Give None if it never does, or only for a message about code that it also evaluates.
    """
    strings, is_data, is_also_code = list[str](), False, False
    for tokens in _expansions_with_marked_argument(project, definitions, position, passed):
        words = [token.text for token in tokens]
        for index, token in enumerate(tokens):
            if _ARGUMENT not in token.text and _EXPANSION not in token.text:
                continue
            # The compiler reads the string of `_Pragma("...")` as tokens again.
            if token.kind is Kind.STRING and words[index - 2 : index] != ["_Pragma", "("]:
                strings.append(token.text)
                is_data |= _leads_to_data(words[:index])
            else:
                is_also_code = True
    if not strings or (is_also_code and not is_data):
        return None
    is_expanded_first = any(_EXPANSION in string for string in strings)
    return Quotation(definitions[0].name, is_expanded_first, is_also_code)


def _expansions_with_marked_argument(
    project: Project, definitions: _Definitions, position: int, passed: _PassedMacros
) -> Iterator[list[Lexeme]]:
    """Expand a call with `_ARGUMENT` at a position, for each definition that the macros have."""
    arguments = {at: meaning[0].name for at, meaning in passed} | {position: _ARGUMENT}
    for variant in variants():
        chosen = (variant.choose(meaning[0].name, meaning) for _, meaning in passed)
        known = {d.name: d.form for d in chosen if d and d.form} | {_ARGUMENT: _ARGUMENT_MACRO}
        for definition in definitions:
            yield from made_up_expansions(project, definition, arguments, known)


def _leads_to_data(before: Sequence[str]) -> bool:
    """Whether a string that follows these words is returned, assigned or listed.

    One that goes to a function or a stream, or that continues another string, is a message.
    """
    is_in_parentheses = before.count("(") > before.count(")")
    return not is_in_parentheses and "".join(before[-1:]) in _BEFORE_DATA
