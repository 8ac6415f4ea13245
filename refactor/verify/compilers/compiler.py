"""Compiles and preprocesses a unit in a view."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from refactor.platforms import program_name, split_command
from refactor.syntax.preprocessor.tokens import decode
from refactor.verify.compilers import msvc
from refactor.verify.compilers.commands import CompileCommand, without_outputs
from refactor.verify.cuda.host_run import with_launches_as_calls
from refactor.verify.scratch.probes import FIRST_PROBE
from refactor.verify.scratch.view import View
from refactor.verify.steps import Runner, Step

# The start of a line is tested after the `#`, which lets the search skip from one `#` to the next.
LINE_MARKER = re.compile(rb'#(?<![^\n]#)(?:line)? (\d+) "([^"\\\n]*(?:\\.[^"\\\n]*)*)"')
# The clock differs between two runs, so both get one value. A system header may redefine a name.
_FIXED_CLOCK_AND_SYSTEM_WARNINGS = [
    *(f"-D__{name}__=0" for name in ("DATE", "TIME", "TIMESTAMP")),
    "-Wsystem-headers",
]
_LAYOUT_OR_WARNING = re.compile(r"-g(gdb)?\d?|-P|-CC?|-d[DMNIU]|-w|-W(?![alp],).*|-pedantic.*")
_REDEFINED = re.compile(
    r"""warning(?: C4005)?: ["'‘](\w+)["'’]:? (?:macro )?redefin"""  # noqa: RUF001
)
_THREADS = re.compile(r"(-t|--threads)(=?\d+)?")


class Preprocessed(NamedTuple):
    """The preprocessor's output for the host, or for one device architecture."""

    side: str  # "host", or a device's name
    text: bytes  # with the view's own folder taken out of every path
    folder: Path


class Preprocessing(NamedTuple):
    """All that preprocessing one unit gave."""

    failure: Step | None  # the sides then hold what came out all the same
    sides: list[Preprocessed]
    files: set[Path]  # by the user's own paths
    outside: set[Path]  # those that were read from outside the view
    probes: set[int]  # those that the preprocessor came past
    redefined: Counter[str]

    @property
    def architectures(self) -> list[str]:
        """Name the devices that it is compiled for, as in `sm_80`."""
        # Each side is labelled `host`, or as in `device (sm_80)`.
        return re.findall(r"device \((\w+)\)", " ".join(side.side for side in self.sides))


class Compiler:
    """Runs the compile commands of one view."""

    def __init__(self, runner: Runner, launcher: str | None) -> None:
        self._runner = runner
        self._launcher = [launcher] if launcher else []
        # For a command's folder and a name in a line marker, this holds the user's own path of the
        # file, and whether it was read from inside the view.
        self._real_paths: dict[tuple[Path, bytes], tuple[Path, bool]] = {}

    def compile(
        self, unit: CompileCommand, view: View, output: Path, extra: Sequence[str] = ()
    ) -> Step:
        """Compile a unit in a scratch copy.

        For a host run, which puts kernels on the CPU, their launches first become calls.
        """
        command = [unit.compiler, *map(view.to_scratch_paths, unit.flags), *extra]
        folder = view[unit.folder]
        if unit.is_host_run:
            plain = self._runner.new_file(".ii")
            step = self._runner.run([*command, "-E", "-o", str(plain)], folder, view.environment())
            if not step.ok:
                return step
            plain.write_bytes(with_launches_as_calls(plain.read_bytes()))
            # The `.ii` suffix now gives the language, in place of `-x`.
            options = (option for option in unit.options if option[0] != "-x")
            command = [unit.compiler, *chain.from_iterable(options), str(plain)]
        if unit.is_msvc:
            command = msvc.with_source_last(
                view.to_scratch_paths(str(unit.source)), command, "-c", f"-Fo{output}"
            )
        else:
            if "-dc" not in command:  # nvcc's `-dc` implies `-c`
                command.append("-c")
            command += ["-o", str(output)]
        command = [*self._launcher, *command]
        variables, is_launched = view.environment() | caching_variables(view), bool(self._launcher)
        return self._runner.run(command, folder, variables, may_start_server=is_launched)

    def preprocess(
        self, unit: CompileCommand, view: View, extra: Sequence[str] = ()
    ) -> Preprocessing:
        """Preprocess a unit for the host and for each GPU architecture, and note what it read."""
        folder, flags = view[unit.folder], list(map(view.to_scratch_paths, unit.flags))
        result = Preprocessing(
            failure=None, sides=[], files=set(), outside=set(), probes=set(), redefined=Counter()
        )
        if unit.is_nvcc:
            # `nvcc -E` gives one device's side alone, so ask what nvcc would run. With `--threads`
            # it would list those steps in any order.
            dry_run = [unit.compiler, "--dryrun", "-c", *_without_threads(flags)]
            listing = self._runner.run(dry_run, folder, view.environment())
            commands = list(_sides_of_nvcc(listing.output, unit))
            if not listing.ok or not commands:
                return result._replace(failure=listing)
        elif unit.is_msvc:
            commands = [("host", [unit.compiler, *flags])]
        else:
            commands = _sides_of_other(unit, [unit.compiler, *flags, "-E"])
        for side, command in commands:
            variables = view.environment()
            if msvc.takes_cl_options(command[0], command):
                source = view.to_scratch_paths(str(unit.source))
                plain, late_folders = msvc.for_preprocessing(
                    command, source, [*_FIXED_CLOCK_AND_SYSTEM_WARNINGS, *extra]
                )
                # `cl` has no `-idirafter`, but it searches the folders of INCLUDE last.
                if late_folders:
                    variables["INCLUDE"] = ";".join([variables.get("INCLUDE", ""), *late_folders])
            else:
                plain = [
                    *_without_layout_and_warning_flags(command),
                    *_FIXED_CLOCK_AND_SYSTEM_WARNINGS,
                    *extra,
                ]
            with self._runner.temporary() as output:
                step = self._runner.run(plain, folder, variables, stdout=output)
                output.seek(0)
                text = output.read()
            if not step.ok:
                result = result._replace(failure=step)
            self._note_files_and_probes(text, view, folder, result)
            result.redefined.update(_REDEFINED.findall(step.output))
            text = view.bytes_to_user_paths(text)
            result.sides.append(Preprocessed(side, text, unit.folder))
        return result

    def _note_files_and_probes(
        self, text: bytes, view: View, folder: Path, result: Preprocessing
    ) -> None:
        """Note the files and the probes that the line markers of preprocessed text name."""
        markers = set(LINE_MARKER.findall(text))
        result.probes.update(n for line, _ in markers if (n := int(line)) >= FIRST_PROBE)
        for name in {name for _, name in markers}:
            if (folder, name) not in self._real_paths:
                real = Path(os.path.realpath(folder / unescaped_file_name(name)))
                self._real_paths[folder, name] = view.original(real), view.holds(real)
            file, is_inside = self._real_paths[folder, name]
            result.files.add(file)
            if not is_inside:
                result.outside.add(file)


