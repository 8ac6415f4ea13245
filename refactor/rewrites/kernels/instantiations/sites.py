"""Where a new instantiation stands, and under which `#if`s."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from refactor.model.namespaces import Namespaces
from refactor.model.project import Project
from refactor.model.templates.entries import Entry
from refactor.model.templates.meanings import Likeness, NameLookup, Viewpoint
from refactor.model.translation_unit import AS_IN_CPP
from refactor.model.types import class_definitions, qualified_names
from refactor.rewrites.kernels.instantiations.matcher import ArgumentPosition, Matcher, Sibling
from refactor.rewrites.left import Left
from refactor.syntax.cpp.operands import is_name
from refactor.syntax.cpp.outline import Namespace, line_after, outline
from refactor.syntax.cpp.signatures import Words, read_signature, words
from refactor.syntax.languages import is_header
from refactor.syntax.preprocessor.conditions import Condition
from refactor.syntax.preprocessor.logic import possible, still_needed_for_one_of
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.source import Source, per_source


class LineSite(NamedTuple):
    """A place for new lines, with what must be written around them."""

    scope: Viewpoint  # its offset is where the lines go
    indent: str = ""
    opens: Namespace = ()  # the namespaces and the conditions that must be written around them
    condition: Condition = ()
    has_blank_line_before: bool = False


def beside(entry: Entry) -> LineSite:
    """Give the site on the line after an entry, with its indent."""
    source, origin = entry.scope.source, entry.origin
    scope = Viewpoint(entry.scope.name_lookup, origin.namespace, line_after(source, origin.end))
    return LineSite(scope, source.indent_at(origin.start))


def lists_to_extend(siblings: Sequence[Sibling]) -> tuple[list[list[Sibling]], list[list[Sibling]]]:
    """Group the siblings by file and `#if`, and give the groups that are to get the symbol.

    The first list has the nearest group, and those that share an instantiation with it and so serve
    other builds, unless they have the symbol already. The second has the others, to try if none of
    those works.
    """
    groups: dict[object, list[Sibling]] = {}
    for match in sorted(siblings, key=_rank_as_model, reverse=True):
        groups.setdefault((match.entry.scope.name_lookup, match.entry.condition), []).append(match)
    nearest, *others = groups.values()
    # A sibling whose arguments are all deduced gives `()`, which shows nothing in common.
    shared = set(map(_meanings_of_arguments, nearest)) - {()}
    parallel = [
        group for group in others if not shared.isdisjoint(map(_meanings_of_arguments, group))
    ]
    lacking = [group for group in (nearest, *parallel) if group[0].likeness is Likeness.DIFFERENT]
    is_new = nearest[0].likeness is Likeness.DIFFERENT
    return lacking, [group for group in others if is_new and group not in parallel]


def siblings_of_meant_definition(
    matcher: Matcher, siblings: Sequence[Sibling], definitions: Sequence[Entry]
) -> list[Sibling]:
    """Where a template has several definitions, keep the siblings that use the symbol's.

    Each backend may have its own. An argument that only one definition's siblings share with the
    symbol tells which is meant, and a class counts before a number or a built-in type. Keep all if
    nothing tells. Raise Left if the arguments disagree.
    """
    homes = dict.fromkeys(definition.source for definition in definitions)
    by_home: dict[tuple[Source, ...], list[Sibling]] = defaultdict(list)
    for match in siblings:
        seen = match.entry.scope.translation_unit.sources
        by_home[tuple(home for home in homes if home in seen)].append(match)
    if len(by_home) < 2:
        return list(siblings)
    # The groups that an argument points to, by whether that argument names a class.
    pointed_to: dict[bool, list[list[Sibling]]] = defaultdict(list)
    for at, wanted in matcher.symbol_arguments.items():
        values = [
            {_meaning_of_argument(m, at) for m in group} - {None} for group in by_home.values()
        ]
        if sum(map(len, values)) > len(set().union(*values)):
            continue  # several definitions serve one value, so this tells nothing
        for group, served in zip(by_home.values(), values, strict=True):
            if any(match.entry.scope.meaning_in_symbol(wanted) in served for match in group):
                pointed_to[any(map(is_name, wanted))].append(group)
    chosen = pointed_to[True] or pointed_to[False]
    if any(group != chosen[0] for group in chosen):
        raise Left("several definitions of its template may be meant", "Instantiate it by hand.")
    return chosen[0] if chosen else list(siblings)


def _meaning_of_argument(match: Sibling, at: ArgumentPosition) -> object:
    """Give what a sibling's argument at a position means, or None if it does not spell one."""
    return match.entry.scope.meaning(words(match.arguments[at])) if at in match.arguments else None


