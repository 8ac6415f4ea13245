"""A pattern of code and its text, read into tokens and placeholders."""

import re
from enum import Enum, auto
from functools import cache, cached_property
from itertools import groupby
from typing import NamedTuple

from refactor.rewrites.pattern.rewrite import FAMILY_PART, PLACEHOLDER, Malformed, Rewrite
from refactor.rewrites.replacements.template_layout import Hole, Template
from refactor.syntax.cpp.context import node_in
from refactor.syntax.cpp.fragments import parsable
from refactor.syntax.cpp.snippets import Construct, construct_of, statements_of
from refactor.syntax.cpp.tree import Tree, descendants, text_of
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.tokens import Kind, Token, code_tokens, decode, encode, words_of

_CASTS = ("static_cast", "reinterpret_cast", "const_cast", "dynamic_cast")
# `n_*2` and `T_* p` are no families.
_STAR_IN_A_NAME = re.compile(
    r"(?<=\w_)\*(?=_\w)|(?<=\w_)\*(?!\s*[\w$*])|(?<![\w)\]]\s)(?<![\w)\]])\*(?=_[A-Z\d]+\b)"
)
# tree-sitter's names for the statements that declare by a keyword, such as `typedef` and `using`.
KEYWORD_DECLARATIONS = (
    *("type_definition", "alias_declaration", "using_declaration"),
    *("static_assert_declaration", "namespace_alias_definition"),
)
_PAIRS = {"(": ")", "[": "]", "{": "}"}


class Category(Enum):
    """What kind of code a pattern is."""

    EXPRESSION = auto()
    STATEMENT = auto()
    TYPE = auto()


_FRAMES = {
    Category.EXPRESSION: ("int v = (", ");"),
    Category.STATEMENT: ("void f() { ", " }"),
    Category.TYPE: ("using T = ", ";"),
}


class Element(NamedTuple):
    """A token or a placeholder. A list takes in a comma beside it, which goes when it is empty."""

    text: str
    start: int
    end: int
    is_placeholder: bool = False
    lead: bytes = b""
    trail: bytes = b""

    @property
    def is_list(self) -> bool:
        return self.text.startswith("$$$")

    @property
    def family(self) -> tuple[str, str] | None:
        """For a name with a `*`, what stands before it and after it."""
        prefix, star, suffix = self.text.partition(FAMILY_PART)
        return (prefix, suffix) if star else None


def elements_of(text: str) -> list[Element]:
    """Split a pattern into tokens and placeholders. A `$$$LIST` takes in the comma beside it."""
    data, elements = encode(text), list[Element]()
    # With `_` for `$`, a placeholder is read as one word, at the same offsets.
    tokens = list(code_tokens(data.replace(b"$", b"_")))
    for token in tokens:
        spelled = decode(data[token.start : token.end])
        element = Element(spelled, token.start, token.end, bool(PLACEHOLDER.fullmatch(spelled)))
        previous = elements[-1] if elements else element
        if element.is_list and previous.text == ",":
            element = element._replace(
                start=elements.pop().start, lead=data[previous.start : token.start]
            )
        elif spelled == "," and previous.is_list and not (previous.lead or previous.trail):
            end = len(data) - len(data[token.end :].lstrip())
            element = elements.pop()._replace(end=end, trail=data[previous.end : end])
        elements.append(element)
    return elements


