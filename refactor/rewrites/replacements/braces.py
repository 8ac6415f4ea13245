"""Keeps new statements where the old one stood: under its `if`, and before its `else`."""

from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from refactor.rewrites.left import Left
from refactor.rewrites.replacements.sides import Side
from refactor.rewrites.replacements.sites import MATCH, Site, Surrounded, tagged
from refactor.syntax.cpp.blocks import Scope, blocks_around
from refactor.syntax.cpp.branches import directive_before
from refactor.syntax.cpp.neighbours import (
    callees_around,
    nearest_callee,
    text_after,
    text_before,
    tokens_before,
)
from refactor.syntax.cpp.operands import Words, is_name, operator_before
from refactor.syntax.cpp.snippets import Construct, construct_of, declared_in, needs_no_semicolon

_BOUNDARIES = ("", ";", "{", "}")
_HEAD_ENDS = (")", "]", ":", "else", "do")
_ONE_STATEMENT = "Wrap the text in do { } while (0), or add braces here."


class Wrapping(Enum):
    """What goes around a text that is statements, or nothing."""

    NONE = auto()
    BRACES = auto()
    BRACES_WITH_SEMICOLON = auto()  # they take in the `;` that follows the match
    DO_WHILE = auto()  # where the `;` comes with each use of a macro
    SEMICOLON = auto()  # where the match had its own, or was the last statement after a label


def concerns_statements(old: Side, new: Side) -> bool:
    """Whether the match or its text may expand to a statement, and not only to a part of one."""
    constructs = {shape.construct for side in (old, new) for shape in _shapes_of(side)}
    return bool(constructs - {Construct.PHRASE, Construct.EMPTY})


class _Shape(NamedTuple):
    """What one expansion of a match, or of its new text, is to the code around it."""

    construct: Construct
    is_complete: bool  # it needs no `;` after it


def _shapes_of(side: Side) -> set[_Shape]:
    return {_shape_of(code, side.site) for code in side.expanded_codes}


def _shape_of(code: Words, site: Site) -> _Shape:
    # `{}` is a block where a statement stands, and elsewhere an empty list.
    if list(code) == ["{", "}"] and all(_is_whole_statement(site, p) for p in site.surroundings):
        return _Shape(Construct.STATEMENT, is_complete=True)
    return _Shape(construct_of(code), needs_no_semicolon(code))


def _is_whole_statement(site: Site, place: Surrounded) -> bool:
    """Whether a place is all of a statement, with its `;` or without."""
    if text_before(site.source, site.end) == ";":
        return True
    # In `T a{};` the name is being declared.
    follows_name = any(map(is_name, place.before[-1:]))
    return _starts_statement(site, place) and place.after[:1] in ([], [";"]) and not follows_name


def wrapping_for(old: Side, new: Side) -> Wrapping:
    """Decide what must go around new statements for an `if` or `else` to control the same code.

    May raise Left.
    """
    was, now = _shapes_of(old), _shapes_of(new)
    if _is_init_statement(new.site):
        return _wrapping_in_head(new)
    # In `{ a(); };` the `;` is a statement too, and parts an `if` from its `else`.
    has_spare = any(
        code[-1:] == [";"] and needs_no_semicolon(code[:-1]) for code in new.expanded_codes
    )
    if (was == now and not has_spare) or _is_declaration(old) or _is_outside_functions(new):
        return Wrapping.NONE
    lost = {shape.construct for shape in was} - {shape.construct for shape in now}
    _check_if_controls_all_of_match(new.site, old, lost)
    if not all(shape.is_complete for shape in was):
        return _wrapping_before_semicolon(new, was, now)
    gained = {shape.construct for shape in now - was}
    has_semicolon = all(shape.is_complete for shape in now)
    return _for_whole_statement(new.site, gained, has_semicolon=has_semicolon, has_spare=has_spare)


def _is_init_statement(site: Site) -> bool:
    """Whether the match is the `f();` of `if (f(); a)`, or its like in a `for` or a `switch`."""
    source = site.source
    is_first = text_before(source, site.start) == "(" and text_before(source, site.end) == ";"
    return is_first and nearest_callee(source, site.start) in ("if", "constexpr", "for", "switch")


def _wrapping_in_head(new: Side) -> Wrapping:
    """Choose the wrapping of an init-statement, which must be one expression or declaration."""
    for code in new.expanded_codes:
        without_end = code[:-1] if code[-1:] == [";"] else code
        is_simple = construct_of(without_end) in (Construct.PHRASE, Construct.EMPTY)
        if not is_simple or code[:1] == ["{"]:
            raise Left("it stands in a statement's head, where the new text cannot")
    is_ended = all(code[-1:] == [";"] for code in new.expanded_codes)
    return Wrapping.NONE if is_ended else Wrapping.SEMICOLON


