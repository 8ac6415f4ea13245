"""Restates what a tool printed about a view in terms of the user's own files."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from refactor.plan import FORMATTER, Draft
from refactor.syntax.logs.messages import Level, Message, message_on
from refactor.verify.outcome import Diagnostic
from refactor.verify.scratch.view import View

_MOST_ERRORS = 3
LINK_ERROR = re.compile(
    r"(?:[Uu]ndefined (?:reference|symbol)|multiple definition|duplicate symbol|LNK\d{4}).*"
)


def first_errors(
    output: str, view: View, folder: Path, drafts: Mapping[Path, Draft]
) -> tuple[Diagnostic, ...]:
    """Give a compiler's first errors at the user's paths, or else its first lines."""
    unplaced = (
        Diagnostic(view.to_user_paths(line)) for line in output.splitlines() if line.strip()
    )
    return tuple(_diagnostics_in(_locates_an_error, output, view, folder, drafts) or unplaced)[
        :_MOST_ERRORS
    ]


def warnings_in(
    output: str, view: View, folder: Path, drafts: Mapping[Path, Draft]
) -> list[Diagnostic]:
    return _diagnostics_in(_is_warning, output, view, folder, drafts)


def _locates_an_error(message: Message) -> bool:
    """Whether a message is an error, or GCC's note of where the macro that has it was used."""
    return message.level is Level.ERROR or message.text.startswith("note: in expansion of macro")


def _is_warning(message: Message) -> bool:
    return message.level is Level.WARNING


def _diagnostics_in(
    is_wanted: Callable[[Message], bool],
    output: str,
    view: View,
    folder: Path,
    drafts: Mapping[Path, Draft],
) -> list[Diagnostic]:
    """List the wanted messages of a compiler's output, at the user's own paths and lines.

    Each comes once, though nvcc repeats it for every architecture.
    """
    messages = filter(None, map(message_on, output.splitlines()))
    found = (
        at_users_line(view.to_user_paths(text), view.original(view[folder] / path), line, drafts)
        for path, line, text in filter(is_wanted, messages)
    )
    return list(dict.fromkeys(found))


def at_users_line(message: str, file: Path, line: int, drafts: Mapping[Path, Draft]) -> Diagnostic:
    """Make a diagnostic for a line of a rewritten file, numbered as in the user's own file.

    It names the rules that edited the line, and the formatter only if no other did.
    """
    draft = drafts.get(file)
    if not draft or not 0 < line <= len(draft.new_lines.starts):
        return Diagnostic(message, file, line)
    offset = draft.original_offset(draft.new_lines.starts[line - 1])
    rules = draft.rules_on_line(line - 1)
    named = tuple(sorted(rules - {FORMATTER} or rules))
    return Diagnostic(message, file, draft.old_lines.at(offset) + 1, named)
