"""Decides whether a symbol's specialization is missing, and where it belongs."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from refactor.codes import FindingCode
from refactor.model.project import Project
from refactor.model.templates.catalogue import Catalogue
from refactor.model.templates.entries import Entry, search_word_of
from refactor.model.templates.meanings import Likeness, NameLookup, without_name
from refactor.model.types import DataModel
from refactor.plan import Edit, FailedMend, Finding, Place, Severity
from refactor.rewrites.kernels.exports.exporter import Exporter
from refactor.rewrites.kernels.instantiations.additions import BY_HAND, Additions
from refactor.rewrites.kernels.instantiations.chooser import InstantiationChooser
from refactor.rewrites.kernels.instantiations.matcher import Matcher, Sibling
from refactor.rewrites.kernels.instantiations.sites import (
    beside,
    lists_to_extend,
    moved_into_hidden_namespace,
    siblings_of_meant_definition,
    site_at_end_of_source,
)
from refactor.rewrites.kernels.instantiations.statements import TemplateDefinition
from refactor.rewrites.left import Left
from refactor.syntax.cpp.signatures import without_default, words
from refactor.syntax.languages import is_header
from refactor.syntax.logs.symbols import Symbol
from refactor.syntax.preprocessor.conditions import Branch, spelled_condition
from refactor.syntax.preprocessor.logic import not_implied_by, possible
from refactor.syntax.preprocessor.tokens import encode, words_of


class Platform(NamedTuple):
    """What a log shows of the machine that its build is for."""

    model: DataModel
    is_windows: bool


class AlreadyInstantiated(Left):
    """Raised for a symbol that has its instantiation, and so may only lack an export."""


class Instantiator:
    """Adds the explicit instantiations that one log's symbols lack."""

    def __init__(
        self,
        project: Project,
        symbols: Sequence[Symbol],
        platform: Platform,
        exporter: Exporter,
        failed: Sequence[FailedMend],
    ) -> None:
        """Prepare to instantiate the symbols that a linker missed.

        `failed` are the mends that verification refused in an earlier try. Some failed since the
        build does not compile their file, which is then avoided.
        """
        # Where `#if`s give a type alias several targets, one that the symbols name is preferred.
        built = {word for symbol in symbols for word in words_of(symbol.text)}
        self._project, self._exporter = project, exporter
        self._names_in = cache(
            lambda path: NameLookup(exporter.chooser.unit(path), platform.model, built)
        )
        self._catalogue = Catalogue(
            project, self._names_in, {search_word_of(s.template) for s in symbols if s.template}
        )
        self._namespaces = exporter.chooser.namespaces
        self._notes: dict[Finding, None] = {}
        self._additions = Additions(project, self._catalogue, exporter.chooser.unit)
        self._is_for_windows = platform.is_windows
        self._condition_of_build = (Branch("defined(_WIN32)", holds=platform.is_windows),)
        self._failed_symbols = {failure.mend.subject for failure in failed}
        self._paths_the_build_omits = {
            failure.mend.path for failure in failed if failure.is_unbuilt
        }
        # The chooser compares these with its own mends, which all have `must_define_symbol` set.
        ruled_out = {failure.mend._replace(must_define_symbol=True) for failure in failed}
        self._chooser = InstantiationChooser(
            project, self._catalogue, exporter, self._additions, ruled_out
        )

    def instantiate(self, symbol: Symbol) -> None:
        """Add the instantiation that a symbol needs, or export the one that exists.

        May raise Left.
        """
        matcher, omitted = Matcher(symbol, self._namespaces), self._paths_the_build_omits
        entries = [
            entry for entry in self._catalogue.near(symbol) if entry.source.path not in omitted
        ]
        matcher.learn_defaults([*entries, *self._catalogue.member_templates(symbol)])
        self._refuse_if_specialized(list(filter(matcher.is_specialized_by, entries)))
        definitions = _definitions_among(entries, matcher)
        if self._is_made_for_another_symbol(matcher, definitions):
            return
        matches = list(filter(None, map(matcher.match, entries)))
        siblings = [match for match in matches if self._can_be_model(match, definitions)]
        if siblings:
            self._instantiate_like_siblings(matcher, definitions, siblings, matches)
        else:
            # With no sibling, a match for the symbol itself is usually its `extern template`.
            declared = [match for match in matches if match.likeness >= Likeness.SAME]
            made = self._add_without_sibling(matcher, definitions, declared)
            self._export_unless_marked(symbol, made)

    def _is_made_for_another_symbol(
        self, matcher: Matcher, definitions: Sequence[TemplateDefinition]
    ) -> bool:
        """Whether a line that this rule has added already instantiates the matcher's symbol too."""
        added = self._additions.entries.mentioning([matcher.symbol.template or ""])
        return any(
            match.likeness >= Likeness.SAME and _sees_a_definition(match.entry, definitions)
            for match in filter(None, map(matcher.match, added))
        )

    def _can_be_model(self, match: Sibling, definitions: Sequence[TemplateDefinition]) -> bool:
        """Whether a new instantiation may copy an entry of its template, and stand beside it."""
        entry = match.entry
        if entry.signature.is_extern or not _sees_a_definition(entry, definitions):
            return False
        # A specialization is no model where the template has a definition.
        if definitions and entry.is_listed_specialization:
            return False
        # One for another platform counts only if it may be the symbol itself.
        return match.likeness >= Likeness.IN_DOUBT or possible(
            entry.condition + self._condition_of_build
        )

    def _instantiate_like_siblings(
        self,
        matcher: Matcher,
        definitions: Sequence[TemplateDefinition],
        siblings: Sequence[Sibling],
        matches: Sequence[Sibling],
    ) -> None:
        """Export the symbol if a sibling is it, or else add it beside them. May raise Left.

        `matches` are all the entries of its template, `extern template` declarations included.
        """
        symbol = matcher.symbol
        siblings = siblings_of_meant_definition(matcher, siblings, [d.entry for d in definitions])
        may_be_it = [match for match in siblings if match.likeness >= Likeness.IN_DOUBT]
        if any(self._is_new(match.entry) for match in may_be_it if match.likeness >= Likeness.SAME):
            return  # an earlier rule of this run has added it
        reasons = []
        if existing := max(may_be_it, key=lambda match: match.likeness, default=None):
            # The link may have failed for want of an export macro.
            if self._export_like(symbol, self._to_mark(existing, matches), siblings):
                return
            # Another list of siblings may still lack it. If none takes it, this reason is reported.
            reasons.append(self._reason_it_exists(existing))
        self._export_unless_marked(
            symbol, self._extend_lists(matcher, definitions, siblings, reasons)
        )

    def _extend_lists(
        self,
        matcher: Matcher,
        definitions: Sequence[TemplateDefinition],
        siblings: Sequence[Sibling],
        reasons: list[Left],
    ) -> list[Entry]:
        """Add the instantiation to each list of siblings that needs it, and give the new entries.

        The other lists of siblings are spare: they are tried only until something is added. If
        nothing is, raise the first of `reasons`, to which each failure is appended.
        """
        groups, spare = lists_to_extend(siblings)
        extended, made = list[Entry](), list[Entry]()
        for group in (*groups, *spare):
            if made and group in spare:
                break
            try:
                made += self._chooser.add(matcher, beside(group[0].entry), definitions, group)
                extended.append(group[0].entry)
            except Left as reason:
                reasons.append(reason)
        # Verification has refused an earlier try, so try outside the siblings' `#if`s.
        if not made and matcher.symbol.text in self._failed_symbols and definitions:
            return self._add_without_sibling(matcher, definitions, declared=[])
        if not made:
            raise reasons[0]
        self._note_condition(extended, definitions)
        return made

    def _export_unless_marked(self, symbol: Symbol, made: Sequence[Entry]) -> None:
        """Export the symbol's declaration, unless one of the new entries has an export macro.

        In a header that exports its other declarations, a new instantiation needs that too.
        """
        if not any(self._exporter.marks.among(entry.signature.head) for entry in made):
            self._exporter.try_export(symbol)

    def _to_mark(self, existing: Sibling, matches: Sequence[Sibling]) -> Sibling:
        """Choose the line of an instantiation that takes the export macro.

        GCC reads a class's mark only where the class is first named: at its `extern template`.
        MSVC wants it on the instantiation itself.
        """
        declared = (
            m for m in matches if m.entry.signature.is_extern and m.likeness >= Likeness.SAME
        )
        unit = existing.entry.scope.translation_unit
        declared = (match for match in declared if match.entry.source in unit.sources)
        is_first_named = existing.entry.signature.is_class and not self._is_for_windows
        return next(declared, existing) if is_first_named else existing

    def _export_like(self, symbol: Symbol, existing: Sibling, siblings: Sequence[Sibling]) -> bool:
        """Add the export macro that its siblings have to an instantiation that has none.

        If they have none either, a class gets the one nearest to its template's name in the unit's
        files. Return whether it got one. An instantiation that a macro makes gets none.
        """
        heads = [m.entry.signature.head for m in (existing, *siblings) if not m.entry.calls]
        entry, mark_among = existing.entry, self._exporter.marks.among
        source, head = entry.scope.source, entry.signature.head
        if existing.likeness < Likeness.SAME or entry.calls or not head or mark_among(head):
            return False
        macro = next((mark.text for mark in map(mark_among, heads) if mark), None)
        if not macro and entry.signature.is_class:
            macro = self._exporter.macro_for(symbol, entry.scope.translation_unit.sources)
        if not macro:
            return False
        # The macro follows the keyword in `class API A<int>`, and leads in `API void f<int>()`.
        start = entry.signature.path[0].token.start if entry.signature.is_class else head[0].start
        if not self._project.can_edit(source.path) or source.is_exempt(start):
            return False
        edit = Edit(source.path, start, start, encode(f"{macro} "))
        name = entry.signature.path[-1]
        self._exporter.add(symbol.text, name.name, entry.origin.tokens[0], [edit])
        return True

    def _refuse_if_specialized(self, specializations: Sequence[Entry]) -> None:
        """Raise Left if the symbol has an explicit specialization."""
        places = list(map(self._place_of_entry, specializations))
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
        """Add a note if the new lines share an `#if` with their siblings that the template lacks.

        The log does not say whether the build meets it.
        """
        known = definitions[0].entry.condition if definitions else ()
        conditions = [not_implied_by(sibling.condition, known) for sibling in siblings]
        if not possible(known, with_none_of=conditions):
            return  # every build that has the template gets one of the new lines
        message = (
            f"like its siblings, the new instantiation needs {spelled_condition(conditions[0])}"
        )
        advice = "If the build that failed does not meet that, move it out of the #if."
        place = self._place_of_entry(siblings[0])
        self._notes[Finding(Severity.NOTE, message, place, advice, code=FindingCode.LOG_READ)] = (
            None
        )

    def _is_new(self, entry: Entry) -> bool:
        """Whether an earlier rule of this run wrote the entry."""
        return self._project.is_new(entry.scope.source.path, entry.origin.start, entry.origin.end)

    def _place_of_entry(self, entry: Entry) -> Place:
        return self._project.place(entry.scope.source.path, entry.origin.start)

    def _reason_it_exists(self, match: Sibling) -> Left:
        """Give the reason to leave a symbol that this sibling is, or may be, already."""
        places = [self._place_of_entry(match.entry)]
        advice = "Check that this file is built and linked."
        if match.likeness is Likeness.IN_DOUBT:
            return Left("this may instantiate it, under another name", BY_HAND, places=places)
        if condition := match.entry.full_condition:
            reason = f"it is already instantiated, where {spelled_condition(condition)}"
            return AlreadyInstantiated(
                reason, "Check that the build meets that condition.", places=places
            )
        return AlreadyInstantiated("it is already instantiated", advice, places=places)

    def _add_without_sibling(
        self,
        matcher: Matcher,
        definitions: Sequence[TemplateDefinition],
        declared: Sequence[Sibling],
    ) -> list[Entry]:
        """Add an instantiation with no sibling to follow, in a source that has its template.

        Give the new entries. `declared` are the symbol's `extern template` declarations, whose
        namespace it takes. May raise Left.
        """
        # A `static` template has internal linkage: no other unit could link to its instantiation.
        fitting = [d for d in definitions if "static" not in words(d.entry.signature.head)]
        if not (homes := [d.entry for d in fitting] or [match.entry for match in declared]):
            if definitions:
                raise Left("its template is static", "Remove `static` from its definition.")
            raise self._reason_it_is_undefined(matcher.symbol)
        site = site_at_end_of_source(
            self._project,
            self._names_in,
            homes,
            matcher.symbol_arguments.values(),
            self._paths_the_build_omits,
        )
        # A hidden namespace is an inline one, or one that a macro opens.
        if not declared and any(map(self._namespaces.is_hidden, matcher.full_scope)):
            site = moved_into_hidden_namespace(site, homes[0], matcher.full_scope, self._namespaces)
        if declared:
            namespace = declared[0].entry.origin.namespace
            site = site._replace(scope=site.scope._replace(namespace=namespace), opens=namespace)
        return self._chooser.add(matcher, site, fitting, siblings=[], declared=declared)

    def _reason_it_is_undefined(self, symbol: Symbol) -> Left:
        """Give the reason to leave a template that has no definition, with where it is declared."""
        for entry in self._catalogue.near(symbol):
            if entry.signature.names[-1] == symbol.template:
                advice = "Define it, or this specialization of it."
                return Left(
                    "it is declared, but never defined",
                    advice,
                    places=[self._place_of_entry(entry)],
                )
        places = self._exporter.chooser.places(self._exporter.chooser.declarations(symbol))
        return Left("it is declared, but never defined", "Write its definition.", places=places)

    def findings(self) -> Iterator[Finding]:
        yield from self._additions.findings()
        yield from self._notes


