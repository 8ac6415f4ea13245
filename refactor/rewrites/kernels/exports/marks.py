"""Finds the export macros on declarations."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache

from refactor.model.expansions import expansions_of
from refactor.model.export_macros import ExportMacros, makes_declarations
from refactor.model.project import Project
from refactor.rewrites.kernels.exports.declarations import from_where_a_mark_may_stand
from refactor.syntax.cpp.members import with_members
from refactor.syntax.cpp.outline import outline
from refactor.syntax.cpp.signatures import read_signature, words
from refactor.syntax.preprocessor.tokens import Kind, Token, Tokens, split_list, words_of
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

    def past_separate_macros(self, source: Source, head: Tokens, class_head: Tokens) -> Tokens:
        """Drop the macros at the start of a declaration's head that a mark must follow.

        With no `;` after it, a macro such as `LIB_BEGIN_NAMESPACE` only looks like a specifier.
        `head` ends in the declared name, and `class_head` is empty unless that is a member.
        """
        _, after_call = split_list(head, opening=1) or ([], 1)
        call, rest = head[:after_call], head[after_call:]
        if not rest or not self._project.may_be_macro(call[0].text):
            return head
        if self._project.bindings.is_macro(call[0].text):
            expansions = expansions_of(self._project, source, call[0].start, " ".join(words(call)))
            is_separate = any(_must_precede_a_mark(words_of(text)) for text in expansions)
        elif outside := self._project.outside_definitions(call[0].text):  # from `-I`
            is_separate = any(_must_precede_a_mark(found.value or ()) for found in outside)
        else:
            # An outside word on a line of its own may be the result type, unless that follows.
            is_constructor = len(rest) == 1 and rest[0].text in words(class_head)
            has_type = any(self._is_type(source, token) for token in rest[:-1])
            is_alone = source.next_line(call[-1].end) <= rest[0].start
            is_separate = is_alone and (has_type or is_constructor)
        if not is_separate:
            return head
        return self.past_separate_macros(source, from_where_a_mark_may_stand(rest), class_head)

    def _is_type(self, source: Source, token: Token) -> bool:
        declarations = self._project.declarations
        return token.kind is Kind.WORD and declarations.is_type(token.text, source, token.start)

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


def _must_precede_a_mark(expansion: Sequence[str]) -> bool:
    """Whether a macro opens or ends a scope or a statement, is a pragma, or gives a linkage."""
    last = "".join(expansion[-1:])
    return last in ("{", "}", ";", ":", '"C"') or "".join(expansion[:1]) in ("_Pragma", "__pragma")
