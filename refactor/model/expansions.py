"""Expands places of a project with the macros that may be in force there."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from itertools import combinations, islice, product
from typing import NamedTuple, TypeVar

from refactor.model.definitions import Definition
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.syntax.cpp.branches import directive_before
from refactor.syntax.cpp.neighbours import (
    callee_before,
    callees_around,
    code_between,
    end_of_calls,
    tokens_after,
    tokens_before,
)
from refactor.syntax.preprocessor.conditions import Branch
from refactor.syntax.preprocessor.expansion import Expander, ExpansionPastLimit, LookUp, with_forms
from refactor.syntax.preprocessor.lexemes import Lexeme, MacroForm, lexemes, lexemes_of, on_one_line
from refactor.syntax.preprocessor.logic import conditions_differ
from refactor.syntax.preprocessor.tokens import code_tokens
from refactor.syntax.source import Source

_T = TypeVar("_T")
_MOST_COMBINATIONS = 12
OTHER_ARGUMENT = "an_argument_"


class Stretch(NamedTuple):
    """Some code, or a part of one directive."""

    source: Source
    start: int
    end: int

    @property
    def lexemes(self) -> list[Lexeme]:
        """Its tokens, ready for the expander. In code, the directives among them are skipped."""
        source, start, end = self
        if source.directive_at(start):
            return lexemes(source.data, code_tokens(source.data, start, end))
        return lexemes(source.data, code_between(source, start, end))


def outermost_call(project: Project, source: Source, start: int, end: int) -> Stretch:
    """Widen some tokens to all that is expanded together with them."""
    is_macro = project.bindings.is_macro
    for callee, group in callees_around(source, start):
        if is_macro(callee.text):
            start, end = callee.start, max(end, group.end)
    # A macro before it may end in the name of another, which looks for a `(` up to a directive.
    neighbour = callee_before(source, start)
    if neighbour and is_macro(neighbour.text) and not _follows_directive(source, start):
        start = neighbour.start
    return Stretch(source, start, end_of_calls(source, end))


def _follows_directive(source: Source, offset: int) -> bool:
    """Whether a directive stands between a place in code and the token before it."""
    return not source.directive_at(offset) and directive_before(source, offset) is not None


def widened_by_a_token(stretch: Stretch) -> Stretch:
    """Widen a range by one token on each side."""
    source, start, end = stretch
    before, after = next(tokens_before(source, start), None), next(tokens_after(source, end), None)
    return Stretch(source, before.start if before else start, after.end if after else end)


class Variant:
    """One choice among the definitions that each name may have."""

    def __init__(self, numbers: dict[str, int]) -> None:
        """`numbers` has the index of the definition that a name takes. The default is 0."""
        self._numbers = numbers
        self.counts: dict[str, int] = {}  # of the names that had several definitions to pick from
        self.is_last_of_too_many = False  # further combinations of definitions go unread

    def choose(self, name: str, options: Sequence[_T]) -> _T | None:
        """Pick this variant's definition of a macro, and note how many there were to pick from."""
        if len(options) > 1:
            self.counts[name] = len(options)
        return options[min(self._numbers.get(name, 0), len(options) - 1)] if options else None


def variants() -> Iterator[Variant]:
    """Yield variants that take every definition of each macro, and then some combinations of them.

    The caller must expand with each before it asks for the next: that fills in `counts`, which says
    what other choices there are.
    """
    pending: list[dict[str, int]] = [{}]  # the first takes each macro's first definition
    counts: dict[str, int] = {}
    for numbers in pending:
        yield (variant := Variant(numbers))
        for name, count in variant.counts.items():
            if name not in counts:
                counts[name] = count
                pending += (numbers | {name: number} for number in range(1, count))
    untried = (numbers for numbers in _combinations(counts) if numbers not in pending)
    combined = list(map(Variant, islice(untried, _MOST_COMBINATIONS)))
    if next(untried, None):
        combined[-1].is_last_of_too_many = True
    yield from combined


