"""Tells the exchanges that are right wherever they stand, as most are, so that they cost little."""

from refactor.rewrites.replacements.sides import DUMMY_PREFIX
from refactor.syntax.cpp.evaluation import evaluation_of
from refactor.syntax.cpp.operands import (
    ASSIGNMENTS,
    Names,
    Words,
    as_expression,
    has_outer_operator,
    sketch,
)
from refactor.syntax.cpp.type_shapes import has_abstract_declarator
from refactor.syntax.preprocessor.tokens import count_outer_commas

_ANY_NAMES = Names(lambda _: True)  # so that `(a)(b)` counts as a cast, which may come apart


def is_plain_exchange(old: Words, new: Words) -> bool:
    """Whether one text can stand for another anywhere, as `g(x, y)` can for `f(x, y)`.

    Both have dummy names for their placeholders. Neither may need parentheses, and each placeholder
    must be a whole argument that both evaluate alike.
    """
    if not all(map(_never_needs_parentheses, (old, new))) or count_outer_commas(
        new
    ) > count_outer_commas(old):
        return False
    if set(old) == {'""'}:
        return False  # some places take only a string literal
    if not {*ASSIGNMENTS, "++", "--"}.isdisjoint(new):
        return False  # it may write what an argument reads
    # Each placeholder maps to the `(` or `<` that it is an argument of, or to "" if it is no whole
    # argument or occurs twice.
    if _brackets_of_parts(old) != (brackets := _brackets_of_parts(new)) or "" in brackets.values():
        return False
    was, now = (evaluation_of(" ".join(code), frozenset(brackets)) for code in (old, new))
    return was == now


def _never_needs_parentheses(code: Words) -> bool:
    """Whether code is an expression with no operator outside its brackets, such as a call."""
    if code[:1] in (["{"], ["["]) or has_abstract_declarator(code):
        return False  # a block, a list, a lambda or a type cannot stand wherever a call can
    drawn = sketch(code, _ANY_NAMES)
    return bool(as_expression(drawn)) and not has_outer_operator(drawn)


def _brackets_of_parts(code: Words) -> dict[str, str]:
    """Map each placeholder's dummy name to the `(` or `<` whose argument it is.

    One that is not a whole argument, or that occurs twice, maps to "".
    """
    found: dict[str, str] = {}
    opened: list[str] = []
    for previous, word, following in zip(["", *code], code, [*code[1:], ""], strict=False):
        if word in ("(", "<"):
            opened.append(word)
        elif word in (")", ">") and opened:
            opened.pop()
        elif word.startswith(DUMMY_PREFIX):
            is_item = previous in ("(", "<", ",") and following in (")", ">", ",") and opened
            is_first = word not in found
            found[word] = opened[-1] if is_item and is_first else ""
    return found
