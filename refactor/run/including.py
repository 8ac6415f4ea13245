"""Gives each file whose code a rule changes its headers, or warns that it lacks one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from refactor.codes import Code
from refactor.model.project import Project
from refactor.model.translation_unit import TranslationUnit
from refactor.plan import Edit, Finding, Place, Severity, edits_by_path
from refactor.rewrites.shared.including import Includer
from refactor.syntax.languages import Language, is_header
from refactor.syntax.preprocessor.tokens import words_of
from refactor.syntax.regions import Context


def added_includes(
    project: Project, findings: Sequence[Finding], headers: Sequence[str]
) -> Iterator[Finding]:
    includers: dict[str, Includer] = {}
    for path, edits in edits_by_path(findings).items():
        source = project.source(path)
        in_code = (e.start for e in edits if source.region_at(e.start).context is Context.CODE)
        if source.language is Language.CPP and (first := min(in_code, default=None)) is not None:
            cut = [range(edit.start, edit.end + 1) for edit in edits]
            includers[path] = Includer(TranslationUnit(project, path), before=first, avoided=cut)
    for header in headers:
        served = {path for path, includer in includers.items() if includer.lacks(header)}
        for path in sorted(served):
            includer = includers[path]
            others = served.intersection(project.includes.unit_of(path)) - {path}
            if any(map(includer.surely_has, others)):
                served.remove(path)  # it includes a file that gets the header
            else:
                includer.add_as_spelled(header)
    for includer in includers.values():
        yield from includer.findings()


def moved_past(findings: Sequence[Finding], includes: Sequence[Finding]) -> list[Finding]:
    """Restate edits for the files as they are once they have the includes."""
    inserted = edits_by_path(includes)

    def moved(edit: Edit) -> Edit:
        earlier = (other for other in inserted.get(edit.path, ()) if other.end <= edit.start)
        growth = sum(len(other.text) - (other.end - other.start) for other in earlier)
        absorbed = tuple(map(moved, edit.absorbed))
        return edit._replace(start=edit.start + growth, end=edit.end + growth, absorbed=absorbed)

    return [finding._replace(edits=tuple(map(moved, finding.edits))) for finding in findings]


def missing_includes(project: Project, findings: Sequence[Finding]) -> Iterator[Finding]:
    first_uses: dict[tuple[str, str], Finding] = {}
    replaced = next((finding.replaces for finding in findings if finding.replaces), ())
    texts = {macro.name: macro.text for macro in replaced}
    for finding in findings:
        for name in _macros_brought_in(finding, texts.get(finding.subject) or ""):
            first_uses.setdefault((name, finding.edits[0].path), finding)
    lacking: dict[tuple[str, str], list[Place]] = defaultdict(list)
    for (name, path), finding in first_uses.items():
        homes = [definition.path for definition in project.bindings.definitions(name)]
        headers = list(filter(is_header, homes))
        if not headers or not finding.place or not project.includes.unit_of(path).isdisjoint(homes):
            continue
        if not project.bindings.is_sure(name, project.source(path), finding.edits[0].start):
            lacking[name, headers[0]].append(finding.place._replace(label=name))
    for (name, header), (first, *others) in lacking.items():
        message = f"this file now uses {name}, and does not include {header}, which defines it"
        advice = "Give the header, as your files name it, to --add-include."
        yield Finding(
            Severity.WARNING,
            message,
            first,
            advice,
            tuple(others),
            code=Code.HEADER_NOT_INCLUDED,
            subject=header,
        )


def _macros_brought_in(finding: Finding, text: str) -> Sequence[str]:
    if finding.code is not Code.USE_REPLACED:
        return finding.needs
    return [word for word in words_of(text) if word.isupper() and word != finding.subject]
