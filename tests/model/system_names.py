"""Asks the compilers which macros the platforms define. Run this module to write the lists anew."""

import re
import subprocess
import textwrap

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
    for platform, names in lists(toolchain.mingw().require(), toolchain.nvcc().require()):
        file = CHECKOUT / f"refactor/model/system_names/{platform}.txt"
        file.write_text(textwrap.fill(" ".join(names), 200) + "\n")
