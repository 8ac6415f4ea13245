"""Spells a symbol's template argument as the code around would."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from refactor.model.hidden_classes import key_needed_for
from refactor.model.system_types import DURATIONS
from refactor.model.templates.meanings import Likeness, Viewpoint
from refactor.model.type_trees import is_default_argument, type_tree
from refactor.syntax.cpp.declarations import aliases_with
from refactor.syntax.cpp.operands import is_name
from refactor.syntax.cpp.outline import Namespace, outline
from refactor.syntax.cpp.signatures import Words, tokens_of, words
from refactor.syntax.cpp.snippets import is_primitive_type
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.tokens import Tokens, split_list
from refactor.syntax.source import Source, per_source

_FIXED_WIDTH = re.compile(r"u?int\d+_t")
_SHORT_NAMES = {"basic_string char": "string", "basic_string_view char": "string_view"}


def spellings(
    scope: Viewpoint,
    demangled: Words,
    models: Sequence[Words],
    pool: Sequence[Words],
    kind: Words = (),
) -> Iterator[Words]:
    """Yield ways to write a symbol's template argument at a place: at least one, the best first.

    `models` are what siblings have for this argument, and `pool` what they have for any. `kind` is
    the type of the template's parameter, if it stands for a value.
    """
    value = scope.meaning_in_symbol(demangled)
    known = (
        models
        if isinstance(value, int)
        else [*models, *_fixed_width_integers(models), *pool, *_candidate_aliases(scope, demangled)]
    )
    yield from (m for m in known if scope.argument_likeness(demangled, m) >= Likeness.SAME)
    if isinstance(value, int):
        # A demangler writes an enumerator as a cast: `(Color)2`.
        cast = demangled[1 : demangled.index(")")] if demangled[0] == "(" else kind
        is_enum = demangled[0] == "(" or bool(
            cast and scope.name_lookup.constants.is_enum(cast[-1])
        )
        has_named_values = is_enum or cast == ("bool",)
        # Even where the type is not known, a sibling's enumerator may show the enum.
        if has_named_values or models:
            value_type = relative(cast, scope) if has_named_values else ()
            yield from _spellings_of_value(scope, value, value_type, models)
        yield demangled if demangled[0] in ("true", "false") else (str(value),)
    else:
        yield relative(demangled, scope)


def _candidate_aliases(scope: Viewpoint, demangled: Words) -> Iterator[Words]:
    """Yield aliases that may name a specialization, or a reserved type such as `__half`.

    For a type of `std`, only the durations such as `std::chrono::seconds` are offered. For any
    other, the unit's aliases whose target has the template's name, or the reserved name.
    """
    if "<" not in demangled and not demangled[0].startswith("__"):
        return
    if "chrono" in demangled:  # the type of their count differs from one library to the next
        yield from (("std", "::", "chrono", "::", name) for name in DURATIONS)
    name = demangled[demangled.index("<") - 1 if "<" in demangled else 0]
    if demangled[0] != "std":
        for source in scope.translation_unit.sources:
            for alias in aliases_with(source, name):
                yield relative(
                    tuple(word for part in alias.name for word in ("::", part))[1:], scope
                )


def _fixed_width_integers(models: Sequence[Words]) -> list[Words]:
    """List `int8_t` to `uint64_t`, qualified as the siblings do theirs, if they use any."""
    qualifiers = {model[:-1] for model in models if _FIXED_WIDTH.fullmatch(model[-1])}
    names = [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)]
    return [(*qualifier, name) for qualifier in sorted(qualifiers) for name in names]


def _spellings_of_value(
    scope: Viewpoint, value: int, kind: Words, models: Sequence[Words]
) -> Iterator[Words]:
    """Yield a number as an enumerator, as `true` or `false`, or as a cast to its type `kind`."""
    constants = scope.name_lookup.constants
    # Where a sibling has an enumerator, take one of the same enum, with the same qualifiers.
    for model in models:
        # `enum` has the names of a constant's enum, any of which finds it, or is empty.
        for enum in (name for c in constants.named(model[-1], model) for name in c.enum[:1]):
            if found := constants.enumerator(enum, value):
                yield (*model[:-1], found.name)
    if kind == ("bool",):
        yield ("true" if value else "false",)
    elif kind and (found := constants.enumerator(kind[-1], value)):
        yield (*kind, "::", found.name) if found.is_scoped else (*kind[:-1], found.name)
    elif kind and (constants.is_enum(kind[-1]) or not is_primitive_type(kind[-1])):
        yield ("static_cast", "<", *kind, ">", "(", str(value), ")")


def relative(demangled: Words, scope: Viewpoint) -> Words:
    """Spell a demangled type for a place, without default arguments or enclosing namespaces.

    If the short name would mean something else there, keep the namespaces, or else start with `::`.
    """
    full = _without_defaults(tokens_of(demangled))
    for option in (_without_namespaces(full, scope.namespace), full):
        is_same_type = scope.meaning(option) == scope.meaning_in_symbol(full)
        if is_same_type and not _is_shadowed(option, full, scope):
            return _with_class_keys(option, scope)
    return _with_class_keys(_qualified_globally(full, scope), scope)


def _without_namespaces(full: Words, namespace: Namespace) -> Words:
    """Drop the qualifiers that a place is inside: in `a::b`, `a::b::T` and `a::U` give T and U."""
    short: list[str] = []
    depth = 0  # how many of the place's namespaces have been dropped from the current name
    for index, word in enumerate(full):
        if word == "::" and depth and full[index - 1] == namespace[depth - 1]:
            continue
        starts_name = bool(depth) or full[index - 1 : index] != ("::",)
        is_next = starts_name and full[index + 1 : index + 2] == ("::",)
        if is_next and namespace[depth : depth + 1] == (word,):
            depth += 1
        else:
            short.append(word)
            depth = 0
    return tuple(short)


def _with_class_keys(spelled: Words, scope: Viewpoint) -> Words:
    """Put `struct` or its like before each name that a function or a variable hides."""
    project, keyed = scope.translation_unit.project, list[str]()
    for is_name_part, run in groupby(spelled, lambda word: word == "::" or is_name(word)):
        part = tuple(run)
        if is_name_part and (key := key_needed_for(project, part, scope.source.path)):
            keyed.append(key)
        keyed += part
    return tuple(keyed)


def _name_start_indexes(spelled: Words) -> Iterator[int]:
    """Yield the index of each name's first word: 0 and 4, `a` and `C`, for `a::B<C, int>`."""
    for index, word in enumerate(spelled):
        if word.isidentifier() and word not in KEYWORDS and spelled[index - 1 : index] != ("::",):
            yield index


