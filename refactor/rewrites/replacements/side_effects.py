"""Leaves a match whose side effects the new text would drop, repeat or put in another order."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from refactor.codes import FindingCode
from refactor.model.volatility import is_volatile, is_volatile_member
from refactor.rewrites.left import Left
from refactor.rewrites.replacements.replacement import Part
from refactor.rewrites.replacements.sides import Side, dummy_name
from refactor.rewrites.replacements.sites import MATCH, Site, tagged
from refactor.syntax.cpp.brackets import matching_bracket, opening_of, outside_brackets
from refactor.syntax.cpp.evaluation import (
    Evaluated,
    Evaluation,
    Order,
    evaluation_as_written,
    evaluation_of,
)
from refactor.syntax.cpp.operands import ASSIGNMENTS, Words, is_name
from refactor.syntax.cpp.snippets import is_primitive_type
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.tokens import decode

_ADVICE = "If that is harmless, pass --allow-side-effects. If not, change it by hand."
_INCREMENTS = ("++", "--")
_KEYWORDS_WITH_EFFECT = ("new", "delete", "throw", "co_await", "co_yield", "asm")
_UNEVALUATED = ("sizeof", "alignof", "decltype", "noexcept")
_STANDARD_STREAM = re.compile(r"w?c(in|out|err|log)")
# Functions and members of the standard library that only look.
_OBSERVERS = frozenset(
    [
        *("size", "length", "empty", "data", "c_str", "begin", "end", "cbegin", "cend", "front"),
        *("back", "strlen", "strcmp", "strncmp", "memcmp", "abs", "fabs", "sqrt", "min", "max"),
        *("isascii", "isdigit", "isalpha", "isalnum", "isspace", "tolower", "toupper"),
    ]
)


class _Effects(NamedTuple):
    """What evaluating a placeholder's text may do."""

    shown: str
    has_effect: bool
    reads: frozenset[str]
    writes: frozenset[str]


def check_side_effects(old: Side, new: Side) -> None:
    """Raise Left if the new text drops, repeats or reorders what may have a side effect."""
    if change := next(_changes_to_side_effects(old, new), None):
        raise Left(
            f"the new text {change}, which may have a side effect", _ADVICE, FindingCode.SIDE_EFFECT
        )


def _changes_to_side_effects(old: Side, new: Side) -> Iterator[str]:
    """Yield each way that the text would drop, repeat or reorder an argument's side effect.

    Each side is expanded with a dummy name for each argument, once for each choice of definitions.
    `was` and `now` say how often, and in which order, those expansions evaluate the dummies.
    """
    parts = {dummy_name(part.name): part for part in old.parts}
    was, now = (_evaluations_of(side, frozenset(parts)) for side in (old, new))
    not_operands = {name for evaluation in (*was, *now) for name in evaluation.not_operands}
    effects = {
        name: _effects_of(old, part, is_operand=name not in not_operands)
        for name, part in parts.items()
    }
    yield from _clashes_with_text(effects, old, new)
    for name, argument in effects.items():
        if not argument.has_effect:
            continue
        before, after = ([Counter(e.runs[name]) for e in side] for side in (was, now))
        if phrase := _how_runs_differ(before, after):
            yield phrase.format(f"`{argument.shown}`")
        if _moves_to_first_statement(name, old, new):
            yield f"reorders the argument `{argument.shown}`"
    for earlier, code in zip(was, old.codes_with_dummies, strict=True):
        for first, second in _reordered_pairs(code, earlier, new, now, effects):
            if _depend_on_order(first, second):
                acting = first if first.has_effect else second
                yield f"reorders the argument `{acting.shown}`"


def _evaluations_of(side: Side, dummies: frozenset[str]) -> list[Evaluation]:
    return [evaluation_of(" ".join(code), dummies) for code in side.codes_with_dummies]


def _reordered_pairs(
    old_code: list[str],
    was: Evaluation,
    new: Side,
    now: list[Evaluation],
    effects: dict[str, _Effects],
) -> Iterator[tuple[_Effects, _Effects]]:
    """Yield the pairs of arguments whose order the old code fixes, and the new text does not keep.

    `was` and `now` say how the old code and the new text's expansions evaluate their dummies.
    """
    dummies, new_codes = frozenset(effects), new.codes_with_dummies
    # A macro whose definition is unknown may evaluate its arguments in the order written. If
    # the text is such a macro too, only arguments that share a variable must keep that order.
    was_unknown = _is_unknown_macro(old_code, new.site)
    stays_unknown = was_unknown and all(_is_unknown_macro(code, new.site) for code in new_codes)
    orders = evaluation_as_written(old_code, dummies).order if was_unknown else was.order
    for pair, order in orders.items():
        first, second = (effects[name] for name in pair)
        if stays_unknown:
            is_kept = not _share_variable(first, second) or all(
                pair in evaluation_as_written(code, dummies).order for code in new_codes
            )
        else:
            is_kept = any(_keeps_order(order, pair, later, effects) for later in now)
        if not is_kept:
            yield first, second


