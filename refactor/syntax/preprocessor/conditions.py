"""The `#if`s that code stands under."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from refactor.syntax.preprocessor.directives import Directive, operands
from refactor.syntax.preprocessor.tokens import MAX_NESTING, code_tokens, encode

OPENING = ("if", "ifdef", "ifndef")
CONTINUING = ("elif", "elifdef", "elifndef", "else")
_FEWEST_GUARDED = 5  # directives


class Branch(NamedTuple):
    """The test of an `#if`, and whether it holds or fails."""

    test: str
    holds: bool = True

    @property
    def opening(self) -> str:
        """The directive that opens this branch."""
        if name := re.fullmatch(r"defined\((\w+)\)", self.test):
            return f"#{'ifdef' if self.holds else 'ifndef'} {name[1]}"
        return f"#if {self.test}" if self.holds else f"#if !({self.test})"


Condition = tuple[Branch, ...]  # all of them hold


class Nested(NamedTuple):
    """A directive, with the conditional that it belongs to or stands in."""

    directive: Directive
    branches: Sequence[Directive]  # that conditional's so far; none for a stray `#else` or `#endif`
    depth: int  # how many conditionals are open, with that one


def nested(directives: Iterable[Directive]) -> Iterator[Nested]:
    """Walk through some directives, and keep track of the conditionals that are open."""
    unclosed: list[list[Directive]] = []
    for directive in directives:
        if directive.keyword in OPENING:
            unclosed.append([directive])
        elif directive.keyword in CONTINUING and unclosed:
            unclosed[-1].append(directive)
        yield Nested(directive, unclosed[-1] if unclosed else (), len(unclosed))
        if directive.keyword == "endif" and unclosed:
            unclosed.pop()


class Conditions:
    """The condition at each place of a file. An include guard does not count as one."""

    def __init__(
        self,
        data: bytes,
        directives: Sequence[Directive],
        read: Callable[[Directive], Condition] | None = None,
    ) -> None:
        """Work out the condition that holds after each conditional directive.

        An include guard adds no test. If `read` is given, it supplies the test of every directive,
        a guard's too, in place of the one that is written.
        """
        sees_guards, read = not read, read or partial(spelled_test, data)
        self._offsets = [0]
        self._conditions: list[Condition] = [()]
        # For each open conditional: its earlier branches, as failed, and then the current one.
        levels: list[Condition] = []
        for index, (directive, _, depth) in enumerate(nested(directives)):
            if directive.keyword in OPENING:
                is_guard = sees_guards and depth == 1 and _opens_guard(data, directives, index)
                levels.append(() if is_guard else read(directive))
            elif directive.keyword in CONTINUING and depth:
                failed = (Branch(test, not holds) for test, holds in levels[-1][-1:])
                levels[-1] = (*levels[-1][:-1], *failed)
                # The test of an `#elif` is read only where the branches before it are not taken.
                self._set_from(directive.rest, levels)
                # Of a very long chain of `#elif`s only the last tests are kept, to bound the cost.
                levels[-1] = (*levels[-1], *read(directive))[-MAX_NESTING:]
            elif directive.keyword == "endif" and depth:
                levels.pop()
            else:
                continue
            self._set_from(directive.end, levels)

    def _set_from(self, offset: int, levels: Sequence[Condition]) -> None:
        """Record the condition that holds from an offset on: the tests of all enclosing levels."""
        # Each record copies all levels, so deeper places keep the last one, to bound the cost.
        if len(levels) <= MAX_NESTING:
            self._offsets.append(offset)
            self._conditions.append(tuple(chain.from_iterable(levels)))

    def at(self, offset: int) -> Condition:
        return self._conditions[bisect_right(self._offsets, offset) - 1]


def spelled_test(data: bytes, directive: Directive) -> Condition:
    """Give a directive's own test. `#ifdef X` is `defined(X)`, and an `#else` has none."""
    text, previous_end = "", 0
    for token in operands(data, directive):
        text += (" " if token.start > previous_end > 0 else "") + token.text
        previous_end = token.end
    if directive.keyword.endswith("def"):
        return (Branch(f"defined({text})", not directive.keyword.endswith("ndef")),)
    return (Branch(text),) if directive.keyword != "else" else ()


def is_include_guard(data: bytes, directives: Sequence[Directive], index: int) -> bool:
    """Whether the directive at `index` is a file's opening `#ifndef X`, followed by `#define X`.

    One directive, such as `#pragma once`, may come before it. `#if !defined(X)` counts too.
    """
    if index > 1 or index + 1 >= len(directives) or directives[index + 1].keyword != "define":
        return False
    defined = [token.text for token in operands(data, directives[index + 1])]
    test = "".join(token.text for token in operands(data, directives[index]))
    # With a value other than 1, the `#define` is a default and no guard.
    if not defined or defined[1:] not in ([], ["1"]):
        return False
    expected = defined[0] if directives[index].keyword == "ifndef" else f"!defined({defined[0]})"
    return test == expected


def _opens_guard(data: bytes, directives: Sequence[Directive], index: int) -> bool:
    """Whether the outermost conditional that opens at an index is the file's include guard."""
    if is_include_guard(data, directives, index):
        return not _may_be_switch(data, directives, index)
    return _is_guard_with_late_define(data, directives, index)


