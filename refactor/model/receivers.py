"""The declared type of what receives a value: a variable, a parameter or a function's result."""

from collections.abc import Iterator
from itertools import islice, takewhile

from refactor.model.project import Project
from refactor.syntax.cpp.blocks import LONGEST_HEAD, Scope, blocks_around
from refactor.syntax.cpp.brackets import outside_brackets
from refactor.syntax.cpp.neighbours import callees_around, text_after, tokens_after, tokens_before
from refactor.syntax.cpp.operands import Words, is_name
from refactor.syntax.cpp.scopes import Declaration, type_words, whole_head_before
from refactor.syntax.cpp.signatures import read_signature, without_default, words
from refactor.syntax.source import Source


def receiving_types(project: Project, source: Source, offset: int, before: Words) -> list[Words]:
    """List the types that the project declares for what receives a value at a place.

    `before` has the words from the start of the statement, or from the callee of the innermost
    call, up to the value. Each overload of a function gives a type. An outside function gives
    none, but for a method or an index of a standard container, which gives the container's type.
    """
    *_, name, sign = ("", "", *before)
    if sign == "return":
        return list(_result_type(source, offset))
    if sign in ("=", "+=", "{"):
        return list(_variable_types(project, source, offset, name))
    if sign == "[":
        return list(_container_type(project, source, offset, name))
    if sign not in ("(", ",") or (opening := _open_parenthesis(before)) is None:
        return []
    callee, earlier = before[opening - 1], before[opening + 1 :]
    position = sum(earlier[index] == "," for index in outside_brackets(earlier))
    owner = _object_of_call(source, offset, callee)
    parameters = list(_parameter_types(project, callee, position))
    parameters += _container_type(project, source, offset, owner)
    # With no such function, it is an initializer, as in `T name(value)`.
    return parameters or list(_variable_types(project, source, offset, callee))


def _open_parenthesis(before: Words) -> int | None:
    """Find the last `(` that nothing closes, unless a `[` or `{` is open inside it."""
    depth = 0
    for index in reversed(range(1, len(before))):
        depth += (before[index] in (")", "]", "}")) - (before[index] in ("(", "[", "{"))
        if depth < 0:
            return index if before[index] == "(" else None
    return None


def _object_of_call(source: Source, offset: int, method: str) -> str:
    """Name the `a` of `a.method(...)` around a place, or give ""."""
    for callee, _ in callees_around(source, offset):
        earlier = (token.text for token in tokens_before(source, callee.start))
        if callee.text == method and next(earlier, "") == ".":
            return next(earlier, "")
    return ""


def _container_type(project: Project, source: Source, offset: int, name: str) -> Iterator[Words]:
    """Yield a variable's type with its template arguments, if it is the standard library's."""
    found = project.declarations.visible(name, source, offset) if is_name(name) else None
    if found and "std" in type_words(found):
        yield whole_head_before(found.source, found.start)


def _result_type(source: Source, offset: int) -> Iterator[Words]:
    """Yield the result type of the function around a place, unless the place is in a lambda."""
    bodies = list(
        takewhile(lambda block: block.scope is Scope.LOCAL, blocks_around(source, offset))
    )
    may_be_in_lambda = any("]" in block.head for block in bodies)
    if bodies and not may_be_in_lambda and "(" in (head := bodies[-1].head):
        yield head[head.index("->") :] if "->" in head else head[: head.index("(") - 1]


def _variable_types(project: Project, source: Source, offset: int, name: str) -> Iterator[Words]:
    """Yield the type of the variable that a place sees, or else of each member of that name."""
    if is_name(name):
        visible = project.declarations.visible(name, source, offset)
        members = (d for d in project.declarations.of(name) if d.scope is Scope.CLASS)
        for found in [visible] if visible else members:
            if not found.is_type:
                yield variable_type(found, name)


def variable_type(declaration: Declaration, name: str) -> Words:
    """Give the words of a variable's type, with a `[` at their end if it is an array."""
    is_array = text_after(declaration.source, declaration.start + len(name)) == "["
    return [*type_words(declaration), "["] if is_array else type_words(declaration)


def _parameter_types(project: Project, function: str, position: int) -> Iterator[Words]:
    """Yield the words of one parameter, for each declaration of a function that has as many."""
    for found in project.declarations.of(function) if is_name(function) else []:
        if found.scope is Scope.LOCAL or found.is_type:
            continue
        tokens = list(islice(tokens_after(found.source, found.start), LONGEST_HEAD))
        signature = read_signature(tokens)
        parameters = (signature and signature.parameters) or []
        if position < len(parameters):
            yield words(without_default(parameters[position]))
        elif parameters and "..." in words(parameters[-1]):
            yield words(parameters[-1])
