"""Runs git commands that change a work tree, and keeps what they said."""

import os
import subprocess
from pathlib import Path

from refactor.errors import UserError
from refactor.files.git import git, git_environment, git_folder
from refactor.files.scratch import scratch_folder
from refactor.platforms import IS_WINDOWS

_IN_PROGRESS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
}
_REFS_IN_PROGRESS = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}  # maybe no files
_NEW_PROCESS_GROUP = 0x200  # Windows' own flag


class Session:
    """Runs git commands in one work tree."""

    def __init__(self, folder: Path, **variables: str) -> None:
        self._folder, self._variables = folder, variables
        self.output: list[str] = []

    def ask(self, *arguments: str, stdin: bytes = b"") -> str:
        """Run git and give its stripped output. Raise UserError if it fails."""
        return os.fsdecode(git(self._folder, *arguments, stdin=stdin, **self._variables)).strip()

    def fields(self, *arguments: str) -> list[str]:
        """Run git, and split its output at the NUL that ends each field."""
        return os.fsdecode(git(self._folder, *arguments, stdin=b"", **self._variables)).split("\0")[
            :-1
        ]

    def run(self, *arguments: str, **variables: str) -> bool:
        """Run git and say whether it succeeded. Its hooks, or signing, may use the terminal."""
        return self._run(arguments, variables, is_shielded=False)

    def run_to_its_end(self, *arguments: str, **variables: str) -> bool:
        """Run git where Ctrl-C cannot leave a file half written, and say whether it succeeded."""
        return self._run(arguments, variables, is_shielded=True)

    def _run(
        self, arguments: tuple[str, ...], variables: dict[str, str], *, is_shielded: bool
    ) -> bool:
        """Run git, keep its output, and say whether it succeeded.

        Ctrl-C spares one that `is_shielded`.
        """
        done = subprocess.run(
            ["git", *arguments],
            cwd=self._folder,
            env=git_environment() | self._variables | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=is_shielded,
            creationflags=_NEW_PROCESS_GROUP if is_shielded and IS_WINDOWS else 0,
        )
        for line in os.fsdecode(done.stdout).replace("\r\n", "\n").split("\n"):
            # Git overwrites its progress with `\r` and "erase line", so keep only what follows.
            if shown := line.rpartition("\r")[2].removeprefix("\x1b[K").rstrip():
                self.output.append(shown)
        return not done.returncode

    def failure(self) -> UserError:
        """Make the error for a failed git command, with all that git has printed."""
        return UserError("git could not go on, so the branch is as it was", "\n".join(self.output))

    def operation_in_progress(self) -> str | None:
        """Name the git command, such as `rebase`, that has stopped midway in this work tree."""
        folder = git_folder(self._folder)
        verbs = [verb for name, verb in _IN_PROGRESS.items() if (folder / name).exists()]
        # A cherry-pick or a revert leaves a ref, which need not be a file, so git is asked.
        asked = "".join(f"{name}\n" for name in _REFS_IN_PROGRESS).encode()
        answers = self.ask("cat-file", "--batch-check", stdin=asked).splitlines()
        pairs = zip(_REFS_IN_PROGRESS.values(), answers, strict=True)
        verbs += (verb for verb, answer in pairs if not answer.endswith("missing"))
        return next(iter(verbs), None)

    def hook(self, name: str) -> Path | None:
        """Give the path of one of git's hooks, or None if it is not installed."""
        file = self._folder / self.ask("rev-parse", "--git-path", f"hooks/{name}")
        return file if os.access(file, os.X_OK) else None

    def run_hook(self, name: str, *arguments: str, stdin: str = "") -> bool:
        """Run one of the repository's hooks, and say whether it succeeded or does not exist.

        An alias runs it through git's own shell, which Windows has too.
        """
        if not (file := self.hook(name)):
            return True
        with scratch_folder() as folder:
            (given := Path(folder, "stdin")).write_bytes(stdin.encode())
            alias = 'alias.run-hook=!<"$PDREFACTOR_STDIN" "$PDREFACTOR_HOOK"'
            files = {"PDREFACTOR_HOOK": file.as_posix(), "PDREFACTOR_STDIN": given.as_posix()}
            # `GIT_EDITOR=:` is how git tells a hook that no editor will open.
            return self.run("-c", alias, "run-hook", *arguments, GIT_EDITOR=":", **files)

    def has_conflicts(self) -> bool:
        return bool(self.ask("ls-files", "--unmerged"))
