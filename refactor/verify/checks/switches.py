"""Finds ways to alter a unit's command so that it reaches lines which the build skips."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from refactor.model.system_macros import is_reserved
from refactor.syntax.preprocessor.conditions import Condition
from refactor.syntax.preprocessor.logic import Switches, possible, switches_satisfying
from refactor.syntax.source import as_cpp
from refactor.verify.change import Change, State
from refactor.verify.checks.coverage import Line
from refactor.verify.checks.trees import Trees, Unit
from refactor.verify.compilers.commands import CompileCommand
from refactor.verify.scratch.probes import TURN_OFF, TURN_ON

_WINDOWS = ("_WIN32", "_WIN64", "WIN32", "__MINGW32__")
_MOST_UNITS = 16  # to look at for one line
_PORTABLE = re.compile(r"-[DUI]|-i(system|quote|dirafter|nclude)|-std=|-x")


class SwitchedUnit(NamedTuple):
    """A unit with the switches that make it read lines which its own build skips."""

    unit: Unit
    switches: Switches
    lines: list[Line]
    parts: list["SwitchedUnit"]  # one for each set of switches that was merged into it

    @property
    def is_for_windows(self) -> bool:
        """Whether it turns on a macro such as `_WIN32`, in a unit that MinGW could compile."""
        is_portable = not (self.unit.command.is_nvcc or self.unit.command.is_msvc)
        return any(self.switches.get(name) for name in _WINDOWS) and is_portable

    def __str__(self) -> str:
        return " ".join(_flags_for_switches(self.switches))


def find_trials(
    trees: Trees, lines: Iterable[Line], read_by: Mapping[Unit, set[Path]], *, mixes_reserved: bool
) -> list[SwitchedUnit]:
    """Choose a unit and switches that reach each skipped line, and merge them into few trials.

    A switch whose value is None is to be undefined. With `mixes_reserved`, one trial may set
    several of the compiler's own macros.
    """
    trials: dict[Unit, list[SwitchedUnit]] = {}
    errors_in = cache(partial(_conditions_of_errors, trees))
    for line in lines:
        for unit in _units_to_try(trees, line, read_by, trials):
            condition = line.condition
            if line.file not in read_by.get(unit, ()):
                to_include = trees.reaches[-1].condition_to_read(unit.command, line.file)
                condition = (to_include or ()) + condition
            if not possible(condition, errors_in(line.file) + errors_in(unit.command.source)):
                continue  # the trial would stop at an `#error`
            # A trial never undefines the compiler's own macros.
            switches = {
                name: value
                for name, value in (switches_satisfying(condition) or {}).items()
                if value is not None or not is_compilers_own(name, trees.change)
            }
            if switches:
                new = SwitchedUnit(unit, switches, [line], parts=[])
                _merge_into(trials.setdefault(unit, []), new, mixes_reserved)
            break  # one unit is enough for a line
    return [trial for of_unit in trials.values() for trial in of_unit]


def _units_to_try(
    trees: Trees, line: Line, read_by: Mapping[Unit, set[Path]], in_use: Container[Unit]
) -> list[Unit]:
    """List the units that may read a line's file, the cheapest to try first."""
    # `commands[-1]` is None for a unit that the build lacks after the change.
    able = [
        unit
        for unit, files in trees.readable.items()
        if line.file in files and unit.commands[-1] and not unit.command.why_unrunnable
    ]

    def cost(unit: Unit) -> tuple[bool, ...]:
        # Best is a unit that reads the file already, then one without nvcc, which is slow, then one
        # that has a trial to share.
        return line.file not in read_by.get(unit, ()), unit.command.is_nvcc, unit not in in_use

    return sorted(able, key=cost)[:_MOST_UNITS]


def _conditions_of_errors(trees: Trees, file: Path) -> list[Condition]:
    """List the conditions under which a file comes to an `#error`."""
    source = as_cpp(trees.views[-1].read(file) or b"")
    return [source.condition_at(d.start) for d in source.directives if d.keyword == "error"]


def _merge_into(trials: list[SwitchedUnit], new: SwitchedUnit, mixes_reserved: bool) -> None:
    """Add a trial to the first of `trials` that it can share a run with, or else to the end.

    With `mixes_reserved`, two that differ in a switch such as `__clang__` may share one too.
    """
    for index, trial in enumerate(trials):
        if _can_share_a_run(trial, new, mixes_reserved):
            trials[index] = _merged_trial([*(trial.parts or [trial]), new])
            return
    trials.append(new)


def _merged_trial(parts: Sequence[SwitchedUnit]) -> SwitchedUnit:
    """Merge trials of one unit into one that sets all their switches.

    It keeps them in `parts`, one for each set of switches, so that it can be split again.
    """
    # `str(part)` is its switches as compiler flags. Parts with the same flags pool their lines.
    distinct: dict[str, SwitchedUnit] = {}
    for part in parts:
        lines = distinct[str(part)].lines if str(part) in distinct else []
        distinct[str(part)] = part._replace(lines=[*lines, *part.lines])
    switches = {name: value for part in parts for name, value in part.switches.items()}
    lines = [line for part in parts for line in part.lines]
    return SwitchedUnit(parts[0].unit, switches, lines, list(distinct.values()))


def split_in_two(trial: SwitchedUnit) -> list[SwitchedUnit]:
    """Split a merged trial that does not work, since one of its switches may be the whole cause.

    One that was not merged from several gives an empty list.
    """
    middle = len(trial.parts) // 2
    return (
        [_merged_trial(trial.parts[:middle]), _merged_trial(trial.parts[middle:])] if middle else []
    )


