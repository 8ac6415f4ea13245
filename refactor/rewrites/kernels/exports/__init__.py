"""Marks the declarations that a linker could not find as exported."""

from collections.abc import Iterable

from refactor.model.project import Project
from refactor.plan import Finding
from refactor.rewrites.kernels.exports.options import Export, read_options, with_flags
from refactor.rewrites.kind import RuleKind
from refactor.settings.rules import Origin


def _find(project: Project, rule: Export, origin: Origin) -> Iterable[Finding]:
    """Export the log's symbols, unless this is a pack's rule whose macro the project lacks."""
    if not rule.symbols:
        return ()
    is_used = any(project.search([rule.macro]))
    # `has_own_log` is False if the symbols come from --build-log and not from --link-errors. This
    # rule then acts only if the project has its macro. If not, the build log's rule handles them.
    if not (rule.has_own_log or is_used):
        return ()
    from refactor.rewrites.kernels.exports.link_errors import find

    # A pack's macro is not written into a project that has never heard of it.
    has_header = bool(rule.header) and any(
        [*project.includes.files_named(rule.header), *project.search([rule.header])]
    )
    return find(project, rule, has_macro=is_used or has_header or origin is not Origin.BUILT_IN)


KIND = RuleKind(
    read_options,
    _find,
    with_flags=with_flags,
    needed_by=("link_errors",),
    mends_log=lambda _: True,
)
