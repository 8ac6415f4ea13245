"""What stands around a string literal once the macros that it passes through are expanded."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from refactor.model.declared_types import (
    DeclaredTypes,
    statement_before,
)
from refactor.rewrites.replacements.landings import Use, landings, uses_in_code
from refactor.rewrites.replacements.sites import Site
from refactor.syntax.cpp.blocks import LONGEST_HEAD, Scope, blocks_around
from refactor.syntax.cpp.neighbours import text_after, tokens_after, tokens_before
from refactor.syntax.cpp.operands import Words, is_name
from refactor.syntax.source import Source


class Landing(NamedTuple):
    """A place where the literal stands once macros are expanded, without parentheses of its own."""

    source: Source
    start: int
    before: Words
    after: Words
    types: DeclaredTypes
    is_static_in_c: bool  # it stands in C, outside all functions


def landings_of(site: Site) -> Iterator[Landing]:
    """Yield each place that a match reaches, through the macros around it and those it is in."""
    project, macro = site.project, text_after(site.source, site.start)
    # In a macro that the project never uses, its body is all that can be judged.
    for use in list(uses_in_code(site)) or [Use(site.source, site.start, site.end, "this")]:
        types = DeclaredTypes(project, use.source, use.start)
        in_function = any(
            block.scope is Scope.LOCAL and not block.is_initializer
            for block in blocks_around(use.source, use.start)
        )
        is_static_in_c = not in_function and project.is_read_as_c(use.source, use.start)
        places = landings(project, use, macro) if is_name(macro) else [(use.source, use.start)]
        for source, offset in places:
            start = offset
            tokens = tokens_after(source, start)
            first = next(tokens)
            # The match may be a call, but in an expansion it is one word.
            rest = tokens_after(source, use.end if source == use.source else first.end)
            before = statement_before(source, start)
            after = [token.text for token in islice(rest, LONGEST_HEAD)]
            while before[-1:] == ["("] and after[:1] == [")"] and not _is_callee(before[-2:-1]):
                before, after = before[:-1], after[1:]
                start = next(tokens_before(source, start)).start
            yield Landing(source, start, before, after, types, is_static_in_c)


def _is_callee(last: Words) -> bool:
    """Whether a `(` after a word, given as a list of at most one, opens a call."""
    return any(is_name(word) or word in (")", "]", ">") for word in last)
