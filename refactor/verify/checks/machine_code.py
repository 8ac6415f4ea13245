"""Compiles a unit before and after a change, optimised, and compares what comes out."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from pycxxfilt import demangle

from refactor.platforms import program_name, relative_path
from refactor.verify.checks.trees import Trees, Unit
from refactor.verify.compilers.compiler import Compiler
from refactor.verify.machine_code import readelf
from refactor.verify.machine_code.binutils import run_binutil
from refactor.verify.machine_code.comparison import Verdict, compare
from refactor.verify.machine_code.flags import file_prefix_map_flags, for_comparing, is_optimised
from refactor.verify.machine_code.host import fat_binaries, host_symbols
from refactor.verify.machine_code.pieces import (
    DefinedSymbol,
    Incomparable,
    Symbols,
    without_compiler_hashes,
)
from refactor.verify.machine_code.ptx import device_symbols
from refactor.verify.outcome import HOST, Diagnostic, Difference, Fate, MachineCode, SymbolKind
from refactor.verify.scratch.diagnostics import at_users_line, warnings_in
from refactor.verify.steps import Runner, TimedOut

_PLACED_SYMBOL = re.compile(r"^\w+ \w (\S+)\t(.+):(\d+)", re.M)
_NVCC_PREFIX = re.compile(r"__nv_static_(\d+)_")
_NVCC_FUNCTIONS = ("__device_stub_", "__cudaUnregisterBinaryUtil", "____nv_dummy_param_ref")
_Places = Mapping[str, tuple[Path, int]]


class Compared(NamedTuple):
    """What compiling a unit before and after a change showed."""

    machine_code: MachineCode
    warnings: tuple[list[Diagnostic], list[Diagnostic]] | None = None  # before and after
    has_built: bool = False  # whether the compile after the change stands for the unit's own
    fails_before_and_after: bool = False


class _Rejected(Incomparable):
    """The compiler found an error in one state of a unit."""


class _Object(NamedTuple):
    """One state of a unit, compiled."""

    file: Path
    warnings: list[Diagnostic]
    replaces_own_compile: bool


class UnitChange(NamedTuple):
    """A unit whose tokens change."""

    unit: Unit
    state_ranges: tuple[range, ...]  # each compared end to end; tokens prove the other steps
    architectures: tuple[str, ...]
    is_trial: bool


class _UnitState(NamedTuple):
    """A unit in the first or the last of a range of states whose machine code is compared."""

    change: UnitChange
    state: int


class CodeComparer:
    """Compiles units before and after a change, and compares their machine code.

    The views before the change must have their lines numbered as the last one has.
    """

    def __init__(self, runner: Runner, trees: Trees, launcher: str | None) -> None:
        self._runner, self._trees = runner, trees
        self._compiler = Compiler(runner, launcher)
        self._is_under_ccache = program_name(launcher or "") == "ccache"
        self._last_state = trees.change.last  # the number of the state that has all edits
        self._rejected_jobs: set[_UnitState] = set()  # the jobs that the compiler refused

    def compare_all(self, changes: Sequence[UnitChange]) -> list[Compared]:
        """Compare each unit's machine code at the two ends of each range of states that changes it.

        All of those compiles run in parallel, so that one large unit takes less time.
        """
        readable = [change for change in changes if _gives_elf(change.unit)]
        ranges = [(change, states) for change in readable for states in change.state_ranges]
        # The earlier states go first, since one that does not compile spares the later one.
        jobs = [_UnitState(change, states.start) for change, states in ranges]
        jobs += (_UnitState(change, states.stop) for change, states in ranges)
        made = self._runner.each(
            "Compiling to compare", jobs, self._try_compile, self._name_of_unit
        )
        objects = dict(zip(jobs, made, strict=True))

        def compare_unit(change: UnitChange) -> Compared:
            if not _gives_elf(change.unit):
                return Compared(MachineCode(obstacle="its object is not in the ELF format"))
            pairs = (
                (
                    objects[_UnitState(change, states.start)],
                    objects[_UnitState(change, states.stop)],
                )
                for states in change.state_ranges
            )
            return reduce(_combined_comparisons, (self._compare(change, *pair) for pair in pairs))

        return self._runner.each("Comparing", changes, compare_unit, self._name_of_unit)

    def _name_of_unit(self, job: "UnitChange | _UnitState") -> str:
        unit = job.change.unit if isinstance(job, _UnitState) else job.unit
        return relative_path(unit.command.source, self._trees.change.root)

    def _compare(
        self, change: UnitChange, before: _Object | Incomparable, after: _Object | Incomparable
    ) -> Compared:
        """Compare one unit's two objects, or say why that cannot be done, and delete them."""
        if isinstance(before, _Rejected) and isinstance(after, _Rejected):
            return Compared(MachineCode(obstacle=str(before)), fails_before_and_after=True)
        # Whether this compile also shows that the changed unit builds, so it needs no other.
        has_built = isinstance(after, _Object) and after.replaces_own_compile
        try:
            if isinstance(before, Incomparable):
                raise before
            if isinstance(after, Incomparable):
                raise after
            code = self._compare_objects(change.unit, before.file, after.file, change.architectures)
            return Compared(code, (before.warnings, after.warnings), has_built)
        except (Incomparable, TimedOut) as cause:
            return Compared(MachineCode(obstacle=str(cause)))
        finally:
            for made in (before, after):
                if isinstance(made, _Object):
                    made.file.unlink()

    def _try_compile(self, job: _UnitState) -> _Object | Incomparable:
        """Compile one state of a unit for comparing, or give the cause that it cannot be."""
        unit, state_ranges, architectures, is_trial = job.change
        # The earlier states that this one is to be compared with, whose compiles were queued first.
        starts = (
            _UnitState(job.change, states.start)
            for states in state_ranges
            if states.stop == job.state
        )
        # A trial still needs the later state, to tell whether it fails both before and after.
        if not is_trial and not self._rejected_jobs.isdisjoint(starts):
            return Incomparable("there is nothing to compare it with")
        # If the unit is optimised anyway, this compile of the last state can replace its usual one.
        replaces_own_compile = is_optimised(unit.command) and job.state == self._last_state
        try:
            return self._compile_optimised(unit, job.state, architectures, replaces_own_compile)
        except _Rejected as cause:
            self._rejected_jobs.add(job)
            return cause
        except (Incomparable, TimedOut) as cause:
            return Incomparable(str(cause))

    def _compile_optimised(
        self, unit: Unit, state: int, architectures: Sequence[str], replaces_own_compile: bool
    ) -> _Object:
        """Compile one state of a unit, optimised, or raise some kind of Incomparable.

        With `replaces_own_compile`, flags such as `-Werror` stay, so that this compile also shows
        that the unit builds, and need not be repeated with the unit's own flags.
        """
        original, view = unit.commands[state], self._trees.views[state]
        when = "after" if state == self._last_state else "within" if state else "before"
        if not original or original.why_unrunnable:
            raise Incomparable(f"the build does not compile it {when} the change")
        command = for_comparing(original, architectures, replaces_own_compile=replaces_own_compile)
        # `-ffile-prefix-map` keeps scratch out of `__FILE__`. ccache does that itself, and would
        # miss its cache if nvcc passed the flag on.
        extra = (
            []
            if self._is_under_ccache and original.is_nvcc
            else file_prefix_map_flags(original, view.folder)
        )
        output = self._runner.new_file(".o")
        step = self._compiler.compile(command, view, output, extra)
        if not step.ok:
            raise _Rejected(f"it does not compile, optimised, {when} the change")
        drafts = self._trees.change.drafts_in(self._last_state)
        return _Object(
            output, warnings_in(step.output, view, original.folder, drafts), replaces_own_compile
        )

    def _compare_objects(
        self, unit: Unit, before: Path, after: Path, architectures: Sequence[str]
    ) -> MachineCode:
        """Count the functions and kernels that are the same, and name the others with their place.

        A side is the host, or one GPU architecture.
        """
        old, new = self._read_symbols(before), self._read_symbols(after)
        sides = [side for side in old if side in new]
        verdicts = {side: compare(old[side], new[side]) for side in sides}
        fates = _fates_by_source_name(verdicts)
        same = Counter(fate.symbol.kind for fate in fates if fate.fate is Fate.SAME)
        unlike = [fate for fate in fates if fate.fate is not Fate.SAME]
        places: dict[str, tuple[Path, int]] = {}
        # Only the old object has the place of a lost symbol. For the others, the new one wins.
        if any(fate.fate is Fate.LOST for fate in unlike):
            places |= self._places_of_symbols(before)
        if unlike:
            places |= self._places_of_symbols(after)
        missing = sorted({*architectures, *old, *new} - {*sides})
        return MachineCode(
            same[SymbolKind.FUNCTION],
            same[SymbolKind.KERNEL],
            tuple(self._describe_difference(fate, places, unit) for fate in unlike),
            f"its object holds no PTX for {', '.join(missing)}" if missing else "",
        )

    def _read_symbols(self, file: Path) -> dict[str, Symbols]:
        """Read an object's symbols for the host, and for each GPU that it has PTX for."""
        data = file.read_bytes()
        if not data.startswith(b"\x7fELF"):
            raise Incomparable("its object is not in the ELF format")
        elf = readelf.read_object(
            data, run_binutil(self._runner, "readelf", *readelf.OPTIONS, str(file))
        )
        return {HOST: host_symbols(elf), **device_symbols(fat_binaries(elf))}

    def _places_of_symbols(self, file: Path) -> _Places:
        """Map each symbol of an object to its file and line, or give nothing if `nm` fails.

        A kernel has the place of its namesake on the host, which launches it.
        """
        # Reversed, so that a name's first symbol gives its place. Line 0 means that it has none.
        with suppress(Incomparable):
            listing = run_binutil(self._runner, "nm", "--line-numbers", "--defined-only", str(file))
            return {
                _source_name(name): (self._users_path(path), int(line))
                for name, path, line in reversed(_PLACED_SYMBOL.findall(listing))
                if int(line)
            }
        return {}

    def _users_path(self, path: str) -> Path:
        """Map a path in any view back to the user's own tree."""
        for view in self._trees.views:
            path = view.to_user_paths(path)
        return Path(path).resolve()

    def _describe_difference(self, fate: "_Fate", places: _Places, unit: Unit) -> Difference:
        """Describe a symbol that differs or is lost, with its place in the user's source."""
        name = _source_name(fate.symbol.name)
        file, line = places.get(name, (unit.command.source, 0))
        if not file.is_file():  # one of nvcc's own
            file, line = unit.command.source, 0
        # The line is one of the edited file. Only its number in the user's file is needed.
        drafts = self._trees.change.drafts_in(self._last_state)
        line = at_users_line(message="", file=file, line=line, drafts=drafts).line
        return Difference(name, fate.symbol.kind, fate.fate, file, line, sides=fate.on)


