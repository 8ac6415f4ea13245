"""Chooses the text of one symbol's instantiation at a site: the first that is sound."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from refactor.model.project import Project
from refactor.model.templates.catalogue import Catalogue
from refactor.model.templates.entries import Entry, MacroCall, search_word_of
from refactor.model.templates.meanings import Likeness, NameLookup
from refactor.model.types import DataModel
from refactor.plan import Mend
from refactor.rewrites.kernels.exports.exporter import Exporter
from refactor.rewrites.kernels.instantiations.additions import BY_HAND, Additions
from refactor.rewrites.kernels.instantiations.drafter import Drafter
from refactor.rewrites.kernels.instantiations.macro_calls import UNSET
from refactor.rewrites.kernels.instantiations.matcher import Matcher, Sibling
from refactor.rewrites.kernels.instantiations.sites import LineSite, condition_for_types
from refactor.rewrites.kernels.instantiations.statements import TemplateDefinition
from refactor.rewrites.left import Left
from refactor.syntax.cpp.signatures import words
from refactor.syntax.logs.symbols import Symbol, names_a_private_type
from refactor.syntax.preprocessor.conditions import Branch, Condition, spelled_condition
from refactor.syntax.preprocessor.tokens import Tokens

_MOST_MODELS = 8
_ONLY_ON = {
    DataModel.WINDOWS_64: (Branch("defined(_WIN32)"),),
    DataModel.APPLE: (Branch("defined(__APPLE__)"),),
    DataModel.LINUX_64: (Branch("!defined(_WIN32) && !defined(__APPLE__)"),),
}


class InstantiationChooser:
    """Tries texts that may instantiate a symbol, and takes the first that parses back to it."""

    def __init__(
        self,
        project: Project,
        catalogue: Catalogue,
        exporter: Exporter,
        additions: Additions,
        ruled_out: Collection[Mend],
    ) -> None:
        """`ruled_out` has each text for an instantiation that verification refused."""
        self._project, self._catalogue, self._exporter = project, catalogue, exporter
        self._additions, self._ruled_out = additions, ruled_out

    def add(
        self,
        matcher: Matcher,
        site: LineSite,
        definitions: Sequence[TemplateDefinition],
        siblings: Sequence[Sibling],
        declared: Sequence[Sibling] = (),
    ) -> list[Entry]:
        """Write the first text at a site that instantiates the symbol and repeats nothing.

        Give the entries that it makes. `declared` are the symbol's `extern template` declarations.
        May raise Left. Each text is expanded and parsed again, and must then match the symbol well
        enough. It is passed over if a `##` tears one of its types, or if it copies a result type
        that depends on the arguments.
        """
        source, symbol = site.scope.source, matcher.symbol
        start = siblings[0].entry.origin.start if siblings else 0
        places = [self._project.place(source.path, start)]
        self._additions.check_is_editable(site)
        if names_a_private_type(symbol.text):
            advice = "Move the definition to a header."
            raise Left("one of its arguments has no name", advice, places=places)
        seen = site.scope.translation_unit.sources
        visible = [d for d in definitions if d.entry.source in seen]
        types = list(matcher.symbol_arguments.values())
        site = site._replace(condition=site.condition + condition_for_types(site, types))
        for site_of_text, text, least_likeness in self._candidate_texts(
            matcher, site, visible, siblings, declared
        ):
            around = spelled_condition(source.condition_at(site.scope.offset))
            mend = Mend(symbol.text, source.path, text, condition=around)
            if mend in self._ruled_out:
                continue
            drafter = Drafter(self._catalogue, matcher, site_of_text, siblings)
            entries = drafter.entries(text)
            is_whole = not any(entry.has_partial_paste for entry in entries)
            if not (is_whole and _keeps_computed_result(entries, visible)):
                continue
            if drafter.likeness(entries) >= least_likeness and not self._would_repeat_an_entry(
                matcher, site, entries
            ):
                # If it would be a duplicate on another platform, an `#if` keeps it to this one.
                condition = site_of_text.condition + self._if_to_avoid_duplicate(site, entries)
                self._additions.put(
                    site_of_text._replace(condition=condition), mend, entries, types
                )
                return entries
        raise Left("no way to write its instantiation was found", BY_HAND, places=places)

    def _would_repeat_an_entry(
        self, matcher: Matcher, site: LineSite, entries: Sequence[Entry]
    ) -> bool:
        """Whether the new entries would repeat something that the site's file has.

        A macro, or a whole class, may make more than the symbol, so then every entry is checked.
        """
        if len(entries) > 1 or entries[0].signature.is_class:
            return self._additions.repeats(site, entries)
        others = self._additions.neighbours(site, [matcher.symbol.template or ""])
        return any(m and m.likeness >= Likeness.SAME for m in map(matcher.match, others))

    def _if_to_avoid_duplicate(self, site: LineSite, entries: Sequence[Entry]) -> Condition:
        """Give an `#if` for the log's platform, if the entries are duplicates only on another.

        `unsigned long` is new on Windows, and on Linux it may repeat a `uint64_t`. Otherwise the
        condition is empty.
        """
        name_lookup = site.scope.name_lookup
        # 64-bit platforms differ only in which `long` type an alias such as `int64_t` stands for.
        if not any("long" in " ".join(map(str, entry.argument_meanings)) for entry in entries):
            return ()
        others = self._additions.neighbours(site, {entry.template for entry in entries})
        # A `model` is a platform's integer types. `there` reads the same source with those.
        for model in _ONLY_ON.keys() - {name_lookup.model}:
            there = NameLookup(name_lookup.translation_unit, model, built=())
            new, old = ([e.as_seen_from(there) for e in side] for side in (entries, others))
            pairs = zip(others, old, strict=True)
            for on_this_platform, on_the_other in pairs:
                is_apart = not any(entry.clashes_with(on_this_platform) for entry in entries)
                if is_apart and any(entry.clashes_with(on_the_other) for entry in new):
                    return _ONLY_ON.get(name_lookup.model, ())
        return ()

    def _candidate_texts(
        self,
        matcher: Matcher,
        site: LineSite,
        definitions: Sequence[TemplateDefinition],
        siblings: Sequence[Sibling],
        declared: Sequence[Sibling],
    ) -> Iterator[tuple[LineSite, str, Likeness]]:
        """Yield texts that may instantiate the symbol, the best first.

        Each comes with its site, and the least likeness to the symbol that it must have once it is
        parsed. Macro calls and copies of siblings come before a statement that is written from the
        definition. `declared` are the symbol's `extern template` declarations, also to be copied.
        """
        drafter = Drafter(self._catalogue, matcher, site, siblings)
        name_lookup = site.scope.name_lookup
        # With no sibling's call to copy, try the macros defined here that name the template.
        unused = [] if siblings else list(self._macros_at(site, matcher.symbol))

        def export(head: Tokens) -> str | None:
            """Name the export macro to add to a head, or give None if it has one or none fits."""
            seen, exporter = name_lookup.translation_unit.sources, self._exporter
            return None if exporter.marks.among(head) else exporter.macro_for(matcher.symbol, seen)

        def export_class(head: Tokens) -> str | None:
            """Do the same, but only if the symbol is not exported through its declaration."""
            return export(head) if self._exporter.lacks_export(matcher.symbol) else None

        options: Sequence[TemplateDefinition | None] = definitions or (None,)
        for definition in options:
            # A call's arguments are found by trial, so it must surely match. The other texts are
            # written with the symbol's own arguments.
            calls = ((site, text, Likeness.SAME) for text in drafter.calls(definition, unused))
            models = [*declared, *siblings][:_MOST_MODELS]
            texts = drafter.copies(definition, models, export_class)
            copies = ((site, text, Likeness.IN_DOUBT) for text in texts)
            is_by_macro = not siblings or bool(siblings[0].entry.calls)
            yield from chain(calls, copies) if is_by_macro else chain(copies, calls)

        for definition in definitions:
            namespace, outer = definition.entry.scope.namespace, site.scope.namespace
            # The statement goes in the template's namespace, so the site must be in or around that.
            if namespace[: len(outer)] == outer:
                scope, opens = site.scope._replace(namespace=namespace), namespace[len(outer) :]
                inner = site._replace(scope=scope, opens=site.opens + opens)
                text = Drafter(self._catalogue, matcher, inner, siblings).written_out(
                    self._project, definition, export
                )
                yield inner, text, Likeness.IN_DOUBT

    def _macros_at(self, site: LineSite, symbol: Symbol) -> Iterator[MacroCall]:
        """Yield a call with dummy arguments of each macro here that may instantiate the symbol."""
        source, offset = site.scope.source, site.scope.offset
        for macro in self._catalogue.macros_naming(search_word_of(symbol.template or "")):
            if macro.form and self._project.bindings.is_sure(macro.name, source, offset):
                yield MacroCall(macro.name, (UNSET,) * len(macro.form.parameters or ()))


def _keeps_computed_result(
    entries: Sequence[Entry], definitions: Sequence[TemplateDefinition]
) -> bool:
    """Whether the new entries still compute their result type, if the first definition does.

    A result that a trait or `decltype` works out depends on the arguments, so a plain type cannot
    be copied from a sibling. If the template returns `typename Acc<T>::type`, the new result must
    have a `::` or a `decltype`: `Acc<half>::type` passes, and `float` does not.
    """
    for definition in definitions[:1]:
        template = definition.entry.signature
        needed = {"typename", "decltype"}.intersection(
            words(template.head + template.trailing_result)
        )
        written = (e.signature for e in entries if e.signature.names[-1] == template.names[-1])
        results = (words(signature.head + signature.trailing_result) for signature in written)
        if needed and not all({"::", "decltype"}.intersection(result) for result in results):
            return False
    return True
