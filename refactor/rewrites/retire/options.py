"""A retirement's keys in a rule file, and its flags on the command line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from typing import Any, NamedTuple

from refactor.errors import UserError
from refactor.rewrites.shared.patterns import REST, Pattern, parse_pattern
from refactor.settings.rules import COMMON_KEYS, Flags
from refactor.settings.table import Table
from refactor.syntax.preprocessor.tokens import code_tokens, decode, encode


class Way(Enum):
    """What takes a retired macro's place. Each is named as its option and its key are."""

    ALWAYS = "always-defined"
    NEVER = "never-defined"
    REPLACE = "replace"
    INLINE = "inline"


class Retirement(NamedTuple):
    """How one macro, or one family, is to go."""

    way: Way
    pattern: Pattern
    parameters: tuple[str, ...] | None = None
    text: str | None = None  # the value or the replacement, if one is given

    def __str__(self) -> str:
        """Spell it as the command line does: `OLD`, `OLD=TEXT` or `OLD(a, b)=TEXT`."""
        listed = "" if self.parameters is None else f"({', '.join(self.parameters)})"
        return self.pattern.old + listed + ("" if self.text is None else f"={self.text}")


class Retire(NamedTuple):
    """A rule that retires macros, or the tests that assumptions decide."""

    retirements: tuple[Retirement, ...]
    keep_definitions: bool = False
    assumptions: tuple[str, ...] = ()
    allow_side_effects: bool = False
    later: tuple[Retirement, ...] = ()  # those of the rule's later stages

    @property
    def assumed_names(self) -> list[str]:
        """The macros that the rule's assumptions speak of."""
        words = (w for text in self.assumptions for w in re.findall(r"\b[A-Za-z_]\w*", text))
        return [
            word for word in dict.fromkeys(words) if word not in ("defined", "and", "or", "not")
        ]

    @property
    def triggers(self) -> list[str]:
        return [retirement.pattern.needle for retirement in self.retirements] + self.assumed_names

    def concerns(self, name: str) -> bool:
        """Whether the rule retires a name, or assumes something of it."""
        return bool(self.of(name)) or name in self.assumed_names

    def retires_later(self, name: str) -> bool:
        """Whether a later stage of the same rule retires this name."""
        # `rename` gives None for a name that does not fit the pattern.
        return bool(name) and any(
            retirement.pattern.rename(name) is not None for retirement in self.later
        )

    def of(self, name: str) -> Retirement | None:
        """Give the retirement for a name, or None if it has none or that is in a later stage.

        An exact name beats a family, and a longer family a shorter one, in any stage.
        """
        every = (*self.retirements, *self.later)
        fitting = (r for r in every if r.pattern.rename(name) is not None)
        best = max(
            fitting, key=lambda r: (not r.pattern.is_family, len(r.pattern.old)), default=None
        )
        return None if best in self.later else best


def _parse_retirement(way: Way, spelling: str) -> Retirement:
    """Read an option's value, such as NAME or OLD=TEXT. Raise ValueError if it is malformed."""
    old, equals, text = spelling.partition("=")
    # --replace needs a text, --always-defined may have one, and the others take none.
    if bool(equals) != (way is Way.REPLACE) and way is not Way.ALWAYS:
        raise ValueError("expected OLD=TEXT" if way is Way.REPLACE else "takes a name and no value")
    pattern = parse_pattern(old, old)
    if pattern.shape and way is not Way.REPLACE:
        raise ValueError("takes a name and no parameters")
    text = text.replace("\r\n", "\n").strip()
    if way is Way.ALWAYS and "\n" in text:
        raise ValueError("a value is one line")
    if re.search(r"\\$", text, re.M):
        raise ValueError("needs no backslash at the end of a line; it is added where one is needed")
    parameters = pattern.shape.parameters if pattern.shape else None
    if parameters and parameters[-1] == REST and "__VA_ARGS__" not in text:
        text = _with_rest_spelled_out(text)
    return Retirement(way, pattern._replace(shape=None), parameters, text if equals else None)


def _with_rest_spelled_out(text: str) -> str:
    """Turn each argument `...` into `__VA_ARGS__`, since it means the rest in a call shape too."""
    data = encode(text)
    tokens = list(code_tokens(data))
    for index in reversed(range(2, len(tokens) - 1)):
        callee, before, token, after = tokens[index - 2 : index + 2]
        is_argument = before.text in ("(", ",") and after.text in (",", ")")
        # The dots of `catch (...)` are C++'s own, and stay.
        if token.text == REST and is_argument and callee.text != "catch":
            data = data[: token.start] + b"__VA_ARGS__" + data[token.end :]
    return decode(data)


def _without_repeats_or_clashes(retirements: Iterable[Retirement]) -> tuple[Retirement, ...]:
    """Drop repeated retirements. Raise ValueError if one name is retired in two ways."""
    by_name: dict[str, Retirement] = {}
    for retirement in retirements:
        if by_name.setdefault(retirement.pattern.old, retirement) != retirement:
            raise ValueError(f"{retirement.pattern.old} is retired twice, in different ways")
    return tuple(by_name.values())


