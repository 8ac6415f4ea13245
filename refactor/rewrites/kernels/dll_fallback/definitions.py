"""Makes the build define each part of a version in place of the whole."""

import re
from collections.abc import Sequence

from refactor.codes import FindingCode
from refactor.model.mentions import is_filled_in_by_build
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.plan import Attention, Edit, Finding, Severity
from refactor.rewrites.left import Left
from refactor.syntax.build import cmake
from refactor.syntax.build.definition import VARIABLE
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.regions import Context
from refactor.syntax.source import newline_near

_VALUE = re.compile(
    rb'(?P<open>(?:=|[ \t]+)(?P<quote>\\*"))(?P<value>(?:%s)+)(?P=quote)' % VARIABLE
)
_FLAG = re.compile(rb'(?P<quote>"?)(?:[-/]D)?\Z')


def define_numbers_of_version(
    project: Project, definition: Occurrence, candidates: Sequence[Sequence[str]]
) -> Finding:
    """Make the build define the macros for a version's numbers, in place of one for the whole.

    Each of `candidates` is one way to spell the version in a DLL's name, as a list of macros such
    as MAJOR and MINOR. The first names those to define.
    """
    parts = candidates[0]
    if len(parts) == 1:
        edit = Edit(definition.path, definition.start, definition.end, encode(parts[0]))
    else:
        edit = _one_for_each_part(definition, parts)
    return Finding(
        Severity.CHANGE,
        f"define {' and '.join(parts)} in place of {definition.name}",
        project.place(definition.path, definition.start),
        edits=(edit,),
        attention=Attention.BUILD_FILE,
        code=FindingCode.FALLBACK_ADDED,
    )


def _one_for_each_part(definition: Occurrence, parts: Sequence[str]) -> Edit:
    """Turn `-DVERSION="${a}${b}"` into one definition for each of `parts`, laid out alike.

    Copies go on lines of their own if the definition had one. May raise Left.
    """
    data = definition.source.data
    # `value["open"]` is the `="` after the name, and `value["value"]` the `${a}${b}`.
    value = _VALUE.match(data, definition.end)
    variables = re.findall(VARIABLE, value["value"]) if value else []
    if not value or len(variables) != len(parts) or is_filled_in_by_build(definition):
        reason = f"cannot tell {' from '.join(parts)} in the value of {definition.name}"
        raise Left.at(definition.path, definition.start, reason)
    start, end = _extent_with_flag(definition, value.end())
    separator = b" "
    if line := _own_line_of(definition, start, end):
        start, end = line
        separator = newline_near(data, start) + definition.source.indent_at(start).encode()
    before, after = data[start : definition.start], data[value.end("value") : end]
    copies = (
        before + encode(part) + value["open"] + variable + after
        for part, variable in zip(parts, variables, strict=True)
    )
    return Edit(definition.path, start, end, separator.join(copies))


def _extent_with_flag(definition: Occurrence, end: int) -> tuple[int, int]:
    """Widen a definition, whose value ends at `end`, over its `-D` and any quotes of its own."""
    source = definition.source
    flag = _FLAG.search(source.data, source.line_start(definition.start), definition.start)
    if not flag:
        return definition.start, end
    if not flag["quote"] or source.data.startswith(b'"', end):
        return flag.start(), end + len(flag["quote"])
    # The quote opens a string of several definitions, and is not copied.
    if not flag[0].endswith(b"D"):
        reason = f"{definition.name} is one of a list inside a string"
        raise Left.at(definition.path, definition.start, reason)
    return flag.start() + 1, end


def _own_line_of(definition: Occurrence, start: int, end: int) -> tuple[int, int] | None:
    """If the definition from `start` to `end` has its own line, give that without its indent."""
    source = definition.source
    first = source.line_start(start) + len(source.indent_at(start).encode())
    # A CMake command that has no other argument is copied whole, up to its `)`.
    command, _ = cmake.argument_at(source, definition.start) or (None, 0)
    if command and len(command.arguments) == 1 and (command.start, command.end) == (first, end + 1):
        return first, command.end
    is_alone = first == start and source.data[end : end + 1] in b"\r\n"
    # A definition in code is a `#define`, which always needs a line of its own.
    return (first, end) if is_alone or definition.context is Context.CODE else None
