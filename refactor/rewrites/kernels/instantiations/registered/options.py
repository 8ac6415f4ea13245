"""The keys of a rule of this kind."""

from typing import NamedTuple

from refactor.settings.rules import COMMON_KEYS
from refactor.settings.table import Table


class Instantiate(NamedTuple):
    """A rule that instantiates each exported kernel for the types that it is registered with."""

    register: tuple[str, ...]
    arguments: tuple[str, ...]
    contexts: dict[str, str]
    export: tuple[str, ...]
    kernel_suffix: str
    macro_prefix: str
    guard: str
    aliases: dict[str, str]

    @property
    def triggers(self) -> tuple[str, ...]:
        """The names of the macros that register a kernel, and of those that export one."""
        return self.register + self.export


def read_options(table: Table) -> Instantiate:
    """Read a rule of this kind from its table in a rule file. May raise UserError."""
    keys = ("register", "arguments", "contexts", "export", "kernel-suffix", "macro-prefix")
    table.allow(*COMMON_KEYS, *keys, "guard", "aliases")
    arguments = table.strings("arguments", required=True)
    if arguments[-1] != "types" or not {"backend", "kernel"} <= set(arguments):
        raise table.error("arguments", 'must hold "backend" and "kernel", and end with "types"')
    return Instantiate(
        register=table.strings("register", required=True),
        arguments=arguments,
        contexts=table.mapping("contexts", required=True),
        export=table.strings("export"),
        kernel_suffix=table.get("kernel-suffix", str, ""),
        macro_prefix=table.identifier("macro-prefix", "INSTANTIATE_"),
        guard=table.identifier("guard", "_WIN32"),
        aliases=table.mapping("aliases"),
    )
