"""Colour, paging, and making users' text safe to print."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from typing import TextIO

# Control characters, marks that reorder text, and bytes that were not UTF-8.
_UNSAFE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CODES = {
    "bold": "1",
    "dim": "2",
    "reverse": "7",
    "red": "31",
    "green": "32",
    "yellow": "33",
    "cyan": "36",
}


def printable(text: str) -> str:
    """Spell out whatever a terminal would act on, line breaks included."""
    return _UNSAFE.sub(_spelled_out, text)


def _spelled_out(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code & 0xFF:02x}" if code < 0x100 or 0xDC80 <= code <= 0xDCFF else f"\\u{code:04x}"


class Paint:
    """Makes text printable, and colours it if the stream is a terminal that wants colour."""

    def __init__(self, stream: TextIO) -> None:
        wants_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        self._is_on = stream.isatty() and not wants_plain

    def __call__(self, text: str, *styles: str) -> str:
        if not (self._is_on and styles and text):
            return printable(text)
        return f"\x1b[{';'.join(_CODES[style] for style in styles)}m{printable(text)}\x1b[0m"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def write(lines: list[str], stream: TextIO) -> None:
    if lines:
        print("\n".join(lines), file=stream, flush=True)


def tell(text: str) -> None:
    write([printable(text)], sys.stderr)


def page(lines: list[str]) -> None:
    """Show lines on standard output, through the user's pager if they overflow the terminal."""
    overflows = sys.stdout.isatty() and len(lines) >= shutil.get_terminal_size().lines
    command = shlex.split(os.environ.get("PAGER", "less")) if overflows else []
    if not command or not shutil.which(command[0]):
        write(lines, sys.stdout)
        return
    text = "\n".join([*lines, ""]).encode()
    pager = subprocess.Popen(command, stdin=subprocess.PIPE, env={"LESS": "FRX", **os.environ})
    try:
        pager.communicate(text)
    except KeyboardInterrupt:  # the pager handles Ctrl-C itself, and still owns the terminal
        pager.wait()
