"""Every occurrence of the old names, with what becomes of each."""

from collections import defaultdict
from collections.abc import Collection, Container, Sequence
from enum import Enum, auto
from functools import cache, cached_property

from refactor.codes import FindingCode
from refactor.model.lookalikes import (
    is_part_of_a_path,
    refers_to_python_name,
)
from refactor.model.mentions import (
    is_build_variable,
    is_plain_word,
    stands_for_macro,
)
from refactor.model.namesakes import NamesakeSign, files_of_namesakes
from refactor.model.occurrences import Occurrence, is_edge_of_emphasis
from refactor.model.pastes import BuiltNames
from refactor.model.project import Project
from refactor.plan import Finding, Place, Severity
from refactor.rewrites.rename.bridges import Bridges
from refactor.rewrites.rename.options import Rename
from refactor.rewrites.shared.causes import finding_at_each, place_of
from refactor.rewrites.shared.patterns import Renamer, Renaming
from refactor.syntax.cpp.neighbours import text_after
from refactor.syntax.languages import is_changelog_or_patch
from refactor.syntax.regions import Context


class Disposition(Enum):
    """What becomes of an occurrence, and why."""

    RENAMED = auto()
    OUTSIDE_PATH = auto()  # for a later run on its folder
    OBSTRUCTED = auto()  # its file cannot be edited
    EXEMPT = auto()
    BRIDGE = auto()
    WORD = auto()  # a plain word, where it does not stand for the macro
    PASTED = auto()  # an argument that is pasted, and never expanded
    NAMESAKE = auto()  # something else of that name, in a file that does not see the macro
    DEFINITION_NOT_INCLUDED = auto()  # the same, with nothing to show what it is
    HISTORY = auto()
    PYTHON_NAME = auto()
    UNPARSED = auto()
    FOREIGN = auto()
    ENVIRONMENT = auto()
    DATA = auto()  # a string of compiled code spells it, and no code has it
    NO_CONCERN = auto()  # a file's name, or a comment or string that the rule leaves out


_Sorted = dict[Disposition, list[Occurrence]]


