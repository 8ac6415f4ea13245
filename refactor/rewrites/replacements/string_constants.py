"""Leaves a string literal where the constant that replaces it has a type that does not serve.

A literal is an array, and passes for a pointer. A pointer has no length, and a class such as
`std::string` is neither: `printf("%s", kName)` still compiles, and prints garbage. So a class is
written only where the declarations around it show that it means the same.
"""

from itertools import takewhile

from refactor.model.conversions import words_of_class_definition
from refactor.model.declared_types import (
    CONSTRUCTOR,
    METHOD,
    DeclaredTypes,
    open_bracket,
)
from refactor.model.system_macros import platforms_defining_or_declaring
from refactor.rewrites.left import Left
from refactor.rewrites.replacements.literal_landings import Landing, landings_of
from refactor.rewrites.replacements.sides import Side
from refactor.syntax.cpp.brackets import matching_bracket
from refactor.syntax.cpp.operands import Words, is_name
from refactor.syntax.cpp.snippets import is_primitive_type

# The standard library's functions that work on the length of an array.
_TAKING_ARRAYS = {"size", "ssize", "data", "empty", "to_array"}
_TAKING_ARRAYS |= {"begin", "end", "cbegin", "cend", "rbegin", "rend", "crbegin", "crend"}
# Its classes and functions that take a `std::string` as they take a literal.
_TAKING_STRINGS = {"string", "string_view", "path", "regex", "stoi", "stol", "stoul", "stod"}
_TAKING_STRINGS |= {"runtime_error", "logic_error", "invalid_argument", "out_of_range"}
_GIVING_STRINGS = {"string", "to_string", "str", "substr"}
_ENDS_OF_VALUES = ([";"], [","], [")"], ["]"], ["}"])


def check_constant_serves_for_literal(old: Side, new: Side) -> None:
    """Raise Left if the match is a string literal, and the text a constant that cannot serve."""
    # In expanded code, every string literal is spelled `""`.
    if any(set(code) - {"(", ")"} != {'""'} for code in old.expanded_codes):
        return
    site = old.site
    types = DeclaredTypes(site.project, site.source, site.start)
    for code in filter(None, new.expanded_codes):
        is_call = code[-1] == ")" and is_name(code[0]) and not site.project.may_be_macro(code[0])
        # An outside function has no known result, but gives no array.
        for declared in types.of_operand(code) or ([[]] if is_call else []):
            if "[" not in declared:
                for landing in landings_of(site):
                    _check_type_serves(declared, landing)


def _check_type_serves(declared: Words, landing: Landing) -> None:
    """Raise Left if a value whose `declared` type is no array cannot stand for a literal."""
    advice = "Declare the constant as an array of `char`, or change this use by hand."
    if landing.before[-1:] == ["sizeof"] and landing.after[:1] != ["["]:
        raise Left("`sizeof` takes the literal here, and the new text is no array", advice)
    if "*" in declared and _needs_array(landing):
        raise Left("the literal's length is used here, and the new text is a pointer", advice)
    if declared[-1:] == ["*"] and landing.is_static_in_c:
        raise Left("C needs a constant for the literal here, and the new text is none", advice)
    if (class_name := _class_named_by(declared)) and not _takes_class(landing, class_name):
        raise Left(f"nothing shows that a {class_name} can stand for the literal here", advice)


def _class_named_by(declared: Words) -> str:
    """Name the class in the words of a type. Give "" for a pointer, a character or their like."""
    names = list(filter(is_name, takewhile(lambda word: word != "<", declared)))
    is_scalar = "*" in declared or any(map(is_primitive_type, declared))
    # Those of a platform are C's types, such as Windows' `LPCSTR`.
    return "" if is_scalar or platforms_defining_or_declaring(names[-1:]) else "".join(names[-1:])


def _needs_array(landing: Landing) -> bool:
    """Whether a string is the range of a `for`, or goes to a function that takes an array."""
    before, after, types = landing.before, landing.after, landing.types
    if after[:1] not in _ENDS_OF_VALUES:
        return False
    if before[-1:] == [":"] and "for" in before and "?" not in before:
        return True
    if received := types.of_receiver(before):
        return all("&" in each and ("[" in each or "auto" in each) for each in received)
    return before[-1:] == ["("] and not _TAKING_ARRAYS.isdisjoint(before[-2:-1])


