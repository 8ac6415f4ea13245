"""Finds the words that an edit replaced by other words, whatever it did to the layout."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

# One pattern for every language. A flag's `-D` stands apart, and a backslash counts as layout.
_TOKEN = re.compile(r"(?<!\w)-[DU](?=[A-Za-z_])|\\[nt]|\w+|[^\s\\]", re.ASCII)
_MOST_COMPARISONS = 4_000_000  # aligning tokens is quadratic


class NameChange(NamedTuple):
    """One word that a commit has put in the place of another."""

    old: str
    new: str
    is_definition: bool


def substitutions(before: bytes, after: bytes) -> Iterator[NameChange]:
    """Yield each word that another replaced, between two versions of a file."""
    old, new = (
        [tuple(_TOKEN.findall(line.decode("latin-1"))) for line in text.splitlines()]
        for text in (before, after)
    )
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(
        None, old, new
    ).get_opcodes():
        if tag == "replace":
            yield from _substitutions_in_hunk(old[old_start:old_end], new[new_start:new_end])


def _substitutions_in_hunk(
    old_lines: Sequence[tuple[str, ...]], new_lines: Sequence[tuple[str, ...]]
) -> Iterator[NameChange]:
    """Yield each word of a diff hunk that another replaced. A large hunk is halved first."""
    old, new = ([token for line in lines for token in line] for lines in (old_lines, new_lines))
    if _differ_only_in_words(old, new):  # aligning would take a swap for a move
        yield from _differing_name_pairs(old, new, old_start=0, new_start=0, length=len(old))
    elif len(old) * len(new) <= _MOST_COMPARISONS:
        matcher = SequenceMatcher(None, old, new, autojunk=False)
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            if tag != "replace":
                continue
            if _differ_only_in_words(old[old_start:old_end], new[new_start:new_end]):
                yield from _differing_name_pairs(
                    old, new, old_start, new_start, old_end - old_start
                )
            elif old[old_end : old_end + 1] == new[new_end : new_end + 1] == ["("]:
                # More than names changed, but both runs end before a `(`, so compare the callees.
                yield from _differing_name_pairs(old, new, old_end - 1, new_end - 1, length=1)
    elif len(old_lines) > 1 and len(new_lines) > 1:
        old_middle, new_middle = len(old_lines) // 2, len(new_lines) // 2
        yield from _substitutions_in_hunk(old_lines[:old_middle], new_lines[:new_middle])
        yield from _substitutions_in_hunk(old_lines[old_middle:], new_lines[new_middle:])


def _differ_only_in_words(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether two lists of tokens are the same, apart from one name in another's place."""
    return len(old) == len(new) and all(
        a == b or _are_names(a, b) for a, b in zip(old, new, strict=True)
    )


def _are_names(*tokens: str) -> bool:
    return all(token.isascii() and token.isidentifier() for token in tokens)


def _differing_name_pairs(
    old: Sequence[str], new: Sequence[str], old_start: int, new_start: int, length: int
) -> Iterator[NameChange]:
    """Yield the names that differ between two runs of tokens of the same length."""
    for index in range(old_start, old_start + length):
        first, second = old[index], new[index - old_start + new_start]
        if first != second and _are_names(first, second):
            is_definition = index > 0 and old[index - 1] in ("define", "cmakedefine", "-D")
            yield NameChange(first, second, is_definition)
