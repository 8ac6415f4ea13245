"""A file with all that it includes: its macros, and its items once they are expanded."""

from collections.abc import Collection, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from refactor.model.includes import Include
from refactor.model.project import Project
from refactor.syntax.cpp.outline import Item, outline, split_items
from refactor.syntax.preprocessor.conditions import Branch, Condition
from refactor.syntax.preprocessor.directives import Macro
from refactor.syntax.preprocessor.expansion import Expander
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.lexemes import Lexeme, MacroForm
from refactor.syntax.preprocessor.logic import implies, possible
from refactor.syntax.preprocessor.tokens import Tokens
from refactor.syntax.source import Source

_MOST_EXPANSIONS = 2000  # for one item; macros can grow exponentially
_MOST_TOKENS = 100_000
AS_IN_CPP = Branch("defined(__cplusplus)"), Branch("__cplusplus")


def is_read_as_cpp(condition: Condition) -> bool:
    """Whether a condition can hold in a C++ build, as `#ifndef __cplusplus` cannot."""
    return not condition or possible((*condition, *AS_IN_CPP))


class MacroInForce(NamedTuple):
    """A definition that may reach a place, with the condition under which it does."""

    macro: Macro
    form: MacroForm
    condition: Condition


class Expanded(NamedTuple):
    """A declaration as macros make it, with the item that the file spells."""

    item: Item
    origin: Item  # as the file spells it
    condition: Condition
    macros: tuple[str, ...]  # those it came through, outermost first


class TranslationUnit:
    """One file, read together with all that it includes."""

    def __init__(self, project: Project, path: str) -> None:
        self.project = project
        self.source = project.source(path)
        self._surely_seen = cache(self._find_surely_seen)

    @cached_property
    def sources(self) -> list[Source]:
        """Every file that may be included, under any condition."""
        return list(self.project.includes.reach(self.source.path))

    def surely_sees(self, path: str, offset: int, condition: Condition = ()) -> bool:
        """Whether a file has been included by `offset`, whenever `condition` holds."""
        return path in self._surely_seen(offset, condition)

    def _find_surely_seen(self, offset: int, condition: Condition) -> set[str]:
        """Give the files that are included by an offset, in every build that meets `condition`."""
        known = self.source.condition_at(offset) + condition

        def follows(include: Include) -> bool:
            start = include.directive.start
            is_late = include.source == self.source and start > offset
            return not is_late and implies(known, include.source.condition_at(start))

        return {source.path for source in self.project.includes.reach(self.source.path, follows)}

    @cached_property
    def _paths(self) -> set[str]:
        return {source.path for source in self.sources}

    def definitions(self, name: str, offset: int) -> list[MacroInForce]:
        """List the definitions that the file and its headers may have in force at an offset."""
        return [
            MacroInForce(macro, form, found.condition)
            for found in self.project.bindings.at(name, self.source, offset)
            # `bindings.at` also lists those of headers that an includer or the build may bring.
            if found.path in self._paths and (macro := found.macro) and (form := found.form)
            if is_read_as_cpp(found.condition)
        ]

    def items(self, keep: Collection[str] = ()) -> Iterator[Expanded]:
        """Yield the file's items, with macro calls other than `keep` expanded."""
        for origin in outline(self.source):
            pending = [Expanded(origin, origin, self.source.condition_at(origin.start), macros=())]
            budget = _MOST_EXPANSIONS
            while pending:
                item, _, condition, macros = current = pending.pop()
                name = item.tokens[0].text
                # A macro does not expand inside its own expansion, and the budget ends a blow-up.
                may_expand = budget > 0 and name not in keep and name not in macros
                expansions = self.expansions(item.tokens, condition) if may_expand else []
                budget -= len(expansions)
                pending += reversed(
                    [
                        Expanded(part, origin, extended, (*macros, name))
                        for tokens, extended in expansions
                        for part in split_items(tokens, item.namespace)
                    ]
                )
                if not expansions:
                    yield current

    def expansions(self, tokens: Tokens, condition: Condition) -> list[tuple[Tokens, Condition]]:
        """Expand the macro that `tokens` start with, once for each definition that it may have."""
        name = tokens[0].text
        # Looking a name up is costly, so only one that looks like a macro or is called is tried.
        looks_like_macro = name.isupper() or name in self.source.macro_directives
        is_call = len(tokens) > 1 and tokens[1].text == "(" and name not in KEYWORDS
        if not (looks_like_macro or is_call) or len(tokens) > _MOST_TOKENS:
            return []
        return [
            (expansion, condition + found.condition)
            for found in self.definitions(name, tokens[0].start)
            if (not found.condition or possible(condition + found.condition))
            and (expansion := _expand_leading_call(found.form, tokens)) is not None
        ]


def _expand_leading_call(form: MacroForm, tokens: Tokens) -> Tokens | None:
    """Expand only the macro call that `tokens` start with, or give None if it is no call.

    Tokens from the macro's body get the position of the macro's name, and the others keep their
    own.
    """
    # Each lexeme carries its index as its `start`. The body's tokens have a negative one.
    numbered = [Lexeme(t.kind, t.text, " ", number) for number, t in enumerate(tokens)]
    if (expansion := Expander(lambda _: None).expand_first(form, numbered)) is None:
        return None
    return tuple(tokens[max(t.start, 0)]._replace(kind=t.kind, text=t.text) for t in expansion)
