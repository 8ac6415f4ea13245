"""Decides whether a symbol's specialization is missing, and where it belongs."""

from collections.abc import Iterator, Sequence
from functools import cache

from refactor.codes import Code
from refactor.model.namespaces import Namespaces
from refactor.model.project import Project
from refactor.model.types import DataModel
from refactor.plan import Edit, Finding, Place, Severity
from refactor.rewrites.kernels.build_log.additions import BY_HAND, Additions
from refactor.rewrites.kernels.build_log.arguments import Likeness, SourceNames
from refactor.rewrites.kernels.build_log.exports import Exporter
from refactor.rewrites.kernels.build_log.matching import Matcher, Sibling
from refactor.rewrites.kernels.build_log.sites import (
    at_the_end,
    beside,
    in_hidden_namespace,
    lists_to_extend,
)
from refactor.rewrites.kernels.build_log.templates import (
    Entry,
    Templates,
    word_of,
)
from refactor.rewrites.kernels.build_log.writing import TemplateDefinition
from refactor.rewrites.left import Left
from refactor.syntax.cpp.signatures import words
from refactor.syntax.languages import is_header
from refactor.syntax.logs.symbols import Symbol
from refactor.syntax.preprocessor.conditions import spelled
from refactor.syntax.preprocessor.logic import beyond, possible
from refactor.syntax.preprocessor.tokens import encode, words_of


class AlreadyInstantiated(Left):
    pass


