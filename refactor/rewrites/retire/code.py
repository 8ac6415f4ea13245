"""Works out the changes to one C++ file."""

import re
from bisect import bisect_left, insort
from collections.abc import Mapping, Sequence
from operator import attrgetter

from refactor.model.occurrences import Occurrence, Role
from refactor.rewrites.retire.cuts import (
    Change,
    lines_of,
    surplus_indents,
    tidied,
    with_comment_above,
)
from refactor.rewrites.retire.options import Way
from refactor.rewrites.retire.retired import PastLimit, Retired, Unresolvable
from refactor.rewrites.retire.simplifying import is_plain_value, simplified
from refactor.rewrites.retire.surroundings import own_lines
from refactor.rewrites.retire.uses import Replacer, laid_out
from refactor.syntax.conditions import Conditional, conditionals, is_impossible
from refactor.syntax.directives import Directive, operands
from refactor.syntax.expressions import Expression, parse_expression
from refactor.syntax.regions import Context
from refactor.syntax.tokens import MAX_NESTING, Kind, code_tokens, tokenize

_UNDEFINED_IN_A_COMMENT = re.compile(rb"\s*/\*\s*#\s*(?:undef|define)\s+(\w+)[^*\n]*\*/\s*")
_NEGATED = {"ifndef", "elifndef"}


