"""Adds `#include`s to a file, spelled and placed as it does its others."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, takewhile

from refactor.codes import FindingCode
from refactor.model.definitions import has_guard
from refactor.model.includes import Include, includes_in
from refactor.model.translation_unit import TranslationUnit
from refactor.plan import Attention, Edit, Finding, Severity
from refactor.rewrites.shared.include_places import harmless_places
from refactor.syntax.cpp.outline import line_before, start_of_code
from refactor.syntax.languages import is_header
from refactor.syntax.preprocessor.directives import Directive
from refactor.syntax.preprocessor.logic import implies
from refactor.syntax.preprocessor.tokens import code_tokens
from refactor.syntax.source import Source

# Precompiled headers, and those that set up the system's own.
_MUST_BE_FIRST = re.compile(r"(?i)stdafx|pch|precomp\w*|config|\w+_(pch|setup)")


class Includer:
    """Collects the headers that one file is to include."""

    def __init__(
        self, unit: TranslationUnit, before: int | None = None, avoided: Sequence[range] = ()
    ) -> None:
        """An include must come `before` an offset, and stand in none of the `avoided` stretches."""
        self.unit = unit
        self._needed_at = len(unit.source.data) if before is None else before
        self._avoided_stretches = avoided
        self._source = unit.source
        self._project = unit.project
        self._is_quoted_by_name: dict[str, bool] = {}  # of the includes to add

    def can_add(self, path: str) -> bool:
        """Whether a file is a header that this one can include.

        One that includes this file in turn would be read too late.
        """
        return is_header(path) and self._source not in self._project.includes.reach(path)

    def add(self, path: str, needed_at: int) -> None:
        """Plan an include of a project's file, unless the offset `needed_at` has it already."""
        if not self.unit.surely_sees(path, needed_at):
            # The keys are the includes to add. True writes `"name"`, and False `<name>`.
            self._is_quoted_by_name[self._spelling_from_search_folder(path)] = True

    def add_by_name(self, name: str, *, is_quoted: bool = True) -> None:
        """Plan an include of a header from outside the project, unless the unit has one already."""
        seen = (include.name for source in self.unit.sources for include in includes_in(source))
        if name not in seen:
            self._is_quoted_by_name[name] = is_quoted

    def surely_has(self, path: str) -> bool:
        """Whether every build has included the file `path` before the place that needs it."""
        return self.unit.surely_sees(path, self._needed_at)

    def lacks(self, header: str) -> bool:
        """Whether the file still needs an include of `header`: `<a.h>`, `"a.h"` or a bare name.

        It does unless each build that reads the place which needs the header has included it by
        then. A file that the header itself includes does not need it.
        """
        source, name, includes = self._source, header.strip('<>"'), self._project.includes
        path = self._path_of(name, is_quoted=header[0] != "<")
        if path and (
            source in includes.reach(path)
            or self.surely_has(path)
            or self._gets_from_includers(path)
        ):
            return False
        known = source.condition_at(self._needed_at)
        starts = (
            include.directive.start for include in includes_in(source) if include.name == name
        )
        return not any(
            at < self._needed_at and implies(known, source.condition_at(at)) for at in starts
        )

    def _path_of(self, name: str, *, is_quoted: bool = True) -> str | None:
        """Find the project's file that an `#include` of this name would reach from here."""
        no_directive = Directive(0, 0, "", 0)  # `resolve` does not look at it
        include = Include(self._source, no_directive, name, is_quoted)
        return self._project.includes.resolve(include)

    def _gets_from_includers(self, path: str) -> bool:
        """Whether this file is a fragment that can count on its includers for the header `path`.

        It must have no guard and no includes, only headers may include it, and every unit that
        reads it must also read `path`.
        """
        source, includes = self._source, self._project.includes
        if not is_header(source.path) or has_guard(source) or includes_in(source):
            return False
        readers = includes.readers(source.path) - {source.path}
        units = list(filter(includes.is_unit, readers))
        return (
            bool(units)
            and all(path in includes.unit_of(unit) for unit in units)
            and all(map(is_header, includes.includers[source.path]))
        )

    def add_as_spelled(self, header: str) -> None:
        """Plan an include of `<a.h>`, `"a.h"` or a bare name.

        A bare name is spelled like the file's first include from that folder, or else gets quotes.
        """
        name, present = header.strip('<>"'), includes_in(self._source)
        folder = name.partition("/")[0]
        alike = [
            include.is_quoted for include in present if include.name.partition("/")[0] == folder
        ]
        self._is_quoted_by_name[name] = header[0] == '"' if header[0] in '<"' else all(alike[:1])

    def _deletions_of_late_copies(self, names: Sequence[str]) -> Iterator[Edit]:
        """Delete the includes of these names that come too late for the change.

        With the insertion, that moves them up. One under an `#if`, with a comment, or touching an
        avoided stretch stays.
        """
        source = self._source
        for _, directive, name, _ in includes_in(source):
            start, end = source.line_start(directive.start), source.next_line(directive.end)
            has_comment = any(mark in source.data[start:end] for mark in (b"//", b"/*"))
            is_plain = not source.condition_at(start) and not has_comment
            is_free = not any(
                span.start <= end and start < span.stop for span in self._avoided_stretches
            )
            if name in names and start > self._needed_at and is_plain and is_free:
                # Between two empty lines, it takes the second along.
                following = source.next_line(end)
                is_alone = not (
                    source.data[source.line_start(start - 1) : start] + source.data[end:following]
                ).strip()
                yield Edit(source.path, start, following if is_alone else end, b"")

    def findings(self) -> Iterator[Finding]:
        """Yield one insertion for each place where wanted includes go."""
        by_offset: dict[int, list[str]] = defaultdict(list)
        for name in sorted(self._is_quoted_by_name):
            by_offset[self._offset_for(name)].append(name)
        for offset, names in by_offset.items():
            spelled = (
                f'"{name}"' if self._is_quoted_by_name[name] else f"<{name}>" for name in names
            )
            lines = "\n".join(f"#include {name}" for name in spelled)
            if offset <= self._source.first_token and _opens_with_module_declaration(self._source):
                lines = f"module;\n{lines}"  # only this fragment may come before the declaration
            edit = self._source.insert_lines(offset, self._with_blank_line_if_first(lines, offset))
            yield Finding(
                Severity.CHANGE,
                f"include {', '.join(names)}",
                self._project.place(self._source.path, offset),
                edits=(edit, *self._deletions_of_late_copies(names)),
                attention=Attention.INSERTED,
                code=FindingCode.INCLUDE_ADDED,
            )

    def _spelling_from_search_folder(self, path: str) -> str:
        """Name a header from a folder that other includes are known to be searched in."""
        own_folder = posixpath.dirname(self._source.path)
        for source in self._project.includes.reach(self._source.path):
            for include in includes_in(source):
                target = self._project.includes.resolve(include) or ""
                if not f"/{target}".endswith(f"/{include.name}"):
                    continue
                # The folder in which the compiler found that header. If it is just the includer's
                # own, nothing shows that it is on the search path.
                root = target.removesuffix(include.name)
                is_beside = root.rstrip("/") == posixpath.dirname(source.path)
                if path.startswith(root) and not is_beside:
                    return path.removeprefix(root)
        return posixpath.relpath(f"/{path}", f"/{own_folder}")

    @cached_property
    def _include_blocks(self) -> list[list[Include]]:
        """The runs of includes on adjacent lines that every build reads before the code."""
        source, blocks = self._source, list[list[Include]]()
        for include in includes_in(source):
            start, end = include.directive.start, include.directive.end
            if start > min(source.first_token, self._needed_at) or source.condition_at(start):
                continue
            # An avoided range includes the offset at its end, so its text ends at `stop - 1`.
            if any(span.start < end and start < span.stop - 1 for span in self._avoided_stretches):
                continue
            if not blocks or source.next_line(blocks[-1][-1].directive.end) != source.line_start(
                start
            ):
                blocks.append([])
            blocks[-1].append(include)
        return blocks

    def _offset_for(self, name: str) -> int:
        """Find where to insert an include: at its usual place, or else at the nearest harmless one.

        A place is harmful above a `#define` that configures the header, or under `#pragma pack`.
        """
        usual = self._usual_offset(name)
        # It may move down as far as the first code, or the place that needs it.
        limit = max(usual, min(self._source.first_token, self._needed_at))
        places = harmless_places(self._project, self._source, limit, self._path_of(name))
        if not places or any(usual in place for place in places):
            return usual
        edges = (edge for place in places for edge in (place.start, place.stop - 1))
        # Either end of an avoided stretch will do. Its range includes the end, at `stop - 1`.
        free = [
            at
            for at in edges
            if not any(s.start < at < s.stop - 1 for s in self._avoided_stretches)
        ]
        return min(free, key=lambda at: abs(at - usual), default=usual)

    def _usual_offset(self, name: str) -> int:
        """Find where an include belongs: in the block most like it, in alphabetical order.

        It never goes before the file's own header, or before one that must be first.
        """
        source, is_quoted = self._source, self._is_quoted_by_name[name]
        if not self._include_blocks:
            return self._offset_of_first()

        def likeness(block: list[Include]) -> int:
            alike = (include.name for include in block if include.is_quoted == is_quoted)
            # The 1 makes any include with the same delimiters better than none.
            return max((1 + _name_likeness(name, other) for other in alike), default=0)

        stem = posixpath.basename(source.path).partition(".")[0]
        first = self._include_blocks[0][0]
        first_stem = posixpath.basename(first.name).partition(".")[0]
        pinned = first if first_stem == stem or _MUST_BE_FIRST.fullmatch(first_stem) else None
        blocks = [
            block for block in self._include_blocks if block != [pinned]
        ] or self._include_blocks
        block = max(reversed(blocks), key=likeness)  # in a tie, the last
        peers = [i for i in block if i.is_quoted == is_quoted and i != pinned]
        if later := next((include for include in peers if include.name > name), None):
            return source.line_start(later.directive.start)
        # With none of its kind in the block, a `<...>` include goes first and a quoted one last.
        if not peers and not is_quoted and block[0] != pinned:
            return source.line_start(block[0].directive.start)
        return source.next_line((peers or block)[-1].directive.end)

    def _offset_of_first(self) -> int:
        """Find the place for an include in a file that has none."""
        source = self._source
        if self._needed_at >= source.first_token:
            return _first_place(source)
        # A directive above the code needs it, so it goes above that, or above the `#if` around it.
        opening = (d for d in source.directives if d.start <= self._needed_at)
        last = [d for d in opening if not source.condition_at(d.start)][-1:]
        return line_before(source, last[0].start) if last else source.start_after_bom

    def _with_blank_line_if_first(self, lines: str, offset: int) -> str:
        """Add an empty line after the include `lines` at an offset, if they are the file's first.

        That is done only if text follows at once, and if they serve an edit further down.
        """
        source = self._source
        # `_needed_at` is the offset of that edit, or the end of the file if none was given.
        is_for_an_edit = not self._include_blocks and self._needed_at < len(source.data)
        is_followed = source.data[offset : source.next_line(offset)].strip()
        return f"{lines}\n" if is_for_an_edit and is_followed else lines