def _can_share_a_run(one: SwitchedUnit, other: SwitchedUnit, mixes_reserved: bool) -> bool:
    """Whether two trials of one unit can run as one.

    Those that must be compiled, or that differ in a reserved name, need equal switches, since one
    could take a branch from the other or stop it compiling. `mixes_reserved` takes that risk for
    names like `__clang__`.
    """
    is_compiled = any(line.needs_build for line in (*one.lines, *other.lines))
    apart = {*one.switches} ^ {*other.switches}
    # A name with a leading `_` counts as reserved here. Only those with `__` may be mixed.
    if is_compiled or any(
        name[0] == "_" and not (mixes_reserved and name[1:2] == "_") for name in apart
    ):
        return one.switches == other.switches
    shared = one.switches.keys() & other.switches.keys()
    return all(one.switches[name] == other.switches[name] for name in shared)


def is_compilers_own(name: str, change: Change) -> bool:
    """Whether a name is reserved for the compiler, and is not one that this change renames."""
    return is_reserved(name) and name not in (*change.renames, *change.renames.values())


def _flags_for_switches(switches: Mapping[str, int | str | None]) -> list[str]:
    return [
        f"-U{name}" if value is None else f"-D{name}={value}" for name, value in switches.items()
    ]


def _as_spelled_in(
    state: State, change: Change, switches: Switches, renames_of_undefined: Mapping[str, str]
) -> Switches:
    """Give a trial's switches under the names that they have in an earlier state of the plan.

    A value of None makes a switch undefined. The new name does not exist yet in that state, and is
    dropped. It stays if it is another rename's old name, or if the macro comes from outside the
    project (`renames_of_undefined`), where the plan does not decide which name exists.
    """
    spelled = dict(switches)
    for old, new in change.renames.items():
        is_yet_to_be_renamed = old not in state.renames
        if new in switches and is_yet_to_be_renamed:
            # `-DNEW=2` becomes `-DOLD=2`. With `-UNEW`, a `-DOLD` stays: an alias lets it set NEW.
            spelled[old] = switches.get(old) if switches[new] is None else switches[new]
            if new not in change.renames and old not in renames_of_undefined:
                spelled.pop(new, None)
    return spelled


def steering_flags(
    trees: Trees, trial: SwitchedUnit, renames_of_undefined: Mapping[str, str], stubs: Path
) -> list[list[str]]:
    """Give, for each state, the flags that preprocess a unit with a trial's switches.

    Beside `-D` and `-U`, they make the probed files set each switch again before its tests, where a
    header would overrule it. `stubs` holds empty headers for those that are missing.
    """
    change, flags = trees.change, []
    for state in change.states:
        switches = _as_spelled_in(state, change, trial.switches, renames_of_undefined)
        steered = dict(switches)
        for old, new in state.renames.items():
            if new in switches and switches[new] is None:
                # An alias defines the new name if the old one is set. Steering must not undo that.
                steered[new] = switches.get(old)
        # The assumed values win: a switch may lead to where the change's assumptions fail.
        steering = _steering_macros(steered) | _steering_macros(change.assumed)
        # System headers must keep what the compiler says of itself.
        shared = {n: v for n, v in switches.items() if not is_compilers_own(n, change)}
        undefined = [f"-U{name}" for name in shared]
        flags.append(
            [
                *undefined,
                *_flags_for_switches(shared),
                *_flags_for_switches(steering),
                f"-idirafter{stubs}",
            ]
        )
    return flags


def _steering_macros(switches: Mapping[str, int | str | None]) -> dict[str, int | str | None]:
    """Give the macros that make a probed file set these switches, or undefine those of None."""
    macros: dict[str, int | str | None] = {}
    for name, value in switches.items():
        if value is None:
            macros[TURN_OFF + name] = 1
        else:
            macros[TURN_ON + name] = value
    return macros


def write_stubs(names: Iterable[str], folder: Path) -> Path:
    """Write an empty file for each header name in a folder, and give that folder.

    It is searched last, so a header that this machine lacks reads as empty, before and after the
    change.
    """
    # Reversed, so that `a/b.h` makes the folder `a` before a header `a` can take that name.
    for name in sorted(names, reverse=True):
        file = folder / name
        if name and file.is_relative_to(folder) and ".." not in file.parts:
            with suppress(OSError):  # no file can have that name here
                file.parent.mkdir(parents=True, exist_ok=True)
                if not file.exists():
                    file.touch()
    return folder


def for_mingw(unit: Unit, mingw: str) -> Unit:
    """Give a unit with MinGW as its compiler, and only the flags that any compiler takes."""

    def altered(command: CompileCommand) -> CompileCommand:
        kept = [
            flag
            for before, flag in pairwise(("", *command.flags))
            # A flag that is no more than its name, as `-I` is, takes the next word.
            if _PORTABLE.match(flag)
            or _PORTABLE.fullmatch(before)
            or flag.endswith(command.source.name)
        ]
        # MinGW's C++ driver would otherwise compile a `.c` file as C++.
        language = ["-x", "c"] if command.source.suffix == ".c" else []
        return command._replace(compiler=mingw, flags=(*language, *kept))

    return Unit(tuple(command and altered(command) for command in unit.commands))


def with_switches(
    unit: Unit, switches: Switches, change: Change, renames_of_undefined: Mapping[str, str]
) -> Unit:
    """Give the unit with the switches among its flags, as each state spells them."""
    commands = []
    for command, state in zip(unit.commands, change.states, strict=True):
        flags = _flags_for_switches(_as_spelled_in(state, change, switches, renames_of_undefined))
        commands.append(command and command._replace(flags=(*command.flags, *flags)))
    return Unit(tuple(commands))
