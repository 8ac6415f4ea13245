"""The keys of a rule of this kind."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from refactor.settings.rules import COMMON_KEYS, Rule
from refactor.settings.table import Table

OPERAND = "$X"


class NumberType(NamedTuple):
    """What a type can hold, and the text that converts it."""

    name: str
    digits: int  # binary, without the sign; 0 if that is not known
    exponents: tuple[int, ...]  # the least and the greatest of a floating type
    is_signed: bool
    is_built_in: bool
    is_complex: bool  # a template, whose argument is the type of its parts
    is_host_only: bool
    header: str
    aliases: tuple[str, ...]
    to: dict[str, str]
    made_from: dict[str, str]

    def holds_every(self, other: "NumberType") -> bool:
        """Whether this type can represent every value of the other exactly."""
        if not other.digits or self.digits < other.digits:
            return False
        # Only floating types have exponents, and `digits` is 0 where it is not known.
        if not other.exponents:
            return bool(self.exponents) or self.is_signed or not other.is_signed
        if not self.exponents:
            return False
        (least, greatest), (others_least, others_greatest) = self.exponents, other.exponents
        # The second test compares the smallest subnormal numbers.
        return greatest >= others_greatest and least - self.digits <= others_least - other.digits


class Conversions(NamedTuple):
    """A rule that adds number types to the table of conversions."""

    types: tuple[NumberType, ...]


def read_options(table: Table) -> Conversions:
    """Read a rule of this kind from its table in a rule file. May raise UserError."""
    table.allow(*COMMON_KEYS, "types")
    types = table.table("types")
    if not list(types):
        raise table.error("types", "is missing or empty; it must be a table of types")
    return Conversions(tuple(_read_type(name, types.table(name)) for name in types))


def _read_type(name: str, table: Table) -> NumberType:
    """Read one number type from its table in a rule file."""
    flags = ("signed", "built-in", "complex", "host-only")
    table.allow("digits", "exponents", *flags, "header", "aliases", "to", "from")
    exponents = table.get("exponents", list, [])
    if exponents and list(map(type, exponents)) != [int, int]:
        raise table.error("exponents", "must be the least and the greatest, such as [-14, 15]")
    for key in ("to", "from"):
        for other, text in table.mapping(key).items():
            if OPERAND not in text:
                raise table.error(f'{key}."{other}"', f"must hold {OPERAND}, for the value")
    is_signed, is_built_in, is_complex, is_host_only = (table.get(f, bool, False) for f in flags)
    return NumberType(
        name=name.removeprefix("::"),
        digits=table.get("digits", int, 0),
        exponents=tuple(exponents),
        is_signed=is_signed,
        is_built_in=is_built_in,
        is_complex=is_complex,
        is_host_only=is_host_only,
        header=table.get("header", str, ""),
        aliases=table.strings("aliases"),
        to=table.mapping("to"),
        made_from=table.mapping("from"),
    )


def describe(options: Conversions) -> Iterator[str]:
    """Give the lines that `pdrefactor rules ID` prints of what the rule does."""
    return (f"convert {number.name}" for number in options.types if not number.is_built_in)


def number_types_in(rules: Callable[[], Sequence[Rule]]) -> tuple[NumberType, ...]:
    """List the number types that a project's own rules add. Calling `rules` loads those rules."""
    added = (rule.options for rule in rules() if isinstance(rule.options, Conversions))
    return tuple(number for options in added for number in options.types)
