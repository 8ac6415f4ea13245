"""The host's machine code, from an object that has a section for each function and variable."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from refactor.verify.machine_code.pieces import (
    DefinedSymbol,
    Piece,
    Symbols,
    without_compiler_hashes,
)
from refactor.verify.machine_code.readelf import ElfObject, ElfSymbol, Relocation, Section
from refactor.verify.outcome import SymbolKind

# Any other section is collected by the linker and used as a whole, as `.init_array` is.
_REACHED_BY_REFERENCE = (
    *(".text", ".data", ".rodata", ".bss", ".tdata", ".tbss", ".sdata", ".sbss", ".srodata"),
    *(".ldata", ".lrodata", ".lbss", ".toc", ".got2", ".gcc_except_table", ".ARM.extab"),
    *(".eh_frame", ".sframe", ".ARM.exidx", ".note"),
)
# These hold the device's code, and announce it to the driver. It is compared as PTX.
_DEVICE_SECTIONS = (".nv", "__nv")
_REGISTRATIONS = ("__sti____cudaRegisterAll", "__nv_cudaEntityRegisterCallback")
_CODE = ("FUNC", "IFUNC")


def host_symbols(elf: ElfObject) -> Symbols:
    return _ObjectReader(elf).symbols()


def fat_binaries(elf: ElfObject) -> Iterator[bytes]:
    """Yield the sections in which nvcc keeps an object's device code."""
    return (s.data for s in elf.sections if s.name in (".nv_fatbin", "__nv_relfatbin"))


class _ObjectReader:
    """Makes a piece of each section, and of each constant in a pool of constants."""

    def __init__(self, elf: ElfObject) -> None:
        """Group the object's symbols by section, and record each section that is to be compared."""
        self._elf = elf
        self._defined_in: dict[int, list[ElfSymbol]] = defaultdict(list)
        for symbol in elf.symbols:
            # Keep the functions and variables. An undefined, absolute or common symbol has a word
            # in place of a section's index.
            is_label = symbol.type == "NOTYPE" and symbol.binding == "LOCAL"
            if isinstance(symbol.section, int) and symbol.type != "SECTION" and not is_label:
                self._defined_in[symbol.section].append(symbol)
        self._pieces = [Piece() for _ in elf.sections]
        self._compared_sections = [i for i in range(len(elf.sections)) if self._is_compared(i)]
        handlers = self._exception_tables()
        for index in self._compared_sections:
            self._record_section(index, handlers.get(index, []))

    def _is_compared(self, index: int) -> bool:
        """Whether a section is loaded, and is no unwind table, device code or registration."""
        section = self._elf.sections[index]
        names = [symbol.name for symbol in self._defined_in[index]]
        # "A" marks a loaded section. Registrations are nvcc's code that announces kernels.
        return (
            "A" in section.flags
            and section.name != ".eh_frame"
            and not section.name.startswith(_DEVICE_SECTIONS)
            and not any(part in name for name in names for part in _REGISTRATIONS)
        )

    def _exception_tables(self) -> dict[int, list[Relocation]]:
        """Map the index of each function's section to the relocations of its exception tables.

        No function refers to its `catch` clauses. `.eh_frame` names the function, and then its
        table.
        """
        tables: dict[int, list[Relocation]] = defaultdict(list)
        for frames in self._elf.sections:
            if frames.name != ".eh_frame":
                continue
            function = 0
            for relocation in sorted(frames.relocations, key=lambda entry: entry.offset):
                index = self._elf.symbols[relocation.symbol].section
                if not isinstance(index, int):  # the symbol lies in no section
                    continue
                if "X" in self._elf.sections[index].flags:  # it holds code
                    function = index
                elif self._elf.sections[index].name.startswith(".gcc_except_table"):
                    # Its offset in `.eh_frame` depends on the other functions, and must not count.
                    tables[function].append(relocation._replace(offset=0))
        return tables

    def _record_section(self, index: int, handlers: list[Relocation]) -> None:
        """Record what is compared of a section: its bytes, names and relocations' targets.

        `handlers` lead to a function's exception tables, so that its `catch` clauses count too.
        """
        section, piece = self._elf.sections[index], self._pieces[index]
        places = []
        for relocation in (*section.relocations, *handlers):
            label, target = self._relocation_target(relocation)
            places.append((relocation.offset, relocation.type, label))
            piece.references.append(target)
        # Two variables of one value are still two, so names count.
        names = sorted((_compared_name(s, section), s.value) for s in self._defined_in[index])
        # In the flags, "X" marks code, and "G" only says that the section is in a group.
        body = section.data if "X" in section.flags else _text_without_hashes(section.data)
        is_zeros = not section.data  # a section such as `.bss` has a size, but stores no bytes
        shape = section.size if is_zeros else 0, section.alignment, section.flags.replace("G", "")
        piece.content = body, shape, tuple(names), tuple(places)

    def _relocation_target(self, relocation: Relocation) -> tuple[Hashable, Piece | None]:
        """Describe what a relocation points at, without its address.

        Also give the code or data there, or None if it need not be compared along with the
        referring section: it lies elsewhere, is judged under its own name, or is in the
        description.
        """
        symbol, addend = self._elf.symbols[relocation.symbol], relocation.addend
        if not isinstance(symbol.section, int):  # undefined, absolute or common
            is_optional = symbol.binding == "WEAK"
            return (without_compiler_hashes(symbol.name), addend, is_optional, symbol.value), None
        if symbol.binding != "LOCAL":
            # The description has the form above, for a symbol that is not optional and has no
            # value, so that it does not matter whether this unit defines the target.
            piece = None if symbol.type in _CODE else self._pieces[symbol.section]
            return (without_compiler_hashes(symbol.name), addend, False, 0), piece
        section = self._elf.sections[symbol.section]
        # "M" marks a pool of constants, where the value counts. The addend is None if the format
        # keeps it in the code, as 32-bit x86 does. The constant cannot be located then.
        if "M" in section.flags and addend is not None:
            if symbol.type == "SECTION":
                return _pooled_constant(section, addend), None
            return (_pooled_constant(section, symbol.value), addend), None
        return (symbol.value, addend), self._pieces[symbol.section]

    def symbols(self) -> Symbols:
        """Give the object's functions and variables by name.

        Sections that nothing refers to, such as the list of start-up code, count as one variable
        each.
        """
        found: Symbols = {}
        collected: dict[str, Piece] = defaultdict(Piece)
        for index in self._compared_sections:
            section, piece = self._elf.sections[index], self._pieces[index]
            if not section.name.startswith(_REACHED_BY_REFERENCE):
                collected[section.name].references.append(piece)
            for symbol in self._defined_in[index]:
                # The compiler numbers its own tables, so only a reference says which is which.
                if symbol.binding != "LOCAL" or symbol.type in _CODE or "." not in symbol.name:
                    found[without_compiler_hashes(symbol.name)] = _as_symbol(symbol, piece)
        for symbol in self._elf.symbols:
            # Common and absolute symbols lie in no section.
            if symbol.section in ("COM", "ABS") and symbol.binding != "LOCAL":
                found[symbol.name] = _as_symbol(symbol, Piece((symbol.size, symbol.value)))
        for name, piece in collected.items():
            found[name] = DefinedSymbol(
                name, SymbolKind.DATA, piece, is_linked=True, acts_unreferenced=True
            )
        return found


