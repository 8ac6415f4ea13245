"""What `learn`, `rebase` and `merge` tell their user."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from refactor.history.carrier import Carried, Ending
from refactor.history.learned_rules import ONLY_ONCE, Agreement, Learned
from refactor.plan import Finding, Plan
from refactor.report.paths import Paths
from refactor.report.terminal import Paint, count
from refactor.report.text import problem_lines

_MOST_LISTED = 20


def learned_lines(learned: Learned, revision: str, paint: Paint) -> list[str]:
    """Give the report of `learn`: errors, what the rules do not explain, and the score."""
    lines = _lines_for_problems(learned.errors, Path.cwd(), paint)
    if unexplained := list(_unexplained_lines(learned)):
        lines.append(paint("Not explained", "bold"))
        lines += (paint(f"  {line}") for line in unexplained)
    if learned.changed_by_second_run:
        lines.append(paint(ONLY_ONCE.format(", ".join(learned.changed_by_second_run)), "yellow"))
    return [*lines, paint(_learned_verdict(learned, revision), "bold")]


def _unexplained_lines(learned: Learned) -> Iterator[str]:
    """Yield the calls, names and files of the commit that the learned rules do not reproduce."""
    reason = "its parameters change, but no one call shape describes the calls"
    yield from _first_few([f"{name}: {reason}" for name in learned.unexplained_calls])
    replaced = learned.partly_replaced.items()
    yield from _first_few(
        [f"{old}: becomes {new} in places, but is not renamed" for old, new in replaced]
    )
    for match in Agreement:
        if match is not Agreement.IDENTICAL:
            yield from _first_few(
                [f"{p}: {m.value}" for p, m in learned.files.items() if m is match]
            )


def _first_few(lines: list[str]) -> list[str]:
    hidden = len(lines) - _MOST_LISTED
    return lines[:_MOST_LISTED] + ([f"and {hidden:,} more like this"] if hidden > 0 else [])


def _learned_verdict(learned: Learned, revision: str) -> str:
    """Say how many of the files that the commit changes the learned rules reproduce."""
    if not learned.rule_file:
        return f"Found no rename of a macro in {revision}."
    if not learned.files:
        return "The rules reproduce no file, since they are refused on the tree before the change."
    # A file that only the rules change is not one of the commit's.
    matches = [match for match in learned.files.values() if match is not Agreement.LEFT_BY_COMMIT]
    identical, layout = matches.count(Agreement.IDENTICAL), matches.count(Agreement.LAYOUT)
    tail = f", and {layout:,} more up to layout" if layout else ""
    return f"The rules reproduce {identical:,} of {count(len(matches), 'changed file')}{tail}."


def carried_lines(carried: Carried, verb: str, upstream: str, paint: Paint) -> list[str]:
    """Give the report of `rebase` or `merge`: findings, git's notes, and how it ended."""
    done = f"Rebased onto {upstream}" if verb == "rebase" else f"Merged {upstream}"
    verdicts = {
        Ending.DONE: f"{done}, with {count(carried.restated_files, 'file')} restated. "
        f"The branch was at {carried.original[:12]}.",
        Ending.UP_TO_DATE: f"The branch already has all of {upstream}. "
        "`pdrefactor check` finds any old names in it.",
        Ending.STOPPED: f"git has stopped. Mend what it reports and run `git {verb} --continue`, "
        f"or give up with `git {verb} --abort`.",
        Ending.REFUSED: "The branch is as it was.",
    }
    lines = _lines_for_problems(carried.findings, carried.root, paint)
    return [*lines, *map(paint, carried.notes), paint(verdicts[carried.ending], "bold")]


def _lines_for_problems(findings: Sequence[Finding], root: Path, paint: Paint) -> list[str]:
    """Give the lines that a plan with only these findings would print for its problems."""
    plan = Plan()
    plan.findings += findings
    return problem_lines(plan, Paths(root), paint)
