"""Makes the preprocessor tell which branches it takes, and lets a switch be set from outside.

A probe is a `#line` with a huge number, which every compiler repeats in its output. A second
`#line` puts the count right again, so nothing else changes.
"""

from bisect import bisect_right
from collections.abc import Collection, Hashable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from refactor.model.assumptions import Assumptions, names_in
from refactor.model.macro_ranges import asked_if_defined
from refactor.model.system_macros import is_reserved
from refactor.plan import Draft, Edit, Lines, splice
from refactor.platforms import relative_path
from refactor.syntax.preprocessor.conditions import Conditional
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.source import Source, as_cpp, balanced_conditionals

FIRST_PROBE = 10_000_000
# Macros that a command defines to steer the probed files.
TURN_ON, TURN_OFF, REPAIR = "PDREFACTOR_ON_", "PDREFACTOR_OFF_", "PDREFACTOR_REPAIR"


class Repair(NamedTuple):
    """A condition that tests an undefined old name, where the new one is defined."""

    file: Path
    line: int
    old: str
    new: str


class Breach(NamedTuple):
    """A place where a build does not meet an assumption."""

    file: Path
    line: int
    condition: str
    is_sure: bool  # or else its names may only be undefined there


class Probes:
    """Plants probes in files, under the same numbers in every state of the tree."""

    def __init__(
        self,
        renames_of_undefined: Mapping[str, str],
        changing: Collection[str],
        assumptions: Assumptions,
        root: Path,
    ) -> None:
        """`renames_of_undefined` are the renames whose old name the project does not define.

        `changing` are the names that are renamed or have an assumed value. A trial may undefine no
        other name that is reserved for the compiler.
        """
        self._renamed_or_assumed = changing
        self._assumptions, self._root = assumptions, root
        self._renames_of_undefined = renames_of_undefined
        # Where an `#if` tests one of these, an extra probe shows whether it was defined.
        self._probed_for_definition = {*renames_of_undefined, *renames_of_undefined.values()}
        # What each probe stands for, such as a file or a branch, with the number in its `#line`.
        self._probe_by_key: dict[Hashable, int] = {}

    def _probe_for(self, key: Hashable) -> int:
        """Give the probe for a key, and number a new one if it has none."""
        return self._probe_by_key.setdefault(key, FIRST_PROBE + len(self._probe_by_key))

    def _probe_of_branch(self, file: Path, draft: Draft, offset: int, is_else: bool = False) -> int:
        """Give the probe of the branch at an offset. It is the same in every state.

        `is_else` is for the `#else` that probing adds before an `#endif`, if there is none.
        """
        origin = draft.original_offset(offset)
        # Branches within one edit share their original offset. Their place in it tells them apart.
        inserted = (
            s for s in draft.spans if s.old_start == origin and s.new_start < offset < s.new_end
        )
        return self._probe_for(
            (file, origin, next((offset - s.new_start for s in inserted), 0), is_else)
        )

    def of_file(self, file: Path) -> int:
        """The probe at the start of a file, which shows that a unit has read it."""
        return self._probe_for(file)

    def of_definition(self, name: str) -> int:
        """The probe that shows that a renamed name was defined where an `#if` tests it."""
        return self._probe_for(name)

    def repairs_among(self, passed: set[int]) -> list[Repair]:
        """List the `#if` tests at which an old name was undefined and its new one defined.

        `passed` are the probes that the preprocessor came past.
        """
        keys = list(self._probe_by_key.items())
        return sorted(key for key, number in keys if isinstance(key, Repair) and number in passed)

    def breaches_among(self, passed: set[int]) -> list[Breach]:
        """List the places where a unit broke an assumption, from the probes that it came past."""
        keys = list(self._probe_by_key.items())
        return sorted(key for key, number in keys if isinstance(key, Breach) and number in passed)

    def scopes(self, file: Path, draft: Draft, source: Source) -> "Scopes":
        """Say, for each stretch of a draft, which probes show that the preprocessor read it."""
        changes: list[tuple[int, frozenset[int] | None]] = []  # None ends a conditional
        for branches, end in balanced_conditionals(source):
            probes = [self._probe_of_branch(file, draft, branch.start) for branch in branches]
            # Probing adds an `#else` where there is none, for the builds that take no branch.
            probes.append(self._probe_of_branch(file, draft, end.start, is_else=True))
            for index, branch in enumerate(branches):
                # A condition is read if its own branch, or a later one, is taken.
                changes.append(
                    (
                        branch.start,
                        frozenset(probes[index:] if branch.keyword != "else" else probes),
                    )
                )
                changes.append((branch.end, frozenset([probes[index]])))
            changes.append((end.start, None))
        openings = {branches[0].start for branches, _ in balanced_conditionals(source)}
        # The stack has the file's probe, then those of each open conditional. An `#if` adds a
        # level, an `#endif` drops one, and any other change replaces the top.
        stack = [frozenset([self.of_file(file)])]
        scopes = Scopes([0], [frozenset([self.of_file(file)])])
        for offset, probes_there in sorted(changes, key=lambda change: change[0]):
            if offset not in openings:
                stack.pop()
            if probes_there is not None:
                stack.append(probes_there)
            scopes.starts.append(offset)
            scopes.probes.append(stack[-1])
        return scopes

    def probed(self, file: Path, draft: Draft) -> bytes:
        """Give a file's text with a probe at its start and in each branch.

        Directives before each conditional also let a trial set the switches that it tests. Each
        insertion ends in a `#line` that puts the numbering right again.
        """
        source = as_cpp(draft.current)
        lines = Lines(source.data, at_lone_cr=True)
        edits: dict[int, bytes] = {}

        def insert(offset: int, directives: list[str]) -> None:
            is_mid_line = offset == len(source.data) and not source.data.endswith((b"\n", b"\r"))
            text = "\n".join(
                [*([""] if is_mid_line else []), *directives, f"#line {lines.at(offset) + 1}", ""]
            )
            edits[offset] = edits.get(offset, b"") + encode(text)

        insert(source.start_after_bom, [f"#line {self.of_file(file)}"])
        pending: list[tuple[int, int, list[str]]] = []  # offset, order at that offset, directives
        # At one offset, what belongs to the directive above comes first (0), then what belongs to
        # the one below (1). The tests of whether the build meets the rule's assumptions come last
        # (2), so that they see the switches that a trial has just set.
        for conditional in balanced_conditionals(source):
            branches, end = conditional
            restored = self._names_to_restore(draft, source, conditional)
            saving = [f'#pragma push_macro("{name}")' for name in restored]
            steering = self._switch_directives(file, draft, source, conditional)
            pending.append((branches[0].start, 1, [*saving, *steering]))
            if checks := list(self._assumption_checks(file, draft, source, conditional)):
                pending.append((branches[0].start, 2, checks))
            for branch in branches:
                probe = self._probe_of_branch(file, draft, branch.start)
                pending.append((source.next_line(branch.end), 0, [f"#line {probe}"]))
            if branches[-1].keyword != "else":
                probe = self._probe_of_branch(file, draft, end.start, is_else=True)
                pending.append((end.start, 1, ["#else", f"#line {probe}"]))
            restoring = [f'#pragma pop_macro("{name}")' for name in restored]
            pending.append((source.next_line(end.end), 0, restoring))
        for offset, _, directives in sorted(pending, key=lambda entry: entry[:2]):
            insert(offset, directives)
        return splice(source.data, (Edit("", at, at, edits[at]) for at in sorted(edits)))

    def _names_to_restore(
        self, draft: Draft, source: Source, conditional: Conditional
    ) -> list[str]:
        """List the reserved names to restore after a conditional that the change has inserted.

        A trial may define them for it. The unchanged file has no such conditional, so they must not
        stay defined past the `#endif`.
        """
        if not _is_inserted(draft, conditional.branches[0].start):
            return []
        tested = set().union(*map(source.names_tested_by, conditional.branches))
        return sorted(n for n in tested if is_reserved(n) and n not in self._renamed_or_assumed)

    def _assumption_checks(
        self, file: Path, draft: Draft, source: Source, conditional: Conditional
    ) -> Iterator[str]:
        """Yield directives that pass a probe if a build breaks an assumption here."""
        assumptions, start = self._assumptions, conditional.branches[0].start
        tested = set().union(*map(source.names_tested_by, conditional.branches))
        if not assumptions.tests or not assumptions.bear_on_any(tested):
            return
        line = draft.old_lines.at(draft.original_offset(start)) + 1
        # A file may weaken a stated test, as to `V >= 3 || !defined(V)` if some builds lack V.
        in_file = assumptions.in_file(Source(relative_path(file, self._root), draft.original))
        for stated, (test, _) in zip(assumptions.tests, in_file, strict=True):
            # The breach is sure only if every name whose value the test uses is defined.
            asked = asked_if_defined(stated)
            # The `1` keeps the `#if` valid if there is no such name.
            present = " && ".join(["1", *(f"defined({n})" for n in sorted(names_in(test) - asked))])
            yield from (f"#if !({test})", f"#if {present}")
            yield from (
                f"#line {self._probe_for(Breach(file, line, stated, is_sure=True))}",
                "#else",
            )
            yield from (
                f"#line {self._probe_for(Breach(file, line, stated, is_sure=False))}",
                "#endif",
                "#endif",
            )

    def _switch_directives(
        self, file: Path, draft: Draft, source: Source, conditional: Conditional
    ) -> Iterator[str]:
        """Yield the directives before a conditional that let a trial set the names which it tests.

        For a renamed name that the project does not define, more directives hold probes. One shows
        that the name or its new one was defined here. Another shows that only the new one was, so
        that the rename repairs the test; defining `REPAIR` then makes the old name mean the new.
        """
        # An alias asks whether a name has been defined by now, and must get the true answer.
        is_new = _is_inserted(draft, conditional.branches[0].start)
        for branch in conditional.branches:
            for name in sorted(source.names_tested_by(branch)):
                if is_new and name in self._renamed_or_assumed:
                    continue
                # A trial may not undefine the compiler's own macros, unless the change concerns
                # them.
                if not is_reserved(name) or name in self._renamed_or_assumed:
                    yield from (
                        f"#if defined({TURN_ON}{name}) || defined({TURN_OFF}{name})",
                        f"#undef {name}",
                        "#endif",
                    )
                if not name.startswith("__has_"):  # `__has_include` and its like are operators
                    yield from (
                        f"#if defined({TURN_ON}{name}) && !defined({name})",
                        f"#define {name} {TURN_ON}{name}",
                        "#endif",
                    )
                if name in self._probed_for_definition:
                    yield from (f"#ifdef {name}", f"#line {self.of_definition(name)}", "#endif")
                if new := self._renames_of_undefined.get(name):
                    line = draft.old_lines.at(draft.original_offset(branch.start)) + 1
                    yield f"#if !defined({name}) && defined({new})"
                    yield f"#line {self._probe_for(Repair(file, line, name, new))}"
                    yield from (f"#ifdef {REPAIR}", f"#define {name} {new}", "#endif", "#endif")


class Scopes(NamedTuple):
    """The probe that stands for each stretch of a file."""

    starts: list[int]
    probes: list[frozenset[int]]

    def at(self, offset: int) -> frozenset[int]:
        """Give the probes of which any one shows that the text at an offset was read."""
        return self.probes[bisect_right(self.starts, offset) - 1]


def _is_inserted(draft: Draft, directive_start: int) -> bool:
    """Whether a directive stands where the original had none."""
    # Look at the last edit that starts at or before it. That must have written it, in place of text
    # with no `#`.
    index = bisect_right(draft.spans, directive_start, key=lambda span: span.new_start)
    if not index:
        return False
    span = draft.spans[index - 1]
    replaced = draft.original[span.old_start : span.old_end]
    return directive_start < span.new_end and b"#" not in replaced