class CodeEditor:
    """May raise Unbalanced. `is_exact` keeps every token, where a person would drop a `;`."""

    def __init__(
        self,
        occurrences: Sequence[Occurrence],
        retired: Mapping[str, Retired],
        replacer: Replacer,
        *,
        keeps_definitions: bool,
        is_exact: bool = False,
    ) -> None:
        self.source = source = occurrences[0].source
        self.problems: list[tuple[Occurrence, Unresolvable]] = []
        self.effects: list[tuple[Occurrence, str]] = []
        self._retired = retired
        self._replacer = replacer
        self._keeps_definitions = keeps_definitions
        self._is_exact = is_exact
        self._cuts: list[Change] = []
        self._edits: list[Change] = []
        self._taken = bytearray(len(source.data) + 1)  # the bytes that are dealt with
        live = [o for o in occurrences if o.name in retired and not source.is_exempt(o.start)]
        self._by_directive: dict[Directive | None, list[Occurrence]] = {}
        for occurrence in (other for other in live if other.context is Context.CODE):
            self._by_directive.setdefault(source.directive_at(occurrence.start), []).append(
                occurrence
            )
        self._conditionals = (
            conditionals(source.directives, MAX_NESTING) if set(self._by_directive) - {None} else []
        )
        self._remove_definitions(live)
        for conditional in self._conditionals:
            if not self._taken[conditional.branches[0].start]:
                self._resolve(conditional)
        for occurrence in live:
            if not self._taken[occurrence.start]:
                self._replace(occurrence)

    @property
    def changes(self) -> list[Change]:
        cuts = list(tidied(self.source, self._cuts))
        gone = bytearray(len(self._taken))
        for cut in cuts:
            gone[cut.start : cut.end] = b"\1" * (cut.end - cut.start)
        return sorted(cuts + [edit for edit in self._edits if not gone[edit.start]])

    def is_dealt_with(self, occurrence: Occurrence) -> bool:
        return bool(self._taken[occurrence.start])

    def _add(
        self,
        to: list[Change],
        start: int,
        end: int,
        text: bytes,
        names: frozenset[str],
        action: str,
    ) -> None:
        insort(to, Change(start, end, text, names, action), key=attrgetter("start"))
        self._taken[start:end] = b"\1" * (end - start)

    def _names(self, *directives: Directive) -> frozenset[str]:
        return frozenset(o.name for d in directives for o in self._by_directive.get(d, ()))

    def _remove_definitions(self, occurrences: Sequence[Occurrence]) -> None:
        source, removed = self.source, {}
        for occurrence in occurrences:
            directive, start = (
                source.directive_at(occurrence.start),
                source.line_start(occurrence.start),
            )
            if (
                directive
                and occurrence.context is Context.CODE
                and self._sets(occurrence, directive)
            ):
                removed[lines_of(source, directive)] = frozenset([occurrence.name])
            elif (
                not directive
                and (
                    line := _UNDEFINED_IN_A_COMMENT.fullmatch(
                        source.data, start, source.next_line(start)
                    )
                )
                and line.start(1) == occurrence.start
            ):
                removed[line.span()] = frozenset([occurrence.name])
        if self._keeps_definitions:
            self._keep(removed)
            return
        for (start, end), names in removed.items():
            self._add(
                self._cuts, with_comment_above(source, start, end, names), end, b"", names, "remove"
            )
        for conditional in sorted(self._conditionals, key=lambda c: c.end) if removed else ():
            self._remove_emptied(conditional)

    def _keep(self, definitions: Mapping[tuple[int, int], frozenset[str]]) -> None:
        """A kept definition keeps the test that guards it, as a default's does."""
        for start, end in definitions:
            self._taken[start:end] = b"\1" * (end - start)
        for branches, end_of_it in sorted(self._conditionals, key=lambda c: c.end):
            ends = [*branches[1:], end_of_it]
            if any(branches[0].start < start < end_of_it.start for start, _ in definitions) and all(
                map(self._is_empty, branches, ends)
            ):
                start, end = branches[0].start, end_of_it.end
                self._taken[start:end] = b"\1" * (end - start)

    def _sets(self, occurrence: Occurrence, directive: Directive) -> bool:
        is_saved = (
            directive.keyword == "pragma"
            and b"_macro" in self.source.data[directive.rest : occurrence.start]
        )
        return is_saved or occurrence.role in (Role.DEFINED, Role.UNDEFINED)

    def _is_empty(self, branch: Directive, following: Directive) -> bool:
        tokens = code_tokens(self.source.data, branch.end, following.start)
        return all(self._taken[token.start] for token in tokens)

    def _remove_emptied(self, conditional: Conditional) -> None:
        """Remove a conditional that only served the definitions, or its last branches."""
        branches, end = conditional
        first, last = (bisect_left(self._cuts, (at,)) for at in (branches[0].start + 1, end.start))
        inside = self._cuts[first:last]
        if not inside or any(self.source.is_exempt(branch.start) for branch in branches):
            return
        kept, ends = len(branches), [*branches[1:], end]
        while kept and self._is_empty(branches[kept - 1], ends[kept - 1]):
            kept -= 1
        names = frozenset().union(*(cut.names for cut in inside))
        if not kept:
            start, stop = lines_of(self.source, branches[0], end)
            self._add(
                self._cuts,
                with_comment_above(self.source, start, stop, names),
                stop,
                b"",
                names,
                "remove",
            )
        elif 0 < kept < len(branches) and inside[-1].start > branches[kept].start:
            self._add(
                self._cuts,
                lines_of(self.source, branches[kept])[0],
                lines_of(self.source, end)[0],
                b"",
                names,
                "remove",
            )

    def _resolve(self, conditional: Conditional) -> None:
        source, (branches, end) = self.source, conditional
        branches = [branch for branch in branches if not self._taken[branch.start]]
        if not (names := self._names(*branches)):
            return
        kept: list[tuple[Directive, bool | bytes | None]] = []
        dead: list[tuple[Directive, Directive]] = []
        for branch, following in zip(branches, [*branches[1:], end], strict=True):
            verdict = False if kept and kept[-1][1] is True else self._verdict(branch)
            if verdict is False:
                dead.append((branch, following))
            else:
                kept.append((branch, verdict))
        if any(
            b"pdrefactor:" in source.data[branch.start : following.start]
            for branch, following in dead
        ):
            advice = "Remove the exemption, or exempt the conditional too."
            self._fail(
                branches, Unresolvable("a branch that would go holds an exempt line", advice)
            )
            return
        for branch, following in dead:
            self._add(
                self._cuts,
                lines_of(source, branch)[0],
                lines_of(source, following)[0],
                b"",
                names,
                "resolve",
            )
        if not kept or kept[0][1] is True:
            for directive in (*(branch for branch, _ in kept), end):
                self._add(self._cuts, *lines_of(source, directive), b"", names, "resolve")
            for branch, _ in kept:
                following = next(d for d in (*branches, end) if d.start > branch.start)
                for start, end_of_gap, width in surplus_indents(source, branch, following):
                    start = self._taken.index(0, start)  # past what an outer conditional removed
                    if start + width <= end_of_gap:
                        self._add(self._edits, start, start + width, b"", names, "resolve")
            return
        for index, (branch, verdict) in enumerate(kept):
            self._rewrite(branch, verdict, names, is_first=not index)
        for directive in (*(branch for branch, _ in kept if branch.keyword == "else"), end):
            self._update_comment(directive, names)

    def _verdict(self, branch: Directive) -> bool | bytes | None:
        """Give a branch's truth, its new condition, or None if its condition stays."""
        if branch.keyword == "else":
            return True
        if not (uses := self._by_directive.get(branch)):
            return None
        tokens = operands(self.source.data, branch)
        tree = parse_expression(tokens)
        if branch.keyword.endswith("def"):
            tree = Expression("defined", (), tokens[0].start, tokens[0].end, tokens[0].text)
        leaves = {part.start: part for part in tree.parts() if not part.operands} if tree else {}
        plain = {
            use.name: self._retired[use.name]
            for use in uses
            if is_plain_value(self._retired[use.name])
            or not any(
                leaf.start == use.start and leaf.operator != "defined" for leaf in leaves.values()
            )
        }
        is_in_call = any(
            leaf.operator == "call" and leaf.start < use.start < leaf.end
            for leaf in leaves.values()
            for use in uses
        )
        try:
            verdict = simplified(self.source.data, tree, plain) if tree else None
        except Unresolvable as reason:
            self._fail([branch], reason)
            return None
        if isinstance(verdict, bool):
            return verdict != (branch.keyword in _NEGATED)
        # What is left of the names is replaced as any other use is.
        return None if is_in_call or len(plain) < len({use.name for use in uses}) else verdict

    def _fail(self, branches: Sequence[Directive], reason: Unresolvable) -> None:
        uses = [use for branch in branches for use in self._by_directive.get(branch, ())]
        self.problems.append((uses[0], reason))
        for use in uses:
            self._taken[use.start] = 1

    def _rewrite(
        self,
        branch: Directive,
        verdict: bool | bytes | None,
        names: frozenset[str],
        *,
        is_first: bool,
    ) -> None:
        keyword = branch.rest - len(branch.keyword)
        if verdict is True and branch.keyword != "else":
            self._add(self._edits, keyword, branch.end, b"else", names, "resolve")
        elif is_first and branch.keyword.startswith("elif"):
            self._add(self._edits, keyword, keyword + len("el"), b"", names, "resolve")
        if isinstance(verdict, bytes):
            tokens = operands(self.source.data, branch)
            text = b" " * (tokens[0].start == branch.rest) + verdict
            self._add(self._edits, tokens[0].start, tokens[-1].end, text, names, "simplify")

    def _update_comment(self, directive: Directive, names: frozenset[str]) -> None:
        """`#endif  // A && GONE` follows its condition."""
        data = self.source.data
        comment = next(
            (t for t in tokenize(data, directive.rest, directive.end) if t.kind is Kind.COMMENT),
            None,
        )
        if not comment or not any(name in comment.text for name in names):
            return
        end = comment.end - 2 * comment.text.startswith("/*")
        if tree := parse_expression(list(code_tokens(data, comment.start + 2, end))):
            known = {
                n: r._replace(text=b"1", is_defined=r.is_defined is not False)
                for n, r in self._retired.items()
            }
            verdict = simplified(data, tree, known)
            if isinstance(verdict, bool):
                self._add(self._edits, directive.rest, comment.end, b"", names, "resolve")
            elif verdict != data[tree.start : tree.end]:
                self._add(self._edits, tree.start, tree.end, verdict, names, "simplify")

    def _replace(self, use: Occurrence) -> None:
        retired, names = self._retired[use.name], frozenset([use.name])
        if use.context is Context.COMMENT:
            is_word = (
                retired.way is Way.REPLACE
                and retired.parameters is None
                and re.fullmatch(rb"\w+", retired.text or b"")
            )
            if is_word and "_" in use.name and not self._keeps_definitions:
                self._add(self._edits, use.start, use.end, retired.replacement, names, "replace")
            return
        if use.role not in (Role.EXPANDED, Role.TESTED):
            return
        if retired.way is Way.NEVER and is_impossible(self.source.condition_at(use.start)):
            return
        macro = use.enclosing_macro
        try:
            if not (found := self._replacer.replace(use, (macro and macro.parameters) or ())):
                return
            self.effects += ((use, effect) for effect in found.effects)
            if not found.text and (
                lines := own_lines(self.source, *found[:2], is_exact=self._is_exact)
            ):
                self._add(self._cuts, *lines, b"", names, "replace")
            else:
                start, end, text, _ = laid_out(self.source, found)
                self._add(self._edits, start + self._taken[start], end, text, names, "replace")
        except Unresolvable as reason:
            self.problems.append((use, reason))
            end = len(self._taken) if isinstance(reason, PastLimit) else use.start + 1
            self._taken[use.start : end] = b"\1" * (end - use.start)
