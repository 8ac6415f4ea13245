"""Turns the lines of aliases into edits, in the files themselves or in the alias header."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from refactor.codes import FindingCode
from refactor.model.occurrences import Occurrence
from refactor.plan import Attention, Finding, Proof, Severity
from refactor.rewrites.rename.occurrences import Occurrences
from refactor.rewrites.shared.causes import name_list
from refactor.syntax.languages import is_header
from refactor.syntax.preprocessor.logic import implies

_BANNER = """\
// Keeps old names working. Delete this file to end that.
// It is read again after each definition, so it has no include guard."""


class Insertion(NamedTuple):
    """Lines that go into a file for the sake of one occurrence."""

    occurrence: Occurrence  # what it serves
    offset: int
    lines: list[str]
    fits_alias_header: bool = True  # or else it must stand in the occurrence's own file
    is_definition: bool = False  # whether it defines the old name after the new one's own
    stem: str = ""  # the renamed word that `##` makes the name from

    @property
    def follows_its_occurrence(self) -> bool:
        """Whether the lines go in below the occurrence that they are for, and not above it."""
        return self.offset > self.occurrence.start


def alias_changes(found: Occurrences, insertions: list[Insertion]) -> Iterator[Finding]:
    """Yield one change for each place where lines of aliases are inserted.

    With an alias header, the lines that fit there go to its end, and the files include it instead.
    """
    header = found.rule.alias_header
    by_place: dict[tuple[str, int], list[Insertion]] = defaultdict(list)
    shared = [insertion for insertion in insertions if insertion.fits_alias_header]
    if header and shared:
        text = found.project.read(header)
        in_header = by_place[header, len(text)]
        if not text:
            in_header.append(shared[0]._replace(lines=_BANNER.splitlines()))
        in_header += (insertion._replace(lines=["", *insertion.lines]) for insertion in shared)
        insertions = [insertion for insertion in insertions if not insertion.fits_alias_header]
        insertions += _includes_of_alias_header(header, shared)
        yield from _warn_if_build_omits(found, header, shared)
    for insertion in insertions:
        by_place[insertion.occurrence.path, insertion.offset].append(insertion)
    for (path, offset), there in by_place.items():
        # In a file, what serves the line above comes first. The header has the opposite order:
        # first what would precede a test, such as the lines that give NEW a user's value of OLD.
        there.sort(key=lambda insertion: insertion.follows_its_occurrence, reverse=path != header)
        yield _finding_for_insertions(found, path, offset, there)


def _warn_if_build_omits(
    found: Occurrences, header: str, shared: list[Insertion]
) -> Iterator[Finding]:
    """Warn where a build file lists a header that will include the alias header, but not that.

    It may be the list of what is installed, and `__has_include` would hide that a file is missing.
    """
    project, omitted = found.project, posixpath.basename(header)
    includers = {posixpath.basename(insertion.occurrence.path) for insertion in shared}
    build_files = project.macros.build_files
    if any(project.search([omitted], build_files)):
        return
    # One warning is enough. `ends` are the offsets just past each header's name in a build file.
    for path, ends in islice(project.locate(filter(is_header, includers), build_files), 1):
        message = f"the build names headers one by one, but not {header}, which holds their aliases"
        advice = "Install it with them."
        yield project.warning(FindingCode.NO_ALIAS, path, ends[0] - 1, message, advice)


def _finding_for_insertions(
    found: Occurrences, path: str, offset: int, insertions: list[Insertion]
) -> Finding:
    """Make one finding that inserts all these lines at an offset, each distinct block once."""
    blocks = dict.fromkeys(tuple(insertion.lines) for insertion in insertions)
    text = "\n".join(line for block in blocks for line in block)
    edit = found.project.source(path).insert_lines(offset, text)
    served = [insertion.occurrence for insertion in insertions]
    is_reshaped = any(found.renaming(occurrence.name).pattern.shape for occurrence in served)
    return Finding(
        Severity.CHANGE,
        f"keep {name_list(served)} working",
        found.project.place(path, offset, offset),
        edits=(edit._replace(proof=Proof.BUILDS if is_reshaped else Proof.SAME_TOKENS),),
        attention=Attention.INSERTED,
        # The renamed names that it serves. `find_changes` puts them in one group.
        group=" ".join(insertion.stem or insertion.occurrence.name for insertion in insertions),
        code=FindingCode.ALIAS_ADDED,
    )


def _includes_of_alias_header(header: str, shared: list[Insertion]) -> Iterator[Insertion]:
    """Yield the `#include`s of the alias header that replace the insertions moved into it.

    Each file reads the header before its first test, and after each run of definitions.
    """
    next_inclusion: dict[str, int] = {}  # by file: the offset of the nearest one further down
    for insertion in sorted(shared, key=lambda insertion: -insertion.offset):
        source = insertion.occurrence.source
        if insertion.follows_its_occurrence:
            below, here = next_inclusion.get(source.path), source.condition_at(insertion.offset)
            if below is not None and implies(here, source.condition_at(below)):
                continue  # the `#include` further down serves this one too
            next_inclusion[source.path] = insertion.offset
        name = posixpath.relpath(f"/{header}", posixpath.dirname(f"/{source.path}"))
        # The test lets the project end its aliases by just deleting the header.
        lines = [f'#if __has_include("{name}")', f'#include "{name}"', "#endif"]
        yield insertion._replace(lines=lines)
