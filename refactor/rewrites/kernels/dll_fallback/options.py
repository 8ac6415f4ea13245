"""The keys of a rule of this kind."""

from typing import NamedTuple

from refactor.settings.packs import built_in_text
from refactor.settings.rules import COMMON_KEYS
from refactor.settings.table import Table


class DllFallback(NamedTuple):
    """A rule that makes a loader try several names for a versioned DLL."""

    versions: dict[str, tuple[tuple[str, ...], ...]]  # macro -> candidates -> their parts
    helper_name: str
    helper_code: str

    @property
    def triggers(self) -> tuple[str, ...]:
        return tuple(self.versions)


def read_options(table: Table) -> DllFallback:
    """Read a rule of this kind from its table in a rule file. May raise UserError."""
    table.allow(*COMMON_KEYS, "versions", "template", "function")
    listed = table.table("versions")
    versions = {macro: listed.string_lists(macro) for macro in listed}
    if not versions:
        raise table.error("versions", "is missing or empty")
    for macro, candidates in versions.items():
        parts = {part for candidate in candidates for part in candidate}
        if not macro or not candidates or not parts <= set(candidates[0]):
            raise listed.error(macro, "needs candidates, each made of parts of the first")
    if "template" in table:
        code = table.file_text("template")
    else:
        code = built_in_text("templates/load_first_library.h")
    name = table.identifier("function", "LoadFirstLibrary")
    if name not in code:
        raise table.error("function", f"the template does not define {name}")
    return DllFallback(versions, name, code)
