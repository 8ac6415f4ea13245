"""The command that lists a project's explicit instantiations."""

from contextlib import suppress
from typing import Annotated

from typer import Argument, Exit, Option

from refactor.cli import options as opt
from refactor.cli.projects import only_project
from refactor.model.project import Project
from refactor.report.paths import Paths
from refactor.report.progress import shown_progress
from refactor.report.results import OutputFormat, output_format_named
from refactor.report.terminal import OutputPipeClosed
from refactor.run.migration import open_texts
from refactor.run.settings_loader import read_settings
from refactor.settings.rules import Flags


def instances(
    pattern: Annotated[
        str, Argument(metavar="[PATTERN]", help="A template's name, or a glob such as 'Scan*'.")
    ] = "*",
    only_gaps: Annotated[
        bool, Option("--gaps", help="Only what a backend or a template lacks. Exits 1 if any.")
    ] = False,
    exclude: opt.Exclude = None,
    output_format: opt.TextOrJson = "text",
) -> None:
    """List templates with the types and backends that they are instantiated for."""
    from refactor.model.templates.instances import missing_instances
    from refactor.report.instances import print_gaps, print_instances
    from refactor.run.instances import find_instances

    chosen = output_format_named(output_format, [OutputFormat.TEXT, OutputFormat.JSON])
    root, _ = only_project(".")
    settings = read_settings(root, Flags(exclude=exclude or ()))
    project, paths = Project(open_texts(settings)), Paths(settings.root)
    with shown_progress(logs=False) as progress:
        found = find_instances(project, settings, pattern, progress)
    missing = missing_instances(found) if only_gaps else []
    with suppress(OutputPipeClosed):
        if only_gaps:
            print_gaps(missing, paths, chosen)
        else:
            print_instances(found, project, paths, chosen)
    raise Exit(bool(missing))
