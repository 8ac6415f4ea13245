"""The rewritten tree is configured for real."""

import pytest

from tests.support import FAMILY, Project, slow_after, succeed, table
from tests.verify.checks.test_equivalence import FLIP, RENAME

VERIFY = ("--verify", "-p", "build")
HEAD = (
    "cmake_minimum_required(VERSION 3.20)\nproject(qx C)\n"
    "include_directories(${CMAKE_BINARY_DIR})\n"
)
LIBRARY = "add_library(qx a.c)\n"


def with_cmake(project, lists, source, *options, **files):
    project.write({"CMakeLists.txt": HEAD + lists, "a.c": source, **files})
    succeed(["cmake", "-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options], project.root)
    return project


def uses(name):
    return f"#ifdef {name}\nint on;\n#endif\nint always;\n"


@pytest.mark.parametrize(
    ("lists", "source", "name"),
    **table(
        export_header=(
            LIBRARY + "include(GenerateExportHeader)\ngenerate_export_header(qx)\n",
            '#include "qx_export.h"\nQX_EXPORT int f(void);\n',
            "QX_EXPORT",
        ),
        derived_flag=(
            "foreach(f SSL)\n  add_compile_definitions(WITH_${f})\nendforeach()\n" + LIBRARY,
            uses("WITH_SSL"),
            "WITH_SSL",
        ),
        derived_option=(
            'set(f SSL)\noption(WITH_${f} "" ON)\nif(WITH_SSL)\n  add_definitions(-DON)\nendif()\n'
            + LIBRARY,
            uses("ON"),
            "WITH_SSL",
        ),
        source_is_dropped=(
            "set(f SSL)\nset(WITH_${f} ON)\n" + LIBRARY + "if(WITH_SSL)\n"
            '  file(WRITE ${CMAKE_BINARY_DIR}/b.c "")\n'
            "  add_library(b ${CMAKE_BINARY_DIR}/b.c)\nendif()\n",
            "int a;\n",
            "WITH_SSL",
        ),
        flag_is_dropped=(
            "set(f SSL)\nset(WITH_${f} ON)\nif(WITH_SSL)\n  add_compile_options(-fwrapv)\nendif()\n"
            + LIBRARY,
            "int a;\n",
            "WITH_SSL",
        ),
        header_among_the_sources=(
            "set(f SSL)\nset(WITH_SSL 1)\n"
            'file(CONFIGURE OUTPUT ${CMAKE_SOURCE_DIR}/gen/c.h CONTENT "#define WITH_${f}")\n'
            + LIBRARY,
            '#include "gen/c.h"\n' + uses("WITH_SSL"),
            "WITH_SSL",
        ),
    ),
)
def test_a_name_that_cmake_derives_cannot_be_renamed(project, lists, source, name):
    project.write({".gitignore": "gen/\nbuild/\n"}).commit()
    run = with_cmake(project, lists, source).refuses("--rename", f"{name}=Q_NEW", *VERIFY)
    assert any(cause in run.err for cause in ("Verification failed", "derives", "cannot change"))


OPTION = 'option(PT_FAST "" OFF)\nconfigure_file(c.h.in c.h)\n' + LIBRARY


@pytest.mark.parametrize(("value", "is_stale"), [("ON", True), ("OFF", False)])
def test_an_option_keeps_its_value_and_a_stale_cache_is_named(project, need, value, is_stale):
    need("ninja")
    source, template = '#include "c.h"\n' + uses("PT_FAST"), {"c.h.in": "#cmakedefine PT_FAST\n"}
    with_cmake(project, OPTION, source, f"-DPT_FAST={value}", "-GNinja", **template)
    run = project.leaves_alone(*FAMILY, *VERIFY, "--dry-run")
    assert "Verification passed" in run.err
    assert ("its cache holds an old option: PT_FAST" in run.err) == is_stale


def test_a_flag_that_only_the_user_set_does_not_follow(project):
    with_cmake(project, LIBRARY, uses("PT_FAST"), "-DCMAKE_C_FLAGS=-DPT_FAST")
    assert "int on;" in project.refuses(*FAMILY, *VERIFY).err


def test_what_was_fetched_is_reused_and_what_lies_beside_is_read(project, tmp_path):
    library = {"CMakeLists.txt": "include_directories(.)\n", "dep.h": "#define DEP 1\n"}
    upstream = Project(tmp_path / "upstream").write(library).commit()
    Project(tmp_path / "common").write({"CMakeLists.txt": "add_library(c c.c)\n", "c.c": ""})
    lists = (
        "include(FetchContent)\n"
        f"FetchContent_Declare(dep GIT_REPOSITORY {upstream.root} GIT_TAG HEAD)\n"
        "FetchContent_MakeAvailable(dep)\ninclude_directories(${dep_SOURCE_DIR})\n"
        "add_subdirectory(../common common)\n"
        "execute_process(COMMAND git describe --always WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}\n"
        "  COMMAND_ERROR_IS_FATAL ANY)\n"
    )
    project.write({".gitignore": "build/\n"}).commit()
    with_cmake(project, lists + LIBRARY, '#include "dep.h"\n#define PT_A DEP\nint a = PT_A;\n')
    upstream.root.rename(tmp_path / "gone")
    run = project.leaves_alone(*FAMILY, *VERIFY, "--dry-run", "--strict")
    assert "Verification passed" in run.err


def test_a_build_that_keeps_its_downloads_elsewhere_is_configured_again(project, tmp_path):
    (downloads := tmp_path / "downloads").mkdir()
    lists = "foreach(f SSL)\n  add_compile_definitions(WITH_${f})\nendforeach()\n" + LIBRARY
    with_cmake(project, lists, "#define PT_A 1\n", f"-DFETCHCONTENT_BASE_DIR={downloads}")
    (project / "build/compile_commands.json").unlink()
    assert "Verification passed" in project.run("apply", *FAMILY, *VERIFY).out


def test_a_header_from_build_time_follows_its_generator(project):
    lists = (
        "add_custom_command(OUTPUT gen.h COMMAND sh ${CMAKE_SOURCE_DIR}/gen.sh > gen.h)\n"
        "add_library(qx a.c gen.h)\n"
    )
    generator = {"gen.sh": "echo '#define PT_A 1'\n"}
    with_cmake(project, lists, '#include "gen.h"\nint a = PT_A;\n', **generator)
    succeed(["cmake", "--build", "build"], project.root)
    run = project.leaves_alone(*FAMILY, *VERIFY, "--dry-run", "--strict")
    assert "the generated gen.h will have PD_A for PT_A, as gen.sh changes" in run.err


def with_meson(project, need, lines, files, compiler="g++"):
    project.write({"meson.build": f"project('qx', 'cpp')\n{lines}", **files})
    succeed([need("meson"), "setup", "build"], project.root, {"CXX": compiler, "CXXFLAGS": "-DENV"})
    return project


@pytest.mark.parametrize(("name", "status"), [("'PT_FAST'", 0), ("'pt_fast'.to_upper()", 1)])
def test_meson_writes_the_configured_header(project, need, name, status):
    lines = (
        f"c = configuration_data()\nc.set({name}, 1)\n"
        "configure_file(output: 'c.h', configuration: c)\nlibrary('qx', 'a.cc')\n"
    )
    source = '#include "c.h"\n#ifndef ENV\n#error\n#endif\n' + uses("PT_FAST")
    with_meson(project, need, lines, {"a.cc": source})
    run = project.leaves_alone(*FAMILY, *VERIFY, "--dry-run", status=status)
    assert ("Verification passed" in run.err) == (not status)


@pytest.mark.parametrize("compiler", slow_after(1, ["g++", "clang++"]))
def test_a_precompiled_header_is_compared(project, need, compiler):
    lines = "library('qx', 'a.cc', cpp_pch: 'pch/all.h')\n"
    files = {"a.cc": "int a = OLD_A;\n", "pch/all.h": FLIP}
    with_meson(project, need, lines, files, need(compiler))
    succeed(["meson", "compile", "-C", "build"], project.root)
    assert "a.cc: still builds, but more than" in project.refuses(*RENAME, *VERIFY).err
    project.write({"pch/all.h": "#define OLD_A 1\n"})
    assert "a.cc: still builds" in project.leaves_alone(*RENAME, *VERIFY, "--dry-run").err


AUTOCONF = {
    "pdrefactor.toml": "[verify]\n"
    'configure = [["autoreconf", "-f"], ["./configure"], ["bear", "--", "make"]]\n',
    "configure.ac": "AC_INIT([qx], [1])\nAC_CONFIG_HEADERS([config.h])\nAC_PROG_CC\n"
    "AC_CHECK_FUNCS([strdup])\nAC_DEFINE([QX_FAST], [1], [Fast.])\n"
    "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    "Makefile.in": "a.o: a.c\n\t@CC@ @DEFS@ -c a.c\n",
    "a.c": '#include "config.h"\n#if HAVE_STRDUP && QX_FAST\nint on;\n#endif\n',
}


@pytest.mark.slow
def test_configure_commands_serve_an_autoconf_project(project, need):
    need("autoreconf"), need("bear")
    project.write(AUTOCONF)
    rewrite = ("--rewrite", "#if HAVE_STRDUP=>#if Z_STRDUP")
    assert "int on;" in project.refuses(*rewrite, "--verify").err
    run = project.leaves_alone("--rename", "QX_FAST=Z_FAST", "--verify", "--dry-run", "--strict")
    assert "Verification passed" in run.err
    project.write({"configure.ac": "oops("})
    assert (
        "does not configure: autoreconf" in project.refuses("--rename", "QX_FAST=Z", "--verify").err
    )
