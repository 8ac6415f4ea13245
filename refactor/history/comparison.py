"""Two commits side by side, each as a project that the macro index can be asked about."""

from collections import defaultdict
from functools import cached_property

from refactor.files.git_tree import GitTree
from refactor.history.repository import Repository
from refactor.model.project import Project
from refactor.run.migration import open_texts
from refactor.settings.project import Settings
from refactor.syntax.languages import is_changelog_or_patch
from refactor.syntax.preprocessor.directives import Macro

Macros = dict[str, list[Macro]]


class CommitDiff:
    """The files of a project before and after a commit."""

    def __init__(self, repository: Repository, before: str, after: str, settings: Settings) -> None:
        """Open the trees before and after a commit, and list the files that it changes.

        `edited` leaves out changelogs and patches, where old names are meant to stay.
        """
        self.files_before = GitTree(repository.top, before)
        self.before = Project(open_texts(settings, files=self.files_before))
        self.after = Project(open_texts(settings, files=GitTree(repository.top, after)))
        self.changes = repository.changes(before, after)
        self.edited = [
            (old, new)
            for old, new in self.changes
            if old and new and not is_changelog_or_patch(old)
        ]
        self.old_paths = sorted(change.before for change in self.changes if change.before)
        self.new_paths = sorted(change.after for change in self.changes if change.after)

    @cached_property
    def old_macros(self) -> Macros:
        """The `#define`s that the changed files had."""
        return _macros_in(self.before, self.old_paths)

    @cached_property
    def new_macros(self) -> Macros:
        """The `#define`s, by name, in the changed files after the commit."""
        return _macros_in(self.after, self.new_paths)


def _macros_in(project: Project, paths: list[str]) -> Macros:
    macros = defaultdict(list)
    for definition in project.macros.all_definitions(paths):
        if macro := definition.macro:
            macros[definition.name].append(macro)
    return dict(macros)
