"""Finds a pattern in a file. Tokens are compared, and tree-sitter says where each part ends."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice, repeat
from typing import NamedTuple

from tree_sitter import Node

from refactor.rewrites.pattern.code_patterns import Category, CodePattern, Element
from refactor.rewrites.pattern.rewrite import FAMILY_PART
from refactor.syntax.cpp.context import BODIES, Position, Statement, is_declared
from refactor.syntax.cpp.fragments import (
    Fragment,
    alone,
    statement_around,
)
from refactor.syntax.cpp.neighbours import (
    body_start,
    parentheses_at,
    qualifier_before,
    text_after,
    text_before,
    tokens_before,
)
from refactor.syntax.cpp.statement_bounds import end_of_statement, plain_text, without_directives
from refactor.syntax.preprocessor.tokens import Token, code_tokens, decode
from refactor.syntax.source import Source

_WHOLE = re.compile(
    r"\w+_(expression|statement|literal)|for_range_loop|declaration|(type_|qualified_)?identifier"
    r"|(template|primitive|dependent)_type|type_descriptor|sized_type_specifier|template_function"
    r"|this|true|false|null|nullptr|concatenated_string|initializer_list|decltype"
)
_HOLDING_NO_WHOLE = ("sized_type_specifier", "lambda_capture_specifier")
_PARTS_OF_NAMES = ("qualified_identifier", "template_type", "template_function", "template_method")
_BRACKET = re.compile(rb"[()]")
_CAST_OPERAND = re.compile(rb">\s*\(")
_WORD_BEFORE = re.compile(rb"\b(\w+)\s*\Z")
_LONGEST_WORD = 100
_BEFORE_CASTS = (b"return", b"case", b"else", b"throw", b"co_return")
_AMBIGUOUS_CAST = re.compile(rb"\((\s*(?:\w*::)*(\w+)\s*)\)(?=\s*[-+*&(])")
_SIMPLE_CAST = re.compile(rb'\w+\s*<\s*([^()\s][^()]*?)\s*>\s*\(\s*([^"\s][^"]*?)\s*\)')
_LONGEST_HOLE = 2000  # tokens, where nothing parses


class Binding(NamedTuple):
    """The code that one placeholder of a match stands for."""

    name: str
    start: int
    end: int
    kind: str  # tree-sitter's type of it; empty for a list


class Match(NamedTuple):
    """One place where a pattern fits."""

    start: int
    end: int
    bindings: tuple[Binding, ...]  # in the pattern's order, with each repetition
    kind: str
    is_body: bool = False  # of an `if` or a loop, without braces
    family_part: str = ""  # what the pattern's `*` stands for

    def moved(self, distance: int) -> "Match":
        """Give the match with all its offsets shifted."""
        bindings = (Binding(n, a + distance, b + distance, k) for n, a, b, k in self.bindings)
        return self._replace(
            start=self.start + distance, end=self.end + distance, bindings=tuple(bindings)
        )


_Ends = Callable[[Element, int], Iterator[tuple[int, str]]]


class Lookups(NamedTuple):
    """What tree-sitter cannot know about a name."""

    is_type: Callable[[str, int], bool] = lambda name, offset: False
    is_macro: Callable[[str], bool] = lambda name: False
    may_precede_statement: Callable[[str], bool] = lambda name: False


class Finder:
    """Finds one pattern in one file."""

    def __init__(self, pattern: CodePattern, source: Source, lookups: Lookups) -> None:
        self._pattern, self._source, self._lookups = pattern, source, lookups
        # A macro's call may also stand in a condition.
        in_conditions = lookups.is_macro(pattern.elements[0].text)
        self._plain = self._disambiguated(plain_text(source, keeps_conditions=in_conditions))
        self._last_fragment: Fragment | None = None
        self.matches: list[Match] = []
        self.unparsed: list[int] = []  # where the tokens fit, and the code does not parse
        self.near_misses: list[int] = []  # calls whose tokens fit, in code that parses

    def _disambiguated(self, plain: bytes) -> bytes:
        """Respell, at the same offsets, each possible match that the parser would misread.

        `emit f(a);` would read as a declaration, so the macro is blanked. `(real)(a)` would read as
        a call, so the cast is respelled.
        """
        pattern, text = self._pattern, bytearray(plain)
        if not pattern.is_cast:
            for anchor in pattern.anchor.finditer(plain):
                start = anchor.start()
                word = _WORD_BEFORE.search(plain, max(0, start - _LONGEST_WORD), start)
                if word and self._lookups.may_precede_statement(decode(word[1])):
                    text[word.start(1) : word.end(1)] = b" " * len(word[1])
                elif word and word[1] not in _BEFORE_CASTS:
                    continue
                cast = _AMBIGUOUS_CAST.match(plain, start) if pattern.is_c_cast else None
                if cast and not pattern.elements[1].is_placeholder:
                    # The pattern has the type, so a `!` can stand for the cast. It binds alike.
                    text[start : cast.end()] = b"!".ljust(len(cast[0]))
                elif cast and cast[1][2:] and self._lookups.is_type(decode(cast[2]), start):
                    # The name has at least three bytes, so `int` fits in its place.
                    text[cast.start(1) : cast.end(1)] = b"int".rjust(len(cast[1]))
        return bytes(text)

    @cached_property
    def _plain_without_directives(self) -> bytes:
        return without_directives(self._source, self._plain)

    @cached_property
    def _data_without_directives(self) -> bytes:
        return without_directives(self._source, self._source.data)

    def find(self) -> "Finder":
        """Fill `matches` in the order of the file, outer ones first, and return this finder."""
        if self._pattern.statements:
            return self._find_statements()
        plain, witness = self._plain, self._pattern.witness
        # `_plain` may have a `!` in the place of a C cast, so seek those in the unchanged text.
        anchored = plain_text(self._source) if self._pattern.is_c_cast else plain
        # `anchor` is the pattern's first fixed tokens. A `witness` must follow in the statement.
        for anchor in self._pattern.anchor.finditer(anchored):
            start = anchor.start()
            if not witness or witness.search(anchored, start, end_of_statement(plain, start)):
                self._find_at(start)
        found = map(_with_family_part, set(self.matches), repeat(self._source.data))
        self.matches = sorted(found, key=lambda match: (match.start, -match.end))
        return self

    def _find_statements(self) -> "Finder":
        """Fill `matches` for a pattern of several statements, and return this finder.

        They must follow each other in one block, with no directive between them.
        """
        source, (first, *others) = self._source, self._pattern.statements
        runs = [m for m in Finder(first, source, self._lookups).find().matches if not m.is_body]
        if runs:
            for pattern in others:
                following = {
                    m.start: m for m in Finder(pattern, source, self._lookups).find().matches
                }
                pairs = ((run, _next_token(source.data, run.end)) for run in runs)
                joined = (_joined(source, run, following.get(t.start)) for run, t in pairs if t)
                runs = list(filter(None, joined))
        self.matches = runs
        return self

    def _find_at(self, offset: int) -> None:
        """Try the pattern at its first fixed token, and note a match or why there is none.

        A cast's brackets show its end, so it is parsed alone. Anything else needs its statement.
        """
        pattern, data = self._pattern, self._source.data
        end = self._end_of_cast(offset) if pattern.is_cast else None
        if end and (simple := self._simple_cast(offset, end)):
            self.matches.append(simple)
            return
        # Blank the directives that a match may span, unless it stands inside one itself.
        if (not end or b"#" in data[offset:end]) and not self._source.directive_at(offset):
            data = self._data_without_directives
        if end:
            found, is_clean = _match_alone(pattern, data[offset:end], self._plain[offset:end])
            found = [match.moved(offset) for match in found]
            if not is_clean:  # its brackets leave no doubt where each part ends
                fits = self._token_fits(offset, has_angles=True)
                fitting = (held for stop, held in fits if stop == end)
                found = [Match(offset, end, held, "call_expression") for held in islice(fitting, 1)]
        else:
            found, is_clean = _matches_in(pattern, data, self._fragment(offset), offset)
        found = found or list(islice(self._as_qualifier(offset), 1)) or self._in_annotation(offset)
        self.matches += found
        if not found and not is_clean and any(self._token_fits(offset)):
            self.unparsed.append(offset)
        elif not found and (self._is_near_call(offset) or self._is_near_name(offset)):
            self.near_misses.append(offset)

    def _simple_cast(self, start: int, end: int) -> Match | None:
        """Match a pattern like `static_cast<$T>($X)` by brackets alone, which spares a parse.

        Give None if the pattern or the code is less simple, and needs the parser.
        """
        pattern, plain = self._pattern, self._plain
        names = [element.text for element in pattern.elements if element.is_placeholder]
        # The seven elements are `static_cast`, `<`, `$T`, `>`, `(`, `$X` and `)`.
        is_general = len(pattern.elements) == 7 and len(set(names)) == 2 and "$$$" not in names[1]
        cast = _SIMPLE_CAST.fullmatch(plain, start, end) if is_general else None
        if not cast or cast[1].count(b"<") != cast[1].count(b">"):
            return None
        if b"#" in self._source.data[start:end]:
            return None
        held = (
            Binding(names[0], *cast.span(1), "type_descriptor"),
            Binding(names[1], *cast.span(2), ""),
        )
        return Match(start, end, held, "call_expression")

    def _in_annotation(self, offset: int) -> list[Match]:
        """Find a match inside the parentheses of `__launch_bounds__(N)` or its like.

        The parser is not shown annotations, so the inside is parsed by itself.
        """
        source, fragment = self._source, self._last_fragment
        if not fragment or not fragment.start <= offset < fragment.end:
            return []
        at = offset - fragment.shift
        node = fragment.root.descendant_for_byte_range(at, at + 1)
        # A node without children is a token, so the parser has seen this place after all.
        if not node or not node.children or source.directive_at(offset):
            return []
        inside = (
            alone(self._plain[group.start : group.end], group.start)
            for group in parentheses_at(source, offset).around(offset)
        )
        first = next(inside, None)
        return _matches_in(self._pattern, source.data, first, offset)[0] if first else []

    def _is_near_name(self, offset: int) -> bool:
        """Whether the name that a pattern seeks stands here, but where it cannot match.

        That is as a qualifier (`Name::member`), as a base that is initialized (`: Name(...)`), or
        after `::` if the pattern is one name with a `*`.
        """
        source, (first, *others) = self._source, self._pattern.elements
        if first.family and not others:
            return text_before(source, offset) == "::"
        if not self._pattern.is_name or qualifier_before(source, offset):
            return False
        following = next((text_after(source, end) for end, _ in self._token_fits(offset)), "")
        return following == "::" or (following == "(" and text_before(source, offset) == ":")

    def _as_qualifier(self, offset: int) -> Iterator[Match]:
        """Yield the match of a template's name and arguments before a `::`, if one starts here.

        It goes by tokens, as tree-sitter has no node for the `a::B<C>` of `a::B<C>::d`.
        """
        source, pattern = self._source, self._pattern
        if (
            pattern.elements[-1].text != ">"
            or pattern.first_fixed
            or qualifier_before(source, offset)
        ):
            return
        for end, held in self._token_fits(offset):
            angles = (_words(source.data, binding) for binding in held)
            if all(held_words.count("<") == held_words.count(">") for held_words in angles):
                if text_after(source, end) == "::":
                    yield Match(offset, end, held, "type_descriptor")
                return

    def _is_near_call(self, offset: int) -> bool:
        """Whether the tokens here are the pattern's call, though the parser found no match.

        Examples are a call in a loop's head when the pattern is a statement, and one that passes on
        a pack. A member's call, a call in another namespace and a declaration do not count.
        """
        source, call = self._source, self._pattern.call
        if not call or not self._pattern.holds_whole_arguments:
            return False
        before = [token.text for token in islice(tokens_before(source, offset), 2)]
        is_global = before[:1] == ["::"] and not qualifier_before(source, offset).strip(":")
        if before[:1] in (["."], ["->"], ["::"]) and not is_global:
            return False
        if not (fit := next(self._token_fits(offset, call), None)):
            return False
        end, _ = fit
        is_constructor = text_after(source, end) == "{" or before[:1] == [":"]
        position = Statement.around(source, offset, offset + len(call[0].text)).position
        return not is_constructor and position is not Position.DECLARED

    def _end_of_cast(self, offset: int) -> int | None:
        """Find the offset past the `)` that closes a named cast's operand."""
        operand, depth = _CAST_OPERAND.search(self._plain, offset), 0
        for bracket in _BRACKET.finditer(self._plain, offset):
            depth += 1 if bracket[0] == b"(" else -1
            if not operand or depth < 0:
                break
            if not depth and bracket.start() >= operand.end():
                return bracket.end()
        return None

    def _fragment(self, offset: int) -> Fragment:
        """Give the text to parse at an offset: its statement, or its directive's operand."""
        source, has_blocks = self._source, self._pattern.category is Category.STATEMENT
        if directive := source.directive_at(offset):
            limits = range(body_start(source, directive), directive.end)
            if directive.keyword != "define":
                return alone(self._plain[limits.start : limits.stop], limits.start)
            return statement_around(self._plain, offset, limits, has_blocks=has_blocks)
        if (
            not self._last_fragment
            or not self._last_fragment.start <= offset < self._last_fragment.end
        ):
            limits = range(source.text_start, len(source.data))
            self._last_fragment = statement_around(
                self._plain_without_directives, offset, limits, has_blocks=has_blocks
            )
        return self._last_fragment

    def _token_fits(
        self, offset: int, elements: Sequence[Element] = (), *, has_angles: bool = False
    ) -> Iterator[tuple[int, tuple[Binding, ...]]]:
        """Yield the end and bindings of each way that the tokens fit, with no parser.

        `elements` are by default the pattern's, from its first fixed token on. A placeholder takes
        any tokens whose brackets pair up. In a named cast, which `has_angles`, that includes
        commas.
        """
        data, pattern = self._source.data, self._pattern

        def ends(element: Element, start: int) -> Iterator[tuple[int, str]]:
            depth, is_type = 0, has_angles and text_before(self._source, start) == "<"
            for token in islice(code_tokens(data, start), _LONGEST_HOLE):
                depth += (token.text in "([{") - (token.text in ")]}")
                may_hold_commas = element.is_list or has_angles
                if depth < 0 or (not depth and token.text in (";" if may_hold_commas else ";,")):
                    return
                if not depth:
                    yield token.end, "type_descriptor" if is_type else ""

        return _fits(elements or pattern.elements[pattern.first_fixed :], data, offset, ends, ())


