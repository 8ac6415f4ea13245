"""Runs git's merges and rebases away from the user's work tree."""

import os
import posixpath
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from refactor.files.scratch import scratch_folder
from refactor.history.repository import Repository
from refactor.history.session import Session


class Merged(NamedTuple):
    """The tree that a merge gives, and the conflicted paths, which are missing from it."""

    tree: str
    conflicts: set[str]


def merge_commits(repository: Repository, bases: Sequence[str], ours: str, theirs: str) -> Merged:
    """Merge two commits in a temporary index, as git would with `ours` checked out.

    Give the tree, without the conflicted paths, and those paths. Most files need no checkout, since
    git takes an absent file for an unchanged one.
    """
    with scratch_folder() as folder:
        (tree := Path(folder, "tree")).mkdir()
        session = Session(
            tree,
            GIT_DIR=str(repository.git_folder),
            GIT_WORK_TREE=str(tree),
            GIT_INDEX_FILE=os.path.join(folder, "index"),
            GIT_LFS_SKIP_SMUDGE="1",
        )
        session.ask("read-tree", ours)
        _check_out_what_merges_read(session)
        is_clean = session.run("merge-recursive", *bases, "--", ours, theirs)
        conflicts = {entry.partition("\t")[2] for entry in session.fields("ls-files", "-uz")}
        if not is_clean and not conflicts:
            raise session.failure()
        removal = ("update-index", "--force-remove", "-z", "--stdin")
        session.ask(*removal, stdin=os.fsencode("".join(f"{path}\0" for path in conflicts)))
        return Merged(session.ask("write-tree"), conflicts)


def _check_out_what_merges_read(session: Session) -> None:
    """Check out the `.gitattributes` files, which a merge reads.

    If a merge driver is configured, check out all files, as it may be a script of the project's.
    """
    paths = session.fields("ls-files", "-z")
    keys = session.fields("config", "--list", "--name-only", "-z")
    if not any(key.startswith("merge.") and key.endswith(".driver") for key in keys):
        paths = [path for path in paths if posixpath.basename(path) == ".gitattributes"]
    listed = os.fsencode("".join(f"{path}\0" for path in paths))
    session.ask("checkout-index", "--index", "-z", "--stdin", stdin=listed)


def write_rebase_hooks(work_tree: Session, folder: Path) -> Path:
    """Fill a folder with hooks for a rebase in a scratch tree. Return the file of its rewrites.

    The hooks about one commit run there. Those about the branch wait until it has moved.
    """
    rewrites = folder / "rewrites"
    scripts = {"post-rewrite": f"cat > {shlex.quote(rewrites.as_posix())}"}
    for name in ("prepare-commit-msg", "post-commit"):
        if file := work_tree.hook(name):
            scripts[name] = f'exec {shlex.quote(file.as_posix())} "$@"'
    for name, script in scripts.items():
        (folder / name).write_bytes(os.fsencode(f"#!/bin/sh\n{script}\n"))
        (folder / name).chmod(0o755)
    rewrites.touch()
    return rewrites


@contextmanager
def linked_tree(repository: Repository, commit: str) -> Iterator[Session]:
    """Check a commit out in a temporary folder, with the repository's settings and hooks."""
    with scratch_folder() as folder:
        tree = Path(folder, "pdrefactor")
        session = Session(tree, GIT_LFS_SKIP_SMUDGE="1")
        try:
            repository.ask(
                "worktree", "add", "--quiet", "--detach", "--no-checkout", str(tree), commit
            )
            session.ask("reset", "--quiet", "--hard", "--no-recurse-submodules")
            yield session
        finally:
            # One `--force` removes a tree with changes, and two remove a locked one.
            Session(repository.top).run_to_its_end(
                "worktree", "remove", "--force", "--force", str(tree)
            )