def _moves_to_first_statement(name: str, old: Side, new: Side) -> bool:
    """Whether an argument stood after the old text's first `;`, and stands before the new one's."""

    def is_in_later(code: Words) -> bool:
        outer = (index for index in outside_brackets(code) if code[index] == ";")
        return name in code and next(outer, len(code)) < code.index(name)

    is_kept = any(name in code for code in new.codes_with_dummies)
    return (
        is_kept
        and all(map(is_in_later, old.codes_with_dummies))
        and not any(map(is_in_later, new.codes_with_dummies))
    )


def _is_unknown_macro(code: Words, site: Site) -> bool:
    """Whether expanded code still starts with what may be a macro's call."""
    return code[1:2] == ["("] and site.project.may_be_macro(code[0])


def _how_runs_differ(
    before: list[Counter[Evaluated]], after: list[Counter[Evaluated]]
) -> str | None:
    """Say how the text changes the evaluations of one argument, or give None if it does not.

    The phrase has `{}` for the argument. Each list counts the evaluations once for each choice of
    definitions, as for debug and release.
    """
    new = next((runs for runs in after if runs not in before), None)
    old = next((runs for runs in before if runs not in after), None)
    if new is None and old is None:
        return None
    was, now = before[0] if old is None else old, after[0] if new is None else new
    if not now.total():
        return "drops the argument {}"
    if now.total() > was.total() > 0 or any(run.may_repeat for run in now - was):
        return "repeats the argument {}"
    if now.total() < was.total():
        return "no longer repeats {}"
    return "changes when {} is evaluated"


def _depend_on_order(first: _Effects, second: _Effects) -> bool:
    """Whether it matters which of two arguments is evaluated first."""

    def disturbs(one: _Effects, other: _Effects) -> bool:
        # `reads` has the names in an argument. A side effect may change any of them.
        return one.has_effect and bool(other.has_effect or other.reads)

    return disturbs(first, second) or disturbs(second, first)


def _keeps_order(
    order: Order, pair: tuple[str, str], later: Evaluation, held: dict[str, _Effects]
) -> bool:
    """Whether the new text evaluates two arguments in an order that the old one allowed.

    `order` is the old one, and `later` describes the new text. FIXED is the pair's own order,
    EITHER is one after the other, as for a function's arguments, and NONE is unsequenced.
    """
    now = later.order.get(pair) or later.order.get((pair[1], pair[0]))
    if now is None:
        return True  # one of them is gone
    if order is Order.FIXED:
        return later.order.get(pair) is Order.FIXED
    now_overlap = order is Order.EITHER and now is Order.NONE
    return not (now_overlap and _share_variable(*(held[name] for name in pair)))


def _share_variable(first: _Effects, second: _Effects) -> bool:
    """Whether one of two parts changes a variable that the other reads."""
    return bool(first.writes & second.reads or second.writes & first.reads)


def _clashes_with_text(held: dict[str, _Effects], old: Side, new: Side) -> Iterator[str]:
    """Yield a phrase for each argument that reads what the new text writes, or the reverse.

    A function's arguments are evaluated before its body runs, but a text that stands for the call
    evaluates them among its own reads and writes. `held` has each argument's effects, under its
    dummy name.
    """
    # The old text's own names were already evaluated among the arguments, so only new ones count.
    known = {word for code in old.codes_with_dummies for word in code} | held.keys()
    for code in new.codes_with_dummies:
        reads, writes = {*filter(is_name, code)} - known, _assigned_names(code) - known
        for name, argument in held.items():
            if name in code and (argument.writes & reads or argument.reads & writes):
                yield f"reorders the argument `{argument.shown}`"


