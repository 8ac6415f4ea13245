"""A TOML table whose every mistake is reported with its file, its key and the nearest spelling."""

import os
import re
import tomllib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, TypeVar

from refactor.errors import UserError, spelling_advice
from refactor.platforms import split_command

FORMAT_VERSION = 1

_T = TypeVar("_T")
_TYPE_NAMES = {
    str: "a string",
    bool: "true or false",
    int: "a whole number",
    list: "a list",
    dict: "a table",
}


class Table:
    """A TOML table whose readers name the file and the key of a mistake."""

    def __init__(self, values: dict[str, Any], file: Path, root: Path, prefix: str = "") -> None:
        """Wrap the values of one table of `file`, which is read for the project at `root`.

        `prefix` holds the keys that lead to the table, such as `rules.a.`, for error messages.
        """
        self._root = root
        self._values = values
        self.file = file
        self._prefix = prefix

    @classmethod
    def load(cls, file: Path, root: Path, content: bytes | None = None) -> "Table":
        """Read a TOML file, or `content` in its place. Raise UserError if it does not parse."""
        data = file.read_bytes() if content is None else content
        try:
            table = cls(tomllib.loads(data.decode("utf-8-sig")), file, root)
        except UnicodeDecodeError as error:
            raise UserError(f"{file}: is not UTF-8 ({error})", "Save it as UTF-8.") from None
        except (ValueError, RecursionError) as error:
            has_windows_path = re.search(rb'"(?:[A-Za-z]:|[\w.]+)\\[\w*]', data)
            advice = "In double quotes a backslash is an escape. Write paths with / or in ' '."
            cause = f"{file}: is not valid TOML: {error}"
            raise UserError(cause, advice if has_windows_path else "") from None
        if table.get("format-version", int, FORMAT_VERSION) != FORMAT_VERSION:
            cause = f"this release reads format {FORMAT_VERSION}"
            raise table.error("format-version", cause, "Upgrade pdrefactor.")
        return table

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def error(self, key: str, cause: str, advice: str = "") -> UserError:
        """Make an error that names the file and the full key of a faulty value."""
        return UserError(f"{self.file}: {self._prefix}{key}: {cause}", advice)

    def allow(self, *keys: str) -> None:
        """Raise an error for the first key that is not one of these."""
        for key in self._values:
            if key not in keys:
                raise self.error(key, "unknown key", spelling_advice(key, keys))

    def get(self, key: str, kind: type[_T], default: _T | None = None) -> _T:
        """Return a value of the given type. A key with no default is required."""
        value = self._values.get(key, default)
        if value is None:
            raise self.error(key, f"is missing; it must be {_TYPE_NAMES[kind]}")
        if type(value) is not kind:
            raise self.error(key, f"must be {_TYPE_NAMES[kind]}, not {value!r}")
        if kind is str and "\0" in str(value):
            raise self.error(key, "holds a NUL character")
        return value

    def identifier(self, key: str, default: str | None = None) -> str:
        value = self.get(key, str, default)
        if not (value.isascii() and value.isidentifier()):
            raise self.error(key, f"'{value}' is no identifier")
        return value

    def file_text(self, key: str) -> str:
        """Read the file that a key names. A checkout must not get at the user's private files.

        Those include what is in `.git`, whose configuration may hold credentials.
        """
        file = Path(os.path.realpath(self.file.parent / self.get(key, str)))
        folders = (self._root, self.file.absolute().parent.resolve())
        inside = [file.relative_to(folder) for folder in folders if file.is_relative_to(folder)]
        if not inside or ".git" in inside[0].parts:
            cause = f"{file} lies outside the project and the rule file's folder, or in .git"
            raise self.error(key, cause, "Copy it there.")
        try:
            return file.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            raise self.error(key, f"cannot be read: {error}") from None

    def extended(self, extension: "Table") -> "Table":
        """Give this table with an `[extend]` table laid over it.

        Tables merge, lists grow, and other values are replaced. Errors name the extension's file
        and keys.
        """
        values = _with_extension(self._values, extension._values)
        return Table(values, extension.file, self._root, extension._prefix)

    def choice(self, key: str, choices: Collection[str], default: str | None = None) -> str:
        value = self.get(key, str, default)
        if value not in choices:
            raise self.error(key, f"unknown value '{value}'", spelling_advice(value, choices))
        return value

    def strings(self, key: str, *, required: bool = False) -> tuple[str, ...]:
        # With None as the default, `get` raises an error for a missing key.
        values = self.get(key, list, default=None if required else [])
        if required and not values:
            raise self.error(key, "must not be empty")
        return self._only_strings(key, values)

    def command(self, key: str) -> tuple[str, ...]:
        """Read a list of arguments, or one string that a shell would split into them."""
        if not isinstance(text := self._values.get(key), str):
            return self.strings(key)
        try:
            return self._only_strings(key, list(split_command(text)))
        except ValueError as error:
            raise self.error(key, str(error).lower()) from None

    def string_lists(self, key: str) -> tuple[tuple[str, ...], ...]:
        lists = self.get(key, list, [])
        if not all(isinstance(values, list) and values for values in lists):
            raise self.error(key, 'must be a list of lists, such as [["a", "b"], ["c"]]')
        return tuple(self._only_strings(key, values) for values in lists)

    def _only_strings(self, key: str, values: list[object]) -> tuple[str, ...]:
        for value in values:
            if not isinstance(value, str) or not value or "\0" in value:
                raise self.error(key, f"must hold strings that are not empty, not {value!r}")
        return tuple(map(str, values))

    def mapping(self, key: str, *, required: bool = False) -> dict[str, str]:
        """Read a table of strings, none of whose keys or values may be blank."""
        table = self.table(key)
        if required and not table._values:
            raise self.error(key, "is missing or empty; it must be a table of strings")
        if blank := [
            name for name in table if not name.strip() or not table.get(name, str).strip()
        ]:
            raise table.error(blank[0], "neither key nor value may be blank")
        return {name: table.get(name, str) for name in table}

    def table(self, key: str) -> "Table":
        return Table(self.get(key, dict, {}), self.file, self._root, f"{self._prefix}{key}.")

    def tables(self, key: str) -> list["Table"]:
        items = self.get(key, list, [])
        if not all(isinstance(item, dict) for item in items):
            raise self.error(key, "must be a list of tables")
        return [Table(item, self.file, self._root, f"{self._prefix}{key}.") for item in items]


def _with_extension(base: Any, extension: Any) -> Any:
    """Lay an `[extend]` value over a pack's: tables merge, lists grow, all else is replaced."""
    if isinstance(base, dict) and isinstance(extension, dict):
        return base | {
            key: _with_extension(base.get(key), value) for key, value in extension.items()
        }
    if isinstance(base, list) and isinstance(extension, list):
        return base + [item for item in extension if item not in base]
    return extension
