"""Tells where a name that is one plain word stands for the macro, outside code."""

import re
from collections.abc import Sequence

from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.syntax.build_files import build_system_of
from refactor.syntax.languages import Language, is_template
from refactor.syntax.regions import Context

_GAP = rb"(?:[ \t]|\\+s[*+]?|\[\[:\w+:\]\][*+]?)"  # in a script's regular expression too
_AFTER_DIRECTIVE = re.compile(
    rb"(?:#%s*(?:\w*define\w*|undef|(?:el)?if(?:n?def)?)%s+!?|\bdefined[ (]+|\s-U ?)\Z"
    % (_GAP, _GAP)
)
_AS_VARIABLE = re.compile(rb"(?:\$\{?|AC_SUBST\(\[?|\.set\w*\(')\Z")
_PLACEHOLDERS = {b"@": b"@", b"}": b"${"}  # how each opens, by how it closes
_LOOKS_LIKE_CODE = re.compile(rb"[;{]\s*(?:\\n)?[\"'\\\s,)]*$")


def is_plain_word(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Z]+\d*|[A-Z]?[a-z]+", name))


def is_build_variable(occurrences: Sequence[Occurrence]) -> bool:
    """Whether the build fills a template from a variable of this name."""
    return any(map(is_filled_in_by_build, occurrences))


def is_filled_in_by_build(occurrence: Occurrence) -> bool:
    source, start, end, _ = occurrence
    opening = _PLACEHOLDERS.get(source.data[end : end + 1])
    if opening and source.data.endswith(opening, 0, start) and is_template(source.path):
        return True
    return occurrence.keyword.startswith("cmakedefine") and occurrence.is_definition


def stands_for_macro(project: Project, occurrence: Occurrence, *, is_variable: bool) -> bool:
    source, start = occurrence.source, occurrence.start
    before = source.data[max(source.line_start(start), start - 60) : start]
    if (
        occurrence.is_definition
        or is_filled_in_by_build(occurrence)
        or _AFTER_DIRECTIVE.search(before)
    ):
        return True
    if occurrence.context is Context.COMMENT:
        return occurrence.keyword in ("else", "endif")
    if source.language is Language.OTHER and project.macros.is_included(source.path):
        return True
    if before.endswith(b"-D"):  # a flag in the docs, or an option for CMake
        return is_variable or occurrence.context is Context.PROSE
    system = build_system_of(source.path)
    if not is_variable or not system or system.name not in ("CMake", "autoconf", "Meson"):
        return False
    after = source.data[occurrence.end : occurrence.end + 20]
    if system.name == "CMake" and not before.endswith(b"${"):  # a bare argument, not a command
        is_bare = (
            re.search(rb"[\s(]\Z", before)
            and re.match(rb"\s*[^\s(]", after)
            and after[:1] in b" \t\r\n)"
        )
        return bool(is_bare) and before.count(b'"') % 2 == 0
    return bool(_AS_VARIABLE.search(before)) or after.startswith(b"=")


def may_be_generated_code(occurrence: Occurrence) -> bool:
    """Whether a word that is left stands in what a generator or a template may write as C++."""
    source = occurrence.source
    in_generator = source.language is Language.PYTHON and occurrence.context is Context.STRING
    line = source.data[occurrence.end : source.next_line(occurrence.end)]
    is_quoted = source.data.count(b'"', source.line_start(occurrence.start), occurrence.start) % 2
    in_template = source.language is Language.OTHER and not is_quoted
    return (in_generator or in_template) and bool(_LOOKS_LIKE_CODE.search(line))
