"""Reads the arguments of a macro's call, and checks that they fit a shape."""

import re
from collections.abc import Sequence

from refactor.model.occurrences import Occurrence
from refactor.rewrites.replacements.replacement import Part
from refactor.rewrites.shared.patterns import REST, CallShape
from refactor.syntax.preprocessor.directives import Macro
from refactor.syntax.preprocessor.tokens import (
    Arguments,
    UnreadableCall,
    code_tokens,
    read_arguments,
    tokenize,
)
from refactor.syntax.regions import Context

_LONGEST_CALL_IN_TEXT = 4000


class HiddenArguments(UnreadableCall):
    """Raised where `__VA_ARGS__` stands in a call whose arguments a shape must count."""


def read_call(occurrence: Occurrence, shape: CallShape) -> Arguments | None:
    """Return the arguments after a name, or None if it is not called there.

    Raise UnreadableCall if they do not fit the shape.
    """
    source = occurrence.source
    if occurrence.context is Context.CODE:
        directive = source.directive_at(occurrence.start)
        limit = directive.end if directive else len(source.data)
        call = read_arguments(source.data, occurrence.end, limit)
    else:
        call = _read_call_in_text(occurrence)
    if call:
        _check_arguments_fit(shape, [source.data[start:end] for start, end in call.ranges])
    return call


def _read_call_in_text(occurrence: Occurrence) -> Arguments | None:
    """Read the arguments after a name in a comment or a string, where the `(` must follow at once.

    Raise UnreadableCall if a sign such as `%`, `$` or `...` shows that they are not the real ones.
    """
    source = occurrence.source
    if not source.data.startswith(b"(", occurrence.end):
        return None
    limit = min(source.region_at(occurrence.start).end, occurrence.end + _LONGEST_CALL_IN_TEXT)
    call = read_arguments(source.data, occurrence.end, limit)
    if call and re.search(rb"[%{$\\]|\.\.\.", source.data[call.start : call.end]):
        raise UnreadableCall("its arguments are filled in later")
    return call


def _check_arguments_fit(shape: CallShape, arguments: list[bytes]) -> None:
    """Raise UnreadableCall unless a call has as many arguments as a shape has parameters."""
    fixed = len([name for name in shape.parameters if name != REST])
    # `F()` has one empty argument if `F` needs one, and otherwise none.
    is_empty = len(arguments) == 1 and not arguments[0].strip()
    count = 0 if is_empty and not fixed else len(arguments)
    if any(b"__VA_" in argument and _passes_variadic(argument) for argument in arguments[:fixed]):
        raise HiddenArguments("__VA_ARGS__ hides how many arguments it has")
    is_variadic = REST in shape.parameters
    if count < fixed or (count > fixed and not is_variadic):
        wanted = f"at least {fixed}" if is_variadic else fixed
        raise UnreadableCall(f"it has {count} argument{'' if count == 1 else 's'}, not {wanted}")


def has_new_shape(occurrence: Occurrence, shape: CallShape) -> bool:
    """Whether a call already has as many arguments as the shape would give it.

    Where the name stays, only that tells that a call is done. If the number cannot tell, give
    False.
    """
    if len(shape.arguments) == len(shape.parameters) or REST in shape.parameters:
        return False
    try:
        # `read_call` compares the call with a shape's parameters alone.
        new_shape = CallShape(parameters=shape.arguments, arguments=())
        return read_call(occurrence, new_shape) is not None
    except UnreadableCall:
        return False


def can_reshape_definition(macro: Macro, shape: CallShape, body: bytes) -> bool:
    """Whether a definition's parameters can be reshaped as its calls are, with this body."""
    parameters = macro.parameters or ()
    if len(parameters) != len(shape.parameters) or macro.is_variadic != (REST in shape.parameters):
        return False
    named = dict(zip(shape.parameters, parameters, strict=True))
    kept = [named.get(argument) for argument in shape.arguments]
    # Each new argument must be a bare parameter, none may come twice, and `...` must stay last.
    if None in kept or len(set(kept)) < len(kept) or REST in shape.arguments[:-1]:
        return False
    # The body must not use a parameter that is dropped.
    dropped = set(parameters).difference(kept)
    if macro.is_variadic and parameters[-1] in dropped:
        dropped.add("__VA_OPT__")
    return dropped.isdisjoint(token.text for token in tokenize(body))


def _passes_variadic(argument: bytes) -> bool:
    """Whether an argument has `__VA_ARGS__` or `__VA_OPT__` outside parentheses."""
    depth = 0
    for token in tokenize(argument):
        depth += (token.text == "(") - (token.text == ")")
        if not depth and token.text in ("__VA_ARGS__", "__VA_OPT__"):
            return True
    return False


def arguments_as_parts(data: bytes, call: Arguments, parameters: Sequence[str]) -> list[Part]:
    """Give a part for each argument of a call that is not empty, named after its parameter.

    A last parameter `...` holds all the other arguments, each as a part of its own.
    """
    parts = []
    for number, (start, end) in enumerate(call.ranges):
        if tokens := list(code_tokens(data, start, end)):
            is_rest = parameters[-1] == REST and number >= len(parameters) - 1
            name = f"rest{number}" if is_rest else parameters[number]
            parts.append(Part(name, tokens[0].start, tokens[-1].end, is_list=is_rest))
    return parts
