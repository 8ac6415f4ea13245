"""Finds a project's root, and merges its `pdrefactor.toml` with the command line."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from refactor.errors import UserError, likeliest_spelling, spelling_advice
from refactor.files.git import git_top_level
from refactor.platforms import relative_path
from refactor.rewrites import KINDS
from refactor.settings.build import read_build
from refactor.settings.globs import literal_glob
from refactor.settings.packs import DEFAULT_PACK, built_in_folder, find_pack
from refactor.settings.project import SETTINGS_FILE, Settings
from refactor.settings.rules import ExampleFile, Flags, Origin, Rule
from refactor.settings.table import Table


def find_root(path: Path) -> Path:
    """Take the nearest folder with a `pdrefactor.toml`, else git's top, else the folder itself."""
    folder = path if path.is_dir() else path.parent
    for candidate in (folder, *folder.parents):
        if (candidate / SETTINGS_FILE).is_file():
            return candidate
    return git_top_level(folder) or folder


def load_settings(path: str | os.PathLike[str] = ".", **options: Any) -> Settings:
    """Read the settings of the project that `path` lies in. `options` are the fields of `Flags`."""
    if not os.path.exists(path):
        raise UserError(f"{path}: no such file or folder")
    # One string would otherwise be read as a list of letters.
    listed: dict[str, Any] = {
        name: [value] if isinstance(value, str) and Flags._field_defaults.get(name) == () else value
        for name, value in options.items()
    }
    return read_settings(find_root(Path(path).resolve()), Flags(**listed))


def read_settings(root: Path, flags: Flags) -> Settings:
    """Merge the project's `pdrefactor.toml`, its packs and the command line into one value."""
    file = root / SETTINGS_FILE
    table = Table.load(file, root) if file.is_file() else Table({}, file, root)
    table.allow(
        *("format-version", "packs", "rules", "select", "ignore", "exclude"),
        *("extend", "include", "reformat", "clang-format", "verify", "targets"),
    )
    chosen = _choose_rules(root, table, flags)
    outside = _outside_folders(root, table, flags)
    exclude = [*table.strings("exclude"), *flags.exclude, *chosen.excluded_by_packs]
    # A folder of outside headers may lie within the root, and must not be edited there.
    exclude += (literal_glob(f.relative_to(root).as_posix()) for f in outside if root in f.parents)
    if flags.alias_header:
        flags = flags._replace(alias_header=relative_path(flags.alias_header, root))
    includes = _checked_header_names(flags.add_include, "--add-include")

    def completed(rule: Rule) -> Rule:
        """Add what a rule takes from the project's other rules and from the command line."""
        kind = KINDS[rule.kind]
        options = kind.with_flags(kind.with_rules(rule.options, chosen.all_configured), flags)
        return rule._replace(options=options, includes=(*rule.includes, *includes))

    pack_paths = {relative_path(pack.resolve(), root) for pack in chosen.packs}
    return Settings(
        root,
        file if file.is_file() else None,
        tuple(map(completed, chosen.active)),
        tuple(exclude),
        tuple(outside),
        reformat=table.get("reformat", bool, True) and not flags.no_format,
        clang_format=flags.clang_format or _configured_formatter(table, root),
        build=read_build(table),
        is_our_configuration=partial(_is_our_configuration, root, pack_paths),
        flags=flags,
    )


class _ChosenRules(NamedTuple):
    """The rules of one run, and the packs that they come from."""

    active: list[Rule]
    packs: list[Path]
    excluded_by_packs: list[str]
    # Gives the project's rules, selected or not, for the kinds that build on other rules.
    all_configured: Callable[[], Sequence[Rule]]


def _choose_rules(root: Path, table: Table, flags: Flags) -> _ChosenRules:
    """Choose among the rules of the settings file (`table`), its packs and the command line."""
    file = root / SETTINGS_FILE
    file_rules, given = _read_rules(table, Origin.FILE), _command_line_rules(flags)
    # --build-log makes a rule of its own, which is then the only one given.
    is_only_a_log = flags.build_log is not None and len(given) == 1
    # Rules on the command line take the place of the configured ones, unless --select names some
    # of those, or a log is all that was given.
    uses_configured = not flags.rules and (not given or bool(flags.select) or is_only_a_log)
    if uses_configured:
        names = table.strings("packs") if "packs" in table or file_rules else [DEFAULT_PACK]
        packs = [find_pack(name, root, f"{file}: packs") for name in names]
    else:
        packs = [find_pack(name, Path(), "--rules") for name in flags.rules]
    loaded, excluded_by_packs = _read_packs(packs, table, root)
    if uses_configured:
        _check_extended_rules_exist(table, loaded)
        loaded += file_rules
    offered = list(loaded)
    # With a log and nothing configured, keep only the default rules that can mend its errors.
    if is_only_a_log and not (file.is_file() or flags.rules or flags.select):
        offered = [rule for rule in loaded if KINDS[rule.kind].mends_log(flags.build_log or "")]
    selection = table if uses_configured else Table({}, file, root)
    active = _selected_rules(offered, flags, selection) + given
    _check_active_rules(active, flags)

    def all_configured() -> Sequence[Rule]:
        # If the command line's rules took their place, they were not read, so read them now.
        return loaded if uses_configured or flags.rules else read_settings(root, Flags()).rules

    return _ChosenRules(active, packs, excluded_by_packs, all_configured)


def _outside_folders(root: Path, table: Table, flags: Flags) -> list[Path]:
    """List the folders of outside headers that the settings file and `-I` name."""
    key = f"{root / SETTINGS_FILE}: include"
    configured = [_outside_folder(root / name, root, key) for name in table.strings("include")]
    return configured + [_outside_folder(Path(name), root, "-I") for name in flags.include]


