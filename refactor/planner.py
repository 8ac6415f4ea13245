"""Runs the rules in order, each on the result of the one before, then formats."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial

from refactor.plan import (
    Attention,
    Draft,
    Finding,
    OverlapError,
    Place,
    Plan,
    Severity,
    edits_by_path,
)
from refactor.project import Project
from refactor.rewrites import run_rule
from refactor.settings.load import Settings
from refactor.settings.rules import Rule
from refactor.syntax.python_worker import python_worker
from refactor.workspace.files import Workspace

# Asked about one group of changes, given what it would do to the files as they now stand.
Chooser = Callable[[Sequence[Finding], Callable[[], dict[str, Draft]]], bool]


def make_plan(
    settings: Settings,
    workspace: Workspace,
    tell: Callable[[str], None],
    choose: Chooser | None = None,
) -> Plan:
    plan = Plan()
    project = Project(workspace, plan)
    with python_worker() if workspace.is_whole else nullcontext():
        _run_rules(plan, project, settings, choose)
    for path, reason in sorted(workspace.unread.items()):
        advice = "Look through it by hand, or exclude it."
        message = f"did not search {path}: {reason}"
        plan.findings.append(
            Finding(Severity.WARNING, message, Place(path, 1, 1), advice, rule="files")
        )
    if not plan.having(Severity.ERROR):
        only_renamed = [
            p for p, text in plan.renamed_only.items() if text == plan.drafts[p].current
        ]
        plan.findings += _format(plan.drafts, settings, tell)
        plan.renamed_only |= {path: plan.drafts[path].current for path in only_renamed}
    return plan


def _run_rules(plan: Plan, project: Project, settings: Settings, choose: Chooser | None) -> None:
    for rule in settings.rules:
        findings = run_rule(rule, project)
        if choose:
            findings = _chosen(findings, choose, project, settings)
        plan.findings += findings
        if not plan.having(Severity.ERROR):
            _apply(plan, project, rule, findings)
        if plan.having(Severity.ERROR):
            break  # later rules would work on a tree that cannot come about


def _apply(plan: Plan, project: Project, rule: Rule, findings: list[Finding]) -> None:
    reshaped = {f.place.path for f in findings if f.attention is Attention.RESHAPED and f.place}
    for path, edits in edits_by_path(findings).items():
        before = project.draft(path)
        try:
            plan.drafts[path] = before.edited(edits, rule.id)
        except OverlapError as error:
            other = project.place(path, error.second.start, "the other edit")
            place, advice = project.place(path, error.first.start), "Change this part by hand."
            plan.findings.append(
                Finding(Severity.ERROR, "two edits overlap", place, advice, (other,), rule=rule.id)
            )
            return
        if rule.kind == "rename":
            only_renamed_so_far = before.current == plan.renamed_only.get(path, before.original)
            if only_renamed_so_far and path not in reshaped:
                plan.renamed_only[path] = plan.drafts[path].current
            else:
                plan.build_only.add(path)


def _format(
    drafts: dict[str, Draft], settings: Settings, tell: Callable[[str], None]
) -> list[Finding]:
    if not settings.reformat or not drafts:
        return []
    from refactor.formatting import format_drafts

    formatted, warnings = format_drafts(settings.root, drafts, settings.clang_format, tell)
    drafts.update(formatted)
    return warnings


def _chosen(
    findings: list[Finding], choose: Chooser, project: Project, settings: Settings
) -> list[Finding]:
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        if finding.severity is Severity.CHANGE:
            groups.setdefault(finding.group, []).append(finding)
    accepted = {
        name
        for name, group in groups.items()
        if choose(group, partial(_preview, group, project, settings))
    }
    return [f for f in findings if f.severity is not Severity.CHANGE or f.group in accepted]


def _preview(group: list[Finding], project: Project, settings: Settings) -> dict[str, Draft]:
    drafts = {
        path: Draft(project.read(path), project.read(path)).edited(edits, group[0].rule)
        for path, edits in edits_by_path(group).items()
    }
    _format(drafts, settings, tell=lambda _: None)
    return drafts
