"""Runs the rules in order, each on the result of the one before, then formats."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from refactor.codes import FindingCode
from refactor.model.project import Project
from refactor.model.texts import Texts
from refactor.plan import Draft, Finding, OverlapError, Place, Plan, Severity, edits_by_path
from refactor.progress import Progress
from refactor.rewrites import KINDS
from refactor.settings.project import Settings
from refactor.settings.rules import Rule

# Asked about one group of changes, given what it would do to the files as they now stand.
Chooser = Callable[[Sequence[Finding], Callable[[], dict[str, Draft]]], bool]


def make_plan(
    settings: Settings, texts: Texts, progress: Progress, choose: Chooser | None = None
) -> Plan:
    """Apply the rules in memory, until one gives an error, and format what they edited."""
    plan, project = Plan(), Project(texts)
    # A rule may work in stages, each of which sees the result of the one before.
    stages = (
        (rule, stage_options)
        for rule in settings.rules
        for stage_options in KINDS[rule.kind].stages(project, rule.options)
    )
    for rule, options in stages:
        with progress.waiting(f"Planning {rule.id}"):
            found = KINDS[rule.kind].find(project, options, rule.origin)
            findings = [finding._replace(rule=rule.id) for finding in found]
        if choose:
            findings = _accepted_by_user(findings, choose, project, settings)
        plan.findings += findings
        if not plan.having(Severity.ERROR):
            findings = _add_includes(plan, project, rule, findings)  # this moves their edits
            _add_edits(plan, project, rule.id, findings)
        if plan.having(Severity.ERROR):
            break  # later rules would work on a tree that cannot come about
    texts.free_search_cache()  # frees the files that were only kept for further searches
    plan.findings += (found._replace(rule="files") for found in _faults_of_files(project))
    if not plan.having(Severity.ERROR):
        formatted, warnings = _format_drafts(plan.drafts, settings, progress)
        plan.add_layout(formatted)
        plan.findings += warnings
    return plan


def _faults_of_files(project: Project) -> Iterator[Finding]:
    """Report the files that could not be searched, and each `pdrefactor: off` with no `on`."""
    for gap in project.texts.unsearched():
        message, place = f"did not search {gap.path}: {gap.reason}", Place.of_line(gap.path)
        yield Finding(Severity.WARNING, message, place, gap.advice, code=FindingCode.NOT_SEARCHED)
    for source in project.sources_with_markers:
        if source.unclosed_off is not None and project.in_scope(source.path):
            yield Finding(
                Severity.ERROR,
                "this `pdrefactor: off` is never closed",
                project.place(source.path, source.unclosed_off),
                "End it with `pdrefactor: on`, on the last line if need be.",
                code=FindingCode.UNCLOSED_EXEMPTION,
            )


def _add_includes(
    plan: Plan, project: Project, rule: Rule, findings: list[Finding]
) -> list[Finding]:
    """Add a rule's headers to the plan, and warn of any that its new text still lacks.

    Return the findings with their edits moved past the new lines. The includes come first, so that
    tokens can prove the edits that rely on them.
    """
    if not (changes := [finding for finding in findings if finding.edits]):
        return findings
    from refactor.run.added_includes import added_includes, missing_includes, moved_past
    from refactor.run.c_booleans import unknown_booleans

    if rule.includes:
        includes = [
            f._replace(rule=rule.id) for f in added_includes(project, changes, rule.includes)
        ]
        plan.findings += includes
        plan.add_edits(includes, rule.id, project.texts.read)
        project.advance(plan.drafts)
        findings = moved_past(findings, includes)
    lacking = (*missing_includes(project, findings), *unknown_booleans(project, findings))
    plan.findings += (finding._replace(rule=rule.id) for finding in lacking)
    return findings


def _add_edits(plan: Plan, project: Project, rule: str, findings: list[Finding]) -> None:
    """Add one rule's edits to the plan and self-check them. Two that overlap are an error."""
    try:
        plan.add_edits(findings, rule, project.texts.read)
    except OverlapError as error:
        place = project.place(error.first.path, error.first.start, error.first.end)
        advice = "Change this part by hand."
        other = project.place(
            error.second.path, error.second.start, error.second.end, "the other edit"
        )
        plan.findings.append(
            Finding(
                Severity.ERROR,
                "two edits overlap",
                place,
                advice,
                (other,),
                rule=rule,
                code=FindingCode.EDITS_OVERLAP,
            )
        )
        return
    if any(finding.edits and not finding.claims.needs_no_self_check for finding in findings):
        from refactor.run.self_check import self_check  # the hook seldom gets this far

        plan.findings += (found._replace(rule=rule) for found in self_check(project, findings))
    project.advance(plan.drafts)


def _format_drafts(
    drafts: dict[str, Draft], settings: Settings, progress: Progress
) -> tuple[dict[str, Draft], list[Finding]]:
    """Give the drafts that were formatted, and the formatter's warnings.

    Edits that keep their length leave the layout as it is, and need no formatter.
    """
    if not settings.reformat or not any(s.growth for d in drafts.values() for s in d.spans):
        return {}, []
    from refactor.format.drafts import format_drafts

    return format_drafts(settings.root, drafts, settings.clang_format, progress)


def _accepted_by_user(
    findings: list[Finding], choose: Chooser, project: Project, settings: Settings
) -> list[Finding]:
    """Ask about each group of changes, and drop those that the user declines."""
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        if finding.severity is Severity.CHANGE:
            groups.setdefault(finding.group, []).append(finding)
    accepted = {
        name
        for name, group in groups.items()
        if choose(group, partial(_preview_group, group, project, settings))
    }
    return [f for f in findings if f.severity is not Severity.CHANGE or f.group in accepted]


def _preview_group(group: list[Finding], project: Project, settings: Settings) -> dict[str, Draft]:
    """Give the files as they would be with one group's edits, formatted."""
    drafts = {
        path: Draft(project.read(path), project.read(path)).edited(edits, group[0].rule)
        for path, edits in edits_by_path(group).items()
    }
    formatted, _ = _format_drafts(drafts, settings, Progress())
    return drafts | formatted
