"""Where a new instantiation stands, and what must be included for it."""

import posixpath
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from refactor.model.namespaces import Namespaces
from refactor.model.project import Project
from refactor.model.system_types import system_header_of
from refactor.model.types import class_definitions, qualified_names
from refactor.rewrites.kernels.build_log.arguments import Likeness, Scope, SourceNames
from refactor.rewrites.kernels.build_log.matching import Sibling
from refactor.rewrites.kernels.build_log.templates import Entry
from refactor.rewrites.left import Left
from refactor.rewrites.shared.including import Includer
from refactor.syntax.cpp.outline import Namespace, line_after, outline
from refactor.syntax.cpp.signatures import Words, read_signature, words
from refactor.syntax.languages import is_header
from refactor.syntax.preprocessor.conditions import Condition
from refactor.syntax.preprocessor.logic import possible
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.source import Source, per_source


class Site(NamedTuple):
    scope: Scope  # its offset is where the lines go
    indent: str = ""
    opens: Namespace = ()  # the namespaces and the conditions that must be written around them
    condition: Condition = ()
    is_apart: bool = False  # by an empty line


def beside(entry: Entry) -> Site:
    source, origin = entry.scope.unit.source, entry.origin
    scope = Scope(entry.scope.unit, origin.namespace, line_after(source, origin.end))
    return Site(scope, source.indent_at(origin.start))


def lists_to_extend(siblings: Sequence[Sibling]) -> list[list[Sibling]]:
    """Group the siblings by file and `#if`, and pick the groups that lack the symbol.

    The first is the nearest. Others that share an instantiation with it serve other builds.
    """
    groups: dict[object, list[Sibling]] = {}
    for match in sorted(siblings, key=_rank, reverse=True):
        groups.setdefault((match.entry.scope.unit, match.entry.condition), []).append(match)
    nearest, *others = groups.values()
    shared = set(map(_identity, nearest)) - {()}
    parallel = [group for group in others if not shared.isdisjoint(map(_identity, group))]
    return [group for group in (nearest, *parallel) if group[0].likeness is Likeness.DIFFERENT]


def _rank(match: Sibling) -> tuple[int, ...]:
    entry = match.entry
    return (
        min(match.likeness, Likeness.SAME),
        not _is_program(entry.scope.unit.source),
        match.nearness,
        -len(entry.condition),
        entry.origin.start,
    )


@per_source
def _is_program(source: Source) -> bool:
    """What a test instantiates for itself is not linked into the library."""
    signatures = (read_signature(item.tokens) for item in outline(source) if "main" in item.words)
    is_test = not {"test", "tests"}.isdisjoint(source.path.split("/"))
    return is_test or any(own and own.names == ("main",) for own in signatures)


def _identity(match: Sibling) -> tuple[object, ...]:
    return tuple(match.entry.scope.meaning(words(tokens)) for tokens in match.arguments.values())


def at_the_end(
    project: Project,
    unit: Callable[[str], SourceNames],
    homes: Sequence[Entry],
    wanted: Iterable[Words],
) -> Site:
    """Pick among a template's definitions, and end the source that has it. May raise Left."""
    names = {encode(word) for argument in wanted for word in argument if word.isidentifier()}
    choices = []
    for home in homes:
        if path := _source_with(project, home.scope.unit.source.path):
            choices.append((sum(name in project.read(path) for name in names), path, home))
    places = [
        project.place(h.scope.unit.source.path, h.origin.start, label="defined here") for h in homes
    ]
    if not choices:
        reason = "its definition is in a header that no source includes"
        raise Left(reason, "Include that header where it is used.", places=places)
    most, path, home = max(choices, key=lambda choice: choice[0])
    if any(count == most and other != path for count, other, _ in choices):
        raise Left(
            "several sources define its template", "Instantiate it in one by hand.", places=places
        )
    source, namespace = project.source(path), home.scope.namespace
    conditions = [own.condition for own in homes if own.scope.unit.source == source]
    condition = home.condition if conditions and possible((), unless=conditions) else ()
    return Site(Scope(unit(path), namespace, len(source.data)), "", namespace, condition, True)


def in_hidden_namespace(site: Site, home: Entry, scope: Namespace, namespaces: Namespaces) -> Site:
    """The end of a file is outside a namespace that macros open and close."""
    if home.scope.unit == site.scope.unit:
        return beside(home)._replace(is_apart=True)
    opens = takewhile(lambda n: n in home.scope.namespace or namespaces.is_hidden(n), scope)
    return site._replace(opens=tuple(opens))


def _source_with(project: Project, path: str) -> str | None:
    if not is_header(path):
        return path
    includes, stem = project.includes, posixpath.basename(path).partition(".")[0]

    def distance(other: str) -> tuple[bool, bool, int, str]:
        is_namesake = stem.startswith(posixpath.basename(other).partition(".")[0])
        shared = len(posixpath.commonpath([path, other]))
        return not is_namesake, other not in includes.includers[path], -shared, other

    return min(filter(includes.is_unit, includes.readers(path)), key=distance, default=None)


def include_types(includer: Includer, wanted: Iterable[Words], offset: int) -> None:
    """Let a source see the classes among some arguments. May raise Left."""
    unit = includer.unit
    paths, system_headers = [], []
    for name in (name for argument in wanted for name in qualified_names(argument)):
        if header := system_header_of(name):
            system_headers += [header] if encode(name.lstrip("_")) not in unit.source.data else []
            continue
        homes = [found.source for found in class_definitions(unit.project, name)]
        if not homes or any(home in unit.sources for home in homes):
            continue
        if not (usable := [home.path for home in homes if includer.can_add(home.path)]):
            reason = (
                f"{name} is declared in {homes[0].path}, which {unit.source.path} cannot include"
            )
            raise Left(reason, "Move the type, or the template's definition, to a header.")
        paths.append(usable[0])
    for path in paths:
        includer.add(path, offset)
    for header in system_headers:
        includer.add_by_name(header, is_quoted=False)
