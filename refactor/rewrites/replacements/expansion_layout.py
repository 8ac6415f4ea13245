"""Writes the tokens that take a use's place, laid out as their authors had them."""

import re
from collections.abc import Sequence

from refactor.rewrites.replacements.replacement import Part, TextWithParts
from refactor.syntax.preprocessor.lexemes import Lexeme, MacroForm
from refactor.syntax.preprocessor.tokens import (
    SPLICE,
    Kind,
    as_block_comments,
    decode,
    encode,
    runs_together,
)
from refactor.syntax.source import Source, newline_near

_LINE_BREAK = re.compile(rf"[ \t]*(?:{decode(SPLICE)}|\r\n?|\n)")


def indented(form: MacroForm, source: Source, offset: int) -> MacroForm:
    """Start each further line of a replacement list under the line of the use."""
    if not any("\n" in token.gap for token in form.body):
        return form
    directive = source.directive_at(offset)
    # Lines that continue a directive are indented further than its first.
    is_on_first_line = directive and source.line_start(offset) <= directive.start
    indent = source.indent_at(offset) + ("  " if is_on_first_line else "")
    gaps = (re.sub(r"\n(?!\n)", "\n" + indent, token.gap) for token in form.body)
    return form._replace(
        body=tuple(t._replace(gap=gap) for t, gap in zip(form.body, gaps, strict=True))
    )


def with_comments_attached(call: Sequence[Lexeme]) -> list[Lexeme]:
    """Give a call's tokens, with a comment at either end of an argument made part of its token.

    It moves from the gap before a token into the `spelling`, and so goes where the argument goes.
    """
    tokens = [t._replace(gap=_LINE_BREAK.sub("\n", t.gap) if t.is_spaced else "") for t in call]
    depth = 0
    for index in range(1, len(tokens)):
        previous, token = tokens[index - 1 : index + 1]
        depth += (previous.text == "(") - (previous.text == ")")
        starts_argument, ends_argument = previous.text in ("(", ","), token.text in (",", ")")
        # Go on only for a comment at one end of an argument of the outer call. With both ends here
        # the argument is empty, and has no token to carry it.
        if depth != 1 or not token.gap.strip() or starts_argument == ends_argument:
            continue
        note, newline, rest = token.gap.partition("\n")
        if ends_argument:
            _append_comment(tokens, index - 1, token.gap)
            token = token._replace(gap="")
        elif (
            previous.text == ","
            and note.lstrip().startswith("//")
            and tokens[index - 2].text not in ("(", ",")
        ):
            _append_comment(tokens, index - 2, note)  # after the comma, but about what came before
            token = token._replace(gap=newline + rest)
        if comment := as_block_comments(token.gap).strip():
            lead = token.gap[: len(token.gap) - len(token.gap.lstrip())]
            space = " " if token.gap[-1].isspace() else ""
            token = token._replace(gap=lead, spelling=comment + space + token.text)
        tokens[index] = token
    return tokens


def _append_comment(tokens: list[Lexeme], index: int, comment: str) -> None:
    """Keep a comment with a token, as a `/* */` after it."""
    token = tokens[index]
    tokens[index] = token._replace(
        spelling=f"{token.spelling or token.text} {as_block_comments(comment).strip()}"
    )


class Speller:
    """Lays out the tokens of one expanded macro use as text.

    An argument's further lines keep their place, or follow the token that they stood under.
    """

    def __init__(self, source: Source, start: int, call: Sequence[Lexeme]) -> None:
        """`call` has the tokens of the macro use that is replaced, which begins at `start`."""
        self._source, self._start = source, start
        self._gaps_in_call = {token.start: token.gap for token in call}
        self._column = self._old_column(start)
        self._new_column_by_old: dict[
            int, int
        ] = {}  # new columns by old ones, of tokens to line up under
        self._shift = 0  # how far an argument's further lines move to the right

    def spell(
        self, tokens: Sequence[Lexeme], lead: bytes = b"", trailer: str = ""
    ) -> TextWithParts:
        """Write tokens out between the comments `lead` and `trailer`, and find the parts in them.

        A token of an argument has a tag in `via`: the placeholder's name, a space and its position.
        """
        spelled, previous = bytearray(lead), ""
        spans: dict[str, tuple[int, int]] = {}
        for token in tokens:
            gap = self._gap_before(token, previous) if previous else ""
            self._advance_column(gap)
            # Later lines may stand under a token of the call that starts an argument or a line.
            if token.start in self._gaps_in_call and (previous in "(,[" or "\n" in gap):
                self._new_column_by_old[self._old_column(token.start)] = self._column
            self._advance_column(text := token.spelling or token.text)
            spelled += self._with_files_line_endings(gap)
            start = len(spelled)
            # A line break inside a string literal is part of it, and must stay as it is.
            spelled += (
                encode(text) if token.kind is Kind.STRING else self._with_files_line_endings(text)
            )
            for tag in token.via:
                # A part runs from the start of its first token to the end of its latest one.
                spans[tag] = spans.get(tag, (start, 0))[0], len(spelled)
            previous = token.text
        parts = [Part(tag.split()[0], *span) for tag, span in spans.items()]
        return TextWithParts(bytes(spelled + self._with_files_line_endings(trailer)), parts)

    def _gap_before(self, token: Lexeme, previous: str) -> str:
        """Give the white space before a token, or a space if it would run into the `previous` one.

        If the token starts a line of the call, the line moves as far as the token that it stood
        under. Any other gap, such as one from the macro's body or one with tabs, stays as it is.
        """
        if not token.gap:
            return (
                " " if runs_together(encode(previous), encode(token.spelling or token.text)) else ""
            )
        above, newline, indent = token.gap.rpartition("\n")
        if not newline or self._gaps_in_call.get(token.start) != token.gap or indent.strip(" "):
            return token.gap
        # The old columns of such tokens are mapped to their new ones. A line that starts a
        # statement stands under none, and moves as far as the line before it did.
        if previous not in ("{", ";", "}") and len(indent) in self._new_column_by_old:
            self._shift = self._new_column_by_old[len(indent)] - len(indent)
        return above + newline + " " * (len(indent) + self._shift)

    def _advance_column(self, text: str) -> None:
        """Keep track of the column at which the next text will be written."""
        _, newline, last = text.rpartition("\n")
        self._column = len(last) if newline else self._column + len(text)

    def _old_column(self, offset: int) -> int:
        return offset - self._source.line_start(offset)

    def _with_files_line_endings(self, layout: str) -> bytes:
        """Give new text the file's line endings, with backslashes if it stands in a directive."""
        if "\n" not in layout and "//" not in layout:
            return encode(layout)
        ending = newline_near(self._source.data, self._start)
        if self._source.directive_at(self._start):
            layout, ending = as_block_comments(layout), b" \\" + ending
        return encode(layout).replace(b"\n", ending)
