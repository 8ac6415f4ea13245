"""The output of `pdrefactor macros`."""

import sys
from collections.abc import Iterator, Sequence

from refactor.errors import likeliest_spelling
from refactor.model.definitions import Definer, Definition
from refactor.model.misspellings import Misspelling
from refactor.model.occurrences import Role
from refactor.model.project import Project
from refactor.model.usage import Usage
from refactor.plan import Place
from refactor.report.machine import place_json, write_json
from refactor.report.paths import Paths
from refactor.report.results import OutputFormat
from refactor.report.terminal import Paint, count, page, tell

_WIDEST_NAME = 48  # a longer one only pushes its own row out


def print_macros(
    usages: Sequence[Usage], project: Project, paths: Paths, pattern: str, chosen: OutputFormat
) -> None:
    """Print the table of macros. For one exact name, also print each of its places."""
    is_exact = not {"*", "?"} & set(pattern)
    if chosen is OutputFormat.JSON:
        listed = [_as_json(usage, project, paths, with_places=is_exact) for usage in usages]
        write_json({"macros": listed})
    elif usages:
        paint = Paint(sys.stdout)
        lines = list(_usage_table(usages, project, paths, paint))
        if is_exact:
            places = _labelled_places(usages[0], project)
            lines += ["", *(paint(f"{paths.shown_place(at)}: {at.label}") for at in places)]
        page(lines)
    for gap in project.texts.unsearched():
        tell(f"warning: did not search {paths.shown(gap.path)}: {gap.reason}")
    if not usages:
        known = {d.name for d in project.macros.all_definitions()} if is_exact else set()
        # A known macro is no misspelling: an option such as --unused has left it out.
        match = None if pattern in known else likeliest_spelling(pattern, known)
        tell("No macro to list." + (f" Did you mean {match}?" if match else ""))


def print_misspellings(
    found: Sequence[Misspelling], project: Project, paths: Paths, chosen: OutputFormat
) -> None:
    def places(misspelling: Misspelling) -> list[Place]:
        return [project.place(test.path, test.start, test.end) for test in misspelling.tests]

    if chosen is OutputFormat.JSON:
        listed = [
            {
                "name": m.name,
                "meant": m.meant,
                "places": [place_json(paths, at) for at in places(m)],
            }
            for m in found
        ]
        write_json({"misspelt": listed})
        return
    paint, lines = Paint(sys.stdout), []
    for misspelling in found:
        (name, meant, _), (first, *others) = misspelling, places(misspelling)
        more = f", and in {count(len(others), 'more place')}" if others else ""
        lines.append(
            paint(f"{paths.shown_place(first)}: {name} is tested here{more}, and never defined")
        )
        lines.append(paint(f"  pdrefactor apply --rename {name}={meant} --allow-collision {meant}"))
    page(lines)
    if not found:
        tell("No name looks misspelt.")


def _describe_definer(definition: Definition) -> str:
    """Say what defines a macro: a directive, a template, or a build tool."""
    # A derived macro is one whose name a build tool works out, so that no file spells it.
    if definition.definer is Definer.DERIVED:
        return f"derived by {definition.tool or 'the build'}"
    return definition.tool or definition.definer.value


def _place_of_definition(definition: Definition, project: Project) -> Place:
    """Give the place of a definition's name.

    No file spells a name that a build tool derives, so its place has only a start.
    """
    end = None if definition.definer is Definer.DERIVED else definition.start + len(definition.name)
    return project.place(
        definition.path, definition.start, end, f"defined ({_describe_definer(definition)})"
    )


def _labelled_places(usage: Usage, project: Project) -> list[Place]:
    """List a macro's definitions, then all its other places, each labelled with its role."""
    others = [
        project.place(occurrence.path, occurrence.start, occurrence.end, role.value)
        for role, occurrences in usage.occurrences.items()
        # Another macro's parameter of this name is no use of it.
        if role not in (Role.DEFINED, Role.PARAMETER)
        for occurrence in occurrences
    ]
    return [_place_of_definition(definition, project) for definition in usage.definitions] + sorted(
        others
    )


def _usage_counts(usage: Usage) -> tuple[int, int, int]:
    """Count how often a macro is expanded, how often it is tested, and the files that use it."""
    expanded, tested = (len(usage.occurrences.get(r, ())) for r in (Role.EXPANDED, Role.TESTED))
    return expanded, tested, len(usage.files)


def _usage_table(
    usages: Sequence[Usage], project: Project, paths: Paths, paint: Paint
) -> Iterator[str]:
    width = min(_WIDEST_NAME, max(len("Macro"), *(len(usage.name) for usage in usages)))
    yield paint(f"{'Macro':<{width}}  Expanded  Tested  Files  Defined by", "bold")
    for usage in usages:
        where = "nothing in the project"
        if usage.definitions:
            first, more = usage.definitions[0], len(usage.definitions) - 1
            line = _place_of_definition(first, project).line
            where = f"{_describe_definer(first)}, {paths.shown(first.path)}:{line}"
            where += f", and {count(more, 'more place')}" if more else ""
        expanded, tested, files = _usage_counts(usage)
        yield paint(f"{usage.name:<{width}}  {expanded:>8}  {tested:>6}  {files:>5}  {where}")


def _as_json(
    usage: Usage, project: Project, paths: Paths, *, with_places: bool
) -> dict[str, object]:
    """Describe one macro for the JSON output: its definitions, counts and places."""
    definitions = [
        {
            **place_json(paths, _place_of_definition(d, project)),
            "by": d.definer.value,
            "tool": d.tool or None,
        }
        for d in usage.definitions
    ]
    described: dict[str, object] = {"name": usage.name, "definitions": definitions}
    described |= zip(("expanded", "tested", "files"), _usage_counts(usage), strict=True)
    if with_places:
        uses = _labelled_places(usage, project)[len(definitions) :]  # the definitions come first
        described["places"] = [{**place_json(paths, at), "role": at.label} for at in uses]
    return described
