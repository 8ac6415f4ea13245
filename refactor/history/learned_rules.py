"""Reads the rules that a commit's renames amount to, and tries them on the commit's parent."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import NamedTuple

import tomlkit

from refactor.codes import FindingCode
from refactor.errors import UserError
from refactor.files.git_tree import GitTree
from refactor.history.call_shapes import find_shapes
from refactor.history.comparison import CommitDiff
from refactor.history.families import with_families
from refactor.history.renames import find_renames
from refactor.history.repository import Repository
from refactor.history.stored_settings import scratch_with_styles
from refactor.plan import Finding, Severity
from refactor.rewrites.shared.patterns import Pattern, names_renamed_again
from refactor.run.migration import Migration, plan_migration
from refactor.run.settings_loader import read_settings
from refactor.settings.globs import literal_glob
from refactor.settings.rules import Flags
from refactor.settings.table import FORMAT_VERSION

_LAYOUT = re.compile(rb"\\\r?\n|\s+")
ONLY_ONCE = "Apply these rules only once: a second run would change {} again."


class Agreement(Enum):
    """How a file that the rules give compares with the commit's."""

    IDENTICAL = "identical"
    LAYOUT = "the layout differs"
    OTHER_EDITS = "has other edits too"
    UNRELATED = "has only other edits"
    REFUSED = "the rules are refused here, so it needs a person"
    ADDED = "added"
    DELETED = "deleted"
    MOVED = "moved"
    LEFT_BY_COMMIT = "the rules change it, and the commit does not"


class Learned(NamedTuple):
    """A rule file, and how well it explains its commit."""

    rule_file: str  # empty if the commit has no rename
    partly_replaced: Mapping[str, str]
    unexplained_calls: Sequence[str]
    files: Mapping[str, Agreement] = {}
    changed_by_second_run: Sequence[str] = ()  # names
    errors: Sequence[Finding] = ()


def learn(revision: str, folder: Path) -> Learned:
    """Work out a commit's rule file, and compare what it makes of the parent with the commit."""
    repository = Repository(folder)
    before, after = _commits_before_and_after(repository, revision)
    with scratch_with_styles(GitTree(repository.top, before)) as scratch:
        comparison = CommitDiff(repository, before, after, read_settings(scratch, Flags()))
        renames, partly_replaced = find_renames(comparison)
        exact, unexplained = find_shapes(comparison, renames)
        if not exact:
            return Learned("", partly_replaced, unexplained)
        patterns = with_families(comparison, exact)
        changed_by_second_run = list(names_renamed_again(exact))
        rule_id = f"rename-{after[:12]}"
        summary = f"The renames of {before[:12]}..{after[:12]}."

        def tried(merges: Collection[str], refused: Collection[str] = ()) -> tuple[str, Migration]:
            text = _rule_file(rule_id, summary, patterns, merges, changed_by_second_run)
            (file := scratch / f"{rule_id}.toml").write_bytes(text.encode())
            flags = Flags(rules=[str(file)], exclude=list(map(literal_glob, refused)))
            settings = read_settings(scratch, flags)
            return text, plan_migration(settings, files=comparison.files_before)

        text, migration = tried(merges=())
        merges = {
            found.subject for found in migration.findings if found.code is FindingCode.COLLISION
        }
        if merges:  # the commit did make these names one
            text, migration = tried(merges)
        errors = migration.plan.having(Severity.ERROR)
        if refused := {error.place.path for error in errors if error.place}:
            # One error refuses the whole plan. Without those files, the others can be compared.
            migration = tried(merges, refused)[1]
        files = {} if migration.is_refused else dict(_agreement_by_file(comparison, migration))
        files |= dict.fromkeys(refused if files else (), Agreement.REFUSED)
    return Learned(
        rule_file=text,
        partly_replaced=partly_replaced,
        unexplained_calls=unexplained,
        files=files,
        changed_by_second_run=changed_by_second_run,
        errors=errors,
    )


def _commits_before_and_after(repository: Repository, revision: str) -> tuple[str, str]:
    """Give the commits before and after a revision, which is one commit or a range `A..B`."""
    if ends := re.fullmatch(r"(.*?)(\.\.\.?)(.*)", revision):
        first, last = (repository.commit_named(name or "HEAD") for name in (ends[1], ends[3]))
        return repository.merge_bases(first, last)[0], last  # as `git log` reads a range
    commit = repository.commit_named(revision)
    if not (parents := repository.parents(commit)):
        advice = "Name the commit that renames. In a shallow clone, `git fetch --deepen=1` first."
        raise UserError(f"{revision} has no parent to compare it with", advice)
    return parents[0], commit


def _rule_file(
    rule_id: str,
    summary: str,
    patterns: Sequence[Pattern],
    merges: Collection[str],
    changed_by_second_run: Sequence[str],
) -> str:
    """Write the TOML of a learned rename.

    `merges` are the names that may collide, since the commit made them one.
    """
    rule: dict[str, object] = {"kind": "rename", "summary": summary}
    if merges:
        rule["allow-collision"] = sorted(merges)
    rule["names"] = dict(map(_toml_key_and_value, patterns))
    # A `move-aside` key would make a second run harmless, but does nothing in a project that only
    # uses the macros. So the file gets a caution instead.
    caution = (
        f"# {ONLY_ONCE.format(', '.join(changed_by_second_run))}\n" if changed_by_second_run else ""
    )
    return caution + tomlkit.dumps({"format-version": FORMAT_VERSION, "rules": {rule_id: rule}})


def _toml_key_and_value(pattern: Pattern) -> tuple[str, str]:
    """Spell a pattern as a key and a value of a rule's `names` table."""
    if not pattern.shape:
        return pattern.old, pattern.new
    parameters, arguments = (", ".join(items) for items in pattern.shape)
    return f"{pattern.old}({parameters})", f"{pattern.new}({arguments})"


def _agreement_by_file(
    comparison: CommitDiff, migration: Migration
) -> Iterator[tuple[str, Agreement]]:
    """Say for each file how the learned rules' result compares with the commit's."""
    drafts = migration.plan.changed
    for old, new in comparison.changes:
        if not old or not new or old != new:
            yield (
                new or old or "",
                Agreement.MOVED if old and new else Agreement.DELETED if old else Agreement.ADDED,
            )
        elif old not in drafts:
            yield old, Agreement.UNRELATED
        elif (ours := drafts[old].current) == (theirs := comparison.after.read(new)):
            yield old, Agreement.IDENTICAL
        else:
            is_same = _LAYOUT.sub(b"", ours) == _LAYOUT.sub(b"", theirs)
            yield old, Agreement.LAYOUT if is_same else Agreement.OTHER_EDITS
    for path in sorted(drafts.keys() - comparison.old_paths):
        yield path, Agreement.LEFT_BY_COMMIT
