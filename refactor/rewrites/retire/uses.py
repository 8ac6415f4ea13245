"""Gives the text that stands for each use of a retired macro."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import islice, pairwise

from refactor.codes import FindingCode
from refactor.model.expansions import Stretch
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.rewrites.left import Left
from refactor.rewrites.replacements.calls import arguments_as_parts, read_call
from refactor.rewrites.replacements.expansion_layout import Speller, with_comments_attached
from refactor.rewrites.replacements.replacement import Replacement, TextWithParts, Written
from refactor.rewrites.retire.retired import Retired
from refactor.rewrites.retire.substitution import Substitution
from refactor.rewrites.shared.patterns import REST, CallShape
from refactor.syntax.cpp.neighbours import (
    callees_around,
    definedness_test,
    end_of_calls,
    text_after,
    tokens_after,
    tokens_before,
)
from refactor.syntax.preprocessor.lexemes import Lexeme, MacroForm, lexemes_of, on_one_line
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


def replacement_of(
    project: Project,
    retired: Mapping[str, Retired],
    use: Occurrence,
    inner_texts: Callable[[int, int], Sequence[Written]],
) -> Replacement | None:
    """Give the replacement for one use of a retired macro. May raise Left.

    None means a function-like macro's name that is no call. The use's arguments may hold a macro to
    which `--replace` gives another text than its own. `inner_texts` gives those texts for a range,
    and they are put in before the use is expanded.
    """
    source, macro = use.source, retired[use.name]
    # A whole `defined(NAME)` becomes 1 or 0.
    if test := definedness_test(source, use.start, use.end):
        return Replacement(source, *test, (), TextWithParts(b"%d" % macro.is_defined_at(use)))
    form, end, held = macro.form_at(use), use.end, []
    if form.parameters is not None:
        if not (call := call_of(use, form)):
            _refuse_if_passed_on(project, use)
            return None
        end, held = call.end, arguments_as_parts(source.data, call, _shape_of(form).parameters)
    substitution = Substitution(project, retired, use, held)
    written = _with_inner_texts(Stretch(source, use.start, end), inner_texts(use.end, end))
    tokens = substitution.expand_use(written)
    last_may_expand = bool(tokens) and not tokens[-1].is_painted
    if last_may_expand and substitution.form_of(tokens[-1].text) and text_after(source, end) == "(":
        # The new text ends in another retired macro, whose arguments follow the use.
        end = end_of_calls(source, end)
        written = _with_inner_texts(Stretch(source, use.start, end), inner_texts(use.end, end))
        tokens = Substitution(project, retired, use, held).expand_use(written)
    if form.is_variadic and not macro.is_exact:
        _refuse_if_comma_dangles(tokens)
    if use.directive_keyword and any(t.text == "#" and "\n" in t.gap for t in tokens):
        raise Left("a directive cannot stand inside another")
    _refuse_if_counter_is_copied(substitution, Stretch(source, use.start, end), tokens)
    tokens = _on_one_line_if_line_number_is_pasted(substitution, tokens)
    comments = _comments_around_rule_text(macro, source, end)
    filled = Speller(source, use.start, written).spell(tokens, *comments)
    # Tell the writer which parts of the new text hold several arguments, as `__VA_ARGS__` does.
    lists = {part.name for part in held if part.is_list}
    parts = [part._replace(is_list=part.name in lists) for part in filled.parts]
    return Replacement(source, use.start, end, held, filled._replace(parts=parts))


def _refuse_if_comma_dangles(tokens: list[Lexeme]) -> None:
    """Raise Left if an empty `__VA_ARGS__` has left a comma of the rule's text before a `)`."""
    for token, following in pairwise(tokens):
        # A token that has no place in the file has a negative start.
        if token.start < 0 and (token.text, following.text) == (",", ")"):
            advice = "Write `, ##__VA_ARGS__` in the text, which drops the comma then."
            raise Left("it passes no argument for `...`", advice, FindingCode.CALL_DOES_NOT_FIT)


def _with_inner_texts(call: Stretch, texts: Sequence[Written]) -> list[Lexeme]:
    """Give a call's tokens, with the uses inside it already replaced and closed to expansion."""
    tokens = call.lexemes
    for start, end, text, _ in reversed(texts):
        # Turn offsets into indexes. A token that has no place in the file has a negative start.
        first, last = (sum(0 <= token.start < at for token in tokens) for at in (start, end))
        # A painted token is one that the expander never expands.
        new = [t._replace(start=start, is_painted=True) for t in lexemes_of(decode(text))]
        if new:
            new[0] = new[0]._replace(gap=tokens[first].gap)
        tokens[first:last] = new
    return with_comments_attached(tokens)


