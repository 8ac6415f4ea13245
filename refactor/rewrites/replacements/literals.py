"""Places that take a string literal, and no constant with the same text."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from refactor.model.aggregates import declarators
from refactor.model.character_arrays import may_fill_character_array
from refactor.model.declared_types import open_bracket
from refactor.rewrites.left import Left
from refactor.rewrites.replacements.literal_landings import Landing, landings_of
from refactor.rewrites.replacements.sides import Side
from refactor.rewrites.replacements.sites import MATCH, Site, Surrounded, tagged
from refactor.syntax.cpp.blocks import head_before
from refactor.syntax.cpp.brackets import matching_bracket, open_callees
from refactor.syntax.cpp.operands import Words, is_name

# Before a `(`, `volatile` and `goto` are those of an `asm`.
_TAKING_LITERALS = {"asm", "__asm", "__asm__", "volatile", "__volatile__", "goto", "_Pragma"}
_ATTRIBUTES = {"__attribute__", "__declspec"}


def check_literal_can_go(old: Side, new: Side) -> None:
    """Raise Left if the match is a string literal that its place needs, and the text is none."""
    _check_literals_stay_joined(old, new)
    site = new.site
    _check_line_directive_gets_literal(new)
    # In expanded code, every string literal is spelled `""`.
    was_literal = all(set(code) == {'""'} for code in old.expanded_codes)
    # A macro whose definition is unknown may give one.
    may_be_literal = all(
        not code or code[0] == '""' or site.project.may_be_macro(code[0])
        for code in new.expanded_codes
    )
    if not was_literal or may_be_literal:
        return
    is_needed = any(_needs_literal(site, place) for place in _places_of(old))
    if is_needed or any(map(_may_fill_character_array, landings_of(site))):
        raise Left("only a string literal can stand here", "Write the literal out, or exempt it.")


def _check_line_directive_gets_literal(new: Side) -> None:
    """Raise Left if a `#line` would get a constant for its number or its file."""
    site = new.site
    if site.directive and site.directive.keyword == "line":
        names = (word for code in new.expanded_codes for word in code if is_name(word))
        if not all(map(site.project.may_be_macro, names)):
            raise Left("only a literal can stand in #line", "Write it out, or exempt it.")


def _places_of(old: Side) -> Iterator[Surrounded]:
    """Yield what surrounds a match. For one in a macro's body, do so at that macro's uses too."""
    yield from old.site.surroundings
    if old.site.macro:
        for tokens in old.site.at_callers(old.tokens):
            yield from tagged(tokens, MATCH)


def _needs_literal(site: Site, place: Surrounded) -> bool:
    """Whether a string is a message, an attribute's argument, assembly or follows `char a[] =`."""
    before = place.before
    if place.after[:1] not in ([], [";"], [","], [")"], ["}"], [":"], ["::"], ["{"]):
        return False  # it is an operand, as in `NAME[0]`
    if before[-1:] == ["extern"]:
        return True
    if callees := list(open_callees(before)):
        is_message = callees[0] in ("static_assert", "_Static_assert") and before[-1] == ","
        return is_message or callees[0] in _TAKING_LITERALS or _is_in_attribute(site, before)
    if before[-2:] == ["]", "="]:
        # Only an array of characters takes a string with no braces.
        statement = list(takewhile(lambda word: word not in (";", "{", "}"), reversed(before)))
        declared = declarators(statement[::-1])
        return bool(declared) and bool(declared[-1].dimensions) and not declared[-1].is_pointer
    return False


def _may_fill_character_array(landing: Landing) -> bool:
    """Whether a string may fill a `char` array, as in `T{NAME}` or a constructor's `text(NAME)`."""
    if landing.after[:1] not in ([","], [")"], ["}"]):
        return False
    if landing.before[-1:] == ["("]:
        received = landing.types.of_operand(landing.before[:-1])
        return any("char" in each and "*" not in each and each[-1] == "[" for each in received)
    return _is_item_of_list(landing.before) and may_fill_character_array(
        landing.types, landing.source, landing.start
    )


def _is_item_of_list(before: Words) -> bool:
    """Whether a value stands directly in braces, with or without a designator such as `.a =`."""
    opening = open_bracket(before)
    if opening is not None and before[opening] == "(":
        return False
    if before[-1:] == ["="]:
        item = list(takewhile(lambda word: word not in ("{", ","), reversed(before)))
        return item[-1] in (".", "[")
    return before[-1:] in (["{"], [","])


def _is_in_attribute(site: Site, before: Words) -> bool:
    """Whether a place is in `__attribute__(...)` or `[[...]]`, written out or made by a macro."""
    written = head_before(site.source, site.start)
    for head in (written, before):
        is_in_brackets = head.count("[") >= head.count("]") + 2 and ("[", "[") in pairwise(head)
        if is_in_brackets or not _ATTRIBUTES.isdisjoint(open_callees(head)):
            return True
    return False


def _check_literals_stay_joined(old: Side, new: Side) -> None:
    """Raise Left if a match that is joined to a string literal would become no literal."""
    site = new.site
    # In expanded code, every string literal is spelled `""`.
    if not all(code[:1] == ['""'] for code in old.expanded_codes):
        return
    joins_left = any(place.before[-1:] == ['""'] for place in site.surroundings)
    joins_right = any(place.after[:1] == ['""'] for place in site.surroundings)
    for code in filter(None, new.expanded_codes):
        # A macro whose definition is unknown may give a literal, as `PRId64` does. One that takes
        # arguments ends in a `)`.
        starts_as_literal = code[0] == '""' or site.project.may_be_macro(code[0])
        last = (
            code[(matching_bracket(code, len(code) - 1) or 0) - 1] if code[-1] == ")" else code[-1]
        )
        ends_as_literal = last == '""' or site.project.may_be_macro(last)
        if (joins_left and not starts_as_literal) or (joins_right and not ends_as_literal):
            raise Left("it is joined to a string literal here, and the new text is none")
