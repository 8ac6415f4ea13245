"""Lays out the help of `apply` and `check` by job."""

from typing import Any

from typer.core import TyperCommand

# Each group's title, its example and its options. What is in none comes last.
_GROUPS = (
    (
        "Rename macros",
        "--rename 'OLD_*=NEW_*' --deprecate",
        "--rename --allow-collision --keep-alias --deprecate --alias-header --all-strings "
        "--include",
    ),
    ("Change include guards", "--guards '{PATH}_'", "--guards"),
    (
        "Mend a failed build, or add a type",
        "--build-log build.log",
        "--build-log --link-errors --instantiate",
    ),
    (
        "Rewrite by pattern",
        "--rewrite 'ASSERT_EQ(OK, $X)=>ASSERT_OK($X)' --add-include lib/check.h",
        "--rewrite --add-include --allow-side-effects",
    ),
    (
        "Retire macros",
        "--never-defined LIB_WITH_NPU --assume 'CUDART_VERSION>=12000'",
        "--never-defined --always-defined --replace --inline --assume --keep-definitions",
    ),
    (
        "Choose rules and files",
        "--rules upgrade.toml --exclude third_party/",
        "--rules --select --ignore --exclude --save",
    ),
    (
        "Verify before writing",
        "--rename 'OLD_*=NEW_*' --verify --test -p build",
        "--verify --prove --build-dir --build --test --quick --require-gpu --jobs --timeout "
        "--launcher",
    ),
    ("Review and report", "--inline LIB_MAX --strict --output-format json", ""),
)


class GroupedByJob(TyperCommand):
    """A command whose help lists its options under the jobs that they serve."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Print each group of `_GROUPS` with its options and an example."""
        unlisted = {p: row for p in self.get_params(ctx) if (row := p.get_help_record(ctx))}
        with formatter.section("Arguments"):
            formatter.write_dl(
                [unlisted.pop(p) for p in list(unlisted) if p.param_type_name == "argument"]
            )
        for title, example, options in _GROUPS:
            named = [p for option in options.split() for p in unlisted if option in p.opts]
            if not options:  # the last group takes the rest
                named = list(unlisted)
            if rows := [unlisted.pop(parameter) for parameter in named]:
                with formatter.section(title):
                    formatter.write_dl(rows)
                    formatter.write(f"\n  Example: pdrefactor {self.name} {example}\n")
