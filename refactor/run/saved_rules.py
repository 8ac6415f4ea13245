"""Writes the command line's rules into the text of `pdrefactor.toml`."""

import codecs
import itertools
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from refactor.codes import FindingCode
from refactor.errors import UserError
from refactor.model.includes import includes_in
from refactor.model.snapshot import Snapshot
from refactor.plan import Attention, Draft, Edit, Finding, Place, Plan, Proof, Severity
from refactor.rewrites import KINDS
from refactor.rewrites.shared.patterns import Renamer
from refactor.run.settings_loader import read_settings
from refactor.settings.packs import DEFAULT_PACK, default_header_folders
from refactor.settings.project import SETTINGS_FILE, Settings
from refactor.settings.rules import Flags, Origin, Rule

_RULE = "save"


def save_rules(plan: Plan, settings: Settings, project: Snapshot) -> None:
    """Add to the plan an edit that writes the command line's rules into the settings file.

    Nothing is added if the file holds them already.
    """
    given = (rule for rule in settings.rules if rule.origin is Origin.COMMAND_LINE)
    # A kind of rule that cannot be saved gives no keys.
    rules = [rule for rule in given if KINDS[rule.kind].as_rule_file_keys(rule.options)]
    if not rules:
        advice = "Give --rename or an option that retires a macro; list rule files under packs."
        raise UserError("--save found no rule on the command line", advice)
    if error := _error_if_next_run_changes_more(plan, settings, rules):
        plan.findings.append(error)
        return
    old = settings.file.read_bytes() if settings.file else b""
    document = tomlkit.parse(old.decode("utf-8-sig") if old else "format-version = 1\n")
    before = document.unwrap()
    # A file with rules of its own has no default pack, so one that is in use must now be named.
    if not before.get("rules") and "packs" not in before and _uses_default_pack(before, project):
        document["packs"] = [DEFAULT_PACK]
    for rule in rules:
        _add_rule_unless_present(document, rule)
    _add_excluded_and_outside_paths(document, settings)
    if document.unwrap() != before:
        _plan_new_settings(plan, old, _as_bytes_like(old, document, settings))


def _error_if_next_run_changes_more(
    plan: Plan, settings: Settings, rules: Sequence[Rule]
) -> Finding | None:
    """Refuse to save rules, such as a swap, whose result the hook would change again."""
    names = [
        name for rule in rules for name in KINDS[rule.kind].changed_by_second_run(rule.options)
    ]
    names = names or _new_names_that_saved_rules_rename(plan, settings)
    if not names:
        return None
    message = f"cannot save these rules: the next run would change {', '.join(names)} again"
    advice = "Run this once, without --save."
    return Finding(Severity.ERROR, message, advice=advice, code=FindingCode.CANNOT_SAVE, rule=_RULE)


def _add_excluded_and_outside_paths(document: tomlkit.TOMLDocument, settings: Settings) -> None:
    """Save --exclude and -I, or the hook would change what this run left out.

    A folder outside the project is not saved, since it is one machine's own.
    """
    root, folders = settings.root, [Path(name).resolve() for name in settings.flags.include]
    inside = [folder.relative_to(root).as_posix() for folder in folders if root in folder.parents]
    for key, values in (("exclude", settings.flags.exclude), ("include", inside)):
        for value in values:
            if value not in document.get(key, ()):
                document.setdefault(key, []).append(value)


def _as_bytes_like(old: bytes, document: tomlkit.TOMLDocument, settings: Settings) -> bytes:
    """Write the new settings with the line endings and the byte-order mark of the `old` file."""
    text = tomlkit.dumps(document)
    if tomllib.loads(text) != document.unwrap():  # tomlkit can misplace a table among dotted keys
        advice = "Write each rule there as a [rules.ID] table, and run again."
        raise UserError(f"--save cannot add to {settings.file} as it is laid out", advice)
    if b"\r\n" in old:
        text = re.sub(r"\r?\n", "\r\n", text)
    return text.encode("utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8")


def _plan_new_settings(plan: Plan, old: bytes, new: bytes) -> None:
    """Add the change of the settings file, from the text `old` to `new`, to the plan."""
    # The edit replaces all from the first byte that differs, so the finding points there.
    start = next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(old))
    # No compiler reads this file, so the edit changes no token.
    edit = Edit(SETTINGS_FILE, start, len(old), new[start:], Proof.SAME_TOKENS)
    plan.drafts = plan.drafts | {SETTINGS_FILE: Draft(old, old).edited([edit], _RULE)}
    change = Finding(
        Severity.CHANGE,
        "record the command line's rules",
        Place.of_line(SETTINGS_FILE, old.count(b"\n", 0, start) + 1),
        edits=(edit,),
        group=_RULE,
        attention=Attention.INSERTED,
        rule=_RULE,
        code=FindingCode.RULES_SAVED,
    )
    plan.findings.append(change)


def _new_names_that_saved_rules_rename(plan: Plan, settings: Settings) -> list[str]:
    """List the names that the command line brings in, and that a saved rename takes away."""
    given = {rule.id for rule in settings.rules if rule.origin is Origin.COMMAND_LINE}
    new_names = {f.renames[1] for f in plan.findings if f.renames and f.rule in given}
    # The command line's rules take the place of the configured ones, so those are read anew.
    configured = read_settings(settings.root, Flags()).rules if settings.file else ()
    saved = (rule for rule in configured if rule.origin is Origin.FILE and rule.kind == "rename")
    renamers = [Renamer(rule.options.patterns) for rule in saved]
    return sorted(name for name in new_names if any(renamer(name) != name for renamer in renamers))


def _uses_default_pack(keys: Mapping[str, Any], project: Snapshot) -> bool:
    """Whether a project has a use for the default pack.

    It has if its settings (`keys`) refer to rules, or its code includes a header from one of the
    folders that the pack is about.
    """
    folders = default_header_folders()
    sources = map(project.source, project.search(folders, project.code_paths))
    return any(keys.get(key) for key in ("select", "ignore", "extend")) or any(
        include.name.startswith(tuple(folders)) for s in sources for include in includes_in(s)
    )


def _add_rule_unless_present(document: tomlkit.TOMLDocument, rule: Rule) -> None:
    """Add a rule to the settings under a free id, unless they have its like already."""
    keys: dict[str, Any] = {"kind": rule.kind}
    keys |= {
        key: value
        for key, value in KINDS[rule.kind].as_rule_file_keys(rule.options).items()
        if value
    }
    keys |= {"add-include": list(rule.includes)} if rule.includes else {}
    known = document.unwrap().get("rules", {})
    if keys in known.values():
        return
    names = (f"{rule.kind}-{number}" for number in itertools.count(1))
    name = next(name for name in names if name not in known)
    # A `select` list runs only the rules that it names.
    if selected := document.get("select"):
        selected.append(name)
    tables = document.setdefault("rules", tomlkit.table(is_super_table=True))
    table = tomlkit.inline_table() if isinstance(tables, InlineTable) else tomlkit.table()
    table.update(keys)
    tables[name] = table
