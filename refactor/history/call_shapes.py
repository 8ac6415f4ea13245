"""Works out how a commit changed the argument lists of a macro's calls."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from refactor.history.comparison import CommitDiff
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.rewrites.shared.patterns import REST, CallShape, Pattern
from refactor.syntax.preprocessor.directives import Macro
from refactor.syntax.preprocessor.tokens import UnreadableCall, code_tokens, decode, read_arguments
from refactor.syntax.regions import Context

_Words = tuple[str, ...]
_Call = tuple[_Words, ...]
_Template = tuple[str | int, ...]  # a number stands for the old argument at that position


class _Edited(NamedTuple):
    """One macro call before and after a commit."""

    old: _Call
    new: _Call
    local_names: _Words = ()  # the parameters of the macro that the new call stands in


class _Found(NamedTuple):
    """A macro call, with the names that are local to its place."""

    call: _Call
    local_names: _Words


def find_shapes(
    comparison: CommitDiff, renames: Mapping[str, str]
) -> tuple[list[Pattern], list[str]]:
    """Return one pattern for each macro that changed, and the macros that no shape describes.

    `old` and `new` are a macro's parameters, or None if they are unknown. While the calls are read,
    `spellings` collects how the author spaced each new argument.
    """
    names = {**renames, **{name: name for name in _kept_with_new_parameters(comparison, renames)}}
    spellings: dict[_Words, str] = {}
    calls_by_macro = _edited_calls(comparison, names, spellings)
    patterns, unexplained = [], []
    for old_name, new_name in sorted(names.items()):
        old = _agreed_parameters(comparison.old_macros.get(old_name, []))
        new = _agreed_parameters(comparison.new_macros.get(new_name, []))
        calls = calls_by_macro[old_name]
        if old is not None and old == new:
            shape = None
        elif calls:
            shape = _shape_from_calls(old, new, calls, spellings)
        else:
            shape = _shape_from_parameter_names(old, new)
        if not shape and _needs_a_shape(old, new, calls):
            unexplained.append(old_name)
        if shape or old_name != new_name:
            patterns.append(Pattern(old_name, new_name, shape))
    return patterns, unexplained


def _kept_with_new_parameters(comparison: CommitDiff, renames: Mapping[str, str]) -> Iterator[str]:
    """Yield the macros that keep their names, and whose parameters a commit changes."""
    for name, macros in comparison.old_macros.items():
        # Under a name that another macro took over, the new parameters are that one's.
        if name not in renames and name not in renames.values():
            old = _agreed_parameters(macros)
            new = _agreed_parameters(comparison.new_macros.get(name, []))
            if old is not None and new is not None and old != new:
                yield name


def _needs_a_shape(old: _Words | None, new: _Words | None, calls: Sequence[_Edited]) -> bool:
    """Whether a macro's number of parameters changes, unless its calls show that they can stay."""
    has_new_arity = old is not None and new is not None and len(old) != len(new)
    return has_new_arity and (not calls or any(call.old != call.new for call in calls))


def _agreed_parameters(macros: Sequence[Macro]) -> _Words | None:
    """Return the parameters, if all definitions agree on their number."""
    lists = [
        (*m.parameters[:-1], REST) if m.is_variadic else m.parameters
        for m in macros
        if m.parameters is not None
    ]
    return lists[0] if len({len(names) for names in lists}) == 1 else None


def _edited_calls(
    comparison: CommitDiff, names: Mapping[str, str], spellings: dict[_Words, str]
) -> dict[str, list[_Edited]]:
    """Pair each macro's calls before and after the commit, in files that have as many as before.

    `names` maps each old name to its new one. `spellings` collects how the new arguments are
    spaced.
    """
    edits: dict[str, list[_Edited]] = defaultdict(list)
    wanted = {*names, *names.values()}
    old_uses = _by_path(comparison.before, wanted, [old for old, _ in comparison.edited])
    new_uses = _by_path(comparison.after, wanted, [new for _, new in comparison.edited])
    for old_path, new_path in comparison.edited:
        # The old arguments get the new names, so that a rename inside one is no difference.
        before = _calls_by_macro(old_uses[old_path], renames=names, spellings={})
        after = _calls_by_macro(new_uses[new_path], renames={}, spellings=spellings)
        for name in before.keys() & names.keys():
            olds, news = before[name], after.get(names[name], [])
            # Leave out the calls that the new name had already, unless it is renamed in turn.
            if names[name] not in names:
                news = _calls_without(news, before.get(names[name], []))
            if len(olds) == len(news):
                edits[name] += (
                    _Edited(old.call, new.call, new.local_names)
                    for old, new in zip(olds, news, strict=True)
                )
    return edits


