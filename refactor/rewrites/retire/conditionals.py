"""Decides the conditions that test a retired macro."""

from collections.abc import Callable, Mapping, Sequence

from refactor.model.expansions import have_same_truth
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.rewrites.left import Left
from refactor.rewrites.retire.options import Way
from refactor.rewrites.retire.pruner import Pruner, Verdict, loses_exempt_line, rulings_on
from refactor.rewrites.retire.retired import Retired
from refactor.rewrites.retire.splices import Splices
from refactor.syntax.preprocessor.conditions import Conditional
from refactor.syntax.preprocessor.directives import Directive, operands
from refactor.syntax.preprocessor.expressions import Expression, expression_of, parse_expression
from refactor.syntax.preprocessor.lexemes import on_one_line
from refactor.syntax.preprocessor.simplifier import Knowledge, simplified, substituted
from refactor.syntax.preprocessor.tokens import decode, encode


class Resolver:
    """Resolves the conditionals of one file."""

    def __init__(
        self,
        project: Project,
        retired: Mapping[str, Retired],
        tests: Sequence[Occurrence],
        splices: Splices,
        refuse: Callable[[Occurrence, Left], None],
    ) -> None:
        """Group `tests`, the retired names in one file's conditions, by their directive.

        Edits go to `splices`, and `refuse` is told of each test that must be left.
        """
        self._project = project
        self._retired = retired
        self._splices = splices
        self._refuse = refuse
        self._source = tests[0].source
        self._uses_by_directive: dict[Directive | None, list[Occurrence]] = {}
        for test in tests:
            self._uses_by_directive.setdefault(self._source.directive_at(test.start), []).append(
                test
            )

    def resolve(self, conditional: Conditional) -> None:
        """Decide a conditional's tests of retired macros, and cut the branches that are dead."""
        source, splices, end = self._source, self._splices, conditional.end
        directives = [
            branch for branch in conditional.branches if not splices.is_done(branch.start)
        ]
        if not (
            names := {
                use.name
                for directive in directives
                for use in self._uses_by_directive.get(directive, ())
            }
        ):
            return
        rulings = rulings_on(directives, end, self._decide_branch)
        if loses_exempt_line(source, rulings):
            advice = "Remove the exemption, or exempt the conditional too."
            self._refuse_branches(
                directives, Left("a branch that would go holds an exempt line", advice)
            )
        else:
            Pruner(source, splices, self._decide_comment).prune(rulings, names)

    def _decide_branch(self, branch: Directive) -> Verdict:
        """Give a branch's truth or its simpler test, or None if it stays as it is."""
        if not (uses := self._uses_by_directive.get(branch)):
            return None
        try:
            if branch.keyword.endswith("def"):
                is_defined = self._retired[uses[0].name].is_defined_at(uses[0])
                return is_defined != branch.keyword.endswith("ndef")
            tree = parse_expression(operands(self._source.data, branch))
            return self._decide_condition(tree, uses) if tree else None
        except Left as reason:
            self._refuse_branches([branch], reason)
            return None

    def _decide_condition(self, tree: Expression, uses: list[Occurrence]) -> Verdict:
        """Decide a condition with the retired macros' values: a truth, a new text, or None."""
        source, first = self._source, uses[0]
        read_as_values = {inner.text for inner in tree.nodes() if inner.operator == "name"}
        known = {
            use.name
            for use in uses
            if use.name not in read_as_values or self._value_if_one_operand(use.name, first)
        }

        def text_for(leaf: Expression) -> bytes:
            if leaf.operator == "defined":
                return b"%d" % self._retired[leaf.text].is_defined_at(first)
            return self._value_if_one_operand(leaf.text, first) or b""

        # `plain` only has the values put in, while `verdict` also drops what they decide.
        knowledge = Knowledge(known, text_for, self._project.is_only_cpp(source.path))
        verdict = simplified(source.data, tree, knowledge)
        plain = substituted(source.data, tree, knowledge)
        spelled = b"%d" % verdict if isinstance(verdict, bool) else verdict
        if not have_same_truth(self._project, source, first.start, decode(plain), decode(spelled)):
            verdict = plain  # another macro in it expands to more than one operand
        calls = [inner for inner in tree.nodes() if inner.operator == "call"]
        is_left = any(
            use.name not in known or any(c.start <= use.start < c.end for c in calls)
            for use in uses
        )
        # With None, the names that remain are replaced later, as any other use is.
        return None if is_left and not isinstance(verdict, bool) else verdict

    def _value_if_one_operand(self, name: str, use: Occurrence) -> bytes | None:
        """Give what a name stands for, if that is one operand whatever stands beside it.

        A text that holds another retired macro gives None, since it needs expanding first.
        """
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

    def _refuse_branches(self, branches: Sequence[Directive], reason: Left) -> None:
        """Report an error at these branches' first retired macro, and edit none of them."""
        uses = [use for branch in branches for use in self._uses_by_directive.get(branch, ())]
        self._refuse(uses[0], reason)
        for use in uses:
            self._splices.mark_done(use.start, use.end)

    def _decide_comment(self, tree: Expression) -> bool | bytes:
        """Simplify the condition in a comment on `#else` or `#endif`, to a truth or a text.

        A retired macro counts as 1 there, or as 0 if it is never defined.
        """
        knowledge = Knowledge(
            self._retired, lambda leaf: b"%d" % (self._retired[leaf.text].way is not Way.NEVER)
        )
        return simplified(self._source.data, tree, knowledge)