def _effects_of(old: Side, part: Part, *, is_operand: bool) -> _Effects:
    """Work out whether a part may have a side effect, and which variables it reads and writes.

    A parameter of the macro around the match may hold anything, unless the part is no operand but a
    type or a declared name. If all the macro's callers are known, what they pass is judged instead.
    """
    parameters = old.site.parameters if is_operand else ()
    # The part is old code, so the macros that this run renames still have their old names.
    written = Side(old.site, old.filled, defined_as={}).held_codes(part)
    if any(word in parameters for code in written for word in code) and old.site.knows_all_callers:
        # The part's tokens have the tag MATCH, which finds them in each expanded call. For the part
        # `x + 1` in the body of `M(x)`, the call `M(i++)` gives `i++ + 1`.
        uses = old.site.at_callers(old.tokens_of(part))
        passed = [place.code for tokens in uses for place in tagged(tokens, MATCH)]
        written, parameters = (passed, ()) if passed else (written, parameters)
    codes = [list(_evaluated_tokens(code)) for code in written]
    return _Effects(
        " ".join(decode(old.text_of(part)).split()),
        not part.is_type and any(_has_effect(code, old.site, parameters) for code in codes),
        frozenset(word for code in codes for word in code if is_name(word) and not part.is_type),
        frozenset(word for code in codes for word in _assigned_names(code)),
    )


def _evaluated_tokens(code: Words) -> Iterator[str]:
    """Yield the tokens of some code, without the operands of `sizeof` and its like."""
    index = 0
    while index < len(code):
        yield code[index]
        if code[index] in _UNEVALUATED and code[index + 1 : index + 2] == ["("]:
            index = matching_bracket(code, index + 1) or index
        index += 1


def _assigned_names(code: Words) -> set[str]:
    """Name the variables beside an assignment, a `++` or a `--`."""
    found: set[str] = set()
    for index, word in enumerate(code):
        if word in ASSIGNMENTS or word in _INCREMENTS:
            found.update(_operand_ending_at(code, index))
        if word in _INCREMENTS:
            found.update(code[index + 1 : index + 2])
    return set(filter(is_name, found))


def _operand_ending_at(code: Words, end: int) -> Words:
    """Give the words in which to seek the variable that the operator `code[end]` writes to.

    For `a[i][j] = 1` that is `a`, and for `(*p)++` all of `(*p)`.
    """
    while end > 0 and code[end - 1] == "]":
        end = matching_bracket(code, end - 1) or 0
    if end > 0 and code[end - 1] == ")":
        opening = matching_bracket(code, end - 1) or 0
        is_condition = opening > 0 and code[opening - 1] in ("if", "while", "for")  # `if (c) ++n`
        return [] if is_condition else code[opening:end]
    return code[max(0, end - 1) : end]


def _has_effect(code: Words, site: Site, parameters: Collection[str]) -> bool:
    """Whether evaluating code may have a side effect. A call may, and so may a macro's parameter.

    `<<` before a string literal is taken to write to a stream. In `code`, every such literal is
    spelled as an empty one.
    """
    for index, word in enumerate(code):
        previous = code[index - 1] if index else ""
        if word in (*ASSIGNMENTS, *_INCREMENTS, *_KEYWORDS_WITH_EFFECT) or (previous, word) == (
            "<<",
            '""',
        ):
            return True
        if _acts_by_its_type(previous, word, site):
            return True
        if word in parameters and previous not in (".", "->", "::"):
            return True
        if word == "(" and _is_call(code, index, site):
            return True
    return False


def _acts_by_its_type(previous: str, word: str, site: Site) -> bool:
    """Whether a token may have a side effect because of a type, given the token before it.

    That holds for a constructor's `{`, a stream's `<<` or `>>`, and a `volatile` variable.
    """
    declarations, place = site.project.declarations, (site.source, site.start)
    if word == "{":
        return is_name(previous) and not is_primitive_type(previous)
    if word in ("<<", ">>"):
        is_stream = bool(_STANDARD_STREAM.fullmatch(previous))
        return is_stream or (is_name(previous) and declarations.is_of_class_type(previous, *place))
    if previous in (".", "->"):
        return is_volatile_member(site.project, word)
    return is_volatile(site.project, word, *place)


def _is_call(code: Words, opening: int, site: Site) -> bool:
    """Whether the `(` at an index calls something that may have a side effect."""
    index = opening - 1
    if index >= 0 and code[index] in (">", ">>"):  # template arguments, as in `f<T>(`
        index = opening_of(code, index) - 1
    if index < 0:
        return False
    callee = code[index]
    if callee == ")":  # a cast, or a pointer to a function
        last = code[index - 1]
        is_type_keyword = last in KEYWORDS and last not in ("nullptr", "this")
        return not (is_type_keyword or last in ("*", "&") or site.names.is_type(last))
    # `table[i](x)` and `[] { }()` are calls too. `_OBSERVERS` are known to change nothing.
    return callee in ("]", "}") or (is_name(callee) and callee not in _OBSERVERS)
