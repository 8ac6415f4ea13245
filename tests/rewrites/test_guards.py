"""Include guards change their style, and no unit's tokens."""

import pytest

from tests.rewrites.retire.test_assuming import lines
from tests.support import succeed, table

BY_PATH, ONCE = ("--guards", "{PATH}_"), ("--guards", "#pragma once")


def guarded(name, code="int a;"):
    return f"#ifndef {name}\n#define {name}\n{code}\n#endif  // {name}\n"


@pytest.mark.parametrize(
    ("style", "before", "after"),
    **table(
        by_path=("{PATH}_", guarded("OLD_H"), guarded("X_A_B_H_")),
        by_name=("LIB_{NAME}", guarded("OLD_H"), guarded("LIB_A_B_H")),
        block_comment=(
            "{NAME}",
            "#if !defined(G)\n#define G 1\nint a;\n#endif /* !G */",
            "#if !defined(A_B_H)\n#define A_B_H 1\nint a;\n#endif /* !A_B_H */",
        ),
        stale_comment=("{NAME}", guarded("G").replace("// G", "// OTHER_H"), guarded("A_B_H")),
        includes_above=(
            "{NAME}",
            "#include <a>\n" + guarded("G"),
            "#include <a>\n" + guarded("A_B_H"),
        ),
        both=("{NAME}", "#pragma once\n" + guarded("G"), guarded("A_B_H")),
        to_pragma=(
            "#pragma once",
            "// c\n" + guarded("G", "int a;\n"),
            "// c\n#pragma once\nint a;\n",
        ),
        both_to_pragma=(
            "#pragma once",
            guarded("G", "#pragma once\nint a;"),
            "#pragma once\nint a;\n",
        ),
        from_pragma=("{NAME}", "#pragma once\nint a;\n", guarded("A_B_H", "int a;\n")),
        from_a_late_pragma=("{NAME}", "int a;\n#pragma once\n", guarded("A_B_H", "int a;\n")),
        as_windows_saves_it=(
            "{NAME}",
            "\ufeff#pragma once\r\nint a;",
            "\ufeff#ifndef A_B_H\r\n#define A_B_H\r\nint a;\r\n\r\n#endif  // A_B_H",
        ),
    ),
)
def test_a_header_gets_the_style(project, style, before, after):
    project.write({"include/x/a-b.h": before})
    for _ in range(2):
        assert project.run("apply", "--strict", "--guards", style).status == 0
        assert project.read("include/x/a-b.h") == after


@pytest.mark.parametrize("style", [BY_PATH, ONCE])
@pytest.mark.parametrize(
    "text",
    **table(
        no_guard="ITEM(a)",
        default="#ifndef N / #define N 1 / #endif",
        default_and_code="#ifndef N / #define N 1 / #endif / int a[N];",
        with_else="#ifndef G / #define G / int a; / #else / int b; / #endif",
        second_part="#ifndef G / #define G / int f(); / #endif / #ifdef IMPL / int f() {} / #endif",
        expanded="#ifndef API / #define API / API int f(); / #endif",
        exempt="#ifndef G  // pdrefactor: ignore / #define G / int a; / #endif",
        for_one_compiler="#ifdef _MSC_VER / #pragma once / #endif / int a;",
    ),
)
def test_what_is_no_guard_stays(project, style, text):
    project.write({"a.h": lines(text)}).leaves_alone(*style)


@pytest.mark.parametrize("style", [BY_PATH, ONCE])
def test_a_guard_that_is_tested_still_holds_and_tokens_prove_it(project, style):
    main = '#include "a.h"\n#include "a.h"\n#ifdef OLD_H\nint main() {}\n#endif\n'
    settings = '[targets.m]\nsources = ["m.cc"]\n'
    project.write({"a.h": guarded("OLD_H"), "m.cc": main, "pdrefactor.toml": settings})
    assert "Same tokens" in project.run("apply", *style, "--prove").text
    succeed(["g++", "m.cc", "-o", "../m"], project.root)
    assert "#ifndef OLD_H" not in project.read("a.h")


def test_a_header_that_is_read_again_on_purpose_gets_no_pragma(project):
    again = '#include "a.h"\n#undef G\n#include "a.h"\n'
    project.write({"a.h": guarded("G"), "m.cc": again})
    assert "read it again" in project.leaves_alone(*ONCE).err


@pytest.mark.parametrize(
    ("style", "files", "cause"),
    **table(
        would_share=("{NAME}", {"x/a.h": guarded("X"), "y/a.h": guarded("Y")}, "would share"),
        would_share_with_one_that_stays=(
            "{NAME}",
            {"x/a.h": guarded("A_H"), "y/a.h": "#pragma once\n"},
            "would share",
        ),
        shared_on_purpose=(
            "#pragma once",
            {"a.h": guarded("G"), "b.h": guarded("G"), "m.c": '#include "a.h"\n#include "b.h"\n'},
            "relies on it",
        ),
        in_use=("{NAME}", {"a.h": guarded("G"), "m.c": "enum { A_H };\n"}, "in use already"),
        no_identifier=("{NAME}", {"3d.h": guarded("G")}, "no identifier"),
    ),
)
def test_it_is_refused(project, style, files, cause):
    assert cause in project.write(files).refuses("--guards", style).err


