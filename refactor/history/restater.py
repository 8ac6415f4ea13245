"""Gives commits the trees that they would have had, had they been written after the rename."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from refactor.files.base import Files, Overlay
from refactor.files.filters import Filters
from refactor.files.git_tree import GitTree
from refactor.format.drafts import format_drafts
from refactor.history.repository import Blob, Repository, Restated
from refactor.history.rule_names import RuleNames
from refactor.model.definitions import definitions_in
from refactor.plan import Finding, Severity
from refactor.progress import Progress
from refactor.run.migration import Migration, plan_migration
from refactor.settings.globs import glob_matcher
from refactor.settings.project import Settings
from refactor.syntax.languages import is_changelog_or_patch, is_cpp_file
from refactor.syntax.source import Source

_Version = tuple[str, str]  # a path, and the name of a blob


class Refused(Exception):
    """The rules cannot be applied to one of the commits."""

    def __init__(self, title: str, errors: Sequence[Finding]) -> None:
        super().__init__(title)
        self.title = title
        self.errors = errors


class Restater:
    """Applies the rules to a branch's commits.

    Only the files that the branch touches are restated: upstream's copy wins for the rest.

    What becomes of a name depends on who defines it, so a plan needs a whole tree. Commits that
    define the rules' names alike share one, in which each version of a file stands beside it.
    """

    def __init__(
        self, repository: Repository, root: Path, settings: Settings, touched: Collection[str]
    ) -> None:
        """`touched` are the files that the branch changed, as paths from the repository's top."""
        self._repository, self._root, self._settings = repository, root, settings
        self._root_from_top = "".join(f"{part}/" for part in root.relative_to(repository.top).parts)
        is_excluded = glob_matcher(settings.exclude)
        self.paths = {path for path in self.within_project(touched) if not is_excluded(path)}
        self.renames: set[tuple[str, str]] = set()  # those made in `paths`
        self.restated_paths: set[str] = set()
        self.format_warnings: list[Finding] = []
        self._filters = Filters(root, self.paths)
        self._rule_names = RuleNames(settings)
        self._new_contents_by_commit: dict[
            str, dict[str, bytes]
        ] = {}  # the new contents, for each commit

    def within_project(self, paths: Collection[str]) -> set[str]:
        """Keep the repository's paths that lie in the project, and count them from its root."""
        return {
            p.removeprefix(self._root_from_top) for p in paths if p.startswith(self._root_from_top)
        }

    def plan(self, commit: str) -> Migration:
        """Apply the rules to the branch's files at one commit, and keep the new contents.

        The result holds that run's plan, with its findings. Nothing is written.
        """
        real_paths = {path: path for path in self.paths}  # each file is read under its own name
        migration, self._new_contents_by_commit[commit] = self._apply_rules_to_commit(
            commit, GitTree(self._root, commit), real_paths
        )
        return migration

    def restate_all(self, commits: Iterable[str]) -> dict[str, Restated]:
        """Write each commit's tree as the rules would leave it."""
        repository, prefix = self._repository, self._root_from_top
        blobs = {
            commit: {path.removeprefix(prefix): blob for path, blob in by_path.items()}
            for commit, by_path in repository.blobs_at(
                list(dict.fromkeys(commits)), {prefix + p for p in self.paths}
            ).items()
        }
        # The file versions that a shared plan reads and may rewrite, as it never does changelogs.
        versions = {
            (path, blob.name)
            for by_path in blobs.values()
            for path, blob in by_path.items()
            if not is_changelog_or_patch(path)
        }
        # If the rules change only files that hold their names, commits can share one plan.
        if self._rule_names.decide_every_change:
            self._plan_in_groups(blobs, versions)
        for commit in blobs.keys() - self._new_contents_by_commit.keys():
            self.plan(commit)
        return repository.with_contents(
            {
                commit: {
                    prefix + path: (blobs[commit][path].mode, self._filters.cleaned(path, text))
                    for path, text in self._new_contents_by_commit[commit].items()
                }
                for commit in blobs
            }
        )

    def _plan_in_groups(
        self, blobs: Mapping[str, Mapping[str, Blob]], versions: Collection[_Version]
    ) -> None:
        """Plan once for all the commits that have the same definitions of the rules' names.

        A version is a path with a blob's hash (its `name`), and `blobs` has each commit's files.
        """
        stored = self._repository.contents({name for _, name in versions})
        texts = {(p, name): self._filters.smudged(p, name, stored[name]) for p, name in versions}
        named = {
            version: text for version, text in texts.items() if self._rule_names.may_be_in(text)
        }
        definitions = {v: self._describe_definitions(v[0], text) for v, text in named.items()}
        groups = defaultdict(list)
        for commit, by_path in blobs.items():
            present = ((path, blob.name) for path, blob in by_path.items())
            groups[
                frozenset(d for version in present for d in definitions.get(version, ()))
            ].append(commit)
        for group in groups.values():
            self._plan_together({commit: blobs[commit] for commit in group}, named)

    def _describe_definitions(self, path: str, text: bytes) -> set[tuple[object, ...]]:
        """Describe a file's definitions of the rules' names, so that versions can be compared."""
        return {
            (path, found.name, found.definer, found.condition, found.form and found.form.meaning)
            for found in definitions_in(Source(path, text)).values()
            if self._rule_names.has_name(found.name)
        }

    def _plan_together(
        self, blobs: Mapping[str, Mapping[str, Blob]], named: Mapping[_Version, bytes]
    ) -> None:
        """Plan all versions of these commits' files in one run, each laid beside the real file.

        `named` has the text of each version that holds one of the rules' names.
        """
        # Each version's new text, or None if the rules leave it. Earlier plans have some already.
        results: dict[_Version, bytes | None] = {}
        for commit in blobs.keys() & self._new_contents_by_commit.keys():
            results |= {
                (p, blob.name): self._new_contents_by_commit[commit].get(p)
                for p, blob in blobs[commit].items()
            }
        wanted = {
            (p, b.name) for by_path in blobs.values() for p, b in by_path.items()
        } & named.keys() - results.keys()
        places = {_path_for_version(path, name): (path, name) for path, name in wanted}
        if places:
            last = list(blobs)[-1]  # this commit supplies the rest of the project
            files = Overlay(
                {place: named[version] for place, version in places.items()},
                GitTree(self._root, last),
            )
            try:
                _, changed = self._apply_rules_to_commit(
                    last, files, {place: path for place, (path, _) in places.items()}
                )
            except Refused:  # the versions may be at odds, and each commit by itself sound
                for commit in (
                    commit for commit in blobs if commit not in self._new_contents_by_commit
                ):
                    self.plan(commit)
                return
            results |= {version: changed.get(place) for place, version in places.items()}
        for commit, by_path in blobs.items():
            restated = {path: results.get((path, blob.name)) for path, blob in by_path.items()}
            self._new_contents_by_commit.setdefault(
                commit, {p: text for p, text in restated.items() if text is not None}
            )

    def _apply_rules_to_commit(
        self, commit: str, files: Files, real_paths: Mapping[str, str]
    ) -> tuple[Migration, dict[str, bytes]]:
        """Apply the rules to a commit's files, and give the new content of those in `real_paths`.

        That maps each path in `files` to the file of the branch that it is a version of.
        """
        # Formatting comes below, for the branch's files alone.
        migration = plan_migration(self._settings._replace(reformat=False), files=files)
        plan = migration.plan
        if errors := plan.having(Severity.ERROR):
            raise Refused(self._repository.title(commit), errors)
        drafts = {p: d for p, d in plan.changed.items() if p in real_paths and files.has(p)}
        if self._settings.reformat:
            root, formatter = self._settings.root, self._settings.clang_format
            formatted, warnings = format_drafts(root, drafts, formatter, Progress())
            drafts |= formatted
            self.format_warnings = self.format_warnings or warnings
        self.restated_paths.update(map(real_paths.__getitem__, drafts))
        self.renames |= {
            f.renames for f in plan.findings if f.renames and f.place and f.place.path in drafts
        }
        # `stored` encodes a text as its file is on disk, which matters for UTF-16.
        return migration, {
            path: migration.texts.stored(path, draft.current) for path, draft in drafts.items()
        }


def _path_for_version(path: str, blob: str) -> str:
    """Give a path for one version of a file, next to the file.

    Code stays in its folder, where its includes are sought. Any other file keeps its whole name,
    since that says what language it is in.
    """
    folder, name = posixpath.split(path)
    separator = "-" if is_cpp_file(name) else "/"
    return posixpath.join(folder, f"version-{blob}{separator}{name}")
