"""Reads `compile_commands.json`."""

import codecs
import json
import os
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

from refactor.errors import UserError
from refactor.platforms import program_name, split_command
from refactor.syntax.languages import is_cpp_file, is_header
from refactor.verify.builds.base import Build, Configured, ConfigureFailed
from refactor.verify.compilers import msvc
from refactor.verify.compilers.commands import CompileCommand, is_nvcc, without_outputs
from refactor.verify.scratch.evidence import Evidence
from refactor.verify.scratch.view import View
from refactor.verify.steps import Runner

DATABASE = "compile_commands.json"
LAUNCHERS = ("ccache", "sccache", "distcc", "icecc")
_OPTION_FILES = ("--options-file", "-optf")
_MOST_NESTED_FILES = 16
_Splitter = Callable[[str], Iterable[str]]


class DatabaseBuild(Build):
    """A database that nothing here can write again."""

    runs_in_view = False

    def __init__(self, root: Path, file: Path) -> None:
        super().__init__(root, file.parent)
        if not file.is_file():
            advice = "With CMake, configure with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON."
            raise UserError(f"-p: there is no {file}", advice)
        self._commands = read_database(file)

    def configure(self, view: View, runner: Runner, evidence: Evidence) -> Configured:
        """Give the database's commands, with the `-D` flags renamed that the evidence justifies."""
        return Configured([command.with_macros(evidence.in_flags) for command in self._commands])


def read_generated_database(view: View, file: Path) -> list[CompileCommand]:
    """Read the compile database that configuring made in scratch, with the user's own paths."""
    if not view[file].is_file():
        raise ConfigureFailed(f"its generator writes no {DATABASE}")
    return read_database(view[file], view.to_user_paths)


def recorded_commands(folder: Path) -> list[CompileCommand] | None:
    """Read the compile database in one of the user's folders, or give None if it has none."""
    file = folder / DATABASE
    return read_database(file) if file.is_file() else None


def compiled_sources(view: View, folder: Path) -> set[Path]:
    """List the sources for which a build in the view has made every object."""
    is_compiled: dict[Path, bool] = {}
    for entry in json.loads(view[folder / DATABASE].read_bytes()):
        place, words = Path(entry["directory"]), split_command(entry.get("command", ""))
        output = next((value for flag, value in pairwise(words) if flag == "-o"), "")
        source = view.original(place / entry["file"])
        is_compiled[source] = is_compiled.get(source, True) and (place / output).is_file()
    return set(filter(is_compiled.get, is_compiled))


def read_database(file: Path, to_user_paths: Callable[[str], str] = str) -> list[CompileCommand]:
    """Read a compile database's commands for the sources that go through the preprocessor.

    `to_user_paths` turns scratch paths into the user's. By default paths stay as they are.
    """
    try:
        entries = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise UserError(f"{file}: is not valid JSON: {error}") from None
    if not isinstance(entries, list):
        raise UserError(f"{file}: must hold a list of entries")
    commands = []
    for number, entry in enumerate(entries, 1):
        try:
            commands.append(_read_entry(entry, file.parent, to_user_paths))
        except ValueError as error:
            raise UserError(f"{file}: entry {number}: {error}", "Regenerate the build.") from None
    # A command that compiles a header makes a precompiled header.
    headers = [command.source for command in commands if is_header(command.source.name)]
    return [
        command.with_headers_for_precompiled(headers)
        for command in commands
        if _is_preprocessed(command)
    ]


def _is_preprocessed(unit: CompileCommand) -> bool:
    """Whether a command's source goes through the C preprocessor."""
    # `-x` names the language whatever the suffix. `.S` is assembly, and `.mm` Objective-C++.
    return (
        is_cpp_file(unit.source.name) or "-x" in unit.flags or unit.source.suffix in (".S", ".mm")
    )


def _read_entry(entry: object, base: Path, to_user_paths: Callable[[str], str]) -> CompileCommand:
    """Read one entry without its launcher, such as ccache, or raise ValueError with the cause."""
    match entry:
        case {"directory": str(directory), "file": str(name), "arguments": list(words)}:
            pass
        case {"directory": str(directory), "file": str(name), "command": str(command)}:
            words = split_command(command)
        case _:
            raise ValueError('needs "directory", "file", and "command" or "arguments"')
    if not all(isinstance(word, str) and "\0" not in word for word in words):
        raise ValueError("its arguments must be text")
    while words and program_name(words[0]) in LAUNCHERS:
        words = words[1:]
    if not words:
        raise ValueError("names no compiler")
    if len(words) == 1:
        raise ValueError(f"its command is only '{words[0]}', with no source")
    folder = (base / directory).resolve()
    compiler = str(folder / words[0]) if os.path.dirname(words[0]) else words[0]
    # Only the folder is resolved, so a source that is a link keeps its own name.
    source = (folder / name).parent.resolve() / Path(name).name
    try:
        flags = tuple(map(to_user_paths, _flags_without_outputs(words, folder, source)))
        why_unrunnable = ""
    except OSError as error:
        flags = ()
        why_unrunnable = f"its response file {to_user_paths(error.filename)} cannot be read"
    folder, source = Path(to_user_paths(str(folder))), Path(to_user_paths(str(source)))
    return CompileCommand(
        folder, source, to_user_paths(compiler), flags, why_unrunnable=why_unrunnable
    )


def _flags_without_outputs(words: Sequence[str], folder: Path, source: Path) -> Sequence[str]:
    """Return a command's arguments, with response files read in and without its outputs."""
    compiler, *arguments = words
    split: _Splitter = split_command if is_nvcc(compiler) else shlex.split
    if msvc.takes_cl_options(compiler, arguments) and "--rsp-quoting=posix" not in arguments:
        split = msvc.split_response_file
    flags = list(_with_response_files_read(arguments, folder, split))
    if msvc.takes_cl_options(compiler, flags):
        return msvc.normalized(flags, source, partial(_is_same_file, source, folder))
    if is_nvcc(compiler) and msvc.is_host_of_nvcc(flags):
        return without_outputs(msvc.with_host_options_joined(flags))
    return without_outputs(flags)


def _is_same_file(source: Path, folder: Path, name: str) -> bool:
    """Whether a word of a command, which runs in `folder`, names this source."""
    file = folder / name
    # This serves the commands of `cl`, and Windows ignores case.
    return file.name.lower() == source.name.lower() and file.parent.resolve() == source.parent


def _with_response_files_read(
    words: Iterable[str], folder: Path, split: _Splitter, depth: int = 0
) -> Iterator[str]:
    """Put the contents of response files in their place."""
    if depth > _MOST_NESTED_FILES:
        raise ValueError("its response files include each other")
    remaining = iter(words)
    for word in remaining:
        option, _, value = word.partition("=")
        if option in _OPTION_FILES:
            names = (value or next(remaining, "")).split(",")
        elif word.startswith("@"):
            names = [word[1:]]
        else:
            yield word
            continue
        for name in names:
            yield from _with_response_files_read(
                split(_text_of(folder / name)), folder, split, depth + 1
            )


def _text_of(file: Path) -> str:
    """Read a response file, which is UTF-8 or, as MSBuild writes it, UTF-16."""
    data = file.read_bytes()
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_wide else "utf-8-sig", "surrogateescape")
