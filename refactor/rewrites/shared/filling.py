"""Puts arguments into text that a user gave, with parentheses where one would come apart."""

from collections.abc import Collection, Sequence

from refactor.syntax.preprocessor.expansion import Call, Expander
from refactor.syntax.preprocessor.lexemes import Lexeme, MacroForm, lexemes_of, on_one_line
from refactor.syntax.preprocessor.tokens import Kind

ANY_EXPRESSION = "a ? b : c"


class Filler(Expander):
    outer: Collection[str] = ()  # the parameters of the macro in whose body the call stands

    def argument(self, call: Call, index: int, expanded: list[Lexeme]) -> list[Lexeme]:
        body, parameters = call.macro.body, call.macro.parameters or ()
        is_list = call.macro.is_variadic and body[index].text == parameters[-1]
        tokens = [token for token in expanded if token.text]
        if (
            not tokens
            or not self.needs_care(call.macro)
            or (is_list and any(t.text == "," for t in tokens))
        ):
            return expanded
        return enclosed(tokens) if self.tears(tokens, body[:index], body[index + 1 :]) else expanded

    def needs_care(self, macro: MacroForm) -> bool:
        """Whether it is a user's text, and not what the macro expands to."""
        return True

    def as_compiled(self, tokens: Sequence[Lexeme]) -> Sequence[Lexeme]:
        return tokens

    def tears(
        self, tokens: Sequence[Lexeme], before: Sequence[Lexeme], after: Sequence[Lexeme]
    ) -> bool:
        is_alone = (not before or before[-1].text in "(,") and (not after or after[0].text in ",)")
        if is_alone:
            return False
        from refactor.syntax.cpp.context import Statement  # tree-sitter is slow to load

        inner = lexemes_of(on_one_line(self.as_compiled(tokens)))
        if len(inner) == 1 and after and after[0].text == "(":
            return False  # it may name a constructor or another macro
        text = on_one_line(
            [t._replace(text=ANY_EXPRESSION) if t.text in self.outer else t for t in inner]
        )
        gap = " " if after and after[0].is_spaced else ""
        statement = Statement(on_one_line(before), gap + on_one_line(after))
        return statement.tears(text, may_be_type=len(inner) == 1)


def enclosed(tokens: Sequence[Lexeme]) -> list[Lexeme]:
    first, *others = tokens
    opening, closing = Lexeme(Kind.PUNCTUATION, "(", first.gap), Lexeme(Kind.PUNCTUATION, ")")
    return [opening, first._replace(gap=""), *others, closing]
