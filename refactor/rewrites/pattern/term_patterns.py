"""A pattern for one term of a condition, with a family's `*` and placeholders."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from refactor.rewrites.pattern.rewrite import FAMILY_PART, PLACEHOLDER, Malformed, Rewrite
from refactor.rewrites.shared.patterns import Pattern
from refactor.syntax.preprocessor.conditions import Condition
from refactor.syntax.preprocessor.expressions import Expression, evaluate, expression_of
from refactor.syntax.preprocessor.simplifier import Simplifier
from refactor.syntax.preprocessor.tokens import decode, encode

_OF_A_FAMILY = re.compile(r"(?<=_)\*|\*(?=_)|(?<=[A-Za-z])\*(?!\s*[\w(])")
_DIRECTIVE = re.compile(r"(?s)#\s*if(n?def)?\b\s*(.*)")
_GIVING_0_OR_1 = ("defined", "!", "&&", "||")
_CHAIN_OPERATORS = ("&&", "||")
# For an operator, those that need parentheses to stay its operand.
_BINDING_LOOSER_THAN = {"&&": ("||", "?"), "||": ("?",), "?": ("?",)}


def _parse_condition(text: str) -> tuple[str, Expression]:
    """Read one side of an `#if` pattern as a condition and its tree. `#ifdef X` is `defined(X)`."""
    if not (directive := _DIRECTIVE.fullmatch(text)):
        raise Malformed("both sides must start with #if", text, 0)
    def_or_ndef, test = directive.groups()
    # A family's `*` is respelled as letters, so that `PREFIX_*` parses as one name.
    condition = _OF_A_FAMILY.sub(FAMILY_PART, test)
    if def_or_ndef:
        condition = f"{'!' if def_or_ndef == 'ndef' else ''}defined({condition})"
    if not (tree := expression_of(condition)):
        raise Malformed("this does not parse as a condition", text, directive.start(2))
    return condition, tree


class TermPattern:
    """A pattern for one term of an `#if`."""

    def __init__(self, rewrite: Rewrite) -> None:
        """Parse the conditions on both sides of a rewrite. May raise Malformed."""
        (old, self.tree), (self._text, self.new_tree) = map(_parse_condition, rewrite)
        # Parsing has turned each `*` of a name into FAMILY_PART. `_text` is the new condition.
        if FAMILY_PART in self._text and FAMILY_PART not in old:
            raise Malformed("the pattern has no *", rewrite.text, rewrite.text.index("*"))
        if all(PLACEHOLDER.fullmatch(name) or name == FAMILY_PART for name in self.tree.names):
            raise Malformed("a pattern needs a macro's name", rewrite.pattern, 0)

    @cached_property
    def _is_in_own_text(self) -> bool:
        """Whether the pattern matches a term of its own replacement."""
        rewriter = TermRewriter(
            encode(self._text), self.new_tree, self, skips_earlier_results=False
        )
        rewriter.as_truth(self.new_tree)  # the new text is dropped: only `replaced` matters
        return bool(rewriter.replaced)

    @property
    def matches_own_text(self) -> bool:
        """Whether a second run would change the result again, as it does after a swap."""
        # `text_for` gives None unless the pattern fits, here the whole of its own new condition.
        return self.text_for(encode(self._text), self.new_tree) is not None

    def earlier_results_in(self, data: bytes, tree: Expression) -> Iterator[tuple[int, int]]:
        """Yield the start and end of each stretch of a condition that already is the new text.

        It matters only if the pattern is a part of that text, as with `#if A=>#if A || B`, which a
        second run would extend again.
        """
        # If the whole new text fits the pattern, as in a swap, results and matches look alike.
        if self.matches_own_text or not self._is_in_own_text:
            return
        wanted = _operands_of_chain(self.new_tree, self.new_tree.operator)
        for node in tree.nodes():
            links = _operands_of_chain(node, self.new_tree.operator)
            for first in range(len(links) - len(wanted) + 1):
                run, held = links[first : first + len(wanted)], dict[str, str]()
                if all(
                    _term_fits_pattern(a, _without_parentheses(b), data, held)
                    for a, b in zip(wanted, run, strict=True)
                ):
                    yield run[0].start, run[-1].end

    def text_for(self, data: bytes, node: Expression) -> str | None:
        """Give the replacement for one term of a condition, or None if it does not fit."""
        held: dict[str, str] = {}
        return (
            self._with_placeholders_filled(held)
            if _term_fits_pattern(self.tree, node, data, held)
            else None
        )

    def _with_placeholders_filled(self, held: Mapping[str, str]) -> str:
        """Fill the placeholders in, with parentheses around a binary operation or a `?:`.

        FAMILY_PART stands for a family's `*`, and holds `GPU` where `WITH_*` matched `WITH_GPU`.
        """

        def operand(name: re.Match[str]) -> str:
            tree = expression_of(text := held[name[0]])
            return f"({text})" if tree and len(tree.operands) > 1 else text

        return PLACEHOLDER.sub(operand, self._text).replace(FAMILY_PART, held.get(FAMILY_PART, ""))


def _term_fits_pattern(
    pattern: Expression, node: Expression, data: bytes, held: dict[str, str]
) -> bool:
    """Whether a term of a condition fits a pattern.

    `held` collects what placeholders and `*` hold.
    """
    text = decode(data[node.start : node.end])
    if pattern.operator == "name" and PLACEHOLDER.fullmatch(pattern.text):
        return held.setdefault(pattern.text, text) == text
    if pattern.operator == "()":
        return _term_fits_pattern(pattern.operands[0], node, data, held)
    if (pattern.operator, len(pattern.operands)) != (node.operator, len(node.operands)):
        return False
    if pattern.operator == "literal":
        return pattern.text == node.text or evaluate(pattern) == evaluate(node) is not None
    if pattern.operands:
        pairs = zip(pattern.operands, map(_without_parentheses, node.operands), strict=True)
        return all(_term_fits_pattern(one, other, data, held) for one, other in pairs)
    if pattern.arguments != node.arguments:
        return False
    # Renaming a name that fits `PREFIX_*` to `*` gives the part that the `*` stands for.
    family = Pattern(pattern.text.replace(FAMILY_PART, "*"), "*")
    if not family.is_family:
        return pattern.text == node.text
    # `rename` alone would also accept more leading underscores, as `__PREFIX_A` for `PREFIX_*`.
    part = family.rename(node.text) if node.text.startswith(family.old.partition("*")[0]) else None
    return part is not None and held.setdefault(FAMILY_PART, part) == part


def _operands_of_chain(node: Expression, operator: str) -> list[Expression]:
    """List the operands of a chain of `&&`, or of `||`."""
    if operator not in _CHAIN_OPERATORS or node.operator != operator:
        return [node]
    return [link for operand in node.operands for link in _operands_of_chain(operand, operator)]


def _without_parentheses(node: Expression) -> Expression:
    return _without_parentheses(node.operands[0]) if node.operator == "()" else node


class TermRewriter(Simplifier):
    """Rewrites a condition's terms by a pattern, and notes each with its text in `replaced`."""

    def __init__(
        self,
        data: bytes,
        tree: Expression,
        pattern: TermPattern,
        *,
        is_comment: bool = False,
        skips_earlier_results: bool = True,
    ) -> None:
        """Prepare to rewrite one condition, or with `is_comment` its copy after an `#endif`.

        `skips_earlier_results` spares what already is the new text, as after an earlier run.
        """
        super().__init__(data)
        self._pattern, self._is_comment = pattern, is_comment
        self._operator_above = {
            child: node.operator for node in tree.nodes() for child in node.operands
        }
        self.replaced: list[tuple[Expression, str]] = []
        self._earlier_results = (
            list(pattern.earlier_results_in(data, tree)) if skips_earlier_results else []
        )

    def as_term(self, node: Expression, given: Condition) -> bytes:
        """Give the text of a node whose value counts, such as a sum, with its operands rewritten.

        Only an operand that is 0 or 1, or the test before a `?`, is rewritten as a condition.
        With `#if defined(A)=>#if B`, `defined(A) + 1` becomes `!!(B) + 1`, as B may be 2.
        """
        pieces, position = list[bytes](), node.start
        for number, operand in enumerate(node.operands):
            is_test = (node.operator, number) == ("?", 0)
            is_truth = _without_parentheses(operand).operator in _GIVING_0_OR_1 or is_test
            text = self.as_truth(operand, given) if is_truth else self.as_term(operand, given)
            assert isinstance(text, bytes)  # `verdict` never decides a term as true or false
            old, new = self.data[operand.start : operand.end], expression_of(decode(text))
            is_a_number = is_truth and text != old and not is_test
            if is_a_number and new and new.operator not in ("defined", "!"):
                # It must stay one operand, and `!!` keeps its value 0 or 1.
                text = b"(%s)" % text if new.operator in _GIVING_0_OR_1 else b"!!(%s)" % text
            pieces += self.data[position : operand.start], text
            position = operand.end
        return b"".join([*pieces, self.data[position : node.end]])

    def verdict(self, node: Expression, given: Condition) -> bytes | None:
        """Give the new text of one node of a condition, or None to go on into its operands."""
        if any(start <= node.start and node.end <= end for start, end in self._earlier_results):
            return self.data[node.start : node.end]
        text = self._pattern.text_for(self.data, node)
        if text is None and self._is_comment and node.operator == "name":
            # A comment may say `A` for `defined(A)`.
            text = self._pattern.text_for(self.data, node._replace(operator="defined"))
        if text is None:
            return self._rewritten_end_of_chain(node)
        self.replaced.append((node, text))
        # `parent` is the operator above the node. The root is as safe as if in parentheses.
        new, parent = self._pattern.new_tree, self._operator_above.get(node, "()")
        # `!` binds more tightly than any operator with several operands.
        needs_parentheses = (
            len(new.operands) > 1
            if parent == "!"
            else new.operator in _BINDING_LOOSER_THAN.get(parent, ())
        )
        return encode(f"({text})" if needs_parentheses else text)

    def _rewritten_end_of_chain(self, node: Expression) -> bytes | None:
        """Give the new text of a chain whose last two operands match, or None if they do not.

        `C || A || B` holds `A || B`, though its tree has no node for that.
        """
        if node.operator not in _CHAIN_OPERATORS or node.operands[0].operator != node.operator:
            return None
        (first, second), last = node.operands[0].operands, node.operands[1]
        pair = node._replace(operands=(second, last), start=second.start)
        if self._pattern.text_for(self.data, node.operands[0]) is not None:
            return None  # `C || A` matches too, and comes first
        # `verdict` reads this to add parentheses: `C && A && B` may become `C && (X || Y)`.
        self._operator_above[pair] = node.operator
        if self._pattern.text_for(self.data, pair) is None:
            return None
        head, tail = self.as_truth(first), self.verdict(pair, given=())
        assert isinstance(head, bytes) and tail
        return head + self.data[first.end : second.start] + tail
