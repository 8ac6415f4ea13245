"""Where a macro's expansion lands in the code, once the macros around it are expanded too."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from refactor.model.expansions import Stretch, macro_lookup_at, outermost_call, variants
from refactor.model.project import Project
from refactor.rewrites.replacements.sites import Site
from refactor.syntax.cpp.outline import item_at
from refactor.syntax.preprocessor.expansion import Expander, ExpansionPastLimit, with_forms
from refactor.syntax.preprocessor.lexemes import MacroForm, on_one_line
from refactor.syntax.preprocessor.logic import is_impossible
from refactor.syntax.preprocessor.tokens import code_tokens, encode
from refactor.syntax.source import Source, as_cpp

_LANDING = "the_landing_"


class Use(NamedTuple):
    """A place in code that leads to a match: the match itself, or a call of the macro around it."""

    source: Source
    start: int
    end: int
    description: str  # for a message about the match


def uses_in_code(site: Site) -> Iterator[Use]:
    """Yield the match itself, or for one in a macro's body the places that expand that macro."""
    if not site.directive:
        yield Use(site.source, site.start, site.end, "this")
    for caller in site.callers:
        source = caller.source
        if not caller.directive_keyword and not is_impossible(source.condition_at(caller.start)):
            line = site.project.place(source.path, caller.start).line
            description = f"the use of {caller.name} at {source.path}:{line}"
            yield Use(source, caller.start, caller.end, description)


def landings(project: Project, use: Use, macro: str) -> Iterator[tuple[Source, int]]:
    """Yield each place where a use puts the expansion of `macro`, as a text and an offset in it.

    The text is the declaration around the use, with the macro call there expanded. A call that
    drops or quotes the macro gives no place.
    """
    source = use.source
    call = outermost_call(project, source, use.start, use.end)
    if call.start == use.start and call.lexemes[0].text == macro:
        yield source, use.start  # no other macro takes part
        return
    first, last = item_at(source, call.start), item_at(source, call.end - 1)
    before = source.data[first.start : call.start] if first else b""
    after = source.data[call.end : last.end] if last else b""
    for expansion in _expansions_with_landings_marked(project, call, macro):
        text = as_cpp(b" ".join([before, expansion, after]))
        tokens = code_tokens(text.data, len(before), len(text.data) - len(after))
        yield from ((text, token.start) for token in tokens if token.text == _LANDING)


def _expansions_with_landings_marked(project: Project, call: Stretch, macro: str) -> set[bytes]:
    """Expand a call under each choice of definitions, with `_LANDING` as what `macro` gives."""
    marker = {macro: MacroForm.written(macro, _LANDING)}
    expansions = set()
    for variant in variants():
        others = macro_lookup_at(project, call.source, call.start, variant)
        with suppress(ExpansionPastLimit):
            tokens = Expander(with_forms(others, marker)).expand(call.lexemes)
            expansions.add(encode(on_one_line(tokens)))
    return expansions
