"""Finds the texts that would come apart where they stand, and so need parentheses."""

from collections.abc import Iterable, Iterator

from refactor.rewrites.left import Left
from refactor.rewrites.replacements.replacement import Part
from refactor.rewrites.replacements.sides import Side, dummy_name
from refactor.rewrites.replacements.sites import MATCH, Site, Surrounded, tagged
from refactor.syntax.cpp.brackets import matching_bracket, open_callees
from refactor.syntax.cpp.context import Position, Statement
from refactor.syntax.cpp.evaluation import evaluation_of
from refactor.syntax.cpp.neighbours import callees_around, nearest_callee, text_after, text_before
from refactor.syntax.cpp.operands import (
    Names,
    Words,
    as_expression,
    has_bare_parameter,
    has_outer_operator,
    is_name,
    is_one_operand,
    operator_after,
    sketch,
    words,
)
from refactor.syntax.cpp.snippets import is_declarator
from refactor.syntax.preprocessor.keywords import BUILT_IN_TYPES
from refactor.syntax.preprocessor.lexemes import Lexeme
from refactor.syntax.preprocessor.tokens import count_outer_commas, decode

# Any operator may stand beside a use of a macro, so the ends of its body get the tightest.
_ANY_BEFORE, _ANY_AFTER = ["!"], [".", "a"]

# No declared name follows one of these, which spares parsing the statement.
_BEFORE_A_CALL = ("=", ".", "->", "return", "<<", "+", "-", "/")
_BEFORE_CONDITIONS = ("if", "while", "switch", "constexpr")


def parts_that_come_apart(new: Side) -> Iterator[Part]:
    """Yield the parts of a text that need parentheses of their own."""
    for number, part in enumerate(new.parts):
        # In parentheses, a list of arguments would become a single one.
        if not part.is_list and _comes_apart(new, number, part):
            yield part


def _comes_apart(new: Side, number: int, part: Part) -> bool:
    """Whether what placeholder `number` holds needs parentheses in the text. May raise Left."""
    # The tokens of a part are tagged with its number.
    as_written = next(tagged(new.tokens, str(number)), None)
    if not as_written:
        return False
    before, code, after = as_written
    if _would_be_split(new, number, as_written):
        # Parentheses would hide the comma from the macro, but only an expression may have them.
        if part.is_type or not as_expression(sketch(code, new.site.names)):
            shown = _on_one_line(new, part)
            raise Left(f"the comma in `{shown}` would give a macro another argument")
        return True
    # `sizeof` takes a type only in parentheses.
    if before[-1:] == ["sizeof"] and _may_be_a_type(new.site, part, code):
        return True
    if part.is_type:  # `unsigned long(x)` is no cast
        is_allocated = before[-1:] == ["new"] and after[:1] == ["("]
        return (is_allocated or is_functional_cast(as_written)) and not is_one_name(code)
    if code[:1] == ["{"] and operator_after(after):
        raise Left(f"`{_on_one_line(new, part)}` is a list in braces, which can be no operand")
    return _repeats_preceding_sign(before, code) or _operand_comes_apart(
        new, number, part, as_written
    )


def _operand_comes_apart(new: Side, number: int, part: Part, as_written: Surrounded) -> bool:
    """Whether an operator beside a part binds to only some of it, once macros are expanded."""
    tag, names = str(number), _names_for(new, part)
    is_called_parameter = (
        as_written.after[:1] == ["("] and "".join(as_written.code) in names.parameters
    )
    if is_called_parameter:
        # Parentheses would stop a macro or a type that is passed, so only a caller's need counts.
        for tokens in new.site.at_callers(new.tokens):
            if not all(is_one_operand(*place, names) for place in tagged(tokens, tag)):
                return True
    places = (place for expansion in new.expansions for place in tagged(expansion.tokens, tag))
    # A part with nothing beside it is the whole text, which `whole_comes_apart` judges.
    return not all(is_one_operand(*place, names) for place in places if place.before or place.after)


