"""Whether a C++ constant is in scope at the uses of the macro that it replaces."""

from itertools import pairwise, takewhile

from refactor.model.definitions import has_guard
from refactor.model.namespaces import Namespaces
from refactor.model.project import Project, per_project
from refactor.model.system_macros import platforms_defining_or_declaring
from refactor.model.using_directives import namespaces_that_see
from refactor.rewrites.left import Left
from refactor.rewrites.replacements.landings import Use, landings
from refactor.syntax.cpp.blocks import (
    CLASS_KEYS,
    Scope,
    blocks_around,
    without_template_arguments,
)
from refactor.syntax.cpp.neighbours import (
    is_enumerator,
    text_after,
    text_before,
)
from refactor.syntax.cpp.outline import item_at
from refactor.syntax.cpp.scopes import Declaration
from refactor.syntax.cpp.signatures import read_signature
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.source import Source

_QUALIFYING = ("::", ".", "->")
_UNKNOWN_CLASS = "an unknown class"


@per_project
def all_declarations_of(project: Project, name: str) -> list[Declaration]:
    """List a name's declarations, with those as an enumerator of an `enum class`."""
    found = list(project.declarations.of(name))
    for mention in project.macros.occurrences([name], project.cpp_paths):
        source, start = mention.source, mention.start
        block = next(blocks_around(source, start), None) if mention.is_code else None
        if block and is_enumerator(source, start) and not set(CLASS_KEYS).isdisjoint(block.head):
            reach = range(start, block.end)
            found.append(
                Declaration(source, start, Scope.ENUM, block.name, is_type=False, reach=reach)
            )
    return found


def check_is_in_scope(project: Project, use: Use, macro: str, name: str) -> None:
    """Raise Left if `macro` lands where no namespace, class or enum that has `name` is open."""
    found = [d for d in all_declarations_of(project, name) if _is_declared_before(project, d, use)]
    if not found or not all(_needs_qualifier_outside(project, d) for d in found):
        return
    # A file with no guard may be included inside a namespace.
    is_fragment = not project.includes.is_unit(use.source.path) and not has_guard(use.source)
    is_outside_name = project.outside_definitions(name) or platforms_defining_or_declaring([name])
    if is_fragment or is_outside_name:
        return
    owners = _scopes_that_have(project, found, use)
    if "" in owners or not owners.isdisjoint(_scopes_open_at(project, use.source, use.start)):
        return
    is_member = any(declaration.scope is Scope.CLASS for declaration in found)
    for source, offset in landings(project, use, macro):
        scopes = _scopes_open_at(project, source, offset)
        is_open = not owners.isdisjoint(scopes) or (is_member and _UNKNOWN_CLASS in scopes)
        if not is_open and text_before(source, offset) not in _QUALIFYING:
            first = min(found, key=lambda declaration: declaration.owner)
            scope = f"the {first.scope.name.lower()} {first.owner}"
            cause = f"{name} belongs to {scope}, and {use.description} is outside it"
            raise Left(cause, f"Write {first.owner}::{name} in the text.")


def _scopes_that_have(project: Project, declarations: list[Declaration], use: Use) -> set[str]:
    """Name the classes, enums and namespaces in which a declared name needs no qualifier.

    The global namespace is "". One that only has the name of a namespace around the use is left
    out, as `a::detail` is for a use in `b::detail`.
    """
    namespaces = Namespaces(project)
    around_use = namespaces.around(use.source, use.start)
    scopes = {found.owner for found in declarations if found.scope is not Scope.NAMESPACE}
    for found in declarations:
        if found.scope is not Scope.NAMESPACE:
            continue
        home = namespaces.around(found.source, found.start)
        for path in namespaces_that_see(project, home, use.source, use.start):
            name = "".join(path[-1:])
            if name not in around_use or around_use[: len(path)] == path:
                scopes.add(name)
    return scopes


