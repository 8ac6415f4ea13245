"""Holds the text of skimmed files end to end, so that all cores can search it in long calls."""

from bisect import bisect_right
from mmap import mmap
from typing import NamedTuple

from refactor.model.search import Needles
from refactor.platforms import CORES, bulk_memory
from refactor.threads import for_each

_MOST_BYTES_HELD = 96 << 20  # past this, a search reads again rather than hold the whole tree
_BLOCK_BYTES = 1 << 20  # for one call of a search, whose hits all take memory at once
_MOST_THREADS = 4  # more would only wait for memory


class _Block(NamedTuple):
    """A NUL follows each text, so that no match spans two."""

    memory: mmap
    paths: list[str]
    ends: list[int]

    def suspects(self, needles: Needles) -> set[str]:
        hits = needles.may_be_in(memoryview(self.memory)[: self.ends[-1]])
        return {self.paths[bisect_right(self.ends, start)] for _, start, _ in hits}


class Skimmed:
    def __init__(self) -> None:
        self._loose: dict[str, bytes] = {}  # large files, and the first few, as a hook has
        self._packed: dict[str, tuple[mmap, int, int]] = {}
        self._blocks: list[_Block] = []
        self._size = 0

    def get(self, path: str) -> bytes | None:
        packed = self._packed.get(path)
        return packed[0][packed[1] : packed[2]] if packed else self._loose.get(path)

    def add(self, path: str, text: bytes) -> None:
        """Hold a file's text, if there is room."""
        if self._size >= _MOST_BYTES_HELD:
            return
        self._size += (size := len(text))
        if self._size < _BLOCK_BYTES or size > _BLOCK_BYTES // 4:
            self._loose[path] = text
            return
        start = self._blocks[-1].ends[-1] + 1 if self._blocks else _BLOCK_BYTES
        if start + size >= _BLOCK_BYTES:
            self._blocks.append(_Block(bulk_memory(_BLOCK_BYTES), [], []))
            start = 0
        memory, paths, ends = self._blocks[-1]
        memory[start : (end := start + size)] = text
        paths.append(path)
        ends.append(end)
        self._packed[path] = (memory, start, end)

    def lacking(self, needles: Needles, wanted: int) -> set[str]:
        """Name files that hold none of the needles. For a few `wanted` files it does not pay."""
        if wanted <= len(self._packed) // 4:
            return set()
        suspects: list[str] = []
        threads = min(CORES, _MOST_THREADS)
        for_each(self._blocks, lambda b: suspects.extend(b.suspects(needles)), threads=threads)
        return self._packed.keys() - suspects
