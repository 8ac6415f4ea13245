"""What stands around a use, and what that asks of the text that takes its place."""

import re
from collections.abc import Iterator
from itertools import pairwise

from refactor.model.calls import call_around
from refactor.model.occurrences import Occurrence
from refactor.rewrites.operands import needs_parentheses
from refactor.rewrites.retire.retired import Retired, Unresolvable
from refactor.syntax.directives import Directive
from refactor.syntax.regions import Context
from refactor.syntax.source import Source
from refactor.syntax.tokens import Kind, Token, code_tokens

_WINDOW = 300  # bytes on each side
_CONTROLS = re.compile(r"\b(?:(?:if|for|while) \((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|else)\Z")
# Tokens that call for an operand after them, or before. `*`, `&` and `>` may end a type as well.
_BINARY = {*"?/%|^", "<<", "||", "==", "!=", "<=", ">="}
_NEEDS_RIGHT = {*_BINARY, *"=+-!", "+=", "-=", "*=", "/=", "|=", "&="}
_NEEDS_LEFT = {*_BINARY, *"=.", "->", "&&"}


def fitted(use: Occurrence, end: int, retired: Retired, text: bytes) -> bytes:
    """Return the text for a use that runs to `end`. May raise Unresolvable."""
    source, start = use.source, max(0, use.start - _WINDOW)
    if (region := source.region_at(start)).context is not Context.CODE:
        start = region.end
    directive = source.directive_at(use.start)
    before, after = (
        [
            token
            for token in code_tokens(source.data, *reach)
            if source.directive_at(token.start) == directive
        ]
        for reach in ((start, use.start), (end, end + _WINDOW))
    )
    if (macro := use.enclosing_macro) and macro.body:
        before = [token for token in before if token.start >= macro.body[0].start]
    words = [token.text for token in code_tokens(text)]
    if not words and _is_operand(use._replace(end=end), before, after):
        cause = "it is an operand here, and nothing would take its place"
        raise Unresolvable(cause, "Give a TEXT such as ((void)0), or change it by hand.")
    if _CONTROLS.search(" ".join(token.text for token in before)):
        takes_else = words[:1] == ["if"] and "else" not in words
        if _is_several_statements(words) or (takes_else and "else" in [t.text for t in after[:2]]):
            cause = "the new text is not one whole statement, as this body without braces must be"
            raise Unresolvable(cause, "Wrap the text in do { } while (0), or add braces here.")
    own = Token(Kind.WORD, use.name, use.start, end)
    is_torn = retired.is_operand and needs_parentheses(text, [*before, own, *after], len(before))
    return b"(%s)" % text if is_torn and words else text


def _is_operand(use: Occurrence, before: list[Token], after: list[Token]) -> bool:
    """Whether the code around a use cannot do without it, as it can without an attribute."""
    words = ["", "", *(token.text for token in before)]
    earlier, last, following = *words[-2:], after[0].text if after else ""
    spelled = " ".join(words)
    if last in ("(", ",") and following in (",", ")"):
        if (call := call_around(use)) and call[0].isupper():
            return False  # a macro takes an empty argument
        is_callee = earlier.isidentifier() and earlier not in ("if", "while", "switch", "return")
        return (last, following) != ("(", ")") or not (is_callee or earlier in (">", "]"))
    if not last:  # a replacement list may go on from anything
        return following in ("<<", ".")
    if following in _NEEDS_LEFT and (last in ";{([,:" or _CONTROLS.search(spelled)):
        return True
    is_awaited = (
        last in _NEEDS_RIGHT
        or spelled.endswith("( void )")
        or (last == ":" and re.search(r"\?[^;{}]*\Z", spelled))
        or (last == "&&" and use.source.data[use.end - 1] == ord(")"))  # or it is `T&& UNUSED`
    )
    ends = following in _NEEDS_LEFT or following in (*";,)]:",)
    return bool(is_awaited and ends) or (last, following) in (("}", "<<"), ("{", ","))


def _is_several_statements(words: list[str]) -> bool:
    depth = 0
    for word, following in pairwise(words):
        depth += (word in "({") - (word in ")}")
        if word == ";" and not depth and following != "else":
            return True
    return False


def own_lines(source: Source, first: int, last: int, *, is_exact: bool) -> tuple[int, int] | None:
    """Give the lines of a use that stands alone, with its `;` if it is a whole statement."""
    data = source.data
    start, end = source.line_start(first), source.next_line(last)
    directive = source.directive_at(first)
    rest = re.fullmatch(rb"[ \t]*(;?)[ \t]*(\\?)\s*", data[last:end])
    if data[start:first].strip() or not rest or bool(directive) != bool(rest[2]):
        return None
    if rest[1]:
        before = next(code_before(source, first, directive), b"")
        ends_statement = before in (b";", b"{") or (before == b"}" and data[last - 1] == ord(")"))
        if is_exact or not (ends_statement or (not before and not directive)):
            return None
    return start, end


def code_before(source: Source, offset: int, directive: Directive | None = None) -> Iterator[bytes]:
    """Yield the characters of code before an offset, the nearest first, within its directive."""
    while offset > (directive.start if directive else source.text_start):
        offset -= 1
        region, own = source.region_at(offset), source.directive_at(offset)
        if own != directive and own:
            offset = own.start
        elif region.context is Context.COMMENT:
            offset = region.start
        elif source.data[offset] not in b" \t\r\n\\":
            yield source.data[offset : offset + 1]
