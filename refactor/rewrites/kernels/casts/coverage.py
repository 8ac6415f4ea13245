"""Finds the full and partial specializations that a functor already has."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from refactor.model.project import Project
from refactor.model.translation_unit import TranslationUnit
from refactor.model.types import CanonicalType, Types
from refactor.rewrites.kernels.casts.functors import Functor
from refactor.syntax.cpp.declarations import ClassHead, class_head
from refactor.syntax.cpp.outline import Item, may_stand_for
from refactor.syntax.cpp.signatures import read_signature
from refactor.syntax.languages import is_header
from refactor.syntax.preprocessor.conditions import Condition

_PLAIN = re.compile(r"\{ return [\w :<>]+ \( (static_cast < \w+ > \( )+\w+( \))+ ; \} \} ;$")
_ANY = "?"  # marks a partial specialization's parameters, which no lookup may touch


class Specialization(NamedTuple):
    """A specialization that a functor already has, full or partial."""

    pattern: CanonicalType  # both arguments, with a comma between
    condition: Condition
    path: str
    end: int
    is_plain: bool  # it only converts through another type, as this rule's do

    def covers(self, arguments: CanonicalType) -> bool:
        """Whether this specialization serves the functor with these template arguments."""
        return _fits_partial_specialization(self.pattern, arguments, bound={})


def specializations_of(
    functor: Functor, project: Project, aliases: Mapping[str, str]
) -> Iterator[Specialization]:
    """Yield each specialization of a functor that the project has, with its `#if`.

    In its pattern, a template parameter starts with `_ANY` and matches any type.
    """
    path = functor.source.path
    among = project.cpp_paths if is_header(path) else [path]
    for other in project.search([functor.name], among):
        unit = TranslationUnit(project, other)
        types = Types(unit, aliases)
        for item, origin, condition, _ in unit.items():
            head = class_head(item.tokens) if functor.class_key else _function_head(item)
            # `template` with no `<` after it starts an explicit instantiation.
            if not head or not head.arguments or item.tokens[1].text != "<":
                continue
            # A file that does not see the functor can only specialize a namesake of it.
            is_same_template = other == path or functor.source in unit.sources
            if (
                not may_stand_for(head.name, item.namespace, functor.full_name)
                or not is_same_template
            ):
                continue
            # The arguments' words, with a comma before each argument. The first is dropped below.
            words = [word for a in head.arguments for word in (",", *(token.text for token in a))]
            words = [_ANY + word if word in head.parameters else word for word in words[1:]]
            pattern = types.canonical(words, item.namespace, origin.start)
            # Whether its body only returns `Out(static_cast<Via>(in))`, as this rule's own do.
            is_plain = bool(_PLAIN.search(" ".join(item.words)))
            yield Specialization(pattern, condition, other, origin.end, is_plain)


def _function_head(item: Item) -> ClassHead | None:
    """Read `template <> R f<A, B>(...)` as if it specialized a class. Give None for other items."""
    signature = read_signature(item.tokens)
    # `[[]]` is one template header with no parameters: `template <>`. `signature.parameters` are
    # those in the function's `(...)`, which a class or a variable lacks.
    if not signature or signature.headers != [[]] or not signature.parameters:
        return None
    name = tuple(word for part in signature.names for word in ("::", part))[1:]
    arguments = signature.path[-1].arguments or []
    return ClassHead(
        parameters=(), name=name, arguments=arguments, is_definition=signature.has_body
    )


def _fits_partial_specialization(
    pattern: CanonicalType, words: CanonicalType, bound: dict[str, CanonicalType]
) -> bool:
    """Whether type arguments fit a partial specialization's. `bound` has its parameters so far."""
    if not pattern or not words:
        return pattern == words
    first = pattern[0]
    # A fixed word must be there as it is, and so must the value of a parameter that has one.
    if not first.startswith(_ANY) or first in bound:
        known = bound.get(first, (first,))
        return words[: len(known)] == known and _fits_partial_specialization(
            pattern[1:], words[len(known) :], bound
        )
    # A new parameter takes one whole template argument.
    depth = length = 0
    while length < len(words) and (depth or words[length] not in (",", ">")):
        depth += (words[length] == "<") - (words[length] == ">")
        length += 1
    return bool(length) and _fits_partial_specialization(
        pattern[1:], words[length:], bound | {first: words[:length]}
    )
