"""Marks each symbol's declaration with a rule's macro, or says why not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from refactor.codes import Code
from refactor.model.includes import includes_in
from refactor.model.project import Project
from refactor.plan import Attention, Edit, Finding, Severity
from refactor.rewrites.kernels.export.choosing import Chooser
from refactor.rewrites.kernels.export.declarations import Declaration
from refactor.rewrites.kernels.export.marks import Marks
from refactor.rewrites.kernels.export.options import Export
from refactor.rewrites.left import Left
from refactor.rewrites.shared.including import Includer
from refactor.syntax.logs.symbols import Symbol, read_symbol
from refactor.syntax.preprocessor.tokens import encode


def find(project: Project, rule: Export) -> Iterator[Finding]:
    symbols = {text: read_symbol(text) for text in rule.symbols}
    marks = Marks(project, rule.macro, rule.replaces)
    chooser = Chooser(project, marks, filter(None, symbols.values()))
    by_path: dict[str, dict[int, tuple[Symbol, Declaration]]] = defaultdict(dict)
    left: dict[Finding, None] = {}
    for text, symbol in symbols.items():
        try:
            if not symbol:
                raise Left("it belongs to a class as a whole", f"Mark the class {rule.macro}.")
            unmarked = chooser.to_mark(symbol, chooser.declarations(symbol))
            if rule.is_complete or chooser.is_defined(symbol):
                for declaration in unmarked:
                    by_path[declaration.source.path][declaration.item.start] = symbol, declaration
        except Left as reason:
            left[reason.warning(symbol.full_name if symbol else text, Code.NOT_EXPORTED)] = None
    if rule.is_complete:
        yield from left
    for path, marked in sorted(by_path.items()):
        in_order = [marked[start] for start in sorted(marked)]
        yield from (found._replace(group=path) for found in _mark(chooser, rule, in_order))


def exported(
    project: Project, symbol: Symbol, declaration: Declaration, edits: Sequence[Edit]
) -> Finding:
    path, name = declaration.source.path, declaration.head[-1]
    return Finding(
        Severity.CHANGE,
        f"export {symbol.full_name}",
        project.place(path, name.start, name.end),
        edits=tuple(edits),
        group=path,
        attention=Attention.REWRITTEN,
        code=Code.EXPORTED,
    )


def _mark(
    chooser: Chooser, rule: Export, marked: list[tuple[Symbol, Declaration]]
) -> Iterator[Finding]:
    symbol, first = marked[0]
    includer, macro = Includer(chooser.unit(path := first.source.path)), rule.macro
    if not _provide_macro(includer, rule, first.item.start):
        reason = f"no header that defines {macro} can be included here"
        left = Left(reason, "Set `header` in the rule.", places=chooser.places([first]))
        yield left.warning(symbol.full_name, Code.NOT_EXPORTED)
        return
    for symbol, declaration in marked:
        replaced = next((t for t in declaration.head if t.text in rule.replaces), None)
        token = replaced or declaration.head[0]
        text = macro if replaced else f"{macro} {token.text}"
        edit = Edit(path, token.start, token.end, encode(text))
        yield exported(includer.unit.project, symbol, declaration, [edit])
    yield from includer.findings()


def _provide_macro(includer: Includer, rule: Export, offset: int) -> bool:
    unit, macro, header = includer.unit, rule.macro, rule.header
    project, own_path = unit.project, unit.source.path
    definitions = project.macros.definitions([macro]).get(macro, [])
    paths = list(dict.fromkeys(definition.path for definition in definitions))
    # Where a file includes the header under an `#if`, its author has seen to the other builds.
    named = [
        project.includes.resolve(i) for i in includes_in(unit.source) if i.directive.start < offset
    ]
    if any(p in named or unit.surely_sees(p, offset) for p in paths if p != own_path) or any(
        d.path == own_path and d.start < offset for d in definitions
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
