"""Chooses the site of a kernel's new instantiation: after one that the file has, or at its end."""

from collections.abc import Iterator
from typing import NamedTuple

from refactor.model.includes import includes_in
from refactor.model.templates.meanings import Viewpoint
from refactor.rewrites.kernels.instantiations.registered.calls import (
    InstantiationCall,
    InstantiationSpeller,
)
from refactor.rewrites.kernels.instantiations.registered.kernels import Kernel, KernelFile
from refactor.rewrites.kernels.instantiations.registered.macros import NewMacro
from refactor.rewrites.kernels.instantiations.registered.missing import MissingInstantiation
from refactor.rewrites.kernels.instantiations.sites import LineSite
from refactor.syntax.cpp.outline import Item, Namespace, line_after
from refactor.syntax.preprocessor.conditions import Branch, Condition
from refactor.syntax.preprocessor.logic import implies, not_implied_by


class PlacedCall(NamedTuple):
    """An instantiation, spelled for the site where it is to stand."""

    site: LineSite
    call: InstantiationCall
    condition: Condition  # what the site does not already ensure


class Anchors:
    """The places in one file that a new instantiation can follow."""

    def __init__(self, file: KernelFile, guard: str) -> None:
        """`guard` is the macro that says that a build needs the instantiations.

        Those builds meet `#if guard`. New lines stand under the wider test, `#ifdef guard`.
        """
        self._file = file
        self._source = file.source
        self._guard_is_true = (Branch(guard),)
        self._guard_is_defined = (Branch(f"defined({guard})"),)

    def place(self, missing: MissingInstantiation, new_macro: NewMacro | None) -> PlacedCall | None:
        """Spell an instantiation at the first site where that is possible.

        Try after the kernel's last instantiation and the file's last, if they are under the rule's
        guard macro, such as `_WIN32`. Then try the file's end, in a new `#ifdef` of that macro. So
        the line only needs the rest of its own condition.
        """
        for anchor in [*self._last_guarded_instantiations(missing), None]:
            offset = anchor.end if anchor else self._end_of_contents
            speller = InstantiationSpeller(self._file, offset, self._guard_is_true)
            call = speller.spell(missing, new_macro)
            if call and (not anchor or call.namespace == anchor.namespace):
                site = self._site_after(anchor) if anchor else self._at_the_end(call.namespace)
                known = self._source.condition_at(offset) + self._guard_is_defined
                return PlacedCall(site, call, not_implied_by(missing.condition, known))
        return None

    def _site_after(self, anchor: Item) -> LineSite:
        """Give the site on the line after an item, in its namespace and with its indent."""
        scope = Viewpoint(self._file.names, anchor.namespace, line_after(self._source, anchor.end))
        return LineSite(scope, self._source.indent_at(anchor.start))

    def _at_the_end(self, namespace: Namespace) -> LineSite:
        """Give a site at the file's end, which opens the namespace and the rule's `#ifdef`."""
        scope = Viewpoint(self._file.names, namespace, self._end_of_contents)
        has_empty_line = self._source.data[: self._end_of_contents].endswith((b"\n\n", b"\n\r\n"))
        return LineSite(
            scope,
            opens=namespace,
            condition=self._guard_is_defined,
            has_blank_line_before=not has_empty_line,
        )

    def _last_guarded_instantiations(self, missing: MissingInstantiation) -> Iterator[Item]:
        """Yield the kernel's last instantiation, then the file's, where a new one can follow."""
        usable = [
            (statement, entry.origin)
            for statement, entry in self._file.statements
            if not statement.signature.is_specialization and self._can_follow(entry.origin, missing)
        ]
        of_kernel = [item for found, item in usable if found.name[-1] == missing.kernel.name]
        if of_kernel:
            yield of_kernel[-1]
        if usable:
            _, last = usable[-1]
            # Another kernel's instantiation may stand before this kernel's definition.
            if last.start > self._end_of_definition(missing.kernel):
                yield last

    def _can_follow(self, item: Item, missing: MissingInstantiation) -> bool:
        """Whether a missing instantiation can go on the line after an item.

        The item must be under the rule's guard, and in every build that needs the line. It must not
        be exempt. The file's end does not count, since `place` tries that last in any case.
        """
        there = self._source.condition_at(item.end)
        return (
            implies(there, self._guard_is_defined)
            and implies(self._guard_is_true + missing.condition, there)
            and not self._source.is_exempt(item.start)
            and line_after(self._source, item.end) != self._end_of_contents
        )

    def _end_of_definition(self, kernel: Kernel) -> int:
        """Find the offset after which the kernel is surely defined."""
        # Any included file may hold the definition.
        ends = [include.directive.end for include in includes_in(self._source)]
        for item, origin, _, _ in self._file.items:
            if item.words[:2] == ["template", "<"] and kernel.name in item.words:
                ends.append(origin.end)
        return max(ends, default=0)

    @property
    def _end_of_contents(self) -> int:
        """The end of the file, or of what a header's include guard encloses."""
        directives, data = self._source.directives, self._source.data
        if directives and directives[-1].keyword == "endif":
            last = directives[-1].start
            # An include guard adds no condition, and no code follows its `#endif`.
            if not self._source.condition_at(last) and self._file.items[-1].origin.end < last:
                return self._source.line_start(last)
        return len(data)
