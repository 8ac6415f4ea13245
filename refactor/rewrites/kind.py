"""What a kind of rule offers to the rest of the program."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from refactor.model.project import Project
from refactor.plan import Finding, Verdicts
from refactor.settings.rules import Flags, Origin, Rule
from refactor.settings.table import Table


class RuleKind(NamedTuple):
    """A kind of rule, as the functions that read, describe and apply it.

    The functions pass the kind's own options among them, and do no I/O.
    """

    read_options: Callable[[Table], Any]
    # This should import its code only once a selected file concerns it: the hook runs every rule.
    find: Callable[[Project, Any, Origin], Iterable[Finding]]
    from_flags: Callable[[Flags], Any] = lambda _: None  # the rule that flags amount to, if any
    with_flags: Callable[[Any, Flags], Any] = lambda options, _: options
    describe: Callable[[Any], Iterable[str]] = lambda _: ()
    as_rule_file_keys: Callable[[Any], dict[str, Any]] = lambda _: {}  # for --save
    needed_by: tuple[str, ...] = ()  # flags that mean nothing unless a rule of this kind is active
    # Whether the default pack's rules of this kind join a --build-log with this text.
    mends_log: Callable[[str], bool] = lambda _: False
    # The parts of a rule, each of which sees the result of the one before.
    stages: Callable[[Project, Any], Iterable[Any]] = lambda _, options: (options,)
    # For a kind that builds on what the project's other rules say, which are loaded on demand.
    with_rules: Callable[[Any, Callable[[], Sequence[Rule]]], Any] = lambda options, _: options
    revised: Callable[[Any, Verdicts], Any] = lambda options, _: options  # for another try
    changed_by_second_run: Callable[[Any], Iterable[str]] = lambda _: ()
