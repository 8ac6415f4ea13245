"""Configures a view with CMake, as the user's own build folder was."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from refactor.platforms import find_program
from refactor.syntax.languages import is_cpp_file
from refactor.verify.builds.base import Build, Configured, ConfigureFailed, run_in_view
from refactor.verify.builds.cmake_outputs import ask_for_outputs
from refactor.verify.builds.database import DATABASE, read_generated_database, recorded_commands
from refactor.verify.builds.modules import build_module_interfaces
from refactor.verify.compilers.commands import CompileCommand
from refactor.verify.scratch.evidence import Evidence
from refactor.verify.scratch.view import View, is_any_file
from refactor.verify.steps import Runner

_ENTRY = re.compile(r'(?m)^(//.*\n)?(?:"([^"\n]+)"|([^#/:=\n][^:=\n]*)):(\w+)=(.*)')
_DOWNLOADED = re.compile(r".*\.(zip|tar|tgz|tar\.\w+)|CPM.*\.cmake")
_PACKAGE_PATH_OPTION = re.compile(
    r".*(?:_DIRS?|_ROOT|_PREFIX_PATH|_MODULE_PATH|_TOOLCHAIN_FILE|_INCLUDES?)"
)
_OUTPUT_FOLDER = re.compile(r"\w+_OUTPUT_(?:PATH|DIR\w*)")
_BINARY_FOLDER_MARKER = "cmake_install.cmake"
_BINARY_FOLDER_FILES = (_BINARY_FOLDER_MARKER, "CTestTestfile.cmake")
_GENERATED_FLAGS = re.compile(r"(?m)^ *(?:\w+_)?(?:DEFINES|FLAGS|INCLUDES) = (.*)")
_LANGUAGES = ("C", "CXX", "CUDA", "HIP", "OBJC", "OBJCXX")
_OUR_SETTINGS = {"CMAKE_EXPORT_COMPILE_COMMANDS": "ON", "FETCHCONTENT_FULLY_DISCONNECTED": "ON"}


class _CacheEntry(NamedTuple):
    """One line of `CMakeCache.txt`."""

    type: str
    value: str
    is_declared: bool  # by the project, and not only given on the command line


def _read_cache(folder: Path) -> dict[str, _CacheEntry]:
    """Read the entries of a build's `CMakeCache.txt`."""
    file = folder / "CMakeCache.txt"
    text = file.read_text("utf-8", "surrogateescape") if file.is_file() else ""
    # CMake quotes a value that ends in a space. It writes "No help" above a variable that only the
    # command line gave, and the project did not declare.
    return {
        quoted or plain: _CacheEntry(
            kind, re.sub(r"^'(.*\s)'$", r"\1", value), "No help" not in comment
        )
        for comment, quoted, plain, kind, value in _ENTRY.findall(text)
    }


