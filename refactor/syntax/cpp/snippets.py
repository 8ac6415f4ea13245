"""What a short text is, by itself: an expression, statements or a type."""

from enum import Enum, auto
from functools import lru_cache

from tree_sitter import Node

from refactor.syntax.cpp.brackets import outside_brackets
from refactor.syntax.cpp.context import CONTROL_STATEMENTS, is_declared, node_in, parse
from refactor.syntax.cpp.operands import Words, as_expression
from refactor.syntax.cpp.tree import descendants, named_children, text_of
from refactor.syntax.preprocessor.keywords import BUILT_IN_TYPES

_STARTS_OF_STATEMENTS = frozenset(
    [*("if", "for", "while", "do", "switch", "try", "return", "break", "continue", "goto"), "{"]
)
_CPP_NODES = frozenset(
    [
        *("template_function", "template_type", "template_method", "qualified_identifier"),
        *("lambda_expression", "new_expression", "delete_expression", "reference_declarator"),
        *("throw_statement", "try_statement", "for_range_loop", "alias_declaration"),
    ]
)
_CPP_WORDS = frozenset(
    ["nullptr", "constexpr", "decltype", "noexcept", "::", "template", "namespace"]
)


class Construct(Enum):
    """How a text behaves where a statement may stand."""

    EMPTY = auto()
    PHRASE = auto()  # an expression, a type, a specifier: anything that is less than a statement
    STATEMENT = auto()
    OPEN_IF = auto()  # a statement that would take an `else` that follows
    SEVERAL = auto()


def construct_of(code: Words) -> Construct:
    """Say what code is: nothing, part of a statement, a statement, an open `if`, or several."""
    if not code:
        return Construct.EMPTY
    outer = [code[index] for index in outside_brackets(code)]
    if ";" not in outer and (code[0] not in _STARTS_OF_STATEMENTS or _is_initializer_list(code)):
        return Construct.PHRASE  # less than a statement: an expression or a type, say
    # Only the outer words decide, so what stands in brackets need not parse.
    return _construct_of_statements(" ".join(_with_dummy_contents(outer)))


def _is_initializer_list(code: Words) -> bool:
    """Whether code is an initializer list such as `{1, 2}`, and no block of statements."""
    return code[0] == "{" and ";" not in code


def _with_dummy_contents(outer: Words) -> list[str]:
    """Put something that parses into each `()` and `[]` of some code whose brackets are empty."""
    filled = []
    for previous, word in zip(["", *outer], outer, strict=False):
        filled.append(word)
        if word == "(":
            filled.append({"for": ";;", "catch": "..."}.get(previous, "0"))
        elif word == "[":
            filled.append("a")
    return filled


@lru_cache(maxsize=1024)
def _construct_of_statements(text: str) -> Construct:
    """Tell one statement from several, and from one that ends in an `if` with no `else`."""
    if not (found := statements_of(text)):
        # It does not parse, so go by whether a `;` stands before its end.
        return Construct.SEVERAL if ";" in text.rstrip(" ;") else Construct.STATEMENT
    if len(found) > 1:
        return Construct.SEVERAL
    node = found[0]
    # Follow the last bodies down: `for (;;) if (a) b;` would take an `else` too.
    while node.type in CONTROL_STATEMENTS and node.type != "do_statement":
        if node.type == "if_statement" and not node.child_by_field_name("alternative"):
            return Construct.OPEN_IF
        node = named_children(node)[-1]
    return Construct.STATEMENT


def statements_of(text: str) -> list[Node]:
    """Parse a text as a function's body, and list its statements, or none if it does not parse.

    The text may lack its last `;`.
    """
    root = parse(f"void function() {{ {text}\n; }}")
    body = None if root.has_error else root.children[0].child_by_field_name("body")
    return [node for node in named_children(body) if node.text != b";"]


def needs_no_semicolon(code: Words) -> bool:
    """Whether it is statements that need no `;` after them."""
    return construct_of(code) not in (Construct.EMPTY, Construct.PHRASE) and code[-1] in (";", "}")


def is_type(text: str) -> bool:
    """Whether a text parses as a type. A plain name does."""
    return node_in(("using T = ", ";"), text) is not None


@lru_cache(maxsize=4096)
def is_primitive_type(name: str) -> bool:
    """Whether a name is a type like `int`, or one that tree-sitter knows, as `size_t`."""
    node = node_in(("", " variable;"), name) if name.isidentifier() else None
    return name in BUILT_IN_TYPES or bool(node and node.type == "primitive_type")


def is_declarator(text: str) -> bool:
    """Whether a text could declare a variable after a type, as `(a)` or `*p` can."""
    # After `first,` only a declarator can follow, so the text cannot be read as part of the type.
    root = parse(f"int first, {text};")
    return not root.has_error and root.children[0].type == "declaration"


@lru_cache(maxsize=1024)
def tree_of(text: str) -> Node | None:
    """Parse a text as an expression, or else as statements, a type or members of a class."""
    if node := as_expression(text):
        return node
    if found := statements_of(text):
        return found[0].parent
    members = parse(f"struct Class {{ {text}; }};")
    return node_in(("using T = ", ";"), text) or (None if members.has_error else members)


def declared_in(text: str) -> set[str]:
    """Name the variables, parameters and functions that a text declares, at any depth."""
    if not (tree := tree_of(text)):
        return set()
    return {
        text_of(node)
        for node in descendants(tree)
        if node.type == "identifier" and node.parent and is_declared(node, node.parent)
    }


def declared_for_later(text: str) -> set[str]:
    """Name the variables that some statements leave in scope."""
    declarations = (node for node in statements_of(text) if node.type == "declaration")
    return {name for node in declarations for name in declared_in(text_of(node))}


def needs_cpp(code: Words) -> bool:
    """Whether a C compiler would refuse it."""
    # `int(x)` or `int{x}`.
    is_construction = code[-1:] in ([")"], ["}"]) and code[0] in BUILT_IN_TYPES
    if not _CPP_WORDS.isdisjoint(code) or (is_construction and _is_one_group(code[1:])):
        return True
    tree = tree_of(" ".join(code))
    return any(map(_is_cpp, descendants(tree))) if tree else False


def _is_one_group(code: Words) -> bool:
    """Whether code is one pair of brackets with their contents, as follows `int` in `int(x)`.

    `(*...)` and `()` do not count, since `int (*)` and `int ()` are types.
    """
    # The two words that no bracket encloses are the opening and the closing bracket.
    return len(list(outside_brackets(code))) == 2 and code[:2] not in (["(", "*"], ["(", ")"])


def _is_cpp(node: Node) -> bool:
    """Whether a node is syntax that C does not have, such as `int(x)`."""
    callee = node.child_by_field_name("function")
    return node.type in _CPP_NODES or bool(callee and callee.type == "primitive_type")