def is_functional_cast(place: Surrounded) -> bool:
    """Whether a type stands in `T(a)`, which says the same as `(T)(a)`.

    That does not hold of `T()` or `T(a, b)`, nor of the function type in `function<T(int)>`.
    """
    closing = matching_bracket(place.after, index=0) if place.after[:1] == ["("] else None
    if closing is None:
        return False
    arguments, following = place.after[1:closing], place.after[closing + 1 : closing + 2]
    is_in_angles = place.before.count("<") > place.before.count(">")
    starts_argument = place.before[-1:] == ["<"] or (is_in_angles and place.before[-1:] == [","])
    is_template_argument = starts_argument and following in ([">"], [">>"], [","])
    return bool(arguments) and not count_outer_commas(arguments) and not is_template_argument


def _may_be_a_type(site: Site, part: Part, code: Words) -> bool:
    """Whether a part may be a type. A name may, unless it is declared as something else."""
    if part.is_type or not as_expression(sketch(code, site.names)) or code[0] in BUILT_IN_TYPES:
        return True
    if not is_one_name(code):
        return False
    declaration = site.project.declarations.visible(code[-1], site.source, site.start)
    return declaration is None or declaration.is_type


def _names_for(side: Side, part: Part) -> Names:
    """Give what is known of the names at the site, for judging whether a part needs parentheses.

    A parameter of the macro around the site may hold any expression. If the text uses the part as a
    type or a name, the parameters are left out, and so count as plain names.
    """
    name, names = dummy_name(part.name), side.site.names
    if not names.parameters:
        return names
    evaluations = (
        evaluation_of(" ".join(code), frozenset([name])) for code in side.codes_with_dummies
    )
    is_operand = all(name not in evaluation.not_operands for evaluation in evaluations)
    return names if is_operand else names._replace(parameters=())


def _would_be_split(new: Side, number: int, place: Surrounded) -> bool:
    """Whether a macro of the text would take a part for several arguments."""
    if not count_outer_commas(place.code):
        return False
    callee, project = next(open_callees(place.before), ""), new.site.project
    if project.bindings.is_macro(callee):
        # Its definition decides: the call has too many arguments, or spreads the part over some.
        return any(expansion.is_faulty or number in expansion.split for expansion in new.expansions)
    return project.may_be_macro(callee)  # with no definition to expand, assume the worst


def _repeats_preceding_sign(before: Words, code: Words) -> bool:
    """Whether code starts with the sign that stands before it.

    `-(-x)` reads better than `- -x`, and `[[` would start an attribute.
    """
    previous = "".join(before[-1:])
    return previous in ("+", "-", "&", "[") and "".join(code[:1]).startswith(previous)


def is_one_name(code: Words) -> bool:
    """Whether it is a name with at most qualifiers and template arguments."""
    outer = list(code)
    closings = [index for index, word in enumerate(outer) if word in (">", ">>")]
    if "<" in outer and closings:
        del outer[outer.index("<") : closings[-1] + 1]
    names = [word for word in outer if word != "::"]
    is_qualified_type = not {"const", "volatile"}.isdisjoint(names)  # as `const ::A` is
    is_joined = len(names) <= outer.count("::") + 1  # unlike `unsigned long`, which has no `::`
    return all(map(str.isidentifier, names)) and is_joined and not is_qualified_type


def _on_one_line(side: Side, part: Part) -> str:
    return " ".join(decode(side.text_of(part)).split())


def whole_comes_apart(old: Side, new: Side) -> bool:
    """Whether the whole text needs parentheses to stay one operand where the match stood.

    It also does if a new comma would split the argument of a macro around it. At either end of a
    macro's body the tightest operator is assumed, as any caller may have it there.
    """
    site = new.site
    as_written = words(new.tokens)
    if gives_another_argument(site, words(old.tokens), as_written) or would_declare(new):
        return True
    previous = text_before(site.source, site.start)
    if previous == "[" and as_written[0] == "[" and as_written[-1] != "]":
        return True  # a lambda, whose `[[` would start an attribute
    if previous in _BEFORE_CONDITIONS and all(map(_is_enclosed, old.expanded_codes)):
        return not all(map(_is_enclosed, new.expanded_codes))  # as in `if UNLIKELY(x)`
    codes = [code for code in new.expanded_codes if _may_come_apart(code, site.names)]
    if not codes:
        return False
    if _repeats_preceding_sign([decode(site.source.data[site.start - 1 : site.start])], as_written):
        return True
    old_sketches = {_binding_of(code, site.names) for code in old.expanded_codes}
    # A text whose operators bind as the match's did needs no parentheses that the match lacked.
    codes = [code for code in codes if {_binding_of(code, site.names)} != old_sketches]
    places = [_with_any_caller(site, place) for place in site.surroundings]
    # If definitions change what is beside the match, an unread combination may bring any operator.
    if site.has_unread_variants and len(places) > 1:
        return bool(codes)
    return not all(
        is_one_operand(place.before, code, place.after, site.names)
        for code in codes
        for place in places
    )


