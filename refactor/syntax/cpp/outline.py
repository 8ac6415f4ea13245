"""Cuts a C++ file into its namespace-scope items.

Tokens do this, not the parser, which loses its place in a quarter of real files. Each item that a
rule cares about is then parsed by itself.
"""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from refactor.syntax.cpp.signatures import without_attributes
from refactor.syntax.preprocessor.conditions import CONTINUING, OPENING, nested
from refactor.syntax.preprocessor.directives import Directive
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.tokens import MAX_NESTING, Kind, Token, code_tokens, tokenize
from refactor.syntax.source import Source, per_source

Namespace = tuple[str, ...]  # an unnamed or inline one adds nothing


class Item(NamedTuple):
    """A declaration, a definition or a macro call."""

    tokens: tuple[Token, ...]
    namespace: Namespace

    @property
    def start(self) -> int:
        return self.tokens[0].start

    @property
    def end(self) -> int:
        return self.tokens[-1].end

    @property
    def words(self) -> list[str]:
        return [token.text for token in self.tokens]


class _StateAtIf(NamedTuple):
    """Where the splitter stood at an `#if`."""

    tokens: list[Token]
    length: int
    depth: int
    scopes: tuple[Namespace, ...]


class _Splitter:
    """Cuts a run of tokens into items."""

    def __init__(self, namespace: Namespace) -> None:
        self.items: list[Item] = []
        self._scopes: tuple[Namespace, ...] = (namespace,)  # the open ones, the innermost last
        self._tokens: list[Token] = []  # of the item so far
        self._depth = 0  # of the item's open parentheses and braces
        self._closed_groups = 0  # how many outermost pairs of those it has closed
        self._ends_in_requirements = False  # its last braces are a requires-expression's

    def feed(self, tokens: Iterable[Token]) -> None:
        """Add tokens to the current item, and end that at each `;` outside brackets."""
        for token in tokens:
            if not self._depth and self._takes_as_scope(token):
                continue
            self._tokens.append(token)
            if token.text == "{" and not self._depth:
                self._ends_in_requirements = _opens_requirements(self._tokens)
            if token.text in ("(", "{"):
                self._depth += 1
            elif token.text in (")", "}") and self._depth:
                self._depth -= 1
                self._closed_groups += not self._depth
            elif token.text == ";" and not self._depth:
                self.finish_item()

    def state(self) -> _StateAtIf:
        return _StateAtIf(self._tokens, len(self._tokens), self._depth, self._scopes)

    def start_branch(self, at_if: _StateAtIf) -> None:
        """Go back to the state at an `#if`, for its next branch.

        Branches may each open the same brace, which must count only once.
        """
        # An item goes on across branches only inside brackets that the last branch left balanced,
        # as with an `#if` in a function's body. Otherwise it ends here, and if the `#if` stood in
        # brackets, the next item starts with the tokens from before the `#if`.
        if at_if.depth != self._depth or not at_if.depth:
            self.finish_item()
            self._tokens = at_if.tokens[: at_if.length] if at_if.depth else []
        self._depth, self._scopes = at_if.depth, at_if.scopes

    def finish_item(self) -> None:
        """Make an item of the tokens so far, unless they are only a `;`, and start anew."""
        if self._tokens and self._tokens[0].text != ";":
            self.items.append(Item(tuple(self._tokens), self._scopes[-1]))
        self._tokens, self._closed_groups = [], 0

    def _takes_as_scope(self, token: Token) -> bool:
        """Follow a `{` or `}` at namespace scope, and say whether it opens or closes a namespace.

        The token may also show that the item before it has ended.
        """
        if token.text == "}":
            self.finish_item()
            self._scopes = self._scopes[:-1] or self._scopes  # the outermost one stays
            return True
        if self._tokens and self._ends_before(token):
            self.finish_item()
        if token.text != "{" or (names := _opened_scope(self._tokens)) is None:
            return False
        if len(self._scopes) < MAX_NESTING:
            self._scopes += (self._scopes[-1] + names,)
        self._tokens, self._closed_groups = [], 0
        return True

    def _ends_before(self, following: Token) -> bool:
        """Whether the item so far ends with no `;`: after a function's body or a macro call."""
        first, last = self._tokens[0].text, self._tokens[-1].text
        starts_item = following.kind is Kind.WORD or following.text == "::"
        if last == "}":
            # The name that a `typedef` declares comes after the braces.
            return starts_item and not self._ends_in_requirements and first != "typedef"
        # An item that starts like `static` or `__attribute__` is no macro call.
        if first in KEYWORDS or first.startswith("__"):
            return False
        # `NAME(...)`, with only that one outermost pair of brackets, is a macro call.
        if last == ")" and self._closed_groups == 1 and len(self._tokens) > 1:
            return starts_item and self._tokens[1].text == "("
        # A macro with no arguments, such as `BEGIN_NAMESPACE`, ends where a declaration starts.
        is_keyword = following.text in ("namespace", "template", "using", "typedef")
        return is_keyword and len(self._tokens) == 1


