"""What a name stands for outside code: in a script, a string, a template or a document."""

import re
from collections.abc import Sequence

from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.syntax.build import cmake
from refactor.syntax.build.systems import build_system_of
from refactor.syntax.languages import Language, has_cpp_name, is_file_template
from refactor.syntax.regions import Context
from refactor.syntax.source import Source

_GAP = rb"(?:[ \t]|\\+s[*+]?|\[\[:\w+:\]\][*+]?)"  # in a script's regular expression too
_AFTER_DIRECTIVE = re.compile(
    rb"(?:#%s*(?:\w*define\w*|undef|(?:el)?if(?:n?def)?)%s+!?|\bdefined[ (]+|\s-U ?)\Z"
    % (_GAP, _GAP)
)
_BEFORE_VARIABLE = re.compile(rb"(?:\$\{?|(?:AC_SUBST|AS_VAR_\w+)\(\[?|\.set\w*\(')\Z")
_PLACEHOLDERS = {b"@": b"@", b"}": b"${"}  # how each opens, by how it closes
_LOOKS_UP_A_SYMBOL = re.compile(rb'(?:dlsym|GetProcAddress)\s*\([^;"]*,\s*(?:TEXT\(|_T\(|L)?"\Z')
_LOOKS_LIKE_CODE = re.compile(rb"[;{]\s*(?:\\n)?[\"'\\\s,)]*$")
_GENERATED = re.compile(rb"do not (?:edit|modify)|@generated|auto-?generated")  # in lower case
_BANNER_LINES = 30
_REST_OF_WORD = re.compile(rb"""[^\s"'`|;,)]*""")
# What a pattern, a format or a variable may put any text in the place of.
_OPEN_PART = re.compile(rb"\[[^\]]*\]?|\{[^}]*\}?|\(.*|\\.|[$%@]\w*|\w[?*]|\W")


def is_plain_word(name: str) -> bool:
    """Whether a name could also be an ordinary word in prose, such as `DEBUG` or `min`."""
    return bool(re.fullmatch(r"[A-Z]+\d*|[A-Z]?[a-z]+", name))


def may_only_quote_code(project: Project, path: str) -> bool:
    """Whether a file that looks like C++ may be a manual: it has no C++ suffix and no includer."""
    return not has_cpp_name(path) and not project.includes.is_included(path)


def is_build_variable(occurrences: Sequence[Occurrence]) -> bool:
    """Whether the build fills a template from a variable of this name."""
    return any(map(is_filled_in_by_build, occurrences))


def is_filled_in_by_build(occurrence: Occurrence) -> bool:
    """Whether it is a template's `@NAME@`, `${NAME}` or `#cmakedefine NAME`."""
    source, start, end, _ = occurrence
    opening = _PLACEHOLDERS.get(source.data[end : end + 1])
    if opening and source.data.endswith(opening, 0, start) and is_file_template(source.path):
        return True
    return occurrence.directive_keyword.startswith("cmakedefine") and occurrence.is_definition


def is_use_of_macro(occurrence: Occurrence) -> bool:
    """Whether it expands or tests the macro. `@NAME@` in a template is the build's own variable."""
    is_read = occurrence.role in (Role.EXPANDED, Role.TESTED)
    return is_read and not is_filled_in_by_build(occurrence)


def stands_for_macro(project: Project, occurrence: Occurrence, *, is_variable: bool) -> bool:
    """Whether a name outside code is the macro, and not a word that only looks like it.

    `is_variable` says that the build has a variable of that name too.
    """
    source, start = occurrence.source, occurrence.start
    longest_lead_in = 60  # such as `#  ifdef ` or `AC_SUBST([`
    before = source.data[max(source.line_start(start), start - longest_lead_in) : start]
    if (
        occurrence.is_definition
        or occurrence.is_in_pragma_operator
        or is_filled_in_by_build(occurrence)
        or _AFTER_DIRECTIVE.search(before)
        or _is_in_embedded_code(project, occurrence)
    ):
        return True
    if occurrence.context is Context.COMMENT:
        return occurrence.directive_keyword in ("else", "endif")  # as in `#endif  // NAME`
    if source.language is Language.OTHER and project.includes.is_included(source.path):
        return True
    if before.endswith(b"-D"):  # a flag in the docs, or an option for CMake
        return is_variable or occurrence.context is Context.PROSE
    # What remains is the build's variable, which counts since it fills in the macro's template.
    system = build_system_of(source.path)
    if not is_variable or not system or not system.fills_templates:
        return False
    if cmake.is_cmake(source) and not before.endswith(b"${"):
        return cmake.is_bare_argument(source, start, occurrence.end)
    return bool(_BEFORE_VARIABLE.search(before)) or source.data.startswith(b"=", occurrence.end)


