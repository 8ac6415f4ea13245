"""The strings and comments of a Python file. The rest is Python's own code."""

import re

from refactor.syntax.regions import Region, Regions

_F_STRING = re.compile(rb"(?i)(?<!\w)r?[ft]r?\Z")
_PLAIN_FIELD = re.compile(rb"\{\{|\{[^{}'\"]*\}")


def _either_quote(pattern: bytes) -> bytes:
    """Extend a pattern that is written for `"` so that it also matches with `'` in its place."""
    return pattern + b"|" + pattern.replace(b'"', b"'")


# The standard library's `tokenize` takes twenty times as long, and differs between releases.
_ESCAPE = rb"\\(?:\r\n|(?s:.))"
_LONG = _either_quote(rb'"""(?:[^"\\]++|%s|"(?!""))*+"""' % _ESCAPE)
_SHORT = _either_quote(rb'"(?!"")(?:[^"\\\r\n]++|%s)*+"' % _ESCAPE)
# Since Python 3.12 a field may hold a string in the f-string's own quotes.
_FIELD = rb"\{(?:[^{}'\"\r\n]++|%s|\{[^{}\r\n]*+\})*+\}" % _SHORT
_AFTER_F = rb"(?i:(?<=\b[ft].)|(?<=\b(?:r[ft]|[ft]r).))"
_WITH_FIELDS = b"|".join(
    rb"%s%s(?!%s{2})(?:[^%s\\{\r\n]++|\{\{|\\(?=\{)|%s|%s)*+%s"
    % (quote, _AFTER_F, quote, quote, _ESCAPE, _FIELD, quote)
    for quote in (b'"', b"'")
)
_STRING_OR_COMMENT = re.compile(b"|".join([rb"#[^\r\n]*", _LONG, _WITH_FIELDS, _SHORT, rb"\"|'"]))


def strings_and_comments(data: bytes) -> Regions | None:
    """Find the strings and comments of Python code, or None if a quote or a bracket is left open.

    A string starts at its quote, after any prefix.
    """
    code, position, spans = [], 0, []
    for start, end in map(re.Match.span, _STRING_OR_COMMENT.finditer(data)):
        # A match of one character is an empty comment, or else a quote that is never closed.
        if end == start + 1 and data[start] != ord("#"):
            return None
        spans.append((start, end))
        code.append(data[position:start])
        position = end
    rest = b"".join([*code, data[position:]])
    is_balanced = all(rest.count(pair[0]) == rest.count(pair[1]) for pair in (b"()", b"[]", b"{}"))
    return Regions(spans) if is_balanced else None


def is_in_expression(data: bytes, string: Region, offset: int) -> bool:
    """Whether an offset in a string lies in the code of an f-string's field."""
    if not (prefix := _F_STRING.search(data, max(0, string.start - 2), string.start)):
        return False
    if b"{" not in _PLAIN_FIELD.sub(b"", data[string.start : offset]):
        return False  # every field before it is closed, which spares importing LibCST
    from refactor.syntax.python.tree import text_of_f_string

    pieces = text_of_f_string(data[prefix.start() : string.end])
    return not any(start <= offset - prefix.start() < end for start, end in pieces)
