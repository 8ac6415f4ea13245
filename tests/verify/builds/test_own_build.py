"""Scratch is the user's build, and no other."""

import json

import pytest

from tests.support import FAMILY, Project, succeed
from tests.verify.builds.test_build_systems import HEAD, LIBRARY, VERIFY, uses, with_cmake

EXPORT = "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
RECIPE = """\
from conan import ConanFile
from conan.tools.files import save

class Answer(ConanFile):
    name, version, package_type = "answer", "1.0", "header-library"

    def package(self):
        save(self, f"{self.package_folder}/include/answer.h", "#define ANSWER 42\\n")
"""


def preset(project, lists, source, **settings):
    presets = {"version": 3, "configurePresets": [{"name": "p", "binaryDir": "build", **settings}]}
    project.write({"CMakeLists.txt": HEAD + lists, "a.c": source})
    project.write({"CMakePresets.json": json.dumps(presets)})
    succeed(["cmake", "--preset", "p"], project.root)
    return project


def test_an_old_name_among_cached_flags_passes_with_a_warning(project):
    flags = {"CMAKE_C_FLAGS": "-O1 -DPT_X"}
    run = preset(project, LIBRARY, uses("PT_X"), cacheVariables=flags).run(
        "apply", *FAMILY, *VERIFY
    )
    assert (run.status, "cache holds an old option: CMAKE_C_FLAGS" in run.err) == (0, True), (
        run.text
    )


@pytest.mark.parametrize("is_exported", ["ON", "OFF"])
@pytest.mark.parametrize(
    "effect",
    ["add_definitions(-DFAST)", 'file(WRITE ${CMAKE_BINARY_DIR}/c.h "#define FAST")'],
    ids=["flag", "header"],
)
def test_what_the_environment_turned_on_is_not_called_passed(project, is_exported, effect):
    lists = 'file(WRITE ${CMAKE_BINARY_DIR}/c.h "")\n'
    lists += f"if(DEFINED ENV{{FAST}})\n{effect}\nendif()\n"
    cache = {"CMAKE_EXPORT_COMPILE_COMMANDS": is_exported}
    source = '#include "c.h"\n#define PT_N 1\n' + uses("FAST")
    preset(project, lists + LIBRARY, source, environment={"FAST": "1"}, cacheVariables=cache)
    run = project.run("apply", *FAMILY, *VERIFY)
    assert "scratch is not configured as" in run.err and "FAST" in run.err
    assert "could not repeat your build" in run.out


def test_the_users_own_commands_are_checked_where_scratch_differs(project):
    lists = "if(DEFINED ENV{FAST})\nadd_definitions(-DFAST)\nendif()\n" + LIBRARY
    cache, source = (
        {"CMAKE_EXPORT_COMPILE_COMMANDS": "ON"},
        "#define PT_N 1\n#if FAST\nint N;\n#endif\n",
    )
    preset(project, lists, source, environment={"FAST": "1"}, cacheVariables=cache)
    assert "broken by the rewrite" in project.refuses("--rename", "PT_N=N", *VERIFY).err


def test_mesons_wrap_mode_is_kept(project, need):
    lines = "project('p', 'c')\nis_forced = get_option('wrap_mode') == 'forcefallback'\n"
    lines += "library('a', 'a.c', c_args: is_forced ? ['-DFAST'] : [])\n"
    project.write({"meson.build": lines, "a.c": "#define PT_N 1\n#if FAST\nint N;\n#endif\n"})
    succeed([need("meson"), "setup", "build", "--wrap-mode=forcefallback"], project.root)
    run = project.refuses("--rename", "PT_N=N", *VERIFY)
    assert ("broken by the rewrite" in run.err, "not configured as" in run.err) == (True, False)


