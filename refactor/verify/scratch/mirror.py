"""Repeats absolute paths below one folder, and leads them back. `C:/a` becomes `FOLDER/C/a`."""

import re
from pathlib import Path

from refactor.syntax.preprocessor.tokens import decode, encode

_SEPARATOR = r"(?:\\\\|[\\/])"  # a string literal doubles the backslash
_SHARES = "UNC"


class Mirror:
    """Maps paths in scratch back to the user's."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # `_prefix` matches this folder and the drive or share below it, on Windows. Tools spell
        # such a path with either separator, and in any case.
        spelled = _SEPARATOR.join(map(re.escape, folder.as_posix().split("/")))
        self._prefix = re.compile(rf"{spelled}({_SEPARATOR})(?:([A-Z])|{_SHARES})\b", re.I)

    def __getitem__(self, path: Path) -> Path:
        """Give the place in scratch of an absolute path: `C:/a` becomes `FOLDER/C/a`."""
        drive = path.drive.removesuffix(":").upper()
        top = _SHARES + drive if len(drive) > 1 else drive  # a longer one is a network share
        return self.folder.joinpath(top, *path.parts[1:])

    def holds(self, path: Path) -> bool:
        return path.is_relative_to(self.folder)

    def to_user_paths(self, text: str) -> str:
        """Turn the scratch paths in a text back into the user's."""
        if not self.folder.drive:
            return text.replace(str(self.folder), "")
        # On Windows, `FOLDER/C/a` becomes `C:/a`, and `FOLDER/UNC/host` becomes `//host`. The first
        # group is the separator, and the second a drive's letter.
        return self._prefix.sub(lambda match: f"{match[2]}:" if match[2] else match[1], text)

    def bytes_to_user_paths(self, data: bytes) -> bytes:
        """Turn each path in scratch, in a tool's output, back into the user's."""
        if not self.folder.drive:  # spares decoding a whole translation unit
            return data.replace(bytes(self.folder), b"")
        return encode(self.to_user_paths(decode(data)))