def _calls_without(calls: list[_Found], known: list[_Found]) -> list[_Found]:
    """Take one equal call out of `calls` for each of the `known` ones."""
    remaining = list(calls)
    for call in known:
        with suppress(ValueError):
            remaining.remove(call)
    return remaining


def _by_path(
    project: Project, names: Collection[str], paths: Sequence[str]
) -> dict[str, list[Occurrence]]:
    found = defaultdict(list)
    for occurrence in project.macros.occurrences(names, dict.fromkeys(paths)):
        found[occurrence.path].append(occurrence)
    return found


def _calls_by_macro(
    uses: Sequence[Occurrence],
    renames: Mapping[str, str],
    spellings: dict[_Words, str],
) -> dict[str, list[_Found]]:
    """Read the arguments of each call as words, with `renames` applied, by the macro's name.

    `spellings` collects how the author spaced each argument.
    """
    calls = defaultdict(list)
    for use in uses:
        data = use.source.data
        if use.context is not Context.CODE or use.is_definition:
            continue
        with suppress(UnreadableCall):
            if call := read_arguments(data, use.end):
                arguments = []
                for start, end in call.ranges:
                    tokens = list(code_tokens(data, start, end))
                    arguments.append(tuple(renames.get(t.text, t.text) for t in tokens))
                    text = decode(data[tokens[0].start : tokens[-1].end]) if tokens else ""
                    if "\n" not in text:
                        spellings.setdefault(arguments[-1], text)
                local_names = (use.enclosing_macro and use.enclosing_macro.parameters) or ()
                listed = () if arguments == [()] else tuple(arguments)  # `F()` has none
                calls[use.name].append(_Found(listed, local_names))
    return calls


def _shape_from_parameter_names(old: _Words | None, new: _Words | None) -> CallShape | None:
    """Make a shape that picks the old arguments by the new parameters' names.

    Give None if either list of parameters is unknown, or if the new one has a name of its own.
    """
    if old is None or new is None or not set(new) <= set(old):
        return None
    return CallShape(old, new)


def _shape_from_calls(
    old: _Words | None, new: _Words | None, calls: list[_Edited], spellings: Mapping[_Words, str]
) -> CallShape | None:
    """Find the call shape that explains how most calls changed, or None.

    `old` and `new` are the macro's parameters, if known. A template is one new argument: literal
    words, and the numbers of the old arguments that stand in it.
    """
    unchanged = sum(call.old == call.new for call in calls)
    if 2 * unchanged > len(calls):
        # `F(x, x)` reads the same with its arguments swapped, so the parameters' names must tell.
        shape = _shape_from_parameter_names(old, new)
        return shape if shape and _is_reordering_of_all(shape, calls) else None
    is_variadic = REST in (old or ())
    # The number of arguments before any variadic ones.
    fixed = _commonest(len(call.old) for call in calls) if old is None else len(old) - is_variadic
    trimmed = list(_without_variadic_arguments(calls, fixed, is_variadic=is_variadic))
    if not trimmed:
        return None
    arity = _commonest(len(call.new) for call in trimmed)
    trimmed = [call for call in trimmed if len(call.new) == arity]
    templates = [_template_at(position, trimmed, old, new) for position in range(arity)]
    text = {word for template in templates for word in template if isinstance(word, str)}
    # New text that names a parameter of the macro around a call is that caller's own choice.
    is_callers_choice = any(text.intersection(call.local_names) for call in trimmed)
    keeps_each_position = templates == [(index,) for index in range(fixed)]
    # New text must be in every call, and in at least two if the number of arguments stays, or it
    # may be an edit made in passing. To drop or reorder arguments, a majority is enough.
    writes_text = text or () in templates  # `()` is a new, empty argument
    needed = max(len(calls), 1 + (arity == fixed)) if writes_text else len(calls) // 2 + 1
    explained = sum(_explains(templates, call) for call in trimmed)
    if is_callers_choice or keeps_each_position or explained < needed:
        return None
    names = _parameter_names(old, fixed, text)
    arguments = [_spaced_as_author_did(template, names, spellings) for template in templates]
    tail = [REST] if is_variadic else []
    return CallShape((*names, *tail), (*arguments, *tail))