def _shape_of(form: MacroForm) -> CallShape:
    """Give a macro's parameters as a call shape, against which a call can be read."""
    parameters = form.parameters or ()
    # A shape spells the variadic parameter `...`. No new call is written, so it has no arguments.
    return CallShape((*parameters[:-1], REST) if form.is_variadic else parameters, arguments=())


def call_of(use: Occurrence, form: MacroForm) -> Arguments | None:
    """Read the arguments of a macro's use, or raise Left if they do not fit its parameters."""
    shape = _shape_of(form)
    try:
        return read_call(use, shape)
    except UnreadableCall as reason:
        code = (
            FindingCode.PAST_LIMIT
            if isinstance(reason, CallPastLimit)
            else FindingCode.CALL_DOES_NOT_FIT
        )
        cause = f"this call does not fit {use.name}({', '.join(shape.parameters)}): {reason}"
        raise Left(cause, code=code) from None


def _refuse_if_passed_on(project: Project, use: Occurrence) -> None:
    """Raise Left if a function-like macro's bare name may still be called after an expansion.

    As another macro's argument, or in a replacement list before its end or a parameter, its `(` may
    come later, where no edit can reach.
    """
    following, macro = text_after(use.source, use.end), use.enclosing_macro
    callees = [callee.text for callee, _ in callees_around(use.source, use.start)]
    is_argument = following in (",", ")") and any(map(project.may_be_macro, callees))
    if is_argument or (macro and following in ("", *(macro.parameters or ()))):
        raise Left(f"{use.name} is passed on without arguments")


def _refuse_if_counter_is_copied(
    substitution: Substitution, call: Stretch, tokens: list[Lexeme]
) -> None:
    """Raise Left if a call's new `tokens` repeat an argument that holds `__COUNTER__`.

    The macro expanded that argument once, so all its copies had the same number.
    """
    copies = Counter(token.start for token in tokens)
    repeated = [token for token in call.lexemes[1:] if copies[token.start] > 1]
    if repeated and "__COUNTER__" in on_one_line(substitution.as_compiled(repeated)):
        raise Left("each copy of an argument would get another __COUNTER__")


def _on_one_line_if_line_number_is_pasted(
    substitution: Substitution, tokens: list[Lexeme]
) -> list[Lexeme]:
    """Give the new tokens, joined on one line if a name in them is pasted from `__LINE__`.

    All of one expansion has the same `__LINE__`, so `guard_ ## __LINE__` is one name throughout.
    """
    # The expander leaves `__LINE__` as a word, so a name pasted from it has that word inside.
    if any("\n" in token.gap for token in tokens) and any(
        token.kind is Kind.WORD and "__LINE__" in token.text and token.text != "__LINE__"
        for token in substitution.as_compiled(tokens)
    ):
        return [t._replace(gap=re.sub(r"\s*\n\s*", " ", as_block_comments(t.gap))) for t in tokens]
    return tokens


def _comments_around_rule_text(retired: Retired, source: Source, end: int) -> tuple[bytes, str]:
    """Give the comments before and after the tokens of the text that the rule gives a macro.

    They become `/* */` comments wherever code follows on the line. `end` is where the use ends.
    """
    data = encode(retired.text or "")
    tokens = list(code_tokens(data))
    lead, trailer = (data[: tokens[0].start], data[tokens[-1].end :]) if tokens else (b"", data)
    rest = source.data[end : source.next_line(end)].strip()
    is_followed = bool(rest) and not rest.startswith(b"//")
    before = encode(as_block_comments(decode(lead)))
    after = as_block_comments(decode(trailer)) if is_followed else decode(trailer)
    return before, after


def spaced(source: Source, found: Written) -> Written:
    """Keep new text apart from its neighbours. With no text, one space goes too."""
    (start, end, text, _), data = found, source.data
    # `left` and `right` are the neighbouring tokens, with the space between them and the use.
    left = b"".join(data[t.start : start] for t in islice(tokens_before(source, start), 1))
    right = b"".join(data[end : t.end] for t in islice(tokens_after(source, end), 1))
    before, after = data[max(0, start - 1) : start], data[end : end + 1]
    if text:
        # At the start of a directive's text, as in `#if(X)` and `#define F(x)X`, `left` is empty,
        # so the character before stands in for it.
        space_before = b" " if runs_together(left or before, text) else b""
        space_after = b" " if runs_together(text, right) else b""
        return Written(start, end, space_before + text + space_after)
    # Drop the space after the use, or else a single one before it, unless tokens would join.
    if after == b" " and before in (b"", b" ", b"\t", b"\n", b"(", b"<", b"["):
        return Written(start, end + 1, b"")
    if left.endswith(b" ") and left[-2:-1].strip() and not runs_together(left[:-1], right):
        return Written(start - 1, end, b"")
    return Written(start, end, b" " if runs_together(left, right) else b"")
