"""The context of a use: what tree-sitter makes of it, in the statement around it."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import islice, pairwise

from tree_sitter import Node

from refactor.syntax.cpp.neighbours import callees_around, tokens_after, tokens_before
from refactor.syntax.cpp.tree import Tree, descendants, parts
from refactor.syntax.preprocessor.tokens import Kind, Token, code_tokens, decode, encode, words_of
from refactor.syntax.source import Source

_MOST_TOKENS = 200  # on each side
_USE = "use_"
_SEPARATORS_BEFORE = ("", "(", "[", "{", "}", ",", ";", "=", "return")
_SEPARATORS_AFTER = ("", ")", "]", "}", ",", ";")
_LOOSE = re.compile(
    r"(binary|conditional|assignment|comma|unary|pointer|cast|sizeof|update|new|delete)_expression"
)
_LISTS = ("argument_list", "initializer_list", "template_argument_list")
_NEED_OPERANDS = (
    "condition_clause",
    "init_declarator",
    "subscript_argument_list",
    "case_statement",
)
BODIES = (
    "if_statement",
    "else_clause",
    "for_statement",
    "for_range_loop",
    "while_statement",
    "do_statement",
)


class Position(Enum):
    DECLARED = auto()  # the name that a declaration brings in
    OPERAND = auto()  # the code around it cannot do without it
    STATEMENT = auto()
    BODY = auto()  # of an `if`, an `else` or a loop, without braces
    OTHER = auto()  # a type, say, or the last item of a list
    UNKNOWN = auto()  # the statement does not parse


class Statement:
    """The statement around a use, as the text before it and the text after it."""

    def __init__(self, before: str, after: str, *, has_else: bool = False) -> None:
        self._before, self._after = before, after
        self.is_followed_by_else = has_else

    @classmethod
    def around(cls, source: Source, start: int, end: int) -> "Statement":
        in_header = [
            group for callee, group in callees_around(source, start) if callee.text == "for"
        ]
        header = range(*in_header[0]) if in_header else range(0)
        before = list(_up_to_boundary(tokens_before(source, start), ")]", "([", header))[::-1]
        ahead = tokens_after(source, end)
        after = list(_up_to_boundary(ahead, "([", ")]", header))
        closing = after.pop().text if after and after[-1].text in ("{", "}", ";") else ""
        has_else = closing == ";" and next((token.text for token in ahead), "") == "else"
        opening = before.pop(0).text if before and before[0].text in ("{", "}", ";") else ""
        gap = " " if after and after[0].start > end else ""
        if opening == "}" and not before and after and after[0].text == ",":
            return cls("struct {}", _spelled(after))
        if opening == "{" and closing == "}" and "," in (t.text for t in before[-1:] + after[:1]):
            return cls("int list[] = {" + _spelled(before), gap + _spelled(after) + "}")
        return cls(
            _spelled(before), gap + _spelled(after) + " {}" * (closing == "{"), has_else=has_else
        )

    @property
    def _as_operand(self) -> tuple[str, str]:
        return f"int value = f({self._before} ", f" {self._after});"

    @cached_property
    def _frame(self) -> tuple[str, str] | None:
        """Find what makes a whole file of the statement, with a name in the place of the use."""
        before, after = self._before, self._after
        first = words_of(before)[:1]
        if first == ["else"]:
            before = "if (test); " + before
        if first == ["typedef"] and after.endswith("{}"):
            after += " name"
        ending = "; while (test);" if first == ["do"] else ";"
        statement = (f"void function() {{ {before} ", f" {after}{ending} }}")
        member = (f"struct Class {{ {before} ", f" {after}; }};")
        expression = self._as_operand
        frames = [statement, member, expression]
        # `T* p` and `a * b` are one grammar, and only their spacing tells them apart.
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
        node = node_in(self._frame, _USE) if self._frame else None
        if not node or not (parent := node.parent):
            return Position.UNKNOWN
        if is_declared(node, parent):
            return Position.DECLARED
        if parent.type == "expression_statement":
            is_body = parent.parent and parent.parent.type in BODIES
            return Position.BODY if is_body else Position.STATEMENT
        if parent.type == "type_descriptor" and parent.parent:
            node, parent = parent, parent.parent
        if parent.type in _LISTS:
            items = parts(parent)
            may_go = items == [node] or (parent.type == "initializer_list" and items[-1] == node)
            return Position.OTHER if may_go else Position.OPERAND
        is_needed = parent.type.endswith("_expression") or parent.type in _NEED_OPERANDS
        return Position.OPERAND if is_needed else Position.OTHER

    @property
    def starts_with_use(self) -> bool:
        return not self._before.strip()

    def tears(self, text: str, *, may_be_type: bool = False) -> bool:
        """Whether an expression would come apart in the place of the use."""
        text = re.sub(
            r"^[-+](?=[\d.])", r"\g<0> ", text
        )  # tree-sitter makes the sign part of a number
        last, first = words_of(self._before)[-1:], words_of(self._after)[:1]
        if {*last, *first} & {"#", "##", "::"} or not (last or first) or not is_loose(text):
            return False
        if last and last[0] in "+-&" and text.startswith(last[0]):
            return True
        if not self._frame:
            return (
                "".join(last) not in _SEPARATORS_BEFORE or "".join(first) not in _SEPARATORS_AFTER
            )
        if self._is_product(text, may_be_type):
            return not node_in(self._as_operand, text)
        use = node_in(self._frame, _USE)
        if use and _is_template_argument(use) and _has_bare_angle(_as_expression(text)):
            return True
        if not use or use.type != "identifier" or self.position is Position.DECLARED:
            return False
        # tree-sitter is more lenient here than the language.
        binds_tighter = first in (["->"], ["."], ["["]) or (last == ["sizeof"] and text[0] == "(")
        return binds_tighter or not node_in(self._frame, text)

    def _is_product(self, text: str, may_be_type: bool) -> bool:
        """`a * b` reads as a declaration too, but not with a text that nothing could declare."""
        following = [] if may_be_type else words_of(self._after)[:1]
        beside = {*words_of(self._before)[-1:], *following}
        is_ambiguous = bool(beside & {"*", "&", "&&"} and node_in(self._as_operand, _USE))
        return is_ambiguous and not _is_declarator(text)


def _up_to_boundary(
    tokens: Iterable[Token], entering: str, leaving: str, header: range
) -> Iterator[Token]:
    """End with the brace or the `;` that parts one statement from the next."""
    depth = 0
    for token in islice(tokens, _MOST_TOKENS):
        yield token
        if token.kind is not Kind.PUNCTUATION:
            continue
        depth = max(0, depth + (token.text in entering) - (token.text in leaving))
        if not depth and token.text in ("{", "}", ";") and token.start not in header:
            return


def _spelled(tokens: list[Token]) -> str:
    ends = (token.end for token in tokens)
    gaps = ["", *("" if end == t.start else " " for end, t in zip(ends, tokens[1:], strict=False))]
    texts = (
        '""' if token.kind is Kind.STRING and token.text[-1] == '"' else token.text
        for token in tokens
    )
    return "".join(gap + text for gap, text in zip(gaps, texts, strict=False))


def _parse(text: str) -> Node:
    """Macros that stand as annotations are blanked only if it does not parse with them."""
    data = encode(text)
    root = Tree(data, (), 0).root
    return Tree(data, list(code_tokens(data)), 0).root if root.has_error else root


def node_in(frame: tuple[str, str], text: str) -> Node | None:
    """Give the node that is exactly `text`, if the whole parses and has one."""
    root, start = _parse(frame[0] + text + frame[1]), len(encode(frame[0]))
    end = start + len(encode(text))
    node = None if root.has_error else root.descendant_for_byte_range(start, end)
    return node if node and (node.start_byte, node.end_byte) == (start, end) else None


@lru_cache(maxsize=1024)
def is_loose(text: str) -> bool:
    """Whether it is an expression with an operator outside all parentheses."""
    node = _as_expression(text)
    return bool(node and _LOOSE.fullmatch(node.type))


def reads_as_declaration(text: str) -> bool:
    """Whether a cast in the form of a call, such as `int(a)`, could declare its operand."""
    if "(" not in text or not text.endswith(")"):
        return False
    operand = text[text.index("(") :]
    is_call = any(
        word.isidentifier() and after == "(" for word, after in pairwise(words_of(operand))
    )
    return not is_call and _is_declarator(operand)


def reads_as_type(text: str) -> bool:
    return node_in(("using T = ", ";"), text) is not None


def _is_declarator(text: str) -> bool:
    root = _parse(f"int first, {text};")
    return not root.has_error and root.children[0].type == "declaration"


def _as_expression(text: str) -> Node | None:
    return node_in(("int value = (", ");"), text) if len(words_of(text)) > 1 else None


def _is_template_argument(node: Node) -> bool:
    parent = node.parent
    while parent and (parent.type == "type_descriptor" or _LOOSE.fullmatch(parent.type)):
        parent = parent.parent
    return bool(parent and parent.type == "template_argument_list")


def _has_bare_angle(node: Node | None) -> bool:
    """Whether an expression has a `>` that would end a list of template arguments."""
    if not node or not _LOOSE.fullmatch(node.type):
        return False
    return any(child.type in (">", ">>") or _has_bare_angle(child) for child in node.children)


def is_declared(node: Node, parent: Node) -> bool:
    if parent.type.endswith(("reference_declarator", "type_parameter_declaration")):
        return node == parts(parent)[0]
    if parent.type.endswith("_specifier") and not parent.child_by_field_name("body"):
        return bool(parent.next_sibling and parent.next_sibling.type == ";")  # not `struct NAME x;`
    is_named = parent.type.endswith(
        ("_specifier", "_definition", "enumerator", "alias_declaration")
    )
    named = parent.children_by_field_name("name") if is_named else []
    return node in [*parent.children_by_field_name("declarator"), *named]


def declared_in(statements: str) -> set[str]:
    root = _parse(f"void function() {{ {statements}\n; }}")
    names = ((name, node) for node in descendants(root) for name in node.children)
    return {
        decode(name.text or b"")
        for name, parent in names
        if name.type == "identifier" and is_declared(name, parent)
    }


class Statements(Enum):
    """How a text behaves as the body of an `if` or a loop, with a `;` after it."""

    ONE = auto()
    OPEN_IF = auto()  # it would take an `else` that follows
    SEVERAL = auto()


def statements_in(text: str) -> Statements:
    words = words_of(text)
    if not {";", "if", "}"}.intersection(words):
        return Statements.ONE
    root = _parse(f"void function() {{ {text}\n; }}")
    found = [] if root.has_error else parts(root.children[0].child_by_field_name("body"))
    found = [node for node in found if node.text != b";"]
    if len(found) != 1:
        return Statements.SEVERAL if found or ";" in words[:-1] else Statements.ONE
    node = found[0]
    while node.type in BODIES and node.type != "do_statement":
        if node.type == "if_statement" and not node.child_by_field_name("alternative"):
            return Statements.OPEN_IF
        node = parts(node)[-1]
    return Statements.ONE
