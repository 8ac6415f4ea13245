"""The `#define`s and `#undef`s of a name, as steps that a build may pass in a file."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from refactor.model.definitions import Definer, Definition, definition_by
from refactor.syntax.preprocessor.conditions import Branch, Condition
from refactor.syntax.preprocessor.logic import implies, possible
from refactor.syntax.preprocessor.tokens import decode, words_of
from refactor.syntax.source import Source

_MOST_WAYS = 4
MOST_STEPS = 100  # headers without guards can repeat one exponentially often


class MacroStep(NamedTuple):
    """A `#define` or an `#undef` that reading a file may meet."""

    offset: int  # of the directive in that file, which may be an `#include`
    definition: Definition | None  # None for an `#undef`
    condition: Condition
    is_default: bool = False  # it keeps a definition that is already there


def defines_and_undefs_in(name: str, source: Source) -> Iterator[MacroStep]:
    """Yield the file's `#define`s and `#undef`s of a name, each with the condition it needs."""
    own_test = Branch(f"defined({name})")
    for directive in source.macro_directives.get(name, ()):
        definition = definition_by(source, directive)
        condition = source.condition_at(directive.start)
        if (
            definition
            and definition.definer is Definer.FILE_TEMPLATE
            and directive.keyword != "cmakedefine01"
        ):
            # Whether a template's line becomes a `#define` is up to the build: a made-up unknown.
            condition += (Branch(f"is_configured({name})"),)
        is_default = bool(definition and definition.is_default)
        # `#ifdef X` around `#undef X`, and `#ifndef X` around its default, change no outcome.
        redundant = (
            [own_test]
            if not definition
            else [
                own_test._replace(holds=False),
                Branch(f"!{own_test.test}"),
                Branch(f"!defined {name}"),
            ]
        )
        condition = tuple(branch for branch in condition if branch not in redundant)
        yield MacroStep(directive.start, definition, condition, is_default)


def with_popped_macros(name: str, source: Source, steps: list[MacroStep]) -> list[MacroStep]:
    """Add the effect of a file's `#pragma pop_macro`s to its `#define`s and `#undef`s of a name.

    A pop undefines the name, and repeats the steps that came before its `push_macro`.
    """
    pushes: list[int] = []
    if steps:
        for directive in source.macro_pragmas:
            if directive in source.macro_operators and source.directive_at(directive.start):
                continue  # it only acts where its macro is used
            words = words_of(decode(source.data[directive.rest : directive.end]).replace("\\", ""))
            if words[:3] == ["push_macro", "(", f'"{name}"']:
                pushes.append(directive.start)
            elif words[:3] == ["pop_macro", "(", f'"{name}"']:
                # With no push in this file, no step is known to be saved, so none is repeated.
                offset, push = directive.start, pushes.pop() if pushes else 0
                known = source.condition_at(offset)
                saved = [
                    step._replace(
                        offset=offset, condition=tuple(dict.fromkeys(step.condition + known))
                    )
                    for step in steps
                    if step.offset < push
                ]
                steps = sorted(
                    [*steps, MacroStep(offset, definition=None, condition=known), *saved],
                    key=lambda s: s.offset,
                )
                del steps[:-MOST_STEPS]  # each pop may double the list, so only the latest stay
    return steps


def is_worth_keeping(condition: set[Branch], earlier: list[set[Branch]]) -> bool:
    """Whether to record one more condition for reaching a directive, beside the `earlier` ones.

    One that an earlier one covers adds nothing. A header is reached under countless conditions, so
    past a few, only one with fewer tests than any other is kept.
    """
    if any(other <= condition for other in earlier):
        return False
    return len(earlier) < _MOST_WAYS or len(condition) < min(map(len, earlier))


def may_stay_in_force(condition: Condition, later: Sequence[MacroStep]) -> bool:
    """Whether some build that meets a condition passes no `later` `#define` or `#undef`.

    Defaults do not count, since they keep a definition that is already there.
    """
    return possible(condition, [step.condition for step in later if not step.is_default])


def may_stay_undefined(condition: Condition, later: Sequence[MacroStep]) -> bool:
    """Whether some build that meets a condition passes none of the `later` definitions."""
    defining = [step.condition for step in later if step.definition]
    # Each definition is first tried alone, since `possible` says yes if together they have too many
    # unknowns.
    return not any(implies(condition, other) for other in defining) and possible(
        condition, defining
    )
