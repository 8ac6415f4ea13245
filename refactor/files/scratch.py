"""Temporary folders. The next run removes those that a killed one left."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from refactor.platforms import lock_folder

_PREFIX = "pdrefactor-"
_MARK = "locked-while-in-use"


@contextmanager
def scratch_folder(within: Path | None = None) -> Iterator[Path]:
    """The system ends a lock with its process, so one that is free shows an abandoned folder."""
    parent = within or Path(tempfile.gettempdir())
    for mark in parent.glob(f"{_PREFIX}*/{_MARK}"):
        with suppress(OSError), lock_folder(mark.parent, exclusive=True, on_wait=_give_up):
            shutil.rmtree(mark.parent)
    with tempfile.TemporaryDirectory(
        prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True
    ) as name:
        folder = Path(name).resolve()
        with lock_folder(folder, exclusive=True, on_wait=lambda: None):
            (folder / _MARK).touch()
            yield folder


def _give_up() -> None:
    raise BlockingIOError
