"""The commands and their options. What a run rarely needs is imported late, for the hook's sake."""

import sys
from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Annotated

import typer

from refactor import __version__
from refactor.cli import options as opt
from refactor.cli.help import GroupedByJob
from refactor.cli.history import add_history_commands
from refactor.cli.instances import instances
from refactor.cli.macros import macros
from refactor.cli.projects import find_projects, only_project
from refactor.cli.rule_options import with_rule_options
from refactor.errors import UserError, spelling_advice
from refactor.report.paths import Paths
from refactor.report.progress import shown_progress
from refactor.report.results import Mode, OutputFormat, output_format_named, print_results
from refactor.report.terminal import Paint, count, printable, tell, write
from refactor.run.migration import Migration, Request, migrate, undo_last_run, verify_as_it_stands
from refactor.run.planner import Chooser
from refactor.run.settings_loader import read_settings
from refactor.settings.build import VerifyFlags
from refactor.settings.rules import Flags

app = typer.Typer(
    help="Carry a change to C++ and CUDA macros through a repository, and show that it builds.",
    # Completion is set up only where no command is given, so the hook does not pay for it.
    add_completion=all(word.startswith("-") for word in sys.argv[1:2]),
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"pdrefactor {__version__}")
        raise typer.Exit


@app.callback()
def _common_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Take the options that stand before any command. `--version` acts in its own callback."""
    del version


@app.command(cls=GroupedByJob)
@with_rule_options
def apply(
    flags: Flags,
    paths: opt.Paths = None,
    dry_run: opt.DryRun = False,
    build_log: opt.BuildLog = None,
    link_errors: opt.LinkErrors = None,
    save: opt.Save = False,
    interactive: opt.Interactive = False,
    strict: opt.Strict = False,
    output_format: opt.Format = "text",
    verify: opt.Verify = False,
    prove: opt.Prove = False,
    test: opt.Test = False,
    quick: opt.Quick = False,
    build_dir: opt.BuildDir = None,
    build: opt.Build = None,
    require_gpu: opt.RequireGpu = False,
    jobs: opt.Jobs = None,
    timeout: opt.Timeout = None,
    launcher: opt.Launcher = None,
) -> None:
    """Rewrite the project: all files or none."""
    verifying: dict[str, object] = {"-p": build_dir, "--require-gpu": require_gpu, "--test": test}
    verifying |= {"--quick": quick}
    verifying |= {"--build": build, "-j": jobs, "--timeout": timeout, "--launcher": launcher}
    verify = verify or prove
    if not verify and (option := next(filter(verifying.get, verifying), None)):
        raise UserError(f"{option} only has a meaning with --verify", "Add --verify.")
    if flags.no_format and flags.clang_format:
        raise UserError("--clang-format does nothing with --no-format", "Leave one of them out.")
    verify_flags = VerifyFlags(
        build_dir, require_gpu, jobs, timeout, launcher, test, quick, prove, build
    )
    flags = _with_logs(flags, build_log, link_errors)
    mode = Mode.DRY_RUN if dry_run else Mode.APPLY
    request = Request(
        writes=not dry_run,
        strict=strict,
        saves=save,
        verify=verify_flags if verify else None,
        chooser=_make_interview if interactive else None,
    )
    migrations = _migrate(paths, flags, request, mode, output_format)
    raise typer.Exit(any(migration.is_refused for migration in migrations))


@app.command(cls=GroupedByJob)
@with_rule_options
def check(
    flags: Flags,
    paths: opt.Paths = None,
    build_log: opt.BuildLog = None,
    link_errors: opt.LinkErrors = None,
    strict: opt.Strict = False,
    output_format: opt.Format = "text",
) -> None:
    """List what apply would change. Exits 1 if there is anything."""
    # The formatter's options are accepted so that apply's arguments work; a list needs no layout.
    flags = _with_logs(flags, build_log, link_errors)._replace(no_format=True)
    migrations = _migrate(
        paths, flags, Request(writes=False, strict=strict), Mode.CHECK, output_format
    )
    raise typer.Exit(any(migration.is_refused or migration.changed for migration in migrations))


def _with_logs(flags: Flags, build_log: str | None, link_errors: str | None) -> Flags:
    """Put the texts of the log files that two options name into the flags."""
    return flags._replace(build_log=_read_log(build_log), link_errors=_read_log(link_errors))


def _read_log(name: str | None) -> str | None:
    """Read a log from a file, or from standard input for `-`. No name gives None."""
    if not name:
        return None
    from json import detect_encoding  # PowerShell saves UTF-16

    data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    return data.decode(detect_encoding(data), "replace")


def _migrate(
    paths: Sequence[str] | None, flags: Flags, request: Request, mode: Mode, format_name: str
) -> list[Migration]:
    """Run `apply` or `check` on each project that the paths lie in, and print the results."""
    output_format = output_format_named(format_name, list(OutputFormat))
    found = find_projects(paths or ["."])
    projects = [(read_settings(root, flags), selected) for root, selected in found.items()]
    with shown_progress(logs=True) as progress:
        migrations = migrate(projects, request._replace(tell=tell, progress=progress))
    try:
        print_results(migrations, mode, output_format)
    except UserError as error:  # only the printing failed, so say if the files did change
        is_written = any(migration.is_written for migration in migrations)
        raise UserError(error.cause + ("; the files were written" if is_written else "")) from None
    return migrations


def _make_interview(root: Path) -> Chooser:
    """Make the dialogue of `--interactive`, which asks about each group of changes."""
    from refactor.report.interactive import Interview

    return Interview(Paths(root).shown)


app.command()(macros)
app.command()(instances)


@app.command()
def verify(
    path: opt.OnePath = ".",
    test: opt.Test = False,
    build_dir: opt.BuildDir = None,
    build: opt.Build = None,
    require_gpu: opt.RequireGpu = False,
    jobs: opt.Jobs = None,
    timeout: opt.Timeout = None,
    launcher: opt.Launcher = None,
) -> None:
    """Build and run the project as it stands."""
    from refactor.report.verification import verification_lines

    root, paths = only_project(path)
    flags = VerifyFlags(build_dir, require_gpu, jobs, timeout, launcher, test, build=build)
    with shown_progress(logs=True) as progress:
        request = Request(writes=False, verify=flags, tell=tell, progress=progress)
        verification = verify_as_it_stands(read_settings(root, Flags()), paths, request)
    write(verification_lines(verification, Paint(sys.stdout)), sys.stdout)
    raise typer.Exit(not verification.passed)


@app.command()
def undo(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH]...", help="A place in each project.")
    ] = None,
) -> None:
    """Put back what the last apply wrote."""
    for root in find_projects(paths or ["."]):
        if (restored := undo_last_run(root, tell)) is None:
            write([printable(f"Nothing to undo in {root}.")], sys.stdout)
        else:
            write([f"Restored {count(len(restored), 'file')}."], sys.stdout)


@app.command("rules")
def list_rules(
    rule_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Explain this rule.")
    ] = None,
    rules: opt.Rules = None,
    select: opt.Select = None,
    ignore: opt.Ignore = None,
) -> None:
    """List the active rules, or explain one with an example."""
    from refactor.report.rules import explanation, rule_list

    root, _ = only_project(".")
    flags = Flags(rules=rules or (), select=select or (), ignore=ignore or ())
    active = read_settings(root, flags).rules
    by_id = {rule.id: rule for rule in active}
    if rule_id is not None and rule_id not in by_id:
        raise UserError(f"there is no active rule '{rule_id}'", spelling_advice(rule_id, by_id))
    paint = Paint(sys.stdout)
    write(explanation(by_id[rule_id], paint) if rule_id else rule_list(active, paint), sys.stdout)


@app.command()
def doctor(path: opt.OnePath = ".") -> None:
    """Show the compilers, GPU, formatter and settings that were found."""
    from refactor.report.doctor import diagnosis_lines

    root, _ = only_project(path)
    write(diagnosis_lines(read_settings(root, Flags()), Paint(sys.stdout)), sys.stdout)


add_history_commands(app)


def app_for(arguments: list[str]) -> typer.Typer:
    """Give the app with only the command that the arguments name, or with all if they name none.

    Typer takes time to set up each command that it is given, and the hook needs only one.
    """
    named = [
        command
        for command in app.registered_commands
        if [command.name or getattr(command.callback, "__name__", "")] == arguments[:1]
    ]
    trimmed = copy(app)
    trimmed.registered_commands = named or app.registered_commands
    return trimmed
