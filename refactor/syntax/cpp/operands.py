"""Whether some tokens are one operand of the code around them, so that they need no parentheses.

tree-sitter decides. It is given a sketch: the tokens with their brackets emptied and their names
made alike, between the operators that stand on either side. So code that does not parse, further
away, has no say, and the same few sketches serve a whole project.
"""

import re
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from refactor.syntax.cpp.brackets import (
    CLOSING_BRACKETS,
    OPENING_BRACKETS,
    matching_bracket,
    outside_brackets,
)
from refactor.syntax.cpp.context import node_in
from refactor.syntax.cpp.tree import descendants
from refactor.syntax.preprocessor.keywords import BUILT_IN_TYPES, KEYWORDS
from refactor.syntax.preprocessor.lexemes import Lexeme
from refactor.syntax.preprocessor.tokens import Kind

Words = Sequence[str]
ASSIGNMENTS = frozenset(["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="])
ASSIGNMENTS |= {"and_eq", "or_eq", "xor_eq"}
_JOINED = frozenset([">>", ">>=", "<<=", "<=>", "->*", ".*", "<<<"])  # the lexer parts these
_BINARY = frozenset(
    [
        *("*", "/", "%", "+", "-", "<<", ">>", "<=>", "<", "<=", ">", ">=", "==", "!=", "&", "^"),
        *("|", "&&", "||", ".*", "->*", "and", "or", "xor", "bitand", "bitor", "not_eq"),
    ]
)
_UNARY_TOO = frozenset("+-*&")
_IN_TYPES = frozenset(["*", "&", "&&", "<", ">", ">>"])
_PREFIX = frozenset(["!", "~", "++", "--", "not", "compl", "sizeof", "new", "delete", "co_await"])
_VALUES = ("this", "true", "false", "nullptr", "__VA_ARGS__", "__LINE__", "__FILE__", "__COUNTER__")
_TAKING_PARENTHESES = ("sizeof", "alignof", "decltype", "noexcept", "typeid", "defined")
_BEFORE_CONDITIONS = ("if", "while", "for", "switch", "constexpr", "catch")
_STARTS_OF_TYPES = (*BUILT_IN_TYPES, "const", "volatile", "struct", "enum", "typename")
_OPERATION = re.compile(
    r"(binary|conditional|assignment|comma|unary|pointer|cast|sizeof|update|new|delete|co_await)"
    r"_expression"
)
_POSTFIX = ("field_expression", "subscript_expression", "call_expression", "update_expression")
_LOOSEST = "a = a"  # what a macro's argument may be
# These two keywords bind as loosely as an assignment does. And the parser reads `int(a)` as a cast,
# but not `long(a)`.
_SKETCHED_AS = dict.fromkeys(("throw", "co_yield"), "a =")
_SKETCHED_AS |= dict.fromkeys(("long", "short", "signed", "unsigned"), "int")
_EXPRESSION_FRAME = ("int value = (", ");")
# Regrouping a chain of these changes nothing.
LOGICAL = frozenset(["&&", "||"])


class Names(NamedTuple):
    """What is known about the names among some tokens."""

    is_type: Callable[[str], bool]
    parameters: Collection[str] = ()  # of the macro whose body they stand in


def words(tokens: Sequence[Lexeme]) -> list[str]:
    """Give the texts of tokens, with each operator as one word, and each literal string as `""`.

    `#x` counts as such a string, and `a ## b` as one name. The `##` of `, ## __VA_ARGS__` stays.
    """
    found: list[str] = []
    for token in tokens:
        text = '""' if token.kind is Kind.STRING else token.text
        last = found[-1] if found else ""
        if last + text in _JOINED and last and not token.is_spaced:
            found[-1] += text
        elif last == "#":
            found[-1] = '""'
        elif last == "##" and len(found) > 1 and found[-2] != ",":
            found[-2:] = ["pasted_name"]
        else:
            found.append(text)
    return found


def is_name(word: str) -> bool:
    return word.isidentifier() and word not in KEYWORDS


def _is_value(word: str) -> bool:
    """Whether a word is a name, a number, a string (always `""` here) or the likes of `this`."""
    return is_name(word) or word in _VALUES or word == '""' or word.lstrip(".")[:1].isdigit()


def _ends_operand(word: str) -> bool:
    """Whether an operand can end with this word, so that a sign after it is binary."""
    return _is_value(word) or word in (")", "]")


