"""The macros that `configure.ac` and its m4 files define."""

import re
from collections.abc import Iterator

from refactor.syntax.build.definition import (
    NAME,
    BuildDefinition,
    Range,
    definitions_of_name,
    derived_definition,
    whole_lines,
)
from refactor.syntax.source import Source

_DEFINE = re.compile(
    rb"\bAC_DEFINE(?:_UNQUOTED)?(\()[\s\[]*(%s)\]*\s*(?:\)|,[\s\[]*(\w+(?=[],)]))?)" % NAME
)
# Comments, and the macros that write no command where they stand.
_NO_COMMAND = re.compile(
    rb"(?:(?<!\S)#|\bdnl\b).*|\b(?:AC_SUBST|AC_ARG_VAR|AH_\w+|m4_define)\((?:[^()]|\([^()]*\))*\)"
)
_OPENS_COMMANDS = re.compile(rb"(?:\b(?:then|else|do)|[{(])\Z")
_CLOSES_COMMANDS = re.compile(rb";?\s*(?:(?:fi|else|elif|done)\b|[})])")
_PREFIXES = {
    **dict.fromkeys((b"FUNCS", b"HEADERS", b"TYPES", b"MEMBERS"), b"HAVE_"),
    b"DECLS": b"HAVE_DECL_",
    b"LIB": b"HAVE_LIB",
    b"SIZEOF": b"SIZEOF_",
}
# Each call that defines macros of fixed names, with those names.
_FIXED_NAMES = {
    rb"AC_INIT": b"PACKAGE_NAME PACKAGE_TARNAME PACKAGE_VERSION PACKAGE_STRING PACKAGE_BUGREPORT"
    b" PACKAGE_URL",
    rb"A[CM]_CONFIG_HEADERS?": b"HAVE_CONFIG_H",
    rb"AC_C_BIGENDIAN": b"WORDS_BIGENDIAN",
    rb"AC_HEADER_STDC": b"STDC_HEADERS",
    rb"AC_HEADER_STDBOOL": b"HAVE_STDBOOL_H HAVE__BOOL",
    rb"AC_FUNC_ALLOCA": b"HAVE_ALLOCA HAVE_ALLOCA_H",
    rb"AC_FUNC_FSEEKO": b"HAVE_FSEEKO",
    rb"AC_FUNC_MMAP": b"HAVE_MMAP",
    rb"LT_INIT|A[CM]_PROG_LIBTOOL": b"HAVE_DLFCN_H LT_OBJDIR",
}
_CHECK = re.compile(
    rb"\bAC_(?:CHECK|REPLACE)_(%s)(?:_ONCE)?\(\s*(?:m4_\w+\(\s*)*(?:\[+([^][]*)|([^,()]*))"
    % b"|".join(_PREFIXES)
)


def ac_defines(source: Source) -> Iterator[BuildDefinition]:
    """Yield each `AC_DEFINE` and its like, with the range that deletes it."""
    for match in _DEFINE.finditer(source.data):
        # The groups of the match are the call's `(`, the macro's name and its value.
        end = _end_of_call(source.data, match.start(1))
        cut = _cut_of_command(source, match.start(), end) if end else None
        yield from definitions_of_name(match[2], match.start(2), match[3], cut)


def _end_of_call(data: bytes, opening: int) -> int | None:
    """Find the offset past the `)` that closes the `(` at `opening`, or None if none does.

    Parentheses inside m4's quotes, `[` and `]`, do not count.
    """
    depth = quotes = 0
    for sign in re.compile(rb"[][()]").finditer(data, opening):
        quotes += (sign[0] == b"[") - (sign[0] == b"]")
        if not quotes:
            depth += (sign[0] == b"(") - (sign[0] == b")")
        if not depth:
            return sign.end()
    return None


def _cut_of_command(source: Source, start: int, end: int) -> Range | None:
    """Give the range to delete with a shell command, or None if the script would then break."""
    data = source.data
    # Only the neighbouring commands matter, so a short stretch on each side is enough.
    before, after = data[max(0, start - 2000) : start].rstrip(), data[end : end + 2000].lstrip()
    # A command that is all of a quoted m4 argument can go, and leaves that argument empty.
    is_argument = before.endswith(b"[") and after.startswith(b"]")
    # Comments, and macros such as `AC_SUBST` that write no command, do not fill a branch.
    before, after = _NO_COMMAND.sub(b"", before).rstrip(), _NO_COMMAND.sub(b"", after).lstrip()
    is_only_command = (_OPENS_COMMANDS.search(before) or before.endswith(b"[")) and (
        _CLOSES_COMMANDS.match(after) or after.startswith(b"]")
    )
    if (is_only_command and not is_argument) or before.endswith((b"&&", b"||", b"\\")):
        return None  # a shell refuses an empty branch, and a command that is left unfinished
    return whole_lines(source, start, end) or ((start, end) if is_argument else None)


def macros_of_checks(source: Source) -> Iterator[BuildDefinition]:
    """Yield the macros that autoconf's checks and `AC_INIT` define, such as `HAVE_UNISTD_H`."""
    for match in _CHECK.finditer(source.data):
        # Group 1 is the kind of check, and the last group its first argument, quoted or not.
        group = match.lastindex or 0
        # Spaces separate functions and headers, and commas all else.
        item = rb"[^\s\\]+" if match[1] in (b"FUNCS", b"HEADERS") else rb"[^\s,][^,]*"
        # Neither a comment nor the types in `abs(int)` are part of a name.
        listed = re.sub(rb"\bdnl\b.*|\([^)]*\)", lambda cut: b" " * len(cut[0]), match[group])
        for word in re.finditer(item, listed):
            yield derived_definition(
                _PREFIXES[match[1]] + word[0].strip(), match.start(group) + word.start()
            )
    for call, names in _FIXED_NAMES.items():
        for match in re.finditer(rb"\b(?:%s)\b" % call, source.data):
            yield from (derived_definition(name, match.start()) for name in names.split())
