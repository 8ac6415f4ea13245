"""Binds a use of a name to the definitions that may reach it: by includes, order and `#undef`."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import combinations, pairwise

from refactor.model.definitions import Definer, Definition, has_guard
from refactor.model.includes import IncludeGraph, includes_in, reachable_from
from refactor.model.macro_steps import (
    MOST_STEPS,
    MacroStep,
    defines_and_undefs_in,
    is_worth_keeping,
    may_stay_in_force,
    may_stay_undefined,
    with_popped_macros,
)
from refactor.model.snapshot import Snapshot
from refactor.syntax.cpp.branches import condition_on_unchanged_macros
from refactor.syntax.preprocessor.conditions import CONTINUING, OPENING, Branch, Condition
from refactor.syntax.preprocessor.logic import is_impossible, possible
from refactor.syntax.preprocessor.tokens import decode
from refactor.syntax.source import Source

_SETTING = re.compile(rb"#[ \t]*(?:\w*define\w*|undef)(?:[\s\\]|/\*.*?\*/)+([\w$\x80-\xff]+)")
_CONDITION = re.compile(rb"#[ \t]*(?:el)?if\b((?:\\\r?\n|[^\r\n])*)")
_EXPANDED_NAME = re.compile(rb"defined[\s(]*\w+|//.*|/\*.*?\*/|(\w+)")
_EMPTY_IN_QT = ("emit", "Q_EMIT")
_HEADS = ("if", "else", "for", "while")
_MOST_CARRIED = 3  # branches that a question about a header takes along to its includers


class Bindings:
    """Finds which `#define`s may be in force at a use of a macro.

    It reads directives only. What a build file defines may reach any use.
    """

    def __init__(self, project: Snapshot, includes: IncludeGraph) -> None:
        """Start with empty caches. Each `cache(...)` keeps the answers of one method."""
        self._project, self._includes = project, includes
        # By name and file: the `#define`s and `#undef`s that reading the file may meet.
        self._steps_of: dict[tuple[str, str], list[MacroStep]] = {}
        self._being_read: list[tuple[str, str]] = []  # the keys in progress, outermost first
        self._cut_short_by_a_cycle: set[tuple[str, str]] = (
            set()
        )  # those that an include cycle cut short
        self._at = cache(self._find_at)
        # By name, file and known tests: whether the macro is surely defined when the file begins.
        self._is_sure_on_entry: dict[tuple[str, str, Condition], bool] = {}
        self._entries_being_judged: set[tuple[str, str, Condition]] = set()
        self.definitions = cache(self._find_definitions)
        self.may_paste_or_quote = cache(self._find_if_may_paste_or_quote)

    @cached_property
    def _paths_setting_each_name(self) -> dict[str, list[str]]:
        """Map each name to the files that seem to `#define` or `#undef` it."""
        found = defaultdict(list)
        for path in self._project.code_paths:
            for name in set(self._project.extract_from(path, _SETTING.findall)):
                found[decode(name)].append(path)
        return dict(found)

    def _files_setting(self, name: str) -> list[Source]:
        """The files that define or undefine a name."""
        sources = map(self._project.source, self._paths_setting_each_name.get(name, ()))
        # Those paths come from a text search, which also finds a `#define` in a comment.
        return [source for source in sources if name in source.macro_directives]

    def _find_definitions(self, name: str) -> list[Definition]:
        """List the definitions that the project's directives give a name."""
        # A step is one `#define` or `#undef`. That of an `#undef` has no definition.
        steps = (
            step for home in self._files_setting(name) for step in defines_and_undefs_in(name, home)
        )
        return [step.definition for step in steps if step.definition]

    def is_macro(self, name: str) -> bool:
        """Whether the project has a `#define` of this name."""
        return name in self._paths_setting_each_name and bool(self.definitions(name))

    def may_precede_statement(self, name: str) -> bool:
        """Whether a macro expands to nothing, or to the head of an `if` or a loop."""
        if not self.is_macro(name):
            return name in _EMPTY_IN_QT  # Qt defines `emit` as nothing, outside the project
        # A value is None where the build works it out, so it may be anything.
        values = (definition.value for definition in self.definitions(name))
        return all(body is not None and (not body or body[0] in _HEADS) for body in values)

    def is_reached_by_conditions(self, name: str) -> bool:
        """Whether an `#if` may expand a macro, through however many others."""
        return name in self._reached_by_conditions

    @cached_property
    def _reached_by_conditions(self) -> set[str]:
        """The macros that some `#if` expands, itself or through other macros."""
        project = self._project
        tests = (t for p in project.code_paths for t in project.extract_from(p, _CONDITION.findall))
        names = {decode(name) for test in tests for name in _EXPANDED_NAME.findall(test)}
        return set(reachable_from(names & self._paths_setting_each_name.keys(), self._macros_in))

    def _find_if_may_paste_or_quote(self, name: str) -> bool:
        """Whether a macro's expansion may come to a `#` or a `##`, or call what it is given."""
        forms = (
            d.form
            for found in reachable_from([name], self._macros_in)
            for d in self.definitions(found)
        )
        return any(
            token.text in ("#", "##")
            or (
                # `f(x)` or `f args`, with a parameter `f`, may call a macro that pastes.
                token.text in (form.parameters or ())
                and following.text in ("(", *(form.parameters or ()))
            )
            for form in forms
            if form
            for token, following in pairwise(form.body)
        )

    def _macros_in(self, name: str) -> Iterator[str]:
        """Yield the macros that the bodies of this one's definitions use."""
        forms = filter(None, (definition.form for definition in self.definitions(name)))
        return (
            token.text
            for form in forms
            for token in form.body
            if token.text in self._paths_setting_each_name
        )

    def at(self, name: str, source: Source, offset: int) -> Sequence[Definition]:
        """List the definitions that may be in force. With none, the name is no macro there."""
        if name not in self._paths_setting_each_name:
            return ()
        # No macro changes between two directives, so all places there share one cached answer.
        return self._at(name, source, _end_of_last_directive(source, offset))

    def _find_at(self, name: str, source: Source, offset: int) -> list[Definition]:
        """List the definitions of a name that may be in force at an offset.

        A home is a file that defines or undefines the name, and a step is one such directive on the
        way to the offset.
        """
        homes = self._files_setting(name)
        # With just one such directive, in another file, the order of includes is not followed.
        if len(homes) == 1 and homes[0] != source and len(homes[0].macro_directives[name]) <= 1:
            return [d for d in self.definitions(name) if self.may_reach(d, source.path)]
        steps = [step for step in self._defines_and_undefs(name, source) if step.offset < offset]
        known = _tests_unchanged_since(source, offset, since=steps[0].offset if steps else 0)
        in_force = [
            step.definition
            for index, step in enumerate(steps)
            if step.definition and may_stay_in_force(known + step.condition, steps[index + 1 :])
        ]
        # If a build may pass no step, what was defined before the file began may still hold.
        if may_stay_in_force(known, steps):
            in_force += self._definitions_at_file_start(name, source, is_set_earlier=bool(steps))
        return list(dict.fromkeys(in_force))

    def _definitions_at_file_start(
        self, name: str, source: Source, *, is_set_earlier: bool
    ) -> list[Definition]:
        """List the definitions that may be in force before a file's first line.

        They come from the files that share a unit with it. Failing that, the build may force a
        header in, unless `is_set_earlier` says that the file or its includes set the name.
        """
        included = self._includes.unit_of(source.path)
        others = [d for d in self.definitions(name) if d.path not in included]
        if shared := [d for d in others if source.path in self._includes.audience(d.path)]:
            return shared
        return [] if is_set_earlier else [d for d in others if self.may_reach(d, source.path)]

    def in_body(self, name: str, source: Source, offset: int) -> Sequence[Definition]:
        """List the definitions that a name may have in the body of a `#define`.

        A body is expanded later, so if none is in force yet, any that may reach the file counts.
        """
        return self.at(name, source, offset) or [
            d for d in self.definitions(name) if self.may_reach(d, source.path)
        ]

    def is_sure(self, name: str, source: Source, offset: int, given: Condition = ()) -> bool:
        """Whether every build that meets `given` and comes to a place has the macro there."""
        # A step is a `#define` of the name or, if it has no definition, an `#undef`.
        steps = [step for step in self._defines_and_undefs(name, source) if step.offset < offset]
        # A test around the place is no guide if its macro has changed since the first step.
        since = steps[0].offset if steps else 0
        known = tuple(dict.fromkeys(given + _tests_unchanged_since(source, offset, since)))
        # An `#undef` that no later `#define` surely follows also ends an includer's definition.
        if any(
            not step.definition and may_stay_undefined(known + step.condition, steps[index + 1 :])
            for index, step in enumerate(steps)
        ):
            return False
        return not may_stay_undefined(known, steps) or self._has_it_on_entry(name, source, known)

    def is_presumed(self, name: str, source: Source, offset: int) -> bool:
        """Whether to take a macro as defined at a place of which the includes say nothing.

        That is where nothing sets the name before the place, and nothing includes the file. It is
        enough then that some file ends with the macro defined in every build.
        """
        if (
            any(step.offset < offset for step in self._defines_and_undefs(name, source))
            or source.path in self._includes.includers
        ):
            return False
        return any(self.is_sure(name, home, len(home.data)) for home in self._files_setting(name))

    def may_be_undone(self, name: str, source: Source, offset: int) -> bool:
        """Whether an `#undef` may have ended a definition, with no other after it."""
        if not any(
            step.definition is None
            for home in self._files_setting(name)
            for step in defines_and_undefs_in(name, home)
        ):
            return False
        steps = [step for step in self._defines_and_undefs(name, source) if step.offset < offset]
        known = _tests_unchanged_since(source, offset, since=steps[0].offset if steps else 0)
        return any(
            may_stay_undefined(known + step.condition, steps[index + 1 :])
            for index, step in enumerate(steps)
            if not step.definition and any(earlier.definition for earlier in steps[:index])
        )

    def comes_only_later(self, name: str, source: Source, offset: int) -> bool:
        """Whether a file, with what it includes, first defines a name below a place."""
        homes = [home.path for home in self._files_setting(name)]
        earlier = (include for include in includes_in(source) if include.directive.start < offset)
        headers = (path for include in earlier for path in self._includes.candidates(include))
        if any(self._includes.leads_to(path, home) for path in headers for home in homes):
            return False  # as nearly always, which spares following every include
        steps = (
            self._defines_and_undefs(name, source) if name in self._paths_setting_each_name else []
        )
        # A default allows for an earlier definition, such as the build's, so it may not be the
        # first.
        return bool(steps) and steps[0].offset > offset and not steps[0].is_default

    def may_read_two_definers(self, name: str, source: Source) -> bool:
        """Whether one build of a file may read two files that each define a name."""
        defining = [
            (s.definition.path, s.condition)
            for s in self._defines_and_undefs(name, source)
            if s.definition
        ]
        return any(
            path != other_path and possible(condition + other_condition)
            for (path, condition), (other_path, other_condition) in combinations(defining, 2)
        )

    def follows_undef(self, name: str, source: Source, offset: int) -> bool:
        """Whether the file, or what it includes, may have undefined a name before a place."""
        steps = (
            self._defines_and_undefs(name, source) if name in self._paths_setting_each_name else ()
        )
        # A step with no definition is an `#undef`. An included one has its `#include`'s offset.
        return any(step.offset < offset and not step.definition for step in steps)

    def _has_it_on_entry(self, name: str, source: Source, known: Condition) -> bool:
        """Whether each `#include` of a file follows a definition, in builds that meet `known`."""
        known = known[:_MOST_CARRIED]  # fewer branches only make the answer more cautious
        key = name, source.path, known
        if key in self._entries_being_judged:
            # A cycle of includes adds no way in. But if nothing else leads into it, users do.
            readers = self._includes.readers(source.path)
            return any(path not in self._includes.includers for path in readers)
        if key not in self._is_sure_on_entry:
            self._is_sure_on_entry[key] = True  # until a way in shows otherwise
            self._entries_being_judged.add(key)
            ways_in = self._includes.ways_into(source.path)
            if not ways_in or not all(
                self.is_sure(name, w.source, w.directive.start, known) for w in ways_in
            ):
                # Drop the answers stored since, as they may rest on the provisional True.
                while self._is_sure_on_entry.popitem()[0] != key:
                    pass  # `popitem` takes the newest first
                self._is_sure_on_entry[key] = False
            self._entries_being_judged.remove(key)
        return self._is_sure_on_entry[key]

    def _defines_and_undefs(self, name: str, source: Source) -> list[MacroStep]:
        """List in order what defines or undefines a name as a file and its includes are read."""
        key = (name, source.path)
        if key in self._being_read:  # a cycle of includes, which a guard ends
            # The files entered since then miss this one's steps.
            self._cut_short_by_a_cycle.update(self._being_read[self._being_read.index(key) + 1 :])
            return []
        if key not in self._steps_of:
            self._being_read.append(key)
            steps = [*defines_and_undefs_in(name, source), *self._included_steps(name, source)]
            self._being_read.pop()
            steps = with_popped_macros(name, source, sorted(steps, key=lambda step: step.offset))
            self._steps_of[key] = steps[-MOST_STEPS:]
        elif key in self._cut_short_by_a_cycle:
            # The files that are being read get an incomplete list, so theirs are incomplete too.
            self._cut_short_by_a_cycle.update(self._being_read[1:])
        steps = self._steps_of[key]
        # Such lists are right only for this outermost file, so they are forgotten once it is done.
        while self._cut_short_by_a_cycle and not self._being_read:
            del self._steps_of[self._cut_short_by_a_cycle.pop()]
        return steps

    def _included_steps(self, name: str, source: Source) -> Iterator[MacroStep]:
        """Yield the definitions and `#undef`s that includes bring, each at its `#include`."""
        # For each other file that sets the name, the files that may lead to it.
        readers = [
            self._includes.readers(home.path)
            for home in self._files_setting(name)
            if home != source
        ]
        homes = self._files_setting(name)
        may_change = bool(homes[1:]) or any(
            d.keyword == "undef" for home in homes for d in home.macro_directives[name]
        )
        # The conditions under which each definition, or None for an `#undef`, was yielded so far.
        met: dict[Definition | None, list[set[Branch]]] = defaultdict(list)
        if readers:
            for include in includes_in(source):
                candidates, offset = self._includes.candidates(include), include.directive.start
                for number, path in enumerate(candidates):
                    if not any(path in of_home for of_home in readers):
                        continue
                    header = self._project.source(path)
                    when_included = source.condition_at(offset) + _condition_of_candidate(
                        include.name, number, len(candidates)
                    )
                    for step in self._defines_and_undefs(name, header):
                        condition = tuple(dict.fromkeys(when_included + step.condition))
                        earlier = met[step.definition]
                        # Reading an unguarded header again matters only if the macro may change.
                        is_read_again = not has_guard(header) and may_change
                        # Otherwise the condition must add to the earlier ones, of which
                        # only a few are kept.
                        if is_read_again or is_worth_keeping(set(condition), earlier):
                            earlier.append(set(condition))
                            yield step._replace(offset=offset, condition=condition)

    def scope_of(self, definition: Definition) -> set[str] | None:
        """List the files that can see a source file's private macro. None means that any may."""
        is_private = definition.definer is Definer.DIRECTIVE and self._includes.is_unit(
            definition.path
        )
        return self._includes.unit_of(definition.path) if is_private else None

    def may_reach(self, definition: Definition, path: str) -> bool:
        """Whether a file may see a definition: always, unless it is private to another unit.

        That of a header may reach any file, since a build can force any header into any unit.
        """
        scope = self.scope_of(definition)
        return scope is None or path in scope

    def is_included_by(self, definition: Definition, path: str) -> bool:
        """Whether a file may see a definition, if the build forces no header into a source file."""
        # The file's own includes decide only for a `#define`, and only in a unit: a header also
        # sees what its includers have read.
        if definition.definer is not Definer.DIRECTIVE or not self._includes.is_unit(path):
            return self.may_reach(definition, path)
        return definition.path in self._includes.unit_of(path)

    def may_meet(self, first: Definition, second: Definition) -> bool:
        """Whether one translation unit may have both."""
        return all(
            # What the build defines may apply to any unit, wherever its file lies.
            other.definer is not Definer.DIRECTIVE or self.may_reach(one, other.path)
            for one, other in ((first, second), (second, first))
        )


