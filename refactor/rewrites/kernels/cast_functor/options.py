"""The keys of a rule of this kind."""

import re
from typing import NamedTuple

from refactor.settings.rules import COMMON_KEYS
from refactor.settings.table import Table


class CastFunctor(NamedTuple):
    sources: tuple[str, ...]
    targets: dict[str, str]  # each with the type to convert through
    route_paths: tuple[str, ...]
    aliases: dict[str, str]

    @property
    def triggers(self) -> tuple[str, ...]:
        return ("operator", "static_cast") if self.route_paths else ("operator",)


def read_options(table: Table) -> CastFunctor:
    table.allow(*COMMON_KEYS, "from", "to", "route-paths", "aliases")
    sources, targets = table.strings("from", required=True), table.mapping("to", required=True)
    for key, types in (("from", sources), ("to", targets)):
        for name in types:
            if not re.fullmatch(r"(?a)(::)?\w+(::\w+)*(<.+>)?", name):
                raise table.error(key, f"'{name}' is not the name of a class")
    return CastFunctor(sources, targets, table.strings("route-paths"), table.mapping("aliases"))
