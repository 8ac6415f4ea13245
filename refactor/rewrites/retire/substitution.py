"""Expands the retired macros in one use, and no others."""

from collections.abc import Mapping, Sequence
from itertools import islice

from refactor.codes import Code
from refactor.model.expansions import Variant, macros_at
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.rewrites.retire.retired import Retired, Unresolvable
from refactor.rewrites.retire.spelling import indented
from refactor.rewrites.shared.filling import Filler, enclosed
from refactor.syntax.preprocessor.expansion import Call, Expander, tokens_ahead
from refactor.syntax.preprocessor.lexemes import Lexeme, MacroForm, on_one_line

_NEIGHBOURS = 100  # tokens on each side of a use inside an argument


class Substitution(Filler):
    def __init__(self, project: Project, retired: Mapping[str, Retired], use: Occurrence) -> None:
        self._project, self._retired, self._use = project, retired, use
        self._forms: dict[str, MacroForm] = {}
        self.outer = (use.enclosing_macro and use.enclosing_macro.parameters) or ()
        super().__init__(self.form_of, is_defined=self._is_defined_here if use.keyword else None)

    def form_of(self, name: str) -> MacroForm | None:
        if name not in self._retired or name in self.outer:
            return None
        if name not in self._forms:
            form = self._retired[name].form_at(self._use)
            if captured := {t.text for t in form.body} & (
                {*self.outer} - {*(form.parameters or ())}
            ):
                cause = f"the parameter {min(captured)} would capture a word of the new text"
                raise Unresolvable(cause, code=Code.CAPTURE)
            self._forms[name] = indented(form, self._use.source, self._use.start)
        return self._forms[name]

    def _is_defined_here(self, name: str) -> bool | None:
        return self._retired[name].is_defined_at(self._use) if name in self._retired else None

    def needs_care(self, macro: MacroForm) -> bool:
        return not self._retired[macro.name].is_exact

    def as_compiled(self, tokens: Sequence[Lexeme]) -> Sequence[Lexeme]:
        use = self._use
        return Expander(macros_at(self._project, use.source, use.start, Variant({}))).expand(tokens)

    def replacement(
        self, call: Call, before: Sequence[Lexeme], ahead: Sequence[Lexeme | str]
    ) -> list[Lexeme]:
        result = super().replacement(call, before, ahead)
        if not self.needs_care(call.macro) or not (tokens := [t for t in result if t.text]):
            return result
        if call.name.start == self._use.start:
            return result  # the caller knows the code around it
        around = before[-_NEIGHBOURS:], list(islice(tokens_ahead(ahead), _NEIGHBOURS))
        was_whole = not any(
            self.tears(form.body, *around) for form in self._retired[call.macro.name].forms
        )
        return enclosed(tokens) if was_whole and self.tears(tokens, *around) else result

    def text_as_compiled(self, tokens: Sequence[Lexeme]) -> str:
        return on_one_line(self.as_compiled(tokens))
