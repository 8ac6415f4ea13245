"""Matches a pattern in parsed code, where tree-sitter's nodes say how far each part reaches."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial

from tree_sitter import Node

from refactor.rewrites.pattern.code_patterns import (
    KEYWORD_DECLARATIONS,
    Category,
    CodePattern,
    Element,
)
from refactor.rewrites.pattern.matches import (
    Match,
    PlaceholderEnds,
    ways_to_fit,
)
from refactor.syntax.cpp.context import CONTROL_STATEMENTS, is_declared
from refactor.syntax.cpp.fragments import (
    Fragment,
    parse_alone,
)

_MATCHABLE_KINDS = re.compile(
    r"\w+_(expression|statement|literal)|for_range_loop|declaration|(type_|qualified_)?identifier"
    r"|(template|primitive|dependent)_type|type_descriptor|sized_type_specifier|template_function"
    r"|this|true|false|null|nullptr|concatenated_string|initializer_list|decltype"
)

_HOLDING_NO_WHOLE = ("sized_type_specifier", "lambda_capture_specifier")

_PARTS_OF_NAMES = ("qualified_identifier", "template_type", "template_function", "template_method")


@lru_cache(maxsize=1 << 14)
def match_alone(pattern: CodePattern, data: bytes, plain: bytes) -> tuple[list[Match], bool]:
    """Match a cast that is cut out of its file, and say whether it parses.

    `plain` is `data` with blank comments and literals. Offsets count from the cast's start.
    """
    # The cast starts at offset 0, and so does its keyword, where `matches_in` starts to look.
    return matches_in(pattern, data, parse_alone(plain, start=0), anchor=0)


def matches_in(
    pattern: CodePattern, data: bytes, fragment: Fragment, anchor: int
) -> tuple[list[Match], bool]:
    """Give the match whose first fixed token is at `anchor`, if any, and whether the code parses.

    The nodes around that token are tried from the inside out.
    """
    # A node's offset plus `shift` is an offset in `data`.
    root, shift = fragment.root, fragment.shift
    parses = not root.has_error
    ends = partial(_ends_of_placeholder, pattern, fragment)
    node = root.descendant_for_byte_range(anchor - shift, anchor - shift + 1)
    while node and (parent := node.parent):
        if part := _part_of_chain(pattern, data, node, fragment, anchor, ends):
            return [part], parses
        start, end = node.start_byte + shift, node.end_byte + shift
        # A pattern that starts with a fixed token fits no node that starts before it. Go on only in
        # a chain: `a && f(x) && c` has no node for `f(x) && c`, so the whole chain must be tried.
        is_past = start < anchor and pattern.first_fixed == 0 and not _is_in_chain(pattern, parent)
        if start < fragment.start or is_past:
            break
        is_whole = _is_whole(node, parent) or _may_be_misread_argument(pattern, node)
        if end <= fragment.end and is_whole and not parent.has_error:
            is_body = parent.type in CONTROL_STATEMENTS and pattern.category is Category.STATEMENT
            for stop, bindings in ways_to_fit(pattern.elements, data, start, ends, bound=()):
                if stop == end:
                    return [Match(start, end, bindings, node.type, is_body)], parses
        node = parent
    return [], parses


def _may_be_misread_argument(pattern: CodePattern, node: Node) -> bool:
    """Whether a node may be an argument misread as a parameter, like `f(a)` in `T x(f(a));`."""
    return node.type == "parameter_declaration" and pattern.elements[-1].text == ")"


def _ends_of_placeholder(
    pattern: CodePattern, fragment: Fragment, placeholder: Element, start: int
) -> Iterator[tuple[int, str]]:
    """Yield each offset at which a placeholder may end, with the kind of node that it holds."""
    shift = fragment.shift  # from a node's offset to the file's
    for node in _starting_at(fragment.root, start - shift):
        if not placeholder.is_list:
            if _MATCHABLE_KINDS.fullmatch(node.type) or _may_be_misread_argument(pattern, node):
                yield node.end_byte + shift, node.type
        elif node.is_named and node.parent and node.parent.type.endswith("_list"):
            # `$$$LIST` may end after any item from this one on, and has no one kind.
            item: Node | None = node
            while item:
                yield item.end_byte + shift, ""
                item = item.next_named_sibling


def _is_in_chain(pattern: CodePattern, node: Node) -> bool:
    """Whether a node joins two operands by `pattern.chain`, the pattern's outer `&&` or `||`."""
    operator = node.child_by_field_name("operator") if pattern.chain else None
    return bool(operator and operator.type == pattern.chain and node.type == "binary_expression")


def _part_of_chain(
    pattern: CodePattern,
    data: bytes,
    node: Node,
    fragment: Fragment,
    anchor: int,
    ends: PlaceholderEnds,
) -> Match | None:
    """Match the last operands of a chain of `&&`, or of its like, that ends with `node`.

    `a && b && c` holds `b && c`, though its tree has no node for that. The match starts at or
    before `anchor`, which is where the pattern's first fixed token was found.
    """
    # The tree is `(a && b) && c`, so `link` walks down its left side and tries each right operand
    # as the start. `shift` turns an offset in the parsed fragment into one in the file.
    end, link = node.end_byte + fragment.shift, node.children[0] if node.children else node
    while _is_in_chain(pattern, node) and _is_in_chain(pattern, link) and not node.has_error:
        start = link.children[-1].start_byte + fragment.shift
        if start <= anchor:
            ways = ways_to_fit(pattern.elements, data, start, ends, bound=())
            if (bindings := next((b for stop, b in ways if stop == end), None)) is not None:
                return Match(start, end, bindings, node.type)
        link = link.children[0]
    return None


def _starting_at(root: Node, offset: int) -> Iterator[Node]:
    """Yield the nodes that start at an offset, the innermost first."""
    node = root.descendant_for_byte_range(offset, offset + 1)
    while node and node.start_byte == offset:
        yield node
        node = node.parent


def _is_whole(node: Node, parent: Node) -> bool:
    """Whether a node is a whole expression, type or statement, and no name being declared."""
    if node.type in KEYWORD_DECLARATIONS:
        return parent.type != "template_declaration"  # there it is only the end of one
    # The `int` of `unsigned int` does not stand by itself, and nor does a lambda's capture.
    if not _MATCHABLE_KINDS.fullmatch(node.type) or parent.type in _HOLDING_NO_WHOLE:
        return False
    # No cast can follow `sizeof`, but tree-sitter reads `sizeof(int)-1` so.
    if node.type == "cast_expression" and parent.type == "sizeof_expression":
        return False
    # The `b` of `a::b` or of `b<T>` is only a piece of a name.
    if parent.type in _PARTS_OF_NAMES and node == parent.child_by_field_name("name"):
        return False
    return not node.type.endswith("identifier") or not is_declared(node, parent)
