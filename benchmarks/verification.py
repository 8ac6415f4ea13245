"""Usage: python -m benchmarks.verification TREE OLD=NEW [OPTION]...

Times verification against configuring and building. The options are CMake's or Meson's.
"""

import os
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.measure import Job, git, prepare, run_once

_MODES = {"--verify": [], "--verify --quick": ["--quick"]}
_WARM = "--verify --test, with a warm ccache"


def main(
    tree: Annotated[Path, typer.Argument(exists=True, help="A git checkout.")],
    rename: str,
    options: Annotated[list[str] | None, typer.Argument()] = None,
) -> None:
    prepare()
    with tempfile.TemporaryDirectory() as name:
        os.environ["CCACHE_DIR"] = f"{name}/cache"
        git(Path(name), "clone", "--quiet", "--shared", str(tree.resolve()), "clone")
        clone = Path(name, "clone")
        is_cmake = (clone / "CMakeLists.txt").exists()
        configure = ["cmake", "-GNinja", "-Bbuild"] if is_cmake else ["meson", "setup", "build"]
        steps = [[*configure, *(options or ())], ["ninja", "-Cbuild", f"-j{os.cpu_count()}"]]
        plain = sum(run_once(Job(step, clone)).seconds for step in steps)
        print(f"Configuring and building: {plain:.1f} s")
        verify = ["pdrefactor", "apply", "--rename", rename, "--dry-run", "--verify", "-pbuild"]
        for title, more in (_MODES | {_WARM: ["--test", "--launcher=ccache"]}).items():
            job = Job([*verify, *more], clone)
            if title == _WARM:
                run_once(job)
            seconds = run_once(job).seconds
            print(f"{title}: {seconds:.1f} s, {seconds / plain:.2f}x")


typer.run(main)
