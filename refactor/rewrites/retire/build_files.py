"""Removes a retired macro's definitions from one build file."""

from collections.abc import Sequence

from refactor.codes import FindingCode
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.plan import Draft, Edit
from refactor.rewrites.retire.cuts import Splice, with_blank_lines, with_comment_above
from refactor.syntax.build.cmake import is_cmake
from refactor.syntax.build.cmake_definitions import looks_for_flag, needs_item, variable_holding
from refactor.syntax.build.systems import build_definitions, without_definition
from refactor.syntax.preprocessor.tokens import decode, encode


def removals(project: Project, occurrences: Sequence[Occurrence]) -> list[Splice]:
    """Give the cuts that remove these definitions from a build file.

    Whole lines go with their comments and blank lines. One definition is cut at a time, since what
    goes with each depends on the others in its list.
    """
    original = source = occurrences[0].source
    # `source` is what is left of the file so far, and `draft` maps the original's offsets to it.
    draft = Draft(source.data, source.data)
    for occurrence in occurrences:
        if draft.is_replaced(occurrence.start) or _must_stay_in_its_variable(project, occurrence):
            continue
        start = draft.current_offset(occurrence.start)
        definition = next(
            (d for d in build_definitions(source) if d.start == start and d.is_spelled), None
        )
        if definition and definition.cut and (result := without_definition(source, definition)):
            source, draft = result, draft.edited([Edit("", *definition.cut, b"")], occurrence.name)
    lines: list[Splice] = []
    others: list[Splice] = []
    for span in draft.spans:
        is_whole = all(original.line_start(end) == end for end in (span.old_start, span.old_end))
        splice = Splice(
            span.old_start, span.old_end, b"", span.rules, FindingCode.DEFINITION_REMOVED
        )
        if is_whole:
            lines.append(
                splice._replace(
                    start=with_comment_above(original, splice.start, splice.end, span.rules)
                )
            )
        else:
            others.append(splice)
    return sorted([*with_blank_lines(original, lines), *others], key=lambda splice: splice.start)


def _must_stay_in_its_variable(project: Project, definition: Occurrence) -> bool:
    """Whether a flag is in a CMake variable that is searched for it, or that another file needs."""
    source, offset = definition.source, definition.start
    if not is_cmake(source) or not (variable := variable_holding(source, offset)):
        return False
    readers = list(filter(is_cmake, map(project.source, project.search([decode(variable)]))))
    if any(looks_for_flag(reader, variable, encode(definition.name)) for reader in readers):
        return True
    others = (reader for reader in readers if reader.path != source.path)
    return any(needs_item(reader, source, offset) for reader in others)
