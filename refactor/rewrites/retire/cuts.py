"""Removes whole lines, and the blank lines that a person would remove with them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from refactor.codes import FindingCode
from refactor.syntax.cpp.branches import places_before
from refactor.syntax.cpp.neighbours import code_between, text_before
from refactor.syntax.languages import Language
from refactor.syntax.preprocessor.directives import Directive
from refactor.syntax.regions import Context
from refactor.syntax.source import Source

_BLANK_LINES = re.compile(rb"(?:[ \t]*(?:\r\n?|\n))*")


class Splice(NamedTuple):
    """New text for a stretch of a file, with the retired macros that cause it."""

    start: int
    end: int
    text: bytes
    names: frozenset[str]
    code: FindingCode


def lines_of(source: Source, first: Directive, last: Directive | None = None) -> tuple[int, int]:
    """Give the start and end of the lines from one directive to another, or of `first` alone.

    A comment before the `#` is left out, since it may have begun on an earlier line.
    """
    start = source.line_start_after_bom(first.start)
    is_alone = not source.data[start : first.start].strip()
    return start if is_alone else first.start, source.next_line((last or first).end)


def own_lines(source: Source, first: int, last: int, *, is_exact: bool) -> tuple[int, int] | None:
    """Give the lines of a use that has them to itself, or None.

    A `;` after it is included if the use is a whole statement, unless `is_exact` asks to keep every
    token. Inside a directive, the line must end in a backslash.
    """
    data, directive = source.data, source.directive_at(first)
    start, end = source.line_start_after_bom(first), source.next_line(last)
    rest = re.fullmatch(rb"[ \t]*(?P<semicolon>;?)[ \t]*(?P<backslash>\\?)\s*", data[last:end])
    if data[start:first].strip() or not rest or bool(directive) != bool(rest["backslash"]):
        return None
    if rest["semicolon"]:
        # What may come before a statement. "" is the start of the file. After `}` only a call
        # counts, since in `struct S {} NAME;` the `;` ends the declaration.
        ends = [";", "{", *(["}"] if data[last - 1] == ord(")") else [])]
        if not directive:
            ends.append("")
        if is_exact or any(
            text_before(source, at) not in ends for at in places_before(source, first)
        ):
            return None
    return start, end


def with_comment_above(source: Source, start: int, end: int, names: Iterable[str]) -> int:
    """Give a cut's start, moved up over the comment above it if that is only about what is cut.

    A comment that also heads similar lines below stays, unless it has one of the `names`. So do
    licences and instructions to tools.
    """
    above = start
    # Go up over comments that have their lines to themselves. A blank line or code ends that.
    while above > source.start_after_bom:
        line = source.line_start(above - 1)
        code = above - len(source.data[line:above].lstrip())
        region = source.region_at(code)
        if (
            code == above
            or region.context is not Context.COMMENT
            or source.data[region.end : above].strip()
        ):
            break
        if source.data[(line := source.line_start(region.start)) : region.start].strip():
            break
        above = max(line, source.start_after_bom)
    comment = source.data[above:start]
    following = source.data[end : source.next_line(end)].strip()
    if source.language is Language.CPP:
        heads_a_group = bool(re.match(rb"#\s*(cmake)?define", following))
    else:  # of commands, or of the items of a list
        command, opening, _ = source.data[start:end].strip().partition(b"(")
        is_item = bool(following) and not following.startswith((b"#", b")"))
        heads_a_group = following.startswith(command) if opening else is_item
    is_own = any(name.encode() in comment for name in names) or not heads_a_group
    is_kept = re.search(
        rb"(?i)^#!|copyright|licen[sc]e|pdrefactor:|clang-format|NOLINT(BEGIN|END)", comment
    )
    return above if is_own and not is_kept else start


def surplus_indents(
    source: Source, branch: Directive, following: Directive
) -> Iterator[tuple[int, int, int]]:
    """Yield (start, end, width) for the blanks before or after each `#` inside a branch.

    `width` is how much deeper they all are indented than the branch's own directive. That much goes
    when the conditional around them does.
    """
    directives = source.directives
    body = directives[bisect_right(directives, branch) : bisect_left(directives, following)]
    after = [(d.start + 1, d.rest - len(d.keyword)) for d in (branch, *body)]
    # A pragma stands with the code that it is about.
    has_code = next(code_between(source, branch.end, following.start), None)
    indented = (d for d in (branch, *body) if d.keyword != "pragma" or not has_code)
    before = [(source.line_start(d.start), d.start) for d in indented]
    for spans in (before, after):
        outer, *gaps = (source.data[start:end] for start, end in spans)
        if gaps and all(gap.startswith(outer) and not gap.strip(b" \t") for gap in gaps):
            width = min(map(len, gaps)) - len(outer)
            yield from ((start, end, width) for start, end in spans[1:] if width)


def with_blank_lines(source: Source, cuts: Iterable[Splice]) -> Iterator[Splice]:
    """Widen cuts of whole lines over the blank lines that a person would take with them.

    Cuts that only blank lines part become one. Blank lines go at either end of the file and beside
    a brace, and one run of them stays where there were two.
    """
    return (_widened(source, cut) for cut in _merged_over_blank_lines(source.data, cuts))


def _merged_over_blank_lines(data: bytes, cuts: Iterable[Splice]) -> list[Splice]:
    """Join the cuts that only blank lines part. The last such run becomes the joined cut's text."""
    merged: list[Splice] = []
    for cut in sorted(cuts, key=lambda cut: (cut.start, cut.end)):
        if merged and not data[merged[-1].end : cut.start].strip():
            last = merged.pop()
            gap = data[last.end : cut.start] or last.text
            cut = last._replace(end=max(last.end, cut.end), text=gap, names=last.names | cut.names)
        merged.append(cut)
    return merged