def _is_declared_before(project: Project, declaration: Declaration, use: Use) -> bool:
    """Whether a use may name what is declared, with a qualifier or without."""
    source = declaration.source
    if source.path not in project.includes.unit_of(use.source.path):
        return False
    if source.directive_at(declaration.start):
        return True  # it is declared wherever that macro is called
    if declaration.scope is Scope.LOCAL:
        return source == use.source and use.start in declaration.reach
    return source != use.source or declaration.scope is Scope.CLASS or declaration.start < use.start


def _needs_qualifier_outside(project: Project, declaration: Declaration) -> bool:
    """Whether a declared name needs a qualifier outside the scope that has it."""
    if not declaration.owner or declaration.scope is Scope.LOCAL:
        return False
    if declaration.scope is Scope.ENUM:
        return not any(project.search(["using enum"], project.cpp_paths))
    return declaration.scope is Scope.CLASS or not Namespaces(project).is_hidden(declaration.owner)


def _scopes_open_at(project: Project, source: Source, offset: int) -> set[str]:
    """Name each namespace and class whose members a place may see without a qualifier.

    `_UNKNOWN_CLASS` is among them if the place may be in a class that has bases.
    """
    blocks = list(blocks_around(source, offset))
    # All that follows the name in `int lib::sizes[] = {N}` or `A::A() : a{N}` is in its scopes too.
    qualifiers = _qualifiers_of_declared_name(project, source, offset)
    scopes = {name for block in blocks for name in block.path} | qualifiers
    classes = {name for name in qualifiers if project.declarations.is_type(name, source, offset)}
    classes |= {block.name for block in blocks if block.scope is Scope.LOCAL and block.name}
    may_inherit = any(block.bases for block in blocks) or not all(
        _is_plain_class(project, name) for name in classes
    )
    return scopes | {_UNKNOWN_CLASS} if may_inherit else scopes


def _is_plain_class(project: Project, name: str) -> bool:
    """Whether a name is surely a class in a namespace, and one with no bases."""
    types = [found for found in project.declarations.of(name) if found.is_type]
    if any(found.scope is not Scope.NAMESPACE for found in types):
        return False
    length = len(encode(name))
    # `;` ends a declaration or a `typedef`, and `:` starts the bases.
    following = {text_after(found.source, found.start + length) for found in types}
    return following - {";"} == {"{"}


def _qualifiers_of_declared_name(project: Project, source: Source, offset: int) -> set[str]:
    """Give words that include the qualifiers of the name that the item around a place declares."""
    if not (item := item_at(source, offset)):
        return set()
    if item.words[0] == "catch":  # it belongs to the function before it
        return {_UNKNOWN_CLASS}
    has_initializer = "=" in takewhile(lambda word: word != "{", item.words)
    signature = None if has_initializer else read_signature(item.tokens)
    if signature and signature.has_body and signature.parameters is not None:
        # A macro such as `TEST_F(Fixture, Name) {` may define a method of any class.
        is_by_macro = not signature.head and project.may_be_macro(signature.names[-1])
        return {_UNKNOWN_CLASS} if is_by_macro else set(signature.names[:-1])
    earlier = [token.text for token in item.tokens if token.start < offset]
    ends_of_head = ("=", "{", ":")  # the `:` starts a class's bases
    head = list(takewhile(lambda w: w not in ends_of_head, without_template_arguments(earlier)))
    is_class = any(block.scope is Scope.CLASS for block in blocks_around(source, offset))
    return set() if is_class else _qualifiers_of_declarators(head)


def _qualifiers_of_declarators(head: list[str]) -> set[str]:
    """Give the qualifiers of each name in a declaration's head that is not a type's.

    Such a name ends the head, has `(` or `[` after it, or stands in `(*a::name)`.
    """
    qualifiers = set()
    for index, (word, following) in enumerate(pairwise([*head, "="])):
        start = index
        while start >= 2 and head[start - 1] == "::":
            start -= 2
        is_pointer = following == ")" and head[start - 1 : start] in (["*"], ["&"])
        if word != "::" and (following in ("=", "(", "[") or is_pointer):
            qualifiers.update(head[start:index:2])
    return qualifiers
