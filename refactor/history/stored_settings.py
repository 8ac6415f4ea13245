"""Reads a commit's own settings, which the loader and the formatter expect to find on disk."""

import os
import posixpath
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomlkit

from refactor.errors import UserError
from refactor.files.base import Files
from refactor.files.scratch import scratch_folder
from refactor.format.clang_format import STYLE_FILES
from refactor.run.settings_loader import read_settings
from refactor.settings.globs import literal_glob
from refactor.settings.project import SETTINGS_FILE, Settings
from refactor.settings.rules import Flags


@contextmanager
def scratch_with_styles(files: Files) -> Iterator[Path]:
    """Yield a folder that stands for the repository's top, with the formatter's files in it."""
    with scratch_folder() as scratch:
        for path in files.paths:
            if posixpath.basename(path) in STYLE_FILES:
                _copy_into_scratch(files, path, scratch)
        yield scratch


def project_folder(files: Files, top: Path, start: Path) -> Path:
    """Find the project that `start` lies in, going by these files and not by the work tree."""
    inner = start.relative_to(top)
    having = (f for f in (inner, *inner.parents) if files.has((f / SETTINGS_FILE).as_posix()))
    return top / next(having, Path())


def stored_settings(
    files: Files, revision: str, top: Path, root: Path, scratch: Path, flags: Flags
) -> Settings:
    """Load the settings that `files` hold for the project at `root`, with a root in `scratch`."""
    path = (root.relative_to(top) / SETTINGS_FILE).as_posix()
    copy = scratch / path
    copy.parent.mkdir(parents=True, exist_ok=True)
    if files.has(path):
        _copy_with_the_files_it_names(files, path, scratch)
        if values := _parsed_toml(files.read(path)):
            _point_paths_at_real_root(values, root, copy.parent)
            copy.write_bytes(tomlkit.dumps(values).encode())
    try:
        settings = read_settings(copy.parent, flags)
    except UserError as error:
        cause = error.cause.replace(f"{scratch}{os.sep}", f"{revision}:")
        raise UserError(cause, error.advice) from None
    formatter = Path(settings.clang_format or "")
    is_checked_out = formatter.is_absolute() and formatter.resolve().is_relative_to(top)
    if is_checked_out and not flags.clang_format:  # the loader knows only the scratch root
        cause = f"{revision}:{path}: clang-format: must not name a project file"
        raise UserError(cause, "To run it, pass --clang-format PATH.")
    # Folders of headers are only read. Those inside the real project are excluded here, since the
    # loader compared them with the scratch root.
    inside = (folder for folder in settings.outside if root in folder.parents)
    unedited = [literal_glob(folder.relative_to(root).as_posix()) for folder in inside]
    return settings._replace(exclude=(*settings.exclude, *unedited))


def _point_paths_at_real_root(values: dict[str, Any], root: Path, copy: Path) -> None:
    """Make some paths in the settings' `values` absolute, so that they lead to the real `root`.

    That is done for the folders of headers, and for each pack that git does not hold and that is
    thus missing from `copy`, the folder of the exported settings.
    """
    for key in ("include", "packs"):
        if isinstance(names := values.get(key), list):
            values[key] = [
                str(root / name)
                if isinstance(name, str)
                and (key == "include" or ((root / name).is_file() and not (copy / name).is_file()))
                else name
                for name in names
            ]


def _parsed_toml(content: bytes) -> dict[str, Any]:
    """Parse TOML, or give an empty table if it is faulty."""
    with suppress(ValueError):  # the loader says what is wrong
        return tomllib.loads(content.decode("utf-8-sig"))
    return {}


def _copy_with_the_files_it_names(files: Files, path: str, scratch: Path) -> None:
    """Copy a stored file into scratch. For a TOML file, also copy the files that it names."""
    if _copy_into_scratch(files, path, scratch) and path.endswith(".toml"):
        for text in _strings_within(_parsed_toml(files.read(path))):
            named = posixpath.normpath(posixpath.join(posixpath.dirname(path), text))
            if files.has(named):
                _copy_with_the_files_it_names(files, named, scratch)


def _strings_within(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings_within(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _strings_within(item)


def _copy_into_scratch(files: Files, path: str, scratch: Path) -> bool:
    """Copy a stored file into scratch, and say whether it was new there."""
    file = (scratch / path).resolve()
    if file.exists() or not file.is_relative_to(scratch):  # a tree may have an entry named `..`
        return False
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(files.read(path))
    return True
