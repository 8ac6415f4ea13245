"""Tells the name of an environment variable from a macro that is spelled the same."""

import re
from collections.abc import Iterator, Sequence

from refactor.model.expansions import only_stringified
from refactor.model.mentions import (
    is_build_variable,
    may_be_generated_code,
    may_only_quote_code,
    stands_for_macro,
)
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project, per_project
from refactor.syntax.build import cmake
from refactor.syntax.cpp.blocks import blocks_around
from refactor.syntax.cpp.neighbours import nearest_callee, text_after
from refactor.syntax.cpp.signatures import tokens_of, without_attributes, words
from refactor.syntax.languages import Language
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.tokens import decode, encode
from refactor.syntax.regions import Context
from refactor.syntax.source import Source

# `getenv(`, `os.environ[`, `GetEnvironmentVariableA(` and a project's own `GetEnvFlag(`.
_READER = (
    rb"(?:\w*(?:env|Env|ENV)(?:iron(?:ment)?|IRON(?:MENT)?)?(?![a-z])(?:\.?\w+)?|\w*env(?:var|str))"
)
_AS_ARGUMENT = re.compile(
    rb"(?:%s\s*[(\[]|_dupenv_s\s*\([^;\"]*,|getenv_s\s*\([^;\"]*,)\s*(?:[\w:]*\(|L)*[\"']\Z"
    % _READER
    + rb"|\bENV\{\Z"
)
_READ_BY_NAME = re.compile(rb"(?i)env(?:ironmentVariable)?[AW]?\s*\(\s*(?:\w+::)*(\w+)")
_READ_BY_QUOTING = re.compile(_READER + rb"\s*\(\s*#")
_INITIALIZED_NAME = re.compile(rb"(\w+)\s*(?:\[\s*\])?\s*[={(]?\s*L?[\"']\Z")
_SET_OR_READ = re.compile(rb"(?:\bexport\s+|\b(?:un)?set\s+|\$\{?|%)\Z")


def names_environment_variable(project: Project, occurrence: Occurrence) -> bool:
    """Whether a word is the name of an environment variable that is read or set.

    It is in `getenv("NAME")`, in CMake's `ENV{NAME}`, in a call of the project's own wrapper of
    `getenv`, and in `kVar = "NAME"` if some code calls `getenv(kVar)`.
    """
    if occurrence.context not in (Context.STRING, Context.SCRIPT):
        return False
    # Only the `getenv("` or `kVar = "` right before it matters, so a short stretch is enough.
    before = occurrence.source.data[max(0, occurrence.start - 80) : occurrence.start]
    if not before.endswith((b'"', b"'", b"{")):
        return False
    constant = _INITIALIZED_NAME.search(before)
    if _AS_ARGUMENT.search(before) or (
        constant and constant[1] in _names_passed_to_getenv(project)
    ):
        return True
    source = occurrence.source
    if source.language is not Language.CPP or not source.data.startswith(b'"', occurrence.end):
        return False
    return nearest_callee(source, occurrence.start - 1) in _getenv_wrappers(project)


@per_project
def _getenv_wrappers(project: Project) -> set[str]:
    """Name the functions and macros that hand a parameter of theirs to `getenv`, or to another."""
    names: set[str] = set()
    paths, call = _files_reading_environment(project), _READ_BY_NAME
    while True:
        sources = map(project.source, paths)
        calls = ((source, match) for source in sources for match in call.finditer(source.data))
        found = {name for source, match in calls for name in _passing_a_parameter(source, match)}
        if not (new := found - names):
            return names
        names |= new
        paths = list(project.search(new, project.cpp_paths))
        call = re.compile(rb"\b(?:%s)\s*\(\s*(\w+)" % encode("|".join(map(re.escape, new))))