def _opens_requirements(tokens: Sequence[Token]) -> bool:
    """Whether the last token is the `{` of `requires requires (T t) {`, and so opens no body."""
    index, depth = len(tokens) - 2, 0
    # Step back over the parameters.
    while index > 0 and (depth or tokens[index].text == ")"):
        depth += (tokens[index].text == ")") - (tokens[index].text == "(")
        index -= 1
    is_requires = index > 0 and tokens[index].text == "requires"
    return is_requires and tokens[index - 1].text in ("requires", "&&", "||", "and", "or")


def _opened_scope(tokens: Sequence[Token]) -> Namespace | None:
    """If these tokens before a `{` open a namespace, give its names.

    `extern "C"` and an inline namespace add none. Anything else gives None.
    """
    words = [token.text for token in tokens[:MAX_NESTING]]
    if words[:1] == ["namespace"]:
        return _namespace_names(tokens[1:MAX_NESTING])
    is_linkage = words[:1] == ["extern"] and len(words) == 2
    return () if is_linkage or words[:2] == ["inline", "namespace"] else None


def _namespace_names(head: Sequence[Token]) -> Namespace:
    """Give the names in what follows `namespace`, as `a` and `b` in `[[x]] a::b VISIBLE(x)`."""
    words = [token.text for token in without_attributes(head) if token.text != "inline"]
    # An attribute's macro may come first. Only its capitals tell it from the name.
    if len(words) > 1 and words[0].isupper() and words[1].isidentifier() and not words[1].isupper():
        del words[0]
    return tuple(word for index, word in enumerate(words) if not index or words[index - 1] == "::")


def split_items(tokens: Iterable[Token], namespace: Namespace = ()) -> list[Item]:
    """Split tokens, which start inside `namespace`, into declarations and macro calls."""
    splitter = _Splitter(namespace)
    splitter.feed(tokens)
    splitter.finish_item()
    return splitter.items


@per_source
def outline(source: Source) -> list[Item]:
    """Cut a file's code into its declarations and macro calls at namespace scope."""
    splitter, position = _Splitter(namespace=()), 0
    state_at: dict[Directive, _StateAtIf] = {}
    for directive, branches, _ in nested(source.directives):
        splitter.feed(code_tokens(source.data, position, directive.start))
        if directive.keyword in OPENING:
            state_at[directive] = splitter.state()
        elif directive.keyword in CONTINUING and branches:
            splitter.start_branch(state_at[branches[0]])
        position = directive.end
    splitter.feed(code_tokens(source.data, position))
    splitter.finish_item()
    return splitter.items


def may_stand_for(words: Sequence[str], used_in: Namespace, full_name: Namespace) -> bool:
    """Whether a name written in a namespace can stand for `full_name`.

    In `a::b`, `f` may be `f`, `a::f` or `a::b::f`, and `::f` is only the first.
    """
    path = tuple(word for word in words if word != "::")
    depths = [0] if words[0] == "::" else range(len(used_in) + 1)
    return any(used_in[:depth] + path == full_name for depth in depths)


def item_at(source: Source, offset: int) -> Item | None:
    return next((item for item in outline(source) if item.start <= offset < item.end), None)


def line_after(source: Source, offset: int) -> int:
    """Find where lines can follow the code that ends at `offset`: past its trailing comment."""
    for token in tokenize(source.data, offset):
        if token.kind is not Kind.COMMENT:
            return token.end if token.kind is Kind.NEWLINE else offset
    return len(source.data)


def line_before(source: Source, offset: int) -> int:
    """Find where lines can precede the code that starts at `offset`: above its comment."""
    previous_end = max(
        [item.end for item in outline(source) if item.end <= offset]
        + [directive.end for directive in source.directives if directive.end <= offset],
        default=0,
    )
    # `start` moves past each blank line and line of code, and so stays above the last comments.
    start, line_is_empty = previous_end, not previous_end
    # The rest of the line on which the previous item or directive ends belongs to that.
    is_code_line = bool(previous_end)
    for token in tokenize(source.data, previous_end, offset):
        if token.kind is Kind.NEWLINE:
            if line_is_empty or is_code_line:
                start = token.end
            line_is_empty, is_code_line = True, False
        else:
            line_is_empty = False
            if token.kind is not Kind.COMMENT:
                start, is_code_line = token.end, True
    return start or source.start_after_bom


@per_source
def start_of_code(source: Source) -> int:
    """Find a place after `#pragma once` or the include guard, and before any namespace."""
    opening = [directive for directive in source.directives if directive.start < source.first_token]
    # Go past the opening directives, up to the first that leaves a condition in force: text put
    # under that would be hidden from some builds.
    if plain := list(takewhile(lambda d: not source.condition_at(d.end), opening)):
        return source.next_line(plain[-1].end)
    return max(
        source.line_start(opening[0].start if opening else source.first_token),
        source.start_after_bom,
    )
