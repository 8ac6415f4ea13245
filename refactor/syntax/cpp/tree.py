"""Parses one item with tree-sitter, once the macros that derail it are blanked."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

from refactor.syntax.cpp.outline import Item
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.tokens import Kind, Token, code_tokens, decode, encode, words_of

_LETTERS = {
    **dict.fromkeys(("inline", "static", "constexpr", "extern", "const", "typename"), "s"),
    **dict.fromkeys(("void", "bool", "char", "int", "short", "long", "float", "double"), "w"),
    **dict.fromkeys(("auto", "unsigned", "signed"), "w"),
    **dict.fromkeys(("struct", "class"), "c"),
    "operator": "o",
    "::": ":",
    ":": "?",
    "<<": "L",
    "&&": "&",
    "for": "f",
}
# Over one letter for each token: A is a name in capitals, D one like __device__, w any other.
_ANNOTATION = re.compile(
    r"D(?:\([^;{}()]*\))?"
    r"|A(?=[sAD]{0,8}:?[wA](?::w|<[^;{}]{0,200}>){0,8}[*&s]{0,8}[wo]|f)"  # API void f
    r"|(?<=[w*&])A(?=[wo]\()"  # void API f(
    r"|(?<=[w>*&]w)A(?=[,)=])"  # int x UNUSED
    r"|(?<=c)A(?:\([^;{]{0,40}\))?(?=w)"  # struct ALIGN(2) half
    r"|L<[^;{}]{0,200}?>>>"  # <<<grid, block>>>
)


class Tree:
    """An item's syntax tree. Its offsets, plus `base`, are the file's."""

    def __init__(self, text: bytes, tokens: Sequence[Token] = (), base: int = 0) -> None:
        """Parse `text`, which starts at offset `base` of its file.

        If its `tokens` are given, those that are annotations, such as `__device__`, are blanked
        first.
        """
        self.base = base
        self.text = text
        blanked = bytearray(text)
        if tokens:
            for token in _annotation_tokens(tokens):
                blanked[token.start - base : token.end - base] = b" " * (token.end - token.start)
        self.root = _parser().parse(bytes(blanked)).root_node

    @classmethod
    def in_file(cls, data: bytes, item: Item) -> "Tree":
        """Parse one item of a file by itself."""
        return cls(data[item.start : item.end], item.tokens, item.start)

    @classmethod
    def of_tokens(cls, tokens: Sequence[Token]) -> "Tree":
        """Parse what a macro expands to, which stands in no file."""
        placed, offset = [], 0
        for token in tokens:
            placed.append(token._replace(start=offset, end=offset + len(encode(token.text))))
            offset = placed[-1].end + 1
        return cls(encode(" ".join(token.text for token in tokens)), placed)

    def between(self, start: int, end: int) -> str:
        """Return source text by the tree's offsets, annotations included."""
        return decode(self.text[start:end])


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_cpp.language()))


def _annotation_tokens(tokens: Sequence[Token]) -> Iterator[Token]:
    """Yield the macros and CUDA keywords that stand as annotations, which tree-sitter cannot parse.

    Each token becomes one letter, and a pattern over those letters finds them.
    """
    # A template's type parameter is a plain word, `w`, even if it is in capitals.
    parameters = {
        name.text
        for keyword, name, after in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if keyword.text in ("typename", "class") and after.text in (",", ">", "=")
    }
    shape = "".join("w" if token.text in parameters else _class_letter(token) for token in tokens)
    for match in _ANNOTATION.finditer(shape):
        yield from tokens[match.start() : match.end()]


def _class_letter(token: Token) -> str:
    """Classify a token: `k` a keyword, `D` like `__device__`, `A` in capitals, `w` another word.

    `_LETTERS` has the tokens with letters of their own. Any other sign of one character stands for
    itself, and `x` for all else.
    """
    text = token.text
    if text in _LETTERS:
        return _LETTERS[text]
    if token.kind is not Kind.WORD:
        return text if len(text) == 1 and token.kind is Kind.PUNCTUATION else "x"
    # tree-sitter parses `__attribute__` itself, so that need not be blanked.
    if re.fullmatch(r"__[a-z_]+__|__forceinline", text) and not text.startswith("__attribute"):
        return "D"
    if text in KEYWORDS:
        return "k"
    # A name as short as `T` or `T1` is not taken for a macro.
    return "A" if text.isupper() and (len(text) > 2 or text[1:].isalpha()) else "w"


def text_of(node: Node | None) -> str:
    return decode(node.text or b"") if node else ""


def words_in(node: Node | None) -> list[str]:
    return words_of(text_of(node))


def named_children(node: Node | None) -> list[Node]:
    """List a node's children, without punctuation, keywords and comments."""
    return [child for child in node.named_children if child.type != "comment"] if node else []


def descendants(node: Node) -> Iterator[Node]:
    """Yield a node and all the named nodes below it, in the order of the text."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending += reversed(current.named_children)


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def declarators(declaration: Node) -> Iterator[Node]:
    """Walk from a declaration down to the name that it declares: `*p[2]`, `p[2]`, `p`."""
    node: Node | None = declaration
    while node:
        # tree-sitter gives `&r` and `(p)` no field for the declarator inside them.
        if node.type.endswith(("reference_declarator", "parenthesized_declarator")):
            node = next(iter(named_children(node)), None)
        else:
            node = node.child_by_field_name("declarator")
        if node:
            yield node


def function_declarator(declaration: Node) -> Node | None:
    return next((n for n in declarators(declaration) if n.type == "function_declarator"), None)


def type_parameters(template: Node) -> list[str | None]:
    """Name a template's parameters. One that is not a plain type is None."""
    names: list[str | None] = []
    for parameter in named_children(template.child_by_field_name("parameters")):
        # An "optional" parameter is one with a default, as in `class T = int`.
        is_type = parameter.type.removeprefix("optional_") == "type_parameter_declaration"
        name = next(iter(named_children(parameter)), None)
        names.append(text_of(name) if is_type and name else None)
    return names


def _parameter_type(parameter: Node, *, keeps_name: bool) -> tuple[str, ...]:
    """Give the words of a parameter without attributes and default, and its name only if asked."""
    dropped = [
        node for node in declarators(parameter) if node.type == "identifier" and not keeps_name
    ]
    dropped += [node for node in named_children(parameter) if node.type.startswith("attribute")]
    text = bytearray(parameter.text or b"")
    for node in dropped:
        start, end = node.start_byte - parameter.start_byte, node.end_byte - parameter.start_byte
        text[start:end] = b" " * (end - start)
    words = words_of(text.decode(errors="surrogateescape"))
    default = words_in(parameter.child_by_field_name("default_value"))
    # The default goes with the `=` before it.
    return tuple(words[: -len(default) - 1] if default else words)


def parameter_types(tokens: Sequence[Token], *, keeps_names: bool = False) -> list[tuple[str, ...]]:
    """Give the words of each parameter's type, from the tokens between a function's parentheses.

    `(void)` gives none, and a last `, ...` is a parameter of its own.
    """
    tree = Tree.of_tokens([*code_tokens(b"void f("), *tokens, *code_tokens(b");")])
    function = next(filter(None, map(function_declarator, named_children(tree.root))), None)
    nodes = named_children(function and function.child_by_field_name("parameters"))
    types = (_parameter_type(node, keeps_name=keeps_names) for node in nodes)
    is_variadic = [token.text for token in tokens[-2:]] == [",", "..."]
    return [words for words in types if words != ("void",)] + ([("...",)] if is_variadic else [])
