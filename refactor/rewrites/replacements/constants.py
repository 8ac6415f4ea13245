"""Leaves a macro's use where the constant that replaces it cannot stand."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from refactor.model.definitions import has_guard
from refactor.model.expansions import outermost_call, readings
from refactor.model.namespaces import Namespaces
from refactor.model.project import Project, per_project
from refactor.model.system_macros import platforms_defining_or_declaring
from refactor.rewrites.left import Left
from refactor.rewrites.replacements.names import Vocabulary
from refactor.rewrites.replacements.sites import Site
from refactor.syntax.cpp.blocks import CLASS_KEYS, Scope, blocks_around
from refactor.syntax.cpp.neighbours import is_enumerator, text_after, text_before
from refactor.syntax.cpp.outline import item_at
from refactor.syntax.cpp.scopes import Declaration, type_words, whole_head_before
from refactor.syntax.source import Source

_QUALIFYING = ("::", ".", "->")


class _Use(NamedTuple):
    """A place in code where the compiler meets the new text: the match, or a call of its macro."""

    source: Source
    start: int
    end: int


def check_constants(site: Site, text: Vocabulary) -> None:
    """Raise Left if the text names a constant that cannot serve here, as the macro could.

    A macro belongs to no namespace or class, and its number is a constant even in C.
    """
    project = site.project
    if not project.bindings.is_macro(text_after(site.source, site.start)):
        return
    # A call may be found through the namespace of its arguments.
    bare = (name.text for name in text.names if name.qualifier is None and not name.is_called)
    for name in bare:
        if project.bindings.is_macro(name) or not _declarations_of(project, name):
            continue
        for use in _uses_in_code(site):
            _check_is_in_scope(site, use, name)
            if "sizeof" not in text.new_words:
                _check_is_constant_enough_for_c(site, use, name)


@per_project
def _declarations_of(project: Project, name: str) -> list[Declaration]:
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


def _uses_in_code(site: Site) -> Iterator[_Use]:
    """Yield the match itself, or for one in a macro's body the places that expand that macro."""
    if not site.directive:
        yield _Use(site.source, site.start, site.end)
    for caller in site.callers:
        if not caller.directive_keyword:
            yield _Use(caller.source, caller.start, caller.end)


def _described(site: Site, use: _Use) -> str:
    """Name a use for a message about the site."""
    if not site.macro:
        return "this"
    line = site.project.place(use.source.path, use.start).line
    return f"the use of {site.macro.name.text} at {use.source.path}:{line}"


def _check_is_in_scope(site: Site, use: _Use, name: str) -> None:
    """Raise Left if a use surely sees into no namespace, class or enum that has `name`."""
    project, found = site.project, _declarations_of(site.project, name)
    places = [(site.source, site.start), (use.source, use.start)]
    if any(text_before(*place) in _QUALIFYING for place in places):
        return
    if not all(_is_closed_to(project, declaration, use) for declaration in found):
        return
    path = use.source.path
    # A file with no guard may be included inside a namespace.
    is_fragment = not project.includes.is_unit(path) and not has_guard(use.source)
    is_seen = any(d.source.path in project.includes.unit_of(path) for d in found)
    is_outside_name = project.outside_definitions(name) or platforms_defining_or_declaring([name])
    if is_fragment or not is_seen or is_outside_name:
        return
    # The macros at the use may open the namespace or the class, or define one of its members.
    owners = {declaration.owner for declaration in found}
    if site.macro and not owners.isdisjoint(_words_of_expansions(project, use)):
        return
    first = min(found, key=lambda declaration: declaration.owner)
    kind = first.scope.name.lower()
    cause = f"{name} belongs to the {kind} {first.owner}, and {_described(site, use)} is outside it"
    raise Left(cause, f"Write {first.owner}::{name} in the text.")


def _is_closed_to(project: Project, declaration: Declaration, use: _Use) -> bool:
    """Whether a use surely cannot name what a declaration declares without a qualifier."""
    owner = declaration.owner
    if not owner or owner in _scopes_open_at(use.source, use.start):
        return False
    if declaration.scope is Scope.ENUM:
        return not any(project.search(["using enum"], project.cpp_paths))
    if declaration.scope is Scope.CLASS:
        return not _may_be_in_a_class(project, use)
    return (
        declaration.scope is Scope.NAMESPACE
        and not Namespaces(project).is_hidden(owner)
        and not _may_be_opened_by_using(project, owner, use.source)
    )


