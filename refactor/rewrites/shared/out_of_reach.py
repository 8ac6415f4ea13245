"""Reports names in files that are built with the project, but that a run cannot edit."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, chain

from refactor.codes import FindingCode
from refactor.files.base import IGNORED, UneditablePath
from refactor.model.includes import includes_in, reachable_from
from refactor.model.mentions import is_generated
from refactor.model.occurrences import Occurrence, occurrences_in, wanted_words
from refactor.model.project import Project
from refactor.model.search import Needles
from refactor.plan import Finding, Place, Severity
from refactor.syntax.languages import is_cpp_file
from refactor.syntax.preprocessor.tokens import encode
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
    files = list(project.texts.beyond_reach()) if needles else []
    included = cache(lambda: _included_by_project(project, files))

    def is_stranded(use: Occurrence) -> bool:
        has_alias = new_name and use.name in going and _defines_both(use, new_name(use.name))
        return use.name in going and use.is_code and not has_alias

    places: dict[tuple[Severity, str, str], list[Place]] = defaultdict(list)
    for file in files:
        # They are found lazily, as a huge file may have millions.
        uses = _occurrences_in_file(file, needles, wanted)
        if not (first_use := next(uses, None)):
            continue
        is_compiled = file.is_own or file in included() or _is_source_of_the_build(project, file)
        if is_compiled and (stranded := next(filter(is_stranded, chain([first_use], uses)), None)):
            places[Severity.ERROR, file.reason, file.advice].append(_place(stranded))
        elif is_compiled or file.reason != IGNORED:  # git ignores many files that do not matter
            places[Severity.WARNING, file.reason, file.advice].append(_place(first_use))
    for (severity, reason, advice), (first, *others) in places.items():
        verb = "cannot change" if severity is Severity.ERROR else "left"
        message = f"{verb} {first.label} in {first.path}: {reason}"
        yield Finding(
            severity, message, first, advice, tuple(others), code=FindingCode.OUT_OF_REACH
        )
    unsearched = (file for file in files if file.content is None and is_cpp_file(file.path))
    if going:
        yield from (_may_hold(file, min(going)) for file in unsearched if file in included())


def _is_source_of_the_build(project: Project, file: UneditablePath) -> bool:
    """Whether a source includes one of the project's own headers, and a build file names it.

    A wildcard in one of its folders counts as naming it.
    """
    if file.reason == IGNORED or not is_cpp_file(file.path):
        return False
    includes = includes_in(Source(file.path, file.content or b""))
    headers = (path for include in includes for path in project.includes.files_named(include.name))
    if not any(map(project.can_edit, headers)):
        return False
    folders = accumulate(file.path.split("/")[:-1], posixpath.join)
    _, suffix = posixpath.splitext(file.path)
    wildcards = [f"{folder}/{stem}{suffix}" for folder in folders for stem in ("*", "%", "**/*")]
    return any(project.search([file.path, *wildcards], project.macros.build_files))


def _may_hold(file: UneditablePath, name: str) -> Finding:
    """Make the error for an included file that could not be searched, and so may hold any name."""
    message = f"{file.path} is included and may hold {name}, but {file.reason}"
    place = Place.of_line(file.path)
    return Finding(Severity.ERROR, message, place, file.advice, code=FindingCode.OUT_OF_REACH)


def _defines_both(use: Occurrence, new: str) -> bool:
    """Whether the use's file defines both the old name and the new one.

    Such a file has made the rename already, and keeps the old name as an alias.
    """
    return {use.name, new} <= use.source.macro_directives.keys()


def _occurrences_in_file(
    uneditable: UneditablePath, needles: Needles, wanted: Callable[[str], object]
) -> Iterator[Occurrence]:
    """Find the wanted names in a file that cannot be edited."""
    text = uneditable.content or b""
    candidates = wanted_words(text, needles.ends_in(text), wanted)
    source = Source(uneditable.path, text)
    found = occurrences_in(source, candidates)
    # A name under a `pdrefactor: ignore` or `off` comment is meant to stay.
    return (other for other in found if not source.is_exempt(other.start))


def _place(occurrence: Occurrence) -> Place:
    source, start, end, name = occurrence
    line, column = source.data.count(b"\n", 0, start) + 1, start - source.line_start(start) + 1
    return Place(source.path, line, column, line, column + end - start, name)


def _included_by_project(
    project: Project, uneditables: Sequence[UneditablePath]
) -> set[UneditablePath]:
    """Pick the uneditable files that the project's code includes, directly or through each other.

    An ignored file that the build generates does not count.
    """
    by_name: dict[str, list[UneditablePath]] = defaultdict(list)
    for uneditable in uneditables:
        if uneditable.reason != IGNORED or not _is_build_product(project, uneditable):
            by_name[posixpath.basename(uneditable.path)].append(uneditable)

    def included_by(source: Source) -> Iterator[UneditablePath]:
        for include in includes_in(source):
            beside = posixpath.join(posixpath.dirname(source.path), include.name)
            for uneditable in by_name.get(posixpath.basename(include.name), ()):
                # Of two headers of one name, the project's own is meant, unless this is nearer.
                rivals = set(project.includes.files_named(include.name)) - {uneditable.path}
                fits = f"/{uneditable.path}".endswith(f"/{include.name}") and not rivals
                if fits or posixpath.normpath(beside) == uneditable.path:
                    yield uneditable

    naming = map(project.source, list(project.search(by_name, project.code_paths)))
    first = [uneditable for source in naming for uneditable in included_by(source)]
    return set(
        reachable_from(
            first,
            lambda uneditable: included_by(Source(uneditable.path, uneditable.content or b"")),
        )
    )


def _is_build_product(project: Project, uneditable: UneditablePath) -> bool:
    """Whether a file has a template in the project, or says that it is generated.

    The next build writes it again, from what the run has changed.
    """
    name = posixpath.basename(uneditable.path)
    file = Source(uneditable.path, uneditable.content or b"")
    defined = [encode(macro) for macro in file.macro_directives]
    for suffix in (".in", ".cmake"):
        for path in project.by_file_name.get(name + suffix, ()):
            # A template that lacks most of its macros only shares its name.
            shared = [macro for macro in defined if macro in project.source(path).data]
            if not defined or 2 * len(shared) > len(defined):
                return True
    return is_generated(file)
