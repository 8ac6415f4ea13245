"""Says why a retired name that is still there was left."""

from refactor.codes import FindingCode
from refactor.model.occurrences import Occurrence
from refactor.rewrites.shared.causes import Cause
from refactor.syntax.languages import Language
from refactor.syntax.preprocessor.logic import is_impossible
from refactor.syntax.regions import Context

_STILL_DEFINED = Cause(
    FindingCode.DEFINITION_LEFT,
    "left this definition of {}, since removing it might break the file",
    "Remove it by hand.",
)
_IN_BUILD = Cause(
    FindingCode.IDLE_OPTION,
    "the build still sets or checks {}, which now has no effect on the code",
    "Remove the option or the check.",
)
_IN_TEXT = Cause(
    FindingCode.LEFT_IN_TEXT,
    "a string, a script or a template still uses {}",
    "If it writes or reads code, change it by hand.",
)
_IN_PROSE = Cause(FindingCode.LEFT_IN_TEXT, "comments or docs still speak of {}", "Reword them.")
_IN_DEAD_CODE = Cause(
    FindingCode.LEFTOVER,
    "code that no build compiles still uses {}",
    "Delete that code, or change it.",
)
AS_ARGUMENT = Cause(
    FindingCode.NOT_EXPANDED,
    "left {} where a macro pastes it or makes it a string, and does not expand it",
    "Check what that macro does with the name.",
)


def cause_of(occurrence: Occurrence) -> Cause | None:
    """Say why a mention of a retired macro is still there, or give None if it needs no report."""
    is_message = occurrence.directive_keyword in ("error", "warning")
    if occurrence.context in (Context.COMMENT, Context.PROSE) or is_message:
        return _IN_PROSE
    if occurrence.context in (Context.CODE, Context.PYTHON):
        # Where live code has a use that cannot be replaced, `CodeEditor` gives the error.
        is_dead = is_impossible(occurrence.source.condition_at(occurrence.start))
        return _IN_DEAD_CODE if is_dead else None
    if occurrence.is_definition:
        return _STILL_DEFINED
    return _IN_BUILD if occurrence.source.language is Language.SCRIPT else _IN_TEXT
