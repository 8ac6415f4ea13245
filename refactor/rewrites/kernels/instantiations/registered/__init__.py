"""Adds the explicit instantiations that registered kernels lack."""

from collections.abc import Iterable

from refactor.codes import FindingCode
from refactor.model.project import Project
from refactor.plan import Finding, Severity
from refactor.rewrites.kernels.instantiations.registered.options import Instantiate, read_options
from refactor.rewrites.kind import RuleKind
from refactor.settings.rules import Origin


def _find(project: Project, rule: Instantiate, origin: Origin) -> Iterable[Finding]:
    """Yield the instantiations that registered kernels lack, or a warning for a misspelt rule."""
    if origin is Origin.FILE and project.is_whole and not any(project.search(rule.register)):
        message = f"the `register` macro {' or '.join(rule.register)} exists nowhere"
        advice = "Check its spelling. Without such a macro, use --build-log."
        return [Finding(Severity.WARNING, message, advice=advice, code=FindingCode.NO_MATCH)]
    if not any(project.search(rule.triggers, project.scope)):
        return ()
    from refactor.rewrites.kernels.instantiations.registered.candidates import find

    return find(project, rule)


KIND = RuleKind(read_options, _find, mends_log=lambda _: True)
