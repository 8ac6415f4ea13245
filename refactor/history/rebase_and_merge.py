"""Hands restated commits to git, so that git merges them and keeps its own state for a conflict."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from refactor.errors import UserError
from refactor.files.interrupts import interrupts_held
from refactor.files.scratch import scratch_folder
from refactor.history.repository import Repository
from refactor.history.restater import Restater
from refactor.history.scratch_tree import linked_tree, merge_commits, write_rebase_hooks
from refactor.history.session import Session
from refactor.history.work_tree import WorkTree

_SWITCH_TREES = ("read-tree", "-m", "-u", "--no-recurse-submodules")
_USE_MERGE = "Use `pdrefactor merge`, or first squash the branch into ordinary commits."


class Fork(NamedTuple):
    """Where the branch and its upstream are, and where they parted."""

    head: str
    upstream: str
    upstream_name: str
    bases: Sequence[str]


class Verb(Protocol):
    """What `rebase` and `merge` have in common."""

    notes: list[str]

    def __init__(self, repository: Repository, fork: Fork) -> None:
        """Prepare a `rebase` or a `merge` of a branch. `fork` says where it left its upstream."""

    def touched_paths(self) -> set[str]:
        """Name the files that the branch's own commits change."""

    def prepare(self, restater: Restater) -> None:
        """Restate the commits. This writes only git objects, and leaves the branch as it is."""

    def finish(self, work_tree: WorkTree) -> None:
        """Move the branch, or leave a conflict. If this raises, the branch is as it was."""


