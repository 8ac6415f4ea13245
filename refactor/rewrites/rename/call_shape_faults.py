"""Call shapes that would not do what they were meant to."""

from collections.abc import Iterator
from contextlib import suppress

from refactor.codes import FindingCode
from refactor.model.occurrences import Occurrence, Role
from refactor.plan import Finding, Severity
from refactor.rewrites.rename.occurrences import Disposition, Occurrences
from refactor.rewrites.replacements.calls import read_call
from refactor.rewrites.shared.parameters import find_names_as_parameters
from refactor.rewrites.shared.patterns import CallShape
from refactor.syntax.preprocessor.tokens import UnreadableCall, code_tokens, words_of


def find_shape_faults(found: Occurrences) -> Iterator[Finding]:
    """Report a parameter that looks like a value, and an argument that two shapes change."""
    for old in found.renamed:
        if not (shape := found.renaming(old).pattern.shape):
            continue
        uses = [use for use in found.of(old, Disposition.RENAMED) if use.role is Role.EXPANDED]
        yield from find_names_as_parameters(
            found.project, shape.parameters, " ".join(shape.arguments), uses
        )
        for use in uses:
            if parameter := _wrapped_twice(found, use, shape):
                outer = use.enclosing_macro.name.text if use.enclosing_macro else ""
                message = (
                    f"{outer} passes {parameter} on to {old}, and both shapes change that "
                    "argument, "
                    "so it would be changed twice"
                )
                advice = (
                    "Give this call its new name by hand and exempt it, or drop the change from "
                    f"the shape of {outer}."
                )
                yield found.finding(
                    Severity.ERROR, FindingCode.RESHAPED_TWICE, message, advice, [use]
                )


def _wrapped_twice(found: Occurrences, use: Occurrence, shape: CallShape) -> str | None:
    """Name a parameter that two call shapes would each wrap in new text, or give None.

    In `#define OUTER(x) INNER(x)`, x is wrapped twice if both shapes turn it into `f(x)`.
    """
    macro = use.enclosing_macro
    outer = found.renamer.match(macro.name.text) if macro else None
    if not macro or not outer or not outer.pattern.shape:
        return None
    wrapped_outside = {
        name
        for number, name in enumerate(macro.parameters or ())
        if number in _wrapped_positions(outer.pattern.shape)
    }
    with suppress(UnreadableCall):
        call = read_call(use, shape)
        if call:
            for number in _wrapped_positions(shape):
                passed = (
                    token.text for token in code_tokens(use.source.data, *call.ranges[number])
                )
                if parameter := next(filter(wrapped_outside.__contains__, passed), None):
                    return parameter
    return None


def _wrapped_positions(shape: CallShape) -> list[int]:
    """List the positions of the arguments that a shape puts inside a larger argument.

    For `OLD(a, b)=NEW(a, f(b))`, that is [1].
    """
    words = {
        word
        for argument in shape.arguments
        if argument not in shape.parameters
        for word in words_of(argument)
    }
    return [
        number
        for number, name in enumerate(shape.parameters)
        if name in words and name.isidentifier()
    ]
