"""Makes one finding out of many places."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from refactor.codes import FindingCode
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.plan import Finding, Place, Severity


def place_of(project: Project, occurrence: Occurrence, label: str = "") -> Place:
    return project.place(occurrence.path, occurrence.start, occurrence.end, label)


def finding_at_each(
    project: Project,
    severity: Severity,
    code: FindingCode,
    message: str,
    advice: str,
    places: Sequence[Occurrence],
) -> Finding:
    """Make one finding at the first of some occurrences, with the others as related places."""
    related = tuple(place_of(project, other, other.name) for other in places[1:])
    place = place_of(project, places[0])
    # The `subject` is the macro that a suggested remedy, such as an option to add, is for.
    return Finding(severity, message, place, advice, related, code=code, subject=places[0].name)


class Cause(NamedTuple):
    """What a finding says, whichever names and places it comes to be about."""

    code: FindingCode
    message: str  # with `{}` for the names
    advice: str  # with `{0}` for the first name
    subject: str = ""  # if the remedy is for another name
    severity: Severity = Severity.WARNING

    def at(
        self, project: Project, places: Sequence[Occurrence], severity: Severity | None = None
    ) -> Finding:
        """Make this cause's finding for some occurrences, with their names filled in."""
        # The message has `{}` for all the names, and the advice `{0}` for the first.
        message = self.message.format(name_list(places))
        advice = self.advice.replace("{0}", places[0].name)
        finding = finding_at_each(
            project, severity or self.severity, self.code, message, advice, places
        )
        # The subject is what the finding's remedy acts on, and a cause may name its own.
        return finding._replace(subject=self.subject or finding.subject)


DEFINITION_NOT_INCLUDED = Cause(
    FindingCode.NOT_THE_MACRO,
    "left {} in a file that includes no definition of the macro",
    "If the build forces one in, include it there and run again.",
)


def name_list(occurrences: Iterable[Occurrence]) -> str:
    """List the first four distinct names for a message, and count the rest."""
    names = list(dict.fromkeys(occurrence.name for occurrence in occurrences))
    more = f" and {len(names) - 4} more" if len(names) > 4 else ""
    return ", ".join(names[:4]) + more
