import json
import os
import signal
import subprocess
import time

import pytest

from tests.support import COMMAND, FAMILY, needs_posix, succeed, table

VERIFY = ("--verify", "-p", "build")
HEADER = {"inc/a.h": "#define PT_A 1\n"}
USER = '#include "a.h"\nint a = PT_A;\n'


def with_database(project, sources, compiler="g++", flags=(), header=HEADER):
    entries = [
        {
            "directory": str(project / "build"),
            "file": f"../{path}",
            "arguments": [compiler, *flags, "-I../inc", "-MD", "-c", f"../{path}", "-o", "a.o"],
        }
        for path in sources
    ]
    database = {"build/compile_commands.json": json.dumps(entries), "build/CMakeCache.txt": ""}
    return project.write({**header, **sources, **database})


def statuses(project, *arguments):
    run = project.run(*arguments, "--output-format", "json")
    return run.status, {u["path"]: u["status"] for u in run.json["verification"][0]["units"]}


def test_only_a_unit_broken_by_the_rewrite_blocks(project):
    sources = {"ok.cc": USER, "bad.cc": USER + "oops", "ahead.cc": USER.replace("PT_", "PD_")}
    assert statuses(with_database(project, sources), "apply", *FAMILY, *VERIFY) == (
        0,
        {"ok.cc": "still builds", "bad.cc": "already broken", "ahead.cc": "fixed"},
    )
    assert project.read("inc/a.h") == "#define PD_A 1\n"


@pytest.mark.parametrize("unit", **table(untouched="int a;\n", already_broken=USER + "oops"))
def test_building_nothing_is_not_called_a_pass(project, unit):
    run = with_database(project, {"a.cc": unit}).refuses(*FAMILY, *VERIFY, "--strict")
    assert "nothing was verified" in run.err
    assert "Verification passed" not in run.text


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_response_files_and_macro_flags_follow_the_rename_on_evidence(project, need, compiler):
    source = USER + "#if !PT_ON || !PT_TOO || defined(PT_OFF)\n#error\n#endif\nauto s = PT_S;\n"
    with_database(project, {"a b.cc": source}, need(compiler), ["@outer.rsp", "-D", "PT_TOO"])
    project.write({"build/outer.rsp": "-DPT_OFF @inner.rsp\r\n"})
    project.write({"build/inner.rsp": """-DPT_ON -UPT_OFF '-DPT_S="x y"'"""})
    project.write({"Makefile": "# -DPT_ON -DPT_TOO -DPT_S\n"}).refuses(*FAMILY, *VERIFY)
    project.write({"Makefile": "FLAGS = -DPT_ON -DPT_TOO -DPT_S\n"})
    run = project.leaves_alone(*FAMILY, *VERIFY, "--dry-run")
    assert "Assumed, not checked:\n" in run.err
    assert "the build's flags will have PD_ON for PT_ON, as Makefile changes" in run.err
    assert "a b.cc: still builds" in run.err
    assert "Same tokens before and after" in run.err


def test_layout_and_line_numbers_may_differ(project):
    source = '#include "a.h"\nint a = PT_A + PT_A + PT_A;\nint line = __LINE__;\n'
    with_database(project, {"a.cc": source}).write({".clang-format": "ColumnLimit: 40\n"})
    run = project.run("apply", "--rename", "PT_A=PD_A_MUCH_LONGER_NAME", *VERIFY)
    assert (run.status, "Same tokens" in run.out) == (0, True)
    assert project.read("a.cc").count("\n") > source.count("\n")


def test_a_call_shape_is_checked_by_its_machine_code(project):
    header = {"inc/a.h": "#define NEW(a) a\n"}
    source = '#include "a.h"\n#include <cmath>\nint a = fmax(1, 2);\n'
    with_database(project, {"a.cc": source}, header=header)
    run = project.run("apply", "--rename", "fmax(a, b)=NEW(b)", *VERIFY)
    assert (run.status, "Same machine code" in run.out) == (0, True)


def test_verify_builds_the_project_as_it_stands(project):
    with_database(project, {"ok/a.cc": USER, "bad/a.cc": "oops"}).commit()
    run = project.run("verify", "-p", "build")
    assert (run.status, "bad/a.cc: does not build" in run.out) == (1, True)
    assert project.run("verify", "ok", "-p", "build").status == 0


