"""Leaves a match where a name of the new text would not mean what it means elsewhere."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from refactor.codes import FindingCode
from refactor.model.expansions import expansions_of, outermost_call
from refactor.model.includes import includes_in
from refactor.model.occurrences import Role
from refactor.model.project import Project, per_project
from refactor.model.system_macros import platforms_defining_or_declaring
from refactor.rewrites.left import Left
from refactor.rewrites.replacements.sides import DUMMY_PREFIX
from refactor.rewrites.replacements.sites import Site
from refactor.syntax.cpp.blocks import Scope, blocks_around
from refactor.syntax.cpp.neighbours import qualifier_before, text_before
from refactor.syntax.cpp.operands import Words, is_name
from refactor.syntax.cpp.scopes import Declaration, declarations_of
from refactor.syntax.cpp.snippets import declared_for_later, declared_in, needs_cpp
from refactor.syntax.preprocessor.lexemes import on_one_line
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.source import Source

_KINDS = {Scope.CLASS: "member", Scope.NAMESPACE: "inner"}


class NewName(NamedTuple):
    """A name that the text has and the match has not."""

    text: str
    qualifier: str | None  # the word before its `::`, which is empty for the global namespace
    is_called: bool


class Vocabulary(NamedTuple):
    """What a text brings in, whatever its placeholders hold."""

    names: tuple[NewName, ...]
    declared: frozenset[str]
    is_cpp_only: bool
    old_words: frozenset[str]
    new_words: frozenset[str]


def vocabulary(old: Sequence[Words], new: Sequence[Words]) -> Vocabulary:
    """Find the names that the new text uses or declares, and that the match does not have.

    Each side is given as its expansions, one for each choice of definitions, with a dummy name for
    each placeholder.
    """
    old_words, new_words = (frozenset(w for code in side for w in code) for side in (old, new))
    declared = {name for code in new for name in declared_in(" ".join(code))} - old_words
    names = (name for code in new for name in looked_up(code))
    brought = [name for name in names if name.text not in old_words | declared]
    is_cpp_only = all(map(needs_cpp, new)) and not any(map(needs_cpp, old))
    return Vocabulary(
        tuple(dict.fromkeys(brought)), frozenset(declared), is_cpp_only, old_words, new_words
    )


def looked_up(code: Words) -> Iterator[NewName]:
    """Yield each name in some code that the compiler looks up, with its qualifier.

    A member after `.` or `->` is left out. The qualifier of `a::b::c` is `b`, that of `::c` is
    empty, and a bare `c` has None. Only `c` is yielded.
    """
    padded = ["", "", *code, ""]
    for index, word in enumerate(code):
        outer, previous, _, following = padded[index : index + 4]
        if is_name(word) and previous not in (".", "->") and following != "::":
            qualifier = (outer if is_name(outer) else "") if previous == "::" else None
            yield NewName(word, qualifier, is_called=following in ("(", "<"))


def check_names(site: Site, text: Vocabulary) -> None:
    """Raise Left if the text is C++ in a C file, or a name in it means something else here."""
    if text.is_cpp_only and site.project.is_read_as_c(site.source, site.start):
        raise Left("the new text is C++, and a C compiler reads this")
    if site.directive:  # an `#if`, or the body of a macro that one may use
        _check_preprocessor_can_read_names(site, text)
    for name in text.names:
        if name.qualifier is None:  # nothing nearer can hide `ns::name`
            _check_name_is_not_hidden(site, name)
        if not site.directive:  # a macro's body needs the name only where the macro is used
            _check_is_declared_in_time(site, name)


def _check_preprocessor_can_read_names(site: Site, text: Vocabulary) -> None:
    """Raise Left if an `#if` reads the text, and it brings in a name that is no macro.

    To `#if`, such a name is 0, so `kSize` for `SIZE` may choose another branch. The text is read
    if it stands in the `#if`, or in the body of a macro that an `#if` expands.
    """

    def read_as_zero(code: frozenset[str]) -> list[str]:
        # A placeholder's dummy name and a macro's parameter stand for other code.
        names = (word for word in code if word.isidentifier() and not word.startswith(DUMMY_PREFIX))
        known = ("defined", "true", "false", *site.parameters)
        return sorted(n for n in names if n not in known and not site.project.may_be_macro(n))

    is_tested = site.is_in_condition
    # If the match has such a name too, an `#if` could not compute this macro's value before
    # either, so the macro's uses are not searched for one.
    if not is_tested and site.macro and not read_as_zero(text.old_words):
        is_tested = site.project.bindings.is_reached_by_conditions(site.macro.name.text)
    if is_tested and (names := read_as_zero(text.new_words - text.old_words)):
        raise Left(
            f"an #if reads this, and {names[0]} is no macro", code=FindingCode.CONDITION_DIFFERS
        )


def _check_name_is_not_hidden(site: Site, name: NewName) -> None:
    """Raise Left if a local, a member or an inner namespace's name would hide a name of the text.

    A local counts only if the text calls the name, or a namespace has it too. Otherwise that local
    is what the text means, as in `ctx->log()`.
    """
    declarations = site.project.declarations
    for source, offset in _places_of_lookup(site, name.text):
        nearer = declarations.local(name.text, source, offset)
        if nearer and _brings_in_the_only_one(site.project, nearer, name.text):
            continue
        # After `::` it is a using-declaration, such as `using std::swap;`.
        is_local_variable = (
            nearer and not nearer.is_type and text_before(source, nearer.start) != "::"
        )
        if (is_local_variable and name.is_called) or _has_other_meaning(site, name.text, source):
            nearer = nearer or declarations.member(name.text, source, offset)
        else:
            nearer = None
        nearer = nearer or _hiding_global(site.project, name.text, source, offset)
        if nearer:
            line = site.project.place(nearer.source.path, nearer.start).line
            kind = _KINDS.get(nearer.scope, "local")
            cause = f"the {kind} {name.text} of {nearer.source.path}:{line} would capture the name"
            raise Left(
                cause, "Qualify the name in the text, or change it by hand.", FindingCode.CAPTURE
            )


def _hiding_global(project: Project, name: str, source: Source, offset: int) -> Declaration | None:
    """Find what hides a global `name` at an offset, if the file sees such a global.

    That is a local which a macro call declares, or a name of a namespace around the offset.
    """
    found = project.declarations.in_namespaces(name)
    # The `owner` is the declaration's namespace, which a global lacks.
    if not (homes := {declaration.source.path for declaration in found if not declaration.owner}):
        return None
    visible_files = project.includes.unit_of(source.path)
    if homes.isdisjoint(visible_files):
        return None
    inner = [
        declaration
        for declaration in found
        if declaration.owner and declaration.source.path in visible_files
    ]
    blocks = blocks_around(source, offset) if inner else ()
    around = {name for block in blocks if block.scope is not Scope.CLASS for name in block.path}
    by_macros = (
        declaration
        for declaration in _declared_by_macros(project, name, source)
        if offset in declaration.reach
    )
    return next(by_macros, None) or next(
        (declaration for declaration in inner if declaration.owner in around), None
    )


@per_project
def _declared_by_macros(project: Project, name: str, source: Source) -> list[Declaration]:
    """List the local variables of that name which macro calls in a file declare."""
    found = []
    for use in project.macros.occurrences([name], [source.path]):
        call = outermost_call(project, source, use.start, use.end)
        is_argument = call.start < use.start
        block = next(blocks_around(source, use.start), None) if is_argument else None
        if not block or block.scope is not Scope.LOCAL:
            continue
        texts = expansions_of(project, source, call.start, on_one_line(call.lexemes))
        if any(name in declared_for_later(text) for text in texts):
            reach = range(call.end, block.end)
            # It belongs to no namespace or class, and is in scope from the call to the block's end.
            found.append(
                Declaration(source, use.start, Scope.LOCAL, owner="", is_type=False, reach=reach)
            )
    return found


def _brings_in_the_only_one(project: Project, local: Declaration, name: str) -> bool:
    """Whether a local is `using lib::name`, and no other namespace has that name."""
    owners = {f"{found.owner}::" for found in project.declarations.in_namespaces(name)}
    return owners == {qualifier_before(local.source, local.start)}


def _has_other_meaning(site: Site, name: str, source: Source) -> bool:
    """Whether a name is declared both in a namespace, and as a member or a local of this file.

    A namespace's declaration in another unit's source file does not count, as it cannot be seen
    here.
    """
    declarations = site.project.declarations
    nearer = (d for d in declarations.of(name) if d.scope is not Scope.NAMESPACE)
    if not any(d.scope is Scope.CLASS or d.source == source for d in nearer):
        return False
    homes = {found.source.path for found in declarations.in_namespaces(name)}
    return any(not site.project.includes.is_unit(home) or home == source.path for home in homes)


def _places_of_lookup(site: Site, name: str) -> Iterator[tuple[Source, int]]:
    """Yield each file and offset where the compiler would look up a name of the text.

    Besides the site, a name in a macro's body is looked up where the macro is used. Only the uses
    in files that declare the name are given.
    """
    yield site.source, site.start
    if not site.macro:
        return
    project, macro = site.project, site.macro.name.text
    sources = {found.source for found in project.declarations.of(name)}
    paths = sorted(source.path for source in sources if encode(macro) in source.data)
    if paths:
        for use in project.macros.occurrences([macro], paths):
            if use.role is Role.EXPANDED:
                yield use.source, use.start


def declared_for(site: Site, name: NewName) -> list[Declaration]:
    """List the project's declarations that a name of the text may stand for.

    For `ns::f` those are the ones in `ns`, and for a bare `f` those in any namespace.
    """
    found = site.project.declarations.in_namespaces(name.text)
    return [declaration for declaration in found if name.qualifier in (None, declaration.owner)]


def _check_is_declared_in_time(site: Site, name: NewName) -> None:
    """Raise Left if a name is declared only further down, or by files that include this one first.

    The declaration then comes too late, and adding an `#include` of its file would not help.
    """
    includes, path = site.project.includes, site.source.path
    if _is_only_declared_below(site, name):
        raise Left(f"{name.text} is declared only further down", "Move that declaration up.")
    if includes.is_unit(path) or not (found := declared_for(site, name)):
        return
    for declaration in found:
        if declaration.source.path == path or not _includes_before(site, declaration):
            return
    cause = f"{found[0].source.path} declares {name.text} only after it has included this file"
    raise Left(cause, "Move that declaration, or exempt this.", FindingCode.HEADER_NOT_INCLUDED)


def _is_only_declared_below(site: Site, name: NewName) -> bool:
    """Whether the site's file declares a name later, and nothing that comes earlier spells it."""
    project, source, spelled = site.project, site.source, encode(name.text)
    if source.data.find(spelled) < site.end:  # it stands earlier, or is not there at all
        return False
    # In a template, a call may be looked up only where that is instantiated.
    if name.is_called and b"template" in source.data[: site.start]:
        return False
    found = declarations_of(source, name.text)
    if not any(d.scope is Scope.NAMESPACE and name.qualifier in (None, d.owner) for d in found):
        return False
    headers = project.includes.unit_of(source.path) - {source.path}
    return (
        all(declaration.scope is Scope.NAMESPACE for declaration in found)
        and project.includes.is_unit(source.path)  # a header's includer may declare it first
        and not any(project.search([name.text], sorted(headers)))
        and not platforms_defining_or_declaring([name.text])
    )


def _includes_before(site: Site, declaration: Declaration) -> bool:
    """Whether a declaration's file includes the site's file above that declaration."""
    includes, home = site.project.includes, declaration.source
    if site.source.path not in includes.unit_of(home.path):
        return False
    earlier = (i for i in includes_in(home) if i.directive.start < declaration.start)
    headers = filter(None, map(includes.resolve, earlier))
    return any(site.source.path in includes.unit_of(header) for header in headers)
