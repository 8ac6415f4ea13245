"""Carries the current branch across a rename that upstream already has."""

from collections.abc import Sequence
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from refactor.codes import FindingCode
from refactor.errors import UserError
from refactor.files.git_tree import GitTree
from refactor.history.branch_lines import BranchLines
from refactor.history.lfs import old_names_in_lfs
from refactor.history.meanings import inlined_otherwise, new_collisions, redefined_before_inlining
from refactor.history.rebase_and_merge import VERBS, Fork
from refactor.history.repository import Repository, refuse_old_git
from refactor.history.restater import Refused, Restater
from refactor.history.stored_settings import project_folder, scratch_with_styles, stored_settings
from refactor.history.upstream import (
    missing_renames,
    missing_retirements,
    places_kept_minus_rewritten,
    repeated_renames,
)
from refactor.history.work_tree import WorkTree
from refactor.model.project import Project
from refactor.plan import Finding, Severity
from refactor.progress import Progress
from refactor.rewrites import KINDS
from refactor.run.migration import Migration, open_texts
from refactor.settings.project import Settings
from refactor.settings.rules import Flags, Origin, Rule

# The other kinds mend a build, which is no part of the branch's work.
_RESTATING_KINDS = ("rename", "retire", "pattern", "guards", "new-type")
_HOW_TO_NAME_RULES = (
    "Pass the rename with --rename or --rules. `pdrefactor learn REV` reads it from a commit."
)


class Ending(Enum):
    """How a rebase or a merge came out."""

    DONE = auto()
    UP_TO_DATE = auto()
    STOPPED = auto()  # by a conflict or a hook, for the user to go on with git
    REFUSED = auto()


class Carried(NamedTuple):
    """The result of a rebase or a merge."""

    ending: Ending
    root: Path  # what the findings' paths count from
    original: str  # the commit that the branch was at
    findings: Sequence[Finding] = ()
    notes: Sequence[str] = ()
    restated_files: int = 0


def carry(
    verb_name: str, upstream_name: str, flags: Flags, folder: Path, progress: Progress
) -> Carried:
    """Restate the branch's commits under upstream's rules, then let git rebase or merge them."""
    refuse_old_git()
    repository = Repository(folder)
    work_tree = WorkTree(repository)
    top, head, upstream = repository.top, work_tree.head, repository.commit_named(upstream_name)
    fork = Fork(head, upstream, upstream_name, repository.merge_bases(head, upstream))
    files = GitTree(top, upstream)
    root = project_folder(files, top, folder.resolve())
    # Not around git's own part, whose hooks or signing may ask something on the terminal.
    with progress.waiting("Restating the branch"), scratch_with_styles(files) as scratch:
        settings = stored_settings(files, upstream_name, top, root, scratch, flags)
        rules = tuple(rule for rule in settings.rules if rule.kind in _RESTATING_KINDS)
        settings = settings._replace(rules=rules)
        if upstream in fork.bases:
            return Carried(Ending.UP_TO_DATE, root, head)
        verb = VERBS[verb_name](repository, fork)
        restater = Restater(repository, root, settings, verb.touched_paths())
        try:
            base, tip = restater.plan(fork.bases[0]), restater.plan(head)
            verb.prepare(restater)
        except Refused as refusal:
            note = f"The rules cannot be applied to {refusal.title}."
            return Carried(Ending.REFUSED, root, head, refusal.errors, [note])
        if not (base.plan.changed or tip.plan.changed or restater.restated_paths):
            _refuse_idle_rules(settings, flags, base, upstream_name)
        theirs = Project(open_texts(settings, files=GitTree(root, upstream)))
        lines = BranchLines(base, tip, restater.paths)
        _refuse_unless_upstream_agrees(flags, rules, restater, lines, (base, tip), theirs, fork)
        stale = redefined_before_inlining(repository, root, fork, base, lines.retired_names())
        if first_stale := next(stale, None):
            name, commit = first_stale
            cause = f"{upstream_name} changed {name} before inlining it, and the branch has the old"
            advice = f"First run `git {verb_name} {commit[:12]}`, then this again."
            raise UserError(f"{cause} definition", advice)
        changed = restater.within_project(repository.touched_paths(fork.bases[0], upstream))
        findings = [*lines.warnings(), *lines.lost_macros(theirs, changed)]
        findings += [*lines.lost_lines(), *new_collisions(base, tip, theirs)]
        # Warn if upstream inlined a retired macro with another text than the rules give.
        findings += inlined_otherwise(repository, root, fork, base, lines.retired_names())
        findings += old_names_in_lfs(root, settings, tip, restater.paths)
        findings += restater.format_warnings
    verb.finish(work_tree)
    ending = Ending.STOPPED if work_tree.operation_in_progress() else Ending.DONE
    notes = [*verb.notes, *work_tree.output]
    return Carried(
        ending,
        root,
        original=head,
        findings=findings,
        notes=notes,
        restated_files=len(restater.restated_paths),
    )


