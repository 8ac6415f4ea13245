"""The options that commands share."""

from typing import Annotated

from typer import Argument, Option

_Names = list[str] | None

Paths = Annotated[
    _Names, Argument(metavar="[PATH]...", help="Limit what is edited. Default: the current folder.")
]
OnePath = Annotated[str, Argument(metavar="[PATH]", help="A place in the project.")]
Rules = Annotated[
    _Names,
    Option(
        "--rules", metavar="PACK_OR_FILE", help="Load these rules, instead of the configured ones."
    ),
]
Select = Annotated[_Names, Option("--select", metavar="ID", help="Run only this rule.")]
Ignore = Annotated[_Names, Option("--ignore", metavar="ID", help="Skip this rule.")]
Renames = Annotated[
    _Names,
    Option(
        "--rename",
        metavar="OLD=NEW",
        help="Rename a macro, a family ('A_*=B_*') or a call ('A(x, y)=B(y)'). All apply at once.",
    ),
]
AlwaysDefined = Annotated[
    _Names,
    Option(
        "--always-defined", metavar="NAME[=VALUE]", help="Resolve NAME as defined, and remove it."
    ),
]
NeverDefined = Annotated[
    _Names,
    Option("--never-defined", metavar="NAME", help="Resolve NAME as undefined, and remove it."),
]
Replace = Annotated[
    _Names,
    Option(
        "--replace", metavar="OLD=TEXT", help="Write TEXT for each use of OLD, or of OLD(a, b)."
    ),
]
Inline = Annotated[
    _Names, Option("--inline", metavar="NAME", help="Write the macro's own text for each use.")
]
Assume = Annotated[
    _Names,
    Option(
        "--assume", metavar="CONDITION", help="Drop the branches that this #if expression decides."
    ),
]
Rewrites = Annotated[
    _Names,
    Option(
        "--rewrite", metavar="PATTERN=>TEXT", help="Replace code, or a test in #if, by pattern."
    ),
]
AddInclude = Annotated[
    _Names,
    Option("--add-include", metavar="HEADER", help="Include this in each file whose code changes."),
]
AllowSideEffects = Annotated[
    bool,
    Option("--allow-side-effects", help="New text may drop, repeat or reorder a side effect."),
]
AllStrings = Annotated[
    bool,
    Option(
        "--all-strings", help="Also rename environment variables, and strings that name nothing."
    ),
]
Guards = Annotated[
    str | None,
    Option(
        "--guards",
        metavar="STYLE",
        help="Include guards: '{PATH}_', 'LIB_{NAME}' or '#pragma once'.",
    ),
]
Instantiate = Annotated[
    _Names,
    Option("--instantiate", metavar="'NEW like OLD'", help="Instantiate for NEW wherever OLD is."),
]
KeepDefinitions = Annotated[
    bool, Option("--keep-definitions", help="Leave a retired macro defined, for outside users.")
]
AllowCollision = Annotated[
    _Names, Option("--allow-collision", metavar="NAME", help="Merging into NAME is intended.")
]
KeepAlias = Annotated[
    bool, Option("--keep-alias", help="Leave the old names defined in terms of the new.")
]
Deprecate = Annotated[
    bool, Option("--deprecate", help="As --keep-alias, and an old name warns whoever uses it.")
]
AliasHeader = Annotated[
    str | None, Option("--alias-header", metavar="FILE", help="Gather the aliases in this header.")
]
Include = Annotated[
    _Names,
    Option("-I", "--include", metavar="DIR", help="Read the outside headers in this folder."),
]
LinkErrors = Annotated[
    str | None,
    Option(
        "--link-errors", metavar="LOG", help="Export what this linker's log misses. - is stdin."
    ),
]
BuildLog = Annotated[
    str | None,
    Option("--build-log", metavar="LOG", help="Mend what a failed build's log names. - is stdin."),
]
Exclude = Annotated[
    _Names, Option("--exclude", metavar="GLOB", help="Neither read nor write these paths.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Print the patch and write nothing.")]
Save = Annotated[bool, Option("--save", help="Record the command line's rules in pdrefactor.toml.")]
Interactive = Annotated[bool, Option("--interactive", "-i", help="Ask about each change.")]
NoFormat = Annotated[bool, Option("--no-format", help="Do not run clang-format on edited lines.")]
ClangFormat = Annotated[
    str | None, Option("--clang-format", metavar="PATH", help="Format with this program.")
]
Strict = Annotated[bool, Option("--strict", help="Treat warnings as errors.")]
Format = Annotated[
    str, Option("--output-format", metavar="FORMAT", help="text, json, sarif or github.")
]
TextOrJson = Annotated[str, Option("--output-format", metavar="FORMAT", help="text or json.")]
Verify = Annotated[bool, Option("--verify", help="Build first, and write only on success.")]
Prove = Annotated[
    bool,
    Option("--prove", help="As --verify, and refuse unless tokens or machine code are the same."),
]
Build = Annotated[
    str | None,
    Option("--build", metavar="COMMAND", help="Verify with this build: make, setup.py or any."),
]
Test = Annotated[bool, Option("--test", help="Also link, and run the project's own tests.")]
Quick = Annotated[bool, Option("--quick", help="Compile only the units whose tokens changed.")]
BuildDir = Annotated[
    str | None,
    Option(
        "-p",
        "--build-dir",
        metavar="BUILD_DIR",
        help="Verify with this build folder. Default: the project's only one.",
    ),
]
RequireGpu = Annotated[bool, Option("--require-gpu", help="Fail unless a kernel ran on a GPU.")]
Jobs = Annotated[
    int | None,
    Option(
        "--jobs", "-j", min=1, metavar="N", help="Run N compilers at once. Default: one per core."
    ),
]
Timeout = Annotated[
    int | None,
    Option("--timeout", min=1, metavar="SECONDS", help="Time limit for each step of a build."),
]
Launcher = Annotated[
    str | None,
    Option("--launcher", metavar="PROGRAM", help="Compile through ccache, sccache or distcc."),
]
