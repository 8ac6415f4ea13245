"""Simplifies a condition in which some names are known, keeping the spelling of the rest."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from refactor.syntax.preprocessor.expressions import Expression, Value, evaluate, expression_of
from refactor.syntax.preprocessor.tokens import decode, joined

_NEEDS_NO_PARENTHESES = ("name", "defined", "literal", "true", "call", "()", "!")


class Knowledge(NamedTuple):
    names: Collection[str]
    # The operand that stands for a `name` or a `defined` of one of them.
    text_for: Callable[[Expression], bytes]
    is_cpp: bool = False  # in C before C23, `true` is a name like any other


def simplified(data: bytes, tree: Expression, knowledge: Knowledge) -> bool | bytes:
    """Return the condition's truth, or its new text."""
    return _Simplifier(data, knowledge).as_truth(tree)


def substituted(data: bytes, tree: Expression, knowledge: Knowledge) -> bytes:
    """Only put the known values in."""
    return _Simplifier(data, knowledge).with_values(tree)


class _Simplifier:
    def __init__(self, data: bytes, knowledge: Knowledge) -> None:
        self._data = data
        self._knowledge = knowledge

    def _is_known(self, leaf: Expression) -> bool:
        return leaf.operator in ("name", "defined") and leaf.text in self._knowledge.names

    def _value(self, leaf: Expression) -> Value | None:
        if not self._is_known(leaf):
            return self._value_of_true(leaf)
        tree = expression_of(decode(self._knowledge.text_for(leaf)))
        return evaluate(tree, self._value_of_true) if tree else None

    def _value_of_true(self, leaf: Expression) -> Value | None:
        return Value(1) if leaf.operator == "true" and self._knowledge.is_cpp else None

    def as_truth(self, node: Expression) -> bool | bytes:
        """Only whether the node is zero matters here."""
        data, sign = self._data, node.operator
        if not any(map(self._is_known, node.parts())):
            return data[node.start : node.end]
        if (value := evaluate(node, self._value)) is not None:
            return bool(value.number)
        if sign in ("&&", "||"):
            return self._as_junction(node)
        if sign == "?" and isinstance(test := self.as_truth(node.operands[0]), bool):
            return self.as_truth(node.operands[1 if test else 2])
        if sign not in ("!", "()"):
            return self.with_values(node)
        (operand,) = node.operands
        inner = self.as_truth(operand)
        if isinstance(inner, bool):
            return inner == (sign == "()")
        tree = expression_of(decode(inner))
        is_bare = tree and tree.operator in _NEEDS_NO_PARENTHESES
        if sign == "()" and tree and is_bare and tree.operator != operand.operator:
            return inner
        return joined(data[node.start : operand.start], inner, data[operand.end : node.end])

    def _as_junction(self, node: Expression) -> bool | bytes:
        neutral = node.operator == "&&"
        left, right = map(self.as_truth, node.operands)
        if isinstance(left, bool):
            return right if left == neutral else left
        if isinstance(right, bool):
            return left if right == neutral else right
        return joined(left, self._data[node.operands[0].end : node.operands[1].start], right)

    def with_values(self, node: Expression) -> bytes:
        pieces, position = list[bytes](), node.start
        for leaf in filter(self._is_known, node.parts()):
            pieces += self._data[position : leaf.start], self._knowledge.text_for(leaf)
            position = leaf.end
        return joined(*pieces, self._data[position : node.end])
