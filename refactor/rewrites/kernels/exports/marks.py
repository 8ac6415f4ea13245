"""Knows the macros that export a declaration."""

from collections.abc import Collection, Iterable
from functools import cache

from refactor.model.includes import walk
from refactor.model.project import Project
from refactor.syntax.cpp.members import with_members
from refactor.syntax.cpp.outline import outline
from refactor.syntax.cpp.signatures import read_signature
from refactor.syntax.preprocessor.directives import Macro
from refactor.syntax.preprocessor.tokens import Token, Tokens
from refactor.syntax.source import Source

_EXPORTING = ("dllexport", '"default"')
_GENERATED_ENDINGS = ("_EXPORT", "_API")  # as in the header that CMake writes
_MOST_DEPTH = 4


class Marks:
    """Tells the export macros of one project from its other words."""

    def __init__(self, project: Project, macro: str = "", others: Collection[str] = ()) -> None:
        """`macro` is known to export, and the `others` are known not to."""
        self._project, self._macro, self._others = project, macro, others
        self.exports = cache(self._find_if_exporting)
        self._words_in = cache(self._find_words)
        self._in_file = cache(self._find_in_file)

    def among(self, tokens: Iterable[Token]) -> Token | None:
        return next((token for token in tokens if self.exports(token.text)), None)

    def nearest(self, source: Source, offset: int, *, is_c: bool = False) -> str | None:
        """Name the macro that the declarations around a place use, if it only exports."""
        unwanted = {"deprecated", "__deprecated__"} | (set() if is_c else {'"C"'})
        marks = [m for m in self._in_file(source) if unwanted.isdisjoint(self._words_in(m.text))]
        return min(marks, key=lambda mark: abs(mark.start - offset)).text if marks else None

    def _find_words(self, macro: str) -> set[str]:
        definitions = self._project.bindings.definitions
        return set(
            walk([macro], lambda name: (w for d in definitions(name) for w in d.value or ()))
        )

    def takes_result(self, macro: str) -> bool:
        """Whether it is written as `API(int) f();`."""
        forms = (definition.form for definition in self._project.bindings.definitions(macro))
        return any(form and form.parameters for form in forms)

    def _find_in_file(self, source: Source) -> list[Token]:
        heads: set[Tokens] = set()
        for item, class_head in with_members(outline(source), ()):
            signature = read_signature(item.tokens)
            heads |= {class_head, signature.head if signature else item.tokens[:1]}
        for macro in filter(None, map(source.macro_of, source.directives)):
            heads |= {macro.body} if _declares(macro) else set()
        return sorted(filter(None, map(self.among, heads)), key=lambda mark: mark.start)

    def _find_if_exporting(self, word: str, depth: int = _MOST_DEPTH) -> bool:
        if word == self._macro or word in _EXPORTING:
            return True
        if not (word.isupper() and depth) or word in self._others:
            return False
        if not (definitions := self._project.bindings.definitions(word)):
            return word.endswith(_GENERATED_ENDINGS) and not word.endswith("_NO_EXPORT")
        macros = (d.macro for d in definitions if d.macro and not _declares(d.macro))
        return any(self.exports(t.text, depth - 1) for macro in macros for t in macro.body)


def _declares(macro: Macro) -> bool:
    """Whether it makes whole declarations, and so only holds a mark."""
    return any(token.text in ("template", ";", "{") for token in macro.body)
