"""One rule's edits to C++ files, and what the rule claims of them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property

from refactor.codes import Code
from refactor.model.assumptions import Assumptions
from refactor.model.definitions import Definition, definition_by
from refactor.model.project import Project
from refactor.plan import Edit, Finding, OffsetMap, Proof, edits_by_path, splice
from refactor.syntax.languages import Language
from refactor.syntax.preprocessor.lexemes import MacroForm
from refactor.syntax.source import Source


class EditedFile:
    """One file, before and after one rule's edits."""

    def __init__(self, before: Source, edits: Sequence[Edit]) -> None:
        self.before = before
        self.edits = sorted(set(edits), key=lambda edit: (edit.start, edit.end, edit.text))
        self._starts = [edit.start for edit in self.edits]
        self._ends = [edit.end for edit in self.edits]
        self.moved = OffsetMap.of(self.edits)

    @cached_property
    def after(self) -> Source:
        return Source(self.before.path, splice(self.before.data, self.edits))

    def edits_in(self, start: int, end: int) -> list[Edit]:
        return self.edits[bisect_right(self._ends, start) : bisect_left(self._starts, end)]

    def is_cut(self, offset: int) -> bool:
        """Whether an edit deletes the byte at this offset, and puts nothing in its place."""
        return any(not edit.text.strip() for edit in self.edits_in(offset, offset + 1))


class Revision:
    """The project as one rule finds it, with that rule's changes."""

    def __init__(self, project: Project, findings: Sequence[Finding]) -> None:
        self.project = project
        self.changes = changes = [finding for finding in findings if finding.edits]
        self._edits = {
            path: edits
            for path, edits in edits_by_path(changes).items()
            if project.source(path).language is Language.CPP
        }
        self._files: dict[str, EditedFile] = {}
        self.survivor = cache(self._find_survivor)
        self.renames = dict(change.renames for change in changes if change.renames)
        self.merged = {
            change.renames[0] for change in changes if change.renames and change.claims.merges
        }
        self.reshaped = {
            c.renames[0] for c in changes if c.renames and c.edits[0].proof is Proof.BUILDS
        }
        first = changes[0]
        claims = first.claims
        self.assumed = dict(claims.assumes)
        self.assumptions = Assumptions(project, claims.conditions) if claims.conditions else None
        self.retired = {*self.assumed, *(replaced.name for replaced in claims.replaces)}
        # What the rule defines a name as, in place of the project's definitions.
        self.given = {n: None if v is None else MacroForm.written(n, v) for n, v in claims.assumes}
        self.texts = {
            name: MacroForm.written(name, text, parameters)
            for name, parameters, text in claims.replaces
            if text is not None
        }

    @cached_property
    def removed(self) -> set[str]:
        """The retired macros that lose all of their `#define`s."""
        definitions = {name: self.project.bindings.definitions(name) for name in self.retired}
        return {
            name
            for name, of_name in definitions.items()
            if of_name and not any(map(self.survivor, of_name))
        }

    @cached_property
    def vanishing(self) -> set[str]:
        """The names that mean something else, or nothing, afterwards."""
        return {*self.renames, *self.removed, *self.assumed}

    @cached_property
    def liberties(self) -> set[str]:
        """The tokens that edits may add or drop: around a TEXT, or after an empty one."""
        if not self.retired or all(
            change.edits[0].proof is not Proof.BUILDS for change in self.changes
        ):
            return set()
        return {"(", ")", ";", "{", "}", "do", "while", "0"} if self.texts else {";"}

    @cached_property
    def old_names(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for old, new in self.renames.items():
            found[new].append(old)
        return found

    def claims_tokens(self, edit: Edit) -> bool:
        return bool(self.retired) or edit.proof is not Proof.BUILDS

    @cached_property
    def rewritten(self) -> dict[str, list[Edit]]:
        """The edits that do more than respell a name, by file."""
        changes = (change for change in self.changes if not change.claims.is_plain)
        others = (c for c in changes if not c.renames or c.edits[0].proof is Proof.BUILDS)
        return {path: edits for path, edits in edits_by_path(others).items() if path in self._edits}

    def file(self, path: str) -> EditedFile:
        if path not in self._files:
            self._files[path] = EditedFile(self.project.source(path), self._edits.get(path, ()))
        return self._files[path]

    def _find_survivor(self, definition: Definition) -> Definition | None:
        """Read a definition again from the edited file."""
        if definition.path not in self._edits:
            return definition
        file, directive = (
            self.file(definition.path),
            definition.source.directive_at(definition.start),
        )
        if not directive or file.is_cut(directive.start):
            return None
        moved = file.after.directive_at(file.moved(directive.start))
        return definition_by(file.after, moved) if moved else None

    def alias(self, name: str) -> MacroForm | None:
        """Give the plain form of the definition that keeps an old name working."""
        for change in self.changes:
            if change.code is Code.ALIAS_ADDED:
                lines = Source("aliases.h", change.edits[0].text)
                found = (
                    definition_by(lines, d) for d in reversed(lines.macro_directives.get(name, ()))
                )
                if definition := next(filter(None, found), None):
                    return definition.form
        return None
