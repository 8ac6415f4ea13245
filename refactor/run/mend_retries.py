"""Lets rules try again with what a verification has shown, and words what the last one showed."""

from typing import TYPE_CHECKING

from refactor.codes import FindingCode
from refactor.plan import MENDED, NOT_COMPILED, ONLY_COMPILED, Plan
from refactor.rewrites import KINDS
from refactor.settings.project import Settings

if TYPE_CHECKING:
    from refactor.verify.outcome import Verification

MOST_TRIES = 12


def settings_for_next_try(settings: Settings, verification: "Verification") -> Settings | None:
    """Give the settings for another try, with each rule told what failed in verification.

    None means that no rule would do anything else.
    """
    rules = tuple(
        rule._replace(options=KINDS[rule.kind].revised(rule.options, verification.verdicts))
        for rule in settings.rules
    )
    return None if rules == settings.rules else settings._replace(rules=rules)


def say_what_is_mended(plan: Plan, verification: "Verification") -> None:
    """Once verification has passed, update the finding that sums up a build log's failures.

    Its "changed and not compiled" becomes "mended", or only "changed and compiled" if some mend was
    not confirmed.
    """
    # Verification can pass with a unit that was broken before and still is.
    if not verification.passed or not all(unit.status.builds for unit in verification.units):
        return
    is_in_doubt = verification.has_unconfirmed_mends or verification.link_doubts
    verdict = ONLY_COMPILED if is_in_doubt else MENDED
    for number, finding in enumerate(plan.findings):
        if finding.code is FindingCode.LOG_READ:
            message = finding.message.replace(NOT_COMPILED, verdict)
            plan.findings[number] = finding._replace(message=message)
