"""What each retired name stands for at a use."""

import re
from collections.abc import Sequence
from functools import cached_property

from refactor.codes import FindingCode
from refactor.model.definitions import Definer, Definition
from refactor.model.expansions import definitions_lookup, distinct_forms
from refactor.model.macro_ranges import range_of
from refactor.model.occurrences import Occurrence, Role
from refactor.model.outside_switches import is_switch_of_outside_headers
from refactor.model.project import Project
from refactor.rewrites.left import BY_HAND, Left
from refactor.rewrites.retire.options import Retirement, Way
from refactor.syntax.preprocessor.lexemes import MacroForm
from refactor.syntax.preprocessor.logic import implies, is_impossible
from refactor.syntax.preprocessor.tokens import SPLICE, decode


class Retired:
    """One macro that goes, and what it stands for at each use."""

    def __init__(
        self,
        project: Project,
        retirement: Retirement,
        occurrences: Sequence[Occurrence],
        *,
        keeps_definitions: bool,
    ) -> None:
        """Gather the macro's definitions, and what the rule says that it stands for."""
        self.name, self.way, self.text = occurrences[0].name, retirement.way, retirement.text
        self.definitions = [other.definition for other in occurrences if other.definition]
        self.forms = [form for definition in self.definitions if (form := definition.form)]
        self.parameters = retirement.parameters
        # Outside headers must go on seeing their switch, unless it is to be never defined.
        self.is_read_outside = self.way is not Way.NEVER and is_switch_of_outside_headers(
            project, self.name, occurrences
        )
        self.keeps_definitions = keeps_definitions or self.is_read_outside
        self._project, self._occurrences = project, occurrences
        self._is_defined_only_by_directives = bool(self.forms) and len(self.forms) == len(
            self.definitions
        )
        # The rule's text for it. `--always-defined X` with no value means 1, as `-DX` does.
        self.value = "1" if self.way is Way.ALWAYS and self.text is None else self.text
        self.form_from_rule = (
            None
            if self.value is None
            else MacroForm.written(self.name, self.value, self.parameters)
        )

    @cached_property
    def is_exact(self) -> bool:
        """Whether its uses become what they expand to.

        Only `--replace` may give another text. It does not if every definition has that text.
        """
        if self.way is not Way.REPLACE or not self.form_from_rule:
            return True
        return self._is_defined_only_by_directives and {form.meaning for form in self.forms} == {
            self.form_from_rule.meaning
        }

    def is_defined_at(self, use: Occurrence) -> bool:
        """Give the truth of `defined` at a use, or raise Left if the build decides it."""
        if self.way in (Way.ALWAYS, Way.NEVER):
            return self.way is Way.ALWAYS
        if not self._project.bindings.is_sure(self.name, use.source, use.start):
            cause = f"whether {self.name} is defined here depends on the build"
            raise Left(cause, "Change this test by hand.", FindingCode.MAY_BE_UNDEFINED)
        return True

    def form_at(self, use: Occurrence) -> MacroForm:
        """Give the parameters and text that replace this macro at a use, or raise Left.

        `use` may be that of another macro, whose expansion has this name.
        """
        if self.way is Way.NEVER:
            raise Left(
                f"{self.name} is to be never defined",
                "Use --replace or --inline.",
                FindingCode.NO_VALUE,
            )
        reaching = definitions_lookup(self._project, use.source, use.start)(self.name)
        form = (
            self._rules_text_if_it_fits(self.form_from_rule)
            if self.form_from_rule
            else self._own_form(reaching)
        )
        if self._may_be_undefined(use, form, reaching):
            cause = f"{self.name} may not be defined here, and then means something else"
            advice = (
                "Change it by hand, or exempt it. If it is the same in all builds, use --replace."
            )
            raise Left(
                cause, advice if self.way is Way.INLINE else BY_HAND, FindingCode.MAY_BE_UNDEFINED
            )
        return form

    def _rules_text_if_it_fits(self, given: MacroForm) -> MacroForm:
        """Give back the text that the rule has for this macro, or raise Left if it does not fit."""
        name, takes_arguments = self.name, any(form.parameters is not None for form in self.forms)
        if self.way is Way.REPLACE:
            # `OLD=NEW` makes `OLD(x)` into `NEW(x)`, but an empty text would leave a bare `(x)`.
            if takes_arguments and self.parameters is None and not self.text:
                advice = f"Name them, as in --replace '{name}(...)='."
                raise Left(f"{name} takes arguments", advice, FindingCode.NO_VALUE)
            return given
        if takes_arguments:
            cause = f"{name} takes arguments, so no value can stand for it"
            raise Left(cause, "Use --inline.", FindingCode.NO_VALUE)
        # --always-defined without a value means 1. At least one definition must have that value, or
        # leave its value to the build (None).
        values = [definition.value for definition in self.definitions]
        if self.text is None and values and ["1"] not in values and None not in values:
            advice = f"Give its value ({name}=VALUE), or use --inline."
            raise Left(f"{name} is not defined as 1", advice, FindingCode.NO_VALUE)
        return given

    def _own_form(self, reaching: Sequence[Definition]) -> MacroForm:
        """Give the definition to inline, or raise Left unless there is exactly one."""
        by_build = [d for d in self.definitions if d.definer is not Definer.DIRECTIVE]
        choices = [*distinct_forms(reaching or self.definitions), *by_build]
        advice = f"Say what to write with --replace '{self.name}=TEXT'."
        if len(choices) > 1:
            label = f"{self.name} is defined here"
            places = [self._project.place(d.path, d.start, label=label) for d in choices]
            raise Left(
                f"the definitions of {self.name} differ", advice, FindingCode.NO_VALUE, places
            )
        if not choices or not (form := choices[0].form):
            raise Left(
                f"{self.name} has no replacement list in the project", advice, FindingCode.NO_VALUE
            )
        return _with_body_dedented(form, choices[0])

    def _may_be_undefined(
        self, use: Occurrence, form: MacroForm, reaching: Sequence[Definition]
    ) -> bool:
        """Whether some build reads this use without the macro, so that it must stay.

        `form` is the new text, and `reaching` has the definitions that may be in force at the use.
        Inlining needs the macro in every build. A text that the rule gives is refused only on
        evidence, such as an `#undef`, or that no definition reaches the use.
        """
        if use.role is Role.TESTED:
            return self._may_be_tested_undefined(use, form)
        is_literal = form.parameters is None and form.body and not form.body[0].text.isidentifier()
        # `use` may be that of another macro, whose expansion has this one.
        if is_literal and use.name == self.name and use.is_declaration:
            return True  # a literal cannot be declared, so the name is no macro here
        # No `#if` shows which builds pass a flag or have an outside definition, so that is trusted.
        if not self._is_defined_only_by_directives:
            return False
        if is_impossible(use.source.condition_at(use.start)):
            return False  # no build compiles it
        if self.way is Way.INLINE:
            return not self._is_in_every_build_at(use)
        if use.directive_keyword == "define":
            return False  # it is expanded later, so the order of lines says nothing
        # With no definition that reaches the use, only a default shows that builds may set it.
        may_be_set = bool(reaching) or any(definition.is_default for definition in self.definitions)
        return not may_be_set or self._project.bindings.may_be_undone(
            self.name, use.source, use.start
        )

    def _may_be_tested_undefined(self, test: Occurrence, form: MacroForm) -> bool:
        """Whether an `#if` may read the undefined macro as 0, and would not read `form` so."""
        # A call there does not compile without the macro, and a text of 0 changes nothing.
        if form.parameters is not None or [token.text for token in form.body] == ["0"]:
            return False
        if self.way is Way.INLINE:
            return not range_of(self._project, self.name).is_always_defined(test.source, test.start)
        # `--always-defined` says that it is defined here, and a flag comes before all code.
        if self.way is not Way.REPLACE or not self._is_defined_only_by_directives:
            return False
        bindings, place = self._project.bindings, (self.name, test.source, test.start)
        return bindings.comes_only_later(*place) or bindings.may_be_undone(*place)

    def _is_in_every_build_at(self, use: Occurrence) -> bool:
        """Whether every build that compiles a use has the project's macro there.

        In a build without it, the name may be a function, or a macro of the system's.
        """
        bindings, source = self._project.bindings, use.source
        if bindings.is_sure(self.name, source, use.start):
            return True
        if use.directive_keyword == "define":
            # It is expanded later, so the order of lines says nothing.
            return self._is_defined_whenever_read(use) or self._is_in_guarded_helper(use)
        if self.is_declared or any(definition.path == use.path for definition in self.definitions):
            return False  # the use may mean the declaration, or come before this file's `#define`
        # The file includes no definition, so the build must force one in.
        return bindings.is_presumed(self.name, source, use.start)

    def _is_defined_whenever_read(self, place: Occurrence) -> bool:
        """Whether the conditions around a place select a definition, before or after it.

        They must imply those of one definition, or make the macro sure by the end of its file.
        """
        known, bindings = place.source.condition_at(place.start), self._project.bindings
        return any(
            implies(known, d.condition)
            or bindings.is_sure(self.name, d.source, len(d.source.data), known)
            for d in self.definitions
        )

    def _is_in_guarded_helper(self, use: Occurrence) -> bool:
        """Whether a use is in a helper macro that is only called where this macro is defined.

        The helper must have the same prefix in capitals, as LIB_HELPER has for LIB_VALUE. Another
        name, such as PATH_MAX, may be the system's for those who call the helper in other builds.
        """
        helper, project = use.enclosing_macro, self._project
        prefix, underscore, _ = self.name.partition("_")
        if not helper or not prefix.isupper() or not helper.name.text.startswith(f"{prefix}_"):
            return False
        found = project.macros.occurrences([helper.name.text], project.code_paths)
        calls = [call for call in found if call.role is Role.EXPANDED]
        return bool(underscore and calls) and all(map(self._is_defined_whenever_read, calls))

    @cached_property
    def is_declared(self) -> bool:
        """Whether code has something else of this name."""
        # Only each file's first use is asked, since a declaration comes before the other uses.
        firsts = {o.path: o for o in reversed(self._occurrences) if o.role is Role.EXPANDED}
        return any(first.is_declaration for first in firsts.values())


def _with_body_dedented(form: MacroForm, definition: Definition) -> MacroForm:
    """Lay the replacement list out as its author did, with no backslashes or margin."""
    macro, source = definition.macro, definition.source
    gaps = [
        re.sub(r"[ \t]*" + decode(SPLICE), "\n", t.gap) if t.is_spaced else "" for t in form.body
    ]
    if not macro or not any("\n" in gap for gap in gaps):
        return form
    # The margin is the body's indent if it starts on a line of its own, or else the least indent of
    # its later lines.
    if source.line_start(macro.body[0].start) > macro.name.start:
        margin = len(source.indent_at(macro.body[0].start))
    else:
        margin = min(len(re.findall(r"\n([ \t]*)", gap)[-1]) for gap in gaps if "\n" in gap)
    gaps = [re.sub(rf"\r?\n[ \t]{{0,{margin}}}", "\n", gap) for gap in gaps]
    return form._replace(
        body=tuple(t._replace(gap=gap) for t, gap in zip(form.body, gaps, strict=True))
    )
