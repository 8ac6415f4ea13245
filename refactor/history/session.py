"""Runs git commands that change a work tree, and keeps what they said."""

import os
import subprocess
from pathlib import Path

from refactor.errors import UserError
from refactor.files.git import git, git_environment, git_folder
from refactor.platforms import IS_WINDOWS

_IN_PROGRESS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_NEW_PROCESS_GROUP = 0x200  # Windows' own flag


class Session:
    def __init__(self, folder: Path, **variables: str) -> None:
        self._folder, self._variables = folder, variables
        self.output: list[str] = []

    def ask(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(git(self._folder, *arguments, stdin=stdin, **self._variables)).strip()

    def fields(self, *arguments: str) -> list[str]:
        return os.fsdecode(git(self._folder, *arguments, stdin=b"", **self._variables)).split("\0")[
            :-1
        ]

    def run(self, *arguments: str, **variables: str) -> bool:
        """Its hooks, or signing, may use the terminal."""
        return self._run(arguments, variables, is_shielded=False)

    def run_to_its_end(self, *arguments: str, **variables: str) -> bool:
        """Ctrl-C does not reach it, so it leaves no file half written."""
        return self._run(arguments, variables, is_shielded=True)

    def _run(
        self, arguments: tuple[str, ...], variables: dict[str, str], *, is_shielded: bool
    ) -> bool:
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
            if shown := line.rpartition("\r")[2].removeprefix("\x1b[K").rstrip():  # no progress
                self.output.append(shown)
        return not done.returncode

    def failure(self) -> UserError:
        return UserError("git could not go on, so the branch is as it was", "\n".join(self.output))

    def operation_in_progress(self) -> str | None:
        folder = git_folder(self._folder)
        return next((verb for name, verb in _IN_PROGRESS.items() if (folder / name).exists()), None)

    def has_conflicts(self) -> bool:
        return bool(self.ask("ls-files", "--unmerged"))
