"""Decides which symbols of a unit have the same machine code before and after a change."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from refactor.verify.machine_code.pieces import DefinedSymbol, Piece, Symbols
from refactor.verify.outcome import Fate

_Pair = tuple[Piece, Piece]


class Verdict(NamedTuple):
    """What became of one symbol."""

    symbol: DefinedSymbol  # as it is after the change, unless it is lost
    fate: Fate


def compare(before: Symbols, after: Symbols) -> dict[str, Verdict]:
    """Say of each symbol whether its machine code is the same, differs or is lost.

    One that other units or libraries can no longer see is lost too. An added one gets no verdict,
    unless it acts with no reference to it, as start-up code does. Nor does a local one that went:
    its users have changed.
    """
    shared = [name for name in before if name in after]
    unlike = _unlike_pairs((before[name].piece, after[name].piece) for name in shared)
    verdicts = {}
    for name, old in before.items():
        new = after.get(name)
        if not new:
            if old.is_linked:
                verdicts[name] = Verdict(old, Fate.LOST)
        elif (old.is_linked and not new.is_linked) or (old.is_exported and not new.is_exported):
            verdicts[name] = Verdict(new, Fate.LOST)
        else:
            differs = (old.piece, new.piece) in unlike
            verdicts[name] = Verdict(new, Fate.DIFFERS if differs else Fate.SAME)
    for name, new in after.items():
        if new.acts_unreferenced and name not in before:
            verdicts[name] = Verdict(new, Fate.DIFFERS)
    return verdicts


def _unlike_pairs(roots: Iterable[_Pair]) -> set[_Pair]:
    """Find the pairs of old and new code or data that differ, among all that `roots` lead to.

    A pair differs if its contents do, or if it refers, however indirectly, to a pair that does.
    """
    users: dict[_Pair, list[_Pair]] = defaultdict(list)
    pending = list(roots)
    seen, unlike = set(pending), set()
    while pending:
        old, new = pair = pending.pop()
        if old.content != new.content or len(old.references) != len(new.references):
            unlike.add(pair)
            continue
        for first, second in zip(old.references, new.references, strict=True):
            if first and second:  # None marks a target that is not compared along with its user
                users[first, second].append(pair)
                if (first, second) not in seen:
                    seen.add((first, second))
                    pending.append((first, second))
    pending = list(unlike)
    while pending:
        for user in users[pending.pop()]:
            if user not in unlike:
                unlike.add(user)
                pending.append(user)
    return unlike
