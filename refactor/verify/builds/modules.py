"""Has Ninja make what commands need to compile C++20 modules: their maps and interfaces."""

import json
from contextlib import suppress
from pathlib import Path

from refactor.platforms import split_command
from refactor.verify.builds.base import ConfigureFailed, run_in_view
from refactor.verify.builds.database import DATABASE
from refactor.verify.scratch.view import View
from refactor.verify.steps import Runner

_MAP = ".modmap"


def build_module_interfaces(ninja: str, folder: Path, view: View, runner: Runner) -> None:
    """Have Ninja make the module maps, then the interfaces, if the build has any modules."""
    database = view[folder / DATABASE]
    if not database.is_file() or _MAP.encode() not in (data := database.read_bytes()):
        return
    words = (word for entry in json.loads(data) for word in split_command(entry["command"]))
    # A command names its map as `@FILE` (Clang, MSVC) or `-fmodule-mapper=FILE` (GCC).
    maps = sorted({word.rpartition("=")[2].lstrip("@") for word in words if word.endswith(_MAP)})

    def make(targets: list[str]) -> None:
        # What fails here fails again as a unit, where it is reported.
        with suppress(ConfigureFailed), view.with_links_to_files_outside():
            command = [ninja, "-k0", f"-j{runner.jobs}", *targets]
            run_in_view(command, folder, view, runner, is_offline=True, reports_progress=True)

    make(maps)
    # Beside `X.o` lie its map `X.o.modmap` and its dependency scan `X.o.ddi`.
    objects = [name.removesuffix(_MAP) for name in maps]
    if interfaces := [name for name in objects if _provides_a_module(view[folder / f"{name}.ddi"])]:
        make(interfaces)


def _provides_a_module(scan: Path) -> bool:
    """Whether a source's dependency scan, a `.ddi` file, says that it provides a C++ module.

    A scan is in the format of P1689, and empty if it failed.
    """
    with suppress(OSError, ValueError):
        return any(rule.get("provides") for rule in json.loads(scan.read_bytes())["rules"])
    return False
