"""Refuses an option that would do nothing in a run, since its user expects something of it."""

import os
from pathlib import Path
from typing import NoReturn

from refactor.errors import UserError
from refactor.model.snapshot import Snapshot
from refactor.rewrites import KINDS
from refactor.settings.globs import glob_matcher
from refactor.settings.packs import default_header_folders
from refactor.settings.project import Settings
from refactor.settings.rules import Flags, Origin, Rule

# Each option with the kinds of rule that read it, and an option that gives one.
_READERS = {
    "keep_alias": (("rename",), "--rename"),
    "deprecate": (("rename",), "--rename"),
    "alias_header": (("rename",), "--rename"),
    "allow_collision": (("rename",), "--rename"),
    "all_strings": (("rename",), "--rename"),
    "keep_definitions": (("retire",), "--inline or its like"),
    "allow_side_effects": (("rename", "retire", "pattern"), "--rewrite"),
    "add_include": (tuple(KINDS), "--rewrite or another rule"),
    "include": (tuple(KINDS), "--rename or another rule"),
}


def refuse_idle_options(settings: Settings, project: Snapshot) -> None:
    """Raise UserError for an option such as `--deprecate` that no rule of this run reads."""
    flags = settings.flags

    def may_apply(rule: Rule) -> bool:
        """Whether a rule counts as one that may change this project.

        The default pack is active in every project that has no settings, and fits few. So its rules
        count only if the code has a sign of them, or if the run sees just some of the files.
        """
        is_chosen = (
            rule.origin is not Origin.BUILT_IN or settings.file or flags.select or flags.rules
        )
        if is_chosen or not project.is_whole:
            return True
        signs = getattr(rule.options, "triggers", None) or default_header_folders()
        return any(project.search(signs))

    _refuse_misplaced_excludes(settings)
    for name, (kinds, rule_option) in _READERS.items():
        readers = (rule for rule in settings.rules if rule.kind in kinds)
        if getattr(flags, name) and not any(map(may_apply, readers)):
            _refuse("-I" if name == "include" else f"--{name.replace('_', '-')}", rule_option)
    if all(rule.origin is Origin.COMMAND_LINE for rule in settings.rules):
        _refuse_options_for_other_changes(flags)


def _refuse_options_for_other_changes(flags: Flags) -> None:
    """Raise UserError for an option that the command line's kind of rule reads only at times."""
    has_call_shape = any("(" in pattern for pattern in flags.rename)
    writes_text = has_call_shape or flags.rewrite or flags.replace or flags.inline
    if flags.allow_side_effects and not writes_text:
        _refuse("--allow-side-effects", "--rewrite")
    retires = flags.always_defined or flags.never_defined or flags.replace or flags.inline
    if flags.keep_definitions and not retires:
        _refuse("--keep-definitions", "--inline or its like")


def _refuse(option: str, rule_option: str) -> NoReturn:
    raise UserError(f"{option} has no rule to act on", f"Add {rule_option}, or leave {option} out.")


def _refuse_misplaced_excludes(settings: Settings) -> None:
    """Raise UserError if an `--exclude` is a path from the current folder, and so would miss it."""
    for glob in settings.flags.exclude:
        path = Path(os.path.abspath(glob))
        if settings.root not in path.parents or not os.path.exists(path):
            continue
        inside = path.relative_to(settings.root).as_posix()
        if not glob_matcher([glob])(f"{inside}/" if path.is_dir() else inside):
            cause = f"--exclude {glob} does not match {inside}: it counts from the project's root"
            raise UserError(cause, f"Write --exclude /{inside}")
