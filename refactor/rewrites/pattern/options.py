"""A pattern rule's keys in a rule file, and its flag on the command line."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from refactor.errors import UserError
from refactor.rewrites.pattern.rewrite import PLACEHOLDER, Malformed, Rewrite
from refactor.settings.rules import COMMON_KEYS, Flags
from refactor.settings.table import Table

_ARROW_OR_LITERAL = re.compile(r'"(?:[^"\\]|\\.)*"|<=>|(=>)')


class Patterns(NamedTuple):
    """A rule that rewrites code or conditions by patterns."""

    rewrites: tuple[Rewrite, ...]
    allow_side_effects: bool = False

    @property
    def triggers(self) -> list[str]:
        return [rewrite.needle for rewrite in self.rewrites]

    def concerns(self, name: str) -> bool:
        """Whether a name contains the needle of one of the patterns."""
        return any(needle in name for needle in self.triggers)


def check_parses(rewrite: Rewrite) -> None:
    """Raise Malformed if a rewrite does not parse.

    This loads the parser, so a rule file's patterns are not checked until they are needed.
    """
    from refactor.rewrites.pattern.code_patterns import CodePattern
    from refactor.rewrites.pattern.term_patterns import TermPattern

    (TermPattern if rewrite.is_condition else CodePattern)(rewrite)


def _checked_rewrite(pattern: str, text: str) -> Rewrite:
    """Make a rewrite, or raise Malformed if its text has a placeholder that the pattern lacks."""
    rewrite = Rewrite(pattern.strip(), text.replace("\r\n", "\n").strip())
    known = PLACEHOLDER.findall(rewrite.pattern)
    # Literals are blanked, since a `$` in one starts no placeholder.
    literal = r"\"(?:[^\"\\]|\\.)*\"|'(?:[^'\\]|\\.)'"
    for name in PLACEHOLDER.finditer(re.sub(literal, lambda m: " " * len(m[0]), rewrite.text)):
        if name[0] not in known:
            raise Malformed(f"the pattern has no {name[0]}", rewrite.text, name.start())
    return rewrite


def read_options(table: Table) -> Patterns:
    """Read a rule of this kind from its table in a rule file. May raise UserError."""
    table.allow(*COMMON_KEYS, "rewrite", "allow-side-effects")
    pairs = table.table("rewrite")
    if not list(pairs):
        raise table.error(
            "rewrite", 'is missing or empty; it must be a table of "PATTERN" = "TEXT"'
        )
    try:
        rewrites = tuple(_checked_rewrite(pattern, pairs.get(pattern, str)) for pattern in pairs)
        return Patterns(rewrites, table.get("allow-side-effects", bool, False))
    except Malformed as error:
        raise table.error("rewrite", str(error), error.pointer) from None


def from_flags(flags: Flags) -> Patterns | None:
    """Make a rule of this kind from the command line, or give None if that asks for none."""
    rewrites = []
    for spelling in flags.rewrite:
        # The first `=>` that is not in a string literal or in `<=>`. Only that fills group 1.
        if not (arrow := next((m for m in _ARROW_OR_LITERAL.finditer(spelling) if m[1]), None)):
            raise UserError(f"--rewrite '{spelling}': expected PATTERN=>TEXT")
        try:
            rewrites.append(_checked_rewrite(spelling[: arrow.start()], spelling[arrow.end() :]))
            check_parses(rewrites[-1])
        except Malformed as error:
            raise UserError(f"--rewrite '{spelling}': {error}", error.pointer) from None
    return Patterns(tuple(dict.fromkeys(rewrites))) if rewrites else None


def with_flags(options: Patterns, flags: Flags) -> Patterns:
    """Give a saved rule with the command line's options laid over its own."""
    return options._replace(
        allow_side_effects=options.allow_side_effects or flags.allow_side_effects
    )


def as_rule_file_keys(options: Patterns) -> dict[str, Any]:
    """Give the keys under which `--save` writes this rule."""
    rewrites = {r.pattern: r.text for r in options.rewrites}
    return {"allow-side-effects": options.allow_side_effects, "rewrite": rewrites}


def describe(options: Patterns) -> Iterator[str]:
    """Give the lines that `pdrefactor rules ID` prints of what the rule does."""
    return (f"rewrite {rewrite}" for rewrite in options.rewrites)


def changed_by_second_run(options: Patterns) -> Iterator[str]:
    """Yield the patterns that would change their own text, as one that swaps two arguments does."""
    from refactor.rewrites.pattern.changes import changes_own_text

    return (rewrite.pattern for rewrite in options.rewrites if changes_own_text(rewrite))
