"""Compares a symbol with a template's definition, or with one of its instantiations."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from refactor.model.namespaces import Namespaces
from refactor.model.templates.entries import Entry, result_type
from refactor.model.templates.meanings import Likeness, Viewpoint, type_of_literal
from refactor.syntax.cpp.declarations import used_namespaces
from refactor.syntax.cpp.signatures import NamePart, TemplateParameter, Words, words
from refactor.syntax.logs.symbols import Symbol
from refactor.syntax.preprocessor.tokens import Tokens

ArgumentPosition = tuple[int, int]  # which part of a symbol's name, and which of its arguments
# A sibling with the same type is a better model than one with the same number.
_WEIGHT_OF_A_TYPE, _WEIGHT_OF_A_VALUE = 20, 10


class Sibling(NamedTuple):
    """An instantiation of a symbol's template."""

    entry: Entry
    arguments: dict[ArgumentPosition, Tokens]  # those that it spells out
    likeness: Likeness  # of the least alike
    nearness: int


class BoundParameter(NamedTuple):
    """A template's parameter, with where the symbol has its arguments."""

    parameter: TemplateParameter
    positions: list[ArgumentPosition]  # several for a pack


class _Default(NamedTuple):
    """A template parameter's default argument, and where its names are looked up."""

    value: Words
    scope: Viewpoint


