"""Cuts a file down to what decides the layout of some of its lines."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

from refactor.syntax.preprocessor.directives import Directive, scan
from refactor.syntax.regions import Regions

# A piece ends with a line that ends a statement or opens a block, unless the statement goes on.
# `{x` is an `#if`, which is looked past.
_PIECE_END = re.compile(rb"[;{}][ \t\r]*+\n(?!\s*+(?:\{x\s++)*+(?:(?:else|while|catch)\b|[^\w}~]))")
_NO_MARKS = bytes(set(range(256)) - set(b"{}()[]:\0"))
_CONDITIONALS = {"if": b"{x", "el": b"}{x", "en": b"}x"}  # by the start of their keywords
_DEEPEST_MERGE = 16
_CLOSING = dict(zip(b"{([", b"})]", strict=True))


class Excerpt:
    """`edges` are where each part starts and ends in the file, in turn."""

    def __init__(self, file: bytes, edges: Sequence[int]) -> None:
        parts = [file[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        self.file = file
        self.text = b"".join(parts)
        self._origins = edges[::2]
        self._starts = [0, *accumulate(map(len, parts[:-1]))]

    def from_file(self, offset: int) -> int:
        """Turn an offset in the whole file into the same place in this excerpt."""
        part = bisect_right(self._origins, offset) - 1
        return offset - self._origins[part] + self._starts[part]

    def to_file(self, start: int, end: int) -> tuple[int, int] | None:
        """Give None for a stretch that touches a place where something was left out."""
        part = bisect_right(self._starts, end) - 1
        shift = self._origins[part] - self._starts[part]
        return None if part and start <= self._starts[part] else (start + shift, end + shift)


class Outline:
    """A file as a row of pieces. One whose structure is in doubt is a single piece."""

    def __init__(self, text: bytes, *, is_whole: bool = False) -> None:
        self._text = text
        self._bounds = [0, len(text)]
        self._pieces: list[tuple[int, int, bool]] = []  # least and last depth; if a cut may start
        if is_whole or b"\0" in text:
            return
        regions, directives = scan(text)
        code = _skeleton(text, regions, directives)
        if not self._split(bytearray(code)):
            self._split(_with_branches_merged(code, directives))

    def _split(self, code: bytearray) -> bool:
        """Cut blanked code into pieces at its statements' ends, and say whether that worked."""
        ends = [end for end in map(re.Match.end, _PIECE_END.finditer(code)) if end < len(code)]
        for end in ends:
            code[end - 1] = 0
        if pieces := _pieces(code):
            self._bounds, self._pieces = [0, *ends, len(code)], pieces
        return bool(pieces)

    def piece_at(self, offset: int) -> int | None:
        return bisect_right(self._bounds, offset) - 1 if self._pieces else None

    def edges_around(self, stretches: Iterable[tuple[int, int]]) -> list[int]:
        """Keep the statements that hold the stretches, their neighbours, and what encloses them."""
        kept = {0, len(self._pieces) - 1}  # an include guard is known by its place
        if self._pieces:
            for switch in re.finditer(b"clang-format", self._text):
                kept.add(bisect_right(self._bounds, switch.start()) - 1)
        if self._pieces:
            for start, end in stretches:
                kept.update(self._with_neighbours(start, end, kept))
        inner = (self._bounds[index] for cut in self._cuts(kept) for index in cut)
        edges = [0, *inner, len(self._text)]
        # Whether `> >` is closed up depends on how the rest of the file closes its templates.
        is_steered = b"> >" in Excerpt(self._text, edges).text
        return [0, len(self._text)] if is_steered else edges

    def _with_neighbours(self, start: int, end: int, kept: set[int]) -> range:
        """Reach as far as a column of trailing comments may."""
        text, bounds, final = self._text, self._bounds, len(self._pieces) - 1
        first, last = max(bisect_right(bounds, start) - 2, 0), min(bisect_left(bounds, end), final)

        def may_align(index: int) -> bool:
            piece = text[bounds[index] - 1 : bounds[index + 1]]
            return index not in kept and b"/" in piece and b"\n\n" not in piece

        while may_align(first):
            first -= 1
        while may_align(last):
            last += 1
        return range(first, last + 1)

    def _cuts(self, kept: set[int]) -> Iterator[tuple[int, int]]:
        """Yield the runs of whole statements that hold no kept piece."""
        pieces, first = self._pieces, 1
        while first < len(pieces):
            depth, end, index = pieces[first - 1][1], first, first
            while index not in kept:
                least, last, may_start = pieces[index]
                if least < depth or (index == end and not may_start):
                    break
                index += 1
                end = index if last == depth else end
            if end > first:
                yield first, end
            first = end + 1


def _skeleton(text: bytes, regions: Regions, directives: list[Directive]) -> bytearray:
    """Blank out all but code. Spell conditionals as blocks, and definitions as statements."""
    code = bytearray(text)
    for start, end in regions:
        code[start:end] = b" " * (end - start)
    position, is_between_statements = 0, True
    for start, end, keyword, _ in directives:
        if before := code[position:start].rstrip():
            is_between_statements = before[-1] in b";{}"
        spelled = _CONDITIONALS.get(keyword[:2], b"").ljust(end - start)
        if keyword == "define" and is_between_statements:
            spelled = b"x".ljust(end - start - 1) + b";"
        elif keyword == "endif" and is_between_statements:
            spelled = b"x}".ljust(end - start)
        code[start:end], position = spelled, end
    return code


def _with_branches_merged(code: bytearray, directives: list[Directive]) -> bytearray:
    """Where all branches of a conditional leave the same brackets open, spell just those."""
    opened: list[list[Directive]] = []
    for directive in directives:
        kind = directive.keyword[:2]
        if kind == "if":
            opened.append([])
        if opened and kind in _CONDITIONALS:
            opened[-1].append(directive)
        group = opened.pop() if opened and kind == "en" else None
        if group and len(opened) < _DEEPEST_MERGE:
            left = {unmatched_brackets(code[a.end : b.start]) for a, b in pairwise(group)}
            if len(left) == 1 and (marks := left.pop()):
                start, end = group[0].start, directive.end
                code[start:end] = (b"x" + marks).ljust(end - start)
    return code


def unmatched_brackets(code: bytearray) -> bytes:
    """Give the brackets that are left once all pairs are taken out."""
    left = bytearray()
    for mark in code.translate(None, _NO_MARKS + b":"):
        if left and _CLOSING.get(left[-1]) == mark:
            left.pop()
        else:
            left.append(mark)
    return bytes(left)


def _pieces(code: bytearray) -> list[tuple[int, int, bool]] | None:
    """Give None if the brackets do not match. No cut starts in parentheses, or at a label."""
    marks = bytes(code.replace(b"::", b"").translate(None, _NO_MARKS))
    for pair in (b"()", b"[]", b"()", b"()"):  # most of them, at no cost
        marks = marks.replace(pair, b"")
    pieces, opened = [], bytearray()
    for piece in marks.split(b"\0"):
        least, may_start = len(opened), b":" not in piece and not opened.strip(b"{")
        for mark in piece.replace(b":", b""):
            if mark in b"{([":
                opened.append(mark)
            elif not opened or _CLOSING[opened.pop()] != mark:
                return None
            elif len(opened) < least:
                least -= 1
        pieces.append((least, len(opened), may_start))
    return None if opened else pieces
