"""Compares a type as a demangler spells it with one as a person does."""

import re
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple

from refactor.model.types import CanonicalType, same_on_some_platform
from refactor.syntax.preprocessor.keywords import KEYWORDS

# A demangler spells these default arguments out.
_CONTAINER = re.compile(r"(unordered_)?(multi)?(set|map)|vector|list|deque|unique_ptr")
_WITHOUT_DEFAULTS = ("pair", "tuple", "variant")
DEFAULT_ARGUMENTS = {"allocator", "char_traits", "less", "equal_to", "hash", "default_delete"}
_CHARACTER_TYPES = r"(w?)(string|string_view|[io]?stream|[io]?stringstream|[io]?fstream)"


class Fit(IntEnum):
    """How well two spellings of a type agree."""

    NO = 0
    PERHAPS = 1  # one side has a name that the project does not declare
    ON_ANOTHER_PLATFORM = 2  # `int64_t` is `long` on Linux
    EXACT = 3


class TypeTree(NamedTuple):
    """A type, split into its name, its template arguments and its qualifiers."""

    name: tuple[str, ...]
    arguments: tuple["TypeTree", ...]
    qualifiers: tuple[str, ...]  # `const`, `*` and `&`, from the inside out


def type_tree(words: CanonicalType) -> TypeTree:
    """Split a type into its name, its template arguments, and its `const`, `*` and `&`.

    `std::string` becomes `std::basic_string<char>`, and default arguments such as allocators go.
    """
    outer, arguments = _outer_words_and_arguments(words)
    name, qualifiers = _name_and_qualifiers(outer)
    inner = [type_tree(tuple(argument)) for argument in arguments if argument not in ([], ["void"])]
    if name[:1] == ["std"] and (short_name := re.fullmatch(_CHARACTER_TYPES, name[-1])):
        wide, template = short_name.group(1, 2)  # `w` and `string`, for `wstring`
        name, inner = ["std", f"basic_{template}"], [type_tree(("wchar_t" if wide else "char",))]
    while len(inner) > 1 and is_default_argument(name[-1] if name else "", inner[0], inner[-1]):
        inner.pop()
    return TypeTree(tuple(name), tuple(inner), tuple(qualifiers))


def _outer_words_and_arguments(words: CanonicalType) -> tuple[list[str], list[list[str]]]:
    """Part the words outside all `<>` and `()` from the arguments between the outermost ones."""
    outer: list[str] = []
    arguments: list[list[str]] = []
    depth = 0
    for word in words:
        opens, closes = word in ("<", "("), word in (">", ")")
        if (opens and depth == 0) or (word == "," and depth == 1):
            arguments.append([])
        elif depth and not (closes and depth == 1):
            arguments[-1].append(word)
        elif not closes:
            outer.append(word)
        depth += opens - closes
    return outer, arguments


def _name_and_qualifiers(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Give the parts of the name of a type with no arguments, and its `const`, `*` and `&`."""
    name: list[str] = []
    qualifiers: list[str] = []
    for word in words:
        is_array_bound = qualifiers[-1:] == ["*"]
        if word in ("const", "*", "&", "&&", "["):
            # An array counts as a pointer, as it does in a parameter.
            qualifiers.append("*" if word == "[" else word)
        elif word not in ("]", "volatile", "struct", "class", "enum") and not is_array_bound:
            without_suffix = re.sub(r"^(\d+)[uUlL]+$", r"\1", word)  # `4` for `4ul`
            name += filter(None, without_suffix.split("::"))
    return name, qualifiers


def is_default_argument(template: str, first: TypeTree, last: TypeTree) -> bool:
    """Whether a template's last argument is a usual default, as `std::less<K>` is in a set of K.

    `std::less<void>` is not, and a `pair` has no defaults. A map's allocator is one for pairs.
    """
    if template in _WITHOUT_DEFAULTS or last.name[:1] != ("std",):
        return False
    is_for_pairs = [inner.name[-1:] for inner in last.arguments] == [("pair",)]
    fits = last.arguments == (first,) or (is_for_pairs and last.name[-1] == "allocator")
    return last.name[-1] in DEFAULT_ARGUMENTS and fits


def without_outermost_const(parsed: TypeTree) -> TypeTree:
    """Drop a type's outermost `const`, which on a parameter is no part of the function's type."""
    return (
        parsed._replace(qualifiers=parsed.qualifiers[:-1])
        if parsed.qualifiers[-1:] == ("const",)
        else parsed
    )


def fit_of_types(wanted: TypeTree, declared: TypeTree, is_class: Callable[[str], bool]) -> Fit:
    """Say how well a declared type fits a symbol's. A name of no known class may be an alias."""
    if not _ends_alike(wanted.name, declared.name):
        if same_on_some_platform(wanted.name, declared.name):
            return Fit.ON_ANOTHER_PLATFORM if wanted.qualifiers == declared.qualifiers else Fit.NO
        last = declared.name[-1] if declared.name else ""
        # A built-in type or a class is surely another type. `std::size_t` and its like are aliases.
        is_known = (
            last.split(" ")[0] in KEYWORDS
            or is_class(last)
            or (declared.name[:1] == ("std",) and not last.endswith("_t"))
        )
        return Fit.NO if is_known else Fit.PERHAPS
    if wanted.qualifiers != declared.qualifiers:
        return Fit.NO
    is_container = declared.name[:1] == ("std",) and _CONTAINER.fullmatch(declared.name[-1])
    if is_container and len(wanted.arguments) > len(declared.arguments) > 0:
        # `type_tree` drops default arguments, so the extra one is, say, a custom allocator.
        return Fit.NO
    pairs = zip(wanted.arguments, declared.arguments, strict=False)  # the rest are defaults
    return min((fit_of_types(one, other, is_class) for one, other in pairs), default=Fit.EXACT)


def _ends_alike(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether two qualified names agree, if one may lack its leading namespaces.

    Values such as `-1` must be equal in full.
    """
    if not all(word[0].isalpha() or word[0] == "_" for word in (*first, *second)):
        return first == second
    length = min(len(first), len(second))
    return bool(length) and first[-length:] == second[-length:]