@needs_posix
def test_the_same_work_is_compiled_once(project, tmp_path):
    launcher = tmp_path / "launcher"
    launcher.write_text(f'#!/bin/sh\necho >> "{tmp_path}/launched"\nexec "$@"\n')
    launcher.chmod(0o755)
    database = with_database(project, {"a.cc": USER}) / "build/compile_commands.json"
    entry = database.read_text()[1:-1]
    database.write_text(f"[{entry}, {entry.replace('a.o', 'b.o')}]")
    assert project.run("apply", *FAMILY, *VERIFY, "--launcher", launcher).status == 0
    assert (tmp_path / "launched").read_text() == "\n"


def test_ccache_serves_a_second_run(project, need, tmp_path):
    cache = {"CCACHE_DIR": str(tmp_path / "ccache")}
    with_database(project, {"a.cc": USER}, flags=["-g", f"-I{project / 'inc'}"])
    for _ in range(2):
        options = ("--dry-run", "--launcher", need("ccache"))
        assert project.run("apply", *FAMILY, *VERIFY, *options, variables=cache).status == 0
    lines = succeed(["ccache", "--print-stats"], tmp_path, cache).out.splitlines()
    counts = {name: int(number) for name, number in map(str.split, lines)}
    assert counts["direct_cache_hit"] + counts["preprocessed_cache_hit"] == 1


def with_a_unit_that_hangs(project, tmp_path):
    os.mkfifo(pipe := tmp_path / "never_written.h")
    return with_database(project, {"a.cc": f'{USER}#include "{pipe}"\n'})


@needs_posix
def test_a_step_has_a_time_limit(project, tmp_path):
    run = with_a_unit_that_hangs(project, tmp_path).refuses(*FAMILY, *VERIFY, "--timeout", "1")
    assert "a.cc: ran out of time" in run.err


@needs_posix
def test_ctrl_c_leaves_nothing_behind(project, tmp_path, scratch):
    before = with_a_unit_that_hangs(project, tmp_path).files()
    with (
        subprocess.Popen([*COMMAND, "apply", *FAMILY, *VERIFY], cwd=project.root) as process,
        open(tmp_path / "never_written.h", "wb", buffering=0) as pipe,  # waits for g++
    ):
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        with pytest.raises(BrokenPipeError):  # once the compiler is gone too
            for _ in range(100):
                pipe.write(b" ")
                time.sleep(0.1)
    assert (project.files(), list(scratch.iterdir())) == (before, [])


@pytest.mark.parametrize(
    ("database", "cause"),
    **table(
        not_json=("[", "not valid JSON"),
        not_a_list=("{}", "list of entries"),
        no_command=('[{"directory": ".", "file": "a.cc"}]', "entry 1"),
        only_a_compiler=('[{"directory": ".", "file": "a.cc", "command": "g++"}]', "no source"),
        no_compiler=('[{"directory": "..", "file": "a.cc", "command": "no++ a.cc"}]', "find no++"),
        msvc=(
            '[{"directory": "..", "file": "a.cc", "command": "cl.exe a.cc"}]',
            "of Visual Studio",
        ),
        another_tree=('[{"directory": "/", "file": "a.cc", "command": "cc a.cc"}]', "was moved"),
    ),
)
def test_a_bad_database_is_named(project, database, cause):
    project.write({"a.cc": USER, "build/compile_commands.json": database})
    assert cause in project.leaves_alone(*FAMILY, *VERIFY, status=2).err


def test_a_unit_whose_response_file_is_missing_is_reported(project):
    database = with_database(project, {"a.cc": USER, "b.cc": USER}) / "build/compile_commands.json"
    database.write_text(database.read_text().replace('"-MD"', '"@gone.rsp"', 1))
    assert statuses(project, "apply", "--dry-run", *FAMILY, *VERIFY) == (
        0,
        {"a.cc": "already broken", "b.cc": "still builds"},
    )
    assert "gone.rsp cannot be read" in project.refuses(*FAMILY, *VERIFY, "--strict").err


