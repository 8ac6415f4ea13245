"""Picks the names that a rule retires, and the occurrences that stand for them."""

from collections import defaultdict
from collections.abc import Iterator

from refactor.model.mentions import is_build_variable, is_plain_word, stands_for_macro
from refactor.model.namesakes import NamesakeSign, files_of_namesakes
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.rewrites.retire.options import Retire, Retirement, Way
from refactor.rewrites.retire.retired import Retired
from refactor.syntax.languages import is_changelog_or_patch
from refactor.syntax.regions import Context


class Selection:
    """The macros that a rule retires, with their occurrences."""

    def __init__(self, project: Project, rule: Retire) -> None:
        """Find the names that the rule retires, outside changelogs and file names."""
        self.retired: dict[str, Retired] = {}
        self.occurrences: dict[str, list[Occurrence]] = {}
        # Uses in code that are left, because their file does not include the macro's definition.
        self.without_definition: list[Occurrence] = []
        self._project = project
        by_name = defaultdict(list)
        for found in project.macros.matching(rule.triggers, rule.of):
            if not is_changelog_or_patch(found.path) and found.context is not Context.FILE_NAME:
                by_name[found.name].append(found)
        for name, occurrences in by_name.items():
            if (retirement := rule.of(name)) and _is_to_be_retired(retirement, occurrences):
                self.retired[name] = retired = Retired(
                    project, retirement, occurrences, keeps_definitions=rule.keep_definitions
                )
                self.occurrences[name] = list(self._without_namesakes(retired, occurrences))

    def _without_namesakes(
        self, retired: Retired, occurrences: list[Occurrence]
    ) -> Iterator[Occurrence]:
        """Yield the occurrences that mean the retired macro, and not something else of its name.

        Code in a file that does not include its definition is noted in `without_definition`.
        Outside code, a name that is also an ordinary word needs some sign that it means the macro.
        """
        project, definitions = self._project, retired.definitions
        namesakes = files_of_namesakes(project, occurrences, definitions)
        is_word, is_variable = is_plain_word(retired.name), is_build_variable(occurrences)
        for occurrence in occurrences:
            if evidence := namesakes.get(occurrence.path):
                if evidence is NamesakeSign.NOT_INCLUDED and occurrence.is_code:
                    self.without_definition.append(occurrence)
            elif occurrence.context is not Context.CODE:
                if not is_word or stands_for_macro(project, occurrence, is_variable=is_variable):
                    yield occurrence
            elif definitions or occurrence.role is not Role.EXPANDED:
                yield occurrence
            elif not occurrence.qualifier and not (
                retired.way is Way.INLINE and retired.is_declared
            ):
                # The macro has no definition. A qualified name, or with --inline a declared one,
                # is then what an earlier run wrote or left.
                yield occurrence


def _is_to_be_retired(retirement: Retirement, occurrences: list[Occurrence]) -> bool:
    """Whether a name that fits a retirement is to be retired.

    A family passes over what is no macro, and over include guards.
    """
    if not retirement.pattern.is_family:
        return True
    definitions = (other.definition for other in occurrences if other.definition)
    if any(definition.is_include_guard for definition in definitions):
        return False
    if any(other.role in (Role.DEFINED, Role.TESTED) for other in occurrences):
        return True
    # A name that is only expanded may be an outside header's macro, which `--replace` can retire.
    return retirement.way is Way.REPLACE and not any(other.is_declaration for other in occurrences)