class Instantiator:
    def __init__(
        self, project: Project, symbols: Sequence[Symbol], model: DataModel, exporter: Exporter
    ) -> None:
        built = {word for symbol in symbols for word in words_of(symbol.text)}
        self._project, self._exporter = project, exporter
        self._unit = cache(lambda path: SourceNames(exporter.chooser.unit(path), model, built))
        self._templates = Templates(
            project, self._unit, {word_of(s.template) for s in symbols if s.template}
        )
        self._namespaces = Namespaces(project)
        self._notes: dict[Finding, None] = {}
        self._additions = Additions(project, self._templates, exporter)

    def instantiate(self, symbol: Symbol) -> None:
        """May raise Left."""
        matcher = Matcher(symbol, self._namespaces)
        entries = self._templates.near(symbol)
        matcher.learn_defaults(entries)
        self._refuse_if_specialized(list(filter(matcher.is_specialized_by, entries)))
        definitions = [
            TemplateDefinition(entry, bindings)
            for entry in entries
            if (bindings := matcher.bindings(entry)) is not None
        ]
        made = filter(
            None, map(matcher.match, self._additions.entries.mentioning([symbol.template or ""]))
        )
        if any(m.likeness >= Likeness.SAME and _sees(m.entry, definitions) for m in made):
            return None
        matches = list(filter(None, map(matcher.match, entries)))
        siblings = [
            m for m in matches if not m.entry.signature.is_extern and _sees(m.entry, definitions)
        ]
        existing = sorted((m for m in siblings if m.likeness), key=lambda m: -m.likeness)
        if any(self._is_new(m.entry) for m in existing if m.likeness >= Likeness.SAME):
            return None  # a rule of the project's has seen to it
        if not siblings:
            declared = [match for match in matches if match.likeness >= Likeness.SAME]
            return self._add_first(matcher, definitions, declared)
        if existing and self._export_like(existing[0], siblings):
            return None
        reasons = [self._exists(existing[0])] if existing else []
        groups, added = lists_to_extend(siblings), list[Entry]()
        for group in groups:
            try:
                self._additions.add(matcher, beside(group[0].entry), definitions, group)
                added.append(group[0].entry)
            except Left as reason:
                reasons.append(reason)
        if not added:
            raise reasons[0]
        self._note_condition(added, definitions)
        return None

    def _export_like(self, existing: Sibling, siblings: Sequence[Sibling]) -> bool:
        """Give an instantiation that lacks it the export macro that its siblings have."""
        heads = [m.entry.signature.head for m in (existing, *siblings) if not m.entry.calls]
        entry, find = existing.entry, self._exporter.marks.among
        source, head = entry.scope.unit.source, entry.signature.head
        if existing.likeness < Likeness.SAME or entry.calls or not head or find(head):
            return False
        if not (mark := next(filter(None, map(find, heads)), None)):
            return False
        start = entry.signature.path[0].token.start if entry.signature.is_class else head[0].start
        if not self._project.can_edit(source.path) or source.is_exempt(start):
            return False
        self._exporter.findings[source.path, start] = Finding(
            Severity.CHANGE,
            f"export {entry.signature.names[-1]}",
            self._place(entry),
            edits=(Edit(source.path, start, start, encode(f"{mark.text} ")),),
            code=Code.EXPORTED,
        )
        return True

    def _refuse_if_specialized(self, specializations: Sequence[Entry]) -> None:
        places = list(map(self._place, specializations))
        if any(entry.signature.has_body for entry in specializations):
            advice = "Check that this file is built and linked."
            raise AlreadyInstantiated("it has a specialization of its own", advice, places=places)
        if specializations:
            raise Left(
                "its specialization is declared, but never defined", "Define it.", places=places
            )

    def _note_condition(
        self, siblings: Sequence[Entry], definitions: Sequence[TemplateDefinition]
    ) -> None:
        """The log does not say whether the build meets an `#if` that only the siblings have."""
        known = definitions[0].entry.condition if definitions else ()
        conditions = [beyond(sibling.condition, known) for sibling in siblings]
        if not possible(known, unless=conditions):
            return
        message = f"like its siblings, the new instantiation needs {spelled(conditions[0])}"
        advice = "If the build that failed does not meet that, move it out of the #if."
        place = self._place(siblings[0])
        self._notes[Finding(Severity.NOTE, message, place, advice, code=Code.LOG_READ)] = None

    def _is_new(self, entry: Entry) -> bool:
        return self._project.is_new(
            entry.scope.unit.source.path, entry.origin.start, entry.origin.end
        )

    def _place(self, entry: Entry) -> Place:
        return self._project.place(entry.scope.unit.source.path, entry.origin.start)

    def _exists(self, match: Sibling) -> Left:
        places, advice = [self._place(match.entry)], "Check that this file is built and linked."
        if match.likeness is Likeness.IN_DOUBT:
            return Left("this may instantiate it, under another name", BY_HAND, places=places)
        if condition := match.entry.condition:
            reason = f"it is already instantiated, where {spelled(condition)}"
            return AlreadyInstantiated(
                reason, "Check that the build meets that condition.", places=places
            )
        return AlreadyInstantiated("it is already instantiated", advice, places=places)

    def _add_first(
        self,
        matcher: Matcher,
        definitions: Sequence[TemplateDefinition],
        declared: Sequence[Sibling],
    ) -> None:
        """`declared` are its `extern template` declarations."""
        fitting = [d for d in definitions if "static" not in words(d.entry.signature.head)]
        if not (homes := [d.entry for d in fitting] or [match.entry for match in declared]):
            if definitions:
                raise Left("its template is static", "Remove `static` from its definition.")
            raise self._undefined(matcher.symbol)
        site = at_the_end(self._project, self._unit, homes, matcher.wanted.values())
        if not declared and any(map(self._namespaces.is_hidden, matcher.full_scope)):
            site = in_hidden_namespace(site, homes[0], matcher.full_scope, self._namespaces)
        if declared:
            namespace = declared[0].entry.origin.namespace
            site = site._replace(scope=site.scope._replace(namespace=namespace), opens=namespace)
        self._additions.add(matcher, site, fitting, [], declared)

    def _undefined(self, symbol: Symbol) -> Left:
        for entry in self._templates.near(symbol):
            if entry.signature.names[-1] == symbol.template:
                advice = "Define it, or this specialization of it."
                return Left(
                    "it is declared, but never defined", advice, places=[self._place(entry)]
                )
        places = self._exporter.chooser.places(self._exporter.chooser.declarations(symbol))
        return Left("it is declared, but never defined", "Write its definition.", places=places)

    def findings(self) -> Iterator[Finding]:
        yield from self._additions.findings()
        yield from self._notes


def _sees(entry: Entry, definitions: Sequence[TemplateDefinition]) -> bool:
    """An instantiation makes only the members whose definitions its unit has."""
    source, unit = entry.scope.unit.source, entry.scope.unit.translation_unit
    homes = [definition.entry.scope.unit.source for definition in definitions]
    return not homes or is_header(source.path) or any(home in unit.sources for home in homes)
