"""Reads what may hold a DLL's name on its way: functions, parameters, variables and buffers."""

from collections.abc import Sequence
from itertools import islice, takewhile

from refactor.model.project import Project
from refactor.syntax.cpp.blocks import head_before, without_template_arguments
from refactor.syntax.cpp.neighbours import text_before, tokens_after
from refactor.syntax.cpp.outline import Item
from refactor.syntax.cpp.signatures import (
    commas_between_parameters,
    split_parameters,
    without_attributes,
)
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.tokens import Kind, Token, Tokens, split_list
from refactor.syntax.source import Source

_SMALLEST_BUFFER = 128  # a list is a few names long


def function_name(item: Item) -> str:
    """Give the name of the function that an item defines, or an empty string."""
    if item.tokens[-1].text != "}":
        return ""
    head = _head_of(item)
    # The name stands before the first `(` that is not the very first token.
    opening = next((n for n, token in enumerate(head) if n and token.text == "("), None)
    return head[opening - 1].text if opening and head[opening - 1].kind is Kind.WORD else ""


def _head_of(function: Item) -> Tokens:
    """Give an item's tokens up to its body, without attributes."""
    depth = 0
    for index, token in enumerate(function.tokens):
        depth += (token.text == "(") - (token.text == ")")
        if token.text == "{" and not depth:
            return without_attributes(function.tokens[:index])
    return ()


def parameter_names(project: Project, function: Item) -> list[str]:
    """List the names of a function's parameters."""
    head = _head_of(function)
    opening = [token.text for token in head].index("(", 1)
    _, end = split_list(head, opening) or ([], opening + 1)
    names, body = [], function.words[function.words.index("{") :]
    for piece in split_parameters(head[opening + 1 : end - 1]):
        # The name comes before any default value or array size. Only an annotation, as in
        # `const char* name OPTIONAL`, may follow it, and the body does not use that.
        declared = [token.text for token in takewhile(lambda t: t.text not in ("=", "["), piece)]
        while declared and project.may_be_macro(declared[-1]) and declared[-1] not in body:
            declared.pop()
        names.append("".join(declared[-1:]))
    return names


def parameters_taking(project: Project, function: Item, position: int) -> list[str]:
    """List the parameter that takes a call's argument at `position`, if the function has one."""
    names = parameter_names(project, function)
    before_body = function.words[: function.words.index("{")]
    if position >= len(names) and "..." in before_body:
        return names[-1:]  # a pack takes all the rest
    return names[position : position + 1]


def is_small_buffer(source: Source, start: int) -> bool:
    """Whether the name here declares an array of characters that may be too short for a list."""
    _name, bracket, size, *_ = [*(t.text for t in islice(tokens_after(source, start), 3)), "", ""]
    is_of_characters = any(
        "char" in word.lower() for word in without_template_arguments(head_before(source, start))
    )
    if (
        bracket != "["
        or size == "]"  # its initializer gives the size
        or not is_of_characters
        or text_before(source, start) in ("*", "const")  # pointers, as in `char* const names[2]`
    ):
        return False
    is_large = size.isdigit() and int(size) >= _SMALLEST_BUFFER
    return not is_large and size not in ("MAX_PATH", "PATH_MAX")


def without_if_and_earlier_variables(statement: Sequence[Token]) -> list[Token]:
    """Drop what leads up to a statement's last assignment: an `if (...)`, or another variable."""
    tokens = list(without_attributes(statement))
    while tokens and tokens[0].text in ("if", "while", "else"):
        # The keyword goes, and with it the `(...)` of an `if` or a `while` if that is closed.
        _, end = (tokens[0].text != "else" and split_list(tokens, opening=1)) or ([], 1)
        del tokens[:end]
    # In `T a = x, b = y`, the last comma outside brackets comes before the last variable.
    comma = max(commas_between_parameters(tokens), default=-1)
    return tokens[comma + 1 :] if any(t.text == "=" for t in tokens[comma + 1 :]) else tokens


def assigned_variable(tokens: Sequence[Token]) -> Token | None:
    """Find the variable among the tokens before a `=`: the `name` of `const char* name[8]`."""
    end = next((n for n, token in enumerate(tokens) if token.text == "["), len(tokens))
    return next(
        (t for t in reversed(tokens[:end]) if t.kind is Kind.WORD and t.text not in KEYWORDS), None
    )
