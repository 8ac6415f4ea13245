"""Imports LibCST on another core while the project is being listed and read.

The import takes as long as reading 8,000 files, so it cannot wait until a Python file needs it.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from refactor.syntax.regions import Region

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_workers: list["Connection"] = []


def read_python(data: bytes) -> list[Region] | None:
    """Return what `python_regions` does, from the worker if one is running."""
    if _workers:
        _workers[0].send(data)
        regions: list[Region] | None = _workers[0].recv()
        return regions
    from refactor.syntax.python import python_regions  # three times the program's start-up

    return python_regions(data)


@contextmanager
def python_worker() -> Iterator[None]:
    import multiprocessing

    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=_serve, args=(theirs, ours))
    process.start()
    theirs.close()
    _workers.append(ours)
    try:
        yield
    finally:
        _workers.pop().close()
        process.kill()


def _serve(connection: "Connection", other_end: "Connection") -> None:
    other_end.close()  # so that the parent's death reads as the end of input
    with suppress(EOFError, OSError, KeyboardInterrupt):
        from refactor.syntax.python import python_regions

        while True:
            connection.send(python_regions(connection.recv()))
