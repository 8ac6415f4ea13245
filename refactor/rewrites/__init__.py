"""One package for each kind of rule: a pure function from a project to findings."""

from importlib import import_module

from refactor.plan import Finding
from refactor.project import Project
from refactor.settings.rules import Origin, Rename, Rule


def run_rule(rule: Rule, project: Project) -> list[Finding]:
    """A rule's code is loaded only if a selected file concerns it, which keeps the hook quick."""
    findings: list[Finding] = []
    if any(project.search(rule.options.triggers, project.files.scope)):
        rewrite = import_module(f"{__name__}.{rule.kind.replace('-', '_')}")
        findings += rewrite.find(project, rule.options)
    # A standing rule matches nothing on most days. One just written should say so.
    is_new = rule.origin is Origin.COMMAND_LINE or (
        rule.origin is Origin.FILE and project.files.is_whole
    )
    if is_new and isinstance(rule.options, Rename):
        from refactor.rewrites.rename.unmatched import find_unmatched

        is_standing = rule.origin is Origin.FILE
        findings += find_unmatched(project, rule.options, findings, is_standing=is_standing)
    return [finding._replace(rule=rule.id) for finding in findings]