def _read_packs(packs: Sequence[Path], table: Table, root: Path) -> tuple[list[Rule], list[str]]:
    """Give the packs' rules, with the project's `[extend]` tables, and what the packs exclude."""
    rules, exclude = list[Rule](), list[str]()
    for pack in dict.fromkeys(packs):
        pack_table = Table.load(pack, root)
        extensions, rule_tables = table.table("extend"), pack_table.table("rules")
        for rule in _read_pack(pack_table):
            if rule.id in extensions:
                extended = rule_tables.table(rule.id).extended(extensions.table(rule.id))
                rules.append(_read_rule(rule.id, extended, rule.origin))
            else:
                rules.append(rule)
        exclude += pack_table.strings("exclude")
    return rules, exclude


def _check_extended_rules_exist(table: Table, pack_rules: Sequence[Rule]) -> None:
    ids = [rule.id for rule in pack_rules]
    for name in table.table("extend"):
        if name not in ids:
            raise table.error(f"extend.{name}", "no pack has this rule", spelling_advice(name, ids))


def _check_active_rules(rules: Sequence[Rule], flags: Flags) -> None:
    """Raise UserError if two share an id, or an option needs a kind of rule that none is."""
    ids = [rule.id for rule in rules]
    if repeated := [name for name in ids if ids.count(name) > 1]:
        raise UserError(f"two rules have the id '{repeated[0]}'", "Rename one of them.")
    if flags.are_plain:
        return
    for name, kind in KINDS.items():
        given = [flag for flag in kind.needed_by if getattr(flags, flag) is not None]
        if given and not any(rule.kind == name for rule in rules):
            option = f"--{given[0].replace('_', '-')}"
            cause = f"{option} needs a rule of kind {name}, and none is active"
            raise UserError(cause, "Select one, or add one to the project's rules.")


def _outside_folder(path: Path, root: Path, named_by: str) -> Path:
    """Resolve a folder of outside headers, which must exist and not hold the project."""
    if not path.is_dir():
        raise UserError(f"{named_by}: {path} is no folder")
    if root.is_relative_to(path.resolve()):
        cause = f"{named_by}: {path} holds the project itself"
        raise UserError(cause, "Name only folders of headers that are not to be changed.")
    return path.resolve()


def _is_our_configuration(root: Path, loaded: Collection[str], path: str, text: bytes) -> bool:
    """Whether a file holds pdrefactor's own settings or rules, which no rule may rewrite.

    `loaded` has the rule files in use. Any other file counts if it would load as one.
    """
    if not path.endswith(".toml") or path in loaded:
        return path in loaded
    try:
        is_settings = posixpath.basename(path) == SETTINGS_FILE
        # Every rule has a `kind` key, so a file without that word need not be parsed.
        return is_settings or bool(
            b"kind" in text and _read_pack(Table.load(root / path, root, text))
        )
    except UserError:
        return False


def _read_pack(table: Table) -> list[Rule]:
    """Read the rules of a rule file, which is built in or is the user's own."""
    table.allow("format-version", "exclude", "header-folders", "rules")
    if not list(table.table("rules")):
        raise table.error("rules", "is missing; this file has no [rules.ID] table")
    is_built_in = table.file.parent == built_in_folder()
    return _read_rules(table, Origin.BUILT_IN if is_built_in else Origin.FILE)


def _read_rules(file: Table, origin: Origin) -> list[Rule]:
    tables = file.table("rules")
    return [_read_rule(name, tables.table(name), origin) for name in tables]


def _read_rule(name: str, table: Table, origin: Origin) -> Rule:
    """Read one `[rules.ID]` table: the keys that all rules have, and those of its kind."""
    if "kind" not in table and (misspelled := likeliest_spelling("kind", table)):
        raise table.error(misspelled, "unknown key", "Did you mean 'kind'?")
    kind = table.choice("kind", KINDS)
    example = []
    for file in table.tables("example"):
        file.allow("path", "before", "after")
        before = file.get("before", str)
        example.append(ExampleFile(file.get("path", str), before, file.get("after", str, before)))
    summary, why = table.get("summary", str, ""), table.get("why", str, "").strip()
    options = KINDS[kind].read_options(table)
    includes = _checked_header_names(table.strings("add-include"), f"{table.file}: add-include")
    return Rule(
        id=name,
        kind=kind,
        options=options,
        origin=origin,
        summary=summary,
        why=why,
        example=tuple(example),
        includes=includes,
    )


def _checked_header_names(names: Sequence[str], named_by: str) -> tuple[str, ...]:
    """Return the names of headers, or raise UserError for one that `#include` cannot take."""
    for name in names:
        if not re.fullmatch(r'<[^<>"\n]+>|"[^<>"\n]+"|[^<>"\n]+', name):
            raise UserError(f"{named_by}: '{name}' is no header", 'Write a.h, "a.h" or <a.h>.')
    return tuple(names)


def _command_line_rules(flags: Flags) -> list[Rule]:
    """Make one rule for each kind that the command line's options ask for."""
    if flags.are_plain:  # as in the hook, which is so spared importing every kind
        return []
    return [
        Rule(name, name, options, Origin.COMMAND_LINE, f"The command line's {name} options.")
        for name, kind in KINDS.items()
        if (options := kind.from_flags(flags))
    ]


def _selected_rules(rules: list[Rule], flags: Flags, table: Table) -> list[Rule]:
    """Keep the rules that `select` and `ignore` leave. The command line's win over the file's."""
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


def _configured_formatter(table: Table, root: Path) -> str | None:
    """Give the clang-format that the settings name, if any. It must lie outside the project.

    A checkout must not get to run its own code just because someone ran a rename in it.
    """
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
