"""Usage: python -m benchmarks.proof BUILD_DIR OPTION...

Run it in a configured project. It times `apply` with these options, with and without `--prove`,
against compiling the touched units once, and gives the share of their functions that is proved.
"""

import json
import os
import shlex
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import typer

from benchmarks.measure import Job, prepare, run_once

app = typer.Typer()


@app.command(context_settings={"ignore_unknown_options": True})
def main(build: Path, options: list[str]) -> None:
    prepare()
    command = ["pdrefactor", "apply", *options, "--dry-run", "--output-format=json"]
    planning, _ = _timed(command)
    whole, output = _timed([*command, "--prove", f"-p{build}"])
    (verification,) = json.loads(output)["verification"]
    touched = {Path(unit["path"]).resolve() for unit in verification["units"]}
    plain = _compile_once(build, touched)
    print(f"{len(touched)} units: {plain:.1f} s")
    for label, took in (("--prove adds", whole - planning), ("The whole run", whole)):
        print(f"{label}: {took:.1f} s, {took / plain:.2f}x")
    units = [unit["machine_code"] for unit in verification["units"] if unit["machine_code"]]
    for kind in ("kernel", "function"):
        same = sum(unit[f"same_{kind}s"] for unit in units)
        other = sum(found["kind"] == kind for unit in units for found in unit["differences"])
        print(f"{same:,} of {same + other:,} {kind}s are the same")
    print("Proved" if verification["proved"] else "Not proved")


def _timed(command: list[str]) -> tuple[float, bytes]:
    """Give the seconds that a command takes, and what it prints."""
    started = time.perf_counter()
    run = subprocess.run(command, stdout=subprocess.PIPE)
    return time.perf_counter() - started, run.stdout


def _compile_once(build: Path, sources: set[Path]) -> float:
    """Run the build's own commands on all cores, with their objects in scratch."""
    entries = json.loads((build / "compile_commands.json").read_bytes())
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = []
        for number, entry in enumerate(entries):
            if Path(entry["directory"], entry["file"]).resolve() in sources:
                words = entry.get("arguments") or shlex.split(entry["command"])
                words[words.index("-o") + 1] = f"{scratch}/{number}.o"
                jobs.append(Job(words, Path(entry["directory"])))
        started = time.perf_counter()
        list(pool.map(run_once, jobs))
        return time.perf_counter() - started


app()
