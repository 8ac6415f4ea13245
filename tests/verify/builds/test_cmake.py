"""Verification of a real CMake project, with C++ and CUDA sources."""

from pathlib import Path

import pytest

from refactor.verify.toolchain import cuda_library_flags
from tests.support import C_PROJECT, FAMILY, succeed

FILES = {
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.20)
project(demo CXX CUDA)
set(PT_FAST 1)
configure_file(config.h.in config.h)
include_directories(include ${CMAKE_BINARY_DIR})
add_compile_definitions(PT_LEVEL=2)
add_library(demo src/direct.cc src/indirect.cc src/kernel.cu src/unrelated.cc)
""",
    "config.h.in": "#cmakedefine PT_FAST 1\n",
    "include/n.h": "#pragma once\n#define PT_N 4\n",
    "include/outer.h": '#include "n.h"\n',
    "include/unused.h": "int unused = PT_N;\n",
    "src/direct.cc": """\
#include <cassert>
#include "config.h"
#if PT_FAST && PT_LEVEL == 2
void Fast() { assert(PT_LEVEL); }
#endif
""",
    "src/indirect.cc": '#include "outer.h"\nconst char* file = __FILE__;\n',
    "src/kernel.cu": '#include "n.h"\n__global__ void Fill(int* out) { *out = PT_N; }\n',
    "src/unrelated.cc": "int unrelated;\n",
}
VERIFY = ("--verify", "-p", "build")


@pytest.fixture
def configured(project, need):
    def configure(changes=(), *options, with_cuda=True):
        project.write({**FILES, **dict(changes)})
        if not with_cuda:  # CMake takes seconds to enable it
            lists = project.read("CMakeLists.txt").replace(" CUDA", "")
            project.write({"CMakeLists.txt": lists.replace(" src/kernel.cu", "")})
        nvcc = need("nvcc")
        command = [need("cmake"), "-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options]
        succeed(
            command,
            project.root,
            {"CUDACXX": nvcc, "CUDAFLAGS": " ".join(cuda_library_flags(nvcc))},
        )
        return project

    return configure


def test_a_sound_rename_passes_with_just_the_units_it_touches(configured, scratch):
    project = configured()
    build_before = {p: text for p, text in project.files().items() if p.startswith("build/")}
    run = project.run("apply", *FAMILY, *VERIFY, "--output-format", "json")
    (verification,) = run.json["verification"]
    assert {u["path"]: (u["status"], u["equivalence"]) for u in verification["units"]} == {
        f"src/{name}": ("still builds", "same tokens")
        for name in ("direct.cc", "indirect.cc", "kernel.cu")
    }
    assert verification["uncovered"] == ["include/unused.h", "CMakeLists.txt", "config.h.in"]
    assert (run.status, run.json["written"]) == (0, True)
    assert {p: t for p, t in project.files().items() if p.startswith("build/")} == build_before
    assert not list(scratch.iterdir())
    succeed(["cmake", "--build", "build"], project.root)


def test_a_rename_that_breaks_the_build_is_refused(configured):
    project = configured(
        {"include/outer.h": '#include "n.h"\nint COUNT = PT_N;\n'}, with_cuda=False
    )
    run = project.refuses("--rename", "PT_N=COUNT", *VERIFY)
    assert "src/indirect.cc: broken by the rewrite" in run.err
    assert "include/n.h:2: error:" in run.err
    assert "include/outer.h:2: note: in expansion of macro" in run.err
    assert "[line edited by rename]" in run.err
    assert "error:" in Path(run.err.partition("Full log: ")[2].splitlines()[0]).read_text()


PASTED = (
    '#include "n.h"\n#define G(p) p##_N\n#if G(PT){}  // pdrefactor: ignore\nint hidden;\n#endif\n'
)


@pytest.mark.parametrize(
    ("path", "condition", "side"),
    [("src/indirect.cc", "", "host"), ("src/kernel.cu", " && __CUDA_ARCH__", "device")],
)
def test_equivalence_refuses_a_condition_that_turned_false(configured, path, condition, side):
    project = configured({path: PASTED.format(condition)}, with_cuda=side == "device")
    run = project.refuses("--rename", "PT_N=PD_N", *VERIFY)
    assert f"{path}: still builds, but more than names changed" in run.err
    assert f"{path}:4: before, the {side} " in run.err


@pytest.mark.parametrize(
    ("option", "named"),
    [("-fno-builtin", "-fno-builtin"), ("--param max-unroll-times=2", "max-unroll-times=2")],
)
def test_a_rename_that_changes_a_compilers_option_is_refused(configured, option, named):
    """CMake builds the variable's name from parts, so the rename cannot follow it there."""
    lists = FILES["CMakeLists.txt"] + (
        'set(stem P)\nset(options "--param max-unroll-times=4")\n'
        f'if(${{stem}}T_FAST)\n  set(options "{option}")\nendif()\n'
        'set(CMAKE_CXX_FLAGS "${options}")\n'
    )
    project = configured({"CMakeLists.txt": lists}, with_cuda=False)
    run = project.refuses(*FAMILY, *VERIFY)
    assert "its command changes in" in run.err
    assert named in run.err


def test_a_unity_build_with_a_precompiled_header_sees_the_rewrite(configured):
    lists = FILES["CMakeLists.txt"] + (
        "target_precompile_headers(demo PRIVATE "
        "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_SOURCE_DIR}/include/n.h>)\n"
    )
    changes = {"CMakeLists.txt": lists, "src/unrelated.cc": PASTED.format("")}
    project = configured(changes, "-DCMAKE_UNITY_BUILD=ON", with_cuda=False)
    succeed(["cmake", "--build", "build"], project.root)
    assert "src/unrelated.cc:4: before" in project.refuses(*FAMILY, *VERIFY).err
    project.write({"src/unrelated.cc": ""})
    assert project.run("apply", *FAMILY, *VERIFY).status == 0


def test_options_that_are_renamed_in_a_chain_keep_their_values(project, need):
    lists = C_PROJECT + "add_library(l a.c)\n"
    for name in ("LIB_A", "LIB_B"):
        lists += f'option({name} "")\nif({name})\n  add_definitions(-D{name})\nendif()\n'
    source = "#ifdef LIB_A\nint a;\n#endif\n#ifdef LIB_B\nint b;\n#endif\n"
    project.write({"CMakeLists.txt": lists, "a.c": source})
    succeed([need("cmake"), "-B", "build", "-DLIB_A=ON", "-DLIB_B=ON"], project.root)
    run = project.run("apply", "--rename", "LIB_A=LIB_B", "--rename", "LIB_B=LIB_C", *VERIFY)
    assert run.status == 0, run.text
