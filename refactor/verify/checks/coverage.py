"""The lines of code that a change touches, and which of them a compiler has seen."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from refactor.plan import FORMATTER, Draft
from refactor.syntax.languages import is_cpp_file
from refactor.syntax.preprocessor.conditions import Condition, spelled_condition
from refactor.syntax.regions import Context
from refactor.syntax.source import Source, as_cpp
from refactor.verify.checks.trees import Trees
from refactor.verify.outcome import Coverage, Unchecked
from refactor.verify.scratch.probes import Probes

_ONE_WORD_ARGUMENT = re.compile(rb"(?<!defined)\(\s*(\w+)\s*[,)]|,\s*(\w+)\s*[,)]")


class Line(NamedTuple):
    """A line that verification should show to a compiler."""

    file: Path
    number: int  # as the file stands now
    probes: frozenset[int]  # any of these shows that it was read
    condition: Condition
    needs_build: bool = False
    is_changed: bool = True  # if not, it is a condition that may still come to an old name


def files_of_interest(trees: Trees) -> set[Path]:
    """The changed files of code, and those with a condition that may still test an old name."""
    change = trees.change
    suspects = (file for file in trees.project_files() if any(_tests_of_old_names(trees, file)))
    # `trees.files` are those that units may read, so they are code whatever their names.
    return {f for f in change.drafts if is_cpp_file(f.name) or f in trees.files}.union(suspects)


def lines_of_interest(trees: Trees, probes: Probes, files: Iterable[Path]) -> Iterator[Line]:
    """Yield the changed lines, and the conditions that may still test an old name."""
    for file in sorted(files):
        draft = trees.draft(trees.change.last, file)
        source = as_cpp(draft.current)
        scopes = probes.scopes(file, draft, source)
        needs_build = _changed_offsets(draft, source)  # its keys are all the changed lines
        for offset in dict.fromkeys([*_tests_of_old_names(trees, file), *needs_build]):
            yield Line(
                file,
                number=draft.old_lines.at(draft.original_offset(offset)) + 1,
                probes=scopes.at(offset),
                condition=_condition_at(source, offset),
                needs_build=needs_build.get(offset, False),
                is_changed=offset in needs_build,
            )


def _condition_at(source: Source, offset: int) -> Condition:
    """Give the condition under which the preprocessor reads an offset.

    An `#elif` is read when the branch before it is not taken. An `#else` or `#endif` needs only the
    condition around its whole conditional.
    """
    directive = source.directive_at(offset)
    if directive and directive.keyword.startswith("elif"):
        return source.condition_at(directive.rest)  # just past the keyword
    if directive and directive.keyword in ("else", "endif"):
        return source.condition_at(directive.start)[:-1]
    return source.condition_at(offset)


def _changed_offsets(draft: Draft, source: Source) -> dict[int, bool]:
    """Give an offset in each changed line of code, with whether only a build can prove it."""
    by_line: dict[int, tuple[int, bool]] = {}
    for span in draft.spans:
        if span.rules == {FORMATTER}:
            continue
        # An edit counts at the first non-blank of each line that it writes, or else at its start.
        words = re.finditer(rb"\S[^\r\n]*", draft.current[span.new_start : span.new_end])
        for offset in [span.new_start + word.start() for word in words] or [span.new_start]:
            # A deletion may have taken out code, though a comment now stands in its place.
            if source.context_at(offset) is not Context.COMMENT or span.new_start == span.new_end:
                line = draft.new_lines.at(offset)
                by_line[line] = offset, span.needs_build or by_line.get(line, (0, False))[1]
    return dict(by_line.values())


def _tests_of_old_names(trees: Trees, file: Path) -> Iterator[int]:
    """Yield the offset of each `#if` that still tests an old name, or may paste one together.

    `#if HAS(FOO)` may test `OLD_HAS_FOO`, so a macro's argument counts if it starts or ends an old
    name and is more than one letter.
    """
    renames, text = trees.change.renames, trees.draft(trees.change.last, file).current
    if renames:
        for match in re.finditer(rb"#[ \t]*(?:el)?if(?:\\\r?\n|[^\n])*", text):
            arguments = _ONE_WORD_ARGUMENT.findall(match[0])
            parts = [(first or later).decode() for first, later in arguments]
            if not renames.keys().isdisjoint(re.findall(r"\w+", match[0].decode("latin-1"))) or any(
                len(part) > 1 and (old.startswith(part) or old.endswith(part))
                for part in parts
                for old in renames
            ):
                yield match.start()


def coverage_of(
    lines: Collection[Line],
    unchecked: Iterable[Line],
    read: set[Path],
    seen: set[int],
    discarded: set[tuple[Path, int]],
) -> Coverage:
    """Group the unchecked lines by cause.

    `read` are the files, and `seen` the probes, that were read. `discarded` are the lines
    whose edits macros kept from the compiler.
    """
    groups: dict[str, list[tuple[Path, int]]] = defaultdict(list)
    for line in unchecked:
        if line.file not in read:
            reason = "in files that no unit reads"
        elif (line.file, line.number) in discarded:
            reason = "in what a macro drops, or in a macro that no unit expands"
        # No `#if` kept the preprocessor from the line, so the unit itself is the cause.
        elif line.probes & seen or not line.condition:
            reason = "in units that do not build"
        else:
            reason = f"under #if {spelled_condition(line.condition)}"
        if line.is_changed:
            groups[reason].append((line.file, line.number))
    found = (Unchecked(reason, tuple(places)) for reason, places in groups.items() if places)
    total = sum(line.is_changed for line in lines)
    return Coverage(total, tuple(sorted(found, key=lambda group: -len(group.lines))))
