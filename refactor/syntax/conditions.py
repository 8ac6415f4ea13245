"""The `#if`s that code stands under, and whether two sets of them can hold together."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import chain
from operator import and_, or_
from typing import NamedTuple

from refactor.syntax.directives import Directive, operands
from refactor.syntax.tokens import MAX_NESTING, code_tokens, encode, words_of

OPENING = ("if", "ifdef", "ifndef")
CONTINUING = ("elif", "elifdef", "elifndef", "else")
_MOST_UNKNOWNS = 16  # a truth table doubles with each


class Branch(NamedTuple):
    test: str
    holds: bool = True

    @property
    def opening(self) -> str:
        if name := re.fullmatch(r"defined\((\w+)\)", self.test):
            return f"#{'ifdef' if self.holds else 'ifndef'} {name[1]}"
        return f"#if {self.test}" if self.holds else f"#if !({self.test})"


Condition = tuple[Branch, ...]  # all of them hold


class Conditions:
    """The condition at each place of a file. An include guard does not count as one."""

    def __init__(self, data: bytes, directives: Sequence[Directive]) -> None:
        self._offsets = [0]
        self._conditions: list[Condition] = [()]
        levels: list[Condition] = []
        for index, directive in enumerate(directives):
            if directive.keyword in OPENING:
                is_guard = not levels and is_include_guard(data, directives, index)
                levels.append(() if is_guard else _branch(data, directive))
            elif directive.keyword in CONTINUING and levels:
                failed = (Branch(test, not holds) for test, holds in levels[-1][-1:])
                levels[-1] = (*levels[-1][:-1], *failed, *_branch(data, directive))[-MAX_NESTING:]
            elif directive.keyword == "endif" and levels:
                levels.pop()
            else:
                continue
            if len(levels) <= MAX_NESTING:
                self._offsets.append(directive.end)
                self._conditions.append(tuple(chain.from_iterable(levels)))

    def at(self, offset: int) -> Condition:
        return self._conditions[bisect_right(self._offsets, offset) - 1]


def _branch(data: bytes, directive: Directive) -> Condition:
    text, previous_end = "", 0
    for token in operands(data, directive):
        text += " " * (token.start > previous_end > 0) + token.text
        previous_end = token.end
    if directive.keyword.endswith("def"):
        return (Branch(f"defined({text})", not directive.keyword.endswith("ndef")),)
    return (Branch(text),) if directive.keyword != "else" else ()


def is_include_guard(data: bytes, directives: Sequence[Directive], index: int) -> bool:
    if index > 1 or index + 1 >= len(directives) or directives[index + 1].keyword != "define":
        return False
    defined = [token.text for token in operands(data, directives[index + 1])]
    test = "".join(token.text for token in operands(data, directives[index]))
    if not defined or defined[1:] not in ([], ["1"]):
        return False
    expected = defined[0] if directives[index].keyword == "ifndef" else f"!defined({defined[0]})"
    return test == expected


class Conditional(NamedTuple):
    """An `#if` with its `#elif`s, its `#else` and its `#endif`."""

    branches: list[Directive]
    end: Directive


class Unbalanced(Exception):
    def __init__(self, directive: Directive, fault: str) -> None:
        super().__init__(f"this #{directive.keyword} {fault}")
        self.directive = directive


def conditionals(directives: Sequence[Directive], deepest: int | None = None) -> list[Conditional]:
    """List them in the order of their `#if`s. Raise Unbalanced if they do not pair up."""
    found: list[Conditional] = []
    unclosed: list[list[Directive]] = []
    for directive in directives:
        if directive.keyword in OPENING:
            if len(unclosed) == deepest:
                raise Unbalanced(directive, f"nests more than {deepest} deep")
            unclosed.append([directive])
        elif directive.keyword not in (*CONTINUING, "endif"):
            continue
        elif not unclosed:
            raise Unbalanced(directive, "has no #if")
        elif directive.keyword == "endif":
            found.append(Conditional(unclosed.pop(), directive))
        elif unclosed[-1][-1].keyword == "else":
            raise Unbalanced(directive, "follows an #else")
        else:
            unclosed[-1].append(directive)
    if unclosed:
        raise Unbalanced(unclosed[-1][0], "has no #endif")
    return sorted(found)


def spelled(condition: Condition) -> str:
    def part(branch: Branch) -> str:
        is_simple = re.fullmatch(r"\w+|defined\(\w+\)", branch.test)
        is_bare = is_simple or (branch.holds and len(condition) == 1)
        return "!" * (not branch.holds) + (branch.test if is_bare else f"({branch.test})")

    return " && ".join(map(part, condition))


def possible(condition: Condition, unless: Sequence[Condition] = ()) -> bool:
    """Whether `condition` may hold while none of `unless` does. In doubt, it may."""
    tests = {branch.test: words_of(branch.test) for c in (condition, *unless) for branch in c}
    columns: dict[str, int] = {}
    for words in tests.values():
        _truth(words, lambda unknown: columns.setdefault(unknown, 0))
    if len(columns) > _MOST_UNKNOWNS:
        return True
    rows = 1  # a truth table is an integer with one bit for each row
    for unknown in columns:
        for earlier, column in columns.items():
            columns[earlier] = column | column << rows
        columns[unknown] = ((1 << rows) - 1) << rows
        rows *= 2

    def table(branches: Condition) -> int:
        truths = ((_truth(tests[test], columns.__getitem__), holds) for test, holds in branches)
        return reduce(and_, (truth if holds else ~truth for truth, holds in truths), -1)

    return bool(table(condition) & ~reduce(or_, map(table, unless), 0) & ((1 << rows) - 1))


@lru_cache(maxsize=4096)
def implies(condition: Condition, other: Condition) -> bool:
    return set(other) <= set(condition) or not possible(condition, unless=[other])


def beyond(condition: Condition, known: Condition) -> Condition:
    """Keep the branches that do not already follow from `known`."""
    return tuple(branch for branch in dict.fromkeys(condition) if not implies(known, (branch,)))


def is_impossible(condition: Condition) -> bool:
    return implies(condition, (Branch("0"),))


def negation(condition: Condition) -> Branch:
    if len(condition) == 1:
        return Branch(condition[0].test, not condition[0].holds)
    tests = (f"({test})" if holds else f"!({test})" for test, holds in condition)
    return Branch(" && ".join(tests) or "1", holds=False)


def under(condition: Condition, lines: Sequence[str]) -> list[str]:
    return [*(branch.opening for branch in condition), *lines, *["#endif"] * len(condition)]


def tested_names(condition: Condition) -> set[str]:
    return {token.text for branch in condition for token in code_tokens(encode(branch.test))}


def _truth(words: list[str], column: Callable[[str], int]) -> int:
    """Evaluate `!`, `&&`, `||` and `defined`. Any other expression is one unknown."""
    outer = list(_outside_parentheses(words))
    if len(words) > MAX_NESTING or any(words[index] == "?" for index in outer):
        return column(" ".join(words))
    for sign, combine in (("||", or_), ("&&", and_)):
        if cut := next((index for index in outer if words[index] == sign), 0):
            return int(combine(_truth(words[:cut], column), _truth(words[cut + 1 :], column)))
    if words[:1] == ["("] and not outer:
        return _truth(words[1:-1], column)
    operators = [words[i] for i in outer if words[i] != "!" and not words[i].isidentifier()]
    if words[:1] == ["!"] and not operators:
        return ~_truth(words[1:], column)
    if words[:1] == ["defined"] and not operators:
        return column("defined " + "".join(words[1:]).strip("()"))
    if len(words) == 1 and words[0].isdecimal():
        return -1 if words[0].strip("0") else 0
    if len(words) == 1:
        return column(f"defined {words[0]}") & column(words[0])
    return column(" ".join(words))


def _outside_parentheses(words: list[str]) -> Iterator[int]:
    depth = 0
    for index, word in enumerate(words):
        depth += word == "("
        if not depth:
            yield index
        depth -= word == ")"
