"""The undo journal: a zip of the original files, with a manifest. docs/safety.md has the format."""

import hashlib
import json
import os
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from refactor.errors import UserError

FORMAT_VERSION = 1


class JournalEntry(NamedTuple):
    """What `undo` needs to put one file back."""

    path: str
    before: bytes | None  # None if the run made the file
    after_sha256: str
    new_folders: int = 0  # how many of the folders above it the run made


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def write_journal(file: Path, entries: Sequence[JournalEntry]) -> None:
    """Write the undo journal: a zip of a manifest and each file's old content.

    It appears whole or not at all, and is on disk before any source changes.
    """
    file.parent.mkdir(parents=True, exist_ok=True)
    if not os.path.lexists(ignore := file.parent / ".gitignore"):
        ignore.write_bytes(b"*\n")
    listed = [
        {"path": path, "after_sha256": after}
        | ({"created": True, "new_folders": folders} if before is None else {})
        for path, before, after, folders in entries
    ]
    partial = file.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    try:
        with partial.open("xb") as stream:
            with zipfile.ZipFile(stream, "w") as archive:
                manifest = {"format": FORMAT_VERSION, "files": listed}
                archive.writestr("manifest.json", json.dumps(manifest))
                for index, entry in enumerate(entries):
                    archive.writestr(f"before/{index}", entry.before or b"")
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def read_journal(file: Path) -> list[JournalEntry]:
    """Read the entries of an undo journal. Raise UserError if it is damaged or too new."""
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = json.loads(archive.read("manifest.json"))
            if manifest["format"] != FORMAT_VERSION:
                cause = (
                    f"{file} has format {manifest['format']}; this release reads {FORMAT_VERSION}"
                )
                raise UserError(cause, "Undo with the release that wrote it.")
            entries = [
                JournalEntry(
                    item["path"],
                    None if item.get("created") else archive.read(f"before/{index}"),
                    item["after_sha256"],
                    int(item.get("new_folders", 0)),
                )
                for index, item in enumerate(manifest["files"])
            ]
        for entry in entries:
            if (path := Path(entry.path)).anchor or ".." in path.parts:
                raise ValueError(f"{entry.path} is outside the project")
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError, AttributeError) as error:
        raise UserError(f"the journal {file} is damaged: {error}", "Delete it to go on.") from None
    return entries
