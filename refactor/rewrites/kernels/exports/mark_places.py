"""Where an export macro goes in a declaration that starts with other macros."""

from collections.abc import Sequence
from itertools import takewhile

from refactor.model.expansions import expansions_of
from refactor.model.project import Project
from refactor.model.system_macros import CALLING_CONVENTIONS
from refactor.plan import Place
from refactor.rewrites.kernels.exports.declarations import (
    DeclaredSymbol,
    from_where_a_mark_may_stand,
)
from refactor.rewrites.kernels.exports.marks import Marks
from refactor.rewrites.left import Left
from refactor.syntax.cpp.neighbours import text_after, text_before
from refactor.syntax.cpp.operands import is_name
from refactor.syntax.cpp.signatures import tokens_of, without_attributes, words
from refactor.syntax.preprocessor.keywords import BUILT_IN_TYPES
from refactor.syntax.preprocessor.tokens import Tokens, split_list, words_of


class MarkPlacer:
    """Finds the place for one export macro in one declaration."""

    def __init__(
        self, project: Project, marks: Marks, declaration: DeclaredSymbol, macro: str
    ) -> None:
        self._project, self._marks, self._macro = project, marks, macro
        self._declaration, self._source = declaration, declaration.source

    def head_after_mark(self, places: Sequence[Place]) -> Tokens:
        """Give the part of the declaration's head, up to its name, that follows the mark.

        With no `;` after it, a macro such as `LIB_BEGIN_NAMESPACE` only looks like a specifier, and
        the mark must come after it. May raise Left, with `places`.
        """
        head = self._declaration.head_and_name
        while True:
            _, after_call = split_list(head, opening=1) or ([], 1)
            call, rest = head[:after_call], head[after_call:]
            if not rest or not self._stays_before_mark(call, rest, places):
                return head
            head = from_where_a_mark_may_stand(rest)

    def _stays_before_mark(self, call: Tokens, rest: Tokens, places: Sequence[Place]) -> bool:
        """Whether the mark goes after a head's first word, which `call` has with any arguments."""
        project, name = self._project, call[0].text
        if not project.may_be_macro(name):
            return False
        if project.bindings.is_macro(name):
            return any(map(self._must_precede_mark, self._expansions(call)))
        if outside := project.outside_definitions(name):  # from `-I`
            return any(self._must_precede_mark(found.value or ()) for found in outside)
        if any(other.declarations.of(name) for other in project.outside_projects):
            return False  # a type
        # Nothing is known of the word. It may be the result type, a specifier, or open a scope.
        if not self._is_whole_without(call, rest):
            return False
        if (is_before_marks := self._stands_before_other_marks(name)) is not None:
            return is_before_marks
        if self._marks.may_stand_among_specifiers(self._macro):
            return True  # that place is right, whichever of those the word is
        cause = f"{name} is defined outside, so it is not known whether {self._macro} goes after it"
        raise Left(cause, "Name its header's folder with -I.", places=places)

    def _must_precede_mark(self, expansion: Sequence[str]) -> bool:
        """Whether a macro is more than a specifier, so that the mark may not come before it.

        It then opens or ends a scope or a statement, or is a linkage, a pragma, a template's header
        or a standard attribute.
        """
        first, last = "".join(expansion[:1]), "".join(expansion[-1:])
        if (first, last) == ("[", "]"):
            return not self._marks.gives_linkage(self._macro)  # which comes first of all
        is_linkage = first == "extern" and last.startswith('"')
        is_other_prefix = first in ("_Pragma", "__pragma", "template")
        return last in ("{", "}", ";", ":") or is_linkage or is_other_prefix

    def _is_whole_without(self, call: Tokens, rest: Tokens) -> bool:
        """Whether the `rest` of a head may have the result type by itself, or needs none."""
        if len(rest) == 1:
            return rest[0].text in words(self._declaration.class_heads)  # a constructor
        is_on_same_line = rest[0].start < self._source.next_line(call[-1].end)
        if rest[0].text == "<" or (rest[0].text == "::" and is_on_same_line):
            return False  # the first word starts the type's name
        specifiers = tuple(takewhile(lambda token: token.text not in ("*", "&", "&&"), rest[:-1]))
        return any(
            word in BUILT_IN_TYPES or (is_name(word) and word not in CALLING_CONVENTIONS)
            for expansion in self._expansions(specifiers)
            for word in words(without_attributes(tokens_of(tuple(expansion))))
        )

    def _stands_before_other_marks(self, name: str) -> bool | None:
        """Whether the project writes a word before export macros or after them. None if neither."""
        for use in self._project.macros.occurrences([name], self._project.cpp_paths):
            if use.is_code and self._marks.exports(text_after(use.source, use.end)):
                return True
            if use.is_code and text_before(use.source, use.start) == self._macro:
                return False
        return None

    def _expansions(self, tokens: Tokens) -> list[Sequence[str]]:
        start, text = self._declaration.item.start, " ".join(words(tokens))
        return list(map(words_of, expansions_of(self._project, self._source, start, text)))
