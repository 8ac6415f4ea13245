"""Reads a declaration, an explicit instantiation or a demangled symbol into its parts.

Tokens do this, since tree-sitter knows neither `template class API X<int>;` nor a demangler's text.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, pairwise, takewhile
from typing import NamedTuple

from refactor.syntax.cpp.brackets import matching_bracket
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.tokens import Kind, Token, Tokens, code_tokens, encode, split_list

Words = tuple[str, ...]
_ENDS_OF_NAMES = ("{", ";", "=", "[", ":", ",")
_AFTER_PARAMETERS = ("const", "volatile", "noexcept", "throw", "override", "final", "requires")


class NamePart(NamedTuple):
    """One part of a qualified name, with its template arguments."""

    name: str  # `operator<<` is one name, and so is `~T`
    arguments: list[Tokens] | None
    token: Token  # the name's last
    first_token: Token


class TemplateParameter(NamedTuple):
    """One parameter of a `template <...>`."""

    name: str  # empty if it has none
    type: Words | None  # None if it stands for a type
    is_pack: bool
    default: Words = ()


class Signature(NamedTuple):
    """A declaration, in its parts."""

    headers: list[list[TemplateParameter]]  # one for each `template <...>`
    is_instantiation: bool
    is_extern: bool
    head: Tokens  # the specifiers and the result's type
    path: list[NamePart]
    parameters: list[Tokens] | None  # None for a class or a variable
    tail: Tokens  # up to the body
    has_body: bool

    @property
    def names(self) -> Words:
        """The parts of its qualified name, without their template arguments."""
        return tuple(part.name for part in self.path)

    @property
    def is_class(self) -> bool:
        """Whether it starts with `class` or `struct`, and is no function that returns one."""
        return self.parameters is None and words(self.head[:1]) in (("class",), ("struct",))

    @property
    def is_specialization(self) -> bool:
        """Whether it is an explicit specialization: every template header is `template <>`."""
        return bool(self.headers) and not any(self.headers)

    @property
    def trailing_result(self) -> Tokens:
        """The trailing return type with its `->`, or nothing if there is none."""
        before_constraints = takewhile(lambda token: token.text != "requires", self.tail)
        return tuple(dropwhile(lambda token: token.text != "->", before_constraints))

    @property
    def is_const(self) -> bool:
        """Whether it is a `const` member function."""
        return "const" in takewhile(lambda word: word in ("const", "volatile"), words(self.tail))


def words(tokens: Iterable[Token]) -> Words:
    return tuple(token.text for token in tokens)


def tokens_of(spelled: Words) -> Tokens:
    """Make tokens of some words. Their offsets belong to no file."""
    return tuple(code_tokens(encode(" ".join(spelled))))


def read_signature(tokens: Sequence[Token]) -> Signature | None:
    """Split a declaration into template headers, head, qualified name, parameters and tail.

    The head is all before the name, and the tail all between the parameters and the body. Give None
    if it has no name, or its parameters are never closed.
    """
    is_extern = words(tokens[:2]) == ("extern", "template")
    index, headers = int(is_extern), []
    while words(tokens[index : index + 1]) == ("template",) and (
        header := split_list(tokens, index + 1)
    ):
        pieces, past_header = header
        headers.append([_template_parameter(piece) for piece in pieces if piece])
        index = _past_constraints(tokens, past_header)
    # A `template` with no `<...>` starts an explicit instantiation.
    is_instantiation = words(tokens[index : index + 1]) == ("template",)
    first = index + is_instantiation
    start, path, index = _declared_name(tokens, first)
    if not path:
        return None
    parameters = None
    if words(tokens[index : index + 1]) == ("(",):
        if not (group := split_list(tokens, index)):
            return None
        _, past_list = group
        parameters, index = split_parameters(tokens[index + 1 : past_list - 1]), past_list
    tail = tuple(takewhile(lambda token: token.text not in ("{", ";", ":"), tokens[index:]))
    # `= default` defines a function as a body does.
    has_body = "{" in words(tokens[index:]) or words(tail[-2:]) == ("=", "default")
    head = tuple(tokens[first:start])
    # An `auto` parameter makes a function a template, though it has no header for that.
    if parameters and not is_instantiation and "auto" in words(tokens[:index]):
        headers, parameters = _with_invented_parameters(headers, parameters, path)
    return Signature(headers, is_instantiation, is_extern, head, path, parameters, tail, has_body)


def _past_constraints(tokens: Sequence[Token], index: int) -> int:
    """Give the index past a clause like `requires C<T> && (sizeof(T) > 2)`, if one starts here."""
    joining: Words = ("requires",)
    while index + 2 < len(tokens) and tokens[index].text in joining:
        # Skip the joining word, then a leading `::`, a name, and the brackets that follow.
        index, joining = index + 1, ("&&", "||", "::", "and", "or")
        index += tokens[index].text == "::"
        is_requires_expression = tokens[index].text == "requires"
        index += tokens[index].text != "("
        if words(tokens[index : index + 1]) in (("(",), ("<",)):
            _, index = split_list(tokens, index) or ([], index)
        if is_requires_expression and words(tokens[index : index + 1]) == ("{",):
            closing = matching_bracket([token.text for token in tokens], index)
            index = closing + 1 if closing else index
    return index


def _with_invented_parameters(
    headers: list[list[TemplateParameter]], parameters: list[Tokens], path: Sequence[NamePart]
) -> tuple[list[list[TemplateParameter]], list[Tokens]]:
    """Give the template headers and parameters, with each `auto` made a template parameter.

    `f(Number auto x)` becomes `template <class auto_0> f(auto_0 x)`.
    """
    invented, plain = [], []
    for number, tokens in enumerate(parameters):
        texts = words(without_default(tokens))
        if "auto" in texts:
            name, at = f"auto_{number}", texts.index("auto")
            qualifiers = [token for token in tokens[:at] if token.text in ("const", "volatile")]
            invented.append(TemplateParameter(name, type=None, is_pack="..." in texts))
            plain.append((*qualifiers, tokens[at]._replace(text=name), *tokens[at + 1 :]))
        else:
            plain.append(tokens)
    # The first headers belong to the class templates in the qualified name, as in `A<T>::f`.
    of_classes = sum(part.arguments is not None for part in path[:-1])
    of_function = [parameter for header in headers[of_classes:] for parameter in header]
    return ([*headers[:of_classes], of_function + invented] if invented else headers), plain


def without_attributes(tokens: Sequence[Token]) -> Tokens:
    """Drop each `[[...]]`, `__attribute__((...))` and `__declspec(...)`."""
    kept, index = [], 0
    while index < len(tokens):
        rest = words(tokens[index:]) if tokens[index].text == "[" else ()
        if rest[:2] == ("[", "[") and "]" in rest:
            index += rest.index("]") + len("]]")
        elif tokens[index].text in ("__attribute__", "__declspec") and (
            group := split_list(tokens, index + 1)
        ):
            _, index = group
        else:
            kept.append(tokens[index])
            index += 1
    return tuple(kept)


def split_parameters(tokens: Sequence[Token]) -> list[Tokens]:
    """Split a function's parameters, whose types and defaults may hold commas of their own."""
    commas = [-1, *commas_between_parameters(tokens), len(tokens)]
    pieces = (tuple(tokens[comma + 1 : following]) for comma, following in pairwise(commas))
    return [piece for piece in pieces if piece and words(piece) != ("void",)]


