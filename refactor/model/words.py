"""Finds the files that hold some names, with no look at what the names stand in."""

import re
from collections.abc import Collection

from refactor.model.project import Project
from refactor.syntax.preprocessor.tokens import decode

_WORD = re.compile(rb"[\w$\x80-\xff]+")
_LONGEST_NAME = 256


def paths_by_word(project: Project, names: Collection[str]) -> dict[str, list[str]]:
    """Map each name to the C++ files that have it as a whole word. One search serves all names."""
    found: dict[str, list[str]] = {name: [] for name in names}
    for path, held in project.extract(names, _words_ending_at, project.cpp_paths):
        for name in found.keys() & held:
            found[name].append(path)
    return found


def _words_ending_at(data: bytes, ends: list[int]) -> list[str]:
    """Give the words that end exactly at these offsets."""
    whole = (end for end in ends if not _WORD.match(data, end))
    # A regular expression only reads forwards, so match the reversed bytes before each end.
    backwards = (_WORD.match(data[max(0, end - _LONGEST_NAME) : end][::-1]) for end in whole)
    return [decode(word[0][::-1]) for word in backwards if word]
