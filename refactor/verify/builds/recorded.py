"""`--build`: runs the user's own build in a view, and has bear record its compiler calls."""

import json
import os
import re
from pathlib import Path

from refactor.syntax.languages import is_cpp_file
from refactor.verify import toolchain
from refactor.verify.builds.base import FIXED_TIME, Build, Configured, ConfigureFailed
from refactor.verify.builds.database import read_database
from refactor.verify.compilers.commands import CompileCommand
from refactor.verify.scratch.evidence import Evidence
from refactor.verify.scratch.view import View
from refactor.verify.steps import Runner, Step, TimedOut

# CMake remembers where it was configured, and would build the user's own folder from the view.
_CONFIGURED_IN_PLACE = "CMakeCache.txt"


class RecordedBuild(Build):
    """Any build that a shell command starts: Make, `setup.py`, CMake with FindCUDA."""

    compiles_all = True

    def __init__(self, root: Path, command: str) -> None:
        """Find the recorder of compiler calls, or raise an error with how to install it."""
        super().__init__(root)
        self._command = command
        self._recorder = toolchain.recorder().require()
        # It runs where the user stands, as it would for them.
        self._start = here if (here := Path.cwd().resolve()).is_relative_to(root) else root

    def configure(self, view: View, runner: Runner, evidence: Evidence) -> Configured:
        """Run the user's build in scratch under bear, and give the compiler calls it made."""
        self._make_outputs_stale(view)
        database = runner.new_file(".json")
        # Where the command names the project's root, even in `-I/root`, it must name the copy.
        script = re.sub(
            rf"(?<![\w./-])(-[A-Za-z]+)?{re.escape(str(self.root))}(?![\w.-])",
            lambda found: f"{found[1] or ''}{view[self.root]}",
            self._command,
        )
        command = [self._recorder, "--output", str(database), "--", "sh", "-c", script]
        try:
            with view.with_links_to_files_outside():
                step = runner.run(
                    command,
                    view[self._start],
                    view.environment() | FIXED_TIME,
                    may_start_server=True,
                    reports_progress=True,
                )
        except TimedOut as reason:
            step = Step(-1, f"error: {reason}")
        commands = self._recorded_commands(database, view)
        if not step.ok:
            raise ConfigureFailed(
                f"`{self._command}` failed", view.to_user_paths(step.output), commands
            )
        if not commands:
            raise ConfigureFailed(f"`{self._command}` compiles no file of the project")
        return Configured(commands)

    def _make_outputs_stale(self, view: View) -> None:
        """Make the build compile everything, though the view holds what the user built earlier.

        Every source gets a new time. What CMake configured in the root is removed, since it would
        build the user's own folder.
        """
        for entry in view.copied_folders.entries(view[self.root]):
            if is_cpp_file(entry.name) and entry.is_file(follow_symlinks=False):
                os.utime(entry.path)
        if (cache := view[self.root / _CONFIGURED_IN_PLACE]).is_file():
            cache.unlink()
            for generated in ("Makefile", "build.ninja"):
                view[self.root / generated].unlink(missing_ok=True)

    def _recorded_commands(self, database: Path, view: View) -> list[CompileCommand]:
        """Give the compiler calls that bear recorded for sources in the view.

        The other calls only try the compiler out, as CMake's checks do.
        """
        entries = json.loads(database.read_bytes() or b"[]")
        sources = [Path(os.path.realpath(Path(e["directory"], e["file"]))) for e in entries]
        for source in sources:
            if view.copied_folders.covers(source):
                raise ConfigureFailed(
                    f"`{self._command}` compiles {source} itself and not its copy in scratch, "
                    "as if an earlier run had stored that path: start it from a clean state"
                )
        kept = [
            entry
            for entry, source in zip(entries, sources, strict=True)
            if view.holds(source) and source.is_file() and "CMakeFiles" not in source.parts
        ]
        # A parallel build calls them in any order, and the states' commands are matched by it.
        kept.sort(key=lambda entry: (entry["file"], entry.get("output", "")))
        # `read_database` takes a file, so the filtered entries are written back first.
        database.write_text(json.dumps(kept))
        return read_database(database, view.to_user_paths)
