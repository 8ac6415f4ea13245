"""The options of `cl` and `clang-cl`."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from mslex import split_ucrt

from refactor.platforms import IS_WINDOWS, program_name

SEARCH_OPTIONS = ("-I", "-external:I", "-imsvc")
FORCED_OPTIONS = ("-FI",)
SEARCH_VARIABLES = ("INCLUDE", "EXTERNAL_INCLUDE")
_DRIVER = re.compile(r"(.*-)?cl(-[\d.]+)?")
# Their value is joined to them, or is the next argument.
_WITH_VALUE = re.compile(
    r"-(external:I|imsvc|FI|FU|AI|T[cp]|[DUI]|winsysroot|winsdkdir|vctoolsdir|diasdkdir)(.*)", re.S
)
_PASSING_ON = ("-Xclang", "-mllvm", "-target", "-reference", "-headerUnit", "-ifcSearchDir")
# Outputs, and precompiled headers, which hold the old names. The first take the next argument.
_OUTPUT_WITH_VALUE = re.compile(
    r"-(o|F[deimopR]:|(source|scan)Dependencies(:directives)?|ifcOutput|(analyze|experimental):log)"
)
_OUTPUT = re.compile(
    r"-(c|C|E|EP|P|F[AadeimopRrx].*|FS|Y[cdlu].*|Z[7iI]|MP\d*|Gm-?|doc.*|o(?!penmp|ptions:).+"
    r"|show(Includes|Filenames).*|(source|scan)Dependencies.+|ifcOutput.+|analyze.*"
    r"|experimental:log.+|clang:-M.*|f(color-diagnostics|diagnostics-color|time-trace).*)"
)
_WARNING_OR_LAYOUT = re.compile(r"-(w|w[1-4deo]\d+|W.*|external:W\d|sdl|d1PP|PD|PH)")
_FOR_THE_HOST = ("-Xcompiler", "--compiler-options")
_HOST_CHOICE = re.compile(r"(?:^|\0)(?:-ccbin|--compiler-bindir)[=\0]([^\0]*)")


def takes_cl_options(compiler: str, flags: Iterable[str] = ()) -> bool:
    """Whether a compiler takes MSVC's options, as `cl` and `clang-cl` do."""
    modes = [flag.partition("=")[2] for flag in flags if flag.startswith("--driver-mode=")]
    return modes[-1] == "cl" if modes else bool(_DRIVER.fullmatch(program_name(compiler)))


def is_host_of_nvcc(flags: Iterable[str]) -> bool:
    """Whether nvcc, with these flags, has `cl` or `clang-cl` as its host compiler."""
    # On Windows it always has. Elsewhere `-ccbin` names the host. The flags are joined with NUL,
    # which no flag holds, so that one pattern finds its value after `=` or in the next flag.
    return IS_WINDOWS or any(map(takes_cl_options, _HOST_CHOICE.findall("\0".join(flags))))


def split_response_file(text: str) -> Iterator[str]:
    """Yield the compiler's arguments in a response file for `cl`.

    In such a file, `/link` takes only the rest of its line.
    """
    for line in text.splitlines():
        yield from takewhile(lambda word: word not in ("/link", "-link"), split_ucrt(line))


def normalized(words: Iterable[str], source: Path, is_source: Callable[[str], bool]) -> list[str]:
    """Spell options with `-`, set their values apart, and keep one source and no output."""
    flags: list[str] = []
    remaining = iter(words)
    for word in remaining:
        option = "-" + word[1:] if word.startswith("/") else word
        if option in ("--", "-link"):
            break
        if is_source(word) or _is_input(word):
            continue
        if option in _PASSING_ON:
            flags += option, next(remaining, "")
        elif match := _WITH_VALUE.fullmatch(option):
            value = match[2] or next(remaining, "")
            # `/Tc FILE` and `/Tp FILE` name a source as C or C++. `-TC` and `-TP` say so of all.
            if match[1] not in ("Tc", "Tp"):
                flags += f"-{match[1]}", value
            elif is_source(value):
                flags.append(f"-{match[1].upper()}")
        elif _OUTPUT_WITH_VALUE.fullmatch(option) or option in ("-clang:-MF", "-clang:-MT"):
            next(remaining, "")
        elif not _OUTPUT.fullmatch(option):
            # An existing path such as /usr/lib/x is no option, and keeps its `/`.
            flags.append(word if os.path.dirname(word[1:]) and os.path.exists(word) else option)
    return [*flags, str(source)]


def _is_input(word: str) -> bool:
    """Whether an argument of `cl` is a source, an object or a library.

    MSBuild gives several sources to one command, and each has its own entry in the database.
    """
    # A leading `/` starts an option, unless the word is the absolute path of a file that exists.
    is_file = not word.startswith(("-", "/")) or os.path.isfile(word)
    return is_file and word.lower().endswith((".c", ".cc", ".cpp", ".cxx", ".obj", ".lib"))


def with_host_options_joined(flags: Iterable[str]) -> Iterator[str]:
    """Yield nvcc's flags with `-Xcompiler X` joined as `-Xcompiler=X`, less the host's outputs.

    That keeps MSVC's `-MD` from reading as GCC's `-MD`.
    """
    remaining = iter(flags)
    for flag in remaining:
        option, has_value, value = flag.partition("=")
        if option not in _FOR_THE_HOST:
            yield flag
            continue
        # Spell `/O2` as `-O2`. Commas or spaces separate the host's options.
        listed = re.sub(
            r"(^|[ ,])/(?=[A-Za-z])", r"\1-", value if has_value else next(remaining, "")
        )
        kept = [part for part in re.split(r",| +(?=-)", listed) if not _OUTPUT.fullmatch(part)]
        if joined := ",".join(filter(str.strip, kept)):
            yield f"{option}={joined}"


def with_source_last(source: str, command: Sequence[str], *more: str) -> list[str]:
    """Give a command with `more` added, and the source moved to its end.

    A path that starts with `/` would read as an option, so `--` goes before it.
    """
    options = (word for word in command if word != source)
    end_of_options = ["--"] if source.startswith("/") else []
    return [*options, *more, *end_of_options, source]


def for_preprocessing(
    command: Sequence[str], source: str, extra: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Give the command that only preprocesses, and the folders to add to INCLUDE for it.

    `extra` has GCC's options. Its macros are kept, and its `-idirafter` folders go to INCLUDE for
    `cl`, which has no such option.
    """
    kept: list[str] = []
    for word in command:
        # Drop what could hide the warning of a redefined macro, or alter the output. What follows
        # `-Xclang` is its value, and stays.
        if kept[-1:] == ["-Xclang"] or not _WARNING_OR_LAYOUT.fullmatch(word):
            kept.append(word)
    late = [flag.removeprefix("-idirafter") for flag in extra if flag.startswith("-idirafter")]
    macros = [flag for flag in extra if flag.startswith(("-D", "-U"))]
    if program_name(command[0]) == "cl":
        return with_source_last(source, kept, "-E", *macros), late
    searched = (f"-clang:-idirafter{folder}" for folder in late)
    return with_source_last(source, kept, "-E", *macros, "-Wsystem-headers", *searched), []
