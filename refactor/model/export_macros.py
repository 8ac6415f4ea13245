"""Which macros export a declaration, by what they are defined as."""

from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from functools import cache, cached_property

from refactor.model.definitions import Definition
from refactor.model.includes import reachable_from
from refactor.model.project import Project
from refactor.syntax.build import cmake
from refactor.syntax.build.cmake_definitions import generated_marks

_EXPORTING = {"dllexport", '"default"'}
_OF_WHOLE_DECLARATIONS = {"template", ";", "{"}


def makes_declarations(body: Collection[str]) -> bool:
    """Whether a macro's body makes whole declarations.

    Such a macro may use an export macro, but is not one itself.
    """
    return not _OF_WHOLE_DECLARATIONS.isdisjoint(body)


class ExportMacros:
    """Follows a name through directives, outside headers, build flags and CMake's own header."""

    def __init__(self, project: Project, known: str = "", others: Collection[str] = ()) -> None:
        """The macro `known` exports and the `others` do not, whatever they are defined as."""
        self._project, self._known, self._known_not_to_export = project, known, others
        self.words_of = cache(self._find_words)
        self.exports = cache(self._find_if_exporting)

    def _find_if_exporting(self, name: str) -> bool:
        """Whether a macro may expand to `dllexport`, default visibility or a known export macro."""
        words = self.words_of(name)
        if self._known in words or not _EXPORTING.isdisjoint(words):
            return True
        return any(map(self._is_generated_to_export, words))

    def _find_words(self, name: str) -> set[str]:
        """Give a name and each word that it may expand to, through any macro and in any build."""
        return set(reachable_from([name], self._words_in_definitions))

    def _words_in_definitions(self, name: str) -> Iterator[str]:
        """Yield the words of a macro's definitions, except those that make whole declarations."""
        if name in self._known_not_to_export:
            return
        project = self._project
        definitions = project.bindings.definitions(name) + project.outside_definitions(name)
        for definition in definitions + self._of_build_files.get(name, []):
            if definition.value and not makes_declarations(definition.value):
                yield from definition.value

    def _is_generated_to_export(self, name: str) -> bool:
        """Whether a name is the export macro of a header that `generate_export_header` writes.

        Its macros are known by patterns, and `*_EXPORT` fits LIB_NO_EXPORT too. So every pattern
        that fits must be an exporting one, and the project must not define the name itself.
        """
        fitting = {
            exports
            for pattern, exports in self._names_from_export_headers
            if fnmatchcase(name, pattern)
        }
        is_own = self._project.bindings.is_macro(name) or name in self._known_not_to_export
        return fitting == {True} and not is_own

    @cached_property
    def _of_build_files(self) -> dict[str, list[Definition]]:
        """The definitions by name, from the build files that speak of exporting."""
        paths = self._project.search(["dllexport", "visibility"], self._project.macros.build_files)
        by_name: dict[str, list[Definition]] = {}
        for definition in self._project.macros.all_definitions(paths):
            by_name.setdefault(definition.name, []).append(definition)
        return by_name

    @cached_property
    def _names_from_export_headers(self) -> list[tuple[str, bool]]:
        """The names that CMake's `generate_export_header` defines, each with whether it exports."""
        sources = map(self._project.source, self._project.macros.build_files)
        return [
            mark for source in sources if cmake.is_cmake(source) for mark in generated_marks(source)
        ]
