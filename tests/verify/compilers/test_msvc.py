"""Compile databases with MSVC's options, and real Clang in its `cl` mode."""

import json
import sys
from pathlib import Path

import pytest

from refactor.platforms import IS_WINDOWS, join_command
from refactor.verify.builds.database import read_database
from tests.support import FAMILY, succeed, table
from tests.verify.builds.test_database import HEADER, USER, VERIFY, statuses

ON_MSVC = "#if !defined(_MSC_VER) || !defined(_DLL)\n#error not MSVC with /MD\n#endif\n"


@pytest.fixture
def named(need, tmp_path):
    """Clang takes its mode from the name that it is called by."""

    def link(name):
        (tmp_path / "tools").mkdir(exist_ok=True)
        (file := tmp_path / "tools" / name).symlink_to(need("clang"))
        return str(file)

    return link


@pytest.fixture
def clang_cl(named, need):
    if not IS_WINDOWS:
        return [named("clang-cl")]
    zig = Path(sys.prefix, "Lib/site-packages/ziglang/zig.exe")
    return [str(need(zig)), "clang", "--driver-mode=cl"]


def with_database(project, sources, driver, *flags, header=HEADER):
    """The entries are shaped as CMake's."""
    entries = [
        {
            "directory": (project / "build").as_posix(),
            "file": (project / path).as_posix(),
            "command": join_command(
                [
                    *(*driver, "/nologo", "-TP", f"/I{project / 'inc'}", "/EHsc", "-MD", *flags),
                    *("/Zi", f"/Fo{project / 'a.obj'}", f"/Fd{project / 'a.pdb'}", "/FS", "-c"),
                    *("/showIncludes", "--", str(project / path)),
                ]
            ),
        }
        for path in sources
    ]
    database = {"build/compile_commands.json": json.dumps(entries), "build/CMakeCache.txt": ""}
    return project.write({**header, **sources, **database})


def test_each_unit_gets_its_status(project, clang_cl):
    sources = {"a b.cc": ON_MSVC + USER + "auto f = __FILE__; auto t = __TIME__;\n"}
    sources |= {"bad.cc": USER + "oops", "ahead.cc": USER.replace("PT_", "PD_")}
    before = with_database(project, sources, clang_cl, "/W4", "/WX").files()
    assert statuses(project, "apply", *FAMILY, *VERIFY) == (
        0,
        {"a b.cc": "still builds", "bad.cc": "already broken", "ahead.cc": "fixed"},
    )
    assert project.files().keys() == before.keys()


@pytest.mark.parametrize("driver", [["cl"], ["clang-cl-14"], ["clang", "--driver-mode=cl"]])
def test_each_name_of_the_driver(project, named, driver):
    with_database(project, {"a.cc": ON_MSVC + USER}, [named(driver[0]), *driver[1:]])
    assert statuses(project, "apply", *FAMILY, *VERIFY) == (0, {"a.cc": "still builds"})


def test_a_break_is_shown_at_the_users_line(project, clang_cl):
    source = '#include "a.h"\n#define CAT(a, b) a##b\nint a = CAT(PT, _A);  // pdrefactor: ignore\n'
    run = with_database(project, {"src/a.cc": source}, clang_cl).refuses(*FAMILY, *VERIFY)
    assert "broken by the rewrite" in run.err
    assert "src/a.cc:3: error: use of undeclared identifier 'PT_A'" in run.err


def test_a_silent_change_of_meaning_is_refused(project, clang_cl):
    source = USER + "#ifdef PT_ON\nint on;\n#endif\n"
    with_database(project, {"a.cc": source, "b.cc": "#define PT_ON\n"}, clang_cl, "/DPT_ON")
    assert "more than names changed" in project.refuses(*FAMILY, *VERIFY).err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_response_files_have_windows_quoting(project, clang_cl, encoding):
    source = USER + ON_MSVC + 'static_assert(PT_ON + TOO == 3 && sizeof(S) == 5, "");\n'
    flags = '/D PT_ON /D"S=\\"a b\\\\c\\"" /link /DTOO=9 x.lib\r\n/DTOO#2\r\n'.replace(
        "b\\\\c", "\\\\c"
    )
    with_database(project, {"a.cc": source}, clang_cl, "@flags.rsp")
    project.write({"build/flags.rsp": flags.encode(encoding), "Makefile": "FLAGS = -DPT_ON\n"})
    assert statuses(project, "apply", *FAMILY, *VERIFY) == (0, {"a.cc": "still builds"})


