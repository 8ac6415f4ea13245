"""Finds the compilers, Wine and the GPU."""

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from refactor.errors import UserError
from refactor.platforms import find_program, join_command, program_name

CUDA_PACKAGES = "cuda-toolkit[nvcc,cccl,cudart,crt,nvvm]==13.0.2"
# Debian packs the preloader apart. Without it, Linux now and then puts the heap at an address that
# Wine needs, and Wine exits with 1 before the program starts.
_WINE_PACKAGES = "wine64 wine64-preloader"


class Candidate(NamedTuple):
    """One place where a tool may be."""

    description: str
    program: str | None
    is_binding: bool = False  # the user chose it, so nothing else may stand in


class Tool(NamedTuple):
    """A program, with the places to look for it and the way to install it."""

    name: str
    places: Sequence[Candidate]
    remedy: str

    def find(self) -> str | None:
        """Give the first candidate that exists.

        A variable that the user has set ends the search.
        """
        for place in self.places:
            if found := place.program and find_program(place.program):
                return os.path.abspath(found)
            if place.is_binding:
                break
        return None

    def require(self) -> str:
        """Give the tool's path, or raise UserError with the places tried and how to install it."""
        if found := self.find():
            return found
        lines = ["Tried:"]
        for place in self.places:
            lines.append(f"  {place.description}")
            if place.is_binding:
                lines.append("Correct that variable, or unset it.")
                break
        raise UserError(f"cannot find {self.name}", "\n".join([*lines, f"Install: {self.remedy}"]))


def _candidate_from_variable(name: str, below: str = "") -> Candidate:
    """Make the candidate that an environment variable names, with `below` added to its value.

    One that names the program itself, as `CXX` does, is binding: the search ends there.
    """
    if not (value := os.environ.get(name)):
        return Candidate(f"${name} (not set)", None)
    return Candidate(f"${name} ({value}{below})", value + below, is_binding=not below)


def _on_path(*names: str) -> list[Candidate]:
    """Make a candidate for each name, to be found on the search path unless it has a `/`."""
    return [Candidate(name if "/" in name else f"{name} on PATH", name) for name in names]


def _how_to_install(packages: str, product: str) -> str:
    """Say how to install a tool: by its apt packages on Linux, and elsewhere by `product`."""
    return f"sudo apt-get install {packages}" if sys.platform == "linux" else product


def _nvcc_of_the_cuda_extra() -> Candidate:
    """Give the nvcc that `pip install .[cuda]` brings, as a candidate that may be missing."""
    description = f"the nvidia-cuda-nvcc package in {sys.prefix}"
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("nvidia-cuda-nvcc") or ():
            if file.parent.name == "bin" and program_name(file.name) == "nvcc":
                return Candidate(description, str(file.locate()))
    return Candidate(description, None)


def nvcc() -> Tool:
    places = [_candidate_from_variable("CUDACXX"), _nvcc_of_the_cuda_extra(), *_on_path("nvcc")]
    places += (_candidate_from_variable(name, "/bin/nvcc") for name in ("CUDA_HOME", "CUDA_PATH"))
    return Tool(
        "nvcc", places, join_command([sys.executable, "-m", "pip", "install", CUDA_PACKAGES])
    )


def host_compiler() -> Tool:
    places = [_candidate_from_variable("CXX"), *_on_path("g++", "c++", "clang++")]
    return Tool("a C++ compiler", places, _how_to_install("g++", "GCC or Clang"))


def mingw() -> Tool:
    places = _on_path("x86_64-w64-mingw32-g++-posix", "x86_64-w64-mingw32-g++")
    remedy = _how_to_install(f"g++-mingw-w64-x86-64 {_WINE_PACKAGES}", "MinGW-w64")
    return Tool("MinGW", places, remedy)


def msvc_driver(name: str) -> Tool:
    """Describe how to find and install `cl` or `clang-cl`, whichever `name` is."""
    remedy = "Visual Studio, and use its Developer Command Prompt"
    return Tool(
        name, _on_path(name), remedy if name == "cl" else _how_to_install("clang-tools", "LLVM")
    )


def wine() -> Tool:
    places = _on_path("wine64", "/usr/lib/wine/wine64", "wine")
    return Tool("Wine", places, _how_to_install(_WINE_PACKAGES, "Wine"))


def binutil(name: str) -> Tool:
    return Tool(name, _on_path(name), _how_to_install("binutils", "GNU binutils"))


def recorder() -> Tool:
    conda = "conda install -c conda-forge bear"
    remedy = _how_to_install(f"bear, or {conda}", conda)
    return Tool("bear, which records the compiler calls of --build", _on_path("bear"), remedy)


def launcher(name: str) -> Tool:
    """Describe how to find a program that compilers are run through, such as ccache."""
    package = Path(name).stem  # ccache, sccache and distcc each have a package of their name
    return Tool(f"the launcher '{name}'", _on_path(name), _how_to_install(package, package))


def cuda_library_flags(compiler: str) -> list[str]:
    """Give the `-L` flag that an nvcc from a Python wheel needs to link, if any.

    The wheel keeps its libraries in lib, where its own nvcc does not look.
    """
    folder = Path(compiler).resolve().parent.parent / "lib"
    return [f"-L{folder}"] if (folder / "libcudart_static.a").exists() else []


def wine_environment() -> dict[str, str]:
    """Give the environment variables to run Wine with.

    A Wine prefix takes many seconds to make, so one is kept between runs.
    """
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pdrefactor"
    cache.mkdir(parents=True, exist_ok=True)
    return {
        "WINEPREFIX": str(cache / "wine"),
        "WINEDEBUG": "-all,err+virtual",  # quiet, but for a start that finds its memory taken
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=d",  # no dialogs, no menu entries
    }


def output_of(command: Sequence[str]) -> str:
    """Return what a quick query prints, or nothing if it fails."""
    try:
        run = subprocess.run(command, capture_output=True, timeout=30, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return run.stdout.decode(errors="replace")
