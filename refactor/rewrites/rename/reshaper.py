"""Hands each call that takes a new shape to the writer of replacements."""

from collections.abc import Callable
from functools import cache

from refactor.model.occurrences import Occurrence
from refactor.rewrites.left import Left
from refactor.rewrites.rename.occurrences import Disposition, Occurrences
from refactor.rewrites.replacements.call_layout import reshape
from refactor.rewrites.replacements.calls import arguments_as_parts, can_reshape_definition
from refactor.rewrites.replacements.replacement import Replacement, Written
from refactor.rewrites.replacements.writer import Writer
from refactor.rewrites.shared.patterns import CallShape
from refactor.syntax.cpp.neighbours import code_between, qualifier_before
from refactor.syntax.cpp.scopes import declarations_of
from refactor.syntax.preprocessor.tokens import Arguments, code_tokens, encode
from refactor.syntax.regions import Context
from refactor.syntax.source import Source


class Reshaper:
    """Rewrites the arguments of the calls that have a call shape.

    It tells the writer which definitions the new names will have.
    """

    def __init__(self, found: Occurrences) -> None:
        """Work out which definition stands behind each new name, so that calls can be checked."""
        self._found = found
        self._writer = Writer(found.project, allows_side_effects=found.rule.allow_side_effects)
        self._definitions_follow = cache(self._find_if_definitions_follow)
        # For the writer: each new name, with the name that has its definition now. None marks a
        # macro whose definition is reshaped too, and so is not known yet.
        self._defined_as: dict[str, str | None] = {}
        for old, new in found.renamed.items():
            shape = found.renaming(old).pattern.shape
            if not found.defining(old, Disposition.RENAMED):
                continue
            if not shape or shape.keeps_arguments:
                self._defined_as[new] = old
            elif not found.staying_definitions(new):  # its definition changes with its calls
                self._defined_as |= {old: None, new: None}

    def reshaped(
        self, use: Occurrence, call: Arguments, edited: Callable[[int, int], bytes]
    ) -> Written:
        """Give the new text of a call, or of a definition's name and parameters.

        `edited` gives a range of the file with the renames in it made. May raise Left or
        CallPastLimit.
        """
        source, (new, pattern) = use.source, self._found.renaming(use.name)
        assert pattern.shape
        name = encode(new) + edited(use.end, call.start)
        filled = reshape(name, source.data, call, pattern.shape, edited)
        if use.is_code and use.is_declaration:
            _check_function_can_follow(use, call, pattern.shape)
        if use.is_definition:
            return Written(use.start, call.end, filled.text)
        held = arguments_as_parts(source.data, call, pattern.shape.parameters)
        replacement = Replacement(
            source, use.start, call.end, held, filled, defined_as=self._defined_as
        )
        if use.context is not Context.CODE:
            return Written(use.start, call.end, self._writer.write_in_text(replacement))
        # If the `#define` gets the new shape too, the call expands as before, side effects and all.
        return self._writer.write(replacement, keeps_effects=self._definitions_follow(use.name))

    def _find_if_definitions_follow(self, old: str) -> bool:
        """Whether each definition takes the new shape too, so that calls expand as they did."""
        shape = self._found.renaming(old).pattern.shape
        # `_defined_as` maps a name to None if its definition is to be reshaped.
        is_to_be_reshaped = old in self._defined_as and self._defined_as[old] is None
        if not shape or not is_to_be_reshaped:
            return False
        for definition in self._found.defining(old):
            if not (macro := definition.defined_macro):
                return False
            body = encode(" ".join(token.text for token in macro.body))
            if not can_reshape_definition(macro, shape, body):
                return False
        return True


def _check_function_can_follow(use: Occurrence, parameters: Arguments, shape: CallShape) -> None:
    """Raise Left unless a function's parameters can be reordered or dropped as they stand."""
    source, advice = use.source, "Change this declaration by hand, and exempt it."
    if not set(shape.arguments) <= set(shape.parameters):
        raise Left("it declares a function, and the shape has a value for a parameter", advice)
    with_default = {
        name
        for name, span in zip(shape.parameters, parameters.ranges, strict=False)
        if any(token.text == "=" for token in code_tokens(source.data, *span))
    }
    has_default = [argument in with_default for argument in shape.arguments]
    if has_default != sorted(has_default):
        raise Left("it declares a function whose default argument would not come last", advice)
    for name, (start, end) in zip(shape.parameters, parameters.ranges, strict=False):
        if name not in shape.arguments and (used := _name_if_used(source, start, end)):
            raise Left(f"it defines a function that uses {used}", advice)


def _name_if_used(source: Source, start: int, end: int) -> str | None:
    """Give the name of the parameter that a range declares, if its function uses it."""
    for token in code_tokens(source.data, start, end):
        declared = declarations_of(source, token.text) if token.text.isidentifier() else ()
        if parameter := next((found for found in declared if found.start == token.start), None):
            later = code_between(source, end, parameter.reach.stop)
            uses = (other for other in later if other.text == token.text)
            return token.text if any(not qualifier_before(source, u.start) for u in uses) else None
    return None
