"""Orders the retirements of one rule, so that each builds on those that it depends on."""

from collections import defaultdict
from collections.abc import Iterator

from refactor.model.project import Project
from refactor.rewrites.retire.options import Retire, Retirement, Way
from refactor.syntax.preprocessor.tokens import words_of


def in_stages(project: Project, rule: Retire) -> Iterator[Retire]:
    """Most rules are one stage. So are retirements that wait for each other."""
    awaited = _awaited(project, rule)
    pending = list(rule.retirements)
    while pending:
        ready = [own for own in pending if not (awaited[own] - {own}).intersection(pending)]
        ready = ready or pending
        pending = [own for own in pending if own not in ready]
        yield rule._replace(retirements=tuple(ready), later=tuple(pending))


def _awaited(project: Project, rule: Retire) -> dict[Retirement, set[Retirement]]:
    awaited: dict[Retirement, set[Retirement]] = defaultdict(set)

    def named_in(text: str) -> Iterator[Retirement]:
        return filter(None, map(rule.of, words_of(text)))

    for own in rule.retirements:
        for other in named_in(own.text or ""):
            if other.way is Way.REPLACE:  # the writer must see each of its uses in place
                awaited[other].add(own)
    if not any(own.way is Way.INLINE for own in rule.retirements):
        return awaited
    for occurrence in project.macros.matching(rule.triggers, rule.of, project.code_paths):
        inlined, definition = rule.of(occurrence.name), occurrence.definition
        if not inlined or inlined.way is not Way.INLINE or not definition:
            continue
        for branch in definition.condition:  # the others decide which definition is left
            awaited[inlined].update(named_in(branch.test))
        for other in named_in(" ".join(definition.value or ())):
            if other.way is Way.REPLACE:
                awaited[other].add(inlined)
    return awaited