@pytest.mark.parametrize("folder", ["build/generators", "build"])
def test_conans_toolchain_and_packages_are_lent(project, need, tmp_path, monkeypatch, folder):
    monkeypatch.setenv("CONAN_HOME", str(tmp_path / "conan"))
    recipe = Project(tmp_path / "recipe").write({"conanfile.py": RECIPE})
    succeed([need("conan"), "profile", "detect"], recipe.root)
    succeed(["conan", "create", ".", "--no-remote"], recipe.root)
    project.write(
        {"conanfile.txt": "[requires]\nanswer/1.0\n[generators]\nCMakeDeps\nCMakeToolchain"}
    )
    succeed(["conan", "install", ".", "--no-remote", "--output-folder", folder], project.root)
    lists = f"find_package(answer REQUIRED)\n{LIBRARY}target_link_libraries(qx answer::answer)\n"
    toolchain = f"-DCMAKE_TOOLCHAIN_FILE={folder}/conan_toolchain.cmake"
    source = "#include <answer.h>\n#define PT_N ANSWER\nint n = PT_N;\n"
    with_cmake(project, lists, source, toolchain, "-DCMAKE_BUILD_TYPE=Release")
    run = project.run("apply", *FAMILY, *VERIFY, "--strict")
    assert (run.status, "Verification passed" in run.out) == (0, True), run.text


def test_a_package_that_was_installed_in_the_build_folder_is_lent(project):
    config = "add_library(dep INTERFACE)\ntarget_include_directories(dep INTERFACE %s)\n"
    config %= "${CMAKE_CURRENT_LIST_DIR}/../../../include"
    project.write(
        {"build/deps/lib/cmake/dep/dep-config.cmake": config, "build/deps/include/d.h": ""}
    )
    lists = "find_package(dep REQUIRED PATHS ${CMAKE_BINARY_DIR}/deps)\n" + LIBRARY
    lists += "target_link_libraries(qx dep)\n"
    with_cmake(project, lists, "#include <d.h>\n#define PT_N 1\nint n = PT_N;\n")
    run = project.run("apply", *FAMILY, *VERIFY, "--test")
    assert (run.status, "The whole project builds" in run.out) == (0, True), run.text


def test_the_cause_is_shown_when_scratch_does_not_configure(project):
    lists = 'if(NOT DEFINED ENV{KEY})\nmessage(FATAL_ERROR "no key")\nendif()\n' + LIBRARY
    preset(project, lists, "#define PT_N 1\n", environment={"KEY": "1"})
    assert "no key" in project.refuses(*FAMILY, *VERIFY).err


MODULES = {
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.28)\nproject(p CXX)\n"
    "set(CMAKE_CXX_STANDARD 20)\nset(CMAKE_CXX_EXTENSIONS OFF)\nadd_executable(main main.cc u.cc)\n"
    "target_sources(main PRIVATE FILE_SET CXX_MODULES FILES m.cppm)\n",
    "n.h": "#define PT_N 4\n",
    "m.cppm": 'module;\n#include "n.h"\nexport module m;\nexport int Size() { return PT_N; }\n',
    "main.cc": "import m;\nint main() { return Size() - 4; }\n",
    "u.cc": '#include "n.h"\nint u = PT_N;\n',
}


@pytest.mark.slow
def test_modules_are_verified_with_the_units_that_import_them(project, need):
    scanner = f"-DCMAKE_CXX_COMPILER_CLANG_SCAN_DEPS={need('clang-scan-deps-16')}"
    command = ["cmake", "-B", "build", "-G", "Ninja", EXPORT, scanner]
    succeed(command, project.write(MODULES).root, {"CXX": need("clang++-16")})
    run = project.run("apply", *FAMILY, *VERIFY, "--strict", "--dry-run")
    assert "3 units: 3 still build" in run.err and "Verification passed" in run.err, run.text
    run = project.refuses("--rename", "Size=Count", "--exclude", "main.cc", *VERIFY, "--quick")
    assert "main.cc: broken by the rewrite" in run.err
