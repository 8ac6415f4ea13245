"""The read-only view that rules work from: the files, and what they say about macros."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from refactor.codes import FindingCode
from refactor.model.snapshot import Snapshot
from refactor.plan import Draft, Finding, Severity, edits_by_path

if TYPE_CHECKING:  # the hook seldom gets as far as needing these
    from refactor.model.bindings import Bindings
    from refactor.model.declarations import Declarations
    from refactor.model.definitions import Definition
    from refactor.model.includes import IncludeGraph
    from refactor.model.macros import MacroIndex
    from refactor.syntax.source import Source

_P = ParamSpec("_P")
_T = TypeVar("_T")


class Project(Snapshot):
    """The files as the rules so far have left them, with the indexes that are made on demand."""

    @cached_property
    def _cached_answers(self) -> dict[object, Any]:
        """The results that the functions marked `per_project` have given so far."""
        return {}

    def advance(self, drafts: Mapping[str, Draft]) -> None:
        """Take the files as a rule has left them, and forget the indexes of the old text."""
        if drafts != self._drafts:
            for index in ("macros", "includes", "bindings", "declarations", "_cached_answers"):
                vars(self).pop(index, None)
        super().advance(drafts)

    def edited(self, findings: Sequence[Finding]) -> "Project":
        """Give the project as some changes would leave it. May raise OverlapError."""
        drafts, other = dict(self._drafts), Project(self.texts)
        for path, edits in edits_by_path(findings).items():
            draft = drafts.get(path) or Draft(original=self.read(path), current=self.read(path))
            drafts[path] = draft.edited(edits, rule="")
        # The copy shares the scanned files. `advance` gives it the drafts, and drops their scans.
        other._sources = dict(self._sources)
        other.advance(drafts)
        return other

    @cached_property
    def includes(self) -> "IncludeGraph":
        from refactor.model.includes import IncludeGraph

        return IncludeGraph(self)

    @cached_property
    def macros(self) -> "MacroIndex":
        from refactor.model.macros import MacroIndex

        return MacroIndex(self)

    @cached_property
    def bindings(self) -> "Bindings":
        """The index that says which definitions of a macro reach a place."""
        from refactor.model.bindings import Bindings

        return Bindings(self, self.includes)

    @cached_property
    def declarations(self) -> "Declarations":
        from refactor.model.declarations import Declarations

        return Declarations(self, self.includes, self.macros, self.bindings)

    def may_be_macro(self, name: str) -> bool:
        """Whether a name is a macro of the project or of an outside header, or looks like one.

        Of a name that nothing here defines or declares, only its spelling is known: it must start
        with capitals, or be `assert`.
        """
        if self.bindings.is_macro(name) or self.outside_definitions(name):
            return True
        if not (name.lstrip("_")[:2].isupper() or name == "assert"):
            return False
        return not self.declarations.in_namespaces(name)

    def knows_header(self, name: str) -> bool:
        """Whether the project, a folder of -I or the system has it, or a file includes it."""
        from refactor.model.includes import is_system_header

        if is_system_header(name) or any(
            p.includes.files_named(name) for p in (self, *self.outside_projects)
        ):
            return True
        return any(self.search([f'"{name}"', f"<{name}>"], self.code_paths))

    def is_read_as_c(self, source: "Source", offset: int) -> bool:
        """Whether a C compiler may read this place, so that C++ cannot stand there."""
        from refactor.model.c_code import is_read_as_c

        return is_read_as_c(self.includes, source, offset)

    @cached_property
    def outside_projects(self) -> list["Project"]:
        """The headers that are named with -I, as projects of their own."""
        return list(map(Project, self.texts.outside))

    def defined_outside(self, names: Collection[str]) -> set[str]:
        """Pick the names that the headers named with -I define."""
        return {name for other in self.outside_projects for name in other.macros.definitions(names)}

    def outside_headers_include(self, header: str) -> bool:
        """Whether one of the headers that -I names has an include of `<header>`."""
        return any(any(other.search([f"<{header}>"])) for other in self.outside_projects)

    def outside_definitions(self, name: str) -> list["Definition"]:
        """List a macro's definitions in the headers outside the project that -I names."""
        return [
            found for other in self.outside_projects for found in other.bindings.definitions(name)
        ]

    def warning(
        self, code: FindingCode, path: str, offset: int, message: str, advice: str
    ) -> Finding:
        return Finding(Severity.WARNING, message, self.place(path, offset), advice, code=code)

    def obstruction(self, path: str, offset: int) -> Finding:
        """Make the warning that a file cannot be edited, as it is under merge."""
        message = f"left {path} alone: {self.obstacle(path)}"
        return self.warning(
            FindingCode.UNMERGED, path, offset, message, "Resolve them and run again."
        )


def per_project(
    find: Callable[Concatenate[Project, _P], _T],
) -> Callable[Concatenate[Project, _P], _T]:
    """Remember each answer until a rule changes the project."""

    def remembered(project: Project, /, *arguments: _P.args, **named: _P.kwargs) -> _T:
        key = (find, *arguments, *named.items())
        if key not in project._cached_answers:
            project._cached_answers[key] = find(project, *arguments, **named)
        answer: _T = project._cached_answers[key]
        return answer

    return remembered