def test_a_style_without_a_part_of_the_path_is_bad_usage(project):
    assert "no style" in project.leaves_alone("--guards", "LIB_H", status=2).err


def test_a_saved_style_holds_a_new_header_to_it_in_the_projects_own_way(project):
    project.write({"a.h": "#ifndef G\n#define G\nint a;\n#endif /* G */\n"}).apply(
        *BY_PATH, "--save"
    )
    assert project.write({"b.h": "#pragma once\n"}).run("check", "b.h").status == 1
    project.apply("b.h")
    assert project.read("b.h") == "#ifndef B_H_\n#define B_H_\n\n#endif /* B_H_ */\n"


def test_headers_for_different_platforms_may_have_shared_a_guard(project):
    choice = lines('#ifdef _WIN32 / #include "win.h" / #else / #include "unix.h" / #endif')
    project.write({"win.h": guarded("G"), "unix.h": guarded("G"), "m.c": choice}).apply(*BY_PATH)
    assert project.read("win.h") == guarded("WIN_H_")


@pytest.mark.parametrize(
    "files",
    **table(
        only_a_switch={"a.h": "#ifndef USE_GPU\n#define USE_GPU\n#endif\n"},
        switch_of_the_system={
            "a.h": "#ifndef NOMINMAX\n#define NOMINMAX\n#include <windows.h>\n#endif\n"
        },
        copied_by_the_build={
            "a.h": "#ifndef A_H\n#define A_H\nstruct A {};\n#endif\n",
            "CMakeLists.txt": "configure_file(a.h include/p/a.h COPYONLY)\n",
        },
    ),
)
def test_pragma_once_does_not_replace_what_is_more_than_a_guard(project, files):
    project.write(files).leaves_alone("--guards", "#pragma once")


def test_a_header_does_not_get_the_guard_of_the_systems_namesake(project):
    project.write({"include/string.h": "#pragma once\nint own;\n"})
    assert "in use already" in project.refuses("--guards", "_{NAME}").err


def test_a_comment_that_ends_on_the_line_of_endif_stays_whole(project):
    project.write({"a.h": "#ifndef A_H\n#define A_H\nint a;\n/* end\n of it */ #endif\n"})
    project.apply("--guards", "#pragma once")
    assert project.read("a.h") == "#pragma once\nint a;\n/* end\n of it */\n"


def test_a_longer_name_in_a_comment_is_no_style(project):
    guarded = "#ifndef a_H\n#define a_H\nint a;\n#endif // a_H_INCLUDED\n"
    project.write({"a.h": guarded, "c.h": "#pragma once\nint c;\n"}).apply("--guards", "{PATH}_")
    assert project.read("c.h").endswith(" C_H_\n")


@pytest.mark.parametrize(
    "copy",
    [
        "file(COPY inc/ DESTINATION out)",
        "configure_file(${PROJECT_SOURCE_DIR}/inc/a.h a.h COPYONLY)",
    ],
)
def test_a_header_that_cmake_copies_in_any_way_keeps_its_guard(project, copy):
    header = "#ifndef A_H\n#define A_H\nint a;\n#endif\n"
    project.write({"CMakeLists.txt": copy + "\n", "inc/a.h": header})
    assert "inc/a.h" in project.leaves_alone("--guards", "#pragma once").err


def test_a_wrapper_does_not_get_the_guard_of_the_header_that_it_wraps(project):
    project.write({"src/zlib.h": guarded("APP_WRAPPER_H", "#include <zlib.h>\nint a;")})
    assert "in use already" in project.refuses("--guards", "{PATH}").err
    project.apply("--guards", "APP_{PATH}")


@pytest.mark.parametrize(
    ("path", "text"),
    **table(
        shared_with_the_system=("compat/getopt.h", guarded("_GETOPT_H")),
        below_a_default=("a.h", "#ifndef V\n#define V 2\n#endif\n" + guarded("OLD_A_H")),
        above_more_code=("a.h", guarded("OLD_A_H") + "#ifdef A_IMPLEMENTATION\nint b;\n#endif\n"),
    ),
)
def test_a_guard_that_is_left_is_named(project, path, text):
    assert "left this header's guard" in project.write({path: text}).leaves_alone(*BY_PATH).err


def test_a_guard_that_only_looks_like_the_systems_changes(project):
    wrapper = guarded("CONFIG_H", "#include <lib/config.h>\nint b;")
    files = {"cuda_utils.h": guarded("_CUDA_UTILS_H_"), "detail/config.h": wrapper}
    project.write(files | {"lib/config.h": "int c;\n"}).apply("--strict", *ONCE)
    assert all(project.read(path).startswith("#pragma once") for path in files)
