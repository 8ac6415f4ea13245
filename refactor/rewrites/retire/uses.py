"""Writes the text that stands for each use of a retired macro."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from refactor.model.occurrences import Occurrence
from refactor.plan import Edit, splice
from refactor.rewrites.calls import MOST_GROWTH, read_call
from refactor.rewrites.operands import effects_changed
from refactor.rewrites.patterns import REST, CallShape
from refactor.rewrites.retire import substitution
from refactor.rewrites.retire.options import Way
from refactor.rewrites.retire.retired import PastLimit, Retired, Unresolvable
from refactor.rewrites.retire.substitution import Argument, runs_together
from refactor.rewrites.retire.surroundings import fitted
from refactor.syntax.source import Source, as_cpp, newline_near
from refactor.syntax.tokens import Arguments, CallPastLimit, UnreadableCall, code_tokens

_BY_HAND = "Change it by hand, or exempt it."
_TOO_LARGE = "its expansion is larger than 1 MiB"
_TEST_BEFORE = re.compile(rb"\bdefined\s*(\(\s*)?\Z")
_MOST_EXPANSIONS = 20_000  # within one use; they can grow exponentially and still give no text
_DEEPEST = 100


class Replacement(NamedTuple):
    start: int
    end: int
    text: bytes
    effects: tuple[str, ...] = ()  # what becomes of arguments with side effects


class Replacer:
    def __init__(self, retired: Mapping[str, Retired], calls_only: Callable[[str], bool]) -> None:
        """`calls_only` says which names the project defines with parameters."""
        self._retired = retired
        self._calls_only = calls_only
        self._expansions = self._depth = 0

    def replace(self, use: Occurrence, outer: Collection[str]) -> Replacement | None:
        """Return None for a function-like macro's name that is no call. May raise Unresolvable."""
        self._expansions = self._depth = 0
        return self._expanded(use, outer, ())

    def _expanded(
        self, use: Occurrence, outer: Collection[str], through: tuple[str, ...]
    ) -> Replacement | None:
        retired, data = self._retired[use.name], use.source.data
        if test := _TEST_BEFORE.search(data, max(0, use.start - 40), use.start):
            if retired.is_defined is None:
                raise Unresolvable(f"whether {use.name} is defined depends on the build", _BY_HAND)
            end = data.find(b")", use.end) + 1 if test[1] else use.end
            return Replacement(test.start(), end, b"%d" % retired.is_defined)
        if retired.way is Way.ALWAYS and self._calls_only(use.name):
            raise Unresolvable(
                f"{use.name} takes arguments, so no value can stand for it", "Use --inline."
            )
        arguments, end = {}, use.end
        if retired.parameters is not None:
            if not (call := _call(use, retired)):
                return None
            arguments, end = self._arguments(use.source, call, retired, outer, through), call.end
        order = list(substitution.uses_of(retired.parameters or (), retired.replacement))
        text = substitution.substituted(retired, arguments, outer)
        if len(text) > MOST_GROWTH:
            raise PastLimit(_TOO_LARGE, _BY_HAND)
        spelled = [argument.spelled for argument in arguments.values() if not retired.is_exact]
        text = self._rescanned(text, outer, (*through, use.name))
        if not retired.is_exact:
            text = fitted(use, end, retired, text)
        return Replacement(use.start, end, text, tuple(effects_changed(spelled, order)))

    def _arguments(
        self,
        source: Source,
        call: Arguments,
        retired: Retired,
        outer: Collection[str],
        through: tuple[str, ...],
    ) -> dict[str, Argument]:
        parameters = retired.parameters or ()
        ranges = list(call.ranges[: len(parameters)])
        if retired.is_variadic:
            rest = call.ranges[len(parameters) - 1 :]
            ranges[len(parameters) - 1 :] = [(rest[0][0], rest[-1][1]) if rest else (0, 0)]
        spelled = (_trimmed(source.data[start:end]) for start, end in ranges)
        return {
            name: Argument(text, self._rescanned(text, outer, through))
            for name, text in zip(parameters, spelled, strict=True)
        }

    def _rescanned(self, text: bytes, outer: Collection[str], through: tuple[str, ...]) -> bytes:
        """Replace the retired macros in new text too. As for the preprocessor, none recurs."""
        source, position = as_cpp(text), 0
        edits: list[Edit] = []
        size, self._depth = 0, self._depth + 1
        for token in code_tokens(text):
            if (
                token.text in self._retired
                and token.text not in (*outer, *through)
                and token.start >= position
            ):
                use = Occurrence(source, token.start, token.end, token.text)
                self._count_expansion()
                if found := self._expanded(use, outer, through):
                    edits.append(Edit("", *spaced(text, found)[:3]))
                    position, size = found.end, size + len(found.text)
                    if size > MOST_GROWTH:
                        raise PastLimit(_TOO_LARGE, _BY_HAND)
        self._depth -= 1
        return splice(text, edits)

    def _count_expansion(self) -> None:
        self._expansions += 1
        if self._expansions > _MOST_EXPANSIONS:
            raise PastLimit(f"it takes more than {_MOST_EXPANSIONS:,} expansions", _BY_HAND)
        if self._depth > _DEEPEST:
            raise PastLimit(f"its expansions nest more than {_DEEPEST} deep", _BY_HAND)


