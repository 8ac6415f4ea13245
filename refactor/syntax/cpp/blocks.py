"""The pairs of braces around a place, and what kind of scope each is."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import dropwhile, islice, takewhile

from refactor.syntax.cpp.neighbours import (
    body_start,
    closes_type,
    parentheses_at,
    tokens_before,
)
from refactor.syntax.cpp.operands import is_name
from refactor.syntax.preprocessor.conditions import CONTINUING, OPENING, nested
from refactor.syntax.preprocessor.directives import Directive
from refactor.syntax.regions import Context
from refactor.syntax.source import Source, per_source

_BRACE = re.compile(rb"[{}]")

LONGEST_HEAD = 150  # tokens

_AFTER_PARAMETERS = {"const", "volatile", "&", "&&", "noexcept", "override", "final"}
CLASS_KEYS = ("class", "struct", "union")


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
        return head_before(self.source, self.start)

    @cached_property
    def _class_key(self) -> int | None:
        """Give the index of `class`, `struct` or `union` in `head`, if this is that one's body.

        One inside `<...>` declares a template parameter, and does not count.
        """
        head = self.head
        keys = (n for n, word in enumerate(head) if word in CLASS_KEYS)
        key = next((n for n in keys if head[:n].count("<") <= head[:n].count(">")), None)
        if key is None:
            return None
        # A function may take or return a `struct`, or a variable of one have an initializer.
        is_in_signature = head[:key].count("(") > head[:key].count(")") or "->" in head[:key]
        # `struct A : decltype(b)` ends in a `)` as a function's head does, but is a class.
        has_bases = ":" in head[key:] and "=" not in head[key:]
        is_function_or_variable = self._is_function_or_value and not has_bases
        return None if is_in_signature or is_function_or_variable else key

    @property
    def _is_function_or_value(self) -> bool:
        """Whether the head ends in an `=`, or in parameters and what may follow those."""
        last = next(dropwhile(_AFTER_PARAMETERS.__contains__, reversed(self.head)), "")
        # A `->` starts a trailing return type, as in `auto f() -> int {`.
        return last in (")", "=") or "->" in self.head

    @cached_property
    def is_initializer(self) -> bool:
        """Whether the braces hold values, as in `a = {1}`, `int a[]{1}` or a row of those."""
        head = without_template_arguments(self.head)
        if not head or head[-1] == ",":
            return self.parent is not None and self.parent.is_initializer
        if head[-1] in ("=", "return"):
            return True
        # With no `=`, only a type and a name may come first. One word may be the macro of a loop.
        declared = list(takewhile(lambda word: word != "[", head))
        has_type = len(declared) > 1 or self._follows_body_of_type
        is_variable = has_type and bool(declared) and is_name(declared[-1])
        # A macro's call may precede an array. `a[0] = [&]` and `[[likely]]` end in a `]` too.
        is_array = head[-1] == "]" and head[-2:] != ["]", "]"] and "=" not in head
        is_statement = not is_array and not {"(", ":", "=", "else", "do"}.isdisjoint(head)
        return self.scope is Scope.LOCAL and is_variable and not is_statement

    @property
    def _follows_body_of_type(self) -> bool:
        """Whether the head follows the `}` of a class, as the `a` of `struct {...} a{1}` does."""
        previous = next(islice(tokens_before(self.source, self.start), len(self.head), None), None)
        return bool(previous and previous.text == "}" and closes_type(self.source, previous.start))

    @cached_property
    def scope(self) -> Scope:
        """Tell what kind of block this is, from the tokens before its `{`."""
        # `extern "C" {` counts as a namespace.
        if "namespace" in self.head or self.head[-2:-1] == ["extern"]:
            return Scope.NAMESPACE
        # A function or a variable with an initializer may have `enum` in its type.
        if "enum" in self.head and not self._is_function_or_value:
            return Scope.ENUM
        return Scope.LOCAL if self._class_key is None else Scope.CLASS

    @property
    def name(self) -> str:
        """The name of the namespace or class, or `A` for the body of `A::f()`, or else empty."""
        return "".join(self.path[-1:])

    @cached_property
    def path(self) -> list[str]:
        """The scopes that its head names: `a` and `b` for `namespace a::b` or for `a::b::f()`."""
        head = without_template_arguments(self.head)
        if self.scope is Scope.LOCAL:
            # The function's own name is the `operator`, or the word before the parameters.
            if "operator" in head:
                head = head[: head.index("operator") + 1]
            else:
                head = [
                    word for word in head[: head.index("(") if "(" in head else 0] if word != "~"
                ]
            return _last_qualified_name(head)[:-1]
        before_bases = list(takewhile(lambda word: word != ":", head))
        while before_bases and (not is_name(before_bases[-1]) or before_bases[-1] == "final"):
            before_bases.pop()
        return _last_qualified_name(before_bases)

    @property
    def bases(self) -> list[str]:
        """The names after the `:` of a class: its bases and their namespaces."""
        head = without_template_arguments(self.head)
        is_derived = self.scope is Scope.CLASS and ":" in head
        return list(filter(is_name, head[head.index(":") :])) if is_derived else []


def _last_qualified_name(head: list[str]) -> list[str]:
    """Give the parts of the name that some words end in: `a` and `f` for `int a::f`."""
    start = len(head) - 1
    while start >= 2 and head[start - 1] == "::":
        start -= 2
    return head[max(start, 0) :: 2]


def head_before(source: Source, offset: int) -> list[str]:
    """List the tokens of the declaration so far: back to the last `;`, brace or `public:`."""
    texts = (token.text for token in islice(tokens_before(source, offset), LONGEST_HEAD))
    found = list(takewhile(lambda word: word not in (";", "{", "}"), texts))[::-1]
    labels = [n for n, word in enumerate(found) if word in ("public", "protected", "private")]
    ends = [n + 2 for n in labels if found[n + 1 : n + 2] == [":"]]
    return found[max(ends, default=0) :]


def without_template_arguments(head: list[str]) -> list[str]:
    """Drop each `<...>` from some words."""
    kept, depth = [], 0
    for word in head:
        depth += word == "<"
        if not depth:
            kept.append(word)
        depth -= word == ">" and depth > 0
    return kept


@per_source
def _cached_blocks(_: Source) -> dict[Directive | None, tuple[list[int], list[Block | None]]]:
    """Give a file's cache of tables of blocks: one for each directive, and None's for code.

    A table has a sorted list of offsets, and the innermost block that is open after each.
    """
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
    """List the offsets of braces and branches, and the innermost block after each of them.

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
    if_of_branch: dict[int, int] = {}  # where each branch starts, and where its `#if` does
    for other, branches, _ in nested(() if directive else source.directives):
        if other.keyword in (*OPENING, *CONTINUING) and branches:
            events.append((other.start, other.keyword))
            if_of_branch[other.start] = branches[0].start
    block: Block | None = None
    innermost: dict[int, Block | None] = {}
    for offset, event in sorted(events):
        if event == "{":
            block = Block(source, offset, block, end)
        elif event == "}" and block:
            block.end, block = offset, block.parent
        elif event in CONTINUING:  # each branch may open the same brace
            block = innermost[if_of_branch[offset]]
        innermost[offset] = block
    return list(innermost), list(innermost.values())


def is_in_initializer(source: Source, offset: int) -> bool:
    """Whether a place is directly in the braces of `= {...}`, and in no parentheses there."""
    block = next(blocks_around(source, offset), None)
    if not block or block.head[-1:] != ["="]:
        return False
    return all(group.start < block.start for group in parentheses_at(source, offset).around(offset))
