"""Machine code with no addresses: pieces of code or data that refer to each other."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field

from refactor.verify.outcome import SymbolKind

# nvcc names what is local to a file after a hash of the file's path, and at times after its own
# process. Mangled names also hold the length of that.
_FILE_HASH = re.compile(
    r"(?:\d\d_GLOBAL__N_|\d\d_INTERNAL|__nv_static_\d+_)"
    r"_[0-9a-f]{8}_\d+_(\w+?_(?:cu|cuh|cc|cpp|cxx)_)?(?(1)(?:[0-9a-f]{8}(?:_\d+)?)?)"
    r"|\d+(?=__device_stub_)"
)


class Incomparable(Exception):
    """What a compiler wrote cannot be compared. The message says why."""


@dataclass(eq=False)
class Piece:
    """One function, variable or constant."""

    content: Hashable = ()  # all of it but what it refers to, which leaves only a name here
    # In the order of the content. None stands for what is judged elsewhere, under its own name.
    references: list["Piece | None"] = field(default_factory=list)


@dataclass(frozen=True)
class DefinedSymbol:
    """A name that one side of a unit defines."""

    name: str  # as the compiler wrote it
    kind: SymbolKind
    piece: Piece
    is_linked: bool  # whether other units or the host may ask for it, so that it would be missed
    is_exported: bool = False  # from a shared library
    acts_unreferenced: bool = False  # as start-up code does, so that adding it is a difference


# What the host, or one device architecture, gets from a unit. The keys have no hashes.
Symbols = dict[str, DefinedSymbol]


def without_compiler_hashes(name: str) -> str:
    """Take out of a name, or a text that holds names, what differs between two like compiles."""
    if name.startswith("_GLOBAL__sub_I_"):  # it is named after the unit's first symbol
        return "_GLOBAL__sub_I"
    is_by_nvcc = "_GLOBAL__N__" in name or "_INTERNAL_" in name or "__nv_static_" in name
    return _FILE_HASH.sub("_LOCAL_", name) if is_by_nvcc else name
