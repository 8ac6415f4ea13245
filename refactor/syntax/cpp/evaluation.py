"""How often, under which conditions and in what order a text evaluates some of its names."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from tree_sitter import Node

from refactor.syntax.cpp.context import is_declared
from refactor.syntax.cpp.snippets import tree_of
from refactor.syntax.cpp.tree import ancestors, descendants, text_of
from refactor.syntax.preprocessor.keywords import BUILT_IN_TYPES

_UNEVALUATED = (
    *("sizeof_expression", "alignof_expression", "decltype", "noexcept"),
    *("template_argument_list", "type_descriptor", "static_assert_declaration"),
)
_LOOPS = ("for_statement", "for_range_loop", "while_statement", "do_statement")
_CHOICES = ("conditional_expression", "if_statement", "switch_statement")
_JUMPS = tuple(f"{word}_statement" for word in ("return", "break", "continue", "goto", "throw"))
_SHORT_CIRCUITS = ("&&", "||", "and", "or")
_LEFT_FIRST = (*_SHORT_CIRCUITS, "<<", ">>")  # the last two since C++17
_ONCE_IN_A_LOOP = ("initializer", "right")


class Evaluated(NamedTuple):
    """One place where a name is evaluated."""

    is_conditional: bool = False
    depends_on: frozenset[str] = frozenset()  # the other names that those conditions hold
    may_repeat: bool = False


class Order(Enum):
    """How the evaluations of two names are sequenced."""

    FIXED = auto()
    EITHER = auto()  # one after the other, as two arguments of a function
    NONE = auto()  # they may overlap, as two operands of `+`


class Evaluation(NamedTuple):
    """What a text does with each of some names."""

    runs: dict[str, list[Evaluated]]
    order: dict[tuple[str, str], Order]  # for a fixed one, the earlier name comes first
    not_operands: frozenset[str] = frozenset()  # they stand as a type, or as what is declared


def evaluation_as_written(code: list[str], names: frozenset[str]) -> Evaluation:
    """Describe code as if it evaluated each mention of `names` once, in the written order.

    This is for code of which nothing more is known.
    """
    mentions = [word for word in code if word in names]
    runs = {name: [Evaluated()] * mentions.count(name) for name in names}
    return Evaluation(runs, dict.fromkeys(combinations(dict.fromkeys(mentions), 2), Order.FIXED))


@lru_cache(maxsize=1024)
def evaluation_of(text: str, names: frozenset[str]) -> Evaluation:
    """Say how often, under which conditions and in what order a text evaluates each of `names`.

    `text` has a space between any two tokens. If it does not parse, each mention counts once.
    """
    if not (tree := tree_of(_with_type_arguments_as_names(text))):
        return evaluation_as_written(text.split(), names)
    mentions = [node for node in descendants(tree) if _is_mention(node, names)]
    # These stand somewhere as a type, a member or a declared name, and not as a value.
    not_operands = {text_of(node) for node in mentions if not _is_operand(node)}
    evaluated = [
        node
        for node in mentions
        if not any(outer.type in _UNEVALUATED for outer in ancestors(node))
    ]
    runs: dict[str, list[Evaluated]] = {name: [] for name in names}
    firsts: dict[str, Node] = {}  # only the first evaluations of two names are ordered
    for node in evaluated:
        runs[text_of(node)].append(_how_evaluated(node, tree, names))
        firsts.setdefault(text_of(node), node)
    order = dict(_pair_with_order(*pair) for pair in combinations(firsts.values(), 2))
    return Evaluation(runs, order, frozenset(not_operands))


def _with_type_arguments_as_names(text: str) -> str:
    """Put a name for each built-in type among a macro's arguments, as in `NEW(int, n)`.

    The call would otherwise parse as a declaration, which evaluates nothing.
    """
    code = text.split()
    for index, (before, word, after) in enumerate(zip(code, code[1:], code[2:], strict=False), 1):
        if word in BUILT_IN_TYPES and (before, after) in (("(", ","), (",", ","), (",", ")")):
            code[index] = "a_type"
    return " ".join(code)


def _is_mention(node: Node, names: frozenset[str]) -> bool:
    """Whether a node is a single token that spells one of these names."""
    return not node.children and text_of(node) in names


def _is_operand(node: Node) -> bool:
    """Whether a name stands for a value here, and is no type, member or name being declared."""
    return node.type == "identifier" and not (node.parent and is_declared(node, node.parent))


def _how_evaluated(mention: Node, tree: Node, names: frozenset[str]) -> Evaluated:
    """Say how a mention of an argument is evaluated: under which conditions, and if repeatedly."""
    conditions: list[Node] = []
    may_repeat, node = False, mention
    while node != tree and (parent := node.parent):
        conditions += _nodes_deciding_evaluation(node, parent)
        may_repeat |= _may_run_repeatedly(node, parent)
        node = parent
    inside = [inner for condition in conditions for inner in descendants(condition)]
    depends_on = frozenset(text_of(inner) for inner in inside if _is_mention(inner, names))
    return Evaluated(bool(conditions), depends_on, may_repeat)


def _nodes_deciding_evaluation(node: Node, parent: Node) -> Iterator[Node]:
    """Yield the nodes that decide whether `node`, a child of `parent`, is evaluated.

    Those are the left operand of `&&` or `||`, the test of a choice, and each earlier statement
    that may jump away.
    """
    if parent.type == "binary_expression" and _operator_of(parent) in _SHORT_CIRCUITS:
        if node != parent.children[0]:
            yield parent.children[0]
    elif parent.type in _CHOICES:
        condition = parent.child_by_field_name("condition")
        if condition and node != condition and not _is_always_taken(node, parent, condition):
            yield condition
    elif parent.type == "compound_statement":
        for earlier in parent.named_children:
            if earlier == node:
                return
            if any(inner.type in _JUMPS for inner in descendants(earlier)):
                yield earlier


def _may_run_repeatedly(node: Node, parent: Node) -> bool:
    """Whether a node may run more than once, as a part of a loop or the body of a lambda."""
    if parent.type == "lambda_expression":
        # A lambda that is called on the spot, as in `[&] { ... }()`, runs once.
        is_called = parent.parent and parent.parent.type == "call_expression"
        return node == parent.child_by_field_name("body") and not is_called
    if parent.type not in _LOOPS or node in map(parent.child_by_field_name, _ONCE_IN_A_LOOP):
        return False
    condition = text_of(parent.child_by_field_name("condition")).strip("( )")
    # `do { ... } while (0)` runs once.
    return parent.type != "do_statement" or condition not in ("0", "false")


def _is_always_taken(branch: Node, choice: Node, condition: Node) -> bool:
    """Whether a choice's test is a literal that picks this branch, as in `if (1)`."""
    test = text_of(condition).strip("( )")
    if choice.type == "switch_statement":
        # `switch (0) case 0: default:` only guards against an `else`. Another case may not run.
        cases = (inner for inner in descendants(branch) if inner.type == "case_statement")
        labels = {text_of(case.child_by_field_name("value")) for case in cases}
        return test.isdigit() and labels <= {test, ""}  # "" is the label of `default:`
    taken = {"1": "consequence", "true": "consequence", "0": "alternative", "false": "alternative"}
    return test in taken and branch == choice.child_by_field_name(taken[test])


def _operator_of(node: Node) -> str:
    return text_of(node.child_by_field_name("operator"))


def _pair_with_order(first: Node, second: Node) -> tuple[tuple[str, str], Order]:
    """Give the texts of two nodes as a pair, and how C++ sequences their evaluation.

    `first` is written before `second`. If the order is fixed, the pair starts with the one that is
    evaluated first, which in an assignment is the right side.
    """
    common = next(node for node in ancestors(first) if node.end_byte >= second.end_byte)
    pair = text_of(first), text_of(second)
    if common.type == "assignment_expression":
        return (pair[1], pair[0]), Order.FIXED
    if common.type == "argument_list":
        return pair, Order.EITHER
    if common.type == "binary_expression" and _operator_of(common) not in _LEFT_FIRST:
        return pair, Order.NONE
    return pair, Order.FIXED
