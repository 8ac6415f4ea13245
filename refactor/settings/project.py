"""One project's settings, with the command line merged in."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from refactor.settings.build import BuildSettings
from refactor.settings.rules import Flags, Rule

SETTINGS_FILE = "pdrefactor.toml"


class Settings(NamedTuple):
    """All that configures a run on one project."""

    root: Path
    file: Path | None
    rules: tuple[Rule, ...]
    exclude: tuple[str, ...]
    outside: tuple[Path, ...]  # folders of headers that are only read
    reformat: bool
    clang_format: str | None
    build: BuildSettings
    is_our_configuration: Callable[[str, bytes], bool]  # given a file's path and text
    flags: Flags = Flags()  # as they were given, for --save
