"""Warns about CMake options that no alias can reach, since CMake works out their names."""

from collections.abc import Iterator

from refactor.codes import Code
from refactor.model.mentions import cmake_variable
from refactor.model.occurrences import Occurrence
from refactor.plan import Finding, Severity
from refactor.rewrites.rename.occurrences import Disposition, Occurrences
from refactor.rewrites.shared.causes import name_list
from refactor.syntax.build import cmake
from refactor.syntax.regions import Context

_ONLY_READS = ("if", "elseif", "else", "endif", "while", "message")


def find_computed_options(found: Occurrences) -> Iterator[Finding]:
    """Warn of renamed words that a CMake function may declare as options, which get no alias."""
    project, passed = found.project, list[Occurrence]()
    if found.rule.keep_alias:
        for old in found.renamed:
            in_cmake = [
                other
                for other in found.of(old, Disposition.RENAMED)
                if cmake.is_cmake(other.source)
            ]
            # A name that CMake plainly has as a variable, or already forwards, is no such word.
            if not any(map(cmake_variable, in_cmake)) and not found.has_bridge(old, Context.SCRIPT):
                passed += [other for other in in_cmake if _may_name_an_option(other)][:1]
    declaring = project.search(["option", "OPTION", "CACHE"]) if passed else ()
    if any(cmake.declares_computed_option(project.source(path)) for path in declaring):
        message = f"{name_list(passed)} may be a CMake option, whose old name would be ignored"
        advice = "Before it is declared, give the new name the value of the old one by hand."
        yield found.finding(Severity.WARNING, Code.NO_ALIAS, message, advice, passed)


def _may_name_an_option(occurrence: Occurrence) -> bool:
    """Whether it starts an argument that a CMake function may make an option of: `declare(NAME)`.

    An argument of `if`, `message` or their like is only read, and a definition names a macro.
    """
    command, number = cmake.argument_at(occurrence.source, occurrence.start) or (None, 0)
    if not command or command.name in _ONLY_READS or occurrence.is_definition:
        return False
    start_inside_quotes, _ = command.arguments[number].content
    return start_inside_quotes == occurrence.start
