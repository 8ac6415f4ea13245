"""Puts the parts together for each file: its includes, specializations and routed casts."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import cache

from refactor.model.project import Project
from refactor.model.translation_unit import TranslationUnit
from refactor.plan import Finding, Severity
from refactor.rewrites.kernels.casts.functors import Functor, functors_in
from refactor.rewrites.kernels.casts.generic_casts import Selector, route_casts
from refactor.rewrites.kernels.casts.options import CastFunctor
from refactor.rewrites.kernels.casts.specializer import Specializations, Specializer
from refactor.rewrites.shared.groups import Groups
from refactor.rewrites.shared.includer import Includer
from refactor.syntax.cpp.declarations import class_head
from refactor.syntax.cpp.outline import outline
from refactor.syntax.languages import is_header


def find_changes(
    project: Project, rule: CastFunctor, candidates: Sequence[str], routed_paths: Sequence[str]
) -> Iterator[Finding]:
    """Specialize each cast functor in `candidates`, and route generic casts through them.

    Casts are routed in the functors' own files and in `routed_paths`. They go through a functor's
    selector: a template that calls it for the specialized types, and hands other values back.
    """
    specializer = Specializer(project, rule)
    functors = [
        functor
        for path in candidates
        for functor in functors_in(project.source(path), with_functions=rule.has_functions)
        if not functor.source.is_exempt(functor.item.start)
        # A rule that is made from a log is limited to the functors that the log names.
        and (rule.only is None or functor.name in rule.only)
    ]
    includer = cache(lambda path: Includer(TranslationUnit(project, path)))
    specializations = {f: specializer.specialize(f, includer(f.source.path)) for f in functors}
    selectors = {
        f: chosen
        for f, pairs in specializations.items()
        if (chosen := _selector_for(project, f, pairs))
    }
    defining = [f.source.path for f in functors if project.in_scope(f.source.path)]
    findings: dict[str, list[Finding]] = {path: [] for path in [*defining, *routed_paths]}
    with_new_selector: set[Functor] = set()
    groups = Groups()
    for path in findings:
        here = [functor for functor in functors if functor.source.path == path]
        nearest = here or nearest_first(functors, includer(path).unit)
        for finding, functor in route_casts(
            includer(path),
            {f: selectors[f] for f in nearest if f in selectors},
            {functor.item for functor in here},
        ):
            findings[path].append(finding)
            if functor and project.can_edit(path) and selectors[functor].is_new:
                # This file needs the selector that the functor's file gets: both change or neither.
                with_new_selector.add(functor)
                groups.join(path, functor.source.path)
    for functor, pairs in specializations.items():
        if (path := functor.source.path) in defining:
            selector = selectors.get(functor)
            end = selector.end if selector and not selector.is_new else None
            added = specializer.findings(
                functor, pairs, includer(path), end, with_selector=functor in with_new_selector
            )
            # The specializations are listed before the casts that use them.
            findings[path][:0] = [*pairs.warnings, *added]
    for path, found in findings.items():
        found += includer(path).findings()
        changes = [finding for finding in found if finding.severity is Severity.CHANGE]
        if changes and not project.can_edit(path):
            yield project.obstruction(path, changes[0].edits[0].start)
        else:
            yield from (
                finding._replace(group=groups.leader(path)) for finding in dict.fromkeys(found)
            )


def _selector_for(project: Project, functor: Functor, pairs: Specializations) -> Selector | None:
    """Find or place the template that calls a functor for the specialized types only.

    Give None if the functor can have none: it needs an `operator()`, two template parameters and at
    least one of the rule's pairs of types.
    """
    heads = ((class_head(item.tokens), item) for item in outline(functor.source))
    if ends := [item.end for head, item in heads if head and head.name == (functor.selector_name,)]:
        return Selector(max(ends), is_new=False, is_available=True)
    if (
        functor.has_call_operator
        and len(functor.parameters) > 1
        and (pairs.missing or pairs.present)
    ):
        return Selector(pairs.end, is_new=True, is_available=project.can_edit(functor.source.path))
    return None


def nearest_first(functors: Sequence[Functor], unit: TranslationUnit) -> list[Functor]:
    """Order the functors in headers: those that a unit includes first, then by nearest folder."""

    def distance(functor: Functor) -> tuple[bool, int]:
        shared = posixpath.commonpath([functor.source.path, unit.source.path])
        return functor.source not in unit.sources, -len(shared)

    return sorted((f for f in functors if is_header(f.source.path)), key=distance)
