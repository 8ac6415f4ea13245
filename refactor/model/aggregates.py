"""Which element, member or constructor's parameter a value in an object's braces goes to."""

from collections.abc import Iterator
from itertools import dropwhile, takewhile
from typing import NamedTuple

from refactor.model.project import Project, per_project
from refactor.syntax.cpp.blocks import Block, Scope, blocks_around, without_template_arguments
from refactor.syntax.cpp.brackets import outside_brackets
from refactor.syntax.cpp.members import without_labels
from refactor.syntax.cpp.neighbours import code_between, text_before
from refactor.syntax.cpp.operands import Words
from refactor.syntax.cpp.outline import Item, split_items
from refactor.syntax.cpp.scopes import type_words, whole_head_before
from refactor.syntax.cpp.signatures import parameter_types
from refactor.syntax.source import Source

CHARACTERS = {"char", "wchar_t", "char8_t", "char16_t", "char32_t", "int8_t", "uint8_t"}
_BEFORE_CONSTRUCTORS = ("explicit", "constexpr", "inline")
_NO_DATA_MEMBERS = {"static", "typedef", "using", "friend", "template"}


class Declarator(NamedTuple):
    """A variable or a member, as far as its initializer's shape depends on it."""

    name: str
    specifiers: tuple[str, ...]  # those of its type, without template arguments
    dimensions: int
    is_pointer: bool  # or its elements are

    @property
    def type_words(self) -> list[str]:
        """Its specifiers, then a `*` for a pointer and a `[` for an array."""
        signs = {"*": self.is_pointer, "[": self.dimensions}
        return [*self.specifiers, *(sign for sign, applies in signs.items() if applies)]


def declarators(declaration: Words) -> list[Declarator]:
    """Read the names in a declaration such as `char *a, b[2] = {}`. An expression has none."""
    written = [declaration[index] for index in outside_brackets(declaration)]
    outer, library_dimensions = without_template_arguments(written), 0
    if element := _character_of_library_array(written):
        outer, library_dimensions = [element if word == "array" else word for word in outer], 1
    found: list[Declarator] = []
    for piece in " ".join(outer).split(" , "):
        declarator = list(takewhile(lambda word: word not in ("=", ";", ":"), piece.split()))
        names = [word for word in declarator if word.isidentifier()]
        specifiers = found[0].specifiers if found else tuple(names[:-1])
        if not names or not specifiers or {".", "->", "(", "else"}.intersection(declarator):
            break
        dimensions = declarator.count("[") + library_dimensions
        found.append(Declarator(names[-1], specifiers, dimensions, "*" in declarator))
    return found


def _character_of_library_array(declaration: Words) -> str | None:
    """Give the `char` of `std::array<char, 4>`, which braces fill as they do a `char[4]`."""
    start = declaration.index("<") if "<" in declaration else 0
    arguments = list(takewhile(lambda word: word != ",", declaration[start:]))
    is_array = start > 0 and declaration[start - 1] == "array"
    return arguments[-1] if is_array and arguments[-1] in CHARACTERS else None


def part_filled_at(project: Project, source: Source, offset: int) -> Declarator | None:
    """Find the element or member that a value in a variable's braces is for, by its position."""
    lists = list(takewhile(lambda block: block.is_initializer, blocks_around(source, offset)))
    variables = declarators(whole_head_before(source, lists[-1].start)) if lists else []
    if not variables:
        return None
    target: Declarator | None = variables[-1]
    body = body_of_class_before(lists[-1])
    members = list(_data_members(body)) if body else []
    # Each pair of braces leads one level down: to the next pair, and at last to the value.
    for block, inner in zip(lists[::-1], [*(b.start for b in lists[-2::-1]), offset], strict=True):
        if not target or target.is_pointer:
            return target
        if target.dimensions == 1 and is_character_array(project, target):
            return target  # as in `char a[] = {NAME}`
        if target.dimensions:
            target = target._replace(dimensions=target.dimensions - 1)
        else:
            target = _member_filled_at(members or _members_of(project, target), block, inner)
            members = []
    return target


