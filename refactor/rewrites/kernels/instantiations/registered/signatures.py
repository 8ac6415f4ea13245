"""Turns an exported kernel's declaration into the statement that instantiates it."""

import re
from itertools import chain
from typing import NamedTuple

from refactor.rewrites.kernels.instantiations.registered.statements import context_position
from refactor.syntax.cpp.outline import Item
from refactor.syntax.cpp.signatures import (
    Signature,
    commas_between_parameters,
    read_signature,
    words,
)
from refactor.syntax.cpp.tree import parameter_types
from refactor.syntax.preprocessor.tokens import decode, spell, split_list
from refactor.syntax.source import Source

_SPECIFIERS = ("inline", "static", "extern", "constexpr")  # not allowed on an instantiation


class KernelSignature(NamedTuple):
    """A kernel's declaration, in the parts that an instantiation repeats."""

    name: str
    result: tuple[str, ...]  # the export marker and the return type
    template_parameters: tuple[str, ...]
    parameters: tuple[tuple[str, ...], ...]
    # If directives stand among the parameters, those are one piece, with a word for each line.
    has_directives: bool = False

    @property
    def is_context_only(self) -> bool:
        """Whether the kernel's only template parameter is its context, so that it takes no type."""
        return len(self.template_parameters) == 1

    def statement(self, type_name: str, context: str) -> tuple[str, list[str]]:
        """Return the instantiation up to its `(`, and the types of its parameters."""
        # The usual order is `<T, Context>`, with the context second.
        is_usual = context_position(self.template_parameters) == 1
        given = (type_name, context) if is_usual else (context, type_name)
        values = dict(
            zip(
                self.template_parameters, (context,) if self.is_context_only else given, strict=True
            )
        )

        def filled(texts: tuple[str, ...]) -> str:
            """Spell words with the arguments for the template parameters, but not after a `::`."""
            pairs = zip(("", *texts), texts, strict=False)
            text = spell(
                word if before == "::" else values.get(word, word) for before, word in pairs
            )
            # Keep each line break, but not the white space around it.
            return re.sub(r" *\n\s*", "\n", text)

        head = f"template {filled(self.result)} {self.name}<{', '.join(values.values())}>("
        return head, [filled(parameter) for parameter in self.parameters]


def read_kernel(item: Item, export: str, source: Source) -> KernelSignature | None:
    """Read a function template of a type and a context, or of a context alone.

    The context is the backend's class, and `export` the export macro. Give None for any other
    declaration, and for one with a leading `[[attribute]]` or an `auto` result.
    """
    signature = read_signature([token for token in item.tokens if token.text != export])
    if not signature or signature.parameters is None or not _is_template_of_types(signature):
        return None
    result = [word for word in words(signature.head) if word not in _SPECIFIERS]
    if result[:1] == ["["] or "auto" in result:
        return None
    # A parameter list with an `#if` in it is copied as one piece, with its directives.
    if verbatim := _parameters_if_conditional(item, source):
        parameters = [verbatim]
    else:
        # `decltype(x)` needs the name of the parameter x.
        keeps_names = any("decltype" in words(tokens) for tokens in signature.parameters)
        read = (parameter_types(tokens, keeps_names=keeps_names) for tokens in signature.parameters)
        parameters = list(chain.from_iterable(read))
        if len(parameters) != len(signature.parameters):
            return None  # one of them could not be read
    name, type_names = signature.path[0].name, tuple(p.name for p in signature.headers[0])
    return KernelSignature(name, (export, *result), type_names, tuple(parameters), bool(verbatim))


def _is_template_of_types(signature: Signature) -> bool:
    """Whether a declaration is a primary template of one or two types, with an unqualified name."""
    if len(signature.headers) != 1 or len(signature.path) != 1:
        return False
    (parameters,), (name,) = signature.headers, signature.path
    # Only a value such as `int N` has a `type`.
    are_named_types = all(p.name and not p.type and not p.is_pack for p in parameters)
    return name.arguments is None and len(parameters) in (1, 2) and are_named_types


def _parameters_if_conditional(item: Item, source: Source) -> tuple[str, ...]:
    """Return the parameter list without its defaults, if a directive stands in it."""
    opening = item.words.index("(")
    # `end` is past the `)`. A list that never closes counts as empty.
    _, end = split_list(item.tokens, opening) or ([], opening + 1)
    inside = item.tokens[opening + 1 : end - 1]
    first, last = item.tokens[opening].start, item.tokens[end - 1].start
    lines = [
        (d.start, f"\n{decode(source.data[d.start : d.end])}\n")
        for d in source.directives
        if first < d.start < last
    ]
    if not lines:
        return ()
    kept: list[str] = []
    commas = {inside[index].start for index in commas_between_parameters(inside)}
    is_in_default = False
    for offset, word in sorted([*lines, *((token.start, token.text) for token in inside)]):
        if word == "=":
            is_in_default = True
        elif word.startswith("\n") or offset in commas:  # a directive or a comma ends a default
            is_in_default = False
        if not is_in_default:
            kept.append(word)
    return tuple(kept)
