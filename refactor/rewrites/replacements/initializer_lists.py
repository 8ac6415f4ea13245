"""Leaves a match where a list in braces cannot stand for it, as such a list is no expression."""

from refactor.model.declared_types import DeclaredTypes
from refactor.rewrites.left import Left
from refactor.rewrites.replacements.parentheses import gives_another_argument
from refactor.rewrites.replacements.sides import Side
from refactor.rewrites.replacements.sites import Site, Surrounded
from refactor.syntax.cpp.neighbours import text_before
from refactor.syntax.cpp.operands import (
    ASSIGNMENTS,
    Words,
    is_name,
    operator_after,
    operator_before,
    words,
)


def check_list_can_stand(old: Side, new: Side) -> None:
    """Raise Left if the text is a list such as `{1, 2}`, and the match is no initializer."""
    site = new.site
    lists = list(filter(_is_list, new.expanded_codes))
    if not lists or any(map(_is_list, old.expanded_codes)):
        return
    # Parentheses would keep its commas from a macro, but no list may stand in them.
    is_split = gives_another_argument(site, words(old.tokens), words(new.tokens))
    is_block_too = all(len(code) == len("{}") for code in lists)
    is_misplaced = any(
        _needs_expression(site, place) or (_is_statement(place) and not is_block_too)
        for place in site.surroundings
    )
    if is_split or is_misplaced:
        raise Left("the new text is a list in braces, which cannot stand here")


def _is_list(code: Words) -> bool:
    """Whether code is in braces, and has no statement."""
    return code[:1] == ["{"] and code[-1] == "}" and ";" not in code


def _is_statement(place: Surrounded) -> bool:
    return "".join(place.before[-1:]) in ("", ";", "{", "}", "else") and place.after[:1] == [";"]


def _needs_expression(site: Site, place: Surrounded) -> bool:
    """Whether a place is an operand, a value for `auto` or `void`, or in parentheses of no call."""
    *_, outer, previous = ("", "", *place.before)
    if text_before(site.source, site.end) == ";":
        return False  # the match is a whole statement
    if operator_after(place.after) or (previous == ":" and "?" in place.before):
        return True
    if previous == "(":
        return not (is_name(outer) or outer in (">", ">>", ")", "]"))
    if previous == "return":
        results = DeclaredTypes(site.project, site.source, site.start).of_receiver(place.before)
        return any(result[-1] in ("void", "auto") for result in results if result)
    if previous in ASSIGNMENTS:
        return "auto" in place.before
    return previous == "?" or bool(operator_before(place.before, site.names))