class Occurrences:
    """All places where one rule's old names stand, by what becomes of them."""

    def __init__(
        self,
        project: Project,
        rule: Rename,
        renamer: Renamer,
        occurrences: Sequence[Occurrence],
        pasted_arguments: dict[Occurrence, str],
    ) -> None:
        """Decide each occurrence's disposition, and file it under its name and that disposition.

        `pasted_arguments` are the occurrences that a macro pastes into a longer name.
        """
        self.project = project
        self.rule = rule
        self.renamer = renamer
        self._by_name: dict[str, _Sorted] = {}
        self._definitions: dict[str, _Sorted] = {}  # those in bridges included
        self._of_old_names: dict[str, list[Occurrence]] = defaultdict(list)
        for occurrence in occurrences:
            self._of_old_names[occurrence.name].append(occurrence)
        self._bridges = cache(self._find_bridges)
        self._is_variable = cache(lambda name: is_build_variable(self._of_old_names[name]))
        self._namesakes = cache(self._find_namesakes)
        self._is_only_namespace_member = cache(self._find_if_only_namespace_member)
        self.pasted_arguments = pasted_arguments
        for occurrence in occurrences:
            name, disposition = occurrence.name, self._disposition(occurrence)
            self._by_name.setdefault(name, {}).setdefault(disposition, []).append(occurrence)
            if disposition is not Disposition.NO_CONCERN and occurrence.is_definition:
                self._definitions.setdefault(name, {}).setdefault(disposition, []).append(
                    occurrence
                )

    def _find_bridges(self, old: str) -> Bridges | None:
        """Give the bridges between an old name and its new one, or None if there can be none.

        In a swap or a chain there are none, since the new name still means another macro.
        """
        renaming = self.renaming(old)
        # `LIB_*=*` turns LIB_2D into `2D`, which is no name. `find_collisions` reports that.
        if self.renamer.match(renaming.new) or not renaming.new.isidentifier():
            return None
        # Without the new name, only a `#define` can be a bridge, as `#define OLD OLD_is_now_NEW`
        # is.
        news = self._of_new_names.get(renaming.new, [])
        return (
            Bridges(
                renaming,
                self._of_old_names[old],
                news,
                is_merge=renaming.new in self.rule.allowed_collisions,
            )
            if news or any(o.directive_keyword == "define" for o in self._of_old_names[old])
            else None
        )

    def _find_namesakes(self, old: str) -> dict[str, NamesakeSign]:
        """Map each file where the name means something other than the macro to the sign of that.

        If the old name has no definition, the new name's definitions are used instead. Otherwise a
        second run would rename what the first one spared.
        """
        occurrences = self._of_old_names[old]
        definitions = [other.definition for other in occurrences if other.definition] or [
            other.definition
            for other in self._of_new_names.get(self.renamer(old), ())
            if other.definition
        ]
        # With `follows_declarations`, a function that the macro wraps is no namesake.
        return files_of_namesakes(self.project, occurrences, definitions, follows_declarations=True)

    def has_bridge(self, old: str, context: Context = Context.CODE) -> bool:
        """Whether an old name already stands in a bridge in one kind of text, such as code."""
        return any(other.context is context for other in self.of(old, Disposition.BRIDGE))

    def is_in_bridge(self, old: str, occurrence: Occurrence) -> bool:
        bridges = self._bridges(old)
        return bool(bridges and bridges.contains(occurrence))

    @cached_property
    def defined_outside(self) -> set[str]:
        """The old and new names that the headers named with `-I` define."""
        return self.project.defined_outside(
            {*self._of_old_names, *map(self.renamer, self._of_old_names)}
        )

    def renaming(self, old: str) -> Renaming:
        """Give an old name's new spelling, with the pattern that makes it."""
        renaming = self.renamer.match(old)
        assert renaming
        return renaming

    def of(self, name: str, *dispositions: Disposition) -> list[Occurrence]:
        """List an old name's occurrences with these dispositions, or all if none is given."""
        return _with_dispositions(self._by_name.get(name, {}), dispositions)

    def defining(self, name: str, *dispositions: Disposition) -> list[Occurrence]:
        """List an old name's definitions with these dispositions, or all if none is given."""
        return _with_dispositions(self._definitions.get(name, {}), dispositions)

    def having(self, disposition: Disposition) -> list[Occurrence]:
        """List the occurrences of all names that have a disposition, by file and offset."""
        found = (o for of_name in self._by_name.values() for o in of_name.get(disposition, ()))
        return sorted(found, key=lambda occurrence: (occurrence.source.path, occurrence.start))

    @cached_property
    def renamed(self) -> dict[str, str]:
        """The old names that change somewhere, with their new ones."""
        return {o: self.renamer(o) for o, of in self._by_name.items() if Disposition.RENAMED in of}

    @cached_property
    def _of_new_names(self) -> dict[str, list[Occurrence]]:
        """The occurrences that the new names have already, by name."""
        # A new name that the rule renames in turn is among the old names already.
        names = {
            new
            for new in map(self.renamer, self._of_old_names)
            if new and not self.renamer.match(new)
        }
        grouped = defaultdict(list)
        for occurrence in self.project.macros.occurrences(names):
            if not is_changelog_or_patch(occurrence.path):
                grouped[occurrence.name].append(occurrence)
        return grouped

    def staying(self, new: str) -> list[Occurrence]:
        """Where a new name already stands, and will still stand afterwards."""
        # In a swap or a chain, the new name is an old name too. What is renamed makes way, and the
        # other three kinds do not stand for a macro.
        if self.renamer.match(new):
            ignored = (
                Disposition.RENAMED,
                Disposition.HISTORY,
                Disposition.NO_CONCERN,
                Disposition.WORD,
            )
            return self.of(new, *(other for other in Disposition if other not in ignored))
        return self._of_new_names.get(new, [])

    def staying_definitions(self, new: str) -> list[Occurrence]:
        """List the definitions that a new name has already, and that the rename leaves."""
        return [occurrence for occurrence in self.staying(new) if occurrence.is_definition]

    def can_alias(self, old: str) -> bool:
        """Whether the rule keeps aliases, and does not hand this old name to another macro."""
        return self.rule.keep_alias and old not in self._new_names

    @cached_property
    def _new_names(self) -> set[str]:
        return set(self.renamed.values())

    @property
    def names(self) -> Collection[str]:
        """The old names that occur."""
        return self._of_old_names.keys()

    def changing(self, name: str) -> list[Occurrence]:
        """List the occurrences of an old name that this run renames."""
        return self.of(name, Disposition.RENAMED)

    def leave(self, name: str, disposition: Disposition, only: Container[Occurrence]) -> None:
        """Leave some occurrences of a name unchanged after all, for the cause in `disposition`.

        That covers those outside PATH too, which a later run would otherwise be expected to rename.
        """
        by_disposition = self._by_name[name]
        for before in by_disposition.keys() & {Disposition.RENAMED, Disposition.OUTSIDE_PATH}:
            left = [other for other in by_disposition[before] if other in only]
            by_disposition[before] = [
                other for other in by_disposition[before] if other not in only
            ]
            by_disposition[disposition] = by_disposition.get(disposition, []) + left
        self._by_name[name] = {key: listed for key, listed in by_disposition.items() if listed}
        defining = {
            key: [other for other in listed if other.is_definition]
            for key, listed in by_disposition.items()
        }
        if name in self._definitions:  # only the names that have a definition are indexed
            self._definitions[name] = defining
        if not self.changing(name):
            self.renamed.pop(name, None)

    @cached_property
    def built_by_pastes(self) -> BuiltNames:
        """The old names that have no definition, and that the project's calls make with `##`."""
        return BuiltNames(self.project, self._of_old_names.keys() - self._definitions.keys())

    def place(self, occurrence: Occurrence, label: str = "") -> Place:
        return place_of(self.project, occurrence, label)

    def finding(
        self,
        severity: Severity,
        code: FindingCode,
        message: str,
        advice: str,
        places: Sequence[Occurrence],
    ) -> Finding:
        """Make one finding at the first of `places`, with the others as related places."""
        return finding_at_each(self.project, severity, code, message, advice, places)

    def _is_no_concern(self, occurrence: Occurrence) -> bool:
        """Whether it is passed over in silence: a file's name, or text that the rule spares."""
        context = occurrence.context
        if context is Context.CODE:
            return False
        if context is Context.FILE_NAME or is_part_of_a_path(self.project, occurrence):
            return True
        if context is Context.PROSE and is_edge_of_emphasis(
            occurrence.source, occurrence.start, occurrence.end
        ):
            # Markdown reads `_NAME_` as emphasis, so it counts only if code has that word too.
            return not any(other.is_code for other in self._of_old_names[occurrence.name])
        if context is Context.STRING:
            return not self.rule.strings and not occurrence.is_definition
        return context is Context.COMMENT and not self.rule.comments

    def _is_hint(self, occurrence: Occurrence) -> bool:
        """Whether it is the body of the like of `#define OLD OLD_is_now_NEW`."""
        macro = occurrence.enclosing_macro
        if not macro or len(macro.body) != 1 or (old := macro.name.text) not in occurrence.name:
            return False
        return old in self._of_old_names and self.is_in_bridge(old, occurrence)

    def _is_of_another_scope(self, use: Occurrence) -> bool:
        """Whether it is `a.name(` or `std::name`, and the project has a free `name` only."""
        is_method = use.qualifier in (".", "->") and text_after(use.source, use.end) == "("
        return (is_method or use.qualifier == "std::") and self._is_only_namespace_member(use.name)

    def _find_if_only_namespace_member(self, old: str) -> bool:
        """Whether a name is no macro or type, and is declared only outside classes and `std`.

        The new name's declarations count too, or a second run would rename what the first spared.
        """
        names = (old, self.renamer(old))
        is_macro = any(map(self.project.bindings.is_macro, names))
        if is_macro or any(other.is_definition for other in self._of_old_names[old]):
            return False
        from refactor.syntax.cpp.blocks import Scope  # tree-sitter is slow to load

        declared = (d for name in names for d in self.project.declarations.of(name))
        outer = [found for found in declared if found.scope is not Scope.LOCAL]
        return bool(outer) and all(
            d.scope is Scope.NAMESPACE and d.owner != "std" and not d.is_type for d in outer
        )

    def _disposition(self, occurrence: Occurrence) -> Disposition:
        """Decide what becomes of one occurrence: the first reason to leave it, or else RENAMED.

        The body of `#define OLD OLD_is_now_NEW` is a hint, and belongs to its bridge. A file that
        does not include the macro's definition may mean something else by the name.
        """
        context, name = occurrence.context, occurrence.name
        if self._is_no_concern(occurrence):
            return Disposition.NO_CONCERN
        if (
            context is not Context.CODE
            and is_plain_word(name)
            and not stands_for_macro(self.project, occurrence, is_variable=self._is_variable(name))
        ):
            return Disposition.WORD
        if occurrence.source.is_exempt(occurrence.start):
            return Disposition.EXEMPT
        if is_changelog_or_patch(occurrence.path):
            return Disposition.HISTORY
        if context is Context.PYTHON or refers_to_python_name(occurrence):
            return Disposition.PYTHON_NAME
        if context is Context.UNPARSED:
            return Disposition.UNPARSED
        if self.is_in_bridge(name, occurrence) or self._is_hint(occurrence):
            return Disposition.BRIDGE
        if evidence := self._namesakes(name).get(occurrence.path):
            return (
                Disposition.NAMESAKE
                if evidence is NamesakeSign.DECLARED
                else Disposition.DEFINITION_NOT_INCLUDED
            )
        if occurrence.is_code and self._is_of_another_scope(occurrence):
            return Disposition.NAMESAKE
        if self.pasted_arguments and occurrence in self.pasted_arguments:
            return Disposition.PASTED
        if not self.project.in_scope(occurrence.path):
            return Disposition.OUTSIDE_PATH
        is_obstructed = self.project.obstacle(occurrence.path)
        return Disposition.OBSTRUCTED if is_obstructed else Disposition.RENAMED


def _with_dispositions(by_disposition: _Sorted, wanted: Sequence[Disposition]) -> list[Occurrence]:
    """List the occurrences with the `wanted` dispositions, or all if that is empty."""
    return [
        o for disposition in wanted or by_disposition for o in by_disposition.get(disposition, ())
    ]
