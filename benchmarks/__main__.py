"""Usage: python -m benchmarks TREE [--expected COMMIT]. TREE is cloned, and never changed."""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import refactor
from benchmarks.measure import Job, compare, run_once
from benchmarks.peers import peer_commands

_RENAME = "pdrefactor apply --select pt-register"
_CHECK = "pdrefactor check"
_BASELINE = "ast-grep scan -U"
_KERNEL = """\
template <typename T, typename Context>
void Scale{0}Kernel(const Context& ctx, const T* in, T* out) {{ *out = *in * {0}; }}  // scales
PT_REGISTER_KERNEL(scale{0}, CPU, ALL_LAYOUT, Scale{0}Kernel, float, double) {{}}
"""


def main(
    tree: Annotated[Path, typer.Argument(exists=True, help="A git checkout.")],
    expected: Annotated[str, typer.Option(help="The commit that made the rename.")] = "",
    rounds: Annotated[int, typer.Option(min=1)] = 5,
) -> None:
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    if missing := [name for name in ("ast-grep", "rg", "pdrefactor") if not shutil.which(name)]:
        raise typer.BadParameter(f"{missing[0]} is missing: install ripgrep and the bench extra")
    # As pip does. An editable install under PYTHONDONTWRITEBYTECODE would compile on every run.
    compileall.compile_dir(Path(refactor.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        quietly = ["-c", "advice.detachedHead=false", "clone", "--quiet"]
        _git(scratch, *quietly, "--shared", str(tree.resolve()), "clone")
        _against_peers(scratch / "clone", peer_commands(scratch), expected, rounds)
        _hook(scratch / "clone", rounds * 8)
        _scaling(scratch, rounds)


def _git(folder: Path, *arguments: str) -> list[str]:
    run = subprocess.run(["git", *arguments], cwd=folder, check=True, stdout=subprocess.PIPE)
    return os.fsdecode(run.stdout).splitlines()


def _against_peers(clone: Path, peers: dict[str, list[str]], expected: str, rounds: int) -> None:
    def reset() -> None:
        _git(clone, "checkout", "--quiet", "--", ".")

    jobs = {name: Job(command, clone) for name, command in peers.items()}
    jobs |= {_RENAME: Job(_RENAME.split(), clone), _CHECK: Job(_CHECK.split(), clone, (0, 1))}
    measured = compare(jobs, rounds, reset)
    print(f"{len(_git(clone, 'ls-files')):,} files, {os.cpu_count()} cores, median of {rounds}\n")
    print(f"| Command | Seconds | Speed against `{_BASELINE}` | Peak MB | Same as the commit |")
    print("| --- | --- | --- | --- | --- |")
    for name, (seconds, megabytes) in measured.items():
        score = ""
        if expected and name != _CHECK:
            wanted = set(_git(clone, "diff", "--name-only", "HEAD", expected))
            run_once(jobs[name])
            differing = set(_git(clone, "diff", "--name-only", expected))
            reset()
            score = f"{len(wanted - differing)} of {len(wanted)} files"
            score += f", {len(differing - wanted)} others changed" * bool(differing - wanted)
        ratio = measured[_BASELINE].seconds / seconds
        print(f"| `{name}` | {seconds:.2f} | {ratio:.1f}x | {megabytes:.0f} | {score} |")


def _hook(clone: Path, rounds: int) -> None:
    """Time a source of median size, once the tree is migrated and so has nothing to fix."""
    run_once(Job(["pdrefactor", "apply"], clone))
    sources = sorted(_git(clone, "ls-files", "*.cc"), key=lambda p: (clone / p).stat().st_size)
    file = sources[len(sources) // 2]
    jobs = {
        "hook": Job(["pdrefactor", "apply", file], clone),
        "typer": Job([sys.executable, "-c", "import typer"], clone),
    }
    hook, floor = (measurement.seconds for measurement in compare(jobs, rounds).values())
    print(f"\nThe hook on {file}: {hook:.3f} s, {hook / floor:.2f}x `import typer` ({floor:.3f} s)")


def _scaling(scratch: Path, rounds: int) -> None:
    job = partial(_generated_project, scratch)
    for title, small, large in (
        ("Ten times the files", job(1000, 2), job(10_000, 2)),
        ("One file ten times as large", job(1, 2000), job(1, 20_000)),
    ):
        first, second = compare({"small": small, "large": large}, rounds).values()
        ratio = second.seconds / first.seconds
        print(f"{title}: {first.seconds:.2f} s to {second.seconds:.2f} s, {ratio:.1f}x")


def _generated_project(scratch: Path, files: int, kernels: int) -> Job:
    (folder := scratch / f"{files}x{kernels}").mkdir()
    (folder / "registry.h").write_text("#define PT_REGISTER_KERNEL(...) void Register()\n")
    for index in range(files):
        text = "".join(_KERNEL.format(index * kernels + n) for n in range(kernels))
        (folder / f"kernel{index}.cc").write_text(f'#include "registry.h"\n{text}')
    return Job(["pdrefactor", "apply", "--dry-run"], folder)


typer.run(main)
