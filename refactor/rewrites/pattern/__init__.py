"""Replaces code, or a test in `#if`, by pattern."""

from collections.abc import Iterable

from refactor.model.project import Project
from refactor.plan import Finding
from refactor.rewrites.kind import RuleKind
from refactor.rewrites.pattern.options import (
    Patterns,
    as_rule_file_keys,
    changed_by_second_run,
    describe,
    from_flags,
    read_options,
    with_flags,
)
from refactor.settings.rules import Origin


def _find(project: Project, rule: Patterns, origin: Origin) -> Iterable[Finding]:
    """Yield the changes of one pattern. A saved rule needs a trigger in a file in PATH."""
    (rewrite,), is_new = rule.rewrites, origin is Origin.COMMAND_LINE
    if not is_new and not any(project.search(rule.triggers, project.scope)):
        return ()
    from refactor.rewrites.pattern.changes import find_changes

    return find_changes(
        project, rewrite, is_new=is_new, allows_side_effects=rule.allow_side_effects
    )


def _one_rule_per_pattern(_: Project, rule: Patterns) -> list[Patterns]:
    """Split a rule into one for each pattern, so that each sees the result of the one before."""
    return [rule._replace(rewrites=(rewrite,)) for rewrite in rule.rewrites]


KIND = RuleKind(
    read_options,
    _find,
    from_flags,
    with_flags,
    describe=describe,
    as_rule_file_keys=as_rule_file_keys,
    stages=_one_rule_per_pattern,
    changed_by_second_run=changed_by_second_run,
)