def _is_in_embedded_code(project: Project, occurrence: Occurrence) -> bool:
    """Whether it stands in a string, and a string defines it too, as in a kernel's source."""
    if occurrence.context is not Context.STRING:
        return False
    is_call = occurrence.source.data.startswith(b"(", occurrence.end)
    defining_files = project.macros.defined_in_strings(occurrence.name)
    # In another file, only `NAME(` looks enough like code to count.
    return occurrence.path in defining_files or bool(defining_files and is_call)


def cmake_variable(occurrence: Occurrence) -> cmake.Variable | None:
    """If a CMake command sets or declares this name as a variable, give that."""
    return (
        cmake.variable_at(occurrence.source, occurrence.start, occurrence.end)
        if occurrence.source.language is Language.SCRIPT
        else None
    )


def is_cached_option(occurrence: Occurrence) -> bool:
    """Whether a CMake command declares this name as an option that users set in the cache."""
    variable = cmake_variable(occurrence)
    return bool(variable and variable.cache_type)


def names_a_symbol(occurrence: Occurrence) -> bool:
    """Whether it is a string by which a library's symbol is looked up."""
    if occurrence.context is not Context.STRING:
        return False
    # 80 bytes back are enough for a call such as `dlsym(handle, "` or `GetProcAddress(dll, "`.
    before = occurrence.source.data[max(0, occurrence.start - 80) : occurrence.start]
    return before.endswith(b'"') and bool(_LOOKS_UP_A_SYMBOL.search(before))


def ends_formatted_name(occurrence: Occurrence) -> bool:
    """Whether a word ends a name that a formatted string puts together, as in `{}_X` or `%s_X`."""
    before = occurrence.source.data[occurrence.start - 1 : occurrence.start]
    # In `%s_X`, the word that was found is `s_X`.
    placeholder = b"%" if occurrence.name[0] == "s" else b"}"
    # In Python, `}_X` and `%s_X` hardly stand outside a string, so that is not worth a parse.
    is_python = occurrence.source.language is Language.PYTHON
    return before == placeholder and (is_python or occurrence.context is Context.STRING)


def may_complete_to(stem: Occurrence, name: str) -> bool:
    """Whether the word `stem`, with what follows it, could build or match the longer `name`.

    In a script, `LIB_${x}_API` and `LIB_*_API` could both give LIB_CORE_API.
    """
    source, start, end, _ = stem
    if stem.context in (Context.PROSE, Context.COMMENT):
        return False
    # In code, the text after the stem does not show what is joined to it, so any name may fit.
    if stem.is_code or not (rest := _REST_OF_WORD.match(source.data, end)):
        return True
    if stem.context is Context.STRING and not stem.name.endswith("_") and not rest[0]:
        # A string may be joined to more, but a word beside a space is part of a sentence.
        return b" " not in (source.data[start - 1 : start], source.data[end : end + 1])
    # Each wildcard, placeholder or variable in the rest may stand for any text.
    position = len(stem.name)
    for fixed_part in map(bytes.decode, _OPEN_PART.split(rest[0])):
        if (found := name.find(fixed_part, position)) < 0:
            return False
        position = found + len(fixed_part)
    return name.startswith(stem.name)


def may_be_generated_code(occurrence: Occurrence) -> bool:
    """Whether a word outside C++ code stands in what a generator or template may write as C++.

    That is a Python string, or unquoted text in a file of no known language, on a line that ends in
    `;` or `{`.
    """
    source = occurrence.source
    in_generator = source.language is Language.PYTHON and occurrence.context is Context.STRING
    line = source.data[occurrence.end : source.next_line(occurrence.end)]
    is_quoted = source.data.count(b'"', source.line_start(occurrence.start), occurrence.start) % 2
    in_template = source.language is Language.OTHER and not is_quoted
    return (in_generator or in_template) and bool(_LOOKS_LIKE_CODE.search(line))


def is_generated(source: Source) -> bool:
    """Whether a banner such as "do not edit" near the top says that a tool wrote the file.

    One in a string does not count, since the generator itself holds the same words there.
    """
    head = source.data[:3000].lower()
    return (b"do not " in head or b"generated" in head) and any(
        source.data.count(b"\n", 0, marker.start()) < _BANNER_LINES
        and source.context_at(marker.start()) is not Context.STRING
        for marker in _GENERATED.finditer(head)
    )
