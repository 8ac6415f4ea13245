"""The one exporter. It marks with a rule's macro, or else with the one that the neighbours use."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from refactor.codes import FindingCode
from refactor.model.project import Project
from refactor.plan import Attention, Edit, Finding, Mend, Severity
from refactor.rewrites.kernels.exports.chooser import DEVICE_LINK, Chooser
from refactor.rewrites.kernels.exports.classes import ClassDefinition, Classes
from refactor.rewrites.kernels.exports.declarations import DeclaredSymbol
from refactor.rewrites.kernels.exports.macro_header import provide_macro
from refactor.rewrites.kernels.exports.mark_places import MarkPlacer
from refactor.rewrites.kernels.exports.marks import Marks
from refactor.rewrites.kernels.exports.options import Export
from refactor.rewrites.left import Left
from refactor.rewrites.shared.includer import Includer
from refactor.syntax.logs.symbols import Symbol
from refactor.syntax.preprocessor.tokens import Token, encode
from refactor.syntax.source import Source

_NO_MARK = "the project defines it, and nothing around it is exported"
_LINK_IT = "Add its source to the build, or link its library."


class Exporter:
    """Collects the edits that export the symbols of one log."""

    def __init__(
        self, project: Project, symbols: Sequence[Symbol], rule: Export | None = None
    ) -> None:
        """Prepare to export `symbols` with the rule's macro, or else with the project's own."""
        self._project, self._rule = project, rule
        self.marks = Marks(project, rule.macro, rule.replaces) if rule else Marks(project)
        self.chooser = Chooser(project, self.marks, symbols)
        self._classes = Classes(project, self.chooser)
        self._includer = cache(lambda path: Includer(self.chooser.unit(path)))
        self._findings: dict[str, dict[int, Finding]] = defaultdict(dict)  # by file and offset

    def export(self, symbol: Symbol, *, is_device_code: bool = False) -> None:
        """Mark a symbol's declarations, or its class if that has virtual functions.

        May raise Left.
        """
        chosen = self.chooser.declarations(symbol)
        # Symbols that the user lists for a rule's macro are marked even if that cannot link them.
        # Those from --build-log are checked, as their errors may have another cause.
        if not (self._rule and self._rule.has_own_log):
            self._check_can_link(symbol, chosen, is_device_code=is_device_code)
        if any(
            self._project.is_new(d.source.path, d.item.start, d.head_and_name[-1].end)
            for d in chosen
        ):
            return  # an earlier rule of this run has already edited the declaration
        unmarked = self.chooser.to_mark(symbol, chosen)
        # A rule's macro only goes on declarations. Otherwise the class gets the mark, if it can.
        owner = None if self._rule else self._classes.polymorphic_owner(unmarked[0])
        if owner and owner.has_standard_attribute:
            owner = None  # GCC takes no mark beside `[[...]]` or `alignas`
        # MSVC refuses a mark on a class if a member has one.
        if owner and not self._classes.has_marked_member(owner, self.marks):
            self._mark_class(symbol.text, owner)
            return
        edits = [self._edits_to_mark(symbol, declaration) for declaration in unmarked]
        for declaration, its_edits in zip(unmarked, edits, strict=True):
            self.add(symbol.text, symbol.full_name, declaration.head_and_name[-1], its_edits)

    def export_class(self, text: str, name: Symbol) -> None:
        """Mark the class whose vtable or the like a log spells as `text`. May raise Left."""
        owner = self._classes.definition_of(name)
        places = [self._project.place(owner.source.path, owner.name.start)]
        if self.marks.among(owner.head):
            raise Left("its class is already exported", _LINK_IT, places=places)
        if self._classes.has_marked_member(owner, self.marks):
            advice = "Move the mark from its members to the class."
            raise Left("its class is exported member by member", advice, places=places)
        if owner.has_standard_attribute:
            cause = "its class has an attribute, beside which GCC takes no mark"
            raise Left(cause, "Spell that attribute as GCC's own, and run again.", places=places)
        self._mark_class(text, owner)

    def try_export(self, symbol: Symbol) -> bool:
        """Try to export a symbol. Give False if it is left, as when it is exported already."""
        with suppress(Left):
            self.export(symbol)
            return True
        return False

    def _check_can_link(
        self, symbol: Symbol, chosen: Sequence[DeclaredSymbol], *, is_device_code: bool
    ) -> None:
        """Raise Left if no export can help: the symbol is undefined, private or device code."""
        places = self.chooser.places(chosen)
        if not self.chooser.is_defined(symbol):
            raise Left("it is declared, but never defined", "Write its definition.", places=places)
        if not symbol.template and (word := self.chooser.private_specifier(symbol)):
            reason = f"its definition is {word}, in a source"
            raise Left(reason, f"Remove `{word}` there.", places=places)
        if is_device_code:
            reason = "the device link is missing, or lacks its source"
            raise Left(reason, DEVICE_LINK, places=places)

    def _mark_class(self, text: str, owner: ClassDefinition) -> None:
        """Put the neighbours' export macro before a class's name. May raise Left.

        `text` is the missing symbol, as the log spells it.
        """
        source, start = owner.source, owner.name.start
        places = [self._project.place(source.path, start)]
        if not self._project.can_edit(source.path) or source.is_exempt(start):
            reason = "its class is exempt, outside PATH or in a file under merge"
            raise Left(reason, "Mark it by hand.", places=places)
        macro = self.marks.nearest(source, start)
        if not macro or self.marks.wraps_result_type(macro):
            raise Left(_NO_MARK, _LINK_IT, places=places)
        edit = Edit(source.path, start, start, encode(f"{macro} "))
        self.add(text, owner.name.text, owner.name, [edit])

    def add(self, text: str, shown: str, name: Token, edits: Sequence[Edit]) -> None:
        """Record the edits that export the symbol which a log spells as `text`.

        The finding calls it `shown`, and points at `name`. Symbols with the same edits share one.
        """
        path, start = edits[0].path, edits[0].start
        place = self._project.place(path, name.start, name.end)
        new = Finding(
            Severity.CHANGE,
            f"export {shown}",
            place,
            edits=tuple(edits),
            group=path,
            attention=Attention.REWRITTEN,
            code=FindingCode.EXPORTED,
        )
        known = self._findings[path].get(start, new)
        mend = Mend(text, path, is_export=True)
        self._findings[path][start] = known.with_mends((*known.claims.mends, mend))

    def lacks_export(self, symbol: Symbol) -> bool:
        """Whether neither its declaration nor its class has an export macro.

        It is False if no declaration can be chosen for the symbol.
        """
        with suppress(Left):
            declared = self.chooser.declarations(symbol)
            return not any(
                self.marks.among((*d.class_heads, *d.head_and_name[:-1])) for d in declared
            )
        return False

    def macro_for(self, symbol: Symbol, seen: Sequence[Source]) -> str | None:
        """Name the export macro for an instantiation, or give None if there is none to copy.

        It is the one nearest to the template's name, in the first of the `seen` files that has one.
        """
        name = encode(symbol.template or symbol.name)
        places = ((other, other.data.find(name)) for other in seen if name in other.data)
        macros = filter(None, (self.marks.nearest(*place) for place in places))
        # One such as `API(int)` cannot simply be put in front of an instantiation.
        return next((macro for macro in macros if not self.marks.wraps_result_type(macro)), None)

    def _edits_to_mark(self, symbol: Symbol, declaration: DeclaredSymbol) -> list[Edit]:
        """Give the edits that mark one declaration, as `API int f()` or `API(int) f()`."""
        source, rule = declaration.source, self._rule
        path, start = source.path, declaration.item.start
        places = self.chooser.places([declaration])
        if rule and not provide_macro(self._includer(path), rule, start):
            reason = f"no header that defines {rule.macro} can be included here"
            raise Left(reason, "Set `header` in the rule.", places=places)
        # A macro that the rule `replaces` gives way to the rule's own.
        head = declaration.head_and_name
        if rule and (weaker := next((t for t in head if t.text in rule.replaces), None)):
            return [Edit(path, weaker.start, weaker.end, encode(rule.macro))]
        is_c = symbol.parameters is None  # a log shows none for a C function or a variable
        if not (macro := rule.macro if rule else self.marks.nearest(source, start, is_c=is_c)):
            raise Left(_NO_MARK, _LINK_IT, places=places)
        head = MarkPlacer(self._project, self.marks, declaration, macro).head_after_mark(places)
        # The head ends in the name here, so a constructor's has nothing else, and no type to wrap.
        if not self.marks.wraps_result_type(macro) or len(head) <= 1:
            return [Edit(path, head[0].start, head[0].end, encode(f"{macro} {head[0].text}"))]
        # `int *f()` has no space before the name, so it gets one: `API(int *) f()`.
        gap = b"" if head[-2].end < head[-1].start else b" "
        return [
            Edit(path, head[0].start, head[0].start, encode(f"{macro}(")),
            Edit(path, head[-2].end, head[-2].end, b")" + gap),
        ]

    def findings(self) -> Iterator[Finding]:
        """Yield each file's marks and the includes that they need, as one group."""
        for path, by_offset in sorted(self._findings.items()):
            yield from (by_offset[start] for start in sorted(by_offset))
            yield from (found._replace(group=path) for found in self._includer(path).findings())
