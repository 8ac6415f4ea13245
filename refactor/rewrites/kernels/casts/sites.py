"""Finds the conversion that a compiler's error points at."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from tree_sitter import Node

from refactor.rewrites.kernels.casts.conversions.table import ConversionTable
from refactor.rewrites.kernels.casts.operands import type_of
from refactor.rewrites.left import Left
from refactor.syntax.cpp.outline import Item
from refactor.syntax.cpp.tree import Tree, ancestors, descendants, named_children, text_of
from refactor.syntax.logs.conversions import FailedConversion
from refactor.syntax.preprocessor.tokens import Token, words_of
from refactor.syntax.source import Source

_SHORTEST_MATCH = 2  # tokens before a caret, where macros have changed both ends of its line


class CastSite(NamedTuple):
    """A place where a value changes its type, by a cast or implicitly."""

    source: Source
    item: Item
    whole: range  # what a conversion replaces: the cast, or else the operand
    operand: range
    around: range  # where a compiler may point
    operand_type: str | None  # as declared, where that shows
    target: str | None  # as the code spells it
    is_compound: bool = False  # it is the right side of `+=` or the like

    @property
    def is_explicit(self) -> bool:
        """Whether the code has a cast here. An implicit conversion is nothing but its operand."""
        return self.whole != self.operand


def site_of(
    source: Source, item: Item, line: range, failure: FailedConversion, table: ConversionTable
) -> CastSite:
    """Find the conversion on a `line` that a compiler's error is about, or raise Left.

    Of those whose types may be the error's, the caret picks one. If the caret is in doubt or
    missing, only one may fit.
    """
    sites = [
        site
        for site in _Finder(source, item, failure, table).sites()
        if site.around.start < line.stop and line.start < site.around.stop
        if _may_convert_as_in(failure, site, table)
    ]
    caret, is_sure = _offset_of_caret([t for t in item.tokens if t.start in line], failure)
    at_operand = [site for site in sites if site.operand.start == caret]
    if is_sure and (near := [site for site in sites if caret in site.around]):
        preferred = at_operand if failure.points_at_operand else [s for s in near if s.is_explicit]
        return min(preferred or near, key=lambda site: len(site.around))
    # In doubt, take the one cast whose operand is at the caret.
    found = [site for site in at_operand if site.is_explicit]
    if not found and not failure.excerpt:
        # The log shows no line, so take the one conversion whose types both show in the code.
        found = [site for site in sites if site.target and site.operand_type]
    if len(found) == 1:
        return found[0]
    raise Left("its cast cannot be told from the line, which may hold a macro", "Mend it by hand.")


def _may_convert_as_in(failure: FailedConversion, site: CastSite, table: ConversionTable) -> bool:
    """Whether the types that a conversion spells may be the two that an error names."""

    def may_be(spelled: str | None, wanted: str) -> bool:
        name = table.plain_name(spelled or "")
        # A name that the table lacks, such as a template parameter, may stand for any type.
        return table.is_same_here(name, table.plain_name(wanted)) or not table.knows(name)

    return may_be(site.target, failure.target) and may_be(site.operand_type, failure.source)


def _offset_of_caret(tokens: Sequence[Token], failure: FailedConversion) -> tuple[int, bool]:
    """Give the offset of the token that an error's caret points at, or -1, and if that is sure.

    nvcc shows the line with its macros expanded, so the token with the most agreeing neighbours
    wins. It is sure if all tokens before it agree, or all from it on.
    """
    if not failure.excerpt:
        return -1, False
    before, after = map(words_of, failure.excerpt)
    texts = [token.text for token in tokens]
    scores = [
        (
            _length_of_common_start(texts[:n][::-1], before[::-1]),
            _length_of_common_start(texts[n:], after),
        )
        for n in range(len(texts))
    ]
    # Each score counts the agreeing tokens before one and from it on. It must agree itself.
    totals = [sum(pair) if pair[1] else 0 for pair in scores]
    if not any(totals) or totals.count(max(totals)) > 1:
        return -1, False
    index = totals.index(max(totals))
    back, ahead = scores[index]
    is_sure = back == len(before) == index or ahead == len(after) == len(texts) - index
    return (tokens[index].start, is_sure) if is_sure or back >= _SHORTEST_MATCH else (-1, False)


def _length_of_common_start(first: Sequence[str], second: Sequence[str]) -> int:
    """Count the leading items that two sequences have in common."""
    pairs = zip(first, second, strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


class _Finder:
    """Lists the conversions in one declaration."""

    def __init__(
        self, source: Source, item: Item, failure: FailedConversion, table: ConversionTable
    ) -> None:
        """Parse the declaration in which a compiler reported the failed conversion."""
        self._source, self._item, self._table = source, item, table
        self._tree = Tree.in_file(source.data, item)
        # The names that make `T(x)` a cast and no call, besides those in the table.
        self._type_names = {failure.spelled_target.rpartition("::")[2], *_declared_types(item)}

    def sites(self) -> Iterator[CastSite]:
        """Yield each place that converts a value, with a cast or without one."""
        for node in descendants(self._tree.root):
            if cast := self._as_cast(node):
                value, cast_type = cast
                yield self._make_cast_site(whole=node, operand=value, around=node, target=cast_type)
            else:
                for operand, around, target in self._implicit_conversions(node):
                    yield self._make_cast_site(operand, operand, around, target)

    def _make_cast_site(
        self, whole: Node, operand: Node, around: Node, target: str | None
    ) -> CastSite:
        """Describe a conversion: its `whole` text, its operand, and the expression `around` it.

        `target` is the type that it converts to, or None if the code does not show that.
        """
        operand_type = None
        if inner_cast := self._as_cast(operand):
            _, operand_type = inner_cast
        elif (declared := type_of(operand)) and not declared.indirections:  # no pointer or array
            operand_type = declared.name
        sign = around.child_by_field_name("operator")
        return CastSite(
            self._source,
            self._item,
            whole=self._range_in_file(whole),
            operand=self._range_in_file(operand),
            around=self._range_in_file(around),
            operand_type=operand_type or None,
            target=target,
            is_compound=around.type == "assignment_expression" and text_of(sign) != "=",
        )

    def _range_in_file(self, node: Node) -> range:
        return range(self._tree.base + node.start_byte, self._tree.base + node.end_byte)

    def _source_text_of(self, node: Node | None) -> str:
        """Give a node's text from the source, as the tree blanks what looks like an annotation."""
        return self._tree.between(node.start_byte, node.end_byte) if node else ""

    def _as_cast(self, node: Node) -> tuple[Node, str] | None:
        """Give the operand and the target type of `static_cast<T>(x)`, `(T)x`, `T(x)` or `T{x}`.

        Give None for any other node. What parses as a call counts only if `T` is known as a type.
        """
        if node.type == "cast_expression":
            value = node.child_by_field_name("value")
            return value and (value, self._source_text_of(node.child_by_field_name("type")))
        if node.type not in ("call_expression", "compound_literal_expression"):
            return None
        callee, listed = named_children(node)[0], named_children(node)[-1]
        if len(arguments := named_children(listed)) != 1:
            return None
        if text_of(callee.child_by_field_name("name")) == "static_cast":
            in_angle_brackets = self._source_text_of(callee.child_by_field_name("arguments"))
            return arguments[0], in_angle_brackets[1:-1].strip()
        is_enclosed = callee.type == "parenthesized_expression"  # `(T)(x)` parses as a call
        name = (
            self._source_text_of(callee)[1:-1].strip()
            if is_enclosed
            else self._source_text_of(callee)
        )
        is_known = self._table.knows(self._table.plain_name(name))
        if not is_known and name.rpartition("::")[2] not in self._type_names:
            return None
        # The operand of `(T)(x)` is `(x)`, with its parentheses, and that of `T(x)` is `x`.
        return (listed if is_enclosed else arguments[0]), name

    def _implicit_conversions(self, node: Node) -> Iterator[tuple[Node, Node, str | None]]:
        """Yield each value that a node may convert implicitly, what is around it, and its new type.

        That is an initializer, the right side of an assignment, a result or an argument. The type
        is None where the code does not show it.
        """
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        if node.type == "init_declarator" and value and node.parent:
            is_listed = value.type in ("argument_list", "initializer_list")
            operands = named_children(value) if is_listed else [value]
            is_plain = named_children(node)[0].type == "identifier" and len(operands) == 1
            target = (
                self._source_text_of(node.parent.child_by_field_name("type")) if is_plain else None
            )
            for operand in operands:
                yield operand, node, target
        elif node.type == "assignment_expression" and value:
            declared = type_of(node.child_by_field_name("left"))
            yield value, node, declared.name if declared and not declared.indirections else None
        elif node.type == "return_statement" and named_children(node):
            yield named_children(node)[0], node, self._result_type(node)
        elif node.type == "call_expression":
            for argument in named_children(node.child_by_field_name("arguments")):
                yield argument, argument, None

    def _result_type(self, node: Node) -> str | None:
        """Give the declared result type of the function around a node, unless that is `auto`."""
        kinds = ("function_definition", "lambda_expression")
        function = next((outer for outer in ancestors(node) if outer.type in kinds), None)
        name = self._source_text_of(function.child_by_field_name("type")) if function else ""
        return name if name not in ("", "auto") else None


def _declared_types(item: Item) -> Iterator[str]:
    """Name a declaration's type parameters and its own aliases."""
    words = item.words
    for word, following in pairwise(words):
        if word in ("typename", "class", "using"):
            yield following
