"""Writes a new condition into its directive, and into the comments that repeat it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from refactor.syntax.preprocessor.directives import Directive, operands
from refactor.syntax.preprocessor.expressions import Expression, expression_of, parse_expression
from refactor.syntax.preprocessor.tokens import Kind, Token, code_tokens, decode, encode, tokenize
from refactor.syntax.source import Source

_QUOTED_DIRECTIVE = re.compile(rb"\s*#?\s*(?:el)?if(?:n?def)?\b")


class ClosingComment(NamedTuple):
    """A comment that repeats a test on its `#else` or `#endif`, as in `#endif  // A && B`."""

    directive: Directive
    token: Token
    tree: Expression


def closing_comments(source: Source, directives: list[Directive]) -> Iterator[ClosingComment]:
    """Yield each comment on an `#else` or `#endif` that parses as a condition."""
    data = source.data
    for directive in (d for d in directives if d.keyword in ("else", "endif")):
        tokens = tokenize(data, directive.rest, directive.end)
        if comment := next((token for token in tokens if token.kind is Kind.COMMENT), None):
            end = comment.end - len("*/") if comment.text.startswith("/*") else comment.end
            # The condition starts past the `//` or `/*`, and past the `#if` of `// #if A && B`.
            quoted = _QUOTED_DIRECTIVE.match(data, comment.start + 2, end)
            start = quoted.end() if quoted else comment.start + 2
            if tree := parse_expression(list(code_tokens(data, start, end))):
                yield ClosingComment(directive, comment, tree)


def with_condition(
    source: Source, directive: Directive, condition: bytes, *, is_first: bool
) -> tuple[int, int, bytes]:
    """Give the start, the end and the new text that put another condition into a directive.

    It becomes an `#if` if it `is_first` among its branches, and else an `#elif`. A condition that
    is just `defined(X)` or its negation makes it `#ifdef` or `#ifndef`, unless the directive
    already had that text, or was an `#if` with just such a test.
    """
    tokens = operands(source.data, directive)
    start, end = directive.rest - len(directive.keyword), tokens[-1].end
    gap = source.data[directive.rest : tokens[0].start] or b" "
    keyword = b"if" if is_first else b"elif"
    # Both exceptions keep the spelling that the author chose.
    is_new = condition not in source.data[directive.rest : end]
    was_lone = directive.keyword == "if" and _lone_test(parse_expression(tokens))
    if is_first and is_new and not was_lone:
        keyword, condition = as_directive(condition)
    # If the keyword stays and a space follows it, only the condition is replaced.
    if keyword.decode() == directive.keyword and tokens[0].start > directive.rest:
        return tokens[0].start, end, condition
    return start, end, keyword + gap + condition


def as_directive(condition: bytes) -> tuple[bytes, bytes]:
    """Give the keyword and the rest of the shortest `#if` for a condition."""
    tree = expression_of(decode(condition))
    if test := _lone_test(tree):
        return b"ifdef" if test is tree else b"ifndef", encode(test.text)
    return b"if", condition


def _lone_test(tree: Expression | None) -> Expression | None:
    """If a condition is only `defined(X)` or `!defined(X)`, give that `defined` node."""
    test = tree.operands[0] if tree and tree.operator == "!" else tree
    return test if test and test.operator == "defined" else None
