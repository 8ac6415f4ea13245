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
    """Spell a launch as a call, and what `#` and `##` make as one name."""
    if b"<<<" in text:
        text = _LAUNCH.sub(rb"(  \1  )", text)
    return _OPERATOR.sub(lambda match: b"_" * len(match[0]), text) if b"#" in text else text


def statement_around(text: bytes, offset: int, limits: range, *, has_blocks: bool) -> Fragment:
    """Give the frame that parses, or else the first. Without `has_blocks`, it ends at a block."""
    start = start_of_statement(text, offset, limits.start)
    end, ending = end_and_closing(text, start, offset, limits.stop, has_blocks)
    fragments = _readings(parsable(text[start:end]), ending, start)
    first = next(fragments)
    return (
        first
        if not first.root.has_error
        else next((f for f in fragments if not f.root.has_error), first)
    )


def alone(text: bytes, start: int) -> Fragment:
    """Parse some text as an expression, whatever stands around it."""
    opening = b"int v = ("
    root = Tree(opening + parsable(text) + b");", (), 0).root
    return Fragment(root, start - len(opening), start, start + len(text))


def _readings(text: bytes, ending: bytes, start: int) -> Iterator[Fragment]:
    """Yield parses of a statement in each frame that it may belong in, the likeliest first.

    Each is tried as written, and with the macros that confuse a parser made harmless.
    """
    end = start + len(text)
    # By itself, `else f(a);` reads as a declaration.
    frames = (_AFTER_IF,) if _ELSE.match(text) else _FRAMES
    for opening, closing in frames:
        is_list = opening.startswith((b"enum", b"int"))
        for tamed in _with_macros_tamed(text):
            whole = opening + tamed + (b"" if is_list else ending) + closing
            for is_blanked in (False, True):
                tokens = list(code_tokens(whole)) if is_blanked else ()
                yield Fragment(Tree(whole, tokens, 0).root, start - len(opening), start, end)


def _with_macros_tamed(text: bytes) -> Iterator[bytes]:
    """A macro may need no `;`, and may take a type as an argument."""
    yield text
    closed = _MACRO_WITH_NO_END.sub(lambda match: match[0][:-1] + b";", text)
    named = _TYPE_ARGUMENT.sub(lambda match: b"_" * len(match[0]), closed)
    yield from (other for other in dict.fromkeys([closed, named]) if other != text)
