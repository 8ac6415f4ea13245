"""Decides whether the selected files take part, before the whole project is read."""

from collections.abc import Iterator

from refactor.model.project import Project
from refactor.model.translation_unit import TranslationUnit
from refactor.plan import Finding
from refactor.rewrites.kernels.instantiations.registered.options import Instantiate
from refactor.rewrites.kernels.instantiations.registered.registrations import read_registration
from refactor.rewrites.kernels.instantiations.registered.statements import (
    INSTANTIATION,
    exports_template,
)
from refactor.syntax.preprocessor.tokens import encode

_FEW_FILES = 20  # past this, one search of the project is quicker than a look at each


def find(project: Project, rule: Instantiate) -> Iterator[Finding]:
    """Find the rule's changes. With only a few files, first see whether any of them takes part."""
    scope = project.cpp_scope
    is_glance_enough = len(scope) <= _FEW_FILES and not project.is_whole
    if is_glance_enough and not any(_may_take_part(project, path, rule) for path in scope):
        return
    from refactor.rewrites.kernels.instantiations.registered.changes import find_changes

    yield from find_changes(project, rule)


def _may_take_part(project: Project, path: str, rule: Instantiate) -> bool:
    """Whether a file may export or instantiate a kernel, or register such a kernel.

    It looks only at the file and the headers that declare its kernels, which keeps the pre-commit
    hook quick.
    """

    def has_sign(data: bytes) -> bool:
        return exports_template(data, rule.export) or bool(INSTANTIATION.search(data))

    if has_sign(project.read(path)):
        return True
    items = TranslationUnit(project, path).items(keep=rule.register)
    for name in {found.kernel[-1] for item in items if (found := read_registration(item, rule))}:
        headers = (header for header in project.includes.reach(path) if header.path != path)
        declaring = next((header for header in headers if encode(name) in header.data), None)
        # With no declaration in sight, the kernel cannot be ruled out.
        if not declaring or has_sign(declaring.data):
            return True
    return False