def _definitions_among(entries: Sequence[Entry], matcher: Matcher) -> list[TemplateDefinition]:
    """List the entries that define the symbol's template, the likeliest overload first."""
    bound = ((entry, matcher.bindings(entry)) for entry in entries)
    found = [
        TemplateDefinition(entry, bindings) for entry, bindings in bound if bindings is not None
    ]
    wanted = set(matcher.symbol.result)

    def unlikeness(definition: TemplateDefinition) -> tuple[int, int]:
        """Count the words of its parameter types that the symbol's lack.

        To break a tie, count the words in which the results differ, if its result has template
        arguments.
        """
        signature = definition.entry.signature
        result = set(words(signature.head + signature.trailing_result))
        pairs = zip(signature.parameters or (), matcher.symbol.parameters or (), strict=False)
        bound = {parameter.name for header in signature.headers for parameter in header}
        absent = (set(without_name(words(without_default(p)))) - bound - set(w) for p, w in pairs)
        return sum(map(len, absent)), len(result ^ wanted) if "<" in result else 0

    return sorted(found, key=unlikeness)


def _sees_a_definition(entry: Entry, definitions: Sequence[TemplateDefinition]) -> bool:
    """Whether an instantiation's unit has one of the definitions, or may have.

    An instantiation makes only the members whose definitions its unit has. One in a header gets the
    benefit of the doubt, as does any if no definition is known.
    """
    source, unit = entry.scope.source, entry.scope.translation_unit
    homes = [definition.entry.scope.source for definition in definitions]
    return not homes or is_header(source.path) or any(home in unit.sources for home in homes)
