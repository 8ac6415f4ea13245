"""The keys of a rule of this kind."""

from typing import NamedTuple

from refactor.plan import FailedMend
from refactor.settings.rules import COMMON_KEYS, Flags
from refactor.settings.table import Table


class BuildLog(NamedTuple):
    """A log, and what verification has said of earlier tries to mend it."""

    text: str
    failed: tuple[FailedMend, ...] = ()


def read_options(table: Table) -> BuildLog:
    table.allow(*COMMON_KEYS, "log")
    return BuildLog(table.file_text("log"))


def from_flags(flags: Flags) -> BuildLog | None:
    return None if flags.build_log is None else BuildLog(flags.build_log)