class Rebase:
    """A rebase, which git does in a scratch tree. The branch then moves to the result."""

    def __init__(self, repository: Repository, fork: Fork) -> None:
        """List the branch's commits to rebase, oldest first, each with its parent."""
        self._repository, self._fork = repository, fork
        self.notes: list[str] = []
        self._parents: dict[str, str | None] = {}
        self._rebase_todo_lines: list[str] = []
        self._original_by_copy: dict[str, str] = {}  # the real commit for each restated copy
        # The restated bases and tip, whose merge with upstream the result is compared with.
        self._restated_ends: tuple[list[str], str] = ([], "")
        options = ("--reverse", "--topo-order", "--right-only", "--cherry-mark", "--parents")
        listed = repository.ask("rev-list", *options, f"{fork.upstream}...{fork.head}", "--")
        for line in listed.splitlines():
            # The first character is `=` if upstream has an equivalent commit.
            commit, *parents = line[1:].split()
            if len(parents) > 1:
                _refuse_merge_with_own_edits(repository, commit, parents)
                self._leave_out(commit, "it is a merge, and git rebase flattens those")
            elif line.startswith("="):
                self._leave_out(commit, f"{fork.upstream_name} has the same change")
            else:
                self._parents[commit] = next(iter(parents), None)
        self._paths_by_commit = repository.paths_touched_by(self._parents)

    def _leave_out(self, commit: str, reason: str) -> None:
        """Note for the user that a commit is not rebased, and why."""
        self.notes.append(f"Left out {self._repository.title(commit)}: {reason}.")

    def touched_paths(self) -> set[str]:
        """Give the files that any commit of the branch changes, or the branch as a whole."""
        # Only each commit's own files show a change that was undone later.
        whole = (self._repository.touched_paths(base, self._fork.head) for base in self._fork.bases)
        return set().union(*self._paths_by_commit.values(), *whole)

    def prepare(self, restater: Restater) -> None:
        """Copy the branch's commits with restated trees, and list them for `git rebase`."""
        repository, head, bases = self._repository, self._fork.head, self._fork.bases
        parents = filter(None, self._parents.values())
        restated = restater.restate_all([*parents, *self._parents, *bases, head])
        wanted = {}
        for commit, parent in self._parents.items():
            # A commit that touched no file was empty already, which is not the rules' doing.
            if (
                parent
                and self._paths_by_commit[commit]
                and restated[commit].tree == restated[parent].tree
            ):
                self._leave_out(commit, "the rules leave nothing of its change")
            else:
                wanted[commit] = restated[commit].tree, [restated[parent].commit] if parent else []
        copies = repository.copy_commits(wanted)
        self._rebase_todo_lines = [f"pick {copy} {subject}\n" for copy, subject in copies.values()]
        self._original_by_copy = {copy: commit for commit, (copy, _) in copies.items()}
        self._restated_ends = [restated[base].commit for base in bases], restated[head].commit
        # The copies get the originals' git notes, as rewritten commits do in a plain rebase.
        if repository.ask("for-each-ref", "refs/notes"):
            pairs = "".join(f"{old} {new}\n" for old, (new, _) in copies.items() if old != new)
            repository.ask("notes", "copy", "--for-rewrite=rebase", stdin=pairs.encode())

    def finish(self, work_tree: WorkTree) -> None:
        """Rebase in a scratch work tree, then move the user's there, or to the first conflict."""
        repository, upstream = self._repository, self._fork.upstream
        if not work_tree.run_hook("pre-rebase", self._fork.upstream_name):
            raise work_tree.failure()
        with (
            interrupts_held() as stop_if_asked,
            linked_tree(repository, upstream) as scratch,
            scratch_folder(repository.git_folder) as hooks,
        ):
            rewrites = write_rebase_hooks(work_tree, hooks)
            command = ("-c", f"core.hooksPath={hooks}", *self._rebase_arguments(upstream))
            is_done = scratch.run(
                *command, GIT_SEQUENCE_EDITOR=self._todo_editor_command(self._rebase_todo_lines)
            )
            # The post-rewrite hook has noted each picked copy and the commit that it became.
            rewritten = [line.split()[:2] for line in rewrites.read_text().splitlines()]
            stop_if_asked()
            # rerere may have resolved it already.
            is_conflict = scratch.has_conflicts() or any(
                line.startswith("CONFLICT") for line in scratch.output
            )
            if not is_done and not is_conflict:
                raise scratch.failure()
            reached = scratch.ask("rev-parse", "HEAD")
            stopped_at = "" if is_done else scratch.ask("rev-parse", "REBASE_HEAD")
        self.notes += _notes_on_branches_left_behind(repository, self._fork, work_tree.branch)
        if is_done:
            self._refuse_if_changes_were_lost(reached)
        with interrupts_held():
            if is_done:
                work_tree.move_to(reached, f"pdrefactor rebase {self._fork.upstream_name}")
                # Pass on git's notes about commits that became empty.
                self.notes += (line for line in scratch.output if line.startswith("dropping"))
            else:
                self._stop_at_the_conflict(work_tree, reached, stopped_at)
        if is_done and rewritten:
            pairs = "".join(f"{self._original_by_copy[copy]} {new}\n" for copy, new in rewritten)
            work_tree.run_hook("post-rewrite", "rebase", stdin=pairs)

    def _rebase_arguments(self, onto: str) -> list[str]:
        """Give the arguments of `git rebase`, with settings that would interfere turned off."""
        settings = (
            "rebase.missingCommitsCheck=ignore",
            "rebase.updateRefs=false",
            "rebase.autoStash=false",
        )
        options = (
            "--interactive",
            "--empty=drop",
            "--no-autosquash",
            "--no-fork-point",
            "--no-verify",  # `finish` has run the pre-rebase hook
        )
        configured = (word for setting in settings for word in ("-c", setting))
        return [*configured, "rebase", *options, "--onto", onto, self._fork.upstream]

    def _todo_editor_command(self, todo: Sequence[str]) -> str:
        """Give a command for GIT_SEQUENCE_EDITOR that replaces the rebase's todo list by `todo`.

        git adds the list's path after the `>`, and runs it in its own shell, on Windows too.
        """
        script = self._repository.store("".join(todo or ["noop\n"]).encode(errors="replace"))
        return f"git cat-file blob {script} >"

    def _refuse_if_changes_were_lost(self, result: str) -> None:
        """Raise UserError if the rebased commit `result` differs from a merge of the same branch.

        Whatever the history's shape, it must be upstream with all that the branch changed.
        """
        repository = self._repository
        bases, tip = self._restated_ends
        upstream = self._fork.upstream
        expected = merge_commits(repository, bases, upstream, tip)
        differing = repository.touched_paths(expected.tree, result) - expected.conflicts
        # A merge driver may give another result commit by commit, but only in a file that upstream
        # changed too.
        by_both = differing & set().union(
            *(repository.touched_paths(b, upstream) for b in self._fork.bases)
        )
        if lost := differing - repository.with_merge_driver(by_both, result):
            cause = (
                f"a rebase would not keep what the branch changed in {min(lost)}; the branch is "
                "as it was"
            )
            raise UserError(cause, _USE_MERGE)

    def _stop_at_the_conflict(self, work_tree: WorkTree, reached: str, commit: str) -> None:
        """Rebase the rest in the user's work tree, so that git stops there at the conflict.

        `commit` is the one that conflicts, and `reached` the result of those before it. git starts
        from the real branch, which `--abort` thus gives back.
        """
        commits = [
            line.split()[1] for line in self._rebase_todo_lines
        ]  # a line reads `pick COMMIT`
        todo = self._rebase_todo_lines[commits.index(commit) :]
        written = self._repository.touched_paths(self._fork.head, reached) | self.touched_paths()
        work_tree.refuse_if_in_the_way(written, may_be_aborted=True)
        is_done = work_tree.run_to_its_end(
            *self._rebase_arguments(reached), GIT_SEQUENCE_EDITOR=self._todo_editor_command(todo)
        )
        if not is_done and not work_tree.operation_in_progress():
            raise work_tree.failure()


