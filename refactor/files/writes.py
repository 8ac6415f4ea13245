"""Writes all files or none, and puts them back on request. The caller holds the lock."""

import os
import shutil
import stat
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from refactor.errors import UserError
from refactor.files.interrupts import interrupts_held
from refactor.files.journal import JournalEntry, digest, read_journal, write_journal
from refactor.files.state import StateFolder, journal_folder_of, undo_command
from refactor.platforms import IS_WINDOWS, as_cased_on_disk, copy_owner

_UNCHANGED = "No file was changed."


class FileWrite(NamedTuple):
    """One file's content before and after a write."""

    root: Path
    path: str
    before: bytes | None  # None: there is no such file
    after: bytes | None

    @property
    def file(self) -> str:
        """The full path. It is no Path, since those took a third of the time of a wide write."""
        return os.path.join(self.root, self.path.replace("/", os.sep))


def write_files(replacements: Sequence[FileWrite]) -> None:
    """Write all files or none, after a journal from which `undo` can put them back.

    They may belong to several projects, each of which gets its own journal.
    """
    states = {root: journal_folder_of(root) for root in dict.fromkeys(r.root for r in replacements)}

    def discard_journals() -> None:
        for state in states.values():
            with suppress(OSError):  # one that stays only makes the next run ask for an undo
                state.pending.unlink()

    with interrupts_held() as stop_if_asked:
        try:
            _write_journals(states, replacements)
        except BaseException:
            discard_journals()
            raise
        _replace_all(replacements, stop_if_asked, discard_journals)
        for root, state in states.items():
            try:
                state.pending.replace(state.last)
            except OSError as error:
                cause = f"every file was written, but {state.pending} is stuck: {error.strerror}"
                advice = f"Delete it to keep the change, or run {undo_command(root)}."
                raise UserError(cause, advice) from None


def _write_journals(states: Mapping[Path, StateFolder], replacements: Sequence[FileWrite]) -> None:
    """Write each project's undo journal, as pending, before any of its files changes."""
    for root, state in states.items():
        in_project = (replacement for replacement in replacements if replacement.root == root)
        try:
            write_journal(state.pending, list(map(_journal_entry, in_project)))
        except OSError as error:
            cause = f"cannot write the undo journal {state.pending}: {error.strerror}"
            raise UserError(cause, _UNCHANGED) from None


def _journal_entry(replacement: FileWrite) -> JournalEntry:
    """Make a write's journal entry, with the number of folders that it will create."""
    root, path, before, after = replacement
    folders = Path(path).parents if before is None else ()  # None: the file is new
    new_folders = sum(not (root / folder).exists() for folder in folders)
    # The hash lets `undo` see whether the file has been edited since.
    return JournalEntry(path, before, digest(after or b""), new_folders)


def undo(root: Path) -> list[str] | None:
    """Restore what the last run wrote, finished or not, and list it. None: there was no run."""
    state = journal_folder_of(root)
    journal = state.pending if state.pending.exists() else state.last
    if not journal.exists():
        return None
    entries = read_journal(journal)
    files = [str(root / entry.path) for entry in entries]
    # These were being written in place when the run was killed, and so may hold anything.
    torn = [file for file in files if os.path.exists(_torn_marker(file)) and os.path.exists(file)]
    replacements, edited = [], []
    for entry, file in zip(entries, files, strict=True):
        current = _content_or_none(file)
        if current == entry.before:
            continue
        if current is not None and (
            digest(current) == entry.after_sha256 or any(map(Path(file).samefile, torn))
        ):
            replacements.append(FileWrite(root, entry.path, current, entry.before))
        else:
            edited.append(entry.path)
    if edited:
        raise UserError(
            f"undo would overwrite later edits to {', '.join(edited)}",
            f"{_UNCHANGED} Revert those edits first. The originals are in {journal}.",
        )
    with interrupts_held() as stop_if_asked:
        journal.replace(state.pending)  # an undo can be killed too
        _replace_all(
            replacements, stop_if_asked, after_rollback=lambda: state.pending.replace(journal)
        )
        _remove_staged(files)
        for file in torn:
            _remove(_torn_marker(file))
        # Remove the folders that the run made, innermost first. The last parent is the root.
        for entry in entries:
            for folder in Path(entry.path).parents[:-1][: entry.new_folders]:
                with suppress(OSError):  # it holds something else by now
                    (root / folder).rmdir()
        state.pending.unlink()
    return [replacement.path for replacement in replacements]


def _replace_all(
    replacements: Sequence[FileWrite],
    stop_if_asked: Callable[[], None],
    after_rollback: Callable[[], object],
) -> None:
    """Replace every file, or on any failure put back those that were replaced, and raise.

    All new content is first staged beside its file, so that a full disk shows before anything is
    replaced.
    """
    begun: list[FileWrite] = []
    has_no_links = cache(_is_reached_without_links)

    def stage(replacement: FileWrite) -> None:
        stop_if_asked()
        if os.path.islink(file := replacement.file) or not has_no_links(os.path.dirname(file)):
            raise UserError(f"cannot write {replacement.path}: it lies behind a link", _UNCHANGED)
        status = _check_replaceable(replacement, file)
        if replacement.after is not None:
            _write_beside(file, replacement.after, status)

    def commit(replacement: FileWrite) -> None:
        status = _check_replaceable(replacement, file := replacement.file)
        begun.append(replacement)
        _move_into_place(file, replacement.after, status)
        stop_if_asked()

    try:
        for replacement in replacements:
            _run_with_file_in_error(stage, replacement)
        for replacement in replacements:
            _run_with_file_in_error(commit, replacement)
        stop_if_asked()
    except BaseException:
        _remove_staged([replacement.file for replacement in replacements])
        _roll_back(begun)
        after_rollback()  # not reached unless the tree is whole again
        raise


