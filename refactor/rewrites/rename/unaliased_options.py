"""Warns about the options of a build that no alias reaches."""

import re
from collections.abc import Iterator

from refactor.codes import FindingCode
from refactor.model.mentions import cmake_variable, is_cached_option
from refactor.model.occurrences import Occurrence
from refactor.plan import Finding, Severity
from refactor.rewrites.rename.occurrences import Occurrences
from refactor.rewrites.shared.causes import name_list
from refactor.syntax.build import cmake
from refactor.syntax.build.systems import build_system_of
from refactor.syntax.regions import Context

_ONLY_READS = ("if", "elseif", "else", "endif", "while", "message")
# What stands before or after a variable that users set, and that is no CMake `option`.
_BEFORE_INPUT = re.compile(rb"(?:\bDEFINED\s+|\boption\(\s*')\Z")
_AFTER_INPUT = re.compile(rb"[ \t]*\?=")
_MESON_OPTIONS = ("meson_options.txt", "meson.options")
_ADVICE = "Before it is declared, give the new name the value of the old one by hand."


def find_unaliased_options(found: Occurrences) -> Iterator[Finding]:
    """Warn of renamed words that users may set in the build, and that get no alias there."""
    if found.rule.keep_alias:
        # A name with a bridge in a script is forwarded already.
        names = [old for old in found.renamed if not found.has_bridge(old, Context.SCRIPT)]
        yield from _other_inputs(found, names)
        yield from _computed_options(found, names)


def _other_inputs(found: Occurrences, names: list[str]) -> Iterator[Finding]:
    """Warn of CMake's `if(DEFINED NAME)`, Make's `NAME ?=` and Meson's `option('NAME'`."""
    inputs: list[Occurrence] = []
    for edited in map(found.changing, names):
        if not any(map(is_cached_option, edited)):
            inputs += list(filter(_is_read_as_input, edited))[:1]
    if inputs:
        message = (
            f"users may set {name_list(inputs)} in the build, and the old name would be ignored"
        )
        yield found.finding(Severity.WARNING, FindingCode.NO_ALIAS, message, _ADVICE, inputs)


def _is_read_as_input(occurrence: Occurrence) -> bool:
    """Whether a build file takes a variable here from whoever runs the build."""
    source, start, end, _ = occurrence
    is_build_file = build_system_of(source.path) or source.path.endswith(_MESON_OPTIONS)
    if not is_build_file or occurrence.context is Context.COMMENT:
        return False
    before = _BEFORE_INPUT.search(source.data, source.line_start(start), start)
    return bool(before or _AFTER_INPUT.match(source.data, end))


def _computed_options(found: Occurrences, names: list[str]) -> Iterator[Finding]:
    """Warn of words that a CMake function may declare as options, as by `option(${name})`."""
    project, passed = found.project, list[Occurrence]()
    for old in names:
        in_cmake = [other for other in found.changing(old) if cmake.is_cmake(other.source)]
        if not any(map(cmake_variable, in_cmake)):  # or else CMake plainly has it as a variable
            passed += [other for other in in_cmake if _may_name_an_option(other)][:1]
    declaring = project.search(["option", "OPTION", "CACHE"]) if passed else ()
    if any(cmake.declares_computed_option(project.source(path)) for path in declaring):
        message = f"{name_list(passed)} may be a CMake option, whose old name would be ignored"
        yield found.finding(Severity.WARNING, FindingCode.NO_ALIAS, message, _ADVICE, passed)


def _may_name_an_option(occurrence: Occurrence) -> bool:
    """Whether it starts an argument that a CMake function may make an option of: `declare(NAME)`.

    An argument of `if`, `message` or their like is only read, and a definition names a macro.
    """
    command, number = cmake.argument_at(occurrence.source, occurrence.start) or (None, 0)
    if not command or command.name in _ONLY_READS or occurrence.is_definition:
        return False
    start_inside_quotes, _ = command.arguments[number].content
    return start_inside_quotes == occurrence.start