def commas_between_parameters(tokens: Sequence[Token]) -> Iterator[int]:
    """Yield the index of each comma that stands in no brackets and in no template's `<...>`.

    A `<` that nothing closes is a comparison, as in the default of `bool b = kA < kB`.
    """
    index = depth = 0
    while index < len(tokens):
        text = tokens[index].text
        follows_name = index > 0 and tokens[index - 1].kind is Kind.WORD
        if text == "<" and follows_name and not depth and (group := split_list(tokens, index)):
            _, index = group
            continue
        if text in ("(", "[", "{"):
            depth += 1
        elif text in (")", "]", "}"):
            depth -= 1
        elif text == "," and not depth:
            yield index
        index += 1


def without_default(parameter: Tokens) -> Tokens:
    """Give a parameter's tokens without its `= value`."""
    return tuple(takewhile(lambda token: token.text != "=", parameter))


def parameter_types(tokens: Sequence[Token]) -> list[list[str]] | None:
    """List the words of each parameter of a declaration, without its name and its default.

    Give None if it declares no function.
    """
    signature = read_signature(tokens)
    if not signature or signature.parameters is None:
        return None
    types = [list(words(without_default(parameter))) for parameter in signature.parameters]
    for written in types:
        *_, previous, last = ("::", *written)
        if last.isidentifier() and last not in KEYWORDS and previous not in ("::", "const"):
            written.pop()
    return types


