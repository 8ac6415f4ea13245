"""What verification found, for people and for programs."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from refactor.codes import FindingCode
from refactor.plan import Finding, Place, Severity
from refactor.report.paths import shown
from refactor.report.terminal import Paint, count
from refactor.verify.outcome import (
    Diagnostic,
    Difference,
    Equivalence,
    MachineCode,
    ProofResult,
    Stage,
    Status,
    TargetResult,
    Testing,
    TestResult,
    TestStatus,
    UnitResult,
    Verification,
)

_MOST_LISTED = 10  # past this, units that build are only counted
_PLURALS = {
    Status.STILL_BUILDS: "still build",
    Status.BUILDS: "build",
    Status.FAILS: "do not build",
}


def verification_lines(verification: Verification, paint: Paint) -> list[str]:
    """Give the report: units, targets and tests that need a look, the totals, and the verdict."""
    lines = [
        paint("Verification", "bold"),
        *_lines_of_units(verification, paint),
        *_lines_of_targets(verification, paint),
        *_lines_of_failed_tests(verification, paint),
        *(paint(f"  {line}") for line in _lines_of_totals(verification)),
        *(paint(f"  {error}", "red") for error in verification.errors),
    ]
    if failed := verification.verdicts.failed:
        failures = _first_few_lines([f"{mend.mend.subject}: {mend.cause}" for mend in failed])
        lines += (paint(f"  {line}", "red") for line in ("Not mended:", *failures))
    if verification.log:
        lines.append(paint(f"  Full log: {verification.log}"))
    verdict, colour = _verdict_text(verification)
    return [*lines, paint(f"Verification {verdict} in {verification.seconds:.1f} s.", colour)]


def _lines_of_units(verification: Verification, paint: Paint) -> Iterator[str]:
    """Yield each unit's verdict and diagnostics. Of many units, only those with a fault show."""
    are_few = len(verification.units) <= _MOST_LISTED
    for unit in verification.units:
        if are_few or unit.stops_the_write or not unit.status.builds:
            colour = "red" if unit.stops_the_write else "green" if unit.status.builds else "yellow"
            yield f"  {paint(_unit_name(unit))}: {paint(unit.verdict, colour)}"
            yield from (paint(f"    {_spell_diagnostic(found)}") for found in unit.diagnostics)


def _lines_of_targets(verification: Verification, paint: Paint) -> Iterator[str]:
    """Yield each target's verdict, and what it printed."""
    for target in verification.targets:
        is_unrun = target.stage in (Stage.SKIPPED, Stage.NEEDS_GPU)
        colour = "red" if target.stops_the_write else "yellow" if is_unrun else "green"
        yield f"  target {paint(target.name)}: {paint(_target_verdict(target), colour)}"
        yield from (paint(f"    {line}") for line in target.output)


def _lines_of_failed_tests(verification: Verification, paint: Paint) -> Iterator[str]:
    """Yield each test that did not pass, with its output if it stops the write."""
    if not verification.testing:
        return
    for test in verification.testing.steps:
        if test.status not in (TestStatus.PASSED, TestStatus.SKIPPED):
            status = paint(test.status.value, "red" if test.stops_the_write else "yellow")
            yield f"  {paint(_test_name(verification, test))}: {status}"
            if test.stops_the_write:
                yield from (paint(f"    {line}") for line in test.output)


def _verdict_text(verification: Verification) -> tuple[str, str]:
    """Give the words that end "Verification ...", and their colour."""
    if not verification.found_no_fault:
        return "failed", "red"
    if not verification.passed:
        return "found no fault, but the change is not proved,", "red"
    if not verification.checked_anything:
        return "built nothing", "yellow"
    if verification.shortfall:
        return f"found no fault, but {verification.shortfall},", "yellow"
    return "passed, and the change is proved," if verification.needs_proof else "passed", "green"


