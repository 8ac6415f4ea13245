"""What keeps a unit from reading a header twice."""

import posixpath
import re
from typing import NamedTuple

from refactor.model.definitions import Definition
from refactor.syntax.cpp.neighbours import code_between
from refactor.syntax.preprocessor.conditions import Conditional
from refactor.syntax.preprocessor.directives import Directive, operands
from refactor.syntax.preprocessor.tokens import Token
from refactor.syntax.source import Source, balanced_conditionals, per_source


class Guard(NamedTuple):
    """An `#ifndef` around all of a header's code, with the `#define` of its name."""

    name: str
    opening: Directive
    definition: Directive
    end: Directive


@per_source
def guard_of(source: Source) -> Guard | None:
    """Find the `#ifndef` and `#define` that enclose all of a file's code."""
    directives = source.directives
    last = (c for c in balanced_conditionals(source) if c.end == directives[-1])
    conditional = next(last, None)
    if not conditional or len(conditional.branches) > 1:
        return None
    opening, end = conditional.branches[0], conditional.end
    name = _name_required_undefined(source, opening)
    if (
        not name
        or _has_code(source, start=0, end=opening.start)
        or _has_code(source, end.end, end=None)
    ):
        return None
    definition = _definition_in(source, conditional, name.text)
    if not definition:
        return None
    # Other definitions above it, or a switch with nothing to guard, make it a default.
    above = (d for d in directives if d.start < opening.start)
    is_empty = directives[-3:] == [opening, definition, end] and not _has_code(
        source, start=0, end=None
    )
    if any(d.keyword == "define" for d in above) or (is_empty and _is_switch(source, definition)):
        return None
    return Guard(name.text, opening, definition, end)


def _is_switch(source: Source, definition: Directive) -> bool:
    """Whether an `#ifndef` and `#define` with no code to guard are a switch's default.

    The guard of a header that is still empty has no value, and is named after the file. Only this
    spelling decides, since the code that tests the name may be unknown.
    """
    name, *value = operands(source.data, definition)
    return bool(value) or not _is_named_after(source, name.text)


def _is_named_after(source: Source, name: str) -> bool:
    """Whether a macro's name holds that of a file, as LIB_MY_FILE_H does `my-file.h`."""
    stem = re.sub(r"\W|_", "", posixpath.basename(source.path).partition(".")[0]).upper()
    return stem in name.replace("_", "").upper()


def partial_guard_of(source: Source) -> Guard | None:
    """Find what would be a header's guard, but for definitions above it or code below it.

    It encloses the first code, and is named after the file.
    """
    if guard_of(source) or pragma_once_of(source):
        return None
    for conditional in balanced_conditionals(source):
        opening, end = conditional.branches[0], conditional.end
        if len(conditional.branches) == 1 and opening.start < source.first_token < end.start:
            name = _name_required_undefined(source, opening)
            if name and _is_named_after(source, name.text):
                definition = _definition_in(source, conditional, name.text)
                return Guard(name.text, opening, definition, end) if definition else None
    return None


def _has_code(source: Source, start: int, end: int | None) -> bool:
    tokens = code_between(source, start, len(source.data) if end is None else end)
    return next(tokens, None) is not None


def _name_required_undefined(source: Source, opening: Directive) -> Token | None:
    """Give the X of `#ifndef X` or `#if !defined(X)`, and None for any other directive."""
    tokens = [token for token in operands(source.data, opening) if token.text not in ("(", ")")]
    before = [token.text for token in tokens[:-1]]
    # Without parentheses, nothing precedes X after `#ifndef`, and `! defined` does after `#if`.
    is_test = before == {"ifndef": [], "if": ["!", "defined"]}.get(opening.keyword)
    return tokens[-1] if tokens and is_test else None


def _definition_in(source: Source, conditional: Conditional, name: str) -> Directive | None:
    """Find the one `#define` of a name, with no value or with 1, that no inner `#if` holds."""
    definitions = [d for d in source.macro_directives.get(name, ()) if d.keyword == "define"]
    if len(definitions) != 1 or definitions[0].start < conditional.branches[0].start:
        return None
    (definition,) = definitions
    value = [token.text for token in operands(source.data, definition)[1:]]
    is_nested = any(
        other != conditional and other.branches[0].start < definition.start < other.end.start
        for other in balanced_conditionals(source)
    )
    return definition if value in ([], ["1"]) and not is_nested else None


def is_guard_of_code(definition: Definition) -> bool:
    """Whether it is a header's guard, or that of its first part, as in a single-file library."""
    source = definition.source
    if guard := guard_of(source):
        return guard.name == definition.name
    if not definition.is_include_guard:
        return False
    # The last conditional to open above the `#define` is its own `#ifndef`. To be a guard, that
    # must enclose code and have no `#else`.
    around = (c for c in balanced_conditionals(source) if c.branches[0].start < definition.start)
    conditional = max(around, key=lambda conditional: conditional.branches[0].start)
    return len(conditional.branches) <= 1 and _has_code(
        source, definition.start, conditional.end.start
    )


@per_source
def pragma_once_of(source: Source) -> Directive | None:
    """Find a `#pragma once` that every compiler reads."""
    for directive in source.directives:
        if directive.keyword != "pragma" or source.condition_at(directive.start):
            continue
        if [token.text for token in operands(source.data, directive)] == ["once"]:
            return directive
    return None
