"""Picks the declarations that a symbol stands for, or says why there is none to mark."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

from refactor.model.namespaces import Namespaces
from refactor.model.project import Project
from refactor.model.translation_unit import TranslationUnit
from refactor.model.type_trees import Fit
from refactor.model.types import DataModel, Types
from refactor.plan import Place
from refactor.rewrites.kernels.exports.declarations import DeclaredSymbol, DeclaredSymbols
from refactor.rewrites.kernels.exports.marks import Marks
from refactor.rewrites.kernels.exports.overloads import fit
from refactor.rewrites.left import Left
from refactor.syntax.cpp.signatures import Words
from refactor.syntax.languages import is_header
from refactor.syntax.logs.symbols import Symbol
from refactor.syntax.preprocessor.logic import possible
from refactor.syntax.preprocessor.tokens import encode

DEVICE_LINK = "Compile with -rdc=true, and link with nvcc or add its -dlink step."
_LINK_IT = "Check that it is defined or instantiated, and that its library is linked."


class Chooser:
    """Chooses the declarations to export for the symbols of one log."""

    def __init__(self, project: Project, marks: Marks, symbols: Iterable[Symbol]) -> None:
        """Find the files that may declare the symbols, a C name also without a leading `_`."""
        spellings = (other for symbol in symbols for other in _with_and_without_underscore(symbol))
        self.namespaces = Namespaces(project)
        self._declarations = DeclaredSymbols(project, spellings, self.namespaces)
        self._project = project
        self._marks = marks
        self.unit = cache(partial(TranslationUnit, project))
        # Resolves type names in a file's unit, with one platform's sizes of integers (`model`).
        self._types = cache(lambda path, model: Types(self.unit(path), aliases={}, model=model))
        self._is_class = cache(self._declares_class)

    def _declares_class(self, name: str) -> bool:
        """Whether the project declares a class or an enum of this name, and no alias.

        Such a name is surely no other type in disguise, which rules overloads out.
        """
        project, word = self._project, re.escape(encode(name))
        naming = list(project.search([name], project.cpp_paths)) if name else []
        # A quick search first, for what can follow the name in either case. The `f` starts `final`.
        paths = list(project.grep(re.compile(rb"%s\s*[:{;f=](?!:)" % word).search, naming))
        # The capitals are a macro, as in `class API Name`.
        head = rb"\b(?:class|struct|enum|union)\s+(?:[A-Z_]+\s+)?"
        declared = re.compile(head + rb"%s\b\s*(?:[:{;]|final\b)" % word)
        aliased = re.compile(rb"\busing\s+%s\s*=|\btypedef\b[^;]*\b%s\s*;" % (word, word))
        return any(project.grep(declared.search, paths)) and not any(
            project.grep(aliased.search, paths)
        )

    def places(self, declarations: Iterable[DeclaredSymbol]) -> list[Place]:
        """Give the places of the declarations' names, to list beside a warning."""
        names = ((d.source.path, d.head_and_name[-1]) for d in declarations)
        return [self._project.place(p, n.start, n.end, "also declared here") for p, n in names]

    def declarations(self, symbol: Symbol) -> list[DeclaredSymbol]:
        """Return every declaration of the one function or variable. May raise Left."""
        # Only nvcc's device link step defines these symbols.
        if symbol.name.lstrip("_").startswith("cudaRegisterLinkedBinary"):
            raise Left("the device link is missing", DEVICE_LINK)
        each = (
            list(self._declarations.of(other)) for other in _with_and_without_underscore(symbol)
        )
        if not (found := next(filter(None, each), None)):
            advice = "Link the library that has it. If a macro declares it, mark it there."
            raise Left("it is foreign: the project does not declare it", advice)
        fits = [self._fit_of_parameters(symbol, declaration) for declaration in found]
        if (best := max(fits)) is Fit.NO:
            advice = "Check that the caller was built against these headers."
            raise Left("no declaration has these parameters", advice, places=self.places(found))
        chosen = [d for d, its_fit in zip(found, fits, strict=True) if its_fit is best]
        # Prefer those in headers, and then those that are no definitions.
        chosen = [d for d in chosen if is_header(d.source.path)] or chosen
        chosen = [d for d in chosen if not d.is_definition] or chosen
        # A C symbol shows no parameters, so even its exact fit does not pick an overload.
        if (best is not Fit.EXACT or symbol.parameters is None) and _are_overloads(chosen):
            reason = "it is ambiguous: several declarations may be meant"
            raise Left(reason, "Mark one by hand.", places=self.places(chosen))
        return chosen

    def _fit_of_parameters(self, symbol: Symbol, declaration: DeclaredSymbol) -> Fit:
        """Say how well a declaration's parameters fit a symbol's, with the types of 64-bit Windows.

        If they fit only with the types of a 32-bit platform, it is `ON_ANOTHER_PLATFORM` at best.
        """

        def under(model: DataModel) -> Fit:
            types = self._types(declaration.source.path, model)
            return fit(symbol, declaration, types, self._is_class)

        if (usual := under(DataModel.WINDOWS_64)) >= Fit.ON_ANOTHER_PLATFORM:
            return usual
        return max(usual, min(under(DataModel.ANY_32), Fit.ON_ANOTHER_PLATFORM))

    def is_defined(self, symbol: Symbol) -> bool:
        """Whether the project may define a symbol. Templates count, and what a macro may make."""
        found = self._declarations
        return bool(symbol.template) or any(
            any(
                declaration.is_definition
                and self._fit_of_parameters(other, declaration) is not Fit.NO
                for declaration in (*found.of(other), *found.definitions_outside(other))
            )
            or found.may_be_made_by_macro(other)
            for other in _with_and_without_underscore(symbol)
        )

    def private_specifier(self, symbol: Symbol) -> str | None:
        """Give "inline" or "static" if a symbol is only defined so, in source files, or None.

        No other unit can link to such a function, exported or not.
        """
        found = [*self._declarations.of(symbol), *self._declarations.definitions_outside(symbol)]
        definitions = [
            d for d in found if d.is_definition and self._fit_of_parameters(symbol, d) is not Fit.NO
        ]
        # Other units can include a header, and on a member `static` does not limit linkage.
        if not definitions or any(is_header(d.source.path) or d.class_heads for d in definitions):
            return None
        heads = [d.item.words[: d.item.tokens.index(d.head_and_name[-1])] for d in definitions]
        return next((word for word in ("inline", "static") if all(word in h for h in heads)), None)

    def defines_member(self, owner: Words, name: str) -> bool:
        """Whether a class has a definition of a member of that name, outside its body."""
        # Only the scope and the name of this symbol are read.
        member = Symbol(
            text="",
            scope=owner,
            name=name,
            path_arguments=(),
            parameters=None,
            is_const=False,
            result=(),
        )
        found = DeclaredSymbols(self._project, [member], self.namespaces)
        return any(found.definitions_outside(member)) or found.may_be_made_by_macro(member)

    def to_mark(self, symbol: Symbol, chosen: Sequence[DeclaredSymbol]) -> list[DeclaredSymbol]:
        """Keep the declarations that lack a mark. May raise Left."""
        find = self._marks.among
        if not (
            unmarked := [d for d in chosen if not find((*d.class_heads, *d.head_and_name[:-1]))]
        ):
            how = " through its class" if find(chosen[0].class_heads) else ""
            raise Left(f"it is already exported{how}", _LINK_IT, places=self.places(chosen))
        places = self.places(unmarked)
        if symbol.is_in_template:
            advice = "Instantiate and export the class by hand."
            raise Left("it is a member of a class template", advice, places=places)
        for source, _, head, class_heads, *_ in unmarked:
            if "static" in (token.text for token in head) and not class_heads:
                raise Left(
                    "it is static, so only its own file has it", "Make it extern.", places=places
                )
            if not self._project.can_edit(source.path) or source.is_exempt(head[0].start):
                reason = "its declaration is exempt, outside PATH or in a file under merge"
                raise Left(reason, "Mark it by hand.", places=places)
        return unmarked


def _with_and_without_underscore(symbol: Symbol) -> Iterator[Symbol]:
    """Yield a symbol, and a C name also without the `_` that some platforms put before it."""
    yield symbol
    if not symbol.scope and symbol.name.startswith("_"):  # 32-bit Windows, and Apple
        yield symbol._replace(name=symbol.name[1:])


def _are_overloads(declarations: list[DeclaredSymbol]) -> bool:
    """Whether some declaration is another function than the first, and one build may have both.

    Those in the branches of one `#if` are a single function, spelled for each platform. So are
    those that share their head, with an `#if` among the parameters.
    """
    first = declarations[0]
    # Tokens are compared with their offsets, so `f(int)` and a later `f(long)` share no head.
    return any(
        other.parameters != first.parameters
        and other.head_and_name != first.head_and_name
        and possible(
            first.source.condition_at(first.item.start)
            + other.source.condition_at(other.item.start)
        )
        for other in declarations
    )
