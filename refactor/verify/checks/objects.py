"""The symbols that an object file offers the linker, and those that it needs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pycxxfilt import demangle

from refactor.syntax.logs.symbols import class_of_vtable, read_symbol
from refactor.verify.machine_code.binutils import run_binutil
from refactor.verify.steps import Runner

_DEFINED = re.compile(r"^\w+ [A-Zui] (.+)", re.M)
_HIDDEN = re.compile(r" (?:HIDDEN|INTERNAL) +\w+ (\S+)$", re.M)


def mangled_names(runner: Runner, file: Path, *, are_undefined: bool = False) -> set[str]:
    """Give the names of the symbols that an object defines for others, or else that it needs."""
    which = "--undefined-only" if are_undefined else "--defined-only"
    listing = run_binutil(runner, "nm", "--portability", "--extern-only", which, str(file))
    return {line.partition(" ")[0] for line in listing.splitlines()}


def offered_symbols(runner: Runner, file: Path | None) -> Iterator[tuple[object, bool]]:
    """Yield what an object offers the linker, each with whether another library can see it."""
    if not file:
        return
    # `-p` keeps both listings in the object's own order, so that they pair up. `-C` demangles.
    mangled, readable = (
        _DEFINED.findall(run_binutil(runner, "nm", "-p", "--defined-only", *extra, str(file)))
        for extra in ([], ["-C"])
    )
    is_elf = file.read_bytes()[:4] == b"\x7fELF"
    listing = run_binutil(runner, "readelf", "-sW", str(file)) if is_elf else ""
    hidden = set(_HIDDEN.findall(listing))
    for name, text in zip(mangled, readable, strict=False):
        spellings = {text}  # GNU's linker and LLVM's demangle each in their own way
        with suppress(ValueError):
            spellings.add((name.startswith("_Z") and demangle(name)) or text)
        yield from ((symbol_key(spelling), name not in hidden) for spelling in spellings)


def symbol_key(text: str) -> object:
    """Reduce a demangled symbol to a value that is equal however a demangler spells it.

    The return type is left out, as demanglers differ most in that. A vtable, or text that is no
    function or variable, only loses its spaces.
    """
    if class_of_vtable(text) or not (symbol := read_symbol(text)):
        return "".join(text.split())
    return symbol.names, symbol.path_arguments, tuple(symbol.parameters or ()), symbol.is_const
