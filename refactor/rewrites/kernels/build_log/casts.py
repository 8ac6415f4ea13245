"""Turns a compiler's errors at generic casts into pairs of types for the cast-functor rule."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from refactor.codes import Code
from refactor.model.conversions import (
    class_words,
    converts_to,
    holds_every,
    is_arithmetic,
    made_from,
)
from refactor.model.project import Project
from refactor.model.system_types import system_header_of
from refactor.model.translation_unit import TranslationUnit
from refactor.model.types import Types, class_definitions, qualified_names
from refactor.plan import Finding, Lines, Place, Severity
from refactor.rewrites.kernels.casts.changes import find_changes, nearest_first
from refactor.rewrites.kernels.casts.coverage import specializations_of
from refactor.rewrites.kernels.casts.functors import Functor, functors_in
from refactor.rewrites.kernels.casts.options import CastFunctor, TypePair
from refactor.rewrites.kernels.casts.routing import generic_casts
from refactor.rewrites.left import Left
from refactor.syntax.cpp.outline import Item, Namespace, outline
from refactor.syntax.cpp.signatures import Words, read_signature
from refactor.syntax.cpp.tree import Tree
from refactor.syntax.logs.compiler import CompileError
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.tokens import spell, words_of
from refactor.syntax.source import Source

_NO_CAST = "it is no cast in a generic functor or function"
_BY_HAND = "Mend it by hand."


class _Failure(NamedTuple):
    functor: Functor
    pair: TypePair
    path: str  # of the cast, which may be a bare one


class CastMender:
    def __init__(self, project: Project) -> None:
        self._project = project
        # A log's lines are those of the files as they stood before any rule.
        self._original = cache(lambda path: Source(path, project.texts.read(path)))
        self._functors = cache(lambda source: list(functors_in(source, with_functions=True)))

    def mend(self, errors: Sequence[CompileError]) -> tuple[list[Finding], list[Finding]]:
        """Give the changes, and a warning for each error that is left."""
        conversions: dict[TypePair, str] = {}
        failures: dict[int, _Failure] = {}
        left: dict[int, Left] = {}
        for number, error in enumerate(errors):
            try:
                failure = self._failure(error)
                if not self._is_mended(failure):
                    conversions[failure.pair] = self._step_between(failure)
                    failures[number] = failure
            except Left as reason:
                left[number] = reason
        findings = self._changes(conversions, list(failures.values()))
        changed = {f.place.path for f in findings if f.severity is Severity.CHANGE and f.place}
        for number, failure in failures.items():
            if failure.functor.source.path not in changed and failure.path not in changed:
                name = failure.functor.name
                left[number] = Left(f"{name} cannot be specialized, or already is", _BY_HAND)
        return findings, [self._warning(errors[number], left[number]) for number in sorted(left)]

    def _warning(self, error: CompileError, reason: Left) -> Finding:
        path = self._path_of(error)
        reason.places = (Place.of_line(path, error.line),) if path else ()
        where = "" if path else f" at {error.path}:{error.line}"
        return reason.warning(f'the error "{error.message}"{where}', Code.NOT_MENDED)

    def _changes(self, conversions: dict[TypePair, str], failures: list[_Failure]) -> list[Finding]:
        only = defaultdict(set)
        for failure in failures:
            only[failure.functor.name].add(failure.pair)
        rule = CastFunctor(conversions, (), {}, has_functions=True, only=only)
        homes = sorted({failure.functor.source.path for failure in failures})
        others = sorted({failure.path for failure in failures}.difference(homes))
        return list(find_changes(self._project, rule, homes, others))

    def _path_of(self, error: CompileError) -> str | None:
        """The log may be from another machine, so take the file whose path ends most alike."""
        steps = posixpath.normpath(error.path).split("/")[::-1]

        def shared(path: str) -> int:
            pairs = zip(steps, reversed(path.split("/")), strict=False)
            return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

        paths = self._project.by_file_name.get(steps[0], ())
        fitting = (p for p in paths if shared(p) >= min(p.count("/") + 1, _named_steps(steps)))
        return max(fitting, key=shared, default=None)

    def _failure(self, error: CompileError) -> _Failure:
        if not (path := self._path_of(error)):
            raise Left("it is in a file outside the project", "Follow its notes to your code.")
        source = self._original(path)
        starts = Lines(source.data, at_lone_cr=True).starts[error.line - 1 : error.line + 1]
        line = range(*[*starts, len(source.data)][:2]) if starts else range(0)
        items = (i for i in outline(source) if i.start < line.stop and line.start < i.end)
        for item in items:
            if (signature := read_signature(item.tokens)) and (
                cast := self._cast_in(source, item, line)
            ):
                functor, *parameters = cast
                names = [p.name for header in signature.headers[-1:] for p in header]
                given = error.arguments_of(signature.names[-1], names) or {}
                if not all(name in given for name in parameters):
                    raise Left("the log lacks its instantiation notes", "Save the whole log.")
                is_own = functor.item == item
                if is_own and any({"const", "&"}.intersection(given[n]) for n in parameters):
                    raise Left("its functor is given a const type or a reference", _BY_HAND)
                qualified = (self._qualified(given[name], item.namespace) for name in parameters)
                one, other = (self._type_name(words, path) for words in qualified)
                return _Failure(functor, (one, other), path)
        raise Left(_NO_CAST, _BY_HAND)

    def _cast_in(self, source: Source, item: Item, line: range) -> tuple[Functor, str, str] | None:
        """Give the functor that serves a line's cast, and the cast's two template parameters."""
        if own := next((f for f in self._functors(source) if f.item == item), None):
            return own, own.input_type, own.output_type
        casts = generic_casts(Tree.in_file(source.data, item), item)
        if cast := next((c for c in casts if c.start < line.stop and line.start < c.end), None):
            if not (functors := self._functors_near(source)):
                advice = "Write a functor that only casts beside it, and run this again."
                raise Left("the cast is bare, and there is no functor to send it through", advice)
            return functors[0], cast.source_type, cast.target_type
        words = [token.text for token in item.tokens if token.start in line]
        for functor in self._functors_near(source) if "static_cast" in item.words else ():
            if functor.selector_name in words:  # an earlier run has routed it
                first, _, second = words[words.index(functor.selector_name) + 2 :][:3]
                return functor, *functor.in_order(first, second)
        return None

    def _functors_near(self, source: Source) -> list[Functor]:
        unit = TranslationUnit(self._project, source.path)
        seen = (self._original(s.path) for s in unit.sources if b"operator" in s.data)
        functors = [
            functor for other in seen for functor in self._functors(other) if functor.is_callable
        ]
        return [f for f in functors if f.source == source] or nearest_first(functors, unit)

    def _qualified(self, spelled: Words, namespace: Namespace) -> Words:
        """GCC leaves out the namespace of the function that it speaks of."""
        result: list[str] = []
        for index, word in enumerate(spelled):
            if word.isidentifier() and spelled[index - 1 : index] != ("::",):
                name = qualified_names(spelled[index:])[:1] if word not in KEYWORDS else []
                scopes = (namespace[:length] for length in range(len(namespace), 0, -1) if name)
                found = (
                    s for s in scopes if class_definitions(self._project, "::".join([*s, *name]))
                )
                result += (own for part in next(found, ()) for own in (part, "::"))
            result.append(word)
        return tuple(result)

    def _type_name(self, words: Words, path: str) -> str:
        """nvcc names a type by its alias."""
        plain = [word for word in words if word not in ("const", "&")]
        found = class_definitions(self._project, spell(plain))
        unit = TranslationUnit(self._project, found[0].source.path if found else path)
        canonical = Types(unit, {}).canonical(plain, (), len(unit.source.data))
        is_found = canonical[0].startswith("::")
        if not is_found and (target := next((f.target for f in found if f.target), None)):
            return self._type_name(target, path)  # its own header does not show the class
        name = spell((word.removeprefix("::") for word in canonical) if is_found else plain)
        name = name.replace("long int", "long").replace("short int", "short")
        if not (
            class_definitions(self._project, name) or is_arithmetic(name) or system_header_of(name)
        ):
            raise Left(f"the project does not declare {name}", "Specialize the functor by hand.")
        return name

    def _is_mended(self, failure: _Failure) -> bool:
        """Whether a rule of the project's has specialized the functor for this pair."""
        project, path = self._project, failure.functor.source.path
        types = Types(TranslationUnit(project, path), {})
        words = words_of(",".join(failure.functor.in_order(*failure.pair)))
        arguments = types.canonical(words, (), len(project.read(path)))
        current = (
            f for f in self._functors(project.source(path)) if f.name == failure.functor.name
        )
        return any(
            found.covers(arguments) and project.is_new(found.path, found.end - 1, found.end)
            for functor in current
            for found in specializations_of(functor, project, {})
        )

    def _step_between(self, failure: _Failure) -> str:
        """Pick the type to convert through. May raise Left."""
        project, (source, target) = self._project, failure.pair
        if not (offered := converts_to(project, source)):
            raise Left(
                f"{source} converts to no arithmetic type", "Specialize the functor by hand."
            )
        if element := self._element_of(target):
            via, accepted = element, made_from(project, element)
            is_open = False
        else:
            via, accepted = offered[0], made_from(project, target)
            is_open = len(offered) > 1
        is_exact = not accepted or any(holds_every(a, o) for a in accepted for o in offered)
        is_exact = is_exact and not self._element_of(source)  # it would lose its second part
        if is_exact and not is_open:
            return via
        trouble = f"may go through {' or '.join(offered)}" if is_open else "would narrow"
        functions = "" if failure.functor.is_usual else ", functions = true"
        advice = (
            f'To choose, write a rule: [rules.casts] with kind = "cast-functor", '
            f'from = ["{source}"], to = {{ "{target}" = "{via}" }}{functions}'
        )
        raise Left(f"the cast from {source} to {target} {trouble}", advice)

    def _element_of(self, target: str) -> str | None:
        name, _, argument = target.removesuffix(">").partition("<")
        members = {word.strip("_") for word in class_words(self._project, target)}
        is_complex = "complex" in target.lower() or any(
            p <= members for p in ({"real", "imag"}, {"re", "im"})
        )
        elements = [argument] if argument else made_from(self._project, name)[:1]
        is_usable = is_complex and elements and made_from(self._project, elements[0])
        return elements[0] if is_usable else None


def _named_steps(steps: Sequence[str]) -> int:
    return sum(step not in ("..", "") for step in steps)
