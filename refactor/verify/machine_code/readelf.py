"""The sections, symbols and relocations of an ELF object, as binutils' readelf lists them."""

import re
from typing import NamedTuple

from refactor.verify.machine_code.pieces import Incomparable

OPTIONS = ("--wide", "--section-headers", "--symbols", "--relocs")
_SECTION_COUNT = re.compile(r"There are (\d+) section headers")
_SECTION = re.compile(
    r"^ *\[ *\d+\] (?P<name>\S*) +(?P<type>\S.*?) +[0-9a-f]{8,16} (?P<offset>[0-9a-f]+) "
    r"(?P<size>[0-9a-f]+) (?P<entry_size>[0-9a-f]+) +(?P<flags>[A-Za-z]*) +\d+ +(?P<info>\d+) +"
    r"(?P<alignment>\d+)$",
    re.M,
)
_SYMBOL_TABLE = re.compile(r"Symbol table '\.symtab' contains (\d+) entr")
_SYMBOL = re.compile(
    r"^ *\d+: ([0-9a-f]+) +(\w+) (<[^>]*>: \d+|\S+) +(<[^>]*>: \d+|\S+) +(\w+)(?: +\[.*?\])?"
    r" +(\w+) ?(.*)$",
    re.M,
)
_RELOCATION_TABLE = re.compile(r"\nRelocation section '.*' at offset (\w+) contains (\d+) entr")
_RELOCATION = re.compile(r"^([0-9a-f]+) +([0-9a-f]{8,16}) (?:.* ([-+]) ([0-9a-f]+)|.*)$", re.M)


class Relocation(NamedTuple):
    """A place in a section that the linker fills with the address of a symbol."""

    offset: int
    type: str
    symbol: int  # its index
    addend: int | None  # None where the section's own bytes hold it


class Section(NamedTuple):
    """A stretch of code or data. With `-ffunction-sections` most hold one function or variable."""

    name: str
    flags: str  # A: loaded, X: code, W: writable, M: equal entries may be merged, S: strings
    size: int
    entry_size: int
    alignment: int
    data: bytes  # empty where it is all zeros
    relocations: list[Relocation]


class ElfSymbol(NamedTuple):
    """An entry of the symbol table."""

    name: str
    type: str
    binding: str
    visibility: str
    section: int | str  # its index, or UND, ABS or COM
    value: int
    size: str


class ElfObject(NamedTuple):
    """An object file, with sections and symbols in the order of their indexes."""

    sections: list[Section]
    symbols: list[ElfSymbol]


def read_object(data: bytes, listing: str) -> ElfObject:
    """Read an ELF object's sections, relocations and symbols from its bytes and readelf's listing.

    Each table says how long it is, so a line that is not understood cannot go unnoticed.
    """
    count, table = _SECTION_COUNT.search(listing), _SYMBOL_TABLE.search(listing)
    if not count:
        raise Incomparable("readelf lists no sections in its object")
    before_symbols = listing[: table.start()] if table else listing
    heading, *relocation_tables = _RELOCATION_TABLE.split(before_symbols)
    rows = list(_SECTION.finditer(heading))
    _check_count(len(rows), count[1])
    sections = [_parse_section(row, data) for row in rows]
    # A relocation table's `info` is the index of the section that it applies to.
    relocated = {int(row["offset"], 16): int(row["info"]) for row in rows if "REL" in row["type"]}
    # The split gave three items for each table: two from its heading, and then its rows.
    for start in range(0, len(relocation_tables), 3):
        offset, number, text = relocation_tables[start : start + 3]
        section = sections[relocated[int(offset, 16)]]
        if "A" in section.flags:  # only loaded sections: most relocations are for debugging
            section.relocations.extend(_parse_relocation(*row) for row in _RELOCATION.findall(text))
            _check_count(len(section.relocations), number)
    symbols = []
    if table:
        symbols = [_parse_symbol(*row) for row in _SYMBOL.findall(listing, table.end())]
        _check_count(len(symbols), table[1])
    return ElfObject(sections, symbols)


def _check_count(found: int, stated: str) -> None:
    """Raise Incomparable unless as many rows were read as readelf says that it listed."""
    if found != int(stated):
        raise Incomparable("readelf lists its object in a form that is not understood")


def _parse_section(row: re.Match[str], data: bytes) -> Section:
    """Make a section from its row in readelf's listing, with its bytes if it is loaded ("A")."""
    offset, size = int(row["offset"], 16), int(row["size"], 16)
    is_stored = row["type"] != "NOBITS" and "A" in row["flags"]
    content = data[offset : offset + size] if is_stored else b""
    entry_size, alignment = int(row["entry_size"], 16), int(row["alignment"])
    return Section(
        name=row["name"],
        flags=row["flags"],
        size=size,
        entry_size=entry_size,
        alignment=alignment,
        data=content,
        relocations=[],
    )


def _parse_relocation(offset: str, info: str, sign: str, addend: str) -> Relocation:
    """Make a relocation from readelf's hexadecimal columns.

    `info` holds the symbol's index and then the type: 8 digits each in a 64-bit object, and 6 and 2
    in a 32-bit one.
    """
    split = 8 if len(info) > 8 else 6
    # A `.rel` section has no column for the addend, which it keeps in the relocated bytes.
    number = int(sign + addend, 16) if sign else None
    return Relocation(int(offset, 16), info[split:], int(info[:split], 16), number)


def _parse_symbol(
    value: str, size: str, kind: str, binding: str, visibility: str, section: str, name: str
) -> ElfSymbol:
    """Make a symbol from readelf's columns. Its section is an index, or a word such as `UND`."""
    place = int(section) if section.isdigit() else section
    return ElfSymbol(
        name,
        type=kind,
        binding=binding,
        visibility=visibility,
        section=place,
        value=int(value, 16),
        size=size,
    )
