"""Prints what is instantiated, and the gaps in it."""

import shlex
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence

from refactor.model.project import Project
from refactor.model.templates.instances import Instance, MissingInstance, Types
from refactor.report.machine import write_json
from refactor.report.paths import Paths
from refactor.report.results import OutputFormat
from refactor.report.terminal import Paint, page, tell

_WIDEST_NAME = 48


def print_instances(
    instances: Sequence[Instance], project: Project, paths: Paths, chosen: OutputFormat
) -> None:
    """Print what is instantiated, as JSON or as a table."""
    if chosen is OutputFormat.JSON:
        listed = [
            {
                "template": instance.template,
                "types": list(instance.types),
                "backend": instance.backend or None,
                "path": paths.shown(instance.path),
                "line": project.place(instance.path, instance.offset).line,
            }
            for instance in instances
        ]
        write_json({"instances": listed})
    elif instances:
        page(_three_columns(("Template", "Backends", "Types"), list(_rows_by_backends(instances))))
    else:
        tell("No explicit instantiation to list.")


def _rows_by_backends(instances: Sequence[Instance]) -> Iterator[tuple[str, str, str]]:
    """Types that the same backends have share a row. A `-` marks a backend that lacks them."""
    tables: dict[str, dict[Types, set[str]]] = defaultdict(lambda: defaultdict(set))
    for instance in instances:
        tables[instance.template][instance.types].add(instance.backend)
    for template, table in sorted(tables.items()):
        backends = sorted(set().union(*table.values()) - {""})  # "" stands for no backend
        rows: dict[str, list[str]] = defaultdict(list)
        for types, having in table.items():
            marks = (name if name in having else "-".ljust(len(name)) for name in backends)
            rows[" ".join(marks)].append(_spell_types(types))
        yield from ((template, marks, ", ".join(listed)) for marks, listed in rows.items())


def _spell_types(types: Types) -> str:
    return types[0] if len(types) == 1 else f"({', '.join(types)})"


def _three_columns(heads: tuple[str, str, str], rows: Sequence[tuple[str, str, str]]) -> list[str]:
    """Lay out three columns under their heads."""
    paint = Paint(sys.stdout)
    first, second = (min(_WIDEST_NAME, max(len(r[n]) for r in (heads, *rows))) for n in (0, 1))
    head, *lines = (f"{a:<{first}}  {b:<{second}}  {c}" for a, b, c in (heads, *rows))
    # With no style, `paint` only makes a line printable.
    return [paint(head, "bold"), *map(paint, lines)]


def print_gaps(gaps: Sequence[MissingInstance], paths: Paths, chosen: OutputFormat) -> None:
    """Print each gap with the command that would fill it."""
    if chosen is OutputFormat.JSON:
        listed = [
            {
                "template": gap.template,
                "types": list(gap.types),
                "backend": gap.backend or None,
                "path": paths.shown(gap.path),
                "cause": gap.cause,
                "command": _command_to_add(gap, paths),
            }
            for gap in gaps
        ]
        write_json({"gaps": listed})
        return
    paint, lines = Paint(sys.stdout), []
    for gap in gaps:
        where = f" for {gap.backend}" if gap.backend else ""
        lacks = f"{gap.template} lacks {_spell_types(gap.types)}{where}"
        lines.append(paint(f"{paths.shown(gap.path)}: {lacks}; {gap.cause}"))
        lines.append(
            paint(f"  {_command_to_add(gap, paths) or 'No copy of one sibling gives it.'}")
        )
    page(lines)
    if not gaps:
        tell("No gap to list.")


def _command_to_add(gap: MissingInstance, paths: Paths) -> str | None:
    """Spell the command that adds a missing instance, or give None if no sibling's copy does."""
    if not gap.like:
        return None
    # `gap.like` is the new type and an old one, which gives `NEW like OLD in TEMPLATE`.
    wanted = f"{' like '.join(gap.like)} in {gap.template.rpartition('::')[2]}"
    return shlex.join(["pdrefactor", "apply", "--instantiate", wanted, paths.shown(gap.path)])
