"""Expands the retired macros in one use, and no others."""

from collections.abc import Mapping, Sequence

from refactor.codes import FindingCode
from refactor.model.expansions import Variant, macro_lookup_at
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.rewrites.left import Left
from refactor.rewrites.replacements.expansion_layout import indented
from refactor.rewrites.replacements.replacement import Part
from refactor.rewrites.retire.retired import Retired
from refactor.syntax.preprocessor.expansion import Call, Expander, ExpansionPastLimit
from refactor.syntax.preprocessor.lexemes import Lexeme, MacroForm


class Substitution(Expander):
    """Expands only the retired macros in one use, and tags where each of its arguments lands."""

    def __init__(
        self,
        project: Project,
        retired: Mapping[str, Retired],
        use: Occurrence,
        held: Sequence[Part],
    ) -> None:
        """Prepare to expand the retired macros in one use. `held` are the arguments of its call.

        Inside a directive, `defined` is an operator too.
        """
        self._project, self._retired, self._use, self._held = project, retired, use, held
        self._forms: dict[str, MacroForm] = {}
        self._enclosing_parameters = (use.enclosing_macro and use.enclosing_macro.parameters) or ()
        super().__init__(
            self.form_of, is_defined=self._is_defined_here if use.directive_keyword else None
        )

    def expand_use(self, written: Sequence[Lexeme]) -> list[Lexeme]:
        """Expand the retired macros in the tokens of one use, or raise Left if that fails."""
        try:
            tokens = self.expand(written)
        except ExpansionPastLimit as reason:
            raise Left(str(reason), code=FindingCode.PAST_LIMIT) from None
        if self.faults:
            raise Left(self.faults[0], code=FindingCode.CALL_DOES_NOT_FIT)
        return tokens

    def form_of(self, name: str) -> MacroForm | None:
        """Give the expander a retired macro's text. All other names stay as they are."""
        if name not in self._retired or name in self._enclosing_parameters:
            return None
        if name not in self._forms:
            form = self._retired[name].form_at(self._use)
            free = {token.text for token in form.body} - {*(form.parameters or ())}
            if captured := free.intersection(self._enclosing_parameters):
                cause = f"the parameter {min(captured)} would capture a word of the new text"
                raise Left(cause, code=FindingCode.CAPTURE)
            self._forms[name] = indented(form, self._use.source, self._use.start)
        return self._forms[name]

    def _is_defined_here(self, name: str) -> bool | None:
        """Whether a retired macro counts as defined at this use. Any other name gives None."""
        return self._retired[name].is_defined_at(self._use) if name in self._retired else None

    def argument(self, call: Call, index: int, expanded: list[Lexeme]) -> list[Lexeme]:
        """Give an argument's tokens for the parameter at `index` of the replacement list.

        They are tagged in `via` with the parameter's name and that index, for the writer to follow.
        Only the use's own call needs that, and only if `--replace` gives the macro another text
        than its own. `parts` are the call's arguments that this parameter stands for.
        """
        if call.name.start != self._use.start or self._retired[call.name.text].is_exact:
            return expanded
        starts = {token.start for token in call.arguments.get(call.macro.body[index].text, ())}
        parts = [part for part in self._held if part.start in starts]
        tagged, number = [], 0
        # `__VA_ARGS__` holds several arguments, and the commas between them get no tag.
        for token in expanded:
            while number + 1 < len(parts) and token.start >= parts[number + 1].start:
                number += 1
            if parts and not (token.text == "," and token.start >= parts[number].end):
                token = token._replace(via=frozenset([f"{parts[number].name} {index}"]))
            tagged.append(token)
        return tagged

    def as_compiled(self, tokens: Sequence[Lexeme]) -> Sequence[Lexeme]:
        """Expand some tokens with all the macros that are in force at the use."""
        use = self._use
        # The empty variant takes the first definition of each macro that has several.
        return Expander(macro_lookup_at(self._project, use.source, use.start, Variant({}))).expand(
            tokens
        )