GENERATOR = {"Makefile": "build/config.h:\n\tsh gen.sh\n", "gen.sh": "echo '#define PT_ON 1'\n"}


@pytest.mark.parametrize(
    ("header", "files", "status"),
    **table(
        generated=("build/config.h", GENERATOR, 0),
        only_a_comment=("build/config.h", {**GENERATOR, "gen.sh": "# PT_ON\n"}, 1),
        another_script=("build/config.h", {"ci.sh": "echo '#define PT_ON 1'\n"}, 1),
        hand_written=("inc/config.h", {"Makefile": "a.o: config.h\n\tcc -DPT_ON\n"}, 1),
        derived=(
            "build/config.h",
            {"configure.ac": "AC_CHECK_FUNCS(on)\nconfig.h\n", "config.h.in": "#undef PT_ON\n"},
            1,
        ),
    ),
)
def test_a_file_outside_the_plan_follows_only_on_evidence(project, header, files, status):
    source = '#include "config.h"\n#if PT_ON\nint on;\n#endif\n'
    with_database(project, {"a.cc": source}, flags=["-I."])
    project.write({**files, ".gitignore": "config.h\nbuild/\n"}).commit()
    project.write({header: "#define PT_ON 1\n"})
    run = project.leaves_alone(*FAMILY, *VERIFY, "--dry-run", status=status)
    assert ("the generated config.h will have PD_ON" in run.err) == (not status)


@pytest.mark.parametrize("way", ["link", "linked_folder", "CPATH", "stale_gch", "relative"])
def test_a_header_is_found_however_it_is_reached(project, tmp_path, way):
    (outside := tmp_path / "outside").mkdir()
    flags, variables = [f"-I{outside}"], {}
    if way == "link":
        (outside / "b.h").symlink_to(project / "lib/b.h")
    elif way == "linked_folder":
        flags = [f"-I{outside}/lib"]
        (outside / "lib").symlink_to(project / "lib")
    elif way == "CPATH":
        variables = {"CPATH": f"/nowhere:{project / 'lib'}"}
    else:
        flags = ["-I../../outside", "-I../lib"]
    (outside / "sdk.h").write_text("int sdk;\n")
    source = '#include "b.h"\n#include "sdk.h"\nint b = PT_B;\n'
    with_database(project, {"a.cc": source}, flags=flags, header={"lib/b.h": "#define PT_B 1\n"})
    if way == "linked_folder":
        (project / "sdk.h").write_text("")
    if way == "stale_gch":
        succeed(["g++", "lib/b.h"], project.root)
    run = project.run("apply", *FAMILY, *VERIFY, "--strict", variables=variables)
    assert (run.status, "Verification passed" in run.out) == (0, True), run.text


@pytest.mark.parametrize(
    ("compiler", "flags"),
    **table(
        listing=("g++", ["-Wa,-alms=out/list"]),
        absolute=("g++", ["-Wa,-alms={root}/build/out/list"]),
        into_the_sources=("g++", ["-Wa,-alms=../inc/a.h.lst", "-fstack-usage"]),
        beside_the_project=("g++", ["-Wa,-alms=../../list"]),
        modules=("g++", ["-std=c++20", "-fmodules-ts"]),
        nvcc=("nvcc", ["--time", "out/list"]),
    ),
)
def test_whatever_a_command_writes_lands_in_scratch(project, need, tmp_path, compiler, flags):
    source = "export module m;\n" * ("-fmodules-ts" in flags) + USER
    flags = [flag.format(root=project.root) for flag in flags]
    with_database(project, {"a.cc": source}, need(compiler), flags)
    project.write({"build/out/list": "mine", "build/gcm.cache/m.gcm": "mine", "../list": "mine"})
    assert "a.cc: still builds" in project.leaves_alone(*FAMILY, *VERIFY, "--dry-run").err
    assert (tmp_path / "list").read_text() == "mine"


def test_many_good_units_take_one_line(project):
    with_database(project, {f"{n}.c": USER for n in range(60)}, "gcc")
    lines = project.run("apply", *FAMILY, *VERIFY).text.splitlines()
    assert "  Checked 60 units: 60 still build" in lines
    assert len(lines) < 25
