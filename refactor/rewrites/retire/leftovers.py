"""Finds what a person must finish once a macro is gone."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

from refactor.codes import FindingCode
from refactor.model.definitions import has_guard
from refactor.model.project import Project
from refactor.plan import Edit, Finding, OffsetMap, Place, Severity, splice
from refactor.rewrites.retire.cuts import Splice
from refactor.rewrites.shared.causes import Cause
from refactor.syntax.build.blocks import is_in_empty_branch
from refactor.syntax.cpp.neighbours import callee_before, text_after, text_before, tokens_before
from refactor.syntax.languages import Language
from refactor.syntax.preprocessor.conditions import CONTINUING, OPENING
from refactor.syntax.preprocessor.tokens import code_tokens
from refactor.syntax.source import Source

_EMPTY_FILE = Cause(
    FindingCode.LEFTOVER, "this leaves nothing in the file", "Delete it, and whatever lists it."
)
_EMPTY_IF = Cause(
    FindingCode.LEFTOVER,
    "this leaves an `if` or a loop empty",
    "Remove it, and any option that only it reads.",
)
_EMPTY_BRANCH = Cause(FindingCode.LEFTOVER, "this leaves a branch of an #if empty", "Remove it.")
_DANGLING_LABEL = Cause(FindingCode.LEFTOVER, "this leaves a label dangling", "Remove the label.")
_ALWAYS_FAILS = Cause(
    FindingCode.LEFTOVER, "this leaves an #error that every build meets", "Check the assumption."
)
_CONSTANT = Cause(
    FindingCode.LEFTOVER,
    "this condition is now always true or always false",
    "Keep only the branch that is taken.",
)
_CONTROLS = ("if", "constexpr", "while", "for")
_AFTER_LABELS = ("}", "public", "protected", "private")


class Leftovers:
    """Collects what the cuts leave for a person to finish."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._places: dict[Cause, list[Place]] = defaultdict(list)

    def add(self, source: Source, changes: Sequence[Splice]) -> None:
        """Note what a file's changes leave for a person to finish, such as an `if` with no body."""
        for cause, change in _leftovers(source, changes):
            # The label is the alphabetically first of the retired macros that caused the change.
            place = self._project.place(source.path, change.start, label=min(change.names))
            self._places[cause].append(place)

    def warnings(self) -> Iterator[Finding]:
        """Yield one warning for each cause, with all its places."""
        for (code, message, advice, *_), (first, *others) in self._places.items():
            yield Finding(Severity.WARNING, message, first, advice, tuple(others), code=code)


def _leftovers(source: Source, changes: Sequence[Splice]) -> Iterator[tuple[Cause, Splice]]:
    """Yield each change that leaves something to tidy: an empty file or branch, a lone label."""
    edits = [Edit("", change.start, change.end, change.text) for change in changes]
    result, moved = Source(source.path, splice(source.data, edits)), OffsetMap.of(edits)
    is_code = source.language is Language.CPP
    if is_code and _is_empty(result) and not _is_empty(source):
        yield _EMPTY_FILE, changes[0]
        return
    for change in changes:
        start = moved(change.end) - len(change.text)
        if not is_code:
            cause = _EMPTY_IF if is_in_empty_branch(result, start) else None
        elif change.text.strip():
            cause = _CONSTANT if _is_constant_condition(result, start, change.text) else None
        else:
            cause = _leftover_in_directives(result, start, change) or _leftover_in_code(
                result, start
            )
        if cause:
            yield cause, change
    if is_code and any(b"goto" in source.data[c.start : c.end] for c in changes):
        for label in (_targets_of_gotos(source) - _targets_of_gotos(result)) & _label_names(result):
            yield (
                _DANGLING_LABEL,
                next(c for c in changes if label.encode() in source.data[c.start : c.end]),
            )


def _is_constant_condition(result: Source, start: int, text: bytes) -> bool:
    """Whether a literal just written is the test of an `if` or a loop, or a logical operand."""
    if not (text.strip().isdigit() or text.strip() in (b"true", b"false")) or result.directive_at(
        start
    ):
        return False
    before = (token.text for token in tokens_before(result, start) if token.text != "!")
    previous = next(before, "")
    is_tested = previous in ("&&", "||") or (previous == "(" and next(before, "") in _CONTROLS)
    return is_tested and text_after(result, start + len(text)) in (")", "&&", "||")


def _leftover_in_directives(result: Source, start: int, change: Splice) -> Cause | None:
    """Say whether a cut at `start` left an empty `#if` branch, or an `#error` for every build."""
    directives = result.directives
    # Find the next directive. Only blanks may lie between the cut and it.
    index = bisect_left(directives, (start,))
    if index == len(directives) or result.data[start : directives[index].start].strip():
        return None
    below = directives[index]
    if below.keyword == "error" and change.code is FindingCode.CONDITIONAL_RESOLVED:
        return None if result.condition_at(start) else _ALWAYS_FAILS
    above = directives[index - 1] if index else below
    is_branch = above.keyword in (*OPENING, *CONTINUING) and below.keyword in (*CONTINUING, "endif")
    return _EMPTY_BRANCH if is_branch and not result.data[above.end : below.start].strip() else None


def _leftover_in_code(result: Source, start: int) -> Cause | None:
    """Say whether a cut at `start` left a label with no statement, or an `if` with no body."""
    following = next((token.text for token in code_tokens(result.data, start)), "")
    # Only the end of a block, an access specifier or a `;` can show that something is missing.
    if following not in (*_AFTER_LABELS, ";") or result.directive_at(start):
        return None
    previous = next(tokens_before(result, start), None)
    if previous and previous.text == ":" and following != ";":
        return _DANGLING_LABEL
    # An empty body is `{ }`, or a lone `;`.
    if not previous or following != ("}" if previous.text == "{" else ";"):
        return None
    body = previous.start if previous.text == "{" else start
    head = callee_before(result, body)
    is_controlled = text_before(result, body) == ")" and head and head.text in _CONTROLS
    return _EMPTY_IF if is_controlled or text_before(result, body) == "else" else None


def _targets_of_gotos(source: Source) -> set[str]:
    return _names_in_code(source, rb"\bgoto\s+(\w+)")


def _label_names(source: Source) -> set[str]:
    """Give each word before a single `:`. Those are all the labels, and some that are none."""
    return _names_in_code(source, rb"\b(\w+)\s*:(?!:)")


def _names_in_code(source: Source, pattern: bytes) -> set[str]:
    """Give what a pattern's first group matches, outside comments and strings."""
    found = re.finditer(pattern, source.data)
    return {
        match[1].decode() for match in found if match.start() not in source.comments_and_literals
    }


def _is_empty(source: Source) -> bool:
    """Whether only comments and an include guard are there."""
    keywords = [directive.keyword for directive in source.directives]
    is_guarded = keywords in (["pragma"], ["ifndef", "define", "endif"]) and has_guard(source)
    is_bare = not keywords or is_guarded
    # `first_token` is the end of the file if no code stands outside the directives.
    return is_bare and source.first_token == len(source.data)
