"""Marks the declarations that a linker could not find as exported."""

from collections.abc import Iterable

from refactor.model.project import Project
from refactor.plan import Finding
from refactor.rewrites.kernels.export.options import Export, read_options, with_flags
from refactor.rewrites.kind import RuleKind
from refactor.settings.rules import Origin


def _find(project: Project, rule: Export, _: Origin) -> Iterable[Finding]:
    if not rule.symbols or not (rule.is_complete or any(project.search([rule.macro]))):
        return ()
    from refactor.rewrites.kernels.export.marking import find

    return find(project, rule)


KIND = RuleKind(
    "export",
    read_options,
    _find,
    with_flags=with_flags,
    needed_by=("link_errors",),
    mends_builds=True,
)
