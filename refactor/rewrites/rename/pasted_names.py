"""The names that public headers declare through `##`, and that change with a renamed stem."""

from collections.abc import Iterator

from refactor.model.expansions import Stretch, outermost_call, readings, uses_through_other_macros
from refactor.model.occurrences import Occurrence
from refactor.model.public_headers import may_be_public
from refactor.rewrites.rename.occurrences import Disposition, Occurrences
from refactor.syntax.cpp.blocks import Scope, blocks_around
from refactor.syntax.cpp.neighbours import callees_around


def find_pasted_names(found: Occurrences) -> Iterator[tuple[Occurrence, Occurrence]]:
    """Yield each name that a public header declares by pasting a renamed word, with that word.

    `#define ITEM(x) LIB_##x,` in an enum offers LIB_TCP, which the header never spells. LIB_ is its
    stem. Each name comes once, placed at the call that makes it.
    """
    seen: set[str] = set()
    for stem in found.having(Disposition.RENAMED):
        if not stem.is_code or not may_be_public(found.project, stem.path):
            continue
        for call in _declaring_calls(found, stem):
            for name in _names_made_by(found, call):
                if stem.name in name and name not in seen:
                    seen.add(name)
                    yield Occurrence(*call, name), stem


def _declaring_calls(found: Occurrences, stem: Occurrence) -> Iterator[Stretch]:
    """Yield the macro calls that may declare a name by pasting the word `stem`, such as `LIB_`.

    Only those in public headers and outside functions count. If the word stands in a macro's body,
    they are the calls in code that lead to that macro.
    """
    project = found.project
    if found.defining(stem.name):
        return  # a macro is expanded, and what is pasted is then its value
    callees = (callee.text for callee, _ in callees_around(stem.source, stem.start))
    if not stem.is_pasted and not any(map(project.bindings.may_paste_or_quote, callees)):
        return
    macro = stem.enclosing_macro
    uses = uses_through_other_macros(project, [macro.name.text]) if macro else [stem]
    for use in uses:
        if use.directive_keyword or not may_be_public(project, use.path):
            continue
        if all(block.scope is not Scope.LOCAL for block in blocks_around(use.source, use.start)):
            yield outermost_call(project, use.source, use.start, use.end)


def _names_made_by(found: Occurrences, call: Stretch) -> Iterator[str]:
    """Yield what a call pastes together and leaves in the code, if the rule gives it a new name."""
    for expander, output in readings(found.project, call):
        pasted = {paste.result.text for paste in expander.pastes}
        for token in output:
            if token.text in pasted and found.renamer(token.text) != token.text:
                yield token.text
