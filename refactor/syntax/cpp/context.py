"""The context of a use: what tree-sitter makes of it, in the statement around it."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property

from tree_sitter import Node

from refactor.syntax.cpp.neighbours import callees_around, tokens_after, tokens_before
from refactor.syntax.cpp.statement_bounds import up_to_boundary
from refactor.syntax.cpp.tree import Tree, named_children
from refactor.syntax.preprocessor.tokens import Kind, Token, code_tokens, encode, words_of
from refactor.syntax.source import Source

_USE = "use_"
_CONSTRUCTIONS = ("call_expression", "compound_literal_expression")
_LISTS = ("argument_list", "initializer_list", "template_argument_list")
_NEED_OPERANDS = (
    "condition_clause",
    "init_declarator",
    "subscript_argument_list",
    "case_statement",
)
CONTROL_STATEMENTS = (
    "if_statement",
    "else_clause",
    "for_statement",
    "for_range_loop",
    "while_statement",
    "do_statement",
)


class Position(Enum):
    """What some code is to the statement around it."""

    DECLARED = auto()  # the name that a declaration brings in
    OPERAND = auto()  # the code around it cannot do without it
    STATEMENT = auto()
    BODY = auto()  # of an `if`, an `else` or a loop, without braces
    OTHER = auto()  # a type, say, or the last item of a list
    UNKNOWN = auto()  # the statement does not parse


class Statement:
    """The statement around a use, as the text before it and the text after it."""

    def __init__(self, before: str, after: str, *, has_else: bool = False) -> None:
        """`before` and `after` are the statement's text on each side of one use in it.

        `has_else` says that an `else` follows the statement's `;`.
        """
        self._before, self._after = before, after
        self.is_followed_by_else = has_else

    @classmethod
    def around(cls, source: Source, start: int, end: int) -> "Statement":
        """Cut out the statement around a use, and complete it so that it parses by itself.

        An item of a list in braces gets a made-up array around it.
        """
        header = _header_of_for_around(source, start)  # its semicolons do not end the statement
        behind, ahead = tokens_before(source, start), tokens_after(source, end)
        before, opening = _tokens_and_boundary(behind, header, is_backwards=True)
        after, closing = _tokens_and_boundary(ahead, header, is_backwards=False)
        text_before = _text_with_string_literals_emptied(before)
        text_after = _text_with_string_literals_emptied(after)
        neighbours = [token.text for token in (*before[-1:], *after[:1])]
        # In `} NAME, other;` the use is a declarator that follows the body of a class.
        if opening == "}" and not before and neighbours == [","]:
            return cls("struct {}", text_after)
        # The space after the use is kept, since only spacing tells `a * b` from `T* p`.
        if after and after[0].start > end:
            text_after = f" {text_after}"
        if (opening, closing) == ("{", "}") and "," in neighbours:
            return cls("int list[] = {" + text_before, text_after + "}")
        has_else = closing == ";" and next((token.text for token in ahead), "") == "else"
        return cls(text_before, text_after + (" {}" if closing == "{" else ""), has_else=has_else)

    @property
    def _frame_as_argument(self) -> tuple[str, str]:
        """The texts to put before and after the use so that the statement is a call's argument."""
        return f"int value = f({self._before} ", f" {self._after});"

    @cached_property
    def _surrounding_texts(self) -> tuple[str, str] | None:
        """Find the texts to put before and after the use so that the statement parses as a file.

        The statement is completed, and tried in a function, in a class and as a call's argument.
        Give None if nothing parses.
        """
        before, after = self._before, self._after
        first = words_of(before)[:1]
        if first == ["else"]:
            before = "if (test); " + before
        if first == ["typedef"] and after.endswith("{}"):
            after += " name"  # `typedef struct S {}` was cut off before the name that it declares
        ending = "; while (test);" if first == ["do"] else ";"
        statement = (f"void function() {{ {before} ", f" {after}{ending} }}")
        member = (f"struct Class {{ {before} ", f" {after}; }};")
        expression = self._frame_as_argument
        frames = [statement, member, expression]
        # `a * b` and `a && b` parse as declarations too. Only the spacing tells them from `T* p`
        # and `T&& r`, so with any other spacing the expression is tried first.
        if before.endswith(" &&") or (self.starts_with_use and re.match(r" [*&]|[*&]+\w", after)):
            frames = [expression, statement, member]
        if found := next((frame for frame in frames if node_in(frame, _USE)), None):
            return found
        # A macro may bring its own `;`, and then the next statement follows at once.
        node = node_in(alone := (statement[0], f"{ending} }}"), _USE)
        is_statement = node and node.parent and node.parent.type == "expression_statement"
        return alone if is_statement and after.lstrip()[:1].isalpha() else None

    @cached_property
    def position(self) -> Position:
        """Classify the use by its parent in the statement's syntax tree."""
        node = node_in(self._surrounding_texts, _USE) if self._surrounding_texts else None
        if not node or not (parent := node.parent):
            return Position.UNKNOWN
        if is_declared(node, parent):
            return Position.DECLARED
        if parent.type == "expression_statement":
            # As in `if (a) USE;`, which has no braces around it.
            is_body = parent.parent and parent.parent.type in CONTROL_STATEMENTS
            return Position.BODY if is_body else Position.STATEMENT
        # A type, as in `f<T>`, has one more node around it, and that is the list's item.
        if parent.type == "type_descriptor" and parent.parent:
            node, parent = parent, parent.parent
        if parent.type in _LISTS:
            items = named_children(parent)
            # An operand is what the code around it cannot do without. A list is still valid
            # without its only item, and one in braces without its last.
            may_go = items == [node] or (parent.type == "initializer_list" and items[-1] == node)
            return Position.OTHER if may_go else Position.OPERAND
        is_needed = parent.type.endswith("_expression") or parent.type in _NEED_OPERANDS
        return Position.OPERAND if is_needed else Position.OTHER

    @property
    def starts_with_use(self) -> bool:
        """Whether nothing of the statement stands before the use."""
        return not self._before.strip()

    @property
    def constructs_a_value(self) -> bool:
        """Whether a type in the place of the use would make a value, as in `T(a)` or `T{a}`."""
        # Parse the statement with `int`, which stands for any type, in the place of the use.
        node = node_in(self._surrounding_texts, "int") if self._surrounding_texts else None
        return bool(node and node.parent and node.parent.type in _CONSTRUCTIONS)