def condition_for_types(site: LineSite, types: Iterable[Words]) -> Condition:
    """Give the `#if`s that a line at a site still needs, for its classes to be declared.

    Only a class with a single definition counts.
    """
    unit = site.scope.translation_unit
    known = unit.source.condition_at(site.scope.offset) + site.condition
    needed: Condition = ()
    for name in (name for type_words in types for name in qualified_names(type_words)):
        found = class_definitions(unit.project, name)
        seen = [definition for definition in found if definition.source in unit.sources] or found
        conditions = [definition.source.condition_at(definition.item.start) for definition in seen]
        # `AS_IN_CPP` says that `__cplusplus` is set, so no test of that is ever added.
        if len(conditions) == 1:
            needed += still_needed_for_one_of(conditions, known + needed + AS_IN_CPP)
    return needed


def _rank_as_model(match: Sibling) -> tuple[int, ...]:
    """Give a key that is higher for a sibling which is a better model to copy.

    In order: it is more like the symbol, outside tests and programs, nearer in its arguments, under
    fewer `#if`s, and later in its file.
    """
    entry = match.entry
    return (
        min(match.likeness, Likeness.SAME),  # IDENTICAL makes no better model than SAME
        not _is_test_or_program(entry.scope.source),
        match.nearness,
        -len(entry.condition),
        entry.origin.start,
    )


@per_source
def _is_test_or_program(source: Source) -> bool:
    """Whether a file is in a folder of tests, or has a `main`.

    What such a file instantiates for itself is not linked into the library.
    """
    signatures = (read_signature(item.tokens) for item in outline(source) if "main" in item.words)
    is_test = not {"test", "tests"}.isdisjoint(source.path.split("/"))
    return is_test or any(signature and signature.names == ("main",) for signature in signatures)


def _meanings_of_arguments(match: Sibling) -> tuple[object, ...]:
    """Give what a sibling's template arguments mean. It is empty if all are deduced."""
    return tuple(match.entry.scope.meaning(words(tokens)) for tokens in match.arguments.values())


def site_at_end_of_source(
    project: Project,
    names_in: Callable[[str], NameLookup],
    homes: Sequence[Entry],
    wanted: Iterable[Words],
    unbuilt: Collection[str],
) -> LineSite:
    """Give the site at the end of a source file that has one of a template's definitions.

    `homes` are the definitions. The file that mentions most names of the `wanted` arguments wins.
    The site repeats the definition's `#if`, unless every build of the file has a definition. Raise
    Left if there is no such file, or a tie.
    """
    names = {encode(word) for argument in wanted for word in argument if word.isidentifier()}
    choices = []
    for home in homes:
        if path := _source_with(project, home.source.path, unbuilt):
            choices.append((sum(name in project.read(path) for name in names), path, home))
    places = [
        project.place(h.scope.source.path, h.origin.start, label="defined here") for h in homes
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
    conditions = [entry.condition for entry in homes if entry.scope.source == source]
    condition = (
        home.condition if conditions and possible(condition=(), with_none_of=conditions) else ()
    )
    return LineSite(
        Viewpoint(names_in(path), namespace, len(source.data)),
        opens=namespace,
        condition=condition,
        has_blank_line_before=True,
    )


def moved_into_hidden_namespace(
    site: LineSite, home: Entry, scope: Namespace, namespaces: Namespaces
) -> LineSite:
    """Move a site from a file's end into a namespace that is inline, or that macros open.

    The end of a file is outside it. So follow the definition `home` if that is in the same file,
    and otherwise open the namespaces of the symbol's `scope` by name.
    """
    if home.scope.name_lookup == site.scope.name_lookup:  # each source file has one
        return beside(home)._replace(has_blank_line_before=True)
    # `scope` may end in classes, which cannot be opened: `lib::v1::Box` gives `lib::v1`.
    opens = takewhile(lambda n: n in home.scope.namespace or namespaces.is_hidden(n), scope)
    return site._replace(opens=tuple(opens))


def _source_with(project: Project, path: str, unbuilt: Collection[str]) -> str | None:
    """Pick the source for instantiating a template of `path`: itself, or its nearest includer."""
    if not is_header(path):
        return path
    includes, stem = project.includes, posixpath.basename(path).partition(".")[0]

    def distance(other: str) -> tuple[bool, bool, int, str]:
        """Rank first `a.cu` for `a_impl.h`, then a direct includer, then the nearest folder."""
        is_namesake = stem.startswith(posixpath.basename(other).partition(".")[0])
        shared = len(posixpath.commonpath([path, other]))
        return not is_namesake, other not in includes.includers[path], -shared, other

    units = (
        reader
        for reader in includes.readers(path)
        if includes.is_unit(reader) and reader not in unbuilt
    )
    return min(units, key=distance, default=None)
