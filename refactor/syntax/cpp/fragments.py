"""Parses the statement around a place, in any branch, in a macro's body or in a kernel launch.

Each text here keeps the file's offsets. A whole file would take too long, and often not parse.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from refactor.syntax.cpp.statement_bounds import end_and_closing, start_of_statement
from refactor.syntax.cpp.tree import Tree
from refactor.syntax.preprocessor.tokens import code_tokens

_LAUNCH = re.compile(rb"<<<([^;]*?)>>>(?=\s*\()")
_OPERATOR = re.compile(rb"(?<![,\s])\s*##\s*|##\s*|#\s*(?=\w)")
_GROUP = rb"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*\)"
_MACRO_WITH_NO_END = re.compile(rb"(?m)^[ \t]*[A-Z_][A-Z\d_]*(?:%s\s|\r?\n)(?=\s*[\w{])" % _GROUP)
_TYPE_ARGUMENT = re.compile(
    rb"(?<=[(,])\s*(?:(?:const|unsigned|long|short|char|int|bool|float|double|void)\b[\w\s:]*"
    rb"|[\w:]+\s*(?:<[\w\s:,*<>]*>|(?=[*&])))[\s*&]*(?=[,)])"
)
_ELSE = re.compile(rb"\s*else\b")
_AFTER_IF = (b"void f() { if (t); ", b" }")
_FRAMES = (
    (b"void f() { ", b" }"),
    (b"", b""),
    (b"struct S { ", b" };"),
    _AFTER_IF,
    (b"enum E { ", b" };"),
    (b"int list[] = { ", b" };"),
)


class Fragment(NamedTuple):
    """A piece of a file, parsed by itself."""

    root: Node
    shift: int  # from the tree's offsets to the file's
    start: int
    end: int


def parsable(text: bytes) -> bytes:
    """Respell what tree-sitter cannot parse, and keep all offsets.

    A kernel launch's `<<<...>>>` becomes a call's parentheses. `#` and `##` become underscores,
    which makes one name of them and their operands.
    """
    if b"<<<" in text:
        text = _LAUNCH.sub(rb"(  \1  )", text)
    return _OPERATOR.sub(lambda match: b"_" * len(match[0]), text) if b"#" in text else text


def statement_around(text: bytes, offset: int, limits: range, *, has_blocks: bool) -> Fragment:
    """Parse the statement at an offset, which is looked for within `limits`.

    Give the first attempt that has no syntax error, or else the very first. Without `has_blocks`,
    the statement ends where a block opens, so that of `if (a) { ... }` only `if (a)` is read.
    """
    start = start_of_statement(text, offset, limits.start)
    end, ending = end_and_closing(text, start, offset, limits.stop, has_blocks)
    fragments = _attempted_parses(parsable(text[start:end]), ending, start)
    first = next(fragments)
    return (
        first
        if not first.root.has_error
        else next((f for f in fragments if not f.root.has_error), first)
    )


def parse_alone(text: bytes, start: int) -> Fragment:
    """Parse a text as an expression, whatever stands around it. `start` is its file offset."""
    opening = b"int v = ("
    root = Tree(opening + parsable(text) + b");").root
    return Fragment(root, shift=start - len(opening), start=start, end=start + len(text))


def _attempted_parses(text: bytes, ending: bytes, start: int) -> Iterator[Fragment]:
    """Yield parses of a statement inside a function, a class and so on, the likeliest first.

    `ending` completes the statement, and `start` is its offset in the file. Each is tried as
    written, and with the macros that confuse a parser respelled or blanked.
    """
    end = start + len(text)
    # By itself, `else f(a);` reads as a declaration.
    frames = (_AFTER_IF,) if _ELSE.match(text) else _FRAMES
    for opening, closing in frames:
        # The items of `enum E {...}` or `int list[] = {...}` take no `;`.
        is_list = opening.startswith((b"enum", b"int"))
        for respelled in _with_macros_respelled(text):
            whole = opening + respelled + (b"" if is_list else ending) + closing
            for is_blanked in (False, True):
                # Given the tokens, `Tree` blanks annotations such as `__device__`.
                tokens = list(code_tokens(whole)) if is_blanked else ()
                root = Tree(whole, tokens).root
                yield Fragment(root, shift=start - len(opening), start=start, end=end)


def _with_macros_respelled(text: bytes) -> Iterator[bytes]:
    """Yield a text, and then versions of the same length in which its macro calls may parse.

    A macro that needs no `;` gets one. After that, each argument that is a type becomes a name.
    """
    yield text
    closed = _MACRO_WITH_NO_END.sub(lambda match: match[0][:-1] + b";", text)
    named = _TYPE_ARGUMENT.sub(lambda match: b"_" * len(match[0]), closed)
    yield from (other for other in dict.fromkeys([closed, named]) if other != text)
