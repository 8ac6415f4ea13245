import pytest

from tests.support import COMMAND, execute, needs_posix, on_a_terminal, table

FILES = {
    "CMakeLists.txt": "target_compile_definitions(lib PRIVATE LIB_FAST)\n",
    "lib.h": "#define LIB_MAX 4\n#if LIB_FAST && defined(LIB_NOWHERE)\nint a = LIB_MAX;\n#endif\n",
    "lib.cc": "#ifdef LIB_MAX  // LIB_MAX\nint b = LIB_MAX + LIB_MAX;\n#endif\n"
    'auto s = "LIB_MAX";\n',
}


def listed(project, *arguments):
    run = project.run("macros", *arguments, "--output-format", "json")
    assert run.status == 0
    return {macro["name"]: macro for macro in run.json["macros"]}


def test_each_macro_has_its_definers_and_counts(project):
    assert project.write(FILES).run("macros", "LIB_*").out.splitlines() == [
        "Macro        Expanded  Tested  Files  Defined by",
        "LIB_FAST            0       1      1  CMake, CMakeLists.txt:1",
        "LIB_MAX             3       1      2  directive, lib.h:1",
        "LIB_NOWHERE         0       1      1  nothing in the project",
    ]
    macro = listed(project)["LIB_MAX"]
    assert (macro["expanded"], macro["tested"], macro["files"]) == (3, 1, 2)


def test_an_exact_name_lists_its_places(project):
    assert "lib.cc:1:8: tested" in project.write(FILES).run("macros", "LIB_MAX").out
    places = listed(project, "LIB_MAX")["LIB_MAX"]["places"]
    assert [place["role"] for place in places] == [
        *("tested", "mentioned", "expanded", "expanded", "mentioned", "expanded")
    ]
    assert "Did you mean LIB_MAX?" in project.run("macros", "LIB_MAXX").err


def test_a_private_macro_counts_only_where_it_is_visible(project):
    project.write({"a.cc": "#define N 1\nint a = N;\n", "b.cc": "template <int N> void f();\n"})
    assert listed(project)["N"]["expanded"] == 1
    project.write({"b.cc": '#include "a.cc"\nint b = N;\n'})
    assert listed(project)["N"]["expanded"] == 2


@pytest.mark.parametrize(
    "files",
    **table(
        include_guard={"a.h": "#ifndef A_H\n#define A_H\n#endif\n"},
        pasted={"a.h": "#define PICK(n) ARITY_##n\n#define ARITY_1 1\nint a = PICK(1);\n"},
        joined={
            "a.h": "#define CAT_(a, b) a##b\n#define CAT(a, b) CAT_(a, b)\n#define ARITY_1 1\n"
            "int a = CAT(ARITY_, N);\n"
        },
        read_by_system_headers={"a.c": "#define _GNU_SOURCE\n#define NOMINMAX\n"},
        written_by_a_generator={"a.h": "#define KERNEL 1\n", "gen.py": 'print("KERNEL")\n'},
        read_by_cmake={
            "a.h": "#define MAJOR 1\n",
            "CMakeLists.txt": 'file(STRINGS a.h line REGEX "define MAJOR")\n# IDLE\n',
        },
        read_by_a_script={"a.h": "#define MAJOR 1\n", "release.sh": "grep MAJOR a.h\n"},
        in_an_included_file={"a.cc": '#define X(a) a\n#include "x.def"\n', "x.def": "X(1)\n"},
    ),
)
def test_unused_leaves_out_what_may_be_used(project, files):
    idle = "#ifndef IDLE\n#define IDLE 1  // IDLE\n#endif\n#undef IDLE\n"
    project.write(
        {**files, "idle.h": idle, "Makefile": "ifdef IDLE_FLAG\nCFLAGS = -DIDLE_FLAG\nendif\n"}
    )
    assert list(listed(project, "--unused")) == ["IDLE", "IDLE_FLAG"]


def test_a_terminal_shows_progress_and_a_pipe_does_not(project):
    assert "Counting uses" in on_a_terminal(project.write(FILES), "macros")
    assert project.run("macros").err == ""


