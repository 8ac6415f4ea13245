"""Temporary folders. The next run removes those that a killed one left."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from refactor.platforms import lock_folder

_PREFIX = "pdrefactor-"
_LOCK_NOTICE = "locked-while-in-use"


@contextmanager
def scratch_folder(within: Path | None = None) -> Iterator[Path]:
    """Yield a temporary folder that is locked while in use. First remove abandoned ones."""
    parent = within or Path(tempfile.gettempdir())
    remove_abandoned_scratch(parent)
    with tempfile.TemporaryDirectory(
        prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True
    ) as name:
        folder = Path(name).resolve()
        with lock_folder(folder, exclusive=True, on_wait=lambda: None):
            # Other runs remove only folders with this file, so it must come after the lock.
            (folder / _LOCK_NOTICE).touch()
            yield folder


def remove_abandoned_scratch(within: Path | None = None) -> None:
    """Remove the temporary folders that killed runs left.

    The system ends a lock with its process, so one that is free shows an abandoned folder.
    """
    for notice in (within or Path(tempfile.gettempdir())).glob(f"{_PREFIX}*/{_LOCK_NOTICE}"):
        with suppress(OSError), lock_folder(notice.parent, exclusive=True, on_wait=_refuse_to_wait):
            shutil.rmtree(notice.parent)


def _refuse_to_wait() -> None:
    """Make `lock_folder` fail, and not wait, if another run holds the lock."""
    raise BlockingIOError