def _wrapping_before_semicolon(new: Side, was: set[_Shape], now: set[_Shape]) -> Wrapping:
    """Choose the wrapping where the match needs a `;` after it, which is not part of it.

    `was` and `now` are the shapes of the match and of its new text. May raise Left.
    """
    site, gained = new.site, {shape.construct for shape in now - was}
    if gained <= {Construct.PHRASE, Construct.EMPTY}:
        return Wrapping.NONE
    if any(shape.construct is Construct.PHRASE for shape in was):
        _check_is_no_operand(site, new)
    ends_statement = any(shape.is_complete for shape in now)  # so the `;` would be one more
    # `semicolons=1` steps over that `;`, to see whether an `else` or a `while` comes next.
    if not any(
        _needs_braces(site, place, gained, ends_statement, semicolons=1)
        for place in site.surroundings
    ):
        return Wrapping.NONE
    following = text_after(site.source, site.end)
    if following == ";":
        return Wrapping.BRACES_WITH_SEMICOLON
    if following in ("", ",", ")"):  # the end of a macro's body, or of its argument
        return Wrapping.DO_WHILE
    raise Left("it is a body without braces, and the new text is not one statement", _ONE_STATEMENT)


def _for_whole_statement(
    site: Site, constructs: set[Construct], *, has_semicolon: bool, has_spare: bool
) -> Wrapping:
    """Decide what must go around the text for a match that was a whole statement, `;` included.

    `constructs` are what the text is and the match was not. `has_semicolon` says that the text
    needs no further `;`, and `has_spare` that it has one too many, as in `{ a(); };`.
    """
    places = site.surroundings
    # A deleted statement leaves `{}` as the body of an `if` or a loop, and `;` after a last label.
    if Construct.EMPTY in constructs:
        # If a `;` follows, that is body enough.
        if any(_is_body(site, place) and place.after[:1] != [";"] for place in places):
            return Wrapping.BRACES
        is_last_label = any(p.before[-1:] == [":"] and p.after[:1] == ["}"] for p in places)
        return Wrapping.SEMICOLON if is_last_label else Wrapping.NONE
    # A second `;` after the match, as in `f();;`, can end a text that has none of its own.
    is_followed = not has_semicolon and text_after(site.source, site.end) == ";"
    if not any(_needs_braces(site, place, constructs, has_spare, semicolons=0) for place in places):
        return Wrapping.NONE if has_semicolon or is_followed else Wrapping.SEMICOLON
    return Wrapping.BRACES_WITH_SEMICOLON if is_followed else Wrapping.BRACES


def _needs_braces(
    site: Site, place: Surrounded, constructs: set[Construct], ends_statement: bool, semicolons: int
) -> bool:
    """Whether the text needs braces to stay one body, or to keep an `else` with its own `if`.

    `ends_statement` says that the text would have a `;` too many, which would part an `if` from
    its `else`, or a `do` from its `while`. `semicolons` is 1 if the statement's `;` follows the
    match, and 0 if the match includes it.
    """
    if Construct.SEVERAL in constructs and _is_body(site, place):
        return True
    rest = place.after[semicolons:]
    is_unknown = bool(site.macro) and not rest  # whatever follows a use of the macro
    may_end_a_do = rest[:1] == ["while"] and "do" in place.before
    if ends_statement and (place.before[-1:] == ["do"] or may_end_a_do):
        return True
    return (Construct.OPEN_IF in constructs or ends_statement) and (
        rest[:1] == ["else"] or is_unknown
    )


def _is_body(site: Site, place: Surrounded) -> bool:
    """Whether only one statement may stand here, as after `if (a)` or `#pragma omp`.

    A macro before it may be the head of a loop, and the start of a macro's body may follow
    anything.
    """
    before = _without_labels(place.before)
    if not before:
        return bool(site.macro)
    return before[-1] not in _BOUNDARIES or (not site.directive and _follows_openmp(site))


def _follows_openmp(site: Site) -> bool:
    """Whether an OpenMP or OpenACC pragma is among the directives right above the match."""
    source = site.source
    if not directive_before(source, site.start):
        return False
    previous = next(tokens_before(source, site.start), None)
    above = (
        d for d in source.directives if (previous.end if previous else 0) <= d.start < site.start
    )
    return any(source.data[d.rest : d.end].lstrip().startswith((b"omp ", b"acc ")) for d in above)


