"""JSON, SARIF and GitHub annotations. docs/output.md describes them."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from refactor import __version__
from refactor.plan import Finding, Place, Severity
from refactor.report.paths import Paths
from refactor.report.terminal import count, printable, write_bytes
from refactor.report.verification import verification_findings, verification_json
from refactor.run.migration import Migration

JSON_VERSION = 1
_MOST_RELATED = 1000  # locations of one result, which GitHub takes
MOST_SARIF_RESULTS = 25_000  # GitHub refuses a run that has more
_SARIF_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_SARIF_LEVELS = {
    Severity.CHANGE: "warning",
    Severity.NOTE: "note",
    Severity.WARNING: "warning",
    Severity.ERROR: "error",
}
_PLACE_KEYS = ("path", "line", "column", "end_line", "end_column")

_Object = dict[str, object]


class _Result(NamedTuple):
    """A finding, with the project that it is from."""

    migration: Migration
    paths: Paths
    finding: Finding


def _all_findings(migrations: Sequence[Migration]) -> Iterator[tuple[Paths, Finding]]:
    """Yield the findings of each project's plan and verification, each with its project's paths."""
    for migration in migrations:
        paths = Paths(migration.root)
        yield from ((paths, finding) for finding in migration.findings)
        if migration.verification:
            for failure in verification_findings(migration.verification, migration.root):
                yield paths, failure


def _full_message(finding: Finding) -> str:
    return f"{finding.message}. {finding.advice}" if finding.advice else finding.message


def _code_and_remedy(finding: Finding) -> _Object:
    """Give a finding's code and remedy, as the JSON and SARIF outputs have them."""
    remedy = finding.remedy
    return {
        "code": finding.code.value,
        "remedy": remedy and {"action": remedy.action.value, "name": remedy.name or None},
    }


def place_json(paths: Paths, at: Place) -> _Object:
    """Give a place's path, then its lines and columns, under the keys of the JSON output."""
    values = paths.portable(at.path), at.line, at.column, at.end_line, at.end_column
    return dict(zip(_PLACE_KEYS, values, strict=True))


def as_json(migrations: Sequence[Migration]) -> str:
    findings = [
        {
            "rule": finding.rule,
            "severity": finding.severity.value,
            **_code_and_remedy(finding),
            "message": finding.message,
            "advice": finding.advice,
            **(place_json(paths, finding.place) if finding.place else dict.fromkeys(_PLACE_KEYS)),
            "related": [{**place_json(paths, at), "label": at.label} for at in finding.related],
        }
        for paths, finding in _all_findings(migrations)
    ]
    document = {
        "version": JSON_VERSION,
        "written": any(migration.is_written for migration in migrations),
        "files": [p for m in migrations for p in map(Paths(m.root).portable, m.plan.changed)],
        "findings": findings,
        "verification": [
            verification_json(migration.verification, Paths(migration.root).portable_file)
            for migration in migrations
            if migration.verification
        ],
    }
    return json.dumps(document, indent=2)


def as_sarif(migrations: Sequence[Migration]) -> str:
    """Give all findings as a SARIF document, which code scanning services read."""

    def location(paths: Paths, at: Place) -> _Object:
        artifact = {"uri": quote(os.fsencode(paths.portable(at.path))), "uriBaseId": "%SRCROOT%"}
        region = {"startLine": at.line, "startColumn": at.column}
        region |= {"endLine": at.end_line, "endColumn": at.end_column}
        return {"physicalLocation": {"artifactLocation": artifact, "region": region}}

    def message(text: str) -> _Object:
        # Single braces are placeholders.
        return {"text": text.replace("{", "{{").replace("}", "}}")}

    entries = [
        {
            "ruleId": finding.rule,
            "level": _SARIF_LEVELS[finding.severity],
            "message": message(_full_message(finding)),
            "locations": [location(paths, finding.place or _fallback_place(migration))],
            "relatedLocations": [
                {"id": index, **location(paths, at), "message": message(at.label)}
                for index, at in enumerate(finding.related[:_MOST_RELATED])
            ],
            "properties": _code_and_remedy(finding),
        }
        for migration, paths, finding in _within_githubs_limit(migrations)
    ]
    summaries = {r.id: r.summary or r.kind for m in migrations for r in m.settings.rules}
    described = [{"id": id_, "shortDescription": {"text": text}} for id_, text in summaries.items()]
    tool = {"driver": {"name": "pdrefactor", "version": __version__, "rules": described}}
    run = {"tool": tool, "columnKind": "unicodeCodePoints", "results": entries}
    return json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _within_githubs_limit(migrations: Sequence[Migration]) -> list[_Result]:
    """List the findings, with changes merged as far as needed to fit GitHub's limit for SARIF.

    Changes of one rule and code are merged within each file first, then across files. Those that
    deserve a reader's attention are merged last, and other findings never.
    """
    results = [_Result(m, paths, f) for m in migrations for paths, f in _all_findings([m])]
    folded = results
    for is_by_file, spares_notable in ((True, True), (False, True), (False, False)):
        if len(folded) <= MOST_SARIF_RESULTS:
            break
        groups: dict[object, list[_Result]] = {}
        for number, result in enumerate(results):
            finding = result.finding
            if finding.severity is Severity.CHANGE and not (finding.attention and spares_notable):
                file = finding.place.path if is_by_file and finding.place else None
                groups.setdefault((result.migration, finding.rule, finding.code, file), []).append(
                    result
                )
            else:
                groups[number] = [result]
        folded = list(map(_merged_into_first, groups.values()))
    return folded


def _merged_into_first(group: list[_Result]) -> _Result:
    """Merge results of one kind into the first, whose message then counts the others."""
    first, *others = group
    if not others:
        return first
    files = {result.finding.place.path for result in group if result.finding.place}
    more = f"{count(len(others), 'more change')} like it in {count(len(files), 'file')}"
    return first._replace(
        finding=first.finding._replace(message=f"{first.finding.message}, and {more}")
    )


def _fallback_place(migration: Migration) -> Place:
    """Give the place for a finding that has none, since GitHub's code scanning needs one.

    It is the settings file, or else the first selected file, with hidden ones last.
    """
    if file := migration.settings.file:
        return Place.of_line(file.name)
    return Place.of_line(min(migration.texts.scope, key=lambda p: (p[0] == ".", p), default="."))


def as_github(migrations: Sequence[Migration]) -> str:
    """Give one workflow command, such as `::warning file=...::text`, for each finding."""
    lines = []
    for paths, finding in _all_findings(migrations):
        properties = {"title": f"pdrefactor ({finding.rule})"}
        if at := finding.place:
            properties = {
                "file": paths.portable(at.path),
                "line": str(at.line),
                "col": str(at.column),
            } | properties
        listed = ",".join(
            f"{key}={_escaped_for_github(value).replace(':', '%3A').replace(',', '%2C')}"
            for key, value in properties.items()
        )
        related = [
            f"{paths.portable(at.path)}:{at.line}:{at.column}: {at.label}" for at in finding.related
        ]
        text = _escaped_for_github("\n".join([_full_message(finding), *related]))
        level = "notice" if finding.severity is Severity.NOTE else _SARIF_LEVELS[finding.severity]
        lines.append(f"::{level} {listed}::{text}")
    return "\n".join(lines)


def _escaped_for_github(text: str) -> str:
    """Escape text for a GitHub workflow command, which must stay on one line."""
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def write_json(keys: dict[str, object]) -> None:
    write_bytes(json.dumps({"version": JSON_VERSION, **keys}, indent=2).encode() + b"\n")
