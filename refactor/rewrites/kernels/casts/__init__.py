"""Specializes generic cast functors, and sends bare generic casts through them."""

from collections.abc import Iterable

from refactor.model.project import Project
from refactor.plan import Finding
from refactor.rewrites.kernels.casts.conversions.options import number_types_in
from refactor.rewrites.kernels.casts.options import CastFunctor, read_options
from refactor.rewrites.kind import RuleKind
from refactor.settings.rules import Origin


def _find(project: Project, rule: CastFunctor, _: Origin) -> Iterable[Finding]:
    """Yield the rule's changes to casts and functors, if a file in PATH has one of its triggers."""
    if not any(project.search(rule.triggers, project.scope)):
        return ()
    from refactor.rewrites.kernels.casts.candidates import find

    return find(project, rule)


def _has_errors(log: str) -> bool:
    """Whether a build's log has any compile error."""
    from refactor.syntax.logs.compiler import compile_errors

    return bool(compile_errors(log))


KIND = RuleKind(
    read_options,
    _find,
    mends_log=_has_errors,
    with_rules=lambda rule, rules: rule._replace(added_types=number_types_in(rules)),
)
