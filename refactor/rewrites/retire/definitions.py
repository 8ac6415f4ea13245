"""Removes the lines that define a retired macro, and the conditionals that only served them."""

import re
from collections.abc import Sequence

from refactor.codes import FindingCode
from refactor.model.occurrences import Occurrence, Role
from refactor.rewrites.retire.cuts import lines_of, with_comment_above
from refactor.rewrites.retire.splices import Splices
from refactor.syntax.preprocessor.conditions import Conditional
from refactor.syntax.preprocessor.directives import Directive
from refactor.syntax.preprocessor.tokens import code_tokens
from refactor.syntax.source import Source

_SET_IN_A_COMMENT = re.compile(rb"\s*/\*\s*#\s*(?:undef|define)\s+(\w+)[^*\n]*\*/\s*")


class DefinitionRemover:
    """Cuts the `#define`s and `#undef`s of retired macros from one file."""

    def __init__(
        self, source: Source, splices: Splices, conditionals: Sequence[Conditional]
    ) -> None:
        self._source, self._splices = source, splices
        self._innermost_first = sorted(conditionals, key=lambda conditional: conditional.end)

    def remove(self, occurrences: Sequence[Occurrence]) -> None:
        """Cut the lines that set retired macros, then each conditional that this leaves empty."""
        lines = self._setting_lines(occurrences)
        for (start, end), name in lines.items():
            self._cut_with_comment(start, end, {name})
        if lines:
            for conditional in self._innermost_first:
                self._remove_emptied(conditional)

    def keep(self, occurrences: Sequence[Occurrence]) -> None:
        """Protect from edits the lines that set retired macros, and conditionals of only those.

        A kept definition thus keeps the test that guards it, such as a default's `#ifndef`.
        """
        lines = self._setting_lines(occurrences)
        for start, end in lines:
            self._splices.mark_done(start, end)
        for branches, end_of_it in self._innermost_first:
            start, ends = branches[0].start, [*branches[1:], end_of_it]
            has_one = any(start < line < end_of_it.start for line, _ in lines)
            # The lines that were just protected count as gone for `_is_empty`.
            if has_one and all(map(self._is_empty, branches, ends)):
                self._splices.mark_done(start, end_of_it.end)

    def _setting_lines(self, occurrences: Sequence[Occurrence]) -> dict[tuple[int, int], str]:
        """Map each line that defines, undefines or saves a retired macro to that macro's name."""
        source, lines = self._source, dict[tuple[int, int], str]()
        for occurrence in occurrences:
            if occurrence.is_pushed and occurrence.directive_keyword != "pragma":
                lines |= self._pragma_operator_line(occurrence)
                continue
            if directive := source.directive_at(occurrence.start):
                if occurrence.is_code and (
                    occurrence.role in (Role.DEFINED, Role.UNDEFINED) or occurrence.is_pushed
                ):
                    lines[lines_of(source, directive)] = occurrence.name
                continue
            start = source.line_start(occurrence.start)
            # A line such as `/* #undef NAME */`, as a configured header has it, counts too.
            line = _SET_IN_A_COMMENT.fullmatch(source.data, start, source.next_line(start))
            if line and line.start(1) == occurrence.start:
                lines[line.span()] = occurrence.name
        return lines

    def _pragma_operator_line(self, occurrence: Occurrence) -> dict[tuple[int, int], str]:
        """Map the line of a `_Pragma` that saves or restores a macro to that macro's name.

        The result is empty unless the `_Pragma` is alone on its line, outside any directive.
        """
        source = self._source
        start, end = source.line_start(occurrence.start), source.next_line(occurrence.start)
        line = [token.text for token in code_tokens(source.data, start, end)]
        is_alone = line[:2] == ["_Pragma", "("] and line[3:] in ([")"], [")", ";"])
        return (
            {(start, end): occurrence.name} if is_alone and not occurrence.directive_keyword else {}
        )

    def _cut_with_comment(self, start: int, end: int, names: set[str]) -> None:
        """Cut the lines of a definition, with the comment above it if that is about these names."""
        start = with_comment_above(self._source, start, end, names)
        self._splices.cut_lines(start, end, names, FindingCode.DEFINITION_REMOVED)

    def _is_empty(self, branch: Directive, following: Directive) -> bool:
        """Whether all the code between two directives has been cut, replaced or protected."""
        tokens = code_tokens(self._source.data, branch.end, following.start)
        return all(self._splices.is_done(token.start) for token in tokens)

    def _remove_emptied(self, conditional: Conditional) -> None:
        """Remove all of a conditional, or its last branches."""
        source, (branches, end) = self._source, conditional
        # Only cuts inside it count: what was empty before is the author's, and stays.
        inside = self._splices.cuts_between(branches[0].start + 1, end.start)
        if not inside or any(source.is_exempt(branch.start) for branch in branches):
            return
        kept, ends = len(branches), [*branches[1:], end]
        while kept and self._is_empty(branches[kept - 1], ends[kept - 1]):
            kept -= 1
        names = {name for cut in inside for name in cut.names}
        if not kept:
            self._cut_with_comment(*lines_of(source, branches[0], end), names)
        elif kept < len(branches) and inside[-1].start > branches[kept].start:
            # The last branches are empty, and a cut lies in them.
            start, stop = lines_of(source, branches[kept])[0], lines_of(source, end)[0]
            self._splices.cut_lines(start, stop, names, FindingCode.DEFINITION_REMOVED)
