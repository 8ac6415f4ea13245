"""Asks git about the repository that a folder lies in."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from refactor.errors import UserError

# git sets these for a hook. They describe the top of the work tree, and mislead it anywhere else.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# Line endings are not among these, since `git apply` takes them in either form.
_CONVERSIONS = ("working-tree-encoding", "ident", "filter")


def git_environment() -> dict[str, str]:
    """Give the environment without a hook's git variables, which hold only at the top folder."""
    return {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}


def run_git(
    folder: Path, *arguments: str, stdin: bytes = b"", **variables: str
) -> subprocess.CompletedProcess[bytes]:
    """Run git in a folder, with messages in English. Raise UserError if it fails."""
    # Some of git's messages are parsed, so they must be in English.
    environment = git_environment() | {"LANGUAGE": "en"} | variables
    try:
        run = subprocess.run(
            ["git", *arguments], cwd=folder, env=environment, input=stdin, capture_output=True
        )
    except FileNotFoundError:
        raise UserError(f"cannot run git in {folder}", "Install git, and put it on PATH.") from None
    if run.returncode:
        cause, _, advice = run.stderr.decode(errors="surrogateescape").strip().partition("\n")
        raise UserError(f"git {arguments[0]} failed in {folder}: {cause}", advice)
    return run


def git(folder: Path, *arguments: str, stdin: bytes = b"", **variables: str) -> bytes:
    return run_git(folder, *arguments, stdin=stdin, **variables).stdout


def git_fields(folder: Path, *arguments: str, stdin: bytes = b"") -> list[str]:
    """Run a git command that was given `-z`, and split its output at the NULs."""
    return os.fsdecode(git(folder, *arguments, stdin=stdin)).split("\0")[:-1]


def git_top_level(folder: Path) -> Path | None:
    """Find the top of the git work tree that a folder lies in, or None if it lies in none.

    This starts no process, since the hook asks it for every staged file.
    """
    return next((top for top in (folder, *folder.parents) if (top / ".git").exists()), None)


def git_folder(folder: Path) -> Path:
    """Find the repository's own folder. git is asked only if `.git` is a file that leads to it."""
    if (top := git_top_level(folder)) and (top / ".git").is_dir():
        return (top / ".git").resolve()
    return Path(os.fsdecode(git(folder, "rev-parse", "--absolute-git-dir").removesuffix(b"\n")))


def converted_paths(root: Path, paths: Sequence[str]) -> set[str]:
    """Pick the files whose bytes in git are not those in the work tree."""
    if not paths or not git_top_level(root):
        return set()
    listed = os.fsencode("\0".join([*paths, ""]))
    fields = git_fields(root, "check-attr", "-z", "--stdin", *_CONVERSIONS, stdin=listed)
    # git gives three fields for each answer: the path, the attribute and its value.
    values = zip(fields[::3], fields[2::3], strict=True)
    return {path for path, value in values if value not in ("unspecified", "unset")}


def as_git_stores(root: Path, path: str, content: bytes) -> bytes:
    """Give a file's content after git's line-ending and clean filters, and store nothing."""
    from refactor.files.scratch import scratch_folder

    with scratch_folder() as folder:  # a dry run adds nothing to the repository
        objects = str(folder)
        store = ("hash-object", "-w", "--stdin", f"--path={path}")
        name = git(root, *store, stdin=content, GIT_OBJECT_DIRECTORY=objects).decode().strip()
        return git(root, "cat-file", "blob", name, GIT_OBJECT_DIRECTORY=objects)
