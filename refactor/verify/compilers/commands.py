"""A translation unit's compile command, and the parts of it that verification needs."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from refactor.platforms import program_name
from refactor.syntax.languages import is_header
from refactor.verify.compilers import msvc

# Options for outputs that verification sets itself, or has no use for. The first take a value.
# Whatever else a command writes lands in the view.
_OUTPUT_WITH_VALUE = (
    *("-o", "--output", "--output-file", "-MF", "-MT", "-MQ", "-MJ", "--dependency-output"),
    *("--dependency-target-name", "--serialize-diagnostics", "-dumpdir"),
    *("-keep-dir", "--keep-dir", "-odir", "--output-directory", "-aux-info"),
)
_OUTPUT = re.compile(
    r"-c|--compile|-M|-MM|-M?MD|-MP|-M[FTQJ].+|-Wp,-M?MD,.*|-o[^=]*[./].*|--?keep|--?save-temps.*"
    r"|--generate-(nonsystem-)?dependencies-with-compile|-emit-pch|-fmodule-output.*"
    r"|-f(dump|time-trace|deps)\b.*"
    r"|-f(opt-info|save-optimization|optimization-record).*|-f(color-diagnostics|diagnostics-color).*"
)
_SEARCH_OPTIONS = ("-I", "-isystem", "-iquote", "-idirafter", "--include-path", "--system-include")
_FORCED_OPTIONS = ("-include", "-imacros", "--pre-include")
_MODULE_OPTIONS = ("-fmodule-file=", "-fmodule-mapper=", "-reference")
_PRECOMPILED = (["-include"], ["-include-pch"])
_MACRO_OPTIONS = ("-D", "-U", "--define-macro", "--undefine-macro")
_MACRO_FLAG = re.compile(r"((?:^|[,= ])(?:-[DU]|--(?:un)?define-macro=))(.+?)(?=[, ]-|\Z)", re.S)


class CompileCommand(NamedTuple):
    """How a build compiles one source."""

    folder: Path  # where the command runs
    source: Path
    compiler: str
    flags: tuple[str, ...]  # with the source, without outputs
    target: str = ""
    why_unrunnable: str = ""  # empty if it can be run
    is_host_run: bool = False  # CUDA code, for the host compiler

    @property
    def is_nvcc(self) -> bool:
        return is_nvcc(self.compiler)

    @property
    def is_msvc(self) -> bool:
        return msvc.takes_cl_options(self.compiler, self.flags)

    @property
    def uses_msvc(self) -> bool:
        """Whether the compiler is `cl` or `clang-cl`, or an nvcc that has one as its host."""
        return self.is_msvc or (self.is_nvcc and msvc.is_host_of_nvcc(self.flags))

    @property
    def imports_modules(self) -> bool:
        """Whether it imports C++ modules, which may change though no text that it reads does."""
        return any(flag.startswith(_MODULE_OPTIONS) for flag in self.flags)

    @property
    def has_machine_code(self) -> bool:
        """Whether it gives code that ships. A host run does not, nor a precompiled header."""
        is_precompiling = any(
            value.endswith("-header") for value in self._values_of_options(["-x"])
        )
        return not (self.is_host_run or is_precompiling or is_header(self.source.name))

    @property
    def search_path(self) -> list[str]:
        """The folders that its flags search for headers."""
        of_msvc = msvc.SEARCH_OPTIONS[1:] if self.is_msvc else ()  # all but `-I`, which GCC has too
        return list(self._values_of_options((*_SEARCH_OPTIONS, *of_msvc)))

    @property
    def forced_includes(self) -> list[str]:
        """The headers that its flags include before the source."""
        of_msvc = msvc.FORCED_OPTIONS if self.is_msvc else ()
        return list(self._values_of_options((*_FORCED_OPTIONS, *of_msvc)))

    def _values_of_options(self, options: Sequence[str]) -> Iterator[str]:
        """Yield the value of each of these options, joined to it or in the next word."""
        # Clang's `-Xclang` may stand between an option and its value: `-include -Xclang a.h`.
        flags = [flag for flag in self.flags if flag != "-Xclang"]
        for flag, following in pairwise([*flags, ""]):
            for option in filter(flag.startswith, options):
                value = flag.removeprefix(option).removeprefix("=") or following
                # nvcc takes several values at once, as in `-I a,b`.
                yield from value.split(",") if self.is_nvcc else [value]

    def with_macros(self, respell: Callable[[str], str]) -> "CompileCommand":
        """Respell the value of each `-D` and `-U`, as in `-D X`, `-DX` and `-Xcompiler=-DX`."""
        flags = (
            respell(flag)
            if before in _MACRO_OPTIONS
            else _MACRO_FLAG.sub(lambda match: match[1] + respell(match[2]), flag)
            for before, flag in zip(("", *self.flags), self.flags, strict=False)
        )
        return self._replace(flags=tuple(flags))

    @property
    def options(self) -> list[tuple[str, ...]]:
        """The options that preprocessed text does not show the effect of, each with its value.

        `-O2` gives `("-O2",)`, and `-arch sm_80` gives `("-arch", "sm_80")`.
        """
        shown: tuple[str, ...] = (*_MACRO_OPTIONS, *_SEARCH_OPTIONS, *_FORCED_OPTIONS)
        if self.is_msvc:
            shown += (*msvc.SEARCH_OPTIONS, *msvc.FORCED_OPTIONS)
        options: list[tuple[str, ...]] = []
        for flag, following in pairwise([*self.flags, ""]):
            if not flag.startswith("-") or flag.startswith(shown):
                continue
            is_source = os.path.basename(following) == self.source.name
            has_value = following and not following.startswith("-") and not is_source
            options.append((flag, following) if has_value else (flag,))
        return options

    def with_headers_for_precompiled(self, headers: Sequence[Path]) -> "CompileCommand":
        """Give the command with each precompiled header replaced by the header it was made from.

        A precompiled one holds the old names. `headers` are those that the build precompiles.
        """
        if self.is_msvc:  # it names the header itself
            return self
        names = {header.name for header in headers}
        flags: list[str] = []
        for flag in self.flags:
            # The option may come as `-include-pch FILE`, or as `-Xclang -include-pch -Xclang FILE`.
            is_passed_on = flags[-1:] == ["-Xclang"] and flags[-2:-1] in _PRECOMPILED
            option = flags[-2:-1] if is_passed_on else flags[-1:]
            if option in _PRECOMPILED and flag != "-Xclang":
                plain = flag.removesuffix(".pch").removesuffix(".gch")
                # The header does not lie beside its precompiled form, so look for it by name.
                if not (self.folder / plain).is_file():
                    near = (h for h in headers if h.name == os.path.basename(plain))
                    plain = str(_file_nearest_to(self.source, near) or plain)
                option_index = len(flags) - 1 - is_passed_on
                flags[option_index], flag = "-include", plain
            if flag not in ("-fpch-preprocess", "-Winvalid-pch"):
                flags.append(flag)
        # A source may include it too, by a name that only the precompiled file answered to.
        forced = (Path(flag) for flag in flags if Path(flag).name in names and os.path.isabs(flag))
        flags += [f"-idirafter{header.parent}" for header in forced if header != self.source]
        return self._replace(flags=tuple(flags))


def _file_nearest_to(source: Path, files: Iterable[Path]) -> Path | None:
    """Pick the file that shares the most folders with a source."""
    return max(files, key=lambda file: len({*source.parents} & {*file.parents}), default=None)


def is_nvcc(compiler: str) -> bool:
    return program_name(compiler).startswith("nvcc")


def without_outputs(arguments: Iterable[str]) -> tuple[str, ...]:
    """Drop the flags that name an output file, with their values."""
    kept: list[str] = []
    is_value = False
    for argument in arguments:
        option, has_value, _ = argument.partition("=")
        if is_value:
            is_value = argument == "-Xclang"  # in `-Xclang -MT -Xclang x`, it is yet to come
        elif option in _OUTPUT_WITH_VALUE or _OUTPUT.fullmatch(argument):
            is_value = option in _OUTPUT_WITH_VALUE and not has_value
            if kept[-1:] in (["-Xclang"], ["-Xcompiler"]):
                kept.pop()  # the option that passed it on
        else:
            kept.append(argument)
    return tuple(kept)
