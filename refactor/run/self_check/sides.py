"""The macros at one place, before and after a revision."""

from collections.abc import Sequence
from functools import cache

from refactor.model.definitions import Definition
from refactor.model.expansions import Variant, definitions_lookup, distinct_forms
from refactor.model.system_macros import is_predefined
from refactor.run.self_check.revision import Revision
from refactor.syntax.preprocessor.expansion import Expander, LookUp
from refactor.syntax.preprocessor.lexemes import MacroForm
from refactor.syntax.source import Source


class Sides:
    """Makes expanders for one place, before and after a rule's edits.

    Both get the same definition of each name, the later one as the edits left it.
    """

    def __init__(self, revision: Revision, source: Source, offset: int, variant: Variant) -> None:
        """Prepare to expand one place before and after a rule's edits, under one variant."""
        self._revision, self._source, self._offset = revision, source, offset
        self._variant = variant
        self._definitions_of = definitions_lookup(revision.project, source, offset)
        self._chosen_definitions: dict[str, Definition | None] = {}
        self._sample_macros: dict[str, MacroForm] = {}  # made-up macros, passed in sample calls
        # Macros that a rename merges or gives a call shape are meant to expand differently,
        # so they stay as names.
        changed = revision.merged | revision.reshaped
        self._unexpanded = changed | {revision.renames[old] for old in changed}
        # Set once an expansion uses a definition whose edit is meant to change tokens.
        self.meets_token_changing_edit = False
        self._expands_predefined = False  # until `force_definitions` decides

    def force_definitions(self, definition: Definition | None, forms: Sequence[MacroForm]) -> None:
        """Use `definition` for its name whatever the variant, and add `forms` as further macros.

        If the rule retires macros, the compiler's predefined ones get made-up values from now on.
        """
        if definition:
            self._chosen_definitions[definition.name] = definition
        self._expands_predefined = bool(self._revision.retired)
        self._sample_macros = {form.name: form for form in forms}

    def original(self) -> Expander:
        """Give an expander for the code before the change, without the rule's replacements."""
        return self._make_expander(self._form_before_change, is_after=False)

    def with_replacements(self) -> Expander:
        """Give an expander for the code before the change, with the rule's replacements.

        A macro whose uses are to be replaced is defined as the text that replaces them.
        """
        return self._make_expander(
            lambda name: self._revision.replacements.get(name) or self._form_before_change(name),
            is_after=False,
        )

    def after(self) -> Expander:
        """Give an expander for the code after the change."""
        return self._make_expander(self._form_after_change, is_after=True)

    def _make_expander(self, look_up: LookUp, *, is_after: bool) -> Expander:
        """Make an expander that finds macros with `look_up`, for before or after the change.

        It evaluates `defined(NAME)` for retired names. Where `is_defined` gives None, that stays.
        """
        revision = self._revision

        def is_defined(name: str) -> bool | None:
            if name not in revision.retired:
                return None
            if is_after and name in revision.removed:
                return False
            if name in revision.assumed:
                return revision.assumed[name] is not None
            # If only some builds have it here, the answer is unknown, and not False.
            return revision.project.bindings.is_sure(name, self._source, self._offset) or None

        @cache
        def form(name: str) -> MacroForm | None:
            return look_up(name) or (
                self._predefined_form(name) if self._expands_predefined else None
            )

        return Expander(form, watched=revision.retired, is_defined=is_defined)

    def _predefined_form(self, name: str) -> MacroForm | None:
        """Give a made-up definition of a macro that compilers predefine, or None for other names.

        Its value is not known, but it is not its name, which `#` and `##` would show.
        """
        if name in ("min", "max"):
            return None  # only <windows.h> has these, and code that calls such functions opts out
        is_known = name not in self._revision.retired and is_predefined(name)
        return MacroForm.written(name, f"value_of_{name}") if is_known else None

    def _choose_definition(self, name: str) -> Definition | None:
        """Pick this variant's definition of a name, the same one on both sides of the change."""
        if name not in self._chosen_definitions:
            revision, options = self._revision, self._definitions_of(name)
            if name not in revision.retired:
                # A definition that is cut lay in a dead branch, so no build has it.
                options = [option for option in options if revision.edited_definition(option)]
            self._chosen_definitions[name] = (
                self._variant.choose(name, distinct_forms(options)) if options else None
            )
        return self._chosen_definitions[name]

    def _form_before_change(self, name: str) -> MacroForm | None:
        """Give the macro that a name stands for before the change. None leaves it unexpanded.

        What `--always-defined` or `--never-defined` says comes first, then the project's
        definition, then a macro that was made up as an argument for a sample call.
        """
        if name in self._revision.assumed_forms:
            return self._revision.assumed_forms[name]
        definition = None if name in self._unexpanded else self._choose_definition(name)
        return definition.form if definition else self._sample_macros.get(name)

    def _form_after_change(self, name: str) -> MacroForm | None:
        """Give the macro that a name stands for after the change. None leaves it unexpanded."""
        revision = self._revision
        if name in self._unexpanded:
            return None
        # A retired macro whose definitions stay still means what the rule says that it does.
        if name in revision.assumed_forms or name in revision.replacements:
            return (
                None
                if name in revision.removed
                else revision.assumed_forms.get(name) or revision.replacements.get(name)
            )
        # Definitions are known by their old names, so find the one that has this name now.
        for old in (*revision.old_names.get(name, ()), name):
            definition = self._choose_definition(old)
            if (
                definition
                and (edited_definition := revision.edited_definition(definition))
                and edited_definition.name == name
            ):
                self._note_edits_of(definition)
                return edited_definition.form
        # An old name is a macro now only if the rule leaves an alias for it.
        return revision.alias(name) if name in revision.renames else self._sample_macros.get(name)

    def _note_edits_of(self, definition: Definition) -> None:
        """Note if a definition gets an edit that is meant to change tokens."""
        revision, macro = self._revision, definition.macro
        if macro and definition.path in revision.rewritten:
            edits = revision.file(definition.path).edits_in(
                macro.directive.start, macro.directive.end
            )
            self.meets_token_changing_edit |= not all(map(revision.must_keep_tokens, edits))
