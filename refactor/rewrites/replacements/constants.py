"""Leaves a macro's use where the constant that replaces it cannot stand."""

from itertools import islice, pairwise, takewhile

from refactor.model.definitions import has_guard
from refactor.model.namespaces import Namespaces
from refactor.model.project import Project, per_project
from refactor.model.system_macros import platforms_defining_or_declaring
from refactor.rewrites.left import Left
from refactor.rewrites.replacements.landings import Use, landings, uses_in_code
from refactor.rewrites.replacements.names import Vocabulary
from refactor.rewrites.replacements.sites import Site
from refactor.syntax.cpp.blocks import (
    CLASS_KEYS,
    Scope,
    blocks_around,
    head_before,
    without_template_arguments,
)
from refactor.syntax.cpp.brackets import matching_bracket
from refactor.syntax.cpp.neighbours import (
    is_enumerator,
    nearest_callee,
    text_after,
    text_before,
    tokens_after,
)
from refactor.syntax.cpp.outline import item_at
from refactor.syntax.cpp.scopes import Declaration, type_words, whole_head_before
from refactor.syntax.cpp.signatures import read_signature
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.source import Source

_QUALIFYING = ("::", ".", "->")
_TAKING_CONSTANTS = ("static_assert", "_Static_assert", "alignas", "_Alignas")
_UNKNOWN_CLASS = "an unknown class"
_LONGEST_SIZE = 50  # tokens


def check_constants(site: Site, text: Vocabulary) -> None:
    """Raise Left if the text names a constant that cannot serve here, as the macro could.

    A macro belongs to no namespace or class, and its number is a constant even in C.
    """
    project = site.project
    macro = text_after(site.source, site.start)
    if not project.bindings.is_macro(macro):
        return
    # A call may be found through the namespace of its arguments.
    bare = (name.text for name in text.names if name.qualifier is None and not name.is_called)
    for name in bare:
        if project.bindings.is_macro(name) or not _declarations_of(project, name):
            continue
        for use in uses_in_code(site):
            if not project.is_read_as_c(use.source, use.start):
                _check_is_in_scope(project, use, macro, name)
            elif "sizeof" not in text.new_words:
                _check_is_constant_enough_for_c(project, use, macro, name)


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


def _check_is_in_scope(project: Project, use: Use, macro: str, name: str) -> None:
    """Raise Left if `macro` lands where no namespace, class or enum that has `name` is open."""
    found, path = _declarations_of(project, name), use.source.path
    if not all(_may_be_closed(project, declaration, use.source) for declaration in found):
        return
    # A file with no guard may be included inside a namespace.
    is_fragment = not project.includes.is_unit(path) and not has_guard(use.source)
    is_seen = any(d.source.path in project.includes.unit_of(path) for d in found)
    is_outside_name = project.outside_definitions(name) or platforms_defining_or_declaring([name])
    if is_fragment or not is_seen or is_outside_name:
        return
    owners = {declaration.owner for declaration in found}
    if not owners.isdisjoint(_scopes_open_at(project, use.source, use.start)):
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


def _may_be_closed(project: Project, declaration: Declaration, source: Source) -> bool:
    """Whether a file needs a qualifier for a declared name, outside the scope that has it."""
    owner = declaration.owner
    if not owner or declaration.scope is Scope.LOCAL:
        return False
    if declaration.scope is Scope.ENUM:
        return not any(project.search(["using enum"], project.cpp_paths))
    return declaration.scope is Scope.CLASS or not (
        Namespaces(project).is_hidden(owner) or _may_be_opened_by_using(project, owner, source)
    )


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
    head = list(takewhile(lambda word: word not in ("=", "{"), without_template_arguments(earlier)))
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


