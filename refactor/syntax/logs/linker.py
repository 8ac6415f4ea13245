"""Reads the unresolved symbols out of a linker's log, in any of its languages."""

import re
from collections.abc import Iterator
from contextlib import suppress

import pycxxfilt

from refactor.syntax.logs.lines import lines_around_failures

_UNRESOLVED = re.compile(
    r"(?:Undefined reference to|Unresolved extern function) '([^']+)'"  # nvlink and ptxas
    r"|undefined reference to (?:symbol )?[`'\u2018](.+)['\u2019]"
    r"|undefined (?:(?:hidden |protected )?symbol|reference(?: due to \S+)?): ([^\t]+)"
    r'|^\s*"?(.+?)"?, referenced from:'  # Apple
)
_CUT_SHORT = re.compile(r"too many errors emitted|\bC1003\b|rror limit reached")
_OF_DEVICE_CODE = re.compile(r"\b(?:nvlink|ptxas)\b")
# GNU ld's translations: German, French, Spanish, Italian, Portuguese, Russian, Chinese, Japanese.
_TRANSLATED = re.compile(
    r"(?i)(?:undefinierter|nicht definierter) Verweis|r.f.rence ind.finie|sin definir"
    r"|riferimento non definito|refer.ncia (?:n.o |in)definida|неопредел.нная ссылка"
    r"|未定义的引用|未定義參考|定義されていない参照"
)
_QUOTED = re.compile(r'[`\u2018"«»「]\s*(.+?)\s*[\'\u2019"«»」]')
_MSVC = re.compile(r"LNK20(?:19|01)\s*[:\uff1a](.*)")
# A C++ symbol stands in quotes, and then as it is decorated. A C symbol is one more word.
_MSVC_SYMBOL = re.compile(
    r'["\u201c\u201e]([^"\u201c\u201d\u201e]+)["\u201d\u201c]\s*\(((?:__imp_)?\?[^\s)]+)\)'
    r'|(?<![^\s"\u201c\u201e])([A-Za-z_?@][A-Za-z0-9_?@$]*)'
)
# How the words start that come before the symbol, in the languages with Latin letters.
_MSVC_PROSE = """
unresolved external symbol Verweis auf nicht Nicht aufgel externes Symbol symbole externe non r s
externo riferimento al simbolo esterno odwo do nierozpoznanego nierozpoznany symbolu zewn n
resolvido indefinido Nerozpoznan nerozpoznan extern Nevy nevy
"""


def unresolved_symbols(log: str) -> dict[str, bool]:
    """Map each unresolved symbol of a log, demangled, to whether device code lacks it."""
    return {
        _undecorated_and_demangled(symbol): bool(_OF_DEVICE_CODE.search(line))
        for line in dict.fromkeys(lines_around_failures(log))
        if (symbol := symbol_in(line))
    }


def is_cut_short(log: str) -> bool:
    """Whether a tool stopped reporting at its limit: 20 errors for lld, and 100 for MSVC."""
    return any(_CUT_SHORT.search(line) for line in set(lines_around_failures(log)))


def symbol_in(line: str) -> str | None:
    """Give the symbol that a linker's line calls unresolved, or None for any other line."""
    if message := _MSVC.search(line):
        return next(_msvc_symbols(message[1]), None)
    if match := _UNRESOLVED.search(line):
        # Each linker's wording has its own group for the symbol, and only one of them matches.
        return match[match.lastindex or 0]
    # In a translated message of GNU ld, the symbol is what stands in quotes.
    quoted = _QUOTED.search(line) if _TRANSLATED.search(line) else None
    return quoted[1] if quoted else None


def _msvc_symbols(message: str) -> Iterator[str]:
    """Yield the symbols in an MSVC message, demangled, and the words that may be C names."""
    # A C++ symbol is given twice, as in `"int f(void)" (?f@@YAHXZ)`. `__imp_` marks a DLL's.
    for spelled, decorated, word in _MSVC_SYMBOL.findall(message):
        if decorated:
            yield _demangled(decorated.removeprefix("__imp_")) or spelled
        elif word not in _MSVC_PROSE.split():
            yield word


def _undecorated_and_demangled(symbol: str) -> str:
    """Demangle a symbol, once its import prefix and any `@8` or `@@VERSION` are removed.

    MinGW leaves an imported name mangled, and 32-bit Windows decorates C names, as `_f@8`.
    """
    plain = re.sub(r"^(?:__declspec\(dllimport\) |_?_imp_)", "", symbol)
    # In a name that MSVC has mangled, `@` belongs to the mangling.
    if not plain.startswith("?"):
        plain = re.sub(r"^_(\w+)@\d+$|(?<=[\w)])@@?[\w.]+$", r"\1", plain)
    # Some platforms put one more `_` before a mangled name.
    return _demangled(plain) or _demangled(plain.removeprefix("_")) or plain


def _demangled(symbol: str) -> str | None:
    """Demangle an Itanium (`_Z`) or MSVC (`?`) name. Anything else gives None."""
    if symbol.startswith(("_Z", "?")):
        with suppress(ValueError):
            return pycxxfilt.demangle(symbol)
    return None
