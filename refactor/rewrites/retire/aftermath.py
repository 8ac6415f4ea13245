"""Says what a retirement has left dead, each with the way to remove it."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from refactor.codes import FindingCode
from refactor.model.definitions import Definition
from refactor.model.expansions import distinct_forms
from refactor.model.includes import includes_in
from refactor.model.occurrences import Occurrence, Role, wanted_words
from refactor.model.pastes import names_that_pastes_may_build
from refactor.model.project import Project
from refactor.model.public_headers import is_declared_public, is_offered_to_users
from refactor.model.system_macros import is_read_by_system_headers, is_reserved
from refactor.model.usage import counts_as_use
from refactor.plan import Edit, Finding, Severity, edits_by_path
from refactor.syntax.languages import UNIT_SUFFIXES, Language, is_header
from refactor.syntax.preprocessor.lexemes import on_one_line
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.source import Source

_SUFFIXES_OF_CODE = (*UNIT_SUFFIXES, ".inc", ".inl", ".ipp", ".tpp", ".def")
_MOST_FILES = 8  # a macro that more files name is in use
_LIKE_A_MACRO = re.compile(rb"\b_*[A-Z][A-Z0-9]*_\w*|\b[A-Z]{3,}\b")


def find_aftermath(
    project: Project, changes: Sequence[Finding], retired: Collection[str]
) -> Iterator[Finding]:
    """Yield notes on the files and macros that these changes leave without a purpose."""
    edits = {
        path: in_file
        for path, in_file in edits_by_path(changes).items()
        if project.source(path).language is Language.CPP
    }
    after = project.edited(changes)
    names_in_old_text, redefined, headers = set[str](), set[str](), set[str]()
    for path, in_file in edits.items():
        old, new = project.source(path), after.source(path)
        words = (w for e in in_file for w in _LIKE_A_MACRO.findall(old.data, e.start, e.end))
        names_in_old_text |= {word.decode() for word in words}
        redefined |= {
            n
            for n in old.macro_directives
            if _conditions_of_directives(old, n) != _conditions_of_directives(new, n)
        }
        headers.update(_headers_cut(project, old, in_file))
        yield from _note_if_only_includes_remain(after, old)
    yield from _dead_headers(after, sorted(headers))
    # A macro may have lost its last use in the text that went, or its last definition.
    names = {
        name for name in (names_in_old_text | redefined) - set(retired) if not is_reserved(name)
    }
    # Count the files that still name each macro. One that many name is in use, and is skipped.
    file_counts = Counter(
        name
        for _, found in after.extract(names, partial(wanted_words, wanted=names.__contains__))
        for name in {word for _start, _end, word, _bare_name in found}
    )
    rare = {
        name for name in file_counts if name in redefined or 0 < file_counts[name] <= _MOST_FILES
    }
    yield from _dead_macros(project, after, sorted(rare & names), redefined)


def _conditions_of_directives(source: Source, name: str) -> list[object]:
    """List the condition around each directive in a file that defines or undefines a name."""
    return [source.condition_at(d.start) for d in source.macro_directives.get(name, ())]


def _note(
    after: Project, code: FindingCode, path: str, start: int, message: str, advice: str
) -> Finding:
    """Make a note at an offset in a file of `after`, which is the project with the edits made."""
    return Finding(Severity.NOTE, message, after.place(path, start), advice, code=code)


def _note_if_only_includes_remain(after: Project, old: Source) -> Iterator[Finding]:
    """Note a source file that the changes leave with nothing but includes."""
    new = after.source(old.path)
    keywords = {directive.keyword for directive in new.directives}
    has_no_code = new.first_token == len(new.data)
    is_hollow = has_no_code and keywords == {"include"}
    includes_code = any(include.name.endswith(_SUFFIXES_OF_CODE) for include in includes_in(new))
    # One that had no code before is not this rule's doing.
    if (
        is_hollow
        and not includes_code
        and not is_header(old.path)
        and old.first_token < len(old.data)
    ):
        message = "this source now holds only comments and includes"
        advice = "Remove it with git rm, and from the build."
        yield _note(after, FindingCode.DEAD_FILE, old.path, start=0, message=message, advice=advice)


def _headers_cut(project: Project, old: Source, edits: list[Edit]) -> Iterator[str]:
    """Yield the project's headers whose `#include` these edits remove."""
    for include in includes_in(old):
        is_cut = any(e.start <= include.directive.start < e.end for e in edits)
        if is_cut and (path := project.includes.resolve(include)):
            yield path


def _dead_headers(after: Project, headers: Sequence[str]) -> Iterator[Finding]:
    """Note each of these headers that nothing includes any more, unless it is public."""
    possible_includers = list(after.search(map(posixpath.basename, headers), after.code_paths))
    for path in headers:
        name = posixpath.basename(path)
        if not is_header(name) and any(after.search([name], after.macros.build_files)):
            continue  # a source that a unity build included, and that is compiled by itself too
        if not _is_included(after, path, possible_includers) and not is_declared_public(
            after, path
        ):
            message = "nothing includes this header any more"
            advice = "Remove it with git rm, unless it is public."
            yield _note(after, FindingCode.DEAD_FILE, path, start=0, message=message, advice=advice)


