"""Finds a template's definitions and its explicit instantiations, with macros expanded."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from refactor.model.definitions import Definition
from refactor.model.expansions import macros_at, variants
from refactor.model.includes import walk
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.rewrites.kernels.build_log.arguments import Scope, SourceNames, without_name
from refactor.syntax.cpp.outline import Item, outline, split_items
from refactor.syntax.cpp.signatures import (
    Signature,
    Words,
    read_signature,
    split_parameters,
    tokens_of,
    words,
)
from refactor.syntax.logs.symbols import Symbol
from refactor.syntax.preprocessor.conditions import Condition
from refactor.syntax.preprocessor.expansion import Call, Expander, ExpansionPastLimit
from refactor.syntax.preprocessor.lexemes import Lexeme, lexemes
from refactor.syntax.preprocessor.logic import is_impossible
from refactor.syntax.preprocessor.tokens import Token


class MacroCall(NamedTuple):
    name: str
    arguments: tuple[Words, ...]


class Entry(NamedTuple):
    """One declaration, as a file has it or as a macro makes it."""

    signature: Signature
    scope: Scope
    origin: Item  # as the file spells it
    calls: tuple[MacroCall, ...] = ()  # all that the origin expands through, outermost first
    is_closed: bool = True  # whether it ends in a `;` or a `}`
    is_torn: bool = False  # whether a paste joins only a part of an argument

    @property
    def condition(self) -> Condition:
        offset = self.origin.start if self.origin.tokens else self.scope.offset
        return self.scope.unit.source.condition_at(offset)

    @property
    def defines(self) -> bool:
        """Whether a unit may have it only once."""
        own = self.signature
        is_plain = own.has_body and not own.headers
        return is_plain or own.is_specialization or (own.is_instantiation and not own.is_extern)

    def clashes_with(self, other: "Entry") -> bool:
        """Whether one unit cannot have both: they are one thing, or a class and its member."""
        outer, inner = sorted((self, other), key=lambda entry: not entry.signature.is_class)
        name, names = outer.signature.names[-1], inner.signature.names
        if outer.signature.is_class and name in names:
            return outer._arguments(-1) == inner._arguments(names.index(name)) != []
        if name == names[-1] and all('"C"' in words(e.signature.head) for e in (self, other)):
            return True
        if (name, outer._parameters) != (names[-1], inner._parameters):
            return False
        parts = range(-min(len(names), len(outer.signature.names)), 0)
        pairs = ((outer._arguments(part), inner._arguments(part)) for part in parts)
        return all(a == b for first, second in pairs for a, b in zip(first, second, strict=False))

    def _arguments(self, part: int) -> list[object]:
        return [self.scope.meaning(words(a)) for a in self.signature.path[part].arguments or ()]

    @property
    def _parameters(self) -> list[object]:
        spelled = self.signature.parameters or ()
        return [self.scope.meaning(without_name(words(tokens))) for tokens in spelled]


def word_of(template: str) -> str:
    """Give the word by which a search finds a name."""
    return template if template.isidentifier() else "operator"


class Entries:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.all: list[Entry] = []
        self._numbers: dict[str, list[int]] = defaultdict(list)
        self.extend(entries)

    def extend(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            for name in entry.signature.names:
                self._numbers[name].append(len(self.all))
            self.all.append(entry)

    def mentioning(self, names: Iterable[str]) -> list[Entry]:
        numbers = {number for name in names for number in self._numbers.get(name, ())}
        return [self.all[number] for number in sorted(numbers)]


class _Recorder(Expander):
    calls: list[MacroCall]
    pastes_several = False  # tokens of one argument, as in `name_##unsigned int`

    def replacement(
        self, call: Call, before: Sequence[Lexeme], ahead: Sequence[Lexeme | str]
    ) -> list[Lexeme]:
        if call.arguments:
            arguments = (tuple(t.text for t in tokens) for tokens in call.arguments.values())
            self.calls.append(MacroCall(call.name.text, tuple(arguments)))
        body = [token.text for token in call.macro.body]
        for pair in pairwise(body):
            if "##" in pair and "," not in pair:
                pasted = (call.arguments.get(word, ()) for word in pair)
                self.pastes_several |= any(len(tokens) > 1 for tokens in pasted)
        return super().replacement(call, before, ahead)


class Templates:
    def __init__(
        self, project: Project, unit: Callable[[str], SourceNames], names: Collection[str]
    ) -> None:
        """`names` are those of the templates that will be asked for, which one search finds."""
        self._project, self._unit = project, unit
        self._uses: dict[str, list[Occurrence]] = {name: [] for name in names}
        for use in project.macros.occurrences(names, project.cpp_paths):
            self._uses[use.name].append(use)
        self.in_file = cache(self._find_in_file)
        self.arguments_in = cache(self._find_arguments)
        self.macros_naming = cache(self._find_macros_naming)
        self._makes_templates = cache(self._find_if_making_templates)

    def near(self, symbol: Symbol) -> list[Entry]:
        """List a symbol's entries in every file that names its template, or a macro for it."""
        template = word_of(symbol.template or "")
        names = (template, *(macro.name for macro in self.macros_naming(template)))
        wanted = (symbol.template or "", symbol.name)
        paths = sorted({use.path for name in names for use in self._uses_of(name)})
        return [entry for path in paths for entry in self.in_file(path).mentioning(wanted)]

    def _uses_of(self, name: str) -> list[Occurrence]:
        if name not in self._uses:
            self._uses[name] = list(
                self._project.macros.occurrences([name], self._project.cpp_paths)
            )
        return self._uses[name]

    def _find_arguments(self, path: str) -> list[Words]:
        """List the template arguments that a file's instantiations spell, itself or for a macro."""
        entries = self.in_file(path).all
        spelled = (
            words(argument)
            for entry in entries
            if entry.signature.is_instantiation
            for part in entry.signature.path
            for argument in part.arguments or ()
        )
        given = (a for entry in entries for call in entry.calls[:1] for a in call.arguments)
        passed = (words(item) for a in given for item in split_parameters(tokens_of(a)))
        return list(dict.fromkeys([*spelled, *passed]))

    def _find_macros_naming(self, name: str) -> list[Definition]:
        project = self._project

        def users(word: str) -> list[str]:
            return [m.name.text for use in self._uses_of(word) if (m := use.enclosing_macro)]

        names = filter(self._makes_templates, walk([name], users))
        return [definition for name in names for definition in project.bindings.definitions(name)]

    def _find_if_making_templates(self, name: str) -> bool:
        definitions = self._project.bindings.definitions

        def body_of(word: str) -> Iterator[str]:
            return (text for definition in definitions(word) for text in definition.value or ())

        return self._project.bindings.is_macro(name) and "template" in walk([name], body_of)

    def _find_in_file(self, path: str) -> Entries:
        unit, entries = self._unit(path), list[Entry]()
        for item in outline(unit.source):
            scope, opening = Scope(unit, item.namespace, item.start), words(item.tokens[:2])
            if "template" in opening and (signature := read_signature(item.tokens)):
                entries.append(Entry(signature, scope, item))
            elif any(map(self._project.bindings.is_macro, opening)) and any(
                map(self._makes_templates, set(item.words))
            ):
                entries += self.expanded(lexemes(unit.source.data, item.tokens), scope, item)
        return Entries(entry for entry in entries if not is_impossible(entry.condition))

    def expanded(self, tokens: Sequence[Lexeme], scope: Scope, origin: Item) -> list[Entry]:
        """Read what some text declares at a place, under each definition of its macros."""
        found: dict[Words, Entry] = {}
        for variant in variants():
            expander = _Recorder(macros_at(self._project, scope.unit.source, scope.offset, variant))
            expander.calls = []
            with suppress(ExpansionPastLimit):
                output = _as_tokens(expander.expand(tokens))
                for item in [] if expander.faults else split_items(output, scope.namespace):
                    if signature := read_signature(item.tokens):
                        own = scope._replace(namespace=item.namespace)
                        is_closed = item.tokens[-1].text in (";", "}")
                        calls, is_torn = tuple(expander.calls), expander.pastes_several
                        entry = Entry(signature, own, origin, calls, is_closed, is_torn)
                        found.setdefault(tuple(item.words), entry)
        return list(found.values())


def _as_tokens(expansion: Iterable[Lexeme]) -> list[Token]:
    """They stand in no file, so their offsets only say where there is a space."""
    tokens, offset = [], 0
    for lexeme in expansion:
        offset += lexeme.is_spaced
        tokens.append(Token(lexeme.kind, lexeme.text, offset, offset := offset + 1))
    return tokens
