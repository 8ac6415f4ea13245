"""Pairs the brackets in a list of words."""

from collections.abc import Iterator, Sequence

_CLOSER_OF = {"(": ")", "[": "]", "{": "}"}
_OPENER_OF = {closing: opening for opening, closing in _CLOSER_OF.items()}
OPENING_BRACKETS, CLOSING_BRACKETS = frozenset(_CLOSER_OF), frozenset(_OPENER_OF)


def matching_bracket(code: Sequence[str], index: int) -> int | None:
    """Find the bracket that closes the one at `index`, or that opens it."""
    bracket, step = code[index], 1 if code[index] in OPENING_BRACKETS else -1
    other, depth = _CLOSER_OF.get(bracket) or _OPENER_OF[bracket], 0
    for position in range(index, len(code) if step > 0 else -1, step):
        depth += (code[position] == bracket) - (code[position] == other)
        if not depth:
            return position
    return None


def opening_of(code: Sequence[str], index: int) -> int:
    """Find the bracket or `<` that the word at an index closes, or give 0 if there is none."""
    depth = 0
    while index > 0:
        if code[index] in (")", "]"):  # a `>` in there compares or shifts
            index = matching_bracket(code, index) or 0
        depth += {">": 1, ">>": 2, "<": -1}.get(code[index], 0)
        if depth <= 0:
            break
        index -= 1
    return max(index, 0)


def outside_brackets(code: Sequence[str]) -> Iterator[int]:
    """Yield the indexes of the words that no bracket encloses, the brackets among them."""
    depth = 0
    for index, word in enumerate(code):
        depth -= word in CLOSING_BRACKETS
        if depth <= 0:
            yield index
        depth += word in OPENING_BRACKETS


def open_callees(before: Sequence[str]) -> Iterator[str]:
    """Yield the word before each `(` that is still open after some words, the innermost first."""
    depth = 0
    for index in reversed(range(len(before))):
        depth += (before[index] == ")") - (before[index] == "(")
        if depth < 0:
            depth = 0
            yield before[index - 1] if index else ""
