"""A pattern's match, and how its elements fit a run of tokens."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from refactor.rewrites.pattern.code_patterns import Element
from refactor.rewrites.pattern.rewrite import FAMILY_PART
from refactor.syntax.preprocessor.tokens import Token, code_tokens, decode
from refactor.syntax.source import Source


class Binding(NamedTuple):
    """The code that one placeholder of a match stands for."""

    name: str
    start: int
    end: int
    kind: str  # tree-sitter's type of it; empty for a list


class Match(NamedTuple):
    """One place where a pattern fits."""

    start: int
    end: int
    bindings: tuple[Binding, ...]  # in the pattern's order, with each repetition
    kind: str
    is_body: bool = False  # of an `if` or a loop, without braces
    family_part: str = ""  # what the pattern's `*` stands for

    def moved(self, distance: int) -> "Match":
        """Give the match with all its offsets shifted."""
        bindings = (
            Binding(name, start + distance, end + distance, kind)
            for name, start, end, kind in self.bindings
        )
        return self._replace(
            start=self.start + distance, end=self.end + distance, bindings=tuple(bindings)
        )


PlaceholderEnds = Callable[[Element, int], Iterator[tuple[int, str]]]


def with_family_part(match: Match, data: bytes) -> Match:
    """Move what a family's `*` matched from the bindings into a field of its own."""
    stars = [binding for binding in match.bindings if binding.name == FAMILY_PART]
    if not stars:
        return match
    held = tuple(binding for binding in match.bindings if binding.name != FAMILY_PART)
    return match._replace(bindings=held, family_part=decode(data[stars[0].start : stars[0].end]))


def joined_statements(source: Source, first: Match, second: Match | None) -> Match | None:
    """Join the matches of two statements, if their placeholders agree. A `$_` need not."""
    if not second or source.directive_at(first.start) != source.directive_at(second.start):
        return None
    if len({first.family_part, second.family_part} - {""}) > 1 or not all(
        words_held(source.data, one) == words_held(source.data, other)
        for one in first.bindings
        for other in second.bindings
        if one.name == other.name != "$_"
    ):
        return None
    part = first.family_part or second.family_part
    return first._replace(
        end=second.end, bindings=first.bindings + second.bindings, family_part=part
    )


def ways_to_fit(
    elements: Sequence[Element],
    data: bytes,
    at: int,
    ends: PlaceholderEnds,
    bound: tuple[Binding, ...],
) -> Iterator[tuple[int, tuple[Binding, ...]]]:
    """Yield each way in which the tokens from `at` fit: its end, and what the placeholders hold.

    `ends` says where a placeholder may end, and `bound` has the bindings so far. A `*` or a
    placeholder that occurs again must hold the same, except for `$_`.
    """
    for number, element in enumerate(elements):
        if not (token := next_token(data, at)):
            return
        if family := element.family:
            prefix, suffix = family
            star = Binding(FAMILY_PART, token.start + len(prefix), token.end - len(suffix), kind="")
            earlier = {data[b.start : b.end] for b in bound if b.name == FAMILY_PART}
            is_member = token.text.startswith(prefix) and token.text.endswith(suffix)
            # The `*` must stand for something, and for the same as any earlier one.
            if not is_member or star.start >= star.end or earlier - {data[star.start : star.end]}:
                return
            at, bound = token.end, (*bound, star)
            continue
        if not element.is_placeholder:
            if token.text != element.text:
                return
            at = token.end
            continue
        for binding, end in _possible_bindings(element, data, at, token, ends):
            same = (other for other in bound if other.name == binding.name != "$_")
            if all(words_held(data, other) == words_held(data, binding) for other in same):
                yield from ways_to_fit(elements[number + 1 :], data, end, ends, (*bound, binding))
        return
    yield at, bound


def _possible_bindings(
    element: Element, data: bytes, at: int, token: Token, ends: PlaceholderEnds
) -> Iterator[tuple[Binding, int]]:
    """Yield what a placeholder may hold from `token` on, each with where the pattern goes on.

    A list may be empty. Otherwise it also consumes the comma that the pattern has before it
    (`lead`, as in `f(a, $$$R)`) or after it (`trail`, as in `f($$$R, a)`).
    """
    if element.is_list:
        yield Binding(element.text, at, at, kind=""), at
    first = (next_token(data, token.end) if token.text == "," else None) if element.lead else token
    if first:
        for end, kind in ends(element, first.start):
            binding = Binding(element.text, first.start, end, kind)
            if not element.trail:
                yield binding, end
            elif (comma := next_token(data, end)) and comma.text == ",":
                yield binding, comma.end


def next_token(data: bytes, at: int) -> Token | None:
    return next(code_tokens(data, at), None)


def words_held(data: bytes, binding: Binding) -> list[str]:
    return [token.text for token in code_tokens(data, binding.start, binding.end)]
