"""Prints the results of `apply` and `check`, in the format that was asked for."""

import sys
from collections.abc import Sequence
from enum import Enum, StrEnum, auto

from refactor.errors import UserError, spelling_advice
from refactor.plan import Severity
from refactor.report import text
from refactor.report.paths import Paths
from refactor.report.terminal import Paint, page, write, write_bytes
from refactor.run.migration import Migration


class Mode(Enum):
    """Which command's results are printed."""

    APPLY = auto()
    DRY_RUN = auto()
    CHECK = auto()


class OutputFormat(StrEnum):
    """The values of `--output-format`."""

    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    GITHUB = "github"


def output_format_named(name: str, formats: Sequence[OutputFormat]) -> OutputFormat:
    if name not in formats:
        raise UserError(f"--output-format: unknown format '{name}'", spelling_advice(name, formats))
    return OutputFormat(name)


def print_results(migrations: Sequence[Migration], mode: Mode, output_format: OutputFormat) -> None:
    """Print what a command found, in the format that the user chose."""
    if output_format is OutputFormat.TEXT:
        for migration in migrations:
            _print_text(migration, mode)
        return
    from refactor.report import machine

    printers = {"json": machine.as_json, "sarif": machine.as_sarif, "github": machine.as_github}
    if document := printers[output_format](migrations):
        write_bytes(f"{document}\n".encode())


def _print_text(migration: Migration, mode: Mode) -> None:
    """Print the changes, problems and closing lines, each on the stream that this mode needs."""
    plan, paths = migration.plan, Paths(migration.root)
    has_errors = bool(plan.having(Severity.ERROR))
    is_review = mode is Mode.DRY_RUN and sys.stdout.isatty()
    # The closing lines are the result of a real run, but must stay out of a piped patch.
    is_result = is_review or (mode is Mode.APPLY and not migration.is_refused)
    stream = sys.stdout if is_result else sys.stderr
    paint = Paint(stream)
    closing = [] if has_errors or mode is Mode.CHECK else text.summary_lines(plan, paths, paint)
    if migration.verification:
        from refactor.report.verification import verification_lines

        closing += verification_lines(migration.verification, paint)
    closing.append(paint(text.verdict(migration), "bold"))

    if is_review:
        from refactor.report.review import review

        diff = [] if has_errors else review(plan.changed, paths.shown, paint)
        page([*diff, *([""] if diff else []), *text.problem_lines(plan, paths, paint), *closing])
        return
    if mode is Mode.CHECK:
        write(text.change_lines(plan, paths, Paint(sys.stdout)), sys.stdout)
    elif mode is Mode.DRY_RUN and not has_errors:
        from refactor.report.patch import as_patch

        write_bytes(as_patch(migration))
    write(text.problem_lines(plan, paths, Paint(sys.stderr)), sys.stderr)
    write(closing, stream)
