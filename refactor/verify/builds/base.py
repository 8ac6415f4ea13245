"""What verification needs from a build."""

import os
import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from refactor.errors import UserError
from refactor.files.git import git, git_folder
from refactor.verify.compilers.commands import CompileCommand
from refactor.verify.scratch.evidence import Evidence
from refactor.verify.scratch.view import View
from refactor.verify.steps import Runner, TimedOut

# No such kind of proxy exists, so a download fails before it connects to anything.
OFFLINE = {
    **dict.fromkeys(("http_proxy", "https_proxy", "all_proxy", "ftp_proxy"), "offline://none"),
    **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), "offline://none"),
    "no_proxy": "",
    "NO_PROXY": "",
    "GIT_ALLOW_PROTOCOL": "file",
    "PIP_NO_INDEX": "1",
}
# Builds that stamp their time take it from here, so every state of a change gets the same.
FIXED_TIME = {"SOURCE_DATE_EPOCH": os.environ.get("SOURCE_DATE_EPOCH") or str(int(time.time()))}


class ConfigureFailed(Exception):
    """A build system failed in a view. `commands` are those that it got to."""

    def __init__(
        self, cause: str, output: str = "", commands: Sequence[CompileCommand] = ()
    ) -> None:
        super().__init__(cause)
        self.output = output
        self.commands = commands  # the compile commands that it got to before it failed


class Configured(NamedTuple):
    """The compile commands of a configured build."""

    commands: list[CompileCommand]  # by the user's own paths
    stale_options: Sequence[str] = ()  # cached ones that the user's own build folder would lose


class Build:
    """A way to get a project's compile commands in scratch."""

    runs_in_view = True  # whether `configure` runs anything in the view
    compiles_all = False  # whether it also compiles every unit

    def __init__(self, root: Path, folder: Path | None = None) -> None:
        self.root = root
        self.folder = folder  # the user's own build
        self.home = root  # the top of the source tree that it was configured for
        self.sources = {root}  # the folders that it reads
        self.launcher: str | None = None  # for its compilers, if the whole project is built
        # A build system may read any file. Compile commands alone need only what they include.
        self.needs_every_file = self.runs_in_view

    def configure(self, view: View, runner: Runner, evidence: Evidence) -> Configured:
        """Configure a view, which holds one state's sources, and give its compile commands.

        `evidence` renames within the user's flags and options. May raise ConfigureFailed.
        """
        raise NotImplementedError

    def users_commands(self) -> list[CompileCommand] | None:
        """Give the compile commands of the user's build folder, which scratch should repeat.

        None means that there are none to compare with.
        """
        return None

    def unlike_users_build(self, view: View) -> list[str]:
        """List the flags in which a view of the unchanged tree and the user's build differ.

        This is asked only if `users_commands` gives None.
        """
        return []


def run_in_view(
    command: Sequence[str],
    folder: Path,
    view: View,
    runner: Runner,
    variables: Mapping[str, str] | None = None,
    *,
    is_offline: bool = False,
    reports_progress: bool = False,
) -> None:
    """Run a build's command with its paths moved into scratch, or raise ConfigureFailed."""
    environment = view.environment() | FIXED_TIME | (OFFLINE if is_offline else {})
    environment |= variables or {}
    moved = [command[0], *map(view.to_scratch_paths, command[1:])]
    try:
        step = runner.run(
            moved,
            view[folder],
            environment,
            may_start_server=True,
            reports_progress=reports_progress,
        )
    except TimedOut as reason:
        raise ConfigureFailed(str(reason)) from None
    if not step.ok:
        raise ConfigureFailed(f"{Path(command[0]).name} failed", view.to_user_paths(step.output))


def clone_history_into(root: Path, view: View) -> None:
    """Give a view its own clone of the project's repository: builds ask git for their version."""
    if (root / ".git").exists() and not (lent := view[root] / ".git").exists():
        with suppress(UserError):
            # A bare clone checks nothing out. The view's files then become its work tree.
            git(root, "clone", "--quiet", "--shared", "--bare", ".", os.fspath(lent))
            git(lent, "config", "core.bare", "false")
            with suppress(FileNotFoundError):
                shutil.copy(git_folder(root) / "index", lent)
