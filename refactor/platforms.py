"""All that differs between Windows and other systems."""

import errno
import os
import shlex
import shutil
import signal
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

IS_WINDOWS = sys.platform == "win32"
CORES = os.cpu_count() or 1
_Path = str | os.PathLike[str]

# Each branch imports late, since the hook pays for every import.
if sys.platform == "win32":
    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
    _PROGRAM_SUFFIXES = (".exe", ".com", ".bat", ".cmd")

    def prepare_process() -> None:
        from colorama import just_fix_windows_console

        just_fix_windows_console()
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"  # or a checkout's git.exe would run

    def open_unless_link(path: str) -> int | None:
        """Open a file to read its bytes. None, or an OSError, stands for anything else."""
        if os.path.abspath(path) != os.path.normpath(path):  # `aux.c` is a device, and `a.` is `a`
            raise OSError(errno.EINVAL, "Windows takes its name for another")
        is_regular = stat.S_ISREG(os.lstat(path).st_mode)
        return os.open(path, os.O_RDONLY | os.O_BINARY) if is_regular else None

    def is_link(entry: os.DirEntry[str] | Path) -> bool:
        """A junction counts, though Python takes it for a folder."""
        with suppress(OSError):
            tag = os.lstat(entry).st_reparse_tag
            return tag in (stat.IO_REPARSE_TAG_SYMLINK, stat.IO_REPARSE_TAG_MOUNT_POINT)
        return False

    def link_folder(link: Path, target: Path) -> None:
        """Link to a folder with a junction, which unlike a symbolic link needs no privilege."""
        from _winapi import CreateJunction

        CreateJunction(str(target), str(link))

    def copy_owner(status: os.stat_result, file: str) -> None:
        """Do nothing: on Windows a new file takes its folder's access rights."""

    @contextmanager
    def lock_folder(
        folder: Path, *, exclusive: bool, on_wait: Callable[[], None]
    ) -> Iterator[None]:
        """A folder cannot be locked, so a file outside the project stands for it."""
        from hashlib import sha256

        from fasteners import InterProcessReaderWriterLock

        name = sha256(os.fsencode(os.path.normcase(folder))).hexdigest()[:32]
        lock = InterProcessReaderWriterLock(Path.home() / "AppData/Local/pdrefactor/locks" / name)
        acquire = lock.acquire_write_lock if exclusive else lock.acquire_read_lock
        if not acquire(blocking=False):
            on_wait()
            acquire()
        try:
            yield
        finally:
            (lock.release_write_lock if exclusive else lock.release_read_lock)()

    def _kill_group(pid: int) -> None:
        """Windows has no such groups."""

    def split_command(command: str) -> list[str]:
        from mslex import split_ucrt

        return split_ucrt(command)

    def join_command(words: Sequence[str]) -> str:
        from subprocess import list2cmdline

        return list2cmdline(words)

else:
    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    _PROGRAM_SUFFIXES = ("",)
    split_command, join_command = shlex.split, shlex.join

    def prepare_process() -> None:
        """Terminals take colours as they are, and PATH alone finds programs."""

    def open_unless_link(path: str) -> int | None:
        return os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)

    def is_link(entry: os.DirEntry[str] | Path) -> bool:
        return entry.is_symlink()

    def link_folder(link: Path, target: Path) -> None:
        link.symlink_to(target)

    def copy_owner(status: os.stat_result, file: str) -> None:
        with suppress(PermissionError):  # only root can give a file away
            os.chown(file, status.st_uid, status.st_gid)

    @contextmanager
    def lock_folder(
        folder: Path, *, exclusive: bool, on_wait: Callable[[], None]
    ) -> Iterator[None]:
        """Lock the folder itself: that leaves no file behind, and holds between users."""
        import fcntl

        mode = fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
            except BlockingIOError:
                on_wait()
                fcntl.flock(descriptor, mode)
            yield
        finally:
            os.close(descriptor)

    def _kill_group(pid: int) -> None:
        """The process was started in a session of its own."""
        with suppress(ProcessLookupError, PermissionError):  # macOS says the latter of a zombie
            os.killpg(pid, signal.SIGKILL)


def kill_with_children(pid: int, *, has_ended: bool = False) -> None:
    """Kill a process, unless it `has_ended`, and all that it started.

    Both its descendants and its process group are killed: a child may have left the group, as
    Meson's tests do, or have lost its parent.
    """
    if not has_ended:
        import psutil

        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            for process in (parent, *parent.children(recursive=True)):
                with suppress(psutil.Error):
                    process.kill()
    _kill_group(pid)


def is_plain_folder(entry: os.DirEntry[str]) -> bool:
    """Whether this is a folder and no link. Python takes a Windows junction for a folder."""
    return entry.is_dir(follow_symlinks=False) and not is_link(entry)


def as_cased_on_disk(path: str) -> str:
    """Spell a path in the case that the disk has. Only Windows tells; elsewhere it stays as is."""
    return os.path.realpath(path) if IS_WINDOWS else path


def is_miscased(path: str) -> bool:
    """Whether the disk spells a path in another case than it was given in."""
    given = os.path.normpath(path)
    return (real := as_cased_on_disk(given)) != given and real.lower() == given.lower()


def find_program(name: str, folder: _Path | None = None) -> str | None:
    """Give the path of a program in `folder`, or else on PATH, or None if it is not there.

    A name with a folder in it is taken as it is. On Windows `shutil.which` alone would look first
    in the working directory, which may be an untrusted checkout.
    """
    suffixes = ("",) if name.lower().endswith(_PROGRAM_SUFFIXES) else _PROGRAM_SUFFIXES
    places = [""] if os.path.dirname(name) else [folder] if folder else os.get_exec_path()
    files = (os.path.join(place, name + suffix) for place in places for suffix in suffixes)
    # An empty entry of PATH gives a bare name, which `which` would search for by itself.
    return next((file for file in files if os.path.dirname(file) and shutil.which(file)), None)


def program_name(program: str) -> str:
    return os.path.basename(program).lower().removesuffix(".exe")


def relative_path(path: _Path, start: _Path = os.curdir) -> str:
    """Spell a path with `/`. One on another drive stays absolute."""
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:
        return Path(path).absolute().as_posix()
