"""Parses the statement around a place, in any branch, in a macro's body or in a kernel launch.

Each text here keeps the file's offsets. A whole file would take too long, and often not parse.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from refactor.syntax.cpp.neighbours import body_start
from refactor.syntax.cpp.tree import Tree
from refactor.syntax.preprocessor.tokens import code_tokens
from refactor.syntax.source import Source

_LONGEST_WAY_BACK = 20_000  # bytes
_MARK = re.compile(rb"[][(){};]")
_LAUNCH = re.compile(rb"<<<([^;]*?)>>>(?=\s*\()")
_OPERATOR = re.compile(rb"(?<![,\s])\s*##\s*|##\s*|#\s*(?=\w)")
_GOES_ON = re.compile(rb"\s*(?:else|catch|(while))\b")
_DO = re.compile(rb"\bdo\b")
_AFTER_INITIALIZER = re.compile(rb"\s*[],).+\-/?<>=|^%]")
_BEFORE_INITIALIZER = re.compile(rb"(?:[=,(]\s*|\breturn\s*|[\w>])\Z")
_GROUP = rb"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*\)"
_MACRO_WITH_NO_END = re.compile(rb"(?m)^[ \t]*[A-Z_][A-Z\d_]*(?:%s\s|\r?\n)(?=\s*[\w{])" % _GROUP)
_TYPE_ARGUMENT = re.compile(
    rb"(?<=[(,])\s*(?:(?:const|unsigned|long|short|char|int|bool|float|double|void)\b[\w\s:]*"
    rb"|[\w:]+\s*(?:<[\w\s:,*<>]*>|(?=[*&])))[\s*&]*(?=[,)])"
)
_DEFINEDNESS = re.compile(rb"\bdefined(?:\s*\(\s*\w+\s*\)|\s+\w+)")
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


def plain_text(source: Source, *, keeps_conditions: bool = False) -> bytes:
    """Blank comments, the insides of literals, and all of a directive but a macro's body."""
    text = bytearray(source.data)
    for start, end in source.comments_and_literals:
        if text[start] == ord("/") or end - start < 2:
            text[start:end] = b" " * (end - start)
        else:
            text[start:end] = b'"%s"' % (b" " * (end - start - 2))
            if text[start - 1] == ord("R"):
                text[start - 1] = ord(" ")
    for directive in source.directives:
        start, end, keyword, _ = directive
        is_kept = keyword == "define" or (keeps_conditions and keyword in ("if", "elif"))
        body = body_start(source, directive) if is_kept else end
        text[start:body] = b" " * (body - start)
        if keyword != "define":
            for test in _DEFINEDNESS.finditer(text[body:end]):
                text[body + test.start() : body + test.end()] = b"1".ljust(len(test[0]))
    return bytes(text).replace(b"\\\n", b" \n").replace(b"\\\r\n", b" \r\n")


def without_directives(source: Source, data: bytes) -> bytes:
    text = bytearray(data)
    for start, end, _, _ in source.directives:
        text[start:end] = b" " * (end - start)
    return bytes(text)


def parsable(text: bytes) -> bytes:
    """Spell a launch as a call, and what `#` and `##` make as one name."""
    if b"<<<" in text:
        text = _LAUNCH.sub(rb"(  \1  )", text)
    return _OPERATOR.sub(lambda match: b"_" * len(match[0]), text) if b"#" in text else text


def statement_around(text: bytes, offset: int, limits: range, *, has_blocks: bool) -> Fragment:
    """Give the frame that parses, or else the first. Without `has_blocks`, it ends at a block."""
    start = _start(text, offset, max(limits.start, offset - _LONGEST_WAY_BACK))
    end, ending = _end(text, start, offset, limits.stop, has_blocks)
    fragments = _readings(parsable(text[start:end]), ending, start)
    first = next(fragments)
    return (
        first
        if not first.root.has_error
        else next((f for f in fragments if not f.root.has_error), first)
    )


def end_of_statement(text: bytes, offset: int) -> int:
    """Or of the brackets around the place, if they close first."""
    return _end(text, offset, offset, len(text), has_blocks=True)[0]


def alone(text: bytes, start: int) -> Fragment:
    """Parse some text as an expression, whatever stands around it."""
    opening = b"int v = ("
    root = Tree(opening + parsable(text) + b");", (), 0).root
    return Fragment(root, start - len(opening), start, start + len(text))


def _readings(text: bytes, ending: bytes, start: int) -> Iterator[Fragment]:
    end = start + len(text)
    # By itself, `else f(a);` reads as a declaration.
    for opening, closing in [_AFTER_IF] if _ELSE.match(text) else _FRAMES:
        for own in _with_macros_tamed(text):
            for is_blanked in (False, True):
                whole = (
                    opening
                    + own
                    + (b"" if opening.startswith((b"enum", b"int")) else ending)
                    + closing
                )
                tokens = list(code_tokens(whole)) if is_blanked else ()
                yield Fragment(Tree(whole, tokens, 0).root, start - len(opening), start, end)


def _with_macros_tamed(text: bytes) -> Iterator[bytes]:
    """A macro may need no `;`, and may take a type as an argument."""
    yield text
    closed = _MACRO_WITH_NO_END.sub(lambda match: match[0][:-1] + b";", text)
    named = _TYPE_ARGUMENT.sub(lambda match: b"_" * len(match[0]), closed)
    yield from (other for other in dict.fromkeys([closed, named]) if other != text)


def _start(text: bytes, offset: int, limit: int) -> int:
    depth, high = 0, offset
    while high > limit:
        low = max(limit, high - 200)
        for mark in reversed(list(_MARK.finditer(text, low, high))):
            sign, at = mark[0], mark.start()
            if sign in b")]" or (
                sign == b"}" and (depth or _AFTER_INITIALIZER.match(text, at + 1))
            ):
                depth += 1
            elif sign in b"([" or (sign == b"{" and depth):
                depth = max(0, depth - 1)
            elif not depth and not (sign == b"{" and _opens_initializer(text, at)):
                return at + 1
        high = low
    return limit


def _opens_initializer(text: bytes, brace: int) -> bool:
    before = text[max(0, brace - 40) : brace]
    return bool(_BEFORE_INITIALIZER.search(before)) and not before.endswith(
        (b"else", b"do", b"try")
    )


def _end(text: bytes, start: int, offset: int, limit: int, has_blocks: bool) -> tuple[int, bytes]:
    """Give the end, and what must be added there."""
    depth, is_block = 0, False
    for mark in _MARK.finditer(text, start, limit):
        sign, end = mark[0], mark.end()
        if sign == b"{" and not depth:
            is_block = end > offset and not _opens_initializer(text, end - 1)
            if is_block and not has_blocks:
                return end - 1, b"{};"
        depth += (sign in b"([{") - (sign in b")]}")
        if depth < 0:
            return end - 1, b";"
        is_last = not depth and end > offset and (sign == b";" or (sign == b"}" and is_block))
        goes_on = _GOES_ON.match(text, end, limit) if is_last else None
        if is_last and not (goes_on and (not goes_on[1] or _DO.search(text, start, end))):
            return end, b";"
    return limit, b";"
