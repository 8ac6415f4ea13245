"""A scratch view of the file system, in which some files read differently.

The view repeats each absolute path below its own folder, so relative paths keep their meaning.
Only the folders that lead to a placed file are real. Everything else is a link to the original.
"""

import os
import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

# A compiler must not read these, nor write to the user's copy through a link.
_OUTPUTS = (
    *(".o", ".obj", ".d", ".gch", ".pch", ".pcm", ".dwo", ".gcno", ".su", ".i", ".ii"),
    *(".ptx", ".cubin", ".fatbin"),
)
_ABSOLUTE_INCLUDE = re.compile(rb'(#[ \t]*include[ \t]*["<])(/[^">\n\0]+)')


class View:
    def __init__(self, folder: Path, areas: Collection[Path], *, is_sealed: bool = False) -> None:
        """`areas` hold all that may differ. A sealed view has no links to files in them."""
        self.folder = folder
        self._areas = areas
        self._is_sealed = is_sealed
        self._opened: set[Path] = set()

    def __getitem__(self, path: Path) -> Path:
        return self.folder.joinpath(*path.parts[1:])

    def covers(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._areas))

    def moved(self, path: str) -> str:
        """Return the name to use in the view for an absolute path."""
        real = Path(os.path.realpath(path))
        if not real.is_dir():  # a linked source keeps its own name and neighbours
            real = Path(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
        return str(self[real]) if self.covers(real) else path

    def original(self, path: Path) -> Path:
        """Return the user's own path for one that a tool printed."""
        real = Path(os.path.realpath(path))
        return Path("/", real.relative_to(self.folder)) if self.holds(real) else real

    def holds(self, real: Path) -> bool:
        return real.is_relative_to(self.folder)

    def open(self, folder: Path) -> None:
        """Make a folder real, with a link for each of its entries."""
        if folder in self._opened:
            return
        if folder != folder.parent:
            self.open(folder.parent)
        inside = self[folder]
        inside.unlink(missing_ok=True)
        inside.mkdir()
        self._opened.add(folder)
        with suppress(FileNotFoundError, PermissionError), os.scandir(folder) as entries:
            for entry in entries:
                if target := self._link_target(entry):
                    os.symlink(target, os.path.join(inside, entry.name))

    def _link_target(self, entry: os.DirEntry[str]) -> str | Path | None:
        if entry.is_symlink() and self.covers(real := Path(os.path.realpath(entry.path))):
            return self[real]
        if self._is_sealed and self.covers(Path(entry.path)):
            return None
        return None if entry.name.endswith(_OUTPUTS) and entry.is_file() else entry.path

    def place(self, file: Path, content: bytes | None = None) -> None:
        """Give the view its own copy of a file, whose path has no link in it."""
        self.open(file.parent)
        inside = self[file]
        inside.unlink(missing_ok=True)
        data = file.read_bytes() if content is None else content
        # Unity builds and precompiled headers include sources by their absolute paths.
        inside.write_bytes(_ABSOLUTE_INCLUDE.sub(self._moved_include, data))
        if self._is_sealed:
            shutil.copymode(file, inside)

    def _moved_include(self, match: re.Match[bytes]) -> bytes:
        return match[1] + os.fsencode(self.moved(os.fsdecode(match[2])))
