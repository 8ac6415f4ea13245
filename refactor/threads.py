"""Shares work among threads. That pays only for long calls that leave the interpreter free."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Thread
from typing import TypeVar

_T = TypeVar("_T")


def for_each(
    items: Sequence[_T], act: Callable[[_T], object], *, threads: int, in_a_row: int = 1
) -> None:
    """Stop at the first failure, and raise it once no thread is at work."""
    shares = deque(items[start : start + in_a_row] for start in range(0, len(items), in_a_row))
    failures: list[BaseException] = []

    def take_share() -> Sequence[_T]:
        with suppress(IndexError):
            return shares.popleft()
        return ()

    def work() -> None:
        try:
            while share := take_share():
                for item in share:
                    if failures:
                        return
                    act(item)
        except BaseException as error:
            failures.append(error)

    helpers = []
    try:
        with suppress(RuntimeError):  # with no room for a thread, the others do its part
            for _ in range(min(threads, len(shares)) - 1):
                (helper := Thread(target=work)).start()
                helpers.append(helper)
        work()
    finally:
        for helper in helpers:
            helper.join()
    if failures:
        raise failures[0]
