"""Works out the changes to one C++ file."""

from collections.abc import Mapping, Sequence

from refactor.codes import Code
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.plan import Finding, Severity
from refactor.rewrites.retire.conditionals import Resolver
from refactor.rewrites.retire.cuts import Splice, own_lines
from refactor.rewrites.retire.definitions import DefinitionRemover
from refactor.rewrites.retire.options import Way
from refactor.rewrites.retire.retired import Retired, Unresolvable
from refactor.rewrites.retire.splices import Splices
from refactor.rewrites.retire.uses import UseText, replacement_of, spaced
from refactor.rewrites.shared.folding import folded
from refactor.syntax.cpp.neighbours import callees_around
from refactor.syntax.preprocessor.conditions import conditionals
from refactor.syntax.preprocessor.logic import is_impossible
from refactor.syntax.preprocessor.tokens import MAX_NESTING, encode
from refactor.syntax.regions import Context


class CodeEditor:
    """`is_exact` keeps every token, where a person would drop a `;`."""

    def __init__(
        self,
        project: Project,
        occurrences: Sequence[Occurrence],
        retired: Mapping[str, Retired],
        *,
        keeps_definitions: bool,
        is_exact: bool = False,
    ) -> None:
        self.problems: list[Finding] = []
        self._project, self._retired = project, retired
        self._keeps_definitions, self._is_exact = keeps_definitions, is_exact
        self._source = source = occurrences[0].source
        self._live = [o for o in occurrences if o.name in retired and not source.is_exempt(o.start)]
        self._splices = Splices(source)

    def edit(self) -> list[Splice]:
        """May raise Unbalanced."""
        source, splices, live = self._source, self._splices, self._live
        has_directive = any(occurrence.keyword and occurrence.is_code for occurrence in live)
        groups = conditionals(source.directives, MAX_NESTING) if has_directive else []
        remover = DefinitionRemover(source, splices, groups)
        (remover.keep if self._keeps_definitions else remover.remove)(live)
        if tests := [occurrence for occurrence in live if occurrence.role is Role.TESTED]:
            resolver = Resolver(self._project, self._retired, tests, splices, self._refuse)
            for conditional in groups:
                if not splices.is_done(conditional.branches[0].start):
                    resolver.resolve(conditional)
        uses = [occurrence for occurrence in live if not splices.is_done(occurrence.start)]
        for use in uses:
            try:
                self._replace(use)
            except Unresolvable as reason:
                self._refuse(use, reason)
                if reason.code is Code.PAST_LIMIT:  # each further use may take as long to fail
                    splices.leave(use.start)
                    break
                splices.leave(use.start, use.end)
        return splices.in_order()

    def is_dealt_with(self, occurrence: Occurrence) -> bool:
        return self._splices.is_done(occurrence.start)

    def _refuse(self, use: Occurrence, reason: Unresolvable) -> None:
        message = f"cannot resolve this use of {use.name}: {reason}"
        error = folded(self._project, Severity.ERROR, reason.code, message, reason.advice, [use])
        related = (
            self._project.place(d.path, d.start, label=f"{d.name} is defined here")
            for d in reason.definitions
        )
        self.problems.append(error._replace(related=tuple(related)))

    def _replace(self, use: Occurrence) -> None:
        retired, splices = self._retired[use.name], self._splices
        if use.context is Context.COMMENT and not splices.is_done(use.start):
            is_word = (
                retired.way is Way.REPLACE
                and retired.parameters is None
                and (retired.text or "").isidentifier()
            )
            if is_word and "_" in use.name and not self._keeps_definitions:
                splices.replace(
                    use.start, use.end, encode(retired.text or ""), [use.name], Code.USE_REPLACED
                )
        if use.role not in (Role.EXPANDED, Role.TESTED):
            return
        if retired.way is Way.NEVER and is_impossible(self._source.condition_at(use.start)):
            return
        if not retired.is_exact and use.role is Role.EXPANDED and use.reads_value:
            self._check_fit(retired, use)
        if not splices.is_done(use.start) and (found := self._text_for(retired, use)):
            self._put(found, use.name)

    def _text_for(self, retired: Retired, use: Occurrence) -> UseText | None:
        is_operand = (
            use.role is Role.TESTED
            and use.reads_value
            and not any(c.text.isidentifier() for c, _ in callees_around(use.source, use.start))
        )
        if retired.way is Way.NEVER and is_operand:
            return UseText(use.start, use.end, b"0")
        return replacement_of(self._project, self._retired, use)

    def _check_fit(self, retired: Retired, use: Occurrence) -> None:
        from refactor.rewrites.retire.fitting import doubts_about  # tree-sitter is slow to load

        for code, message in doubts_about(self._project, retired, use):
            self.problems.append(
                folded(self._project, Severity.WARNING, code, message, "Check the call.", [use])
            )

    def _put(self, found: UseText, name: str) -> None:
        source, splices = self._source, self._splices
        if not found.text and (
            lines := own_lines(source, found.start, found.end, is_exact=self._is_exact)
        ):
            splices.cut_lines(*lines, [name], Code.USE_REPLACED)
        else:
            start, end, text = spaced(source, found)
            splices.replace(splices.first_free(start), end, text, [name], Code.USE_REPLACED)