def _commonest(numbers: Iterable[int]) -> int:
    ((number, _),) = Counter(numbers).most_common(1)
    return number


def _is_reordering_of_all(shape: CallShape, calls: Sequence[_Edited]) -> bool:
    """Whether a shape that only moves arguments gives each call's new ones from its old ones."""
    sources = [shape.parameters.index(name) for name in shape.arguments]
    return bool(sources) and all(
        len(call.old) == len(sources) and tuple(call.old[index] for index in sources) == call.new
        for call in calls
    )


def _without_variadic_arguments(
    calls: Sequence[_Edited], fixed: int, *, is_variadic: bool
) -> Iterator[_Edited]:
    """Yield the calls cut down to their `fixed` first arguments, if the rest did not change."""
    for before, after, local_names in calls:
        if any("__VA_ARGS__" in argument for argument in before[:fixed]):
            continue  # it hides which argument is which
        rest = before[fixed:]
        fits_parameters = len(before) >= fixed and (is_variadic or not rest)
        rest_start = len(after) - len(rest)
        if fits_parameters and rest_start >= 0 and after[rest_start:] == rest:
            yield _Edited(before[:fixed], after[:rest_start], local_names)


def _explains(templates: Sequence[_Template], call: _Edited) -> bool:
    """Whether filling the templates with a call's old arguments gives its new ones."""
    return tuple(_with_old_arguments(template, call.old) for template in templates) == call.new


def _template_at(
    position: int, calls: Sequence[_Edited], old: _Words | None, new: _Words | None
) -> _Template:
    """Choose how one new argument is made from the old ones, by what fits the most calls.

    The result mixes literal words with the positions of old arguments: `("f", "(", 0, ")")` wraps
    the first in `f`. In a tie, the parameter of the same name wins, then the same position, then
    the shortest.
    """
    votes = Counter(
        t for call in calls for t in _ways_to_make_argument(call.new[position], call.old)
    )
    name = new[position] if new and position < len(new) else None
    by_name = (old.index(name),) if old and name in old else None
    return max(votes, key=lambda t: (votes[t], t == by_name, t == (position,), -len(t)))


def _ways_to_make_argument(argument: _Words, olds: _Call) -> Iterator[_Template]:
    """Yield each old argument that this one holds, with what surrounds it, then the bare text.

    An old argument is written as its position: for the old `(x, y)`, `f(y)` gives
    `("f", "(", 1, ")")`.
    """
    for index, old in enumerate(olds):
        if old or not argument:  # an empty one would be found between any two words
            for start in range(len(argument) - len(old) + 1):
                if argument[start : start + len(old)] == old:
                    yield (*argument[:start], index, *argument[start + len(old) :])
    yield argument


def _with_old_arguments(template: _Template, olds: _Call) -> _Words:
    """Put the old call's arguments in the place of their numbers."""
    filled: list[str] = []
    for element in template:
        if isinstance(element, int):
            filled += olds[element]
        else:
            filled.append(element)
    return tuple(filled)


def _parameter_names(old: _Words | None, number: int, taken: set[str]) -> list[str]:
    """Name a call shape's first `number` parameters, as the macro's `old` ones if possible.

    If those are unknown, or one is `taken` by a word of the new call, use `arg1` and so on.
    """
    if old and taken.isdisjoint(old[:number]):
        return list(old[:number])
    free = (name for index in count(1) if (name := f"arg{index}") not in taken)
    return [next(free) for _ in range(number)]


def _spaced_as_author_did(
    template: _Template, names: Sequence[str], spellings: Mapping[_Words, str]
) -> str:
    """Write a call shape's argument as the author spaced it, or else with the fewest spaces."""
    words = tuple(names[element] if isinstance(element, int) else element for element in template)
    if words in spellings:
        return spellings[words]
    text = ""
    for word in words:
        # Two words would become one, or two signs would, as `+` and `+` do.
        would_join = f"a{text[-1:]}{word[0]}".isidentifier() or text[-1:] == word[0] in "+-&|"
        text += (" " if text and (would_join or text.endswith(",")) else "") + word
    return text
