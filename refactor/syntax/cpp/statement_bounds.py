"""Where the statement around a place starts and ends, by its brackets and semicolons alone."""

import re
from collections.abc import Container, Iterable, Iterator
from itertools import islice

from refactor.syntax.cpp.neighbours import body_start
from refactor.syntax.preprocessor.tokens import Kind, Token
from refactor.syntax.source import Source

MOST_TOKENS = 200  # on each side of a place
_FURTHEST_BACK = 20_000  # bytes
_STRETCH = 200  # bytes
_DELIMITER = re.compile(rb"[][(){};]")
_GOES_ON = re.compile(rb"\s*(else|catch|while)\b")
_DO = re.compile(rb"\bdo\b")
_AFTER_INITIALIZER = re.compile(rb"\s*[],).+\-/?<>=|^%]")
_BEFORE_INITIALIZER = re.compile(rb"(?:[=,(]\s*|\breturn\s*|[\w>])\Z")
_BEFORE_BLOCK = re.compile(rb"\b(?:else|do|try)\Z")
_DEFINEDNESS = re.compile(rb"\bdefined(?:\s*\(\s*\w+\s*\)|\s+\w+)")


def up_to_boundary(
    tokens: Iterable[Token], *, is_backwards: bool, header: Container[int] = ()
) -> Iterator[tuple[Token, int]]:
    """Yield tokens up to and including the brace or `;` that ends their statement.

    The tokens run away from a place, forwards or backwards. Each comes with the number of brackets
    around that place that have been left by then. `header` has the offsets of a `for`'s
    parentheses, in which a `;` ends nothing.
    """
    entering, leaving = (")]", "([") if is_backwards else ("([", ")]")
    depth = left = 0
    for token in islice(tokens, MOST_TOKENS):
        sign = token.text if token.kind is Kind.PUNCTUATION else "word"
        if sign in entering:
            depth += 1
        elif sign in leaving and depth:
            depth -= 1
        elif sign in leaving:
            left += 1
        yield token, left
        if not depth and sign in ("{", "}", ";") and token.start not in header:
            return


def blanked_text(source: Source, *, keeps_conditions: bool = False) -> bytes:
    """Blank comments, the insides of literals, and all of a directive but a macro's body.

    All offsets stay. With `keeps_conditions`, the tests of `#if` and `#elif` stay too, with `1` in
    place of each `defined X`.
    """
    text = bytearray(source.data)
    for start, end in source.comments_and_literals:
        # A comment starts with `/`. A literal becomes `"  "`, if it has room for both quotes.
        if text[start] == ord("/") or end - start < 2:
            text[start:end] = b" " * (end - start)
        else:
            text[start:end] = b'"%s"' % (b" " * (end - start - 2))
            # A raw string has become a plain one, so its prefix goes.
            if text[start - 1] == ord("R"):
                text[start - 1] = ord(" ")
    for directive in source.directives:
        start, end, keyword, _ = directive
        is_kept = keyword == "define" or (keeps_conditions and keyword in ("if", "elif"))
        body = body_start(source, directive) if is_kept else end
        text[start:body] = b" " * (body - start)
        if keyword != "define":
            for test in _DEFINEDNESS.finditer(text[body:end]):
                text[body + test.start() : body + test.end()] = b"1".ljust(len(test[0]))
    return bytes(text).replace(b"\\\n", b" \n").replace(b"\\\r\n", b" \r\n")


def without_directives(source: Source, data: bytes) -> bytes:
    """Blank the directives of `source` in `data`, a text that has the same offsets."""
    text = bytearray(data)
    for start, end, _, _ in source.directives:
        text[start:end] = b" " * (end - start)
    return bytes(text)


def start_of_statement(text: bytes, offset: int, limit: int = 0) -> int:
    """Find where the statement at an offset starts: past the `;` or block's brace before it.

    `text` has its comments and literals blanked, as by `blanked_text`. The braces of an initializer
    belong to the statement. The search goes back no further than `limit`.
    """
    limit = max(limit, offset - _FURTHEST_BACK)
    depth = 0  # of the brackets that close before the place
    for delimiter in _delimiters_backwards(text, limit, offset):
        sign, at = delimiter[0], delimiter.start()
        if sign in b")]" or (sign == b"}" and (depth or _AFTER_INITIALIZER.match(text, at + 1))):
            depth += 1
        elif sign in b"([" or (sign == b"{" and depth):
            depth = max(0, depth - 1)
        elif not depth and not (sign == b"{" and _opens_initializer(text, at)):
            return at + 1
    return limit


def _delimiters_backwards(text: bytes, start: int, end: int) -> Iterator[re.Match[bytes]]:
    """Yield the brackets and semicolons in a range, the last first.

    A regular expression only searches forwards, so it gets one short stretch at a time.
    """
    for high in range(end, start, -_STRETCH):
        yield from reversed(list(_DELIMITER.finditer(text, max(start, high - _STRETCH), high)))


def _opens_initializer(text: bytes, brace: int) -> bool:
    """Whether a `{` starts an initializer, and no block."""
    # Only the token before it matters. The 40 bytes leave room for white space after that.
    before = text[max(0, brace - 40) : brace]
    # A `{` that touches a word, as in `T{1}`, counts as an initializer, but not in `else{`.
    return bool(_BEFORE_INITIALIZER.search(before)) and not _BEFORE_BLOCK.search(before)


def end_of_statement(text: bytes, offset: int) -> int:
    """Find where the statement at an offset ends, or the brackets around it if they close first."""
    end, _ = end_and_closing(text, offset, offset, len(text), has_blocks=True)
    return end


def end_and_closing(
    text: bytes, start: int, offset: int, limit: int, has_blocks: bool
) -> tuple[int, bytes]:
    """Give the end of the statement that starts at `start`, and a text to append so that it parses.

    The statement reaches past `offset`, and at most to `limit`. Without `has_blocks` it ends where
    a block opens, and an empty block is appended in place of that.
    """
    depth, is_block = 0, False
    for delimiter in _DELIMITER.finditer(text, start, limit):
        sign, end = delimiter[0], delimiter.end()
        if sign == b"{" and not depth:
            is_block = end > offset and not _opens_initializer(text, end - 1)
            if is_block and not has_blocks:
                return end - 1, b"{};"
        depth += (sign in b"([{") - (sign in b")]}")
        if depth < 0:  # a bracket around the statement closes
            return end - 1, b";"
        may_end = not depth and end > offset and (sign == b";" or (sign == b"}" and is_block))
        if may_end and not _has_further_clause(text, start, end, limit):
            return end, b";"
    return limit, b";"


def _has_further_clause(text: bytes, start: int, end: int, limit: int) -> bool:
    """Whether an `else`, a `catch` or the `while` of a `do` follows."""
    keyword = _GOES_ON.match(text, end, limit)
    # A `while` starts a new loop, unless the statement so far holds a `do`.
    if keyword and keyword[1] == b"while":
        return bool(_DO.search(text, start, end))
    return keyword is not None
