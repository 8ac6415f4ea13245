"""Mends what a failed build's log names: exports, instantiations and casts."""

from collections.abc import Iterable
from typing import NamedTuple

from refactor.model.project import Project
from refactor.plan import Finding
from refactor.rewrites.kind import RuleKind
from refactor.settings.rules import COMMON_KEYS, Flags, Origin
from refactor.settings.table import Table


class BuildLog(NamedTuple):
    text: str


def _read_options(table: Table) -> BuildLog:
    table.allow(*COMMON_KEYS, "log")
    return BuildLog(table.file_text("log"))


def _from_flags(flags: Flags) -> BuildLog | None:
    return None if flags.build_log is None else BuildLog(flags.build_log)


def _find(project: Project, log: BuildLog, origin: Origin) -> Iterable[Finding]:
    from refactor.rewrites.kernels.build_log.mending import mend

    return mend(project, log.text, is_standing=origin is not Origin.COMMAND_LINE)


KIND = RuleKind("build-log", _read_options, _find, _from_flags)
