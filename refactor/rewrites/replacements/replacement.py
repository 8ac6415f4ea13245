"""What a rule hands to the writer, and what it gets back."""

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from refactor.syntax.source import Source


class Part(NamedTuple):
    """Where a placeholder's text stands."""

    name: str
    start: int
    end: int
    is_list: bool = False  # it holds any number of arguments
    is_type: bool = False


class TextWithParts(NamedTuple):
    """A rule's text with its placeholders filled in, and no parentheses added."""

    text: bytes
    parts: Sequence[Part] = ()
    spacers: Collection[int] = ()  # the spaces that only keep two tokens from running together


class Replacement(NamedTuple):
    """A match, and what is to stand in its place."""

    source: Source
    start: int
    end: int
    held: Sequence[Part]  # by the file's offsets, in order
    filled: TextWithParts
    is_type: bool = False
    # Macros that the same run renames: each new name, with the one that has its definition now.
    # None stands for a macro whose definition is not known yet.
    defined_as: Mapping[str, str | None] = MappingProxyType({})


class Written(NamedTuple):
    """The text that takes the place of a match. With braces, it also takes that of the `;`."""

    start: int
    end: int
    text: bytes
    keeps_tokens: bool = False  # it expands to what the match did
