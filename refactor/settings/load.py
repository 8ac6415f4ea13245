"""Finds a project's root, and merges its `pdrefactor.toml` with the command line."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from refactor.errors import UserError, spelling_advice
from refactor.settings.build import Build, read_build
from refactor.settings.packs import DEFAULT_PACK, built_in_folder, find_pack
from refactor.settings.patterns import check_distinct, parse_option
from refactor.settings.rules import Origin, Rename, Rule, read_rules
from refactor.settings.table import Table

SETTINGS_FILE = "pdrefactor.toml"


class Flags(NamedTuple):
    """What the command line says about rules and files."""

    rules: Sequence[str] = ()
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    rename: Sequence[str] = ()
    allow_collision: Sequence[str] = ()
    keep_alias: bool = False
    exclude: Sequence[str] = ()
    no_format: bool = False
    clang_format: str | None = None


class Settings(NamedTuple):
    root: Path
    file: Path | None
    rules: tuple[Rule, ...]
    rule_files: tuple[Path, ...]
    exclude: tuple[str, ...]
    reformat: bool
    clang_format: str | None
    build: Build


def git_top_level(folder: Path) -> Path | None:
    return next((top for top in (folder, *folder.parents) if (top / ".git").exists()), None)


def find_root(path: Path) -> Path:
    folder = path if path.is_dir() else path.parent
    for candidate in (folder, *folder.parents):
        if (candidate / SETTINGS_FILE).is_file():
            return candidate
    return git_top_level(folder) or folder


def load_settings(root: Path, flags: Flags) -> Settings:
    file = root / SETTINGS_FILE
    table = Table.load(file) if file.is_file() else Table({}, file)
    table.allow(
        *("format-version", "packs", "rules", "select", "ignore", "exclude"),
        *("reformat", "clang-format", "verify", "targets"),
    )
    own_rules = read_rules(table, Origin.FILE)
    uses_configured = not flags.rules and (not flags.rename or bool(flags.select))
    if uses_configured:
        names = table.strings("packs") if "packs" in table or own_rules else [DEFAULT_PACK]
        packs = [find_pack(name, root, f"{file}: packs") for name in names]
    else:
        packs = [find_pack(name, Path(), "--rules") for name in flags.rules]

    rules: list[Rule] = []
    exclude = [*table.strings("exclude"), *flags.exclude]
    for pack in dict.fromkeys(packs):
        pack_table = Table.load(pack)
        pack_table.allow("format-version", "exclude", "rules")
        if not list(pack_table.table("rules")):
            raise pack_table.error("rules", "is missing; this file has no [rules.ID] table")
        exclude += pack_table.strings("exclude")
        is_built_in = pack.parent == built_in_folder()
        rules += read_rules(pack_table, Origin.BUILT_IN if is_built_in else Origin.FILE)
    if uses_configured:
        rules += own_rules
    rules = _selected(rules, flags, table if uses_configured else Table({}, file))
    if flags.rename:
        rules.append(_command_line_rule(flags.rename))
    ids = [rule.id for rule in rules]
    if repeated := [name for name in ids if ids.count(name) > 1]:
        raise UserError(f"two rules have the id '{repeated[0]}'", "Rename one of them.")

    return Settings(
        root,
        file if file.is_file() else None,
        tuple(_with_flags(rule, flags) for rule in rules),
        tuple(pack.resolve() for pack in packs),
        tuple(exclude),
        reformat=table.get("reformat", bool, True) and not flags.no_format,
        clang_format=flags.clang_format or _configured_formatter(table, root),
        build=read_build(table),
    )


def _selected(rules: list[Rule], flags: Flags, table: Table) -> list[Rule]:
    ids = [rule.id for rule in rules]
    select, ignore = table.strings("select"), table.strings("ignore")
    for named_by, names in (
        (f"{table.file}: select", select),
        (f"{table.file}: ignore", ignore),
        ("--select", flags.select),
        ("--ignore", flags.ignore),
    ):
        if unknown := [name for name in names if name not in ids]:
            cause = f"{named_by}: there is no rule '{unknown[0]}'"
            raise UserError(cause, spelling_advice(unknown[0], ids))
    chosen = set(flags.select) or set(select or ids) - set(ignore)
    return [rule for rule in rules if rule.id in chosen and rule.id not in flags.ignore]


def _command_line_rule(options: Sequence[str]) -> Rule:
    patterns = []
    for option in options:
        try:
            patterns.append(parse_option(option))
        except ValueError as error:
            advice = "Write OLD=NEW, 'OLD_*=NEW_*' or 'OLD(a, b)=NEW(b, a)'."
            raise UserError(f"--rename '{option}': {error}", advice) from None
    try:
        check_distinct(patterns)
    except ValueError as error:
        raise UserError(f"--rename: {error}") from None
    rename = Rename(tuple(dict.fromkeys(patterns)))
    return Rule("rename", "rename", rename, Origin.COMMAND_LINE, "The renames given by --rename.")


def _with_flags(rule: Rule, flags: Flags) -> Rule:
    if not isinstance(options := rule.options, Rename):
        return rule
    return rule._replace(
        options=options._replace(
            allowed_collisions=options.allowed_collisions | set(flags.allow_collision),
            keep_alias=options.keep_alias or flags.keep_alias,
        )
    )


def _configured_formatter(table: Table, root: Path) -> str | None:
    """A checkout must not get to run its own code just because someone ran a rename in it."""
    if not (name := table.get("clang-format", str, "")):
        return None
    path = Path(name)
    is_outside = path.is_absolute() and not path.resolve().is_relative_to(root)
    if not path.name.startswith("clang-format") or not (name == path.name or is_outside):
        raise table.error(
            "clang-format",
            "must name an installed clang-format, such as clang-format-14, not a project file",
            "To run any other program, pass --clang-format PATH.",
        )
    return name
