"""Matches whose placeholders do not hold what they seem to: one argument each, and no directive."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from refactor.model.expansions import OTHER_ARGUMENT, expansions_of, made_up_expansions
from refactor.model.project import Project, per_project
from refactor.model.quotations import quotation_of_body, quotations_at
from refactor.rewrites.left import Left
from refactor.rewrites.pattern.code_patterns import CodePattern, Element
from refactor.rewrites.replacements.replacement import Part, Replacement
from refactor.rewrites.replacements.sides import Side
from refactor.rewrites.replacements.sites import MATCH, Site, tagged
from refactor.syntax.cpp.neighbours import possible_callees
from refactor.syntax.cpp.signatures import split_parameters, tokens_of
from refactor.syntax.preprocessor.tokens import Kind, decode, words_of
from refactor.syntax.source import Source

_STRAY_COMMAS = {("(", ","), ("{", ","), ("<", ","), (",", ","), (",", ")"), (",", ">")}


def check_arguments(project: Project, pattern: CodePattern, match: Replacement) -> None:
    """Raise Left unless each placeholder of a match holds what the new text takes it for."""
    source, data = match.source, match.source.data
    if b"#" in data[match.start : match.end]:
        _check_no_directive_is_lost(pattern, match)
    _check_is_not_pasted(project, match)
    _check_no_string_changes(project, pattern, match)
    if source.directive_at(match.start):
        _check_empty_lists(project, pattern, match)
    # To a new name alone it does not matter how many arguments there are.
    if not pattern.call or pattern.changes_only_callee:
        return
    for part in match.held:
        if not part.is_list and _may_be_several(project, source, part):
            raise Left(f"`{decode(data[part.start : part.end])}` may be several arguments")


def _check_no_directive_is_lost(pattern: CodePattern, match: Replacement) -> None:
    """Raise Left if the text would lose or repeat a directive, or part `##` from its comma."""
    source = match.source
    if source.directive_at(match.start):  # in a macro's body, as with `f(a, ##__VA_ARGS__)`
        is_pasted = any(source.data.startswith(b"##", part.start) for part in match.held)
        if is_pasted and _lists_with_commas(pattern.elements) != _lists_with_commas(
            pattern.text_elements
        ):
            raise Left("its ## needs the comma before it")
        return
    # A directive survives only inside a part that the new text has exactly once.
    uses = Counter(part.name for part in match.filled.parts)
    kept = [range(part.start, part.end) for part in match.held if uses[part.name] == 1]
    inside = (d.start for d in source.directives if match.start < d.start < match.end)
    if not all(any(start in span for span in kept) for start in inside):
        raise Left("a directive stands inside it")


def _check_is_not_pasted(project: Project, match: Replacement) -> None:
    """Raise Left if a macro around a match joins it to another token with `##`."""
    source, start, end = match.source, match.start, match.end
    callees = possible_callees(source, start)
    may_be_pasted = any(_pastes_an_argument(project, name) for name in callees)
    if may_be_pasted and Site(project, source, start, end).is_pasted:
        raise Left("a macro around it pastes it to another token")


def _check_no_string_changes(project: Project, pattern: CodePattern, match: Replacement) -> None:
    """Raise Left if `#` makes a string of a match, and that string is more than a message."""
    source = match.source
    for quotation in quotations_at(project, source, match.start):
        # What is only quoted is a string, and no code. A lone name may also be a key for a lookup.
        if not quotation.is_also_code or pattern.is_name:
            raise Left(f"{quotation.macro} makes a string of it, which would change")
    directive = source.directive_at(match.start)
    macro = source.macro_of(directive) if directive else None
    if macro and (of_body := quotation_of_body(project, macro.name.text)):
        raise Left(f"{of_body.macro} makes a string of {macro.name.text}, which would change")


@per_project
def _pastes_an_argument(project: Project, name: str) -> bool:
    """Whether a macro joins an argument to another token with `##`.

    Each definition is expanded once with dummy arguments, since to expand each call takes long.
    """
    bindings = project.bindings
    if not (bindings.is_macro(name) and bindings.may_paste_or_quote(name)):
        return False
    return any(
        token.kind is not Kind.STRING
        and OTHER_ARGUMENT in token.text
        and token.text != OTHER_ARGUMENT
        for definition in bindings.definitions(name)
        for tokens in made_up_expansions(project, definition, arguments={}, known={})
        for token in tokens
    )


def _check_empty_lists(project: Project, pattern: CodePattern, match: Replacement) -> None:
    """Raise Left if the new text would have a stray comma where a variadic macro gets no arguments.

    The comma beside a `$$$LIST` is dropped only if the match itself is empty there. One that holds
    `__VA_ARGS__` is not, so the uses of the macro around the match are expanded and checked.
    """
    site = Site(project, match.source, match.start, match.end)
    has_new_commas = _lists_with_commas(pattern.elements) != _lists_with_commas(
        pattern.text_elements
    )
    if not (has_new_commas and site.macro and site.macro.is_variadic):
        return
    # The new text's tokens carry the tag MATCH, by which they are found in each expansion.
    for tokens in site.at_callers(Side(site, match.filled, defined_as={}).tokens):
        for place in tagged(tokens, MATCH):
            if not _STRAY_COMMAS.isdisjoint(pairwise(place.code)):
                raise Left(f"a use of {site.macro.name.text} passes no argument for the list")


def _lists_with_commas(elements: Sequence[Element]) -> set[tuple[str, bool, bool]]:
    """Describe each `$$$` placeholder: its name, and whether a comma goes before or after it."""
    return {(e.text, bool(e.lead), bool(e.trail)) for e in elements if e.is_list}


def _may_be_several(project: Project, source: Source, part: Part) -> bool:
    """Whether an argument is `__VA_ARGS__`, or a macro that expands to a list."""
    text = decode(source.data[part.start : part.end])
    written = words_of(text)
    directive = source.directive_at(part.start)
    macro = source.macro_of(directive) if directive else None
    if macro and macro.is_variadic and written[-1] == (macro.parameters or ())[-1]:
        return True
    if not project.bindings.is_macro(written[0]):
        return False
    counts = (
        len(split_parameters(tokens_of(tuple(words_of(code)))))
        for code in (text, *expansions_of(project, source, part.start, text))
    )
    as_written, *as_expanded = counts
    return any(count > as_written for count in as_expanded)