@lru_cache(maxsize=1 << 14)
def _match_alone(pattern: CodePattern, data: bytes, plain: bytes) -> tuple[list[Match], bool]:
    """Match a cast that is cut out of its file, and say whether it parses.

    `plain` is `data` with blank comments and literals. Offsets count from the cast's start.
    """
    return _matches_in(pattern, data, alone(plain, 0), 0)


def _matches_in(
    pattern: CodePattern, data: bytes, fragment: Fragment, anchor: int
) -> tuple[list[Match], bool]:
    """Give the match whose first fixed token is at `anchor`, if any, and whether the code parses.

    The nodes around that token are tried from the inside out.
    """
    root, shift = fragment.root, fragment.shift

    def is_argument(node: Node) -> bool:
        """Whether a node may be an argument misread as a parameter, like `f(a)` in `T x(f(a));`."""
        return node.type == "parameter_declaration" and pattern.elements[-1].text == ")"

    def ends(element: Element, start: int) -> Iterator[tuple[int, str]]:
        """Yield each offset at which a placeholder may end, with the kind of node that it holds."""
        for node in _starting_at(root, start - shift):
            if not element.is_list and (_WHOLE.fullmatch(node.type) or is_argument(node)):
                yield node.end_byte + shift, node.type
            is_item = element.is_list and node.parent and node.parent.type.endswith("_list")
            item = node if is_item and node.is_named else None
            while item:
                yield item.end_byte + shift, ""
                item = item.next_named_sibling

    found: list[Match] = []
    node = root.descendant_for_byte_range(anchor - shift, anchor - shift + 1)
    while node and (parent := node.parent):
        start, end = node.start_byte + shift, node.end_byte + shift
        if part := _part_of_chain(pattern, data, node, fragment, anchor, ends):
            found.append(part)
            break
        # A pattern that starts with a fixed token cannot start before it, though a chain may.
        is_past = start < anchor and not pattern.first_fixed and not _is_link(pattern, parent)
        if start < fragment.start or is_past:
            break
        is_whole = _is_whole(node, parent) or is_argument(node)
        if end <= fragment.end and is_whole and not parent.has_error:
            ways = _fits(pattern.elements, data, start, ends, ())
            if (bindings := next((b for stop, b in ways if stop == end), None)) is not None:
                is_body = parent.type in BODIES and pattern.category is Category.STATEMENT
                found.append(Match(start, end, bindings, node.type, is_body))
                break
        node = parent
    return found, not root.has_error