def _is_enclosed(code: Words) -> bool:
    """Whether one pair of parentheses encloses all of some code."""
    return code[-1:] == [")"] and matching_bracket(code, len(code) - 1) == 0


def _may_come_apart(code: Words, names: Names) -> bool:
    """Whether code has an operator or a macro's parameter outside all brackets, as `a + b` has."""
    # The empty lists say that no tokens stand before or after the code.
    return has_outer_operator(sketch(code, names)) or has_bare_parameter([], code, [], names)


def _binding_of(code: Words, names: Names) -> tuple[str, bool]:
    """Describe how code binds, so that two texts can be compared.

    Give its operators, with `a` for each operand, and whether a macro's parameter stands outside
    all brackets. A sketch has `(0)` for an operand in parentheses.
    """
    # The empty lists say that no tokens stand before or after the code.
    return sketch(code, names).replace("(0)", "a"), has_bare_parameter([], code, [], names)


def _with_any_caller(site: Site, place: Surrounded) -> Surrounded:
    """At either end of a macro's body, assume the tightest operator, as any caller may have it."""
    if not site.macro:
        return place
    return Surrounded(place.before or _ANY_BEFORE, place.code, place.after or _ANY_AFTER)


def gives_another_argument(site: Site, old: Words, new: Words) -> bool:
    """Whether a new comma would reach a macro around the match."""
    has_more = count_outer_commas(new) > count_outer_commas(old)
    return has_more and site.project.may_be_macro(nearest_callee(site.source, site.start))


def would_declare(new: Side) -> bool:
    """Whether the text, meant as a cast such as `T(a)`, would be read as a declaration here.

    `T(a);` declares a variable, and `S s(T(a));` a function.
    """
    site = new.site
    for code in new.expanded_codes:
        is_statement = code[-1:] == [";"]
        call = code[:-1] if is_statement else code
        if not (callee := name_called_by(call)):
            continue
        operand = call[len(callee) :]
        # `T(f(a))` is taken for a cast of a call's result, but `T(f())` declares a function.
        triples = zip(operand, operand[1:], operand[2:], strict=False)
        has_call = any(is_name(a) and b == "(" and c != ")" for a, b, c in triples)
        if has_call or not (is_statement or may_declare_here(site)):
            continue
        if not is_declarator(" ".join(operand)):
            continue
        name = (callee[: callee.index("<")] if "<" in callee else callee)[-1]
        starts_with_type_part = any(part.is_type and part.start == 0 for part in new.parts)
        if starts_with_type_part or name in BUILT_IN_TYPES or site.names.is_type(name):
            return True
    return False


def name_called_by(code: Words) -> Words:
    """Give the name of code that is one name and one pair of parentheses, or else nothing."""
    opening = matching_bracket(code, len(code) - 1) if code[-1:] == [")"] else None
    return code[:opening] if opening and is_one_name(code[:opening]) else []


def may_declare_here(site: Site) -> bool:
    """Whether the match stands where `T(a)` would declare: as a statement, or as a parameter."""
    source = site.source
    previous, following = text_before(source, site.start), text_after(source, site.end)
    if previous in ("(", ",") and following in (",", ")"):
        # In `S s(T(a))` the name before the parentheses is being declared, so they may hold
        # parameters.
        callee = next((callee for callee, _ in callees_around(source, site.start)), None)
        if not callee or text_before(source, callee.start) in _BEFORE_A_CALL:
            return False
        if site.project.bindings.is_macro(callee.text):  # which may make a statement of it
            return _may_declare_once_expanded(site)
        return Statement.around(source, callee.start, callee.end).position is Position.DECLARED
    if site.project.bindings.is_macro(previous):  # such as the head of a loop
        return _may_declare_once_expanded(site)
    return _may_be_declarator_between(previous, following)