def _lines_of_totals(verification: Verification) -> Iterator[str]:
    """Yield the lines that count what was checked and how, and that list what was not."""
    units = verification.units
    tally = ", ".join(
        _count_with_status(*entry) for entry in Counter(u.status for u in units).items()
    )
    yield f"Checked {count(len(units), 'unit')}" + (f": {tally}" if tally else "")
    if verification.is_quick:
        yield "--quick: unchanged units were not compiled, and switches were only preprocessed"
    if verification.testing:
        yield from _test_totals(verification.testing)
    # A unit whose machine code was compared is counted by `_machine_code_totals` instead.
    by_equivalence = Counter(unit.equivalence for unit in units if not _is_compared(unit))
    if number := by_equivalence[Equivalence.SAME]:
        yield f"Same tokens before and after, up to the renamed names: {count(number, 'unit')}"
    if number := by_equivalence[Equivalence.BUILD_ONLY]:
        yield (
            "Checked by building only, as the change is meant to alter tokens: "
            f"{count(number, 'unit')}"
        )
    yield from _machine_code_totals(verification)
    if (coverage := verification.coverage).changed:
        yield f"{coverage.checked:,} of {count(coverage.changed, 'changed line')} checked"
        yield from _first_few_lines(
            [
                f"{len(lines):,} {reason}, from {shown(lines[0][0])}:{lines[0][1]}"
                for reason, lines in coverage.unchecked
            ]
        )
    if verification.branches_turned_on:
        yield "Repaired, so that a branch turns on:"
        yield from _first_few_lines(list(map(_spell_diagnostic, verification.branches_turned_on)))
    if verification.assumptions:
        yield "Assumed, not checked:"
        yield from _first_few_lines(verification.assumptions)
    if verification.host_run:
        yield f"Host run: {verification.host_run}"
    if verification.cuda:
        yield f"CUDA: {verification.cuda}"
    if uncovered := verification.uncovered:
        yield f"No unit covers {count(len(uncovered), 'changed file')}:"
        yield from _first_few_lines(list(map(shown, uncovered)))


def _is_compared(unit: UnitResult) -> bool:
    """Whether a unit's machine code could be compared, whatever that showed."""
    return bool(unit.machine_code and not unit.machine_code.obstacle)


def _machine_code_totals(verification: Verification) -> Iterator[str]:
    """Yield how many functions kept their machine code, and which differ or were not compared."""
    proof = verification.proof
    if number := sum(map(_is_compared, verification.units)):
        same = [count(proof.same_functions, "function")]
        if any(unit.is_for_device for unit in verification.units):
            same.insert(0, count(proof.same_kernels, "kernel"))
        extent = f"{' and '.join(same)}, in {count(number, 'unit')}"
        yield f"Same machine code before and after: {extent}"
        if verification.needs_proof and verification.is_proved:
            yield "That leaves out templates and inline functions which none of these units uses"
    if proof.differences:
        yield f"Not proved, since the machine code differs: {len(proof.differences):,}"
        yield from _first_few_lines(list(map(_spelled_difference, proof.differences)))
    obstacles = [
        f"{_unit_name(unit)}: {unit.machine_code.obstacle}"
        for unit in verification.units
        if unit.machine_code and unit.machine_code.obstacle and not unit.stops_the_write
        # A unit that did not build before plainly had no code to compare.
        if verification.needs_proof or unit.status is Status.STILL_BUILDS
    ]
    if obstacles:
        yield f"Not proved, since the machine code was not compared: {len(obstacles):,}"
        yield from _first_few_lines(obstacles)


def _spelled_difference(difference: Difference) -> str:
    line = f":{difference.line}" if difference.line else ""
    return f"{shown(difference.file)}{line}: {difference.description}"


def _count_with_status(status: Status, number: int) -> str:
    return f"{number:,} {status.value if number == 1 else _PLURALS.get(status, status.value)}"


def _test_totals(testing: Testing) -> Iterator[str]:
    if testing.build and testing.build.status is TestStatus.PASSED:
        yield "The whole project builds and links"
    statuses = Counter(test.status.value for test in testing.tests)
    if tally := ", ".join(f"{number:,} {status}" for status, number in statuses.items()):
        yield f"Ran {count(len(testing.tests), 'test')}: {tally}"


def _test_name(verification: Verification, test: TestResult) -> str:
    """Name a step of `--test`: the whole build by its own name, and a test as "test NAME"."""
    is_build = verification.testing and test is verification.testing.build
    return test.name if is_build else f"test {test.name}"


def _first_few_lines(lines: Sequence[str]) -> Iterator[str]:
    yield from (f"  {line}" for line in lines[:_MOST_LISTED])
    if hidden := lines[_MOST_LISTED:]:
        yield f"  and {len(hidden):,} more; --output-format json lists all"


def _unit_name(unit: UnitResult) -> str:
    trial = f" with {unit.trial_label}" if unit.trial_label else ""
    return shown(unit.source) + (f" ({unit.target})" if unit.target else "") + trial


def _target_verdict(target: TargetResult) -> str:
    """Say how far a target got, with its remark: "ran under Wine", "not built, needs TOOL"."""
    separator = " " if target.stage in (Stage.COMPILED, Stage.LINKED, Stage.RAN) else ", "
    return target.stage.value + (separator + target.remark if target.remark else "")


def _spell_diagnostic(diagnostic: Diagnostic) -> str:
    place = f"{shown(diagnostic.file)}:{diagnostic.line}: " if diagnostic.file else ""
    rules = f" [line edited by {', '.join(diagnostic.rules)}]" if diagnostic.rules else ""
    return place + diagnostic.message + rules


