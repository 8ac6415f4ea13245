"""The braces around a place, and the declarations of a name in one file."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import islice, takewhile
from typing import NamedTuple

from refactor.syntax.cpp.context import Position, Statement
from refactor.syntax.cpp.neighbours import (
    body_start,
    parentheses_at,
    text_after,
    tokens_after,
    tokens_before,
)
from refactor.syntax.cpp.operands import is_name
from refactor.syntax.preprocessor.conditions import CONTINUING, OPENING
from refactor.syntax.preprocessor.directives import Directive
from refactor.syntax.preprocessor.keywords import BUILT_IN_TYPES, KEYWORDS
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.regions import Context
from refactor.syntax.source import Source, per_source

_BRACE = re.compile(rb"[{}]")
_LONGEST_HEAD = 150  # tokens
_CLASS_KEYS = ("class", "struct", "union")
_BEFORE_TYPE_NAMES = (*_CLASS_KEYS, "enum", "using", "typename")
_BEFORE_OPERANDS = ("return", "else", "case", "throw", "sizeof", "new", "delete", "goto", "do")
_AFTER_DECLARED = frozenset([*"=;,([]{}):>", "final", "..."])


class Scope(Enum):
    """Where a name is declared."""

    NAMESPACE = auto()
    CLASS = auto()
    ENUM = auto()
    LOCAL = auto()  # a function's body, its parameters or those of a template


@dataclass
class Block:
    """A pair of braces."""

    source: Source
    start: int
    parent: "Block | None"
    end: int

    @cached_property
    def head(self) -> list[str]:
        """The tokens of the declaration or statement that lead up to the block's `{`."""
        return _head_before(self.source, self.start)

    @cached_property
    def _class_key(self) -> int | None:
        """Give the index of `class`, `struct` or `union` in `head`, if this is that one's body.

        One inside `<...>` declares a template parameter, and does not count.
        """
        head = self.head
        keys = (n for n, word in enumerate(head) if word in _CLASS_KEYS)
        key = next((n for n in keys if head[:n].count("<") <= head[:n].count(">")), None)
        if key is None:
            return None
        # A function may take or return a `struct`, or a variable of one have an initializer.
        is_in_signature = head[:key].count("(") > head[:key].count(")") or "->" in head[:key]
        return None if is_in_signature or head[-1] in (")", "const", "=") else key

    @cached_property
    def scope(self) -> Scope:
        """Tell what kind of block this is, from the tokens before its `{`."""
        # `extern "C" {` counts as a namespace.
        if "namespace" in self.head or self.head[-2:-1] == ["extern"]:
            return Scope.NAMESPACE
        # A function or a variable with an initializer may have `enum` in its type.
        if "enum" in self.head and self.head[-1] not in (")", "="):
            return Scope.ENUM
        return Scope.LOCAL if self._class_key is None else Scope.CLASS

    @property
    def name(self) -> str:
        """The name of the namespace or class, or `A` for the body of `A::f()`, or else empty."""
        head = _without_template_arguments(self.head)
        if self.scope is Scope.LOCAL:
            opening = head.index("(") if "(" in head else 0
            # The three tokens before the parameters, as `A`, `::` and `f`.
            qualified = [word for word in head[:opening] if word != "~"][-3:]
            return qualified[0] if qualified[1:2] == ["::"] else ""
        before_bases = takewhile(lambda word: word != ":", head)
        return next(
            (word for word in reversed([*before_bases]) if is_name(word) and word != "final"), ""
        )

    @property
    def bases(self) -> list[str]:
        """The names after the `:` of a class: its bases and their namespaces."""
        head = _without_template_arguments(self.head)
        is_derived = self.scope is Scope.CLASS and ":" in head
        return list(filter(is_name, head[head.index(":") :])) if is_derived else []


def _head_before(source: Source, offset: int) -> list[str]:
    """List the tokens of the declaration so far: back to the last `;`, brace or `public:`."""
    texts = (token.text for token in islice(tokens_before(source, offset), _LONGEST_HEAD))
    found = list(takewhile(lambda word: word not in (";", "{", "}"), texts))[::-1]
    labels = [n for n, word in enumerate(found) if word in ("public", "protected", "private")]
    ends = [n + 2 for n in labels if found[n + 1 : n + 2] == [":"]]
    return found[max(ends, default=0) :]


def _without_template_arguments(head: list[str]) -> list[str]:
    kept, depth = [], 0
    for word in head:
        depth += word == "<"
        if not depth:
            kept.append(word)
        depth -= word == ">" and depth > 0
    return kept


