"""Runs git's merges and rebases away from the user's work tree."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from refactor.history.repository import Repository
from refactor.history.session import Session


class Merged(NamedTuple):
    """A conflicted path is missing from the tree."""

    tree: str
    conflicts: set[str]


def merged(repository: Repository, bases: Sequence[str], ours: str, theirs: str) -> Merged:
    """Merge in an index of its own. git takes a file that is absent for an unchanged one."""
    with TemporaryDirectory(prefix="pdrefactor-") as folder:
        (tree := Path(folder, "tree")).mkdir()
        session = Session(
            tree,
            GIT_DIR=str(repository.git_folder),
            GIT_WORK_TREE=str(tree),
            GIT_INDEX_FILE=os.path.join(folder, "index"),
            GIT_LFS_SKIP_SMUDGE="1",
        )
        session.ask("read-tree", ours)
        is_clean = session.run("merge-recursive", *bases, "--", ours, theirs)
        conflicts = {entry.partition("\t")[2] for entry in session.fields("ls-files", "-uz")}
        if not is_clean and not conflicts:
            raise session.failure()
        removal = ("update-index", "--force-remove", "-z", "--stdin")
        session.ask(*removal, stdin=os.fsencode("".join(f"{path}\0" for path in conflicts)))
        return Merged(session.ask("write-tree"), conflicts)


@contextmanager
def linked_tree(repository: Repository, commit: str) -> Iterator[Session]:
    """Check a commit out in a temporary folder, with the repository's settings and hooks."""
    with TemporaryDirectory(prefix="pdrefactor-") as folder:
        tree = Path(folder, "pdrefactor")
        session = Session(tree, GIT_LFS_SKIP_SMUDGE="1")
        try:
            repository.ask(
                "worktree", "add", "--quiet", "--detach", "--no-checkout", str(tree), commit
            )
            session.ask("reset", "--quiet", "--hard")
            yield session
        finally:
            Session(repository.top).run_to_its_end(
                "worktree", "remove", "--force", "--force", str(tree)
            )
