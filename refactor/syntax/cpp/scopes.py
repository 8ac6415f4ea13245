"""The declarations of a name in one file, each with the scope that sees it."""

import re
from collections.abc import Callable
from itertools import islice, takewhile
from typing import NamedTuple

from refactor.syntax.cpp.blocks import (
    CLASS_KEYS,
    LONGEST_HEAD,
    Block,
    Scope,
    blocks_around,
    head_before,
    is_in_initializer,
    without_template_arguments,
)
from refactor.syntax.cpp.brackets import matching_bracket
from refactor.syntax.cpp.context import Position, Statement
from refactor.syntax.cpp.neighbours import (
    parentheses_at,
    text_after,
    text_before,
    tokens_after,
    tokens_before,
)
from refactor.syntax.cpp.operands import is_name
from refactor.syntax.preprocessor.keywords import BUILT_IN_TYPES, KEYWORDS
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.regions import Context
from refactor.syntax.source import Source, per_source

_BEFORE_TYPE_NAMES = (*CLASS_KEYS, "enum", "using", "typename")
_BEFORE_OPERANDS = ("return", "else", "case", "throw", "sizeof", "new", "delete", "goto", "do")
_AFTER_DECLARED = frozenset([*"=;,([]{}):>", "final", "..."])


class Declaration(NamedTuple):
    """A place that brings a name in."""

    source: Source
    start: int
    scope: Scope
    owner: str  # the namespace or the class
    is_type: bool
    reach: range  # where its own file sees it without a qualifier


def type_words(declaration: Declaration) -> list[str]:
    """Give the words of the type in a declaration, without its template arguments."""
    source, start = declaration.source, declaration.start
    before = without_template_arguments(whole_head_before(source, start))
    while before[:2] == ["[", "["] and (closing := matching_bracket(before, index=0)):
        before = before[closing + 1 :]  # an attribute
    if before[-1:] == ["using"]:
        # `using NAME = TYPE;`, of which the first two tokens read here are the name and the `=`.
        after = (token.text for token in tokens_after(source, start))
        return without_template_arguments([*takewhile(lambda word: word != ";", after)][2:])
    is_parameter = before.count("(") > before.count(")")
    if is_parameter:
        return [*takewhile(lambda word: word not in ("(", ","), reversed(before))][::-1]
    if before[-1:] == ["}"]:  # `struct A {...} a`
        return before[:-2]
    # In `int a = 1, b` the type of `b` is all before the first name that is declared.
    first = list(takewhile(lambda word: word not in ("=", ",", "(", "[", "{"), before))
    return first if first == before else first[:-1]


def whole_head_before(source: Source, offset: int) -> list[str]:
    """List the tokens of a declaration so far, past the braces that are part of it.

    What those hold is left out: `int a{0}, b` gives `int a { } ,` before the `b`.
    """
    head = head_before(source, offset)
    part, end = head, offset
    while len(head) < LONGEST_HEAD:
        brace = next(islice(tokens_before(source, end), len(part), None), None)
        block = next(blocks_around(source, brace.start), None) if brace else None
        if not block or not brace or brace.text != "}":
            break
        # After a class's body come its variables, and after an initializer a comma.
        if block.scope not in (Scope.CLASS, Scope.ENUM) and part[:1] != [","]:
            break
        part, end = block.head, block.start
        head = [*part, "{", "}", *head]
    return head


@per_source
def _cached_declarations(_: Source) -> dict[str, list[Declaration]]:
    """Give a file's cache of the declarations of each name."""
    return {}


def declarations_of(source: Source, name: str) -> list[Declaration]:
    """List the places where a file declares a name, in any scope."""
    known = _cached_declarations(source)
    if name not in known:
        # The name as a whole word. It comes first in the pattern, which makes the search fast.
        pattern = rb"%s(?<!\w%s)\b" % ((re.escape(encode(name)),) * 2)
        found = (_declaration_at(source, *m.span()) for m in re.finditer(pattern, source.data))
        known[name] = list(filter(None, found))
    return known[name]


