"""Finds the edits that no compiler sees, since a macro drops them or is never expanded.

A branch that was read does not show that: `assert(x)` under NDEBUG stands in one. So a marker is
put at each such edit, and looked for in what the preprocessor gives.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from refactor.model.project import Project
from refactor.plan import Draft, Edit, Span, splice
from refactor.platforms import relative_path
from refactor.syntax.cpp.neighbours import body_start, callees_around, text_before
from refactor.syntax.preprocessor.tokens import Kind, code_tokens
from refactor.syntax.source import Source, as_cpp
from refactor.verify.checks.trees import Trees, Unit
from refactor.verify.compilers.compiler import Compiler
from refactor.verify.steps import Runner, TimedOut

_MARKER = b"pdrefactor_reached_"
_NUMBERED_MARKER = re.compile(_MARKER + rb"(\d+)_")


class _EditPlace(NamedTuple):
    """An edit that a macro may keep from the compiler."""

    file: Path
    offset: int  # of a new token, in the edited file
    line: int  # as the file stands now


def discarded_lines(
    trees: Trees, runner: Runner, files_read: Mapping[Unit, set[Path]], lines: set[tuple[Path, int]]
) -> set[tuple[Path, int]]:
    """Pick the changed `lines` with an edit that reaches no unit's tokens.

    `files_read` has the units that build, with the files that each reads.
    """
    change, compiler = trees.change, Compiler(runner, launcher=None)
    every = (
        _edits_that_macros_may_discard(change.project, file, change.drafts[file])
        for file in {f for f, _ in lines}
    )
    places = sorted(
        place for found in every for place in found if (place.file, place.line) in lines
    )
    pending = dict(enumerate(places))

    def with_markers(file: Path, draft: Draft) -> bytes:
        edits = (
            Edit("", place.offset, place.offset, b" %s%d_ " % (_MARKER, number))
            for number, place in enumerate(places)
            if place.file == file
        )
        return splice(draft.current, edits)

    def look_in(unit: Unit) -> None:
        sought = [n for n, place in list(pending.items()) if place.file in files_read[unit]]
        if sought:  # a marker that makes preprocessing fail has been reached
            for number in _markers_reached(compiler, trees, unit, if_it_fails=sought):
                pending.pop(number, None)

    if places:
        with trees.rewritten_in_last_state({place.file for place in places}, with_markers):
            runner.each(
                "Following macros",
                list(files_read),
                look_in,
                lambda unit: relative_path(unit.command.source, change.root),
            )
    return {(place.file, place.line) for place in pending.values()}


def _markers_reached(
    compiler: Compiler, trees: Trees, unit: Unit, if_it_fails: list[int]
) -> list[int]:
    """List the markers in a unit's tokens, or give `if_it_fails` if it does not preprocess."""
    try:
        run = compiler.preprocess(unit.command, trees.views[-1])
    except TimedOut:
        return []  # a run that was cut off shows no marker to be reached
    if run.failure:
        return if_it_fails
    return [int(number) for side in run.sides for number in _NUMBERED_MARKER.findall(side.text)]


def _edits_that_macros_may_discard(
    project: Project, file: Path, draft: Draft
) -> Iterator[_EditPlace]:
    """Yield a place for a marker at each edit of tokens in a macro's body or arguments."""
    source = as_cpp(draft.current)
    for span in draft.spans:
        if span.needs_build and span.old_start < span.old_end:  # new lines are no macro's concern
            for offset in _starts_of_new_text(draft, span):
                if _may_a_macro_discard(project, source, offset):
                    line = draft.old_lines.at(draft.original_offset(offset)) + 1
                    yield _EditPlace(file, offset, line)


def _starts_of_new_text(draft: Draft, span: Span) -> set[int]:
    """Find where an edit's tokens first differ, and each name that it brings in.

    If `f(a)` becomes `g(h(a))`, those are the places of `g` and `h`.
    """
    old = [token.text for token in code_tokens(draft.original, span.old_start, span.old_end)]
    new = list(code_tokens(draft.current, span.new_start, span.new_end))
    differing = (t.start for n, t in enumerate(new) if old[n : n + 1] != [t.text])
    names = {token.start for token in new if token.kind is Kind.WORD and token.text not in old}
    return {next(differing, span.new_end), *names}


def _may_a_macro_discard(project: Project, source: Source, offset: int) -> bool:
    """Whether a place is in a macro's body or arguments, and can take a marker.

    A marker is a made-up word that is put there, and then sought in the preprocessor's output.
    """
    if not (directive := source.directive_at(offset)):
        return any(project.may_be_macro(name.text) for name, _ in callees_around(source, offset))
    macro = source.macro_of(directive)
    if not macro or offset < body_start(source, directive):
        return False
    # What only an `#if` expands leaves no tokens, and `#` must stay before its parameter.
    is_tested = project.bindings.is_reached_by_conditions(macro.name.text)
    return not is_tested and text_before(source, offset) != "#"
