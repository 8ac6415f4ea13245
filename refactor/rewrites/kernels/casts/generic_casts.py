"""Sends the operand of `static_cast<Out>(in)` through a functor's selector.

Both types are template parameters, so the cast serves pairs that nobody here knows. The selector
hands those back as they are, and the cast stays, so that only the rule's own pairs can change.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node

from refactor.codes import FindingCode
from refactor.model.project import Project
from refactor.model.translation_unit import TranslationUnit
from refactor.plan import Attention, Edit, Finding, Severity
from refactor.rewrites.kernels.casts.functors import Functor
from refactor.rewrites.kernels.casts.operands import type_of
from refactor.rewrites.shared.includer import Includer
from refactor.syntax.cpp.declarations import class_head
from refactor.syntax.cpp.outline import Item, outline
from refactor.syntax.cpp.tree import (
    Tree,
    ancestors,
    descendants,
    named_children,
    text_of,
    type_parameters,
    words_in,
)
from refactor.syntax.preprocessor.logic import implies
from refactor.syntax.preprocessor.tokens import decode, encode, words_of


class Selector(NamedTuple):
    """The template that calls a functor for some pairs, and leaves other values as they are."""

    end: int  # in the functor's file
    is_new: bool
    is_available: bool


class GenericCast(NamedTuple):
    """A `static_cast` from one template parameter to another."""

    item: Item
    start: int
    opening: int  # of the operand's parentheses
    end: int
    source_type: str
    target_type: str
    heads: list[list[str]]  # the words before the bodies of the functions around it
    is_macro_argument: bool


def route_casts(
    includer: Includer, selectors: Mapping[Functor, Selector], own_functors: Collection[Item]
) -> Iterator[tuple[Finding, Functor | None]]:
    """Yield a change or a warning for each generic cast in a file, with the functor that it uses.

    `static_cast<Out>(x)` becomes `static_cast<Out>(Selective...<In, Out>()(x))`, by the first of
    `selectors` that can serve. A warning has no functor. `own_functors` are this file's functors,
    whose casts stay.
    """
    functors = list(selectors)
    unit, source = includer.unit, includer.unit.source
    project = unit.project
    functor_names = {functor.name for functor in functors}
    if functors:
        for item in outline(source):
            head = class_head(item.tokens)
            if "static_cast" not in item.words or "template" not in item.words:
                continue
            if item in own_functors or (head and head.name[-1] in functor_names):
                continue  # a functor must not call itself
            for cast in generic_casts(project, Tree.in_file(source.data, item), item):
                if source.is_exempt(cast.start):
                    continue
                obstacles = [
                    _why_not_through_functor(cast, functor, selectors[functor], includer)
                    for functor in functors
                ]
                if all(obstacles):
                    message = f"left this generic cast: {obstacles[0]}"
                    advice = "Send it through a cast functor by hand, or exempt it."
                    yield (
                        project.warning(
                            FindingCode.NOT_SPECIALIZED, source.path, cast.start, message, advice
                        ),
                        None,
                    )
                    continue
                functor = functors[obstacles.index("")]
                includer.add(functor.source.path, item.start)
                call = encode(f"({_selector_object_text(cast, functor)}(")
                change = Finding(
                    Severity.CHANGE,
                    f"cast {cast.source_type} to {cast.target_type} through {functor.name}",
                    project.place(source.path, cast.start, cast.end),
                    edits=(
                        Edit(source.path, cast.opening, cast.opening + 1, call),
                        Edit(source.path, cast.end - 1, cast.end, b"))"),
                    ),
                    attention=Attention.REWRITTEN,
                    code=FindingCode.CAST_SPECIALIZED,
                )
                yield change, functor


def generic_casts(project: Project, tree: Tree, item: Item) -> Iterator[GenericCast]:
    """Yield each `static_cast<Out>(in)` in a function template where both types are parameters.

    One is skipped if a lambda reads its operand without capturing it: a functor takes the operand
    by reference, which would need the capture.
    """
    for node in descendants(tree.root):
        callee = node.child_by_field_name("function") if node.type == "call_expression" else None
        if not callee or text_of(callee.child_by_field_name("name")) != "static_cast":
            continue
        target = text_of(callee.child_by_field_name("arguments"))[1:-1].strip()  # without `<>`
        operands = named_children(node.child_by_field_name("arguments"))
        around = list(ancestors(node))
        parameters = _type_parameters_among(around)
        if target not in parameters or len(operands) != 1:
            continue
        declared = type_of(operands[0])
        if not declared or declared.indirections or declared.name not in parameters - {target}:
            continue
        if any(_would_need_capture(outer, operands[0]) for outer in around):
            continue
        # The lambdas and function templates around the cast, whose annotations say where it runs.
        bodies = [o for o in around if o.type == "lambda_expression" or _is_function_template(o)]
        yield GenericCast(
            item,
            start=tree.base + callee.start_byte,
            opening=tree.base + node.children[-1].start_byte,
            end=tree.base + node.end_byte,
            source_type=declared.name,
            target_type=target,
            heads=[_words_before_body(tree, body) for body in bodies],
            is_macro_argument=any(_is_macro_call(project, outer) for outer in around),
        )


def _is_function_template(node: Node) -> bool:
    parent_type = node.parent.type if node.parent else ""
    return node.type == "function_definition" and parent_type == "template_declaration"


def _type_parameters_among(nodes: Sequence[Node]) -> set[str | None]:
    """Name the type parameters of the templates among some nodes, if one of those is a function."""
    if not any(map(_is_function_template, nodes)):
        return set()
    templates = (node for node in nodes if node.type == "template_declaration")
    return {name for template in templates for name in type_parameters(template)}


def _would_need_capture(node: Node, operand: Node) -> bool:
    """Whether `node` is a lambda that reads the variable `operand` without capturing it.

    It may do so with a constant, but could not pass that to a functor by reference.
    """
    if node.type != "lambda_expression" or operand.type != "identifier":
        return False
    captures = words_in(node.child_by_field_name("captures"))
    before = (node.text or b"")[: operand.start_byte - node.start_byte]
    # The text before the operand has the captures, the parameters and the lambda's own variables.
    has_default = captures[1] in ("=", "&") and captures[2] in (",", "]")
    return not has_default and text_of(operand) not in words_of(decode(before))


def _words_before_body(tree: Tree, function: Node) -> list[str]:
    """Give the words of a function or a lambda up to its body.

    Start right after `template <...>`, so as to include the annotations that the tree lacks.
    """
    before = function.prev_sibling if function.type == "function_definition" else None
    body = function.child_by_field_name("body") or function
    return words_of(
        tree.between(before.end_byte if before else function.start_byte, body.start_byte)
    )


def _is_macro_call(project: Project, node: Node) -> bool:
    name = text_of(node.child_by_field_name("function")) if node.type == "call_expression" else ""
    return bool(name) and project.may_be_macro(name)


def _selector_object_text(cast: GenericCast, functor: Functor) -> str:
    """Spell the selector object that a cast's operand is passed to, as `SelectiveTo<In, Out>()`."""
    namespace = functor.item.namespace
    is_inside = cast.item.namespace[: len(namespace)] == namespace
    pairs = pairwise(cast.item.words)
    name = functor.selector_name
    # With no `<` after it, the name is something else here, which may hide the selector.
    is_hidden = any(word == name and following != "<" for word, following in pairs)
    name = name if is_inside and not is_hidden else "::" + "::".join((*namespace, name))
    name += f"<{', '.join(functor.in_order(cast.source_type, cast.target_type))}>"
    # A bare comma would split a macro's argument, and `(T())(x)` would read as a cast.
    return f"({name}{{}})" if cast.is_macro_argument else f"{name}()"