def _is_cast(code: Words, opening: int, closing: int, names: Names) -> bool:
    """Whether the parentheses at two indexes are a cast, as in `(T)-x`, and no call or grouping."""
    previous = code[opening - 1] if opening else ""
    inside, following = code[opening + 1 : closing], code[closing + 1 : closing + 2]
    is_call = _is_value(previous) or previous in (
        *_TAKING_PARENTHESES,
        *_BEFORE_CONDITIONS,
        *BUILT_IN_TYPES,
    )
    if is_call or previous == "]" or not inside or not following:
        return False
    # Only a cast is directly followed by an operand. The signs listed here leave it in doubt.
    if following[0] not in ("(", "+", "-", "*", "&", "++", "--"):
        starts_operand = _is_value(following[0]) or following[0] in (*_PREFIX, "::")
        return starts_operand or (following[0] in KEYWORDS and following[0] not in _BINARY)
    # Then it is a cast if the parentheses hold a type.
    if inside[-1] in ("*", "&", "&&", ">") or inside[-1] in _STARTS_OF_TYPES:
        return True
    is_one_name = all(word == "::" or is_name(word) for word in inside)
    return is_one_name and names.is_type(inside[-1])


def sketch(code: Words, names: Names) -> str:
    """Reduce code to a sketch: a text that keeps only what decides how an expression binds.

    A value, a call or a lambda becomes `a`, a cast `(int)`, and other brackets `(0)`, `[0]` or
    `{}`. So `f(x) + (y * z)` gives `a + (0)`. `.*` and `->*` become `*`.
    """
    sketched: list[str] = []
    index = 0
    while index < len(code):
        word, last = code[index], sketched[-1] if sketched else ""
        end = matching_bracket(code, index) if word in OPENING_BRACKETS else None
        if end is None:
            if _is_value(word):
                sketched += [] if last == "a" else ["a"]  # as strings side by side are one
            else:
                sketched.append(_SKETCHED_AS.get(word, word))
        elif word != "{" and last in ("a", "(0)"):
            pass  # a call or a subscript binds as its operand does
        elif word == "(":
            sketched.append("(int)" if _is_cast(code, index, end, names) else "(0)")
        elif word == "[" and _may_precede_lambda(sketched):
            # The lambda runs to the end of its body.
            body = next((n for n in range(end, len(code)) if code[n] == "{"), None)
            end = (body and matching_bracket(code, body)) or end
            sketched.append("a")
        elif last != "delete":  # the brackets of `delete[]` are dropped
            sketched.append("[0]" if word == "[" else "{}")
        index = (index if end is None else end) + 1
    return " ".join(sketched).replace(".*", "->*").replace("->*", "*")


def _may_precede_lambda(sketched: Words) -> bool:
    """Whether a `[` after a sketch is not that of `int[2]`, `T<a>[2]` or `delete[]`."""
    last = "".join(sketched[-1:])
    ends_template = last == ">" and "<" in sketched
    return not ends_template and last not in ("[0]", "{}", "delete", *BUILT_IN_TYPES)


@lru_cache(maxsize=4096)
def as_expression(text: str) -> Node | None:
    """Parse a text as one expression. tree-sitter also takes `a * b = c`, which is none."""
    node = node_in(_EXPRESSION_FRAME, text) if text else None
    assignments = (
        (n for n in descendants(node) if n.type == "assignment_expression") if node else ()
    )
    if any(inner != node and _is_operand_of_tighter(inner) for inner in assignments):
        return None
    # tree-sitter may read that as `a * (b = c)`, which was refused above, or as `(a * b) = c`.
    is_assignment = node and node.type == "assignment_expression"
    return None if node and is_assignment and node.children[0].type.startswith("binary") else node


def _is_operand_of_tighter(assignment: Node) -> bool:
    """Whether the parser has put an assignment under an operator that binds more tightly."""
    parent = assignment.parent.type if assignment.parent else ""
    is_as_loose = parent.startswith(("assignment", "comma", "conditional"))
    return bool(_OPERATION.fullmatch(parent)) and not is_as_loose


def has_outer_operator(sketched: str) -> bool:
    """Whether a sketch is an expression with an operator outside all brackets."""
    node = as_expression(sketched)
    # If the sketch does not parse, its signs alone must show that it has such an operator.
    return bool(_OPERATION.fullmatch(node.type)) if node else _may_be_expression(sketched)