def verification_findings(verification: Verification, root: Path) -> Iterator[Finding]:
    """Restate each failure as an error, so that every output format shows it."""
    messages = list(verification.errors)
    for target in (target for target in verification.targets if target.stops_the_write):
        messages.append(
            "\n".join([f"target {target.name}: {_target_verdict(target)}", *target.output])
        )
    if verification.testing:
        for test in verification.testing.steps:
            if test.stops_the_write:
                heading = f"{_test_name(verification, test)}: {test.status.value}"
                messages.append("\n".join([heading, *test.output]))
    for unit in (unit for unit in verification.units if unit.stops_the_write):
        # The error stands at the first diagnostic in the project, or else at the unit's top.
        spots = [*((d.file, d.line) for d in unit.diagnostics), (unit.source, 1)]
        places = [
            Place.of_line(file.relative_to(root).as_posix(), max(line, 1))
            for file, line in spots
            if file and file.is_relative_to(root)
        ]
        lines = [f"{_unit_name(unit)}: {unit.verdict}", *map(_spell_diagnostic, unit.diagnostics)]
        yield Finding(
            Severity.ERROR,
            "\n".join(lines),
            next(iter(places), None),
            rule="verify",
            code=FindingCode.VERIFICATION_FAILED,
        )
    yield from (
        Finding(Severity.ERROR, message, rule="verify", code=FindingCode.VERIFICATION_FAILED)
        for message in messages
    )
    if verification.found_no_fault and not verification.passed:
        yield from _unproved_findings(verification, root)


def _unproved_findings(verification: Verification, root: Path) -> Iterator[Finding]:
    """Yield an error for each difference in machine code, and for each unit not compared."""
    causes = [(d.description, d.file, d.line) for d in verification.differences]
    causes += (
        (f"{_unit_name(unit)}: {unit.machine_code.obstacle}", unit.source, 1)
        for unit in verification.units
        if unit.machine_code and unit.machine_code.obstacle
    )
    # With no cause to name there is still one error. Its empty path gives it no place.
    for cause, file, line in causes or [("no unit reads a changed line", Path(), 0)]:
        place = None
        if file.is_relative_to(root):
            place = Place.of_line(file.relative_to(root).as_posix(), max(line, 1))
        message = f"not proved: {cause}"
        yield Finding(Severity.ERROR, message, place, rule="verify", code=FindingCode.NOT_PROVED)


def verification_json(
    verification: Verification, spell: Callable[[Path], str]
) -> dict[str, object]:
    """Give the `verification` object of docs/output.md. `spell` turns a path into its text."""

    def diagnostic(found: Diagnostic) -> dict[str, object]:
        place = {"path": found.file and spell(found.file), "line": found.line or None}
        return {**place, "message": found.message, "rules": found.rules}

    def test(found: TestResult) -> dict[str, object]:
        return {"name": found.name, "status": found.status.value, "output": found.output}

    def difference(found: Difference) -> dict[str, object]:
        place = {"path": spell(found.file), "line": found.line or None}
        what = {"name": found.name, "kind": found.kind.value, "fate": found.fate.value}
        return {**what, **place, "sides": found.sides}

    def machine_code(code: MachineCode | ProofResult) -> dict[str, object]:
        same = {"same_functions": code.same_functions, "same_kernels": code.same_kernels}
        return {**same, "differences": list(map(difference, code.differences))}

    testing = verification.testing
    return {
        "passed": verification.passed,
        "proved": verification.is_proved,
        "machine_code": machine_code(verification.proof),
        "shortfall": verification.shortfall or None,
        "quick": verification.is_quick,
        "build": test(testing.build) if testing and testing.build else None,
        "tests": list(map(test, testing.tests)) if testing else None,
        "units": [
            {
                "path": spell(unit.source),
                "target": unit.target or None,
                "variant": unit.trial_label or None,
                "status": unit.status.value,
                "equivalence": unit.equivalence.value,
                "diagnostics": list(map(diagnostic, unit.diagnostics)),
                "proved": unit.is_proved,
                "machine_code": unit.machine_code
                and machine_code(unit.machine_code)
                | {"obstacle": unit.machine_code.obstacle or None},
            }
            for unit in verification.units
        ],
        "targets": [
            {"name": t.name, "status": t.stage.value, "remark": t.remark, "output": t.output}
            for t in verification.targets
        ],
        "uncovered": list(map(spell, verification.uncovered)),
        "lines": {
            "changed": verification.coverage.changed,
            "checked": verification.coverage.checked,
            "unchecked": [
                {"reason": reason, "lines": [{"path": spell(f), "line": n} for f, n in lines]}
                for reason, lines in verification.coverage.unchecked
            ],
        },
        "repairs": list(map(diagnostic, verification.branches_turned_on)),
        "assumptions": verification.assumptions,
        "host_run": verification.host_run or None,
        "cuda": verification.cuda or None,
        "ran_on_gpu": verification.ran_on_gpu,
        "log": verification.log and str(verification.log),
    }
