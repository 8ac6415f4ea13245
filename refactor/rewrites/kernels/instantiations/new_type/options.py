"""The keys of a rule of this kind, and its option."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from refactor.errors import UserError
from refactor.plan import FailedMend
from refactor.rewrites.kernels.instantiations.registered.options import Instantiate
from refactor.settings.rules import COMMON_KEYS, Flags, Rule
from refactor.settings.table import Table

_TYPE = r"[\w:-][\w:<>,*& -]*?"
_WISH = re.compile(rf"\s*({_TYPE})\s+like\s+({_TYPE})(?:\s+in\s+([\w*?]+))?\s*", re.ASCII)
_FORMS = "Write 'NEW like OLD', or 'NEW like OLD in TEMPLATE'."


class Wish(NamedTuple):
    """A request to instantiate a new type wherever an old one is, in templates that fit a glob."""

    new: str
    old: str
    templates: str = "*"

    def __str__(self) -> str:
        """Spell the request to instantiate a new type like an old one, as the option has it."""
        limit = "" if self.templates == "*" else f" in {self.templates}"
        return f"{self.new} like {self.old}{limit}"


class NewTypes(NamedTuple):
    """A rule that instantiates new types like old ones, or one stage of such a rule."""

    wishes: tuple[Wish, ...]
    registering: tuple[Instantiate, ...] = ()  # the rules that name registration macros
    in_macros: bool = False
    failed: tuple[FailedMend, ...] = ()


def _parse_wish(text: str) -> Wish:
    """Read `NEW like OLD [in TEMPLATES]`. May raise ValueError."""
    match = _WISH.fullmatch(text)
    if not match or any(side.count("<") != side.count(">") for side in match.group(1, 2)):
        raise ValueError(f"'{text}' names no two types or values")
    new, old, templates = match.groups(default="*")
    if new == old:
        raise ValueError(f"'{text}' names one type twice")
    return Wish(new, old, templates)


def read_options(table: Table) -> NewTypes:
    """Read a rule of this kind from its table in a rule file. May raise UserError."""
    table.allow(*COMMON_KEYS, "instantiate")
    try:
        return NewTypes(tuple(map(_parse_wish, table.strings("instantiate", required=True))))
    except ValueError as error:
        raise table.error("instantiate", str(error), _FORMS) from None


def from_flags(flags: Flags) -> NewTypes | None:
    """Make a rule of this kind from the command line, or give None if that asks for none."""
    try:
        return NewTypes(tuple(map(_parse_wish, flags.instantiate))) if flags.instantiate else None
    except ValueError as error:
        raise UserError(f"--instantiate: {error}", _FORMS) from None


def with_rules(options: NewTypes, rules: Callable[[], Sequence[Rule]]) -> NewTypes:
    """Give the rule the project's `instantiate` rules, which say what registrations look like."""
    registering = (rule.options for rule in rules() if isinstance(rule.options, Instantiate))
    return options._replace(registering=tuple(registering))


def as_rule_file_keys(options: NewTypes) -> dict[str, Any]:
    """Give the keys under which `--save` writes this rule."""
    return {"instantiate": list(map(str, options.wishes))}


def describe(options: NewTypes) -> Iterator[str]:
    """Give the lines that `pdrefactor rules ID` prints of what the rule does."""
    return (f"instantiate {wish}" for wish in options.wishes)
