"""Finds the arguments with which a macro makes a missing instantiation.

A macro cannot be run backwards. So start from a call that makes a sibling, and change one argument
at a time for as long as the expansion comes nearer.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

from refactor.model.templates.entries import MacroCall
from refactor.rewrites.kernels.instantiations.matcher import Sibling
from refactor.syntax.cpp.signatures import Words, tokens_of, words
from refactor.syntax.preprocessor.tokens import spell, split_list

UNSET = ("unset_",)


def spelled_call(call: MacroCall, separator: str = ", ") -> str:
    return f"{call.name}({separator.join(map(spell, call.arguments))})"


def nearest_call(
    start: MacroCall,
    match_of: Callable[[MacroCall], Sibling | None],
    wanted: Sequence[Words],
    others: Sequence[MacroCall],
) -> MacroCall | None:
    """Change one argument of `start` at a time, while its expansion gets nearer to the symbol.

    `wanted` has ways to spell the symbol's arguments, and `others` are the macro's calls. Give the
    nearest call, or None if `start` makes no sibling or an argument is still the filler `UNSET`.
    `match_of` expands a call, and gives its instantiation that is nearest to the symbol.
    """
    if not (match := match_of(start)):
        return None
    given = {word for argument in start.arguments for word in argument}
    added_by_macro = _words_made(match) - given
    call = start
    pieces = list(
        dict.fromkeys(
            p for spelling in wanted for p in _candidate_arguments(spelling, added_by_macro)
        )
    )
    while True:
        best = call, match
        for number, argument in enumerate(call.arguments):
            used = (other.arguments[number] for other in others if other.arguments[number:])
            # The macro may add a qualifier, so names with as many `::` as this one come first.
            alike = sorted(pieces, key=lambda piece: piece.count("::") != argument.count("::"))
            for value in dict.fromkeys(
                [*used, *alike, *_arguments_to_paste(argument, match, pieces)]
            ):
                arguments = (*call.arguments[:number], value, *call.arguments[number + 1 :])
                found = match_of(trial := call._replace(arguments=arguments))
                if found and found.nearness > best[1].nearness:
                    best = trial, found
        if best[0] == call:
            return None if UNSET in call.arguments else call
        call, match = best


def _words_made(match: Sibling) -> set[str]:
    """Give the words in an instantiation's template arguments and parameters."""
    parts = (*match.arguments.values(), *(match.entry.signature.parameters or ()))
    return {token.text for part in parts for token in part}


def _candidate_arguments(spelling: Words, added_by_macro: set[str]) -> Iterator[Words]:
    """Yield what a macro may have to be passed, for its expansion to have a spelling.

    That is the whole, or a piece of it: the macro may add a qualifier, a `*` or a template of its
    own. `ns::Box<int>*` gives `ns::Box<int>` and `int` too.
    """
    yield spelling
    opening = spelling.index("<") if "<" in spelling else len(spelling)
    qualifiers = (n for n in range(opening) if spelling[n] == "::")
    yield from (
        spelling[n + 1 :] for n in qualifiers if added_by_macro.issuperset(spelling[: n + 1])
    )
    if len(spelling) > 1 and spelling[-1] in ("*", "&", "const"):
        yield from _candidate_arguments(spelling[:-1], added_by_macro)
    group = split_list(tokens_of(spelling), opening)
    if group:
        for argument in filter(None, group[0]):
            yield from _candidate_arguments(words(argument), added_by_macro)


def _arguments_to_paste(
    argument: Words, match: Sibling, pieces: Iterable[Words]
) -> Iterator[Words]:
    """Yield the arguments that the macro's `##` would turn into the name that ends a piece.

    If a paste makes `GPUContext` of `GPU`, then `CPU` is what gives `CPUContext`. `match` is what
    the call instantiates with `argument`, and `pieces` are parts of the types that are wanted.
    """
    if len(argument) == 1:
        for word in sorted(_words_made(match)):
            before, found, after = word.partition(argument[0])
            if found and (before or after):
                for *_, name in pieces:
                    if name.startswith(before) and name.endswith(after) and name != before + after:
                        yield (name.removeprefix(before).removesuffix(after),)
