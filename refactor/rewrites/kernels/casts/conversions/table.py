"""Finds the way from one number type to another that rounds at most once."""

import re
from collections.abc import Sequence
from functools import cache

from refactor.rewrites.kernels.casts.conversions.options import OPERAND, NumberType, read_options
from refactor.rewrites.left import Left
from refactor.settings.packs import built_in_table
from refactor.syntax.preprocessor.tokens import spell, words_of

_PACK = "conversions.toml"
# `long` is none of them, as its width differs between platforms.
_INTERMEDIATE_TYPES = ("float", "double", "long long", "unsigned long long")
_INLINE_NAMESPACE = re.compile(r"\b(?:__\d+|__cxx11|THRUST_\w+_NS)::")
_OTHER_SPELLINGS = {"long unsigned": "unsigned long", "short unsigned": "unsigned short"}
_OTHER_SPELLINGS |= {"long long unsigned": "unsigned long long"}
_BY_PLATFORM = {
    "int64_t": ("long", "long long"),
    "uint64_t": ("unsigned long", "unsigned long long"),
    "size_t": ("unsigned", "unsigned long", "unsigned long long"),
}


@cache
def _built_in() -> tuple[NumberType, ...]:
    """The number types of the built-in pack, such as CUDA's half-precision ones."""
    return read_options(built_in_table(_PACK).table("rules").table("conversions")).types


class ConversionTable:
    """The built-in pack, with what a project adds to it."""

    def __init__(self, added: Sequence[NumberType] = ()) -> None:
        """Index the number types by name and alias. An added type replaces a built-in one."""
        self._types = {number.name: number for number in (*_built_in(), *added)}
        self._aliases = {
            alias: number.name for number in self._types.values() for alias in number.aliases
        }

    def plain_name(self, spelled: str) -> str:
        """Spell a type as the table does, whichever compiler or person has spelled it."""
        noise = ("const", "volatile", "&", "&&", "struct", "class", "typename")
        words = [word for word in words_of(spelled) if word not in noise]
        # `long int` and `signed long` are both just `long`.
        if not {"short", "long", "unsigned"}.isdisjoint(words):
            words = [word for word in words if word not in ("int", "signed")]
        name = _INLINE_NAMESPACE.sub("", spell(words)).removeprefix("::")
        template, opening, element = name.partition("<")
        if opening and template in self._types:
            return f"{template}<{self.plain_name(element.removesuffix('>'))}>"
        return self._aliases.get(name) or _OTHER_SPELLINGS.get(name, name)

    def is_same_here(self, name: str, in_log: str) -> bool:
        """Whether the code's type may be the log's, as `int64_t` may be `long` or `long long`."""
        return name == in_log or in_log in _BY_PLATFORM.get(name, ())

    def type_named(self, name: str) -> NumberType | None:
        """Find a type in the table. A complex one is named with its `<...>`, and no other is."""
        template, opening, _ = name.removeprefix("::").partition("<")
        number = self._types.get(template)
        return number if number and number.is_complex == bool(opening) else None

    def knows(self, name: str) -> bool:
        """Whether the table has a type and, for a complex one, also the type of its parts."""
        number = self.type_named(name)
        return bool(number and (not number.is_complex or self.knows(element_type_of(name))))

    def is_built_in(self, name: str) -> bool:
        """Whether the table lists this as a type of the language: `float`, but not `__half`."""
        number = self.type_named(name)
        return bool(number and number.is_built_in)

    def headers(self, *names: str) -> list[str]:
        """List the headers that these types, and the elements of complex ones, need."""
        parts = (part for name in names for part in (name, element_type_of(name)))
        return [number.header for number in map(self.type_named, parts) if number and number.header]

    def is_host_only(self, *names: str) -> bool:
        """Whether one of these types cannot be used in device code."""
        return any(number.is_host_only for number in map(self.type_named, names) if number)

    def conversion_text(self, source: str, target: str) -> str:
        """Spell an expression that converts `$X` between two of the table's types.

        It rounds at most once, so a type in between must hold every value. May raise Left.
        """
        one, other = self.type_named(source), self.type_named(target)
        assert one and other
        if source == target:
            return OPERAND
        if direct := self._direct_conversion_text(one, other):
            return direct
        if other.is_complex:
            parts = [f"{OPERAND}.real()", f"{OPERAND}.imag()"] if one.is_complex else [OPERAND]
            each = self.conversion_text(element_type_of(source) or source, element_type_of(target))
            return f"{target}({', '.join(each.replace(OPERAND, part) for part in parts)})"
        if one.is_complex:
            raise Left(
                f"the cast from {source} to {target} would lose a part", "Say which to take."
            )
        for step in (self._types[name] for name in _INTERMEDIATE_TYPES):
            first = self._direct_conversion_text(one, step)
            second = self._direct_conversion_text(step, other)
            if first and second and step.holds_every(one):
                return second.replace(OPERAND, first)
        advice = "Convert it by hand, or give the way in a rule of kind conversions."
        raise Left(f"no way from {source} to {target} rounds only once", advice)

    def _direct_conversion_text(self, source: NumberType, target: NumberType) -> str | None:
        """Give the text that converts one type to the other in one step, if the table has one."""
        if source.is_built_in and target.is_built_in:
            return f"static_cast<{target.name}>({OPERAND})"
        return source.to.get(target.name) or target.made_from.get(source.name)


def element_type_of(name: str) -> str:
    """Give the `float` of `complex<float>`, or an empty string for a name with no `<...>`."""
    return name.partition("<")[2].removesuffix(">")
