"""How one unit's tokens, macros and flags differ between two states."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from refactor.verify.change import StatePair
from refactor.verify.checks.equivalence import Comparer, has_same_tokens
from refactor.verify.checks.trees import Trees, Unit
from refactor.verify.compilers.commands import CompileCommand
from refactor.verify.compilers.compiler import Preprocessing
from refactor.verify.outcome import Diagnostic
from refactor.verify.scratch.diagnostics import at_users_line, first_errors


def differences_beyond_renames(
    trees: Trees,
    unit: Unit,
    pair: StatePair,
    comparer: Comparer,
    old: Preprocessing,
    new: Preprocessing,
    *,
    changed_files: set[Path],
    is_in_build: bool,
) -> tuple[Diagnostic, ...]:
    """Say how a unit differs between two states by more than the renames.

    Only for a unit that `is_in_build`, and no trial, do its flags and redefinitions count too.
    """
    view, drafts = trees.views[pair.after], trees.change.drafts_in(pair.after)
    if new.failure and not old.failure:
        errors = first_errors(new.failure.output, view, unit.command.folder, drafts)
        return Diagnostic("it no longer preprocesses"), *errors
    if file := min(new.outside & changed_files, default=None):
        message = "is reached by a path that leaves the scratch view, so it was not checked"
        return (Diagnostic(message, file, 1),)
    if [side.side for side in old.sides] != [side.side for side in new.sides]:
        return (Diagnostic("it is compiled for other architectures"),)
    for before, after in zip(old.sides, new.sides, strict=True):
        if found := comparer.difference(before, after, checks_merged_words=is_in_build):
            # It has a diagnostic for each of the two states, whose lines count in that state.
            drafts_by_state = trees.change.drafts_in(pair.before), drafts
            return tuple(
                at_users_line(place.message, place.file, place.line, state) if place.file else place
                for place, state in zip(found, drafts_by_state, strict=True)
                if place
            )
    if not is_in_build:
        return ()
    if name := _newly_redefined(old, new, pair.renames):
        return (Diagnostic(f"{name} is now redefined"),)
    was, now = (unit.commands[number] or unit.command for number in (pair.before, pair.after))
    if changed := _changed_options(was, now, pair.renames):
        return (Diagnostic(f"its command changes in {' '.join(changed)}"),)
    return ()


def _newly_redefined(old: Preprocessing, new: Preprocessing, renames: Mapping[str, str]) -> str:
    """Name a macro that the compiler now calls redefined, and did not before, or give ""."""
    earlier: Counter[str] = Counter()
    for name, number in old.redefined.items():
        earlier[renames.get(name, name)] += number
    # A redefinition that was there before is excused under both its new and its old name.
    return min(new.redefined - earlier - old.redefined, default="")


def _changed_options(
    was: CompileCommand, now: CompileCommand, renames: Mapping[str, str]
) -> list[str]:
    """List the options that a command gains or loses, apart from the renames."""
    old_options, new_options = ({" ".join(o) for o in command.options} for command in (was, now))
    respelled = {re.sub(r"\w+", lambda m: renames.get(m[0], m[0]), o) for o in old_options}
    gained = new_options - respelled - old_options
    lost = old_options - new_options
    # A lost option that holds an old name is taken to have been renamed.
    return sorted(gained | {option for option in lost if not any(old in option for old in renames)})


def is_identical(
    was: CompileCommand, now: CompileCommand, old: Preprocessing, new: Preprocessing
) -> bool:
    """Whether a unit has the same compiler, flags and tokens in two states.

    Tokens show neither a change in an imported module nor a macro that is newly redefined, so
    those rule it out.
    """
    return (
        not (old.failure or new.failure or now.imports_modules or new.redefined - old.redefined)
        and (was.compiler, was.options) == (now.compiler, now.options)
        and len(old.sides) == len(new.sides)
        and all(map(has_same_tokens, old.sides, new.sides))
    )