@pytest.mark.parametrize("option", ["/external:I", "-imsvc"])
def test_a_precompiled_header_is_read_as_text(project, clang_cl, option):
    flags = (f"{option}{project / 'ext'}", "/Yupch.h", "/Fppch.pch", "/FIpch.h")
    with_database(project, {"a.cc": "int a = PT_A;\n"}, clang_cl, *flags)
    project.write({"ext/pch.h": '#include "a.h"\n', "build/pch.pch": "stale\0"})
    assert statuses(project, "apply", *FAMILY, *VERIFY) == (0, {"a.cc": "still builds"})


def test_a_header_is_found_beside_any_file_on_the_way_to_it(project, clang_cl):
    headers = {"lib/one.h": '#include "deep/two.h"\n', "lib/deep/two.h": '#include "three.h"\n'}
    headers["lib/three.h"] = "#define PT_A 1\nint a = PT_A;\n"
    with_database(project, {"a.cc": '#include "lib/one.h"\n'}, clang_cl, header=headers)
    assert statuses(project, "apply", *FAMILY, *VERIFY, "--strict") == (0, {"a.cc": "still builds"})


def test_a_branch_that_the_build_skips_is_compared_too(project, clang_cl):
    source = USER + "#ifdef EXTRA\n#include <absent.h>\nint b = PT_A;\n#endif\n"
    with_database(project, {"a.cc": source}, clang_cl)
    assert statuses(project, "apply", *FAMILY, *VERIFY, "--strict") == (0, {"a.cc": "still builds"})


def test_cmake_configures_each_state_for_clang_cl(project, named, need):
    lists = "cmake_minimum_required(VERSION 3.20)\nproject(p CXX)\nadd_library(a OBJECT a.cc)\n"
    lists += "include_directories(inc)\ntarget_compile_definitions(a PRIVATE PT_ON)\n"
    project.write({**HEADER, "CMakeLists.txt": lists, "a.cc": ON_MSVC + USER + "int b = PT_ON;\n"})
    options = ["-DCMAKE_SYSTEM_NAME=Windows", f"-DCMAKE_CXX_COMPILER={named('clang-cl')}"]
    options += ["-DCMAKE_CXX_COMPILER_WORKS=ON", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    succeed([need("cmake"), "-B", "build", "-G", "Ninja", *options], project.root)
    assert statuses(project, "apply", *FAMILY, *VERIFY) == (0, {"a.cc": "still builds"})


def test_nvcc_keeps_the_options_of_cl(tmp_path):
    words = ["nvcc", "-ccbin", "cl.exe", "-Xcompiler", "-MT", "-DA", "-Xcompiler= /GR /DB"]
    words += ["-MD", "-MF", "a.d", "-c", "a.cu", "-o", "a.obj", "-Xcompiler=-Fdx.pdb,-FS"]
    file = tmp_path / "compile_commands.json"
    file.write_text(json.dumps([{"directory": ".", "file": "a.cu", "arguments": words}]))
    (command,) = read_database(file, str)
    assert command.flags[2:] == ("-Xcompiler=-MT", "-DA", "-Xcompiler=-GR,-DB", "a.cu")


OBJECTS = '[targets.win]\nkind = "objects"\nplatform = "windows"\nsources = ["a.cc"]\n'


@pytest.mark.parametrize("compiler", ["mingw", "clang-cl"])
def test_a_target_is_compiled_for_windows_and_not_linked(project, named, need, compiler):
    need("mingw")
    path = {"PATH": f"{Path(named('clang-cl')).parent}:/usr/bin"}
    source = USER + "#ifndef _WIN32\n#error\n#endif\nint missing(); int b = missing();\n"
    settings = f'{OBJECTS}include = ["inc"]\ncompiler = "{compiler}"\n'
    project.write({**HEADER, "a.cc": source + "oops", "pdrefactor.toml": settings})
    assert project.run("apply", *FAMILY, "--verify", variables=path).status == 1
    run = project.write({"a.cc": source}).run("apply", *FAMILY, "--verify", variables=path)
    assert (run.status, "target win: compiled with" in run.text) == (0, True), run.text


@pytest.mark.parametrize(
    ("settings", "cause"),
    **table(
        run=(OBJECTS + "run = true\n", "only compiled"),
        linked=(OBJECTS.replace("objects", "program") + 'compiler = "cl"\n', "needs kind"),
        no_compiler=(OBJECTS + 'compiler = "cl"\n', "cannot find cl"),
    ),
)
def test_a_mistake_in_a_target_is_named(project, settings, cause):
    project.write({"a.cc": "", "pdrefactor.toml": settings})
    run = project.run("verify", variables={"PATH": ""})
    assert (run.status, cause in run.err) == (2, True)
