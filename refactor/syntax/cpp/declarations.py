"""The type names that a file declares at namespace scope."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from refactor.syntax.cpp.outline import Item, Namespace, outline
from refactor.syntax.cpp.signatures import split_parameters, without_attributes
from refactor.syntax.preprocessor.tokens import Kind, Token, Tokens, encode, split_list
from refactor.syntax.source import Source, per_source


class TypeName(NamedTuple):
    """A class, or an alias of a type or a namespace."""

    name: Namespace
    target: tuple[str, ...] | None  # None for a class
    source: Source
    item: Item


def declared_as(source: Source, name: str, within: Namespace = ()) -> list[TypeName]:
    """List a file's classes and aliases of this name.

    `within` is the namespace in which the name is sought. It only serves to skip a file that never
    opens its innermost part, so the results may lie in other namespaces.
    """
    if not _may_declare(source.data, name):
        return []  # which spares outlining the many files that only use the name
    if within and not re.search(rb"namespace[\w\s:]*\b%s\b" % encode(within[-1]), source.data):
        return []
    return [declared for declared in type_names(source) if declared.name[-1] == name]


def aliases_with(source: Source, word: str) -> list[TypeName]:
    """List a file's aliases whose target type has this word."""
    names = type_names(source) if encode(word) in source.data else ()
    return [declared for declared in names if word in (declared.target or ())]


@lru_cache(maxsize=256)
def _declaration_pattern(name: str) -> re.Pattern[bytes]:
    """Make a pattern for a name followed by what may follow it where a type is declared.

    That is `=`, `;`, `,`, `{`, a comment, an attribute, the `:` before base classes, or `final`.
    """
    return re.compile(
        re.escape(encode(name)) + rb"\s*(?:[=;,{/]|:(?!:)|final\b|\[\[|__attribute__)"
    )


def _may_declare(data: bytes, name: str) -> bool:
    """Whether a text seems to declare a type, an alias or a namespace alias of this name."""
    for match in _declaration_pattern(name).finditer(data):
        # The keyword must come shortly before the name, in the same declaration.
        before = data[max(0, match.start() - 200) : match.start()]
        keyword = re.search(rb"(using|typedef|struct|class|union)\b[^;{}=]*\Z", before)
        follows_body = before.rstrip().endswith(b"}")  # as in `typedef struct {...} name;`
        # A match is the name and the sign after it, such as the `fs =` of `namespace fs = a::b;`.
        if (
            keyword
            or follows_body
            or (match[0].endswith(b"=") and before.rstrip().endswith(b"namespace"))
        ):
            return True
    return False


@per_source
def type_names(source: Source) -> list[TypeName]:
    """List the classes and aliases that a file declares at namespace scope."""
    return [
        TypeName((*item.namespace, name), target, source, item)
        for item in outline(source)
        for name, target in _declared_by(item)
    ]


def _declared_by(item: Item) -> Iterator[tuple[str, tuple[str, ...] | None]]:
    """Yield the name that an item declares, with an alias's target, or None for a class."""
    words = item.words
    if words[0] in ("using", "typedef") and "{" not in words:
        item = item._replace(tokens=without_attributes(item.tokens))
        words = item.words
    if len(words) < 3:
        return
    if words[0] in ("using", "namespace") and words[2] == "=":
        # `using A = T;` or `namespace a = b;`
        yield words[1], tuple(words[3:-1])
    elif words[0] == "using" and words[1] != "namespace":
        # `using a::B;`
        yield words[-2], tuple(words[1:-1])
    elif words[0] == "typedef" and "{" not in words:
        yield from _names_of_typedef(item.tokens[1:-1])
    elif words[0] == "typedef" and words[-3] == "}" and words[-2].isidentifier():
        # `typedef struct {...} A;`
        yield words[-2], None
    elif (head := class_head(item.tokens)) and head.is_definition and not head.arguments:
        # `class A {...};`, but no specialization `class A<int> {...};`, which adds no name.
        yield head.name[-1], None


def _names_of_typedef(tokens: Tokens) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield each name in the `T A, *B` of a `typedef`, with its type. A `*` belongs to one name."""
    shared_type: list[str] = []
    for declarator in split_parameters(tokens):
        *before, name = (token.text for token in declarator)
        yield name, (*shared_type, *before)
        if not shared_type:
            shared_type = before
            while shared_type[-1:] in (["*"], ["&"], ["&&"]):
                shared_type.pop()


class ClassHead(NamedTuple):
    """A class's declaration, up to its bases or its body."""

    parameters: tuple[str, ...]  # the last word of each template parameter
    name: tuple[str, ...]  # as words
    arguments: list[tuple[Token, ...]]  # of a specialization
    is_definition: bool


def class_head(tokens: Sequence[Token]) -> ClassHead | None:
    """Read the start of a class, as `template <...> struct ALIGN(2) a::b<...> {`, or give None."""
    index, parameters = 0, []
    if tokens[0].text == "template" and (header := split_list(tokens, opening=1)):
        pieces, index = header
        parameters = [piece[-1].text for piece in pieces if piece]
    if index >= len(tokens) or tokens[index].text not in ("struct", "class", "union"):
        return None
    name: list[str] = []
    arguments: list[tuple[Token, ...]] = []
    index += 1
    while index < len(tokens) and tokens[index].text not in ("{", ":", ";", "final"):
        token = tokens[index]
        if group := split_list(tokens, index):
            # `<...>` holds a specialization's arguments, and `(...)` only those of a macro.
            pieces, index = group
            arguments = pieces if token.text == "<" else []
            continue
        # A word that follows no `::` starts the name afresh: what came before was a macro.
        starts_anew = token.kind is Kind.WORD and name[-1:] != ["::"]
        name = [token.text] if starts_anew else [*name, token.text]
        index += 1
    if not name or index >= len(tokens):
        return None
    return ClassHead(tuple(parameters), tuple(name), arguments, tokens[index].text != ";")


@per_source
def used_namespaces(source: Source) -> list[Namespace]:
    """List what the file's `using namespace` directives name."""
    if b"using namespace" not in source.data:
        return []
    return [
        tuple(word for word in item.words[2:-1] if word != "::")
        for item in outline(source)
        if item.words[:2] == ["using", "namespace"]
    ]
