"""Gives every guarded header one style of include guard."""

from collections.abc import Iterable

from refactor.model.project import Project
from refactor.plan import Finding
from refactor.rewrites.guards.options import (
    Guards,
    as_rule_file_keys,
    describe,
    from_flags,
    read_options,
)
from refactor.rewrites.kind import RuleKind
from refactor.settings.rules import Origin


def _find(project: Project, rule: Guards, _: Origin) -> Iterable[Finding]:
    """Yield the changes that give the headers the rule's style of include guard."""
    from refactor.rewrites.guards.changes import find_changes

    return find_changes(project, rule)


KIND = RuleKind(
    read_options,
    _find,
    from_flags,
    describe=describe,
    as_rule_file_keys=as_rule_file_keys,
)
