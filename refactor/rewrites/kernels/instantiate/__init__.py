"""Adds the explicit instantiations that registered kernels lack."""

from collections.abc import Iterable

from refactor.model.project import Project
from refactor.plan import Finding
from refactor.rewrites.kernels.instantiate.options import Instantiate, read_options
from refactor.rewrites.kind import RuleKind
from refactor.settings.rules import Origin


def _find(project: Project, rule: Instantiate, _: Origin) -> Iterable[Finding]:
    if not any(project.search(rule.triggers, project.scope)):
        return ()
    from refactor.rewrites.kernels.instantiate.candidates import find

    return find(project, rule)


KIND = RuleKind("instantiate", read_options, _find)
