"""Numbers a file's lines as a change will, so that `__LINE__` is the same before and after."""

from collections.abc import Iterator

from refactor.plan import Draft, Edit, splice
from refactor.syntax.regions import Context
from refactor.syntax.source import Source, as_cpp


def with_line_numbers_of(final: Draft, earlier: Draft) -> bytes:
    """Give the earlier text, with a `#line` wherever the final one gains or loses lines."""
    source = as_cpp(earlier.current)
    edits = []
    for offset in sorted(
        {_place_for_directive(source, o) for o in _needed_line_directives(final, earlier, source)}
    ):
        line = final.new_lines.at(final.current_offset(earlier.original_offset(offset))) + 1
        edits.append(Edit("", offset, offset, b"\n#line %d\n" % line))
    return splice(source.data, edits)


def _needed_line_directives(final: Draft, earlier: Draft, source: Source) -> Iterator[int]:
    """Yield the offsets where a `#line` must give an earlier state the final numbers."""
    ends = [
        earlier.current_offset(span.old_end)
        for span in final.spans
        if final.original.count(b"\n", span.old_start, span.old_end)
        != final.current.count(b"\n", span.new_start, span.new_end)
    ]
    yield from ends
    # A `#line` in a skipped branch does nothing but take up lines, so one follows each branch.
    for directive in source.directives:
        if ends and directive.end >= ends[0] and directive.keyword.startswith(("el", "endif")):
            yield source.next_line(directive.end)


def _place_for_directive(source: Source, offset: int) -> int:
    """Give the first offset from here that is outside any directive, comment or string."""
    while 0 < offset < len(source.data):
        directive, region = source.directive_at(offset - 1), source.region_at(offset)
        if directive:
            offset = source.next_line(directive.end)
        elif region.context is not Context.CODE and region.start < offset:
            offset = region.end
        else:
            break
    return max(offset, source.start_after_bom)
