"""A symbol's name and parameters, as a demangler spells them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from refactor.syntax.preprocessor.tokens import Kind, Token, Tokens, code_tokens, encode, split_list

Words = tuple[str, ...]
# What demanglers add that a declaration need not have.
_DECORATION = re.compile(
    r"\[abi:\w+\]|\b(?:public|protected|private):|__declspec\(\w+\)|\b(?:__cxx11|__1)::"
    r"|\b(?:__cdecl|__stdcall|__thiscall|__fastcall|__vectorcall|__ptr64|class|struct|enum|union)\b"
)


class Symbol(NamedTuple):
    text: str
    scope: Words  # namespaces and classes
    name: str  # `operator<<` is one name, and so is `~T`
    arguments: list[Words] | None  # of a function template
    parameters: list[Words] | None  # None for a variable or a C function
    is_const: bool
    is_in_template: bool  # a member of a class template

    @property
    def full_name(self) -> str:
        return "::".join((*self.scope, self.name))


def read_symbol(text: str) -> Symbol | None:
    if re.match(r"(vtable|typeinfo|typeinfo name|VTT) for |.*`v[fb]table'", text):
        return None
    tokens = list(code_tokens(encode(_DECORATION.sub("", text).replace("__int64", "long long"))))
    end, parameters = len(tokens), None
    if closers := [index for index, token in enumerate(tokens) if token.text == ")"]:
        end = _opening(tokens, closers[-1])
        parameters = [_words(piece) for piece in split_parameters(tokens[end + 1 : closers[-1]])]
    is_const = bool(closers) and "const" in _words(tokens[closers[-1] :])
    arguments, signs = None, [n for n, token in enumerate(tokens[:end]) if token.text == "operator"]
    if end and tokens[end - 1].text == ">" and not (signs and end - signs[-1] < 4):
        end = _opening(tokens, end - 1)
        arguments = list(map(_words, (split_list(tokens, end) or ([], 0))[0]))
    start = signs[-1] if signs else end - 1 - (end > 1 and tokens[end - 2].text == "~")
    if start < 0 or (tokens[end - 1].kind is not Kind.WORD and not signs):
        return None
    name, is_in_template = "".join(_words(tokens[start:end])), False
    scope: list[str] = []
    while start > 1 and tokens[start - 1].text == "::":
        start -= 2
        if tokens[start].text == ">":
            start, is_in_template = _opening(tokens, start) - 1, True
        scope.insert(0, tokens[start].text)
    return Symbol(text, tuple(scope), name, arguments, parameters, is_const, is_in_template)


def split_parameters(tokens: Sequence[Token]) -> list[Tokens]:
    """Split a function's parameters, whose types may hold commas between `<` and `>`."""
    left, right = (Token(Kind.PUNCTUATION, sign, 0, 0) for sign in "<>")
    pieces, _ = split_list([left, *tokens, right], 0) or ([tuple(tokens)], 0)
    return [piece for piece in pieces if piece and _words(piece) != ("void",)]


def _words(tokens: Sequence[Token]) -> Words:
    return tuple(token.text for token in tokens)


def _opening(tokens: Sequence[Token], index: int) -> int:
    closer, depth = tokens[index].text, 0
    for at in range(index, -1, -1):
        depth += (tokens[at].text == closer) - (tokens[at].text == {")": "(", ">": "<"}[closer])
        if not depth:
            return at
    return 0
