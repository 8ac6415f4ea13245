"""Findings and the closing summary, for people."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from refactor.files.state import undo_command
from refactor.plan import Attention, Finding, Plan, Severity
from refactor.report.paths import Paths
from refactor.report.terminal import Paint, count
from refactor.run.migration import Migration

_COLOURS = {Severity.NOTE: "cyan", Severity.WARNING: "yellow", Severity.ERROR: "red"}
_MOST_PLACES = 4
_MOST_RENAMES = 12


def change_lines(plan: Plan, paths: Paths, paint: Paint) -> list[str]:
    return [
        f"{paint(paths.shown_place(finding.place), 'bold')}: {paint(finding.message)} "
        + paint(f"[{finding.rule}]", "dim")
        for finding in plan.having(Severity.CHANGE)
        if finding.place
    ]


def problem_lines(plan: Plan, paths: Paths, paint: Paint) -> list[str]:
    """Give the lines of the notes, warnings and errors. Errors come last, where the eye lands."""
    return [
        line
        for severity in (Severity.NOTE, Severity.WARNING, Severity.ERROR)
        for finding in plan.having(severity)
        for line in _lines_of_problem(finding, paths, paint)
    ]


def _lines_of_problem(finding: Finding, paths: Paths, paint: Paint) -> list[str]:
    """Give one warning or error: its line, its first related places, and its advice."""
    where = paint(f"{paths.shown_place(finding.place)}: ", "bold") if finding.place else ""
    label = paint(f"{finding.severity.value}:", _COLOURS[finding.severity], "bold")
    lines = [f"{where}{label} {paint(finding.message)} {paint(f'[{finding.rule}]', 'dim')}"]
    for place in finding.related[:_MOST_PLACES]:
        lines.append(paint(f"  {paths.shown_place(place)}: {place.label}"))
    if (hidden := len(finding.related) - _MOST_PLACES) > 0:
        lines.append(
            paint(f"  and {count(hidden, 'more place')}; --output-format json lists all", "dim")
        )
    return lines + ([paint(f"  {finding.advice}")] if finding.advice else [])


def summary_lines(plan: Plan, paths: Paths, paint: Paint) -> list[str]:
    """Sum the renames up, and point to the changes and warnings that deserve a reader."""
    changes = plan.having(Severity.CHANGE)
    lines = fold_renames(changes, paint)
    by_attention: dict[Attention, list[Finding]] = defaultdict(list)
    for finding in changes:
        if finding.attention:
            by_attention[finding.attention].append(finding)
    pointers = [(kind.value, by_attention[kind]) for kind in Attention if kind in by_attention]
    if warnings := plan.having(Severity.WARNING):
        pointers.append(("warnings", warnings))
    if changes and pointers:
        lines.append(paint("Worth a look", "bold"))
        for title, findings in pointers:
            lines.append(paint(f"  {title} ({len(findings):,})", "yellow"))
            lines += (paint(f"    {line}") for line in _first_places(findings, paths))
    return lines


def fold_renames(changes: Iterable[Finding], paint: Paint) -> list[str]:
    """Sum the renames up in one line for each name, the commonest first."""
    edits: Counter[str] = Counter()
    files = defaultdict(set)
    for finding in changes:
        if finding.renames and finding.place:
            edits[finding.message] += 1
            files[finding.message].add(finding.place.path)
    if not edits:
        return []
    common = edits.most_common(_MOST_RENAMES)
    width = max(len(message) for message, _ in common)
    lines = [paint("Renamed", "bold")]
    for message, number in common:
        tally = f"{number:>5,} in {count(len(files[message]), 'file')}"
        lines.append(paint(f"  {message:<{width}} ") + paint(tally, "dim"))
    if hidden := len(edits) - len(common):
        rest = edits.total() - sum(number for _, number in common)
        lines.append(paint(f"  and {count(hidden, 'more name')}, in {count(rest, 'place')}", "dim"))
    return lines


def _first_places(findings: Sequence[Finding], paths: Paths) -> list[str]:
    """Give `path:line` for the first finding in each of the first few files."""
    by_file: dict[str, list[int]] = defaultdict(list)
    for finding in findings:
        if finding.place:
            by_file[finding.place.path].append(finding.place.line)
    lines = [
        f"{paths.shown(path)}:{min(numbers)}"
        + (f" and {len(numbers) - 1} more" if len(numbers) > 1 else "")
        for path, numbers in list(by_file.items())[:_MOST_PLACES]
    ]
    hidden = len(by_file) - len(lines)
    return lines + ([f"and {count(hidden, 'more file')}"] if hidden else [])


def verdict(migration: Migration) -> str:
    """Give the run's last line: what was or would be written, or why nothing was."""
    plan = migration.plan
    problems = [
        count(number, severity.value)
        for severity in (Severity.ERROR, Severity.WARNING)
        if (number := len(plan.having(severity)))
    ]
    if migration.verification and not migration.verification.passed:
        is_faulty = not migration.verification.found_no_fault
        problems.insert(0, "verification failed" if is_faulty else "not proved")
    if migration.is_refused:
        return f"Nothing was written: {', '.join(problems)}."
    changes = count(len(plan.having(Severity.CHANGE)), "change")
    extent = f"{changes} in {count(len(plan.changed), 'file')}"
    # In a run that is not refused, the only possible entry is the count of warnings.
    tail = f", with {problems[0]}" if problems else ""
    if not plan.changed:
        return f"Nothing to change{tail}."
    if migration.is_written:
        return f"Made {extent}{tail}. {undo_command(migration.root)} puts them back."
    return f"Would make {extent}{tail}."
