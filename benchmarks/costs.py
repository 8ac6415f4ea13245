"""Usage: python -m benchmarks.costs. Times two generated inputs against a simpler job on each."""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import Job, compare, prepare

_CONDITION = "#if (V >= {0} && defined(A{0})) || (W{0} > 2 && V < 12)\nint a{0};\n#endif\n"
_TEMPLATE = "template <class T> void F(T) {}\ntemplate void F<int>(int);\n"
_PROGRESS = "[ 42%] Building CXX object src/CMakeFiles/lib.dir/kernels/some_kernel.cc.o\n"
_FAILURE = "main.cc:(.text+0x9): undefined reference to `void F<char>(char)'\n"
_LOG_BYTES = 200_000_000


def _dry_run(folder: Path, *options: str) -> Job:
    return Job(["pdrefactor", "apply", "--dry-run", *options], folder)


def _report(title: str, job: Job, baseline: Job, rounds: int) -> None:
    measured, base = compare({"job": job, "baseline": baseline}, rounds).values()
    ratio = measured.seconds / base.seconds
    print(f"{title}: {measured.seconds:.2f} s against {base.seconds:.2f} s, {ratio:.1f}x")


def _conditions(folder: Path) -> None:
    (folder / "a.cc").write_text("".join(map(_CONDITION.format, range(500))))
    assume, rename = _dry_run(folder, "--assume", "V>=12"), _dry_run(folder, "--rename", "V=U")
    _report("500 conditions, against a rename", assume, rename, rounds=9)


def _long_log(folder: Path, log: Path) -> None:
    (folder / "a.cc").write_text(_TEMPLATE)
    log.write_text(_PROGRESS * (_LOG_BYTES // len(_PROGRESS)) + _FAILURE)
    read = "import sys; sum(1 for _ in open(sys.argv[1]))"
    reader = Job([sys.executable, "-c", read, str(log)], folder)
    mend = _dry_run(folder, "--build-log", str(log))
    _report("A log of 200 MB, against reading its lines in Python", mend, reader, rounds=3)


prepare()
with tempfile.TemporaryDirectory() as name:
    project = Path(name, "project")
    project.mkdir()
    _conditions(project)
    _long_log(project, Path(name, "build.log"))
