"""Why the rule makes none of its changes."""

from refactor.model.occurrences import Occurrence

_BY_HAND = "Change this place by hand, then run again."


class Refusal(Exception):
    def __init__(self, path: str, offset: int, reason: str, advice: str = _BY_HAND) -> None:
        super().__init__(reason)
        self.path = path
        self.offset = offset
        self.reason = reason
        self.advice = advice

    @classmethod
    def at(cls, occurrence: Occurrence, reason: str) -> "Refusal":
        return cls(occurrence.path, occurrence.start, reason)
