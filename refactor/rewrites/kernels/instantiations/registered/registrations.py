"""Reads which kernels a file registers, for which types and under which conditions."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from refactor.model.translation_unit import Expanded, TranslationUnit
from refactor.rewrites.kernels.instantiations.registered.options import Instantiate
from refactor.syntax.cpp.outline import Item, Namespace, outline
from refactor.syntax.preprocessor.conditions import Condition
from refactor.syntax.preprocessor.tokens import Kind, Token, Tokens, split_list
from refactor.syntax.source import Source


class RegisteredType(NamedTuple):
    """One type of a registration, with the `#if` that it stands under."""

    words: tuple[str, ...]
    condition: Condition


class Registration(NamedTuple):
    """One call of a registration macro."""

    kernel: tuple[str, ...]  # its name, as words
    backend: str
    context: str  # empty if the rule has none for the backend
    types: list[Tokens]
    condition: Condition
    namespace: Namespace
    origin: Item


def read_registration(expanded: Expanded, rule: Instantiate) -> Registration | None:
    """Read a call such as `REGISTER(abs, GPU, AbsKernel, float, int)`, or give None.

    The context is the class that stands for the backend, as `GPUContext`. It is empty if the rule
    has none for that backend, and the registration is then skipped with a warning.
    """
    tokens = expanded.item.tokens
    opening = next((i for i, token in enumerate(tokens) if token.kind is not Kind.WORD), 0)
    if not opening or tokens[opening - 1].text not in rule.register:
        return None
    call = split_list(tokens, opening)
    # `rule.arguments` names the call's arguments. The last is "types", of which there may be none.
    if not call or len(call[0]) < len(rule.arguments) - 1:
        return None
    named = dict(zip(rule.arguments[:-1], call[0], strict=False))
    backend = "".join(token.text for token in named["backend"])
    kernel, _, given = " ".join(token.text for token in named["kernel"]).partition("<")
    # A kernel with no type parameter is registered as `Kernel<GPUContext>`.
    context = given.replace(" ", "").removesuffix(">") or rule.contexts.get(backend, "")
    if not kernel or (given and backend not in rule.contexts):
        context = ""
    types, namespace = [] if given else call[0][len(named) :], expanded.item.namespace
    return Registration(
        kernel=tuple(kernel.split()) or ("",),
        backend=backend,
        context=context,
        types=types,
        condition=expanded.condition,
        namespace=namespace,
        origin=expanded.origin,
    )


def registrations_in(source: Source, rule: Instantiate) -> Iterator[Registration]:
    """Yield the registrations that a file spells itself, and not through a macro."""
    for item in outline(source):
        # `read_registration` takes an expanded item, so wrap this one as made by no macro.
        written = Expanded(item, origin=item, condition=source.condition_at(item.start), macros=())
        if registration := read_registration(written, rule):
            yield registration


def registered_types(unit: TranslationUnit, registration: Registration) -> Iterator[RegisteredType]:
    """Yield each type that a registration lists, with its condition.

    It sees through `#if`s among the arguments, and macros that stand for lists of types. A
    registration with no types gives one with no words.
    """
    if not registration.types:
        yield RegisteredType((), registration.condition)
    for argument in registration.types:
        for condition, run in groupby(argument, lambda t: unit.source.condition_at(t.start)):
            yield from _types_in_argument(
                unit, tuple(run), registration.condition + condition, through=()
            )


def _types_in_argument(
    unit: TranslationUnit, tokens: Tokens, condition: Condition, through: tuple[str, ...]
) -> Iterator[RegisteredType]:
    """Yield the types in one argument of a registration, through macros, each with its `#if`.

    `through` names the macros being expanded, so that one which names itself ends.
    """
    name = tokens[0].text
    expansions = unit.expansions(tokens, condition) if name not in through else []
    if not expansions:
        yield RegisteredType(tuple(token.text for token in tokens), tuple(dict.fromkeys(condition)))
    for expansion, extended in expansions:
        # Put the expansion between `<` and `>`, to split it at commas as template arguments are.
        left, right = (Token(Kind.PUNCTUATION, text, 0, 0) for text in "<>")
        pieces, _ = split_list((left, *expansion, right), opening=0) or ([expansion], 0)
        for piece in filter(None, pieces):
            yield from _types_in_argument(unit, piece, extended, (*through, name))
