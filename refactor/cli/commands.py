"""The commands and their options. What a run rarely needs is imported late, for the hook's sake."""

import sys
from typing import Annotated

import typer

from refactor import __version__
from refactor.cli import options as opt
from refactor.cli.projects import find_projects, lock_project, only_project
from refactor.cli.rewriting import Mode, Request, rewrite
from refactor.errors import UserError, spelling_advice
from refactor.report.terminal import Paint, count, printable, write
from refactor.settings.build import VerifyFlags
from refactor.settings.load import Flags, load_settings

app = typer.Typer(
    help="Carry a change to C++ and CUDA macros through a repository, and show that it builds.",
    add_completion=False,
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
def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    del version


@app.command()
def apply(
    paths: opt.Paths = None,
    dry_run: opt.DryRun = False,
    rename: opt.Renames = None,
    rules: opt.Rules = None,
    select: opt.Select = None,
    ignore: opt.Ignore = None,
    allow_collision: opt.AllowCollision = None,
    keep_alias: opt.KeepAlias = False,
    exclude: opt.Exclude = None,
    interactive: opt.Interactive = False,
    no_format: opt.NoFormat = False,
    clang_format: opt.ClangFormat = None,
    strict: opt.Strict = False,
    output_format: opt.Format = "text",
    verify: opt.Verify = False,
    build_dir: opt.BuildDir = None,
    require_gpu: opt.RequireGpu = False,
    jobs: opt.Jobs = None,
    timeout: opt.Timeout = None,
    launcher: opt.Launcher = None,
) -> None:
    """Rewrite the project: all files or none."""
    if not verify and (build_dir or require_gpu):
        option = "-p" if build_dir else "--require-gpu"
        raise UserError(f"{option} only has a meaning with --verify", "Add --verify.")
    flags = Flags(
        rules or (),
        select or (),
        ignore or (),
        rename or (),
        allow_collision or (),
        keep_alias,
        exclude or (),
        no_format,
        clang_format,
    )
    request = Request(
        Mode.DRY_RUN if dry_run else Mode.APPLY,
        _output_format(output_format),
        strict,
        interactive,
        VerifyFlags(build_dir, require_gpu, jobs, timeout, launcher) if verify else None,
    )
    raise typer.Exit(rewrite(find_projects(paths or ["."]), flags, request))


@app.command()
def check(
    paths: opt.Paths = None,
    rename: opt.Renames = None,
    rules: opt.Rules = None,
    select: opt.Select = None,
    ignore: opt.Ignore = None,
    allow_collision: opt.AllowCollision = None,
    keep_alias: opt.KeepAlias = False,
    exclude: opt.Exclude = None,
    no_format: opt.NoFormat = False,
    clang_format: opt.ClangFormat = None,
    strict: opt.Strict = False,
    output_format: opt.Format = "text",
) -> None:
    """List what apply would change. Exits 1 if there is anything."""
    del no_format, clang_format  # accepted so that apply's arguments work; a list needs no layout
    flags = Flags(
        rules or (),
        select or (),
        ignore or (),
        rename or (),
        allow_collision or (),
        keep_alias,
        exclude or (),
        no_format=True,
    )
    request = Request(Mode.CHECK, _output_format(output_format), strict)
    raise typer.Exit(rewrite(find_projects(paths or ["."]), flags, request))


@app.command()
def verify(
    path: opt.OnePath = ".",
    build_dir: opt.BuildDir = None,
    require_gpu: opt.RequireGpu = False,
    jobs: opt.Jobs = None,
    timeout: opt.Timeout = None,
    launcher: opt.Launcher = None,
) -> None:
    """Build and run the project as it stands."""
    from refactor.cli.verifying import verify_as_it_stands

    flags = VerifyFlags(build_dir, require_gpu, jobs, timeout, launcher)
    raise typer.Exit(verify_as_it_stands(*only_project(path), flags))


@app.command()
def undo(path: opt.OnePath = ".") -> None:
    """Put back what the last apply wrote."""
    from refactor.workspace import writing

    root, _ = only_project(path)
    with lock_project(root, exclusive=True):
        restored = writing.undo(root)
    print(
        printable(f"Nothing to undo in {root}.")
        if restored is None
        else f"Restored {count(len(restored), 'file')}."
    )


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
    active = load_settings(root, Flags(rules or (), select or (), ignore or ())).rules
    by_id = {rule.id: rule for rule in active}
    if rule_id is not None and rule_id not in by_id:
        raise UserError(f"there is no active rule '{rule_id}'", spelling_advice(rule_id, by_id))
    paint = Paint(sys.stdout)
    write(explanation(by_id[rule_id], paint) if rule_id else rule_list(active, paint), sys.stdout)


@app.command()
def doctor(path: opt.OnePath = ".") -> None:
    """Show the compilers, GPU, formatter and settings that were found."""
    from refactor.cli.doctor import diagnosis

    root, _ = only_project(path)
    write(diagnosis(load_settings(root, Flags()), Paint(sys.stdout)), sys.stdout)


def _output_format(name: str) -> opt.OutputFormat:
    names = [member.value for member in opt.OutputFormat]
    if name not in names:
        raise UserError(f"--output-format: unknown format '{name}'", spelling_advice(name, names))
    return opt.OutputFormat(name)