def _refuse_merge_with_own_edits(repository: Repository, merge: str, parents: list[str]) -> None:
    """Raise UserError if a merge commit has edits that come from none of its parents.

    git rebase drops them silently, and a conflict would hide that from the check of the result.
    """
    # A combined diff has a hunk, `@@@`, only where the merge differs from every parent.
    is_edited = "\n@@@" in repository.ask("diff-tree", "--cc", "-U0", merge, "--")
    # That misses a merge that discards one side's change, so merge the parents again and compare.
    if not is_edited and len(parents) == 2:
        again = merge_commits(
            repository, repository.merge_bases(*parents, required=False), *parents
        )
        is_edited = bool(repository.touched_paths(again.tree, merge) - again.conflicts)
    if is_edited:
        cause = f"a rebase would lose the edits that only the merge {repository.title(merge)} holds"
        raise UserError(cause, _USE_MERGE)


def _notes_on_branches_left_behind(
    repository: Repository, fork: Fork, current_branch: str
) -> list[str]:
    """Give a note for each other branch that points into the commits which are rebased."""
    inside = (f"--merged={fork.head}", f"--no-merged={fork.upstream}")
    branches = repository.ask("for-each-ref", *inside, "--format=%(refname:lstrip=2)", "refs/heads")
    return [
        f"The branch {name} stays on the old commits. Rebase it in the same way."
        for name in branches.splitlines()
        if name != current_branch
    ]


