"""Refuses an option that would do nothing in a run, since its user expects something of it."""

import os
from pathlib import Path

from refactor.errors import UserError
from refactor.model.snapshot import Snapshot
from refactor.settings.globs import glob_matcher
from refactor.settings.project import Settings
from refactor.settings.rules import Origin, Rule

# Each option with the kinds of rule that read it, and an option that gives one.
_READERS = {
    "keep_alias": (("rename",), "--rename"),
    "deprecate": (("rename",), "--rename"),
    "alias_header": (("rename",), "--rename"),
    "allow_collision": (("rename",), "--rename"),
    "all_strings": (("rename",), "--rename"),
    "keep_definitions": (("retire",), "--inline or its like"),
    "allow_side_effects": (("rename", "retire", "pattern"), "--rewrite"),
}


def refuse_idle_options(settings: Settings, project: Snapshot) -> None:
    """Raise UserError for an option such as `--deprecate` that no rule of this run reads."""
    flags = settings.flags

    def may_apply(rule: Rule) -> bool:
        """Whether a rule counts as one that may change this project.

        The default pack is active in every project that has no settings, and fits few. So its rules
        count only if a trigger is found, or if the run sees just some of the files.
        """
        is_chosen = (
            rule.origin is not Origin.BUILT_IN or settings.file or flags.select or flags.rules
        )
        return bool(is_chosen) or not project.is_whole or any(project.search(rule.options.triggers))

    _refuse_misplaced_excludes(settings)
    for name, (kinds, rule_option) in _READERS.items():
        readers = (rule for rule in settings.rules if rule.kind in kinds)
        if getattr(flags, name) and not any(map(may_apply, readers)):
            option = f"--{name.replace('_', '-')}"
            raise UserError(
                f"{option} has no rule to act on", f"Add {rule_option}, or leave {option} out."
            )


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
