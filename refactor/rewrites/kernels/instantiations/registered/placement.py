"""Puts a file's new instantiations beside those it has, or in a new block at its end."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from refactor.codes import Code
from refactor.model.includes import includes_in
from refactor.plan import Attention, Finding, Severity
from refactor.rewrites.kernels.instantiations.additions import in_namespace
from refactor.rewrites.kernels.instantiations.registered.calls import (
    InstantiationCall,
    InstantiationSpeller,
)
from refactor.rewrites.kernels.instantiations.registered.kernels import Kernel, KernelFile, Kernels
from refactor.rewrites.kernels.instantiations.registered.macros import NewMacro
from refactor.rewrites.kernels.instantiations.registered.missing import MissingInstantiation
from refactor.rewrites.shared.groups import Groups
from refactor.syntax.cpp.outline import Item, Namespace, line_after
from refactor.syntax.preprocessor.conditions import Branch, Condition, under
from refactor.syntax.preprocessor.logic import beyond, implies
from refactor.syntax.preprocessor.tokens import spell


class _Entry(NamedTuple):
    """One new line, with the condition that it needs."""

    missing: MissingInstantiation
    call: InstantiationCall
    condition: Condition  # what the place does not already ensure


class Placer:
    """Finds the places for one file's new instantiations."""

    def __init__(
        self, kernels: Kernels, file: KernelFile, new_macros: Mapping[Kernel, NewMacro]
    ) -> None:
        self._project = kernels.project
        self.relied_on: set[Namespace] = set()  # the kernels whose new macros it calls
        self._file = file
        self._source = file.source
        self._new_macros = new_macros
        self._on_platform = (Branch(kernels.rule.guard),)
        self._guard = (Branch(f"defined({kernels.rule.guard})"),)

    def place(self, lacking: Sequence[MissingInstantiation], groups: Groups) -> Iterator[Finding]:
        by_anchor: dict[Item | None, list[_Entry]] = defaultdict(list)
        for missing in lacking:
            if chosen := next(self._candidates(missing), None):
                anchor, entry = chosen
                by_anchor[anchor].append(entry)
                if entry.call.relies_on:
                    self.relied_on.add(missing.kernel.full_name)
                    groups.join(self._file.path, entry.call.relies_on)
                continue
            wanted = f"{missing.kernel.name} for {spell(missing.words)}"
            message = f"cannot write the instantiation of {wanted}"
            advice = "Give the kernel a macro that takes the type and the context."
            start = missing.registration.origin.start
            yield self._project.warning(
                Code.NOT_INSTANTIATED, self._file.path, start, message, advice
            )
        for anchor, entries in by_anchor.items():
            yield self._finding(anchor, entries)

    def _candidates(self, missing: MissingInstantiation) -> Iterator[tuple[Item | None, _Entry]]:
        for anchor in [*self._anchors(missing), None]:
            offset = anchor.end if anchor else self._end
            speller = InstantiationSpeller(self._file, offset, self._on_platform)
            call = speller.spell(missing, self._new_macros.get(missing.kernel))
            if call and (not anchor or call.namespace == anchor.namespace):
                known = self._source.condition_at(offset) + self._guard
                yield anchor, _Entry(missing, call, beyond(missing.condition, known))

    def _anchors(self, missing: MissingInstantiation) -> Iterator[Item]:
        """Yield the kernel's last instantiation, then the file's, where a new one can follow."""
        usable = [
            (statement, entry.origin)
            for statement, entry in self._file.statements
            if not statement.signature.is_specialization and self._can_follow(entry.origin, missing)
        ]
        own = [item for found, item in usable if found.name[-1] == missing.kernel.name]
        if own:
            yield own[-1]
        if usable:
            _, last = usable[-1]
            if last.start > self._defined_by(missing.kernel):
                yield last

    def _can_follow(self, item: Item, missing: MissingInstantiation) -> bool:
        there = self._source.condition_at(item.end)
        return (
            implies(there, self._guard)
            and implies(self._on_platform + missing.condition, there)
            and not self._source.is_exempt(item.start)
            and line_after(self._source, item.end) != self._end
        )

    def _defined_by(self, kernel: Kernel) -> int:
        """Find the offset after which the kernel is surely defined."""
        ends = [include.directive.end for include in includes_in(self._source)]
        for item, origin, _, _ in self._file.items:
            if item.words[:2] == ["template", "<"] and kernel.name in item.words:
                ends.append(origin.end)
        return max(ends, default=0)

    @property
    def _end(self) -> int:
        """The end of the file, or of what a header's include guard encloses."""
        directives, data = self._source.directives, self._source.data
        if directives and directives[-1].keyword == "endif":
            last = directives[-1].start
            if not self._source.condition_at(last) and self._file.items[-1].origin.end < last:
                return self._source.line_start(last)
        return len(data)

    def _finding(self, anchor: Item | None, entries: list[_Entry]) -> Finding:
        indent = self._source.indent_at(anchor.start) if anchor else ""
        lines: list[str] = []
        for namespace, run in groupby(entries, lambda entry: entry.call.namespace):
            calls = _call_lines(list(run), indent)
            lines += calls if anchor else in_namespace(namespace, calls)
        if anchor:
            offset = line_after(self._source, anchor.end)
        else:
            offset = self._end
            lines = under(self._guard, lines)
            if not self._source.data[:offset].endswith((b"\n\n", b"\n\r\n")):
                lines.insert(0, "")
        wanted = [
            f"{kernel.name} for {', '.join(dict.fromkeys(e.missing.subject for e in run))}"
            for kernel, run in groupby(entries, lambda entry: entry.missing.kernel)
        ]
        return Finding(
            Severity.CHANGE,
            f"instantiate {'; '.join(wanted)}",
            self._project.place(self._file.path, entries[0].missing.registration.origin.start),
            edits=(self._source.insert_lines(offset, "\n".join(lines)),),
            group=self._file.path,
            attention=Attention.INSERTED,
            code=Code.INSTANTIATED,
        )


def _call_lines(entries: list[_Entry], indent: str) -> list[str]:
    lines: list[str] = []
    for _, of_kernel in groupby(entries, lambda entry: entry.missing.kernel):
        by_condition: dict[Condition, list[str]] = defaultdict(list)
        for entry in sorted(of_kernel, key=lambda entry: bool(entry.condition)):
            by_condition[entry.condition].append(indent + entry.call.text)
        if lines:
            lines.append("")
        for condition, calls in by_condition.items():
            lines += under(condition, calls)
    return lines
