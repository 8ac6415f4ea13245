"""Gives a type, or a value, an instantiation wherever another has one."""

from collections.abc import Iterable, Iterator

from refactor.model.project import Project
from refactor.plan import Finding, Verdicts
from refactor.rewrites.kernels.instantiations.new_type.options import (
    NewTypes,
    as_rule_file_keys,
    describe,
    from_flags,
    read_options,
    with_rules,
)
from refactor.rewrites.kind import RuleKind
from refactor.settings.rules import Origin


def _find(project: Project, rule: NewTypes, origin: Origin) -> Iterable[Finding]:
    """Yield the instantiations for the rule's new types. A saved rule needs a C++ file in PATH."""
    # With no C++ in PATH there is nothing to copy, but the option still warns of that.
    if origin is not Origin.COMMAND_LINE and not project.cpp_scope:
        return ()
    from refactor.rewrites.kernels.instantiations.new_type.copier import find_copies

    return find_copies(project, rule, is_from_command_line=origin is Origin.COMMAND_LINE)


def _split_into_stages(_: Project, rule: NewTypes) -> Iterator[NewTypes]:
    """Split the rule into two stages for each `NEW like OLD`, which run one after the other.

    The lists inside macros come first, since the calls that are copied expand them.
    """
    for wish in rule.wishes:
        for in_macros in (True, False):
            yield rule._replace(wishes=(wish,), in_macros=in_macros)


def _rule_for_next_try(rule: NewTypes, verdicts: Verdicts) -> NewTypes:
    """Give the rule with the copies ruled out that verification found not to compile."""
    # This rule's mends name no symbol. Those that do are a build log's.
    failed = (failure for failure in verdicts.failed if not failure.mend.must_define_symbol)
    return rule._replace(failed=tuple(dict.fromkeys([*rule.failed, *failed])))


KIND = RuleKind(
    read_options,
    _find,
    from_flags,
    describe=describe,
    as_rule_file_keys=as_rule_file_keys,
    stages=_split_into_stages,
    revised=_rule_for_next_try,
    with_rules=with_rules,
)
