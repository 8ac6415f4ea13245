"""Gives each file whose code a rule changes its headers, or warns that it lacks one."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence

from refactor.codes import FindingCode
from refactor.errors import likeliest_spelling
from refactor.model.expansions import definitions_lookup
from refactor.model.project import Project
from refactor.model.translation_unit import TranslationUnit
from refactor.plan import Edit, Finding, OffsetMap, Place, Severity, edits_by_path
from refactor.rewrites.shared.include_places import hosts_of_includes
from refactor.rewrites.shared.includer import Includer
from refactor.syntax.languages import Language, is_header
from refactor.syntax.preprocessor.tokens import words_of
from refactor.syntax.regions import Context
from refactor.syntax.source import Source


def added_includes(
    project: Project, findings: Sequence[Finding], headers: Sequence[str]
) -> Iterator[Finding]:
    """Yield the includes of `headers` for the files whose code the findings change."""
    by_path, needed_at = edits_by_path(findings), dict[str, int]()
    for path, edits in by_path.items():
        source = project.source(path)
        in_code = (e.start for e in edits if source.region_at(e.start).context is Context.CODE)
        if source.language is Language.CPP and (first := min(in_code, default=None)) is not None:
            # A fragment that is included between braces can hold no include; its includers do.
            for host, offset in hosts_of_includes(project, source, first):
                needed_at[host] = min(offset, needed_at.get(host, offset))
    includers: dict[str, Includer] = {}
    for path, offset in needed_at.items():
        if project.can_edit(path):
            # No include may go inside an edit. `Includer` takes ranges that hold their end.
            edited = [range(edit.start, edit.end + 1) for edit in by_path.get(path, ())]
            includers[path] = Includer(
                TranslationUnit(project, path), before=offset, avoided=edited
            )
        else:
            message = "this includes a changed fragment, and was not given its new header"
            yield project.warning(
                FindingCode.HEADER_NOT_INCLUDED, path, offset, message, "Widen PATH."
            )
    if includers:
        for header in headers:
            yield from _warn_if_not_found(project, header)
            receivers = {path for path, includer in includers.items() if includer.lacks(header)}
            for path in sorted(receivers):
                includer = includers[path]
                others = receivers.intersection(project.includes.unit_of(path)) - {path}
                if any(map(includer.surely_has, others)):
                    receivers.remove(path)  # it includes a file that gets the header
                else:
                    includer.add_as_spelled(header)
    for includer in includers.values():
        yield from includer.findings()


def _warn_if_not_found(project: Project, header: str) -> Iterator[Finding]:
    """Warn of a header that the project does not have, unless it is plainly from outside."""
    name = header.strip('<>"')
    is_outside = header.startswith("<") and name.partition("/")[0] not in project.folder_names
    if is_outside or project.knows_header(name):
        return
    file_name = posixpath.basename(name)
    similar = likeliest_spelling(file_name, filter(is_header, project.by_file_name))
    advice = "If it is outside the project, write it as <a.h>, or name its folder with -I."
    if similar:
        advice = f"Did you mean {project.by_file_name[similar][0]}? {advice}"
    message = f"included {name}, which is not among the project's files"
    yield Finding(Severity.WARNING, message, None, advice, code=FindingCode.HEADER_NOT_INCLUDED)


def moved_past(findings: Sequence[Finding], includes: Sequence[Finding]) -> list[Finding]:
    """Shift edits to their offsets in the files as they are once those have the new includes.

    An edit may hold smaller ones that it has absorbed, which move too.
    """
    maps = {path: OffsetMap.of(edits) for path, edits in edits_by_path(includes).items()}

    def moved(edit: Edit) -> Edit:
        growth = maps[edit.path](edit.start) - edit.start if edit.path in maps else 0
        absorbed = tuple(map(moved, edit.absorbed))
        return edit._replace(start=edit.start + growth, end=edit.end + growth, absorbed=absorbed)

    return [finding._replace(edits=tuple(map(moved, finding.edits))) for finding in findings]


def missing_includes(project: Project, findings: Sequence[Finding]) -> Iterator[Finding]:
    """Warn where new text uses a name whose header the file does not include."""
    first_place_by_file: dict[str, dict[str, Place]] = defaultdict(dict)
    checked: set[tuple[str, str]] = set()
    for name, edit, place in _new_uses_of_names(findings):
        source = project.source(edit.path)
        # Once for each file is enough, unless the file itself defines or undefines the name.
        is_new = (name, edit.path) not in checked or name in source.macro_directives
        checked.add((name, edit.path))
        if is_new and not _is_visible_at(project, name, source, edit.start):
            first_place_by_file[name].setdefault(edit.path, place._replace(label=name))
    for name, places in first_place_by_file.items():
        yield _warning_of_unseen_name(project, name, places)


def _new_uses_of_names(findings: Sequence[Finding]) -> Iterator[tuple[str, Edit, Place]]:
    """Yield each name that a change's new text needs, with the change's first edit and place."""
    replaced = next((f.claims.replaces for f in findings if f.claims.replaces), ())
    texts = {macro.name: macro.text for macro in replaced}
    # A parameter stands for an argument, which the file had already.
    parameters = {name for macro in replaced for name in macro.parameters or ()}
    for finding in findings:
        if finding.edits and finding.place:
            for name in _names_brought_in(finding, texts.get(finding.subject) or ""):
                if name not in parameters:
                    yield name, finding.edits[0], finding.place


def _warning_of_unseen_name(project: Project, name: str, places: dict[str, Place]) -> Finding:
    """Make the warning that some files now use a name that they cannot see. Each has one place."""
    definers = _defining_files(project, name)
    # Including a header is no remedy if that header itself lacks the name.
    header = next((home for home in definers if is_header(home) and home not in places), "")
    if header:
        message = f"this file now uses {name}, and does not include {header}, which has it"
        advice = "Give the header, as your files name it, to --add-include."
    else:
        message = f"this now uses {name}, but its definition in {definers[0]} does not reach here"
        advice = "Move the definition, or exempt this use."
    first, *others = places.values()
    return Finding(
        Severity.WARNING,
        message,
        first,
        advice,
        tuple(others),
        code=FindingCode.HEADER_NOT_INCLUDED,
        subject=header,  # what the remedy passes to `--add-include`
    )


def _defining_files(project: Project, name: str) -> list[str]:
    """List the files that define a macro, or else those that declare the name, headers first.

    The list is empty if no header declares it, since then there is nothing to include.
    """
    if definitions := project.bindings.definitions(name):
        return [definition.path for definition in definitions]
    declarers = [found.source.path for found in project.declarations.in_namespaces(name)]
    return sorted(declarers, key=is_header, reverse=True) if any(map(is_header, declarers)) else []


def _sees_declaration(
    project: Project, name: str, definers: set[str], source: Source, offset: int
) -> bool:
    """Whether a place may be taken to see a name that is no macro, which `definers` declare.

    A file that has the name already gets it from somewhere. A header may get it from the units that
    include it, if all of them do. A place in a directive is not judged.
    """
    includes = project.includes
    if source.directive_at(offset) or any(project.macros.occurrences([name], [source.path])):
        return True
    if not definers.isdisjoint(includes.unit_of(source.path)):
        return True
    units = list(filter(includes.is_unit, includes.readers(source.path)))
    is_served = bool(units) and not any(
        definers.isdisjoint(includes.unit_of(unit)) for unit in units
    )
    # Or the name may mean a member of the class around the place, which needs no header.
    return is_served or bool(project.declarations.member(name, source, offset))


def _is_visible_at(project: Project, name: str, source: Source, offset: int) -> bool:
    """Whether a name's definition or declaration can be seen at a place.

    Also true of a name that the project does not define, since nothing is known of it.
    """
    bindings = project.bindings
    if not (definers := set(_defining_files(project, name))):
        return True
    if not bindings.is_macro(name):
        return _sees_declaration(project, name, definers, source, offset)
    # In a file that defines the macro, it depends on where the definition stands.
    if source.path in definers:
        return bool(definitions_lookup(project, source, offset)(name))
    is_included = not project.includes.unit_of(source.path).isdisjoint(definers)
    # A header that does not include it may still get it from every file that includes the header.
    return is_included or bindings.is_sure(name, source, offset)


def _names_brought_in(finding: Finding, text: str) -> Sequence[str]:
    """List the names that a change's new text uses, and that the file must therefore see."""
    if finding.code is not FindingCode.USE_REPLACED or not text:
        return finding.claims.needs
    from refactor.rewrites.replacements.names import looked_up  # tree-sitter is slow to load

    return [
        name.text
        for name in looked_up(words_of(text))
        # The macro's own name was there before, and a name in `std` is not the project's.
        if name.text != finding.subject and name.qualifier != "std"
    ]
