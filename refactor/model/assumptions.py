"""Conditions that hold in every supported build, as each file of a project must take them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property

from refactor.model.expansions import Variant, distinct_forms
from refactor.model.includes import reachable_from
from refactor.model.macro_ranges import asked_if_defined, range_of
from refactor.model.project import Project
from refactor.model.toolchains import msvc, version_macros
from refactor.syntax.languages import is_cpp_file
from refactor.syntax.preprocessor.conditions import Branch, Condition
from refactor.syntax.preprocessor.directives import Directive
from refactor.syntax.preprocessor.expansion import Expander, ExpansionPastLimit
from refactor.syntax.preprocessor.expressions import evaluate, expression_of
from refactor.syntax.preprocessor.lexemes import MacroForm, lexemes_of, on_one_line
from refactor.syntax.preprocessor.tokens import decode, encode, words_of
from refactor.syntax.source import Source


def separate_tests(conditions: Sequence[str]) -> list[str]:
    """Split conditions at each `&&`, also inside parentheses.

    A build may lack the names of one half of `A && B` and have those of the other.
    """
    trees = ((encode(text), expression_of(text)) for text in conditions)
    parts = ((data, term) for data, tree in trees if tree for term in tree.terms(("&&", "()")))
    return [decode(data[term.start : term.end]) for data, term in parts]


def names_in(test: str) -> set[str]:
    """Give the names that an `#if` test uses, or none if it does not parse."""
    return tree.names if (tree := expression_of(test)) else set()


class Assumptions:
    """The tests that one rule's `--assume` says every build meets."""

    def __init__(self, project: Project, conditions: Sequence[str]) -> None:
        """`conditions` hold in every supported build, such as `CUDA_VERSION >= 11000`."""
        self._project = project
        self.tests = separate_tests(conditions)
        # The same tests with plain numbers, and the macros that they make assumptions about.
        self._bounds = [self._with_numbers(test) for test in self.tests]
        self.names = {name for test in self._bounds for name in names_in(test)}
        self.in_file = cache(self._find_in_file)
        self.optional_in = cache(self._find_optional)
        self._tested_as_defined_in = cache(self._find_tested_as_defined)
        self._known_values = cache(self._find_known_values)

    def _with_numbers(self, test: str) -> str:
        """Work out each call that packs a version into a number, such as `VERSION(2, 19, 0)`."""
        data, tree = encode(test), expression_of(test)
        calls = [inner for inner in tree.nodes() if inner.operator == "call"] if tree else []
        # From the right, so that a replacement does not move the calls to its left.
        for call in reversed(calls):
            with suppress(ExpansionPastLimit):
                tokens = lexemes_of(decode(data[call.start : call.end]))
                expanded = expression_of(
                    on_one_line(Expander(self._form_if_definitions_agree).expand(tokens))
                )
                if expanded and (value := evaluate(expanded)):
                    data = b"%s%d%s" % (data[: call.start], value.number, data[call.end :])
        return decode(data)

    def _form_if_definitions_agree(self, name: str) -> MacroForm | None:
        """Give a function-like macro whose definitions agree, here or in the outside headers."""
        project = self._project
        found = distinct_forms(
            project.bindings.definitions(name) or project.outside_definitions(name)
        )
        form = found[0].form if len(found) == 1 else None
        return form if form and form.parameters is not None else None

    @cached_property
    def related(self) -> set[str]:
        """The assumed names, and the project's macros that expand to one of them."""
        project = self._project

        def users(name: str) -> Iterator[str]:
            uses = project.macros.occurrences([name], project.code_paths)
            return (macro.name.text for u in uses if u.is_code and (macro := u.enclosing_macro))

        return set(reachable_from(self.names, users))

    def _find_optional(self, source: Source) -> set[str]:
        """Give the assumed names that only some builds of a file define.

        What is assumed of such a name holds only in the builds that define it.
        """
        asked = self._tested_as_defined_in(source)
        # `#ifdef` and `#ifndef` read no value.
        tests = (d for d in source.directives if not d.keyword.endswith("def"))
        # `related` has the assumed names, and the macros that expand to one of them.
        reads = [d for d in tests if not self.related.isdisjoint(source.names_tested_by(d))]
        return {
            n for n in self._possibly_undefined if n in asked or self._may_lack(n, source, reads)
        }

    def _find_tested_as_defined(self, source: Source) -> set[str]:
        """Give the assumed names whose definedness a file, or a macro built on them, tests.

        That shows that some build may lack the name, unless the file gives it a default.
        """
        asked: set[str] = set()
        for directive in source.directives:
            if names := source.names_tested_by(directive) & self.related:
                text = decode(source.data[directive.rest : directive.end])
                asked |= names if directive.keyword.endswith("def") else asked_if_defined(text)
        # Macros built on an assumed name V, such as `#define NEW (defined(V) && V > 3)`.
        for name in self.related - self.names:
            for definition in self._project.bindings.definitions(name):
                asked |= asked_if_defined(" ".join(definition.value or ()))
        asked = {name for name in asked & self.names if not self._gets_a_default(name, source)}
        asked.discard("__cplusplus")  # only the file's language decides
        return asked & self._possibly_undefined

    @cached_property
    def _possibly_undefined(self) -> set[str]:
        """The assumed names that no assumption tests with `defined`, so that a build may lack them.

        `__has_include` and its like are left out, since they are operators and not macros.
        """
        stated = {name for test in self.tests for name in asked_if_defined(test)}
        return {name for name in self.names - stated if not name.startswith("__has_")}

    def _may_lack(self, name: str, source: Source, reads: Sequence[Directive]) -> bool:
        """Whether some build may come to one of the directives `reads` with the macro undefined.

        Those before its definition or after an `#undef` do not count. If none counts, the end of
        the file is judged.
        """
        macro_range = range_of(self._project, name)
        offsets = [d.rest for d in reads if not macro_range.is_unsettled(source, d.rest)]
        return not all(
            macro_range.is_always_defined(source, at) for at in offsets or [len(source.data)]
        )

    def _gets_a_default(self, name: str, source: Source) -> bool:
        """Whether a file sees to it that a name is defined, before any other test of it."""
        # The first test would be the default's own `#ifndef`, so the second is the one to judge.
        tests = [d for d in source.directives if name in source.names_tested_by(d)]
        if name not in source.macro_directives or len(tests) <= 1:
            return False
        return self._project.bindings.is_sure(name, source, tests[1].rest)

    def _find_in_file(self, source: Source) -> Condition:
        """Give the tests of `--assume` as they hold in one file.

        `V >= 3` becomes `V >= 3 || !defined(V)` if some builds of the file lack V. A file that
        allows for MSVC's wrong `__cplusplus` keeps that case too.
        """
        return self._bounds_with_exceptions(
            self.optional_in(source), knows_msvc=self._knows_msvc(source)
        )

    @cached_property
    def anywhere(self) -> Condition:
        """The tests of `--assume`, weakened so that they hold in any file.

        They then also allow that their macros are undefined, and that MSVC gives a wrong
        `__cplusplus`.
        """
        return self._bounds_with_exceptions(self._possibly_undefined, knows_msvc=True)

    def _bounds_with_exceptions(self, optional: set[str], *, knows_msvc: bool) -> Condition:
        """Turn each assumed test into `test || exception || ...`.

        The exceptions are that its `optional` macros are undefined, that a compiler imitates
        another's version, as Clang does GCC's, and, with `knows_msvc`, that MSVC reports C++98 in
        `__cplusplus` and the real standard in `_MSVC_LANG`.
        """

        def alternatives(test: str) -> Iterator[str]:
            names = names_in(test)
            yield f"({test})"
            if lacking := sorted(names & optional):
                yield " && ".join(f"!defined({name})" for name in lacking)
            # `imitated` is the test for an imitating compiler, or "" if the macro has none.
            yield from {version_macros(name).imitated for name in names} - {""}
            if "__cplusplus" in names and knows_msvc and self.msvc_reports_cpp98:
                reports_cpp98, real_standard = msvc().reports, msvc().in_its_place
                yield f"{reports_cpp98} && ({test.replace('__cplusplus', real_standard)})"

        return tuple(Branch(" || ".join(alternatives(test))) for test in self._bounds)

    def _knows_msvc(self, source: Source) -> bool:
        """Whether `__cplusplus` is assumed, and one `#if` has it and `_MSC_VER` or `_MSVC_LANG`."""
        tested = map(source.names_tested_by, source.directives)
        msvc_names = {"_MSC_VER", msvc().in_its_place}
        return "__cplusplus" in self.names and any(
            "__cplusplus" in t and t & msvc_names for t in tested
        )

    @cached_property
    def msvc_reports_cpp98(self) -> bool:
        """Whether no build file has `/Zc:__cplusplus`, without which MSVC claims to be C++98."""
        project = self._project
        with_flag = project.search([msvc().flag], filter(_may_affect_build, project.paths))
        # A C++ file can only mention the flag, as in a comment.
        return all(map(is_cpp_file, with_flag))

    def known_values(self, names: Iterable[str]) -> Condition:
        """Give the bounds that the values of these macros keep, whatever is assumed.

        A part of a version, such as `__GNUC__`, brings those of its other parts along.
        """
        parts = {part for name in names for part in version_macros(name).parts or [name]}
        return tuple(branch for name in sorted(parts) for branch in self._known_values(name))

    def _find_known_values(self, name: str) -> Condition:
        """Give the bounds that a macro's value keeps in every build, if any are known."""
        # Only a toolchain's version macro, such as `__GNUC__`, or the project's own has bounds.
        is_known = version_macros(name).parts or self._project.bindings.is_macro(name)
        return range_of(self._project, name).known_values if is_known else ()

    def expanded(self, test: str, source: Source, offset: int, variant: Variant) -> str:
        """Give a test with the macros expanded in each term that depends on an assumed name.

        The assumed names themselves, and each `defined(X)`, stay as they are.
        """
        data, tree = encode(test), expression_of(test)
        if not tree or self.related.isdisjoint(words_of(test)):
            return test
        pieces, position = [], 0
        for term in tree.terms():
            text = decode(data[term.start : term.end])
            has_unassumed_names = bool(term.names - self.names)
            if has_unassumed_names and not self.related.isdisjoint(words_of(text)):
                look_up = cache(lambda name: self._form_to_expand(name, source, offset, variant))
                with suppress(ExpansionPastLimit):
                    # The answer None makes the expander keep `defined(X)` as it is.
                    tokens = Expander(look_up, is_defined=lambda _: None).expand(lexemes_of(text))
                    pieces += [decode(data[position : term.start]), on_one_line(tokens)]
                    position = term.end
        return " ".join([*pieces, decode(data[position:])])

    def _form_to_expand(
        self, name: str, source: Source, offset: int, variant: Variant
    ) -> MacroForm | None:
        """Give the form that a name in a condition expands by, or None to leave the name as it is.

        An assumed name stays, and so does one that a build may lack or set for itself.
        """
        bindings = self._project.bindings
        if name in self.names:
            return None
        if not (found := bindings.at(name, source, offset)):
            # A name that the project never defines may be a macro of an outside header.
            return None if bindings.is_macro(name) else self._form_if_definitions_agree(name)
        chosen = variant.choose(name, distinct_forms(found))
        form = chosen.form if chosen else None
        # A build can override a constant's default with -D, and it fills in a template's line,
        # which therefore has no form.
        if not form or any(not d.form or (d.is_default and not form.parameters) for d in found):
            return None
        # If the macro's file asks `defined(V)` of an assumed V, some builds may lack V. The macro
        # then stays, unless `source` allows for those builds too.
        if chosen and not self._tested_as_defined_in(chosen.source) <= self.optional_in(source):
            return None
        # A function-like macro must be defined here, or its call would not compile in an `#if`.
        is_sure = form.parameters is not None or bindings.is_sure(name, source, offset)
        # In a file that nothing includes, a macro that another file always defines is presumed.
        return form if is_sure or bindings.is_presumed(name, source, offset) else None

    def unknown_calls(self, test: str, source: Source, offset: int) -> list[str]:
        """Name the undefined macros whose results a test compares with an assumed name.

        With V assumed, that is `VERSION` in `V > VERSION(2, 1)`.
        """
        tree = expression_of(self.expanded(test, source, offset, Variant({})))
        terms = [list(term.nodes()) for term in tree.terms()] if tree else []
        return [
            call.text
            for parts in terms
            if any(part.operator == "name" and part.text in self.names for part in parts)
            for call in parts
            if call.operator == "call" and not self._project.bindings.is_macro(call.text)
        ]

    def may_expand(self, name: str) -> bool:
        """Whether a name is one of the project's macros, and not itself an assumed name."""
        return name not in self.names and self._project.bindings.is_macro(name)

    def bear_on_any(self, words: Collection[str]) -> bool:
        """Whether any of the words is an assumed name, or a macro that expands to one."""
        return not self.related.isdisjoint(words)


def _may_affect_build(path: str) -> bool:
    """Whether a file may give the compiler a flag, as any but documentation may."""
    return not path.endswith((".md", ".rst"))
