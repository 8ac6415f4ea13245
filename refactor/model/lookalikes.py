"""Tells when a word that spells a macro's name stands for something else."""

import posixpath
import re
from collections.abc import Callable
from functools import cache

from refactor.model.includes import includes_in
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.syntax.build import cmake
from refactor.syntax.languages import CPP_SUFFIXES, Language
from refactor.syntax.regions import Context
from refactor.syntax.source import Source, per_source

_SUFFIXES = re.compile(rb"(?:\.\w+)+")
_BEFORE_FOLDER = re.compile(rb"(?i)(?:(?<!/)/|\bcd |(?:dir|directory|directories)\s*\([\s\"']*)\Z")
_STANDARD_HEADER = re.compile(
    r"(assert|ctype|errno|float|inttypes|limits|locale|math|signal|string|time|wchar|std\w+)\.h"
)


def is_part_of_a_path(project: Project, occurrence: Occurrence) -> bool:
    """Whether a word is part of the name of a file or a folder, as in `NAME.h` or `NAME/`."""
    # This takes all the suffixes after the word, as the `.h.in` of `NAME.h.in`.
    suffixes = _SUFFIXES.match(occurrence.source.data, occurrence.end)
    if not suffixes and _is_included_cmake_module(occurrence):
        return True
    if not suffixes:
        return _stands_in_path(occurrence) and occurrence.name in project.folder_names
    name = occurrence.name + suffixes[0].decode()
    return name.endswith(CPP_SUFFIXES) or name in project.by_file_name


def _is_included_cmake_module(occurrence: Occurrence) -> bool:
    """Whether it is the NAME of CMake's `include(NAME)`, which reads NAME.cmake."""
    if not cmake.is_cmake(occurrence.source):
        return False
    command, number = cmake.argument_at(occurrence.source, occurrence.start) or (None, 0)
    if not command or command.name != "include" or number > 0:
        return False
    return command.arguments[0].content == (occurrence.start, occurrence.end)


def _stands_in_path(occurrence: Occurrence) -> bool:
    """Whether a word stands where a folder does: `NAME/`, `/NAME`, `cd NAME` or `...dir(NAME`."""
    data = occurrence.source.data
    # 40 bytes back are enough for the end of a call such as `include_directories("`.
    return data.startswith(b"/", occurrence.end) or bool(
        _BEFORE_FOLDER.search(data, max(0, occurrence.start - 40), occurrence.start)
    )


def refers_to_python_name(occurrence: Occurrence) -> bool:
    """Whether a word in a Python string stands for a name in that file's code.

    Examples are a field, as in `"{NAME}".format(NAME=1)`, and a name in `__all__` or `getattr`.
    """
    if (
        occurrence.context is not Context.STRING
        or occurrence.source.language is not Language.PYTHON
    ):
        return False
    source = occurrence.source
    if not _test_for_python_names(source)(occurrence.name.encode()):
        return False
    # A few bytes are enough to count the braces before the name.
    before = source.data[max(0, occurrence.start - 8) : occurrence.start]
    # `%(NAME)s`, or `{NAME}`. An even number of braces is only escaped ones.
    if before.endswith(b"%(") or (len(before) - len(before.rstrip(b"{"))) % 2:
        return True
    if not _may_name_by_string(source):
        return False
    from refactor.syntax.python.tree import strings_naming_python

    return any(start <= occurrence.start < end for start, end in strings_naming_python(source.data))


@per_source
def _test_for_python_names(source: Source) -> Callable[[bytes], bool]:
    """Give a test of whether a Python file has a word in its code, outside strings and comments."""

    @cache
    def is_in_code(name: bytes) -> bool:
        # This is `\bNAME\b`, but with the name first, which is quicker to search for.
        matches = re.finditer(rb"%s\b(?<!\w%s)" % (name, name), source.data)
        return any(source.context_at(match.start()) is Context.PYTHON for match in matches)

    return is_in_code


@per_source
def _may_name_by_string(source: Source) -> bool:
    """Whether a Python file may name a variable in a string, as in `__all__` or `getattr`."""
    return b"__all__" in source.data or b"attr(" in source.data


def includes_foreign_header(project: Project, source: Source) -> bool:
    """Whether a file includes a C header that is neither standard nor the project's own.

    Only `<name.h>` counts: a name in quotes is taken for the project's, even if no file has it.
    """
    return any(
        include.name.endswith(".h")
        and not (include.is_quoted or _STANDARD_HEADER.fullmatch(include.name))
        and posixpath.basename(include.name) not in project.by_file_name
        for include in includes_in(source)
    )
