"""The keys of a rule of this kind, and the linker's log that it works from."""

from typing import NamedTuple

from refactor.errors import UserError
from refactor.settings.rules import COMMON_KEYS, Flags
from refactor.settings.table import Table


class Export(NamedTuple):
    """A rule that adds an export macro, with the symbols of its log."""

    macro: str
    header: str
    replaces: tuple[str, ...]
    symbols: tuple[str, ...]  # as a linker spells them
    has_own_log: bool = True  # or else the rule for a build's log accounts for what is left


def read_options(table: Table) -> Export:
    """Read a rule of this kind from its table in a rule file. May raise UserError."""
    table.allow(*COMMON_KEYS, "macro", "header", "replaces", "link-errors")
    symbols = _read_symbols(table.file_text("link-errors")) if "link-errors" in table else ()
    header = table.get("header", str, "")
    return Export(table.identifier("macro"), header, table.strings("replaces"), symbols)


def with_flags(options: Export, flags: Flags) -> Export:
    """Give a rule the symbols of --link-errors, or if it has none, the host symbols of --build-log.

    With --build-log, `has_own_log` is False: this rule does not warn of the symbols that it cannot
    export, since the rule that mends the whole log does.
    """
    if flags.link_errors is not None:
        return options._replace(symbols=_read_symbols(flags.link_errors))
    if flags.build_log is not None and not options.symbols:
        from refactor.syntax.logs.linker import unresolved_symbols

        of_host = (
            s for s, is_device in unresolved_symbols(flags.build_log).items() if not is_device
        )
        return options._replace(symbols=tuple(of_host), has_own_log=False)
    return options


def _read_symbols(log: str) -> tuple[str, ...]:
    from refactor.syntax.logs.linker import unresolved_symbols

    if not (symbols := tuple(unresolved_symbols(log))):
        advice = "Give the output of MSVC's link (LNK2019, LNK2001), GNU ld or lld."
        raise UserError("the linker's log names no unresolved symbol", advice)
    return symbols
