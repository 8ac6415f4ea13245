"""The macro index: who defines a name, and where it occurs."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache, cached_property, partial
from heapq import merge

from refactor.model.definitions import Definer, Definition, definitions_in
from refactor.model.occurrences import (
    SPLICED_NAME,
    Occurrence,
    occurrences_in,
    spliced_occurrences,
    wanted_words,
)
from refactor.model.snapshot import Snapshot
from refactor.syntax.build.systems import build_system_of
from refactor.syntax.languages import may_be_cpp
from refactor.syntax.regions import Context

_Wanted = Callable[[str], object]
_WORDS_ONLY = bytes(c if re.match(rb"\w", bytes([c])) else ord(" ") for c in range(256))
_MOST_SEARCHES = 300  # past that, one slow pass over a file beats a quick one for each name


class MacroIndex:
    """Finds where names occur and are defined, reading no more files than a question needs."""

    def __init__(self, project: Snapshot) -> None:
        """Start with empty caches. No file is read until a name is asked for."""
        self._project = project
        self._holders: dict[str, frozenset[str]] = {}  # the files that may have each name
        self._has_spliced_name: dict[str, bool] = {}
        self.defined_in_strings = cache(self._find_strings_defining)

    def occurrences(
        self, names: Collection[str], among: Iterable[str] | None = None
    ) -> Iterator[Occurrence]:
        """Yield every occurrence of some names, in all files or only `among` some."""
        if among is None and names:
            holders = self._holders
            if new := [name for name in names if name not in holders]:
                holders |= dict.fromkeys(new, frozenset(self._files_with(new)))
            among = sorted(set().union(*{holders[name] for name in names}))
        return self.matching(names, set(names).__contains__, among)

    def _files_with(self, names: list[str]) -> set[str]:
        """Give the files that hold one of these names, or any name that a backslash splits."""
        return {*self._project.search(names), *self._with_spliced_names(self._project.paths)}

    def matching(
        self, parts: Iterable[str], wanted: _Wanted, among: Iterable[str] | None = None
    ) -> Iterator[Occurrence]:
        """Yield, in order, the occurrences of the names that `wanted` accepts.

        The search is for the needles `parts`, so each such name must contain one of them.
        """
        project = self._project
        paths = project.paths if among is None else list(among)
        # This search goes before the one for spliced names, so that a file with a hit is kept in
        # memory once, for editing, and not also among the skimmed files.
        located = list(project.extract(parts, partial(wanted_words, wanted=wanted), paths))
        found = (
            occurrence
            for path, candidates in located
            for occurrence in occurrences_in(project.source(path), candidates)
        )
        spliced = [
            occurrence
            for path in self._with_spliced_names(paths)
            for occurrence in spliced_occurrences(project.source(path), wanted)
        ]
        return merge(found, spliced, key=lambda o: (o.path, o.start)) if spliced else found

    def _with_spliced_names(self, paths: list[str]) -> list[str]:
        """Keep the files in which a backslash splits a name across two lines."""
        known = self._has_spliced_name
        if new := [path for path in paths if path not in known]:
            continued = self._project.search(["\\\n", "\\\r\n"], filter(may_be_cpp, new))
            known |= dict.fromkeys(new, False)
            known |= dict.fromkeys(self._project.grep(SPLICED_NAME.search, continued), True)
        return list(filter(known.__getitem__, paths))

    def occurrences_of_many(
        self, names: Collection[str], among: Iterable[str]
    ) -> Iterator[Occurrence]:
        """As `occurrences`, for thousands of names, some of which are parts of most words."""
        encoded = {name.encode(errors="surrogateescape") for name in names}
        wanted = set(names).__contains__
        for path in among:
            source = self._project.source(path)
            ends = _ends_of_words(source.data, encoded)
            yield from occurrences_in(source, wanted_words(source.data, ends, wanted))
            if SPLICED_NAME.search(source.data):
                yield from spliced_occurrences(source, wanted)

    def definitions(self, names: Collection[str]) -> dict[str, list[Definition]]:
        """Map each name that a file of the project spells in a definition to those definitions."""
        found = defaultdict(list)
        for occurrence in self.occurrences(names):
            if definition := occurrence.definition:
                found[occurrence.name].append(definition)
        return dict(found)

    def _find_strings_defining(self, name: str) -> set[str]:
        """Find the files that have a `#define` of this name inside a string, as generators do."""
        found = self.definitions([name]).get(name, ())
        return {
            d.path
            for d in found
            if d.definer is Definer.GENERATOR and d.source.context_at(d.start) is Context.STRING
        }

    def all_definitions(self, among: Iterable[str] | None = None) -> Iterator[Definition]:
        """Yield the definitions of all macros, in all files or only `among` some."""
        project = self._project
        paths = project.paths if among is None else list(among)
        for path in paths:
            yield from definitions_in(project.source(path)).values()

    def where_build_derives(self, name: str) -> Definition | None:
        """Find where a build tool may work out this name, which no rename can follow."""
        exact, patterns = self._names_that_build_tools_derive
        return exact.get(name) or next((d for d in patterns if fnmatchcase(name, d.name)), None)

    @cached_property
    def build_files(self) -> list[str]:
        """The files of CMake, Make and the other build systems."""
        files = self._project.by_file_name
        return sorted(path for name in files if build_system_of(name) for path in files[name])

    @cached_property
    def _names_that_build_tools_derive(self) -> tuple[dict[str, Definition], list[Definition]]:
        """The names that build tools work out: all by name, and then those that are patterns."""
        found = [d for d in self.all_definitions(self.build_files) if d.definer is Definer.DERIVED]
        # Reversed, so that the first definition of a name wins.
        return {d.name: d for d in reversed(found)}, [d for d in found if "*" in d.name]


def _ends_of_words(data: bytes, names: set[bytes]) -> list[int]:
    """Give the offset past each whole word in a text that is one of `names`."""
    # All but the words become spaces, so ` word ` finds a whole word. With one more space in front,
    # such a hit's position is the word's offset in `data`.
    words = b" %s " % data.translate(_WORDS_ONLY)
    present = names.intersection(words.split())
    if len(present) > _MOST_SEARCHES:
        return [match.end() for match in re.finditer(rb"\w+", data) if match[0] in present]
    ends = []
    for word in present:
        position = -1
        while (position := words.find(b" %s " % word, position + 1)) >= 0:
            ends.append(position + len(word))
    return sorted(ends)
