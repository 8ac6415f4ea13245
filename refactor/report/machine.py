"""JSON, SARIF and GitHub annotations. docs/output.md describes them."""

import json
import os
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from refactor import __version__
from refactor.plan import Finding, Place, Severity
from refactor.report.result import Result
from refactor.report.terminal import printable
from refactor.report.verification import verification_findings, verification_json
from refactor.settings.rules import Rule

JSON_VERSION = 1
_SARIF_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_SARIF_LEVELS = {
    Severity.CHANGE: "warning",
    Severity.NOTE: "note",
    Severity.WARNING: "warning",
    Severity.ERROR: "error",
}

_Object = dict[str, object]


def _findings(results: Sequence[Result]) -> Iterator[tuple[Result, Finding]]:
    for result in results:
        yield from ((result, finding) for finding in result.plan.findings)
        if result.verification:
            for failure in verification_findings(result.verification, result.root):
                yield result, failure


def _full_message(finding: Finding) -> str:
    return f"{finding.message}. {finding.advice}" if finding.advice else finding.message


def as_json(results: Sequence[Result]) -> str:
    def place(result: Result, at: Place) -> _Object:
        return {"path": result.portable(at.path), "line": at.line, "column": at.column}

    findings = [
        {
            "rule": finding.rule,
            "severity": finding.severity.value,
            "message": finding.message,
            "advice": finding.advice,
            **(
                place(result, finding.place)
                if finding.place
                else dict.fromkeys(("path", "line", "column"))
            ),
            "related": [{**place(result, at), "label": at.label} for at in finding.related],
        }
        for result, finding in _findings(results)
    ]
    document = {
        "version": JSON_VERSION,
        "written": any(result.is_written for result in results),
        "files": [result.portable(path) for result in results for path in result.plan.changed],
        "findings": findings,
        "verification": [
            verification_json(result.verification, result.portable_file)
            for result in results
            if result.verification
        ],
    }
    return json.dumps(document, indent=2)


def as_sarif(results: Sequence[Result], rules: Sequence[Rule]) -> str:
    def location(result: Result, at: Place) -> _Object:
        artifact = {"uri": quote(os.fsencode(result.portable(at.path))), "uriBaseId": "%SRCROOT%"}
        region = {"startLine": at.line, "startColumn": at.column}
        return {"physicalLocation": {"artifactLocation": artifact, "region": region}}

    def message(text: str) -> _Object:
        # Single braces are placeholders.
        return {"text": text.replace("{", "{{").replace("}", "}}")}

    entries = [
        {
            "ruleId": finding.rule,
            "level": _SARIF_LEVELS[finding.severity],
            "message": message(_full_message(finding)),
            "locations": [location(result, finding.place)] if finding.place else [],
            "relatedLocations": [
                {"id": index, **location(result, at), "message": message(at.label)}
                for index, at in enumerate(finding.related)
            ],
        }
        for result, finding in _findings(results)
    ]
    summaries = {rule.id: rule.summary or rule.kind for rule in rules}
    described = [{"id": id_, "shortDescription": {"text": text}} for id_, text in summaries.items()]
    tool = {"driver": {"name": "pdrefactor", "version": __version__, "rules": described}}
    run = {"tool": tool, "columnKind": "unicodeCodePoints", "results": entries}
    return json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def as_github(results: Sequence[Result]) -> str:
    lines = []
    for result, finding in _findings(results):
        properties = {"title": f"pdrefactor ({finding.rule})"}
        if at := finding.place:
            properties = {
                "file": result.portable(at.path),
                "line": str(at.line),
                "col": str(at.column),
            } | properties
        listed = ",".join(
            f"{key}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
            for key, value in properties.items()
        )
        related = [
            f"{result.portable(at.path)}:{at.line}:{at.column}: {at.label}"
            for at in finding.related
        ]
        text = _escaped("\n".join([_full_message(finding), *related]))
        level = "notice" if finding.severity is Severity.NOTE else _SARIF_LEVELS[finding.severity]
        lines.append(f"::{level} {listed}::{text}")
    return "\n".join(lines)


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