def _without_labels(before: Words) -> Words:
    """Drop the labels, such as `case 1:`, from the end of the tokens before a place."""
    while before and before[-1] == ":":
        starts = [n for n, word in enumerate(before) if word == "case"]
        is_case = bool(starts) and ":" not in before[starts[-1] : -1]
        # Any other label is two tokens, such as `default` and `:`.
        before = before[: starts[-1] if is_case else -2]
    return before


def _is_declaration(old: Side) -> bool:
    """Whether the match is statements that start with a declaration.

    Such a match gets no braces: they would hide the name from the code that follows, and a
    declaration is seldom the body of an `if`.
    """
    return any(
        construct_of(code) is not Construct.PHRASE
        and code[-1:] == [";"]
        and _starts_declaration(code)
        for code in old.codes_with_dummies
    )


def _is_outside_functions(new: Side) -> bool:
    """Whether the text is declarations of a class or a namespace, which cannot stand in braces."""
    pairs = (pair for code in new.expanded_codes for pair in pairwise(code))
    if not {("=", "delete"), ("=", "default")}.isdisjoint(pairs):
        return True
    # A match in a macro's body is outside functions if all the uses of that macro are.
    blocks = (next(blocks_around(use.source, use.start), None) for use in new.site.callers)
    scopes = {block.scope if block else Scope.NAMESPACE for block in blocks}
    return bool(scopes) and Scope.LOCAL not in scopes


def _starts_declaration(code: Words) -> bool:
    """Whether the first statement of some code declares a variable."""
    first = code[: code.index(";")]
    # What a block or the head of a `for` declares is out of scope after it.
    return "{" not in first and first[:1] != ["for"] and bool(declared_in(" ".join(first)))


def _check_if_controls_all_of_match(site: Site, old: Side, lost: set[Construct]) -> None:
    """Raise Left if an `if` controls only part of the match, but would control all of the text.

    `lost` is what the match was and the text is not: several statements, or an `if` that takes the
    `else` after it.
    """
    if not lost & {Construct.SEVERAL, Construct.OPEN_IF}:
        return
    # At the start of a macro's body, what stands before the macro's uses decides.
    places = [place for place in site.surroundings if place.before or not site.macro]
    if len(places) < len(site.surroundings):
        places += (
            found for tokens in site.at_callers(old.tokens) for found in tagged(tokens, MATCH)
        )
    for place in places:
        previous = _without_labels(place.before)[-1:]
        is_split = (
            Construct.SEVERAL in lost
            and previous in ([")"], ["else"])
            and _has_control_keyword_before(place)
        )
        precedes_else = place.after[:1] == ["else"] or place.after[:2] == [";", "else"]
        takes_else = Construct.OPEN_IF in lost and precedes_else
        if is_split or takes_else:
            cause = "the old code is not one statement here, and the new text would be"
            raise Left(cause, "Add the braces that were meant.")


def _has_control_keyword_before(place: Surrounded) -> bool:
    return not {"if", "else", "for", "while"}.isdisjoint(place.before)


def _check_is_no_operand(site: Site, new: Side) -> None:
    """Raise Left unless a statement can start at the match, also where its macro is used."""
    places = list(site.surroundings)
    # At either end of a macro's body, what stands around the macro's uses decides.
    if site.macro and any(not place.before or not place.after for place in places):
        places += (
            found for tokens in site.at_callers(new.tokens) for found in tagged(tokens, MATCH)
        )
    callees = [callee.text for callee, _ in callees_around(site.source, site.start)]
    # The `;` in `for (a; b; c)` end no statements. After a `{` there, it is in a lambda's body.
    is_in_head = callees[:1] == ["for"] and not any("{" in place.before for place in places)
    block = next(blocks_around(site.source, site.start), None)
    is_element = block is not None and block.is_initializer and not site.directive and not callees
    if is_in_head or is_element or not all(_starts_statement(site, place) for place in places):
        raise Left("it is an operand here, and the new text is a statement")


def _starts_statement(site: Site, place: Surrounded) -> bool:
    """Whether the tokens on both sides of a place let a statement stand there."""
    previous, following = "".join(place.before[-1:]), "".join(place.after[:1])
    if operator_before(place.before, site.names) or (previous == ":" and "?" in place.before):
        return False
    # A name before it may be a macro that is the head of a loop.
    is_after_statement = previous in (*_BOUNDARIES, *_HEAD_ENDS) or is_name(previous)
    # A word after it is taken to start the next statement, or to be an `else`.
    return is_after_statement and (following in ("", ";", "}") or following.isidentifier())
