"""Asks the compilers which names the platforms have. Run this module to write the lists anew."""

import re
import subprocess
import tempfile
import textwrap
from pathlib import Path

from refactor.verify import toolchain
from tests.support import CHECKOUT

C = """assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal
stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib stdnoreturn string time
wchar wctype"""
POSIX = """aio arpa/inet dirent dlfcn endian fcntl fnmatch glob grp langinfo net/if netdb netinet/in
netinet/tcp poll pthread pwd regex sched semaphore spawn sys/ioctl sys/mman sys/param sys/resource
sys/select sys/socket sys/stat sys/time sys/types sys/uio sys/wait syslog termios unistd"""


def defined_by(command, headers):
    source = "".join(f"#include <{name}.h>\n" for name in headers.split())
    run = subprocess.run([*command, "-E", "-"], input=source, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return set(re.findall(r"(?m)^#define ([A-Za-z]\w*)", run.stdout))


def functions_of(command, headers):
    source = "".join(f"#include <{name}.h>\n" for name in headers.split())
    with tempfile.TemporaryDirectory() as folder:
        listing = ["-xc", "-fsyntax-only", "-aux-info", f"{folder}/functions", "-"]
        subprocess.run([*command, *listing], input=source, text=True, check=True)
        text = Path(folder, "functions").read_text()
    return set(re.findall(r"(?m)^/\*.*?\*/ [^(]*?\b([A-Za-z]\w*) \((?!\*)", text))


def types_of(flags, header):
    """Its typedefs, and the structs that it defines, as the debugging information lists them."""
    with tempfile.TemporaryDirectory() as folder:
        debug = ["-g", "-fno-eliminate-unused-debug-types", "-c", "-o", f"{folder}/a.o"]
        source = f"#include <{header}.h>\n"
        subprocess.run(["gcc", *flags, *debug, "-xc", "-"], input=source, text=True, check=True)
        listing = subprocess.check_output(["readelf", "-wi", f"{folder}/a.o"], text=True)
    for entry in listing.split(" <1><")[1:]:
        entry = entry.partition(" <2><")[0]
        name = re.search(r"(?m)DW_AT_name.*: ((?!__)\w+)$", entry)
        if name and "DW_TAG_base_type" not in entry and "DW_AT_declaration" not in entry:
            yield name[1]


def headers_of_types(flags, headers):
    """Give `type=a.h,b.h` for each type. `stddef.h`, or else the smallest header, is first."""
    types = {header: set(types_of(flags, header)) for header in headers.split()}
    smallest_first = sorted(types, key=lambda header: (header != "stddef", len(types[header])))
    return [
        f"{name}={','.join(f'{h}.h' for h in smallest_first if name in types[h])}"
        for name in sorted(set().union(*types.values()))
    ]


def toolkit_names(nvcc):
    """Its functions, types and enumerators, which all have its prefix."""
    headers = "cuda cuda_runtime library_types cuComplex cuda_fp16 cuda_bf16 cuda_fp8"
    source = "".join(f"#include <{name}.h>\n" for name in headers.split())
    command = [nvcc, "-x=cu", "-E", "-"]
    text = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    code = re.sub(r'(?m)^#.*|"[^"\n]*"', "", text)
    return set(re.findall(r"\b(?:CU|cuda|cu(?=[A-Z])|__nv_|__half)\w+", code))


def toolkit_headers(nvcc):
    """Those beside `cuda_runtime.h`, and of the libraries that are installed apart from it."""
    folder = Path(nvcc).resolve().parents[1] / "include"
    libraries = "cublas_v2 cublasLt cudnn cufft curand curand_kernel cusolverDn cusparse nvrtc"
    return {file.name for file in folder.glob("cu*.h")} | {f"{n}.h" for n in libraries.split()}


def cmake_names():
    kinds = ("variable", "property")
    listed = (
        subprocess.check_output(["cmake", f"--help-{kind}-list"], text=True) for kind in kinds
    )
    return {name for text in listed for name in text.split() if re.fullmatch(r"[A-Z]+_\w+", name)}


def declared_lists(mingw, nvcc):
    posix = functions_of(["gcc", "-D_GNU_SOURCE"], f"{C} {POSIX}")
    windows = functions_of([mingw, "-DWIN32_LEAN_AND_MEAN"], "winsock2 ws2tcpip windows io direct")
    yield "posix_declared", sorted(posix)
    yield "windows_declared", sorted(windows - posix)
    yield "cuda_declared", sorted(toolkit_names(nvcc))
    yield "c_types", headers_of_types(["-std=c11"], C.replace("stdatomic", ""))
    yield "posix_types", headers_of_types(["-D_GNU_SOURCE"], POSIX)
    yield "cuda_headers", sorted(toolkit_headers(nvcc))
    yield "cmake", sorted(name for name in cmake_names() if not name.startswith("CMAKE_"))


def lists(mingw, nvcc):
    """Each name stands in the first list that has it. Names with a leading `_` are reserved."""
    lean = ["-DWIN32_LEAN_AND_MEAN", "-dM", "-xc"]
    found = {
        "c": defined_by(["gcc", "-std=c11", "-dM", "-xc"], C),
        "posix": defined_by(["gcc", "-D_GNU_SOURCE", "-dM", "-xc"], f"{C} {POSIX}"),
        "windows": defined_by([mingw, *lean], "windows"),
        "cuda": defined_by([nvcc, "-Xcompiler=-dM", "-x=cu"], "cuda cuda_fp16 math_constants"),
    }
    seen = set()
    for platform, names in found.items():
        yield platform, sorted(names - seen)
        seen |= names


if __name__ == "__main__":
    compilers = toolchain.mingw().require(), toolchain.nvcc().require()
    for platform, names in (*lists(*compilers), *declared_lists(*compilers)):
        file = CHECKOUT / f"refactor/model/system_names/{platform}.txt"
        file.write_text(textwrap.fill(" ".join(names), 200, break_long_words=False) + "\n")
