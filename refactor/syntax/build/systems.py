"""The one reader of build files. A table says how each build system defines macros."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from refactor.syntax.build import autoconf, cmake, cmake_definitions, flags, literals, variables
from refactor.syntax.build.definition import BuildDefinition
from refactor.syntax.languages import Language
from refactor.syntax.regions import Context
from refactor.syntax.source import Source, per_source

_Reader = Callable[[Source], Iterator[BuildDefinition]]
_PROGRAM_SUFFIXES = (".py", ".json", ".toml", ".gyp", ".gypi", ".lua", ".js", ".rs", ".rb")


class BuildSystem(NamedTuple):
    """The files of one build tool, and how they are read and edited."""

    name: str
    files: str  # a pattern for their names, in lower case
    readers: tuple[_Reader, ...]  # besides that of flags
    cut_flag: flags.Cutter = flags.cut_from_command
    fills_templates: bool = False


BUILD_SYSTEMS = (
    BuildSystem(
        "CMake",
        cmake.FILE_NAMES,
        (cmake_definitions.listed_definitions, cmake_definitions.export_headers),
        cmake_definitions.cut_flag,
        fills_templates=True,
    ),
    BuildSystem("Make", r"(gnu)?makefile.*|.*\.(mk|mak|am)", (variables.lists_of_words,)),
    BuildSystem(
        "autoconf",
        r"configure\.in|.*\.(ac|m4)",
        (autoconf.ac_defines, autoconf.macros_of_checks),
        fills_templates=True,
    ),
    BuildSystem(
        "Meson", r"meson\.build", (literals.meson_entries,), literals.cut_flag, fills_templates=True
    ),
    BuildSystem(
        "Bazel", r"build|buck|.*\.(bazel|bzl|build)", (literals.defines_lists,), literals.cut_flag
    ),
    BuildSystem("Bazel", r".*bazelrc", ()),
    BuildSystem("GN", r".*\.gni?", (literals.defines_lists,), literals.cut_flag),
    BuildSystem("qmake", r".*\.pr[oif]", (variables.lists_of_words,)),
    BuildSystem("MSBuild", r".*\.(vcx?proj|vcxitems|props|targets)", (variables.msbuild_lists,)),
    BuildSystem("Xcode", r".*\.pbxproj", (literals.xcode_lists,), literals.cut_flag),
    BuildSystem("Xcode", r".*\.xcconfig", (variables.lists_of_words,)),
    BuildSystem("setup.py", r"setup\.py(\.in)?", (literals.setup_macros,), literals.cut_flag),
)
_FILE_NAME = re.compile(
    "|".join(f"(?P<n{n}>{system.files})" for n, system in enumerate(BUILD_SYSTEMS))
)


def build_system_of(path: str) -> BuildSystem | None:
    """Tell from a file's name which build system it belongs to, if any."""
    match = _FILE_NAME.fullmatch(posixpath.basename(path).lower())
    # The group that matched is named `n` and the system's index.
    return BUILD_SYSTEMS[int(match.lastgroup[1:])] if match and match.lastgroup else None


@per_source
def build_definitions(source: Source) -> list[BuildDefinition]:
    """List what a file defines other than by a directive of its own. Comments define nothing."""
    system = build_system_of(source.path) if source.language is not Language.CPP else None
    # `cut` finds the range to delete with a `-D` flag, which depends on the file's syntax.
    if system:
        cut = system.cut_flag
    else:
        is_program = source.language is Language.PYTHON or source.path.endswith(_PROGRAM_SUFFIXES)
        cut = literals.cut_flag if is_program else flags.cut_from_command
    found = list(flags.flag_definitions(source, cut, is_build_file=bool(system)))
    if system:
        found += (definition for read in system.readers for definition in read(source))
    # A script defines in its plain text or its strings, and a program only in its strings.
    outside_comments = (
        d for d in found if source.context_at(d.start) in (Context.SCRIPT, Context.STRING)
    )
    # Where the reader of flags and one of the build system's find the same, the latter is kept.
    return sorted({(d.start, d.name): d for d in outside_comments}.values(), key=lambda d: d.start)


def without_definition(source: Source, definition: BuildDefinition) -> Source | None:
    """Give the file without a definition, or None if deleting it might change anything else.

    The other definitions must read as before, and no CMake command may be lost but one that is
    deleted with it.
    """
    if not definition.cut:
        return None
    start, end = definition.cut
    result = Source(source.path, source.data[:start] + source.data[end:])
    expected = _definition_counts(source) - Counter([(definition.name, definition.value)])
    lost_commands = len(cmake.commands(source)) - len(cmake.commands(result))
    takes_command = any(start <= command.start < end for command in cmake.commands(source))
    is_same = _definition_counts(result) == expected and lost_commands == takes_command
    # A deleted text that is unbalanced would leave a quote or a bracket without its partner.
    return result if is_same and _is_balanced(source.data[start:end]) else None


def _definition_counts(source: Source) -> Counter[tuple[str, str | None]]:
    """Count how often a file defines each pair of a name and a value."""
    return Counter((definition.name, definition.value) for definition in build_definitions(source))


def _is_balanced(text: bytes) -> bool:
    """Whether a script's quotes and brackets pair up, outside strings and comments."""
    # Drop escapes, strings, `[...]` (which are quotes in m4) and `#` comments.
    code = re.sub(rb"""\\.|"(?:[^"\\]|\\.)*"|'[^']*'|\[[^][]*\]|\s#.*""", b"", text)
    return b'"' not in code and all(
        code.count(a) == code.count(b) for a, b in (b"()", b"[]", b"{}")
    )
