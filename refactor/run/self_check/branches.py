"""Checks that each line that stays is in the same builds as before, and each that goes in none."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import pairwise

from refactor.codes import FindingCode
from refactor.model.expansions import (
    Stretch,
    Variant,
    constants_in_conditions,
    expanded_test,
    variants,
)
from refactor.model.system_macros import platforms_defining
from refactor.plan import Finding, Severity
from refactor.run.self_check.builds import decided_in_builds, sample_builds
from refactor.run.self_check.revision import EditedFile, Revision
from refactor.run.self_check.sides import Sides
from refactor.syntax.preprocessor.conditions import (
    CONTINUING,
    OPENING,
    Branch,
    Condition,
    Conditions,
    Unbalanced,
    conditionals,
    spelled_condition,
    spelled_test,
)
from refactor.syntax.preprocessor.directives import Directive
from refactor.syntax.preprocessor.expansion import ExpansionPastLimit
from refactor.syntax.preprocessor.lexemes import lexemes_of, on_one_line
from refactor.syntax.preprocessor.logic import conditions_differ, possible
from refactor.syntax.preprocessor.tokens import Kind, code_tokens, words_of
from refactor.syntax.regions import Regions
from refactor.syntax.source import Source

_OPERATOR_WORDS = {"true", "false", "and", "or", "not", "not_eq", "bitand", "bitor", "xor", "compl"}


def is_test(directive: Directive) -> bool:
    """Whether a directive is an `#if`, an `#elif` or one of their `def` forms."""
    return directive.keyword in (*OPENING, *CONTINUING) and directive.keyword != "else"


class BranchCheck:
    """Compares the conditionals of the edited files, before and after."""

    def __init__(self, revision: Revision) -> None:
        self._revision, self._project = revision, revision.project
        self._differ = cache(self._find_if_different)  # whether two conditions differ in logic
        self.dead: dict[str, Regions] = {}  # the edited ranges that no assumed build reads

    def findings(self) -> Iterator[Finding]:
        """Yield the errors in each rewritten file whose conditionals paired up to begin with."""
        for path in self._revision.rewritten:
            file = self._revision.file(path)
            if _is_balanced(file.before):
                yield from self._check_same_builds_read_each_line(file)

    def _check_same_builds_read_each_line(self, file: EditedFile) -> Iterator[Finding]:
        """Yield an error if a file's edits change which builds read some line.

        A stretch is the text between two directives of conditionals, the edges. The edited ones
        that no build reads are stored in `self.dead`, so that later checks allow their text to be
        cut.
        """
        source = file.before
        if not _is_balanced(file.after):
            message = "the conditionals of this file would no longer pair up"
            yield self._error(FindingCode.UNBALANCED, source, file.edits[0].start, message)
            return
        edges = [d for d in source.directives if d.keyword in (*OPENING, *CONTINUING, "endif")]
        touched = {edge for edge in edges if file.edits_in(edge.start, edge.end)}
        # Any other rule that rewrites a test, as a call shape does, means to change it.
        if not touched or not (self._revision.retired or self._revision.assumptions):
            return
        stretches = [(first.end, second.start) for first, second in pairwise(edges)]
        # A stretch is found again in the edited file by its first token that stays.
        first_kept = [_first_kept(file, *stretch) for stretch in stretches]
        # Each edited stretch counts as dead until some build is found to read it.
        dead = {stretch for stretch in stretches if file.edits_in(*stretch)}
        for before, after in self._conditions_to_compare(file, touched):
            for edge, stretch, kept in zip(edges, stretches, first_kept, strict=False):
                was = before.at(edge.end)
                if stretch in dead and possible(was):
                    dead.remove(stretch)
                now = was if kept is None else after.at(file.moved(kept))
                if now != was and self._differ(was, now):
                    yield self._difference_error(source, edge.start, was, now)
                    return
        self.dead[source.path] = Regions(sorted(dead))
        yield from self._lost_directive_errors(file, set(edges))
        # An edited test must not gain a name that is no macro, since `#if` reads that as 0.
        for directive in sorted(touched):
            if is_test(directive) and not file.is_cut(directive.start):
                yield from self.names_read_as_zero(source, directive)

    def _conditions_to_compare(
        self, file: EditedFile, touched: set[Directive]
    ) -> Iterator[tuple[Conditions, Conditions]]:
        """Yield a file's conditions before and after the edits, for each choice of definitions."""
        for variant in variants():
            if self._revision.assumptions:
                yield from self._conditions_in_builds(file, touched, variant)
            else:
                yield from self._conditions_before_and_after(file, touched, variant)

    def _conditions_before_and_after(
        self, file: EditedFile, touched: set[Directive], variant: Variant
    ) -> Iterator[tuple[Conditions, Conditions]]:
        """Yield the file's conditions before and after, with the edited tests expanded.

        There is only one pair. It is yielded so that this can take the place of
        `_conditions_in_builds`, which has one for each build.
        """
        old, new = file.before, file.after
        sides = {d: Sides(self._revision, old, d.rest, variant) for d in touched}
        moved = {file.moved(d.start): pair for d, pair in sides.items() if not file.is_cut(d.start)}

        yield (
            Conditions(
                old.data, old.directives, lambda d: self._expanded_test(old, d, sides.get(d))
            ),
            Conditions(
                new.data,
                new.directives,
                lambda d: self._expanded_test(new, d, moved.get(d.start), is_after=True),
            ),
        )

    def _conditions_in_builds(
        self, file: EditedFile, touched: set[Directive], variant: Variant
    ) -> Iterator[tuple[Conditions, Conditions]]:
        """Yield the file's conditions before and after, as each made-up build decides them."""
        assumptions, old, new = self._revision.assumptions, file.before, file.after
        assert assumptions
        origins = {file.moved(d.start): d.start for d in old.directives if not file.is_cut(d.start)}

        @cache
        def expanded(source: Source, directive: Directive) -> Condition:
            # Macros are looked up in the old file, where this directive stood before. One that
            # the rule wrote has no such place, and is read at the file's start.
            offset = directive.start if source is old else origins.get(directive.start, 0)
            return tuple(
                Branch(assumptions.expanded(test, old, offset, variant), holds)
                for test, holds in spelled_test(source.data, directive)
            )

        def conditions(source: Source, build: int) -> Conditions:
            def read(directive: Directive) -> Condition:
                tests_here = expanded(source, directive)
                return tuple(
                    Branch(test_by_build(test)[build], holds) for test, holds in tests_here
                )

            return Conditions(source.data, source.directives, read)

        tests = [
            test
            for directive in filter(is_test, sorted(touched))
            for test, _ in expanded(old, directive)
        ]
        builds = sample_builds(assumptions, old, tests)
        test_by_build = cache(partial(decided_in_builds, builds=builds))
        for build in range(len(builds)):
            yield conditions(old, build), conditions(new, build)

    def _expanded_test(
        self, source: Source, directive: Directive, sides: Sides | None, *, is_after: bool = False
    ) -> Condition:
        """Give a directive's test, expanded with the macros before or after the change.

        Without `sides` it is given as it is spelled.
        """
        revision, condition = self._revision, spelled_test(source.data, directive)
        if not sides:
            return condition
        # The names whose value in an `#if` is known. One that is undefined reads as 0.
        numbers = constants_in_conditions(self._project, source)
        numbers |= {name: 0 for name, value in revision.assumed.items() if value is None}
        numbers |= dict.fromkeys(revision.removed if is_after else (), 0)
        expander = sides.after() if is_after else sides.with_replacements()
        return tuple(
            Branch(expanded_test(expander, test, numbers), holds) for test, holds in condition
        )

    def through_macros(self, source: Source, directive: Directive) -> Iterator[Finding]:
        """Yield an error if a test that no edit touches changes through a macro in it."""
        file = self._revision.file(source.path)
        if file.is_cut(directive.start) or not (
            moved := file.after.directive_at(file.moved(directive.start))
        ):
            return
        for variant in variants():
            sides = Sides(self._revision, source, directive.rest, variant)
            was = self._expanded_test(source, directive, sides)
            now = self._expanded_test(file.after, moved, sides, is_after=True)
            renamed = tuple(
                branch._replace(test=self._with_names_renamed(branch.test)) for branch in was
            )
            is_reshaped = any(self._revision.reshaped.intersection(words_of(b.test)) for b in was)
            # Such a test is meant to expand differently.
            if sides.meets_token_changing_edit or is_reshaped:
                continue
            # A difference that the renames explain is no fault.
            if self._differ(was, now) and self._differ(renamed, now):
                yield self._difference_error(source, directive.start, was, now)
                return
        yield from self.names_read_as_zero(source, directive)

    def _find_if_different(self, was: Condition, now: Condition) -> bool:
        """Whether two conditions differ in logic, and by more than the ignored tokens.

        A macro's replacement gets the parentheses that the macro had, which is no difference.
        """
        if not (ignored := self._revision.ignored_tokens):
            return conditions_differ(was, now)
        old, new = (
            [
                ([word for word in words_of(test) if word not in ignored], holds)
                for test, holds in side
            ]
            for side in (was, now)
        )
        return old != new and conditions_differ(was, now)

    def _with_names_renamed(self, test: str) -> str:
        renames = self._revision.renames
        return on_one_line([t._replace(text=renames.get(t.text, t.text)) for t in lexemes_of(test)])

    def names_read_as_zero(self, source: Source, directive: Directive) -> Iterator[Finding]:
        """Yield an error if a macro's replacement brings a name that is no macro into an `#if`.

        It may name a C++ constant, which the preprocessor does not know and reads as 0.
        """
        # `#ifdef` and its like expand nothing.
        if not self._revision.replacements or directive.keyword.endswith("def"):
            return
        first_definitions = Variant({})
        sides = Sides(self._revision, source, directive.rest, first_definitions)
        tokens = Stretch(source, directive.rest, directive.end).lexemes
        with suppress(ExpansionPastLimit):
            old, new = sides.original().expand(tokens), sides.with_replacements().expand(tokens)
            # The names that come out of a retired macro, less those that never expand again.
            words = {t.text for t in new if t.via and t.kind is Kind.WORD and not t.is_painted}
            # `and` or `true`, a name that the test had before, and a platform's macro are fine.
            words -= {*_OPERATOR_WORDS, *(token.text for token in old), *platforms_defining(words)}
            definitions = self._project.macros.definitions(words)
            # The expander cannot expand a macro that has no form, such as one that a build sets.
            by_build = {
                name for name, found in definitions.items() if not all(d.form for d in found)
            }
            if words := words - by_build - self._project.defined_outside(words):
                message = (
                    f"{min(words)} is no macro here, so this condition would read it as 0: "
                    f"`{on_one_line(old)}` becomes `{on_one_line(new)}`"
                )
                advice = (
                    "Change the test by hand. If a header from outside defines it, name that "
                    "with -I."
                )
                yield self._error(
                    FindingCode.CONDITION_DIFFERS, source, directive.start, message, advice
                )

    def _lost_directive_errors(self, file: EditedFile, edges: set[Directive]) -> Iterator[Finding]:
        """Yield an error for each directive that is cut though some build may read it.

        The rule may cut the directives of conditionals (`edges`), those that define or undefine a
        retired macro, and pragmas, since a `#pragma push_macro` goes with its macro.
        """
        source, retired = file.before, self._revision.retired
        of_retired = {d for name in retired for d in source.macro_directives.get(name, ())}
        for directive in source.directives:
            is_meant = (
                directive in edges or directive in of_retired or directive.keyword == "pragma"
            )
            if (
                not is_meant
                and file.is_cut(directive.start)
                and directive.start not in self.dead[source.path]
            ):
                message = "this directive would go, though some build may read it"
                yield self._error(FindingCode.CONDITION_DIFFERS, source, directive.start, message)

    def _difference_error(
        self, source: Source, offset: int, was: Condition, now: Condition
    ) -> Finding:
        """Make the error for a branch whose condition changes. An empty one is shown as `1`."""
        message = (
            f"this branch would be in other builds: `{spelled_condition(was) or 1}` becomes "
            f"`{spelled_condition(now) or 1}`"
        )
        return self._error(FindingCode.CONDITION_DIFFERS, source, offset, message)

    def _error(
        self,
        code: FindingCode,
        source: Source,
        offset: int,
        message: str,
        advice: str = "Change it by hand, or exempt it.",
    ) -> Finding:
        return Finding(
            Severity.ERROR, message, self._project.place(source.path, offset), advice, code=code
        )


def _is_balanced(source: Source) -> bool:
    """Whether each `#if` of a file has its `#endif`."""
    try:
        conditionals(source.directives)
    except Unbalanced:
        return False
    return True


def _first_kept(file: EditedFile, start: int, end: int) -> int | None:
    """Find the first token in a range that is not deleted, or the edit that replaces it."""
    while token := next(code_tokens(file.before.data, start, end), None):
        edit = next(iter(file.edits_in(token.start, token.start + 1)), None)
        if not edit or edit.text.strip():
            return edit.start if edit else token.start
        start = edit.end
    return None
