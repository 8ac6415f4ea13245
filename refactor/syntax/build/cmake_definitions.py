"""The macros that a CMake file defines."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from refactor.syntax.build import shell
from refactor.syntax.build.cmake import Argument, Command, argument_at, commands
from refactor.syntax.build.definition import (
    BuildDefinition,
    Range,
    cut_of_item,
    cut_of_word,
    definitions_of_item,
    definitions_of_name,
    derived_definition,
    whole_lines,
)
from refactor.syntax.build.flags import Flag, cut_from_words
from refactor.syntax.source import Source

_KEYWORDS = (b"PRIVATE", b"PUBLIC", b"INTERFACE", b"PARENT_SCOPE")
_DEFINITIONS_PROPERTY = re.compile(rb"(?:INTERFACE_)?COMPILE_DEFINITIONS\w*|DEFINE_SYMBOL")
_SIGN = re.compile(rb'\\.|\$<|"[^"]*"|[>;:,]|\s+')
_MAY_YIELD_ITS_TEXT = re.compile(rb"(?s)[01]|\$[<{].*|\w*_INTERFACE")
_RUNS_A_PROGRAM = (
    "add_custom_command",
    "add_custom_target",
    "execute_process",
    "try_compile",
    "try_run",
)
_BY_NUMBER = (b"GET", b"SUBLIST", b"REMOVE_AT", b"POP_FRONT", b"POP_BACK")
_EXAMINES = re.compile(r"(else)?if|while|string|list|message|check_\w+")
# `generate_export_header` ends a macro in each of these, unless an option gives it another name.
_EXPORT_HEADER_SUFFIXES = ("EXPORT", "NO_EXPORT", "DEPRECATED", "STATIC_DEFINE")
EXPORT_HEADER_ENDS = tuple(
    f"_{part}"
    for part in (
        *_EXPORT_HEADER_SUFFIXES,
        "NO_DEPRECATED",
        "DEPRECATED_EXPORT",
        "DEPRECATED_NO_EXPORT",
    )
)


class _Item(NamedTuple):
    """What is one element of a list once generator expressions have given their text."""

    start: int
    end: int
    cut: Range | None


def _list_start(command: Command) -> int | None:
    """For a command that takes a list of any length, say at which argument that starts."""
    name, words = command.name, command.words
    if re.fullmatch(r"(add|remove)_\w*(definitions|options)", name):
        return 0
    if name == "set" or re.fullmatch(r"target_\w*(definitions|options)", name):
        return 1
    if name in ("list", "string") and words[:1] in ([b"APPEND"], [b"PREPEND"]):
        return 2
    # The values follow `PROPERTY NAME`.
    return words.index(b"PROPERTY") + 2 if name == "set_property" and b"PROPERTY" in words else None


def _list_values(command: Command) -> list[Argument]:
    """List the arguments that a command adds to a list, without its target and its keywords."""
    start, words = _list_start(command), command.words
    end = words.index(b"CACHE") if command.name == "set" and b"CACHE" in words else None
    values = [] if start is None else command.arguments[start:end]
    return [value for value in values if value.text not in _KEYWORDS]


def _self_reference(command: Command) -> bytes | None:
    """Give `${A}` for `set(A ...)`, and None for any other command."""
    return b"${%s}" % command.words[0] if command.name == "set" else None


def _cut_of_argument(source: Source, command: Command, argument: Argument) -> Range | None:
    """Give the range to delete with one argument, or None if the command needs it.

    The whole command goes if it would add nothing else.
    """
    values = _list_values(command)
    if not any(value.start == argument.start for value in values):
        # The argument is in no list. It can go only if it is a program's flag beside another.
        index = next(
            n for n, other in enumerate(command.arguments) if other.start == argument.start
        )
        beside = [word for word in command.words[max(0, index - 1) : index + 2] if word[:1] == b"-"]
        if command.name not in _RUNS_A_PROGRAM or len(beside) < 2:
            return None  # the command takes it by its position
    others = [value.text for value in values if not argument.start <= value.start < argument.end]
    if command.name == "set" and not others and _needs_a_value(source, command):
        return None
    if command.name in ("set", "list") and _is_read_by_number(source, command):
        return None
    # Of the three arguments in `set(A ${A} -DX)`, all that would remain is `set(A ${A})`.
    sets_nothing_else = others == [_self_reference(command)] and len(command.arguments) == 3
    # With no values, `set` and `set_property` may still clear what they name, so they stay.
    only_adds = values and not others and command.name not in ("set", "set_property")
    lines = (
        whole_lines(source, command.start, command.end) if sets_nothing_else or only_adds else None
    )
    return lines or cut_of_word(source, argument.start, argument.end)


def _needs_a_value(source: Source, command: Command) -> bool:
    """Whether a `set` must keep at least one value, since with none it unsets its variable.

    A cache entry of that name, which a `CMAKE_` variable may have too, would then show through. Or
    a command that is given an unquoted `${name}` would lose an argument.
    """
    name = command.words[0]
    others = (other for other in _commands_setting(source, name) if other != command)
    if name.startswith(b"CMAKE_") or any(b"CACHE" in other.words for other in others):
        return True
    return any(
        argument.text == _self_reference(command) and not argument.is_quoted
        for other in commands(source)
        # Lists and command lines take any number of arguments, so they can lose one.
        if _list_start(other) is None and other.name not in _RUNS_A_PROGRAM
        for argument in other.arguments
    )


def variable_holding(source: Source, offset: int) -> bytes:
    """Name the variable that the `set` or `list` around an offset changes, or give nothing."""
    command, _ = argument_at(source, offset) or (None, 0)
    if not command or command.name not in ("set", "list"):
        return b""
    return _variable_of(command)


def _variable_of(command: Command) -> bytes:
    """Give the NAME of `set(NAME ...)` or of `list(APPEND NAME ...)`."""
    index = 1 if command.name == "list" else 0
    return b"".join(command.words[index : index + 1])


def needs_item(reader: Source, source: Source, offset: int) -> bool:
    """Whether the CMake file `reader` needs the item at an offset of `source` to stay in its list.

    Deleting it would shift the indexes that `list(GET)` uses, or unset a variable with one value.
    """
    command, _ = argument_at(source, offset) or (None, 0)
    if not command:
        return False
    is_only_value = command.name == "set" and len(_list_values(command)) == 1
    return _is_read_by_number(reader, command) or (
        is_only_value and _needs_a_value(reader, command)
    )


def looks_for_flag(source: Source, variable: bytes, macro: bytes) -> bool:
    """Whether a file tests a variable for a macro's flag, as `if(FLAGS MATCHES "-DX")` does."""
    for command in commands(source):
        is_test = command.name in ("if", "elseif", "while") or command.words[:1] == [b"FIND"]
        names = set(re.findall(rb"\w+", b" ".join(command.words)))
        if is_test and variable in names and not names.isdisjoint([macro, b"D" + macro]):
            return True
    return False


