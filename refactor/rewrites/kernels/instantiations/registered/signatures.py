"""Turns an exported kernel's declaration into the statement that instantiates it."""

import re
from typing import NamedTuple

from refactor.rewrites.kernels.instantiations.registered.statements import context_position
from refactor.syntax.cpp.outline import Item
from refactor.syntax.cpp.tree import (
    Tree,
    function_declarator,
    parameter_type,
    parts,
    text_of,
    type_parameters,
    words_in,
)
from refactor.syntax.preprocessor.tokens import code_tokens, decode, spell, split_list, words_of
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
        return len(self.template_parameters) == 1

    def statement(self, type_name: str, context: str) -> tuple[str, list[str]]:
        """Return the instantiation up to its `(`, and the types of its parameters."""
        is_usual = context_position(self.template_parameters) == 1
        given = (type_name, context) if is_usual else (context, type_name)
        values = dict(
            zip(
                self.template_parameters, (context,) if self.is_context_only else given, strict=True
            )
        )

        def filled(words: tuple[str, ...]) -> str:
            pairs = zip(("", *words), words, strict=False)
            text = spell(
                word if before == "::" else values.get(word, word) for before, word in pairs
            )
            return re.sub(r" *\n\s*", "\n", text)

        head = f"template {filled(self.result)} {self.name}<{', '.join(values.values())}>("
        return head, [filled(parameter) for parameter in self.parameters]


def read_signature(item: Item, export: str, source: Source) -> KernelSignature | None:
    """Read a function template of a type and a context, or of a context alone."""
    tokens = item.tokens
    verbatim = _with_directives(item, source)
    if verbatim:
        tokens = (*tokens[: item.words.index("(") + 1], *code_tokens(b");"))
    elif "{" in item.words and tokens[-1].text == "}":  # the body says nothing, and may not parse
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
    if len(names) not in (1, 2) or None in names:
        return None
    before_name = text_of(declaration)[: name.start_byte - declaration.start_byte]
    result = [word for word in words_of(before_name) if word not in _SPECIFIERS]
    if result[:1] == ["["] or "auto" in result:
        return None
    nodes = parts(function.child_by_field_name("parameters"))
    # `decltype(x)` needs the name of the parameter x.
    keeps_names = "decltype" in words_in(function)
    parameters = (
        (verbatim,) if verbatim else tuple(parameter_type(n, keeps_name=keeps_names) for n in nodes)
    )
    return KernelSignature(
        text_of(name), (export, *result), tuple(map(str, names)), parameters, bool(verbatim)
    )


def _with_directives(item: Item, source: Source) -> tuple[str, ...]:
    """Return the parameter list without its defaults, if a directive stands in it."""
    opening = item.words.index("(")
    end = (split_list(item.tokens, opening) or ([], opening + 1))[1]
    inside = item.tokens[opening + 1 : end - 1]
    first, last = item.tokens[opening].start, item.tokens[end - 1].start
    lines = [
        (d.start, f"\n{decode(source.data[d.start : d.end])}\n")
        for d in source.directives
        if first < d.start < last
    ]
    words, depth, is_default = [], 0, False
    if lines:
        for _, word in sorted([*lines, *((token.start, token.text) for token in inside)]):
            depth += (word in ("(", "{")) - (word in (")", "}"))
            is_default = word == "=" or (
                is_default and not (word[0] == "\n" or (word == "," and not depth))
            )
            words += [word] if not is_default else []
    return tuple(words)
