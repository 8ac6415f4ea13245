"""Picks a sound way to write each new instantiation, and collects them as changes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain

from refactor.codes import Code
from refactor.model.mentions import is_generated
from refactor.model.project import Project
from refactor.plan import Attention, Finding, Severity
from refactor.rewrites.kernels.build_log.arguments import Likeness
from refactor.rewrites.kernels.build_log.drafting import Drafter
from refactor.rewrites.kernels.build_log.exports import Exporter
from refactor.rewrites.kernels.build_log.macro_calls import UNSET
from refactor.rewrites.kernels.build_log.matching import Matcher, Sibling
from refactor.rewrites.kernels.build_log.sites import (
    Site,
    include_types,
)
from refactor.rewrites.kernels.build_log.templates import (
    Entries,
    Entry,
    MacroCall,
    Templates,
    word_of,
)
from refactor.rewrites.kernels.build_log.writing import TemplateDefinition
from refactor.rewrites.left import Left
from refactor.rewrites.shared.including import Includer
from refactor.syntax.cpp.signatures import words
from refactor.syntax.logs.symbols import Symbol
from refactor.syntax.preprocessor.conditions import under
from refactor.syntax.preprocessor.logic import possible
from refactor.syntax.preprocessor.tokens import Tokens

BY_HAND = "Instantiate it by hand."
_MOST_MODELS = 8


class Additions:
    def __init__(self, project: Project, templates: Templates, exporter: Exporter) -> None:
        self._project, self._templates, self._exporter = project, templates, exporter
        self._includer = cache(lambda path: Includer(exporter.chooser.unit(path)))
        self._texts: dict[Site, dict[str, str]] = defaultdict(dict)  # each with its symbol's name
        self.entries = Entries()

    def add(
        self,
        matcher: Matcher,
        site: Site,
        definitions: Sequence[TemplateDefinition],
        siblings: Sequence[Sibling],
        declared: Sequence[Sibling] = (),
    ) -> None:
        source, symbol = site.scope.unit.source, matcher.symbol
        places = [
            self._project.place(source.path, siblings[0].entry.origin.start if siblings else 0)
        ]
        if not self._project.can_edit(source.path) or source.is_exempt(site.scope.offset - 1):
            raise Left(
                "its place is exempt, outside PATH or in a file under merge", BY_HAND, places=places
            )
        if "anonymous" in symbol.text or "lambda" in symbol.text:
            raise Left(
                "one of its arguments has no name",
                "Move the definition to a header.",
                places=places,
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
                self.entries.extend(entries)
                self._texts[own_site][text] = symbol.template or ""
                return
        raise Left("no way to write its instantiation was found", BY_HAND, places=places)

    def _drafts(
        self,
        matcher: Matcher,
        site: Site,
        definitions: Sequence[TemplateDefinition],
        siblings: Sequence[Sibling],
        declared: Sequence[Sibling],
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
        had = (self._templates.in_file(unit.source.path), self.entries)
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
        for source, offset in dict(iter(by_place)).items():
            yield from (
                f._replace(group=source.path) for f in self._includer(source.path).findings()
            )
            if is_generated(source):
                message, advice = "changed a generated file", "Update its generator too."
                yield project.warning(Code.GENERATED_FILE, source.path, offset, message, advice)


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
