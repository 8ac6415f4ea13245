"""Gives each type one spelling, so that `int32_t` and `int` compare equal."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from refactor.model.translation_unit import TranslationUnit
from refactor.syntax.cpp.declarations import TypeName, declared_as, used_namespaces
from refactor.syntax.cpp.outline import Namespace
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.tokens import words_of

CanonicalType = tuple[str, ...]  # words, with a qualified name as one word

_MOST_ALIASES = 16
_INTEGER_WORDS = ("unsigned", "signed", "short", "long", "char", "int")
# As on 64-bit Windows.
_STANDARD = {
    "int8_t": "signed char",
    "int16_t": "short",
    "int32_t": "int",
    "int64_t": "long long",
    "uint8_t": "unsigned char",
    "uint16_t": "unsigned short",
    "uint32_t": "unsigned",
    **dict.fromkeys(("uint64_t", "size_t", "uintptr_t"), "unsigned long long"),
    **dict.fromkeys(("ptrdiff_t", "intptr_t"), "long long"),
}


def same_on_some_platform(first: CanonicalType, second: CanonicalType) -> bool:
    """`int64_t` is `long` on Linux and `long long` on Windows."""
    return len({" ".join(words).replace("long long", "long") for words in (first, second)}) == 1


class Types:
    """Looks names up in a unit. One that it cannot find falls back on the rule's aliases."""

    def __init__(self, unit: TranslationUnit, aliases: Mapping[str, str]) -> None:
        self._unit = unit
        self._aliases = aliases
        self._declared: dict[str, list[TypeName]] = {}

    def canonical(self, words: Sequence[str], namespace: Namespace, offset: int) -> CanonicalType:
        plain = self._resolved(words, namespace, offset, ())
        runs = groupby(plain, key=_INTEGER_WORDS.__contains__)
        return tuple(
            w for is_integer, run in runs for w in ([_integer(*run)] if is_integer else run)
        )

    def _resolved(
        self, words: Sequence[str], namespace: Namespace, offset: int, through: tuple[object, ...]
    ) -> list[str]:
        return [
            word
            for name in _names(words)
            for word in self._resolved_name(name, namespace, offset, through)
        ]

    def _resolved_name(
        self, name: list[str], namespace: Namespace, offset: int, through: tuple[object, ...]
    ) -> list[str]:
        last = name[-1]
        if last in KEYWORDS or not last.isidentifier() or len(through) > _MOST_ALIASES:
            return [] if last == "typename" else name
        if last in _STANDARD:
            return _STANDARD[last].split()
        macros = self._unit.definitions(last, offset) if name == [last] else []
        if len(macros) == 1 and macros[0].macro.parameters is None and last not in through:
            body = [token.text for token in macros[0].macro.body]
            return self._resolved(body, namespace, offset, (*through, last))
        if found := self._look_up(name, namespace, offset, through):
            if found.target is None:
                return ["::" + "::".join(found.name)]
            return self._resolved(found.target, found.name[:-1], offset, (*through, found.item))
        if "std" in name:
            return [f"std::{last}"]
        for key in ("".join(name).removeprefix("::"), last):
            if key in self._aliases and key not in through:
                return self._resolved(words_of(self._aliases[key]), (), offset, (*through, key))
        return [last]  # two spellings of an unknown name are taken to be one type

    def _look_up(
        self, name: list[str], namespace: Namespace, offset: int, through: tuple[object, ...]
    ) -> TypeName | None:
        path = tuple(word for word in name if word != "::")
        if len(path) > 1 and (outer := self._look_up([path[0]], namespace, offset, through)):
            path = (*(word for word in outer.target or path[:1] if word != "::"), *path[1:])
        scopes = [namespace[:length] for length in range(len(namespace), -1, -1)]
        scopes = [()] if name[0] == "::" else scopes + used_namespaces(self._unit.source)
        visible = {
            declared.name: declared
            for declared in reversed(self._declarations(path[-1]))
            if declared.item not in through
            and (declared.source != self._unit.source or declared.item.start < offset)
        }
        return next((visible[s + path] for s in scopes if s + path in visible), None)

    def _declarations(self, name: str) -> list[TypeName]:
        if name not in self._declared:
            sources = self._unit.sources
            self._declared[name] = [found for s in sources for found in declared_as(s, name)]
        return self._declared[name]


def _names(words: Sequence[str]) -> Iterator[list[str]]:
    """Group words so that each qualified name is one list."""
    name: list[str] = []
    for word in words:
        continues = name[-1:] == ["::"] or (
            word == "::" and bool(name) and name[-1].isidentifier() and name[-1] not in KEYWORDS
        )
        if name and not continues:
            yield name
            name = []
        name.append(word)
    if name:
        yield name


def _integer(*words: str) -> str:
    kept = [word for word in words if word != "int" and (word != "signed" or "char" in words)]
    return " ".join(sorted(kept, key=_INTEGER_WORDS.index)) or "int"
