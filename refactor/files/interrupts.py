"""Holds Ctrl-C and its like back until the writer is at a point where it can stop."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from refactor.platforms import STOP_SIGNALS


@contextmanager
def interrupts_held() -> Iterator[Callable[[], None]]:
    """Hold back Ctrl-C and other stop signals during the `with` block.

    Yield a check that raises KeyboardInterrupt if one has come. A signal that comes after the last
    check is dropped.
    """
    received: list[int] = []

    def stop_if_asked() -> None:
        if received:
            raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()  # no other gets signals
    numbers = [n for n in STOP_SIGNALS if is_main and signal.getsignal(n) != signal.SIG_IGN]
    handlers = {n: signal.signal(n, lambda number, _: received.append(number)) for n in numbers}
    try:
        yield stop_if_asked
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