def _is_read_by_number(source: Source, command: Command) -> bool:
    """Whether some `list(GET)` or its like indexes the variable that this command sets."""
    name = _variable_of(command)
    lists = (other.words for other in commands(source) if other.name == "list")
    return any(name in words[1:2] and words[0] in _BY_NUMBER for words in lists)


def _join_generator_expressions(source: Source, arguments: list[Argument]) -> Iterator[Argument]:
    """Yield the arguments, with those that make up one `$<...>` joined into one.

    CMake splits an unquoted generator expression at its spaces, but the pieces only work together.
    """
    start = None
    for argument in arguments:
        start = argument.start if start is None else start
        text = source.data[start : argument.end]
        if argument.is_quoted and start == argument.start:
            yield argument
        elif text.count(b"$<") > text.count(b">"):
            continue
        else:
            yield Argument(start, argument.end, text)
        start = None


def _split_outside_generator_expressions(
    data: bytes, within: Range, separators: bytes
) -> list[Range]:
    """Split a range at each of the `separators` that stands outside all `$<...>`.

    A space among the separators stands for any white space.
    """
    pieces, start, depth = [], within[0], 0
    for sign in _SIGN.finditer(data, *within):
        depth = max(0, depth + (sign[0] == b"$<") - (sign[0] == b">"))
        if not depth and (sign[0].strip() or b" ") in separators:
            pieces.append((start, sign.start()))
            start = sign.end()
    return [*pieces, (start, within[1])]