class CMakeBuild(Build):
    """A CMake build folder, which is configured again in scratch with the same options."""

    @classmethod
    def at(cls, root: Path, folder: Path) -> "CMakeBuild | None":
        """Give the CMake build that is configured in a folder, or None."""
        cache = _read_cache(folder)
        return cls(root, folder, cache) if "CMAKE_HOME_DIRECTORY" in cache else None

    def __init__(self, root: Path, folder: Path, cache: Mapping[str, _CacheEntry]) -> None:
        """Read the source folders and the user's options from the build folder's CMake cache."""
        super().__init__(root, folder)
        self._build = folder
        self._cache = cache
        self.home = Path(cache["CMAKE_HOME_DIRECTORY"].value).resolve()
        if not self.home.is_relative_to(root):
            self.sources.add(self.home)
        fetched = Path(self.cached("FETCHCONTENT_BASE_DIR") or folder).resolve()
        if fetched.is_dir() and not any(map(fetched.is_relative_to, (*self.sources, folder))):
            self.sources.add(fetched)  # configuring writes there
        # CMake keeps its own state in entries of these two types, and users set all the others.
        self._options = {
            name: entry for name, entry in cache.items() if entry.type not in ("INTERNAL", "STATIC")
        }

    def cached(self, name: str) -> str:
        """Give a variable's value in the user's `CMakeCache.txt`, or ""."""
        return self._cache[name].value if name in self._cache else ""

    @property
    def program(self) -> str | None:
        """The CMake that configured the user's build, or else any on the search path."""
        return find_program(self.cached("CMAKE_COMMAND")) or find_program("cmake")

    def users_commands(self) -> list[CompileCommand] | None:
        return recorded_commands(self._build)

    def unlike_users_build(self, view: View) -> list[str]:
        """List the flags that only one of the user's build folder and the view's has.

        They are read from the files of Make or Ninja, for want of a compile database.
        """

        def flags(folder: Path) -> set[str]:
            files = (
                Path(entry.path)
                for entry in view.copied_folders.entries(folder)
                if entry.name in ("flags.make", "build.ninja")
            )
            texts = (view.to_user_paths(file.read_text("utf-8", "replace")) for file in files)
            return {w for t in texts for line in _GENERATED_FLAGS.findall(t) for w in line.split()}

        return sorted(flags(self._build) ^ flags(view[self._build]))

    def configure(self, view: View, runner: Runner, evidence: Evidence) -> Configured:
        """Run CMake in a scratch copy with the user's cache, and read the compile commands.

        Options that the change renames are then carried over to their new names. They are `stale`
        if that gives another build.
        """
        self._lend_downloads(view)
        self._lend_packages(view)
        generator = ["-G", self.cached("CMAKE_GENERATOR")]
        for flag, name in (("-A", "PLATFORM"), ("-T", "TOOLSET")):
            if v := self.cached(f"CMAKE_GENERATOR_{name}"):
                generator += [flag, v]
        shutil.rmtree(view[self._build] / "CMakeFiles", ignore_errors=True)  # a build in place
        lines = "".join(self._cache_lines(view))
        view.write(self._build / "CMakeCache.txt", lines.encode("utf-8", "surrogateescape"))
        ask_for_outputs(view, self._build)
        # First as the user's own folder would be configured again, with its old options.
        try:
            self._run_cmake(view, runner, generator)
            as_cached = self._output_hashes(view)
        except ConfigureFailed:
            # An option's old name may be the cause, and the run below mends that.
            if not self._renamed_option_flags(view, evidence):
                raise
            as_cached = {}
        stale: list[str] = []
        if carried := self._renamed_option_flags(view, evidence):
            # All old entries go first, since one's name may be another's new one.
            removals = [f"-U{name}" for name in carried]
            self._run_cmake(view, runner, [*removals, *carried.values()])
            stale = list(carried) if self._output_hashes(view) != as_cached else []
        if "Ninja" in self.cached("CMAKE_GENERATOR"):
            build_module_interfaces(self.cached("CMAKE_MAKE_PROGRAM"), self._build, view, runner)
        return Configured(read_generated_database(view, self._build / DATABASE), stale)

    def _cache_lines(self, view: View) -> Iterator[str]:
        """Yield the user's CMake cache with its paths moved into scratch, then our settings."""
        for name, (kind, value, _) in self._options.items():
            is_program = name.endswith(("_COMPILER", "_PROGRAM"))  # it is run where it lies
            if _OUTPUT_FOLDER.fullmatch(name) and os.path.isabs(value):
                # Outputs go to scratch even if their folder is outside the copied ones.
                value = view[Path(value)].as_posix()
            elif not is_program:
                value = view.to_scratch_paths(value)
            yield f"\"{name}\":{kind}='{value}'\n"
        yield from (f"{name}:BOOL={value}\n" for name, value in _OUR_SETTINGS.items())
        if self.launcher:
            yield from (f"CMAKE_{n}_COMPILER_LAUNCHER:STRING={self.launcher}\n" for n in _LANGUAGES)

    def _run_cmake(self, view: View, runner: Runner, arguments: list[str]) -> None:
        if not (program := self.program):
            raise ConfigureFailed("cmake is not installed")
        command = [program, "-S", str(self.home), "-B", str(self._build), *arguments]
        with view.with_links_to_files_outside():
            run_in_view(command, self._build, view, runner, is_offline=True)

    def _renamed_option_flags(self, view: View, evidence: Evidence) -> dict[str, str]:
        """Map each cached option that the change renames, in name or value, to its new `-D`."""
        now, carried = _read_cache(view[self._build]), {}
        for name, (kind, value, is_declared) in self._options.items():
            new_name, new_value = evidence.in_options(name), evidence.in_options(value)
            if is_declared and new_name not in now:
                new_name = name  # the project has no such option, so it did not follow
            if (new_name, new_value) != (name, value):
                carried[name] = f"-D{new_name}:{kind}={new_value}"
        return carried

    def _output_hashes(self, view: View) -> dict[Path, bytes]:
        """Hash the compile commands, sources and headers that configuring has made."""
        # `DATABASE` has the compile commands, and a `.rsp` file holds flags that they refer to.
        files = (Path(entry.path) for entry in view.copied_folders.entries(view[self._build]))
        return {
            file: hashlib.sha256(file.read_bytes()).digest()
            for file in files
            if (is_cpp_file(file.name) or file.suffix == ".rsp" or file.name == DATABASE)
            and file.is_file()
        }

    def _lend_downloads(self, view: View) -> None:
        """Copy what the user's build has downloaded into scratch, which must not fetch it again.

        That is unpacked sources, archives, and scripts such as `CPM.cmake` or `fmt-config.cmake`.
        """
        view[self._build].mkdir(parents=True, exist_ok=True)
        for entry in view.copied_folders.entries(self._build):
            # FetchContent unpacks the sources of NAME into NAME-src.
            if entry.name.endswith("-src") and entry.is_dir(follow_symlinks=False):
                view.copy_in(Path(entry.path), is_any_file)
            elif _DOWNLOADED.fullmatch(entry.name) or _is_package_script(Path(entry.path)):
                view.borrow(Path(entry.path))

    def _lend_packages(self, view: View) -> None:
        """Copy into the view the packages that lie in a build folder and that the cache names.

        A package manager or a person put them there, so configuring would not make them again.
        """
        # An option with OUTPUT in its name says where the build writes, and names no package.
        named = (
            Path(item)
            for name, (kind, value, _) in self._options.items()
            if (kind == "FILEPATH" or _PACKAGE_PATH_OPTION.fullmatch(name)) and "OUTPUT" not in name
            for item in filter(os.path.isabs, value.split(";"))
        )
        for path in {path.resolve() for path in named if path.exists()}:
            if not (build := next(filter(_is_binary_folder, (path, *path.parents)), None)):
                continue
            if view.copied_folders.covers(path) and path != build:
                top = build / path.relative_to(build).parts[0]
                if top.is_file():
                    # A script such as a toolchain file may include those beside it.
                    for neighbour in filter(_is_package_script, build.iterdir()):
                        view.borrow(neighbour)
                    view.borrow(top)
                # `_lend_downloads` sees to `_deps`, and configuring makes CMake's own folders
                # again.
                elif top.name not in ("_deps", "CMakeFiles") and not _holds_binary_folders(top):
                    view.copy_in(top, is_any_file)


def _is_binary_folder(folder: Path) -> bool:
    """Whether CMake generated a folder, as a build's top or for an `add_subdirectory`."""
    return os.path.isfile(folder / _BINARY_FOLDER_MARKER)


def _holds_binary_folders(folder: Path) -> bool:
    """Whether CMake generated one of a folder's direct subfolders."""
    return any(folder.glob(f"*/{_BINARY_FOLDER_MARKER}"))


def _is_package_script(file: Path) -> bool:
    """Whether a file is a `.cmake` or `.pc` script other than those that CMake always writes.

    A search path may lead to it. If the project generates it, configuring writes it again.
    """
    is_cmakes_own = file.name in _BINARY_FOLDER_FILES or "CMakeFiles" in file.parts
    return file.suffix in (".cmake", ".pc") and not is_cmakes_own
