"""Warnings about what a verification that found no fault has left open."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from refactor.codes import FindingCode
from refactor.plan import Finding, Place, Severity
from refactor.platforms import relative_path
from refactor.verify.outcome import Stage, Verification


def shortfall_warnings(result: Verification, root: Path) -> Iterator[Finding]:
    """Warn of new compiler warnings, kernels that did not run, and lines that nothing checked."""

    def place(file: Path, line: int, label: str = "") -> Place:
        return Place.of_line(relative_path(file, root), max(line, 1), label)

    if not result.found_no_fault:
        return
    yield from result.link_doubts
    for warning in dict.fromkeys(w for unit in result.units for w in unit.new_warnings):
        message = f"the compiler has a new {warning.message}"
        yield _warning(
            FindingCode.NEW_WARNING,
            message,
            advice="",
            places=[place(warning.file or root, warning.line)],
        )
    if unrun := result.unrun_kernels:
        more = f", and {len(unrun) - 1:,} more" if len(unrun) > 1 else ""
        message = f"{unrun[0].description}{more}, and nothing ran on a GPU"
        advice = "If that is meant, test it on a GPU. If not, the change is wrong."
        places = [place(d.file, d.line, d.description) for d in unrun]
        yield _warning(FindingCode.KERNEL_DIFFERS, message, advice, places)
    for unit in result.uncompared_device_units:
        assert unit.machine_code
        message = f"its kernels were neither compared nor run: {unit.machine_code.obstacle}"
        yield _warning(
            FindingCode.NOT_VERIFIED, message, "Test it on a GPU.", [place(unit.source, line=1)]
        )
    for target in result.targets:
        if target.stage is Stage.NEEDS_GPU:
            message = f"target {target.name} seems to need a GPU: {target.remark}"
            yield _warning(FindingCode.NOT_TESTED, message, "Run it where there is one.", places=[])
    if groups := result.coverage.unchecked:
        places = [place(*line, group.reason) for group in groups for line in group.lines]
        message = (
            f"no compiler checked {len(places):,} of {result.coverage.changed:,} changed lines"
        )
        advice = "Read them, or verify with a build that compiles them too."
        yield _warning(FindingCode.NOT_VERIFIED, message, advice, places)


def _warning(code: FindingCode, message: str, advice: str, places: Sequence[Place]) -> Finding:
    """Make a warning at the first of these places, which lists the others as related."""
    first = places[0] if places else None
    return Finding(Severity.WARNING, message, first, advice, tuple(places[1:]), code=code)