def is_character_array(project: Project, declared: Declarator) -> bool:
    """Whether something is an array of characters, or of an alias of them."""
    if not declared.dimensions or declared.is_pointer:
        return False
    aliases = (found for found in project.declarations.of(declared.specifiers[-1]) if found.is_type)
    spellings = (declared.specifiers, *map(type_words, aliases))
    return any("*" not in words and not CHARACTERS.isdisjoint(words) for words in spellings)


def _member_filled_at(members: list[Declarator], block: Block, offset: int) -> Declarator | None:
    """Find the member that the item at an offset in a class's braces is for."""
    code = [token.text for token in code_between(block.source, block.start + 1, offset)]
    if code[-3:-2] == ["."] and code[-1] == "=":
        return next((member for member in members if member.name == code[-2]), None)
    position = sum(code[index] == "," for index in outside_brackets(code))
    return members[position] if position < len(members) else None


def _members_of(project: Project, declared: Declarator) -> list[Declarator]:
    """List the data members of a variable's class, if that is an aggregate of the project's."""
    return members_of_class(project, declared.specifiers[-1])


@per_project
def members_of_class(project: Project, name: str) -> list[Declarator]:
    body = body_of_class(project, name)
    return list(_data_members(body)) if body else []


@per_project
def ways_to_initialize(project: Project, name: str) -> list[list[Words]]:
    """List the types of each constructor's parameters, or else those of an aggregate's members."""
    if members := members_of_class(project, name):
        return [[member.type_words for member in members]]
    body = body_of_class(project, name)
    return [list(types) for types in _constructors(body)] if body else []


def body_of_class(project: Project, name: str) -> Block | None:
    types = (found for found in project.declarations.of(name) if found.is_type)
    return next(filter(None, (_body_of(found.source, found.start, name) for found in types)), None)


def _body_of(source: Source, start: int, name: str) -> Block | None:
    """Find the body that follows a class's name, or precedes it in `typedef struct {...} name`."""
    is_after_body = text_before(source, start) == "}"
    inside = (
        source.data.rfind(b"}", 0, start) if is_after_body else source.data.find(b"{", start) + 1
    )
    body = next(blocks_around(source, inside), None)
    if body and body.scope is Scope.CLASS and (is_after_body or body.name == name):
        return body
    return None


def body_of_class_before(braces: Block) -> Block | None:
    """Find the class's body in `struct {...} a = {...}`, from the last of those braces."""
    source = braces.source
    if "}" not in whole_head_before(source, braces.start):
        return None
    body = next(blocks_around(source, source.data.rfind(b"}", 0, braces.start)), None)
    return body if body and body.scope is Scope.CLASS else None


def _items_of(body: Block) -> list[Item]:
    return split_items(without_labels(list(code_between(body.source, body.start + 1, body.end))))


def _constructors(body: Block) -> Iterator[list[list[str]]]:
    """Yield the types of the parameters of each constructor in a class's body."""
    for item in _items_of(body):
        tokens = list(dropwhile(lambda token: token.text in _BEFORE_CONSTRUCTORS, item.tokens))
        if [token.text for token in tokens[:2]] == [body.name, "("]:
            yield parameter_types(tokens) or []


def data_declarations(body: Block) -> Iterator[Words]:
    """Yield the words of each declaration of data members in a class's body."""
    for item in _items_of(body):
        if _NO_DATA_MEMBERS.isdisjoint(item.words[:2]) and declarators(item.words):
            yield item.words


def _data_members(body: Block) -> Iterator[Declarator]:
    """Yield a class's data members. One with a constructor has none that braces could fill."""
    if not list(_constructors(body)):
        for declaration in data_declarations(body):
            yield from declarators(declaration)
