"""What a name that is no macro stands for: who declares it, and which of those a place sees."""

from collections.abc import Iterator
from functools import cache
from itertools import chain

from refactor.model.bindings import Bindings
from refactor.model.includes import IncludeGraph, reachable_from
from refactor.model.macros import MacroIndex
from refactor.model.snapshot import Snapshot
from refactor.syntax.cpp.blocks import Scope, blocks_around
from refactor.syntax.cpp.neighbours import text_before
from refactor.syntax.cpp.operands import is_name
from refactor.syntax.cpp.scopes import Declaration, declarations_of, type_words
from refactor.syntax.cpp.snippets import is_primitive_type
from refactor.syntax.languages import Language
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.source import Source


class Declarations:
    """Finds which variable, function or type a name means.

    It reads only the files that hold a name, and only once that name is asked about.
    """

    def __init__(
        self, project: Snapshot, includes: IncludeGraph, macros: MacroIndex, bindings: Bindings
    ) -> None:
        """Keep the indexes that lookups need, and cache the answers of two lookups."""
        self._project, self._includes, self._macros = project, includes, macros
        self._bindings = bindings
        self.of = cache(self._find_declarations)
        self._with_subclasses = cache(self._find_with_subclasses)

    def _sources_spelling(self, name: str) -> Iterator[Source]:
        """Yield the C++ files whose text holds a name."""
        project = self._project
        sources = map(project.source, list(project.search([name], project.code_paths)))
        return (source for source in sources if source.language is Language.CPP)

    def _find_declarations(self, name: str) -> list[Declaration]:
        return [
            found
            for source in self._sources_spelling(name)
            for found in declarations_of(source, name)
        ]

    def in_namespaces(self, name: str) -> list[Declaration]:
        """List a name's declarations that stand outside all classes and functions."""
        return [found for found in self.of(name) if found.scope is Scope.NAMESPACE]

    def is_type(self, name: str, source: Source, offset: int) -> bool:
        """Whether a name is a type at a place.

        A local declaration in scope there decides. Otherwise any type of that name counts, unless
        it is local to some function.
        """
        if nearest := self.local(name, source, offset):
            return nearest.is_type
        return is_primitive_type(name) or any(
            found.is_type and found.scope is not Scope.LOCAL for found in self.of(name)
        )

    def local(self, name: str, source: Source, offset: int) -> Declaration | None:
        """Find the variable, parameter or local type of that name that a place sees."""
        latest_first = reversed(declarations_of(source, name))
        seen = (d for d in latest_first if d.scope is Scope.LOCAL and offset in d.reach)
        # `emit changed(a);` only looks like a declaration: the word before the name is a macro
        # that starts a statement, and no type.
        is_no_type = self._bindings.may_precede_statement
        return next((d for d in seen if not is_no_type(text_before(source, d.start))), None)

    def is_of_class_type(self, name: str, source: Source, offset: int) -> bool:
        """Whether a variable is of a class, whose operators are calls.

        If the place sees no such name, it is some object's member, and any declaration counts.
        """
        visible = self.visible(name, source, offset)
        found = [visible] if visible else [d for d in self.of(name) if d.scope is Scope.CLASS]
        return any(self._is_class(type_words(declaration), passed=set()) for declaration in found)

    def visible(self, name: str, source: Source, offset: int) -> Declaration | None:
        """Find what a name means at a place: a local, else a member, else a namespace's."""
        if nearer := self.local(name, source, offset) or self.member(name, source, offset):
            return nearer
        seen = self._includes.unit_of(source.path)
        found = [d for d in self.in_namespaces(name) if d.source.path in seen]
        # The innermost namespace around the place comes first, and the global one last.
        around = [scope for block in blocks_around(source, offset) for scope in block.path[::-1]]
        inner_first = (d for owner in (*around, "") for d in found if d.owner == owner)
        return next(chain(inner_first, found), None)

    def _is_class(self, written: list[str], passed: set[str]) -> bool:
        """Whether the words of a type name a class, through any aliases that are not yet `passed`.

        One from outside the project counts if it has a namespace.
        """
        names = [word for word in written if is_name(word) and word not in passed]
        if not names or any(map(is_primitive_type, written)):
            return False
        types = [d for d in self.of(names[-1]) if d.is_type and d.scope is not Scope.LOCAL]
        meanings = map(type_words, types)
        if not types:
            return "::" in written
        return any(
            # In `struct A {`, the words of the type are just `struct`. Others are an alias's
            # target.
            meaning[-1:] in (["class"], ["struct"]) or self._is_class(meaning, {*passed, names[-1]})
            for meaning in meanings
        )

    def member(self, name: str, source: Source, offset: int) -> Declaration | None:
        """Find the member of that name in a class around a place, or in a base of one."""
        for found in self.of(name):
            if found.scope is not Scope.CLASS:
                continue
            if found.source == source and offset in found.reach:
                return found
            # Otherwise the place must be in a subclass, or in a method defined outside its class.
            classes = self._with_subclasses(found.owner) if found.owner else ()
            if not any(encode(class_name) in source.data for class_name in classes):
                continue
            is_inside = any(
                block.scope is not Scope.NAMESPACE and block.name in classes
                for block in blocks_around(source, offset)
            )
            # A class that shares no unit with this file only has the same name.
            if is_inside and found.source.path in self._includes.audience(source.path):
                return found
        return None

    def _find_with_subclasses(self, base: str) -> set[str]:
        """A class, and all that derive from it."""
        return set(reachable_from([base], self._derived_from))

    def _derived_from(self, base: str) -> Iterator[str]:
        """Yield the classes that list this one among their bases."""
        for source in self._sources_spelling(base):
            for mention in self._macros.occurrences([base], [source.path]):
                # A list of bases runs up to a `{`, with no `;` in between.
                brace = source.data.find(b"{", mention.end)
                if brace < 0 or b";" in source.data[mention.end : brace]:
                    continue
                block = next(blocks_around(source, brace + 1), None)
                if block and base in block.bases and block.name:
                    yield block.name
