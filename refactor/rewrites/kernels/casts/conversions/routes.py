"""The text that converts one type to another, by the table or by a class's own conversions."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from refactor.model.conversions import (
    constructible_from,
    converts_to,
    has_constexpr_conversions,
    holds_every_value,
    is_arithmetic,
    words_of_class_definition,
)
from refactor.model.project import Project
from refactor.rewrites.kernels.casts.conversions.options import OPERAND
from refactor.rewrites.kernels.casts.conversions.table import ConversionTable, element_type_of
from refactor.rewrites.left import Left

BY_THE_TABLE = ""  # in the place of a type to convert through


class Conversion(NamedTuple):
    """An expression with `$X` for its operand."""

    text: str
    is_constexpr: bool

    def of(self, operand: str) -> str:
        """Spell the conversion of one operand."""
        return self.text.replace(OPERAND, operand)


class OpenChoice(Left):
    """Raised where only a person can say which type to convert through."""

    def __init__(self, cause: str, likeliest: str) -> None:
        """Say why the type to convert through cannot be chosen safely, and which is likeliest."""
        super().__init__(cause)
        self.likeliest = likeliest


class Routes:
    """Finds how to convert between the number types of one project."""

    def __init__(self, project: Project, table: ConversionTable) -> None:
        """Prepare to find conversions between number types, through a third type if need be."""
        self._project, self.table = project, table

    def intermediate_type(self, source: str, target: str) -> str:
        """Pick the type to convert through, or give `BY_THE_TABLE` if the table knows both types.

        Raise OpenChoice if several types would do or the value may narrow, and Left if none does.
        """
        project, table = self._project, self.table
        if table.knows(source) and table.knows(target):
            table.conversion_text(source, target)  # to raise Left now
            return BY_THE_TABLE
        if not (offered := self._lossless_targets(source)):
            raise Left(f"{source} converts to no arithmetic type", "Convert it by hand.")
        # `accepted` are the types that the target, or a part of a complex one, is constructed from.
        if element := self._element_of(target):
            via, accepted, is_ambiguous = element, constructible_from(project, element), False
        else:
            via = offered[0]
            accepted = constructible_from(project, target)
            is_ambiguous = len(offered) > 1
        if table.knows(target) and not element:
            accepted = []  # the source's value is then rounded once, as any number's would be
        is_exact = not accepted or any(holds_every_value(a, o) for a in accepted for o in offered)
        if is_ambiguous:
            cause = f"the cast from {source} to {target} may go through {' or '.join(offered)}"
            raise OpenChoice(cause, via)
        if not is_exact or self._element_of(source):  # a complex source would lose a part
            raise OpenChoice(f"the cast from {source} to {target} would narrow", via)
        return via

    def _lossless_targets(self, source: str) -> list[str]:
        """List the arithmetic types that a type converts to with no loss."""
        number = self.table.type_named(source)
        if number and not number.is_built_in:
            # Only one is given, as a choice of two would count as ambiguous.
            return sorted(number.to.keys() & {"float", "double"})[:1]  # double, if it has both
        return converts_to(self._project, source)

    def _element_of(self, target: str) -> str | None:
        """If `target` is a complex number, give the type of its real and imaginary parts."""
        name, argument = target.partition("<")[0], element_type_of(target)
        members = {word.strip("_") for word in words_of_class_definition(self._project, target)}
        is_complex = "complex" in target.lower() or any(
            parts <= members for parts in ({"real", "imag"}, {"re", "im"})
        )
        # It is the template's argument, or else the first arithmetic type that a constructor takes.
        elements = [argument] if argument else constructible_from(self._project, name)[:1]
        # It is of use only if an arithmetic value can be converted to it.
        is_usable = is_complex and elements and constructible_from(self._project, elements[0])
        return elements[0] if is_usable else None

    def conversion(
        self, source: str, target: str, via: str, liked: Sequence[str] = ()
    ) -> Conversion:
        """Spell the conversion from `source` to `target` through the type `via`.

        If the source does not convert to `via` itself, it first goes to a type that it does convert
        to, by preference one of `liked`.
        """
        table = self.table
        if via == BY_THE_TABLE:
            return Conversion(table.conversion_text(source, target), is_constexpr=False)
        offered = self._lossless_targets(source)
        preferred = (via, *liked, "float", "double", *offered)
        # The types in between: the first preferred one that the source converts to, then `via`.
        # The dict drops the repeat where both are `via`.
        steps = dict.fromkeys([next((name for name in preferred if name in offered), via), via])
        chain, text = [source, *steps, target], OPERAND
        for number, (one, other) in enumerate(pairwise(chain)):
            text = self._one_step(one, other, is_last=number == len(steps)).replace(OPERAND, text)
        return Conversion(text, all(map(self._is_constexpr, chain)))

    def _one_step(self, source: str, target: str, *, is_last: bool) -> str:
        """Spell one step of a conversion: from the table of known number types, or as a cast.

        The last is `T(x)` if it can be. Its type is the project's, which an inner namespace could
        hide, so it is fully qualified.
        """
        table = self.table
        # A complex target, such as `complex<float>`, is constructed from the previous step's value.
        is_complex = bool(element_type_of(target))
        is_tabled = table.knows(source) and table.knows(target) and not is_complex
        if is_tabled and not (table.is_built_in(source) and table.is_built_in(target)):
            return table.conversion_text(source, target)
        # `unsigned int(x)` is no valid cast.
        is_one_word = " " not in target.partition("<")[0]
        name = fully_qualified(target) if is_last else target
        return (
            f"{name}({OPERAND})" if is_last and is_one_word else f"static_cast<{name}>({OPERAND})"
        )

    def _is_constexpr(self, name: str) -> bool:
        """Whether conversions of this type can run at compile time."""
        is_standard = is_arithmetic(name) or name == "bool" or name.startswith("std::complex<")
        return is_standard or has_constexpr_conversions(self._project, name)


def fully_qualified(name: str) -> str:
    """Turn `a::B` into `::a::B`, since the namespace around may have an `a` of its own.

    A name with no `::`, such as `float`, stays as it is.
    """
    return name if name.startswith("::") or "::" not in name else f"::{name}"
