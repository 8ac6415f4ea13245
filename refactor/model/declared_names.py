"""Whether a use of a name declares it, even where macros hide the declaration."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from refactor.model.expansions import (
    Stretch,
    macro_lookup_at,
    outermost_call,
    uses_through_other_macros,
    variants,
)
from refactor.model.includes import includes_in
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.syntax.cpp.blocks import Scope, blocks_around
from refactor.syntax.cpp.members import with_members
from refactor.syntax.cpp.neighbours import (
    is_enumerator,
    text_after,
    text_before,
    tokens_after,
    tokens_before,
)
from refactor.syntax.cpp.outline import outline
from refactor.syntax.cpp.scopes import declarations_of, is_parenthesized_declarator
from refactor.syntax.cpp.signatures import read_signature
from refactor.syntax.cpp.statement_bounds import MOST_TOKENS, up_to_boundary
from refactor.syntax.preprocessor.expansion import Expander, ExpansionPastLimit
from refactor.syntax.preprocessor.tokens import Token, encode
from refactor.syntax.source import Source, as_cpp, per_source

_TABLES = (".def", ".inc")  # files of items, for an includer to give a meaning


def declares_its_name(project: Project, use: Occurrence) -> bool:
    """Whether a use declares its name, even where macros hide the declaration or the enum.

    The name may be an enumerator in a macro or a `.def` file that is used inside an enum, or a
    function whose declaration has macros in it, as in `API(int) f();`.
    """
    if use.is_declaration or use.role is not Role.EXPANDED:
        return use.is_declaration
    before, after = text_before(use.source, use.start), text_after(use.source, use.end)
    is_list_element = before in ("", ",", "(") and after in ("", ",", "=", ")")
    if macro := use.enclosing_macro:
        places = uses_through_other_macros(project, [macro.name.text]) if is_list_element else ()
        return any(is_enumerator(place.source, place.start) for place in places)
    if is_list_element and use.path.endswith(_TABLES):
        return _is_included_in_an_enum(project, use.path)
    is_type = partial(project.declarations.is_type, source=use.source, offset=use.start)
    follows_a_type = before == ")" or before.isidentifier()
    return (
        is_parenthesized_declarator(use.source, use.start, use.end, is_type)
        or (after == "(" and follows_a_type and use.start in _declared_functions(use.source))
        or _is_declared_once_expanded(project, use)
    )


def _is_declared_once_expanded(project: Project, use: Occurrence) -> bool:
    """Whether the statement around a use declares the name when its macros have been expanded.

    `EXPORT(int, name, (void));` may become `extern int name(void);`.
    """
    source, is_macro = use.source, project.bindings.is_macro
    if source.directive_at(use.start) or not is_at_namespace_scope(use):
        return False
    following = text_after(source, use.end)
    if following in ("*", "&") or (following.isidentifier() and not is_macro(following)):
        return False  # it is the type of something else
    tokens = _up_to_ends_of_statement(outermost_call(project, source, use.start, use.end)).lexemes
    if not any(is_macro(token.text) for token in tokens if token.text != use.name):
        return False
    # A painted token is never expanded, in case some file has a macro of this name too.
    tokens = [token._replace(is_painted=token.text == use.name) for token in tokens]
    for variant in variants():
        with suppress(ExpansionPastLimit):
            expanded = Expander(macro_lookup_at(project, source, use.start, variant)).expand(tokens)
            if _declares_in_a_namespace([token.text for token in expanded], use.name):
                return True
    return False


def is_at_namespace_scope(use: Occurrence) -> bool:
    """Whether a use stands outside all functions, classes and initializers."""
    block = next(blocks_around(use.source, use.start), None)
    return block is None or block.scope is Scope.NAMESPACE


def _up_to_ends_of_statement(stretch: Stretch) -> Stretch:
    """Widen a stretch to the `;` or brace that ends its statement, where that is near."""

    def within_statement(tokens: Iterator[Token], *, is_backwards: bool) -> list[Token]:
        found = [token for token, _ in up_to_boundary(tokens, is_backwards=is_backwards)]
        inside = [token for token in found if token.text not in (";", "{", "}")]
        return inside if len(found) < MOST_TOKENS else []

    source, start, end = stretch
    before = within_statement(tokens_before(source, start), is_backwards=True)
    after = within_statement(tokens_after(source, end), is_backwards=False)
    return Stretch(source, before[-1].start if before else start, after[-1].end if after else end)


def _declares_in_a_namespace(words: list[str], name: str) -> bool:
    """Whether code without macros declares a name, and not as a parameter."""
    code = as_cpp(encode(" ".join(words) + ";"))
    if any(found.scope is Scope.NAMESPACE for found in declarations_of(code, name)):
        return True
    # With no macro left, any word before the `(` of `Status (name)(int)` is a type.
    opening = code.data.find(encode(f"( {name} )"))
    start = opening + len("( ")
    return opening >= 0 and is_parenthesized_declarator(
        code, start, start + len(encode(name)), is_type=lambda _: True
    )


def _is_included_in_an_enum(project: Project, path: str) -> bool:
    """Whether some file has an `#include` of this one among an enum's enumerators."""
    includers = map(project.source, project.includes.includers.get(path, ()))
    return any(
        is_enumerator(source, include.directive.start)
        for source in includers
        for include in includes_in(source)
        if path in project.includes.candidates(include)
    )


@per_source
def _declared_functions(source: Source) -> set[int]:
    """Give the offsets of the names of the functions that a file declares.

    This goes by signatures, since `API(int) f();` has one but does not parse.
    """
    signatures = (
        read_signature(item.tokens) for item, _ in with_members(outline(source), outer=())
    )
    return {
        # `path` is the qualified name. With no `head`, that is no type before it, it may be a call.
        signature.path[-1].token.start
        for signature in signatures
        if signature and signature.head
    }
