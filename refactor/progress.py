"""How long work tells a user that it is getting on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class Progress:
    """Receives the progress of long steps. This base class shows nothing."""

    def begin(self, title: str, total: int) -> None:
        """Start a step that has `total` items. This base class shows nothing."""

    def advance(self, finished: str) -> None:
        """Note that the item named `finished` is done. This base class shows nothing."""

    def end(self) -> None:
        pass

    @contextmanager
    def waiting(self, title: str) -> Iterator[None]:
        """Show `title` during the `with` block, for a step of unknown length."""
        yield

    def track(self, title: str, paths: Sequence[str]) -> Iterator[str]:
        """Yield the paths, and show each as done when the next is asked for."""
        self.begin(title, len(paths))
        for path in paths:
            yield path
            self.advance(path)
        self.end()