def test_a_long_option_is_no_definition(project):
    project.write({"ci.yml": "run: |\n  Copy-Item a -Destination b\n  cc -Dlinux a.c\n"})
    assert list(listed(project, "--unused")) == ["linux"]


def test_a_misspelt_name_comes_with_the_rename_that_mends_it(project):
    source = (
        "#define LIB_ENABLE_CACHE\n#define HAVE_STRING_H\n#define LIB_SSE2\nint strings;\n"
        "#ifdef _WIN23\n#endif\n"
        "#if _MSV_VER || LIB_ENABEL_CACHE || HAVE_STRINGS_H || LIB_SSE3 || __HAIKU__\n#endif\n"
    )
    listed = project.write({"a.cc": source}).run("macros", "--misspelt").out
    commands = [line.split()[1:] for line in listed.splitlines() if "--rename" in line]
    assert [command[2] for command in commands] == [
        "LIB_ENABEL_CACHE=LIB_ENABLE_CACHE",
        "_MSV_VER=_MSC_VER",
        "_WIN23=_WIN32",
    ]
    assert [project.run(*command).status for command in commands] == [0, 0, 0]
    assert project.run("macros", "--misspelt").out == ""


def test_include_guards_are_listed_only_when_asked_for(project):
    project.write({"a.h": "#ifndef LIB_H\n#define LIB_H\n#define LIB_A 2\n#endif\n"})
    asked = (["LIB_*"], ["LIB_*", "--guards"], ["LIB_H"])
    assert ["LIB_H" in project.run("macros", *own).out for own in asked] == [False, True, True]


@needs_posix
def test_it_ends_quietly_when_its_reader_has_left(project):
    project.write({"a.h": "".join(f"#define LIB_{n} 1\n" for n in range(5000))})
    run = execute(
        ["bash", "-o", "pipefail", "-c", '"$@" macros | head -1', "-", *COMMAND], project.root
    )
    assert (run.status, run.err, run.out[:5]) == (0, "", "Macro")


@pytest.mark.parametrize(
    "files",
    [
        {"a.cc": "#define CAT(a, b) a##b\n#define V1 5\nint x = CAT(V, 1);\n"},
        {
            "a.h": "#define V1 3\n",
            "b.h": "",
            "CMakeLists.txt": "install(FILES a.h DESTINATION ${CMAKE_INSTALL_PREFIX}/foo)\n"
            "install(FILES b.h DESTINATION include)\n",
        },
    ],
    ids=["pasted_from_one_letter", "installed_under_the_prefix"],
)
def test_a_macro_that_may_be_used_is_not_called_unused(project, files):
    assert "V1" not in project.write(files).run("macros", "--unused").out


@pytest.mark.parametrize(
    ("path", "text", "invented"),
    [
        ("setup.py", 'E(define_macros=[("LIB_D", 1)] if p in ("linux", "aix") else [])', "linux"),
        (
            "a.xcodeproj/project.pbxproj",
            'GCC_PREPROCESSOR_DEFINITIONS = (\n"C=\\"inner;b\\"",\nLIB_D,\n);',
            "inner",
        ),
    ],
)
def test_a_build_file_defines_its_list_and_no_more(project, path, text, invented):
    listed = project.write({path: text + "\n"}).run("macros").out
    assert "LIB_D" in listed and invented not in listed


def test_a_name_between_digit_separators_is_tested(project):
    project.write({"a.cc": "#if 1'000 < LIMIT + 1'000 && L'Z' > 'Y'\n#endif\n"})
    listed = project.run("macros").out.split()
    assert "LIMIT" in listed and not {"L", "Y", "Z"} & set(listed)


def test_a_closing_tag_is_no_flag(project):
    project.write({"a.vcxproj": "<DebugInformationFormat>None</DebugInformationFormat>\n"})
    assert "ebugInformationFormat" not in project.run("macros").out


def test_a_switch_of_outside_headers_is_not_unused(project):
    files = {"CMakeLists.txt": "add_definitions(-D_GNU_SOURCE -DIDLE)\n"}
    files["a.c"] = "#define SDK_STATIC\n#include <sdk/api.h>\n"
    listed = project.write(files).run("macros", "--unused").out
    assert "IDLE" in listed and "_GNU_SOURCE" not in listed and "SDK_STATIC" not in listed
