"""One `PATTERN=>TEXT`, as a user spells it."""

import re
from typing import NamedTuple

PLACEHOLDER = re.compile(r"\$(?:\$\$)?[A-Z_][A-Z\d_]*\b")
FAMILY_PART = "any_part_"  # it takes the place of a `*`, so that a family parses as a name
_CONDITION_KEYWORDS = ("if", "ifdef", "ifndef", "defined")


class Malformed(ValueError):
    """A pattern or its text cannot be used."""

    def __init__(self, cause: str, text: str, column: int) -> None:
        """Build `pointer`: the faulty text on one line, with a `^` under `column`."""
        super().__init__(cause)
        line = text.replace("\n", " ")
        self.pointer = f"{line}\n{' ' * max(0, column)}^"


class Rewrite(NamedTuple):
    """One `PATTERN=>TEXT`."""

    pattern: str
    text: str

    @property
    def is_condition(self) -> bool:
        """Whether the pattern is for `#if` tests, and not for code."""
        return self.pattern.startswith("#")

    @property
    def needle(self) -> str:
        """Text that every match holds: the pattern's longest fixed word, or else a sign.

        `#ifdef A` also matches `#if defined(A)`, so those keywords will not do. A comma is the last
        resort, as it goes with an empty `$$$LIST`.
        """
        fixed = PLACEHOLDER.sub(" ", self.pattern)
        words = [
            w
            for w in re.findall(r"\w+", fixed)
            if not (self.is_condition and w in _CONDITION_KEYWORDS)
        ]
        return str(max(words or re.findall(r"[^\s,]", fixed) or [","], key=len))

    def __str__(self) -> str:
        return f"{self.pattern}=>{self.text}"
