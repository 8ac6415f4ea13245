"""Shows a build's progress on standard error: a bar on a terminal, else a line for each step."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as rich
from rich.console import Console

from refactor.report.terminal import printable, tell
from refactor.verify.steps import Progress


class _Lines:
    def begin(self, title: str, total: int) -> None:
        self._total, self._done = total, 0
        tell(f"{title} {total:,}...")

    def advance(self, finished: str) -> None:
        self._done += 1
        tell(f"  [{self._done}/{self._total}] {finished}")


class _Bar:
    def __init__(self, display: rich.Progress) -> None:
        self._display = display
        self._task = display.add_task("Preparing", total=None, finished="")

    def begin(self, title: str, total: int) -> None:
        self._display.reset(self._task, total=total, description=title, finished="")

    def advance(self, finished: str) -> None:
        self._display.update(self._task, advance=1, finished=printable(finished))


@contextmanager
def shown_progress() -> Iterator[Progress]:
    console = Console(stderr=True, emoji=False)
    if not sys.stderr.isatty() or console.is_dumb_terminal:
        yield _Lines()
        return
    columns = (
        rich.TextColumn("{task.description}"),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeElapsedColumn(),
        rich.TextColumn("{task.fields[finished]}", markup=False),
    )
    with rich.Progress(*columns, console=console, transient=True, refresh_per_second=4) as display:
        yield _Bar(display)