def _items_of_list(
    data: bytes, within: Range, cut: Range | None, separators: bytes
) -> Iterator[_Item]:
    """Yield the items of a CMake list, also inside `$<...>`, each with the range that deletes it.

    `cut` is what goes with the only item.
    """
    pieces = [
        (start, end)
        for start, end in _split_outside_generator_expressions(data, within, separators)
        if start < end
    ]
    for index, (start, end) in enumerate(pieces):
        item_cut = cut_of_item(pieces, index) if len(pieces) > 1 else cut
        if not _is_generator_expression(data[start:end]):
            yield _Item(start, end, item_cut)
            continue
        # Split `$<operator:text>` at its colon.
        operator, *rest = _split_outside_generator_expressions(data, (start + 2, end - 1), b":")
        text = (operator[1] + 1, end - 1)
        if rest and data[slice(*operator)] == b"IF":
            # `$<IF:condition,a,b>` gives either choice, and one that is deleted is left empty.
            for choice in _split_outside_generator_expressions(data, text, b",")[1:]:
                yield from _items_of_list(data, choice, choice, separators)
        elif rest and _MAY_YIELD_ITS_TEXT.fullmatch(data, *operator):
            # As in `$<$<CONFIG:Debug>:A;B>` or `$<BUILD_INTERFACE:A>`.
            yield from _items_of_list(data, text, item_cut, separators)


def _is_generator_expression(text: bytes) -> bool:
    """Whether the whole text is one generator expression, `$<...>`."""
    depth = 0
    if text.startswith(b"$<"):
        for sign in _SIGN.finditer(text):
            depth += (sign[0] == b"$<") - (sign[0] == b">")
            if not depth:
                return sign.end() == len(text)
    return False


def _items_of(source: Source, command: Command, argument: Argument) -> Iterator[_Item]:
    """Give the list items in one argument of a command, each with the range that deletes it.

    Outside quotes, spaces separate items as `;` does.
    """
    cut = _cut_of_argument(source, command, argument)
    return _items_of_list(source.data, argument.content, cut, b";" if argument.is_quoted else b"; ")


def cut_flag(source: Source, flag: Flag) -> Range | None:
    """Give the range that deletes a `-D` flag from a CMake command, or None if that is unsafe."""
    command, number = argument_at(source, flag.name_start) or (None, 0)
    # In `-D NAME` the flag is two arguments, and only one could be deleted here.
    if not command or command.arguments[number].start > flag.start:
        return None
    is_list = _list_start(command) is not None
    # A command such as `if` or `message` only looks at the flag, or prints it.
    if not is_list and _EXAMINES.fullmatch(command.name):
        return None
    # An option such as `-Xcompiler` would lose its value.
    if number and re.fullmatch(rb"-X\w+|--compiler-options", command.words[number - 1]):
        return None
    if not (item := _list_item_at(source, command, flag.start)):
        return None
    words = [word.text for word in shell.words(source.data, item.start, item.end)]
    # Outside a list, the item must hold only options and variables.
    if not is_list and not all(word[:1] in b"-/$" for word in words):
        return None  # a sentence, perhaps
    # If the flag is all of its list item, the item goes.
    cut = cut_from_words(source, flag, (item.start, item.end), lambda: item.cut)
    if cut and _only_appends_last_word(source, command, words):
        return whole_lines(source, command.start, command.end) or cut
    return cut


def _list_item_at(source: Source, command: Command, offset: int) -> _Item | None:
    """Find the item that holds an offset, in an argument that may be a list such as `a;b`."""
    for argument in _join_generator_expressions(source, command.arguments):
        if argument.start <= offset < argument.end:
            items = _items_of(source, command, argument)
            return next((item for item in items if item.start <= offset < item.end), None)
    return None


def _only_appends_last_word(source: Source, command: Command, words: list[bytes]) -> bool:
    """Whether a command is `set(A "${A} WORD")`, and so does nothing once that word is gone."""
    if len(command.arguments) != 2 or words[:-1] != [_self_reference(command)]:
        return False
    _, value = command.arguments
    # A `;` would start another item.
    return len(_split_outside_generator_expressions(source.data, value.content, b";")) == 1