def _declaration_at(source: Source, start: int, end: int) -> Declaration | None:
    """If a name is declared here, say in which scope, and over which offsets it is visible."""
    is_code = source.region_at(start).context is Context.CODE
    if not is_code or not _is_declared_at(source, start, end):
        return None
    block = next(blocks_around(source, start), None)
    if source.directive_at(start) and not block:
        return None  # only a use of the macro has a scope
    before = whole_head_before(source, start)
    is_parameter = _is_parameter(source, start, end, before, block)
    if "typedef" in before:
        is_type = not is_parameter
    else:
        is_type = text_before(source, start) in _BEFORE_TYPE_NAMES
    is_of_template = before[:1] == ["template"] and before.count("<") > before.count(">")
    if is_parameter or is_of_template:
        reach = range(start, _end_of_parameters_scope(source, end))
        return Declaration(source, start, Scope.LOCAL, owner="", is_type=is_type, reach=reach)
    # An enumerator belongs to the scope around its enum.
    if block and block.scope is Scope.ENUM:
        if not {*CLASS_KEYS}.isdisjoint(block.head):
            return None  # an enumerator of an `enum class` always needs its qualifier
        block = block.parent
    if not block:
        reach = range(len(source.data))
        return Declaration(source, start, Scope.NAMESPACE, owner="", is_type=is_type, reach=reach)
    # A member is visible in all of its class, and any other name from its declaration on.
    reach = range(block.start if block.scope is Scope.CLASS else start, block.end)
    return Declaration(source, start, block.scope, owner=block.name, is_type=is_type, reach=reach)


def _is_parameter(
    source: Source, start: int, end: int, before: list[str], block: Block | None
) -> bool:
    """Whether a declared name stands in a list of parameters, inside the innermost `block`.

    `before` has the words of its declaration so far.
    """
    groups = list(parentheses_at(source, start).around(start))
    # The parentheses of `(*name)` are no such list.
    if before[-2:] == ["(", "*"] or is_parenthesized_declarator(source, start, end):
        del groups[:1]
    in_block = [group for group in groups if not block or group.start > block.start]
    if "typedef" in before:
        # Its own name may stand in parentheses too, but then `(` or `[` follows them, as in
        # `typedef void (&name)(int parameter);`.
        return any(text_after(source, group.end) not in ("(", "[") for group in in_block)
    return bool(in_block)


def _is_declared_at(source: Source, start: int, end: int) -> bool:
    """Whether a name is being declared here.

    Its neighbours decide if they can, and else a parse.
    """
    following, previous = text_after(source, end), text_before(source, start)
    if following not in _AFTER_DECLARED or previous in _BEFORE_OPERANDS:
        return False
    if previous == "::":
        return _is_using_declaration(head_before(source, start))
    if previous in _BEFORE_TYPE_NAMES or _is_declared_in_parentheses(source, start, end):
        return True
    if (in_list := _is_declared_as_list_item(source, start, previous, following)) is not None:
        return in_list
    # `struct {...} name;`, where the braces are part of the declaration.
    if previous == "}":
        return following in ";,=[" and bool(whole_head_before(source, start))
    may_follow_type = previous.isidentifier() or previous in ("*", "&", "&&", ">", ",")
    # Between a keyword and a `]` the name is an operand, as in `a[not name]`.
    if not may_follow_type or (previous in KEYWORDS and following == "]"):
        return False
    # `Statement.around` starts at the last brace, which would lose the type of `int a{0}, name`.
    if previous == "," and "}" in (statement := whole_head_before(source, start)):
        return Statement(" ".join(statement), "").position is Position.DECLARED
    return Statement.around(source, start, end).position is Position.DECLARED


