"""All explicit instantiations of a project, whatever their templates."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import groupby

from refactor.model.includes import reachable_from
from refactor.model.project import Project
from refactor.model.templates.catalogue import Catalogue
from refactor.model.templates.entries import Entry
from refactor.model.templates.meanings import NameLookup
from refactor.model.translation_unit import TranslationUnit
from refactor.model.types import DataModel
from refactor.syntax.languages import is_cpp_file
from refactor.syntax.preprocessor.tokens import decode

# Quick, and it errs towards yes.
_WRITTEN_OUT = re.compile(rb"template(?<![\w.>:]template)[\s\\]+(?:\w|::)")
_IN_A_MACRO = re.compile(rb"template(?<![\w.>:]template)(?:[\s\\]+(?:\w|::)|\s*<\s*>)")
_SPECIALIZATION = re.compile(rb"template\s*<\s*>(?!\s*(?:class|struct)\b)")
_DEFINITION = re.compile(rb"#[ \t]*define[ \t]+(\w+)((?:[^\\\n]++|\\\r?\n?)*+)")
_CALLED_OR_ALONE = re.compile(rb"(?m)(?:^[ \t]*|[;(,)] *)([A-Za-z_]\w*)(?=[ \t]*(?:[(),;]|\r?$))")
_WORD = re.compile(rb"[A-Za-z_]\w*")


def instantiates_or_specializes(entry: Entry) -> bool:
    """Whether it instantiates, or is one of the functions that a macro specializes for a list."""
    signature = entry.signature
    return signature.is_instantiation or (entry.is_listed_specialization and not signature.is_class)


class Census:
    """The explicit instantiations of any template, read file by file as they are asked for."""

    def __init__(self, project: Project, registering: Collection[str] = ()) -> None:
        """Calls of the `registering` macros are read by their arguments, and not expanded."""
        self.project, self._registering = project, set(registering)
        self.translation_unit = cache(partial(TranslationUnit, project))
        # A census reads no build log, so `built`, the words of a log's symbols, is empty. It
        # looks at every template, so it gives the catalogue no `names` to search for ahead.
        self.names_in = cache(
            lambda p: NameLookup(self.translation_unit(p), DataModel.LINUX_64, built=())
        )
        self._may_instantiate = cache(self._find_if_instantiating)
        self.catalogue = Catalogue(project, self.names_in, names=(), unexpanded=registering)

    @cached_property
    def _bodies_by_macro(self) -> dict[str, list[bytes]]:
        """Each macro's replacement lists."""
        bodies = defaultdict(list)
        for path in self.project.cpp_paths:
            for name, body in self.project.extract_from(path, _DEFINITION.findall):
                bodies[decode(name)].append(body)
        return bodies

    @cached_property
    def _macros_by_word(self) -> dict[str, set[str]]:
        """Map each word to the macros whose bodies have it."""
        users = defaultdict(set)
        for name, found in self._bodies_by_macro.items():
            for word in {decode(w) for body in found for w in _WORD.findall(body)}:
                users[word].add(name)
        return users

    def _macros_through(self, names: Iterable[str]) -> set[str]:
        """Give some macros, and all that expand to them.

        The search stops at a registration macro, whose calls the catalogue does not expand.
        """
        return set(
            reachable_from(
                names, lambda name: self._macros_by_word.get(name, set()) - self._registering
            )
        )

    @cached_property
    def _instantiating_macros(self) -> set[str]:
        """The macros that write instantiations, themselves or through other macros."""
        found = (
            n for n, bodies in self._bodies_by_macro.items() if any(map(_IN_A_MACRO.search, bodies))
        )
        # The catalogue does not expand a registration macro, so its calls give no entries.
        return self._macros_through(found) - self._registering

    def paths_among(self, paths: Sequence[str]) -> list[str]:
        """Pick the files that may have an instantiation."""
        return [path for path in paths if self._may_instantiate(path)]

    def _find_if_instantiating(self, path: str) -> bool:
        """Whether a file seems to instantiate something, written out or through a macro."""

        def test(text: bytes) -> bool:
            return bool(_WRITTEN_OUT.search(text)) or not self._instantiating_macros.isdisjoint(
                map(decode, set(_CALLED_OR_ALONE.findall(text)))
            )

        return is_cpp_file(path) and self.project.extract_from(path, test)

    def instances(self, path: str) -> list[Entry]:
        """List a file's entries that instantiate or specialize a template."""
        return list(filter(instantiates_or_specializes, self.catalogue.in_file(path).all))

    def specializations_among(self, paths: Sequence[str]) -> Iterator[Entry]:
        """Yield the functions that these files define with `template <>`."""
        for path in self.project.grep(_SPECIALIZATION.search, paths):
            for entry in self.catalogue.in_file(path).all:
                signature = entry.signature
                if signature.is_specialization and signature.has_body and not signature.is_class:
                    yield entry

    def by_origin(self, path: str) -> Iterator[list[Entry]]:
        """Group a file's instantiations by the statement or the call that makes them."""
        return (list(group) for _, group in groupby(self.instances(path), lambda e: e.origin.start))
