"""Takes each failed conversion of a log to the functor that lacks it, or to where it stands."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from refactor.codes import FindingCode
from refactor.model.conversions import (
    is_arithmetic,
)
from refactor.model.project import Project
from refactor.model.system_types import system_header_of
from refactor.model.translation_unit import TranslationUnit
from refactor.model.types import DataModel, Types, class_definitions, qualified_names
from refactor.plan import Finding, Lines, Place, Severity
from refactor.rewrites.kernels.casts.changes import find_changes, nearest_first
from refactor.rewrites.kernels.casts.conversions.options import NumberType
from refactor.rewrites.kernels.casts.conversions.routes import OpenChoice, Routes
from refactor.rewrites.kernels.casts.conversions.table import ConversionTable
from refactor.rewrites.kernels.casts.coverage import specializations_of
from refactor.rewrites.kernels.casts.functors import Functor, functors_in
from refactor.rewrites.kernels.casts.generic_casts import generic_casts
from refactor.rewrites.kernels.casts.in_place import InPlace
from refactor.rewrites.kernels.casts.options import CastFunctor, TypePair
from refactor.rewrites.kernels.casts.sites import site_of
from refactor.rewrites.left import Left
from refactor.syntax.cpp.outline import Item, Namespace, outline
from refactor.syntax.cpp.signatures import Signature, Words, read_signature, words
from refactor.syntax.cpp.tree import Tree
from refactor.syntax.logs.compiler import CompileError
from refactor.syntax.logs.conversions import FailedConversion, failed_conversion
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.tokens import spell, split_list, words_of
from refactor.syntax.source import Source

_NO_CAST = "it is about no conversion"
_BY_HAND = "Mend it by hand."


class _Failure(NamedTuple):
    """A pair of types that a functor must be specialized for."""

    functor: Functor
    pair: TypePair
    path: str  # of the cast, which may be a bare one


class CastMender:
    """Mends the failed conversions of one build log."""

    def __init__(self, project: Project, added_types: Sequence[NumberType]) -> None:
        """Set up the two ways to mend a conversion: in a functor, or in place at its own line.

        `added_types` are the project's own number types, beside the built-in ones.
        """
        self._project, self._added_types = project, tuple(added_types)
        self._routes = Routes(project, ConversionTable(added_types))
        self._in_place = InPlace(project, self._routes)
        # A log's lines are those of the files as they stood before any rule.
        self._unedited_source = cache(lambda path: Source(path, project.texts.read(path)))
        self._functors = cache(lambda source: list(functors_in(source, with_functions=True)))

    def mend(self, errors: Sequence[CompileError]) -> tuple[list[Finding], dict[int, Finding]]:
        """Give the changes, and a warning for each error that is left, by its number."""
        intermediate_types: dict[TypePair, str] = {}
        failures: dict[int, _Failure] = {}
        left: dict[int, Left] = {}
        for number, error in enumerate(errors):
            try:
                # This may also mend the error at its own line, and `_in_place` keeps those edits.
                failure = self._functor_and_missing_pair(error)
                if failure and not self._is_mended(failure):
                    intermediate_types[failure.pair] = self._type_to_convert_through(
                        failure.pair, failure.functor
                    )
                    failures[number] = failure
            except Left as reason:
                left[number] = reason
        findings = self._specialize_failed_functors(intermediate_types, list(failures.values()))
        changed = {f.place.path for f in findings if f.severity is Severity.CHANGE and f.place}
        for number, failure in failures.items():
            if failure.functor.source.path not in changed and failure.path not in changed:
                name = failure.functor.name
                left[number] = Left(f"{name} cannot be specialized, or already is", _BY_HAND)
        findings = _without_repeated_edits([*findings, *self._in_place.findings()])
        return findings, {n: self._warn_of_unmended_error(errors[n], left[n]) for n in sorted(left)}

    def _warn_of_unmended_error(self, error: CompileError, reason: Left) -> Finding:
        """Make the warning for a compile error that is left, at its line in the project."""
        path = self._path_of(error)
        reason.places = (Place.of_line(path, error.line),) if path else ()
        where = "" if path else f" at {error.path}:{error.line}"
        return reason.warning(f'the error "{error.message}"{where}', FindingCode.NOT_MENDED)

    def _specialize_failed_functors(
        self, intermediate_types: dict[TypePair, str], failures: list[_Failure]
    ) -> list[Finding]:
        """Specialize the functors that failed, for just the pairs of types that they failed on."""
        only = defaultdict(set)
        for failure in failures:
            only[failure.functor.name].add(failure.pair)
        rule = CastFunctor(
            intermediate_types,
            route_paths=(),
            aliases={},
            has_functions=True,  # a function template that only casts is a functor too
            only=only,
            added_types=self._added_types,
        )
        # The functors' files get the specializations. In those and in the other files with a
        # failure, casts are made to call the functor.
        homes = sorted({failure.functor.source.path for failure in failures})
        others = sorted({failure.path for failure in failures}.difference(homes))
        return list(find_changes(self._project, rule, candidates=homes, routed_paths=others))

    def _path_of(self, error: CompileError) -> str | None:
        """Find the project's file that an error is in, or give None.

        The log may be from another machine, so take the file whose path ends most alike. The
        shorter of the two paths must match in full.
        """
        components = posixpath.normpath(error.path).split("/")[::-1]

        def shared(path: str) -> int:
            pairs = zip(components, reversed(path.split("/")), strict=False)
            return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

        paths = self._project.by_file_name.get(components[0], ())
        # In the log's path, a leading `/` and each `..` are not counted, as they match nothing.
        fitting = (
            p
            for p in paths
            if shared(p) >= min(p.count("/") + 1, _count_named_components(components))
        )
        return max(fitting, key=shared, default=None)

    def _functor_and_missing_pair(self, error: CompileError) -> _Failure | None:
        """Give the cast functor that an error is about, and the pair of types that it lacks.

        Give None if the error was mended here with no need to specialize a functor. May raise Left.
        """
        conversion = failed_conversion(error)
        # Verification numbers a new line 0. This one is in the `convert_to` of an earlier try.
        if not error.line and conversion:
            self._in_place.add_to_new_converter(
                self._types_of_conversion(conversion, namespace=(), path=error.path)
            )
            return None
        if not (path := self._path_of(error)):
            raise Left("it is in a file outside the project", "Follow its notes to your code.")
        source = self._unedited_source(path)
        line = _line_of(source, error.line)
        for item in (i for i in outline(source) if i.start < line.stop and line.start < i.end):
            signature = read_signature(item.tokens)
            if signature and (cast := self._cast_in(source, item, line)):
                return self._failure_from_notes(error, item, signature, cast, path)
        if not conversion:
            raise Left(_NO_CAST, _BY_HAND)
        return self._mend_in_place(conversion, path, error.line)

    def _failure_from_notes(
        self,
        error: CompileError,
        item: Item,
        signature: Signature,
        cast: tuple[Functor, str, str],
        path: str,
    ) -> _Failure:
        """Read the two types of a failed cast from the compiler's `with T = ...` notes.

        `cast` is the functor and the cast's source and target as the code spells them. May raise
        Left.
        """
        functor, *types = cast
        names = [p.name for header in signature.headers[-1:] for p in header]
        given = error.arguments_of(signature.names[-1], names) or {}
        # Within the functor itself, a type may be a fixed one and no template parameter.
        parameters = [name for name in types if name in names or functor.item != item]
        if not all(name in given for name in parameters):
            raise Left("the log lacks its instantiation notes", "Save the whole log.")
        if functor.item == item and any({"const", "&"} & set(given[n]) for n in parameters):
            raise Left("its functor is given a const type or a reference", _BY_HAND)
        spelled = (given[name] if name in parameters else tuple(words_of(name)) for name in types)
        one, other = (
            self._type_name(self._with_namespaces(w, item.namespace), path) for w in spelled
        )
        return _Failure(functor, (one, other), path)

    def _mend_in_place(self, conversion: FailedConversion, path: str, line: int) -> _Failure | None:
        """Mend a conversion at its own line, in the first item there that allows it.

        Give a failure if a functor must now be specialized, and otherwise None. May raise Left.
        """
        source, start = (
            self._project.source(path),
            _line_of(self._unedited_source(path), line).start,
        )
        # The log's line is one of the original file, which an earlier rule may have edited.
        start = self._project.current_offset(path, start)
        span = range(start, source.next_line(start))
        items = [i for i in outline(source) if i.start < span.stop and span.start < i.end]
        if not items:
            raise Left(_NO_CAST, _BY_HAND)
        pair = self._types_of_conversion(conversion, items[0].namespace, path)
        for item in items:
            try:
                site = site_of(source, item, span, conversion, self._routes.table)
            except Left:
                if item is items[-1]:
                    raise
            else:
                functor = self._in_place.mend(site, pair)
                # `mend` gives a functor only if the new code calls one that must be specialized.
                return functor and _Failure(functor, pair, functor.source.path)
        return None

    def _types_of_conversion(
        self, conversion: FailedConversion, namespace: Namespace, path: str
    ) -> TypePair:
        """Give the two types of a failed conversion, fully qualified, as the project names them."""
        spelled = map(self._routes.table.plain_name, (conversion.source, conversion.target))
        qualified = (self._with_namespaces(tuple(words_of(name)), namespace) for name in spelled)
        source, target = (self._type_name(words, path) for words in qualified)
        return source, target

    def _cast_in(self, source: Source, item: Item, line: range) -> tuple[Functor, str, str] | None:
        """Give the functor that serves a line's cast, and the cast's source and target types.

        The line is inside the functor, or casts between template parameters, or already calls the
        functor through its selector: the wrapper `SelectiveCast<A, B>` that an earlier run wrote
        for a functor `Cast`. Otherwise give None.
        """
        if enclosing := next((f for f in self._functors(source) if f.item == item), None):
            return enclosing, enclosing.input_type, enclosing.output_type
        casts = generic_casts(self._project, Tree.in_file(source.data, item), item)
        if cast := next((c for c in casts if c.start < line.stop and line.start < c.end), None):
            functors = self._functors_near(source)
            return (functors[0], cast.source_type, cast.target_type) if functors else None
        on_line = [index for index, token in enumerate(item.tokens) if token.start in line]
        # An earlier run keeps the cast around the call: `static_cast<B>(SelectiveCast<A, B>()(x))`.
        if "static_cast" in item.words:
            for functor in self._functors_near(source):
                names = [n for n in on_line if item.tokens[n].text == functor.selector_name]
                # A formatter may have wrapped the `<A, B>` onto the next line.
                arguments, _ = (names and split_list(item.tokens, names[0] + 1)) or ([], 0)
                if len(arguments) == 2:
                    first, second = (spell(words(argument)) for argument in arguments)
                    # `in_order` swaps the two or keeps them, so it also undoes its own work.
                    source_type, target_type = functor.in_order(first, second)
                    return functor, source_type, target_type
        return None

    def _functors_near(self, source: Source) -> list[Functor]:
        """List the functors of two type parameters in a file, or else in what it includes."""
        unit = TranslationUnit(self._project, source.path)
        seen = (self._unedited_source(s.path) for s in unit.sources if b"operator" in s.data)
        functors = [
            functor
            for other in seen
            for functor in self._functors(other)
            if functor.has_call_operator and len(functor.parameters) > 1
        ]
        return [f for f in functors if f.source == source] or nearest_first(functors, unit)

    def _with_namespaces(self, spelled: Words, namespace: Namespace) -> Words:
        """Qualify each class in a type: with `namespace` a::b, `C` becomes `a::b::C` or `a::C`.

        GCC's messages leave out `namespace`, which is that of the function with the error.
        """
        result: list[str] = []
        for index, word in enumerate(spelled):
            if word.isidentifier() and spelled[index - 1 : index] != ("::",):
                name = qualified_names(spelled[index:])[:1] if word not in KEYWORDS else []
                scopes = (namespace[:length] for length in range(len(namespace), 0, -1) if name)
                found = (
                    s for s in scopes if class_definitions(self._project, "::".join([*s, *name]))
                )
                result += (piece for part in next(found, ()) for piece in (part, "::"))
            result.append(word)
        return tuple(result)

    def _type_name(self, words: Words, path: str) -> str:
        """Give the plain name of a type in a log, with the project's aliases resolved.

        nvcc names a type by its alias. Raise Left if the type is not known.
        """
        table = self._routes.table
        if table.knows(name := table.plain_name(spell(words))):
            return name
        plain = [word for word in words if word not in ("const", "&")]
        found = class_definitions(self._project, spell(plain))
        unit = TranslationUnit(self._project, found[0].source.path if found else path)
        types = Types(unit, aliases={}, model=DataModel.LINUX_64)
        canonical = types.canonical(plain, namespace=(), offset=len(unit.source.data))
        is_found = canonical[0].startswith("::")  # it is a class that the unit declares
        if not is_found and (target := next((f.target for f in found if f.target), None)):
            return self._type_name(target, path)  # the alias's header does not see the class
        name = spell((word.removeprefix("::") for word in canonical) if is_found else plain)
        name = table.plain_name(name)
        if not (
            table.knows(name)
            or class_definitions(self._project, name)
            or is_arithmetic(name)
            or system_header_of(name)
        ):
            raise Left(f"the project does not declare {name}", "Specialize the functor by hand.")
        return name

    def _is_mended(self, failure: _Failure) -> bool:
        """Whether an earlier rule of this run has specialized the functor for this pair."""
        project, path = self._project, failure.functor.source.path
        types = Types(TranslationUnit(project, path), aliases={})
        words = words_of(",".join(failure.functor.in_order(*failure.pair)))
        arguments = types.canonical(words, namespace=(), offset=len(project.read(path)))
        current = (
            f for f in self._functors(project.source(path)) if f.name == failure.functor.name
        )
        # A specialization counts as new if this run wrote its last byte.
        return any(
            found.covers(arguments) and project.is_new(found.path, found.end - 1, found.end)
            for functor in current
            for found in specializations_of(functor, project, aliases={})
        )

    def _type_to_convert_through(self, pair: TypePair, functor: Functor) -> str:
        """Pick the type to convert through, or `BY_THE_TABLE` if the table has a way.

        Raise Left if none will do. If several do, or the value may narrow, a person must choose.
        """
        try:
            return self._routes.intermediate_type(*pair)
        except OpenChoice as choice:
            # Without `functions = true`, a rule finds only plain classes with an `operator()`.
            functions = "" if functor.is_usual else ", functions = true"
            choice.advice = (
                f'To choose, write a rule: [rules.casts] with kind = "cast-functor", '
                f'from = ["{pair[0]}"], to = {{ "{pair[1]}" = "{choice.likeliest}" }}{functions}'
            )
            raise


def _line_of(source: Source, number: int) -> range:
    """Give the offsets of a line by its number from 1, or an empty range past the file's end."""
    starts = Lines(source.data, at_lone_cr=True).starts[number - 1 : number + 1]
    if not starts:
        # It starts at the file's end but stops at 0, so that no test for overlap accepts it.
        return range(len(source.data), 0)
    return range(starts[0], starts[1] if len(starts) > 1 else len(source.data))


def _without_repeated_edits(findings: Sequence[Finding]) -> list[Finding]:
    """Keep one of the findings that have the same edits.

    A specialization and a cast in one file may ask for the same include.
    """
    # A finding with no edits, such as a warning, is its own key, so that different ones all stay.
    return list({finding.edits or finding: finding for finding in findings}.values())


def _count_named_components(components: Sequence[str]) -> int:
    """Count the components of a path that name a file or a folder."""
    return sum(component not in ("..", "") for component in components)
