"""`-DNAME` and `-UNAME`, which any file may hold, and their removal from a list of shell words."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from refactor.syntax.build import shell
from refactor.syntax.build.definition import (
    NAME,
    BuildDefinition,
    Range,
    cut_of_word,
    definitions_of_name,
)
from refactor.syntax.languages import is_makefile
from refactor.syntax.preprocessor.tokens import decode, encode
from refactor.syntax.source import Source, per_source

# `/DEBUG` and `-DEFAULTLIB:a` go to the linker, and `git branch -D name` to no compiler.
_FLAG = re.compile(
    rb"[DU](?<=[-/][DU])(?<![\w./})*-][-/].)(?<!/U)(?<!</D)"
    rb"(?!(?<=/D)(?:EBUG|LL|EF|YNAMICBASE)\b)"
    rb"(?: (?=[\"']?\w*[A-Z]))?[\"']?(%s)(?![\w/.-]|:[\w\"'])" % NAME
)
# A command's lines: continued ones, and those that start with a flag or are a CMake call's.
_COMMAND_START = re.compile(rb"(?<![\\^`\r])\r?\n(?![ \t]*(?:\"?-|[A-Z_]+[ \r\n]|\$\{))")
# These set a variable of CMake or Meson, and reach no compiler.
_OPTION_VALUE = re.compile(rb"=[\"']?(?i:on|off|enabled|disabled)\b")
_CMAKE_OR_MESON_COMMAND = re.compile(
    rb"(?is)(?:\b(?:cmake|meson)3?(?:\.exe)?\s|_COMMAND\}|CMAKE_\w*(?:ARGS|OPTIONS)|-DCMAKE_)"
    rb"(?!.*FLAGS\w*(?::\w+)?\+?=[\"'][^\"']*\Z)(?!.*FLAGS\w*(?::\w+)?\+?=\Z)"
)
_LONG_OPTION = re.compile(rb"[a-z][A-Za-z]*")  # the rest of PowerShell's `-Destination`
_SPEAKS_OF_COMPILING = re.compile(
    rb"(?i)flags|def|opts|option|\b(?:g?cc|cxx|cl|clang|nvcc)\b"
    rb"|\+\+|\s-[DIOW](?![a-z])"
)
_PLAIN_VALUE = re.compile(
    rb"""(?s)(?:[\w./+:=@%~*-]|\\+"[^"]*"|\\.|"[^"]*"|'[^']*'|`[^`]*`|\$[({].*[)}]|\$\w)*"""
)
_TAKES_THE_NEXT = re.compile(rb"-X\w+|--compiler-options")
_EXAMINES = re.compile(
    rb"[@-]?(?:[ef]?grep|sed|awk|test|case|for|ifn?eq|\[\[?|==|!=|A[CSX]_\w*(?:CHECK|CASE)\w*)"
)
_FUNCTION = re.compile(rb"(?m)^[ \t]*(?:function[ \t]+([\w-]+)|([\w-]+)[ \t]*\(\))")
_ASSIGNMENT = re.compile(rb"(?:-D|--)?[\w.:-]+[+?:]?=")
_ONLY_APPENDS = re.compile(
    rb"[ \t]*(?:[\w.:]+[ \t]*[+*]=[ \t\"]*"
    rb"|(?:export )?(\w+)[ \t]*:?=[ \t\"]*\$[({]?\1[)}]?[ \t]*)\"?\s*"
)


class Flag(NamedTuple):
    """The place of one `-DNAME` or `-UNAME`."""

    start: int  # of the `-`
    name_start: int
    name_end: int


Cutter = Callable[[Source, Flag], Range | None]


def flag_definitions(
    source: Source, cut: Cutter, *, is_build_file: bool
) -> Iterator[BuildDefinition]:
    """Yield each `-D` and `-U` that goes to a compiler. `cut` gives the range that deletes one."""
    data = source.data
    if b"-D" in data or b"/D" in data or b"-U" in data:
        for match in _FLAG.finditer(data):
            # The match starts at the `D` or `U`, after the `-`. Its group is the name.
            flag = Flag(match.start() - 1, *match.span(1))
            if _goes_to_a_compiler(data, flag, is_build_file=is_build_file):
                for found in definitions_of_name(
                    match[1], flag.name_start, _unquoted_value(source, flag), cut(source, flag)
                ):
                    yield found._replace(undefines=match[0].startswith(b"U"))


