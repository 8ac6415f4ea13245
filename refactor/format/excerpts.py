"""Cuts a file down to what decides the layout of some of its lines."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from refactor.plan import OffsetMap
from refactor.syntax.preprocessor.conditions import nested
from refactor.syntax.preprocessor.directives import Directive, scan
from refactor.syntax.regions import Regions

# A piece ends with a line that ends a statement or opens a block, unless the statement goes on.
# `{x` is an `#if`, which is looked past.
_PIECE_END = re.compile(rb"[;{}][ \t\r]*+\n(?!\s*+(?:\{x\s++)*+(?:(?:else|while|catch)\b|[^\w}~]))")
_ALL_BUT_BRACKETS_AND_SEPARATORS = bytes(set(range(256)) - set(b"{}()[]:\0"))
_CONDITIONALS = {"if": b"{x", "el": b"}{x", "en": b"}x"}  # by the start of their keywords
_DEEPEST_MERGE = 16
_CLOSING = dict(zip(b"{([", b"})]", strict=True))


class Excerpt:
    """Some ranges of a file, joined. `edges` are where each starts and ends, in turn."""

    def __init__(self, file: bytes, edges: Sequence[int]) -> None:
        """Join some ranges of a file. `edges` are their offsets: start, end, start, end, ..."""
        starts, ends = edges[::2], edges[1::2]
        self.file = file
        self.text = b"".join(file[start:end] for start, end in zip(starts, ends, strict=True))
        left_out = zip([0, *ends], starts, strict=False)
        self.from_file = OffsetMap((start, end, 0) for start, end in left_out)
        self._to_file = self.from_file.inverse()
        self._seams = list(map(self.from_file, starts[1:]))  # where two ranges meet here

    def to_file(self, start: int, end: int) -> tuple[int, int] | None:
        """Turn a range of this excerpt into the same range of the whole file.

        Give None if it touches a place where something was left out.
        """
        touches_seam = bisect_left(self._seams, start) < bisect_right(self._seams, end)
        return None if touches_seam else (self._to_file(start), self._to_file(end))


class StatementMap:
    """A file as a row of pieces. One whose structure is in doubt is a single piece."""

    def __init__(self, text: bytes, *, is_whole: bool = False) -> None:
        """Cut a text into pieces, each up to a line that ends a statement or opens a block.

        It stays uncut with `is_whole`, or if its brackets do not match.
        """
        self._text = text
        self._bounds = [0, len(text)]
        # For each piece: its least and last depth in brackets, and whether a cut may start at it.
        self._pieces: list[tuple[int, int, bool]] = []
        if is_whole or b"\0" in text:  # `_split_at_statements` uses NUL as its separator
            return
        regions, directives = scan(text)
        code = _with_only_code_and_blocks(text, regions, directives)
        if not self._split_at_statements(bytearray(code)):
            self._split_at_statements(_with_branches_merged(code, directives))

    def _split_at_statements(self, code: bytearray) -> bool:
        """Cut blanked code into pieces at its statements' ends, and say whether that worked."""
        ends = [end for end in map(re.Match.end, _PIECE_END.finditer(code)) if end < len(code)]
        for end in ends:
            code[end - 1] = 0  # a NUL takes the newline's place, as the separator of pieces
        # There are no pieces if the brackets do not match.
        if pieces := _describe_pieces(code):
            self._bounds, self._pieces = [0, *ends, len(code)], pieces
        return bool(pieces)

    def piece_at(self, offset: int) -> int | None:
        """Give the index of the piece that holds an offset, or None if the text is uncut.

        A piece runs up to a line that ends a statement or opens a block.
        """
        return bisect_right(self._bounds, offset) - 1 if self._pieces else None

    def edges_around(self, stretches: Iterable[tuple[int, int]]) -> list[int]:
        """Give the start and end, in turn, of each range that clang-format needs for the stretches.

        Those hold the stretches' statements, their neighbours, what encloses them, and each comment
        such as `// clang-format off`.
        """
        kept = {0, len(self._pieces) - 1}  # an include guard is known by its place
        if self._pieces:
            for mention in re.finditer(b"clang-format", self._text):
                kept.add(bisect_right(self._bounds, mention.start()) - 1)
            for start, end in stretches:
                kept.update(self._with_neighbours(start, end, kept))
        inner = (self._bounds[index] for cut in self._omittable_runs(kept) for index in cut)
        edges = [0, *inner, len(self._text)]
        # Whether `> >` is closed up depends on how the rest of the file closes its templates.
        needs_whole_file = b"> >" in Excerpt(self._text, edges).text
        return [0, len(self._text)] if needs_whole_file else edges

    def _with_neighbours(self, start: int, end: int, kept: set[int]) -> range:
        """Give the indexes of the pieces that hold a range, and of one more on each side.

        Trailing comments are aligned across lines, so it goes on over pieces that may have a
        comment, up to a blank line or a piece that is already `kept`.
        """
        text, bounds, final = self._text, self._bounds, len(self._pieces) - 1
        # `bounds` has each piece's start. `bisect_right` - 1 holds `start`, so - 2 is before that.
        first, last = max(bisect_right(bounds, start) - 2, 0), min(bisect_left(bounds, end), final)

        def may_align(index: int) -> bool:
            # With the newline before it, so that a blank first line shows.
            piece = text[bounds[index] - 1 : bounds[index + 1]]
            return index not in kept and b"/" in piece and b"\n\n" not in piece

        # Both loops end within the file, as its first and last piece are always `kept`.
        while may_align(first):
            first -= 1
        while may_align(last):
            last += 1
        return range(first, last + 1)

    def _omittable_runs(self, kept: set[int]) -> Iterator[tuple[int, int]]:
        """Yield each run of pieces that an excerpt can leave out, as a start and a stop index.

        A piece is about one statement of the file. The first and the last are always in `kept`, so
        each scan ends. A run has no kept piece, stays inside its block, and ends at the depth where
        it began. It cannot start inside parentheses or at a label, which is what `may_start` says.
        """
        pieces, first = self._pieces, 1
        while first < len(pieces):
            _, depth, _ = pieces[first - 1]
            end = index = first
            while index not in kept:
                least_depth, last_depth, may_start = pieces[index]
                if least_depth < depth or (index == end and not may_start):
                    break
                index += 1
                end = index if last_depth == depth else end
            if end > first:
                yield first, end
            first = end + 1


