"""Drafts the text that instantiates one symbol at one site, and checks it with the expander."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise

from refactor.model.project import Project
from refactor.model.templates.catalogue import Catalogue
from refactor.model.templates.entries import Entry, MacroCall
from refactor.model.templates.meanings import Likeness
from refactor.rewrites.kernels.instantiations.macro_calls import nearest_call, spelled_call
from refactor.rewrites.kernels.instantiations.matcher import ArgumentPosition, Matcher, Sibling
from refactor.rewrites.kernels.instantiations.sites import LineSite
from refactor.rewrites.kernels.instantiations.spellings import spellings
from refactor.rewrites.kernels.instantiations.statements import (
    TemplateDefinition,
    from_definition,
    like_sibling,
)
from refactor.syntax.cpp.outline import Item
from refactor.syntax.cpp.signatures import Words, words
from refactor.syntax.preprocessor.lexemes import lexemes_of
from refactor.syntax.preprocessor.tokens import Tokens, encode


class Drafter:
    """Spells candidate instantiations of one symbol at one site."""

    def __init__(
        self, catalogue: Catalogue, matcher: Matcher, site: LineSite, siblings: Sequence[Sibling]
    ) -> None:
        """`siblings` has the nearest first."""
        self._catalogue, self._matcher = catalogue, matcher
        self._site, self._siblings = site, siblings
        self._match_of = cache(self._find_match)

    def entries(self, text: str) -> list[Entry]:
        """Read back what a text would declare at this site, with its macros expanded."""
        scope = self._site.scope
        # The text is in no file yet, so the nearest sibling, or an empty item, is its origin.
        origin = self._siblings[0].entry.origin if self._siblings else Item((), scope.namespace)
        return self._catalogue.expanded(lexemes_of(text), scope, origin)

    def _find_match(self, call: MacroCall) -> Sibling | None:
        """Give the instantiation in a macro call's expansion that is nearest to the symbol."""
        entries = self.entries(spelled_call(call))
        matches = (self._matcher.match(e) for e in entries if not e.signature.is_extern)
        # Nearness grows with each argument that is the symbol's. Likeness is the worst argument's.
        return max(filter(None, matches), key=lambda m: (m.nearness, m.likeness), default=None)

    def likeness(self, entries: Sequence[Entry]) -> Likeness:
        """Say how like the symbol the most alike of these instantiations is."""
        matches = (self._matcher.match(e) for e in entries if not e.signature.is_extern)
        return max((match.likeness for match in matches if match), default=Likeness.DIFFERENT)

    def _spellings_of_argument(
        self, at: ArgumentPosition, definition: TemplateDefinition | None
    ) -> list[Words]:
        """List ways to write one template argument here, those that siblings use first."""
        scope = self._site.scope
        if at in self._matcher.auto_positions:
            return [self._matcher.symbol_arguments[at]]  # to `template <auto>`, `2u` is not `2`
        models = [words(m.arguments[at]) for m in self._siblings if at in m.arguments]
        elsewhere = [
            *self._catalogue.arguments_in(scope.source.path),
            *self._callers_aliases(at),
        ]
        # For a value, find its parameter's type, such as `Color` in `template <Color c>`.
        bindings = definition.bindings if definition else []
        bound = (binding.parameter.type for binding in bindings if at in binding.positions)
        value_type = next(filter(None, bound), ())
        models = list(dict.fromkeys(models))
        found = spellings(scope, self._matcher.symbol_arguments[at], models, elsewhere, value_type)
        return list(dict.fromkeys(found))

    def _callers_aliases(self, at: ArgumentPosition) -> Iterator[Words]:
        """Yield the standard aliases, such as `int64_t`, that callers use for an argument's type.

        `int64_t` is `long` on one platform and `long long` on another. If no file that names the
        template writes `long`, the alias is right on all of them. The unit must already mention it.
        """
        plain = " ".join(self._matcher.symbol_arguments[at])
        aliases = [
            n
            for n, meaning in self._site.scope.name_lookup.model.aliases.items()
            if meaning == plain
        ]
        sources = self._catalogue.sources_naming(self._matcher.symbol) if aliases else []
        if not any(b"long" in source.data for source in sources):
            used = (n for n in aliases if any(encode(n) in source.data for source in sources))
            seen = self._site.scope.translation_unit.sources
            yield from ((n,) for n in used if any(encode(n) in source.data for source in seen))

    def _best_spellings(
        self, definition: TemplateDefinition | None
    ) -> dict[ArgumentPosition, Words]:
        """Give the best spelling, at this site, of each template argument of the missing symbol.

        `definition` is that of its template, or None if the site sees none.
        """
        return {
            at: self._spellings_of_argument(at, definition)[0]
            for at in self._matcher.symbol_arguments
        }

    def calls(
        self, definition: TemplateDefinition | None, unused: Sequence[MacroCall]
    ) -> Iterator[str]:
        """Yield, for each macro, the call whose expansion comes nearest to the symbol.

        The macros are those that make the siblings, and those of `unused`, which no sibling calls.
        """
        made = [call for match in self._siblings for call in match.entry.calls]
        wanted = [
            s
            for at in self._matcher.symbol_arguments
            for s in self._spellings_of_argument(at, definition)
        ]
        for name in dict.fromkeys(call.name for call in (*made, *unused)):
            of_macro = [call for call in (*made, *unused) if call.name == name]
            if call := nearest_call(of_macro[0], self._match_of, wanted, of_macro):
                yield self._macro_call_text(call)

    def _macro_call_text(self, call: MacroCall) -> str:
        """Spell a macro call, with the spacing after commas and the `;` of a sibling's call.

        It also gets a `;` if its expansion lacks one.
        """
        origins = (match.entry.origin for match in self._siblings)
        model = next((o.tokens for o in origins if o.tokens[0].text == call.name), ())
        # The width of the gap after each comma.
        commas = [after.start - token.end for token, after in pairwise(model) if token.text == ","]
        text = spelled_call(call, "," if commas and not any(commas) else ", ")
        is_open = not all(entry.is_closed for entry in self.entries(text))
        return text + ";" if is_open or words(model[-1:]) == (";",) else text

    def copies(
        self,
        definition: TemplateDefinition | None,
        models: Sequence[Sibling],
        export: Callable[[Tokens], str | None],
    ) -> Iterator[str]:
        """Yield each written-out sibling of this namespace, copied for the symbol's arguments.

        One that a macro call makes is skipped. `definition` is the template's, if the site sees it.
        `export` names the export macro that a head still needs, if any.
        """
        for model in models:
            if not model.entry.calls and model.entry.origin.namespace == self._site.scope.namespace:
                arguments = self._best_spellings(definition)
                yield like_sibling(model, definition, self._matcher, arguments, export)

    def written_out(
        self,
        project: Project,
        definition: TemplateDefinition,
        export: Callable[[Tokens], str | None],
    ) -> str:
        """Spell an explicit instantiation of the missing symbol from its template's definition.

        `export` names the export macro that a head still needs, if any.
        """
        return from_definition(
            project, definition, self._matcher, self._best_spellings(definition), export
        )
