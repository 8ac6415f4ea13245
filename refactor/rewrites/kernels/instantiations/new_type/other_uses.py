"""What else a list of types is used for, and whether that can take one more type."""

from collections.abc import Iterator

from refactor.model.expansions import Stretch, outermost_call, readings
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.model.templates.census import Census, instantiates_or_specializes
from refactor.model.templates.entries import Entry
from refactor.model.templates.meanings import Viewpoint
from refactor.rewrites.kernels.instantiations.additions import BY_HAND
from refactor.rewrites.left import Left
from refactor.syntax.cpp.blocks import Block, Scope, blocks_around, head_before
from refactor.syntax.cpp.neighbours import code_between
from refactor.syntax.cpp.outline import Item, item_at, outline, split_items
from refactor.syntax.cpp.signatures import read_signature, words
from refactor.syntax.preprocessor.lexemes import MacroForm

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
    census: Census, use: Occurrence, form: MacroForm, with_new_item: MacroForm
) -> None:
    """Raise Left if a list's new item would, at one use, define what is written by hand already.

    `form` is the list's macro, and `with_new_item` the same with only that item for its body.
    """
    call = outermost_call(census.project, use.source, use.start, use.end)
    block = next(blocks_around(use.source, use.start), None)
    # A class or a function cannot even declare a thing twice.
    closed_block = block if block and block.scope is not Scope.NAMESPACE else None
    for made in _declared_by_item(census, call, form, with_new_item):
        name = made.signature.names[-1]
        if closed_block:
            rivals = _written_in_block(closed_block, name, made.scope)
        elif _is_definition(made):
            rivals = filter(_is_definition, _written_in_namespace(census, name, made.scope))
        else:
            continue
        if any(map(made.is_same_as, rivals)):
            raise Left(f"this list would also make a second {name}", BY_HAND)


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


def _written_in_block(block: Block, name: str, scope: Viewpoint) -> Iterator[Entry]:
    items = split_items(code_between(block.source, block.start + 1, block.end))
    return _entries_named(name, items, scope)


def _written_in_namespace(census: Census, name: str, scope: Viewpoint) -> Iterator[Entry]:
    """Yield a name's declarations in the namespace of a place, in the files that share its unit."""
    project = census.project
    paths = sorted(project.includes.audience(scope.source.path))
    for source in map(project.source, list(project.search([name], paths))):
        items = [item for item in outline(source) if item.namespace == scope.namespace]
        at_its_end = Viewpoint(census.names_in(source.path), scope.namespace, len(source.data))
        yield from _entries_named(name, items, at_its_end)


def _entries_named(name: str, items: list[Item], scope: Viewpoint) -> Iterator[Entry]:
    for item in items:
        signature = read_signature(item.tokens) if name in item.words else None
        if signature and signature.names[-1] == name:
            yield Entry(signature, scope, origin=item)
