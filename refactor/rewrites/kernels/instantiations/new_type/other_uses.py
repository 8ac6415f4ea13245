"""What else a list of types is used for, and whether that can take one more type."""

from collections.abc import Iterator

from refactor.model.expansions import Stretch, outermost_call, readings
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.model.templates.census import Census, instantiates_or_specializes
from refactor.model.templates.entries import Entry, search_word_of
from refactor.model.templates.meanings import Viewpoint
from refactor.model.type_trees import type_tree, without_outermost_const
from refactor.rewrites.kernels.instantiations.additions import BY_HAND
from refactor.rewrites.left import Left
from refactor.syntax.cpp.blocks import Scope, blocks_around, head_before
from refactor.syntax.cpp.members import without_labels
from refactor.syntax.cpp.neighbours import code_between
from refactor.syntax.cpp.outline import Item, item_at, outline, split_items
from refactor.syntax.cpp.signatures import Words, words
from refactor.syntax.preprocessor.lexemes import MacroForm, lexemes
from refactor.syntax.preprocessor.logic import is_impossible
from refactor.syntax.source import Source

_REPEATABLE = {"extern", "typedef", "using"}


def check_use_can_grow(project: Project, use: Occurrence) -> None:
    """Raise Left if a list's use would not stay right with one more item, as a count would not."""
    source, block = use.source, next(blocks_around(use.source, use.start), None)
    if block and (block.scope is Scope.ENUM or block.is_initializer):
        raise Left("this list also fills an enum or a table, whose items would move", BY_HAND)
    call = outermost_call(project, source, use.start, use.end)
    head = head_before(source, call.start)
    is_in_brackets = head.count("(") > head.count(")") or head.count("<") > head.count(">")
    if source.directive_at(use.start) or is_in_brackets or "=" in head or "return" in head:
        raise Left("this list also makes a value or a type, which would change", BY_HAND)
    if any(token.text == "case" for _, tokens in readings(project, call) for token in tokens):
        raise Left("this list also fills a switch, which needs a label for each type", BY_HAND)


def check_use_repeats_nothing(
    census: Census, use: Occurrence, form: MacroForm, with_new_item: MacroForm, new_type: Words
) -> None:
    """Raise Left if a list's new item would, at one use, define what other code has already.

    `form` is the list's macro, and `with_new_item` the same with only that item for its body.
    """
    call = outermost_call(census.project, use.source, use.start, use.end)
    block = next(blocks_around(use.source, use.start), None)
    made = [*_declared_by_item(census, call, form, with_new_item)]
    if block and block.scope is not Scope.NAMESPACE:
        # A class or a function cannot even declare a thing twice, unless as a friend.
        made = [entry for entry in made if "friend" not in words(entry.signature.head)]
        code = without_labels(list(code_between(block.source, block.start + 1, block.end)))
        items = split_items(code, made[0].scope.namespace) if made else []
        rivals = list(_declared_by(census, use.source, items, made, new_type))
    else:
        made = list(filter(_is_definition, made))
        rivals = list(filter(_is_definition, _declared_in_files(census, use, made, new_type)))
    taken = list(map(_identity, rivals))
    if repeated := next((entry for entry in made if _identity(entry) in taken), None):
        raise Left(f"this list would also make a second {repeated.signature.names[-1]}", BY_HAND)


def _declared_by_item(
    census: Census, call: Stretch, form: MacroForm, with_new_item: MacroForm
) -> Iterator[Entry]:
    """Yield what a call declares by a list's new item, but for instantiations."""
    origin = item_at(call.source, call.start) or Item(tokens=(), namespace=())
    scope = Viewpoint(census.names_in(call.source.path), origin.namespace, call.start)
    with_item, without = (
        census.catalogue.expanded(call.lexemes, scope, origin, {form: other})
        for other in (with_new_item, form._replace(body=()))
    )
    for entry in with_item:
        if not instantiates_or_specializes(entry) and not any(map(entry.is_same_as, without)):
            yield entry


def _is_definition(entry: Entry) -> bool:
    """Whether a namespace may have a declaration only once: it has a body, or is a variable."""
    signature = entry.signature
    is_variable = signature.parameters is None and bool(signature.head) and not signature.is_class
    return signature.has_body or (is_variable and _REPEATABLE.isdisjoint(words(signature.head)))


def _identity(entry: Entry) -> tuple[object, ...]:
    """Give what two declarations of one function, variable or class have in common."""
    signature = entry.signature
    meanings = [
        without_outermost_const(type_tree(meaning)) if isinstance(meaning, tuple) else meaning
        for meaning in entry.argument_meanings
    ]
    return (*entry.scope.namespace, *signature.names), meanings, signature.is_const


def _declared_in_files(
    census: Census, use: Occurrence, wanted: list[Entry], new_type: Words
) -> Iterator[Entry]:
    """Yield what may be one of the `wanted`, in any file that shares a unit with a list's macro."""
    project = census.project
    homes = {definition.path for definition in project.bindings.definitions(use.name)}
    paths = {path for home in homes for path in project.includes.audience(home)}
    needles = [*_search_words(wanted), *(name for entry in wanted for name in entry.macros)]
    for source in map(project.source, list(project.search(needles, sorted(paths)))):
        yield from _declared_by(census, source, outline(source), wanted, new_type)


def _declared_by(
    census: Census, source: Source, items: list[Item], wanted: list[Entry], new_type: Words
) -> Iterator[Entry]:
    """Read the items that have a `wanted` name, or that pass the new type to a macro."""
    names = _search_words(wanted)
    for item in items:
        is_call = census.project.bindings.is_macro(item.words[0]) and new_type[-1] in item.words
        if is_impossible(source.condition_at(item.start)):
            continue
        if is_call or not names.isdisjoint(item.words):
            scope = Viewpoint(census.names_in(source.path), item.namespace, item.start)
            yield from census.catalogue.expanded(lexemes(source.data, item.tokens), scope, item)


def _search_words(entries: list[Entry]) -> set[str]:
    return {search_word_of(entry.signature.names[-1]) for entry in entries}
