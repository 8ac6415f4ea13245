"""Leaves a match where a list in braces cannot stand for it, as such a list is no expression."""

from refactor.rewrites.left import Left
from refactor.rewrites.replacements.sides import Side
from refactor.rewrites.replacements.sites import Site, Surrounded
from refactor.syntax.cpp.operands import (
    ASSIGNMENTS,
    Words,
    is_name,
    operator_after,
    operator_before,
)


def check_list_can_stand(old: Side, new: Side) -> None:
    """Raise Left if the text is a list such as `{1, 2}`, and the match is no initializer."""
    if any(map(_is_list, old.expanded_codes)) or not any(map(_is_list, new.expanded_codes)):
        return
    if any(_needs_expression(new.site, place) for place in new.site.surroundings):
        raise Left("the new text is a list in braces, which cannot stand here")


def _is_list(code: Words) -> bool:
    """Whether code is in braces that hold something, and no statement."""
    return len(code) > 2 and (code[0], code[-1]) == ("{", "}") and ";" not in code


def _needs_expression(site: Site, place: Surrounded) -> bool:
    """Whether a place is an operand, a statement, or in parentheses that are no call's."""
    *_, outer, previous = ("", "", *place.before)
    following = "".join(place.after[:1])
    if operator_after(place.after) or (previous == ":" and "?" in place.before):
        return True
    if previous == "(":
        return not (is_name(outer) or outer in (">", ">>", ")", "]"))
    if previous in ("", ";", "{", "}", "else") and following == ";":
        return True
    is_operand = previous == "?" or bool(operator_before(place.before, site.names))
    return is_operand and previous not in ASSIGNMENTS