def _goes_to_a_compiler(data: bytes, flag: Flag, *, is_build_file: bool) -> bool:
    """Whether a `-DNAME` is a compiler's flag, and not an option of CMake or another program."""
    name = data[flag.name_start : flag.name_end]
    # A value such as `ON` or `disabled` marks an option of CMake or Meson.
    if name.startswith(b"CMAKE_") or _OPTION_VALUE.match(data, flag.name_end):
        return False
    for reach in (300, 3000):  # most commands are short
        # The flag's `-` is included, since a line that starts with one continues a command.
        *earlier, command = _COMMAND_START.split(data[max(0, flag.start - reach) : flag.start + 1])
        # With two breaks in it, the text surely reaches back to the start of this command.
        if len(earlier) > 1:
            break
    if _CMAKE_OR_MESON_COMMAND.search(command[:-1]):
        return False
    # A word such as PowerShell's `-Destination` only looks like a definition.
    may_be_option = _LONG_OPTION.fullmatch(name) and not data.startswith(b"=", flag.name_end)
    return is_build_file or not may_be_option or bool(_SPEAKS_OF_COMPILING.search(command))


def _unquoted_value(source: Source, flag: Flag) -> bytes | None:
    """Give a `-D` flag's value without shell quoting, `1` if it has none, or None if unclear."""
    if not source.data.startswith(b"=", flag.name_end):
        return b"1"
    word = next(shell.words(source.data, flag.name_end, source.next_line(flag.name_end)))
    # A quote may end the string that holds the flag, and a comma its item in a list. One that only
    # parts the value, as in `-DSIZES=1,2`, ends nothing.
    is_whole = word.is_closed and not re.search(rb"[\"'],", word.text)
    text = word.text if is_whole else re.split(rb"[\"'\]]", word.text)[0]
    text = re.split(rb",(?:\Z|-[A-Za-z])", text)[0]
    with suppress(ValueError):
        return encode("".join(shlex.split(decode(text))))[1:]  # without the `=`
    return None


def cut_from_command(source: Source, flag: Flag) -> Range | None:
    """Give the range that deletes a flag from a line of a script, or None if that is unsafe.

    This serves shell scripts, makefiles and all that is written like them.
    """
    data, line = source.data, shell.logical_line(source, flag.start)
    before = [word.text for word in shell.words(data, line[0], flag.start)]
    # The words of the flag's own command start after the last `;`, `&` or `|`.
    command = before[max((n + 1 for n, word in enumerate(before) if word in b";&|"), default=0) :]
    # `grep`, `test` and their like only look at the flag.
    if any(map(_EXAMINES.fullmatch, command)) or _takes_arguments_by_number(source, command):
        return None
    after = [word.text for word in shell.words(data, flag.start, line[1])]
    if after[1:2] == [b")"] and b"(" not in before:
        return None  # a pattern of `case`
    cut = cut_from_words(source, flag, line)
    if not cut:
        return None
    rest = data[line[0] : cut[0]] + data[cut[1] : line[1]]
    if source.path.endswith((".yml", ".yaml")) and rest.rstrip().endswith((b":", b"-")):
        return None  # it would leave a key or an item with no value
    is_shell = source.path.endswith((".sh", ".bash", ".ac", ".m4", ".in")) or data.startswith(b"#!")
    # Nothing but the likes of `CFLAGS +=` would remain, so the line goes. In a shell script it
    # stays, since it may be the only command of a branch.
    if not is_shell and _ONLY_APPENDS.fullmatch(rest):
        return line[0], source.next_line(line[1])
    return cut


def _takes_arguments_by_number(source: Source, command: list[bytes]) -> bool:
    """Whether a command's arguments may be read by number, so that none can be deleted.

    That holds for `set --`, and for a call of a function in a script that reads `$1` or its like.
    """
    return command[:2] == [b"set", b"--"] or not _functions_with_numbered_arguments(
        source
    ).isdisjoint(command)


