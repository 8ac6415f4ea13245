"""Says why a retired name that is still there was left."""

from refactor.model.occurrences import Occurrence
from refactor.syntax.conditions import is_impossible
from refactor.syntax.languages import Language
from refactor.syntax.regions import Context

Cause = tuple[str, str]  # a message with a place for the names, and advice
_STILL_DEFINED = (
    "left this definition of {}, since removing it might break the file",
    "Remove it by hand.",
)
_IN_BUILD = (
    "the build still sets or checks {}, which now has no effect on the code",
    "Remove the option or the check.",
)
_IN_TEXT = (
    "a string, a script or a template still uses {}",
    "If it writes or reads code, change it by hand.",
)
_IN_PROSE = "comments or docs still speak of {}", "Reword them."
_IN_DEAD_CODE = "code that no build compiles still uses {}", "Delete that code, or change it."
IN_MESSAGE = (
    "a macro also makes a string of {} here, and that string changes",
    "Check what reads the string.",
)
AS_ARGUMENT = (
    "left {} where a macro pastes it or makes it a string, and does not expand it",
    "Check what that macro does with the name.",
)


def cause_of(occurrence: Occurrence) -> Cause | None:
    if occurrence.context in (Context.COMMENT, Context.PROSE) or occurrence.keyword in (
        "error",
        "warning",
    ):
        return _IN_PROSE
    if occurrence.context in (Context.CODE, Context.PYTHON):
        is_dead = is_impossible(occurrence.source.condition_at(occurrence.start))
        return _IN_DEAD_CODE if is_dead else None
    if occurrence.is_definition:
        return _STILL_DEFINED
    return _IN_BUILD if occurrence.source.language is Language.SCRIPT else _IN_TEXT
