"""Spares clang-format the pass over a whole file that it makes for each `#else`.

A branch of whole statements is shown as a conditional of its own, so that no `#else` is left. Each
directive keeps its width and its depth, and so its layout.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise

from refactor.format.clang_format import LayoutEdit
from refactor.format.excerpts import unmatched_brackets
from refactor.plan import Lines
from refactor.syntax.preprocessor.conditions import Conditional, Unbalanced, conditionals
from refactor.syntax.preprocessor.directives import Directive, scan

_ENDIF_LINE = b"#endif\n"
_AS_OPENING = {b"else": b"if 1", b"elif ": b"if !!"}
_ENDS_A_STATEMENT = re.compile(rb"(?:\A|[;{}:]|\n[A-Z_]+)\Z")
_CONTINUES_A_STATEMENT = re.compile(rb"\s*(?:(?:else|while|catch)\b|[^\s\w}~])")
_FEWEST_ELSES = 2  # one more pass costs less than this does


class WithoutElses:
    """Code with no `#else`, which is quicker to format, and the way back to the real code."""

    def __init__(self, text: bytes) -> None:
        """Respell each separable `#else` or `#elif` as an `#if`, and add an `#endif` above it."""
        lines, shown = Lines(text), bytearray(text)
        starts, self._respelled = list[int](), set[int]()
        for start, _, keyword, rest in sorted(_separable_else_directives(text)):
            at = rest - len(keyword)
            old = next(old for old in _AS_OPENING if text.startswith(old, at))
            shown[at : at + len(old)] = _AS_OPENING[old]
            # These offsets lie inside the altered keyword, where no edit can be taken over.
            self._respelled.update(range(at + 1, at + len(old)))
            starts.append(lines.starts[lines.at(start)])
        self.text = _ENDIF_LINE.join(shown[a:b] for a, b in pairwise([0, *starts, len(text)]))
        self._lines_with_added_endif = [
            lines.at(start) for start in starts
        ]  # those with an `#endif` added above
        # Where each added `#endif` starts in the new text.
        self._offsets_of_added_endifs = [
            start + number * len(_ENDIF_LINE) for number, start in enumerate(starts)
        ]

    def line_ranges(self, ranges: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
        """Turn (first, last) lines of the real text into ranges of the altered one.

        A range is split at each added `#endif`, so that it leaves that line out.
        """
        for first, last in ranges:
            added = bisect_right(
                self._lines_with_added_endif, first
            )  # how many `#endif`s were added above `first`
            for line in self._lines_with_added_endif[
                added : bisect_right(self._lines_with_added_endif, last)
            ]:
                yield first + added, line - 1 + added
                first, added = line, added + 1
            yield first + added, last + added

    def restored(self, edits: Iterable[LayoutEdit]) -> Iterator[LayoutEdit]:
        """Map clang-format's edits back to the real text, except those in altered directives."""
        for start, end, text in edits:
            # The number of `#endif` lines that were added before this edit.
            added = bisect_left(self._offsets_of_added_endifs, start)
            shift = added * len(_ENDIF_LINE)
            is_in_added = added and start < self._offsets_of_added_endifs[added - 1] + len(
                _ENDIF_LINE
            )
            if not is_in_added and self._respelled.isdisjoint(
                range(start - shift, end - shift + 1)
            ):
                yield start - shift, end - shift, text


def _separable_else_directives(text: bytes) -> Iterator[Directive]:
    """Yield each `#else` and `#elif` that may be shown to clang-format as an `#if` of its own."""
    if len(re.findall(rb"#\s*el", text)) < _FEWEST_ELSES:
        return  # each costs clang-format a pass, but so few cost less than this would
    regions, directives = scan(text)
    code = bytearray(text)
    for start, end in (*regions, *((d.start, d.end) for d in directives)):
        code[start:end] = b" " * (end - start)
    try:
        groups = conditionals(directives)
    except Unbalanced:
        return
    for group in groups:
        first, *later = group.branches
        # An `#else` is how clang-format tells a default from an include guard.
        may_be_guard = first == directives[0] and first.keyword == "ifndef"
        # Only `else` and `elif ` have an `if` form of the same width, which `elifdef` lacks. `rest`
        # is the offset just past the keyword.
        can_be_respelled = all(
            text.startswith(tuple(_AS_OPENING), d.rest - len(d.keyword)) for d in later
        )
        if later and can_be_respelled and not may_be_guard and _has_whole_statements(code, group):
            yield from later


def _has_whole_statements(code: bytearray, group: Conditional) -> bool:
    """Whether a conditional stands between statements, and each branch holds only whole ones.

    `code` has its comments, literals and directives blanked.
    """
    bodies = [
        code[a.end : body.start].rstrip() for a, body in pairwise([*group.branches, group.end])
    ]
    if not any(bodies):
        return True
    start = group.branches[0].start
    # Only the last token matters, so the search is kept short.
    before = code[max(0, start - 4000) : start].rstrip()[-80:]
    if not _ENDS_A_STATEMENT.search(before) or _CONTINUES_A_STATEMENT.match(code, group.end.end):
        return False
    return all(
        not body
        or (
            body[-1] in b";}"
            and not unmatched_brackets(body)
            and not _CONTINUES_A_STATEMENT.match(body)
        )
        for body in bodies
    )