class Merge:
    """A merge of the real commits, whose content comes from the restated ones."""

    def __init__(self, repository: Repository, fork: Fork) -> None:
        self._repository, self._fork = repository, fork
        self.notes: list[str] = []
        # `prepare` sets these to the restated copies of the merge bases and of the branch's tip.
        self._restated_bases: list[str] = []
        self._restated_head = ""

    def touched_paths(self) -> set[str]:
        """Give the files that the branch has changed since it left upstream."""
        touched = self._repository.touched_paths
        return {path for base in self._fork.bases for path in touched(base, self._fork.head)}

    def prepare(self, restater: Restater) -> None:
        """Copy the branch's last commit and the merge bases with their restated trees."""
        repository, commits = self._repository, [*self._fork.bases, self._fork.head]
        restated = restater.restate_all(commits)
        copies = repository.copy_commits(
            {c: (restated[c].tree, repository.parents(c)) for c in commits}
        )
        # Each copy is a pair of its commit id and its subject.
        self._restated_bases = [copies[base][0] for base in self._fork.bases]
        self._restated_head = copies[self._fork.head][0]

    def finish(self, work_tree: WorkTree) -> None:
        """Merge upstream into the restated branch, and commit or stop at conflicts as git does."""
        repository, (head, upstream, name, bases) = self._repository, self._fork
        # The name gives git's usual message, but a fetch may have moved it in the meantime.
        target = name if repository.commit_named(name) == upstream else upstream
        if head in bases:  # the branch has nothing of its own to restate
            with interrupts_held():
                work_tree.refuse_if_in_the_way(repository.touched_paths(head, upstream))
                is_done = work_tree.run_to_its_end(
                    "merge", "-q", "--no-edit", "--end-of-options", target
                )
            if not is_done and not work_tree.operation_in_progress():
                raise work_tree.failure()
            return
        result = merge_commits(repository, self._restated_bases, self._restated_head, upstream)
        # With a conflict git must merge in the work tree, from the restated branch.
        tree = self._restated_head if result.conflicts else result.tree
        written = repository.touched_paths(head, tree) | repository.touched_paths(head, result.tree)
        with interrupts_held() as stop_if_asked:
            work_tree.refuse_if_in_the_way(
                written | result.conflicts, may_be_aborted=bool(result.conflicts)
            )
            self._begin_merge_with_tree(work_tree, target, tree)
            if result.conflicts:
                # git takes the labels of the conflict markers from these environment variables.
                labels = {f"GITHEAD_{self._restated_head}": "HEAD", f"GITHEAD_{upstream}": name}
                work_tree.run_to_its_end(
                    "merge-recursive",
                    *self._restated_bases,
                    "--",
                    self._restated_head,
                    upstream,
                    **labels,
                )
                work_tree.run_to_its_end("rerere")
                return
            self._commit_merge(work_tree)
            try:
                stop_if_asked()
            except KeyboardInterrupt:
                self._undo_merge(work_tree, tree)
                raise

    def _commit_merge(self, work_tree: WorkTree) -> None:
        """Commit the merge in progress, with the hooks that `git merge` runs.

        `git commit` would run other hooks. If a hook refuses or the commit fails, the merge is left
        for the user to finish.
        """
        repository, (head, upstream, name, _) = self._repository, self._fork
        message = str(repository.git_folder / "MERGE_MSG")
        hooks = (
            ["pre-merge-commit"],
            ["prepare-commit-msg", message, "merge"],
            ["commit-msg", message],
        )
        if not all(work_tree.run_hook(*hook) for hook in hooks):
            return
        is_signed = work_tree.ask("config", "--type=bool", "--default=false", "commit.gpgSign")
        options = ("-p", head, "-p", upstream, *(["-S"] if is_signed == "true" else []))
        text = work_tree.ask("stripspace", stdin=Path(message).read_bytes()) + "\n"
        try:
            tree = work_tree.ask("write-tree")
            commit = work_tree.ask("commit-tree", *options, tree, stdin=os.fsencode(text))
        except UserError as error:
            work_tree.output.append(error.cause)
            return
        if work_tree.run_to_its_end("update-ref", "-m", f"merge {name}", "HEAD", commit, head):
            work_tree.run_to_its_end("merge", "--quit")
            work_tree.run_hook("post-merge", "0")  # 0 says that it was no squash

    def _begin_merge_with_tree(self, work_tree: WorkTree, target: str, tree: str) -> None:
        """Begin a merge that takes nothing from `target`, then put `tree` in the work tree."""
        start = ("merge", "--quiet", "--no-ff", "--no-commit", "--no-squash", "--strategy=ours")
        if not work_tree.run_to_its_end(*start, "--end-of-options", target):
            raise work_tree.failure()
        work_tree.output.clear()  # it says that the merge went well
        if not work_tree.run_to_its_end(*_SWITCH_TREES, self._fork.head, tree):
            work_tree.run_to_its_end("merge", "--quit")
            raise work_tree.failure()

    def _undo_merge(self, work_tree: Session, tree: str) -> None:
        """Undo a merge that has put `tree` in the work tree, and return to the branch's old commit.

        If git refuses, as when a file has been edited since, everything stays as it is.
        """
        if work_tree.run_to_its_end(*_SWITCH_TREES, tree, self._fork.head):
            work_tree.run_to_its_end("merge", "--quit")
            work_tree.run_to_its_end("reset", "--quiet", "--soft", self._fork.head)


VERBS: dict[str, type[Verb]] = {"rebase": Rebase, "merge": Merge}