def _text_with_string_literals_emptied(tokens: list[Token]) -> str:
    """Join tokens, with a space where the file has a gap, and with each string emptied."""
    ends = (token.end for token in tokens)
    gaps = ["", *("" if end == t.start else " " for end, t in zip(ends, tokens[1:], strict=False))]
    texts = (
        # A character such as `'c'` has the kind STRING too, and is kept.
        '""' if token.kind is Kind.STRING and token.text[-1] == '"' else token.text
        for token in tokens
    )
    return "".join(gap + text for gap, text in zip(gaps, texts, strict=False))


def parse(text: str) -> Node:
    """Parse C++ text with tree-sitter, and give the root of its tree.

    If it has an error, it is parsed again with annotations, such as `API` in `API void f()`,
    blanked.
    """
    data = encode(text)
    root = Tree(data).root
    return Tree(data, list(code_tokens(data))).root if root.has_error else root


def node_in(frame: tuple[str, str], text: str) -> Node | None:
    """Parse `text` between the two texts of `frame`, and give the node that is exactly `text`.

    Give None if the whole does not parse, or has no such node.
    """
    root, start = parse(frame[0] + text + frame[1]), len(encode(frame[0]))
    end = start + len(encode(text))
    node = None if root.has_error else root.descendant_for_byte_range(start, end)
    return node if node and (node.start_byte, node.end_byte) == (start, end) else None


def is_declared(node: Node, parent: Node) -> bool:
    """Whether a node is the name that its parent declares."""
    # In `&name` and `class name`, tree-sitter has no field for the name.
    if parent.type.endswith(("reference_declarator", "type_parameter_declaration")):
        return node == named_children(parent)[0]
    # With no body, `struct NAME;` declares the name, and `struct NAME x;` only uses it.
    if parent.type.endswith("_specifier") and not parent.child_by_field_name("body"):
        return bool(parent.next_sibling and parent.next_sibling.type == ";")
    is_named = parent.type.endswith(
        ("_specifier", "_definition", "enumerator", "alias_declaration")
    )
    named = parent.children_by_field_name("name") if is_named else []
    return node in [*parent.children_by_field_name("declarator"), *named]


def _header_of_for_around(source: Source, offset: int) -> range:
    """Give the offsets of the innermost `for (...)` around a place, or an empty range."""
    for callee, parentheses in callees_around(source, offset):
        if callee.text == "for":
            return range(parentheses.start, parentheses.end)
    return range(0)


def _tokens_and_boundary(
    tokens: Iterator[Token], header: range, *, is_backwards: bool
) -> tuple[list[Token], str]:
    """Read to one end of a statement. Give its tokens in the file's order, and the `;` or brace."""
    found = [token for token, _ in up_to_boundary(tokens, is_backwards=is_backwards, header=header)]
    boundary = found.pop().text if found and found[-1].text in ("{", "}", ";") else ""
    return found[::-1] if is_backwards else found, boundary
