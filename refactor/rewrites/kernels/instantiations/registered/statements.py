"""Reads explicit instantiations, and the macros that write them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from refactor.syntax.cpp.outline import Item, split_items
from refactor.syntax.cpp.signatures import Signature, Words, read_signature
from refactor.syntax.preprocessor.directives import Macro
from refactor.syntax.preprocessor.tokens import Tokens
from refactor.syntax.source import Source

# `template` followed by a declaration, not by `<` or a class. Quick, and it errs towards yes.
INSTANTIATION = re.compile(
    rb"template(?<![\w.>:]template)[\s\\]++(?!class\b|struct\b)[\w:(][\w\s\\:*&(#]{1,200}+<"
)
DEDUCED_INSTANTIATION = re.compile(rb"(?m)^[^/*\n]*\btemplate[\s\\]++[\w:][\w\s\\:*&]{1,200}+\(")


class InstantiationStatement(NamedTuple):
    """An instantiation `template void f<A, B>(...)`, or an explicit specialization.

    Its template arguments may be left to deduction.
    """

    signature: Signature
    item: Item  # for one that a macro makes, it may have only the namespace

    @property
    def name(self) -> Words:
        """The words of the function's qualified name, with its `::`s."""
        return tuple(word for name in self.signature.names for word in ("::", name))[1:]

    @property
    def arguments(self) -> list[Tokens]:
        """The template arguments that are spelled after the function's name."""
        return self.signature.path[-1].arguments or []


def as_statement(signature: Signature | None, item: Item) -> InstantiationStatement | None:
    """Give an explicit instantiation or specialization that can be a kernel's, or else None.

    A kernel is a function outside any class template, with at most two template arguments: a type
    and a context.
    """
    if not signature or signature.is_class or signature.is_extern:
        return None
    *outer, last = signature.path
    is_explicit = signature.is_instantiation or signature.is_specialization
    is_member = any(part.arguments is not None for part in outer)
    fits = is_explicit and not is_member and len(last.arguments or ()) <= 2
    return InstantiationStatement(signature, item) if fits else None


def context_position(arguments: Sequence[str]) -> int:
    """Give the index of the context, the backend's class, among a kernel's two arguments.

    The other is the element type. Unless the names say otherwise, the context is second.
    """
    is_context = [bool(re.search(r"(?i)context|ctx|device", text)) for text in arguments]
    return 0 if is_context == [True, False] else 1


class InstantiationMacro(NamedTuple):
    """A macro whose replacement list instantiates kernels."""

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
        """Whether its body ends in `;` or `}`, so that a call needs no `;` of its own."""
        return self.macro.body[-1].text in (";", "}")


def instantiation_macros(source: Source) -> Iterator[InstantiationMacro]:
    """Yield a file's macros whose bodies instantiate a function for two template arguments."""
    for directive in source.directives:
        has_statement = INSTANTIATION.search(source.data, directive.start, directive.end)
        if has_statement and (macro := source.macro_of(directive)):
            statements = filter(
                None, (as_statement(read_signature(i.tokens), i) for i in split_items(macro.body))
            )
            if found := [
                s for s in statements if s.signature.is_instantiation and len(s.arguments) == 2
            ]:
                yield InstantiationMacro(macro, source, found)


def exports_template(data: bytes, export: Sequence[str]) -> bool:
    """Whether a text seems to have one of the `export` macros on a template."""
    markers = "|".join(map(re.escape, export)).encode()
    # The macro must come before the next `;` or brace that stands in no comment.
    head = rb"template\s*<(?>//.*|/\*(?s:.*?)\*/|[^;{}])*?"
    return bool(markers and re.search(head + rb"\b(?:%s)\b" % markers, data))