def _combinations(counts: Mapping[str, int]) -> Iterator[dict[str, int]]:
    """Yield the choices in which several macros take another definition than their first.

    `counts` has each one's number of definitions. The choice of all the last ones comes first, as
    the `#else` branches often serve one build. Then come pairs, triples and so on.
    """
    last = {name: count - 1 for name, count in counts.items()}
    if len(last) > 1:
        yield last
    for size in range(2, len(counts) + 1):
        for names in combinations(counts, size):
            choices = product(*(range(1, counts[name]) for name in names))
            chosen = (dict(zip(names, numbers, strict=True)) for numbers in choices)
            yield from (numbers for numbers in chosen if numbers != last)


def distinct_forms(definitions: Iterable[Definition]) -> list[Definition]:
    """Keep one of each set of `#define`s that differ only in layout and parameter names."""
    # A form's `meaning` is a key that leaves out just those two things.
    return list({form.meaning: d for d in definitions if (form := d.form)}.values())


def definitions_lookup(
    project: Project, source: Source, offset: int
) -> Callable[[str], Sequence[Definition]]:
    """Give a function from a name to the definitions that it may have at this place."""
    directive, bindings = source.directive_at(offset), project.bindings
    bind = bindings.in_body if directive and directive.keyword == "define" else bindings.at
    return lambda name: bind(name, source, offset) if bindings.is_macro(name) else ()


def macro_lookup_at(project: Project, source: Source, offset: int, variant: Variant) -> LookUp:
    """Give the expander its view of the macros at a place.

    `variant` picks among several definitions.

    Inside a `#define`, its own name and its parameters are no macros.
    """
    bind, known = definitions_lookup(project, source, offset), dict[str, MacroForm | None]()
    directive = source.directive_at(offset)
    if directive and (macro := source.macro_of(directive)):
        known |= dict.fromkeys([macro.name.text, *(macro.parameters or ())], None)

    def look_up(name: str) -> MacroForm | None:
        if name not in known:
            definition = variant.choose(name, distinct_forms(bind(name)))
            known[name] = definition.form if definition else None
        return known[name]

    return look_up


def expansions_of(project: Project, source: Source, offset: int, text: str) -> list[str]:
    """List the different texts that `text` may expand to at a place, under all variants."""
    found = []
    for variant in variants():
        with suppress(ExpansionPastLimit):
            expander = Expander(macro_lookup_at(project, source, offset, variant))
            found.append(on_one_line(expander.expand(lexemes_of(text))))
    return list(dict.fromkeys(found))


def made_up_expansions(
    project: Project,
    definition: Definition,
    arguments: Mapping[int, str],
    known: Mapping[str, MacroForm],
) -> Iterator[list[Lexeme]]:
    """Expand a made-up call of one definition under each variant, to see what it does with words.

    `arguments` has them by position, and any other is `OTHER_ARGUMENT`. `known` defines more
    macros.
    """
    if not (form := definition.form):
        return
    count = max(len(form.parameters or ()), max(arguments, default=-1) + 1)
    listed = ", ".join(arguments.get(position, OTHER_ARGUMENT) for position in range(count))
    for variant in variants():
        # In its body, a macro sees the helpers that are defined after it too.
        helpers = macro_lookup_at(project, definition.source, definition.start, variant)
        expander = Expander(with_forms(helpers, {**known, form.name: form}))
        with suppress(ExpansionPastLimit):
            tokens = expander.expand(lexemes_of(f"{form.name}({listed})"))
            if not expander.faults:  # as when the call has too many arguments
                yield tokens


def readings(
    project: Project, stretch: Stretch, traced: Collection[str] = ()
) -> Iterator[tuple[Expander, list[Lexeme]]]:
    """Expand a stretch under each variant. One that passes a limit is left out."""
    tokens = stretch.lexemes
    for variant in variants():
        expander = Expander(
            macro_lookup_at(project, stretch.source, stretch.start, variant), traced
        )
        with suppress(ExpansionPastLimit):
            yield expander, expander.expand(tokens)


def expanded_test(expander: Expander, test: str, numbers: Mapping[str, int]) -> str:
    """Expand the macros in a condition, and then replace the names in `numbers` by their values."""
    tokens = expander.expand(lexemes_of(test))
    return on_one_line(
        [t._replace(text=str(numbers[t.text])) if t.text in numbers else t for t in tokens]
    )