def _at_own_level(directives: Sequence[Directive], opening: int) -> Iterator[int]:
    """Yield the indexes of a conditional's directives up to its `#endif`, but for nested ones."""
    walk = enumerate(nested(islice(directives, opening, None)), start=opening)
    for index, (directive, _, depth) in islice(walk, 1, None):
        if depth == 1:
            yield index
            if directive.keyword == "endif":
                return


def _may_be_switch(data: bytes, directives: Sequence[Directive], index: int) -> bool:
    """Whether what opens like an include guard at an index may test a switch instead.

    It may if it has an `#else` for more than an `#error`. One that defines its name as 1 also may
    if `#pragma once` guards the file already, or if more directives follow its `#endif`, unless it
    is named as guards are.
    """
    last = len(directives) - 1  # the index of its `#endif`, if it has one
    for number in _at_own_level(directives, index):
        if directives[number].keyword in CONTINUING:
            return [d.keyword for d in directives[number + 1 : number + 3]] != ["error", "endif"]
        if directives[number].keyword == "endif":
            last = number
    name, *value = (token.text for token in operands(data, directives[index + 1]))
    if not value or name.rstrip("_").endswith(("_H", "_HH", "_HPP", "_CUH", "_INCLUDED")):
        return False
    follows_pragma = index > 0 and directives[0].keyword == "pragma"
    return follows_pragma or last < len(directives) - 1


def _is_guard_with_late_define(data: bytes, directives: Sequence[Directive], index: int) -> bool:
    """Whether the `#ifndef X` at an index is an include guard whose `#define X` may come late.

    It must run to the file's last directive with no `#else`, and define `X` as nothing or 1. It
    must also hold several directives, or it may be only a default for `X`.
    """
    if directives[index].keyword != "ifndef" or len(directives) < index + _FEWEST_GUARDED:
        return False
    own = [directives[n] for n in _at_own_level(directives, index) if n < len(directives) - 1]
    if any(directive.keyword in (*CONTINUING, "endif") for directive in own):
        return False
    definitions = [directive for directive in own if directive.keyword == "define"]
    name = [token.text for token in operands(data, directives[index])]
    # Three tokens are enough to tell `X` and `X 1` from any longer definition.
    return any(
        [t.text for t in islice(code_tokens(data, d.rest, d.end), 3)] in (name, [*name, "1"])
        for d in definitions
    )


class Conditional(NamedTuple):
    """An `#if` with its `#elif`s, its `#else` and its `#endif`."""

    branches: list[Directive]
    end: Directive


class Unbalanced(Exception):
    """The conditionals of a file do not pair up."""

    def __init__(self, directive: Directive, fault: str) -> None:
        super().__init__(f"this #{directive.keyword} {fault}")
        self.directive = directive


def conditionals(directives: Sequence[Directive], deepest: int | None = None) -> list[Conditional]:
    """List the conditionals in the order of their `#if`s.

    Raise Unbalanced if the directives do not pair up, or nest deeper than `deepest`.
    """
    found: list[Conditional] = []
    openings: dict[Directive, None] = {}  # of the conditionals that have not ended
    for directive, branches, depth in nested(directives):
        if directive.keyword in OPENING:
            if deepest is not None and depth > deepest:
                raise Unbalanced(directive, f"nests more than {deepest} deep")
            openings[directive] = None
        elif directive.keyword not in (*CONTINUING, "endif"):
            continue
        elif not branches:
            raise Unbalanced(directive, "has no #if")
        elif directive.keyword == "endif":
            found.append(Conditional(list(branches), directive))
            del openings[branches[0]]
        elif branches[-2].keyword == "else":
            raise Unbalanced(directive, "follows an #else")
    if openings:
        raise Unbalanced(max(openings), "has no #endif")
    return sorted(found)


def spelled_condition(condition: Condition) -> str:
    """Spell a condition as one `#if` expression."""

    def part(branch: Branch) -> str:
        is_simple = re.fullmatch(r"\w+|defined\(\w+\)", branch.test)
        is_bare = is_simple or (branch.holds and len(condition) == 1)
        return ("!" if not branch.holds else "") + (branch.test if is_bare else f"({branch.test})")

    return " && ".join(map(part, condition))


def negation(condition: Condition) -> Branch:
    """Give the one branch that holds exactly where a condition does not."""
    if len(condition) == 1:
        return Branch(condition[0].test, not condition[0].holds)
    tests = (f"({test})" if holds else f"!({test})" for test, holds in condition)
    return Branch(" && ".join(tests) or "1", holds=False)


def under_condition(condition: Condition, lines: Sequence[str]) -> list[str]:
    """Put lines inside the `#if`s of a condition."""
    return [*(branch.opening for branch in condition), *lines, *["#endif"] * len(condition)]


def tested_tokens(condition: Condition) -> set[str]:
    """Give the texts of all tokens in a condition's tests: the names, but signs and numbers too."""
    return {token.text for branch in condition for token in code_tokens(encode(branch.test))}
