"""Gives the text that stands for each use of a retired macro."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from refactor.codes import Code
from refactor.model.expansions import Stretch, surroundings
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.rewrites.retire.retired import Retired, Unresolvable
from refactor.rewrites.retire.spelling import Speller, with_comments_attached
from refactor.rewrites.retire.substitution import Substitution
from refactor.rewrites.shared.calls import read_call
from refactor.rewrites.shared.filling import enclosed
from refactor.rewrites.shared.patterns import REST, CallShape
from refactor.syntax.cpp.neighbours import (
    callees_around,
    definedness_test,
    end_of_calls,
    text_after,
    text_before,
    tokens_after,
    tokens_before,
)
from refactor.syntax.preprocessor.expansion import ExpansionPastLimit
from refactor.syntax.preprocessor.lexemes import Lexeme, MacroForm, on_one_line
from refactor.syntax.preprocessor.tokens import (
    Arguments,
    CallPastLimit,
    Kind,
    UnreadableCall,
    as_block_comments,
    code_tokens,
    decode,
    encode,
    runs_together,
)
from refactor.syntax.source import Source


class UseText(NamedTuple):
    start: int
    end: int
    text: bytes


def replacement_of(
    project: Project, retired: Mapping[str, Retired], use: Occurrence
) -> UseText | None:
    """Return None for a function-like macro's name that is no call. May raise Unresolvable."""
    source, own = use.source, retired[use.name]
    if test := definedness_test(source, use.start, use.end):
        return UseText(*test, b"%d" % own.is_defined_at(use))
    form, end = own.form_at(use), use.end
    if form.parameters is not None:
        if not (call := call_of(use, form)):
            _refuse_if_passed_on(project, use)
            return None
        end = call.end
    substitution, written, tokens = _expanded(
        project, retired, Stretch(source, use.start, end), use
    )
    last = substitution.form_of(tokens[-1].text) if tokens and not tokens[-1].is_painted else None
    if last and text_after(source, end) == "(":  # it ends in the name of another, which is called
        end = end_of_calls(source, end)
        substitution, written, tokens = _expanded(
            project, retired, Stretch(source, use.start, end), use
        )
    if use.keyword and any(t.text == "#" and "\n" in t.gap for t in tokens):
        raise Unresolvable("a directive cannot stand inside another")
    stretch = Stretch(source, use.start, end)
    if tokens and not own.is_exact and _comes_apart(project, own, stretch, substitution, tokens):
        tokens = enclosed(tokens)
    tokens = _with_unique_names_kept(substitution, stretch, tokens)
    lead, trailer = _outer_comments(own, source, end)
    return UseText(
        use.start, end, lead + Speller(source, use.start, written).spell(tokens, trailer)
    )


def _expanded(
    project: Project, retired: Mapping[str, Retired], call: Stretch, use: Occurrence
) -> tuple[Substitution, list[Lexeme], list[Lexeme]]:
    substitution, written = (
        Substitution(project, retired, use),
        with_comments_attached(call.lexemes),
    )
    try:
        tokens = substitution.expand(written)
    except ExpansionPastLimit as reason:
        raise Unresolvable(str(reason), code=Code.PAST_LIMIT) from None
    if substitution.faults:
        raise Unresolvable(substitution.faults[0], code=Code.CALL_DOES_NOT_FIT)
    return substitution, written, tokens


def call_of(use: Occurrence, form: MacroForm) -> Arguments | None:
    parameters = form.parameters or ()
    shape = CallShape((*parameters[:-1], REST) if form.is_variadic else parameters, ())
    try:
        return read_call(use, shape)
    except UnreadableCall as reason:
        code = Code.PAST_LIMIT if isinstance(reason, CallPastLimit) else Code.CALL_DOES_NOT_FIT
        cause = f"this call does not fit {use.name}({', '.join(shape.parameters)}): {reason}"
        raise Unresolvable(cause, code=code) from None


