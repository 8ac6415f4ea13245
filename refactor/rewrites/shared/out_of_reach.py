"""Reports names in files that are built with the project, but that a run cannot edit."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from refactor.codes import Code
from refactor.files.base import IGNORED, Gap
from refactor.model.includes import includes_in, walk
from refactor.model.mentions import is_generated
from refactor.model.occurrences import Occurrence, occurrences_in, wanted_words
from refactor.model.project import Project
from refactor.model.search import Needles
from refactor.plan import Finding, Place, Severity
from refactor.syntax.languages import is_cpp_file
from refactor.syntax.source import Source


def find_out_of_reach(
    project: Project,
    parts: Iterable[str],
    wanted: Callable[[str], object],
    going: Collection[str] = (),
    new_name: Callable[[str], str] | None = None,
) -> Iterator[Finding]:
    """Report the files that cannot be edited and hold a `wanted` name. `parts` are its needles.

    It is an error if compiled code would keep one of the names that are `going`, unless its file
    also defines the `new_name` of that name.
    """
    needles = Needles(parts)
    gaps = list(project.texts.beyond_reach()) if needles else []
    held = {gap: found for gap in gaps if (found := _occurrences(gap, needles, wanted))}
    unreadable = [gap for gap in gaps if gap.content is None and is_cpp_file(gap.path) and going]
    included = _included(project, gaps) if held or unreadable else set()
    places: dict[tuple[Severity, str, str], list[Place]] = defaultdict(list)
    for gap, found in held.items():
        is_compiled = gap.is_own or gap in included
        stranded = [use for use in found if is_compiled and use.is_code and use.name in going]
        if new_name:
            stranded = [use for use in stranded if not _defines_both(use, new_name(use.name))]
        if stranded or is_compiled or gap.reason != IGNORED:
            severity = Severity.ERROR if stranded else Severity.WARNING
            places[severity, gap.reason, gap.advice].append(_place((stranded or found)[0]))
    for (severity, reason, advice), (first, *others) in places.items():
        verb = "cannot change" if severity is Severity.ERROR else "left"
        message = f"{verb} {first.label} in {first.path}: {reason}"
        yield Finding(severity, message, first, advice, tuple(others), code=Code.OUT_OF_REACH)
    for gap in included.intersection(unreadable):
        message = f"{gap.path} is included and may hold {min(going)}, but {gap.reason}"
        place = Place.of_line(gap.path)
        yield Finding(Severity.ERROR, message, place, gap.advice, code=Code.OUT_OF_REACH)


def _defines_both(use: Occurrence, new: str) -> bool:
    """Whether the use's file defines both the old name and the new one.

    Such a file has made the rename already, and keeps the old name as an alias.
    """
    return {use.name, new} <= use.source.macro_directives.keys()


def _occurrences(gap: Gap, needles: Needles, wanted: Callable[[str], object]) -> list[Occurrence]:
    """Find the wanted names in a file that cannot be edited."""
    text = gap.content or b""
    candidates = wanted_words(text, needles.ends_in(text), wanted)
    source = Source(gap.path, text)
    found = occurrences_in(source, candidates)
    return [other for other in found if not source.is_exempt(other.start)]


def _place(occurrence: Occurrence) -> Place:
    source, start, end, name = occurrence
    line, column = source.data.count(b"\n", 0, start) + 1, start - source.line_start(start) + 1
    return Place(source.path, line, column, line, column + end - start, name)


def _included(project: Project, gaps: Sequence[Gap]) -> set[Gap]:
    """Pick the uneditable files that the project's code includes, directly or through each other.

    An ignored file that the build generates does not count.
    """
    by_name: dict[str, list[Gap]] = defaultdict(list)
    for gap in gaps:
        if gap.reason != IGNORED or not _is_build_product(project, gap):
            by_name[posixpath.basename(gap.path)].append(gap)

    def included_by(source: Source) -> Iterator[Gap]:
        for include in includes_in(source):
            beside = posixpath.join(posixpath.dirname(source.path), include.name)
            for gap in by_name.get(posixpath.basename(include.name), ()):
                # Of two headers of one name, the project's own is meant, unless this is nearer.
                rivals = set(project.includes.files_named(include.name)) - {gap.path}
                fits = f"/{gap.path}".endswith(f"/{include.name}") and not rivals
                if fits or posixpath.normpath(beside) == gap.path:
                    yield gap

    naming = map(project.source, list(project.search(by_name, project.code_paths)))
    first = [gap for source in naming for gap in included_by(source)]
    return set(walk(first, lambda gap: included_by(Source(gap.path, gap.content or b""))))


def _is_build_product(project: Project, gap: Gap) -> bool:
    """Whether a file has a template in the project, or says that it is generated.

    The next build writes it again, from what the run has changed.
    """
    name = posixpath.basename(gap.path)
    has_template = any(name + suffix in project.by_file_name for suffix in (".in", ".cmake"))
    return has_template or is_generated(Source(gap.path, gap.content or b""))
