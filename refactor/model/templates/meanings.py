"""Compares a symbol's types and values with those that a source spells."""

import re
from bisect import bisect_right
from collections.abc import Collection
from contextlib import suppress
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from refactor.model.constants import Constants
from refactor.model.definitions import Definition
from refactor.model.expansions import Variant, definitions_lookup, distinct_forms
from refactor.model.translation_unit import TranslationUnit, is_read_as_cpp
from refactor.model.type_trees import Fit, fit_of_types, type_tree, without_outermost_const
from refactor.model.types import CanonicalType, DataModel, Types
from refactor.syntax.cpp.outline import Namespace
from refactor.syntax.cpp.signatures import Words, tokens_of
from refactor.syntax.cpp.tree import parameter_types
from refactor.syntax.preprocessor.expansion import Expander, ExpansionPastLimit, LookUp
from refactor.syntax.preprocessor.keywords import BUILT_IN_TYPES
from refactor.syntax.preprocessor.lexemes import MacroForm, lexemes_of
from refactor.syntax.source import Source, per_source

_DECLARES_A_TYPE = re.compile(rb"using|typedef|struct|class|union|enum|namespace")
_TYPE_BY_SUFFIX = {"u": "unsigned", "l": "long"}
_LIKE_AN_ALIAS = re.compile(r".*(_t|type|iterator)|[A-Z_]+|cl_\w+|u(char|short|int|long)")


class Likeness(IntEnum):
    """How sure it is that two spellings are one type or value."""

    DIFFERENT = 0
    IN_DOUBT = 1  # a name that the project does not declare may be an alias of it
    SAME = 2
    IDENTICAL = 3  # and both names lead to one declaration


class NameLookup:
    """What names mean in one source, in the build that the log is from."""

    def __init__(self, unit: TranslationUnit, model: DataModel, built: Collection[str]) -> None:
        """`built` has the words of a log's symbols, which choose among an alias's definitions."""
        self.translation_unit = unit
        self.source = unit.source
        self.constants = Constants(unit)
        self.model = model
        self._types = Types(unit, aliases={}, model=model, built=built)
        self._meaning = cache(self._find_meaning)

    def meaning(self, words: Words, namespace: Namespace, offset: int) -> int | CanonicalType:
        """Resolve some words at a place, to the value of a constant or to a canonical type.

        That stays the same from one directive or declaration of a type to the next, so the offset
        is rounded down to share the cache.
        """
        turns = _offsets_where_meanings_may_change(self.source)
        return self._meaning(words, namespace, turns[bisect_right(turns, offset) - 1])

    def macros_at(self, offset: int, variant: Variant, chosen: list[Definition]) -> LookUp:
        """Give a function that looks up the form of a macro at an offset, under one variant.

        It skips definitions for C, as only C++ has templates. It appends to `chosen` each
        definition that decides what is made: one that has alternatives, or takes arguments.
        """
        bind = definitions_lookup(self.translation_unit.project, self.source, offset)

        @cache
        def look_up(name: str) -> MacroForm | None:
            options = distinct_forms(d for d in bind(name) if is_read_as_cpp(d.condition))
            definition = variant.choose(name, options)
            if definition and (
                len(options) > 1 or (definition.form and definition.form.parameters)
            ):
                chosen.append(definition)
            return definition.form if definition else None

        return look_up

    def _find_meaning(self, words: Words, namespace: Namespace, offset: int) -> int | CanonicalType:
        """Work out a template argument: a constant's value, or else the type's one spelling."""
        expanded = words
        if any(map(self.translation_unit.project.bindings.is_macro, words)):
            first_definitions = Variant({})  # of the macros that have several
            expander = Expander(self.macros_at(offset, first_definitions, chosen=[]))
            with suppress(ExpansionPastLimit):
                expanded = tuple(t.text for t in expander.expand(lexemes_of(" ".join(words))))
        is_type = expanded[-1:] in (("*",), ("&",)) or set(expanded) <= set(BUILT_IN_TYPES)
        value = None if is_type else self.constants.value(expanded)
        return self._types.canonical(words, namespace, offset) if value is None else value


@per_source
def _offsets_where_meanings_may_change(source: Source) -> list[int]:
    """List the offsets from which a name may have another meaning.

    Those are the file's start, and the end of each directive and of each keyword such as `using`.
    """
    ends = (directive.end for directive in source.directives)
    return sorted([0, *ends, *(match.end() for match in _DECLARES_A_TYPE.finditer(source.data))])


