"""Picks the compiler's warnings that a change brings in."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from refactor.verify.outcome import Diagnostic

# nvcc only warns of these (#20011, #20014, #20094 and others), and then leaves the code out.
_WRONG_EXECUTION_SPACE = re.compile(
    r"calling a (?:constexpr )?__(?:host|device)__.* is not allowed"
    r"|(?:host|__device__|__constant__|__shared__|__managed__) variable.* cannot be directly"
)


def new_warnings(
    before: Sequence[Diagnostic], after: Sequence[Diagnostic], renames: Mapping[str, str]
) -> list[Diagnostic]:
    """List the warnings that a change brings in.

    A warning that only moved, or now has a new name in it, is not new.
    """

    def key(warning: Diagnostic) -> tuple[object, str]:
        return warning.file, re.sub(r"\w+", lambda m: renames.get(m[0], m[0]), warning.message)

    surplus = Counter(map(key, after)) - Counter(map(key, before))
    known = {(key(warning), warning.line) for warning in before}
    return [w for w in after if key(w) in surplus and (key(w), w.line) not in known]


def is_about_execution_spaces(warning: Diagnostic) -> bool:
    """Whether nvcc warns that host and device code call each other wrongly."""
    return bool(_WRONG_EXECUTION_SPACE.search(warning.message))
