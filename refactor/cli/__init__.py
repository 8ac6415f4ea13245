"""Typer commands: options in, exit status out."""

import gc
import io
import os
import signal
import sys

from refactor.cli.commands import app
from refactor.errors import UserError
from refactor.report.terminal import Paint, write

__all__ = ["main"]


def main() -> None:
    """Run the command in `sys.argv`, and exit with its status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Being told to stop unwinds as Ctrl-C does: scratch is removed and a write rolls back.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    # A run makes millions of tuples and hardly a cycle; collecting took a fifth of its time.
    gc.set_threshold(200_000)
    try:
        app(prog_name="pdrefactor")
    except UserError as error:
        _fail(error.cause, error.advice)
    except OSError as error:
        _fail(
            f"{os.fsdecode(error.filename)}: {error.strerror}" if error.filename else str(error), ""
        )
    finally:
        gc.freeze()  # spares a last collection at exit


def _fail(cause: str, advice: str) -> None:
    paint = Paint(sys.stderr)
    lines = [f"{paint('error:', 'red', 'bold')} {paint(cause)}"]
    write(lines + [paint(f"  {line}") for line in advice.splitlines()], sys.stderr)
    sys.exit(2)