def _may_be_expression(sketched: str) -> bool:
    """Whether a sketch that does not parse has an operator that no type or declaration has.

    In a sketch each value is `a`, and brackets are `(0)`, `[0]` or `{}`.
    """
    signs = sketched.split()
    # An expression ends with an operand, and code with a `;` or braces is not taken for one.
    if not signs or signs[-1] not in ("a", "(0)", "[0]") or not {";", "{}"}.isdisjoint(signs):
        return False
    if " , " in sketched and all(map(as_expression, sketched.split(" , "))):
        return True  # tree-sitter takes `(a = a, a)` for the start of a fold
    # Code that starts with a keyword, or an operator that needs a left operand, does not count.
    is_fragment = signs[0] in _BINARY - _UNARY_TOO or signs[0] in KEYWORDS
    return not is_fragment and not (_BINARY - _IN_TYPES | {"?"}).isdisjoint(signs)


def operator_before(before: Words, names: Names) -> str:
    """Give the operators that bind an operand from the left, with `a` for a value before them.

    `x * -` gives `a * -`, and a separator gives "". A cast is written `(int)`, and `!` stands for
    what takes only a tightly bound operand: `.*`, `->*`, `new`, `delete` and a fold's `...`.
    """
    signs: list[str] = []
    index = len(before) - 1
    while index >= 0:
        word = before[index]
        opening = matching_bracket(before, index) if word == ")" else None
        if word == "]" and before[max(0, index - 2) : index] == ["delete", "["]:
            index -= 1  # `delete[]` binds as `delete` does
        elif word in _BINARY or word in _PREFIX:
            signs.insert(0, "!" if word in (".*", "->*", "new", "delete") else word)
        elif opening is not None and _is_cast([*before, "a"], opening, index, names):
            signs.insert(0, "(int)")
            index = opening
        elif word == "...":  # a fold takes no operator
            return "!"
        else:
            # The `)` of `if (...)` and its like ends no operand.
            ends_condition = bool(opening) and before[(opening or 0) - 1] in _BEFORE_CONDITIONS
            # A `!` is never binary, so no operand is put before it.
            has_operand = _ends_operand(word) and not ends_condition and signs[:1] != ["!"]
            return " ".join(["a", *signs] if signs and has_operand else signs)
        index -= 1
    return " ".join(signs)


def operator_after(after: Words) -> str:
    """Give the operator that binds an operand from the right, with `a` for a value after it.

    `+ x` gives `+ a`, and no operator gives "". `. a` stands for all that binds as tightly as a
    postfix operator, and `= a` for every assignment.
    """
    first, second = (*after[:2], "", "")[:2]
    # A fold, as in `x + ...`, takes only a tightly bound operand too. `x, ...` is left free.
    if first in ("(", "[", ".", "->", "++", "--", "<<<", ".*", "->*") or "..." in (first, second):
        return "" if first == "," else ". a"
    if first == "?":
        return "? a : a"
    if first in ASSIGNMENTS:
        return "= a"
    # In `T*)` or `T& const` the sign belongs to a type. `x * *p` is still a product.
    ends_a_type = first in ("*", "&", "&&") and second in (")", ",", ">", ">>", "const")
    return f"{first} a" if first in _BINARY and not ends_a_type else ""


def has_bare_parameter(before: Words, code: Words, after: Words, names: Names) -> bool:
    """Whether `code` has a macro's parameter as a bare operand, as `x` is in `x * 2`.

    The operators of an argument would then land among those of the code.
    """
    padded = [*(before[-1:] or [""]), *code, *(after[:1] or [""])]
    if names.parameters:
        for index in outside_brackets(code):
            previous, word, following = padded[index : index + 3]
            is_part_of_name = previous in (".", "->", "::") or following in ("::", "(", "{", "<<<")
            # Next to a string or before a name, the parameter is no operand by itself.
            is_joined = '""' in (previous, following) or is_name(following)
            # If the parameter is all of the code, `is_one_operand` judges a `<` and `>` around it.
            is_template_argument = (
                previous in ("<", ",") and following in (">", ">>") and len(code) > 1
            )
            if word in names.parameters and not (
                is_part_of_name or is_joined or is_template_argument
            ):
                return True
    return False


