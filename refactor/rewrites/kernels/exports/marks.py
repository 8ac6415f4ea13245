"""Finds the export macros on declarations."""

from collections.abc import Collection, Iterable
from functools import cache

from refactor.model.export_macros import ExportMacros, makes_declarations
from refactor.model.project import Project
from refactor.model.system_macros import is_reserved
from refactor.syntax.cpp.members import with_members
from refactor.syntax.cpp.outline import outline
from refactor.syntax.cpp.signatures import read_signature
from refactor.syntax.preprocessor.tokens import Token, Tokens
from refactor.syntax.source import Source


class Marks:
    """Tells the export macros of one project from its other words."""

    def __init__(self, project: Project, macro: str = "", others: Collection[str] = ()) -> None:
        """`macro` is known to export, and the `others` are known not to."""
        self._project = project
        self._macros = ExportMacros(project, macro, others)
        self.exports = self._macros.exports
        self._in_file = cache(self._find_in_file)

    def among(self, tokens: Iterable[Token]) -> Token | None:
        """Find the first export macro among some tokens."""
        return next((token for token in tokens if self.exports(token.text)), None)

    def nearest(self, source: Source, offset: int, *, is_c: bool = False) -> str | None:
        """Name the export macro used nearest to an offset, or give None if the file has none.

        Skip one that also deprecates, and one that says `extern "C"` unless the symbol `is_c`.
        """
        unwanted = {"deprecated", "__deprecated__"} | (set() if is_c else {'"C"'})
        marks = [
            m for m in self._in_file(source) if unwanted.isdisjoint(self._macros.words_of(m.text))
        ]
        return min(marks, key=lambda mark: abs(mark.start - offset)).text if marks else None

    def wraps_result_type(self, macro: str) -> bool:
        """Whether an export macro takes the result type as its argument, as in `API(int) f();`."""
        forms = (definition.form for definition in self._project.bindings.definitions(macro))
        return any(form and form.parameters for form in forms)

    def may_stand_among_specifiers(self, macro: str) -> bool:
        """Whether an export macro may follow a specifier, as `[[...]]` and `extern "C"` may not.

        An outside macro in it may be either of those, unless it is known to export.
        """
        project, words = self._project, self._macros.words_of(macro)
        unread = (
            word
            for word in words
            if project.may_be_macro(word) and not is_reserved(word) and not self.exports(word)
            if not project.bindings.is_macro(word) and not project.outside_definitions(word)
        )
        return "[" not in words and not self.gives_linkage(macro) and not any(unread)

    def gives_linkage(self, macro: str) -> bool:
        return not self._macros.words_of(macro).isdisjoint(('"C"', '"C++"'))

    def _find_in_file(self, source: Source) -> list[Token]:
        """List the export macros that stand on a file's declarations, also inside its macros."""
        heads: set[Tokens] = set()
        for item, class_head in with_members(outline(source), outer=()):
            signature = read_signature(item.tokens)
            # A mark stands before a name. In an item that cannot be read, only the first word
            # counts.
            heads |= {class_head, signature.head if signature else item.tokens[:1]}
        for macro in filter(None, map(source.macro_of, source.directives)):
            if makes_declarations([token.text for token in macro.body]):
                heads.add(macro.body)
        return sorted(filter(None, map(self.among, heads)), key=lambda mark: mark.start)