def _is_using_declaration(statement: list[str]) -> bool:
    """Whether a statement starts like `using a::name;`, which alone declares a qualified name."""
    return statement[:1] == ["using"] and {"=", "namespace"}.isdisjoint(statement)


def _is_declared_in_parentheses(source: Source, start: int, end: int) -> bool:
    """Whether a name is declared as in `int (*name)[2]`, which a parser may take for a cast."""
    nearest_first = [token.text for token in islice(tokens_before(source, start), 3)]
    is_pointer = nearest_first[:2] == ["*", "("]
    follows_built_in_type = not BUILT_IN_TYPES.isdisjoint(nearest_first[2:])
    return (is_pointer and follows_built_in_type) or is_parenthesized_declarator(source, start, end)


def _is_declared_as_list_item(
    source: Source, start: int, previous: str, following: str
) -> bool | None:
    """Whether a name in an enum, an initializer or square brackets is declared there.

    Give None if it is no item of such a list. `previous` and `following` are its neighbours.
    """
    if previous in ("{", ","):
        block = next(blocks_around(source, start), None)
        if block and block.scope is Scope.ENUM:
            return True
        if is_in_initializer(source, start):
            return False
    if previous in ("[", ",") and following in (",", "]", "="):
        statement = head_before(source, start)
        opening = max((n for n, word in enumerate(statement) if word == "["), default=None)
        if opening is not None and "]" not in statement[opening:]:
            # `auto [name, b]` declares it, and so do `auto& [name, b]` and a lambda's `[name = 1]`.
            is_binding = "auto" in statement[max(0, opening - 2) : opening]
            return is_binding or following == "="
    return None


def is_parenthesized_declarator(
    source: Source, start: int, end: int, is_type: Callable[[str], bool] = lambda _: False
) -> bool:
    """Whether a name is declared as in `void (CALL* name)(int)` or `int (name)(int)`.

    The parser cannot read the first, where a macro gives the calling convention. `is_type` tells
    `Status (name)(int)` from the macro call in `PREFIX(name)(int)`, which makes another name.
    """
    if text_after(source, end) != ")":
        return False
    groups = list(parentheses_at(source, start).around(start))
    if not groups or text_after(source, groups[0].end) not in ("(", "["):
        return False
    group, *outer_groups = groups
    before = (token.text for token in tokens_before(source, start))
    inside = list(takewhile(lambda word: word != "(", before))
    if not all(word.isidentifier() or word in ("*", "&", "::") for word in inside):
        return False
    head = head_before(source, group.start)
    end_of_type = "".join(head[-1:])
    if end_of_type in BUILT_IN_TYPES and inside:
        return True
    # `f(a * b)(c)` is an expression too, so the place must be one where none can stand.
    block = next(blocks_around(source, start), None)
    is_local = block is not None and block.scope is Scope.LOCAL
    if outer_groups or "=" in head or (is_local and "typedef" not in head):
        return False
    if is_name(end_of_type):
        return bool(inside) or is_type(end_of_type)
    return end_of_type in (*BUILT_IN_TYPES, "*", "&", ">")


def _end_of_parameters_scope(source: Source, offset: int) -> int:
    """Find the end of the body, or the `;`, that follows the list of parameters at an offset.

    Give the offset itself if neither comes soon.
    """
    depth = 0  # it falls below 0 where the list closes
    most_tokens = 10 * LONGEST_HEAD  # parameters and initializers may be far longer than a head
    for token in islice(tokens_after(source, offset), most_tokens):
        depth += (token.text == "(") - (token.text == ")")
        if token.text == "{" and depth <= 0:
            body = next(blocks_around(source, token.end), None)
            # In `A() : x{1}, y{2} {}` a `,` or a `{` follows the braces that are not the body.
            if body and text_after(source, body.end + 1) not in (",", "{"):
                return body.end
        elif token.text == ";" and not any(parentheses_at(source, token.start).around(token.start)):
            return token.end  # a `;` in parentheses, as those of a `for`, ends nothing
    return offset
