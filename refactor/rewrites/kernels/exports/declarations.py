"""Finds the declarations of a symbol's name, in namespaces and in classes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from refactor.model.namespaces import Namespaces
from refactor.model.project import Project
from refactor.model.templates.entries import search_word_of
from refactor.model.words import paths_by_word
from refactor.syntax.cpp.blocks import blocks_around
from refactor.syntax.cpp.members import with_members
from refactor.syntax.cpp.outline import Item, outline
from refactor.syntax.cpp.signatures import Signature, Words, read_signature, split_parameters, words
from refactor.syntax.cpp.tree import parameter_types
from refactor.syntax.logs.symbols import Symbol
from refactor.syntax.preprocessor.tokens import Kind, Token, Tokens, encode
from refactor.syntax.source import Source

_ALIAS_KEYWORDS = frozenset(["using", "typedef"])
_OTHER_LANGUAGE_SUFFIXES = (".s", ".asm", ".m", ".mm", ".f", ".f90", ".in")


class DeclaredSymbol(NamedTuple):
    """A function or a variable, as one place declares it."""

    source: Source
    item: Item
    head_and_name: Tokens  # from where a mark may stand
    class_heads: Tokens  # of the class that it is a member of
    template_parameters: Words | None
    parameters: list[Words] | None  # None for a variable
    is_const: bool
    is_definition: bool


class DeclaredSymbols:
    """Finds the declarations of a log's symbols, with one search of the project for all."""

    def __init__(self, project: Project, symbols: Iterable[Symbol], namespaces: Namespaces) -> None:
        """Search the project once for the files that hold each symbol's name."""
        self._project = project
        self.namespaces = namespaces
        self._items_by_word = cache(self._index_by_word)
        names = {_search_word(symbol) for symbol in symbols}
        self._paths = defaultdict(list, paths_by_word(project, names - {""}))

    def of(self, symbol: Symbol) -> Iterator[DeclaredSymbol]:
        """Yield the declarations with the symbol's name in its class or namespace."""
        word, owner = _search_word(symbol), self.namespaces.visible(symbol.scope)[-1:]
        # A name such as `size` is everywhere, and few of those files open its class or namespace.
        # So the file must have the owner's name before a `{`, as in `Name final : Base {`.
        opening = rb"%s\b\s*(?:final\s*)?(?:[:</][^;{}]*|[A-Z_][^;{}]*)?\{"
        for path in self._files_with(word, [opening % re.escape(encode(name)) for name in owner]):
            for item, class_head in self._items_by_word(path)[word]:
                source = self._project.source(path)
                # A C symbol has no scope, so its declaration may stand in any namespace.
                is_c = (
                    symbol.parameters is None and not symbol.scope and _has_c_linkage(source, item)
                )
                if (is_c and not class_head) or self.namespaces.are_same(
                    item.namespace, symbol.scope
                ):
                    yield from _declarations_per_if_branch(source, item, symbol, class_head)

    def _files_with(self, word: str, patterns: Sequence[bytes]) -> list[str]:
        """List the files that match all `patterns` and have `word` other than after `.` or `->`."""
        # The word comes first, which is quicker to search for. The look-behinds then check that
        # no letter, `.` or `->` stands before it.
        used = rb"%s(?<![.\w]%s)(?<!->%s)\b" % ((re.escape(encode(word)),) * 3)
        searches = [re.compile(pattern).search for pattern in (*patterns, used)]
        paths = self._paths[word]
        return list(self._project.grep(lambda data: all(s(data) for s in searches), paths))

    def definitions_outside(self, symbol: Symbol) -> Iterator[DeclaredSymbol]:
        """Yield the definitions that qualify the name, as a member's does."""
        word = _search_word(symbol)
        for path in self._files_with(word, [rb"::[\s~]*%s\b" % re.escape(encode(word))]):
            for item, class_head in self._items_by_word(path)[word]:
                read = None if class_head else read_signature(item.tokens)
                if read and len(read.names) > 1 and self._ends_alike(read.names, symbol):
                    parameters = (
                        None if read.parameters is None else _parameter_types(read.parameters)
                    )
                    source = self._project.source(path)
                    yield DeclaredSymbol(
                        source,
                        item,
                        head_and_name=(*read.head, read.path[-1].token),
                        class_heads=(),
                        template_parameters=None,
                        parameters=parameters,
                        is_const=read.is_const,
                        is_definition=True,
                    )

    def _ends_alike(self, names: Words, symbol: Symbol) -> bool:
        """Whether a qualified name ends in the symbol's class or namespace and its name.

        Namespaces that are inline, or that a macro opens, do not count.
        """
        visible = self.namespaces.visible
        return names[-1] == symbol.name and visible(names[:-1])[-1:] == visible(symbol.scope)[-1:]

    def may_be_made_by_macro(self, symbol: Symbol) -> bool:
        """Whether a macro, or code in another language, may define it."""
        project, word = self._project, _search_word(symbol)
        paths = self._files_with(word, patterns=[])
        items = (item for path in paths for item, _ in self._items_by_word(path)[word])
        assembly = (
            path for path in project.paths if path.lower().endswith(_OTHER_LANGUAGE_SUFFIXES)
        )
        return (
            # The name is in a macro's call, as in `DEFINE(name)`, or in a macro's body.
            any(item.words[1:2] == ["("] and project.may_be_macro(item.words[0]) for item in items)
            or any(o.enclosing_macro for o in project.macros.occurrences([word], paths))
            or any(project.search([word], assembly))
        )

    def _index_by_word(self, path: str) -> dict[str, list[tuple[Item, Tokens]]]:
        """Map each word of a file to the declarations, members included, that have it.

        Each comes with the head of its class, which is empty if it is no member.
        """
        index = defaultdict(list)
        for item, class_head in with_members(outline(self._project.source(path)), outer=()):
            member = item, class_head
            for word in set(item.words):
                index[word].append(member)
        return index


