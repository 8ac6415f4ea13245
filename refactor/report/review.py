"""The plan as a diff for a terminal, with the changed words highlighted."""

import re
from collections.abc import Callable, Iterator, Mapping
from difflib import SequenceMatcher

from refactor.plan import Draft
from refactor.report.hunks import Run, hunks_of
from refactor.report.terminal import Paint
from refactor.syntax.preprocessor.tokens import decode

_WORD = re.compile(r"\w+|\n|[^\S\n]+|.")
_MOST_WORDS_COMPARED = 2000  # comparing is quadratic


def review(drafts: Mapping[str, Draft], shown: Callable[[str], str], paint: Paint) -> list[str]:
    """Give the lines of a coloured diff of the drafts. `shown` spells a path for the user."""
    lines = []
    for path, draft in drafts.items():
        lines += [paint(f"--- {shown(path)}", "bold"), paint(f"+++ {shown(path)}", "bold")]
        for hunk in hunks_of(draft):
            lines.append(paint(hunk.header, "cyan"))
            for run in hunk.runs:
                lines += (paint(f" {_text_without_line_end(line)}") for line in run.kept)
                lines += _changed_lines(run, paint)
    return lines


def _text_without_line_end(line: bytes) -> str:
    return decode(line).removesuffix("\n").removesuffix("\r")


def _changed_lines(run: Run, paint: Paint) -> Iterator[str]:
    """Yield a run's removed lines and then its added ones, with the differing words marked."""
    old, new = (
        _WORD.findall("".join(f"{_text_without_line_end(line)}\n" for line in side))
        for side in (run.removed, run.added)
    )
    old_marks, new_marks = _positions_of_differing_words(old, new)
    yield from _painted_lines("-", old, old_marks, "red", paint)
    yield from _painted_lines("+", new, new_marks, "green", paint)


def _positions_of_differing_words(old: list[str], new: list[str]) -> tuple[set[int], set[int]]:
    """Return the positions of the words that differ, layout aside."""
    # Layout is white space, and the backslash that continues a line.
    old_at, new_at = (
        [i for i, word in enumerate(side) if word.strip(" \t\n\\")] for side in (old, new)
    )
    old_words, new_words = [old[i] for i in old_at], [new[i] for i in new_at]
    # With as many words on each side, as after a rename, they are compared in pairs.
    if len(old_words) == len(new_words):
        pairs = [(i, j) for i, j in zip(old_at, new_at, strict=True) if old[i] != new[j]]
        return {i for i, _ in pairs}, {j for _, j in pairs}
    if not old_words or not new_words or len(old_words) > _MOST_WORDS_COMPARED:
        return set(), set()
    opcodes = SequenceMatcher(None, old_words, new_words, autojunk=False).get_opcodes()
    changes = [opcode for opcode in opcodes if opcode[0] != "equal"]
    return (
        {at for _, start, end, _, _ in changes for at in old_at[start:end]},
        {at for _, _, _, start, end in changes for at in new_at[start:end]},
    )


def _painted_lines(
    sign: str, words: list[str], highlighted: set[int], colour: str, paint: Paint
) -> Iterator[str]:
    """Join words into lines that start with `sign`. `highlighted` has indexes of words."""
    line, plain = "", sign
    for index, word in enumerate(words):
        if word == "\n":
            yield line + paint(plain, colour)
            line, plain = "", sign
        elif index in highlighted:
            line += paint(plain, colour) + paint(word, colour, "reverse")
            plain = ""
        else:
            plain += word