@per_source
def _cached_blocks(_: Source) -> dict[Directive | None, tuple[list[int], list[Block | None]]]:
    """Give a file's cache of tables of blocks: one for each directive, and None's for code."""
    return {}


def blocks_around(source: Source, offset: int) -> Iterator[Block]:
    """Yield the pairs of braces around an offset, the innermost first.

    Inside a directive, such as a macro's body, only the braces of that directive count.
    """
    tables, directive = _cached_blocks(source), source.directive_at(offset)
    if directive not in tables:
        tables[directive] = _read_blocks(source, directive)
    offsets, innermost = tables[directive]
    index = bisect_left(offsets, offset)
    block = innermost[index - 1] if index else None
    while block:
        yield block
        block = block.parent


def _read_blocks(
    source: Source, directive: Directive | None
) -> tuple[list[int], list[Block | None]]:
    """List the offsets of braces and directives, and the innermost block after each of them.

    With a `directive`, only its braces are read, and with None those of the code.
    """
    start, end = (
        (body_start(source, directive), directive.end) if directive else (0, len(source.data))
    )
    events = [
        (brace.start(), brace[0].decode())
        for brace in _BRACE.finditer(source.data, start, end)
        if source.region_at(brace.start()).context is Context.CODE
        and (directive or not source.directive_at(brace.start()))
    ]
    if not directive:
        events = sorted(events + [(d.start, d.keyword) for d in source.directives])
    block: Block | None = None
    at_conditionals: list[Block | None] = []
    innermost = []
    for offset, event in events:
        if event == "{":
            block = Block(source, offset, block, end)
        elif event == "}" and block:
            block.end, block = offset, block.parent
        elif event in OPENING:
            at_conditionals.append(block)
        elif event in CONTINUING and at_conditionals:  # each branch may open the same brace
            block = at_conditionals[-1]
        elif event == "endif" and at_conditionals:
            at_conditionals.pop()
        innermost.append(block)
    return [offset for offset, _ in events], innermost


class Declaration(NamedTuple):
    """A place that brings a name in."""

    source: Source
    start: int
    scope: Scope
    owner: str  # the namespace or the class
    is_type: bool
    reach: range  # where its own file sees it without a qualifier


def type_words(declaration: Declaration) -> list[str]:
    """Give the words of the type in a declaration, without its template arguments."""
    source, start = declaration.source, declaration.start
    before = _without_template_arguments(_head_before(source, start))
    if before[-1:] == ["using"]:
        # `using NAME = TYPE;`, of which the first two tokens read here are the name and the `=`.
        after = (token.text for token in tokens_after(source, start))
        return _without_template_arguments([*takewhile(lambda word: word != ";", after)][2:])
    is_parameter = before.count("(") > before.count(")")
    if is_parameter:
        return [*takewhile(lambda word: word not in ("(", ","), reversed(before))][::-1]
    # In `int a = 1, b` the type of `b` is all before the first name that is declared.
    first = list(takewhile(lambda word: word not in ("=", ",", "(", "["), before))
    return first if first == before else first[:-1]


@per_source
def _cached_declarations(_: Source) -> dict[str, list[Declaration]]:
    """Give a file's cache of the declarations of each name."""
    return {}


def declarations_of(source: Source, name: str) -> list[Declaration]:
    known = _cached_declarations(source)
    if name not in known:
        # The name as a whole word. It comes first in the pattern, which makes the search fast.
        pattern = rb"%s(?<!\w%s)\b" % ((re.escape(encode(name)),) * 2)
        found = (_declaration(source, *m.span()) for m in re.finditer(pattern, source.data))
        known[name] = list(filter(None, found))
    return known[name]


