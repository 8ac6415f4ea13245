"""A rename's keys in a rule file, and its flags on the command line."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from refactor.errors import UserError
from refactor.rewrites.shared.patterns import Pattern, check_distinct, parse_option, parse_pattern
from refactor.settings.rules import COMMON_KEYS, Flags
from refactor.settings.table import Table
from refactor.syntax.languages import is_header

# An absolute path, one through `..` or `.git`, or one that an `#include` cannot spell.
_UNUSABLE_PATH = r'^/|^\w:|(^|/)(\.\.|\.git)/|["\\\n]'


class MoveAside(NamedTuple):
    """Renames that free a name, and so apply only while its next owner still has to move."""

    while_defined: str
    patterns: tuple[Pattern, ...]


class Rename(NamedTuple):
    """A rule that renames macros, or families of them."""

    patterns: tuple[Pattern, ...]
    move_aside: MoveAside | None = None
    allowed_collisions: frozenset[str] = frozenset()
    keep_alias: bool = False
    comments: bool = True
    strings: bool = True
    deprecate: bool = False
    alias_header: str | None = None  # from the project's root
    allow_side_effects: bool = False
    all_strings: bool = False

    @property
    def triggers(self) -> tuple[str, ...]:
        return tuple(pattern.needle for pattern in self.patterns)


def _read_patterns(table: Table) -> tuple[Pattern, ...]:
    patterns = []
    for old, new in table.mapping("names", required=True).items():
        try:
            patterns.append(parse_pattern(old, new))
        except ValueError as error:
            raise table.error(f'names."{old}"', str(error)) from None
    return tuple(patterns)


def read_options(table: Table) -> Rename:
    """Read a rule of this kind from its table in a rule file. May raise UserError."""
    keys = ("names", "move-aside", "allow-collision", "keep-alias", "comments", "strings")
    table.allow(
        *COMMON_KEYS, *keys, "deprecate", "alias-header", "allow-side-effects", "all-strings"
    )
    patterns, move_aside = _read_patterns(table), None
    if "move-aside" in table:
        aside = table.table("move-aside")
        aside.allow("while-defined", "names")
        move_aside = MoveAside(aside.identifier("while-defined"), _read_patterns(aside))
        if not any(pattern.fits(move_aside.while_defined) for pattern in patterns):
            raise aside.error("while-defined", "must be a name that this rule renames")
    try:
        check_distinct(patterns + (move_aside.patterns if move_aside else ()))
    except ValueError as error:
        raise table.error("names", str(error)) from None
    return Rename(
        patterns,
        move_aside,
        allowed_collisions=frozenset(table.strings("allow-collision")),
        keep_alias=table.get("keep-alias", bool, False),
        comments=table.get("comments", bool, True),
        strings=table.get("strings", bool, True),
        deprecate=table.get("deprecate", bool, False),
        alias_header=table.get("alias-header", str, "") or None,
        allow_side_effects=table.get("allow-side-effects", bool, False),
        all_strings=table.get("all-strings", bool, False),
    )


def from_flags(flags: Flags) -> Rename | None:
    """Make a rule of this kind from the command line, or give None if that asks for none."""
    patterns = []
    for option in flags.rename:
        try:
            patterns.append(parse_option(option))
        except ValueError as error:
            advice = "Write OLD=NEW, 'OLD_*=NEW_*' or 'OLD(a, b)=NEW(b, a)'."
            raise UserError(f"--rename '{option}': {error}", advice) from None
    try:
        check_distinct(patterns)
    except ValueError as error:
        raise UserError(f"--rename: {error}") from None
    return Rename(tuple(dict.fromkeys(patterns))) if patterns else None


def with_flags(options: Rename, flags: Flags) -> Rename:
    """Add the command line's flags to a rule's options. `--deprecate` implies `--keep-alias`."""
    deprecate = options.deprecate or flags.deprecate
    header = (flags.alias_header or options.alias_header or "").replace("\\", "/") or None
    if header and (not is_header(header) or re.search(_UNUSABLE_PATH, header)):
        raise UserError(f"the alias header {header} must be a header file inside the project")
    return options._replace(
        allowed_collisions=options.allowed_collisions | set(flags.allow_collision),
        keep_alias=options.keep_alias or flags.keep_alias or deprecate or bool(header),
        deprecate=deprecate,
        alias_header=header and posixpath.normpath(header),
        allow_side_effects=options.allow_side_effects or flags.allow_side_effects,
        all_strings=options.all_strings or flags.all_strings,
    )


def as_rule_file_keys(options: Rename) -> dict[str, Any]:
    """Give the keys under which `--save` writes this rule."""
    return {
        "allow-collision": sorted(options.allowed_collisions),
        "keep-alias": options.keep_alias,
        "deprecate": options.deprecate,
        "alias-header": options.alias_header,
        "allow-side-effects": options.allow_side_effects,
        "all-strings": options.all_strings,
        "names": dict(map(_old_and_new_spelling, options.patterns)),
    }


def describe(options: Rename) -> Iterator[str]:
    """Yield a line for each pattern, and for each that only frees a name for another macro."""
    yield from map(_spell_pattern, options.patterns)
    if aside := options.move_aside:
        condition = f", while {aside.while_defined} is defined"
        yield from (_spell_pattern(pattern) + condition for pattern in aside.patterns)


def _spell_pattern(pattern: Pattern) -> str:
    return " -> ".join(_old_and_new_spelling(pattern))


def _old_and_new_spelling(pattern: Pattern) -> tuple[str, str]:
    """Spell a pattern's old and new side as a rule file does."""
    if not (shape := pattern.shape):
        return pattern.old, pattern.new
    old, new = (", ".join(side) for side in shape)
    return f"{pattern.old}({old})", f"{pattern.new}({new})"
