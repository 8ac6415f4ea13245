"""The fixtures' faults are there before the rewrite and gone after it."""

import os
import shutil

import pytest
import tomlkit

from refactor.verify.cuda.gpus import find_gpus
from refactor.verify.toolchain import cuda_library_flags
from tests.end_to_end.reference import assert_every_bit_pattern_is_right, dump_results_to
from tests.support import execute, succeed

pytestmark = pytest.mark.xdist_group("fixtures")  # in turn, so that each finds the cache warm


@pytest.fixture
def library(project, need, tmp_path, tmp_path_factory, monkeypatch):
    """These tests compile the same units again and again, so they share a cache."""
    need("nvcc")
    monkeypatch.setenv("CCACHE_DIR", os.fspath(tmp_path_factory.getbasetemp().parent / "ccache"))
    monkeypatch.setenv("TMPDIR", os.fspath(tmp_path))  # for the logs of failures
    settings = project.copy_fixtures().read("pdrefactor.toml")
    launcher = 'launcher = "ccache"\n' if shutil.which("ccache") else ""
    return project.write(
        {"pdrefactor.toml": settings.replace("[verify]\n", f"[verify]\n{launcher}")}
    )


def verified(library, *arguments):
    run = library.run(*arguments, "--output-format", "json")
    (verification,) = run.json["verification"]
    assert run.status == (0 if verification["passed"] else 1)
    return verification


def target(verification, name):
    return next(target for target in verification["targets"] if target["name"] == name)


def failing_units(verification):
    return {unit["path"] for unit in verification["units"] if unit["diagnostics"]}


def without_windows(library):
    """test_windows.py has those targets."""
    settings = library.read("pdrefactor.toml").partition("[targets.phi_dll]")[0]
    return library.write({"pdrefactor.toml": settings})


def test_the_whole_pack_passes_with_the_right_values(library, tmp_path):
    without_windows(library)
    verification = verified(dump_results_to(library, tmp_path / "dump"), "apply", "--verify")
    assert verification["passed"]
    fixed = {unit["path"] for unit in verification["units"] if unit["status"] == "fixed"}
    assert fixed >= {"phi/kernels/cpu/cast_kernel.cc", "phi/kernels/gpu/cast_kernel.cu"}
    for backend in ("CPU", "GPU"):
        assert_every_bit_pattern_is_right(tmp_path / "dump", backend)
    if not find_gpus():
        assert verification["cuda"] == "built with nvcc, ran on the host, not run on a GPU"
        assert "kernel launches" in verification["host_run"]
    assert library.run("check")[:2] == (0, b"")


def without_definition(library, rule, *, on_windows=False, with_cuda=False):
    """Build only the targets and the units that show the rule's fault."""
    settings = tomlkit.parse(library.read("pdrefactor.toml"))
    settings["verify"]["host-run"] = False
    for name, keys in list(settings["targets"].items()):
        if ("platform" in keys) != on_windows:
            del settings["targets"][name]
    for keys in () if with_cuda else settings["targets"].values():
        keys["sources"] = [glob for glob in keys["sources"] if not glob.endswith(".cu")]
        keys["defines"] = [name for name in keys.get("defines", ()) if name != "PHI_WITH_CUDA"]
    before = library.write({"pdrefactor.toml": tomlkit.dumps(settings)}).files()
    verification = verified(library, "apply", "--verify", "--ignore", rule)
    assert (verification["passed"], library.files()) == (False, before)
    return verification


def test_without_the_rename_the_consumer_does_not_compile(library):
    assert failing_units(without_definition(library, "pt-register")) == {
        "consumers/check_kernels.cc"
    }


@pytest.mark.slow
def test_without_the_specializations_the_cast_does_not_compile(library):
    assert failing_units(without_definition(library, "cast-functor", with_cuda=True)) == {
        "phi/kernels/cpu/cast_kernel.cc",
        "phi/kernels/gpu/cast_kernel.cu",
    }


def test_without_the_instantiations_the_consumer_does_not_link(library):
    consumer = target(without_definition(library, "instantiate"), "check_kernels")
    assert consumer["status"] == "does not link"
    assert "undefined reference to `void phi::Is" in consumer["output"][0]


@pytest.mark.slow
def test_without_the_fallback_the_dll_does_not_load(library, need):
    need("mingw"), need("wine")
    assert (
        target(without_definition(library, "dll-fallback", on_windows=True), "load_curand")[
            "status"
        ]
        == "failed when run"
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("* blockDim.x + threadIdx.x", "* blockDim.x", "wrong result: isinf"),
        pytest.param(
            "if (i < count) out[i]",
            "out[i]",
            "a kernel wrote out of bounds",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_the_host_run_finds_a_fault_inside_a_kernel(library, monkeypatch, old, new, cause):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    path = "phi/kernels/gpu/isfinite_kernel.cu"
    without_windows(library).apply()
    run = library.write({path: library.read(path).replace(old, new)}).run("verify")
    assert "target check_kernels: ran" in run.out
    assert "target check_kernels (host run): failed when run" in run.out
    assert (run.status, cause in run.out) == (1, True)


def with_cmake(library, nvcc):
    variables = {"CUDACXX": nvcc, "CUDAFLAGS": " ".join(cuda_library_flags(nvcc))}
    succeed(["cmake", "-B", "build", "-DWITH_GPU=ON"], library.root, variables)
    return library


@pytest.mark.slow
def test_the_pack_mends_the_cmake_build_and_its_test_passes(library, need):
    verification = verified(
        with_cmake(library, need("nvcc")), "apply", "--verify", "--test", "-p", "build"
    )
    assert (verification["passed"], verification["build"]["status"]) == (True, "passed")
    assert [(t["name"], t["status"]) for t in verification["tests"]] == [
        ("check_kernels", "passed")
    ]
    fixed = {unit["path"] for unit in verification["units"] if unit["status"] == "fixed"}
    assert "phi/kernels/gpu/cast_kernel.cu" in fixed


@pytest.mark.slow
def test_their_own_logs_mend_the_casts_and_the_instantiations(library, need):
    settings = 'select = ["pt-register"]\nexclude = ["consumers/**"]\n'
    library.write({"pdrefactor.toml": settings}).apply()
    with_cmake(library, need("nvcc"))
    for _ in ("casts", "instantiations"):
        failure = execute(["make", "-C", "build", "-k", "-j2"], library.root)
        log = failure.stdout + failure.stderr
        run = library.run("apply", "--build-log", "-", stdin=log)
        assert (failure.status, run.status, ", 0 left" in run.err) == (2, 0, True), run.text
    succeed(["make", "-C", "build", "-j2"], library.root)
    succeed(["./check_kernels"], library / "build")
