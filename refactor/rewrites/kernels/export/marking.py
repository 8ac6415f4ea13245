"""Picks each symbol's declaration and marks it, or says why not."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial

from refactor.codes import Code
from refactor.model.project import Project
from refactor.model.translation_unit import TranslationUnit
from refactor.model.types import Types
from refactor.plan import Attention, Edit, Finding, Place, Severity
from refactor.rewrites.kernels.export.declarations import Declaration, Declarations
from refactor.rewrites.kernels.export.options import Export
from refactor.rewrites.kernels.export.overloads import Fit, fit
from refactor.rewrites.kernels.export.symbols import Symbol, read_symbol
from refactor.rewrites.kernels.including import Includer
from refactor.syntax.languages import is_header
from refactor.syntax.preprocessor.logic import possible
from refactor.syntax.preprocessor.tokens import encode

_EXPORTS = re.compile(r'dllexport|"default"')
_MOST_DEPTH = 4


class _Left(Exception):
    """Why a symbol is not marked."""

    def __init__(
        self, reason: str, advice: str, declarations: list[Declaration] | None = None
    ) -> None:
        super().__init__(reason)
        self.advice = advice
        self.declarations = declarations or []


def find(project: Project, rule: Export) -> Iterator[Finding]:
    symbols = {text: read_symbol(text) for text in rule.symbols}
    marker = _Marker(project, rule, filter(None, symbols.values()))
    by_path: dict[str, dict[int, tuple[Symbol, Declaration]]] = defaultdict(dict)
    left: dict[tuple[str, tuple[Place, ...]], Finding] = {}
    for text, symbol in symbols.items():
        try:
            if not symbol:
                raise _Left("it belongs to a class as a whole", f"Mark the class {rule.macro}.")
            for declaration in marker.choose(symbol):
                by_path[declaration.source.path][declaration.item.start] = symbol, declaration
        except _Left as reason:
            places = tuple(_place(project, declaration) for declaration in reason.declarations)
            message = f"left {symbol.full_name if symbol else text}: {reason}"
            first = places[0] if places else None
            left[message, places] = Finding(
                Severity.WARNING, message, first, reason.advice, places[1:], code=Code.NOT_EXPORTED
            )
    yield from left.values()
    for path, marked in sorted(by_path.items()):
        yield from (
            f._replace(group=path) for f in marker.mark(path, [marked[n] for n in sorted(marked)])
        )


def _spellings(symbol: Symbol) -> Iterator[Symbol]:
    yield symbol
    if not symbol.scope and symbol.name.startswith("_"):  # 32-bit Windows
        yield symbol._replace(name=symbol.name[1:])


def _place(project: Project, declaration: Declaration) -> Place:
    name = declaration.head[-1]
    return project.place(declaration.source.path, name.start, name.end, "also declared here")


class _Marker:
    def __init__(self, project: Project, rule: Export, symbols: Iterable[Symbol]) -> None:
        spellings = (other for symbol in symbols for other in _spellings(symbol))
        self._declarations = Declarations(project, spellings)
        self._project = project
        self._rule = rule
        self._unit = cache(partial(TranslationUnit, project))
        self._types = cache(lambda path: Types(self._unit(path), {}))
        self._is_class = cache(self._find_class)
        self._exports = cache(self._find_export)

    def _find_class(self, name: str) -> bool:
        project, word = self._project, re.escape(encode(name))
        paths = list(project.search([name], project.cpp_paths)) if name else []
        declared = re.compile(rb"\b(?:class|struct|enum|union)\s+(?:[A-Z_]+\s+)?%s\s*[:{;f]" % word)
        aliased = re.compile(rb"\busing\s+%s\s*=|\btypedef\b[^;]*\b%s\s*;" % (word, word))
        return any(project.grep(declared.search, paths)) and not any(
            project.grep(aliased.search, paths)
        )

    def _find_export(self, word: str, depth: int = _MOST_DEPTH) -> bool:
        if word == self._rule.macro or _EXPORTS.fullmatch(word):
            return True
        if not (word.isupper() and depth) or word in self._rule.replaces:
            return False
        macros = (d.macro for d in self._project.macros.definitions([word]).get(word, ()))
        return any(
            self._exports(token.text, depth - 1)
            for macro in macros
            if macro
            for token in macro.body
        )

    def choose(self, symbol: Symbol) -> list[Declaration]:
        """Return every declaration of the one function or variable. May raise _Left."""
        each = (list(self._declarations.of(other)) for other in _spellings(symbol))
        if not (found := next(filter(None, each), None)):
            advice = "Link the library that has it. If a macro declares it, mark it there."
            raise _Left("it is foreign: the project does not declare it", advice)
        fits = [fit(symbol, d, self._types(d.source.path), self._is_class) for d in found]
        if (best := max(fits)) is Fit.NO:
            advice = "Check that the caller was built against these headers."
            raise _Left("no declaration has these parameters", advice, found)
        chosen = [d for d, own in zip(found, fits, strict=True) if own is best]
        chosen = [d for d in chosen if is_header(d.source.path)] or chosen
        chosen = [d for d in chosen if not d.is_definition] or chosen
        if (best is not Fit.EXACT or symbol.parameters is None) and _are_overloads(chosen):
            raise _Left(
                "it is ambiguous: several declarations may be meant", "Mark one by hand.", chosen
            )
        return self._markable(symbol, chosen)

    def _markable(self, symbol: Symbol, chosen: list[Declaration]) -> list[Declaration]:
        unmarked = [
            d
            for d in chosen
            if not any(self._exports(t.text) for t in (*d.class_heads, *d.head[:-1]))
        ]
        if not unmarked:
            how = " through its class" * any(self._exports(t.text) for t in chosen[0].class_heads)
            advice = "Check that it is defined or instantiated, and that its library is linked."
            raise _Left(f"it is already exported{how}", advice, chosen)
        chosen = unmarked
        if symbol.is_in_template:
            advice = "Instantiate and export the class by hand."
            raise _Left("it is a member of a class template", advice, chosen)
        for declaration in chosen:
            source, words = declaration.source, [token.text for token in declaration.head]
            if "static" in words and not declaration.class_heads:
                raise _Left("it is static, so only its own file has it", "Make it extern.", chosen)
            if not self._project.can_edit(source.path) or source.is_exempt(
                declaration.head[0].start
            ):
                reason = "its declaration is exempt, outside PATH or in a file under merge"
                raise _Left(reason, "Mark it by hand.", chosen)
        return chosen

    def mark(self, path: str, marked: list[tuple[Symbol, Declaration]]) -> Iterator[Finding]:
        includer, macro = Includer(self._unit(path)), self._rule.macro
        if not self._provide_macro(includer, marked[0][1].item.start):
            message = (
                f"left {marked[0][0].full_name}: no header that defines {macro} can be included "
                "here"
            )
            yield Finding(
                Severity.WARNING,
                message,
                _place(self._project, marked[0][1]),
                "Set `header` in the rule.",
                code=Code.NOT_EXPORTED,
            )
            return
        for symbol, declaration in marked:
            replaced = next((t for t in declaration.head if t.text in self._rule.replaces), None)
            token = replaced or declaration.head[0]
            text = macro if replaced else f"{macro} {token.text}"
            yield Finding(
                Severity.CHANGE,
                f"export {symbol.full_name}",
                _place(self._project, declaration)._replace(label=""),
                edits=(Edit(path, token.start, token.end, encode(text)),),
                attention=Attention.REWRITTEN,
                code=Code.EXPORTED,
            )
        yield from includer.findings()

    def _provide_macro(self, includer: Includer, offset: int) -> bool:
        unit, macro, header = includer.unit, self._rule.macro, self._rule.header
        definitions = self._project.macros.definitions([macro]).get(macro, [])
        paths = list(dict.fromkeys(definition.path for definition in definitions))
        if any(unit.surely_sees(path, offset) for path in paths if path != unit.source.path) or any(
            d.path == unit.source.path and d.start < offset for d in definitions
        ):
            return True
        paths.sort(key=lambda path: not f"/{path}".endswith(f"/{header}"))
        if usable := next(filter(includer.can_add, paths), None):
            includer.add(usable, offset)
            return True
        if definitions and not any(definition.macro for definition in definitions):
            return True  # the build defines it
        # A header that the build generates is known only by its name.
        if header and not definitions:
            includer.add_by_name(header)
        return bool(header and not definitions)


def _are_overloads(declarations: list[Declaration]) -> bool:
    """Those in the branches of one `#if` are a single function, spelled for each platform."""
    first = declarations[0]
    return any(
        other.parameters != first.parameters
        and other.head != first.head
        and possible(
            first.source.condition_at(first.item.start)
            + other.source.condition_at(other.item.start)
        )
        for other in declarations
    )
