"""The arithmetic types that a class converts to, and those that it can be made from."""

import re
from collections.abc import Iterator
from itertools import takewhile

from refactor.model.project import Project
from refactor.model.system_types import CUDA_FLOATS
from refactor.model.types import class_definitions
from refactor.syntax.cpp.declarations import class_head
from refactor.syntax.cpp.outline import outline

_ENDS_OF_A_TYPE = ("(", ")", ",", "=")
# The bits of precision, and whether it has a sign and a fraction.
_INTEGERS = {"char": 8, "short": 16, "int": 32, "long": 64, "long long": 64}
_ARITHMETIC = {
    **{name: (bits - 1, True, False) for name, bits in _INTEGERS.items()},
    **{f"unsigned {name}": (bits, False, False) for name, bits in _INTEGERS.items()},
    **{f"int{bits}_t": (bits - 1, True, False) for bits in _INTEGERS.values()},
    **{f"uint{bits}_t": (bits, False, False) for bits in _INTEGERS.values()},
    "signed char": (7, True, False),
    "unsigned": (32, False, False),
    "float": (24, True, True),
    "double": (53, True, True),
    "long double": (64, True, True),
}


def is_arithmetic(name: str) -> bool:
    return name in _ARITHMETIC


def holds_every_value(wide: str, narrow: str) -> bool:
    """Whether the arithmetic type `wide` can hold every value of `narrow`."""
    # Each type has (bits of precision, has a sign, has a fraction). `wide` may fall short in none.
    return all(a >= b for a, b in zip(_ARITHMETIC[wide], _ARITHMETIC[narrow], strict=True))


def converts_to(project: Project, name: str) -> list[str]:
    """List the arithmetic types that a type converts to.

    For a class, the conversion operators decide: its own, and those of its bases in the same file.
    """
    # CUDA's small floats, such as `__half`, are declared outside the project, and give a `float`.
    if is_arithmetic(name) or name in CUDA_FLOATS:
        return [name if is_arithmetic(name) else "float"]
    return _arithmetic_after(words_of_class_definition(project, name), ["operator"])


def constructible_from(project: Project, name: str) -> list[str]:
    """List the arithmetic types that a type has a constructor for.

    An arithmetic type is made from itself, and CUDA's small floats from `float` and `double`.
    """
    if is_arithmetic(name) or name in CUDA_FLOATS:
        return [name] if is_arithmetic(name) else ["float", "double"]
    class_name = name.partition("<")[0].rpartition("::")[2]
    return _arithmetic_after(words_of_class_definition(project, name), [class_name, "("])


def has_constexpr_conversions(project: Project, name: str) -> bool:
    """Whether a class has conversion operators or constructors, and all are `constexpr`."""
    class_name = name.partition("<")[0].rpartition("::")[2]
    members = re.split(r"[;{}]", " ".join(words_of_class_definition(project, name)))
    # The tokens are joined by spaces, so this finds `operator float` and `Half ( float`, but
    # neither `operator +` nor `Half ( )`.
    converting = [m for m in members if re.search(rf"\boperator \w|\b{class_name} \( [^)]", m)]
    return bool(converting) and all("constexpr" in member.split() for member in converting)


def words_of_class_definition(project: Project, name: str) -> list[str]:
    """Give the tokens of a class's first definition, and of its bases in the same file."""
    if definitions := class_definitions(project, name):
        found = definitions[0]
        # The words before the `{` name both the class and its bases.
        bases = set(takewhile(lambda word: word != "{", found.item.words))
        heads = ((class_head(item.tokens), item) for item in outline(found.source))
        return [w for head, item in heads if head and head.name[-1] in bases for w in item.words]
    return []


def _arithmetic_after(words: list[str], opening: list[str]) -> list[str]:
    """List the arithmetic types right after the words `opening`, as in `operator float`."""

    def types() -> Iterator[str]:
        for end in range(len(opening), len(words)):
            if words[end - len(opening) : end] == opening:
                following = (word for word in words[end:] if word not in ("const", "std", "::"))
                declared = list(takewhile(lambda word: word not in _ENDS_OF_A_TYPE, following))
                if "*" in declared or "[" in declared:
                    continue  # a pointer, as in `const char* text`
                # The longest name that fits wins. It has up to three words: `unsigned long long`.
                names = (" ".join(declared[:length]) for length in (3, 2, 1))
                yield next(filter(is_arithmetic, names), "")

    return list(dict.fromkeys(filter(None, types())))
