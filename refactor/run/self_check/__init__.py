"""A plan checks itself: the expander reads each edited place again, before and after."""

from collections.abc import Sequence

from refactor.codes import FindingCode
from refactor.model.project import Project
from refactor.plan import Finding, Severity
from refactor.run.self_check.branches import BranchCheck
from refactor.run.self_check.merges import calls_that_no_longer_fit
from refactor.run.self_check.revision import Revision
from refactor.run.self_check.suspects import paste_pieces, suspects
from refactor.run.self_check.tokens import TokenCheck
from refactor.run.self_check.unfollowed_pastes import overlong_macros, unfollowed_pastes
from refactor.syntax.preprocessor.expansion import ExpansionPastLimit


def self_check(project: Project, findings: Sequence[Finding]) -> list[Finding]:
    """Expand the places that one rule edits, before and after, and report what differs.

    `project` is as it stood before these findings' edits. This needs no compiler.
    """
    try:
        return _check_conditionals_then_tokens(Revision(project, findings))
    except ExpansionPastLimit as reason:
        message = f"did not check this change, since in a condition {reason}"
        advice = "Use --verify."
        return [Finding(Severity.WARNING, message, None, advice, code=FindingCode.PAST_LIMIT)]


def _check_conditionals_then_tokens(revision: Revision) -> list[Finding]:
    """Check the conditionals and the calls first. Only if those hold, compare the tokens."""
    branches = BranchCheck(revision)
    if errors := [
        *branches.findings(),
        *calls_that_no_longer_fit(revision),
        *overlong_macros(revision),
    ]:
        return errors
    pieces = paste_pieces(revision)
    places = suspects(revision, branches.dead, pieces)
    return [*TokenCheck(revision, branches).findings(places), *unfollowed_pastes(revision, pieces)]
