"""Usage: python -m benchmarks TREE [--expected COMMIT]. TREE is cloned, and never changed."""

import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.branches import report_rebase
from benchmarks.measure import Job, Measurement, compare, git, prepare, run_once
from benchmarks.peers import SED_THEN_FORMAT, pattern_command, peer_commands

_RENAME = "pdrefactor apply --select pt-register"
_CHECK = "pdrefactor check"
_BASELINE = "ast-grep scan -U"
_NARROWED = "ast-grep on files chosen by ripgrep"
_UNDEFINED = (
    "phi::DenseTensor::numel() const",
    "phi::DenseTensorMeta::valid() const",
    "void phi::SignKernel<short, phi::CPUContext>"
    "(phi::CPUContext const&, phi::DenseTensor const&, phi::DenseTensor*)",
    "void phi::MeanAllKernel<int, phi::CPUContext>"
    "(phi::CPUContext const&, phi::DenseTensor const&, phi::DenseTensor*)",
)


def main(
    tree: Annotated[Path, typer.Argument(exists=True, help="A git checkout.")],
    expected: Annotated[str, typer.Option(help="The commit that made the rename.")] = "",
    rounds: Annotated[int, typer.Option(min=1)] = 5,
    formatted_rounds: Annotated[int, typer.Option(min=0, help="Each takes over a minute.")] = 1,
) -> None:
    prepare()
    if missing := [name for name in ("ast-grep", "rg", "pdrefactor") if not shutil.which(name)]:
        raise typer.BadParameter(f"{missing[0]} is missing: install ripgrep and the bench extra")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        quietly = ["-c", "advice.detachedHead=false", "clone", "--quiet"]
        git(scratch, *quietly, "--shared", str(tree.resolve()), "clone")
        _against_peers(scratch / "clone", peer_commands(scratch), expected, rounds)
        _wide_changes(scratch / "clone", rounds, formatted_rounds)
        _templates(scratch / "clone", scratch / "link.log", rounds)
        _pattern(scratch / "clone", pattern_command(scratch), rounds)
        _hook(scratch / "clone", rounds * 8)
        _reset(scratch / "clone")
        report_rebase(scratch / "clone", min(rounds, 3))


def _reset(clone: Path) -> None:
    git(clone, "checkout", "--quiet", "--", ".")


def _against_peers(clone: Path, peers: dict[str, list[str]], expected: str, rounds: int) -> None:
    reset = partial(_reset, clone)
    jobs = {name: Job(command, clone) for name, command in peers.items()}
    jobs |= {_RENAME: Job(_RENAME.split(), clone), _CHECK: Job(_CHECK.split(), clone, (0, 1))}
    measured = compare(jobs, rounds, reset)
    print(f"{len(git(clone, 'ls-files')):,} files, {os.cpu_count()} cores, median of {rounds}\n")
    print(f"| Command | Seconds | Speed against `{_BASELINE}` | Peak MB | Same as the commit |")
    print("| --- | --- | --- | --- | --- |")
    for name, (seconds, megabytes) in measured.items():
        score = ""
        if expected and name != _CHECK:
            wanted = set(git(clone, "diff", "--name-only", "HEAD", expected))
            run_once(jobs[name])
            differing = set(git(clone, "diff", "--name-only", expected))
            reset()
            score = f"{len(wanted - differing)} of {len(wanted)} files"
            if others := differing - wanted:
                score += f", {len(others)} others changed"
        ratio = measured[_BASELINE].seconds / seconds
        print(f"| `{name}` | {seconds:.2f} | {ratio:.1f}x | {megabytes:.0f} | {score} |")
    print(f"\nThe rename: {_beside(measured[_RENAME], measured[_NARROWED])} {_NARROWED}")


def _wide_changes(clone: Path, rounds: int, formatted_rounds: int) -> None:
    def unformatted(*options: str) -> Job:
        return Job(["pdrefactor", "apply", "--no-format", *options], clone)

    jobs = {
        "founding": Job(_RENAME.split(), clone),
        "wide": unformatted("--rename", "PADDLE_*=PDL_*"),
        "retired": unformatted("--never-defined", "PADDLE_WITH_ASCEND_CL"),
        "renamed": unformatted("--rename", "PADDLE_WITH_ASCEND_CL=PADDLE_WITH_NPU_CL"),
        "macros": Job(["pdrefactor", "macros"], clone),
    }
    founding, wide, retired, renamed, listed = compare(
        jobs, rounds, partial(_reset, clone)
    ).values()
    print(f"\nPADDLE_*=PDL_*: {_beside(wide, founding)} the founding rename")
    print(f"pdrefactor macros: {_beside(listed, founding)} the founding rename")
    print(f"Retiring PADDLE_WITH_ASCEND_CL: {_beside(retired, renamed)} renaming it")
    if not formatted_rounds:
        return
    jobs = {
        "peer": Job(SED_THEN_FORMAT, clone),
        "own": Job(["pdrefactor", "apply", "--rename", "PADDLE_ENFORCE*=PD_ENFORCE*"], clone),
    }
    peer, own = compare(jobs, formatted_rounds, partial(_reset, clone), warms=False).values()
    print(f"PADDLE_ENFORCE* by sed and clang-format-diff: {_beside(peer, own)} pdrefactor")


def _templates(clone: Path, log: Path, rounds: int) -> None:
    log.write_text("".join(f"undefined reference to `{symbol}'\n" for symbol in _UNDEFINED))
    jobs = {
        "founding": Job(_RENAME.split(), clone),
        "log": Job(["pdrefactor", "apply", "--build-log", str(log)], clone),
        "instances": Job(["pdrefactor", "instances"], clone),
    }
    founding, mended, listed = compare(jobs, rounds, partial(_reset, clone)).values()
    print(f"A log of four symbols: {_beside(mended, founding)} the founding rename")
    print(f"pdrefactor instances: {_beside(listed, founding)} the founding rename")


def _pattern(clone: Path, peer_command: list[str], rounds: int) -> None:
    rewrite = ["--no-format", "--rewrite", "static_cast<$T>($X)=>Convert<$T>()($X)"]
    jobs = {"own": Job(["pdrefactor", "apply", *rewrite], clone), "peer": Job(peer_command, clone)}
    own, peer = compare(jobs, rounds, partial(_reset, clone)).values()
    print(f"static_cast by pattern: {_beside(own, peer)} {_BASELINE}")


def _beside(first: Measurement, second: Measurement) -> str:
    ratio = first.seconds / second.seconds
    return (
        f"{first.seconds:.2f} s, {first.megabytes:.0f} MB; {ratio:.1f}x the {second.seconds:.2f} "
        "s of"
    )


def _hook(clone: Path, rounds: int) -> None:
    """Time a source of median size, once the tree is migrated and so has nothing to fix."""
    run_once(Job(["pdrefactor", "apply"], clone))
    sources = sorted(git(clone, "ls-files", "*.cc"), key=lambda p: (clone / p).stat().st_size)
    file = sources[len(sources) // 2]
    jobs = {
        "hook": Job(["pdrefactor", "apply", file], clone),
        "typer": Job([sys.executable, "-c", "import typer"], clone),
    }
    hook, floor = (measurement.seconds for measurement in compare(jobs, rounds).values())
    print(f"\nThe hook on {file}: {hook:.3f} s, {hook / floor:.2f}x `import typer` ({floor:.3f} s)")


typer.run(main)
