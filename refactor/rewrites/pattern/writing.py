"""Writes the text for a match, with what its placeholders hold and the matches inside those."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from refactor.model.project import Project
from refactor.plan import Edit, splice
from refactor.rewrites.pattern.code_patterns import Element
from refactor.rewrites.pattern.grouping import Grouping
from refactor.rewrites.pattern.matching import Binding, Match
from refactor.rewrites.pattern.template import Template
from refactor.syntax.preprocessor.tokens import (
    Kind,
    as_block_comments,
    code_tokens,
    decode,
    encode,
    runs_together,
    tokenize,
)
from refactor.syntax.source import Source, newline_near

_APART = frozenset(b" \t\r\n(),;[]{}")


class Writer:
    def __init__(
        self,
        project: Project,
        template: Template,
        source: Source,
        matches: Sequence[Match],
        expansions: Sequence[Template] = (),
    ) -> None:
        """`matches` are in order. The text's `expansions` get the parentheses they need too."""
        self._project, self._template, self._source = project, template, source
        self._matches, self._grouping = matches, Grouping(project, template, source)
        self._expanded = [Writer(project, other, source, matches) for other in expansions]

    def through(self, expansions: Sequence[Template]) -> "Writer":
        return Writer(self._project, self._template, self._source, self._matches, expansions)

    def within(self, start: int, end: int) -> Sequence[Match]:
        first, last = (bisect_left(self._matches, at, key=lambda m: m.start) for at in (start, end))
        return self._matches[first:last]

    def outermost(self, start: int, end: int) -> Iterator[Match]:
        for match in self.within(start, end):
            if start <= match.start and match.end <= end:
                yield match
                start = match.end

    def text_for(self, match: Match) -> bytes:
        """Keep it apart from the tokens beside it."""
        is_torn = any(w._grouping.tears(match, w._filled(match)) for w in self._expanded)
        text = self._grouping.in_context(match, self._filled(match), is_torn=is_torn)
        data = self._source.data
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
            or self._grouping.is_body(match)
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
        comes_apart = self._grouping.comes_apart(hole, binding, text) or any(
            inner._grouping.comes_apart(other, binding, text)
            for inner in self._expanded
            for other in inner._template.holes
            if other.text == hole.text
        )
        return b"(%s)" % text if comes_apart else text


def _joined(pieces: Sequence[bytes]) -> bytes:
    """As `joined`, and quicker where a bracket or a space shows that no tokens run together."""
    text = b""
    for piece in filter(None, pieces):
        is_apart = not text or text[-1] in _APART or piece[0] in _APART
        is_apart = is_apart or (text[-1:] == b"<" and piece[:1].isalpha()) or piece[:2] == b">("
        text += piece if is_apart or not runs_together(text[-2:], piece[:2]) else b" " + piece
    return text
