"""Orders the retirements of one rule, so that each builds on those that it depends on."""

from collections import defaultdict
from collections.abc import Iterator

from refactor.model.project import Project
from refactor.rewrites.retire.options import Retire, Retirement, Way
from refactor.syntax.preprocessor.tokens import words_of


def in_stages(project: Project, rule: Retire) -> Iterator[Retire]:
    """Split a rule into stages, each with the retirements that wait for no pending one.

    Most rules are one stage. Retirements that wait for each other share the last.
    """
    awaited = _retirements_needed_first(project, rule)
    pending = list(rule.retirements)
    while pending:
        ready = [
            retirement
            for retirement in pending
            if not (awaited[retirement] - {retirement}).intersection(pending)
        ]
        ready = ready or pending
        pending = [retirement for retirement in pending if retirement not in ready]
        yield rule._replace(retirements=tuple(ready), later=tuple(pending))


def _retirements_needed_first(project: Project, rule: Retire) -> dict[Retirement, set[Retirement]]:
    """Map each retirement to those that must be made before it."""
    awaited: dict[Retirement, set[Retirement]] = defaultdict(set)

    def named_in(text: str) -> Iterator[Retirement]:
        return filter(None, map(rule.of, words_of(text)))

    for retirement in rule.retirements:
        for other in named_in(retirement.text or ""):
            # If A's new text uses B, A goes first, so that `--replace` also sees those uses of B.
            if other.way is Way.REPLACE:
                awaited[other].add(retirement)
    if not any(retirement.way is Way.INLINE for retirement in rule.retirements):
        return awaited
    for occurrence in project.macros.matching(rule.triggers, rule.of, project.code_paths):
        inlined, definition = rule.of(occurrence.name), occurrence.definition
        if not inlined or inlined.way is not Way.INLINE or not definition:
            continue
        for branch in definition.condition:  # the others decide which definition is left
            awaited[inlined].update(named_in(branch.test))
        # Inlining writes new uses of the macros in its body, which `--replace` must see in place.
        for other in named_in(" ".join(definition.value or ())):
            if other.way is Way.REPLACE:
                awaited[other].add(inlined)
    return awaited
