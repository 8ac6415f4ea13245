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
    changes = _CastChanges(project, rule, list(_functors_to_specialize(project, rule, candidates)))
    paths = dict.fromkeys([*changes.defining_paths, *routed_paths])
    # Routing comes first, since it shows which selectors are needed.
    routed = {path: changes.route_casts_in(path) for path in paths}
    specialized = {path: changes.specializations_in(path) for path in paths}
    for path in paths:
        yield from changes.with_includes(path, [*specialized[path], *routed[path]])


def _functors_to_specialize(
    project: Project, rule: CastFunctor, paths: Sequence[str]
) -> Iterator[Functor]:
    for path in paths:
        for functor in functors_in(project.source(path), with_functions=rule.has_functions):
            # A rule that is made from a log is limited to the functors that the log names.
            is_wanted = rule.only is None or functor.name in rule.only
            if is_wanted and not functor.source.is_exempt(functor.item.start):
                yield functor


class _CastChanges:
    """One rule's changes to some cast functors, and to the casts that are to go through them."""

    def __init__(self, project: Project, rule: CastFunctor, functors: Sequence[Functor]) -> None:
        """Work out which specializations each functor gets, and which selector calls it."""
        self._project, self._functors = project, functors
        self._specializer = Specializer(project, rule)
        self._includer = cache(lambda path: Includer(TranslationUnit(project, path)))
        self._specializations = {
            functor: self._specializer.specialize(functor, self._includer(functor.source.path))
            for functor in functors
        }
        self._selectors = {
            functor: selector
            for functor, pairs in self._specializations.items()
            if (selector := _selector_for(project, functor, pairs))
        }
        self._needing_new_selector: set[Functor] = set()
        self._groups = Groups()  # of files that must all change, or none
        self.defining_paths = [f.source.path for f in functors if project.in_scope(f.source.path)]

    def route_casts_in(self, path: str) -> list[Finding]:
        """Route a file's generic casts through its own functors, or else through the nearest."""
        includer = self._includer(path)
        own = [functor for functor in self._functors if functor.source.path == path]
        usable = own or nearest_first(self._functors, includer.unit)
        selectors = {f: self._selectors[f] for f in usable if f in self._selectors}
        findings = []
        for finding, functor in route_casts(includer, selectors, {f.item for f in own}):
            findings.append(finding)
            if functor and self._project.can_edit(path) and selectors[functor].is_new:
                # This file needs the selector that the functor's file gets.
                self._needing_new_selector.add(functor)
                self._groups.join(path, functor.source.path)
        return findings

    def specializations_in(self, path: str) -> list[Finding]:
        """Give the new specializations and selectors of a file's functors, the last one's first."""
        findings: list[Finding] = []
        for functor, pairs in self._specializations.items():
            if functor.source.path == path and path in self.defining_paths:
                selector = self._selectors.get(functor)
                end_of_old_selector = selector.end if selector and not selector.is_new else None
                added = self._specializer.findings(
                    functor,
                    pairs,
                    self._includer(path),
                    end_of_old_selector,
                    with_selector=functor in self._needing_new_selector,
                )
                findings = [*pairs.warnings, *added, *findings]
        return findings

    def with_includes(self, path: str, findings: Sequence[Finding]) -> Iterator[Finding]:
        """Yield a file's findings and the includes that they need, or why it cannot be edited."""
        findings = [*findings, *self._includer(path).findings()]
        change = next((found for found in findings if found.severity is Severity.CHANGE), None)
        if change and not self._project.can_edit(path):
            yield self._project.obstruction(path, change.edits[0].start)
        else:
            group = self._groups.leader(path)
            yield from (finding._replace(group=group) for finding in dict.fromkeys(findings))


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