def _is_included(project: Project, path: str, among: Sequence[str]) -> bool:
    """Whether any of the files `among` may include a header.

    A `#define` that holds its name counts, since that macro may be what an `#include` names.
    """
    name = posixpath.basename(path)
    for source in map(project.source, project.search([name], among)):
        defines = (source.data[d.rest : d.end] for d in source.directives if d.keyword == "define")
        if any(path in project.includes.candidates(include) for include in includes_in(source)):
            return True
        if any(encode(name) in text for text in defines):
            return True
    return False


def _dead_macros(
    project: Project, after: Project, names: Sequence[str], redefined: Collection[str]
) -> Iterator[Finding]:
    """Note each macro that has lost its last definition or use, or now has one value.

    `project` is as it was before the changes. `redefined` are the macros whose `#define`s or
    `#undef`s those touch.
    """
    by_name = {name: list[Occurrence]() for name in names}
    for occurrence in after.macros.occurrences(names):
        by_name[occurrence.name].append(occurrence)
    for name, occurrences in by_name.items():
        is_defined = any(other.definition for other in occurrences)
        uses = [other for other in occurrences if counts_as_use(other, other.role)]
        note = None
        if is_defined and not uses:
            note = _note_if_last_use_went(project, after, occurrences)
        elif uses and name in redefined and is_defined:
            note = _note_if_one_value_is_left(project, after, occurrences, uses)
        elif uses and name in redefined:
            note = _note_if_last_definition_went(project, after, uses)
        if note:
            yield note._replace(subject=name)


def _note_if_last_definition_went(
    before: Project, after: Project, uses: Sequence[Occurrence]
) -> Finding | None:
    """Note a name that has `uses` and no definition after the changes, if it had one before."""
    name = uses[0].name
    if not before.bindings.is_macro(name):
        return None
    in_code = next((use for use in uses if use.role is Role.EXPANDED), None)
    # The code may now get an outside macro of the same name.
    if in_code and any(map(_may_shadow_outside_macro, before.bindings.definitions(name))):
        return None
    if in_code:
        use, advice = in_code, "Check that something else declares it."
    else:
        use, advice = uses[0], f"Remove it with --never-defined {name}."
    message = f"{name} has lost its last definition"
    return _note(after, FindingCode.DEAD_MACRO, use.path, use.start, message, advice)


def _note_if_last_use_went(
    before: Project, after: Project, occurrences: Sequence[Occurrence]
) -> Finding | None:
    """Note a macro that has no use after the changes, if it had one and nobody else may read it."""
    first = occurrences[0]
    name, definitions = first.name, [other.definition for other in occurrences if other.definition]
    if is_read_by_system_headers(name) or definitions[0].is_include_guard:
        return None
    if not _was_used(before, name):
        return None
    # A paste or a user may use it where the name is not spelled.
    if names_that_pastes_may_build(after, [name]) or is_offered_to_users(after, definitions):
        return None
    message, advice = f"{name} has lost its last use", f"Remove it with --never-defined {name}."
    return _note(after, FindingCode.DEAD_MACRO, first.path, first.start, message, advice)


def _note_if_one_value_is_left(
    before: Project, after: Project, occurrences: Sequence[Occurrence], uses: Sequence[Occurrence]
) -> Finding | None:
    """Note a private macro whose definitions all agree after the changes, so that it can go too."""
    definitions = [other.definition for other in occurrences if other.definition]
    advice = _advice_if_one_value(after, definitions, uses)
    if not advice or is_offered_to_users(after, definitions):
        return None
    first = next(other for other in occurrences if other.definition)
    had_several_values = len(distinct_forms(before.bindings.definitions(first.name))) > 1
    # A macro that always had one value, and that nothing tests, is no news.
    if not had_several_values and all(use.role is not Role.TESTED for use in uses):
        return None
    message = f"{first.name} now has one value everywhere"
    return _note(after, FindingCode.CONSTANT_MACRO, first.path, first.start, message, advice)


def _may_shadow_outside_macro(definition: Definition) -> bool:
    """Whether a definition may stand in for an outside macro, or replace one after `#undef`."""
    keywords = (d.keyword for d in definition.source.macro_directives.get(definition.name, ()))
    return definition.is_default or "undef" in keywords


def _was_used(project: Project, name: str) -> bool:
    """Whether anything used a macro before this change."""
    return any(counts_as_use(other, other.role) for other in project.macros.occurrences([name]))


def _advice_if_one_value(
    after: Project, definitions: Sequence[Definition], uses: Sequence[Occurrence]
) -> str | None:
    """If every build now gives a macro the same definition, advise the option that removes it."""
    forms = [definition.form for definition in definitions]
    if not forms or not (form := forms[0]) or any(d.is_default for d in definitions):
        return None
    if any(not other or other.meaning != form.meaning for other in forms):
        return None
    if not any(definition.is_in_every_build for definition in definitions):
        return None
    tests = (use for use in uses if use.role is Role.TESTED)
    if not all(after.bindings.is_sure(use.name, use.source, use.start) for use in tests):
        return None
    value = on_one_line(form.body)
    if (
        all(use.role is Role.TESTED for use in uses)
        and form.parameters is None
        and (value.isdigit() or not value)
    ):
        given = "" if value in ("", "1") else f"={value}"
        return f"Remove it with --always-defined {form.name}{given}."
    return f"Remove it with --inline {form.name}."
