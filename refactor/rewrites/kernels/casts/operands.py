"""Tells an expression's type from the declarations around it, where they show it."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from refactor.syntax.cpp.tree import (
    ancestors,
    declarators,
    function_declarator,
    named_children,
    text_of,
    words_in,
)

_MOST_STEPS = 16
_DECLARATIONS = (
    *("declaration", "field_declaration", "for_range_loop"),
    *("parameter_declaration", "optional_parameter_declaration"),
)


class Declared(NamedTuple):
    """An expression's type, as a declaration spells it."""

    name: str  # of the type, without qualifiers
    indirections: int  # pointers and array dimensions


def type_of(node: Node | None, steps: int = _MOST_STEPS) -> Declared | None:
    """Give the declared type of a variable, or of `*p`, `p[i]` or `p + n`. `steps` ends cycles."""
    if not node or not steps:
        return None
    operator = text_of(node.child_by_field_name("operator"))
    if node.type == "identifier":
        return _declared_type(node, steps - 1)
    if node.type == "parenthesized_expression":
        return type_of(named_children(node)[-1], steps - 1)
    if node.type == "subscript_expression" or (node.type, operator) == ("pointer_expression", "*"):
        pointer = type_of(node.child_by_field_name("argument"), steps - 1)
        is_pointer = pointer and pointer.indirections
        return Declared(pointer.name, pointer.indirections - 1) if pointer and is_pointer else None
    if node.type == "update_expression" or (node.type, operator) == ("binary_expression", "+"):
        pointer = type_of(named_children(node)[0], steps - 1)
        return pointer if pointer and pointer.indirections else None
    return None


def _declared_type(name: Node, steps: int) -> Declared | None:
    """Find a variable's type in the nearest scope. `steps` limits how far `auto` is followed.

    Give None if something unreadable may declare it.
    """
    wanted = text_of(name)
    for scope in ancestors(name):
        for candidate in reversed(list(_visible_in(scope, name))):
            for chain in _declarator_chains(candidate):
                if text_of(chain[-1]) == wanted:
                    return _type_declared_by(candidate, chain, steps)
            if _may_declare(candidate, wanted):
                return None
    return None


def _visible_in(scope: Node, use: Node) -> Iterator[Node]:
    """Yield what may declare a name for `use` in one enclosing node, in order."""
    if scope.type in ("function_definition", "lambda_expression", "catch_clause"):
        function = function_declarator(scope) or scope.child_by_field_name("declarator") or scope
        yield from filter(None, [scope.child_by_field_name("captures")])
        yield from named_children(function.child_by_field_name("parameters"))
    elif scope.type == "for_range_loop":
        yield scope  # the loop's own node declares its variable
    # A class's members are visible throughout it, even those below the use.
    elif scope.type == "field_declaration_list":
        yield from (
            member for member in named_children(scope) if member.type == "field_declaration"
        )
    else:
        for earlier in named_children(scope):
            # A `condition_clause` may hold a declaration, as in `if (auto x = f())`.
            if earlier.end_byte <= use.start_byte:
                yield from (
                    named_children(earlier) if earlier.type == "condition_clause" else [earlier]
                )


def _declarator_chains(declaration: Node) -> Iterator[list[Node]]:
    """Yield each declarator of a declaration with those nested in it, which end in the name."""
    if declaration.type in _DECLARATIONS:
        for outermost in declaration.children_by_field_name("declarator"):
            yield [outermost, *declarators(outermost)]


def _may_declare(node: Node, name: str) -> bool:
    """Whether a node may declare `name` in a form whose type cannot be read.

    Such forms are `auto [a, name]`, the capture `[name = x]`, a macro's first argument, and a
    declaration inside a directive, a label or code that does not parse.
    """
    if node.type in _DECLARATIONS:
        bindings = (chain[-1] for chain in _declarator_chains(node))
        return any(name in words_in(binding) for binding in bindings)
    words = words_in(node) if name in text_of(node) else []
    if node.type == "lambda_capture_specifier":
        return (name, "=") in itertools.pairwise(words)
    is_call = node.type == "expression_statement" and words[1:2] == ["("]
    is_unclear = node.type.startswith(("preproc_", "ERROR", "init_statement", "case_", "labeled_"))
    # `MACRO(name, ...)` may declare `name`, if the call does not parse as an expression.
    declares_first = is_call and words[2:3] == [name] and node.has_error
    return declares_first or (is_unclear and name in words and _has_declaration_of(words, name))


def _has_declaration_of(words: list[str], name: str) -> bool:
    """Whether a name follows a word, `*`, `&`, `>` or `[`, as it would if it were declared."""
    # These declare `x`: `T x`, `T* x`, `T& x`, `A<T> x` and `auto [x, y]`.
    return any(
        word == name
        and (before in ("*", "&", ">", "[") or before.isidentifier())
        and before != "return"
        for before, word in itertools.pairwise(words)
    )


def _type_declared_by(declaration: Node, chain: list[Node], steps: int) -> Declared | None:
    """Give a variable's type and number of `*` and `[]`, from its nested declarators in `chain`.

    Give None for a function, and for a variable that cannot safely be passed by reference. `steps`
    limits how many `auto` initializers are followed.
    """
    kinds = [node.type for node in chain]
    qualifiers = [
        text_of(node) for node in named_children(declaration) if node.type == "type_qualifier"
    ]
    # No reference can be bound to these, or none without needing their storage.
    is_bit_field = any(node.type == "bitfield_clause" for node in named_children(declaration))
    is_static_member = declaration.type == "field_declaration" and "static" in words_in(declaration)
    if (
        "function_declarator" in kinds
        or {"volatile", "constexpr"} & set(qualifiers)
        or is_bit_field
        or is_static_member
    ):
        return None
    name = text_of(declaration.child_by_field_name("type"))
    if name == "auto":
        value = chain[0].child_by_field_name("value")
        return type_of(value, steps) if declaration.type == "declaration" else None
    return Declared(name, kinds.count("pointer_declarator") + kinds.count("array_declarator"))
