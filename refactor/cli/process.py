"""Sets the process up, and turns what ends a run early into one message and an exit status."""

import gc
import io
import os
import signal
import sys
from contextlib import suppress

from refactor.errors import UserError
from refactor.platforms import STOP_SIGNALS, prepare_process


def run() -> None:
    """Set up signals and the standard streams, run the command, and print a user's error."""
    # A run makes millions of tuples and hardly a cycle; collecting took a fifth of its time.
    gc.set_threshold(200_000)
    # Being told to stop unwinds as Ctrl-C does: scratch is removed and a write rolls back.
    for number in STOP_SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    # Python gives None for a standard stream that was closed at the start.
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", newline="\n")
    prepare_process()
    if failure := _run_command():
        _fail(failure)


def _run_command() -> UserError | None:
    """Run the command, and return an error for the user if it fails.

    The error is returned, not raised, so that a traceback's memory is free again when it is
    reported.
    """
    if not sys.stdout:
        return UserError("standard output is closed, so nothing was done")
    try:
        from refactor.cli.commands import app_for
        from refactor.cli.hook import with_files_marked

        gc.freeze()  # what the imports made is here to stay
        arguments = with_files_marked(sys.argv[1:])
        app_for(arguments)(arguments, prog_name="pdrefactor")
    except UserError as error:
        return UserError(error.cause, error.advice)
    except OSError as error:
        name = error.filename and os.fsdecode(error.filename)
        return UserError(f"{name}: {error.strerror}" if name else str(error))
    except MemoryError:
        return UserError("ran out of memory; a narrower pattern or --exclude needs less")
    except RecursionError:
        return UserError("the input nests too deeply; leave that part out with --exclude")
    finally:
        gc.freeze()  # spares a last collection at exit
    return None


def _fail(error: UserError) -> None:
    """Print an error with its advice, if that is still possible, and exit with status 2."""
    # If even the message cannot be printed, the exit status must still tell.
    with suppress(UserError, MemoryError):
        from refactor.report.terminal import Paint, write

        paint = Paint(sys.stderr)
        lines = [f"{paint('error:', 'red', 'bold')} {paint(error.cause)}"]
        write(lines + [paint(f"  {line}") for line in error.advice.splitlines()], sys.stderr)
    sys.exit(2)
