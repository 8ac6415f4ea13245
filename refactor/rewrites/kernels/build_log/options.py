"""The keys of a rule of this kind."""

from typing import NamedTuple

from refactor.plan import FailedMend
from refactor.rewrites.kernels.casts.conversions.options import NumberType
from refactor.settings.rules import COMMON_KEYS, Flags
from refactor.settings.table import Table


class BuildLog(NamedTuple):
    """A log, and what verification has said of earlier tries to mend it."""

    text: str
    failed: tuple[FailedMend, ...] = ()
    later_errors: tuple[str, ...] = ()  # a compiler stops early, so each try may show more
    added_types: tuple[NumberType, ...] = ()  # by the project's rules of kind `conversions`


def read_options(table: Table) -> BuildLog:
    """Read a rule of this kind from its table in a rule file. May raise UserError."""
    table.allow(*COMMON_KEYS, "log")
    return BuildLog(table.file_text("log"))


def from_flags(flags: Flags) -> BuildLog | None:
    """Make a rule of this kind from the command line, or give None if that asks for none."""
    return None if flags.build_log is None else BuildLog(flags.build_log)