def _gives_elf(unit: Unit) -> bool:
    """Whether a unit compiles to an ELF object, as it does not for Windows."""
    return not (unit.command.uses_msvc or "mingw" in program_name(unit.command.compiler))


def _combined_comparisons(first: Compared, second: Compared) -> Compared:
    """Combine one unit's comparisons over two ranges of states. A difference in either counts."""
    one, other = first.machine_code, second.machine_code
    code = MachineCode(
        min(one.same_functions, other.same_functions),
        min(one.same_kernels, other.same_kernels),
        tuple(dict.fromkeys(one.differences + other.differences)),
        one.obstacle or other.obstacle,
    )
    warnings = None
    if first.warnings and second.warnings:
        # Those from before the first range, and those from after the second.
        warnings = first.warnings[0], second.warnings[1]
    return Compared(code, warnings, second.has_built)


class _Fate(NamedTuple):
    """What became of a function or variable of the source, on all sides together."""

    symbol: DefinedSymbol
    fate: Fate
    on: tuple[str, ...]  # the sides where it is not the same


def _fates_by_source_name(verdicts: Mapping[str, Mapping[str, Verdict]]) -> list[_Fate]:
    """Merge each side's verdicts on symbols into one for each name in the source.

    So a function's copies and its fragments such as `f.cold` count once, and so does a kernel with
    the host code that launches it. The host comes last, so that a kernel stays a kernel.
    """
    fates: dict[str, _Fate] = {}
    for side in sorted(verdicts, key=lambda side: side == HOST):
        for symbol, fate in _without_nvcc_helpers(verdicts[side]):
            name = _source_name(symbol.name)
            known = fates.setdefault(name, _Fate(symbol, Fate.SAME, ()))
            if fate is not Fate.SAME and side not in known.on:
                fates[name] = _Fate(known.symbol, fate, (*known.on, side))
    return list(fates.values())


