"""The commands of a CMake file, by the grammar in cmake-language(7), and its variables."""

import re
from bisect import bisect_right
from typing import NamedTuple

from refactor.syntax.build.definition import Range
from refactor.syntax.source import Source, per_source

FILE_NAMES = r"cmakelists\.txt|.*\.cmake(\.in)?"
_COMMENT = rb"#\[(?P<level>=*)\[(?s:.*?)\](?P=level)\]|#[^\r\n]*"
_QUOTED = rb'"(?:[^"\\]++|\\(?s:.))*+"'
_UNQUOTED = rb'(?:\$\(\w*\)|[^\s()#"\\]|\\.)'
_COMMAND = re.compile(rb"%s|(?<![\w@])(?P<name>[A-Za-z_]\w*)[ \t]*\(" % _COMMENT)
_ARGUMENT = re.compile(
    rb"\s*+(?:%s|(?P<bracket>\[(?P<fence>=*)\[(?s:.*?)\](?P=fence)\])|(?P<quoted>%s)"
    % (_COMMENT, _QUOTED)
    + rb"|(?P<unquoted>%s(?:%s|%s)*+)|(?P<parenthesis>[()]))" % (_UNQUOTED, _UNQUOTED, _QUOTED)
)


class Argument(NamedTuple):
    """One argument of a command."""

    start: int
    end: int
    text: bytes  # without its quotes
    is_quoted: bool = False

    @property
    def content(self) -> Range:
        """The start and end of the argument inside its quotes or brackets."""
        # `text` lacks the `"` or `[=[` and its partner, which are equally long.
        margin = (self.end - self.start - len(self.text)) // 2
        return self.start + margin, self.end - margin


class Command(NamedTuple):
    """One call, such as `set(A 1)`."""

    start: int
    end: int
    name: str  # in lower case
    arguments: list[Argument]

    @property
    def words(self) -> list[bytes]:
        return [argument.text for argument in self.arguments]


def is_cmake(source: Source) -> bool:
    return bool(re.fullmatch(FILE_NAMES, source.path.rpartition("/")[2].lower()))


@per_source
def commands(source: Source) -> list[Command]:
    """List a CMake file's commands, but for any that is never closed. Other files have none."""
    found, position = [], 0
    while is_cmake(source) and (match := _COMMAND.search(source.data, position)):
        position = match.end()
        # A match with no name is a comment, which is skipped whole.
        if match["name"] and (read := _read_arguments(source.data, position)):
            arguments, position = read
            found.append(
                Command(match.start(), position, match["name"].decode().lower(), arguments)
            )
    return found


def _read_arguments(data: bytes, position: int) -> tuple[list[Argument], int] | None:
    """Read a command's arguments from just past its `(`, and give the offset past its `)` too.

    Give None if the command is never closed.
    """
    arguments, depth = list[Argument](), 1
    while match := _ARGUMENT.match(data, position):
        position, kind = match.end(), match.lastgroup
        if kind == "parenthesis":
            depth += 1 if match[kind] == b"(" else -1
            if not depth:
                return arguments, position
        if kind in ("parenthesis", "unquoted"):
            arguments.append(Argument(*match.span(kind), match[kind]))
        elif kind in ("quoted", "bracket"):
            # The length of the delimiter on each side: a quote, or a bracket such as `[==[`.
            margin = 1 if kind == "quoted" else len(match["fence"]) + 2
            text = match[kind][margin:-margin]
            arguments.append(Argument(*match.span(kind), text, is_quoted=True))
    return None


def argument_at(source: Source, offset: int) -> tuple[Command, int] | None:
    """Find the command at an offset, and the number of the argument that is there."""
    found = commands(source)
    index = bisect_right(found, offset, key=lambda command: command.start) - 1
    if index < 0:
        return None
    for number, argument in enumerate(found[index].arguments):
        if argument.start <= offset < argument.end:
            return found[index], number
    return None


def is_bare_argument(source: Source, start: int, end: int) -> bool:
    """Whether a range is exactly one unquoted argument of a command."""
    if not (found := argument_at(source, start)):
        return False
    command, number = found
    argument = command.arguments[number]
    return (argument.start, argument.end) == (start, end)


class Variable(NamedTuple):
    """What a command says about the variable that it names first."""

    command: Command
    is_set: bool  # or the command only declares something about it
    cache_type: str | None  # for an option that users set


def variable_at(source: Source, start: int, end: int) -> Variable | None:
    """If a range names the variable that a command sets or declares, describe that variable.

    It has a cache type only if users may set it, which leaves out `INTERNAL` entries.
    """
    command, number = argument_at(source, start) or (None, None)
    if not command or number != 0 or command.arguments[0].content != (start, end):
        return None
    if command.name.endswith("option"):  # also `cmake_dependent_option` and its like
        return Variable(command, is_set=True, cache_type="BOOL")
    if command.name != "set":
        is_declared = command.name == "mark_as_advanced"
        return Variable(command, is_set=False, cache_type=None) if is_declared else None
    words = command.words
    # The type follows `CACHE`. Users can no more set a plain variable than an internal entry.
    kind = words[words.index(b"CACHE") + 1] if b"CACHE" in words[:-1] else b"INTERNAL"
    cache_type = None if kind == b"INTERNAL" else kind.decode(errors="replace")
    return Variable(command, is_set=True, cache_type=cache_type)


def declares_computed_option(source: Source) -> bool:
    """Whether a file declares an option whose name holds a variable, as `option(${name})` does."""
    names = (c.arguments[0] for c in commands(source) if c.arguments and b"${" in c.words[0])
    variables = (variable_at(source, *name.content) for name in names)
    # Only a variable that users can set, an `option` or a `CACHE` entry, has a `cache_type`.
    return any(variable and variable.cache_type for variable in variables)


def forwarded_option(old: str, new: str, cache_type: str, warning: str | None) -> list[str]:
    """Write the CMake lines that pass the value of option `old`, if it is set, on to `new`.

    The old entry then leaves the cache, or it would overwrite the new one on every run.
    """
    lines = [f'  message(DEPRECATION "{warning}")'] if warning else []
    lines += [f'  set({new} "${{{old}}}" CACHE {cache_type} "" FORCE)', f"  unset({old} CACHE)"]
    return [f"if(DEFINED {old})", *lines, "endif()"]
