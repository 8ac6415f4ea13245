"""Restates what a tool printed about a view in terms of the user's own files."""

import re
from collections.abc import Mapping
from pathlib import Path

from refactor.plan import FORMATTER, Draft
from refactor.verify.outcome import Diagnostic
from refactor.verify.scratch.view import View

_MOST_ERRORS = 3
LINK_ERROR = re.compile(
    r"(?:[Uu]ndefined (?:reference|symbol)|multiple definition|duplicate symbol|LNK\d{4}).*"
)
# GCC and Clang write file:1:2, nvcc and cl file(1), and clang-cl file(1,2).
# GCC blames a macro's body, and notes its use.
_PLACE = r"(?m)^(?P<file>.+?)(?::(?P<line>\d+)(?::\d+)?|\((?P<nvcc_line>\d+)(?:,\d+)?\) ?): "
_ERROR = re.compile(
    _PLACE + r"(?P<message>(?:fatal |catastrophic )?error\b.*|note: in expansion of macro .*)"
)
_WARNING = re.compile(_PLACE + r"(?P<message>warning\b.*)")


def first_errors(
    output: str, view: View, folder: Path, drafts: Mapping[Path, Draft]
) -> tuple[Diagnostic, ...]:
    unplaced = (Diagnostic(view.unmoved(line)) for line in output.splitlines() if line.strip())
    return tuple(_placed(_ERROR, output, view, folder, drafts) or unplaced)[:_MOST_ERRORS]


def warnings_in(
    output: str, view: View, folder: Path, drafts: Mapping[Path, Draft]
) -> list[Diagnostic]:
    return _placed(_WARNING, output, view, folder, drafts)


def _placed(
    pattern: re.Pattern[str], output: str, view: View, folder: Path, drafts: Mapping[Path, Draft]
) -> list[Diagnostic]:
    """Each comes once, though nvcc repeats it for every architecture."""
    found = (
        at_users_line(
            view.unmoved(match["message"]),
            view.original(view[folder] / match["file"]),
            int(match["line"] or match["nvcc_line"]),
            drafts,
        )
        for match in pattern.finditer(output)
    )
    return list(dict.fromkeys(found))


def at_users_line(message: str, file: Path, line: int, drafts: Mapping[Path, Draft]) -> Diagnostic:
    """`line` is one of the rewritten file, which the user does not have."""
    draft = drafts.get(file)
    if not draft or not 0 < line <= len(draft.new_lines.starts):
        return Diagnostic(message, file, line)
    offset = draft.original_offset(draft.new_lines.starts[line - 1])
    rules = draft.rules_on_line(line - 1)
    named = tuple(sorted(rules - {FORMATTER} or rules))
    return Diagnostic(message, file, draft.old_lines.at(offset) + 1, named)
