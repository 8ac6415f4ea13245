"""Gives commits the trees that they would have had, had they been written after the rename."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from refactor.files.git_tree import GitTree
from refactor.format.drafts import format_drafts
from refactor.history.repository import Repository
from refactor.model.project import Project
from refactor.plan import Finding, Severity
from refactor.progress import Progress
from refactor.rewrites.rename.options import Rename
from refactor.run.migration import Migration, open_texts, plan_migration
from refactor.settings.project import Settings


class Refused(Exception):
    """The rules cannot be applied to one of the commits."""

    def __init__(self, title: str, errors: Sequence[Finding]) -> None:
        super().__init__(title)
        self.title = title
        self.errors = errors


class Restater:
    """Only the files that the branch touches are restated: upstream's copy wins for the rest."""

    def __init__(
        self, repository: Repository, root: Path, settings: Settings, touched: Collection[str]
    ) -> None:
        """`touched` counts from the repository's top."""
        self._repository = repository
        self._root = root
        self._settings = settings
        self._prefix = "".join(f"{part}/" for part in root.relative_to(repository.top).parts)
        self.paths = self.within_project(touched)
        self.renames: set[tuple[str, str]] = set()  # those made in `paths`
        self.restated_paths: set[str] = set()
        self.format_warnings: list[Finding] = []
        self._trees: dict[str, str] = {}

    def within_project(self, paths: Collection[str]) -> set[str]:
        return {p.removeprefix(self._prefix) for p in paths if p.startswith(self._prefix)}

    def may_concern(self, commits: Iterable[str], touched: Collection[str]) -> bool:
        """Look for the old names in just these files, which is far quicker than planning."""
        needles: list[str] = []
        for rule in self._settings.rules:
            if not isinstance(options := rule.options, Rename):
                return True
            aside = options.move_aside.patterns if options.move_aside else ()
            needles += (pattern.needle for pattern in (*options.patterns, *aside))
        paths = sorted(self.within_project(touched))
        for commit in commits:
            project = Project(open_texts(self._settings, files=GitTree(self._root, commit)))
            if any(project.macros.matching(needles, bool, paths)):
                return True
        return False

    def tree_of(self, commit: str) -> str:
        if commit not in self._trees:
            self.restate(commit)
        return self._trees[commit]

    def copy_of(self, commit: str) -> str:
        """Return a restated commit that has the real one's parents."""
        parents = self._repository.parents(commit)
        return self._repository.copy_commit(commit, self.tree_of(commit), parents)

    def restate(self, commit: str) -> Migration:
        """The whole tree is planned, since what becomes of a name depends on who defines it."""
        files = GitTree(self._root, commit)
        migration = plan_migration(self._settings._replace(reformat=False), files=files)
        plan = migration.plan
        if errors := plan.having(Severity.ERROR):
            raise Refused(self._repository.title(commit), errors)
        drafts = {p: d for p, d in plan.changed.items() if p in self.paths and files.has(p)}
        if self._settings.reformat:
            root, formatter = self._settings.root, self._settings.clang_format
            formatted, warnings = format_drafts(root, drafts, formatter, Progress())
            drafts |= formatted
            self.format_warnings = self.format_warnings or warnings
        self.restated_paths |= drafts.keys()
        self.renames |= {
            f.renames for f in plan.findings if f.renames and f.place and f.place.path in drafts
        }
        contents = {
            self._prefix + path: (files.mode(path), migration.texts.stored(path, draft.current))
            for path, draft in drafts.items()
        }
        self._trees[commit] = self._repository.tree_with(commit, contents)
        return migration
