"""Adds `#include`s to a file, spelled and placed as it does its others."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator

from refactor.codes import Code
from refactor.model.includes import Include, includes_in
from refactor.model.translation_unit import TranslationUnit
from refactor.plan import Attention, Finding, Severity
from refactor.syntax.cpp.outline import start_of_code
from refactor.syntax.languages import is_header


class Includer:
    def __init__(self, unit: TranslationUnit) -> None:
        self.unit = unit
        self._source = unit.source
        self._project = unit.project
        self._wanted: dict[str, bool] = {}  # each name, and whether it stands in quotes

    def can_add(self, path: str) -> bool:
        """A header that includes this file in turn would be read too late."""
        return is_header(path) and self._source not in self._project.includes.reach(path)

    def add(self, path: str, needed_at: int) -> None:
        if not self.unit.surely_sees(path, needed_at):
            self._wanted[self._spelling(path)] = True

    def add_by_name(self, name: str, *, is_quoted: bool = True) -> None:
        """Include a header that is not among the project's files."""
        seen = (include.name for source in self.unit.sources for include in includes_in(source))
        if name not in seen:
            self._wanted[name] = is_quoted

    def findings(self) -> Iterator[Finding]:
        by_offset: dict[int, list[str]] = defaultdict(list)
        for name in sorted(self._wanted):
            by_offset[self._offset_for(name)].append(name)
        for offset, names in by_offset.items():
            spelled = (f'"{name}"' if self._wanted[name] else f"<{name}>" for name in names)
            lines = "\n".join(f"#include {name}" for name in spelled)
            edit = self._source.insert_lines(offset, lines)
            yield Finding(
                Severity.CHANGE,
                f"include {', '.join(names)}",
                self._project.place(self._source.path, offset),
                edits=(edit,),
                attention=Attention.INSERTED,
                code=Code.INCLUDE_ADDED,
            )

    def _spelling(self, path: str) -> str:
        """Name a header from a folder that other includes are known to be searched in."""
        own_folder = posixpath.dirname(self._source.path)
        for source in self._project.includes.reach(self._source.path):
            for include in includes_in(source):
                target = self._project.includes.resolve(include) or ""
                if not f"/{target}".endswith(f"/{include.name}"):
                    continue
                root = target.removesuffix(include.name)
                is_beside = root.rstrip("/") == posixpath.dirname(source.path)
                if path.startswith(root) and not is_beside:
                    return path.removeprefix(root)
        return posixpath.relpath(f"/{path}", f"/{own_folder}")

    def _offset_for(self, name: str) -> int:
        source = self._source
        leading = [
            include
            for include in includes_in(source)
            if include.directive.start < source.first_token
            and not source.condition_at(include.directive.start)
        ]
        if not leading:
            return start_of_code(source)
        block = self._last_block(leading)
        later = [include for include in block if include.is_quoted and include.name > name]
        if later and len(leading) > 1:  # a file's own header stays first
            return source.line_start(later[0].directive.start)
        return source.next_line(block[-1].directive.end)

    def _last_block(self, includes: list[Include]) -> list[Include]:
        block = includes[-1:]
        for include in reversed(includes[:-1]):
            if self._source.next_line(include.directive.end) != block[0].directive.start:
                break
            block.insert(0, include)
        return block
