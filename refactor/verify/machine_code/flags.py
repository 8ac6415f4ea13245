"""Turns a unit's command into one whose object can be compared."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from refactor.verify.compilers.commands import CompileCommand

_LEVEL = re.compile(r"(?:^|[=, \"])-O(\w*)")
_ENOUGH = ("2", "3", "fast")
# With its own macros, the unit keeps the branches that its own compile takes.
_MACROS_OF_LEVEL = {
    "0": ("-U__OPTIMIZE__", "-D__NO_INLINE__"),
    "s": ("-D__OPTIMIZE_SIZE__",),
    "z": ("-D__OPTIMIZE_SIZE__",),
}
# Line tables say where a function stands. They change no code.
_FOR_THE_HOST = ("-fno-lto", "-ffunction-sections", "-fdata-sections", "-g1")
_NEEDS_LTO = re.compile(r"-fwhole-program-vtables|-fvirtual-function-elimination|-fsanitize=cfi.*")
_WARNING_AS_ERROR = re.compile(r"-Werror=.*|-pedantic-errors")
_DEVICE_DEBUG = ("-G", "--device-debug")
_NVCC_DEBUG_LTO_OR_FATBIN = re.compile(
    r"-G|--device-debug|-g|--debug|-lineinfo|--generate-line-info|-dlto|--dlink-time-opt"
    r"|-gen-opt-lto|--gen-opt-lto|--?compress-mode=.*|(?:-Xfatbin|--fatbin-options)=.*"
)
_FATBIN_OPTIONS_WITH_VALUE = ("-Xfatbin", "--fatbin-options", "-compress-mode", "--compress-mode")
_ARCHITECTURE_OPTIONS = (
    *("-gencode", "--generate-code", "-arch", "--gpu-architecture", "-code", "--gpu-code"),
)


def is_optimised(command: CompileCommand) -> bool:
    """Whether a command has `-O2` or more, and no `-G`.

    Only then can the optimised compile for comparing replace the unit's own: an intrinsic may take
    as a constant what only the optimiser makes one.
    """
    return _optimisation_level(command) in _ENOUGH and not _debugs_device(command)


def _optimisation_level(command: CompileCommand) -> str:
    """Give the last `-O` level among a command's flags, apart from those for ptxas."""
    flags = [
        flag
        for before, flag in pairwise(("", *command.flags))
        if before not in ("-Xptxas", "--ptxas-options") and "ptxas" not in flag
    ]
    return ["0", *(level for flag in flags for level in _LEVEL.findall(flag))][-1]


def _debugs_device(command: CompileCommand) -> bool:
    return command.is_nvcc and any(flag in _DEVICE_DEBUG for flag in command.flags)


def for_comparing(
    command: CompileCommand, architectures: Sequence[str], *, replaces_own_compile: bool
) -> CompileCommand:
    """Give a command whose object can be compared: optimised, without LTO, with plain PTX.

    With `replaces_own_compile` it keeps all that may reject the unit: warnings as errors, and the
    real architectures, for which ptxas runs.
    """
    # The macros of the original level keep the unit in the same `#if` branches.
    level = (
        []
        if is_optimised(command)
        else ["-O2", *_MACROS_OF_LEVEL.get(_optimisation_level(command), ())]
    )
    host = [*_FOR_THE_HOST, *([] if replaces_own_compile else ["-Wno-error"])]
    if not command.is_nvcc:
        flags = [flag for flag in command.flags if not _NEEDS_LTO.fullmatch(flag)]
        if not replaces_own_compile:
            flags = [flag for flag in flags if not _WARNING_AS_ERROR.fullmatch(flag)]
        return command._replace(flags=(*flags, *level, *host))
    # `code=lto_80` would give input for LTO, and `code=compute_80` gives PTX.
    flags = [
        flag.replace("lto_", "compute_") if "code=" in flag else flag
        for flag in _without_options(command.flags, _FATBIN_OPTIONS_WITH_VALUE)
        if not _NVCC_DEBUG_LTO_OR_FATBIN.fullmatch(flag)
    ]
    if level:  # drop nvcc's own `-O`, but not one that it passes on to another tool
        flags = [
            flag
            for before, flag in pairwise(("", *flags))
            if not re.fullmatch(r"-O\d", flag) or before.startswith(("-X", "--compiler-options"))
        ]
    others = list(_without_options(flags, _ARCHITECTURE_OPTIONS))
    names_architectures = others != flags
    # Ask for the PTX of each architecture. The default one comes with its PTX anyway.
    if names_architectures or not replaces_own_compile:
        virtual = (name.replace("sm_", "compute_") for name in architectures)
        flags = flags if replaces_own_compile else others
        flags += (f"-gencode=arch={name},code={name}" for name in virtual)
    if _debugs_device(command):
        flags.append("-D__CUDACC_DEBUG__")  # `-G` was dropped, and would have defined it
    host_options = f"-Xcompiler={','.join([*level, *host])}"
    # The PTX is read straight from the object's bytes, so it must not be compressed.
    return command._replace(flags=(*flags, "-Xfatbin=-compress=false", host_options))


def file_prefix_map_flags(command: CompileCommand, folder: Path) -> list[str]:
    """Give the flags that keep a view's own folder out of `__FILE__`."""
    option = f"-ffile-prefix-map={folder}="
    return [f"-Xcompiler={shlex.quote(option)}"] if command.is_nvcc else [option]


def _without_options(flags: Sequence[str], options: Sequence[str]) -> Iterator[str]:
    """Yield the flags without these options and their values, after `=` or in the next word."""
    for before, flag in pairwise(("", *flags)):
        if before not in options and flag.partition("=")[0] not in options:
            yield flag
