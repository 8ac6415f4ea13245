"""The kinds of rule, and how each is read from its table."""

import re
from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from refactor.errors import nearest
from refactor.settings.packs import built_in_folder
from refactor.settings.patterns import Pattern, check_distinct, parse_pattern
from refactor.settings.table import Table

_COMMON_KEYS = ("kind", "summary", "why", "example")


class MoveAside(NamedTuple):
    """Renames that free a name, and so apply only while its next owner still has to move."""

    while_defined: str
    patterns: tuple[Pattern, ...]


class Rename(NamedTuple):
    patterns: tuple[Pattern, ...]
    move_aside: MoveAside | None = None
    allowed_collisions: frozenset[str] = frozenset()
    keep_alias: bool = False
    comments: bool = True
    strings: bool = True

    @property
    def triggers(self) -> tuple[str, ...]:
        return tuple(pattern.needle for pattern in self.patterns)


class Instantiate(NamedTuple):
    register: tuple[str, ...]
    arguments: tuple[str, ...]
    contexts: dict[str, str]
    export: tuple[str, ...]
    kernel_suffix: str
    macro_prefix: str
    guard: str
    aliases: dict[str, str]

    @property
    def triggers(self) -> tuple[str, ...]:
        return self.register + self.export


class CastFunctor(NamedTuple):
    sources: tuple[str, ...]
    targets: dict[str, str]  # each with the type to convert through
    route_paths: tuple[str, ...]
    aliases: dict[str, str]

    @property
    def triggers(self) -> tuple[str, ...]:
        return ("operator", "static_cast") if self.route_paths else ("operator",)


class DllFallback(NamedTuple):
    versions: dict[str, tuple[tuple[str, ...], ...]]  # macro -> candidates -> their parts
    helper_name: str
    helper_code: str

    @property
    def triggers(self) -> tuple[str, ...]:
        return tuple(self.versions)


Options = Rename | Instantiate | CastFunctor | DllFallback


class Origin(Enum):
    BUILT_IN = "built in"
    FILE = "rule file"
    COMMAND_LINE = "command line"


class ExampleFile(NamedTuple):
    path: str
    before: str
    after: str


class Rule(NamedTuple):
    id: str
    kind: str
    options: Options
    origin: Origin
    summary: str = ""
    why: str = ""
    example: tuple[ExampleFile, ...] = ()


def _read_patterns(table: Table) -> tuple[Pattern, ...]:
    patterns = []
    for old, new in table.mapping("names", required=True).items():
        try:
            patterns.append(parse_pattern(old, new))
        except ValueError as error:
            raise table.error(f'names."{old}"', str(error)) from None
    return tuple(patterns)


def _read_rename(table: Table) -> Rename:
    keys = ("names", "move-aside", "allow-collision", "keep-alias", "comments", "strings")
    table.allow(*_COMMON_KEYS, *keys)
    patterns, move_aside = _read_patterns(table), None
    if "move-aside" in table:
        aside = table.table("move-aside")
        aside.allow("while-defined", "names")
        move_aside = MoveAside(_identifier(aside, "while-defined"), _read_patterns(aside))
        if not any(pattern.rename(move_aside.while_defined) for pattern in patterns):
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
    )


def _read_instantiate(table: Table) -> Instantiate:
    keys = ("register", "arguments", "contexts", "export", "kernel-suffix", "macro-prefix")
    table.allow(*_COMMON_KEYS, *keys, "guard", "aliases")
    arguments = table.strings("arguments", required=True)
    if arguments[-1] != "types" or not {"backend", "kernel"} <= set(arguments):
        raise table.error("arguments", 'must hold "backend" and "kernel", and end with "types"')
    return Instantiate(
        register=table.strings("register", required=True),
        arguments=arguments,
        contexts=table.mapping("contexts", required=True),
        export=table.strings("export"),
        kernel_suffix=table.get("kernel-suffix", str, ""),
        macro_prefix=_identifier(table, "macro-prefix", "INSTANTIATE_"),
        guard=_identifier(table, "guard", "_WIN32"),
        aliases=table.mapping("aliases"),
    )


def _read_cast_functor(table: Table) -> CastFunctor:
    table.allow(*_COMMON_KEYS, "from", "to", "route-paths", "aliases")
    sources, targets = table.strings("from", required=True), table.mapping("to", required=True)
    for key, types in (("from", sources), ("to", targets)):
        for name in types:
            if not re.fullmatch(r"(?a)(::)?\w+(::\w+)*(<.+>)?", name):
                raise table.error(key, f"'{name}' is not the name of a class")
    return CastFunctor(sources, targets, table.strings("route-paths"), table.mapping("aliases"))


def _read_dll_fallback(table: Table) -> DllFallback:
    table.allow(*_COMMON_KEYS, "versions", "template", "function")
    listed = table.table("versions")
    versions = {macro: listed.string_lists(macro) for macro in listed}
    if not versions:
        raise table.error("versions", "is missing or empty")
    for macro, candidates in versions.items():
        parts = {part for candidate in candidates for part in candidate}
        if not macro or not candidates or not parts <= set(candidates[0]):
            raise listed.error(macro, "needs candidates, each made of parts of the first")
    template = built_in_folder() / "templates" / "load_first_library.h"
    if "template" in table:
        template = table.file.parent / table.get("template", str)
    try:
        code = template.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise table.error("template", f"cannot be read: {error}") from None
    name = _identifier(table, "function", "LoadFirstLibrary")
    if name not in code:
        raise table.error("function", f"{template} does not define {name}")
    return DllFallback(versions, name, code)


def _identifier(table: Table, key: str, default: str | None = None) -> str:
    value = table.get(key, str, default)
    if not (value.isascii() and value.isidentifier()):
        raise table.error(key, f"'{value}' is no identifier")
    return value


_READERS: dict[str, Callable[[Table], Options]] = {
    "rename": _read_rename,
    "instantiate": _read_instantiate,
    "cast-functor": _read_cast_functor,
    "dll-fallback": _read_dll_fallback,
}


def read_rules(file: Table, origin: Origin) -> list[Rule]:
    tables = file.table("rules")
    return [_read_rule(name, tables.table(name), origin) for name in tables]


def _read_rule(name: str, table: Table, origin: Origin) -> Rule:
    if "kind" not in table and (misspelled := nearest("kind", table)):
        raise table.error(misspelled, "unknown key", "Did you mean 'kind'?")
    kind = table.choice("kind", _READERS)
    example = []
    for file in table.tables("example"):
        file.allow("path", "before", "after")
        before = file.get("before", str)
        example.append(ExampleFile(file.get("path", str), before, file.get("after", str, before)))
    summary, why = table.get("summary", str, ""), table.get("why", str, "").strip()
    return Rule(name, kind, _READERS[kind](table), origin, summary, why, tuple(example))
