"""Shows progress on standard error: a bar on a terminal, else a few lines for each step."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from refactor.progress import Progress
from refactor.report.terminal import printable, tell

_UNNOTICED = 0.7  # seconds
_MOST_LINES = 4  # for one step, in a log


class _Lines(Progress):
    """Progress as plain lines, for a log."""

    def begin(self, title: str, total: int) -> None:
        self._total, self._done = total, 0
        tell(f"{title} {total:,}...")

    def advance(self, finished: str) -> None:
        """Count one finished item, and print a line only for every so many."""
        self._done += 1
        # The total is cut into `_MOST_LINES` equal shares, and each prints once it is complete.
        if self._done * _MOST_LINES // self._total > (self._done - 1) * _MOST_LINES // self._total:
            tell(f"  [{self._done}/{self._total}] {finished}")


class _Bar(Progress):
    """A progress bar on a terminal.

    It appears with the first step, so that questions can be asked before that.
    """

    def __init__(self, shown: ExitStack) -> None:
        """`shown` keeps the bar on the screen, from the first step until it is closed."""
        self._shown = shown

    @contextmanager
    def waiting(self, title: str) -> Iterator[None]:
        """Show a bar during the `with` block, but only if that takes long enough to notice."""
        from threading import Timer

        timer = Timer(_UNNOTICED, self.begin, kwargs={"title": printable(title), "total": None})
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
            self.end()

    def begin(self, title: str, total: int | None) -> None:
        from rich import progress as rich
        from rich.console import Console

        self.end()
        self._display = rich.Progress(
            rich.TextColumn("{task.description}", markup=False),
            rich.BarColumn(),
            *([rich.MofNCompleteColumn()] if total is not None else []),
            rich.TimeElapsedColumn(),
            # The name of the item that finished last, which `advance` sets.
            rich.TextColumn("{task.fields[finished]}", markup=False),
            console=Console(stderr=True, emoji=False),
            transient=True,
            refresh_per_second=4,
        )
        self._task = self._display.add_task(title, total=total, finished="")
        self._shown.enter_context(self._display)

    def advance(self, finished: str) -> None:
        self._display.update(self._task, advance=1, finished=printable(finished))

    def end(self) -> None:
        """Take the bar off the terminal."""
        self._shown.close()


@contextmanager
def shown_progress(*, logs: bool) -> Iterator[Progress]:
    """Yield a Progress that draws a bar on a terminal.

    Elsewhere it prints a few lines for each step if `logs` is set, and otherwise nothing.
    """
    with ExitStack() as shown:
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            yield _Bar(shown)
        else:
            yield _Lines() if logs else Progress()