def constants_in_conditions(project: Project, source: Source) -> dict[str, int]:
    """Give the names that have a value in an `#if` without being macros: `true`, in C++."""
    return {"true": 1} if project.is_only_cpp(source.path) else {}


def have_same_truth(project: Project, source: Source, offset: int, first: str, second: str) -> bool:
    """Whether two conditions agree under each variant, once the macros in them are expanded.

    Each `defined(X)` stays as an unknown. A variant whose expansion passes a limit is skipped.
    """
    numbers = constants_in_conditions(project, source)
    if first != second:
        for variant in variants():
            expander = Expander(
                macro_lookup_at(project, source, offset, variant), is_defined=lambda _: None
            )
            with suppress(ExpansionPastLimit):
                one, other = (
                    Branch(expanded_test(expander, test, numbers)) for test in (first, second)
                )
                if conditions_differ((one,), (other,)):
                    return False
    return True


class ArgumentUse(Enum):
    """What a macro does with one of its arguments."""

    EXPANDED = auto()  # or it comes out as it is
    PASTED = auto()
    STRINGIFIED = auto()


class Passage(NamedTuple):
    """What the macros that a name is passed to do with it."""

    fates: frozenset[ArgumentUse] = frozenset()
    pastes: tuple[tuple[str, str], ...] = ()  # the two operands of each

    @property
    def is_never_expanded(self) -> bool:
        """Whether the macros only paste or quote the name. It is false if they just drop it."""
        # `fates` has each thing that a macro does with the name as its argument.
        return bool(self.fates) and ArgumentUse.EXPANDED not in self.fates


def what_becomes_of_arguments(
    project: Project, uses: Iterable[Occurrence]
) -> dict[Occurrence, Passage]:
    """Say of each use that is a macro's argument whether it ends up expanded, pasted or quoted.

    It is followed through any number of macros, and the results of all variants are merged. A use
    is left out if no macro around it may paste or quote.
    """
    by_call: dict[Stretch, dict[int, Occurrence]] = {}
    for use in uses:
        callees = (callee.text for callee, _ in callees_around(use.source, use.start))
        if any(project.bindings.may_paste_or_quote(callee) for callee in callees):
            call = outermost_call(project, use.source, use.start, use.end)
            by_call.setdefault(call, {})[use.start] = use
    found: dict[Occurrence, Passage] = {}
    for call, inside in by_call.items():
        for expander, output in readings(project, call):
            for token, fate, operands in _fates_of_tokens(expander, output):
                if argument := inside.get(token.start):
                    fates, pastes = found.get(argument, Passage())
                    found[argument] = Passage(fates | {fate}, pastes + operands)
    return found


def only_stringified(project: Project, uses: Iterable[Occurrence]) -> set[Occurrence]:
    """Pick the words that `#` makes strings of, and that are nothing else."""
    found = what_becomes_of_arguments(project, (use for use in uses if use.role is Role.EXPANDED))
    return {use for use, passage in found.items() if passage.fates == {ArgumentUse.STRINGIFIED}}


def _fates_of_tokens(
    expander: Expander, output: list[Lexeme]
) -> Iterator[tuple[Lexeme, ArgumentUse, tuple[tuple[str, str], ...]]]:
    """Yield what an expansion did with each token, and for a paste the two words that it joined."""
    for token in (*expander.expanded, *output):
        yield token, ArgumentUse.EXPANDED, ()
    for string in expander.strings:
        yield from ((token, ArgumentUse.STRINGIFIED, ()) for token in string.operands)
    for _, (left, right), _ in expander.pastes:
        yield from (
            (token, ArgumentUse.PASTED, ((left.text, right.text),)) for token in (left, right)
        )


def uses_through_other_macros(project: Project, macros: Collection[str]) -> Iterator[Occurrence]:
    """Yield where some macros are used, through any others, in code or in a condition."""
    seen, pending = set(macros), set(macros)
    while pending:
        uses, pending = list(project.macros.occurrences(pending, project.code_paths)), set()
        for use in uses:
            if use.role not in (Role.EXPANDED, Role.TESTED):
                continue
            if not (outer := use.enclosing_macro):
                yield use
            elif outer.name.text not in seen:
                seen.add(outer.name.text)
                pending.add(outer.name.text)
