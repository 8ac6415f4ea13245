"""Turns a DLL's name into a list of candidates, in the code, the build and the loader at once."""

from collections.abc import Iterable

from refactor.model.project import Project
from refactor.plan import Finding
from refactor.rewrites.kernels.dll_fallback.options import DllFallback, read_options
from refactor.rewrites.kind import RuleKind
from refactor.settings.rules import Origin


def _find(project: Project, rule: DllFallback, _: Origin) -> Iterable[Finding]:
    """Yield the changes of the DLL fallback, if a file in PATH has one of its version macros."""
    if not any(project.search(rule.triggers, project.scope)):
        return ()
    from refactor.rewrites.kernels.dll_fallback.changes import find

    return find(project, rule)


KIND = RuleKind(read_options, _find)
