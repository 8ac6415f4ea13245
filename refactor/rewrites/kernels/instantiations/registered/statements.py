"""Reads explicit instantiations, and the macros that write them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from refactor.syntax.cpp.outline import Item, split_items
from refactor.syntax.preprocessor.directives import Macro
from refactor.syntax.preprocessor.tokens import Kind, Token, Tokens, split_list
from refactor.syntax.source import Source

# `template` followed by a declaration, not by `<` or a class. Quick, and it errs towards yes.
INSTANTIATION = re.compile(
    rb"template(?<![\w.>:]template)[\s\\]++(?!class\b|struct\b)[\w:(][\w\s\\:*&(#]{1,200}+<"
)
DEDUCED_INSTANTIATION = re.compile(rb"(?m)^[^/*\n]*\btemplate[\s\\]++[\w:][\w\s\\:*&]{1,200}+\(")


class InstantiationStatement(NamedTuple):
    """`template void f<A, B>(...)`, or an explicit specialization. Arguments may be deduced."""

    name: tuple[str, ...]  # as words
    arguments: list[Tokens]
    item: Item
    parameters: list[Tokens]

    @property
    def is_specialization(self) -> bool:
        return self.item.tokens[1].text == "<"


def read_statement(item: Item) -> InstantiationStatement | None:
    tokens = item.tokens
    if tokens[0].text != "template" or len(tokens) < 6 or tokens[1].text in ("class", "struct"):
        return None
    if tokens[1].text == "<" and (tokens[2].text != ">" or tokens[3].text in ("class", "struct")):
        return None
    index = 3 if tokens[1].text == "<" else 1
    while index < len(tokens) and tokens[index].text != "{":
        if not (group := split_list(tokens, index)):
            index += 1
            continue
        following = tokens[group[1]].text if group[1] < len(tokens) else ";"
        if tokens[index].text == "<" and following in ("(", ";"):
            name = qualified_name_before(tokens, index)
            parameters = split_list(tokens, group[1]) or ([], 0)
            arguments = list(filter(None, group[0]))
            return (
                InstantiationStatement(name, arguments, item, parameters[0])
                if name and len(arguments) <= 2
                else None
            )
        if tokens[index].text == "(" and following in (";", "{", "noexcept"):
            name = qualified_name_before(tokens, index)
            return InstantiationStatement(name, [], item, group[0]) if name else None
        index = group[1]
    return None


def qualified_name_before(tokens: Sequence[Token], end: int) -> tuple[str, ...]:
    start = end - 1
    if start < 0 or tokens[start].kind is not Kind.WORD:
        return ()
    while start > 1 and tokens[start - 1].text == "::" and tokens[start - 2].text != "void":
        start -= 2
    start -= start > 0 and tokens[start - 1].text == "::"
    return tuple(token.text for token in tokens[start:end])


def context_position(arguments: Sequence[str]) -> int:
    """Tell the context from the element type. Unless the names say otherwise, it is second."""
    is_context = [bool(re.search(r"(?i)context|ctx|device", text)) for text in arguments]
    return 0 if is_context == [True, False] else 1


class InstantiationMacro(NamedTuple):
    macro: Macro
    source: Source
    statements: list[InstantiationStatement]

    @property
    def name(self) -> str:
        return self.macro.name.text

    @property
    def is_generic(self) -> bool:
        """Whether the kernel's name is one of its arguments."""
        return self.statements[0].name[-1] in (self.macro.parameters or ())

    @property
    def ends_statement(self) -> bool:
        return self.macro.body[-1].text in (";", "}")


def instantiation_macros(source: Source) -> Iterator[InstantiationMacro]:
    for directive in source.directives:
        has_statement = INSTANTIATION.search(source.data, directive.start, directive.end)
        if has_statement and (macro := source.macro_of(directive)):
            statements = filter(None, map(read_statement, split_items(macro.body)))
            if found := [
                s for s in statements if not s.is_specialization and len(s.arguments) == 2
            ]:
                yield InstantiationMacro(macro, source, found)


def exports_template(data: bytes, export: Sequence[str]) -> bool:
    markers = "|".join(map(re.escape, export)).encode()
    return bool(markers and re.search(rb"template\s*<[^;{}]{0,400}?\b(?:%s)\b" % markers, data))
