"""Configures a view with the commands in `[verify] configure`."""

from collections.abc import Sequence
from pathlib import Path

from refactor.verify.builds.base import Build, Configured, ConfigureFailed, run_in_view
from refactor.verify.builds.database import DATABASE, read_generated_database
from refactor.verify.scratch.evidence import Evidence
from refactor.verify.scratch.view import View
from refactor.verify.steps import Runner


class ScriptedBuild(Build):
    """A build whose compile commands come from a command in the settings."""

    def __init__(self, root: Path, folder: Path | None, commands: Sequence[Sequence[str]]) -> None:
        """Without a folder, the database is looked for in the whole project."""
        super().__init__(root, folder)
        self._commands = commands

    def configure(self, view: View, runner: Runner, evidence: Evidence) -> Configured:
        """Run the settings' `configure` commands in scratch, and read the database they write."""
        folder = view[self.folder or self.root]
        # A copy of the user's old database must not pass for one that these commands wrote.
        for earlier in list(folder.rglob(DATABASE)):
            earlier.unlink()
        for command in self._commands:
            run_in_view(command, self.root, view, runner)
        if not (found := min(folder.rglob(DATABASE), key=lambda f: len(f.parts), default=None)):
            raise ConfigureFailed(
                f"verify.configure wrote no {DATABASE} in {view.original(folder)}"
            )
        return Configured(read_generated_database(view, view.original(found)))
