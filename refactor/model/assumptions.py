"""Conditions that hold in every supported build, as each file of a project must take them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import pairwise

from refactor.model.expansions import Variant, distinct
from refactor.model.includes import walk
from refactor.model.project import Project
from refactor.model.system_macros import is_reserved
from refactor.syntax.cpp.outline import outline
from refactor.syntax.preprocessor.conditions import Branch, Condition, tested_names
from refactor.syntax.preprocessor.expansion import Expander, ExpansionPastLimit
from refactor.syntax.preprocessor.expressions import evaluate, expression_of
from refactor.syntax.preprocessor.lexemes import MacroForm, lexemes_of, on_one_line
from refactor.syntax.preprocessor.tokens import decode, encode, words_of
from refactor.syntax.source import Source

_ONLY_IN_CPP = ("template", "class", "namespace", "using")


def separate_tests(conditions: Sequence[str]) -> list[str]:
    """Part `A && B`, since a build may lack the names of one and have those of the other."""
    trees = ((encode(text), expression_of(text)) for text in conditions)
    parts = ((data, term) for data, tree in trees if tree for term in tree.terms(("&&", "()")))
    return [decode(data[term.start : term.end]) for data, term in parts]


def names_in(test: str) -> set[str]:
    return tree.names if (tree := expression_of(test)) else set()


def asked_if_defined(text: str) -> set[str]:
    words = [word for word in words_of(text) if word != "("]
    return {name for word, name in pairwise(words) if word == "defined"}


class Assumptions:
    def __init__(self, project: Project, conditions: Sequence[str]) -> None:
        self._project = project
        self.tests = separate_tests(conditions)
        self._bounds = [self._with_numbers(test) for test in self.tests]
        self.names = {name for test in self._bounds for name in names_in(test)}
        self.in_file = cache(self._find_in_file)
        self.optional_in = cache(self._find_optional)

    def _with_numbers(self, test: str) -> str:
        """Work out each call that packs a version into a number, such as `VERSION(2, 19, 0)`."""
        data, tree = encode(test), expression_of(test)
        calls = [part for part in tree.parts() if part.operator == "call"] if tree else []
        for call in reversed(calls):
            with suppress(ExpansionPastLimit):
                tokens = lexemes_of(decode(data[call.start : call.end]))
                expanded = expression_of(on_one_line(Expander(self._only_form).expand(tokens)))
                if expanded and (value := evaluate(expanded)):
                    data = b"%s%d%s" % (data[: call.start], value.number, data[call.end :])
        return decode(data)

    def _only_form(self, name: str) -> MacroForm | None:
        """Give a function-like macro whose definitions agree, here or in the outside headers."""
        project = self._project
        found = distinct(project.bindings.definitions(name) or project.outside_definitions(name))
        form = found[0].form if len(found) == 1 else None
        return form if form and form.parameters is not None else None

    @cached_property
    def related(self) -> set[str]:
        """The names, and the project's macros that expand to them."""
        project = self._project

        def users(name: str) -> Iterator[str]:
            uses = project.macros.occurrences([name], project.code_paths)
            return (macro.name.text for u in uses if u.is_code and (macro := u.enclosing_macro))

        return set(walk(self.names, users))

    def _find_optional(self, source: Source) -> set[str]:
        """Name those that only some builds of a file have. Their bound holds where they do."""
        asked: set[str] = set()
        for directive in source.directives:
            if names := source.names_tested_by(directive) & self.related:
                text = decode(source.data[directive.rest : directive.end])
                is_asked = directive.keyword.endswith("def")
                asked |= names if is_asked else asked_if_defined(text)
        for name in self.related - self.names:
            for definition in self._project.bindings.definitions(name):
                asked |= asked_if_defined(" ".join(definition.value or ()))
        asked = {name for name in asked & self.names if not self._gets_a_default(name, source)}
        stated = {name for test in self.tests for name in asked_if_defined(test)}
        asked.discard("__cplusplus")  # only the file's language decides
        return {n for n in self.names - stated if n in asked or self._is_compilers(n, source)}

    def _gets_a_default(self, name: str, source: Source) -> bool:
        """Whether a file sees to it that a name is defined, before any other test of it."""
        tests = [d for d in source.directives if name in source.names_tested_by(d)]
        if name not in source.macro_directives or not tests[1:]:
            return False
        return self._project.bindings.is_sure(name, source, tests[1].start)

    def _is_compilers(self, name: str, source: Source) -> bool:
        if name == "__cplusplus":
            return not (self._project.is_only_cpp(source.path) or _has_only_cpp(source))
        is_operator = name.startswith("__has_")
        return is_reserved(name) and not is_operator and not self._project.bindings.is_macro(name)

    def _find_in_file(self, source: Source) -> Condition:
        def weakened(test: str) -> str:
            optional = sorted(names_in(test) & self.optional_in(source))
            absent = " && ".join(f"!defined({name})" for name in optional)
            return f"({test}) || {absent}" if optional else test

        return tuple(Branch(weakened(test)) for test in self._bounds)

    def expanded(self, test: str, source: Source, offset: int, variant: Variant) -> str:
        """Expand the macros in the terms that have to do with the assumptions."""
        data, tree = encode(test), expression_of(test)
        if not tree or self.related.isdisjoint(words_of(test)):
            return test
        pieces, position = [], 0
        for term in tree.terms():
            text = decode(data[term.start : term.end])
            if term.names - self.names and not self.related.isdisjoint(words_of(text)):
                look_up = cache(lambda name: self._form(name, source, offset, variant))
                with suppress(ExpansionPastLimit):
                    tokens = Expander(look_up, is_defined=lambda _: None).expand(lexemes_of(text))
                    pieces += [decode(data[position : term.start]), on_one_line(tokens)]
                    position = term.end
        return " ".join([*pieces, decode(data[position:])])

    def _form(self, name: str, source: Source, offset: int, variant: Variant) -> MacroForm | None:
        """A name that a build may lack, or set for itself, stays unknown."""
        bindings = self._project.bindings
        if name in self.names:
            return None
        if not (found := bindings.at(name, source, offset)):
            return None if bindings.is_macro(name) else self._only_form(name)
        chosen = variant.choose(name, distinct(found))
        form = chosen.form if chosen else None
        if not form or any(not d.form or (d.is_default and not form.parameters) for d in found):
            return None
        # Its own file may know that some builds lack what it tests.
        if chosen and not self.optional_in(chosen.source) <= self.optional_in(source):
            return None
        is_sure = form.parameters is not None or bindings.is_sure(name, source, offset)
        return form if is_sure or bindings.is_presumed(name, source, offset) else None

    def unknown_calls(self, test: str, source: Source, offset: int) -> list[str]:
        """Name the macros with no definition whose results a test compares with a bounded name."""
        tree = expression_of(self.expanded(test, source, offset, Variant({})))
        terms = [list(term.parts()) for term in tree.terms()] if tree else []
        return [
            call.text
            for parts in terms
            if any(part.operator == "name" and part.text in self.names for part in parts)
            for call in parts
            if call.operator == "call" and not self._project.bindings.is_macro(call.text)
        ]

    def concern(self, words: Collection[str]) -> bool:
        return not self.related.isdisjoint(words)


def _has_only_cpp(source: Source) -> bool:
    return not source.path.endswith(".c") and any(
        (item.namespace or item.tokens[0].text in _ONLY_IN_CPP)
        and "__cplusplus" not in tested_names(source.condition_at(item.start))
        for item in outline(source)
    )
