"""Configures a view with Meson, as the user's own build folder was."""

import ast
import json
import re
from configparser import ConfigParser
from pathlib import Path
from typing import Any

from refactor.platforms import find_program, join_command, program_name
from refactor.verify.builds.base import Build, Configured, ConfigureFailed, run_in_view
from refactor.verify.builds.database import (
    DATABASE,
    LAUNCHERS,
    read_generated_database,
    recorded_commands,
)
from refactor.verify.compilers.commands import CompileCommand
from refactor.verify.scratch.evidence import Evidence
from refactor.verify.scratch.view import View
from refactor.verify.steps import Runner

_COMPILER_VARIABLES = {"c": "CC", "cpp": "CXX", "cuda": "CUDACXX", "objc": "OBJC"}
# Meson took these from the environment of its first run, which is gone.
_FROM_THE_ENVIRONMENT = re.compile(r"(c|cpp|cuda)_(link_)?args|pkg_config_path|cmake_prefix_path")


class MesonBuild(Build):
    """A Meson build folder, which is set up again in scratch with the same options."""

    @classmethod
    def at(cls, root: Path, folder: Path) -> "MesonBuild | None":
        """Give the Meson build that is set up in a folder, or None."""
        return cls(root, folder) if (folder / "meson-info/meson-info.json").is_file() else None

    def __init__(self, root: Path, folder: Path) -> None:
        """Read the source folder from the build folder's introspection files."""
        super().__init__(root, folder)
        self._build = folder
        self.home = Path(self._read_introspection("meson-info")["directories"]["source"]).resolve()
        if not self.home.is_relative_to(root):
            self.sources.add(self.home)

    def _read_introspection(self, name: str) -> Any:
        return json.loads((self._build / "meson-info" / f"{name}.json").read_bytes())

    def users_commands(self) -> list[CompileCommand] | None:
        return recorded_commands(self._build)

    def configure(self, view: View, runner: Runner, evidence: Evidence) -> Configured:
        """Run `meson setup` in scratch with the user's options, and read the compile commands."""
        if not (program := find_program("meson")):
            raise ConfigureFailed("meson is not installed")
        recorded = ConfigParser(interpolation=None, delimiters=["="])
        recorded.optionxform = str  # type: ignore[assignment, method-assign]
        recorded.read(self._build / "meson-private/cmd_line.txt", encoding="utf-8")
        options = dict(recorded["options"]) if "options" in recorded else {}
        # Meson took some options from the environment of its first run, which is gone.
        for option in self._read_introspection("intro-buildoptions"):
            if _FROM_THE_ENVIRONMENT.fullmatch(option["name"]) and option["value"]:
                options[option["name"]] = repr(option["value"])
        if options.get("wrap_mode", "default") == "default":
            options["wrap_mode"] = "nodownload"
        given = [f"{name}={value}" for name, value in options.items()]
        command = [program, "setup", str(self._build), str(self.home)]
        command += (f"-D{evidence.in_options(option)}" for option in given)
        for kind in ("cross", "native"):
            files = recorded.get("properties", f"{kind}_file", fallback="[]")
            command += (f"--{kind}-file={file}" for file in ast.literal_eval(files))
        # A cross file names the compilers itself.
        is_cross = any(word.startswith("--cross-file") for word in command)
        compilers = {} if is_cross else self._compiler_variables()
        with view.with_links_to_files_outside():
            run_in_view(command, self.home, view, runner, compilers, is_offline=True)
        stale = [o.partition("=")[0] for o in given if evidence.in_options(o) != o]
        return Configured(read_generated_database(view, self._build / DATABASE), stale)

    def _compiler_variables(self) -> dict[str, str]:
        """Give the variables, such as `CXX`, that make Meson take the user's compilers.

        A launcher of theirs, such as ccache, gives way to the one that verification was given.
        """
        return {
            _COMPILER_VARIABLES[group["language"]]: join_command(
                [
                    *filter(None, [self.launcher]),
                    *(w for w in group["compiler"] if program_name(w) not in LAUNCHERS),
                ]
            )
            for target in self._read_introspection("intro-targets")
            for group in target["target_sources"]
            if group.get("language") in _COMPILER_VARIABLES
        }
