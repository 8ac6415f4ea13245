"""One rule's edits to C++ files, and what the rule claims of them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property

from refactor.codes import FindingCode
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
        """Sort the edits, and map the file's old offsets to its new ones."""
        self.before = before
        self.edits = sorted(set(edits), key=lambda edit: (edit.start, edit.end, edit.text))
        self._starts = [edit.start for edit in self.edits]
        self._ends = [edit.end for edit in self.edits]
        self.moved = OffsetMap.of(self.edits)

    @cached_property
    def after(self) -> Source:
        """The file with the rule's edits made."""
        return Source(self.before.path, splice(self.before.data, self.edits))

    def edits_in(self, start: int, end: int) -> list[Edit]:
        """List the edits that overlap a range. Those that only touch one of its ends do not."""
        return self.edits[bisect_right(self._ends, start) : bisect_left(self._starts, end)]

    def is_cut(self, offset: int) -> bool:
        """Whether an edit deletes the byte at this offset, and puts nothing in its place."""
        return any(not edit.text.strip() for edit in self.edits_in(offset, offset + 1))


class Revision:
    """The project as one rule finds it, with that rule's changes."""

    def __init__(self, project: Project, findings: Sequence[Finding]) -> None:
        """Collect the rule's edits to C++ files, and the renames and retirements it claims."""
        self.project = project
        self.changes = changes = [finding for finding in findings if finding.edits]
        self._edits = {
            path: edits
            for path, edits in edits_by_path(changes).items()
            if project.source(path).language is Language.CPP
        }
        self._files: dict[str, EditedFile] = {}
        self.edited_definition = cache(self._find_edited_definition)
        self.renames = dict(change.renames for change in changes if change.renames)  # old to new
        # The old names whose new name is another macro's too.
        self.merged = {
            change.renames[0] for change in changes if change.renames and change.claims.merges
        }
        # The old names whose rename does more than respell them, as a call shape does. Only a
        # build can prove such an edit.
        self.reshaped = {
            c.renames[0] for c in changes if c.renames and c.edits[0].proof is Proof.BUILDS
        }
        claims = changes[0].claims  # what is read below is the rule's, so any change has it
        self.assumed = dict(claims.assumes)  # each macro's value, with None for undefined
        self.assumptions = Assumptions(project, claims.conditions) if claims.conditions else None
        self.retired = {*self.assumed, *(replaced.name for replaced in claims.replaces)}
        # What the rule defines a name as, in place of the project's definitions.
        self.assumed_forms = {
            n: None if v is None else MacroForm.written(n, v) for n, v in claims.assumes
        }
        # The text that the rule puts in place of each macro's uses, as a definition of it.
        self.replacements = {
            name: MacroForm.written(name, text, parameters)
            for name, parameters, text in claims.replaces
            if text is not None
        }

    @cached_property
    def removed(self) -> set[str]:
        """The retired macros that lose all of their `#define`s."""
        definitions = {name: self.project.bindings.definitions(name) for name in self.retired}
        # `edited_definition` gives None for a definition that the edits delete.
        return {
            name
            for name, of_name in definitions.items()
            if of_name and not any(map(self.edited_definition, of_name))
        }

    @cached_property
    def vanishing(self) -> set[str]:
        """The names that the rule renames, removes, or resolves as always or never defined."""
        return {*self.renames, *self.removed, *self.assumed}

    @cached_property
    def ignored_tokens(self) -> set[str]:
        """The tokens that comparisons skip, since retiring a macro may add or drop them.

        They wrap a replacement, as `(...)` and `do {...} while (0)` do, or are the `;` after a use
        that leaves nothing. There are none if tokens can prove every change.
        """
        if not self.retired or all(
            change.edits[0].proof is not Proof.BUILDS for change in self.changes
        ):
            return set()
        return {"(", ")", ";", "{", "}", "do", "while", "0"} if self.replacements else {";"}

    @cached_property
    def old_names(self) -> dict[str, list[str]]:
        """Each new name, with the names that are renamed to it."""
        found = defaultdict(list)
        for old, new in self.renames.items():
            found[new].append(old)
        return found

    def must_keep_tokens(self, edit: Edit) -> bool:
        """Whether a place must expand to the same tokens after this edit, up to the renames.

        Where a rule retires macros, that holds for all of its edits, the ignored tokens aside.
        """
        return bool(self.retired) or edit.proof is not Proof.BUILDS

    @cached_property
    def rewritten(self) -> dict[str, list[Edit]]:
        """The edits to C++ files that do more than respell a name, by file.

        Left out are the changes of which the rule claims that no macro can misread them. A rename
        counts only if it needs a build to prove it, as one with a call shape does.
        """
        changes = (change for change in self.changes if not change.claims.needs_no_self_check)
        others = (c for c in changes if not c.renames or c.edits[0].proof is Proof.BUILDS)
        return {path: edits for path, edits in edits_by_path(others).items() if path in self._edits}

    def file(self, path: str) -> EditedFile:
        """Give a file before and after the rule's edits, of which it may have none."""
        if path not in self._files:
            self._files[path] = EditedFile(self.project.source(path), self._edits.get(path, ()))
        return self._files[path]

    def _find_edited_definition(self, definition: Definition) -> Definition | None:
        """Give a definition as it reads in the edited file, or None if it is gone."""
        if definition.path not in self._edits:
            return definition
        file = self.file(definition.path)
        directive = definition.source.directive_at(definition.start)
        if not directive or file.is_cut(directive.start):
            return None
        moved = file.after.directive_at(file.moved(directive.start))
        return definition_by(file.after, moved) if moved else None

    def alias(self, name: str) -> MacroForm | None:
        """Give the form of the alias that the rule adds for an old name, if it adds one."""
        for change in self.changes:
            if change.code is FindingCode.ALIAS_ADDED:
                lines = Source("aliases.h", change.edits[0].text)
                # A deprecated alias has two definitions, of which the last has no warning in it.
                found = (
                    definition_by(lines, d) for d in reversed(lines.macro_directives.get(name, ()))
                )
                if definition := next(filter(None, found), None):
                    return definition.form
        return None
