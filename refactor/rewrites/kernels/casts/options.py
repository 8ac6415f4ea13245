"""The keys of a rule of this kind."""

import re
from typing import NamedTuple

from refactor.rewrites.kernels.casts.conversions.options import NumberType
from refactor.settings.rules import COMMON_KEYS
from refactor.settings.table import Table

TypePair = tuple[str, str]  # a source and a target


class CastFunctor(NamedTuple):
    """A rule that specializes cast functors, and makes generic casts call them."""

    intermediate_types: dict[TypePair, str]  # each pair to convert, with the type to go through
    route_paths: tuple[str, ...]
    aliases: dict[str, str]
    has_functions: bool = False  # whether a function template that only casts counts as a functor
    only: dict[str, set[TypePair]] | None = None  # the functors that a log names, with their pairs
    added_types: tuple[NumberType, ...] = ()  # by the project's rules of kind `conversions`

    @property
    def triggers(self) -> tuple[str, ...]:
        """The words that a file with a cast functor, or with a cast to route, must hold one of.

        If a plain function template may serve as the functor, only `template` is certain.
        """
        if self.has_functions:
            return ("template",)
        return ("operator", "static_cast") if self.route_paths else ("operator",)


def read_options(table: Table) -> CastFunctor:
    """Read a rule of this kind from its table in a rule file. May raise UserError."""
    table.allow(*COMMON_KEYS, "from", "to", "route-paths", "aliases", "functions")
    sources, targets = table.strings("from", required=True), table.mapping("to", required=True)
    for key, types in (("from", sources), ("to", targets)):
        for name in types:
            if not re.fullmatch(r"(?a)(::)?\w+(::\w+)*(<.+>)?|(unsigned|long)( \w+)+", name):
                raise table.error(key, f"'{name}' is not the name of a class")
    return CastFunctor(
        {(source, target): via for source in sources for target, via in targets.items()},
        table.strings("route-paths"),
        table.mapping("aliases"),
        table.get("functions", bool, False),
    )
