"""Asks clang-format what it would do to some lines, of one file or of several in one call."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path

from refactor.format.branches import WithoutElses
from refactor.format.clang_format import ClangFormat, FormatterFailed, LayoutEdit
from refactor.format.excerpts import Excerpt, StatementMap
from refactor.plan import Edit, Lines, Proof
from refactor.syntax.source import newline_near

# It follows each text of a batch. If its second line is not closed up, or anything else happens
# to it, the text has left something open that would reach into the next.
_SEPARATOR = b"\nint  a;\nint b;\n\n"
_EXPECTED_EDIT_OF_SEPARATOR = (4, 6, b" ")
_MOST_RANGES = 500  # of one call: clang-format compares each token with each
_MOST_BYTES_BATCHED = 16_000  # of one text; a longer one costs more than starting the program
# clang-format settles these for its whole input: each #else adds a pass over all of it.
_AFFECTS_WHOLE_INPUT = re.compile(rb"#\W*el|>\s+>|<\s+::|clang-format")


class LayoutQuery:
    """One question to clang-format, with its answer. All offsets count in the whole file."""

    def __init__(
        self,
        program: ClangFormat,
        file: Path,
        excerpt: Excerpt,
        stretches: Sequence[tuple[int, int]],
    ) -> None:
        """Prepare to ask clang-format how it lays out some stretches of a file, shown an excerpt.

        `answer` will hold its edits, and is None until it has been asked.
        """
        self.program, self.file, self.excerpt = program, file, excerpt
        at = Lines(excerpt.text).at
        self._stretches = [
            (excerpt.from_file(start), excerpt.from_file(max(start, end - 1)) + 1)
            for start, end in stretches
        ]
        self.lines = [(at(start), at(end - 1)) for start, end in self._stretches]
        self.answer: list[Edit] | None = None if stretches else []

    @property
    def edits(self) -> list[Edit]:
        """clang-format's edits. It is run now, unless a run for many queries has given them."""
        if self.answer is None:
            self.answer = self.as_edits(self._ask_for_edits())
        return self.answer

    def _ask_for_edits(self) -> Iterable[LayoutEdit]:
        """Run clang-format on the excerpt's lines, and give each edit as (start, end, text)."""
        text = self.excerpt.text
        if len(self.lines) > _MOST_RANGES:
            outline = StatementMap(text, is_whole=self.program.needs_whole_file)
            is_cut_into_statements = outline.piece_at(offset=0) is not None
            if is_cut_into_statements:
                return self._in_portions(outline)
        shown = WithoutElses(text)  # each would cost clang-format another pass over the text
        found = self.program.replacements(self.file, shown.text, shown.line_ranges(self.lines))
        return shown.restored(found)

    def _in_portions(self, outline: StatementMap) -> Iterator[LayoutEdit]:
        """Ask about a few ranges at a time, as clang-format is slow with many."""
        text, done = self.excerpt.text, -1
        for first in range(0, len(self._stretches), _MOST_RANGES):
            portion = self._stretches[first : first + _MOST_RANGES]
            excerpt = Excerpt(text, outline.edges_around(portion))
            for edit in LayoutQuery(self.program, self.file, excerpt, portion).edits:
                if edit.start > done:  # two portions may share a statement
                    # A LayoutEdit has `\n` for every line ending.
                    yield edit.start, edit.end, edit.text.replace(b"\r\n", b"\n")
                    done = edit.end

    def as_edits(self, replacements: Iterable[LayoutEdit]) -> list[Edit]:
        """Turn replacements in the excerpt into edits of the file, with its line endings."""
        edits, whole = [], self.excerpt.file
        for *inner, text in replacements:
            if place := self.excerpt.to_file(*inner):
                start, end = place
                if text != whole[start:end].replace(b"\r\n", b"\n"):
                    layout = text.replace(b"\n", newline_near(whole, end))
                    # The path stays empty, as the edit goes straight to its file's draft.
                    edits.append(Edit("", start, end, layout, Proof.SAME_TOKENS))
        return edits


def answer_in_batches(queries: Iterable[LayoutQuery]) -> None:
    """Answer several queries with one run of clang-format, since starting it takes most of a call.

    A query whose answer the others might affect stays unanswered, and later runs by itself.
    """
    batches = defaultdict(list)
    for query in queries:
        if (
            query.answer is None
            and query.program.takes_batches
            and _can_be_batched(query.excerpt.text)
        ):
            batches[query.program, query.file.suffix].append(query)
    for batch in batches.values():
        if len(batch) > 1 and (answers := _replacements_in_each(batch)):
            for query, replacements in zip(batch, answers, strict=True):
                query.answer = query.as_edits(replacements)


def _can_be_batched(text: bytes) -> bool:
    """Whether a text's layout can neither affect that of its neighbours in a batch nor follow it.

    It must start with no white space, and end with a line that is neither blank nor continued.
    """
    has_blank_edge = text[:1].isspace() or not re.search(rb"[^\s\\]\r?\n\Z", text[-3:])
    # clang-format detects one encoding for all its input. To it a lone CR ends a line, but a batch
    # counts lines by LF.
    is_ascii_without_lone_cr = text.isascii() and text.count(b"\r") == text.count(b"\r\n")
    is_short = len(text) <= _MOST_BYTES_BATCHED
    return (
        is_short
        and is_ascii_without_lone_cr
        and not has_blank_edge
        and not _AFFECTS_WHOLE_INPUT.search(text)
    )


def _replacements_in_each(batch: Sequence[LayoutQuery]) -> list[list[LayoutEdit]] | None:
    """Format several excerpts in one call, and give each one's replacements as (start, end, text).

    A badly laid-out separator follows each excerpt. Unless clang-format mends each separator in
    just the expected way, one excerpt has affected the next, and the answer is None.
    """
    texts = [query.excerpt.text for query in batch]
    lines, above = [], 0
    for query, text in zip(batch, texts, strict=True):
        lines += [(first + above, last + above) for first, last in query.lines]
        above += text.count(b"\n")
        lines.append((above + 1, above + 1))  # the separator's badly laid-out line
        above += _SEPARATOR.count(b"\n")
    try:
        whole = _SEPARATOR.join([*texts, b""])
        found = batch[0].program.replacements(batch[0].file, whole, lines, only_cpp=True)
    except FormatterFailed:
        return None
    # Drop the replacements that change only line endings.
    found = [(a, b, new) for a, b, new in found if new != whole[a:b].replace(b"\r\n", b"\n")]
    answers = []
    starts = accumulate((len(text) + len(_SEPARATOR) for text in texts), initial=0)
    for start, text in zip(starts, texts, strict=False):
        end = start + len(text)
        inside = [(a - start, b - start, new) for a, b, new in found if start < a <= b < end]
        in_separator = [
            (a - end, b - end, new) for a, b, new in found if b >= end >= a - len(_SEPARATOR)
        ]
        if in_separator != [_EXPECTED_EDIT_OF_SEPARATOR]:
            return None
        answers.append(inside)
    # Every replacement must be accounted for: inside an excerpt, or the one of a separator.
    return answers if sum(map(len, answers)) + len(batch) == len(found) else None
