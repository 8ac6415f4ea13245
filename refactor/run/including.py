"""Gives each file whose code a rule changes its headers, or warns that it lacks one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from refactor.codes import Code
from refactor.model.expansions import binder
from refactor.model.project import Project
from refactor.model.translation_unit import TranslationUnit
from refactor.plan import Edit, Finding, Place, Severity, edits_by_path
from refactor.rewrites.shared.including import Includer
from refactor.syntax.languages import Language, is_header
from refactor.syntax.preprocessor.tokens import words_of
from refactor.syntax.regions import Context
from refactor.syntax.source import Source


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
    replaced = next((finding.replaces for finding in findings if finding.replaces), ())
    texts = {macro.name: macro.text for macro in replaced}
    lacking: dict[str, dict[str, Place]] = defaultdict(dict)
    checked: set[tuple[str, str]] = set()
    for finding in (finding for finding in findings if finding.edits and finding.place):
        path, offset = finding.edits[0][:2]
        source = project.source(path)
        for name in _macros_brought_in(finding, texts.get(finding.subject) or ""):
            is_new = (name, path) not in checked or name in source.macro_directives
            checked.add((name, path))
            if finding.place and is_new and not _reaches(project, name, source, offset):
                lacking[name].setdefault(path, finding.place._replace(label=name))
    for name, places in lacking.items():
        homes = [definition.path for definition in project.bindings.definitions(name)]
        header = next((home for home in homes if is_header(home) and home not in places), "")
        if header:
            message = f"this file now uses {name}, and does not include {header}, which defines it"
            advice = "Give the header, as your files name it, to --add-include."
        else:
            message = f"this now uses {name}, but its definition in {homes[0]} does not reach here"
            advice = "Move the definition, or exempt this use."
        first, *others = places.values()
        yield Finding(
            Severity.WARNING,
            message,
            first,
            advice,
            tuple(others),
            code=Code.HEADER_NOT_INCLUDED,
            subject=header,
        )


def _reaches(project: Project, name: str, source: Source, offset: int) -> bool:
    """Also true of a name that the project does not define, since nothing is known of it."""
    bindings = project.bindings
    if not (homes := {definition.path for definition in bindings.definitions(name)}):
        return True
    if source.path in homes:
        return bool(binder(project, source, offset)(name))
    is_included = not project.includes.unit_of(source.path).isdisjoint(homes)
    return is_included or bindings.is_sure(name, source, offset)


def _macros_brought_in(finding: Finding, text: str) -> Sequence[str]:
    if finding.code is not Code.USE_REPLACED:
        return finding.needs
    return [word for word in words_of(text) if word.isupper() and word != finding.subject]
