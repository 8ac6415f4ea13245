"""Gives a call its new argument list, keeping its layout and comments."""

from collections.abc import Callable
from typing import NamedTuple

from refactor.rewrites.replacements.replacement import Part, TextWithParts
from refactor.rewrites.replacements.template_layout import joined
from refactor.rewrites.shared.patterns import REST, CallShape
from refactor.syntax.preprocessor.expansion import MOST_GROWTH
from refactor.syntax.preprocessor.tokens import (
    Arguments,
    CallPastLimit,
    Kind,
    Token,
    code_tokens,
    encode,
    tokenize,
    words_of,
)
from refactor.syntax.source import newline_near

_Pieces = list[tuple[bytes, Part | None]]


class _Argument(NamedTuple):
    """One argument of the old call."""

    lead: bytes  # the white space before it, which stays with its position
    text: bytes
    comments: bytes  # those within `text`
    note: bytes  # the `//` comment at the end of its line


def reshape(
    name: bytes,
    data: bytes,
    call: Arguments,
    shape: CallShape,
    edited: Callable[[int, int], bytes],
) -> TextWithParts:
    """Give the call with its new `name` and arguments. May raise CallPastLimit.

    `edited` gives a range of the file with its own renames made. A `//` comment, or note, moves
    with its argument.
    """
    old, opening_note = _read_arguments_with_layout(data, call, edited)
    named = {name: index for index, name in enumerate(shape.parameters) if name != REST}
    # The positions that `...` holds. `F()` reads as one empty argument, which does not count.
    rest = [index for index in range(len(named), len(old)) if len(old) > 1 or old[0].text]
    new: list[tuple[_Pieces, bytes]] = []  # each with its `//` comment
    used: set[int] = set()

    def take_notes(indexes: list[int]) -> bytes:
        notes = [old[index].note for index in indexes if index not in used and old[index].note]
        used.update(indexes)
        return b" ".join(notes)

    for template in shape.arguments:
        if template == REST:
            for index in rest:
                # The offsets are 0 for now: `joined` sets them to the part's place in the new call.
                part = Part(f"rest{index}", 0, 0, is_list=True)
                new.append(([(old[index].text, part)], take_notes([index])))
        else:
            indexes = [named[word] for word in words_of(template) if word in named]
            new.append(
                (
                    _pieces_of_argument(template, named, old),
                    take_notes(list(dict.fromkeys(indexes))),
                )
            )
    dropped = [argument for index, argument in enumerate(old) if index not in used]
    newline = newline_near(data, call.start)
    pieces = _laid_out_arguments(
        new, old, dropped, opening_note, newline, _closing_space(data, call)
    )
    filled = joined([(name, None), *pieces])
    if len(filled.text) > call.end - call.start + MOST_GROWTH:
        raise CallPastLimit("it would grow by more than 1 MiB")
    return filled


def _laid_out_arguments(
    new: list[tuple[_Pieces, bytes]],
    old: list[_Argument],
    dropped: list[_Argument],
    opening_note: bytes,
    newline: bytes,
    closing: bytes,
) -> _Pieces:
    """Lay out the new argument list, from `(` to `)`, as pieces of text.

    Each position keeps the white space before it, and a note, which is a `//` comment, is followed
    by a line break. The comments of `dropped` arguments go last. `closing` is the white space
    before the `)`.
    """
    dropped_comments = [argument.comments for argument in dropped if argument.comments]
    last_notes = [argument.note for argument in dropped if argument.note]
    line_break = next((a.lead for a in old if b"\n" in a.lead), newline + b"    ")
    # A piece pairs text with its `Part` if it is an old argument, and with None if it is not.
    pieces: _Pieces = [(b"(" + opening_note, None)]
    needs_break = bool(opening_note)
    for position, (argument, note) in enumerate(new):
        # An added position copies the last one's space, unless that is the one after the `(`.
        lead = old[position].lead if position < len(old) else old[-1].lead if len(old) > 1 else b" "
        pieces += (line_break if needs_break and b"\n" not in lead else lead, None), *argument
        if position < len(new) - 1:
            pieces.append((b"," + (b"  " + note if note else b""), None))
            needs_break = bool(note)
        elif note:
            last_notes.insert(0, note)
    ending = b""
    if dropped_comments:
        ending += (line_break if needs_break and not new else b" ") + b" ".join(dropped_comments)
    if last_notes:
        ending += b"  " + b" ".join(last_notes)
    if (last_notes or (needs_break and not new)) and b"\n" not in closing:
        closing = line_break
    return [*pieces, (ending + closing + b")", None)]


def _pieces_of_argument(template: str, named: dict[str, int], old: list[_Argument]) -> _Pieces:
    """Cut one new argument into pieces: literal text, and the old arguments that it names.

    `named` gives each parameter's position. A part gets its offsets later, when the pieces are
    joined.
    """
    data, position = encode(template), 0
    pieces: _Pieces = []
    for token in code_tokens(data):
        if token.text in named:
            argument = old[named[token.text]].text, Part(token.text, 0, 0)
            pieces += (data[position : token.start], None), argument
            position = token.end
    return [*pieces, (data[position:], None)]


def _read_arguments_with_layout(
    data: bytes, call: Arguments, edited: Callable[[int, int], bytes]
) -> tuple[list[_Argument], bytes]:
    """Return a call's arguments, and the `//` comment that follows the `(`.

    Each argument has the white space before it, its text, the comments within that, and its note,
    which is the `//` comment after it. `edited` gives a range of the file with its renames made.
    """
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
        # The white space before the argument. An empty argument is all white space.
        lead = data[start:lead_end] if lead_end > start or tokens else data[start:end]
        arguments.append(_Argument(lead, text, b" ".join(comments), b" ".join(notes)))
    return arguments, opening_note


def _is_note(token: Token) -> bool:
    """Whether a token is a `//` comment, which must end its line."""
    return token.kind is Kind.COMMENT and token.text.startswith("//")


def _closing_space(data: bytes, call: Arguments) -> bytes:
    """Give the white space between a call's last argument and its `)`."""
    start, end = call.ranges[-1]
    ends = [token.end for token in tokenize(data, start, end) if token.kind is not Kind.NEWLINE]
    return data[ends[-1] : end] if ends else b""
