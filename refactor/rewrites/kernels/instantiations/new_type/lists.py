"""Adds to a list of types: the items of a macro's body, or the arguments of a call."""

from collections.abc import Iterator

from refactor.model.templates.census import Census
from refactor.model.templates.meanings import Viewpoint
from refactor.plan import Edit
from refactor.rewrites.kernels.instantiations.new_type.substitution import Spelling, TypeSwap
from refactor.rewrites.kernels.instantiations.registered.options import Instantiate
from refactor.rewrites.kernels.instantiations.registered.registrations import (
    Registration,
    registered_types,
    registrations_in,
)
from refactor.syntax.cpp.signatures import split_parameters, words
from refactor.syntax.preprocessor.tokens import Tokens, encode
from refactor.syntax.source import Source, newline_near


def after_item(source: Source, item: Tokens, text: str, separator: str) -> Edit:
    """Give the edit that adds `separator` and `text` after an item of a replacement list.

    The text gets a line of its own if the item has one.
    """
    data, start, end = source.data, item[0].start, item[-1].end
    line_start = source.line_start(start)
    if data[line_start:start].strip():
        return Edit(source.path, end, end, encode(f"{separator} {text}"))
    # It goes before the item's own line ending, which may be the macro's last.
    above = data[source.line_start(line_start - 1) : line_start].rstrip()
    # Put the backslash in the column of the one on the line above.
    gap = max(1, len(above) - 1 - len(separator) - (end - source.line_start(end)))
    ending = encode(separator) + b" " * gap + b"\\" + newline_near(data, end)
    return Edit(source.path, end, end, ending + data[line_start:start] + encode(text))


def after_argument(source: Source, argument: Tokens, text: str) -> Edit:
    """Give the edit that adds an argument after another, on its own line if that has one."""
    data, start, end = source.data, argument[0].start, argument[-1].end
    indent = data[source.line_start(start) : start]
    is_on_its_own = not indent.strip() and not source.directive_at(start)
    gap = newline_near(data, end) + indent if is_on_its_own else b" "
    return Edit(source.path, end, end, b"," + gap + encode(text))


def registrations_lacking(
    census: Census, rule: Instantiate, substitution: TypeSwap, path: str
) -> Iterator[tuple[Registration, Source, Tokens, str]]:
    """Yield each registration in a file that lists the old type and not the new one.

    A registration is a macro call that lists the types of a kernel. With it come the source and the
    tokens of the old type, which may be in a macro, and the text for the new type.
    """
    unit = census.translation_unit(path)
    for registration in registrations_in(unit.source, rule):
        # Types are looked up from where the registration stands.
        scope = Viewpoint(census.names_in(path), registration.namespace, registration.origin.start)
        expanded_types = [
            registered.words
            for registered in registered_types(unit, registration)
            if registered.words
        ]
        if not substitution.covers_template(registration.kernel):
            continue
        if any(substitution.is_new(type_words, scope) for type_words in expanded_types):
            continue
        for source, argument in _types_as_written(census, unit.source, registration.types):
            if substitution.is_old(words(argument), scope):
                whole_argument = Spelling(argument, depth=0)  # it stands inside no `<...>`
                text = substitution.applied(source, argument, places=[whole_argument])
                yield registration, source, argument, text
                break


def _types_as_written(
    census: Census, source: Source, arguments: list[Tokens], through: tuple[str, ...] = ()
) -> Iterator[tuple[Source, Tokens]]:
    """Yield a registration's types, each with its file, through any macro that lists several.

    Such a macro must have one definition. `through` names those being followed, so that a cycle
    ends.
    """
    for argument in filter(None, arguments):
        name = argument[0].text
        found = census.project.bindings.definitions(name) if name not in through else []
        bodies = [(d.source, split_parameters(d.macro.body)) for d in found if d.macro]
        macro_source, listed = bodies[0] if len(bodies) == 1 else (source, [])
        if len(argument) == 1 and len(listed) > 1:
            yield from _types_as_written(census, macro_source, listed, (*through, name))
        else:
            yield source, argument