def _as_symbol(symbol: ElfSymbol, piece: Piece) -> DefinedSymbol:
    """Describe a symbol of the object, with the piece of code or data that it names."""
    kind = SymbolKind.FUNCTION if symbol.type in _CODE else SymbolKind.DATA
    is_linked = symbol.binding != "LOCAL"  # other objects can refer to it
    # A shared library exports only the symbols that have one of these visibilities.
    is_exported = is_linked and symbol.visibility in ("DEFAULT", "PROTECTED")
    return DefinedSymbol(symbol.name, kind, piece, is_linked, is_exported)


def _compared_name(symbol: ElfSymbol, section: Section) -> tuple[str, str]:
    """Give the name and binding by which a symbol is compared.

    A number after a `.`, as in `count.1`, is the compiler's. It is kept only for what can be
    written to.
    """
    name = without_compiler_hashes(symbol.name)
    # "W" marks a writable section, but only the loader writes to `.data.rel.ro`.
    is_variable = "W" in section.flags and not section.name.startswith(".data.rel.ro")
    return name if is_variable else name.partition(".")[0], symbol.binding


def _pooled_constant(section: Section, start: int) -> Hashable:
    """Give the number, or the string with its terminator, at an offset in a pool of constants."""
    size = section.entry_size or 1
    end = start + size
    if "S" in section.flags:  # it holds strings, whose characters have `size` bytes
        terminator = section.data.find(bytes(size), start)
        while terminator >= 0 and (terminator - start) % size:
            terminator = section.data.find(bytes(size), terminator + 1)
        end = terminator + size if terminator >= 0 else len(section.data)
    return _text_without_hashes(section.data[start:end])


def _text_without_hashes(data: bytes) -> str:
    """Give data as text, without the parts of names that differ between two like compiles.

    A string may hold a mangled name, as that of a type does.
    """
    return without_compiler_hashes(data.decode("latin-1"))
