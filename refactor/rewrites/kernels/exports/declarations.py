"""Finds the declarations of a symbol's name, in namespaces and in classes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from refactor.model.namespaces import Namespaces
from refactor.model.project import Project
from refactor.model.words import paths_by_word
from refactor.syntax.cpp.members import with_members
from refactor.syntax.cpp.outline import Item, outline
from refactor.syntax.cpp.signatures import Words, read_signature
from refactor.syntax.cpp.tree import parameter_types
from refactor.syntax.logs.symbols import Symbol
from refactor.syntax.preprocessor.tokens import Kind, Tokens, encode, split_list
from refactor.syntax.source import Source

_OTHER_CODE = (".s", ".asm", ".m", ".mm", ".f", ".f90", ".in")


class DeclaredSymbol(NamedTuple):
    """A function or a variable, as one place declares it."""

    source: Source
    item: Item
    head: Tokens  # from where a mark may stand, up to the name
    class_heads: Tokens  # of the class that it is a member of
    template_parameters: Words | None
    parameters: list[Words] | None  # None for a variable
    is_const: bool
    is_definition: bool


class DeclaredSymbols:
    """One search and one reading of each file serve all the symbols."""

    def __init__(self, project: Project, symbols: Iterable[Symbol], namespaces: Namespaces) -> None:
        self._project = project
        self.namespaces = namespaces
        self._items_by_word = cache(self._index)
        words = {_word_of(symbol) for symbol in symbols}
        self._paths = defaultdict(list, paths_by_word(project, words - {""}))

    def of(self, symbol: Symbol) -> Iterator[DeclaredSymbol]:
        word, owner = _word_of(symbol), self.namespaces.visible(symbol.scope)[-1:]
        # A name such as `size` is everywhere, and few of those files open its class or namespace.
        opening = rb"%s\b\s*(?:final\s*)?(?:[:</][^;{}]*|[A-Z_][^;{}]*)?\{"
        for path in self._holding(word, [opening % re.escape(encode(name)) for name in owner]):
            for item, outer in self._items_by_word(path)[word]:
                if self.namespaces.are_same(item.namespace, symbol.scope):
                    yield from _in_each_branch(self._project.source(path), item, symbol, outer)

    def _holding(self, word: str, patterns: Sequence[bytes]) -> list[str]:
        """Pick the files to parse: those that have a word other than as a member that is used."""
        used = rb"%s(?<![.\w]%s)(?<!->%s)\b" % ((re.escape(encode(word)),) * 3)
        searches = [re.compile(pattern).search for pattern in (*patterns, used)]
        paths = self._paths[word]
        return list(self._project.grep(lambda data: all(s(data) for s in searches), paths))

    def definitions_outside(self, symbol: Symbol) -> Iterator[DeclaredSymbol]:
        """Yield the definitions that qualify the name, as a member's does."""
        word = _word_of(symbol)
        for path in self._holding(word, [rb"::[\s~]*%s\b" % re.escape(encode(word))]):
            for item, outer in self._items_by_word(path)[word]:
                read = None if outer else read_signature(item.tokens)
                if read and read.names[1:] and self._ends_alike(read.names, symbol):
                    types = [t for tokens in read.parameters or () for t in parameter_types(tokens)]
                    parameters = None if read.parameters is None else types
                    source = self._project.source(path)
                    yield DeclaredSymbol(
                        source, item, read.head, (), None, parameters, read.is_const, True
                    )

    def _ends_alike(self, names: Words, symbol: Symbol) -> bool:
        visible = self.namespaces.visible
        return names[-1] == symbol.name and visible(names[:-1])[-1:] == visible(symbol.scope)[-1:]

    def may_be_made_by_macro(self, symbol: Symbol) -> bool:
        """Whether a macro, or code in another language, may define it."""
        project, word = self._project, _word_of(symbol)
        paths = self._holding(word, [])
        items = (item for path in paths for item, _ in self._items_by_word(path)[word])
        assembly = (path for path in project.paths if path.lower().endswith(_OTHER_CODE))
        return (
            any(item.words[1:2] == ["("] and project.may_be_macro(item.words[0]) for item in items)
            or any(o.enclosing_macro for o in project.macros.occurrences([word], paths))
            or any(project.search([word], assembly))
        )

    def _index(self, path: str) -> dict[str, list[tuple[Item, Tokens]]]:
        index = defaultdict(list)
        for member in with_members(outline(self._project.source(path)), ()):
            for word in set(member[0].words):
                index[word].append(member)
        return index


def _word_of(symbol: Symbol) -> str:
    return "operator" if symbol.name.startswith("operator") else symbol.name.lstrip("~")


def _in_each_branch(
    source: Source, item: Item, symbol: Symbol, outer: Tokens
) -> Iterator[DeclaredSymbol]:
    """Directives among the parameters give one list for each branch."""
    conditions = [source.condition_at(token.start) for token in item.tokens]
    for branch in dict.fromkeys(c for c in conditions if c[: len(conditions[0])] == conditions[0]):
        placed = zip(item.tokens, conditions, strict=True)
        tokens = tuple(token for token, own in placed if own == branch[: len(own)])
        if found := _read(source, item._replace(tokens=tokens), symbol.name, outer):
            yield found


def _read(source: Source, item: Item, name: str, outer: Tokens) -> DeclaredSymbol | None:
    tokens, words, start, template = item.tokens, item.words, 0, None
    if words[0] == "template" and (header := split_list(tokens, 1)):
        named = (
            piece[: next((n for n, t in enumerate(piece) if t.text == "="), None)]
            for piece in header[0]
        )
        template, start = tuple(piece[-1].text for piece in named if piece), header[1]
    while start + 2 < len(words):
        if words[start : start + 2] == ["[", "["] and "]" in words[start:]:
            start = words.index("]", start) + 2
        elif words[start] == "friend":
            start += 1
        elif words[start] == "extern" and tokens[start + 1].kind is Kind.STRING:
            start += 2
        else:
            break
    if words[start : start + 1] in (["using"], ["typedef"], ["template"]):
        return None
    index = start
    while index < len(words) and words[index] not in ("{", "=", ";"):
        end = next(
            (
                n
                for n in range(index + 1, min(index + 6, len(words)))
                if "".join(words[index:n]) == name.replace(" ", "")
            ),
            0,
        )
        if (
            end
            and words[index - 1] not in ("::", "~")
            and words[end] in ("(", ";", "=", "[", ",", "{")
        ):
            found = source, item, tokens[start : index + 1], outer, template
            if words[end] != "(":
                return DeclaredSymbol(*found, None, False, "extern" not in words and not outer)
            if call := split_list(tokens, end):
                parameters = parameter_types(tokens[end + 1 : call[1] - 1])
                rest = words[call[1] :]
                return DeclaredSymbol(*found, parameters, rest[:1] == ["const"], "{" in rest)
        group = split_list(tokens, index) if words[index - 1] != "operator" else None
        index = group[1] if group else index + 1
    return None