def _call(use: Occurrence, retired: Retired) -> Arguments | None:
    parameters = retired.parameters or ()
    shape = CallShape((*parameters[:-1], REST) if retired.is_variadic else parameters, ())
    try:
        call = read_call(use, shape)
    except UnreadableCall as reason:
        raise (PastLimit if isinstance(reason, CallPastLimit) else Unresolvable)(
            f"this call does not fit {use.name}({', '.join(shape.parameters)}): {reason}", _BY_HAND
        ) from None
    directive = use.source.directive_at(use.start)
    following = next(
        code_tokens(use.source.data, use.end, directive.end if directive else None), None
    )
    if not call and (not following or following.text in (",", ")")):
        raise Unresolvable(f"{use.name} is passed on without arguments", _BY_HAND)
    return call


def _trimmed(argument: bytes) -> bytes:
    text = re.sub(rb"[ \t]*\\?\r?\n", b"\n", argument).strip()
    return substitution.with_block_comments(text, substitution.line_comments(text))


def spaced(data: bytes, found: Replacement) -> Replacement:
    """Keep new text apart from its neighbours. With no text, one space goes too."""
    start, end, text, _ = found
    before, after = data[max(0, start - 1) : start], data[end : end + 1]
    if text:
        text = b" " * runs_together(before, text) + text + b" " * runs_together(text, after)
    elif after == b" " and before in (b"", b" ", b"\t", b"\n", b"(", b"<", b"["):
        end += 1
    elif (
        before == b" "
        and not runs_together(data[start - 2 : start - 1], after)
        and data[start - 2 : start - 1].strip()
    ):
        start -= 1
    else:
        text = b" " * runs_together(before, after)
    return found._replace(start=start, end=end, text=text)


def laid_out(source: Source, found: Replacement) -> Replacement:
    """Fit text of several lines, or with a `//` comment, into its place."""
    directive, text = source.directive_at(found.start), found.text
    rest = source.data[found.end : source.next_line(found.end)].strip()
    comments = substitution.line_comments(text)
    if not directive:
        is_followed = bool(rest) and not rest.startswith(b"//")
        comments = [comment for comment in comments if comment.end == len(text) and is_followed]
    text = substitution.with_block_comments(text, comments)
    if directive and re.search(rb"(?m)^\s*#", text):
        raise Unresolvable("a directive cannot stand inside another", _BY_HAND)
    ending = b" \\" * bool(directive) + newline_near(source.data, found.start)
    first, *others = text.split(b"\n")
    indent = source.indent_at(found.start).encode() + b"  " * bool(
        directive and source.line_start(found.start) <= directive.start
    )
    text = ending.join([first, *(line and indent + line for line in others)])
    return spaced(source.data, found._replace(text=text))
