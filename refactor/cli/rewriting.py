"""The one way through for `apply` and `check`: plan, verify, write, report."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from refactor.cli.options import OutputFormat
from refactor.cli.projects import lock_project
from refactor.plan import Severity
from refactor.planner import make_plan
from refactor.report import text
from refactor.report.result import Result
from refactor.report.terminal import Paint, page, tell, write
from refactor.settings.build import VerifyFlags
from refactor.settings.load import Flags, Settings, git_top_level, load_settings
from refactor.workspace.files import Workspace
from refactor.workspace.state import refuse_if_interrupted


class Mode(Enum):
    APPLY = auto()
    DRY_RUN = auto()
    CHECK = auto()


class Request(NamedTuple):
    mode: Mode
    output_format: OutputFormat
    strict: bool
    interactive: bool = False
    verify: VerifyFlags | None = None


def rewrite(projects: Mapping[Path, Sequence[Path]], flags: Flags, request: Request) -> int:
    """Return the exit status."""
    all_settings = [load_settings(root, flags) for root in projects]
    with ExitStack() as locks:
        for top in sorted({git_top_level(root) or root for root in projects}):
            locks.enter_context(lock_project(top, exclusive=request.mode is Mode.APPLY))
        results = [
            _prepare(settings, projects[settings.root], request) for settings in all_settings
        ]
        is_refused = any(_is_refused(result, request) for result in results)
        if request.mode is Mode.APPLY and not is_refused:
            for result in results:
                _write(result)
    if request.output_format is OutputFormat.TEXT:
        for result in results:
            _print_text(
                result, request.mode, is_refused=is_refused and _is_refused(result, request)
            )
    else:
        _print_for_machines(results, all_settings, request.output_format)
    found_changes = request.mode is Mode.CHECK and any(result.plan.changed for result in results)
    return int(is_refused or found_changes)


def _prepare(settings: Settings, selected: Sequence[Path], request: Request) -> Result:
    refuse_if_interrupted(settings.root)
    verifier = None
    if request.verify:
        from refactor.cli.verifying import verify_result
        from refactor.verify.verifier import Verifier

        verifier = Verifier(settings, request.verify)  # a missing tool shows before any question
    workspace = Workspace(settings, selected, skip=verifier.build_folder if verifier else None)
    result = Result(settings.root, make_plan(settings, workspace, tell), workspace.stored)
    if request.interactive and not _is_refused(result, request):
        from refactor.report.interactive import Interview

        result.plan = make_plan(settings, workspace, tell, Interview(result.shown))
    if verifier and not _is_refused(result, request):
        result.verification = verify_result(verifier, result)
    return result


def _is_refused(result: Result, request: Request) -> bool:
    return bool(
        result.plan.having(Severity.ERROR)
        or (request.strict and result.plan.having(Severity.WARNING))
        or (result.verification and not result.verification.passed)
    )


def _write(result: Result) -> None:
    if not (changed := result.plan.changed):
        return
    from refactor.workspace.writing import Replacement, write_files

    replacements = [
        Replacement(path, result.stored(path, draft.original), result.stored(path, draft.current))
        for path, draft in changed.items()
    ]
    write_files(result.root, replacements)
    result.is_written = True


def _print_text(result: Result, mode: Mode, *, is_refused: bool) -> None:
    has_errors = bool(result.plan.having(Severity.ERROR))
    is_review = mode is Mode.DRY_RUN and sys.stdout.isatty()
    # The closing lines are the result of a real run, but must stay out of a piped patch.
    stream = sys.stdout if is_review or (mode is Mode.APPLY and not is_refused) else sys.stderr
    paint = Paint(stream)
    closing = [] if has_errors or mode is Mode.CHECK else text.summary_lines(result, paint)
    if result.verification:
        from refactor.report.verification import verification_lines

        closing += verification_lines(result.verification, paint)
    closing.append(paint(text.verdict(result, is_refused=is_refused), "bold"))

    if is_review:
        from refactor.report.review import review

        diff = [] if has_errors else review(result.plan.changed, result.shown, paint)
        page([*diff, *[""] * bool(diff), *text.problem_lines(result, paint), *closing])
        return
    if mode is Mode.CHECK:
        write(text.change_lines(result, Paint(sys.stdout)), sys.stdout)
    elif mode is Mode.DRY_RUN and not has_errors:
        from refactor.report.patch import patch

        sys.stdout.buffer.writelines(patch(result))
        sys.stdout.buffer.flush()
    write(text.problem_lines(result, Paint(sys.stderr)), sys.stderr)
    write(closing, stream)


def _print_for_machines(
    results: list[Result], all_settings: list[Settings], output_format: OutputFormat
) -> None:
    from refactor.report import machine

    if output_format is OutputFormat.JSON:
        print(machine.as_json(results))
    elif output_format is OutputFormat.SARIF:
        print(
            machine.as_sarif(
                results, [rule for settings in all_settings for rule in settings.rules]
            )
        )
    elif annotations := machine.as_github(results):
        print(annotations)