def _checked_assumptions(
    assumptions: Sequence[str], retirements: Sequence[Retirement]
) -> tuple[str, ...]:
    """Give the assumptions without repeats, or raise ValueError if they cannot be used.

    Each must be an `#if` expression, and none may contradict another or a retirement.
    """
    if not assumptions:
        return ()
    from refactor.syntax.preprocessor.conditions import Branch
    from refactor.syntax.preprocessor.expressions import evaluate, expression_of
    from refactor.syntax.preprocessor.ranges import can_hold

    for text in assumptions:
        tree = expression_of(text)
        # `evaluate` gives None for a literal that is no integer, such as `11.2`.
        literals = [inner for inner in tree.nodes() if inner.operator == "literal"] if tree else []
        if not tree or not tree.names or "\n" in text or not all(map(evaluate, literals)):
            raise ValueError(f"'{text}' is no #if expression about a macro, such as 'VERSION>=12'")
    if not can_hold(tuple(map(Branch, assumptions))):
        listed = " and ".join(f"'{text}'" for text in assumptions)
        raise ValueError(
            f"{listed} contradict each other" if len(assumptions) > 1 else f"{listed} never holds"
        )
    for retirement in (r for r in retirements if not r.pattern.is_family):
        name, is_never = retirement.pattern.old, retirement.way is Way.NEVER
        setting = f"!defined({name})" if is_never else f"{name} == ({retirement.text})"
        # Only `--never-defined NAME` and `--always-defined NAME=VALUE` give a setting to compare.
        is_set = is_never or (retirement.way is Way.ALWAYS and retirement.text)
        if is_set and not can_hold(tuple(map(Branch, (setting, *assumptions)))):
            raise ValueError(f"it contradicts {retirement.way.value} {retirement}")
    return tuple(dict.fromkeys(text.strip() for text in assumptions))


def read_options(table: Table) -> Retire:
    """Read a rule of this kind from its table in a rule file. May raise UserError."""
    table.allow(
        *COMMON_KEYS,
        *(way.value for way in Way),
        "keep-definitions",
        "assume",
        "allow-side-effects",
    )
    replaced, retirements = table.table("replace"), []
    for way in Way:
        is_table = way is Way.REPLACE
        spellings = (
            [f"{old}={replaced.get(old, str)}" for old in replaced]
            if is_table
            else table.strings(way.value)
        )
        try:
            retirements += [_parse_retirement(way, spelling) for spelling in spellings]
            _without_repeats_or_clashes(retirements)  # now, so that an error names this key
        except ValueError as error:
            raise table.error(way.value, str(error)) from None
    try:
        assumptions = _checked_assumptions(table.strings("assume"), retirements)
    except ValueError as error:
        raise table.error("assume", str(error)) from None
    if not retirements and not assumptions:
        cause = "is missing, as are always-defined, replace, inline and assume"
        raise table.error("never-defined", cause)
    keeps, allows = (
        table.get(key, bool, False) for key in ("keep-definitions", "allow-side-effects")
    )
    return Retire(_without_repeats_or_clashes(retirements), keeps, assumptions, allows)


def from_flags(flags: Flags) -> Retire | None:
    """Make a rule of this kind from the command line, or give None if that asks for none."""
    retirements = []
    for way in Way:
        for spelling in getattr(flags, way.value.replace("-", "_")):
            try:
                retirements.append(_parse_retirement(way, spelling))
                _without_repeats_or_clashes(retirements)  # now, so that an error names this flag
            except ValueError as error:
                raise UserError(f"--{way.value} '{spelling}': {error}") from None
    try:
        assumptions = _checked_assumptions(flags.assume, retirements)
    except ValueError as error:
        raise UserError(f"--assume: {error}") from None
    return (
        Retire(_without_repeats_or_clashes(retirements), assumptions=assumptions)
        if retirements or assumptions
        else None
    )


def with_flags(options: Retire, flags: Flags) -> Retire:
    """Give a saved rule with the command line's options laid over its own."""
    return options._replace(
        keep_definitions=options.keep_definitions or flags.keep_definitions,
        allow_side_effects=options.allow_side_effects or flags.allow_side_effects,
    )


def as_rule_file_keys(options: Retire) -> dict[str, Any]:
    """Give the keys under which `--save` writes this rule."""
    keys: dict[str, Any] = {"keep-definitions": options.keep_definitions}
    keys |= {way.value: [str(r) for r in options.retirements if r.way is way] for way in Way}
    keys["replace"] = dict(spelling.split("=", 1) for spelling in keys["replace"])
    return keys | {
        "assume": list(options.assumptions),
        "allow-side-effects": options.allow_side_effects,
    }


def describe(options: Retire) -> Iterator[str]:
    """Give the lines that `pdrefactor rules ID` prints of what the rule does."""
    yield from (f"assume {condition}" for condition in options.assumptions)
    yield from (f"{retirement.way.value} {retirement}" for retirement in options.retirements)
