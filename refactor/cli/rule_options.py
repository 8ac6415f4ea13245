"""Gives a command the options that describe a change, and hands them to it as one value."""

from collections.abc import Callable
from functools import update_wrapper
from inspect import Parameter, signature
from typing import Any

from refactor.cli import options as opt
from refactor.settings.rules import Flags

# Each has the name of its field in `Flags`.
_OPTIONS = {
    "rename": opt.Renames,
    "always_defined": opt.AlwaysDefined,
    "never_defined": opt.NeverDefined,
    "replace": opt.Replace,
    "inline": opt.Inline,
    "assume": opt.Assume,
    "keep_definitions": opt.KeepDefinitions,
    "rewrite": opt.Rewrites,
    "add_include": opt.AddInclude,
    "allow_side_effects": opt.AllowSideEffects,
    "all_strings": opt.AllStrings,
    "guards": opt.Guards,
    "instantiate": opt.Instantiate,
    "rules": opt.Rules,
    "select": opt.Select,
    "ignore": opt.Ignore,
    "allow_collision": opt.AllowCollision,
    "keep_alias": opt.KeepAlias,
    "deprecate": opt.Deprecate,
    "alias_header": opt.AliasHeader,
    "include": opt.Include,
    "exclude": opt.Exclude,
    "no_format": opt.NoFormat,
    "clang_format": opt.ClangFormat,
}


def with_rule_options(command: Callable[..., None]) -> Callable[..., None]:
    """Decorate a command with the options that describe rules, gathered into one `Flags`.

    That goes to the command's first parameter. Typer reads options from the signature, so the
    wrapper's has them in that parameter's place.
    """

    def with_flags(**arguments: Any) -> None:
        given = {name: value for name in _OPTIONS if (value := arguments.pop(name)) is not None}
        command(Flags(**given), **arguments)

    _, *parameters = signature(command).parameters.values()
    for name, option in _OPTIONS.items():
        # An on/off option defaults to False. For others None means not given, so that `Flags` uses
        # its own default.
        default = False if Flags._field_defaults[name] is False else None
        parameters.append(
            Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=option)
        )
    update_wrapper(with_flags, command, assigned=("__name__", "__doc__"))
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    vars(with_flags)["__signature__"] = signature(command).replace(parameters=parameters)
    return with_flags