def _scopes_open_at(source: Source, offset: int) -> set[str]:
    """Give words that include the name of each namespace whose members a place sees bare."""
    words = {name for block in blocks_around(source, offset) for name in block.path}
    # All that follows the name in `int lib::sizes[] = {N}` or `lib::A::A() : a{N}` is in `lib` too.
    return words.union(_head_and_name(source, offset))


def _head_and_name(source: Source, offset: int) -> Sequence[str]:
    """Give the words of the declaration around a place, up to the end of the name it declares."""
    item = item_at(source, offset)
    words = item.words if item else ()
    return list(takewhile(lambda word: word not in ("(", "[", "=", "{"), words))


def _may_be_in_a_class(project: Project, use: _Use) -> bool:
    """Whether a use may stand in a class or in one of its members. Any class may have bases."""
    blocks = list(blocks_around(use.source, use.start))
    # Of the blocks that are no namespace, those of classes and their methods have a name.
    if any(b.scope is Scope.CLASS or (b.scope is Scope.LOCAL and b.name) for b in blocks):
        return True
    head = _head_and_name(use.source, use.start)
    # `int A::size = ...` defines a member, and a macro such as `TEST_F(Fixture, Name) {` may too.
    return head[-2:-1] == ["::"] or "operator" in head or any(map(project.may_be_macro, head[-1:]))


@per_project
def _may_be_opened_by_using(project: Project, namespace: str, source: Source) -> bool:
    """Whether a unit with this file may have a `using namespace` for a namespace.

    That may go through an alias or a macro, so each mention counts, except `lib::` and `lib {`.
    """
    paths = sorted(project.includes.audience(source.path))
    return any(
        mention.is_code and text_after(mention.source, mention.end) not in ("::", "{")
        for mention in project.macros.occurrences([namespace], paths)
    )


def _words_of_expansions(project: Project, use: _Use) -> set[str]:
    """Give the words that the macro call around a use expands to, under any definitions."""
    call = outermost_call(project, *use)
    return {token.text for _, tokens in readings(project, call) for token in tokens}


def _check_is_constant_enough_for_c(site: Site, use: _Use, name: str) -> None:
    """Raise Left if `name` is a `const` variable, at a use where C needs a constant expression."""
    project = site.project
    if not project.is_read_as_c(use.source, use.start):
        return
    found = project.declarations.visible(name, use.source, use.start)
    if not found or found.is_type or is_enumerator(found.source, found.start):
        return
    specifiers = type_words(found)
    if "const" in specifiers and "constexpr" not in specifiers and _c_needs_constant(site, use):
        cause = (
            f"C needs a constant for {_described(site, use)}, "
            f"and {name} is a variable, even if it is const"
        )
        raise Left(cause, "Make it an enumerator, or exempt this use.")


def _c_needs_constant(site: Site, use: _Use) -> bool:
    """Whether the text ends up in a `case`, an enumerator's value or a fixed array's size."""
    head = whole_head_before(use.source, use.start)
    block = next(blocks_around(use.source, use.start), None)
    if site.macro:
        # The macro's body goes on from the use, unless the match is in braces of the body.
        in_body = whole_head_before(site.source, site.start)
        block_in_body = next(blocks_around(site.source, site.start), None)
        head, block = (in_body, block_in_body) if block_in_body else (head + in_body, block)
    if "sizeof" in head:
        return False
    scope = block.scope if block else Scope.NAMESPACE
    last_label_sign = next((word for word in reversed(head) if word in ("case", ":")), None)
    # An array that is a local or a parameter may have a variable size.
    declarator = list(takewhile(lambda word: word != "[", head))
    is_in_parameters = declarator.count("(") > declarator.count(")")
    is_in_size = head.count("[") > head.count("]") and "=" not in head and not is_in_parameters
    is_fixed = scope is not Scope.LOCAL or "static" in head
    return last_label_sign == "case" or scope is Scope.ENUM or (is_in_size and is_fixed)