def _lists_of_definitions(command: Command) -> list[Argument]:
    """List the arguments of a command that are compile definitions."""
    if command.name.endswith("_compile_definitions"):
        return _list_values(command)
    # A first argument is never a property, though it may be a variable of that name.
    pairs = pairwise(command.arguments[1:])
    values = [value for key, value in pairs if _DEFINITIONS_PROPERTY.fullmatch(key.text)]
    # `set_property` takes a list after the property, and other commands one argument.
    return (_list_values(command) or values) if values else []


def listed_definitions(source: Source) -> Iterator[BuildDefinition]:
    """Yield the definitions in `COMPILE_DEFINITIONS` lists, also through their variables."""
    if b"compile_definitions" not in source.data.lower() and b"DEFINE_SYMBOL" not in source.data:
        return
    pending = [(command, _lists_of_definitions(command)) for command in commands(source)]
    followed = set()
    while pending:
        command, arguments = pending.pop()
        for argument in _join_generator_expressions(source, arguments):
            for start, end, cut in _items_of(source, command, argument):
                variable = re.fullmatch(rb"\$\{(\w+)\}", source.data[start:end])
                if not variable:
                    yield from definitions_of_item(source.data, (start, end), cut)
                elif variable[1] not in followed:  # a list that is built up elsewhere
                    followed.add(variable[1])
                    pending += (
                        (other, _list_values(other))
                        for other in _commands_setting(source, variable[1])
                    )


def _commands_setting(source: Source, variable: bytes) -> Iterator[Command]:
    """Yield the `set` and `list` commands that give a variable its items."""
    for command in commands(source):
        start = _list_start(command) if command.name in ("set", "list") else None
        # The variable is the argument just before the list.
        if start and command.words[start - 1 : start] == [variable]:
            yield command


def export_headers(source: Source) -> Iterator[BuildDefinition]:
    """Give the macros that a file's calls of `generate_export_header` define."""
    return (definition for _, definition in _macros_of_export_headers(source))


def generated_marks(source: Source) -> Iterator[tuple[str, bool]]:
    """Yield each macro that `generate_export_header` writes, and whether it exports."""
    for suffix, definition in _macros_of_export_headers(source):
        yield definition.name, suffix == b"EXPORT"


def export_header_bases(source: Source) -> Iterator[str]:
    """Yield what the macros of each `generate_export_header` start with, with `*` for variables."""
    for _, base in _export_header_calls(source):
        yield derived_definition(base.text, base.start).name


def _export_header_calls(source: Source) -> Iterator[tuple[dict[bytes, Argument], Argument]]:
    """Yield each call's options, and the argument that its macros are named after."""
    if b"generate_export_header" not in source.data.lower():
        return
    for command in commands(source):
        if command.name == "generate_export_header" and command.arguments:
            options = {key.text: value for key, value in pairwise(command.arguments)}
            base = options.get(b"BASE_NAME", command.arguments[0])
            if prefix := options.get(b"PREFIX_NAME"):
                base = prefix._replace(text=prefix.text + base.text)
            yield options, base


def _macros_of_export_headers(source: Source) -> Iterator[tuple[bytes, BuildDefinition]]:
    """Yield (usual suffix, definition) for each macro of a `generate_export_header`.

    The suffix, such as `NO_EXPORT`, tells the macro's purpose even where an option such as
    `EXPORT_MACRO_NAME` gives it another name.
    """
    for options, base in _export_header_calls(source):
        for suffix in map(str.encode, _EXPORT_HEADER_SUFFIXES):
            # The option for `STATIC_DEFINE` is that word alone.
            if given := options.get(suffix + b"_MACRO_NAME") or options.get(suffix):
                start, _ = given.content
                # CMake works out the value, and deleting the option would not remove the macro.
                for definition in definitions_of_name(given.text, start, value=None, cut=None):
                    yield suffix, definition
            else:
                yield suffix, derived_definition(base.text + b"_" + suffix, base.content[0])
