"""Both Windows fixes, in the fixtures' own CMake build, with MinGW and Wine."""

from pathlib import Path

import pytest

from refactor.verify.toolchain import wine_environment
from tests.support import execute, succeed


@pytest.mark.slow
def test_each_fault_is_there_before_its_rule_and_gone_after(project, need, tmp_path):
    build = tmp_path / "build"
    configure = [need("cmake"), "-B", build, "-DCMAKE_SYSTEM_NAME=Windows"]
    configure += [f"-DCMAKE_CXX_COMPILER={need('mingw')}", "-DCMAKE_CXX_FLAGS=-O1 -static"]
    wine = need("wine")

    def make(*targets):
        succeed(configure, project.root)
        return execute(["cmake", "--build", build, "--target", *targets], project.root)

    def run(*command):
        return execute([wine, *command], build, wine_environment())

    project.copy_fixtures().apply("--select", "pt-register", "--select", "cast-functor")
    assert "undefined reference to `__imp__ZN3phi14IsfiniteKernel" in make("check_kernels").err
    assert make("curand", "load_curand").status == 0
    assert "did not load" in run("load_curand.exe").out

    project.apply()
    assert make("all").status == 0
    assert "values are right" in run("check_kernels.exe").out
    assert "loaded cuRAND" in run("load_curand.exe").out

    (build / "cuda").mkdir()
    (build / "curand64_10.dll").rename(build / "cuda/curand64_10.dll")
    assert "loaded cuRAND" in run("load_curand.exe", "cuda").out
    failure = run("load_curand.exe", "elsewhere")
    assert failure.status == 1
    for name in ("curand64_102.dll", "curand64_10.dll"):
        assert f"Cannot load elsewhere\\{name}: error 126: Module not found" in failure.err


@pytest.mark.slow
def test_wine_says_why_it_cannot_start(need, tmp_path):
    # With no preloader, a heap this large takes an address that Wine needs in 1 start of 30.
    crowded = {"WINELOADERNOEXEC": "1", "MALLOC_TOP_PAD_": "200000000"}
    no_prefix = {"WINEPREFIX": str(tmp_path / "no/such")}  # ends the other starts at once
    command = [need(Path("/usr/lib/wine/wine64")), "a.exe"]
    variables = wine_environment() | crowded | no_prefix
    starts = (execute(command, tmp_path, variables) for _ in range(1000))
    assert any("failed to map the shared user data" in start.err for start in starts)