class CodePattern:
    """A parsed pattern of code, with its new text: one expression, one type, or statements."""

    def __init__(self, rewrite: Rewrite) -> None:
        """Parse a pattern and its text, or raise Malformed."""
        self.rewrite = rewrite = Rewrite(*(_STAR_IN_A_NAME.sub(FAMILY_PART, s) for s in rewrite))
        if FAMILY_PART in rewrite.text and FAMILY_PART not in rewrite.pattern:
            raise Malformed("the pattern has no *", rewrite.text, rewrite.text.index(FAMILY_PART))
        self.elements, self.text_elements = map(elements_of, rewrite)
        self.template_for = cache(self._make_template)
        fixed = [index for index, element in enumerate(self.elements) if not element.is_placeholder]
        if not fixed:
            raise Malformed("a pattern needs more than placeholders", rewrite.pattern, 0)
        self.first_fixed = fixed[0]
        for text in rewrite:
            _check_placeholders_and_brackets(text)
        # Each statement of a pattern of several, which are matched one by one.
        self.statements = [
            CodePattern(Rewrite(statement, ""))
            for statement in _split_into_statements(rewrite.pattern)
        ]
        self.category = Category.STATEMENT if self.statements else _category_of(rewrite.pattern)
        _check_text_suits(self.category, rewrite)
        self._classify()
        self._choose_what_to_search_for()

    def _classify(self) -> None:
        """Note whether the pattern is a name, a call, a cast, a chain or like a `typedef`."""
        code, texts = _as_parsable_code(self.rewrite.pattern), [e.text for e in self.elements]
        # A frame is the code to put around a text so that it parses as a statement or expression.
        statement = node_in(_FRAMES[Category.STATEMENT], code)
        expression = node_in(_FRAMES[Category.EXPRESSION], code)
        self.is_keyword_declaration = bool(statement and statement.type in KEYWORD_DECLARATIONS)
        self.is_name = all(text == "::" or text.isidentifier() for text in texts)
        self.is_c_cast = bool(expression and expression.type == "cast_expression")
        callee = expression and expression.child_by_field_name("function")
        # No code around a named cast can make it something else, so it can be matched alone.
        self.is_named_cast = texts[0] in _CASTS and bool(
            callee and callee.type == "template_function"
        )
        operator = text_of(expression and expression.child_by_field_name("operator"))
        # A pattern `a && b` also matches a part of the longer chain `c && a && b`.
        self.chain = operator if operator in ("&&", "||") else ""
        self.call = self._elements_of_call(code)

    def _elements_of_call(self, code: str) -> list[Element]:
        """Give the pattern without its `;` if it is one call of a fixed name, or else nothing."""
        node = node_in(_FRAMES[Category.EXPRESSION], code.removesuffix(";"))
        if not node or node.type != "call_expression":
            return []
        name, opening = self.elements[:2]
        if name.is_placeholder or opening.text != "(":
            return []
        return self.elements[:-1] if self.elements[-1].text == ";" else self.elements

    def _choose_what_to_search_for(self) -> None:
        """Make the regexes that find candidates, from the runs of tokens between placeholders."""
        runs = [
            list(run) for is_hole, run in groupby(self.elements, _is_placeholder) if not is_hole
        ]
        self.anchor = _regex_for(runs[0])
        # An anchor such as `(` is everywhere, and each place would be parsed. So a place counts
        # only if the longest run, the witness, follows it.
        is_vague = self.category is Category.EXPRESSION and not runs[0][0].text.isidentifier()
        self.witness = _regex_for(max(runs, key=len)) if is_vague else None

    @cached_property
    def has_statements(self) -> bool:
        """Whether it is a statement, or an expression that holds one, as a lambda does."""
        return self.category is Category.STATEMENT or any(e.text == ";" for e in self.elements)

    @property
    def holds_whole_arguments(self) -> bool:
        """Whether each placeholder of the pattern is a whole argument of a call."""
        arguments = _whole_arguments(self.elements)
        return all(element in arguments for element in self.elements if element.is_placeholder)

    @cached_property
    def changes_only_callee(self) -> bool:
        """Whether the pattern and its text differ only in their first token."""
        return [e.text for e in self.elements[1:]] == [e.text for e in self.text_elements[1:]]

    def _make_template(self, family_part: str) -> Template:
        """Cut the text into fixed parts and holes, with `family_part` in the place of `*`."""
        text = self.rewrite.text.replace(FAMILY_PART, family_part)
        elements = elements_of(text)
        arguments = _whole_arguments(elements)
        were_arguments = {element.text for element in _whole_arguments(self.elements)}
        # `(a + b)` needs no parentheses once it moves from an operand's place to an argument's.
        holes = [
            Hole(
                e.text,
                e.start,
                e.end,
                e.lead,
                e.trail,
                sheds_parentheses=e in arguments and e.text not in were_arguments,
            )
            for e in elements
            if e.is_placeholder
        ]
        return Template(encode(text), holes)

    @property
    def new_words(self) -> set[str]:
        """The names that the text has and the pattern does not."""
        old = {element.text for element in self.elements}
        return {e.text for e in self.text_elements if e.text.isidentifier()} - old - KEYWORDS


def _whole_arguments(elements: list[Element]) -> list[Element]:
    """Pick the elements that stand alone between a call's `(`, commas and `)`, and the lists."""
    # A list takes in the comma before it, so in `f($A, $$$REST)` the list is next after `$A`.
    return [
        element
        for before, element, after in zip(elements, elements[1:], elements[2:], strict=False)
        if element.is_list
        or (before.text in ("(", ",") and (after.text in (",", ")") or after.is_list))
    ]


