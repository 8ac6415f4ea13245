"""Where a project's undo journal lives, and the lock that keeps two runs apart."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from refactor.errors import UserError
from refactor.settings.load import git_top_level
from refactor.workspace.listing import STATE_FOLDER


class State(NamedTuple):
    folder: Path

    @property
    def pending(self) -> Path:
        """The journal of a write that has begun and not ended."""
        return self.folder / "pending.zip"

    @property
    def last(self) -> Path:
        return self.folder / "last.zip"


def state_of(root: Path) -> State:
    top = git_top_level(root)
    if top is None:
        return State(root / STATE_FOLDER)
    git_folder = top / ".git"
    if git_folder.is_file():  # a linked work tree or a submodule
        git_folder = top / os.fsdecode(git_folder.read_bytes()).removeprefix("gitdir:").strip()
    return State(git_folder / "pdrefactor" / root.relative_to(top))


@contextmanager
def locked(root: Path, *, exclusive: bool, on_wait: Callable[[], None]) -> Iterator[None]:
    """Lock the folder itself: that leaves no file behind, and the lock dies with its process."""
    descriptor = os.open(git_top_level(root) or root, os.O_RDONLY)
    mode = fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH
    try:
        try:
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)


def refuse_if_interrupted(root: Path) -> None:
    if (pending := state_of(root).pending).exists():
        raise UserError(
            f"an earlier run was interrupted while it wrote to {root}, so only some of its "
            "files may have changed",
            f"Run `pdrefactor undo` to restore them. To keep the tree as it is, delete {pending}.",
        )
