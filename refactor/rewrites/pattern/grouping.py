"""Decides where a match's new text, or what a placeholder holds, needs parentheses or braces."""

from contextlib import suppress

from refactor.model.expansions import Stretch, Variant, macros_at, surroundings
from refactor.model.project import Project
from refactor.rewrites.pattern.code_patterns import Category, Element
from refactor.rewrites.pattern.matching import Binding, Match
from refactor.rewrites.pattern.template import Template
from refactor.rewrites.shared.filling import ANY_EXPRESSION, Filler
from refactor.syntax.cpp.context import (
    Position,
    Statement,
    Statements,
    reads_as_declaration,
)
from refactor.syntax.cpp.neighbours import callees_around, nearest_callee, text_after, text_before
from refactor.syntax.preprocessor.expansion import Expander, ExpansionPastLimit
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.lexemes import Lexeme, lexemes_of
from refactor.syntax.preprocessor.tokens import (
    bare_commas,
    decode,
    words_of,
)
from refactor.syntax.source import Source


class Grouping:
    def __init__(self, project: Project, template: Template, source: Source) -> None:
        self._project, self.template, self._source = project, template, source

    def comes_apart(self, hole: Element, binding: Binding, text: bytes) -> bool:
        template, source = self.template, self._source
        if binding.kind == "comma_expression":
            return True
        if (
            hole in template.alone
            or hole.is_list
            or template.holes == template.pattern.text_elements
        ):
            return False
        after = template.data[hole.end :]
        if binding.kind == "type_descriptor" or binding.kind == "sized_type_specifier":
            return after.startswith(b"(") and not _is_one_name(text)
        directive = source.directive_at(binding.start)
        macro = source.macro_of(directive) if directive else None
        filler = Filler(lambda _: None)
        filler.outer = (macro.parameters or ()) if macro else ()
        sides = (decode(side).replace("$", "_") for side in (template.data[: hole.start], after))
        return filler.tears(self._expansion(decode(text), binding.start), *map(lexemes_of, sides))

    def _expansion(self, text: str, offset: int) -> list[Lexeme]:
        """A macro in it may lack the parentheses that would keep it whole."""
        tokens = lexemes_of(text)
        if any(token.text.isupper() for token in tokens):
            expander = Expander(macros_at(self._project, self._source, offset, Variant({})))
            with suppress(ExpansionPastLimit):
                return expander.expand(tokens) or tokens
        return tokens

    def _as_compiled(self, text: bytes, offset: int) -> str:
        """A parameter of the macro that it stands in may be any expression."""
        directive = self._source.directive_at(offset)
        macro = self._source.macro_of(directive) if directive else None
        parameters = (macro.parameters or ()) if macro else ()
        words = (token.text for token in self._expansion(decode(text), offset))
        return " ".join(ANY_EXPRESSION if word in parameters else word for word in words)

    def in_context(self, match: Match, text: bytes, *, is_torn: bool) -> bytes:
        """`is_torn` says that the text's expansion would come apart."""
        template, source = self.template, self._source
        if template.pattern.category is Category.STATEMENT:
            return self._as_statement(match, text)
        is_type = "type" in match.kind and not template.pattern.call
        if is_type or template.pattern.category is Category.TYPE:
            return text
        splits = template.moves_commas and splits_an_argument(
            self._project, source, match, decode(text)
        )
        is_misread = (
            is_torn or splits or self.tears(match, text) or self._would_declare(match, text)
        )
        return b"(%s)" % text if is_misread else text

    def _as_statement(self, match: Match, text: bytes) -> bytes:
        source, kind = self._source, self.template.pattern.statements
        if not text and text_before(source, match.start) == ":":
            return b";" if text_after(source, match.end) == "}" else text  # a label needs one
        is_open = kind is Statements.OPEN_IF and text_after(source, match.end) == "else"
        is_one = kind is not Statements.SEVERAL and self.template.data and not is_open
        return b"{ %s }" % text if not is_one and self.is_body(match) else text

    def is_body(self, match: Match) -> bool:
        """A macro before it may be the head of a loop."""
        follows_a_head = text_before(self._source, match.start) == ")"
        return match.is_body or (follows_a_head and match.kind != "declaration")

    def _would_declare(self, match: Match, text: bytes) -> bool:
        """`T(a);` declares a variable, and `S s(T(a));` a function."""
        source, first = self._source, next(iter(self.template.pattern.text_elements), None)
        is_type = first and (
            first.text in KEYWORDS
            or any(b.name == first.text and "type" in b.kind for b in match.bindings)
        )
        if not is_type or not reads_as_declaration(decode(text)):
            return False
        callee = next((callee for callee, _ in callees_around(source, match.start)), None)
        is_argument = {text_before(source, match.start), text_after(source, match.end)} <= {*"(,)"}
        if callee and is_argument:
            return Statement.around(source, callee.start, callee.end).position is Position.DECLARED
        return text_before(source, match.start) in ("", ";", "{", "}", ")", ":", "else", "do") and (
            text_after(source, match.end) in ("", ";", "=", "[", ",")
        )

    def tears(self, match: Match, text: bytes) -> bool:
        source, (start, end) = self._source, match[:2]
        if not self.template.may_tear:
            return False
        new, old = (self._as_compiled(own, start) for own in (text, source.data[start:end]))
        statements = [Statement.around(source, start, end)]
        if source.directive_at(start) and not (
            text_before(source, start) and text_after(source, end)
        ):
            statements.append(Statement("!", ""))  # any operator may stand beside the macro
        statements += (Statement(*around) for around in self._in_macro_bodies(match))
        return any(statement.tears(new) and not statement.tears(old) for statement in statements)

    def _in_macro_bodies(self, match: Match) -> list[tuple[str, str]]:
        project, source = self._project, self._source
        expander = Expander(macros_at(project, source, match.start, Variant({})))
        with suppress(ExpansionPastLimit):
            return list(surroundings(project, Stretch(source, *match[:2]), expander.expand))
        return []


def splits_an_argument(project: Project, source: Source, match: Match, text: str) -> bool:
    """Whether a new comma would give a macro another argument."""
    callee = nearest_callee(source, match.start)
    old = words_of(decode(source.data[match.start : match.end]))
    is_macro = callee.isupper() or callee == "assert" or project.bindings.is_macro(callee)
    return is_macro and bare_commas(words_of(text)) > bare_commas(old)


def _is_one_name(text: bytes) -> bool:
    outer = text.partition(b"<")[0].strip() + text.rpartition(b">")[2] if b"<" in text else text
    return decode(outer).replace("::", "").isidentifier()
