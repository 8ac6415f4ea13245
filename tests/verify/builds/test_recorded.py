"""`--build` with real Make, FindCUDA and `setup.py`, and the search for a build folder."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support import FAMILY, needs_posix, succeed

pytestmark = needs_posix
KERNEL = "#ifdef PT_FAST\n__global__ void Fill(float* p) { *p = PT_FAST; }\n#endif\n"
MAKE = {
    "a.c": "#ifdef PT_FAST\nint fast;\n#endif\nint main(void) { return 0; }\n",
    "Makefile": "a: a.c\n\t$(CC) -DPT_FAST a.c -o $@\n",
}
FIND_CUDA = """\
cmake_minimum_required(VERSION 3.10)
project(p CXX)
find_package(CUDA REQUIRED)
add_definitions(-DPT_FAST=2)
cuda_add_library(k k.cu)
"""
SETUP = """\
import subprocess
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

class Build(build_ext):
    def build_extension(self, extension):
        flags = ["-DPT_FAST=2", "-gencode", "arch=compute_80,code=sm_80", "-Xcompiler", "-fPIC"]
        subprocess.run([NVCC, *flags, "-O3", "-c", *extension.sources, "-o", "k.o"], check=True)

setup(name="k", ext_modules=[Extension("k", ["k.cu"])], cmdclass={"build_ext": Build})
"""


def test_a_make_project_that_is_already_built_is_built_again_in_scratch(project, need):
    need("bear")
    succeed(["make"], project.write(MAKE).root)
    program = (project / "a").read_bytes()
    command = f"cd {project.root} && make"
    run = project.run("apply", *FAMILY, "--prove", "--build", command, "--exclude", "/a")
    assert run.status == 0 and "Same tokens before and after" in run.out, run.text
    assert (project / "a").read_bytes() == program


def test_a_flag_that_the_rename_misses_is_found(project, need):
    need("bear")
    project.write(MAKE | {"Makefile": "a: a.c\n\t$(CC) -D`echo pt_fast | tr a-z A-Z` a.c -o $@\n"})
    assert "more than names changed" in project.refuses(*FAMILY, "--verify", "--build=make").err


def test_a_build_that_fails_or_compiles_nothing_verifies_nothing(project, need):
    need("bear")
    project.write(MAKE)
    for command, said in (("make && false", "does not build"), ("true", "compiles no file")):
        assert said in project.refuses(*FAMILY, "--verify", "--build", command).err


@pytest.mark.slow
def test_the_kernels_of_findcuda_are_verified(project, need):
    need("bear")
    # FindCUDA wants a toolkit laid out as NVIDIA installs it, which the wheel's is not.
    home = Path(need("nvcc")).resolve().parent.parent
    runtime = next(home.glob("lib*/libcudart_static.a"))
    options = f"-DCUDA_TOOLKIT_ROOT_DIR={home} -DCUDA_CUDART_LIBRARY={runtime} -Wno-dev"
    project.write({"k.cu": KERNEL, "CMakeLists.txt": FIND_CUDA})
    command = f"cmake -B b {options} && cmake --build b"
    run = project.run("apply", *FAMILY, "--verify", "--strict", "--build", command)
    assert "k.cu: still builds" in run.out and "Verification passed" in run.out, run.text


def test_a_kernel_that_setup_py_compiles_is_compared(project, need):
    need("bear")
    project.write({"k.cu": KERNEL, "setup.py": f"NVCC = {need('nvcc')!r}\n{SETUP}"})
    build = ("--prove", "--build", f"{sys.executable} setup.py build_ext")
    assert "kernel Fill(float*) differs" in project.refuses("--rewrite=*p=>p[1]", *build).err


def test_a_missing_recorder_is_an_error_with_its_remedy(project):
    path = {"PATH": os.path.dirname(sys.executable)}
    run = project.write(MAKE).run("apply", *FAMILY, "--verify", "--build=make", variables=path)
    assert run.status == 2 and "conda install -c conda-forge bear" in run.err


@pytest.mark.parametrize("folder", ["out/build/debug", "../beside"])
def test_the_only_build_folder_is_found_and_several_are_listed(project, folder):
    lists = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_executable(a a.c)\n"
    project.write({"a.c": "#define PT_N 0\nint main() { return PT_N; }\n", "CMakeLists.txt": lists})
    succeed(["cmake", "-B", folder], project.root)
    assert "Verification passed" in project.run("apply", *FAMILY, "--verify", "--dry-run").err
    succeed(["cmake", "-B", "second"], project.root)
    said = project.leaves_alone(*FAMILY, "--verify", status=2).err
    assert f"several builds: {folder}, second" in said


def test_the_root_is_the_copy_even_right_after_a_flag(project, need):
    need("bear")
    project.write({"inc/a.h": "#define PT_A 0\n", "m.c": "#include <a.h>\nint m = PT_A;\n"})
    run = project.run("apply", *FAMILY, "--verify", "--build", f"cc -I{project / 'inc'} -c m.c")
    assert run.status == 0 and "Same tokens before and after" in run.out, run.text


@pytest.mark.parametrize(("build", "status"), [("make", 2), ("make a t", 0)])
def test_a_test_program_must_be_built_again(project, need, build, status):
    need("bear")
    rules = MAKE["Makefile"] + "t: a.c\n\t$(CC) -DPT_FAST a.c -o $@\n"
    settings = 'exclude = ["/a", "/t"]\n[verify]\ntest = ["./t"]\n'
    project.write(MAKE | {"Makefile": rules, "pdrefactor.toml": settings})
    succeed(["make", "a", "t"], project.root)
    run = project.run("apply", *FAMILY, "--verify", "--test", "--build", build)
    assert run.status == status and ("nothing builds it again" in run.err) == bool(status), run.text


def test_every_state_is_built_at_the_same_time(project, need):
    need("bear")
    source = "#define PT_A 1\nlong stamp = STAMP + PT_A;\n"
    project.write({"a.c": source})
    build = "cc -c a.c -DSTAMP=${SOURCE_DATE_EPOCH:-$(date +%N)}"
    project.run("apply", *FAMILY, "--verify", "--build", build)
    assert project.read("a.c") == source.replace("PT_", "PD_")


def test_a_tool_that_the_project_brings_along_may_run_the_tests(project, need):
    need("bear")
    settings = 'exclude = ["/tools"]\n[verify]\ntest = ["tools/runner"]\n'
    project.write(MAKE | {"pdrefactor.toml": settings, "tools/runner": ""})
    shutil.copy2("/bin/true", project / "tools/runner")
    project.commit()
    assert project.run("apply", *FAMILY, "--verify", "--test", "--build=make").status == 0
