"""The edits that change one header's guard. They change no token."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from refactor.model.guards import Guard, guard_of, pragma_once_of
from refactor.plan import Edit, Proof
from refactor.rewrites.guards.options import PRAGMA_ONCE
from refactor.syntax.preprocessor.directives import Directive, operands
from refactor.syntax.preprocessor.tokens import decode, encode
from refactor.syntax.source import Source

# A comment that names a guard and says nothing else, even if the name has gone stale.
_CLOSING_NAME = re.compile(
    rb"\s*/[/*][\s!#]*(?:(?:if(?:ndef)?|not|end(?: of)?|defined)\b[\s!(]*)*"
    rb"(\w*_\w*)\)?\s*(?:\*/\s*)?"
)
_USUAL_END = "#endif  // {}"


def edits_to_rename(source: Source, guard: Guard, new: str) -> Iterator[Edit]:
    """Yield the edits that rename a guard in its `#ifndef`, `#define` and closing comment."""
    for directive in (guard.opening, guard.definition):
        name = next(t for t in operands(source.data, directive) if t.text == guard.name)
        yield _edit(source, name.start, name.end, new)
    if span := _name_in_comment(source, guard):
        yield _edit(source, *span, new)


def _name_in_comment(source: Source, guard: Guard) -> tuple[int, int] | None:
    """Find the guard's name, or a stale one, in the comment after the `#endif`."""
    # These are the arguments for a search from just past the word `endif` to the line's end.
    after_endif = source.data, guard.end.rest, guard.end.end
    if exact := re.compile(rb"\b%s\b" % re.escape(encode(guard.name))).search(*after_endif):
        return exact.span()
    stale = _CLOSING_NAME.fullmatch(*after_endif)
    return stale and stale.span(1)


def as_pragma_once(source: Source, guard: Guard, *, keeps_name: bool) -> Iterator[Edit]:
    """Yield the edits that turn a guard into `#pragma once`.

    With `keeps_name` the macro stays defined, for whoever tests it.
    """
    if pragma_once_of(source):
        yield edit_deleting_line(source, guard.opening)
    else:
        last = operands(source.data, guard.opening)[-1]
        yield _edit(source, guard.opening.start, last.end, PRAGMA_ONCE)
    if not keeps_name:
        yield edit_deleting_line(source, guard.definition)
    # The `#endif` goes with the blank lines above it, back to the directive before it at most.
    start = source.line_start(guard.end.start)
    if before := source.data[start : guard.end.start].rstrip():  # a comment ends on its line
        yield _edit(source, start + len(before), guard.end.end, text="")
        return
    # A guard's `#endif` is the file's last directive.
    floor = source.next_line(source.directives[-2].end)
    while start > floor and not source.data[source.line_start(start - 1) : start].strip():
        start = source.line_start(start - 1)
    yield _edit(source, start, source.next_line(guard.end.end), text="")


def as_guard(source: Source, pragma: Directive, name: str, ending: str) -> Iterator[Edit]:
    """Yield the edits that turn `#pragma once` into a guard, with the `#endif` line `ending`.

    The guard opens above all code, wherever the pragma stood.
    """
    top = min(source.directives[0].start, source.first_token)
    # Only the text of this edit is used, which has the file's line endings.
    opening = source.insert_lines(offset=0, text=f"#ifndef {name}\n#define {name}").text
    if top == pragma.start:
        end = operands(source.data, pragma)[-1].end
        yield _edit(source, pragma.start, end, decode(opening.rstrip()))
    else:
        start = source.line_start_after_bom(top)
        # If a comment shares the line, the guard opens after it.
        start = start if not source.data[start:top].strip() else top
        yield _edit(source, start, start, decode(opening))
        yield edit_deleting_line(source, pragma)
    ends_in_blank_line = not source.data.splitlines()[-1].strip()
    # `ending` may have a `{}` for the guard's name.
    text = ending.format(name) if ends_in_blank_line else "\n" + ending.format(name)
    yield source.insert_lines(len(source.data), text)._replace(proof=Proof.SAME_TOKENS)


def usual_endif(headers: Iterable[Source]) -> str:
    """Give the commonest `#endif` of these headers' guards, with `{0}` for the name."""
    endings: Counter[str] = Counter()
    for source in headers:
        if guard := guard_of(source):
            text = decode(source.data[guard.end.start : guard.end.end]).rstrip()
            name = re.compile(rf"\b{re.escape(guard.name)}\b")
            # Braces of its own would spoil the line as a format string.
            is_plain = text == "#endif" or (name.search(text) and not {"{", "}"} & set(text))
            if is_plain and len(text.splitlines()) == 1:
                endings[name.sub("{0}", text)] += 1
    return max(endings, key=endings.__getitem__, default=_USUAL_END)


def edit_deleting_line(source: Source, directive: Directive) -> Edit:
    """Give the edit that deletes a directive with its line. A comment on the line stays."""
    start = source.line_start_after_bom(directive.start)
    end = operands(source.data, directive)[-1].end
    if source.data[start : directive.start].strip() or source.data[end : directive.end].strip():
        # The line has a comment, so only the directive and the blanks after it go.
        gap = len(source.data[end : directive.end]) - len(source.data[end : directive.end].lstrip())
        return _edit(source, directive.start, end + gap, text="")
    return _edit(source, start, source.next_line(directive.end), text="")


def _edit(source: Source, start: int, end: int, text: str) -> Edit:
    return Edit(source.path, start, end, encode(text), Proof.SAME_TOKENS)
