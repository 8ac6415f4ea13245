"""Simplifies a condition in which some names are known, keeping the spelling of the rest."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from typing import NamedTuple

from refactor.syntax.preprocessor.conditions import Branch, Condition
from refactor.syntax.preprocessor.expressions import Expression, Value, evaluate, expression_of
from refactor.syntax.preprocessor.tokens import decode, joined

_NEEDS_NO_PARENTHESES = ("name", "defined", "literal", "true", "call", "()", "!")


class Knowledge(NamedTuple):
    """The names whose values are known, and those values."""

    names: Collection[str]
    # The operand that stands for a `name` or a `defined` of one of them.
    text_for: Callable[[Expression], bytes]
    is_cpp: bool = False  # in C before C23, `true` is a name like any other


def simplified(data: bytes, tree: Expression, knowledge: Knowledge) -> bool | bytes:
    """Put the known macros' values into an `#if` test. Give its truth, or else its simpler text."""
    return _WithValues(data, knowledge).as_truth(tree)


def substituted(data: bytes, tree: Expression, knowledge: Knowledge) -> bytes:
    """Give an expression's text with the known macros' values put in, and nothing simplified."""
    # Taken as one term, it is not split at `&&` or `||`, and no other test is `given` as true.
    return _WithValues(data, knowledge).as_term(tree, given=())


class Simplifier(ABC):
    """Drops what is decided from a test's logical operators.

    The tests that are `given` hold wherever a node counts.
    """

    def __init__(self, data: bytes) -> None:
        self.data = data

    @abstractmethod
    def verdict(self, node: Expression, given: Condition) -> bool | bytes | None:
        """Give a node's truth or its whole new text, or None to have its operands looked at."""

    def as_term(self, node: Expression, given: Condition) -> bytes:
        """Give the new text of a node that is no logical operation. By default it is unchanged.

        `given` is the tests that hold wherever the node matters.
        """
        return self.data[node.start : node.end]

    def as_truth(self, node: Expression, given: Condition = ()) -> bool | bytes:
        """Give a condition's truth where the tests `given` hold, or else its new text."""
        data, sign = self.data, node.operator
        if (verdict := self.verdict(node, given)) is not None:
            return verdict
        if sign in ("&&", "||"):
            return self._as_junction(node, given)
        if sign == "?" and isinstance(test := self.as_truth(node.operands[0], given), bool):
            return self.as_truth(node.operands[1 if test else 2], given)
        if sign not in ("!", "()"):
            return self.as_term(node, given)
        (operand,) = node.operands
        inner = self.as_truth(operand, given)
        if isinstance(inner, bool):
            return not inner if sign == "!" else inner
        tree = expression_of(decode(inner))
        # Parentheses and double negations are dropped only where simplifying made them needless.
        is_new = tree and tree.operator != operand.operator
        if tree and is_new and sign == "()" and tree.operator in _NEEDS_NO_PARENTHESES:
            return inner
        if tree and is_new and sign == tree.operator == "!":
            return inner[tree.operands[0].start :]
        return joined(data[node.start : operand.start], inner, data[operand.end : node.end])

    def _as_junction(self, node: Expression, given: Condition) -> bool | bytes:
        """Simplify `a && b` or `a || b` to its truth, or else to its new text.

        Each operand matters only where the other leaves the outcome open, so that is added to the
        tests `given` for it.
        """
        # `neutral` is the truth that leaves the outcome open: true for `&&`, false for `||`.
        neutral, (first, second) = node.operator == "&&", node.operands
        other = Branch(decode(self.data[second.start : second.end]), neutral)
        if isinstance(left := self.as_truth(first, (*given, other)), bool):
            return self.as_truth(second, given) if left == neutral else left
        if isinstance(
            right := self.as_truth(second, (*given, Branch(decode(left), neutral))), bool
        ):
            return left if right == neutral else right
        return joined(left, self.data[first.end : second.start], right)


class _WithValues(Simplifier):
    """Simplifies by putting known values in."""

    def __init__(self, data: bytes, knowledge: Knowledge) -> None:
        super().__init__(data)
        self._knowledge = knowledge

    def _is_known(self, leaf: Expression) -> bool:
        """Whether a node is a name, or a `defined`, whose answer is known."""
        return leaf.operator in ("name", "defined") and leaf.text in self._knowledge.names

    def _known_value(self, leaf: Expression) -> Value | None:
        """Give a name's value if the rule knows it, or that of `true`."""
        if not self._is_known(leaf):
            return self._value_of_true(leaf)
        tree = expression_of(decode(self._knowledge.text_for(leaf)))
        return evaluate(tree, self._value_of_true) if tree else None

    def _value_of_true(self, leaf: Expression) -> Value | None:
        """Give 1 for `true` in C++, and None for any other leaf. In C it may be a plain name."""
        return Value(1) if leaf.operator == "true" and self._knowledge.is_cpp else None

    def verdict(self, node: Expression, given: Condition) -> bool | bytes | None:
        """Give a node's truth if the known macros decide it, or its text if it names none of them.

        Otherwise give None, to have its operands looked at.
        """
        if not any(map(self._is_known, node.nodes())):
            return self.data[node.start : node.end]
        value = evaluate(node, self._known_value)
        return None if value is None else bool(value.number)

    def as_term(self, node: Expression, given: Condition) -> bytes:
        """Give a node's text with the known macros' values in their place."""
        pieces, position = list[bytes](), node.start
        for leaf in filter(self._is_known, node.nodes()):
            pieces += self.data[position : leaf.start], self._knowledge.text_for(leaf)
            position = leaf.end
        return joined(*pieces, self.data[position : node.end])