def _has_c_linkage(source: Source, item: Item) -> bool:
    """Whether an item is `extern "C"`, or in such a block. Its symbol then has no namespace."""
    # The two words start the item, as in `extern "C" int f();`, or stand before a block's `{`.
    heads = [item.words[:2], *(block.head[-2:] for block in blocks_around(source, item.start))]
    return ["extern", '"C"'] in heads


def _search_word(symbol: Symbol) -> str:
    """Give the word to search for a symbol by: `T` for `~T`, `operator` for `operator+`."""
    return search_word_of(symbol.name.lstrip("~"))


def _declarations_per_if_branch(
    source: Source, item: Item, symbol: Symbol, class_head: Tokens
) -> Iterator[DeclaredSymbol]:
    """Read an item as a declaration of the symbol, once for each `#if` branch inside the item.

    Each reading has only the tokens of its branch, so parameters under an `#if` give several lists.
    """
    conditions = [source.condition_at(token.start) for token in item.tokens]
    # A condition lists its tests from the outside in, so one that begins with another is inside it.
    for branch in dict.fromkeys(c for c in conditions if c[: len(conditions[0])] == conditions[0]):
        placed = zip(item.tokens, conditions, strict=True)
        tokens = tuple(
            token for token, condition in placed if condition == branch[: len(condition)]
        )
        if found := _read_declaration(
            source, item._replace(tokens=tokens), symbol.name, class_head
        ):
            yield found


def _read_declaration(
    source: Source, item: Item, name: str, class_head: Tokens
) -> DeclaredSymbol | None:
    """Read an item as the function or variable `name`. `class_head` is the head of its class."""
    signature = read_signature(item.tokens)
    if not signature or signature.is_instantiation or signature.is_class:
        return None
    declared = _declared_token(signature, name)
    if not declared or not _ALIAS_KEYWORDS.isdisjoint(words(signature.head)):
        return None
    head = from_where_a_mark_may_stand((*signature.head, declared))
    template = None
    if signature.headers:
        template = tuple(parameter.name for parameter in signature.headers[-1])
    if signature.parameters is None:
        # It is a variable. Inside a class it counts as only declared.
        is_definition = "extern" not in item.words and not class_head
        return DeclaredSymbol(
            source,
            item,
            head_and_name=head,
            class_heads=class_head,
            template_parameters=template,
            parameters=None,
            is_const=False,
            is_definition=is_definition,
        )
    return DeclaredSymbol(
        source,
        item,
        head_and_name=head,
        class_heads=class_head,
        template_parameters=template,
        parameters=_parameter_types(signature.parameters),
        is_const=signature.is_const,
        is_definition=signature.has_body,
    )


def _declared_token(signature: Signature, name: str) -> Token | None:
    """Find the name as what is declared, which may be the second of `int a, b;`."""
    # Spaces are ignored, as in `operator ==`. `A::f` and `f<int>` declare no new name.
    (first, *qualified), compact = signature.path, name.replace(" ", "")
    if not qualified and first.arguments is None and first.name.replace(" ", "") == compact:
        return first.first_token
    if signature.parameters is None:  # a variable, whose tail has any further ones
        others = (piece[0] for piece in split_parameters(signature.tail))
        return next((token for token in others if token.text == name), None)
    return None


def from_where_a_mark_may_stand(head: Tokens) -> Tokens:
    """Drop what must stand before a mark: attributes, `friend` and `extern "C"`."""
    texts = words(head)
    if texts[:2] == ("[", "[") and "]" in texts:
        return from_where_a_mark_may_stand(head[texts.index("]") + 2 :])
    if texts[0] == "friend":
        return from_where_a_mark_may_stand(head[1:])
    if texts[0] == "extern" and head[1].kind is Kind.STRING:
        return from_where_a_mark_may_stand(head[2:])
    return head


def _parameter_types(parameters: Sequence[Tokens]) -> list[Words]:
    """Give the words of each parameter's type, without its name and default."""
    return [
        type_words
        for tokens in parameters
        for type_words in parameter_types(tokens) or [words(tokens)]  # `...` by itself
    ]