def _with_only_code_and_blocks(
    text: bytes, regions: Regions, directives: list[Directive]
) -> bytearray:
    """Blank out all but code. Spell conditionals as blocks, and definitions as statements.

    Offsets stay the same. With `x` as a dummy word, `#if` becomes `{x`, `#else` becomes `}{x`, and
    a `#define` between statements becomes `x;`. `#endif` becomes `x}`, which ends a piece, or
    within a statement `}x`, which does not.
    """
    code = bytearray(text)
    for start, end in regions:
        code[start:end] = b" " * (end - start)
    position, is_between_statements = 0, True
    for start, end, keyword, _ in directives:
        if before := code[position:start].rstrip():
            is_between_statements = before[-1] in b";{}"
        # Two letters tell `if...`, `el...` and `endif` apart. Any other directive becomes blank.
        spelled = _CONDITIONALS.get(keyword[:2], b"").ljust(end - start)
        if keyword == "define" and is_between_statements:
            spelled = b"x".ljust(end - start - 1) + b";"
        elif keyword == "endif" and is_between_statements:
            spelled = b"x}".ljust(end - start)
        code[start:end], position = spelled, end
    return code


def _with_branches_merged(code: bytearray, directives: list[Directive]) -> bytearray:
    """Replace each conditional whose branches all leave the same brackets unmatched by just those.

    If both branches of an `#if` open a function's body, the `{` then counts only once. `x` is a
    dummy word, and blanks keep the offsets.
    """
    for directive, branches, depth in nested(directives):
        if directive.keyword == "endif" and 0 < depth <= _DEEPEST_MERGE:
            group = [*branches, directive]
            unmatched = {unmatched_brackets(code[a.end : b.start]) for a, b in pairwise(group)}
            if len(unmatched) == 1 and (brackets := unmatched.pop()):
                start, end = group[0].start, directive.end
                code[start:end] = (b"x" + brackets).ljust(end - start)
    return code


def unmatched_brackets(code: bytearray) -> bytes:
    """Give the brackets that are left once all pairs are taken out."""
    unmatched = bytearray()
    # Keep only `{}()[]`. The separators are `:` and NUL, so `:` is added to the bytes to delete.
    brackets = code.translate(None, _ALL_BUT_BRACKETS_AND_SEPARATORS + b":")
    for bracket in brackets:
        if unmatched and _CLOSING.get(unmatched[-1]) == bracket:
            unmatched.pop()
        else:
            unmatched.append(bracket)
    return bytes(unmatched)


def _describe_pieces(code: bytearray) -> list[tuple[int, int, bool]] | None:
    """Describe each NUL-separated piece of some code, or give None if the brackets do not match.

    A piece has its least depth in brackets, its depth at the end, and whether a cut may start at
    it. No cut starts in parentheses, or at a piece with a `:`, which may be a label.
    """
    # Only brackets, NULs and each `:` that is no part of a `::` are kept.
    signs = bytes(code.replace(b"::", b"").translate(None, _ALL_BUT_BRACKETS_AND_SEPARATORS))
    for pair in (b"()", b"[]", b"()", b"()"):  # drop most pairs before the slower loop
        signs = signs.replace(pair, b"")
    pieces, opened = [], bytearray()
    for piece in signs.split(b"\0"):
        least_depth, may_start = len(opened), b":" not in piece and not opened.strip(b"{")
        for bracket in piece.replace(b":", b""):
            if bracket in b"{([":
                opened.append(bracket)
            elif not opened or _CLOSING[opened.pop()] != bracket:
                return None
            elif len(opened) < least_depth:
                least_depth -= 1
        pieces.append((least_depth, len(opened), may_start))
    return None if opened else pieces
