"""Tells whether edits change a file's layout and nothing else."""

import re
from bisect import bisect_right

from refactor.plan import Edit, splice
from refactor.syntax.preprocessor.directives import scan
from refactor.syntax.preprocessor.tokens import SPLICE, Kind, tokenize
from refactor.syntax.regions import Regions


def keeps_tokens(text: bytes, edits: list[Edit]) -> bool:
    return not edits or all(
        _meaning(text[start:end]) == _meaning(splice(text, inside, start, end))
        for start, end, inside in _around(text, edits)
    )


def _around(text: bytes, edits: list[Edit]) -> list[tuple[int, int, list[Edit]]]:
    """Group edits by the whole logical lines that they touch, which tokenize by themselves."""
    regions, directives = scan(text)
    spans = Regions([(directive.start, directive.end) for directive in directives])
    if not (edits := [edit for edit in edits if not _is_plain(text, edit, regions, spans)]):
        return []
    ends = [m.end() for m in re.finditer(rb"%s()|\n" % SPLICE, text) if not m.lastindex]
    cuts = [0, *(end for end in ends if end - 1 not in regions), len(text) + 1]
    groups: list[tuple[int, int, list[Edit]]] = []
    for edit in edits:
        start = cuts[bisect_right(cuts, edit.start) - 1]
        end = cuts[bisect_right(cuts, edit.end)]
        inside: list[Edit] = []
        if groups and start < groups[-1][1]:
            start, _, inside = groups.pop()
        inside.append(edit)
        groups.append((start, end, inside))
    return groups


def _is_plain(text: bytes, edit: Edit, regions: Regions, directives: Regions) -> bool:
    """Whether it only moves white space between two tokens of ordinary code, as most edits do."""
    start, end = edit.start, edit.end
    old, before, after = text[start:end], text[start - 1 : start], text[end : end + 1]
    return bool(
        start
        and not (old + edit.text).strip(b" \t\r\n")
        and ((old and edit.text) or before in b"(,")
        and before not in b" \t\r\n\\"
        and after not in b" \t\r\n\\#/"
        and start - 1 not in regions
        and start - 1 not in directives
    )


def _meaning(text: bytes) -> list[str]:
    """Reduce a file to what formatting must keep: tokens, ends of directives, comments' words."""
    meaning: list[str] = []
    comments: list[str] = []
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
            opens_parameters = (
                directive_length == 4 and token.text == "(" and meaning[-2] == "define"
            )
            if opens_parameters and re.sub(SPLICE, b"", text[previous_end : token.start]):
                meaning.append(" ")
            meaning.append(token.text)
            at_line_start, previous_end = False, token.end
    return [*meaning, "".join(comments)]