def _takes_class(landing: Landing, class_name: str) -> bool:
    """Whether the code around a string shows that an object of a class means the same there."""
    previous, following = "".join(landing.before[-1:]), "".join(landing.after[:1])
    if "+" in (previous, following):
        return class_name == "string" and _has_string_beside(landing, "+")
    if sign := next((sign for sign in (previous, following) if sign in ("==", "!=")), ""):
        return _has_string_beside(landing, sign)
    if previous == "<<":
        return following != "[" and _stream_takes(landing, class_name)
    return landing.after[:1] in _ENDS_OF_VALUES and _is_received_as(landing, class_name)


def _stream_takes(landing: Landing, class_name: str) -> bool:
    """Whether the stream that starts a chain of `<<` can print a class, as the library's can."""
    statement = list(takewhile(lambda word: word not in ("{", "}"), reversed(landing.before)))
    stream = list(takewhile(lambda word: word != "<<", reversed(statement)))
    for declared in landing.types.of_operand(stream):
        name = _class_named_by(declared)
        body = words_of_class_definition(landing.types.project, name) if name else []
        if "<<" in body and {class_name, "template"}.isdisjoint(body):
            return False
    return True


def _is_received_as(landing: Landing, class_name: str) -> bool:
    """Whether all that could receive the literal takes an object of a class instead."""
    before, after, types = landing.before, landing.after, landing.types
    opening = open_bracket(before) if before[-1:] in (["("], ["{"], [","]) else None
    callee = "".join(before[:opening][-1:]) if opening else ""
    # A number takes no literal, so such an overload has no say. A `bool` does take one.
    received = [each for each in types.of_receiver(before) if not _is_number(each)]
    if not received and callee in (_TAKING_STRINGS if class_name == "string" else ("string",)):
        received = [["std", "::", callee, CONSTRUCTOR]]
    is_last = after[0] != ","
    return bool(received) and all(_takes(each, class_name, is_last=is_last) for each in received)


def _takes(declared: Words, class_name: str, *, is_last: bool) -> bool:
    """Whether a type, or a container of the standard library, takes an object of a class."""
    if not {"*", "&&", "char"}.isdisjoint(declared):
        return False
    is_one_string = _class_named_by(declared) in ("string", "string_view") and "[" not in declared
    # In `s.append(TEXT, 2)`, the number is a length for a pointer, and a position for a class.
    if not is_last and declared[-1] in (METHOD, CONSTRUCTOR):
        is_container = "<" in declared
        if is_one_string or (declared[-1] == METHOD and not is_container):
            return False
    if class_name == "string_view" and is_one_string and declared[-1] in (METHOD, CONSTRUCTOR):
        return True
    return class_name in declared or (class_name == "string" and "std" in declared)


def _is_number(declared: Words) -> bool:
    """Whether a type is arithmetic, and no `bool`, pointer, array or container."""
    return any(map(is_primitive_type, declared)) and {"*", "[", "<", "bool"}.isdisjoint(declared)


def _has_string_beside(landing: Landing, sign: str) -> bool:
    """Whether the other operand of a `+` or a comparison is a string, and no pointer or number."""
    before, after, types = landing.before, landing.after, landing.types
    if before[-1:] != [sign]:
        return _is_string(types, _first_operand(after[1:]))
    # A sum is a string if any operand to its left is one, so go back from `+` to `+`.
    while before[-1:] == [sign]:
        before = before[:-1]
        if _is_string(types, before):
            return True
        before = before[:-1]
    return False


def _first_operand(code: Words) -> Words:
    """Give the names, members and calls that some code starts with, such as `a.b(c)`."""
    end = 0
    while end < len(code) and (is_name(code[end]) or code[end] in ("::", ".", "->", "(")):
        end = (matching_bracket(code, end) or end) + 1 if code[end] == "(" else end + 1
    return code[:end]


def _is_string(types: DeclaredTypes, code: Words) -> bool:
    """Whether the operand that some code ends in is declared as a string, or a view of one."""
    if found := types.of_operand(code):
        return all(_class_named_by(declared) in ("string", "string_view") for declared in found)
    opening = matching_bracket(code, len(code) - 1) if code[-1:] == [")"] else None
    return bool(opening) and code[(opening or 0) - 1] in _GIVING_STRINGS