def _may_declare_once_expanded(site: Site) -> bool:
    neighbours = (("".join(p.before[-1:]), "".join(p.after[:1])) for p in site.surroundings)
    return any(_may_be_declarator_between(*pair) for pair in neighbours)


def _may_be_declarator_between(previous: str, following: str) -> bool:
    """Whether a statement starts after one token, and a declarator may end before another."""
    if (previous, following) == ("(", ";"):
        return True  # the first statement in the head of a `for` or an `if`
    starts_statement = previous in ("", ";", "{", "}", ")", "]", ":", "else", "do")
    return starts_statement and following in ("", ";", "=", "[", ",")


def check_match_is_whole(old: Side, new: Side) -> None:
    """Raise Left if the match or a part of it is not one operand once macros are expanded.

    With `#define SUM(a, b) a + b`, `2 * SUM(x, y)` doubles only `x`. The new text would stay whole,
    and so change the result. A match in a macro's body is also checked at the macro's uses.
    """
    site = old.site
    has_macros = any(expansion.has_macros for expansion in old.expansions)
    # The parameters of a macro around the match count as plain names. What they really hold is
    # checked at that macro's uses, below.
    names = site.names._replace(parameters=())
    was, now = ({_binding_of(code, names) for code in side.expanded_codes} for side in (old, new))
    binds_alike = was == now
    is_loose_match = not binds_alike and any(
        _may_come_apart(code, site.names) for code in old.expanded_codes
    )
    if has_macros:
        for expansion in old.expansions:
            _check_parts_are_not_torn(old, expansion.tokens, names)
    # Only a macro can have torn the match apart. Reading `surroundings` sets `has_macros_around`.
    if is_loose_match and site.surroundings and (has_macros or site.has_macros_around):
        places = [p._replace(code=code) for p in site.surroundings for code in old.expanded_codes]
        _check_each_is_one_operand(places, names, "it")
    if site.macro and (is_loose_match or _has_unparenthesized_parts(old)):
        for tokens in site.at_callers(old.tokens):
            _check_parts_are_not_torn(old, tokens, names)
            if is_loose_match:
                _check_each_is_one_operand(
                    tagged(tokens, MATCH), names, "at a use of the macro, it"
                )


def _has_unparenthesized_parts(old: Side) -> bool:
    """Whether a part of the match stands among operators with no parentheses of its own.

    That happens once macros are expanded, as for `x` in `TWICE(x)` if that gives `2 * x`.
    """
    # Each token of a part is tagged with the part's number, which finds it again in an expansion.
    return not all(
        is_one_operand(*place, _names_for(old, part))
        for number, part in enumerate(old.parts)
        for expansion in old.expansions
        for place in tagged(expansion.tokens, str(number))
        if not part.is_list and not part.is_type
    )


def _check_parts_are_not_torn(old: Side, tokens: list[Lexeme], names: Names) -> None:
    """Raise Left if, in an expansion, an operator takes a piece of what a placeholder holds."""
    for number, part in enumerate(old.parts):
        # A list of arguments or a type is no operand, and a part that stands alone has no operator
        # beside it. The tokens of a part are tagged with its number.
        if not (part.is_list or part.is_type):
            places = (p for p in tagged(tokens, str(number)) if p.before or p.after)
            _check_each_is_one_operand(places, names, f"`{_on_one_line(old, part)}`")


def _check_each_is_one_operand(places: Iterable[Surrounded], names: Names, subject: str) -> None:
    """Raise Left where an operator beside some code takes a part of it, as in `2 * a + b`."""
    for before, code, after in places:
        is_whole_argument = before[-1:] in (["("], [","]) and after[:1] in ([","], [")"])
        # Even `x + a + b` is not `x + (a + b)`, if the types differ or are floating-point.
        if not is_whole_argument and not is_one_operand(before, code, after, names):
            shown = " ".join([*before[-2:], *code[:12], *after[:2]])
            cause = f"{subject} is not one operand once macros are expanded, as in `{shown}`"
            raise Left(f"{cause}, and the new text would be", "Give the macro its parentheses.")
