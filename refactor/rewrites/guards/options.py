"""A style of include guards, as a rule file or the command line gives it."""

import posixpath
import re
from typing import Any, NamedTuple

from refactor.errors import UserError
from refactor.settings.rules import COMMON_KEYS, Flags
from refactor.settings.table import Table
from refactor.syntax.languages import without_template_suffix

PRAGMA_ONCE = "#pragma once"
_STYLE = re.compile(r"#pragma once|(?:[A-Za-z_]\w*)?(?:\{(?:PATH|NAME)\}\w*)+", re.ASCII)
_FAULT = "is no style of include guards"
_STYLES = "Write '{PATH}_', 'LIB_{NAME}' or '#pragma once'."


class Guards(NamedTuple):
    """A rule that gives headers one style of include guard."""

    style: str

    def name_for(self, path: str) -> str:
        """Fill in the style for a header: `src/a/b.h` has the `{PATH}` A_B_H and `{NAME}` B_H."""
        path = re.sub(r"^(include|src)/", "", without_template_suffix(path))
        in_capitals = (
            re.sub(r"[^A-Za-z0-9]", "_", p).upper() for p in (path, posixpath.basename(path))
        )
        return self.style.format_map(dict(zip(("PATH", "NAME"), in_capitals, strict=True)))


def read_options(table: Table) -> Guards:
    """Read a rule of this kind from its table in a rule file. May raise UserError."""
    table.allow(*COMMON_KEYS, "style")
    if not _STYLE.fullmatch(style := table.get("style", str)):
        raise table.error("style", _FAULT, _STYLES)
    return Guards(style)


def from_flags(flags: Flags) -> Guards | None:
    """Make a rule of this kind from the command line, or give None if that asks for none."""
    if flags.guards is None:
        return None
    if not _STYLE.fullmatch(flags.guards):
        raise UserError(f"--guards: '{flags.guards}' {_FAULT}", _STYLES)
    return Guards(flags.guards)


def as_rule_file_keys(options: Guards) -> dict[str, Any]:
    """Give the keys under which `--save` writes this rule."""
    return {"style": options.style}


def describe(options: Guards) -> list[str]:
    """Give the lines that `pdrefactor rules ID` prints of what the rule does."""
    return [options.style]
