"""Reads the unresolved symbols out of a linker's log."""

import re

import pycxxfilt

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_UNRESOLVED = re.compile(
    r"undefined reference to [`'\u2018](.+)['\u2019]"
    r"|undefined (?:hidden |protected )?symbol: (.+)"
    # In every language, MSVC gives a C++ symbol in quotes and then its decorated name.
    r"|LNK20(?:19|01): ?(?:unresolved external symbol ([^\s\"]+)"
    r"|.*?[\"\u201c\u201e](.+?)[\"\u201d\u201c]\s*\((?:__imp_)?\?)"
)


def unresolved_symbols(log: str) -> tuple[str, ...]:
    lines = (_COLOUR.sub("", line).strip() for line in log.splitlines())
    matches = filter(None, map(_UNRESOLVED.search, lines))
    return tuple(dict.fromkeys(_readable(match[match.lastindex or 0]) for match in matches))


def _readable(symbol: str) -> str:
    """MinGW leaves an imported name mangled, and 32-bit Windows decorates C names."""
    plain = re.sub(r"^(?:__declspec\(dllimport\) |_?_imp_)", "", symbol)
    for candidate in (plain, plain.removeprefix("_")):
        if candidate.startswith(("_Z", "?")):
            try:
                return pycxxfilt.demangle(candidate) or plain
            except ValueError:
                return plain
    return re.sub(r"^_(\w+)@\d+$|@@?[\w.]+$", r"\1", plain)
