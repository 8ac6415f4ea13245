"""How a type is built from its words, which decides what may stand beside it."""

from collections.abc import Callable
from enum import Enum, auto
from itertools import pairwise

from refactor.syntax.cpp.brackets import outside_brackets
from refactor.syntax.cpp.operands import Words
from refactor.syntax.preprocessor.keywords import BUILT_IN_TYPES, KEYWORDS

_WITH_OPERAND = ("decltype", "typeof", "__typeof__", "_Atomic", "__attribute__", "alignas")
_NO_TYPES = KEYWORDS - BUILT_IN_TYPES | {"_Alignof", "__alignof", "__alignof__"}


class TypeShape(Enum):
    """What a type's spelling has besides a name."""

    NAME = auto()  # `int`, `a::B<C*>`, `typename T::U` or `decltype(x)`
    SPECIFIERS = auto()  # `unsigned long`, `const T`
    POINTER = auto()  # `int*`, or a reference
    AROUND_NAME = auto()  # `int[3]`, `void (*)(int)`: a declared name would stand inside it


def shape_of(code: Words, is_macro: Callable[[str], bool]) -> TypeShape:
    """Say how a type is spelled, going by its words outside all template arguments."""
    outer: list[str] = []
    depth = 0
    for word in (code[index] for index in outside_brackets(code)):
        if word in ("<", ">", ">>"):
            depth += word.count("<") - word.count(">")
        elif word == "(" and outer and (outer[-1] in _WITH_OPERAND or is_macro(outer[-1])):
            continue  # `decltype(x)` and `VECTOR(int)` are no function types
        elif not depth and word not in (")", "typename", "template"):
            outer.append(word)
    if "(" in outer or "[" in outer:
        return TypeShape.AROUND_NAME
    if {"*", "&", "&&"}.intersection(outer):
        return TypeShape.POINTER
    names = [word for word in outer if word != "::"]
    # A leading `::` joins nothing, and nor does that of `const ::A`.
    joints = sum(
        following == "::" and (word not in KEYWORDS or word in _WITH_OPERAND)
        for word, following in pairwise(outer)
    )
    return TypeShape.NAME if len(names) <= joints + 1 else TypeShape.SPECIFIERS


def has_abstract_declarator(code: Words) -> bool:
    """Whether a type has parentheses after it that no call could: `int (*)(A)`, or `void(int)`."""
    depth = 0
    for index in outside_brackets(code):
        word = code[index]
        if word in ("<", ">", ">>"):
            depth += word.count("<") - word.count(">")
        elif word in ("(", "[") and not depth:
            is_after_type = index > 0 and code[index - 1] not in _NO_TYPES
            first, second = (*code[index + 1 : index + 3], "", "")[:2]
            is_abstract = first in ("*", "&", *BUILT_IN_TYPES) and second in (")", ",")
            return word == "(" and is_after_type and is_abstract
    return False