def _opens_with_module_declaration(source: Source) -> bool:
    """Whether a file's code starts with `export module NAME` or `module NAME;`."""
    first = [token.text for token in islice(code_tokens(source.data, source.first_token), 3)]
    # The name may go on, as in `module a.b;` or `module a:part;`. A bare `module;` has none.
    is_implementation = first[:1] == ["module"] and first[2:] in ([";"], ["."], [":"])
    return is_implementation or first[:2] == ["export", "module"]


def _first_place(source: Source) -> int:
    """Find where a file's first include goes: after its guard, and before its code.

    Nothing may come before `module;`. A comment stays with the code below it, unless it is a
    licence.
    """
    first = [token.text for token in islice(code_tokens(source.data, source.first_token), 2)]
    if first == ["module", ";"]:
        return source.next_line(source.first_token)
    start = start_of_code(source)
    above = min(start, max(line_before(source, start), source.start_after_bom))
    return start if re.search(rb"(?i)copyright|licen[sc]e", source.data[above:start]) else above


def _name_likeness(first: str, second: str) -> int:
    """Score two headers' names: the leading folders they share, and 1 if both lack a suffix."""
    pairs = zip(first.split("/")[:-1], second.split("/")[:-1], strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    return shared + (posixpath.splitext(first)[1] == posixpath.splitext(second)[1] == "")
