"""Warns about names in files that are built with the project, but that a run cannot edit."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from refactor.codes import Code
from refactor.model.project import Project
from refactor.plan import Finding, Place, Severity


def find_out_of_reach(
    project: Project, parts: Iterable[str], wanted: Callable[[str], object]
) -> Iterator[Finding]:
    places: dict[tuple[str, str], list[Place]] = defaultdict(list)
    for gap, (source, start, end, name) in project.macros.out_of_reach(parts, wanted):
        line = source.data.count(b"\n", 0, start) + 1
        column = start - source.line_start(start) + 1
        place = Place(gap.path, line, column, line, column + end - start, name)
        places[gap.reason, gap.advice].append(place)
    for (reason, advice), (first, *others) in places.items():
        message = f"left {first.label} in {first.path}: {reason}"
        yield Finding(
            Severity.WARNING, message, first, advice, tuple(others), code=Code.OUT_OF_REACH
        )
