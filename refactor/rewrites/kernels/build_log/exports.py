"""Exports a symbol with the macro that the declarations around it use."""

from collections.abc import Sequence
from contextlib import suppress

from refactor.model.project import Project
from refactor.plan import Edit, Finding
from refactor.rewrites.kernels.export.choosing import DEVICE_LINK, Chooser
from refactor.rewrites.kernels.export.declarations import Declaration
from refactor.rewrites.kernels.export.marking import exported
from refactor.rewrites.kernels.export.marks import Marks
from refactor.rewrites.left import Left
from refactor.syntax.logs.symbols import Symbol
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.source import Source


class Exporter:
    def __init__(self, project: Project, symbols: Sequence[Symbol]) -> None:
        self._project = project
        self.marks = Marks(project)
        self.chooser = Chooser(project, self.marks, symbols)
        self.findings: dict[tuple[str, int], Finding] = {}

    def export(self, symbol: Symbol, *, is_device_code: bool = False) -> None:
        """May raise Left."""
        chosen = self.chooser.declarations(symbol)
        places = self.chooser.places(chosen)
        if not self.chooser.is_defined(symbol):
            raise Left("it is declared, but never defined", "Write its definition.", places=places)
        if not symbol.template and self.chooser.is_inline_in_a_source(symbol):
            raise Left(
                "its definition is inline, in a source", "Remove `inline` there.", places=places
            )
        if is_device_code:
            raise Left(
                "the device link is missing, or lacks its source", DEVICE_LINK, places=places
            )
        if any(self._project.is_new(d.source.path, d.item.start, d.head[-1].end) for d in chosen):
            return  # a rule of the project's has seen to it
        findings = {}
        for declaration in self.chooser.to_mark(symbol, chosen):
            source, start = declaration.source, declaration.item.start
            if not (macro := self.marks.nearest(source, start, is_c=symbol.parameters is None)):
                reason = "the project defines it, and nothing around it is exported"
                raise Left(
                    reason, "Add its source to the build, or link its library.", places=places
                )
            edits = self._edits(declaration, macro)
            findings[source.path, start] = exported(self._project, symbol, declaration, edits)
        self.findings |= findings

    def export_if_hidden(self, symbol: Symbol) -> bool:
        with suppress(Left):
            self.export(symbol)
            return True
        return False

    def macro_for(self, symbol: Symbol, seen: Sequence[Source]) -> str | None:
        """Name the macro for an instantiation in a unit with these files, nearest first."""
        name = encode(symbol.template or symbol.name)
        places = ((other, other.data.find(name)) for other in seen if name in other.data)
        macros = filter(None, (self.marks.nearest(*place) for place in places))
        return next((macro for macro in macros if not self.marks.takes_result(macro)), None)

    def _edits(self, declaration: Declaration, macro: str) -> list[Edit]:
        path, head = declaration.source.path, declaration.head
        if not self.marks.takes_result(macro) or not head[1:]:
            return [Edit(path, head[0].start, head[0].start, encode(f"{macro} "))]
        gap = b"" if head[-2].end < head[-1].start else b" "
        return [
            Edit(path, head[0].start, head[0].start, encode(f"{macro}(")),
            Edit(path, head[-2].end, head[-2].end, b")" + gap),
        ]
