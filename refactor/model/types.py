"""Gives each type one spelling, so that `int32_t` and `int` compare equal."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from itertools import groupby, pairwise

from refactor.model.project import Project, per_project
from refactor.model.system_types import CUDA_ALIASES, DURATIONS
from refactor.model.translation_unit import TranslationUnit
from refactor.syntax.cpp.declarations import TypeName, declared_as, used_namespaces
from refactor.syntax.cpp.outline import Namespace
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.tokens import words_of

CanonicalType = tuple[str, ...]  # words, with a qualified name as one word

_MOST_ALIASES = 16
_INTEGER_WORDS = ("unsigned", "signed", "short", "long", "char", "int")
_STANDARD = {
    "float_t": "float",
    "double_t": "double",
    "int8_t": "signed char",
    "int16_t": "short",
    "int32_t": "int",
    "uint8_t": "unsigned char",
    "uint16_t": "unsigned short",
    "uint32_t": "unsigned",
}


class DataModel(Enum):
    """What `int64_t` is, and what `ptrdiff_t` is."""

    WINDOWS_64 = "long long", "long long"
    LINUX_64 = "long", "long"
    APPLE = "long long", "long"
    ANY_32 = "long long", "int"

    @property
    def aliases(self) -> dict[str, str]:
        """What `int64_t`, `size_t` and their like stand for on this platform."""
        int64, pointer_sized = self.value
        return {
            "int64_t": int64,
            "uint64_t": f"unsigned {int64}",
            **dict.fromkeys(("ptrdiff_t", "intptr_t"), pointer_sized),
            **dict.fromkeys(("size_t", "uintptr_t"), f"unsigned {pointer_sized}"),
        }


def same_on_some_platform(first: CanonicalType, second: CanonicalType) -> bool:
    """Whether two types differ at most in `long` against `long long`.

    `int64_t` is the first on Linux and the second on Windows.
    """
    return len({" ".join(words).replace("long long", "long") for words in (first, second)}) == 1


class Types:
    """Resolves type names in one unit, or else by the rule's aliases."""

    def __init__(
        self,
        unit: TranslationUnit,
        aliases: Mapping[str, str],
        model: DataModel = DataModel.WINDOWS_64,
        built: Collection[str] = (),
    ) -> None:
        """`aliases` gives types for the names that the unit does not declare.

        `built` holds the words of the symbols in a build's log. Where `#if`s give an alias several
        targets, the one among these words is preferred.
        """
        self._built = built
        self._standard_aliases = _STANDARD | model.aliases
        # A short name such as `half` is surely CUDA's only if the build's symbols have `__half`.
        self._standard_aliases |= {
            name: target for name, target in CUDA_ALIASES.items() if target in built
        }
        self._unit = unit
        self._aliases = aliases
        self._declarations_by_name: dict[str, list[TypeName]] = {}

    def canonical(self, words: Sequence[str], namespace: Namespace, offset: int) -> CanonicalType:
        """Give a type's one spelling: aliases resolved, and each built-in type as one word."""
        plain = self._with_names_resolved(words, namespace, offset, through=())
        while ("long", "double") in (pairs := list(pairwise(plain))):
            at = pairs.index(("long", "double"))
            plain[at : at + 2] = ["long double"]
        canonical: list[str] = []
        for is_integer, run in groupby(plain, key=_INTEGER_WORDS.__contains__):
            if is_integer:
                canonical.append(_canonical_integer(*run))
            else:
                canonical += run
        return tuple(canonical)

    def _with_names_resolved(
        self, words: Sequence[str], namespace: Namespace, offset: int, through: tuple[object, ...]
    ) -> list[str]:
        """Give a type's words with each alias replaced by what it names, seen from a place.

        `through` holds the aliases that are being followed already, so that a cycle ends.
        """
        return [
            word
            for name in _grouped_by_qualified_name(words)
            for word in self._resolved_name(name, namespace, offset, through)
        ]

    def _resolved_name(
        self, name: list[str], namespace: Namespace, offset: int, through: tuple[object, ...]
    ) -> list[str]:
        """Follow one name through macros and aliases to the words of the type that it stands for.

        `name` has its qualifiers, as in `std :: string`. `through` has what was followed so far, so
        that a cycle ends.
        """
        last = name[-1]
        if last == "typename":
            return []  # it is no part of a type's spelling
        if last in KEYWORDS or not last.isidentifier() or len(through) > _MOST_ALIASES:
            return name
        if last in self._standard_aliases:  # a well-known alias, such as `int32_t`
            return self._standard_aliases[last].split()
        # `std::chrono::seconds` and its like are aliases in a header that is not read.
        if "chrono" in name and last in DURATIONS:
            duration = f"std::duration<int64_t, std::ratio<{DURATIONS[last]}>>"
            return self._with_names_resolved(
                words_of(duration), namespace=(), offset=offset, through=through
            )
        may_be_macro = name == [last] and last not in through
        if may_be_macro and (body := self._body_of_type_macro(last, offset)) is not None:
            return self._with_names_resolved(body, namespace, offset, (*through, last))
        if found := self._look_up(name, namespace, offset, through):
            if found.target is None:  # a class, and no alias
                return ["::" + "::".join(found.name)]
            return self._with_names_resolved(
                found.target, found.name[:-1], offset, (*through, found.item)
            )
        # Inner namespaces go, so that `std::__1::vector` equals `std::vector`.
        if "std" in name:
            return [f"std::{last}"]
        # These aliases are the ones that a rule file lists, by full or by plain name.
        for key in ("".join(name).removeprefix("::"), last):
            if key in self._aliases and key not in through:
                target = words_of(self._aliases[key])
                return self._with_names_resolved(
                    target, namespace=(), offset=offset, through=(*through, key)
                )
        # Its qualifiers go, so that two spellings of an unknown name are taken to be one type.
        return [CUDA_ALIASES.get(last, last)]

    def _body_of_type_macro(self, name: str, offset: int) -> list[str] | None:
        """Give the words of a macro with no parameters, if just one definition can be meant."""
        macros = [definition.macro for definition in self._unit.definitions(name, offset)]
        # Of several definitions, prefer those whose type the build's symbols show.
        in_build = [m for m in macros if self._is_in_build_symbols(token.text for token in m.body)]
        macros = in_build or macros
        if len(macros) != 1 or macros[0].parameters is not None:
            return None
        return [token.text for token in macros[0].body]

    def _look_up(
        self, name: list[str], namespace: Namespace, offset: int, through: tuple[object, ...]
    ) -> TypeName | None:
        """Find the class or alias that a name means at an offset, innermost namespace first."""
        path = tuple(word for word in name if word != "::")
        # The first part of `a::b` may itself be an alias, of a namespace or a class.
        if len(path) > 1 and (outer := self._look_up([path[0]], namespace, offset, through)):
            path = (*(word for word in outer.target or path[:1] if word != "::"), *path[1:])
        scopes = [namespace[:length] for length in range(len(namespace), -1, -1)]
        scopes = [()] if name[0] == "::" else scopes + used_namespaces(self._unit.source)
        # The first declaration of a name wins. Those in `through` are being resolved already.
        visible = {
            declared.name: declared
            for declared in reversed(self._type_declarations(path[-1]))
            if declared.item not in through
            and (declared.source != self._unit.source or declared.item.start < offset)
        }
        return next((visible[s + path] for s in scopes if s + path in visible), None)

    def _type_declarations(self, name: str) -> list[TypeName]:
        """List the unit's types and aliases of a name.

        An alias comes first if its target appears in the symbols of the build's log.
        """
        if name not in self._declarations_by_name:
            sources = self._unit.sources
            found = (declared for s in sources for declared in declared_as(s, name))
            self._declarations_by_name[name] = sorted(
                found, key=lambda d: not self._is_in_build_symbols(d.target or ())
            )
        return self._declarations_by_name[name]

    def _is_in_build_symbols(self, words: Iterable[str]) -> bool:
        """Whether the last of these words names a type that the symbols in the build's log have."""
        last = ["", *words][-1]
        # A symbol spells CUDA's `half` as `__half`.
        return last.isidentifier() and CUDA_ALIASES.get(last, last) in self._built


@per_project
def class_definitions(project: Project, name: str) -> list[TypeName]:
    """Find a class or an alias anywhere in a project, by its full name."""
    full_name = tuple(name.partition("<")[0].removeprefix("::").split("::"))
    return [
        found
        for path in project.search(full_name[-1:], project.cpp_paths)
        for found in declared_as(project.source(path), full_name[-1], full_name[:-1])
        if found.name == full_name
    ]


def qualified_names(words: Sequence[str]) -> list[str]:
    """List the names in a type, each joined to its qualifiers, as `std::string`."""
    names = ("".join(name) for name in _grouped_by_qualified_name(words) if name[-1].isidentifier())
    return [name for name in names if name not in KEYWORDS]


def _grouped_by_qualified_name(words: Sequence[str]) -> Iterator[list[str]]:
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


def _canonical_integer(*words: str) -> str:
    """Spell an integer type in one order, with no needless `int` or `signed`."""
    kept = [word for word in words if word != "int" and (word != "signed" or "char" in words)]
    return " ".join(sorted(kept, key=_INTEGER_WORDS.index)) or "int"
