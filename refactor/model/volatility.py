"""Which variables are `volatile`, so that reading one is a side effect."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from refactor.model.occurrences import Occurrence
from refactor.model.project import Project, per_project
from refactor.syntax.cpp.blocks import Scope
from refactor.syntax.cpp.brackets import outside_brackets
from refactor.syntax.cpp.neighbours import tokens_after
from refactor.syntax.cpp.operands import is_name
from refactor.syntax.cpp.scopes import Declaration, declarations_of, type_words, whole_head_before
from refactor.syntax.source import Source

_LONGEST_DECLARATION = 1500  # tokens


class _VolatileWords(NamedTuple):
    """The words of a project that have to do with `volatile`."""

    spellings: set[str]  # the keyword, and the macros and type aliases that bring it
    followers: dict[str, set[Source]]  # each name after one of those in a statement, by its files


def is_volatile(project: Project, word: str, source: Source, offset: int) -> bool:
    """Whether a word at a place is a volatile variable, or a type that casts to one."""
    if word == "volatile":
        return True
    spellings, variables = _volatile_words(project).spellings, _volatile_variables(project, word)
    if word not in spellings and not variables:
        return False  # which spares looking up most names
    declaration = project.declarations.visible(word, source, offset)
    if declaration and not declaration.is_type:
        return declaration in variables
    return word in spellings


def is_volatile_member(project: Project, name: str) -> bool:
    """Whether any class has a volatile member of this name. The object's type is not known."""
    return any(found.scope is Scope.CLASS for found in _volatile_variables(project, name))


@per_project
def _volatile_variables(project: Project, name: str) -> list[Declaration]:
    """List the declarations of a name whose type is volatile."""
    spellings, followers = _volatile_words(project)
    found = (d for source in followers.get(name, ()) for d in declarations_of(source, name))
    return [d for d in found if not d.is_type and not spellings.isdisjoint(type_words(d))]


@per_project
def _volatile_words(project: Project) -> _VolatileWords:
    """Follow `volatile` through the project's macros and type aliases."""
    followed: set[str] = set()
    local_aliases: set[str] = set()
    pending = {"volatile"}
    while pending:
        followed |= pending
        uses, pending = list(_uses(project, pending)), set()
        for use in uses:
            if macro := _macro_that_brings(use):
                pending.add(macro)
            for name, scope in _aliases_that_bring(use):
                # A member such as `type` has too many namesakes to say anything of other aliases.
                (pending if scope is Scope.NAMESPACE else local_aliases).add(name)
        pending -= followed
    spellings = followed | local_aliases
    followers = defaultdict(set)
    for use in _uses(project, spellings):
        for name in _names_after(use):
            followers[name].add(use.source)
    return _VolatileWords(spellings, followers)


def _uses(project: Project, words: set[str]) -> Iterator[Occurrence]:
    """Yield the places where code has any of these words."""
    return (use for use in project.macros.occurrences(words, project.cpp_paths) if use.is_code)


def _names_after(use: Occurrence) -> Iterator[str]:
    """Yield the names after a word, up to the `;` or `}` that ends its statement."""
    depth = 0
    for token in islice(tokens_after(use.source, use.end), _LONGEST_DECLARATION):
        depth += (token.text == "{") - (token.text == "}")
        if depth < 0 or (depth == 0 and token.text == ";"):
            return
        if is_name(token.text):
            yield token.text


def _macro_that_brings(use: Occurrence) -> str | None:
    """Name the macro that stands for a type with this word, as in `#define IO volatile`."""
    macro = use.enclosing_macro
    if not macro or macro.parameters is not None:
        return None
    outermost = outside_brackets([token.text for token in macro.body])
    return macro.name.text if any(macro.body[n].start == use.start for n in outermost) else None


def _aliases_that_bring(use: Occurrence) -> Iterator[tuple[str, Scope]]:
    """Yield the type aliases that a word's statement declares, if their type has that word."""
    before = whole_head_before(use.source, use.start)
    if "typedef" in before:
        candidates = set(_names_after(use))
    elif "using" in before[:-1]:
        candidates = {before[before.index("using") + 1]}
    else:
        return
    for name in candidates:
        for found in declarations_of(use.source, name):
            if found.is_type and use.name in type_words(found):
                yield name, found.scope
