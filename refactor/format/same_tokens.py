"""Tells whether edits change a file's layout and nothing else."""

import re
from bisect import bisect_right

from refactor.plan import Edit, splice
from refactor.syntax.preprocessor.directives import scan
from refactor.syntax.preprocessor.tokens import SPLICE, Kind, tokenize
from refactor.syntax.regions import Regions


def keeps_tokens(text: bytes, edits: list[Edit]) -> bool:
    """Whether a formatter's edits change only layout, and no token or comment."""
    return not edits or all(
        _tokens_and_comments(text[start:end])
        == _tokens_and_comments(splice(text, inside, start, end))
        for start, end, inside in _grouped_by_lines(text, edits)
    )


def _grouped_by_lines(text: bytes, edits: list[Edit]) -> list[tuple[int, int, list[Edit]]]:
    """Group edits by the whole logical lines that they touch, which tokenize by themselves.

    Each group is (start, end, edits). An edit that clearly keeps the tokens is left out.
    """
    regions, directives = scan(text)
    spans = Regions([(directive.start, directive.end) for directive in directives])
    if not (
        edits := [edit for edit in edits if not _only_moves_white_space(text, edit, regions, spans)]
    ):
        return []
    # The empty group matches only at a backslash-newline, which ends no logical line.
    ends = [m.end() for m in re.finditer(rb"%s()|\n" % SPLICE, text) if not m.lastindex]
    # Nor does a line break inside a comment or a literal, which are the `regions`. The last entry
    # lies past the text, so that an edit at its very end has a line too.
    line_starts = [0, *(end for end in ends if end - 1 not in regions), len(text) + 1]
    groups: list[tuple[int, int, list[Edit]]] = []
    for edit in edits:
        start = line_starts[bisect_right(line_starts, edit.start) - 1]
        end = line_starts[bisect_right(line_starts, edit.end)]
        inside: list[Edit] = []
        if groups and start < groups[-1][1]:
            start, _, inside = groups.pop()
        inside.append(edit)
        groups.append((start, end, inside))
    return groups


def _only_moves_white_space(
    text: bytes, edit: Edit, comments_and_literals: Regions, directives: Regions
) -> bool:
    """Whether it only moves white space between two tokens of ordinary code, as most edits do."""
    start, end = edit.start, edit.end
    old, before, after = text[start:end], text[start - 1 : start], text[end : end + 1]
    return bool(
        start
        and not (old + edit.text).strip(b" \t\r\n")
        # A gap may change its size anywhere, but appear or vanish only after `(` or `,`.
        and ((old and edit.text) or before in b"(,")
        # It is the whole gap, and touches no line continuation, directive or comment.
        and before not in b" \t\r\n\\"
        and after not in b" \t\r\n\\#/"
        and start - 1 not in comments_and_literals
        and start - 1 not in directives
    )


def _tokens_and_comments(text: bytes) -> list[str]:
    """Reduce a file to what formatting must keep: tokens, ends of directives, comments' words."""
    meaning: list[str] = []
    comments: list[str] = []
    # `directive_length` counts the tokens of the current directive, and is 0 outside of one.
    directive_length, at_line_start, previous_end = 0, True, 0
    for token in tokenize(text):
        if token.kind is Kind.COMMENT:
            comments.append(re.sub(r"[\s/*\\]+", "", token.text))
        elif token.kind is Kind.NEWLINE:
            if directive_length:
                meaning.append("\n")
            directive_length, at_line_start = 0, True
        else:
            directive_length += bool(directive_length) or (at_line_start and token.text == "#")
            # `#define F(x)` and `#define F (x)` differ, so a space before that fourth token counts.
            opens_parameters = (
                directive_length == 4 and token.text == "(" and meaning[-2] == "define"
            )
            if opens_parameters and re.sub(SPLICE, b"", text[previous_end : token.start]):
                meaning.append(" ")
            meaning.append(token.text)
            at_line_start, previous_end = False, token.end
    return [*meaning, "".join(comments)]