def _why_not_through_functor(
    cast: GenericCast, functor: Functor, selector: Selector, includer: Includer
) -> str:
    """Say why this cast cannot go through the functor, or give an empty string if it can."""
    unit, path = includer.unit, functor.source.path
    if functor.source == unit.source and selector.end > cast.start:
        return f"{functor.name} is declared further down"
    if not selector.is_available:
        return f"{path}, which needs a change for it, cannot be edited"
    if not unit.surely_sees(path, cast.item.start) and not includer.can_add(path):
        return f"{functor.name} cannot be included here"
    if not implies(unit.source.condition_at(cast.start), functor.condition):
        return f"{functor.name} is not defined in every build that has this line"
    if not functor.takes_any_value:
        return f"{functor.name} takes a reference that is not const"
    if any("constexpr" in head or "consteval" in head for head in cast.heads):
        return f"the specializations of {functor.name} are not constexpr"
    # The innermost annotated function decides. With no annotation, code runs on the host.
    marked = [
        sides for head in cast.heads if (sides := execution_spaces_of(head, unit, cast.start))
    ]
    needed = marked[0] if marked else {"host"}
    offered = execution_spaces_of(
        words_of(functor.head), TranslationUnit(unit.project, path), functor.item.start
    ) or {"host"}
    if missing := needed - offered:
        return f"{functor.name} cannot be called from {min(missing)} code"
    return ""


def execution_spaces_of(
    words: Sequence[str], unit: TranslationUnit, offset: int, depth: int = 4
) -> set[str]:
    """Give "host", "device", both or neither, by the annotations among a function's `words`.

    Macros are followed through at most `depth` definitions, and otherwise judged by their names.
    """
    sides = set()
    for word in words:
        is_keyword = word.startswith("__")  # a header may define it away for the host compiler
        if not is_keyword and not unit.project.may_be_macro(word):
            continue
        definitions = unit.definitions(word, offset) if depth and not is_keyword else []
        body = [token.text for found in definitions for token in found.macro.body]
        sides |= (
            execution_spaces_of(body, unit, offset, depth - 1) if body else _sides_named_in(word)
        )
    return sides


def _sides_named_in(word: str) -> set[str]:
    """Guess from a macro's name, such as `HOSTDEVICE`, whether it marks host or device code."""
    patterns = {"host": "host", "device": "device|__global__"}
    return {side for side, pattern in patterns.items() if re.search(pattern, word, re.I)}
