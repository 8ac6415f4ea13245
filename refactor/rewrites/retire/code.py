"""Works out the changes to one C++ file."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence

from refactor.codes import FindingCode
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.plan import Finding, Severity
from refactor.rewrites.left import Left
from refactor.rewrites.replacements.replacement import Replacement, Written
from refactor.rewrites.retire.conditionals import Resolver
from refactor.rewrites.retire.cuts import Splice, own_lines
from refactor.rewrites.retire.definitions import DefinitionRemover
from refactor.rewrites.retire.options import Way
from refactor.rewrites.retire.retired import Retired
from refactor.rewrites.retire.splices import Splices
from refactor.rewrites.retire.uses import replacement_of, spaced
from refactor.rewrites.shared.causes import finding_at_each
from refactor.syntax.cpp.neighbours import callees_around, text_after
from refactor.syntax.preprocessor.conditions import conditionals
from refactor.syntax.preprocessor.logic import is_impossible
from refactor.syntax.preprocessor.tokens import MAX_NESTING, encode
from refactor.syntax.regions import Context


class CodeEditor:
    """Makes the edits that retire macros in one C++ file."""

    def __init__(
        self,
        project: Project,
        occurrences: Sequence[Occurrence],
        retired: Mapping[str, Retired],
        write: Callable[[Replacement], Written],
        *,
        is_exact: bool = False,
    ) -> None:
        """Prepare to retire macros in one C++ file.

        With `is_exact` the edits keep every token, even a `;` that a deleted use leaves idle.
        """
        self.problems: list[Finding] = []
        self._project, self._retired, self._write = project, retired, write
        self._is_exact = is_exact
        self._source = source = occurrences[0].source
        self._unexempt_occurrences = [
            o for o in occurrences if o.name in retired and not source.is_exempt(o.start)
        ]
        self._splices = Splices(source)

    def edit(self) -> list[Splice]:
        """Give the file's changes: first to definitions, then to conditionals, then to uses.

        May raise Unbalanced.
        """
        source, splices, unexempt = self._source, self._splices, self._unexempt_occurrences
        has_directive = any(
            occurrence.directive_keyword and occurrence.is_code for occurrence in unexempt
        )
        groups = conditionals(source.directives, MAX_NESTING) if has_directive else []
        remover = DefinitionRemover(source, splices, groups)
        kept = {name for name, macro in self._retired.items() if macro.keeps_definitions}
        remover.keep([occurrence for occurrence in unexempt if occurrence.name in kept])
        remover.remove([occurrence for occurrence in unexempt if occurrence.name not in kept])
        if tests := [occurrence for occurrence in unexempt if occurrence.role is Role.TESTED]:
            resolver = Resolver(self._project, self._retired, tests, splices, self._record_error)
            for conditional in groups:
                if not splices.is_done(conditional.branches[0].start):
                    resolver.resolve(conditional)
        uses = [occurrence for occurrence in unexempt if not splices.is_done(occurrence.start)]
        for use in uses:
            try:
                self._replace_use(use)
            except Left as reason:
                self._record_error(use, reason)
                if (
                    reason.code is FindingCode.PAST_LIMIT
                ):  # each further use may take as long to fail
                    splices.mark_done(use.start)  # up to the end of the file
                    break
                splices.mark_done(use.start, use.end)
        return splices.in_order()

    def is_dealt_with(self, occurrence: Occurrence) -> bool:
        """Whether an occurrence lies in text that is already cut, replaced or protected."""
        return self._splices.is_done(occurrence.start)

    def _record_error(self, use: Occurrence, reason: Left) -> None:
        """Record an error at a use that cannot be replaced."""
        message = f"cannot resolve this use of {use.name}: {reason}"
        code = reason.code or FindingCode.UNRESOLVED_USE
        error = finding_at_each(self._project, Severity.ERROR, code, message, reason.advice, [use])
        self.problems.append(error._replace(related=reason.places))

    def _replace_use(self, use: Occurrence) -> None:
        """Replace one use of a retired macro, or its name in a comment. May raise Left."""
        retired, splices = self._retired[use.name], self._splices
        if use.context is Context.COMMENT and not splices.is_done(use.start):
            is_word = (
                retired.way is Way.REPLACE
                and retired.parameters is None
                and (retired.text or "").isidentifier()
            )
            # A name without `_` may be an ordinary word in a comment.
            if is_word and "_" in use.name and not retired.keeps_definitions:
                splices.replace(
                    use.start,
                    use.end,
                    encode(retired.text or ""),
                    [use.name],
                    FindingCode.USE_REPLACED,
                )
        if use.is_pushed:
            raise Left("a _Pragma saves or restores its definition here")
        if use.role not in (Role.EXPANDED, Role.TESTED):
            return
        # No build compiles this use, as under `#if 0`, so it needs no value.
        if retired.way is Way.NEVER and is_impossible(self._source.condition_at(use.start)):
            return
        if not splices.is_done(use.start) and (found := self._text_for(use)):
            self._record_text(found, use.name)

    def _text_for(self, use: Occurrence) -> Written | None:
        """Give what takes a use's place: 0 for an undefined name in a test, or else its text.

        None is for a function-like macro's name that is not called, and so stays.
        """
        retired = self._retired[use.name]
        # In `#if F(NAME)` the name is an argument, which F need not read as a number.
        is_operand = (
            use.role is Role.TESTED
            and use.reads_value
            and not any(c.text.isidentifier() for c, _ in callees_around(use.source, use.start))
        )
        if retired.way is Way.NEVER and is_operand:
            if text_after(use.source, use.end) == "(":  # `0(x)` would not compile
                advice = f"Use --replace '{use.name}(...)=0'."
                raise Left(f"{use.name} takes arguments", advice, FindingCode.NO_VALUE)
            return Written(use.start, use.end, b"0")
        found = replacement_of(self._project, self._retired, use, self._inner_texts)
        # A text that is not the macro's own expansion goes through the writer, which checks it and
        # fits it to its place.
        if found and not retired.is_exact and use.reads_value:
            return self._write(found)
        return found and Written(found.start, found.end, found.filled.text)

    def _inner_texts(self, start: int, end: int) -> list[Written]:
        """Give the new texts of a range's outermost uses that `--replace` gives another meaning.

        The other uses there simply expand with the call that holds them.
        """
        # The occurrences are in the order of the file.
        first, last = (
            bisect_left(self._unexempt_occurrences, at, key=lambda use: use.start)
            for at in (start, end)
        )
        texts: list[Written] = []
        for use in self._unexempt_occurrences[first:last]:
            is_outermost = not texts or texts[-1].end <= use.start
            is_use = use.role in (Role.EXPANDED, Role.TESTED)
            if is_outermost and is_use and not self._retired[use.name].is_exact:
                texts += filter(None, [self._text_for(use)])
        return texts

    def _record_text(self, found: Written, name: str) -> None:
        """Record a use's new text.

        If that is empty and the use had its lines to itself, cut those.
        """
        source, splices = self._source, self._splices
        if not found.text and (
            lines := own_lines(source, found.start, found.end, is_exact=self._is_exact)
        ):
            splices.cut_lines(*lines, [name], FindingCode.USE_REPLACED)
        else:
            # Add a space where tokens would join, or take one along with an empty text. The cut of
            # an earlier use may have taken that space already, hence `first_free`.
            start, end, text, _ = spaced(source, found)
            splices.replace(splices.first_free(start), end, text, [name], FindingCode.USE_REPLACED)
