"""Refuses a new `true` or `false` where C does not know it. In an `#if`, either would be 0."""

from collections.abc import Iterator, Sequence

from refactor.codes import FindingCode
from refactor.model.includes import includes_in
from refactor.model.project import Project, per_project
from refactor.plan import Edit, Finding, Severity
from refactor.syntax.preprocessor.tokens import decode, words_of
from refactor.syntax.regions import Context

_BOOLEANS = frozenset(["true", "false"])


def unknown_booleans(project: Project, findings: Sequence[Finding]) -> Iterator[Finding]:
    """Yield an error if the text of a pattern or of `--replace` brings a boolean into such C."""
    replaces = any(finding.claims.replaces for finding in findings)
    places = [
        project.place(edit.path, edit.start)
        for finding in findings
        if replaces or finding.code is FindingCode.REWRITTEN
        for edit in finding.edits
        if _brings_boolean_into_c(project, edit) and not _has_booleans(project, edit.path)
    ]
    if places:
        first, *others = places
        message = "C knows true and false only from <stdbool.h>, which this file lacks"
        advice = "Pass --add-include '<stdbool.h>', or write 1 and 0."
        code = FindingCode.HEADER_NOT_INCLUDED
        yield Finding(Severity.ERROR, message, first, advice, tuple(others), code=code)


def _brings_boolean_into_c(project: Project, edit: Edit) -> bool:
    if b"true" not in edit.text and b"false" not in edit.text:
        return False
    source = project.source(edit.path)
    old, new = (words_of(decode(text)) for text in (source.data[edit.start : edit.end], edit.text))
    is_new = not _BOOLEANS.isdisjoint(set(new) - set(old))
    is_code = source.context_at(edit.start) is Context.CODE
    return is_new and is_code and project.is_read_as_c(source, edit.start)


@per_project
def _has_booleans(project: Project, path: str) -> bool:
    """Whether a C file, or a file that C reads with it, includes `<stdbool.h>` or uses `true`."""
    includes = project.includes
    c_units = (reader for reader in includes.readers(path) if reader.endswith(".c"))
    paths = sorted(includes.unit_of(path).union(*map(includes.unit_of, c_units)))
    headers = {include.name for other in paths for include in includes_in(project.source(other))}
    if "stdbool.h" in headers or project.outside_headers_include("stdbool.h"):
        return True
    uses = project.macros.occurrences(_BOOLEANS, paths)
    return any(use.is_code and project.is_read_as_c(use.source, use.start) for use in uses)
