"""One declaration of a template or an instantiation, as the catalogue holds it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from refactor.model.templates.meanings import NameLookup, Viewpoint, without_name
from refactor.syntax.cpp.outline import Item
from refactor.syntax.cpp.signatures import (
    Signature,
    Words,
    words,
)
from refactor.syntax.preprocessor.conditions import Condition
from refactor.syntax.source import Source


class MacroCall(NamedTuple):
    """A macro's name, with the words of each argument."""

    name: str
    arguments: tuple[Words, ...]


class Entry(NamedTuple):
    """One declaration, as a file has it or as a macro makes it."""

    signature: Signature
    scope: Viewpoint
    origin: Item  # as the file spells it
    calls: tuple[MacroCall, ...] = ()  # all that the origin expands through, outermost first
    is_closed: bool = True  # whether it ends in a `;` or a `}`
    has_partial_paste: bool = False  # whether a paste joins only a part of an argument
    variant_condition: Condition = ()  # what selects the definitions of its macros that make it

    @property
    def source(self) -> Source:
        return self.scope.source

    @property
    def macros(self) -> list[str]:
        """The names of the macros with parameters that make it, outermost first."""
        return [call.name for call in self.calls]

    @property
    def template(self) -> str:
        """The name of the outermost template that it belongs to: `A` for `ns::A<int>::f<char>`."""
        # `path` has the parts of its qualified name. If none has `<...>`, the last one counts.
        path = self.signature.path
        return next((part for part in path if part.arguments is not None), path[-1]).name

    @property
    def full_condition(self) -> Condition:
        """The `#if`s around its text, and those around the macro definitions that make it."""
        return self.condition + self.variant_condition

    @property
    def is_listed_specialization(self) -> bool:
        """Whether a macro defines it with `template <>`, as one of a list."""
        return bool(self.calls) and self.signature.is_specialization and self.signature.has_body

    @property
    def condition(self) -> Condition:
        """The `#if`s around the text that makes it."""
        # The origin of a new instantiation may be empty, as its text is in no file yet.
        offset = self.origin.start if self.origin.tokens else self.scope.offset
        return self.scope.source.condition_at(offset)

    @property
    def defines(self) -> bool:
        """Whether a unit may have it only once."""
        signature = self.signature
        is_non_template_definition = signature.has_body and not signature.headers
        return (
            is_non_template_definition
            or signature.is_specialization
            or (signature.is_instantiation and not signature.is_extern)
        )

    @property
    def argument_meanings(self) -> list[object]:
        """The resolved types and values of its template arguments, then of its parameters."""
        parts = range(len(self.signature.path))
        return [
            *(meaning for part in parts for meaning in self._argument_meanings(part)),
            *self._parameter_meanings,
        ]

    def as_seen_from(self, name_lookup: NameLookup) -> "Entry":
        """Give this entry as another platform reads it, where `int64_t` may be another type."""
        return self._replace(scope=self.scope._replace(name_lookup=name_lookup))

    def is_same_as(self, other: "Entry") -> bool:
        """Whether both have the same template and arguments, and agree in being `extern`."""
        mine, others = self.signature, other.signature
        is_alike = (mine.names, mine.is_extern) == (others.names, others.is_extern)
        return is_alike and self.argument_meanings == other.argument_meanings

    def _is_in_another_namespace(self, other: "Entry") -> bool:
        """Whether two unqualified entries stand in namespaces of which neither holds the other."""
        # A qualified name may lead into any namespace, and `extern "C"` ignores namespaces.
        if any(
            e.signature.names[0] != e.template or '"C"' in words(e.signature.head)
            for e in (self, other)
        ):
            return False
        return any(
            a != b for a, b in zip(self.scope.namespace, other.scope.namespace, strict=False)
        )

    def clashes_with(self, other: "Entry") -> bool:
        """Whether one unit cannot have both: they are one thing, or a class and its member."""
        outer, inner = sorted((self, other), key=lambda entry: not entry.signature.is_class)
        name, names = outer.signature.names[-1], inner.signature.names
        if self._is_in_another_namespace(other):
            return False
        if outer.signature.is_class and name in names:
            # Both must spell arguments for the class, and the same ones.
            of_class = outer._argument_meanings(-1)
            return of_class == inner._argument_meanings(names.index(name)) and bool(of_class)
        if name == names[-1] and all('"C"' in words(e.signature.head) for e in (self, other)):
            return True  # `extern "C"` functions cannot be overloaded
        if (name, outer._parameter_meanings) != (names[-1], inner._parameter_meanings):
            return False
        is_deduced = not all(entry.signature.path[-1].arguments for entry in (self, other))
        # Deduced template arguments may show in nothing but the result type.
        if is_deduced and self._result_meaning != other._result_meaning:
            return False
        # Compare the names from the end, as one may have more qualifiers.
        parts = range(-min(len(names), len(outer.signature.names)), 0)
        pairs = ((outer._argument_meanings(part), inner._argument_meanings(part)) for part in parts)
        return all(a == b for first, second in pairs for a, b in zip(first, second, strict=False))

    def _argument_meanings(self, part: int) -> list[object]:
        """The meanings of the template arguments in one part of its qualified name."""
        return [self.scope.meaning(words(a)) for a in self.signature.path[part].arguments or ()]

    @property
    def _result_meaning(self) -> object:
        """The meaning of its result's type, which may trail after `->`."""
        signature = self.signature
        # `[1:]` drops the `->`. Without one, the type stands in the head, before the name.
        return self.scope.meaning(
            result_type(words(signature.trailing_result[1:] or signature.head))
        )

    @property
    def _parameter_meanings(self) -> list[object]:
        """The meanings of its parameters' types."""
        spelled = self.signature.parameters or ()
        return [self.scope.meaning(without_name(words(tokens))) for tokens in spelled]


def result_type(head: Words) -> Words:
    """Give the result type in a function's head, without `inline` and attributes.

    An export macro may have expanded to such attributes. Parentheses inside template arguments
    belong to the type, as in `function<void(int)>`.
    """
    kept: list[str] = []
    depth = 0  # in an attribute's parentheses
    for word in head:
        is_attribute = word in ("__attribute__", "__declspec", "inline", "__host__", "__device__")
        if depth or (word == "(" and kept.count("<") == kept.count(">")):
            depth += (word == "(") - (word == ")")
        elif not is_attribute:
            kept.append(word)
    return tuple(kept)


def search_word_of(template: str) -> str:
    """Give the word by which a search finds a name: itself, or `operator` for `operator+`."""
    return template if template.isidentifier() else "operator"


class Entries:
    """Some entries, found by any part of their names."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.all: list[Entry] = []
        self._indexes_by_name: dict[str, list[int]] = defaultdict(list)
        self.extend(entries)

    def extend(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            for name in entry.signature.names:
                self._indexes_by_name[name].append(len(self.all))
            self.all.append(entry)

    def mentioning(self, names: Iterable[str]) -> list[Entry]:
        """List, in order, the entries that have one of these words in their qualified name."""
        numbers = {number for name in names for number in self._indexes_by_name.get(name, ())}
        return [self.all[number] for number in sorted(numbers)]
