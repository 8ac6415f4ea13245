"""The commands that need git's history. Their code is imported late, for the hook's sake."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from refactor.cli.rule_options import with_rule_options
from refactor.report.progress import shown_progress
from refactor.report.terminal import Paint, printable, write, write_bytes
from refactor.settings.rules import Flags

_Revision = Annotated[str, typer.Argument(metavar="REV", help="A commit, or a range A..B.")]
_Upstream = Annotated[
    str, typer.Argument(metavar="UPSTREAM", help="A branch that already has the rename.")
]


def add_history_commands(app: typer.Typer) -> None:
    app.command()(learn)
    app.command("rebase", help="Rebase the current branch across a rename.")(
        _rebase_or_merge_command("rebase")
    )
    app.command("merge", help="Merge a rename into the current branch.")(
        _rebase_or_merge_command("merge")
    )


def learn(revision: _Revision) -> None:
    """Print the rule file that a commit's renames amount to."""
    from refactor.history import learned_rules
    from refactor.report.history import learned_lines

    with shown_progress(logs=False) as progress, progress.waiting(f"Learning from {revision}"):
        learned = learned_rules.learn(revision, Path.cwd())
    # The commit's text is escaped for a terminal, but a redirected rule file must be exact.
    if sys.stdout.isatty():
        write(list(map(printable, learned.rule_file.splitlines())), sys.stdout)
    else:
        write_bytes(learned.rule_file.encode())
    write(learned_lines(learned, revision, Paint(sys.stderr)), sys.stderr)
    raise typer.Exit(not learned.files)  # no rename was found, or the rules were refused


def _rebase_or_merge_command(verb: str) -> Callable[..., None]:
    """Make the command `rebase` or `merge`, which differ only in that word."""

    @with_rule_options
    def command(flags: Flags, upstream: _Upstream) -> None:
        from refactor.history.carrier import Ending, carry
        from refactor.report.history import carried_lines

        folder = Path.cwd()
        with shown_progress(logs=False) as progress:
            carried = carry(verb, upstream, flags, folder, progress)
        os.chdir(next(filter(Path.is_dir, (folder, *folder.parents))))  # git may have removed it
        has_failed = carried.ending in (Ending.STOPPED, Ending.REFUSED)
        stream = sys.stderr if has_failed else sys.stdout
        write(carried_lines(carried, verb, upstream, Paint(stream)), stream)
        raise typer.Exit(has_failed)

    return command
