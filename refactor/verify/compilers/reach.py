"""Which files a command may read in a view, without running a compiler.

This follows every `#include`, whatever its condition, so it only rules units out. The
preprocessor has the last word on the rest. A file that the view lacks is borrowed on the way.
"""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from refactor.model.includes import includes_in, reachable_from
from refactor.syntax.preprocessor.conditions import Condition
from refactor.syntax.preprocessor.directives import INCLUDING
from refactor.syntax.source import as_cpp
from refactor.verify.compilers import msvc
from refactor.verify.compilers.commands import CompileCommand
from refactor.verify.scratch.view import View

# A macro that stands for a header's name counts as including it.
_NAMED_HEADER = re.compile(rb"#[ \t]*define[ \t]+\w+[ \t]+[<\"]([\w./+-]+\.\w+)[>\"]")
_SEARCH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
UNKNOWN = ""  # stands for whatever a computed include leads to


class Inclusion(NamedTuple):
    """An `#include`, with the condition that it stands under."""

    name: str
    condition: Condition


class Reach:
    """Finds the files that a unit may read, with no compiler."""

    def __init__(self, view: View, parsed: dict[bytes, list[Inclusion]]) -> None:
        """`parsed` caches the includes of each file content. Views share it, as most are alike."""
        self.names: set[str] = set()  # every header that is asked for
        self.leaks: set[Path] = set()  # folders outside the view that lead to files it should copy
        self._view = view
        self._parsed = parsed
        self._inclusions_in_text = cache(self._includes_of_file)
        self._found = cache(self._find_header)
        self._included = cache(self._look_up)
        self._missing = cache(self._not_found)
        self._users_file = cache(lambda file: view.original(Path(file)))

    def files(self, command: CompileCommand) -> set[Path]:
        """List the files that a command may read, by the user's own paths.

        `Path()` among them stands for any file, which an `#include MACRO` may lead to.
        """
        search_path, starts = self._search_path_and_first_files(command)
        reached = reachable_from(starts, lambda file: self._included(file, search_path))
        return {self._users_file(file) if file != UNKNOWN else Path() for file in reached}

    def condition_to_read(self, command: CompileCommand, target: Path) -> Condition | None:
        """Give the conditions along the shortest chain of includes to a file, or None if none."""
        search_path, starts = self._search_path_and_first_files(command)
        conditions: dict[str, Condition] = dict.fromkeys(starts, ())
        for file in reachable_from(starts, lambda file: self._included(file, search_path)):
            if file != UNKNOWN and self._users_file(file) == target:
                return conditions[file]
            for included, condition in self._included(file, search_path).items():
                conditions.setdefault(included, conditions[file] + condition)
        return None

    def _search_path_and_first_files(
        self, command: CompileCommand
    ) -> tuple[tuple[str, ...], list[str]]:
        """Give a command's include path, and the source and forced headers it starts with."""
        view = self._view
        folder = view[command.folder]
        listed = [os.environ.get(name, "").split(os.pathsep) for name in _SEARCH_VARIABLES]
        if command.uses_msvc:
            listed += (os.environ.get(name, "").split(";") for name in msvc.SEARCH_VARIABLES)
        names = [*command.search_path, *(name for names in listed for name in names if name)]
        search_path = tuple(
            os.path.normpath(folder / view.to_scratch_paths(name)) for name in names
        )
        folder.mkdir(parents=True, exist_ok=True)
        # Looking a file up copies it into the view.
        for word in command.flags:  # any argument may name a file: the source, a list, a plugin
            if (name := word.rpartition("=")[2].lstrip("@")) and not name.startswith("-"):
                self._found(str(folder), view.to_scratch_paths(name))
        forced = map(view.to_scratch_paths, [str(command.source), *command.forced_includes])
        # `cl` also searches the folders of the files that led to an `#include`.
        beside = [str(view[command.source.parent])] if command.uses_msvc else []
        found = list(self._files_for_names(forced, (str(folder), *beside, *search_path)))
        while beside:  # each added folder may lead to more files, and so to more folders
            search_path = (*search_path, *beside)
            beside = self._includers_folders(found, search_path)
        return search_path, found

    def _includers_folders(self, starts: list[str], search_path: tuple[str, ...]) -> list[str]:
        """List the folders of reached files that hold a header which the search path lacks.

        `cl` finds it there, since it also looks beside each file on the way to an `#include`.
        """
        reached = reachable_from(starts, lambda file: self._included(file, search_path))
        files = [file for file in reached if file != UNKNOWN]
        missing = {name for file in files for name in self._missing(file, search_path)}
        folders = sorted(set(map(os.path.dirname, files)).difference(search_path))
        return [f for f in folders if any(self._found(f, name) for name in missing)]

    def _not_found(self, file: str, search_path: tuple[str, ...]) -> list[str]:
        """List the headers that a file includes and that are nowhere on the search path."""
        folders = (os.path.dirname(file), *search_path)
        names = (name for name, _ in self._inclusions_in_text(file) if name != UNKNOWN)
        return [name for name in names if not any(self._files_for_names([name], folders))]

    def _look_up(self, file: str, search_path: tuple[str, ...]) -> dict[str, Condition]:
        """Map each file that this one may include to the condition of its `#include`."""
        folders = (os.path.dirname(file), *search_path)
        # Reversed, so that the first `#include` of a file gives its condition.
        return {
            included: condition
            for name, condition in reversed(self._inclusions_in_text(file))
            for included in self._files_for_names([name], folders)
        }

    def _files_for_names(self, names: Iterable[str], folders: tuple[str, ...]) -> Iterator[str]:
        """Yield the files that these header names may mean, or UNKNOWN for an empty name.

        Every folder that has the name counts, which covers `#include_next`.
        """
        for name in names:
            found = (self._found(folder, name) for folder in folders) if name else [UNKNOWN]
            yield from (file for file in found if file is not None)

    def _find_header(self, folder: str, name: str) -> str | None:
        """Find a header in a folder, and bring it into scratch if only the user's tree has it.

        A folder of the project that is reached outside scratch is noted in `leaks`.
        """
        view, file = self._view, os.path.join(folder, name)
        is_inside = os.path.normcase(file).startswith(
            os.path.normcase(os.path.join(view.folder, ""))
        )
        if is_inside and not os.path.isfile(file):
            if not os.path.isfile(view.to_user_paths(file)):
                return None
            # A name such as `../a.h` can only be followed if the folder that it starts from exists.
            os.makedirs(folder, exist_ok=True)
            parent, base = os.path.split(file)
            view.borrow(view.original(Path(parent)) / base)
        if not os.path.isfile(file):
            return None
        if not is_inside and view.copied_folders.covers(Path(os.path.realpath(file))):
            self.leaks.add(Path(os.path.realpath(folder)))
        parent, base = os.path.split(file)
        return os.path.join(os.path.realpath(parent), base)

    def _includes_of_file(self, file: str) -> list[Inclusion]:
        """List what a file includes. Files of equal content are parsed once."""
        try:
            data = Path(file).read_bytes() if file != UNKNOWN else b""
        except OSError:  # the compiler will say so
            return []
        if data not in self._parsed:
            self._parsed[data] = list(_inclusions_in_text(data))
        self.names.update(inclusion.name for inclusion in self._parsed[data])
        return self._parsed[data]


def _inclusions_in_text(data: bytes) -> Iterator[Inclusion]:
    """Yield each header that a text includes, or defines a macro as, with its condition.

    The name for an `#include MACRO` is UNKNOWN.
    """
    source = as_cpp(data)
    literal = {include.directive: include.name for include in includes_in(source)}
    for directive in source.directives:
        if directive.keyword in INCLUDING:
            yield Inclusion(literal.get(directive, UNKNOWN), source.condition_at(directive.start))
    for name in _NAMED_HEADER.findall(data):
        yield Inclusion(os.fsdecode(name), ())
