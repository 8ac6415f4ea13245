"""Finds the strings, scripts and texts that spell an old name and do not mean the code's."""

from collections.abc import Iterator, Sequence

from refactor.model.includes import reachable_from
from refactor.model.mentions import (
    cmake_variable,
    is_filled_in_by_build,
    may_be_generated_code,
    may_only_quote_code,
)
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.syntax.build.systems import build_system_of
from refactor.syntax.cpp.neighbours import nearest_callee
from refactor.syntax.languages import Language
from refactor.syntax.regions import Context

_ASSERTIONS = {"static_assert", "_Static_assert"}


def _is_compiled_string(project: Project, occurrence: Occurrence) -> bool:
    """Whether an occurrence is in a C++ string that reaches the program.

    The message of a `static_assert`, or of a macro that leads to one, does not. Only a string with
    a space is taken for a message.
    """
    source = occurrence.source
    if occurrence.context is not Context.STRING or source.language is not Language.CPP:
        return False

    def words_in(macro: str) -> Iterator[str]:
        return (
            word
            for definition in project.bindings.definitions(macro)
            for word in definition.value or ()
        )

    start, end, _ = source.region_at(occurrence.start)
    is_sentence = b" " in source.data[start:end]
    callee = nearest_callee(source, start) if is_sentence else ""
    return not callee or _ASSERTIONS.isdisjoint(reachable_from([callee], words_in))


def is_name_in_code(project: Project, occurrences: Sequence[Occurrence]) -> bool:
    """Whether code or the build has the name itself, and not only a text that spells it."""
    return any(
        (other.context is Context.CODE and not may_only_quote_code(project, other.path))
        or other.is_definition
        or other.is_in_pragma_operator
        for other in occurrences
    )


def spelling_only_data(project: Project, occurrences: Sequence[Occurrence]) -> list[Occurrence]:
    """Of a name that no code has, list the occurrences to leave because they are data.

    A string in compiled code may be a magic number. Whatever else spells it stays too, as it may
    read or write the same data. But of a prefix such as `LIB_`, or of a CMake variable, only the
    strings are listed.
    """
    strings = [other for other in occurrences if _is_compiled_string(project, other)]
    is_stem = occurrences[0].name.endswith("_")
    if not strings or is_stem or any(map(cmake_variable, occurrences)):
        return strings
    return list(occurrences)


def is_only_for_other_tools(occurrences: Sequence[Occurrence]) -> bool:
    """Of a name that no code has, whether it is only a word of some script or tool's settings.

    A key of Doxygen's or a secret of the CI is none of the code's concern. A build file or a
    generator may hand the name to a compiler, and a name that only docs have can do no harm.
    """
    outside_prose = [
        other for other in occurrences if other.context not in (Context.PROSE, Context.COMMENT)
    ]
    return bool(outside_prose) and not any(
        build_system_of(other.path)
        or other.source.language in (Language.CPP, Language.PYTHON)
        or may_be_generated_code(other)
        or is_filled_in_by_build(other)
        or other.source.data.startswith(b"(", other.end)  # a macro's call
        for other in outside_prose
    )
