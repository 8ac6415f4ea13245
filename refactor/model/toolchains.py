"""Facts about the version macros of compilers and toolkits, from `toolchains.toml`."""

import pkgutil
import tomllib
from functools import cache
from typing import Any, NamedTuple


class VersionMacros(NamedTuple):
    """The version macros of one compiler or toolkit. The data file explains the fields."""

    parts: tuple[str, ...] = ()
    headers: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()
    some_passes: bool = False
    imitated: str = ""


class Msvc(NamedTuple):
    """How MSVC reports the language's version."""

    flag: str
    reports: str
    in_its_place: str


def version_macros(name: str) -> VersionMacros:
    """Give what is known of the compiler or toolkit whose version this macro is a part of.

    For any other name, all fields are empty.
    """
    for table in _toolchain_tables()["macros"]:
        if name in table["parts"]:
            lists = (tuple(table.get(key, ())) for key in ("parts", "headers", "suffixes"))
            parts, headers, suffixes = lists
            some_passes, imitated = table.get("some-passes", False), table.get("imitated", "")
            return VersionMacros(parts, headers, suffixes, some_passes, imitated)
    return VersionMacros()


def msvc() -> Msvc:
    """Give the facts about MSVC's wrong `__cplusplus`.

    They are the flag that corrects it, the test that holds without that flag, and the macro that
    has the real standard.
    """
    table = _toolchain_tables()["msvc"]
    return Msvc(table["flag"], table["reports"], table["in-its-place"])


@cache
def _toolchain_tables() -> dict[str, Any]:
    return tomllib.loads((pkgutil.get_data(__name__, "toolchains.toml") or b"").decode())