def _is_link(pattern: CodePattern, node: Node) -> bool:
    """Whether a node joins two operands by the pattern's own logical operator."""
    operator = node.child_by_field_name("operator") if pattern.chain else None
    return bool(operator and operator.type == pattern.chain and node.type == "binary_expression")


def _part_of_chain(
    pattern: CodePattern, data: bytes, node: Node, fragment: Fragment, anchor: int, ends: _Ends
) -> Match | None:
    """Match the last operands of a chain of `&&`, or of its like, that ends with `node`.

    `a && b && c` holds `b && c`, though its tree has no node for that.
    """
    end, link = node.end_byte + fragment.shift, node.children[0] if node.children else node
    while _is_link(pattern, node) and _is_link(pattern, link) and not node.has_error:
        start = link.children[-1].start_byte + fragment.shift
        if start <= anchor:
            ways = _fits(pattern.elements, data, start, ends, ())
            if (bindings := next((b for stop, b in ways if stop == end), None)) is not None:
                return Match(start, end, bindings, node.type)
        link = link.children[0]
    return None


def _with_family_part(match: Match, data: bytes) -> Match:
    """Move what a family's `*` matched from the bindings into a field of its own."""
    stars = [binding for binding in match.bindings if binding.name == FAMILY_PART]
    if not stars:
        return match
    held = tuple(binding for binding in match.bindings if binding.name != FAMILY_PART)
    return match._replace(bindings=held, family_part=decode(data[stars[0].start : stars[0].end]))