def _refuse_if_passed_on(project: Project, use: Occurrence) -> None:
    """Its `(` may come later, where no edit can reach."""
    following, macro = text_after(use.source, use.end), use.enclosing_macro
    callees = [callee.text for callee, _ in callees_around(use.source, use.start)]
    is_argument = following in (",", ")") and any(
        c.isupper() or project.bindings.is_macro(c) for c in callees
    )
    if is_argument or (macro and following in ("", *(macro.parameters or ()))):
        raise Unresolvable(f"{use.name} is passed on without arguments")


def _with_unique_names_kept(
    substitution: Substitution, call: Stretch, tokens: list[Lexeme]
) -> list[Lexeme]:
    """A macro's expansion has one `__LINE__`, and each argument one value of `__COUNTER__`."""
    copies = Counter(token.start for token in tokens)
    repeated = [token for token in call.lexemes[1:] if copies[token.start] > 1]
    if repeated and "__COUNTER__" in substitution.text_as_compiled(repeated):
        raise Unresolvable("each copy of an argument would get another __COUNTER__")
    if any("\n" in token.gap for token in tokens) and any(
        token.kind is Kind.WORD and "__LINE__" in token.text and token.text != "__LINE__"
        for token in substitution.as_compiled(tokens)
    ):
        return [t._replace(gap=re.sub(r"\s*\n\s*", " ", as_block_comments(t.gap))) for t in tokens]
    return tokens


def _comes_apart(
    project: Project,
    retired: Retired,
    call: Stretch,
    substitution: Substitution,
    tokens: list[Lexeme],
) -> bool:
    """Whether the macro was one operand here, and the new text would not be."""
    from refactor.syntax.cpp.context import Statement  # tree-sitter is slow to load

    source, start, end = call
    statements = [Statement.around(source, start, end)]
    directive = source.directive_at(start)
    is_at_edge = not text_before(source, start) or not text_after(source, end)
    if directive and directive.keyword == "define" and is_at_edge and retired.forms:
        statements.append(Statement("!", ""))  # any operator may stand beside the outer macro
    text, old_texts = (
        substitution.text_as_compiled(tokens),
        [on_one_line(f.body) for f in retired.forms],
    )
    if retired.forms and Statement("!", "").tears(text):
        places = surroundings(project, call, substitution.as_compiled)
        statements += (Statement(*around) for around in places)
    return any(s.tears(text) and not any(map(s.tears, old_texts)) for s in statements)


def _outer_comments(retired: Retired, source: Source, end: int) -> tuple[bytes, str]:
    """Give the comments before and after the tokens of a TEXT."""
    data = encode(retired.text or "")
    tokens = list(code_tokens(data))
    lead, trailer = (data[: tokens[0].start], data[tokens[-1].end :]) if tokens else (b"", data)
    rest = source.data[end : source.next_line(end)].strip()
    is_followed = bool(rest) and not rest.startswith(b"//")
    return encode(as_block_comments(decode(lead))), as_block_comments(
        decode(trailer)
    ) if is_followed else decode(trailer)


def spaced(source: Source, found: UseText) -> UseText:
    """Keep new text apart from its neighbours. With no text, one space goes too."""
    (start, end, text), data = found, source.data
    left = b"".join(data[t.start : start] for t in islice(tokens_before(source, start), 1))
    right = b"".join(data[end : t.end] for t in islice(tokens_after(source, end), 1))
    before, after = data[max(0, start - 1) : start], data[end : end + 1]
    if text:
        # In `#if(X)` and `#define F(x)X`, what comes before is no token of the directive's own.
        is_glued = runs_together(left or before, text)
        return UseText(start, end, b" " * is_glued + text + b" " * runs_together(text, right))
    if after == b" " and before in (b"", b" ", b"\t", b"\n", b"(", b"<", b"["):
        return UseText(start, end + 1, b"")
    if left.endswith(b" ") and left[-2:-1].strip() and not runs_together(left[:-1], right):
        return UseText(start - 1, end, b"")
    return UseText(start, end, b" " * runs_together(left, right))