class Matcher:
    """Compares the catalogue's entries with one symbol that a linker missed."""

    def __init__(self, symbol: Symbol, namespaces: Namespaces) -> None:
        """Drop the symbol's hidden namespaces: the inline ones, and those that a macro opens.

        `symbol_arguments` maps the position of each template argument to its words. A position is
        the index of a name in `a::B<T>::f<U>`, and an index in that name's `<...>`.
        """
        self._namespaces = namespaces
        parts = list(zip(symbol.names, symbol.path_arguments, strict=True))
        kept = [part for part in parts[:-1] if not namespaces.is_hidden(part[0])] + parts[-1:]
        self.full_scope, scope = symbol.scope, tuple(name for name, _ in kept[:-1])
        self.symbol = symbol._replace(scope=scope, path_arguments=tuple(a for _, a in kept))
        self.symbol_arguments = {
            (part, number): argument
            for part, (_, arguments) in enumerate(kept)
            for number, argument in enumerate(arguments or ())
        }
        self._defaults: dict[ArgumentPosition, _Default] = {}
        self.auto_positions: set[ArgumentPosition] = set()  # those of `template <auto>`

    def learn_defaults(self, declarations: Iterable[Entry]) -> None:
        """Note the default template arguments that no function parameter lets a compiler deduce.

        An instantiation that leaves one out gets its default. Also note which parameters are
        `auto`. Each is keyed by the index of the template's name in the symbol's qualified name,
        and by its own index in the `<...>`.
        """
        for entry in declarations:
            signature = entry.signature
            # Only a primary template has defaults: it has no `<...>` after its name.
            parts = (
                self._names_by_index_in_symbol(entry)
                if signature.headers and not signature.path[-1].arguments
                else None
            )
            if not parts:
                continue
            part, deducible = max(parts), {w for p in signature.parameters or () for w in words(p)}
            names = {p.name: (part, number) for number, p in enumerate(signature.headers[-1])}
            for number, parameter in enumerate(signature.headers[-1]):
                if parameter.type == ("auto",):
                    self.auto_positions.add((part, number))
                # A default is only of use where the symbol has an argument to compare it with.
                is_in_symbol = (part, number) in self.symbol_arguments and parameter.name
                if is_in_symbol and parameter.default and parameter.name not in deducible:
                    # In `class U = T`, the default is whatever the symbol has for `T`.
                    value = (
                        w
                        for word in parameter.default
                        for w in self._with_symbols_argument(word, names)
                    )
                    self._defaults[part, number] = _Default(tuple(value), entry.scope)

    def _with_symbols_argument(
        self, word: str, parameters: Mapping[str, ArgumentPosition]
    ) -> Words:
        """Give what a word of a template stands for in the symbol that the linker missed.

        A template parameter gives that symbol's argument, and any other word itself.
        """
        return (
            self.symbol_arguments.get(parameters[word], (word,)) if word in parameters else (word,)
        )

    def _likeness_of_default(self, position: ArgumentPosition) -> Likeness:
        """Compare the symbol's argument at a position with the template's default for it."""
        value, scope = self._defaults[position]
        return scope.argument_likeness(self.symbol_arguments[position], value)

    def must_be_spelled(self, position: ArgumentPosition) -> bool:
        """Whether the template has a default at this position that may not be the symbol's."""
        return position in self._defaults and self._likeness_of_default(position) < Likeness.SAME

    def _names_by_index_in_symbol(self, entry: Entry) -> dict[int, NamePart] | None:
        """Key the components of an entry's qualified name by their indexes in the symbol's.

        For the symbol `n::A<int>::f`, the entry `A<T>::f` in namespace `n` has the keys 1 and 2.
        Give None unless the entry may be the symbol's function, variable or class. Hidden
        namespaces, such as inline ones, do not count.
        """
        signature, symbol, names = entry.signature, self.symbol, self.symbol.names
        if names[-1] != signature.names[-1] and not signature.is_class:
            return None
        end = len(names)
        if signature.is_class:
            end = names.index(signature.names[-1]) + 1 if signature.names[-1] in names else 0
            # Instantiating a class does not instantiate its member templates.
            if not end or any(arguments is not None for arguments in symbol.path_arguments[end:]):
                return None
        elif (signature.is_const, _count_or_none(signature.parameters)) != (
            symbol.is_const,
            _count_or_none(symbol.parameters),
        ) and not _has_pack(entry):
            return None  # another overload: only a pack lets the number of parameters differ
        path = [p for p in signature.path[:-1] if not self._namespaces.is_hidden(p.name)]
        path.append(signature.path[-1])
        start, namespace = end - len(path), self._namespaces.visible(entry.scope.namespace)
        if start < 0 or names[start:end] != tuple(part.name for part in path):
            return None
        # The symbol's first names must come from the entry's namespace, or a `using namespace`.
        is_reached = len(namespace) >= start or names[:start] in used_namespaces(entry.scope.source)
        is_inside = names[: len(namespace)] == namespace
        return dict(enumerate(path, start)) if is_reached and is_inside else None

    def is_specialized_by(self, entry: Entry) -> bool:
        """Whether an entry explicitly specializes a function for the symbol's arguments."""
        if not entry.signature.is_specialization or entry.signature.is_class:
            return False
        match = self._compare_template_arguments(entry)
        return bool(match and match.likeness >= Likeness.SAME)

    def match(self, entry: Entry) -> Sibling | None:
        """Compare an entry with the symbol, or give None if it is no instance of its template."""
        # A listed specialization is a `template <>` definition that a macro call makes.
        is_sibling = entry.signature.is_instantiation or entry.is_listed_specialization
        return self._compare_template_arguments(entry) if is_sibling else None

    def _argument_likeness(
        self, at: ArgumentPosition, spelled: Words, scope: Viewpoint
    ) -> Likeness:
        """Compare one template argument.

        For `template <auto>`, a literal's type must be the same too.
        """
        likeness = scope.argument_likeness(self.symbol_arguments[at], spelled)
        if likeness is Likeness.DIFFERENT or at not in self.auto_positions:
            return likeness
        wanted, given = type_of_literal(self.symbol_arguments[at]), type_of_literal(spelled)
        if wanted is None or given is None:
            return Likeness.IN_DOUBT
        return min(likeness, scope.argument_likeness(wanted, given))

    def _compare_template_arguments(self, entry: Entry) -> Sibling | None:
        """Compare an entry's template arguments, spelled out or not, with the symbol's.

        The least alike of them gives its likeness. Each that is the same adds to its nearness.
        Give None for an entry of another template.
        """
        if not (parts := self._names_by_index_in_symbol(entry)):
            return None
        given = {
            (part, number): tokens
            for part, name_part in parts.items()
            for number, tokens in enumerate(name_part.arguments or ())
            if (part, number) in self.symbol_arguments
        }
        scope, likenesses, nearness = entry.scope, [], 0
        for position, tokens in given.items():
            likeness = self._argument_likeness(position, words(tokens), scope)
            likenesses.append(likeness)
            if likeness >= Likeness.SAME:
                is_value = isinstance(scope.meaning_in_symbol(self.symbol_arguments[position]), int)
                # A Likeness is a number too, so IDENTICAL adds more than SAME.
                nearness += likeness + (_WEIGHT_OF_A_VALUE if is_value else _WEIGHT_OF_A_TYPE)
        by_default = self._defaults.keys() - given.keys()
        likenesses += map(self._likeness_of_default, by_default)
        deduced = self.symbol_arguments.keys() - given.keys() - by_default
        of_types, nearness_of_types = self._compare_function_types(entry, deduced)
        likeness = min([*likenesses, *of_types], default=Likeness.SAME)
        return Sibling(entry, given, likeness, nearness + nearness_of_types)

    def _compare_function_types(
        self, entry: Entry, deduced: set[ArgumentPosition]
    ) -> tuple[list[Likeness], int]:
        """Compare an entry's parameters with the symbol's. Give the likenesses, and added nearness.

        They, or else the result, must also show the template arguments that the entry leaves to be
        `deduced`. With none of those, only a parameter that surely differs counts.
        """
        pairs = zip(self.symbol.parameters or (), entry.signature.parameters or (), strict=False)
        # Where the parameters must tell instantiations apart, an unknown name is not readily taken
        # for an alias.
        compared = [
            (wanted, entry.scope.parameter_likeness(wanted, words(tokens), is_strict=bool(deduced)))
            for wanted, tokens in pairs
        ]
        differences = [likeness for _, likeness in compared if likeness < Likeness.IN_DOUBT]
        if not deduced:
            return differences, 0
        names = {
            word for at in deduced for word in self.symbol_arguments[at] if word.isidentifier()
        }
        if not any(names.intersection(wanted) for wanted, _ in compared):
            compared.append((self.symbol.result, self._likeness_of_result(entry)))
        # A doubt counts only where it may hide the difference in a deduced argument.
        of_deduced = [likeness for wanted, likeness in compared if names.intersection(wanted)]
        nearness = sum(likeness for _, likeness in compared if likeness >= Likeness.SAME)
        return differences + of_deduced, nearness

    def _likeness_of_result(self, entry: Entry) -> Likeness:
        """Say how sure it is that an entry's result type is the symbol's."""
        signature = entry.signature
        # A trailing result starts with its `->`, which is no part of the type.
        result = result_type(words(signature.trailing_result[1:] or signature.head))
        # Being strict, it does not readily take a name from outside the project for an alias.
        return entry.scope.parameter_likeness(self.symbol.result, result, is_strict=True)

    def bindings(self, entry: Entry) -> list[BoundParameter] | None:
        """Pair a definition's template parameters with the positions of the symbol's arguments.

        Give None if the entry is not a definition of the symbol's template. A position is the index
        of a name in `a::B<T>::f<U>`, and then an index in that name's `<...>`.
        """
        signature = entry.signature
        is_member_variable = signature.parameters is None and bool(signature.path[1:])
        if not (signature.has_body or is_member_variable) or not any(signature.headers):
            return None
        if signature.is_class or not (parts := self._names_by_index_in_symbol(entry)):
            return None
        parameters = {p.name: p for header in signature.headers for p in header}
        found: list[BoundParameter] = []
        for part, name_part in parts.items():
            positions = [position for position in self.symbol_arguments if position[0] == part]
            # The `f` of `A<T>::f` lists no parameters, so they come from the last `template <...>`.
            if name_part.arguments is None:
                if positions:
                    found += _bind_in_order(signature.headers[-1], positions)
                continue
            # In `A<T, int>::f`, a bare `T` or `Ts...` is bound, and `int` must fit the symbol.
            for number, argument in enumerate(map(words, name_part.arguments[: len(positions)])):
                if (parameter := parameters.get(argument[0])) and argument[1:] in ((), ("...",)):
                    found += _bind_in_order([parameter], positions[number:])
                elif parameters.keys().isdisjoint(argument) and not entry.scope.argument_likeness(
                    self.symbol_arguments[positions[number]], argument
                ):
                    return None  # of another partial specialization
        return found


def _bind_in_order(
    parameters: list[TemplateParameter], positions: list[ArgumentPosition]
) -> Iterator[BoundParameter]:
    """Pair template parameters with argument positions one by one. A pack takes all the rest."""
    for number, parameter in enumerate(parameters):
        yield BoundParameter(
            parameter, positions[number : None if parameter.is_pack else number + 1]
        )


def _count_or_none(parameters: list[Words] | list[Tokens] | None) -> int | None:
    return None if parameters is None else len(parameters)


def _has_pack(entry: Entry) -> bool:
    """Whether an entry's template has a parameter pack, as in `class... Ts`."""
    return any(parameter.is_pack for header in entry.signature.headers for parameter in header)
