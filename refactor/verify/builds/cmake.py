"""Configures a view with CMake, as the user's own build folder was."""

import hashlib
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from refactor.platforms import find_program
from refactor.syntax.languages import is_cpp_file
from refactor.verify.builds.base import Build, Configured, ConfigureFailed, run_in_view
from refactor.verify.builds.database import DATABASE, read_generated_database
from refactor.verify.scratch.evidence import Evidence
from refactor.verify.scratch.view import View
from refactor.verify.steps import Runner

_ENTRY = re.compile(r'(?m)^(//.*\n)?(?:"([^"\n]+)"|([^#/:=\n][^:=\n]*)):(\w+)=(.*)')
_DOWNLOADED = re.compile(r".*\.(zip|tar|tgz|tar\.\w+)|CPM.*\.cmake")
_OURS = {"CMAKE_EXPORT_COMPILE_COMMANDS": "ON", "FETCHCONTENT_FULLY_DISCONNECTED": "ON"}


class _CacheEntry(NamedTuple):
    type: str
    value: str
    is_declared: bool  # by the project, and not only given on the command line


def _read_cache(folder: Path) -> dict[str, _CacheEntry]:
    file = folder / "CMakeCache.txt"
    text = file.read_text("utf-8", "surrogateescape") if file.is_file() else ""
    return {
        quoted or plain: _CacheEntry(
            kind, re.sub(r"^'(.*\s)'$", r"\1", value), "No help" not in comment
        )
        for comment, quoted, plain, kind, value in _ENTRY.findall(text)
    }


class CMakeBuild(Build):
    @classmethod
    def at(cls, root: Path, folder: Path) -> "CMakeBuild | None":
        cache = _read_cache(folder)
        return cls(root, folder, cache) if "CMAKE_HOME_DIRECTORY" in cache else None

    def __init__(self, root: Path, folder: Path, cache: Mapping[str, _CacheEntry]) -> None:
        super().__init__(root, folder)
        self._build = folder
        self._cache = cache
        self._home = Path(cache["CMAKE_HOME_DIRECTORY"].value).resolve()
        if not self._home.is_relative_to(root):
            self.sources.add(self._home)
        self._options = {
            name: entry for name, entry in cache.items() if entry.type not in ("INTERNAL", "STATIC")
        }

    def _internal(self, name: str) -> str:
        return self._cache[name].value if name in self._cache else ""

    def configure(self, view: View, runner: Runner, evidence: Evidence) -> Configured:
        self._lend_downloads(view)
        generator = ["-G", self._internal("CMAKE_GENERATOR")]
        for flag, name in (("-A", "PLATFORM"), ("-T", "TOOLSET")):
            generator += [flag, v] if (v := self._internal(f"CMAKE_GENERATOR_{name}")) else []
        shutil.rmtree(view[self._build] / "CMakeFiles", ignore_errors=True)  # a build in place
        lines = "".join(self._cache_lines(view))
        view.write(self._build / "CMakeCache.txt", lines.encode("utf-8", "surrogateescape"))
        # First as the user's own folder would be configured again, with its old options.
        try:
            self._run(view, runner, generator)
            as_cached = self._outcome(view)
        except ConfigureFailed:
            if not self._carried(view, evidence):
                raise
            as_cached = {}
        stale: list[str] = []
        if carried := self._carried(view, evidence):
            self._run(view, runner, [flag for flags in carried.values() for flag in flags])
            stale = list(carried) if self._outcome(view) != as_cached else []
        return Configured(read_generated_database(view, self._build / DATABASE), stale)

    def _cache_lines(self, view: View) -> Iterator[str]:
        for name, (kind, value, _) in self._options.items():
            is_program = name.endswith(("_COMPILER", "_PROGRAM"))
            yield f"\"{name}\":{kind}='{value if is_program else view.moved(value)}'\n"
        yield from (f"{name}:BOOL={value}\n" for name, value in _OURS.items())

    def _run(self, view: View, runner: Runner, arguments: list[str]) -> None:
        program = find_program(self._internal("CMAKE_COMMAND")) or find_program("cmake")
        if not program:
            raise ConfigureFailed("cmake is not installed")
        command = [program, "-S", str(self._home), "-B", str(self._build), *arguments]
        with view.with_surroundings():
            run_in_view(command, self._build, view, runner, is_offline=True)

    def _carried(self, view: View, evidence: Evidence) -> dict[str, list[str]]:
        """Give, for each option that holds an old name, the flags that restate it."""
        now, carried = _read_cache(view[self._build]), {}
        for name, (kind, value, is_declared) in self._options.items():
            new_name, new_value = evidence.in_options(name), evidence.in_options(value)
            if is_declared and new_name not in now:
                new_name = name  # the project has no such option, so it did not follow
            if (new_name, new_value) != (name, value):
                carried[name] = [f"-U{name}", f"-D{new_name}:{kind}={new_value}"]
        return carried

    def _outcome(self, view: View) -> dict[Path, bytes]:
        files = (Path(entry.path) for entry in view.areas.entries(view[self._build]))
        return {
            file: hashlib.sha256(file.read_bytes()).digest()
            for file in files
            if (is_cpp_file(file.name) or file.suffix == ".rsp" or file.name == DATABASE)
            and file.is_file()
        }

    def _lend_downloads(self, view: View) -> None:
        view[self._build].mkdir(parents=True, exist_ok=True)
        for entry in view.areas.entries(self._build):
            if entry.name.endswith("-src") and entry.is_dir(follow_symlinks=False):
                view.copy_in(Path(entry.path), bool)
            elif _DOWNLOADED.fullmatch(entry.name):
                view.borrow(Path(entry.path))
