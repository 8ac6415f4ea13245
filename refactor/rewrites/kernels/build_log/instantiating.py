"""Decides whether a symbol's specialization is missing, and adds it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain

from refactor.codes import Code
from refactor.model.mentions import is_generated
from refactor.model.namespaces import Namespaces
from refactor.model.project import Project
from refactor.model.types import DataModel
from refactor.plan import Attention, Edit, Finding, Place, Severity
from refactor.rewrites.kernels.build_log.arguments import Likeness, Unit
from refactor.rewrites.kernels.build_log.drafting import Drafter
from refactor.rewrites.kernels.build_log.exports import Exporter
from refactor.rewrites.kernels.build_log.macro_calls import UNSET
from refactor.rewrites.kernels.build_log.matching import Match, Matcher
from refactor.rewrites.kernels.build_log.sites import (
    Site,
    at_the_end,
    beside,
    in_hidden_namespace,
    include_types,
    lists_to_extend,
)
from refactor.rewrites.kernels.build_log.templates import (
    Entries,
    Entry,
    MacroCall,
    Templates,
    word_of,
)
from refactor.rewrites.kernels.build_log.writing import TemplateDefinition
from refactor.rewrites.kernels.left import Left
from refactor.rewrites.shared.including import Includer
from refactor.syntax.cpp.signatures import words
from refactor.syntax.languages import is_header
from refactor.syntax.logs.symbols import Symbol
from refactor.syntax.preprocessor.conditions import spelled, under
from refactor.syntax.preprocessor.logic import beyond, possible
from refactor.syntax.preprocessor.tokens import Tokens, encode, words_of

_BY_HAND = "Instantiate it by hand."
_MOST_MODELS = 8


class AlreadyInstantiated(Left):
    pass


class Instantiator:
    def __init__(
        self, project: Project, symbols: Sequence[Symbol], model: DataModel, exporter: Exporter
    ) -> None:
        built = {word for symbol in symbols for word in words_of(symbol.text)}
        self._project, self._exporter = project, exporter
        self._unit = cache(lambda path: Unit(exporter.chooser.unit(path), model, built))
        self._includer = cache(lambda path: Includer(exporter.chooser.unit(path)))
        self._templates = Templates(
            project, self._unit, {word_of(s.template) for s in symbols if s.template}
        )
        self._namespaces = Namespaces(project)
        self._notes: dict[Finding, None] = {}
        self._added = Entries()
        self._texts: dict[Site, dict[str, str]] = defaultdict(dict)  # each with its symbol's name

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
        made = filter(None, map(matcher.match, self._added.mentioning([symbol.template or ""])))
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
                self._add(matcher, beside(group[0].entry), definitions, group)
                added.append(group[0].entry)
            except Left as reason:
                reasons.append(reason)
        if not added:
            raise reasons[0]
        self._note_condition(added, definitions)
        return None

    def _export_like(self, existing: Match, siblings: Sequence[Match]) -> bool:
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
            raise AlreadyInstantiated("it has a specialization of its own", advice, places)
        if specializations:
            raise Left("its specialization is declared, but never defined", "Define it.", places)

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

    def _exists(self, match: Match) -> Left:
        places, advice = [self._place(match.entry)], "Check that this file is built and linked."
        if match.likeness is Likeness.IN_DOUBT:
            return Left("this may instantiate it, under another name", _BY_HAND, places)
        if condition := match.entry.condition:
            reason = f"it is already instantiated, where {spelled(condition)}"
            return AlreadyInstantiated(reason, "Check that the build meets that condition.", places)
        return AlreadyInstantiated("it is already instantiated", advice, places)

    def _add_first(
        self, matcher: Matcher, definitions: Sequence[TemplateDefinition], declared: Sequence[Match]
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
        self._add(matcher, site, fitting, [], declared)

    def _undefined(self, symbol: Symbol) -> Left:
        for entry in self._templates.near(symbol):
            if entry.signature.names[-1] == symbol.template:
                advice = "Define it, or this specialization of it."
                return Left("it is declared, but never defined", advice, [self._place(entry)])
        places = self._exporter.chooser.places(self._exporter.chooser.declarations(symbol))
        return Left("it is declared, but never defined", "Write its definition.", places)

    def _add(
        self,
        matcher: Matcher,
        site: Site,
        definitions: Sequence[TemplateDefinition],
        siblings: Sequence[Match],
        declared: Sequence[Match] = (),
    ) -> None:
        source, symbol = site.scope.unit.source, matcher.symbol
        places = [
            self._project.place(source.path, siblings[0].entry.origin.start if siblings else 0)
        ]
        if not self._project.can_edit(source.path) or source.is_exempt(site.scope.offset - 1):
            raise Left(
                "its place is exempt, outside PATH or in a file under merge", _BY_HAND, places
            )
        if "anonymous" in symbol.text or "lambda" in symbol.text:
            raise Left(
                "one of its arguments has no name", "Move the definition to a header.", places
            )
        seen = site.scope.unit.translation_unit.sources
        visible = [d for d in definitions if d.entry.scope.unit.source in seen]
        for own_site, text, least in self._drafts(matcher, site, visible, siblings, declared):
            drafter = Drafter(self._templates, matcher, own_site, siblings)
            entries = drafter.entries(text)
            is_sound = not any(entry.is_torn for entry in entries) and _keeps_result(
                entries, visible
            )
            if is_sound and drafter.likeness(entries) >= least and not self._repeats(entries):
                include_types(
                    self._includer(source.path), matcher.wanted.values(), site.scope.offset
                )
                self._added.extend(entries)
                self._texts[own_site][text] = symbol.template or ""
                return
        raise Left("no way to write its instantiation was found", _BY_HAND, places)

    def _drafts(
        self,
        matcher: Matcher,
        site: Site,
        definitions: Sequence[TemplateDefinition],
        siblings: Sequence[Match],
        declared: Sequence[Match],
    ) -> Iterator[tuple[Site, str, Likeness]]:
        """Yield the best first, each with how sure the check of it must be."""
        drafter, unit = Drafter(self._templates, matcher, site, siblings), site.scope.unit
        unused = [] if siblings else list(self._macros_at(site, matcher.symbol))
        options: Sequence[TemplateDefinition | None] = definitions or (None,)
        for definition in options:
            calls = ((site, text, Likeness.SAME) for text in drafter.calls(definition, unused))
            models = [*declared, *siblings][:_MOST_MODELS]
            copies = ((site, t, Likeness.IN_DOUBT) for t in drafter.copies(definition, models))
            is_by_macro = not siblings or bool(siblings[0].entry.calls)
            yield from chain(calls, copies) if is_by_macro else chain(copies, calls)

        def export(head: Tokens) -> str | None:
            seen, exporter = unit.translation_unit.sources, self._exporter
            return None if exporter.marks.among(head) else exporter.macro_for(matcher.symbol, seen)

        for definition in definitions:
            namespace, outer = definition.entry.scope.namespace, site.scope.namespace
            if namespace[: len(outer)] == outer:
                scope, opens = site.scope._replace(namespace=namespace), namespace[len(outer) :]
                inner = site._replace(scope=scope, opens=site.opens + opens)
                text = Drafter(self._templates, matcher, inner, siblings).written_out(
                    self._project, definition, export
                )
                yield inner, text, Likeness.IN_DOUBT

    def _macros_at(self, site: Site, symbol: Symbol) -> Iterator[MacroCall]:
        source, offset = site.scope.unit.source, site.scope.offset
        for macro in self._templates.macros_naming(word_of(symbol.template or "")):
            if macro.form and self._project.bindings.is_sure(macro.name, source, offset):
                yield MacroCall(macro.name, (UNSET,) * len(macro.form.parameters or ()))

    def _repeats(self, entries: Sequence[Entry]) -> bool:
        """Whether a macro, or a whole class, would also make something that its file has."""
        if not entries[1:] and not entries[0].signature.is_class:
            return False
        unit, new = entries[0].scope.unit, [entry for entry in entries if entry.defines]
        names = {entry.signature.names[-1] for entry in new}
        had = (self._templates.in_file(unit.source.path), self._added)
        alike = [e for own in had for e in own.mentioning(names) if e.scope.unit == unit]
        return any(
            old.defines and possible(old.condition + entry.condition) and entry.clashes_with(old)
            for entry in new
            for old in alike
        )

    def findings(self) -> Iterator[Finding]:
        project, by_place = self._project, defaultdict(list)
        for site in self._texts:
            by_place[site.scope.unit.source, site.scope.offset].append(site)
        for (source, offset), sites in by_place.items():
            lines = [line for site in sites for line in _lines(site, list(self._texts[site]))]
            names = dict.fromkeys(name for site in sites for name in self._texts[site].values())
            yield Finding(
                Severity.CHANGE,
                f"instantiate {', '.join(names)}",
                project.place(source.path, offset),
                edits=(source.insert_lines(offset, "\n".join(lines)),),
                group=source.path,
                attention=Attention.INSERTED,
                code=Code.INSTANTIATED,
            )
        yield from self._notes
        for source, offset in dict(iter(by_place)).items():
            yield from (
                f._replace(group=source.path) for f in self._includer(source.path).findings()
            )
            if is_generated(source):
                message, advice = "changed a generated file", "Update its generator too."
                yield project.warning(Code.GENERATED_FILE, source.path, offset, message, advice)


def _sees(entry: Entry, definitions: Sequence[TemplateDefinition]) -> bool:
    """An instantiation makes only the members whose definitions its unit has."""
    source, unit = entry.scope.unit.source, entry.scope.unit.translation_unit
    homes = [definition.entry.scope.unit.source for definition in definitions]
    return not homes or is_header(source.path) or any(home in unit.sources for home in homes)


def _keeps_result(entries: Sequence[Entry], definitions: Sequence[TemplateDefinition]) -> bool:
    """A result that a trait or `decltype` works out cannot be copied from a sibling."""
    for definition in definitions[:1]:
        own = definition.entry.signature
        needed = {"typename", "decltype"}.intersection(words(own.head + own.trailing_result))
        drafts = (e.signature for e in entries if e.signature.names[-1] == own.names[-1])
        results = (words(draft.head + draft.trailing_result) for draft in drafts)
        if needed and not all({"::", "decltype"}.intersection(result) for result in results):
            return False
    return True


def _lines(site: Site, texts: Sequence[str]) -> list[str]:
    lines = [site.indent + text.replace("\r\n", "\n") for text in texts]
    opening = [f"namespace {name} {{" for name in site.opens]
    closing = [f"}}  // namespace {name}" for name in reversed(site.opens)]
    block = under(site.condition, [*opening, *lines, *closing])
    return ["", *block] if site.is_apart else block
