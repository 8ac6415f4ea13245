"""Finds any of many strings in bytes, for about the cost of finding one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from ahocorasick_rs import BytesAhoCorasick, MatchKind

# The library's SIMD searcher is up to ten times as quick as its others. It is chosen only for a
# few dozen patterns that start with more than three different bytes, which these make sure of.
_MOST_SIMD_PATTERNS = 48
_DECOYS = [bytes([byte]) * 4 for byte in range(0xF8, 0xFC)]
_MOST_PATTERNS = 4000  # of one automaton, which takes quadratic time to build
_BYTES_WORTH_A_CALL = 400
_Hit = tuple[int, int, int]  # which pattern, its start and its end


class Needles:
    """Some strings, all of which one pass over a text finds."""

    def __init__(self, needles: Iterable[str]) -> None:
        """Build the searches for these strings, encoded as a file would hold them."""
        self.patterns = list({needle.encode("utf-8", "surrogateescape") for needle in needles})
        self._longest = max(map(len, self.patterns), default=0)
        # The exact search. It is split, since one automaton takes quadratic time to build.
        self._finders = [
            BytesAhoCorasick(self.patterns[first : first + _MOST_PATTERNS]).find_matches_as_indexes
            for first in range(0, len(self.patterns), _MOST_PATTERNS)
        ]
        # A quick first search, which may give false hits but misses no text with a needle.
        self.may_be_in = _quick_search_for(self.patterns)

    def __bool__(self) -> bool:
        return bool(self.patterns)

    def are_in(self, data: bytes) -> bool:
        """Whether a text has any of the strings. Only the text around a likely hit is searched."""
        if not (hits := self.may_be_in(data)):
            return False
        windows = _stretches_around_hits(hits, self._longest)
        return any(find(data[start:stop]) for start, stop in windows for find in self._finders)

    def ends_in(self, data: bytes) -> list[int]:
        """List the offsets at which a needle ends, in order.

        The exact search is slow, so it reads only around the hits of the quick one.
        """
        if not (hits := self.may_be_in(data)):
            return []
        return sorted(
            start + end
            for start, stop in _stretches_around_hits(hits, self._longest)
            for find in self._finders
            for _, _, end in find(data[start:stop], overlapping=True)
        )


def _stretches_around_hits(hits: list[_Hit], reach: int) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each stretch to search exactly, given the quick search's hits.

    Any match starts inside a hit, and is at most `reach` long. Hits that are near each other share
    a window, since each call of the searcher has its cost too.
    """
    first, last = hits[0][1:]
    for _, start, end in hits:
        if start > last + reach + _BYTES_WORTH_A_CALL:
            yield first, last + reach
            first = start
        last = end
    yield first, last + reach


def _quick_search_for(patterns: list[bytes]) -> Callable[[bytes], list[_Hit]]:
    """Make a quick search that finds every place where a pattern may start.

    The library's SIMD searcher takes only a few patterns, so those that start alike are replaced by
    ever shorter common prefixes, at the price of some false hits.
    """
    few = set(patterns)
    for length in (8, 4, 3, 2):
        alike = defaultdict(list)
        for pattern in few:
            alike[pattern[:length]].append(pattern)
        for start, sharing in sorted(alike.items(), key=lambda item: -len(item[1])):
            if len(few) <= _MOST_SIMD_PATTERNS or len(sharing) == 1:
                break
            few.difference_update(sharing)
            few.add(start)
    # The order decides the searcher's buckets: unsorted, one run in four was ten times as slow. The
    # decoys give it the variety of first bytes that makes the library choose SIMD.
    searcher = BytesAhoCorasick([*sorted(few), *_DECOYS], MatchKind.LeftmostFirst)
    return searcher.find_matches_as_indexes
