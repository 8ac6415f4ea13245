"""Checks that code gives the same tokens as before, up to what the rule claims."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from refactor.codes import FindingCode
from refactor.model.definitions import Definition, definition_by
from refactor.model.expansions import (
    Stretch,
    outermost_call,
    uses_through_other_macros,
    variants,
    widened_by_a_token,
)
from refactor.model.occurrences import Occurrence
from refactor.plan import Finding, Place, Severity
from refactor.run.self_check.branches import BranchCheck, is_test
from refactor.run.self_check.readings import ExpandedPlace, Judge, Misreading
from refactor.run.self_check.revision import EditedFile, Revision
from refactor.run.self_check.sides import Sides
from refactor.run.self_check.unfollowed_pastes import PastesOfVariants
from refactor.syntax.cpp.neighbours import code_between, nearest_callee
from refactor.syntax.preprocessor.directives import Directive
from refactor.syntax.preprocessor.expansion import ExpansionPastLimit
from refactor.syntax.preprocessor.lexemes import Lexeme, MacroForm, lexemes, lexemes_of
from refactor.syntax.preprocessor.tokens import code_tokens, count_outer_commas
from refactor.syntax.regions import Regions

_MOST_ALIKE = 20  # calls of one shape that are read, of a macro whose definition is edited
_MOST_ERRORS = 5  # among such calls, since one fault shows in them all
_MOST_EXPANSIONS = 30_000  # expansions for all such calls, which take some seconds
_SAMPLE_MACRO = MacroForm.written("a_macro", "its_expansion")


class TokenCheck:
    """Expands each suspect place before and after, and compares."""

    def __init__(self, revision: Revision, branches: BranchCheck) -> None:
        """Start with no place checked and no difference found."""
        self._revision, self._project, self._branches = revision, revision.project, branches
        self._judge = Judge(revision)
        self._expansion_count = 0
        self._checked_places: set[object] = set()  # each call, and each `#if` as (path, directive)
        # How many like calls were met. `M(a + b, c)` and `M(x, y)` have one shape.
        self._count_by_call_shape: Counter[tuple[object, ...]] = Counter()
        # The places of each difference found, by its code, message and severity.
        self._places_by_message: dict[tuple[FindingCode, str, Severity], list[Place]] = defaultdict(
            list
        )
        self._condition_errors: list[Finding] = []

    def findings(self, suspects: Iterable[Stretch]) -> list[Finding]:
        """Check each suspect place, then the callers of each macro whose definition passed."""
        definitions: dict[Definition, Stretch] = {}
        for stretch in suspects:
            directive = stretch.source.directive_at(stretch.start)
            if directive and directive.keyword == "define":
                if definition := definition_by(stretch.source, directive):
                    definitions.setdefault(definition, stretch)
            else:
                self._check_use(stretch)
        sound = {d.name for d, stretch in definitions.items() if self._check_definition(d, stretch)}
        self._check_callers(sound)
        return [
            *self._condition_errors,
            *(
                Finding(severity, message, first, _advice_for(severity), tuple(others), code=code)
                for (code, message, severity), places in self._places_by_message.items()
                for first, *others in [dict.fromkeys(places)]  # each place once
            ),
        ]

    def _check_callers(self, macros: set[str]) -> None:
        """Check the uses of these macros, direct or through others, until a limit is reached.

        There may be more than can be read, so the macros take turns: the first call of each comes
        before the second of any.
        """
        project, turns = self._project, Counter[str]()
        ranked: list[tuple[int, int, Occurrence]] = []
        for use in uses_through_other_macros(project, macros):
            if not self._revision.file(use.path).is_cut(use.start):
                turns[use.name] += 1
                ranked.append((turns[use.name], len(ranked), use))
        self._expansion_count = 0
        for turn, _, use in sorted(ranked):
            if self._error_count >= _MOST_ERRORS:
                return
            call = outermost_call(project, use.source, use.start, use.end)
            if self._expansion_count > _MOST_EXPANSIONS:
                message = (
                    f"read {turn - 1:,} calls of each macro that this change reaches, and no more"
                )
                # In the first turn some macro has had no call read, which deserves a warning.
                self._note_difference(
                    Misreading(
                        FindingCode.PAST_LIMIT,
                        message,
                        Severity.NOTE if turn > 1 else Severity.WARNING,
                    ),
                    call,
                )
                return
            # Where names are only respelled, pastes are the risk. Those depend on the very words of
            # a call, so then no call can stand for another.
            self._check_use(call, is_one_of_many=bool(self._revision.rewritten))

    @property
    def _error_count(self) -> int:
        """The number of errors that were noted so far."""
        noted = (
            places
            for (*_, severity), places in self._places_by_message.items()
            if severity is Severity.ERROR
        )
        return len(self._condition_errors) + sum(map(len, noted))

    def _is_new(self, key: object) -> bool:
        """Whether this is the first time that a check is asked for. It then counts as made."""
        is_new = key not in self._checked_places
        self._checked_places.add(key)
        return is_new

    def _check_use(self, call: Stretch, *, is_one_of_many: bool = False) -> None:
        """Expand one use before and after the change, and note any difference.

        With `is_one_of_many`, only the first few of the unedited calls that look alike are checked.
        """
        source, file = call.source, self._revision.file(call.source.path)
        directive = source.directive_at(call.start)
        test = directive if directive and is_test(directive) else None
        # Check each call once, and each `#if` once, however many calls it holds.
        if not self._is_new((source.path, test) if test else call):
            return
        if test:
            self._condition_errors += self._branches.through_macros(source, test)
            # In an `#if`, all that is left to check is what `#` and `##` make of a replacement.
            if not self._revision.replacements:
                return
        edits, before = file.edits_in(call.start, call.end), self._tokens_that_must_stay(call)
        if is_one_of_many and not edits and self._has_checked_enough_like(call, before):
            return
        # An edit may reach past the call, and its new text must be read whole.
        start = min([call.start, *(edit.start for edit in edits)])
        end = max([call.end, *(edit.end for edit in edits)])
        # With None, there are no new tokens to compare, and only the replacements are checked.
        after = None if test else _edited_tokens(file, directive, start, end)
        self._check_adds_no_argument(call, before, after or before)
        must_keep_tokens = all(map(self._revision.must_keep_tokens, edits))
        self._compare_expansions(call, before, after, must_keep_tokens=must_keep_tokens)

    def _tokens_that_must_stay(self, call: Stretch) -> list[Lexeme]:
        """Give a call's tokens, without those that are rightly cut.

        Those lie in dead branches, or on lines with `_Pragma("push_macro(...)")` or its like.
        """
        source, file = call.source, self._revision.file(call.source.path)
        dead = self._branches.dead.get(source.path, Regions())
        pragma_lines = {source.line_start(operator.start) for operator in source.macro_operators}

        def may_go(offset: int) -> bool:
            return offset in dead or bool(
                pragma_lines and source.line_start(offset) in pragma_lines
            )

        return [t for t in call.lexemes if not (may_go(t.start) and file.is_cut(t.start))]

    def _has_checked_enough_like(self, call: Stretch, tokens: list[Lexeme]) -> bool:
        """Count a call among those that look alike, and say whether it is past their limit."""
        key = self._key_of_like_calls(call, tokens)
        self._count_by_call_shape[key] += 1
        return self._count_by_call_shape[key] > _MOST_ALIKE

    def _check_adds_no_argument(
        self, call: Stretch, before: list[Lexeme], after: list[Lexeme]
    ) -> None:
        """Warn if the new text adds a comma to the arguments of a call that may be a macro's.

        The expander cannot check that call where the project does not define the macro.
        """
        if count_outer_commas(t.text for t in after) > count_outer_commas(t.text for t in before):
            callee = nearest_callee(call.source, call.start)
            if self._project.may_be_macro(callee):
                message = (
                    f"the new text has a comma, so if {callee} is a macro it gets another argument"
                )
                self._note_difference(
                    Misreading(FindingCode.CALL_DOES_NOT_FIT, message, Severity.WARNING), call
                )

    def _note_difference(self, difference: Misreading, place: Stretch) -> None:
        """Add a place to those where one kind of difference was found."""
        self._places_by_message[difference].append(
            self._project.place(place.source.path, place.start, place.end)
        )

    def _key_of_like_calls(self, call: Stretch, tokens: list[Lexeme]) -> tuple[object, ...]:
        """Give a key that calls share if they differ only in words and signs that are no macros.

        It holds each macro with its definitions here, the parentheses and commas, and one None for
        each run of other tokens. So `M(a + b, c)` and `M(x, y)` have one shape.
        """
        bindings, source = self._project.bindings, call.source
        parts = (
            (token.text, *bindings.at(token.text, source, call.start))
            if bindings.is_macro(token.text)
            else token.text
            if token.text in "(,)"
            else None
            for token in tokens
        )
        return tuple(part for part, _ in groupby(parts))

    def _check_definition(self, definition: Definition, place: Stretch) -> bool:
        """Compare calls of an edited macro before and after, and say whether to check its callers.

        A header's macro has callers that the project does not show, so these calls are made up. The
        result is False for a macro that goes or has no form, and once any error is noted.
        """
        edited_definition, form = self._revision.edited_definition(definition), definition.form
        if not edited_definition or not form or definition.name in self._revision.retired:
            return False
        for arguments in _sample_arguments(form):
            before, after = (
                lexemes_of(name + arguments) for name in (definition.name, edited_definition.name)
            )
            self._compare_expansions(place, before, after, definition=definition)
        return not self._error_count

    def _compare_expansions(
        self,
        place: Stretch,
        before: list[Lexeme],
        after: list[Lexeme] | None,
        *,
        must_keep_tokens: bool = True,
        definition: Definition | None = None,
    ) -> None:
        """Expand `before` and `after` under each variant, and note the first difference.

        If `after` is None, only the rule's replacements are checked against the macros that they
        replace. A `definition` is used for its name in every variant.
        """
        difference, pastes = None, PastesOfVariants(self._revision)
        for variant in variants():
            sides = Sides(self._revision, place.source, place.start, variant)
            # The made-up calls of `_sample_arguments` pass this macro as an argument.
            sides.force_definitions(definition, [_SAMPLE_MACRO])
            try:
                was = ExpandedPlace.of(sides.with_replacements(), before)
                self._expansion_count += len(was.expander.expanded)
                pastes.add(was.expander)
                if self._revision.replacements:
                    difference = self._judge.replacement_difference(
                        ExpandedPlace.of(sides.original(), before), was
                    )
                if after is not None and not (difference and difference.severity is Severity.ERROR):
                    now = ExpandedPlace.of(sides.after(), after)
                    is_compared = must_keep_tokens and not sides.meets_token_changing_edit
                    difference = (
                        self._judge.difference(was, now, must_keep_tokens=is_compared) or difference
                    )
            except ExpansionPastLimit as reason:
                difference = Misreading(
                    FindingCode.PAST_LIMIT,
                    f"did not check this change, since {reason}",
                    Severity.WARNING,
                )
            if not difference and variant.is_last_of_too_many:
                difference = pastes.doubt_about_unread_variants()
            if difference:
                self._note_difference(difference, place)
                break


def _edited_tokens(
    file: EditedFile, directive: Directive | None, start: int, end: int
) -> list[Lexeme] | None:
    """Give the tokens of a range once it is edited, or None if an edit brings a directive.

    `directive` is the one that the range lies in, if any. The tokens just before and after the
    range are read too, since new text could swallow one or run into it.
    """
    if any(re.search(rb"(?m)^\s*#", edit.text) for edit in file.edits_in(start, end)):
        return None
    text, low, high = file.after.data, file.moved(start), file.moved(end)
    if directive and (new_directive := file.after.directive_at(file.moved(directive.start))):
        low, high = max(low, new_directive.rest), min(high, new_directive.end)
        tokens = code_tokens(text, new_directive.rest, new_directive.end)
    else:
        wider = widened_by_a_token(Stretch(file.before, start, end))
        # An edited neighbour may now start elsewhere, and reading must start at a token.
        first = low if file.edits_in(wider.start, start) else file.moved(wider.start)
        tokens = code_between(file.after, first, high + (wider.end - end))
    return [token for token in lexemes(text, tokens) if low <= token.start < high]


def _sample_arguments(form: MacroForm) -> Iterator[str]:
    """Yield made-up argument lists to call a macro with, so that its definition can be compared."""
    if form.parameters is None:
        yield ""
        return
    named = [f"argument{number}" for number in range(1, len(form.parameters) + 1)]
    # An argument that is itself a macro shows whether it is expanded before a `#` or a `##`.
    lists = [named, [_SAMPLE_MACRO.name] * len(named)]
    if form.is_variadic:
        lists += named[:-1], [*named, "another"]  # no variadic argument, and two
    yield from (f"({', '.join(arguments)})" for arguments in lists)


def _advice_for(severity: Severity) -> str:
    return (
        "Change it by hand, or exempt it."
        if severity is Severity.ERROR
        else "Check it, or use --verify."
    )
