"""Decides a condition, or parts of it, by the assumptions and by what encloses it."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cache

from refactor.model.assumptions import Assumptions, names_in
from refactor.model.expansions import Variant, expanded_test, macro_lookup_at, variants
from refactor.model.includes import reachable_from
from refactor.model.macro_ranges import asked_if_defined
from refactor.model.project import Project
from refactor.rewrites.retire.like_conditions import shape_of
from refactor.syntax.preprocessor.conditions import Branch, Condition
from refactor.syntax.preprocessor.expansion import Expander, ExpansionPastLimit
from refactor.syntax.preprocessor.expressions import Expression, expression_of
from refactor.syntax.preprocessor.ranges import can_hold
from refactor.syntax.preprocessor.simplifier import Simplifier
from refactor.syntax.preprocessor.tokens import decode, encode, words_of
from refactor.syntax.source import Source

Answers = dict[Hashable, list[bool | bytes | None]]  # for each shape of condition
_AS_IT_IS = b""  # cached for "keep the text", since the next condition has other names in it
_MOST_GIVEN = 8  # of the nearest branches around a test


class Decider(Simplifier):
    """Simplifies one directive's condition under the assumptions."""

    def __init__(self, data: bytes, assumptions: Assumptions, source: Source, offset: int) -> None:
        """`data` holds the condition, and `offset` is its place in the source."""
        super().__init__(data)
        self._assumptions, self._source, self._offset = assumptions, source, offset
        self._assumed = assumptions.in_file(source)
        self._undefined_in_some_builds = assumptions.optional_in(source)
        # The answers of `verdict` in the order asked, which `decide` shares among like conditions.
        self._cached_verdicts: list[bool | bytes | None] = []
        self._next_verdict_index = 0

    def decide(self, tree: Expression, given: Condition, answers: Answers) -> bool | bytes:
        """Give a condition's truth or its simpler text, where the tests `given` hold.

        `answers` is a file's cache. Conditions share an entry if they have the same operators and
        order of numbers, and differ only in names of which nothing is assumed. That entry lists the
        verdicts on their nodes in order, so `as_truth` only works them out for the first.
        Assuming `V >= 3`, `V > 2 && A` and `V > 2 && B` share an entry.
        """
        assumptions = self._assumptions
        trees = [tree, *(expression_of(test) for test, _ in given)]
        names = {name for parsed in trees if parsed for name in parsed.names}
        held = self._assumed + assumptions.anywhere + assumptions.known_values(names)
        assumed_trees = [assumed for test, _ in held if (assumed := expression_of(test))]
        assumed_names = {name for assumed in assumed_trees for name in assumed.names}
        if all(trees) and not any(map(assumptions.may_expand, names)):
            shape = shape_of(filter(None, trees), assumed_trees, assumed_names.__contains__)
            if shape:
                self._cached_verdicts = answers.setdefault(
                    (shape, *(holds for _, holds in given)), []
                )
        return self.as_truth(tree, given)

    def verdict(self, node: Expression, given: Condition) -> bool | bytes | None:
        """Give a node's truth or whole new text, or None to have its operands looked at.

        Conditions that share cached answers ask about their nodes in the same order, so the answers
        are replayed by position.
        """
        text = self.data[node.start : node.end]
        if self._next_verdict_index == len(self._cached_verdicts):
            verdict = self._find_verdict(node, given)
            self._cached_verdicts.append(_AS_IT_IS if verdict == text else verdict)
        answer = self._cached_verdicts[self._next_verdict_index]
        self._next_verdict_index += 1
        return text if answer == _AS_IT_IS else answer

    def _find_verdict(self, node: Expression, given: Condition) -> bool | bytes | None:
        """Decide one node of the condition, where the enclosing tests `given` hold.

        The result is its truth, or a simpler text: assuming `V >= 3`, `V > 2` is `defined(V)` if
        some builds lack V. The node's own text means to leave all of it, and None to try its
        operands. The macros in it may have several definitions, and each choice must agree.
        """
        text = self.data[node.start : node.end]
        if not self._assumptions.bear_on_any(words_of(decode(text))):
            return text
        if node.operator == "name" and node.text in self._undefined_in_some_builds:
            return text  # a bare name that may be undefined says no more than `defined`
        # Keep only the nearest enclosing tests that the assumptions concern.
        concerned = [b for b in given if self._assumptions.bear_on_any(words_of(b.test))]
        given = tuple(concerned[-_MOST_GIVEN:])
        verdicts = set()
        for variant in variants():
            test, *others = (
                self._assumptions.expanded(original, self._source, self._offset, variant)
                for original in (decode(text), *(branch.test for branch in given))
            )
            if not self._is_one_operand(node, test):
                return text  # a macro gives a bare `A || B`, which regroups the whole condition
            around = tuple(
                b._replace(test=expanded) for b, expanded in zip(given, others, strict=True)
            )
            verdicts.add(self._decide_expanded_test(test, around, node))
        verdict = verdicts.pop() if len(verdicts) == 1 else None
        if node.operator == "defined" and isinstance(verdict, bytes):
            return None  # the simpler text would only be another `defined`
        return verdict

    def is_wrong_once_expanded(
        self, project: Project, old: Expression, verdict: bool | bytes
    ) -> bool:
        """Whether the verdict differs from the `old` condition once its other macros are expanded.

        That happens where a macro without parentheses gives `A || B`, and stands after `&&`.
        """
        terms = (term for term in old.terms() if not self._assumptions.bear_on_any(term.names))
        macros = [term for term in terms if any(map(project.bindings.is_macro, term.names))]
        if not macros:
            return False
        new = str(int(verdict)) if isinstance(verdict, bool) else decode(verdict)
        for variant in variants():
            expander = self._make_expander(project, variant)
            with suppress(ExpansionPastLimit):
                expansions = ((term, self._expanded_text_of(expander, term)) for term in macros)
                if all(self._is_one_operand(term, text) for term, text in expansions):
                    continue
                was = self._expanded_text_of(expander, old)
                now = expanded_test(expander, new, numbers={})
                truths_differ = Branch(f"!({was}) != !({now})")
                if can_hold((truths_differ, *self._assumed)):
                    return True
        return False

    def _make_expander(self, project: Project, variant: Variant) -> Expander:
        """Make an expander for this place that leaves the assumed macros and `defined` alone."""
        look_up = macro_lookup_at(project, self._source, self._offset, variant)
        assumed_names = self._assumptions.names
        return Expander(
            lambda n: None if n in assumed_names else look_up(n), is_defined=lambda _: None
        )

    def _expanded_text_of(self, expander: Expander, node: Expression) -> str:
        """Give the text of one term of the condition, with its macros expanded."""
        return expanded_test(expander, decode(self.data[node.start : node.end]), numbers={})

    def _is_one_operand(self, node: Expression, expanded: str) -> bool:
        """Whether a node's expansion parses, and does not turn a single term into several.

        A macro that gives a bare `A || B` is not the operand that it seems to be.
        """
        tree = expression_of(expanded)
        is_term = node.operator not in ("&&", "||", "?", "()")
        return bool(tree) and not (is_term and tree and tree.operator in ("&&", "||", "?"))

    def _decide_expanded_test(
        self, test: str, around: Condition, node: Expression
    ) -> bool | bytes | None:
        """Give the truth of an expanded test, or `defined(NAME)` if that is all it still asks.

        `node` is the test as written, and `around` has the enclosing tests. An optional name is one
        that may be undefined here. None means that the assumptions do not decide it.
        """
        names = names_in(test)
        # A test that is always true or always false by itself is not this rule's to change.
        if names.isdisjoint(self._assumptions.names) or _truth_given(test, ()) is not None:
            return None
        if self._asks_only_what_is_not_assumed(node):
            # Assuming `V >= 3` does not say whether V is defined, but an earlier test may: after
            # `#if V >= 3`, no build takes `#elif defined(V)`.
            if around and _truth_given(test, around) is None:
                return _truth_given(test, self._assumptions.anywhere + around)
            return None
        assumed = self._assumed + self._assumptions.known_values(names)
        if (truth := _truth_given(test, assumed)) is not None:
            return truth
        optional = [word for word in words_of(test) if word in self._undefined_in_some_builds]
        if_defined = self._truth_if_all(optional, test, assumed, are_defined=True)
        if_undefined = self._truth_if_all(optional, test, assumed, are_defined=False)
        # What the enclosing tests decide by themselves is not this rule's to change.
        is_ours = if_defined is not None or _truth_given(test, around) is None
        if is_ours and (truth := _truth_given(test, assumed + around)) is not None:
            return truth
        if {if_defined, if_undefined} != {True, False} or asked_if_defined(test):
            return None
        definedness = f"{'' if if_defined else '!'}defined({optional[0]})"
        # With several optional names, check that the first one can speak for all.
        is_same = len(optional) == 1 or _truth_given(f"!({test}) == !({definedness})", assumed)
        return encode(definedness) if is_same else None

    def _asks_only_what_is_not_assumed(self, node: Expression) -> bool:
        """Whether a test only asks if assumed names are defined, and no assumption does."""
        terms = (term for term in node.terms() if self._assumptions.bear_on_any(term.names))
        reads_value = any(term.operator != "defined" for term in terms)
        return not reads_value and not any(map(asked_if_defined, self._assumptions.tests))

    def _truth_if_all(
        self, names: Sequence[str], test: str, assumed: Condition, *, are_defined: bool
    ) -> bool | None:
        """Give a test's truth where some names are all defined, or none is. None is unknown."""
        # Names from different assumptions are defined in different builds.
        go_together = any(names_in(other) >= set(names) for other in self._assumptions.tests)
        if not (names and go_together):
            return None
        definedness = (Branch(f"defined({name})", holds=are_defined) for name in names)
        return _truth_given(test, (*assumed, *definedness))


@cache
def _truth_given(test: str, given: Condition) -> bool | None:
    """Give a test's truth wherever `given` holds, or None if it can go either way."""

    def tested_together_with(name: str) -> Iterator[str]:
        listed = (names_in(branch.test) for branch in given)
        return (other for names in listed if name in names for other in names)

    # Leave out the tests of unrelated names, each of which would only double the search.
    related = set(reachable_from(names_in(test), tested_together_with))
    known = [branch for branch in given if names_in(branch.test) & related]
    can_be_true, can_be_false = (can_hold((Branch(test, holds), *known)) for holds in (True, False))
    return None if can_be_true == can_be_false else can_be_true
