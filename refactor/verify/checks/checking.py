"""Checks the units that a change touches, then the changed lines that they skip."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from refactor.codes import Code
from refactor.plan import Finding, Place, Severity
from refactor.platforms import relative_path
from refactor.syntax.languages import is_cpp_file
from refactor.verify import toolchain
from refactor.verify.checks.coverage import Line, coverage_of, files_of_interest, lines_of_interest
from refactor.verify.checks.switches import (
    Variant,
    find_variants,
    steering_flags,
    to_compile,
    write_stubs,
)
from refactor.verify.checks.trees import Trees, Unit
from refactor.verify.checks.units import Reading, UnitChecker
from refactor.verify.outcome import Diagnostic, Equivalence, Status, UnitResult, Verification
from refactor.verify.scratch.probes import Probes
from refactor.verify.steps import Runner


class Checking:
    def __init__(self, trees: Trees, runner: Runner, launcher: str | None, scratch: Path) -> None:
        self._trees, self._change, self._runner = trees, trees.change, runner
        self._scratch = scratch
        macros, renames = self._change.project.macros, self._change.renames
        self._defined = macros.definitions({*renames, *renames.values()})
        self._strays = {old: new for old, new in renames.items() if old not in self._defined}
        self._probes = Probes(self._strays)
        self.checker = UnitChecker(runner, launcher, trees, self._probes)
        self._compared: set[int] = set()
        self._built: set[int] = set()
        self._read: set[Path] = set()
        self._failures: list[UnitResult] = []

    def concerns(self, unit: Unit) -> bool:
        files = self._trees.readable[unit]
        may_read = Path() in files or not files.isdisjoint(self.checker.changed)
        return bool(self._change.drafts) and (
            may_read or bool(unit.command.fault) or len(set(unit.commands)) > 1
        )

    def run(self, units: Sequence[Unit], *, is_required: bool) -> Verification:
        units = sorted(units, key=lambda unit: not unit.command.is_nvcc)  # the slowest first
        if not self._change.drafts:
            return Verification(self._build(dict.fromkeys(units), is_required))
        files = files_of_interest(self._trees)
        lines = list(lines_of_interest(self._trees, self._probes, files))
        with self._trees.probed(self._probes, files):
            read = self._runner.each("Preprocessing", units, self.checker.read, self._name)
            readings = dict(zip(units, read, strict=True))
            seen = set().union(*(reading.passed for reading in read))
            self._compared.update(*(reading.compared for reading in read))
            skipped = [line for line in lines if not line.probes & seen]
            is_sound = not any(reading.differences for reading in read)
            read_by = {unit: reading.files for unit, reading in readings.items()}
            to_build = self._try_switches(skipped, read_by) if is_sound else []
        touched = {unit: r for unit, r in readings.items() if r.is_touched or is_required}
        self._read.update(*(reading.files for reading in touched.values()))
        results = self._build(touched, is_required)
        self._build_variants(to_build)
        unchecked = [line for line in lines if not self._is_checked(line)]
        repairs = {repair for reading in read for repair in reading.repairs}
        uncovered = set(self._change.drafts) - self._read
        return Verification(
            (*results, *self._failures),
            uncovered=tuple(sorted(uncovered, key=lambda file: (not is_cpp_file(file.name), file))),
            coverage=coverage_of(lines, unchecked, self._read, seen),
            repairs=tuple(
                Diagnostic(f"{old} was undefined here, and {new} is defined", file, line)
                for file, line, old, new in sorted(repairs)
            ),
            warnings=tuple(self._never_defined(lines, seen)),
        )

    def _name(self, unit: Unit) -> str:
        return relative_path(unit.command.source, self._change.root)

    def _is_checked(self, line: Line) -> bool:
        return bool(
            line.probes & self._built or (not line.needs_build and line.probes & self._compared)
        )

    def _build(
        self, readings: dict[Unit, Reading | None] | dict[Unit, Reading], is_required: bool
    ) -> tuple[UnitResult, ...]:
        def build(unit: Unit) -> UnitResult:
            result = self.checker.build(unit, reading := readings[unit], is_required=is_required)
            if reading and result.status.builds:
                self._built.update(reading.final)
            return result

        results = self._runner.each("Compiling", list(readings), build, self._name)
        return tuple(sorted(results, key=lambda result: (result.target, result.source)))

    def _try_switches(
        self, lines: list[Line], read_by: dict[Unit, set[Path]]
    ) -> list[tuple[Variant, Unit, Reading]]:
        """Try many switches at once, and then apart for the lines that this missed."""
        variants = find_variants(self._trees, lines, read_by, is_bold=True)
        to_build = self._read_variants(variants)
        missed = [line for line in lines if not (self._failures or line.probes & self._compared)]
        tried = [variant[:2] for variant in variants]
        others = find_variants(self._trees, missed, read_by, is_bold=False)
        return to_build + self._read_variants([v for v in others if v[:2] not in tried])

    def _read_variants(self, variants: list[Variant]) -> list[tuple[Variant, Unit, Reading]]:
        """Compare tokens with the switches on, and return what is to be compiled so."""
        names = {name for reach in self._trees.reaches for name in reach.names} if variants else ()
        stubs, mingw = write_stubs(names, self._scratch / "stubs"), toolchain.mingw().find()

        def read(variant: Variant) -> tuple[Variant, Unit, Reading] | None:
            if self._change.pairs:
                flags = steering_flags(self._trees, variant, self._strays, stubs)
                reading = self.checker.read(variant.unit, flags)
                self._compared.update(reading.compared)
                self._read.update(reading.files)
                if reading.differences:
                    command = variant.unit.command
                    self._failures.append(
                        UnitResult(
                            command.source,
                            command.target,
                            Status.PREPROCESSED,
                            Equivalence.DIFFERENT,
                            reading.differences,
                            variant=str(variant),
                        )
                    )
                    return None
            if not any(line.needs_build for line in variant.lines) and not (
                mingw and variant.is_for_windows
            ):
                return None
            unit = to_compile(variant, mingw)
            return variant, unit, self.checker.read_last(unit)

        found = self._runner.each("Trying switches", variants, read, lambda v: self._name(v.unit))
        return list(filter(None, found))

    def _build_variants(self, variants: list[tuple[Variant, Unit, Reading]]) -> None:
        def build(entry: tuple[Variant, Unit, Reading]) -> None:
            variant, unit, reading = entry
            result = self.checker.build(unit, reading, is_required=False)
            if result.status.builds:
                self._built.update(reading.final)
                self._read.update(reading.files)
            elif result.status is Status.BROKEN:
                is_mingw = unit.command.compiler != variant.unit.command.compiler
                self._failures.append(
                    result._replace(variant="MinGW" if is_mingw else str(variant))
                )

        self._runner.each("Compiling switches", variants, build, lambda entry: self._name(entry[1]))

    def _never_defined(self, lines: list[Line], seen: set[int]) -> Iterator[Finding]:
        """A misspelt new name compares equal, since an undefined name is as good as another."""
        project = self._change.project
        for old, new in self._strays.items():
            if new in self._defined or seen & {self._probes.of_definition(n) for n in (old, new)}:
                continue
            read = {(line.file, line.number) for line in lines if line.probes & seen}
            tests = (
                o for o in project.macros.occurrences([old]) if o.keyword.startswith(("if", "elif"))
            )
            places: Iterator[Place] = (project.place(o.path, o.start, o.end) for o in tests)
            if place := next(
                (p for p in places if (self._change.root / p.path, p.line) in read), None
            ):
                message = f"no unit saw either {old} or {new} defined, so this test proves nothing"
                advice = f"Check the spelling of {new}, or verify with a build that defines it."
                yield Finding(Severity.WARNING, message, place, advice, code=Code.NOT_DEFINED)