@per_source
def _functions_with_numbered_arguments(source: Source) -> set[bytes]:
    """Name all the functions that a script defines, if it reads `$1` or its like anywhere."""
    found = _FUNCTION.findall(source.data) if re.search(rb"\$\{?[1-9]", source.data) else []
    # The two groups are for `function NAME` and for `NAME()`.
    return {first or second for first, second in found}


def cut_from_words(
    source: Source, flag: Flag, within: Range, if_alone: Callable[[], Range | None] | None = None
) -> Range | None:
    """Give the range that deletes a flag from the shell words in a range, or None if unsafe.

    `if_alone` is given where the range is the inside of a string or a list item. It says what to
    delete if the flag is the only word there.
    """
    words = list(shell.words(source.data, *within))
    index = next((n for n, word in enumerate(words) if word.end > flag.name_start), None)
    if index is None:
        return None
    # `-D NAME` is two words, and then `first` is the index of the `-D`.
    word, first = words[index], index - (words[index].start > flag.start)
    # An option such as `-Xcompiler` would lose its value.
    if first and _TAKES_THE_NEXT.fullmatch(words[first - 1].text.strip(b"\"'")):
        return None
    if quotes := next((q for q in word.quoted if q[0] <= flag.start < q[1]), None):
        return _cut_from_quotes(source, flag, word, quotes)
    # Within its word, only the likes of `CFLAGS=` may stand before the flag, and that stays.
    prefix = source.data[words[first].start : flag.start]
    if not _ends_with_flag(source.data, flag, word, within) or (
        prefix and not _ASSIGNMENT.fullmatch(prefix)
    ):
        return None
    if if_alone is None:
        return (flag.start, word.end) if prefix else cut_of_word(source, flag.start, word.end)
    if len(words) == index - first + 1 and not prefix:
        return if_alone()
    if value_may_go_on(source.data, flag, words[index + 1 :]):
        return None
    return (flag.start, word.end) if prefix else cut_of_word(source, flag.start, word.end)


def _cut_from_quotes(source: Source, flag: Flag, word: shell.Word, quotes: Range) -> Range | None:
    """Give the range that deletes a flag from the quotes of a word, or None if that is unsafe.

    `quotes` is the range between them. If they hold only the flag, a value as in `A="-DX"` is left
    empty, and a word that is only the string goes with its quotes.
    """

    def if_alone() -> Range | None:
        # The word is only the string. After `A = ` or `key: ` it is a value, so the quotes stay.
        if (word.start + 1, word.end - 1) == quotes:
            is_assigned = source.data[: word.start].rstrip(b" \t").endswith((b"=", b":"))
            # Make would hand empty quotes to the shell, as an empty argument.
            keeps_quotes = is_assigned and not is_makefile(source.path)
            return quotes if keeps_quotes else cut_of_word(source, word.start, word.end)
        return quotes if source.data.endswith(b"=", 0, quotes[0] - 1) else None

    return cut_from_words(source, flag, quotes, if_alone)


def _ends_with_flag(data: bytes, flag: Flag, word: shell.Word, within: Range) -> bool:
    """Whether a shell word surely ends with the flag's name or value, and holds nothing more."""
    rest = data[flag.name_end : word.end]
    # An operator that touches the word may be meant as more of the value, as in `-DX=a|b`.
    if word.end < within[1] and data[word.end] in b"&|>(":
        return False
    if data[flag.name_start - 1] in b"\"'":  # -D"NAME=a b"
        return word.is_closed and word.quoted[-1:] == ((flag.name_start, word.end - 1),)
    # After the name comes nothing, or `=` and a value such as `1`, `"a b"` or `$(X)`, not `a,b`.
    return not rest or (word.is_closed and rest[:1] == b"=" and bool(_PLAIN_VALUE.fullmatch(rest)))


def value_may_go_on(data: bytes, flag: Flag, following: Sequence[shell.Word]) -> bool:
    """Whether the word after a flag may be more of the flag's value.

    In quotes, `-DX=unsigned long` may be one flag, or a flag and something else. A word that starts
    like an option or a variable is taken to be something else.
    """
    has_value = data.startswith(b"=", flag.name_end)
    return has_value and bool(following) and following[0].text[:1] not in b"-/$@%"
