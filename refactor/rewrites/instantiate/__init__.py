"""Adds the explicit instantiations that registered kernels lack."""

from collections.abc import Iterator

from refactor.includes import IncludeGraph
from refactor.plan import Finding
from refactor.project import Project
from refactor.rewrites.instantiate.registrations import read_registration
from refactor.rewrites.instantiate.statements import INSTANTIATION, exports_template
from refactor.rewrites.unit import Unit
from refactor.settings.rules import Instantiate
from refactor.syntax.tokens import encode

_FEW_FILES = 20  # past this, one search of the project is quicker than a look at each


def find(project: Project, rule: Instantiate) -> Iterator[Finding]:
    graph = IncludeGraph(project)
    scope = project.cpp_scope
    is_glance_enough = len(scope) <= _FEW_FILES and not project.files.is_whole
    if is_glance_enough and not any(_may_take_part(graph, path, rule) for path in scope):
        return
    from refactor.rewrites.instantiate.additions import find_additions

    yield from find_additions(graph, rule)


def _may_take_part(graph: IncludeGraph, path: str, rule: Instantiate) -> bool:
    """Look at the file and the headers that declare its kernels, which keeps the hook quick."""

    def has_sign(data: bytes) -> bool:
        return exports_template(data, rule.export) or bool(INSTANTIATION.search(data))

    if has_sign(graph.project.read(path)):
        return True
    items = Unit(graph, path).items(keep=rule.register)
    for name in {found.kernel[-1] for item in items if (found := read_registration(item, rule))}:
        headers = (header for header in graph.reach(path) if header.path != path)
        declaring = next((header for header in headers if encode(name) in header.data), None)
        if not declaring or has_sign(declaring.data):
            return True
    return False
