"""Turns an exported kernel's declaration into the statement that instantiates it."""

from typing import NamedTuple

from tree_sitter import Node

from refactor.rewrites.instantiate.statements import context_position
from refactor.syntax.outline import Item
from refactor.syntax.tokens import spell, words_of
from refactor.syntax.tree import (
    Tree,
    declarators,
    function_declarator,
    parts,
    text_of,
    type_parameters,
    words_in,
)

_SPECIFIERS = ("inline", "static", "extern", "constexpr")  # not allowed on an instantiation


class Signature(NamedTuple):
    name: str
    result: tuple[str, ...]  # the export marker and the return type
    template_parameters: tuple[str, str]
    parameters: tuple[tuple[str, ...], ...]

    def statement(self, type_name: str, context: str) -> tuple[str, list[str]]:
        """Return the instantiation up to its `(`, and the types of its parameters."""
        first, second = self.template_parameters
        is_usual = context_position(self.template_parameters) == 1
        values = (
            {first: type_name, second: context} if is_usual else {first: context, second: type_name}
        )

        def filled(words: tuple[str, ...]) -> str:
            pairs = zip(("", *words), words, strict=False)
            return spell(
                word if before == "::" else values.get(word, word) for before, word in pairs
            )

        head = f"template {filled(self.result)} {self.name}<{values[first]}, {values[second]}>("
        return head, [filled(parameter) for parameter in self.parameters]


def read_signature(item: Item, export: str) -> Signature | None:
    """Read a function template with two type parameters. Anything else is no kernel."""
    tokens = item.tokens
    if "{" in item.words and tokens[-1].text == "}":  # the body says nothing, and may not parse
        tokens = (*tokens[: item.words.index("{")], tokens[-1]._replace(text=";"))
    tree = Tree.of_tokens([token for token in tokens if token.text != export])
    template = next(iter(parts(tree.root)), None)
    if tree.root.has_error or not template or template.type != "template_declaration":
        return None
    declaration, names = parts(template)[-1], type_parameters(template)
    function = function_declarator(declaration)
    name = function.child_by_field_name("declarator") if function else None
    if not function or not name or name.type != "identifier":
        return None
    if len(names) != 2 or not names[0] or not names[1]:
        return None
    before_name = text_of(declaration)[: name.start_byte - declaration.start_byte]
    result = [word for word in words_of(before_name) if word not in _SPECIFIERS]
    if result[:1] == ["["] or "auto" in result:
        return None
    parameters = map(_parameter_type, parts(function.child_by_field_name("parameters")))
    return Signature(text_of(name), (export, *result), (names[0], names[1]), tuple(parameters))


def _parameter_type(parameter: Node) -> tuple[str, ...]:
    """Drop the parameter's name, attributes and default."""
    dropped = [node for node in declarators(parameter) if node.type == "identifier"]
    dropped += [node for node in parts(parameter) if node.type.startswith("attribute")]
    text = bytearray(parameter.text or b"")
    for node in dropped:
        start, end = node.start_byte - parameter.start_byte, node.end_byte - parameter.start_byte
        text[start:end] = b" " * (end - start)
    words = words_of(text.decode(errors="surrogateescape"))
    default = words_in(parameter.child_by_field_name("default_value"))
    return tuple(words[: -len(default) - 1] if default else words)
