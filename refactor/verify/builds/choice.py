"""Finds the build that verification is to use."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from refactor.errors import UserError
from refactor.platforms import is_plain_folder, relative_path
from refactor.settings.build import VerifyFlags
from refactor.settings.project import SETTINGS_FILE, Settings
from refactor.verify.builds.base import Build
from refactor.verify.builds.cmake import CMakeBuild
from refactor.verify.builds.database import DATABASE, DatabaseBuild
from refactor.verify.builds.meson import MesonBuild
from refactor.verify.builds.recorded import RecordedBuild
from refactor.verify.builds.scripted import ScriptedBuild
from refactor.verify.builds.targets import Targets

_DEEPEST_BUILD = 3  # as in out/build/debug


def find_build(settings: Settings, flags: VerifyFlags) -> Build:
    """Choose the build to verify with.

    The order is `--build`, `-p`, the settings' targets, their `configure` commands, and last the
    only build folder in or beside the project.
    """
    root, configure = settings.root, settings.build.configure
    if flags.build is not None:
        if flags.build_dir:
            raise UserError("--build and -p each name a build", "Give one of them.")
        return RecordedBuild(root, flags.build)
    if flags.build_dir:
        named = Path(flags.build_dir)
        # Editors want a link to the database in the root, and it says where the build is.
        file = (named if named.is_file() else named / DATABASE).resolve()
        if build := _configured_in(root, file.parent):
            return build
        if configure:
            return ScriptedBuild(root, file.parent, configure)
        return DatabaseBuild(root, file)
    if settings.build.targets:
        return Targets(root, settings.build)
    return ScriptedBuild(root, None, configure) if configure else _only_build(root)


def _configured_in(root: Path, folder: Path) -> Build | None:
    """Give the CMake or Meson build in a folder, unless it is some other tree's."""
    build = CMakeBuild.at(root, folder) or MesonBuild.at(root, folder)
    is_ours = build and (build.home.is_relative_to(root) or root.is_relative_to(build.home))
    return build if is_ours else None


def _only_build(root: Path) -> Build:
    """Find the one configured build in or beside the project. None or several is an error."""
    inside = list(_folders_outside_builds(root, _DEEPEST_BUILD))
    beside = [folder for folder in _subfolders(root.parent) if folder != root]
    builds = {folder: _configured_in(root, folder) for folder in (*inside, *beside)}
    folders = [folder for folder, build in builds.items() if build]
    if not folders:
        databases = (folder / DATABASE for folder in inside)
        folders = list({file.resolve().parent for file in databases if file.is_file()})
    if not folders:
        advice = (
            "Configure a build, pass -p BUILD_DIR or --build COMMAND, or declare "
            f"[verify] configure or [targets.NAME] in {SETTINGS_FILE}."
        )
        raise UserError(f"there is nothing to verify {root} with", advice)
    if len(folders) > 1:
        names = ", ".join(sorted(map(relative_path, folders)))
        raise UserError(f"{root} has several builds: {names}", "Choose one with -p.")
    return builds.get(folders[0]) or DatabaseBuild(root, folders[0] / DATABASE)


def _folders_outside_builds(folder: Path, depth: int) -> Iterator[Path]:
    """Yield a folder and those up to `depth` levels below it, but none within a build.

    A build may hold the builds of its dependencies, which must not count as the user's.
    """
    yield folder
    is_build = any(os.path.exists(folder / name) for name in ("CMakeCache.txt", "meson-info"))
    if depth and not is_build:
        for inner in _subfolders(folder):
            yield from _folders_outside_builds(inner, depth - 1)


def _subfolders(folder: Path) -> list[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [
            Path(entry.path)
            for entry in entries
            if is_plain_folder(entry) and entry.name != ".git" and os.access(entry, os.X_OK)
        ]
    return []
