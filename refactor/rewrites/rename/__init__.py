"""Renames macros everywhere: collect every occurrence, look for reasons to refuse, then edit.

An occurrence's disposition is what the rename does with it. A stand-in is a definition for the
builds that lack someone else's.
"""

from collections.abc import Iterable

from refactor.model.project import Project
from refactor.plan import Finding
from refactor.rewrites.kind import RuleKind
from refactor.rewrites.rename.options import (
    Rename,
    as_rule_file_keys,
    describe,
    from_flags,
    read_options,
    with_flags,
)
from refactor.rewrites.shared.patterns import names_renamed_again
from refactor.settings.rules import Origin


def _find(project: Project, rule: Rename, origin: Origin) -> list[Finding]:
    """Give a rename's findings. A saved rule needs a trigger in a file in PATH."""
    findings: list[Finding] = []
    # A saved rule matches nothing on most days. One just written should say so.
    is_new = origin is Origin.COMMAND_LINE or (origin is Origin.FILE and project.is_whole)
    if is_new or any(project.search(rule.triggers, project.scope)):
        from refactor.rewrites.rename.analysis import find_all

        findings += find_all(project, rule)
    if is_new:
        from refactor.rewrites.rename.unmatched import find_unmatched

        findings += find_unmatched(project, rule, findings, is_from_rule_file=origin is Origin.FILE)
    return findings


def _changed_by_second_run(rule: Rename) -> Iterable[str]:
    """Yield the old names that a second run would change again, as in a swap or a chain."""
    return names_renamed_again(rule.patterns)


KIND = RuleKind(
    read_options=read_options,
    find=_find,
    from_flags=from_flags,
    with_flags=with_flags,
    describe=describe,
    as_rule_file_keys=as_rule_file_keys,
    changed_by_second_run=_changed_by_second_run,
)
