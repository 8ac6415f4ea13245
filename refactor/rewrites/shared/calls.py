"""Gives a call its new argument list, keeping its layout and comments."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from refactor.model.occurrences import Occurrence
from refactor.rewrites.shared.effects import effects_changed
from refactor.rewrites.shared.filling import Filler
from refactor.rewrites.shared.patterns import REST, CallShape
from refactor.syntax.preprocessor.directives import Macro
from refactor.syntax.preprocessor.expansion import MOST_GROWTH, Call
from refactor.syntax.preprocessor.lexemes import Lexeme, MacroForm
from refactor.syntax.preprocessor.tokens import (
    Arguments,
    CallPastLimit,
    Kind,
    Token,
    UnreadableCall,
    decode,
    encode,
    read_arguments,
    tokenize,
    words_of,
)
from refactor.syntax.regions import Context
from refactor.syntax.source import newline_near

_LONGEST_CALL_IN_TEXT = 4000


class HiddenArguments(UnreadableCall):
    pass


class _Argument(NamedTuple):
    lead: bytes  # the white space before it, which stays with its position
    text: bytes
    comments: bytes  # those within `text`
    note: bytes  # the `//` comment at the end of its line


def read_call(occurrence: Occurrence, shape: CallShape) -> Arguments | None:
    """Return the arguments after a mention. Raise UnreadableCall if they do not fit the shape."""
    source = occurrence.source
    if occurrence.context is Context.CODE:
        directive = source.directive_at(occurrence.start)
        limit = directive.end if directive else len(source.data)
    else:
        limit = min(source.region_at(occurrence.start).end, occurrence.end + _LONGEST_CALL_IN_TEXT)
        if source.data[occurrence.end : occurrence.end + 1] != b"(":
            return None
    call = read_arguments(source.data, occurrence.end, limit)
    if not call:
        return None
    if occurrence.context is not Context.CODE and re.search(
        rb"[%{$\\]|\.\.\.", source.data[call.start : call.end]
    ):
        raise UnreadableCall("its arguments are filled in later")
    fixed = len([name for name in shape.parameters if name != REST])
    pieces = [source.data[start:end] for start, end in call.ranges]
    count = 0 if not fixed and len(pieces) == 1 and not pieces[0].strip() else len(pieces)
    if any(b"__VA_" in piece and _passes_variadic(piece) for piece in pieces[:fixed]):
        raise HiddenArguments("__VA_ARGS__ hides how many arguments it has")
    if count < fixed or (count > fixed and REST not in shape.parameters):
        least = "at least " if REST in shape.parameters else ""
        raise UnreadableCall(f"it has {count} argument{'s' * (count != 1)}, not {least}{fixed}")
    return call


def has_new_shape(occurrence: Occurrence, shape: CallShape) -> bool:
    """Where the name stays, only the number of arguments tells that a call is done."""
    if len(shape.arguments) == len(shape.parameters) or REST in shape.parameters:
        return False
    try:
        return read_call(occurrence, CallShape(shape.arguments, ())) is not None
    except UnreadableCall:
        return False


def can_follow(macro: Macro, shape: CallShape, body: bytes) -> bool:
    """Whether a definition's parameters can be reshaped as its calls are, with this body."""
    own = macro.parameters or ()
    if len(own) != len(shape.parameters) or macro.is_variadic != (REST in shape.parameters):
        return False
    named = dict(zip(shape.parameters, own, strict=True))
    kept = [named.get(argument) for argument in shape.arguments]
    if None in kept or len(set(kept)) < len(kept) or REST in shape.arguments[:-1]:
        return False
    return not any(token.text in own and token.text not in kept for token in tokenize(body))


def effects_of_reshaping(data: bytes, call: Arguments, shape: CallShape) -> Iterator[str]:
    arguments = [data[start:end] for start, end in call.ranges]
    named = {name: [index] for index, name in enumerate(shape.parameters)}
    named[REST] = list(range(len(shape.parameters) - 1, len(arguments)))
    words = (word for template in shape.arguments for word in words_of(template))
    return effects_changed(arguments, [index for word in words for index in named.get(word, ())])


def _passes_variadic(argument: bytes) -> bool:
    depth = 0
    for token in tokenize(argument):
        depth += (token.text == "(") - (token.text == ")")
        if not depth and token.text in ("__VA_ARGS__", "__VA_OPT__"):
            return True
    return False


