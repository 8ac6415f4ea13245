"""What CMake makes of a project's commands: variables, macros and copies of headers."""

import posixpath
import re
from collections.abc import Iterator
from itertools import takewhile

from refactor.model.occurrences import Occurrence
from refactor.model.project import Project, per_project
from refactor.syntax.build import cmake
from refactor.syntax.languages import is_file_template, is_header
from refactor.syntax.preprocessor.tokens import decode, encode

_OF_PROJECTS = (
    *("SOURCE_DIR", "BINARY_DIR", "IS_TOP_LEVEL", "DESCRIPTION", "HOMEPAGE_URL", "VERSION"),
    *("VERSION_MAJOR", "VERSION_MINOR", "VERSION_PATCH", "VERSION_TWEAK"),
)


def commands_named(project: Project, *names: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each call of these commands, as its file and its arguments."""
    for path in _cmake_scripts(project):
        if not any(encode(name) in project.read(path).lower() for name in names):
            continue
        for command in cmake.commands(project.source(path)):
            if command.name in names and command.arguments:
                yield path, list(map(decode, command.words))


@per_project
def _cmake_scripts(project: Project) -> list[str]:
    return [path for path in project.paths if path.lower().endswith(("cmakelists.txt", ".cmake"))]


def cmake_project_that_sets(project: Project, variable: str) -> str | None:
    """Name the CMake project that sets a variable: `project(LIB)` sets LIB_SOURCE_DIR."""
    return _project_variables(project).get(variable) if variable.endswith(_OF_PROJECTS) else None


@per_project
def _project_variables(project: Project) -> dict[str, str]:
    """Map each variable that CMake's `project(LIB)` sets, such as LIB_VERSION, to LIB."""
    variables: dict[str, str] = {}
    for _, (name, *options) in commands_named(project, "project"):
        # The VERSION variables count only if the call gives a version, as `project(LIB VERSION 1)`.
        parts = (part for part in _OF_PROJECTS if "VERSION" in options or "VERSION" not in part)
        variables |= {f"{name}_{part}": name for part in parts}
    return variables


@per_project
def export_switches(project: Project) -> dict[str, str]:
    """Map the macro that CMake defines while it builds a shared library to that library."""
    libraries = (words[0] for _, words in commands_named(project, "add_library"))
    return {export_switch_of(library): library for library in libraries}


def export_switch_of(library: str) -> str:
    """Name the macro that CMake defines while it builds a library: `a_b_EXPORTS` for `a-b`."""
    return re.sub(r"\W|^(?=\d)", "_", library) + "_EXPORTS"


def is_variable_reference(occurrence: Occurrence) -> bool:
    """Whether a name stands for CMake's variable here, and not for a macro of that name."""
    source, start, end, _ = occurrence
    # `${NAME}` and `@NAME@` are variables in any file.
    if source.data.endswith(b"${", 0, start) or source.data[start - 1 : end + 1].count(b"@") == 2:
        return True
    return cmake.is_cmake(source) and not occurrence.is_definition


@per_project
def copied_headers(project: Project) -> set[str]:
    """Give the headers that CMake copies, and that a unit may thus read twice, under two paths."""
    copied: set[str] = set()
    for path, words in commands_named(project, "configure_file", "file"):
        # `file(COPY a b ...)` names its inputs after the mode, and `configure_file(a b)` first.
        inputs = words[1:] if words[0] in ("COPY", "COPY_FILE") else words[:1]
        for word in takewhile(lambda word: word != "DESTINATION", inputs):
            for name in _paths_meant_by(word, path):
                if words[0] == "COPY":  # which takes folders too
                    copied.update(p for p in project.cpp_paths if p.startswith(f"{name}/"))
                copied.add(name)
    return {name for name in copied if is_header(name) and not is_file_template(name)}


def _paths_meant_by(word: str, cmake_file: str) -> list[str]:
    """List the paths that a word of a CMake file may mean. Any folder above may be a project's."""
    folders = cmake_file.split("/")[:-1]
    variable, _, rest = word.partition("}/")
    if variable in ("${PROJECT_SOURCE_DIR", "${CMAKE_SOURCE_DIR"):
        return [
            posixpath.normpath(posixpath.join(*folders[:n], rest)) for n in range(len(folders) + 1)
        ]
    is_beside = variable in ("${CMAKE_CURRENT_SOURCE_DIR", "${CMAKE_CURRENT_LIST_DIR")
    return [posixpath.normpath(posixpath.join(*folders, rest if is_beside else word))]
