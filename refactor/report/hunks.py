"""A draft's changes as lines. The draft knows where it changed, so no whole-file diff is run."""

import io
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from refactor.plan import Draft

CONTEXT_LINES = 3


class Run(NamedTuple):
    """Lines that stay, followed by lines that go and lines that come."""

    kept: list[bytes]
    removed: list[bytes]
    added: list[bytes]


class Hunk(NamedTuple):
    """One `@@` section of a patch."""

    header: str
    runs: list[Run]


class _ChangedLines(NamedTuple):
    """Some lines of the old text, and those that take their place."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def split_lines(data: bytes) -> list[bytes]:
    return io.BytesIO(data).readlines()  # at \n alone, as git does


def hunk_header(old_start: int, old_count: int, new_start: int, new_count: int) -> str:
    """Give a hunk's `@@` line. The starts count from 0, but the printed lines count from 1.

    A side with no lines names the line before it, so its start is not raised.
    """
    old_line, new_line = old_start + bool(old_count), new_start + bool(new_count)
    return f"@@ -{old_line},{old_count} +{new_line},{new_count} @@"


def hunks_of(draft: Draft) -> Iterator[Hunk]:
    """Yield the hunks of a unified diff. Changes whose context would overlap share one."""
    old, new = split_lines(draft.original), split_lines(draft.current)
    groups: list[list[_ChangedLines]] = []
    for block in _changed_blocks(draft, old, new):
        if groups and block.old_start - groups[-1][-1].old_end <= 2 * CONTEXT_LINES:
            groups[-1].append(block)
        else:
            groups.append([block])
    for blocks in groups:
        lead = min(CONTEXT_LINES, blocks[0].old_start)
        old_start, new_start = blocks[0].old_start - lead, blocks[0].new_start - lead
        runs, position = [], old_start
        for block in blocks:
            removed = old[block.old_start : block.old_end]
            added = new[block.new_start : block.new_end]
            runs.append(Run(old[position : block.old_start], removed, added))
            position = block.old_end
        trail = old[position : position + CONTEXT_LINES]
        old_count = position + len(trail) - old_start
        new_count = blocks[-1].new_end + len(trail) - new_start
        yield Hunk(
            hunk_header(old_start, old_count, new_start, new_count), [*runs, Run(trail, [], [])]
        )


def _changed_blocks(draft: Draft, old: list[bytes], new: list[bytes]) -> list[_ChangedLines]:
    """List the runs of lines that differ. Only the lines that an edit touched are compared."""
    old_at, new_at = draft.old_lines.at, draft.new_lines.at
    touched: list[_ChangedLines] = []
    for span in draft.spans:
        block = _ChangedLines(
            old_at(span.old_start),
            old_at(span.old_end) + 1,
            new_at(span.new_start),
            new_at(span.new_end) + 1,
        )
        if touched and block.old_start < touched[-1].old_end:
            block = touched.pop()._replace(old_end=block.old_end, new_end=block.new_end)
        touched.append(block)
    changed: list[_ChangedLines] = []
    for old_start, old_end, new_start, new_end in touched:
        matcher = SequenceMatcher(None, old[old_start:old_end], new[new_start:new_end])
        for tag, old_from, old_to, new_from, new_to in matcher.get_opcodes():
            if tag == "equal":
                continue
            block = _ChangedLines(
                old_start + old_from, old_start + old_to, new_start + new_from, new_start + new_to
            )
            if changed and block.old_start == changed[-1].old_end:
                block = changed.pop()._replace(old_end=block.old_end, new_end=block.new_end)
            changed.append(block)
    return changed
