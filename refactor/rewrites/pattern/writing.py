"""Writes the text for a match, with what its placeholders hold and the matches inside those."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy

from refactor.model.expansions import Stretch, Variant, macros_at, surroundings
from refactor.model.project import Project
from refactor.plan import Edit, splice
from refactor.rewrites.pattern.code_patterns import Category, CodePattern, Element
from refactor.rewrites.pattern.matching import Binding, Match
from refactor.rewrites.shared.filling import ANY_EXPRESSION, Filler
from refactor.syntax.cpp.context import (
    Position,
    Statement,
    Statements,
    declared_in,
    is_loose,
    reads_as_declaration,
    reads_as_type,
)
from refactor.syntax.cpp.neighbours import callees_around, text_after, text_before
from refactor.syntax.preprocessor.expansion import Expander, ExpansionPastLimit
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.lexemes import Lexeme, lexemes_of
from refactor.syntax.preprocessor.tokens import (
    Kind,
    as_block_comments,
    bare_commas,
    code_tokens,
    decode,
    encode,
    runs_together,
    tokenize,
    words_of,
)
from refactor.syntax.source import Source, newline_near

_BETWEEN_SEPARATORS = ("(", ",", "<", "[", "{"), (")", ",", ">", "]", "}")
_APART = frozenset(b" \t\r\n(),;[]{}")


class Template:
    """A pattern's text, with all that holds for each of its matches."""

    def __init__(self, pattern: CodePattern) -> None:
        self.pattern, self.data = pattern, encode(pattern.rewrite.text)
        elements, named = pattern.text_elements, pattern.rewrite.text.replace("$", "_")
        self.holes = [element for element in elements if element.is_placeholder]
        texts = ["", *(element.text for element in elements), ""]
        self.alone = {
            element
            for before, element, after in zip(texts, elements, texts[2:], strict=False)
            if before in _BETWEEN_SEPARATORS[0] and after in _BETWEEN_SEPARATORS[1]
        }
        self.may_tear = self.holes == elements or is_loose(named)
        # Whether the commas that a macro around a match would see may be others.
        self.moves_commas = _commas(pattern.text_elements) != _commas(pattern.elements)
        # Whether it matters how many arguments a placeholder holds: it does not to a new name.
        old, new = ([e.text for e in own] for own in (pattern.elements, elements))
        self.counts_arguments = bool(pattern.call) and old[1:] != new[1:]
        self.is_type = bool(elements) and reads_as_type(named) and elements[-1].text in ">*&&"
        self.declared = pattern.new_words & declared_in(named)
        self.moves_lists = _lists(pattern.elements) != _lists(elements)


def _lists(elements: Sequence[Element]) -> set[tuple[str, bool, bool]]:
    return {(e.text, bool(e.lead), bool(e.trail)) for e in elements if e.is_list}


def _commas(elements: Sequence[Element]) -> list[str]:
    depth, bare = 0, []
    for element in elements:
        depth += (element.text == "(") - (element.text == ")")
        if not depth and (element.text == "," or element.is_placeholder):
            bare.append(element.text)
    return sorted(bare)