def _declaration(source: Source, start: int, end: int) -> Declaration | None:
    """If a name is declared here, say in which scope, and over which offsets it is visible."""
    if source.region_at(start).context is not Context.CODE or not _declares(source, start, end):
        return None
    directive = source.directive_at(start)
    block = next(blocks_around(source, start), None)
    if directive and not block:
        return None  # only a use of the macro has a scope
    before = _head_before(source, start)
    is_type = "typedef" in before or "".join(before[-1:]) in _BEFORE_TYPE_NAMES
    # The parentheses of `(*name)` are no list of parameters, so they are skipped.
    groups = list(parentheses_at(source, start).around(start))[before[-2:] == ["(", "*"] :]
    is_parameter = any(not block or group.start > block.start for group in groups)
    if "typedef" in before:
        # Its own name may stand in parentheses too, but then `(` or `[` follows them, as in
        # `typedef void (&name)(int parameter);`.
        lists = (group for group in groups if not block or group.start > block.start)
        is_parameter = any(text_after(source, group.end) not in ("(", "[") for group in lists)
        is_type = not is_parameter
    is_of_template = before[:1] == ["template"] and before.count("<") > before.count(">")
    if is_parameter or is_of_template:
        reach = range(start, _end_of_parameters_scope(source, end))
        return Declaration(source, start, scope=Scope.LOCAL, owner="", is_type=is_type, reach=reach)
    # An enumerator belongs to the scope around its enum.
    if block and block.scope is Scope.ENUM:
        if not {*_CLASS_KEYS}.isdisjoint(block.head):
            return None  # an enumerator of an `enum class` always needs its qualifier
        block = block.parent
    if not block:
        return Declaration(
            source,
            start,
            scope=Scope.NAMESPACE,
            owner="",
            is_type=is_type,
            reach=range(len(source.data)),
        )
    # A member is visible in all of its class, and any other name from its declaration on.
    reach = range(block.start if block.scope is Scope.CLASS else start, block.end)
    return Declaration(source, start, block.scope, owner=block.name, is_type=is_type, reach=reach)


def is_in_initializer(source: Source, offset: int) -> bool:
    """Whether a place is directly in the braces of `= {...}`, and in no parentheses there."""
    block = next(blocks_around(source, offset), None)
    if not block or block.head[-1:] != ["="]:
        return False
    return all(group.start < block.start for group in parentheses_at(source, offset).around(offset))


def _declares(source: Source, start: int, end: int) -> bool:
    """Whether a name is being declared here.

    Its neighbours decide if they can, and else a parse.
    """
    following = text_after(source, end)
    before = [token.text for token in islice(tokens_before(source, start), 3)]
    previous = "".join(before[:1])
    if following not in _AFTER_DECLARED or previous in _BEFORE_OPERANDS:
        return False
    # A qualified name is declared only by `using a::name;`.
    if previous == "::":
        statement = _head_before(source, start)
        return statement[:1] == ["using"] and {"=", "namespace"}.isdisjoint(statement)
    if before[:2] == ["*", "("] and not BUILT_IN_TYPES.isdisjoint(before[2:]):
        return True  # `int (*rows)[2]` reads as a cast too
    if previous in _BEFORE_TYPE_NAMES:
        return True
    if previous in ("{", ","):
        block = next(blocks_around(source, start), None)
        if block and block.scope is Scope.ENUM:
            return True
        if is_in_initializer(source, start):
            return False
    # In square brackets: `auto [name, b]` and a lambda's `[name = 1]` declare it.
    if previous in ("[", ",") and following in (",", "]", "="):
        statement = _head_before(source, start)
        opening = max((n for n, word in enumerate(statement) if word == "["), default=None)
        if opening is not None and "]" not in statement[opening:]:
            is_binding = "auto" in statement[max(0, opening - 2) : opening]
            return is_binding or following == "="
    # `typedef struct {...} name;`
    if previous == "}":
        return following in ";,=[" and "typedef" in _head_of_closed_block(source, start)
    may_follow_type = previous.isidentifier() or previous in ("*", "&", "&&", ">", ",")
    if not may_follow_type or (previous in KEYWORDS and following == "]"):
        return False
    return Statement.around(source, start, end).position is Position.DECLARED


def _head_of_closed_block(source: Source, offset: int) -> list[str]:
    """Give the tokens before the `{` of the block that closes right before an offset."""
    brace = next(tokens_before(source, offset))
    return next((block.head for block in blocks_around(source, brace.start)), [])


def _end_of_parameters_scope(source: Source, offset: int) -> int:
    """Find the end of the body, or the `;`, that follows the list of parameters at an offset.

    Give the offset itself if neither comes soon.
    """
    depth = 0  # it falls below 0 where the list closes
    for token in islice(tokens_after(source, offset), 10 * _LONGEST_HEAD):
        depth += (token.text == "(") - (token.text == ")")
        if token.text == "{" and depth <= 0:
            body = next(blocks_around(source, token.end), None)
            # In `A() : x{1}, y{2} {}` a `,` or a `{` follows the braces that are not the body.
            if body and text_after(source, body.end + 1) not in (",", "{"):
                return body.end
        elif token.text == ";" and not any(parentheses_at(source, token.start).around(token.start)):
            return token.end  # a `;` in parentheses, as those of a `for`, ends nothing
    return offset