class Viewpoint(NamedTuple):
    """A place in a source, from which names are looked up."""

    name_lookup: NameLookup
    namespace: Namespace
    offset: int

    @property
    def source(self) -> Source:
        return self.name_lookup.source

    @property
    def translation_unit(self) -> TranslationUnit:
        return self.name_lookup.translation_unit

    def meaning(self, spelled: Words) -> int | CanonicalType:
        """Resolve some words here, to a constant's value or to a type's canonical spelling."""
        return self.name_lookup.meaning(spelled, self.namespace, self.offset)

    def meaning_in_symbol(self, demangled: Words) -> int | CanonicalType:
        """Resolve a symbol's template argument to its value or type.

        A demangled name is fully qualified, so it is looked up from the global namespace at the end
        of the unit.
        """
        return self.name_lookup.meaning(demangled, (), len(self.name_lookup.source.data))

    def argument_likeness(self, demangled: Words, spelled: Words) -> Likeness:
        """Compare a symbol's template argument with one that is spelled at this place."""
        wanted, given = self.meaning_in_symbol(demangled), self.meaning(spelled)
        return _likeness_of_arguments(wanted, given, is_parameter=False, is_lenient=False)

    def parameter_likeness(self, demangled: Words, spelled: Words, *, is_strict: bool) -> Likeness:
        """Compare the type of a symbol's function parameter with one that is spelled here.

        Unless it `is_strict`, any name from outside the project may be an alias.
        """
        wanted, given = self.meaning_in_symbol(demangled), self.meaning(without_name(spelled))
        return _likeness_of_arguments(wanted, given, is_parameter=True, is_lenient=not is_strict)


def type_of_literal(spelled: Words) -> Words | None:
    """Give the type of a literal or a cast, or None for anything else.

    To `template <auto>`, `2`, `2u` and `(short)2` are three different arguments.
    """
    if spelled[0] == "(" and ")" in spelled[:-1]:
        return spelled[1 : spelled.index(")")]
    if spelled[0] == "static_cast" and ">" in spelled:
        return spelled[2 : spelled.index(">")]
    if spelled[-1] in ("true", "false"):
        return ("bool",)
    if spelled[-1].endswith("'"):
        return ("char",)
    if not (number := re.fullmatch(r"\d.*?(?P<suffix>[ul]*)", spelled[-1].lower())):
        return None
    return (*(_TYPE_BY_SUFFIX[letter] for letter in number["suffix"]), "int")


@cache
def without_name(parameter: Words) -> Words:
    """Give a parameter's type: `const T*` for `const T* x`. If it cannot be read, keep it all."""
    types = parameter_types(tokens_of(parameter))
    return types[0] if len(types) == 1 else parameter


@cache
def _likeness_of_arguments(
    wanted: int | CanonicalType, given: int | CanonicalType, is_parameter: bool, is_lenient: bool
) -> Likeness:
    """Compare a symbol's argument with one that a source spells, each a value or a type.

    A leading `::` marks a class that the project declares. With `is_lenient`, any unknown name may
    be an alias. With `is_parameter`, they are compared as the types of a function's parameter.
    """
    if wanted == given:
        return Likeness.IDENTICAL
    if isinstance(given, int):
        return Likeness.DIFFERENT
    if isinstance(wanted, int):
        return Likeness.IN_DOUBT  # a constant that cannot be worked out
    classes = [[word for word in side if word.startswith("::")] for side in (wanted, given)]
    if len(classes[0]) == len(classes[1]) and classes[0] != classes[1]:
        return Likeness.DIFFERENT  # `::P` is not `::n::P`
    declared = {word.rpartition("::")[2] for word in given if word.startswith("::")}

    if any(word.startswith("::") and word.rpartition("::")[2] in given for word in wanted):
        return Likeness.IN_DOUBT  # a class of the project's, by a name that does not lead to it

    def is_surely_no_alias(name: str) -> bool:
        return name in declared or not (is_lenient or _LIKE_AN_ALIAS.fullmatch(name))

    one, other = type_tree(wanted), type_tree(given)
    if is_parameter:
        one, other = without_outermost_const(one), without_outermost_const(other)
    outcomes = {Fit.EXACT: Likeness.SAME, Fit.PERHAPS: Likeness.IN_DOUBT}
    return outcomes.get(fit_of_types(one, other, is_surely_no_alias), Likeness.DIFFERENT)
