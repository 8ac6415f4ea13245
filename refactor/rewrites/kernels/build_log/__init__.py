"""Mends what a failed build's log names: exports, instantiations and casts."""

from collections.abc import Iterable

from refactor.model.project import Project
from refactor.plan import Finding, Verdicts
from refactor.rewrites.kernels.build_log.options import BuildLog, from_flags, read_options
from refactor.rewrites.kernels.casts.conversions.options import number_types_in
from refactor.rewrites.kind import RuleKind
from refactor.settings.rules import Origin


def _find(project: Project, rule: BuildLog, origin: Origin) -> Iterable[Finding]:
    """Yield the changes that mend what a build's log names."""
    from refactor.rewrites.kernels.build_log.mends import mend

    return mend(project, rule, is_from_rule_file=origin is not Origin.COMMAND_LINE)


def _rule_for_next_try(rule: BuildLog, verdicts: Verdicts) -> BuildLog:
    """Give the rule for another try, with the mends that failed and the new compile errors.

    A failed export, which is a mend with no text, is not ruled out: there is no other to try.
    """
    failed = (failure for failure in verdicts.failed if failure.mend.text)
    errors = filter(None, [*rule.later_errors, verdicts.errors])
    return rule._replace(
        failed=tuple(dict.fromkeys([*rule.failed, *failed])),
        later_errors=tuple(dict.fromkeys(errors)),
    )


KIND = RuleKind(
    read_options,
    _find,
    from_flags,
    revised=_rule_for_next_try,
    with_rules=lambda rule, rules: rule._replace(added_types=number_types_in(rules)),
)
