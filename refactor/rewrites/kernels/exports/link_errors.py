"""Exports what a linker's log misses, for a rule of the kind `export`."""

from collections.abc import Iterator

from refactor.codes import FindingCode
from refactor.model.project import Project
from refactor.plan import Finding
from refactor.rewrites.kernels.exports.exporter import Exporter
from refactor.rewrites.kernels.exports.options import Export
from refactor.rewrites.left import Left
from refactor.syntax.logs.symbols import class_of_vtable, read_symbol


def find(project: Project, rule: Export, *, has_macro: bool) -> Iterator[Finding]:
    """Yield the changes that export the rule's symbols, and a warning for each that is left.

    Unless `has_macro`, each gets the export macro of its neighbours in place of the rule's.
    """
    symbols = {text: read_symbol(class_of_vtable(text) or text) for text in rule.symbols}
    exporter = Exporter(project, list(filter(None, symbols.values())), rule if has_macro else None)
    left: dict[Finding, None] = {}
    for text, symbol in symbols.items():
        is_vtable = bool(class_of_vtable(text))
        try:
            # Only a mark on the class exports a vtable, and a rule's macro goes on no class.
            if not symbol or (is_vtable and has_macro):
                raise Left("it belongs to a class as a whole", "Mark the class.")
            if is_vtable:
                exporter.export_class(text, symbol)
            else:
                exporter.export(symbol)
        except Left as reason:
            shown = symbol.full_name if symbol and not is_vtable else text
            left[reason.warning(shown, FindingCode.NOT_EXPORTED)] = None
    # What is left of a --build-log is reported by that log's own rule.
    if rule.has_own_log:
        yield from left
    yield from exporter.findings()