def _split_into_statements(pattern: str) -> list[str]:
    """Split a pattern of several statements into those. For any other, give an empty list."""
    found = statements_of(_as_parsable_code(pattern)) if pattern.rstrip()[-1] in ";}" else []
    if len(found) < 2:
        return []
    # The nodes' offsets count from the start of the function that the pattern was parsed in.
    data, shift = encode(pattern), found[0].start_byte - next(code_tokens(encode(pattern))).start
    return [decode(data[node.start_byte - shift : node.end_byte - shift]) for node in found]


def _is_placeholder(element: Element) -> bool:
    return element.is_placeholder


def _regex_for(run: list[Element]) -> re.Pattern[bytes]:
    """Make a regex that finds a run of fixed tokens, in text with blank comments and literals."""
    # A literal shows only as `"`. The regex ends before one, or with it if it comes first.
    texts = [b'"' if e.text[-1] in "\"'" else encode(e.text) for e in run]
    texts = texts[: texts.index(b'"') or 1] if b'"' in texts else texts
    first, *others = (re.escape(text).replace(encode(FAMILY_PART), rb"\w+") for text in texts)
    if run[0].family:
        first = rb"\b%s\b" % first
    elif texts[0][:1].isalnum() or texts[0][:1] == b"_":
        # The word must be whole. Its start is tested last, as `re` finds leading text much faster.
        first += rb"(?<!\w%s)\b" % first
    return re.compile(rb"\s*".join([first, *others]))


def _as_parsable_code(text: str) -> str:
    """Respell a pattern for the parser, at the same length: `$X` becomes the name `_X`."""
    return decode(parsable(encode(text.replace("$", "_"))))


def _check_placeholders_and_brackets(text: str) -> None:
    """Raise Malformed for a misspelt placeholder, or a bracket that has no partner."""
    data, opened = encode(text), list[Token]()
    for token in code_tokens(data.replace(b"$", b"_")):
        spelled = decode(data[token.start : token.end])
        if token.kind is Kind.WORD and "$" in spelled and not PLACEHOLDER.fullmatch(spelled):
            raise Malformed("a placeholder is $NAME or $$$NAME, in capitals", text, token.start)
        if token.text in _PAIRS:
            opened.append(token)
        elif token.text in _PAIRS.values() and not (
            opened and _PAIRS[opened.pop().text] == token.text
        ):
            raise Malformed(f"this {token.text} closes nothing", text, token.start)
    if opened:
        raise Malformed(f"this {opened[-1].text} is never closed", text, opened[-1].start)


def _category_of(pattern: str) -> Category:
    """Say whether a pattern parses as an expression, a type or a statement, or raise Malformed."""
    named = _as_parsable_code(pattern)
    as_statement = node_in(_FRAMES[Category.STATEMENT], named)
    if as_statement and as_statement.type == "compound_statement" and ";" in named:
        # It could be a function's body, which no other statement can replace.
        cause = "a block alone is no pattern: leave out its braces, or add what stands before them"
        raise Malformed(cause, pattern, pattern.index("{"))
    # A frame is the code around the pattern, such as `using T = ` and `;` for a type.
    for category, frame in _FRAMES.items():
        if node_in(frame, named):
            return category
    # None fits, so find the first fault for the message to point at.
    opening, closing = _FRAMES[Category.STATEMENT if named[-1] in ";}" else Category.EXPRESSION]
    root = Tree(encode(opening + named + closing)).root
    faults = (n for node in descendants(root) for n in node.children if n.is_error or n.is_missing)
    column = next((fault.start_byte - len(opening) for fault in faults), 0)
    cause = "the pattern does not parse as an expression, a type or statements"
    raise Malformed(cause, pattern, min(column, len(pattern)))


def _check_text_suits(category: Category, rewrite: Rewrite) -> None:
    """Raise Malformed if several statements or an `if` would take the place of an expression."""
    construct = construct_of(words_of(_as_parsable_code(rewrite.text)))
    if category is Category.EXPRESSION and construct in (Construct.SEVERAL, Construct.OPEN_IF):
        cause = "the text is no expression, so the pattern must be a statement, with its ;"
        raise Malformed(cause, rewrite.pattern, len(rewrite.pattern))