def _joined(source: Source, first: Match, second: Match | None) -> Match | None:
    """Join the matches of two statements, if their placeholders agree. A `$_` need not."""
    if not second or source.directive_at(first.start) != source.directive_at(second.start):
        return None
    if len({first.family_part, second.family_part} - {""}) > 1 or not all(
        _words(source.data, one) == _words(source.data, other)
        for one in first.bindings
        for other in second.bindings
        if one.name == other.name != "$_"
    ):
        return None
    part = first.family_part or second.family_part
    return first._replace(
        end=second.end, bindings=first.bindings + second.bindings, family_part=part
    )


def _starting_at(root: Node, offset: int) -> Iterator[Node]:
    """Yield the nodes that start at an offset, the innermost first."""
    node = root.descendant_for_byte_range(offset, offset + 1)
    while node and node.start_byte == offset:
        yield node
        node = node.parent


def _is_whole(node: Node, parent: Node) -> bool:
    """Whether a node is a whole expression, type or statement, and no name being declared."""
    if not _WHOLE.fullmatch(node.type) or parent.type in _HOLDING_NO_WHOLE:
        return False
    if parent.type in _PARTS_OF_NAMES and node == parent.child_by_field_name("name"):
        return False
    return not node.type.endswith("identifier") or not is_declared(node, parent)