def _refuse_a_second_application(
    rules: Sequence[Rule], base: Migration, tip: Migration, theirs: Project, upstream: str
) -> None:
    """Raise UserError if a pattern that would change its own result again may meet that result.

    Upstream must have made the rewrite since the merge base, and the branch must not have.
    """
    for rule in rules:
        if rule.kind != "pattern" or not any(KINDS[rule.kind].changed_by_second_run(rule.options)):
            continue
        advice = "Use plain git, or leave the pattern out of the rules."
        # Above 0, most of the merge base's matches are still there. Below 0, most have changed.
        if places_kept_minus_rewritten(base, theirs, rule.id) > 0:
            cause = f"{upstream} has not made this rewrite since the branch left it or merged it"
            raise UserError(f"{cause}, and a second time changes the code again", advice)
        if places_kept_minus_rewritten(base, Project(tip.texts), rule.id) < 0:
            raise UserError("the branch has made this rewrite, and would be changed twice", advice)


def _refuse_idle_rules(settings: Settings, flags: Flags, base: Migration, upstream: str) -> None:
    """Given that the rules change nothing, raise UserError if they seem missing or misspelled.

    Going on would amount to plain git, and bring the old names back. Upstream's own rules pass, as
    they may have done their job already.
    """
    if all(rule.origin is Origin.BUILT_IN for rule in settings.rules):
        owner = "--rules" if flags.rules else f"the settings of {upstream}"
        raise UserError(f"no rule from {owner} renames anything here", _HOW_TO_NAME_RULES)
    unmatched = [
        warning
        for warning in base.plan.having(Severity.WARNING)
        if warning.code is FindingCode.NO_MATCH
    ]
    if unmatched and (flags.rename or flags.rewrite or flags.rules):
        cause = f"{unmatched[0].message} in the branch or its merge base"
        raise UserError(cause, unmatched[0].advice or _HOW_TO_NAME_RULES)


def _not_upstream(old: str, new: str, upstream: str) -> UserError:
    """Make the error for a rule whose change upstream has not made."""
    change = f"renamed {old} to {new}" if old != new else f"changed the calls of {old}"
    return UserError(
        f"{upstream} has not {change} since this branch left it",
        "Check the spelling, fetch the rename, or leave the name out of the rules.\n"
        "If the branch is from after the rename, plain git will do.",
    )


def _refuse_unless_upstream_agrees(
    flags: Flags,
    rules: Sequence[Rule],
    restater: Restater,
    lines: BranchLines,
    plans: tuple[Migration, Migration],
    theirs: Project,
    fork: Fork,
) -> None:
    """Upstream must have made the rules' change, and the branch must not.

    `plans` are the rules' results on the merge base and on the branch's last commit.
    """
    (base, tip), upstream_name = plans, fork.upstream_name
    # Only a new name from the command line may be misspelled. If one from upstream's own rules is
    # absent there, it was deleted since.
    typed = lines.renames() if flags.rename or flags.rules else set()
    if missing := missing_renames(base, theirs, restater.renames, typed):
        raise _not_upstream(*min(missing), upstream_name)
    if repeated := repeated_renames(base, tip):
        cause = f"the branch has changed {min(repeated)[0]} itself, and would be changed twice"
        raise UserError(cause, "Use plain git, or leave the name out of the rules.")
    _refuse_a_second_application(rules, base, tip, theirs, upstream_name)
    if unmade := missing_retirements(
        base, theirs, lines.retired_names(), rules_are_upstreams=not flags.rules
    ):
        cause = (
            f"{upstream_name} has not retired {min(unmade)}, so the branch's own code would be lost"
        )
        raise UserError(cause, "Leave that rule out, or apply it to the branch after plain git.")
