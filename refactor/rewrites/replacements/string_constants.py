"""Leaves a string literal where the constant that replaces it has a type that does not serve.

A literal is an array, and passes for a pointer. A pointer has no length, and a class such as
`std::string` is neither: `printf("%s", kName)` still compiles, and prints garbage.
"""

from collections.abc import Iterator
from itertools import islice, takewhile

from refactor.model.project import Project
from refactor.model.receivers import receiving_types, variable_type
from refactor.model.system_macros import platforms_defining_or_declaring
from refactor.rewrites.left import Left
from refactor.rewrites.replacements.sides import Side
from refactor.rewrites.replacements.sites import MATCH, Site, Surrounded, tagged
from refactor.syntax.cpp.neighbours import tokens_after
from refactor.syntax.cpp.operands import Words, is_name
from refactor.syntax.cpp.scopes import Declaration, type_words
from refactor.syntax.cpp.snippets import is_primitive_type
from refactor.syntax.preprocessor.tokens import Kind

# The standard library's functions that work on the length of an array.
_TAKING_ARRAYS = {"size", "ssize", "data", "empty", "to_array"}
_TAKING_ARRAYS |= {"begin", "end", "cbegin", "cend", "rbegin", "rend", "crbegin", "crend"}
_BEFORE_SUMS = ("=", "+=", "<<", "==", "!=", ",", "?", ":", "return")


def check_constant_serves_for_literal(old: Side, new: Side) -> None:
    """Raise Left if the match is a string literal, and the text a constant that cannot serve."""
    # In expanded code, every string literal is spelled `""`.
    if any(set(code) != {'""'} for code in old.expanded_codes):
        return
    site, project = old.site, old.site.project
    for code in filter(None, new.expanded_codes):
        is_call = code[-1] == ")" and is_name(code[0]) and not project.may_be_macro(code[0])
        if is_call and any(map(_is_operand_of_sizeof, site.surroundings)):
            raise Left("`sizeof` takes the literal here, and a call gives no array")
        name = code[-1]
        constant = is_name(name) and project.declarations.visible(name, site.source, site.start)
        if constant:
            _check_type_serves(old, name, _type_of(project, constant, name))


def _check_type_serves(old: Side, name: str, declared: Words) -> None:
    """Raise Left if a constant of the `declared` type cannot stand wherever the literal lands."""
    if "[" in declared or "&" in declared:  # a reference may be one to an array
        return
    class_name = _class_named_by(declared)
    for site, place in _landings(old):
        if _is_operand_of_sizeof(place):
            raise Left(f"`sizeof` takes the literal here, and {name} is no array")
        advice = f"Declare it as an array, `{name}[]`, or change this use by hand."
        if "*" in declared and _needs_array(site, place):
            raise Left(f"the literal's length is used here, and {name} is a pointer", advice)
        if class_name and not _takes_class(site, place, class_name):
            raise Left(f"nothing shows that a {class_name} can stand for the literal here", advice)


def _landings(old: Side) -> Iterator[tuple[Site, Surrounded]]:
    """Yield what surrounds a match, or for one in a macro's body each use of that macro."""
    if not old.site.callers:
        yield from ((old.site, place) for place in old.site.surroundings)
    for caller, tokens in old.site.at_each_caller(old.tokens):
        yield from ((caller, place) for place in tagged(tokens, MATCH))


def _type_of(project: Project, constant: Declaration, name: str) -> Words:
    """Give the words of a constant's type, past an alias of the project's and past `auto`."""
    declared = variable_type(constant, name)
    if "auto" in declared and "&" not in declared:
        # The tokens are the name, the `=`, and the first two of the value.
        *_, first, second = islice(tokens_after(constant.source, constant.start), 4)
        if first.kind is not Kind.STRING:
            return ["auto"]
        return {"s": ["string"], "sv": ["string_view"]}.get(second.text, ["char", "*"])
    if not (names := list(filter(is_name, declared))):
        return declared
    aliases = (found for found in project.declarations.of(names[-1]) if found.is_type)
    return [*declared, *next(map(type_words, aliases), [])]


def _class_named_by(declared: Words) -> str:
    """Name the class in the words of a type. Give "" for a pointer, a character or their like."""
    names = list(filter(is_name, declared))
    is_scalar = "*" in declared or any(map(is_primitive_type, declared))
    # Those of a platform are C's types, such as Windows' `LPCSTR`.
    return "" if is_scalar or platforms_defining_or_declaring(names[-1:]) else "".join(names[-1:])


def _is_operand_of_sizeof(place: Surrounded) -> bool:
    """Whether `sizeof` takes all of some code, and not just an element of it."""
    before = [word for word in place.before if word != "("]
    after = [word for word in place.after if word != ")"]
    return before[-1:] == ["sizeof"] and after[:1] != ["["]


def _needs_array(site: Site, place: Surrounded) -> bool:
    """Whether a string is the range of a `for`, or goes to a function that takes an array."""
    if not _is_whole_value(place):
        return False
    if place.before[-1] == ":" and "for" in place.before and "?" not in place.before:
        return True
    types = receiving_types(site.project, site.source, site.start, place.before)
    if types:
        return all("&" in declared and "[" in declared for declared in types)
    return place.before[-1] == "(" and not _TAKING_ARRAYS.isdisjoint(place.before[-2:-1])


def _takes_class(site: Site, place: Surrounded, class_name: str) -> bool:
    """Whether the code around a string shows that an object of a class means the same there."""
    previous, following = "".join(place.before[-1:]), "".join(place.after[:1])
    if following == "[":
        return True
    if "+" in (previous, following):
        return class_name == "string" and _is_joined_to_string(site, place)
    if not {"<<", "==", "!="}.isdisjoint((previous, following)):
        return True
    if not _is_whole_value(place):
        return False
    if place.before[-2:] in (["string", "("], ["string", "{"], [class_name, "("]):
        return True
    # A `std::string` converts to a view of it, but not the other way round.
    accepted = {class_name, "string_view"} if class_name == "string" else {class_name}
    types = receiving_types(site.project, site.source, site.start, place.before)
    return any("*" not in declared and accepted.intersection(declared) for declared in types)


def _is_joined_to_string(site: Site, place: Surrounded) -> bool:
    """Whether a `+` beside a literal joins two strings, and moves no pointer."""
    if place.before[-1:] == ["+"]:
        # The sum may start further left, but it is a string if any operand there is one.
        operands = list(takewhile(lambda word: word not in _BEFORE_SUMS, reversed(place.before)))
    else:
        operands = list(takewhile(lambda word: word not in ("+", "(", ")", ";"), place.after[1:]))
    declarations = site.project.declarations
    for name in filter(is_name, operands):
        is_library_string = name in ("string", "to_string", "str")
        if is_library_string or declarations.is_of_class_type(name, site.source, site.start):
            return True
    return False


def _is_whole_value(place: Surrounded) -> bool:
    """Whether no operator follows some code, which something precedes."""
    return bool(place.before) and "".join(place.after[:1]) in (";", ",", ")", "]", "}")