def _run_with_file_in_error(step: Callable[[FileWrite], None], replacement: FileWrite) -> None:
    """Run one step of a write, and turn its OSError into a UserError that names the file."""
    try:
        step(replacement)
    except OSError as error:
        may_be_open = IS_WINDOWS and isinstance(error, PermissionError)
        advice = _UNCHANGED
        if may_be_open:
            advice += " Close any program that holds it open."
        raise UserError(f"cannot write {replacement.path}: {error.strerror}", advice) from None


def _is_reached_without_links(folder: str) -> bool:
    return Path(os.path.realpath(folder)) == Path(folder)


def _check_replaceable(replacement: FileWrite, file: str) -> os.stat_result | None:
    """Raise UserError if a file is read-only, or has changed since it was read.

    Return its status, or None if it is yet to be made.
    """
    path = replacement.path
    if replacement.before is None:
        if os.path.lexists(file):
            raise UserError(f"{path} appeared after the run began", f"{_UNCHANGED} Run again.")
        return None
    status = os.stat(file)
    # The mode is checked too, since root may write anything and a rename ignores it.
    is_writable = status.st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)
    if not is_writable or not os.access(file, os.W_OK):
        raise UserError(f"cannot write {path}: it is read-only", _UNCHANGED)
    # A rename would get past an access list, or a program's lock, that forbids writing.
    with open(file, "r+b", buffering=0) as stream:
        content = stream.readall()
    # This run may have written the file already, under another of its hard links.
    written_through_link = status.st_nlink > 1 and content == replacement.after
    if content != replacement.before and not written_through_link:
        raise UserError(f"{path} was edited after it was read", f"{_UNCHANGED} Run again.")
    return status


def _staged_path(file: str, suffix: str = "tmp") -> str:
    """Name the staged copy. It is short whatever the file's name, and undo can work it out."""
    folder, separator, name = file.rpartition(os.sep)
    return f"{folder}{separator}.pdrefactor-{digest(os.fsencode(name))[:16]}.{suffix}"


def _torn_marker(file: str) -> str:
    """Name the marker whose presence says that a file may be torn, that is, half written.

    It is the staged copy, which has this name while the file is written in place.
    """
    return _staged_path(file, "writing")


def _stat_or_none(file: str) -> os.stat_result | None:
    try:
        return os.stat(file)
    except FileNotFoundError:
        return None


def _write_beside(file: str, content: bytes, status: os.stat_result | None) -> None:
    """Write the new content beside a file, with the owner and mode of its `status` if it exists."""
    _remove(staged := _staged_path(file))
    if not status:
        os.makedirs(os.path.dirname(file), exist_ok=True)
        Path(staged).write_bytes(content)
        return
    # Only the owner may read the copy until it has the file's own mode.
    with open(staged, "xb", opener=partial(os.open, mode=0o600)) as stream:
        stream.write(content)
    copy_owner(status, staged)
    shutil.copystat(file, staged)
    os.utime(staged)  # build tools must see that the file is new


def _content_or_none(file: str) -> bytes | None:
    return Path(file).read_bytes() if Path(file).is_file() else None


def _move_into_place(file: str, content: bytes | None, status: os.stat_result | None) -> None:
    """Move the staged content into place, or delete the file if there is none.

    A file with several hard links is written in place, while a marker says that it may be torn.
    """
    if content is None:
        os.unlink(file)
        return
    if not status or status.st_nlink == 1:
        # The file takes the name as it is given here, so that must have the disk's case.
        os.replace(_staged_path(file), as_cased_on_disk(file))
        return
    # A rename would cut this name off from the file's other hard links.
    os.replace(_staged_path(file), _torn_marker(file))
    with open(file, "r+b") as stream:
        stream.write(content)
        stream.truncate()
    os.unlink(_torn_marker(file))


def _roll_back(begun: Sequence[FileWrite]) -> None:
    """Put back the files that a failed write has already changed, the last one first."""
    for replacement in reversed(begun):
        file = replacement.file
        try:
            if _content_or_none(file) != replacement.before:
                status = _stat_or_none(file)
                if replacement.before is not None:
                    _write_beside(file, replacement.before, status)
                _move_into_place(file, replacement.before, status)
            _remove(_torn_marker(file))
        except OSError as error:
            cause = f"a write failed, and {replacement.path} cannot be put back: {error.strerror}"
            commands = " and ".join(dict.fromkeys(undo_command(other.root) for other in begun))
            raise UserError(cause, f"Mend that, then run {commands}.") from None


def _remove_staged(files: Sequence[str]) -> None:
    """Delete the temporary copies that were written beside these files."""
    for file in files:
        with suppress(OSError):
            os.unlink(_staged_path(file))


def _remove(file: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(file)
