"""The user's work tree. It changes in one step, which git refuses if it would overwrite an edit."""

import os
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from refactor.errors import UserError
from refactor.history.repository import Repository
from refactor.history.session import Session


class WorkTree(Session):
    """The user's checkout, which must be clean."""

    def __init__(self, repository: Repository) -> None:
        """Note the checked-out commit and branch. Raise UserError unless the tree is clean."""
        if not repository.has_work_tree:
            raise UserError("this repository has no work tree", "Run this in a checkout.")
        super().__init__(repository.top)
        self._repository = repository
        self.head = repository.commit_named("HEAD")
        self.branch = repository.ask("branch", "--show-current")
        self._refuse_unless_clean()

    def _refuse_unless_clean(self) -> None:
        """Raise UserError if git is amid an operation, a tracked file changed, or HEAD moved."""
        if verb := self.operation_in_progress():
            advice = f"End it with `git {verb} --continue` or `git {verb} --abort`."
            raise UserError(f"a {verb} is in progress", advice)
        status = ("status", "--porcelain", "-z", "--untracked-files=no", "--ignore-submodules")
        if entries := self.fields(*status):
            path = entries[0][len("XY ") :]  # past the two letters of its status
            cause = f"the work tree has uncommitted changes, as in {path}"
            raise UserError(cause, "Commit or stash them first.")
        branch = self.ask("branch", "--show-current")
        if (branch, self._repository.commit_named("HEAD")) != (self.branch, self.head):
            raise UserError("HEAD moved while its commits were restated", "Run again.")

    def refuse_if_in_the_way(self, paths: Collection[str], *, may_be_aborted: bool = False) -> None:
        """Raise UserError if writing `paths` would destroy something that is not committed.

        The work tree may have changed while restating, and git itself overwrites ignored files.
        With `may_be_aborted`, an edit that git was told to overlook counts in any file, as
        `--abort` would discard it.
        """
        self._refuse_unless_clean()
        flags = {entry[2:]: entry[0] for entry in self.fields("ls-files", "-vz")}
        for path in sorted(paths):
            if other := next(self._untracked_at(path, flags), None):
                cause = f"{other} is not in git, and would be overwritten; the branch is as it was"
                raise UserError(cause, "Move it away first.")
        # A flag in lower case means `--assume-unchanged`, and `S` means `--skip-worktree`.
        overlooked = (path for path, flag in flags.items() if flag.islower() or flag == "S")
        for path in overlooked:
            if (may_be_aborted or path in paths) and self._is_edited(path):
                cause = f"{path} has an edit that git was told to overlook; the branch is as it was"
                advice = (
                    "Undo `--assume-unchanged` or `--skip-worktree` for it, and stash the edit."
                )
                raise UserError(cause, advice)

    def _untracked_at(self, path: str, tracked: Collection[str]) -> Iterator[str]:
        """Yield the untracked files at, above or under `path`, which writing it would destroy."""
        top = self._repository.top
        for above in map(str, PurePosixPath(path).parents[:-1]):
            if above not in tracked and ((top / above).is_symlink() or (top / above).is_file()):
                yield above
        if path in tracked or not os.path.lexists(top / path):
            return
        if (top / path).is_symlink() or (top / path).is_file():
            yield path
        else:
            yield from self.fields("ls-files", "-z", "--others", "--", f":(literal){path}")

    def _is_edited(self, path: str) -> bool:
        """Whether a file on disk differs from the one in HEAD."""
        if not (self._repository.top / path).is_file():
            return False
        return self.ask("hash-object", "--", path) != self.ask("rev-parse", f"HEAD:{path}")

    def move_to(self, commit: str, reason: str) -> None:
        """Check a commit out on the current branch, and leave the old one in ORIG_HEAD."""
        self.refuse_if_in_the_way(self._repository.touched_paths(self.head, commit))
        target = ("--no-track", "-B", self.branch) if self.branch else ("--detach",)
        # git rebase leaves submodules as they are, whatever `submodule.recurse` says.
        options = ("--quiet", "--no-overwrite-ignore", "--no-recurse-submodules")
        checkout = ("checkout", *options, *target, commit, "--")
        self.run_to_its_end(*checkout, GIT_REFLOG_ACTION=reason)
        # A failing post-checkout hook makes git fail even after it has moved, so look at HEAD.
        if self._repository.commit_named("HEAD") != commit:
            raise self.failure()
        self.ask("update-ref", "ORIG_HEAD", self.head)
