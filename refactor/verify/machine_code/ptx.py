"""The device's machine code, from the PTX that an object holds for each architecture."""

import re
from collections.abc import Iterable, Iterator

from refactor.verify.machine_code.pieces import (
    DefinedSymbol,
    Incomparable,
    Piece,
    Symbols,
    without_compiler_hashes,
)
from refactor.verify.outcome import SymbolKind

_MODULE = re.compile(rb"\.version [\d.]+\s+\.target (\w+)[^\n]*\s+\.address_size \d+([^\0]*)")
_COMMENT_OR_PLACE = re.compile(r'("(?:[^"\\\n]|\\.)*")|//.*|/\*(?s:.*?)\*/|\.(?:loc|file)\s.*')
_NAME = r"[A-Za-z_$][\w$]*"
_FUNCTION = re.compile(
    rf"\.(entry|func)\s*(?:\.attribute\s*\(.*?\)\)\s*)?(?:\([^)]*\)\s*)?({_NAME})"
)
_VARIABLE = re.compile(rf"\s({_NAME})\s*(?:\[\d*\]\s*)*[=;]")
_BRACE_OR_SEMICOLON = re.compile(r"[{;]")
_BRACE = re.compile(r"[{}]")
_TOKEN = re.compile(r"[%.]?[\w$]+|\S")
_REGISTERS = re.compile(r"\.reg\s+([^;<]*?)\s*(%[A-Za-z_]+)<\d+>\s*;")
_NUMBERED_LOCAL = re.compile(rf"^\s*({_NAME})\s*:(?!:)|\b(__local_depot\d+)", re.M)
_BY_THE_COMPILER = re.compile(r"\$str(?:\$\d+)?|__unnamed_\d+|switch_\$_table.*|__const_\$.*")


def device_symbols(fat_binaries: Iterable[bytes]) -> dict[str, Symbols]:
    """Read the PTX of each architecture, such as `sm_80`. It must not be compressed."""
    # The first group is the architecture after `.target`, and the second the module's text.
    return {
        match[1].decode(): _read_module(match[2].decode("latin-1"))
        for data in fat_binaries
        for match in _MODULE.finditer(data)
    }


def _read_module(text: str) -> Symbols:
    """Split PTX into its kernels, functions and variables, without comments and line numbers."""
    statements: dict[str, tuple[SymbolKind, str]] = {}
    # Group 1 is a string literal, which is put back so that a `//` in it starts no comment.
    for statement in _split_module(_COMMENT_OR_PLACE.sub(r"\1", text)):
        if function := _FUNCTION.search(statement):
            kind = SymbolKind.KERNEL if function[1] == "entry" else SymbolKind.FUNCTION
            if statement.endswith("}"):  # or else it is only declared
                statements[function[2]] = kind, statement
        else:
            # `.alias f, g;` would read as a variable `g`. What has no name goes by its whole text.
            variable = None if statement.startswith(".alias") else _VARIABLE.search(statement)
            statements[variable[1] if variable else statement] = SymbolKind.DATA, statement
    pieces = {name: Piece() for name in statements}
    symbols: Symbols = {}
    for name, (kind, statement) in statements.items():
        _fill_piece(pieces[name], statement, pieces)
        if not _BY_THE_COMPILER.fullmatch(name) and not statement.startswith(".extern"):
            is_linked = kind is SymbolKind.KERNEL or statement.startswith((".visible", ".weak"))
            symbols[without_compiler_hashes(name)] = DefinedSymbol(
                name, kind, pieces[name], is_linked
            )
    return symbols


def _split_module(text: str) -> Iterator[str]:
    """Cut a module into its functions and declarations."""
    start = 0
    while delimiter := _BRACE_OR_SEMICOLON.search(text, start):
        end = delimiter.end()
        if delimiter[0] == "{":
            is_initializer = text[start : delimiter.start()].rstrip().endswith("=")
            end = text.index(";", end) + 1 if is_initializer else _end_of_block(text, end)
        statement = text[start:end].strip()
        if not statement.startswith(".section"):  # debug information
            yield statement
        start = end


def _end_of_block(text: str, start: int) -> int:
    """Find the offset past the `}` that closes a block, from just inside it."""
    depth = 1
    for brace in _BRACE.finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.end()
    raise Incomparable("its PTX ends within a function")


def _fill_piece(piece: Piece, statement: str, pieces: dict[str, Piece]) -> None:
    """Record what is compared of a PTX statement: its tokens, and the `pieces` that it names.

    Registers, labels and names that the compiler made up are numbered anew, in the order of their
    first use.
    """
    register_types = {prefix: kind for kind, prefix in _REGISTERS.findall(statement)}
    # A depot, such as `__local_depot3`, is a function's stack memory.
    local_names = {label or depot for label, depot in _NUMBERED_LOCAL.findall(statement)}
    tokens = _TOKEN.findall(_REGISTERS.sub("", statement))
    spellings: dict[str, str] = {}
    for token in dict.fromkeys(tokens):
        prefix = token.rstrip("0123456789")
        if prefix != token and prefix in register_types:
            spellings[token] = f"<{register_types[prefix]} {len(spellings)}>"
        elif token in local_names or _BY_THE_COMPILER.fullmatch(token):
            spellings[token] = f"<{len(spellings)}>"
        else:
            spellings[token] = without_compiler_hashes(token)
        if token in pieces:
            piece.references.append(pieces[token])
    piece.content = " ".join(map(spellings.__getitem__, tokens))
