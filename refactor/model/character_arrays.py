"""Whether a string in braces may fill a `char` array, which takes nothing but a literal.

Templates, bases and braces that are left out can hide which member a value is for. So the answer is
yes if the object has such an array anywhere, and nothing shows that the value goes elsewhere.
"""

from collections.abc import Iterator
from itertools import islice, pairwise, takewhile

from refactor.model.aggregates import (
    CHARACTERS,
    body_of_class,
    body_of_class_before,
    data_declarations,
    declarators,
    is_character_array,
    members_of_class,
    part_filled_at,
    ways_to_initialize,
)
from refactor.model.declared_types import DeclaredTypes, open_bracket, statement_before
from refactor.model.project import Project, per_project
from refactor.syntax.cpp.blocks import (
    LONGEST_HEAD,
    Scope,
    blocks_around,
    without_template_arguments,
)
from refactor.syntax.cpp.brackets import outside_brackets
from refactor.syntax.cpp.neighbours import tokens_after
from refactor.syntax.cpp.operands import Words, is_name
from refactor.syntax.cpp.scopes import Declaration, whole_head_before
from refactor.syntax.source import Source


def may_fill_character_array(types: DeclaredTypes, source: Source, offset: int) -> bool:
    """Whether a value in braces may initialize a `char` array, as in `Person p = {1, NAME}`."""
    project, before = types.project, statement_before(source, offset)
    part = part_filled_at(project, source, offset)
    if part and is_character_array(project, part):
        return True
    received: list[Words] = [part.type_words] if part else []
    if not _take_whole_strings(project, received):
        received = types.of_receiver(before)
    if _take_whole_strings(project, received) and not _may_leave_out_braces(types, before):
        return False
    involved = [*received, *_types_named_before_braces(types, source, offset)]
    return any(_has_character_array(project, tuple(each)) for each in involved)


def _take_whole_strings(project: Project, received: list[Words]) -> bool:
    """Whether there are types, and each is a pointer or a class whose constructor gets a string."""

    def takes(declared: Words) -> bool:
        outer = without_template_arguments(list(declared))
        return not {"*", "string", "string_view"}.isdisjoint(outer) or any(
            ways_to_initialize(project, word) and not members_of_class(project, word)
            for word in filter(is_name, outer)
        )

    return bool(received) and all(map(takes, received))


def _may_leave_out_braces(types: DeclaredTypes, before: Words) -> bool:
    """Whether an earlier value of the list may fill just a part of a member, and shift the rest."""
    if (opening := open_bracket(before)) is None:
        return False
    items, own = before[opening + 1 :], types.of_receiver(before)
    starts = [0, *(index + 1 for index in outside_brackets(items) if items[index] == ",")]
    for start in starts[:-1]:
        received = types.of_receiver(before[: opening + 1 + start])
        # The values of an array all have that array as their receiver.
        is_of_same_array = received == own and all(each[-1:] == ["["] for each in own)
        if items[start] in ("{", ".") or is_of_same_array:
            continue
        if any(_has_parts(types.project, each) for each in received):
            return True
    return False


def _has_parts(project: Project, declared: Words) -> bool:
    """Whether a type takes several values: an aggregate, or an array that is no string."""
    if "[" in declared:
        return "*" in declared or CHARACTERS.isdisjoint(declared)
    names = filter(is_name, declared)
    return "*" not in declared and any(members_of_class(project, name) for name in names)


def _types_named_before_braces(
    types: DeclaredTypes, source: Source, offset: int
) -> Iterator[Words]:
    """Yield the words before the lists around a value, and the types of the names among them."""
    for block in blocks_around(source, offset):
        head = whole_head_before(source, block.start)
        is_designated = head[-3:-2] == ["."] and head[-4:-3] in ([], [","])
        follows_item = head[-1:] == [","] and open_bracket(head) is None
        if not head or follows_item or is_designated:
            continue  # the list is an item of another
        yield head
        for end in range(1, len(head) + 1):
            for found in types.meant_by(head[:end]):
                if not found.is_type:
                    yield _words_of(found)
        if head[-1] == "return":  # the result's type stands in the head of a function or lambda
            around = blocks_around(source, block.start)
            yield from (outer.head for outer in around if outer.scope is Scope.LOCAL)
        if body := body_of_class_before(block):
            yield from data_declarations(body)
        return


@per_project
def _has_character_array(project: Project, written: tuple[str, ...]) -> bool:
    """Whether some types hold a `char` array, through aliases, members, bases or as arguments."""
    pending: list[Words] = [written]
    seen: set[str] = set()
    while pending:
        code = pending.pop()
        if _spells_character_array(project, code):
            return True
        by_value = (word for word, after in pairwise([*code, ""]) if after != "*")
        for name in set(filter(is_name, by_value)) - seen:
            seen.add(name)
            pending.extend(_definitions_of_type(project, name))
    return False


def _definitions_of_type(project: Project, name: str) -> Iterator[Words]:
    """Yield the words of an alias, or those of a class's head and of what its braces may fill."""
    yield from (_words_of(found) for found in project.declarations.of(name) if found.is_type)
    body = body_of_class(project, name)
    if body and members_of_class(project, name):
        yield from data_declarations(body)
    elif body:
        # A parameter that is written as an array is a pointer.
        parameters = (each for way in ways_to_initialize(project, name) for each in way)
        yield from (each for each in parameters if "[" not in each)


def _words_of(declaration: Declaration) -> Words:
    """Give a declaration's words on both sides of its name, up to its `;` or `{`."""
    source, start = declaration.source, declaration.start
    rest = (token.text for token in islice(tokens_after(source, start), LONGEST_HEAD))
    after = takewhile(lambda word: word not in (";", "{"), rest)
    return [*whole_head_before(source, start), *after]


def _spells_character_array(project: Project, code: Words) -> bool:
    """Whether some words have `char[` or `array<char,`, or declare such an array."""
    for index, word in enumerate(code):
        if word in CHARACTERS:
            after = list(code[index + 1 : index + 3])
            is_library_array = after[:1] == [","] and "array" in code[max(index - 4, 0) : index]
            if after[:1] == ["["] or is_library_array:
                return True
    return any(is_character_array(project, each) for each in declarators(code))