def _fits(
    elements: Sequence[Element], data: bytes, at: int, ends: _Ends, bound: tuple[Binding, ...]
) -> Iterator[tuple[int, tuple[Binding, ...]]]:
    """Yield each way in which the tokens from `at` fit: its end, and what the placeholders hold.

    `ends` says where a placeholder may end, and `bound` has the bindings so far. A `*` or a
    placeholder that occurs again must hold the same, except for `$_`.
    """
    for number, element in enumerate(elements):
        if not (token := _next_token(data, at)):
            return
        if family := element.family:
            prefix, suffix = family
            star = Binding(FAMILY_PART, token.start + len(prefix), token.end - len(suffix), "")
            earlier = {data[b.start : b.end] for b in bound if b.name == FAMILY_PART}
            is_member = token.text.startswith(prefix) and token.text.endswith(suffix)
            if not is_member or star.start >= star.end or earlier - {data[star.start : star.end]}:
                return
            at, bound = token.end, (*bound, star)
            continue
        if not element.is_placeholder:
            if token.text != element.text:
                return
            at = token.end
            continue
        for binding, end in _possible_bindings(element, data, at, token, ends):
            same = (other for other in bound if other.name == binding.name != "$_")
            if all(_words(data, other) == _words(data, binding) for other in same):
                yield from _fits(elements[number + 1 :], data, end, ends, (*bound, binding))
        return
    yield at, bound


def _possible_bindings(
    element: Element, data: bytes, at: int, token: Token, ends: _Ends
) -> Iterator[tuple[Binding, int]]:
    """Yield what a placeholder may hold from `token` on, each with where the pattern goes on.

    A list may be empty, and its `lead` or `trail` is the comma that goes with it.
    """
    if element.is_list:
        yield Binding(element.text, at, at, ""), at
    first = (_next_token(data, token.end) if token.text == "," else None) if element.lead else token
    if first:
        for end, kind in ends(element, first.start):
            binding = Binding(element.text, first.start if first else at, end, kind)
            if not element.trail:
                yield binding, end
            elif (comma := _next_token(data, end)) and comma.text == ",":
                yield binding, comma.end


def _next_token(data: bytes, at: int) -> Token | None:
    return next(code_tokens(data, at), None)


def _words(data: bytes, binding: Binding) -> list[str]:
    return [token.text for token in code_tokens(data, binding.start, binding.end)]