def is_one_operand(before: Words, code: Words, after: Words, names: Names) -> bool:
    """Whether `code` stays whole between the tokens `before` and `after`, with no parentheses.

    It is parsed as a sketch, which keeps only its operators and writes each value as `a`.
    What is no expression, such as a type, counts as whole.
    """
    previous, following = "".join(before[-1:]), "".join(after[:1])
    # Parentheses cannot stand beside these.
    if previous in (".", "->", "::", "##") or following in ("::", "##"):
        return True
    sketched = sketch(code, names)
    node = as_expression(sketched)
    if not node and _may_be_expression(sketched):
        # It does not parse, so assume the worst: operators that bind most loosely.
        sketched = "a , a" if " , " in sketched else _LOOSEST
        node = as_expression(sketched)
    if not node:
        return True
    if node.type == "comma_expression":
        return not operator_before(before, names) and _may_hold_commas(before, after)
    # What could come apart: the code's own operators, and an argument put in for a parameter.
    sketches = [sketched] if has_outer_operator(sketched) else []
    if has_bare_parameter(before, code, after, names):
        sketches.append(_LOOSEST)
    if not sketches:
        return True
    # Among template arguments a bare `>` would end the list, and a whole argument is safe.
    if (template := _unclosed_angle(before)) is not None:
        if _has_bare_angle(node):
            return False
        is_alone = previous in ("<", ",") and following in (">", ">>", ",")
        if is_alone and _is_template(before, template, names):
            return True
    left, right = operator_before(before, names), operator_after(after)
    if previous == ":" and "?" in before and node.type == "assignment_expression":
        return False  # C has no `a ? b : c = d`
    return all(_parses_as_one(left, each, right) for each in sketches)


@lru_cache(maxsize=4096)
def _parses_as_one(left: str, sketched: str, right: str) -> bool:
    """Whether a sketch, such as `a + a`, parses as one node between the operators on its sides.

    `left` and `right` are sketches too, such as `a *`, or empty.
    """
    if _continues_chain(left, sketched):
        left = ""
    if not (left or right):
        return True
    node = node_in((f"{_EXPRESSION_FRAME[0]}{left} ", f" {right}{_EXPRESSION_FRAME[1]}"), sketched)
    if not node or not (parent := node.parent):
        return False
    # tree-sitter takes these as one operand, and the language does not: an assignment, a `?:`
    # before one, an operation before a postfix operator (but for `a++`), and a cast after `sizeof`.
    if node.type == "assignment_expression":
        return False
    if node.type == "conditional_expression" and right == "= a":
        return False
    if parent.type in _POSTFIX and node.start_byte == parent.start_byte:
        return node.type == "update_expression" and sketched.endswith(("++", "--"))
    return not (left.endswith("sizeof") and sketched.startswith("("))


def _continues_chain(left: str, sketched: str) -> bool:
    """Whether a sketch only goes on with the `&&` or `||` of `left`, as `a && a` does after `a &&`.

    For those two, the grouping does not matter.
    """
    node = as_expression(sketched)
    sign = node.child_by_field_name("operator") if node and node.type.startswith("binary") else None
    # For a binary operator, `left` is `a`, a space and the operator.
    return sign is not None and sign.type in LOGICAL and left == f"a {sign.type}"


def _may_hold_commas(before: Words, after: Words) -> bool:
    """Whether a comma expression can stand here: alone in parentheses, or as a statement."""
    previous, following = "".join(before[-1:]), "".join(after[:1])
    if previous == "(":
        callee = "".join(before[-2:-1])
        # In `f(here)`, `f<T>(here)`, `F{}(here)` and `int(here)` a comma would separate arguments.
        is_call = _ends_operand(callee) or callee in (">", ">>", "}", *BUILT_IN_TYPES)
        return following == ")" and not is_call
    return previous in ("", ";", "{", "}", ")", "else", "do") and following in ("", ";")


def _unclosed_angle(before: Words) -> int | None:
    """Find the `<` of the list of template arguments that a place may stand in."""
    depth, index = 0, len(before) - 1
    while index > 0 and before[index] not in (";", *OPENING_BRACKETS):
        word = before[index]
        if word in CLOSING_BRACKETS:
            index = matching_bracket(before, index) or 0
        elif word == "<" and not depth and _may_take_template_arguments(before[:index]):
            return index
        else:
            depth = max(0, depth + {">": 1, ">>": 2, "<": -1}.get(word, 0))
        index -= 1
    return None


def _may_take_template_arguments(code: Words) -> bool:
    """Whether code ends in a name, or in the captures of a lambda, which no operand precedes."""
    if code[-1] != "]":
        return code[-1].isidentifier()
    opening = matching_bracket(code, len(code) - 1)
    return not opening or not _ends_operand(code[opening - 1])


def _is_template(before: Words, opening: int, names: Names) -> bool:
    """Whether the `<` at an index opens template arguments, and is no comparison."""
    name = before[opening - 1]
    # A name that is a keyword, qualified or a known type is taken for a template.
    return name in KEYWORDS or "::" in before[opening - 2 : opening - 1] or names.is_type(name)


def _has_bare_angle(node: Node) -> bool:
    """Whether an expression has a `>` that would end a list of template arguments."""
    # Only operations are searched: a `>` inside brackets ends nothing.
    if not _OPERATION.fullmatch(node.type):
        return False
    return any(child.type[0] == ">" or _has_bare_angle(child) for child in node.children)
