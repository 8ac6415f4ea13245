"""Where a project's undo journal lives, and the lock that keeps two runs apart."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from refactor.errors import UserError
from refactor.files.file_list import STATE_FOLDER
from refactor.files.git import git_folder, git_top_level
from refactor.platforms import is_link, join_command, lock_folder, relative_path


class StateFolder(NamedTuple):
    """Where a project's journals are kept."""

    folder: Path

    @property
    def pending(self) -> Path:
        """The journal of a write that has begun and not ended."""
        return self.folder / "pending.zip"

    @property
    def last(self) -> Path:
        """The journal of the last write that ended."""
        return self.folder / "last.zip"


def journal_folder_of(root: Path) -> StateFolder:
    """Find the folder of a project's undo journal: in `.git` if there is one, else in the root."""
    if top := git_top_level(root):
        return StateFolder(git_folder(root) / "pdrefactor" / root.relative_to(top))
    state = StateFolder(root / STATE_FOLDER)
    # It may have come with the sources, and lead anywhere.
    for path in (state.folder, state.pending, state.last):
        if is_link(path):
            raise UserError(f"{path} is a symbolic link", "Delete it: the undo journal goes there.")
    return state


@contextmanager
def locked(
    roots: Iterable[Path], *, exclusive: bool, tell: Callable[[str], None]
) -> Iterator[None]:
    """Lock each project's repository, or else its root, against other runs.

    `tell` gets a message if this must wait. A lock ends with the process, however that ends.
    """
    with ExitStack() as held:
        for folder in sorted({git_top_level(root) or root for root in roots}):
            on_wait = partial(tell, f"Waiting for another run in {folder}...")
            held.enter_context(lock_folder(folder, exclusive=exclusive, on_wait=on_wait))
        yield


def undo_command(root: Path) -> str:
    """Spell the `undo` command that reaches this project from the current folder."""
    path = relative_path(root)
    # No path is needed in the root, or below it (`..`, `../..`) if it is the repository's top.
    if path == "." or (not path.strip("./") and root == git_top_level(Path.cwd())):
        return "`pdrefactor undo`"
    return f"`pdrefactor undo {join_command([path])}`"


def refuse_if_interrupted(root: Path) -> None:
    """Raise UserError if a pending journal shows that an earlier write did not finish."""
    if (pending := journal_folder_of(root).pending).exists():
        raise UserError(
            f"an earlier run was interrupted while it wrote to {root}, so only some of its "
            "files may have changed",
            f"Run {undo_command(root)} to restore them. To keep the tree as it is, "
            f"delete {pending}.",
        )
