"""Compares the unchanged tree, as scratch configured it, with the user's own build folder."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from refactor.model.definitions import definitions_in
from refactor.syntax.source import as_cpp
from refactor.verify.compilers.commands import CompileCommand
from refactor.verify.scratch.view import View


def commands_not_repeated(
    users: Sequence[CompileCommand], in_scratch: Sequence[CompileCommand]
) -> dict[CompileCommand, str]:
    """Pick the user's commands that scratch lacks, each with how it differs."""
    by_source = defaultdict(list)
    for command in in_scratch:
        by_source[command.source].append(set(command.flags))
    lacking = {}
    for command in users:
        if (
            command.why_unrunnable
            or not command.source.exists()
            or set() in by_source[command.source]
        ):
            continue  # its source is gone, or its flags or those in scratch could not be read
        differences = [flags ^ set(command.flags) for flags in by_source[command.source]]
        if not differences:
            lacking[command] = f"scratch does not compile {command.source.name}"
        elif nearest := min(differences, key=len):
            first_few = " ".join(sorted(nearest)[:4])
            lacking[command] = f"{command.source.name} differs in {first_few}"
    return lacking


def headers_not_repeated(view: View, generated: Iterable[Path]) -> Iterator[str]:
    """Describe each generated header whose switches differ between the user's build and a view.

    Only switches count, since such a header may also hold a date or a commit's name.
    """
    for file in generated:
        if not file.is_file() or (users := file.read_bytes()) == (made := view.read(file) or b""):
            continue
        if names := sorted(
            {name for name, _ in _switches_in_header(users) ^ _switches_in_header(made)}
        ):
            yield f"the generated {file.name} differs in {', '.join(names[:4])}"


def _switches_in_header(header: bytes) -> set[tuple[str, bool]]:
    """Give the macros that a header defines, each with whether it is 0."""
    return {
        (definition.name, definition.value == ["0"])
        for definition in definitions_in(as_cpp(header)).values()
        if definition.form  # only a plain `#define` has one
    }