def _widened(source: Source, cut: Splice) -> Splice:
    """Add the blank lines around a cut that should go with it. Its text is blank lines to keep."""
    data, above = source.data, _start_of_blank_lines_before(source, cut.start)
    below = match.end() if (match := _BLANK_LINES.match(data, cut.end)) else cut.end
    has_blank_above, has_blank_below = above < cut.start, below > cut.end
    # Enough text to see `}  // namespace` below, and a `{` with its line break above.
    following = data[below : below + 200].lstrip(b" \t")
    follows_brace = data[max(0, above - 3) : above].rstrip().endswith(b"{")
    is_last = not following or (following.startswith(b"}") and not _closes_namespace(following))
    if is_last:  # in the file or in a block
        return cut._replace(start=above, end=below, text=b"")
    is_first_in_file = above <= source.start_after_bom
    # A namespace is no such body: it keeps its blank line.
    is_first_in_body = not has_blank_above and follows_brace and _starts_a_body(source, cut.start)
    if is_first_in_file or is_first_in_body or (has_blank_above and has_blank_below):
        return cut._replace(end=below, text=b"")
    # Blank lines between merged cuts only stay where nothing else parts the lines around.
    is_parted = has_blank_above or has_blank_below or follows_brace
    return cut._replace(text=b"") if is_parted else cut


def _start_of_blank_lines_before(source: Source, offset: int) -> int:
    """Move an offset at the start of a line up over the blank lines above it."""
    while offset > source.start_after_bom:
        line_above = source.line_start(offset - 1)
        if source.data[line_above:offset].strip():
            break
        offset = line_above
    return offset


def _starts_a_body(source: Source, start: int) -> bool:
    """Whether a cut that follows a `{` opens a body, in which no blank line should come first.

    A namespace or an `extern` block does not count, nor a `{` under an `#if` whose `#endif` is cut:
    there a blank line is the author's.
    """
    line = source.data[source.line_start(start - 1) : start]
    is_namespace = line.lstrip().startswith((b"namespace", b"extern", b"inline namespace"))
    directive = source.directive_at(source.data.find(b"#", start, source.next_line(start)))
    return not is_namespace and not (directive and directive.keyword == "endif")


def _closes_namespace(text: bytes) -> bool:
    """Whether a line is a `}` with a comment such as `// namespace a`."""
    return bool(re.match(rb"\}\s*;?[ \t]*(//|/\*)\s*(end |anonymous )*namespace", text))
