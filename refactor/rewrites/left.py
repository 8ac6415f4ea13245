"""Why a rule leaves one place as it is."""

from collections.abc import Sequence

from refactor.codes import FindingCode
from refactor.plan import Finding, Place, Severity

BY_HAND = "Change it by hand, or exempt it."


class Left(Exception):
    """Raised where something cannot be changed safely.

    Its message is the cause. The rule decides whether that is a warning or an error.
    """

    def __init__(
        self,
        cause: str,
        advice: str = BY_HAND,
        code: FindingCode | None = None,
        places: Sequence[Place] = (),
    ) -> None:
        """`cause` and `advice` are shown to the user, with any other `places` that bear on it."""
        super().__init__(cause)
        self.advice = advice
        self.code = code  # where it is more telling than the rule's own
        self.places = tuple(places)
        # Set by `Left.at`, where no project is at hand to turn an offset into a line and column.
        self.path, self.offset = "", 0

    @classmethod
    def at(cls, path: str, offset: int, cause: str, advice: str = BY_HAND) -> "Left":
        """Make the reason for something that was left at one place in a file."""
        reason = cls(cause, advice)
        reason.path, reason.offset = path, offset
        return reason

    def warning(self, subject: str, code: FindingCode) -> Finding:
        """Make the warning that `subject` is left, with this cause and its advice."""
        first = self.places[0] if self.places else None
        message = f"left {subject}: {self}"
        return Finding(Severity.WARNING, message, first, self.advice, self.places[1:], code=code)
