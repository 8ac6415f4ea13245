"""Gets rid of macros: their conditionals, their uses and their definitions.

An assumption is a test that `--assume` says every build meets. `&&` and `||` join a test's terms,
and its truth is its value as a bool. A cut is a range to delete.
"""

from collections.abc import Iterable, Iterator

from refactor.model.project import Project
from refactor.plan import Finding
from refactor.rewrites.kind import RuleKind
from refactor.rewrites.retire.options import (
    Retire,
    as_rule_file_keys,
    describe,
    from_flags,
    read_options,
    with_flags,
)
from refactor.settings.rules import Origin


def _find(project: Project, rule: Retire, origin: Origin) -> Iterable[Finding]:
    """Yield a retirement's findings. A saved rule needs a trigger in a file in PATH."""
    is_new = origin is Origin.COMMAND_LINE
    # A test may use a macro of the project's in place of the assumed name, so any conditional
    # counts. "if " finds `#  if X` and `#elif X`.
    triggers = ["#if", "if "] if rule.assumptions else rule.triggers
    if not is_new and not any(project.search(triggers, project.scope)):
        return ()
    from refactor.rewrites.retire.analysis import find_all

    return find_all(project, rule, is_new=is_new)


def _split_into_stages(project: Project, rule: Retire) -> Iterator[Retire]:
    """Split a rule into runs: its assumptions, then its retirements in the order they need."""
    if rule.assumptions:
        # This run retires nothing. `later` tells it which names the following runs will retire.
        yield rule._replace(retirements=(), later=rule.retirements)
    rule = rule._replace(assumptions=())
    if len(rule.retirements) > 1 and any(project.search(rule.triggers, project.scope)):
        from refactor.rewrites.retire.stages import in_stages

        yield from in_stages(project, rule)
    elif rule.retirements:
        yield rule


KIND = RuleKind(
    read_options=read_options,
    find=_find,
    from_flags=from_flags,
    with_flags=with_flags,
    describe=describe,
    as_rule_file_keys=as_rule_file_keys,
    stages=_split_into_stages,
)
