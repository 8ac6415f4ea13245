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
        # Tools spell a path that has a drive with either separator, and in any case.
        spelled = _SEPARATOR.join(map(re.escape, folder.as_posix().split("/")))
        self._prefix = re.compile(rf"{spelled}({_SEPARATOR})(?:([A-Z])|{_SHARES})\b", re.I)

    def __getitem__(self, path: Path) -> Path:
        drive = path.drive.removesuffix(":").upper()
        top = _SHARES + drive if len(drive) > 1 else drive
        return self.folder.joinpath(top, *path.parts[1:])

    def holds(self, path: Path) -> bool:
        return path.is_relative_to(self.folder)

    def unmoved(self, text: str) -> str:
        """Turn the scratch paths in a text back into the user's."""
        if not self.folder.drive:
            return text.replace(str(self.folder), "")
        return self._prefix.sub(lambda match: f"{match[2]}:" if match[2] else match[1], text)

    def unmoved_bytes(self, data: bytes) -> bytes:
        if not self.folder.drive:  # spares decoding a whole translation unit
            return data.replace(bytes(self.folder), b"")
        return encode(self.unmoved(decode(data)))
