"""What every rule has, whatever its kind, and what the command line says about rules."""

from collections.abc import Sequence
from enum import Enum
from typing import Any, NamedTuple

COMMON_KEYS = ("kind", "summary", "why", "example", "add-include")


class Flags(NamedTuple):
    """The command line's options for rules and files, under their own names."""

    rules: Sequence[str] = ()
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    rename: Sequence[str] = ()
    always_defined: Sequence[str] = ()
    never_defined: Sequence[str] = ()
    replace: Sequence[str] = ()
    inline: Sequence[str] = ()
    keep_definitions: bool = False
    allow_collision: Sequence[str] = ()
    keep_alias: bool = False
    deprecate: bool = False
    alias_header: str | None = None
    include: Sequence[str] = ()
    link_errors: str | None = None  # the log's text
    exclude: Sequence[str] = ()
    no_format: bool = False
    clang_format: str | None = None
    build_log: str | None = None  # its text
    assume: Sequence[str] = ()
    rewrite: Sequence[str] = ()
    add_include: Sequence[str] = ()
    allow_side_effects: bool = False
    all_strings: bool = False
    guards: str | None = None
    instantiate: Sequence[str] = ()

    @property
    def are_plain(self) -> bool:
        """Whether no option is given, apart from `--no-format`."""
        return self._replace(no_format=False) == Flags()


class Origin(Enum):
    """Where a rule was written."""

    BUILT_IN = "built in"
    FILE = "rule file"
    COMMAND_LINE = "command line"


class ExampleFile(NamedTuple):
    """One file of a rule's example."""

    path: str
    before: str
    after: str


class Rule(NamedTuple):
    """One rule of any kind."""

    id: str
    kind: str
    options: Any  # only its kind knows them
    origin: Origin
    summary: str = ""
    why: str = ""
    example: tuple[ExampleFile, ...] = ()
    includes: tuple[str, ...] = ()  # for each file whose code it changes
