"""Turns a DLL's name into a list of candidates, in the code, the build and the loader at once."""

from collections.abc import Iterator

from refactor.plan import Finding
from refactor.project import Project
from refactor.rewrites.dll_fallback.definitions import split_definition
from refactor.rewrites.dll_fallback.loaders import find_loader_changes
from refactor.rewrites.dll_fallback.names import list_candidates, read_dll_name
from refactor.rewrites.dll_fallback.refusal import Refusal
from refactor.rewrites.mentions import Mention, find_mentions
from refactor.settings.rules import DllFallback
from refactor.syntax.languages import records_history
from refactor.syntax.regions import Context

_INERT = (Context.COMMENT, Context.PROSE, Context.FILE_NAME)


def find(project: Project, rule: DllFallback) -> Iterator[Finding]:
    mentions = [
        mention
        for mention in find_mentions(project, rule.versions, rule.versions.__contains__)
        if mention.context not in _INERT and not records_history(mention.path)
    ]
    try:
        changes = _all_three_parts(project, rule, mentions)
    except Refusal as refusal:
        if not all(mention.source.is_exempt(mention.start) for mention in mentions):
            message = f"made none of the DLL fallback's changes: {refusal.reason}"
            yield project.warning(refusal.path, refusal.offset, message, refusal.advice)
        return
    yield from (change._replace(group="all") for change in changes)


def _all_three_parts(project: Project, rule: DllFallback, mentions: list[Mention]) -> list[Finding]:
    definitions = [mention for mention in mentions if mention.is_definition]
    uses = [mention for mention in mentions if not mention.is_definition]
    names = [(use, read_dll_name(use)) for use in uses if not use.keyword.startswith("if")]
    if not names:
        return []
    changes = [list_candidates(project, use, name, rule.versions[use.name]) for use, name in names]
    for test in (use for use in uses if use.keyword.startswith("if")):
        raise Refusal.at(test, f"this test of {test.name} would turn false")
    changes += (
        split_definition(project, found, rule.versions[found.name]) for found in definitions
    )
    _check_parts(project, rule, uses, {found.name for found in definitions})
    if listed := [use for use in uses if len(rule.versions[use.name]) > 1]:
        changes += find_loader_changes(project, rule, listed)
    for edit in (edit for change in changes for edit in change.edits):
        if not project.can_edit(edit.path):
            reason = project.files.obstacle(edit.path) or "it lies outside PATH"
            advice = "Run on the whole project, with no merge under way."
            raise Refusal(edit.path, edit.start, f"this file needs one, but {reason}", advice)
    for mention in mentions:
        if mention.source.is_exempt(mention.start):
            raise Refusal.at(mention, "this line is exempt, and would be left behind")
    return changes


def _check_parts(project: Project, rule: DllFallback, uses: list[Mention], split: set[str]) -> None:
    """Each part must end up defined once: by the split, or already, when this is a straggler."""
    parts = {part for use in uses for part in rule.versions[use.name][0]}
    found = find_mentions(project, parts, parts.__contains__)
    existing = {mention.name: mention for mention in found if mention.is_definition}
    for use in uses:
        for part in rule.versions[use.name][0]:
            if use.name in split and part in existing:
                raise Refusal.at(existing[part], f"{part} is already defined here")
            if use.name not in split and part not in existing:
                raise Refusal.at(use, f"the project has no definition of {use.name} to split")