def reshape(
    data: bytes,
    call: Arguments,
    shape: CallShape,
    edited: Callable[[int, int], bytes],
    parameters: Collection[str],
) -> bytes:
    """Return the new `(...)`. May raise CallPastLimit.

    `edited` gives a range of the file with its own renames made. `parameters` are those of the
    macro whose body the call stands in.
    """
    old, opening_note = _split(data, call, edited)
    named = {name: index for index, name in enumerate(shape.parameters) if name != REST}
    rest = [index for index in range(len(named), len(old)) if len(old) > 1 or old[0].text]
    new: list[tuple[bytes, bytes]] = []
    used: set[int] = set()

    def take(indexes: list[int]) -> bytes:
        notes = [old[index].note for index in indexes if index not in used and old[index].note]
        used.update(indexes)
        return b" ".join(notes)

    for template in shape.arguments:
        if template == REST:
            new += [(old[index].text, take([index])) for index in rest]
            continue
        text, indexes = _fill(template, named, old, parameters)
        new.append((text, take(indexes)))

    dropped = [argument for index, argument in enumerate(old) if index not in used]
    orphans = [argument.comments for argument in dropped if argument.comments]
    last_notes = [argument.note for argument in dropped if argument.note]
    newline = newline_near(data, call.start)
    broken_lead = next((a.lead for a in old if b"\n" in a.lead), newline + b"    ")
    result, needs_break = b"(" + opening_note, bool(opening_note)
    for position, (text, note) in enumerate(new):
        lead = old[position].lead if position < len(old) else old[-1].lead if len(old) > 1 else b" "
        result += (broken_lead if needs_break and b"\n" not in lead else lead) + text
        if position < len(new) - 1:
            result += b"," + (b"  " + note if note else b"")
            needs_break = bool(note)
        elif note:
            last_notes.insert(0, note)
    if orphans:
        result += (broken_lead if needs_break and not new else b" ") + b" ".join(orphans)
    closing = _closing_space(data, call)
    if last_notes:
        result += b"  " + b" ".join(last_notes)
    if (last_notes or (needs_break and not new)) and b"\n" not in closing:
        closing = broken_lead
    if len(result) > call.end - call.start + MOST_GROWTH:
        raise CallPastLimit("it would grow by more than 1 MiB")
    return result + closing + b")"


def _fill(
    template: str, named: dict[str, int], old: list[_Argument], parameters: Collection[str]
) -> tuple[bytes, list[int]]:
    """Each argument goes in as one token, so that it keeps its layout and comments."""
    form = MacroForm.written("", template, tuple(named))
    filler = Filler(lambda _: None)
    filler.outer = parameters
    arguments = {
        name: [Lexeme(Kind.STRING, decode(old[index].text))] for name, index in named.items()
    }
    tokens = filler.replacement(Call(Lexeme(Kind.WORD, ""), form, arguments), (), ())
    used = (named[token.text] for token in form.body if token.text in named)
    return encode("".join(token.gap + token.text for token in tokens)), list(dict.fromkeys(used))


def _split(
    data: bytes, call: Arguments, edited: Callable[[int, int], bytes]
) -> tuple[list[_Argument], bytes]:
    """Return the arguments, and the `//` comment that follows the `(`."""
    arguments: list[_Argument] = []
    opening_note = b""
    for start, end in call.ranges:
        tokens = list(tokenize(data, start, end))
        if tokens and _is_note(tokens[0]):  # after the comma, so about the argument before it
            note, start = edited(tokens[0].start, tokens[0].end), tokens.pop(0).end
            if arguments:
                arguments[-1] = arguments[-1]._replace(
                    note=b" ".join([arguments[-1].note, note]).strip()
                )
            else:
                opening_note = b"  " + note
        tokens = [token for token in tokens if token.kind is not Kind.NEWLINE]
        lead_end = tokens[0].start if tokens else start
        notes: list[bytes] = []
        while tokens and _is_note(tokens[-1]):
            notes.insert(0, edited(tokens[-1].start, tokens.pop().end))
        comments = [
            edited(token.start, token.end) + (newline_near(data, start) if _is_note(token) else b"")
            for token in tokens
            if token.kind is Kind.COMMENT
        ]
        text = edited(tokens[0].start, tokens[-1].end) if tokens else b""
        lead = data[start:lead_end] if lead_end > start or tokens else data[start:end]
        arguments.append(_Argument(lead, text, b" ".join(comments), b" ".join(notes)))
    return arguments, opening_note


def _is_note(token: Token) -> bool:
    return token.kind is Kind.COMMENT and token.text.startswith("//")


def _closing_space(data: bytes, call: Arguments) -> bytes:
    start, end = call.ranges[-1]
    ends = [token.end for token in tokenize(data, start, end) if token.kind is not Kind.NEWLINE]
    return data[ends[-1] : end] if ends else b""
