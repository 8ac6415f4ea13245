"""Shows that a mend works: its unit builds, and the new object defines its symbol."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from refactor.plan import FailedMend, Mend
from refactor.verify.change import Change
from refactor.verify.checks.objects import offered_symbols, symbol_key
from refactor.verify.checks.trees import Unit
from refactor.verify.machine_code.pieces import Incomparable
from refactor.verify.steps import Runner

_PLACE_OF_ERROR = re.compile(r"(?m)^((?:[A-Za-z]:)?[^:(\n]+)([:(])(\d+)")
_PLACE_OF_NVCC_MESSAGE = re.compile(r"(\S.*?)\(\d+\): ")
_WARNING = re.compile(r": warning[ :]")
_CITED = re.compile(
    r"((?:[A-Za-z]:)?[^\s:\"(][^:\"(\n]*)(?::(\d+)[:,]|\((\d+)\)|\" *$)|line (\d+) of (\S+)"
)


class BuiltUnit(NamedTuple):
    """One unit after the change."""

    unit: Unit
    files: frozenset[Path]  # all that it reads
    object_file: Path | None  # None if it does not build
    output: str  # the compiler's, with the user's paths
    first_error: str


class MendCheck(NamedTuple):
    """What became of all the mends of a change."""

    failed: tuple[FailedMend, ...] = ()
    unconfirmed: tuple[Mend, ...] = ()  # no fault shows, and no symbol could be looked for


def check_mends(change: Change, runner: Runner, built: Sequence[BuiltUnit]) -> MendCheck:
    """Sort the mends: one has failed if its unit does not build, or lacks or hides its symbol.

    One with no symbol to look for is unconfirmed.
    """
    broken = [unit for unit in built if not unit.object_file]
    failed = [failure for unit in broken for failure in _mends_blamed_for_failure(change, unit)]
    try:
        is_exported = _defined_symbols(change, runner, built)
    except Incomparable:
        return MendCheck(tuple(failed), tuple(change.mends))
    unconfirmed = []
    for mend in change.mends:
        symbol = symbol_key(mend.subject)
        links = symbol in is_exported and (is_exported[symbol] or not mend.is_export)
        # It adds text to a file that no unit reads. An export adds none.
        is_unbuilt = bool(mend.text) and not _units_reading(change, mend, built)
        if not mend.must_define_symbol:
            if is_unbuilt or not links:
                unconfirmed.append(mend)
        elif links:
            continue
        elif is_unbuilt:
            failed.append(FailedMend(mend, f"the build leaves {mend.path} out", is_unbuilt=True))
        elif not broken:  # otherwise a unit that did not build might have defined it
            cause = "it is still hidden" if symbol in is_exported else "no new object defines it"
            failed.append(FailedMend(mend, cause))
    return MendCheck(tuple(dict.fromkeys(failed)), tuple(dict.fromkeys(unconfirmed)))


def _defined_symbols(
    change: Change, runner: Runner, built: Sequence[BuiltUnit]
) -> dict[object, bool]:
    """Map each symbol that the new objects define to whether one of them exports it.

    The objects are only read if some mend has a symbol to look for. May raise Incomparable.
    """
    symbols: dict[object, bool] = {}
    if any(mend.must_define_symbol for mend in change.mends):
        for unit in built:
            for key, is_exported in offered_symbols(runner, unit.object_file):
                symbols[key] = symbols.get(key, False) or is_exported
    return symbols


def _units_reading(change: Change, mend: Mend, built: Sequence[BuiltUnit]) -> list[BuiltUnit]:
    return [unit for unit in built if change.root / mend.path in unit.files]


def _mends_blamed_for_failure(change: Change, built: BuiltUnit) -> Iterator[FailedMend]:
    """Yield the mends that a unit's failure to compile is put down to, each with an error.

    The compiler says which lines required what failed. If it names no mend's, all the mends in the
    unit's files are blamed.
    """
    # A mend with no text only exports a symbol.
    suspects = [m for m in change.mends if m.text and change.root / m.path in built.files]
    causes = dict(_mends_pointed_at(change, built, suspects))
    for mend in causes or suspects:
        yield FailedMend(mend, causes.get(mend) or built.first_error)


def _mends_pointed_at(
    change: Change, built: BuiltUnit, suspects: Sequence[Mend]
) -> Iterator[tuple[Mend, str]]:
    """Yield each suspect whose text the compiler's output points at, with the error concerned.

    GCC says "required from here" before an error, and the other compilers after it.
    """
    lines = _with_files_named(built.output).splitlines()
    errors = [number for number, line in enumerate(lines) if re.search(r"\berror\b[ :]", line)]
    texts = {mend: "".join(mend.text.split()) for mend in suspects}
    seen: set[Mend] = set()
    for number, line in enumerate(lines):
        # A line that only a warning cites did not make the unit fail.
        if _WARNING.search(line) or not errors:
            continue
        is_before = "required from" in line
        near = [n for n in errors if (n >= number if is_before else n <= number)] or errors
        cause = lines[near[0] if is_before else near[-1]].strip()
        for path, text in _added_lines_cited(change, built, line):
            for mend in suspects:
                if mend not in seen and change.root / mend.path == path and text in texts[mend]:
                    seen.add(mend)
                    yield mend, cause


def _with_files_named(output: str) -> str:
    """Complete each `at line 5` of nvcc, which leaves out the file if it is that of the error."""
    lines, file = [], ""
    for line in output.splitlines():
        if place := _PLACE_OF_NVCC_MESSAGE.match(line):
            file = place[1]
        lacks_file = file and re.search(r"\bat line \d+\s*$", line)
        lines.append(f"{line.rstrip()} of {file}" if lacks_file else line)
    return "\n".join(lines)


def _added_lines_cited(change: Change, built: BuiltUnit, line: str) -> Iterator[tuple[Path, str]]:
    """Yield each added line that a line of a compiler's output points at, without its spaces."""
    for match in _CITED.finditer(line):
        # A place reads `FILE:12:`, `FILE(12)` or `line 12 of FILE`.
        file, after_colon, in_parentheses, before_file, file_at_end = match.groups()
        number = after_colon or in_parentheses or before_file
        path = (built.unit.command.folder / (file or file_at_end).strip()).resolve()
        draft = change.drafts.get(path)
        if number and draft and 0 < int(number) <= len(draft.new_lines.starts):
            start = draft.new_lines.starts[int(number) - 1]
            text = "".join(
                draft.current[start:].partition(b"\n")[0].decode(errors="replace").split()
            )
            # In a macro's body the line ends in a backslash, which is no part of the added text.
            text = text.removesuffix("\\")
            if text and draft.rules_on_line(int(number) - 1):
                yield path, text


def with_original_lines(change: Change, output: str) -> str:
    """Renumber each `FILE:LINE` in a compiler's output as the file was before the change.

    A line that the change added gets the number 0.
    """

    def renumbered(match: re.Match[str]) -> str:
        path, separator, digits = match.groups()
        cited = Path(path.strip()).parts
        # The path may be relative to any folder, so it is matched with the end of each file's.
        named = tuple(part for part in cited if part != "..")
        drafts = [d for file, d in change.drafts.items() if file.parts[-len(named) :] == named]
        number = int(digits)
        if len(drafts) != 1 or not 0 < number <= len(drafts[0].new_lines.starts):
            return match[0]
        draft = drafts[0]
        # A line ends where the next one starts, or else with the file.
        start, end = [*draft.new_lines.starts[number - 1 : number + 1], len(draft.current)][:2]
        is_new = any(s.new_start <= start and end <= s.new_end for s in draft.spans)
        old = draft.old_lines.at(draft.original_offset(end - 1)) + 1
        return f"{path}{separator}{0 if is_new else old}"

    return _PLACE_OF_ERROR.sub(renumbered, output)