def _passing_a_parameter(source: Source, call: re.Match[bytes]) -> Iterator[str]:
    """Name the macro, function or lambda around a call, if group 1 is one of its parameters."""
    argument, directive = decode(call[1]), source.directive_at(call.start())
    macro = source.macro_of(directive) if directive else None
    if macro and argument in (macro.parameters or ()):
        yield macro.name.text
    for block in blocks_around(source, call.start()):
        head = words(without_attributes(tokens_of(tuple(block.head))))
        if "(" not in head[1:] or argument not in head[(opening := head.index("(", 1)) :]:
            continue
        # A function's name stands before the `(`, and a lambda's before the `=` of `name = [](`.
        is_lambda = head[opening - 1] == "]" and "=" in head[1:opening]
        name = head[(head.index("=") if is_lambda else opening) - 1]
        if name.isidentifier() and name not in KEYWORDS:
            yield name


@per_project
def _files_reading_environment(project: Project) -> list[str]:
    """List the C++ files that may call `getenv`, `GetEnv` or `GetEnvironmentVariable`."""
    needles = ["env(", "env (", "Env(", "Env (", "EnvironmentVariable"]
    return list(project.search(needles, project.cpp_paths))


@per_project
def _names_passed_to_getenv(project: Project) -> set[bytes]:
    """The names of the variables and macros that code passes to `getenv`."""
    paths = _files_reading_environment(project)
    return {name for path in paths for name in project.extract_from(path, _READ_BY_NAME.findall)}


@per_project
def _quoting_readers(project: Project) -> set[str]:
    """Name the macros such as `#define ENV(name) getenv(#name)`."""
    names = set()
    for source in map(project.source, _files_reading_environment(project)):
        for match in _READ_BY_QUOTING.finditer(source.data):
            directive = source.directive_at(match.start())
            if directive and (macro := source.macro_of(directive)):
                names.add(macro.name.text)
    return names


def _stringified_for_getenv(project: Project, occurrences: Sequence[Occurrence]) -> set[Occurrence]:
    """Pick the uses that a macro turns into a string and passes to `getenv`."""
    uses = (other for other in occurrences if other.role is Role.EXPANDED)
    whole_arguments = (use for use in uses if text_after(use.source, use.end) in (",", ")"))
    read = (
        o for o in whole_arguments if nearest_callee(o.source, o.start) in _quoting_readers(project)
    )
    return only_stringified(project, read)


def environment_uses(project: Project, occurrences: Sequence[Occurrence]) -> set[Occurrence]:
    """Pick the occurrences of one name that mean the environment's variable, if it has one."""
    quoted = _stringified_for_getenv(project, occurrences)
    if not quoted and not any(names_environment_variable(project, o) for o in occurrences):
        return set()
    in_code = (o for o in occurrences if o.is_code and not may_only_quote_code(project, o.path))
    is_macro = any(o not in quoted for o in in_code) or any(o.is_definition for o in occurrences)
    is_variable = is_build_variable(occurrences)
    return quoted | {
        other
        for other in occurrences
        if not (other.is_code and is_macro)
        and not _means_something_else(project, other, is_macro=is_macro, is_variable=is_variable)
    }


def _means_something_else(
    project: Project, occurrence: Occurrence, *, is_macro: bool, is_variable: bool
) -> bool:
    """Whether a mention of an environment variable's name is about a macro or a CMake variable.

    The flags say whether the project has such a macro, and such a variable.
    """
    source, start, end, _ = occurrence
    before = source.data[source.line_start(start) : start]
    if names_environment_variable(project, occurrence):
        return False
    if before.endswith(b"-D") or occurrence.is_definition:
        return True
    is_assigned = source.data.startswith(b"=", end)
    if cmake.is_cmake(source) and occurrence.context is Context.SCRIPT:
        return not is_assigned  # `NAME=1` is how a test's environment is given
    if not is_macro:
        return False
    if stands_for_macro(project, occurrence, is_variable=is_variable):
        return True
    if occurrence.context in (Context.PROSE, Context.COMMENT):
        line = before + source.data[end : source.next_line(end)]
        # Text means the macro, unless it has `NAME=`, `export NAME`, `$NAME` or the like.
        return not (is_assigned or _SET_OR_READ.search(before) or b"env" in line.lower())
    # In the C++ that a generator or a template writes, the name is the macro.
    return source.language is not Language.CPP and may_be_generated_code(occurrence)
