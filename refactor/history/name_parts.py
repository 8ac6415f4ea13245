"""Compares names word by word, where `_` separates the words."""

from collections.abc import Sequence


def shared_start(*sequences: Sequence[str]) -> int:
    """Count the items that all of them begin with."""
    columns = enumerate(zip(*sequences, strict=False))
    return next((n for n, column in columns if len(set(column)) > 1), min(map(len, sequences)))


def without_shared_words(old: str, new: str) -> tuple[str, str]:
    """Return the names in upper case, without the words that they share at either end."""
    olds, news = old.upper().split("_"), new.upper().split("_")
    start = shared_start(olds, news)
    olds, news = olds[start:], news[start:]
    end = shared_start(olds[::-1], news[::-1])
    return "_".join(olds[: len(olds) - end]), "_".join(news[: len(news) - end])


def differing_prefixes(old: str, new: str) -> tuple[str, str] | None:
    """Give what stands before the words that both names end in, or None if they share none.

    `OLD_GET` and `MY_NEW_GET` give `OLD_` and `MY_NEW_`. Leading underscores are left out.
    """
    old_core, new_core = old.lstrip("_"), new.lstrip("_")
    if len(old) - len(old_core) != len(new) - len(new_core):
        return None  # a family cannot change the number of leading underscores
    olds, news = old_core.split("_"), new_core.split("_")
    shared_words = shared_start(olds[::-1], news[::-1])  # counted from the end
    shared = len("_".join(olds[len(olds) - shared_words :]))  # in characters
    return (old_core[:-shared], new_core[:-shared]) if shared else None
