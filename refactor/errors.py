"""Faults that a user can mend. Each ends the run with exit status 2 and no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Bad usage, bad settings, failed I/O or a missing tool."""

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.advice = advice


def likeliest_spelling(word: str, known: Iterable[str]) -> str | None:
    """Find the known name that a word is most likely a misspelling of."""
    by_folded = {name.casefold(): name for name in sorted(known)}
    matches = get_close_matches(word.casefold(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def spelling_advice(word: str, valid: Iterable[str]) -> str:
    """Suggest the valid word nearest to a misspelt one, or else list them all."""
    choices = sorted(valid)
    if match := likeliest_spelling(word, choices):
        return f"Did you mean '{match}'?"
    return f"Choose from: {', '.join(choices)}." if choices else ""
