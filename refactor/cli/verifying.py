"""Runs verification with its progress shown."""

import sys
from collections.abc import Sequence
from pathlib import Path

from refactor.cli.projects import lock_project
from refactor.plan import Finding, Plan, Severity
from refactor.report.progress import shown_progress
from refactor.report.result import Result
from refactor.report.terminal import Paint, write
from refactor.report.verification import verification_lines
from refactor.settings.build import VerifyFlags
from refactor.settings.load import Flags, load_settings
from refactor.verify.change import Change
from refactor.verify.outcome import Verification
from refactor.verify.verifier import Verifier
from refactor.workspace.state import refuse_if_interrupted


def verify_result(verifier: Verifier, result: Result) -> Verification:
    with shown_progress() as progress:
        verification = verifier.verify(Change(result.root, result.plan, result.stored), progress)
    if result.plan.changed and verification.passed and not verification.built_anything:
        message = "nothing was verified: no unit that this change touches builds"
        advice = "Use a build that compiles the changed files, and build it once first."
        result.plan.findings.append(Finding(Severity.WARNING, message, None, advice, rule="verify"))
    return verification


def verify_as_it_stands(root: Path, paths: Sequence[Path], flags: VerifyFlags) -> int:
    """Return the exit status."""
    verifier = Verifier(load_settings(root, Flags()), flags)
    nothing = Change(root, Plan(), lambda _, text: text)
    with lock_project(root, exclusive=False), shown_progress() as progress:
        refuse_if_interrupted(root)
        verification = verifier.verify(nothing, progress, within=paths)
    write(verification_lines(verification, Paint(sys.stdout)), sys.stdout)
    return int(not verification.passed)
