"""Why a symbol or an error of a log is not mended."""

from collections.abc import Sequence

from refactor.codes import Code
from refactor.plan import Finding, Place, Severity


class Left(Exception):
    def __init__(self, reason: str, advice: str, places: Sequence[Place] = ()) -> None:
        super().__init__(reason)
        self.advice = advice
        self.places = tuple(places)

    def warning(self, subject: str, code: Code) -> Finding:
        first = self.places[0] if self.places else None
        message = f"left {subject}: {self}"
        return Finding(Severity.WARNING, message, first, self.advice, self.places[1:], code=code)