@per_project
def _may_be_opened_by_using(project: Project, namespace: str, source: Source) -> bool:
    """Whether a unit with this file may have a `using` that opens a namespace.

    That may go through an alias of the namespace, or through a macro.
    """
    paths = sorted(project.includes.audience(source.path))
    for mention in project.macros.occurrences([namespace], paths):
        if not mention.is_code:
            continue
        place, following = (mention.source, mention.start), text_after(mention.source, mention.end)
        # Outside a macro, `using lib::name` counts as a declaration of that name.
        if following == "{" or (following == "::" and not mention.enclosing_macro):
            continue
        head = head_before(*place)
        is_alias = "namespace" in head and "=" in head
        is_passed_on = mention.enclosing_macro or project.may_be_macro(nearest_callee(*place))
        if "using" in head or is_alias or (is_passed_on and following != "::"):
            return True
    return False


def _check_is_constant_enough_for_c(project: Project, use: Use, macro: str, name: str) -> None:
    """Raise Left if `name` is a `const` variable, and `macro` lands where C needs a constant."""
    found = project.declarations.visible(name, use.source, use.start)
    if not found or found.is_type or is_enumerator(found.source, found.start):
        return
    specifiers = type_words(found)
    if "const" not in specifiers or "constexpr" in specifiers:
        return
    if any(_c_needs_constant_at(*place) for place in landings(project, use, macro)):
        cause = f"C needs a constant for {use.description}, and {name} is a variable, even if const"
        raise Left(cause, "Make it an enumerator, or exempt this use.")


def _c_needs_constant_at(source: Source, offset: int) -> bool:
    """Whether a place is in a `case`, an enumerator's value, a bit-field's width or their like."""
    head = whole_head_before(source, offset)
    if _is_in_operand_of_sizeof(head):
        return False
    block = next(blocks_around(source, offset), None)
    scope = block.scope if block else Scope.NAMESPACE
    last_label_sign = next((word for word in reversed(head) if word in ("case", ":")), None)
    is_width = scope is Scope.CLASS and last_label_sign == ":"
    is_argument = nearest_callee(source, offset) in _TAKING_CONSTANTS
    if last_label_sign == "case" or scope is Scope.ENUM or is_width or is_argument:
        return True
    if head.count("[") <= head.count("]"):
        return False
    if block and block.is_initializer:
        # `{[N] = 1}` names an element, whereas `{a[N]}` reads one.
        return head[0] == "[" or (",", "[") in pairwise(head)
    # In `int a = 1, b[N]` only the first declarator has a value.
    last_sign = next((word for word in reversed(head) if word in ("=", ",", "(")), None)
    is_in_value = "=" in head and (last_sign != "," or head.count("(") > head.count(")"))
    return not is_in_value and _is_size_of_fixed_array(source, offset, head, scope)


def _is_in_operand_of_sizeof(head: list[str]) -> bool:
    """Whether a statement's words so far end in `sizeof`, or inside the parentheses after one."""
    operands = (head[index + 1 :] for index, word in enumerate(head) if word == "sizeof")
    return any(
        not words or (words[0] == "(" and matching_bracket(words, index=0) is None)
        for words in operands
    )


def _is_size_of_fixed_array(source: Source, offset: int, head: list[str], scope: Scope) -> bool:
    """Whether a place in square brackets sizes an array that C does not let vary.

    `head` has the statement's words so far. Only a parameter, or an automatic local with no
    initializer, may vary.
    """
    declarator = list(takewhile(lambda word: word != "[", head))
    # The parentheses of `(*table[N])` are no list of parameters.
    is_pointer = declarator[-3:-1] == ["(", "*"]
    if declarator.count("(") - is_pointer > declarator.count(")"):
        return False
    following = (token.text for token in islice(tokens_after(source, offset), _LONGEST_SIZE))
    rest = " ".join(takewhile(lambda word: word != ";", following))
    is_initialized = "] = {" in rest or ('] = "' in rest and "char" in declarator)
    return scope is not Scope.LOCAL or "static" in head or "extern" in head or is_initialized
