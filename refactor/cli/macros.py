"""The command that lists a project's macros."""

from contextlib import suppress
from typing import Annotated

from typer import Argument, Option

from refactor.cli import options as opt
from refactor.cli.projects import only_project
from refactor.errors import UserError
from refactor.model.project import Project
from refactor.report.paths import Paths
from refactor.report.progress import shown_progress
from refactor.report.results import OutputFormat, output_format_named
from refactor.report.terminal import OutputPipeClosed
from refactor.run.migration import open_texts
from refactor.run.settings_loader import read_settings
from refactor.settings.rules import Flags


def macros(
    pattern: Annotated[
        str, Argument(metavar="[PATTERN]", help="A name, or a family such as 'LIB_*'.")
    ] = "*",
    unused: Annotated[bool, Option("--unused", help="Only macros that nothing uses.")] = False,
    misspelt: Annotated[
        bool, Option("--misspelt", help="Only tested names that look like a slip for a macro.")
    ] = False,
    guards: Annotated[bool, Option("--guards", help="List include guards too.")] = False,
    exclude: opt.Exclude = None,
    output_format: opt.TextOrJson = "text",
) -> None:
    """List macros, who defines them, and their uses."""
    from refactor.model.misspellings import find_misspellings
    from refactor.model.usage import macro_usage
    from refactor.report.macros import print_macros, print_misspellings

    if unused and misspelt:
        raise UserError("--unused and --misspelt list different things", "Give one of them.")
    chosen = output_format_named(output_format, [OutputFormat.TEXT, OutputFormat.JSON])
    root, _ = only_project(".")
    settings = read_settings(root, Flags(exclude=exclude or ()))
    project, paths = Project(open_texts(settings)), Paths(settings.root)
    with shown_progress(logs=False) as progress:
        # A misspelt name is compared with every macro, whatever the pattern.
        usages = macro_usage(project, "*" if misspelt else pattern, progress, only_unused=unused)
    with suppress(OutputPipeClosed):
        if misspelt:
            print_misspellings(find_misspellings(project, usages, pattern), project, paths, chosen)
            return
        if chosen is OutputFormat.TEXT and not guards:
            # A guard that was asked for by its exact name is listed even so.
            usages = [usage for usage in usages if usage.name == pattern or not usage.is_guard]
        print_macros(usages, project, paths, pattern, chosen)
