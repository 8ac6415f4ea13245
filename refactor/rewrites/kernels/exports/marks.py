"""Finds the export macros on declarations."""

from collections.abc import Collection, Iterable
from functools import cache

from refactor.model.expansions import expansions_of
from refactor.model.export_macros import ExportMacros, makes_declarations
from refactor.model.project import Project
from refactor.syntax.cpp.members import with_members
from refactor.syntax.cpp.outline import outline
from refactor.syntax.cpp.signatures import read_signature, words
from refactor.syntax.preprocessor.tokens import Kind, Token, Tokens, split_list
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

    def past_separate_macros(self, source: Source, head: Tokens) -> Tokens:
        """Drop the macros at the start of a head that are no part of its declaration.

        With no `;` after it, a macro such as `LIB_BEGIN_NAMESPACE` only looks like a specifier.
        """
        _, after_call = split_list(head, opening=1) or ([], 1)
        macro, rest = head[0], head[after_call:]
        if not rest or not self._project.may_be_macro(macro.text):
            return head
        if self._project.bindings.is_macro(macro.text):
            expansions = expansions_of(
                self._project, source, macro.start, " ".join(words(head[:after_call]))
            )
            is_separate = any(text.endswith(("{", "}", ";")) for text in expansions)
        else:
            # An outside macro on a line of its own is no type, if a type and a name follow.
            is_alone = source.next_line(head[after_call - 1].end) <= rest[0].start
            is_separate = is_alone and len(rest) > 1 and rest[0].kind is Kind.WORD
        return self.past_separate_macros(source, rest) if is_separate else head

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
