"""Where rule packs are found."""

import tomllib
from importlib import import_module
from pathlib import Path

from refactor.errors import UserError, spelling_advice
from refactor.settings.table import Table

DEFAULT_PACK = "paddle"


def built_in_folder() -> Path:
    """Give the repository's `rules/` folder, which is installed as `pdrefactor_rules`."""
    return Path(import_module("pdrefactor_rules").__path__[0])


def built_in_text(path: str) -> str:
    return (built_in_folder() / path).read_text(encoding="utf-8")


def built_in_table(path: str) -> Table:
    # `root` is the project in which a key may name a file to read. None is at hand here.
    return Table.load(built_in_folder() / path, root=Path())


def find_pack(name: str, relative_to: Path, named_by: str) -> Path:
    """Resolve the name of a built-in pack, or the path of a rule file."""
    built_in = {file.stem: file for file in built_in_folder().glob("*.toml")}
    if name in built_in:
        return built_in[name]
    file = relative_to / name
    if file.is_file():
        return file
    # For "did you mean": the rule files in the same folder. `with_name` fails on a path like `.`.
    beside = (
        [str(Path(name).with_name(other.name)) for other in file.parent.glob("*.toml")]
        if Path(name).name
        else []
    )
    cause = f"{named_by}: '{name}' is neither a built-in pack nor a file"
    raise UserError(cause, spelling_advice(name, [*built_in, *beside]))


def default_header_folders() -> list[str]:
    """List the folders whose headers a project includes if the default pack is about it."""
    return list(tomllib.loads(built_in_text(f"{DEFAULT_PACK}.toml"))["header-folders"])
