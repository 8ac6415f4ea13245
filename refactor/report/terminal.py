"""Colour, paging, and making users' text safe to print."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

import typer

from refactor.errors import UserError
from refactor.platforms import find_program

# Control characters, marks that reorder text, and bytes that were not UTF-8.
_UNSAFE = "[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
# What a CI service would take for a command in its log.
_LOG_COMMAND = re.compile(r"(?m)^\s*:(?=:)|#(?=#(?:vso)?\[)")
_EFFECTS = ("bold", "dim", "reverse")


class OutputPipeClosed(UserError):
    """The program that read the output has closed the pipe, as `head` does."""


def printable(text: str) -> str:
    """Spell out whatever a terminal would act on, line breaks included."""
    return text if text.isprintable() else re.sub(_UNSAFE, lambda m: _spelled_out(m[0]), text)


def _spelled_out(character: str) -> str:
    """Escape a control character, or a byte that is no UTF-8, by its number in hexadecimal."""
    code = ord(character)
    # Decoding with "surrogateescape" turns such a byte into U+DC00 plus its value.
    return f"\\x{code & 0xFF:02x}" if code < 0x100 or 0xDC80 <= code <= 0xDCFF else f"\\u{code:04x}"


class Paint:
    """Makes text printable, and colours it if the stream is a terminal that wants colour."""

    def __init__(self, stream: TextIO) -> None:
        wants_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        self._is_on = stream.isatty() and not wants_plain

    def __call__(self, text: str, *styles: str) -> str:
        """Make text printable, and give it `styles` if colour is on: effects and one colour."""
        if not (self._is_on and styles and text):
            return printable(text)
        # None leaves an effect alone, where False would print the code that turns it off.
        bold, dim, reverse = (effect in styles or None for effect in _EFFECTS)
        colour = next((style for style in styles if style not in _EFFECTS), None)
        return typer.style(printable(text), fg=colour, bold=bold, dim=dim, reverse=reverse)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def _writing_to(stream: TextIO) -> Iterator[None]:
    """Flush a stream after the `with` block, and turn a failed write into an error for the user."""
    try:
        yield
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # or exiting flushes again
        kind = OutputPipeClosed if isinstance(error, BrokenPipeError) else UserError
        raise kind(f"the report could not be printed: {error.strerror}") from None


def write(lines: list[str], stream: TextIO) -> None:
    """Print lines, with anything escaped that a CI service would take for a command."""
    if lines:
        # Escape the first `:` of GitHub's `::error`, or the first `#` of Azure's `##vso[`.
        text = _LOG_COMMAND.sub(lambda m: m[0][:-1] + _spelled_out(m[0][-1]), "\n".join(lines))
        with _writing_to(stream):
            print(text, file=stream)


def write_bytes(output: bytes) -> None:
    with _writing_to(sys.stdout):
        remaining = memoryview(output)
        while remaining:  # an unbuffered stream may take a part
            remaining = remaining[sys.stdout.buffer.write(remaining) :]


def tell(text: str) -> None:
    """Print a line for the user on standard error."""
    write([printable(text)], sys.stderr)


def page(lines: list[str]) -> None:
    """Show lines on standard output, through the user's pager if they overflow the terminal."""
    if not sys.stdout.isatty() or len(lines) < shutil.get_terminal_size().lines:
        write(lines, sys.stdout)
        return
    from rich.pager import SystemPager

    os.environ.setdefault("LESS", "FRX")  # quit if it fits, show colours, keep the screen
    os.environ.pop("MANPAGER", None)  # it would win over $PAGER, and expects a manual page
    pager = os.environ.get("PAGER", "less")
    if not find_program(next(iter(pager.split()), "").strip("'\"")):
        write(lines, sys.stdout)
        return
    os.environ["PAGER"] = pager
    SystemPager().show("\n".join([*lines, ""]))
