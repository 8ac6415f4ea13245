"""A symbol's name and parameters, as a demangler spells them."""

import re
from typing import NamedTuple

from refactor.syntax.cpp.brackets import matching_bracket
from refactor.syntax.cpp.signatures import Words, read_signature, words
from refactor.syntax.preprocessor.tokens import Tokens, code_tokens, encode

# What demanglers and compilers add that a declaration need not have.
_DECORATION = re.compile(
    r"\[abi:\w+\]|\b(?:public|protected|private):|__declspec\(\w+\)|\b(?:__cxx11|__1)::"
    r"|\b(?:__cdecl|__stdcall|__thiscall|__fastcall|__vectorcall|__ptr64|class|struct|enum|union)\b"
    r"|\b__device_stub__|(?:\(anonymous namespace\)|\{anonymous\}|`anonymous.namespace')::"
)
# How demanglers and compilers spell an anonymous namespace, a lambda or a class with no name.
_UNNAMED = re.compile(
    r"anonymous.namespace|\{anonymous\}|[{']lambda\d*'?\(|<lambda(?:\(|_[0-9a-f]+>)|[{<']unnamed"
)
_OF_A_CLASS = re.compile(
    r"(?:vtable|typeinfo|typeinfo name|VTT) for (.*)|(?:const )?(.*)::`v[fb]table'"
)


class Symbol(NamedTuple):
    """A demangled name from a linker's log, in its parts."""

    text: str
    scope: Words  # namespaces and classes
    name: str  # `operator<<` is one name, and so is `~T`
    path_arguments: tuple[tuple[Words, ...] | None, ...]  # of each of the two above
    parameters: list[Words] | None  # None for a variable or a C function
    is_const: bool
    result: Words  # only a function template has it in its name

    @property
    def names(self) -> Words:
        return (*self.scope, self.name)

    @property
    def full_name(self) -> str:
        return "::".join(self.names)

    @property
    def arguments(self) -> tuple[Words, ...] | None:
        """The template arguments of the symbol's own name, or None if it has none."""
        return self.path_arguments[-1]

    @property
    def is_in_template(self) -> bool:
        """Whether it is a member of a class template: one of its scopes has template arguments."""
        return any(arguments is not None for arguments in self.path_arguments[:-1])

    @property
    def template(self) -> str | None:
        """The name of the outermost template that it is a specialization of."""
        parts = zip(self.names, self.path_arguments, strict=True)
        return next((name for name, arguments in parts if arguments is not None), None)


def without_compiler_keywords(text: str) -> str:
    """Remove what a compiler adds to a name, such as `__cdecl`, and spell `__int64` as C++ does."""
    return _DECORATION.sub("", text).replace("__int64", "long long")


def names_a_private_type(text: str) -> bool:
    """Whether a symbol holds a type that only one unit can name, such as that of a lambda."""
    return bool(_UNNAMED.search(text))


def class_of_vtable(text: str) -> str | None:
    """If a symbol is a vtable or its like, name its class."""
    match = _OF_A_CLASS.match(text)
    # The groups are for `vtable for A` and its like, and for MSVC's spelling.
    return match[1] or match[2] if match else None


def _template_argument(tokens: Tokens) -> Words:
    """Give the words of a template argument in a symbol.

    A demangler writes a function there as `&(f(int))`, of which only the name `f` is kept.
    """
    function = read_signature(tokens[2:-1]) if words(tokens[:2]) == ("&", "(") else None
    if not function or function.parameters is None:
        return words(tokens)
    # The name runs from past the `&(` and the result's type to the `(` of the parameters.
    inside = words(tokens[:-1])
    opening = matching_bracket(inside, len(inside) - 1 - inside[::-1].index(")"))
    return words(tokens[2 + len(function.head) : opening])


def read_symbol(text: str) -> Symbol | None:
    """Read a demangled function or variable. A vtable, or text that is neither, gives None."""
    plain = without_compiler_keywords(re.sub(r"^(?:non-)?virtual thunk to ", "", text))
    if class_of_vtable(text) or not (read := read_signature(list(code_tokens(encode(plain))))):
        return None
    arguments = [
        None if p.arguments is None else tuple(map(_template_argument, p.arguments))
        for p in read.path
    ]
    # A constructor or a destructor has the name of its class.
    if read.names[-2:-1] == (read.names[-1].lstrip("~"),) and arguments[-1] == arguments[-2]:
        arguments[-1] = None  # MSVC repeats the class's arguments, as in `A<int>::A<int>`
    return Symbol(
        text,
        scope=read.names[:-1],
        name=read.names[-1],
        path_arguments=tuple(arguments),
        parameters=None if read.parameters is None else list(map(words, read.parameters)),
        is_const=read.is_const,
        result=words(read.head),
    )
