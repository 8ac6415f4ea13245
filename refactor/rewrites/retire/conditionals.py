"""Drops the branches that a retirement decides, and simplifies the conditions that are left."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from refactor.codes import Code
from refactor.model.expansions import have_same_truth
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.rewrites.retire.cuts import lines_of, surplus_indents
from refactor.rewrites.retire.options import Way
from refactor.rewrites.retire.retired import Retired, Unresolvable
from refactor.rewrites.retire.splices import Splices
from refactor.syntax.preprocessor.conditions import Conditional
from refactor.syntax.preprocessor.directives import Directive, operands
from refactor.syntax.preprocessor.expressions import Expression, expression_of, parse_expression
from refactor.syntax.preprocessor.lexemes import on_one_line
from refactor.syntax.preprocessor.simplifying import Knowledge, simplified, substituted
from refactor.syntax.preprocessor.tokens import Kind, code_tokens, decode, encode, tokenize

Verdict = bool | bytes | None  # a branch's truth, its new condition, or None if that stays


class _Branch(NamedTuple):
    directive: Directive
    following: Directive
    verdict: Verdict


class Resolver:
    def __init__(
        self,
        project: Project,
        retired: Mapping[str, Retired],
        tests: Sequence[Occurrence],
        splices: Splices,
        refuse: Callable[[Occurrence, Unresolvable], None],
    ) -> None:
        self._project, self._retired, self._splices, self._refuse = (
            project,
            retired,
            splices,
            refuse,
        )
        self._source = tests[0].source
        self._uses: dict[Directive | None, list[Occurrence]] = {}
        for test in tests:
            self._uses.setdefault(self._source.directive_at(test.start), []).append(test)

    def resolve(self, conditional: Conditional) -> None:
        source, splices, end = self._source, self._splices, conditional.end
        directives = [
            branch for branch in conditional.branches if not splices.is_done(branch.start)
        ]
        if not (names := {use.name for own in directives for use in self._uses.get(own, ())}):
            return
        kept: list[_Branch] = []
        dead: list[_Branch] = []
        for directive, following in zip(directives, [*directives[1:], end], strict=True):
            verdict = False if kept and kept[-1].verdict is True else self._verdict(directive)
            (dead if verdict is False else kept).append(_Branch(directive, following, verdict))
        if any(
            source.has_exemption(branch.directive.start, branch.following.start) for branch in dead
        ):
            advice = "Remove the exemption, or exempt the conditional too."
            self._fail(
                directives, Unresolvable("a branch that would go holds an exempt line", advice)
            )
            return
        for directive, following, _ in dead:
            start, stop = lines_of(source, directive)[0], lines_of(source, following)[0]
            splices.cut_lines(start, stop, names, Code.CONDITIONAL_RESOLVED)
        if not kept or kept[0].verdict is True:
            self._unwrap(kept, end, names)
            return
        for branch in kept:
            self._rewrite(branch, names, is_first=branch is kept[0])
        for directive in (*(b.directive for b in kept if b.directive.keyword == "else"), end):
            self._update_comment(directive, names)

    def _unwrap(self, kept: list[_Branch], end: Directive, names: set[str]) -> None:
        source, splices = self._source, self._splices
        for directive in (*(branch.directive for branch in kept), end):
            splices.cut_lines(*lines_of(source, directive), names, Code.CONDITIONAL_RESOLVED)
        for directive, following, _ in kept:
            for start, end_of_gap, width in surplus_indents(source, directive, following):
                start = splices.first_free(start)  # past what an outer conditional removed
                if start + width <= end_of_gap:
                    splices.replace(start, start + width, b"", names, Code.CONDITIONAL_RESOLVED)

    def _verdict(self, branch: Directive) -> Verdict:
        if branch.keyword == "else":
            return True
        if not (uses := self._uses.get(branch)):
            return None
        try:
            if branch.keyword.endswith("def"):
                is_defined = self._retired[uses[0].name].is_defined_at(uses[0])
                return is_defined != branch.keyword.endswith("ndef")
            tree = parse_expression(operands(self._source.data, branch))
            return self._simplified(tree, uses) if tree else None
        except Unresolvable as reason:
            self._fail([branch], reason)
            return None

    def _simplified(self, tree: Expression, uses: list[Occurrence]) -> Verdict:
        source, first = self._source, uses[0]
        values = {part.text for part in tree.parts() if part.operator == "name"}
        known = {use.name for use in uses if use.name not in values or self._value(use.name, first)}

        def text_for(leaf: Expression) -> bytes:
            if leaf.operator == "defined":
                return b"%d" % self._retired[leaf.text].is_defined_at(first)
            return self._value(leaf.text, first) or b""

        knowledge = Knowledge(known, text_for, self._project.is_only_cpp(source.path))
        verdict, plain = (
            simplified(source.data, tree, knowledge),
            substituted(source.data, tree, knowledge),
        )
        spelled = b"%d" % verdict if isinstance(verdict, bool) else verdict
        if not have_same_truth(self._project, source, first.start, decode(plain), decode(spelled)):
            verdict = plain  # another macro in it is no single operand
        calls = [part for part in tree.parts() if part.operator == "call"]
        is_left = any(
            use.name not in known or any(c.start <= use.start < c.end for c in calls)
            for use in uses
        )
        # What is left of the names is replaced as any other use is.
        return None if is_left and not isinstance(verdict, bool) else verdict

    def _value(self, name: str, use: Occurrence) -> bytes | None:
        """Give what a name stands for, if that is one operand whatever stands beside it."""
        retired = self._retired[name]
        if retired.way is Way.NEVER:
            return b"0"
        form = retired.form_at(use)
        tree = expression_of(text := on_one_line(form.body)) if form.parameters is None else None
        is_operand = tree and len(tree.operands) < 2 and tree.operator != "call"
        return (
            encode(text)
            if is_operand and self._retired.keys().isdisjoint(t.text for t in form.body)
            else None
        )

    def _fail(self, branches: Sequence[Directive], reason: Unresolvable) -> None:
        uses = [use for branch in branches for use in self._uses.get(branch, ())]
        self._refuse(uses[0], reason)
        for use in uses:
            self._splices.leave(use.start, use.end)

    def _rewrite(self, branch: _Branch, names: set[str], *, is_first: bool) -> None:
        directive, _, verdict = branch
        keyword, replace = directive.rest - len(directive.keyword), self._splices.replace
        if verdict is True and directive.keyword != "else":
            replace(keyword, directive.end, b"else", names, Code.CONDITIONAL_RESOLVED)
        elif is_first and directive.keyword.startswith("elif"):
            replace(keyword, keyword + len("el"), b"", names, Code.CONDITIONAL_RESOLVED)
        if isinstance(verdict, bytes):
            tokens = operands(self._source.data, directive)
            text = b" " + verdict if tokens[0].start == directive.rest else verdict
            replace(tokens[0].start, tokens[-1].end, text, names, Code.CONDITION_SIMPLIFIED)

    def _update_comment(self, directive: Directive, names: set[str]) -> None:
        """`#endif  // A && GONE` follows its condition."""
        data = self._source.data
        comments = (
            t for t in tokenize(data, directive.rest, directive.end) if t.kind is Kind.COMMENT
        )
        if not (comment := next(comments, None)) or not any(name in comment.text for name in names):
            return
        end = comment.end - len("*/") if comment.text.startswith("/*") else comment.end
        if not (tree := parse_expression(list(code_tokens(data, comment.start + 2, end)))):
            return
        knowledge = Knowledge(
            self._retired, lambda leaf: b"%d" % (self._retired[leaf.text].way is not Way.NEVER)
        )
        verdict = simplified(data, tree, knowledge)
        if isinstance(verdict, bool):
            self._splices.replace(
                directive.rest, comment.end, b"", names, Code.CONDITIONAL_RESOLVED
            )
        elif verdict != data[tree.start : tree.end]:
            self._splices.replace(tree.start, tree.end, verdict, names, Code.CONDITION_SIMPLIFIED)
