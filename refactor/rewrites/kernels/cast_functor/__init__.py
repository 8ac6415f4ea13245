"""Specializes generic cast functors, and sends bare generic casts through them."""

from collections.abc import Iterable

from refactor.model.project import Project
from refactor.plan import Finding
from refactor.rewrites.kernels.cast_functor.options import CastFunctor, read_options
from refactor.rewrites.kind import RuleKind
from refactor.settings.rules import Origin


def _find(project: Project, rule: CastFunctor, _: Origin) -> Iterable[Finding]:
    if not any(project.search(rule.triggers, project.scope)):
        return ()
    from refactor.rewrites.kernels.cast_functor.candidates import find

    return find(project, rule)


KIND = RuleKind("cast-functor", read_options, _find, mends_builds=True)
