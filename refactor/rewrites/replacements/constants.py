"""Leaves a macro's use where the constant that replaces it cannot stand."""

from itertools import takewhile

from refactor.model.definitions import has_guard
from refactor.model.namespaces import Namespaces
from refactor.model.project import Project, per_project
from refactor.model.system_macros import platforms_defining_or_declaring
from refactor.rewrites.left import Left
from refactor.rewrites.replacements.names import Vocabulary
from refactor.rewrites.replacements.sites import Site
from refactor.syntax.cpp.blocks import Scope, blocks_around
from refactor.syntax.cpp.neighbours import is_enumerator, text_after, text_before
from refactor.syntax.cpp.outline import item_at
from refactor.syntax.cpp.scopes import type_words, whole_head_before
from refactor.syntax.source import Source


def check_constants(site: Site, text: Vocabulary) -> None:
    """Raise Left if the text names a constant that cannot serve here, as the macro could.

    A macro belongs to no namespace, and its number is a constant even in C.
    """
    project = site.project
    first_word = text_after(site.source, site.start)
    if site.directive or not project.bindings.is_macro(first_word):
        return
    # A call may be found through the namespace of its arguments.
    bare = (name.text for name in text.names if name.qualifier is None and not name.is_called)
    for name in bare:
        if project.may_be_macro(name):
            continue
        if namespace := _closed_namespace_of(site, name):
            cause = f"{name} belongs to the namespace {namespace}, and this is outside it"
            raise Left(cause, f"Write {namespace}::{name} in the text.")
        if "sizeof" not in text.new_words and _is_variable_where_c_needs_constant(site, name):
            cause = f"C needs a constant here, and {name} is a variable, even if it is const"
            raise Left(cause, "Make it an enumerator, or exempt this use.")


def _closed_namespace_of(site: Site, name: str) -> str | None:
    """Name the namespace that has `name`, if the site surely cannot see into it."""
    project, source = site.project, site.source
    found = project.declarations.of(name)
    if not found or not all(d.scope is Scope.NAMESPACE and d.owner for d in found):
        return None
    owners = {declaration.owner for declaration in found}
    is_qualified = text_before(source, site.start) in ("::", ".", "->")
    if is_qualified or not owners.isdisjoint(_scopes_open_at(source, site.start)):
        return None
    # A file with no guard may be included inside a namespace.
    is_fragment = not project.includes.is_unit(source.path) and not has_guard(source)
    is_seen = any(d.source.path in project.includes.unit_of(source.path) for d in found)
    if is_fragment or not is_seen or platforms_defining_or_declaring([name]):
        return None
    if any(map(Namespaces(project).is_hidden, owners)) or _may_use_a_namespace(project, source):
        return None
    return min(owners)


def _scopes_open_at(source: Source, offset: int) -> set[str]:
    """Give words that include the name of each namespace whose members a place sees bare."""
    words = {name for block in blocks_around(source, offset) for name in block.path}
    # All that follows the name in `int lib::sizes[] = {N}` or `lib::A::A() : a{N}` is in `lib` too.
    if item := item_at(source, offset):
        words.update(takewhile(lambda word: word not in ("(", "=", "{"), item.words))
    return words


@per_project
def _may_use_a_namespace(project: Project, source: Source) -> bool:
    """Whether a unit with this file has a `using namespace` of anything but `std`."""
    paths = sorted(project.includes.audience(source.path))
    for use in project.macros.occurrences(["using"], paths):
        is_directive = use.is_code and text_after(use.source, use.end) == "namespace"
        if is_directive and not use.source.data.startswith(b"using namespace std;", use.start):
            return True
    return False


def _is_variable_where_c_needs_constant(site: Site, name: str) -> bool:
    """Whether C reads the site as a label, an enumerator's value or a fixed array's size."""
    project, source = site.project, site.source
    if not project.is_read_as_c(source, site.start):
        return False
    found = project.declarations.visible(name, source, site.start)
    if not found or found.is_type or is_enumerator(found.source, found.start):
        return False
    specifiers = type_words(found)
    if "const" not in specifiers or "constexpr" in specifiers:
        return False
    head = whole_head_before(source, site.start)
    if "sizeof" in head:
        return False
    block = next(blocks_around(source, site.start), None)
    scope = block.scope if block else Scope.NAMESPACE
    last_label_sign = next((word for word in reversed(head) if word in ("case", ":")), None)
    # An array that is a local or a parameter may have a variable size.
    is_in_parameters = head.count("(") > head.count(")")
    is_in_size = head.count("[") > head.count("]") and "=" not in head and not is_in_parameters
    is_fixed = scope is not Scope.LOCAL or "static" in head
    return last_label_sign == "case" or scope is Scope.ENUM or (is_in_size and is_fixed)