def _without_nvcc_helpers(verdicts: Mapping[str, Verdict]) -> Iterator[Verdict]:
    """Yield the verdicts, but those on the functions that nvcc adds only if they differ.

    Where such a function is lost, its kernel is reported instead.
    """
    for name, verdict in verdicts.items():
        is_nvccs = any(part in name for part in _NVCC_FUNCTIONS)
        if not is_nvccs or verdict.fate is Fate.DIFFERS:
            yield verdict


def _without_additions(name: str) -> str:
    """Leave out a compiler's suffix, as in `f.cold`, and nvcc's prefix for a `static` name."""
    if prefix := _NVCC_PREFIX.match(name):
        # In `__nv_static_4_file_f`, 4 is the length of the file's identifier. A `_` follows that.
        name = name[prefix.end() + int(prefix[1]) + 1 :]
    # A `.` at the very start is part of the name, and starts no suffix.
    return name[:1] + name[1:].partition(".")[0]


def _source_name(name: str) -> str:
    """Give a symbol's name in the source: demangled, and without the compiler's additions."""
    plain = _without_additions(name)
    with suppress(ValueError):
        plain = (plain.startswith("_Z") and demangle(plain)) or plain  # `c` would read as `char`
    # nvcc puts what is local to a file in a namespace that is named after a hash of its path.
    return re.sub(r"_INTERNAL_[0-9a-f]{8}_\w+::", "", without_compiler_hashes(plain))