def _end_of_last_directive(source: Source, offset: int) -> int:
    """Find the end of the last directive before a place, or 0 if there is none.

    The macros stay the same from there to the next. A `_Pragma` that pushes or pops one counts too.
    """
    directive = source.directive_at(offset)
    if directive and directive.keyword in (*OPENING, *CONTINUING) and offset >= directive.rest:
        return directive.rest  # a test is not yet under its own condition
    passed = bisect_left(source.directives, (offset,))
    ends = [operator.end for operator in source.macro_operators if operator.end <= offset]
    return max([source.directives[passed - 1].end if passed else 0, *ends])


def _tests_unchanged_since(source: Source, offset: int, since: int) -> Condition:
    """Give the tests around a place that would have said the same at the earlier offset `since`.

    Code that no build reads, as under `#if 0`, is taken as if it had no condition.
    """
    condition = condition_on_unchanged_macros(source, offset, since)
    return () if is_impossible(condition) else condition


def _condition_of_candidate(header: str, number: int, count: int) -> Condition:
    """Make up the condition under which an `#include` leads to file `number` of `count`.

    The files exclude each other like the branches of an `#if`, with the last as the `#else`.
    """
    # `takes_header` is a made-up test. Of three files, number 1 has `!test0 && test1`, and
    # number 2 has `!test0 && !test1`.
    tests = [f'takes_header("{header}", {other})' for other in range(min(number + 1, count - 1))]
    return tuple(Branch(test, holds=other == number) for other, test in enumerate(tests))