class Writer:
    def __init__(
        self, project: Project, template: Template, source: Source, matches: Sequence[Match]
    ) -> None:
        self._project, self._template, self._source = project, template, source
        self._matches, self._starts = matches, [match.start for match in matches]
        self._expanded: list[Writer] = []

    def through(self, expansions: Sequence[Template]) -> "Writer":
        """Give a writer that also adds the parentheses which the text's expansions need."""
        writer = copy(self)
        writer._expanded = [copy(self) for _ in expansions]
        for inner, template in zip(writer._expanded, expansions, strict=True):
            inner._template = template
        return writer

    def within(self, start: int, end: int) -> Sequence[Match]:
        return self._matches[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def outermost(self, start: int, end: int) -> Iterator[Match]:
        for match in self.within(start, end):
            if start <= match.start and match.end <= end:
                yield match
                start = match.end

    def text_for(self, match: Match) -> bytes:
        """Keep it apart from the tokens beside it."""
        data, text = self._source.data, self._in_context(match, self._filled(match))
        before, after = data[max(0, match.start - 2) : match.start], data[match.end : match.end + 2]
        return _joined([before, text, after])[len(before) :].removesuffix(after)

    def _filled(self, match: Match) -> bytes:
        template, held = self._template, {b.name: b for b in reversed(match.bindings)}
        leading, trailing, loose = self._comments(match)
        pieces, position = [loose], 0
        for hole in template.holes:
            pieces.append(self._laid_out(template.data[position : hole.start], match))
            binding, position = held[hole.text], hole.end
            if binding.start < binding.end:
                text = self._holding(hole, binding, match)
                comments = leading.pop(binding, b""), trailing.pop(binding, b"")
                pieces += (hole.lead, comments[0], text, comments[1], hole.trail)
        pieces.append(self._laid_out(template.data[position:], match))
        pieces[:0] = (comment.strip() + b" " for comment in (*leading.values(), *trailing.values()))
        return _joined(pieces)

    def _comments(self, match: Match) -> tuple[dict[Binding, bytes], dict[Binding, bytes], bytes]:
        """Give those before a placeholder, those after one, and the rest."""
        data, loose = self._source.data, b""
        leading, trailing = dict[Binding, bytes](), dict[Binding, bytes]()
        if b"/" not in data[match.start : match.end]:
            return {}, {}, b""
        edges = [match.start, *(at for b in match.bindings for at in b[1:3]), match.end]
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            code = [token.start for token in code_tokens(data, start, end)]
            after = next((b for b in match.bindings if b.start == end), None)
            before = next((b for b in match.bindings if b.end == start), None)
            for token in (t for t in tokenize(data, start, end) if t.kind is Kind.COMMENT):
                comment = encode(as_block_comments(token.text))
                if after and token.start > max(code, default=0):
                    gap = b" " if data[token.end : token.end + 1].isspace() else b""
                    leading[after] = leading.get(after, b"") + comment + gap
                elif before and token.start < min(code, default=end):
                    trailing[before] = trailing.get(before, b"") + b" " + comment
                else:
                    loose += comment + b" "
        return leading, trailing, loose

    def _laid_out(self, text: bytes, match: Match) -> bytes:
        source = self._source
        if b"//" in text and (
            source.directive_at(match.start)
            or source.data[match.end : source.next_line(match.end)].strip()
            or self._is_body(match)
        ):
            text = encode(as_block_comments(decode(text)))
        if b"\n" not in text:
            return text
        ending = newline_near(source.data, match.start) + encode(source.indent_at(match.start))
        return text.replace(b"\n", b" \\" + ending if source.directive_at(match.start) else ending)

    def _holding(self, hole: Element, binding: Binding, match: Match) -> bytes:
        inner = (m for m in self.outermost(binding.start, binding.end) if m != match)
        edits = (Edit("", m.start, m.end, self.text_for(m)) for m in inner)
        text = splice(self._source.data, edits, binding.start, binding.end)
        comes_apart = self._comes_apart(hole, binding, text) or any(
            inner._comes_apart(other, binding, text)
            for inner in self._expanded
            for other in inner._template.holes
            if other.text == hole.text
        )
        return b"(%s)" % text if comes_apart else text

    def _comes_apart(self, hole: Element, binding: Binding, text: bytes) -> bool:
        template, source = self._template, self._source
        if binding.kind == "comma_expression":
            return True
        if (
            hole in template.alone
            or hole.is_list
            or template.holes == template.pattern.text_elements
        ):
            return False
        after = template.data[hole.end :]
        if binding.kind == "type_descriptor" or binding.kind == "sized_type_specifier":
            return after.startswith(b"(") and not _is_one_name(text)
        directive = source.directive_at(binding.start)
        macro = source.macro_of(directive) if directive else None
        filler = Filler(lambda _: None)
        filler.outer = (macro.parameters or ()) if macro else ()
        sides = (decode(side).replace("$", "_") for side in (template.data[: hole.start], after))
        return filler.tears(self._expansion(decode(text), binding.start), *map(lexemes_of, sides))

    def _expansion(self, text: str, offset: int) -> list[Lexeme]:
        """A macro in it may lack the parentheses that would keep it whole."""
        tokens = lexemes_of(text)
        if any(token.text.isupper() for token in tokens):
            expander = Expander(macros_at(self._project, self._source, offset, Variant({})))
            with suppress(ExpansionPastLimit):
                return expander.expand(tokens) or tokens
        return tokens

    def _as_compiled(self, text: bytes, offset: int) -> str:
        """A parameter of the macro that it stands in may be any expression."""
        directive = self._source.directive_at(offset)
        macro = self._source.macro_of(directive) if directive else None
        parameters = (macro.parameters or ()) if macro else ()
        words = (token.text for token in self._expansion(decode(text), offset))
        return " ".join(ANY_EXPRESSION if word in parameters else word for word in words)

    def _in_context(self, match: Match, text: bytes) -> bytes:
        template, source = self._template, self._source
        if template.pattern.category is Category.STATEMENT:
            is_open = (
                template.pattern.statements is Statements.OPEN_IF
                and text_after(source, match.end) == "else"
            )
            is_one = (
                template.pattern.statements is not Statements.SEVERAL
                and template.data
                and not is_open
            )
            if not text and (text_before(source, match.start), text_after(source, match.end)) == (
                ":",
                "}",
            ):
                return b";"  # a label needs a statement
            return b"{ %s }" % text if not is_one and self._is_body(match) else text
        is_type = "type" in match.kind and not template.pattern.call
        if is_type or template.pattern.category is Category.TYPE:
            return text
        is_misread = (
            self._tears(match, text)
            or (
                template.moves_commas
                and splits_an_argument(self._project, source, match, decode(text))
            )
            or any(inner._tears(match, inner._filled(match)) for inner in self._expanded)
        )
        return b"(%s)" % text if is_misread or self._would_declare(match, text) else text

    def _is_body(self, match: Match) -> bool:
        """A macro before it may be the head of a loop."""
        follows_a_head = text_before(self._source, match.start) == ")"
        return match.is_body or (follows_a_head and match.kind != "declaration")

    def _would_declare(self, match: Match, text: bytes) -> bool:
        """`T(a);` declares a variable, and `S s(T(a));` a function."""
        source, first = self._source, next(iter(self._template.pattern.text_elements), None)
        is_type = first and (
            first.text in KEYWORDS
            or any(b.name == first.text and "type" in b.kind for b in match.bindings)
        )
        if not is_type or not reads_as_declaration(decode(text)):
            return False
        callee = next((callee for callee, _ in callees_around(source, match.start)), None)
        is_argument = {text_before(source, match.start), text_after(source, match.end)} <= {*"(,)"}
        if callee and is_argument:
            return Statement.around(source, callee.start, callee.end).position is Position.DECLARED
        return text_before(source, match.start) in ("", ";", "{", "}", ")", ":", "else", "do") and (
            text_after(source, match.end) in ("", ";", "=", "[", ",")
        )

    def _tears(self, match: Match, text: bytes) -> bool:
        source, (start, end) = self._source, match[:2]
        if not self._template.may_tear:
            return False
        new, old = (self._as_compiled(own, start) for own in (text, source.data[start:end]))
        statements = [Statement.around(source, start, end)]
        if source.directive_at(start) and not (
            text_before(source, start) and text_after(source, end)
        ):
            statements.append(Statement("!", ""))  # any operator may stand beside the macro
        statements += (Statement(*around) for around in self._in_macro_bodies(match))
        return any(statement.tears(new) and not statement.tears(old) for statement in statements)

    def _in_macro_bodies(self, match: Match) -> list[tuple[str, str]]:
        project, source = self._project, self._source
        expander = Expander(macros_at(project, source, match.start, Variant({})))
        with suppress(ExpansionPastLimit):
            return list(surroundings(project, Stretch(source, *match[:2]), expander.expand))
        return []


def splits_an_argument(project: Project, source: Source, match: Match, text: str) -> bool:
    """Whether a new comma would give a macro another argument."""
    callee = next((callee.text for callee, _ in callees_around(source, match.start)), "")
    old = words_of(decode(source.data[match.start : match.end]))
    is_macro = callee.isupper() or callee == "assert" or project.bindings.is_macro(callee)
    return is_macro and bare_commas(words_of(text)) > bare_commas(old)


def _is_one_name(text: bytes) -> bool:
    outer = text.partition(b"<")[0].strip() + text.rpartition(b">")[2] if b"<" in text else text
    return decode(outer).replace("::", "").isidentifier()


def _joined(pieces: Sequence[bytes]) -> bytes:
    """As `joined`, and quicker where a bracket or a space shows that no tokens run together."""
    text = b""
    for piece in filter(None, pieces):
        is_apart = not text or text[-1] in _APART or piece[0] in _APART
        is_apart = is_apart or (text[-1:] == b"<" and piece[:1].isalpha()) or piece[:2] == b">("
        text += piece if is_apart or not runs_together(text[-2:], piece[:2]) else b" " + piece
    return text