def _template_parameter(tokens: Tokens) -> TemplateParameter:
    """Read one parameter of a `template <...>`, such as `class T = int` or `int... kN`."""
    *before, last = words(without_default(tokens)) or ("",)
    is_named = bool(before) and last.isidentifier() and last not in KEYWORDS and before[-1] != "::"
    without_name = before if is_named else [*before, last]
    kind = tuple(word for word in without_name if word != "...")
    is_type = kind[-1:] in (("typename",), ("class",))
    # The default starts past the last word and the `=`.
    name, default = last if is_named else "", words(tokens[len(before) + 2 :])
    value_type = None if is_type else kind
    return TemplateParameter(name, type=value_type, is_pack="..." in without_name, default=default)


def _declared_name(tokens: Sequence[Token], index: int) -> tuple[int, list[NamePart], int]:
    """Find the last qualified name before the parameters: its start, its parts and its end."""
    start, path = index, list[NamePart]()
    while index < len(tokens):
        token = tokens[index]
        # Attributes in `[[...]]` are skipped, and so are the parentheses of annotations.
        if words(tokens[index : index + 2]) == ("[", "[") and "]" in words(tokens[index:]):
            index = words(tokens).index("]", index) + 2
        elif token.text == "(" and (end := _end_of_annotation(tokens, index)):
            index = end
        elif token.text == "(" or token.text in _ENDS_OF_NAMES:
            break
        elif token.kind is Kind.WORD or token.text == "~":
            is_qualified = index > start and tokens[index - 1].text == "::"
            # Unless it goes on with a qualified name, this word starts a new one. In
            # `void ::a::f` the keyword is no scope, and the name starts at its `::`.
            if not is_qualified or not path or path[-1].name in KEYWORDS:
                start, path = index - is_qualified, []
            part, index = _name_part(tokens, index)
            path.append(part)
        else:
            index += 1
    return start, path, index


def _name_part(tokens: Sequence[Token], start: int) -> tuple[NamePart, int]:
    """Read one part of a qualified name with its `<...>`, and give the index past it."""
    end = start + 1 + (tokens[start].text == "~")
    if tokens[start].text == "operator":
        end += 1  # its sign may itself be a `(` or a `<`
        while end < len(tokens) and tokens[end].text not in ("(", "<"):
            end += 1
    spelled = tokens[start:end]
    group = split_list(tokens, end) if words(tokens[end : end + 1]) == ("<",) else None
    arguments = None
    if group:
        pieces, end = group
        arguments = [piece for piece in pieces if piece]
    # `operator new` keeps its space, and `operator<<` and `~T` have none.
    name = (" " if all(token.kind is Kind.WORD for token in spelled) else "").join(words(spelled))
    return NamePart(name, arguments, token=spelled[-1], first_token=spelled[0]), end


def _end_of_annotation(tokens: Sequence[Token], opening: int) -> int | None:
    """Give the index past the parentheses of `__declspec(x)` or `API(int)`, which a name follows.

    Give None if the `(` at `opening` is not of that kind, and so may open the parameters.
    """
    name, group = tokens[opening - 1].text, split_list(tokens, opening)
    if not group:
        return None
    _, end = group
    if end >= len(tokens):
        return None
    following = tokens[end]
    may_annotate = name.startswith("__") or name.isupper() or name in ("decltype", "alignas")
    goes_on = following.kind is Kind.WORD and following.text not in _AFTER_PARAMETERS
    return end if may_annotate and (goes_on or following.text in ("::", "*", "&")) else None