def caching_variables(view: View) -> dict[str, str]:
    """Give the environment variables that make ccache ignore where a view lies.

    Without these, ccache would never see the same path twice.
    """
    return {"CCACHE_BASEDIR": str(view.folder), "CCACHE_NOHASHDIR": "1"}


def unescaped_file_name(escaped: bytes) -> str:
    """Decode the file name in a line marker, which is escaped as a C string is."""
    # `unicode_escape` gives one character for each byte, and Latin-1 turns them back into bytes.
    return decode(escaped.decode("unicode_escape").encode("latin-1"))


def _without_layout_and_warning_flags(command: Sequence[str]) -> list[str]:
    """Drop the flags that alter the preprocessor's output or its warnings, as `-P` and `-w` do.

    Any `-X...` that passes one on goes with it.
    """
    kept: list[str] = []
    for word in command:
        if not _LAYOUT_OR_WARNING.fullmatch(word):
            kept.append(word)
        elif kept[-1].startswith("-X"):  # the option that passed it on
            kept.pop()
    return kept


def _without_threads(flags: Sequence[str]) -> Iterator[str]:
    """Drop nvcc's `-t` or `--threads`, with its value.

    With threads, nvcc lists its steps in another form and in any order.
    """
    for before, flag in itertools.pairwise(["", *flags]):
        if not _THREADS.fullmatch(flag) and before not in ("-t", "--threads"):
            yield flag


def _sides_of_nvcc(listing: str, unit: CompileCommand) -> Iterator[tuple[str, list[str]]]:
    """Yield the preprocessor's command for the host and each GPU, from `nvcc --dryrun`."""
    for line in listing.splitlines():
        if line.startswith("#$ ") and " -E " in line:
            compiler, *flags = split_command(line[3:])
            architecture = re.search(r"-D__CUDA_ARCH__=(\d+)0\b", line)
            # nvcc defines `__CUDA_ARCH_SPECIFIC__` or `__CUDA_ARCH_FEAT_SM90_ALL` for `sm_90a`, and
            # only `__CUDA_ARCH_FAMILY_SPECIFIC__` for a target such as `sm_100f`.
            if re.search(r"-D\s*__CUDA_ARCH_(SPECIFIC__|FEAT_SM\d+_ALL)", line):
                suffix = "a"
            else:
                suffix = "f" if "__CUDA_ARCH_FAMILY_SPECIFIC__" in line else ""
            side = f"device (sm_{architecture[1]}{suffix})" if architecture else "host"
            # Only a step that reads the unit's own source is wanted.
            if any(flag.endswith(unit.source.name) for flag in flags):
                yield side, _without_output_files(compiler, flags, unit)
        elif line.startswith("#$ ") and " -c " in line and unit.source.name + '"' in line:
            compiler, *flags = split_command(line[3:])  # not CUDA: nvcc only hands it on
            if program_name(compiler) not in ("cicc", "cudafe++"):  # nvcc's own stages
                yield "host", [*_without_output_files(compiler, flags, unit), "-E"]


def _without_output_files(compiler: str, flags: list[str], unit: CompileCommand) -> list[str]:
    """Turn a command that nvcc would run for the host into one that writes no file."""
    if not msvc.takes_cl_options(compiler):
        return [compiler, *without_outputs(flags)]
    # nvcc has the shell catch what `cl` prints, so drop `> FILE`.
    kept = [b for a, b in itertools.pairwise(["", *flags]) if ">" not in (a, b)]
    options = msvc.normalized(kept, unit.source, lambda word: word.endswith(unit.source.name))
    return [compiler, *options[:-1]]  # the last is the source, which is added when it is run


def _sides_of_other(unit: CompileCommand, command: list[str]) -> list[tuple[str, list[str]]]:
    """Give each side's name and preprocessor command, for GCC or Clang.

    There is one for the host. Clang's CUDA gets one more for each GPU.
    """
    languages = [b for a, b in itertools.pairwise(command) if a == "-x"]
    is_cuda = languages[-1] == "cuda" if languages else unit.source.suffix == ".cu"
    if not is_cuda:
        return [("host", command)]
    gpus = [word for word in command if word.startswith(("--cuda-gpu-arch=", "--offload-arch="))]
    device = [word for word in command if word not in gpus] + ["--cuda-device-only"]
    sides = [(f"device ({gpu.partition('=')[2]})", [*device, gpu]) for gpu in gpus]
    return [("host", [*command, "--cuda-host-only"]), *(sides or [("device", device)])]
