"""Lists a project's files: what git tracks or would offer to track, or else all in the folder."""

import os
import posixpath
import subprocess
from pathlib import Path

from refactor.errors import UserError
from refactor.settings.load import git_top_level

STATE_FOLDER = ".pdrefactor"
_SKIPPED_FOLDERS = {".git", ".hg", ".svn", STATE_FOLDER, "CMakeFiles", "__pycache__"}
# An untracked folder that holds one of these is some tool's output.
_OUTPUT_MARKERS = {"CMakeCache.txt", "pyvenv.cfg", "build.ninja"}
_OUTPUT_FILES = {*_OUTPUT_MARKERS, "compile_commands.json"}


def list_files(root: Path) -> list[str]:
    if not git_top_level(root):
        return walk(root, "")
    command = ["git", "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"]
    run = subprocess.run(command, cwd=root, capture_output=True, check=False)
    if run.returncode:
        raise UserError(f"git cannot list the files of {root}: {os.fsdecode(run.stderr).strip()}")
    entries = os.fsdecode(run.stdout).split("\0")[:-1]
    tracked = [entry[2:] for entry in entries if entry[0] != "?"]
    untracked = [entry[2:] for entry in entries if entry[0] == "?"]
    return tracked + _without_outputs(untracked)


def walk(root: Path, folder: str) -> list[str]:
    paths: list[str] = []
    for parent, folders, files in os.walk(root / folder):
        prefix = posixpath.relpath(parent, root) + "/" if parent != str(root) else ""
        is_output = prefix.rstrip("/") != folder and not _OUTPUT_MARKERS.isdisjoint(files)
        folders[:] = [name for name in folders if name not in _SKIPPED_FOLDERS and not is_output]
        if not is_output:
            paths += (prefix + name for name in files if name not in _OUTPUT_FILES)
    return paths


def _without_outputs(paths: list[str]) -> list[str]:
    split = [posixpath.split(path) for path in paths]
    outputs = tuple(f"{folder}/" for folder, name in split if folder and name in _OUTPUT_MARKERS)
    return [
        path
        for path, (folder, name) in zip(paths, split, strict=True)
        if name not in _OUTPUT_FILES
        and not path.startswith(outputs)
        and _SKIPPED_FOLDERS.isdisjoint(folder.split("/"))
    ]