def _is_shadowed(spelled: Words, full: Words, scope: Viewpoint) -> bool:
    """Whether a nested namespace hides a global one by which `spelled` names the type `full`.

    `full` is fully qualified. Inside `namespace n`, `d::P` does not find `::d::P` if `n::d` exists.
    """
    qualifiers = {full[n] for n in _name_start_indexes(full) if full[n + 1 : n + 2] == ("::",)}
    still_spelled = qualifiers.intersection(spelled[n] for n in _name_start_indexes(spelled))
    would_hide = {
        (*scope.namespace[:length], name)
        for length in range(1, len(scope.namespace) + 1)
        for name in still_spelled
    }
    sources = scope.translation_unit.sources if would_hide else ()
    return any(not would_hide.isdisjoint(_namespaces_in(source)) for source in sources)


@per_source
def _namespaces_in(source: Source) -> set[Namespace]:
    """Give every namespace that a file opens, the outer ones too."""
    opened = {item.namespace for item in outline(source)}
    return {namespace[: length + 1] for namespace in opened for length in range(len(namespace))}


def _qualified_globally(full: Words, scope: Viewpoint) -> Words:
    """Put `::` before each name, if the place is inside a namespace, where one may be hidden.

    `std` gets none, unless the place has another, as `cuda::std` is in `namespace cuda`.
    """
    standard_name = ("std", "::", "name")
    has_own_std = _is_shadowed(standard_name, standard_name, scope)
    firsts = {
        n
        for n in _name_start_indexes(full)
        if scope.namespace and (has_own_std or full[n] != "std")
    }
    qualified: list[str] = []
    for index, word in enumerate(full):
        if index in firsts:
            qualified.append("::")
        qualified.append(word)
    return tuple(qualified)


def _without_defaults(tokens: Tokens) -> Words:
    """Shorten a demangled type as people write it: no default arguments, and `std::string`."""
    result: list[str] = []
    index = 0
    while index < len(tokens):
        if tokens[index].text != "<" or not (group := split_list(tokens, index)):
            result.append(re.sub(r"^(\d+)[ul]+$", r"\1", tokens[index].text))  # `3ul` is `3`
            index += 1
            continue
        arguments, index = group
        is_standard = "std" in result[-5:-2]  # as in `std::vector` or `std::__1::vector`
        trees = [type_tree(words(argument)) for argument in arguments]
        # Only the standard library's templates are known to have those defaults.
        while (
            is_standard and len(trees) > 1 and is_default_argument(result[-1], trees[0], trees[-1])
        ):
            del trees[-1], arguments[-1]
        after_commas = [w for argument in arguments for w in (",", *_without_defaults(argument))]
        inner = after_commas[1:]
        if short := _SHORT_NAMES.get(" ".join([*result[-1:], *inner])):
            result[-1] = short
        else:
            result += ["<", *inner, ">"]
    return tuple(result)
