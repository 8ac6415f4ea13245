"""Writes all files or none, and puts them back on request. The caller holds the lock."""

import os
import shutil
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from refactor.errors import UserError
from refactor.workspace.journal import Entry, digest, read_journal, write_journal
from refactor.workspace.state import state_of

_UNCHANGED = "No file was changed."


class Replacement(NamedTuple):
    path: str
    before: bytes
    after: bytes


class _RollbackFailed(UserError):
    """The tree is half changed, so the journal has to stay."""


def write_files(root: Path, replacements: Sequence[Replacement]) -> None:
    state = state_of(root)
    entries = [Entry(path, before, digest(after)) for path, before, after in replacements]
    try:
        write_journal(state.pending, entries)
    except OSError as error:
        cause = f"cannot write the undo journal {state.pending}: {error.strerror}"
        raise UserError(cause, _UNCHANGED) from None
    try:
        _replace_all(root, replacements)
    except _RollbackFailed:
        raise
    except BaseException:
        state.pending.unlink()
        raise
    state.pending.replace(state.last)


def undo(root: Path) -> list[str] | None:
    """Restore what the last run wrote, finished or not, and list it. None: there was no run."""
    state = state_of(root)
    journal = state.pending if state.pending.exists() else state.last
    if not journal.exists():
        return None
    entries = read_journal(journal)
    replacements, edited = [], []
    for entry in entries:
        file = root / entry.path
        current = file.read_bytes() if file.is_file() else None
        if current is not None and digest(current) == entry.after_sha256:
            replacements.append(Replacement(entry.path, current, entry.before))
        elif current != entry.before:
            edited.append(entry.path)
    if edited:
        raise UserError(
            f"undo would overwrite later edits to {', '.join(edited)}",
            f"{_UNCHANGED} Revert those edits first. The originals are in {journal}.",
        )
    journal.replace(state.pending)  # an undo can be killed too
    _remove_staged(root, [entry.path for entry in entries])
    try:
        _replace_all(root, replacements)
    except _RollbackFailed:
        raise
    except BaseException:
        state.pending.replace(journal)
        raise
    state.pending.unlink()
    return [replacement.path for replacement in replacements]


def _replace_all(root: Path, replacements: Sequence[Replacement]) -> None:
    """Stage every file first, so that a full disk shows before anything is replaced."""
    paths = [replacement.path for replacement in replacements]
    begun: list[Replacement] = []
    current = None
    try:
        for current in replacements:
            if os.path.realpath(root / current.path) != str(root / current.path):
                raise UserError(f"cannot write {current.path}: it lies behind a link", _UNCHANGED)
            _check(root, current)
            _stage(root / current.path, current.after)
        for current in replacements:
            _check(root, current)
            begun.append(current)
            _commit(root / current.path)
    except BaseException as error:
        _remove_staged(root, paths)
        _roll_back(root, begun)
        if isinstance(error, OSError) and current:
            raise UserError(f"cannot write {current.path}: {error.strerror}", _UNCHANGED) from None
        raise


def _check(root: Path, replacement: Replacement) -> None:
    path, file = replacement.path, root / replacement.path
    status = file.stat()
    # The mode is checked too, since root may write anything and a rename ignores it.
    if not status.st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) or not os.access(
        file, os.W_OK
    ):
        raise UserError(f"cannot write {path}: it is read-only", _UNCHANGED)
    content = file.read_bytes()
    written_through_link = status.st_nlink > 1 and content == replacement.after
    if content != replacement.before and not written_through_link:
        raise UserError(f"{path} was edited after it was read", f"{_UNCHANGED} Run again.")


def _staged(file: Path) -> Path:
    """Name the staged copy. It is short whatever the file's name, and undo can work it out."""
    return file.with_name(f".pdrefactor-{digest(os.fsencode(file.name))[:16]}.tmp")


def _stage(file: Path, content: bytes) -> None:
    staged, status = _staged(file), file.stat()
    staged.unlink(missing_ok=True)
    with open(staged, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
        stream.write(content)
    with suppress(PermissionError):  # only root can give a file away
        os.chown(staged, status.st_uid, status.st_gid)
    shutil.copystat(file, staged)
    os.utime(staged)  # build tools must see that the file is new


def _commit(file: Path) -> None:
    staged = _staged(file)
    if file.stat().st_nlink == 1:
        staged.replace(file)
        return
    # A rename would cut this name off from the file's other hard links.
    content = staged.read_bytes()
    staged.unlink()
    with file.open("r+b") as stream:
        stream.write(content)
        stream.truncate()


def _roll_back(root: Path, begun: Sequence[Replacement]) -> None:
    for path, before, _ in reversed(begun):
        try:
            if (root / path).read_bytes() != before:
                _stage(root / path, before)
                _commit(root / path)
        except OSError as error:
            cause = f"a write failed, and {path} cannot be put back: {error.strerror}"
            raise _RollbackFailed(cause, "Mend that, then run `pdrefactor undo`.") from None


def _remove_staged(root: Path, paths: Sequence[str]) -> None:
    for path in paths:
        with suppress(OSError):
            _staged(root / path).unlink()
