"""Finds a pattern in a file. Tokens are compared, and tree-sitter says where each part ends."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice, repeat
from typing import NamedTuple

from refactor.rewrites.pattern.code_patterns import CodePattern, Element
from refactor.rewrites.pattern.matches import (
    Binding,
    Match,
    joined_statements,
    next_token,
    ways_to_fit,
    with_family_part,
    words_held,
)
from refactor.rewrites.pattern.tree_matches import match_alone, matches_in
from refactor.syntax.cpp.context import Position, Statement
from refactor.syntax.cpp.fragments import (
    Fragment,
    parse_alone,
    statement_around,
)
from refactor.syntax.cpp.neighbours import (
    body_start,
    is_enumerator,
    parentheses_at,
    qualifier_before,
    text_after,
    text_before,
    tokens_before,
)
from refactor.syntax.cpp.statement_bounds import blanked_text, end_of_statement, without_directives
from refactor.syntax.preprocessor.tokens import code_tokens, decode, encode
from refactor.syntax.source import Source

_BRACKET = re.compile(rb"[()]")
_CAST_OPERAND = re.compile(rb">\s*\(")
_WORD_BEFORE = re.compile(rb"\b(\w+)\s*\Z")
_LONGEST_WORD = 100
_BEFORE_CASTS = (b"return", b"case", b"else", b"throw", b"co_return")
_AMBIGUOUS_CAST = re.compile(rb"\((\s*(?:\w*::)*(\w+)\s*)\)(?=\s*([-+*&(]))")
_SIMPLE_CAST = re.compile(rb'\w+\s*<\s*([^()\s][^()]*?)\s*>\s*\(\s*([^"\s][^"]*?)\s*\)')
_LONGEST_HOLE = 2000  # tokens, where nothing parses


class Lookups(NamedTuple):
    """What tree-sitter cannot know about a name."""

    is_type: Callable[[str, int], bool] = lambda name, offset: False
    is_macro: Callable[[str], bool] = lambda name: False
    may_precede_statement: Callable[[str], bool] = lambda name: False


class Finder:
    """Finds one pattern in one file."""

    def __init__(self, pattern: CodePattern, source: Source, lookups: Lookups) -> None:
        """Prepare the file's text for parsing. The search later fills the three lists."""
        self._pattern, self._source, self._lookups = pattern, source, lookups
        # A macro's call may also stand in a condition.
        in_conditions = lookups.is_macro(pattern.elements[0].text)
        self._text_for_parser = self._respelled_for_parser(
            blanked_text(source, keeps_conditions=in_conditions)
        )
        self._last_fragment: Fragment | None = None
        self.matches: list[Match] = []
        self.unparsed: list[int] = []  # where the tokens fit, and the code does not parse
        self.near_misses: list[int] = []  # where the tokens fit, in code that parses

    def _respelled_for_parser(self, plain: bytes) -> bytes:
        """Respell, at the same offsets, each possible match that the parser would misread.

        `emit f(a);` would read as a declaration, so the macro is blanked. `(real)(a)` would read as
        a call, so the cast is respelled.
        """
        pattern, text = self._pattern, bytearray(plain)
        if not pattern.is_named_cast:
            for anchor in pattern.anchor.finditer(plain):
                start = anchor.start()
                word = _WORD_BEFORE.search(plain, max(0, start - _LONGEST_WORD), start)
                if word and self._lookups.may_precede_statement(decode(word[1])):
                    text[word.start(1) : word.end(1)] = b" " * len(word[1])
                # After a word other than `return` and its like, a `(` starts no cast.
                elif word and word[1] not in _BEFORE_CASTS:
                    continue
                # In `(ns::real)-a`, group 2 is the type's name `real`, and group 3 the sign `-`.
                cast = _AMBIGUOUS_CAST.match(plain, start) if pattern.is_c_cast else None
                if cast and not pattern.elements[1].is_placeholder:
                    # The pattern has the type, so a `!` can stand for the cast. It binds alike.
                    text[start : cast.end()] = b"!".ljust(len(cast[0]))
                elif cast and self._lookups.is_type(decode(cast[2]), start):
                    if cast[3] != b"(":
                        text[cast.start(3)] = ord("!")  # a sign that cannot join two operands
                    elif len(cast[2]) > 1:
                        text[cast.end(2) - 1] = ord("*")  # `(rea*)` can only be a type
        return bytes(text)

    @cached_property
    def _plain_without_directives(self) -> bytes:
        """The parser's text, with comments, directives and the insides of literals blanked."""
        return without_directives(self._source, self._text_for_parser)

    @cached_property
    def _data_without_directives(self) -> bytes:
        return without_directives(self._source, self._source.data)

    def find(self) -> "Finder":
        """Fill `matches` in the order of the file, outer ones first, and return this finder."""
        if self._pattern.statements:
            return self._find_statements()
        plain, witness = self._text_for_parser, self._pattern.witness
        # The parser's text may have a `!` in the place of a C cast, so seek those in the file's.
        anchored = blanked_text(self._source) if self._pattern.is_c_cast else plain
        # `anchor` is the pattern's first fixed tokens. A `witness` must follow in the statement.
        for anchor in self._pattern.anchor.finditer(anchored):
            start = anchor.start()
            if not witness or witness.search(anchored, start, end_of_statement(plain, start)):
                self._find_at(start)
        self.near_misses += self._starts_with_other_qualifier()
        matches = {match for match in self.matches if not self._declares_enumerator(match)}
        # What a `*` in a name matched moves from the bindings to the match's `family_part`.
        found = map(with_family_part, matches, repeat(self._source.data))
        self.matches = sorted(found, key=lambda match: (match.start, -match.end))
        return self

    def _declares_enumerator(self, match: Match) -> bool:
        """Whether a match is an enum's `NAME` or `NAME = value`, which look like expressions."""
        source = self._source
        is_name = self._pattern.is_name and text_after(source, match.end) in (",", "}", "=")
        if not is_name and match.kind != "assignment_expression":
            return False
        return text_before(source, match.start) in ("{", ",") and is_enumerator(source, match.start)

    def _starts_with_other_qualifier(self) -> Iterator[int]:
        """If the pattern starts with `ns::name`, yield where it fits as `name` or `::ns::name`.

        Such a place may mean the same, but only the compiler's lookup could tell.
        """
        source, elements = self._source, self._pattern.elements
        last = 0  # the index of the qualified name's last part
        while [element.text for element in elements[last + 1 : last + 2]] == ["::"]:
            last += 2
        if not last or not all(e.text.isidentifier() for e in elements[: last + 1 : 2]):
            return
        for first, qualifier in ((0, "::"), (last, "")):
            for word in re.finditer(
                rb"\b%s\b" % encode(elements[first].text), self._text_for_parser
            ):
                start = word.start()
                if (
                    qualifier_before(source, start) == qualifier
                    and any(self._token_fits(start, elements[first:]))
                    and Statement.around(source, *word.span()).position is not Position.DECLARED
                ):
                    yield start

    def _find_statements(self) -> "Finder":
        """Fill `matches` for a pattern of several statements, and return this finder.

        They must follow each other in one block, with no directive between them.
        """
        source, (first, *others) = self._source, self._pattern.statements
        # What follows the unbraced body of an `if` or a loop lies outside that body.
        runs = [m for m in Finder(first, source, self._lookups).find().matches if not m.is_body]
        if runs:
            for pattern in others:
                following = {
                    m.start: m for m in Finder(pattern, source, self._lookups).find().matches
                }
                pairs = ((run, next_token(source.data, run.end)) for run in runs)
                joined = (
                    joined_statements(source, run, following.get(t.start)) for run, t in pairs if t
                )
                runs = list(filter(None, joined))
        self.matches = runs
        return self

    def _find_at(self, offset: int) -> None:
        """Try the pattern at its first fixed token, and note a match or why there is none.

        Where the parser shows no match, one may still stand before a `::`, or inside an annotation
        such as `__launch_bounds__(...)`.
        """
        found, parses = self._parsed_matches_at(offset)
        found = (
            found
            or list(islice(self._matches_before_scope_operator(offset), 1))
            or self._matches_inside_annotation(offset)
        )
        if found:
            self.matches += found
        elif not parses and any(self._token_fits(offset)):
            self.unparsed.append(offset)
        elif (
            self._is_near_call(offset)
            or self._is_near_name(offset)
            or self._is_near_declaration(offset)
        ):
            self.near_misses.append(offset)

    def _parsed_matches_at(self, offset: int) -> tuple[list[Match], bool]:
        """Give the match that the parser shows at an offset, if any, and whether the code parses.

        A named cast's brackets show its end, so it is parsed alone. All else needs its statement.
        """
        if self._pattern.is_named_cast and (end := self._end_of_cast(offset)):
            return self._matches_of_cast(offset, end)
        data = self._data_to_match_at(offset)
        return matches_in(self._pattern, data, self._parsed_fragment_at(offset), offset)

    def _data_to_match_at(self, offset: int) -> bytes:
        """Give the file with its directives blanked, unless the match is in one of them."""
        return (
            self._source.data
            if self._source.directive_at(offset)
            else self._data_without_directives
        )

    def _matches_of_cast(self, start: int, end: int) -> tuple[list[Match], bool]:
        """Match the pattern against a cast like `static_cast<T>(x)`, and say if that parses."""
        if simple := self._simple_cast(start, end):
            return [simple], True
        cast = self._source.data[start:end]
        if b"#" in cast:
            cast = self._data_to_match_at(start)[start:end]
        found, parses = match_alone(self._pattern, cast, self._text_for_parser[start:end])
        if parses:
            return [match.moved(start) for match in found], True
        # Its brackets leave no doubt where each part ends.
        for stop, bindings in self._token_fits(start, has_angles=True):
            if stop == end:
                return [Match(start, end, bindings, kind="call_expression")], False
        return [], False

    def _simple_cast(self, start: int, end: int) -> Match | None:
        """Match a pattern like `static_cast<$T>($X)` by brackets alone, which spares a parse.

        Give None if the pattern or the code is less simple, and needs the parser.
        """
        pattern, plain = self._pattern, self._text_for_parser
        names = [element.text for element in pattern.elements if element.is_placeholder]
        # The seven elements are `static_cast`, `<`, `$T`, `>`, `(`, `$X` and `)`.
        is_general = len(pattern.elements) == 7 and len(set(names)) == 2 and "$$$" not in names[1]
        cast = _SIMPLE_CAST.fullmatch(plain, start, end) if is_general else None
        if not cast or cast[1].count(b"<") != cast[1].count(b">"):
            return None
        if b"#" in self._source.data[start:end]:  # it may span a directive
            return None
        # A `kind` is tree-sitter's name for the node that a parse would give, or empty if unknown.
        held = (
            Binding(names[0], *cast.span(1), kind="type_descriptor"),
            Binding(names[1], *cast.span(2), kind=""),
        )
        return Match(start, end, held, kind="call_expression")

    def _matches_inside_annotation(self, offset: int) -> list[Match]:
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
            parse_alone(self._text_for_parser[group.start : group.end], group.start)
            for group in parentheses_at(source, offset).around(offset)
        )
        if not (first := next(inside, None)):
            return []
        matches, _ = matches_in(self._pattern, source.data, first, offset)
        return matches

    def _is_near_declaration(self, offset: int) -> bool:
        """Whether the tokens here fit a pattern such as `typedef $T $N;`, though its parts do not.

        In `typedef char Name[4];` the type stands on both sides of the name.
        """
        if not self._pattern.is_keyword_declaration:
            return False
        # `has_angles` lets a placeholder hold commas, as in `typedef map<K, V> Name[4];`.
        return any(self._token_fits(offset, has_angles=True))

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
        # The token after the name, or "" if the pattern's name does not stand here.
        following = next((text_after(source, end) for end, _ in self._token_fits(offset)), "")
        return following == "::" or (following == "(" and text_before(source, offset) == ":")

    def _matches_before_scope_operator(self, offset: int) -> Iterator[Match]:
        """Yield the match of a template's name and arguments before a `::`, if one starts here.

        It goes by tokens, as tree-sitter has no node for the `a::B<C>` of `a::B<C>::d`. The pattern
        must start with a fixed token, and end in `>`.
        """
        source, pattern = self._source, self._pattern
        if (
            pattern.elements[-1].text != ">"
            or pattern.first_fixed > 0
            or qualifier_before(source, offset)
        ):
            return
        for end, held in self._token_fits(offset):
            # Take the first fit whose placeholders pair their `<>`: in `A<B<int>>`, not `B<int`.
            angles = (words_held(source.data, binding) for binding in held)
            if all(held_words.count("<") == held_words.count(">") for held_words in angles):
                if text_after(source, end) == "::":
                    # The kind is tree-sitter's name for the node of a type.
                    yield Match(offset, end, held, kind="type_descriptor")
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
        # `T(a) {` is taken for a constructor's definition, and `: T(a),` for its initializer list.
        following = text_after(source, end)
        is_constructor = following == "{" or (before[:1] == [":"] and following == ",")
        position = Statement.around(source, offset, offset + len(call[0].text)).position
        return not is_constructor and position is not Position.DECLARED

    def _end_of_cast(self, offset: int) -> int | None:
        """Find the offset past the `)` that closes a named cast's operand."""
        operand, depth = _CAST_OPERAND.search(self._text_for_parser, offset), 0
        for bracket in _BRACKET.finditer(self._text_for_parser, offset):
            depth += 1 if bracket[0] == b"(" else -1
            if not operand or depth < 0:
                break
            # `operand` is the `>(`. A pair before it is in the type, as in `<void (*)(int)>`.
            if not depth and bracket.start() >= operand.end():
                return bracket.end()
        return None

    def _parsed_fragment_at(self, offset: int) -> Fragment:
        """Give the text to parse at an offset: its statement, or its directive's operand.

        In a `#define` it is the statement within the body. Elsewhere the last fragment is kept, as
        the next offset often lies in it too.
        """
        source, has_blocks = self._source, self._pattern.has_statements
        if directive := source.directive_at(offset):
            limits = range(body_start(source, directive), directive.end)
            if directive.keyword != "define":
                return parse_alone(self._text_for_parser[limits.start : limits.stop], limits.start)
            return statement_around(self._text_for_parser, offset, limits, has_blocks=has_blocks)
        if (
            not self._last_fragment
            or not self._last_fragment.start <= offset < self._last_fragment.end
        ):
            limits = range(source.start_after_bom, len(source.data))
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
            # In `static_cast<$T>(x)`, what follows the `<` is a type.
            depth, is_type = 0, has_angles and text_before(self._source, start) == "<"
            for token in islice(code_tokens(data, start), _LONGEST_HOLE):
                depth += (token.text in "([{") - (token.text in ")]}")
                may_hold_commas = element.is_list or has_angles
                if depth < 0 or (not depth and token.text in (";" if may_hold_commas else ";,")):
                    return
                if not depth:
                    # With each end goes tree-sitter's name for what is held, if that is a type.
                    yield token.end, "type_descriptor" if is_type else ""

        return ways_to_fit(
            elements or pattern.elements[pattern.first_fixed :], data, offset, ends, bound=()
        )
