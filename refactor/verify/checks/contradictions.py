"""Explains a difference by where a build departs from what a retirement assumed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from refactor.model.definitions import Definer
from refactor.verify.checks.trees import Trees, Unit
from refactor.verify.outcome import Diagnostic


def contradictions(trees: Trees, unit: Unit, files: set[Path]) -> Iterator[Diagnostic]:
    """Yield the signs that a macro is defined, or undefined, against a retirement's assumption.

    `files` are those that the unit read before the change.
    """
    for name, value in trees.change.assumed.items():
        places = list(_places_of_definition(trees, unit, files, name))
        if value is None:  # it was assumed to be undefined
            yield from (
                p._replace(message=f"{name} was to be never defined, but {p.message}")
                for p in places
            )
        elif not places:
            yield Diagnostic(f"{name} was to be always defined, but nothing defines it here")


def _places_of_definition(
    trees: Trees, unit: Unit, files: set[Path], name: str
) -> Iterator[Diagnostic]:
    """Yield the places where a unit may get a definition of a name: its flags, and its files."""
    # Take the command of the unchanged state, unless only a later state builds the unit.
    change, command = trees.change, unit.commands[0] or unit.command
    if re.search(rf"[-/]D ?{name}\b", " ".join(command.flags)):
        project = change.project
        found = [
            d
            for d in project.macros.definitions([name]).get(name, [])
            if d.definer is Definer.BUILD_FILE
        ]
        for definition in found:
            line = project.place(definition.path, definition.start).line
            yield Diagnostic("the build defines it", change.root / definition.path, line)
        if not found:
            yield Diagnostic(f"the unit's command has -D{name}")
    for file in sorted(files):
        with suppress(OSError):
            text = file.read_bytes()
            for match in re.finditer(rb"(?m)^[ \t]*#[ \t]*define[ \t]+%s\b" % name.encode(), text):
                yield Diagnostic(
                    "this may define it", file, text.count(b"\n", 0, match.start()) + 1
                )
