"""A rename changes the project's own names, all of them, and nothing else."""

import os

import pytest

from tests.rewrites.retire.test_assuming import lines
from tests.support import FAMILY, execute, needs_posix, succeed, table

OWN = "#define PT_SIZE 2\n"


def renamed(project, files, *options):
    project.write(files).apply(*(options or FAMILY))
    return {path: project.read(path) for path in files}


@pytest.mark.parametrize(
    "files",
    **table(
        magic_number={"a.cc": 'auto tag = "PT_ARCHIVE_2";\n', "read.py": 'T = "PT_ARCHIVE_2"\n'},
        prefix={"a.cc": 'auto stem = "PT_";\n'},
        variable={"a.cc": 'auto a = getenv("PT_HOME");\n', "run.sh": "PT_HOME=/x ./a\n"},
        quoted_magic_number={"a.cc": "#define TAG(x) #x\nauto tag = TAG(PT_ARCHIVE_2);\n"},
        quoted_variable={
            "a.cc": "#define ENV(x) getenv(#x)\nauto a = ENV(PT_SIZE);\n",
            "run.sh": "PT_SIZE=3 ./a\n",
        },
        variable_through_a_string={"a.cc": 'auto a = getenv(std::string("PT_SIZE").c_str());\n'},
        variable_through_a_wrapper={
            "a.cc": "int Read(const char* name) { return !!getenv(name); }\n"
            'int a = Read("PT_SIZE");\n'
        },
        magic_number_in_a_manual_that_quotes_code={
            "a.cc": 'auto tag = "PT_ARCHIVE_2";\n',
            "manual.of": "#define EXAMPLE 1\nFiles start with PT_ARCHIVE_2.\n",
        },
        variable_in_a_manual_that_quotes_code={
            "a.cc": 'auto a = getenv("PT_HOME");\n',
            "manual.of": "#define EXAMPLE 1\nSet PT_HOME first.\n",
        },
        variable_of_python={"a.py": 'os.environ["PT_HOME"]\n', "README.md": "Set PT_HOME.\n"},
        variable_of_cmake={"CMakeLists.txt": "message($ENV{PT_HOME})\n"},
        variable_and_macro={
            "a.cc": 'const char kName[] = "PT_SIZE";\nauto a = std::getenv(kName);\n',
            "ci.yml": "env:\n  PT_SIZE: 4\n",
            "CMakeLists.txt": "set_tests_properties(t PROPERTIES ENVIRONMENT PT_SIZE=4)\n",
            "README.md": "Run `PT_SIZE=4 ./a`.\n",
        },
    ),
)
def test_what_is_only_spelled_alike_stays_unless_all_strings_are_meant(project, files):
    project.write({"own.h": OWN, **files})
    run = project.apply("--strict", *FAMILY)
    assert {path: project.read(path) for path in files} == files
    assert ("PD_SIZE" in project.read("own.h"), "--all-strings" in run.err) == (True, True)
    project.apply("--all-strings", *FAMILY)
    assert not any("PT_" in project.read(path) for path in files)


def test_a_macro_changes_beside_the_variable_of_its_name(project):
    files = {
        "a.cc": 'int n = getenv("PT_N") ? 1 : PT_N;\n',
        "Makefile": "CFLAGS += -DPT_N=$(PT_N)\n",
        "README.md": "Build with -DPT_N=2.\nThe environment's PT_N wins.\n",
    }
    assert renamed(project, files) == {
        "a.cc": 'int n = getenv("PT_N") ? 1 : PD_N;\n',
        "Makefile": "CFLAGS += -DPD_N=$(PT_N)\n",
        "README.md": "Build with -DPD_N=2.\nThe environment's PT_N wins.\n",
    }


def test_a_string_that_speaks_of_a_renamed_name_follows(project):
    files = {"a.cc": OWN + 'static_assert(PT_SIZE, "PT_SIZE is no envelope(");\n'}
    assert "PT_" not in renamed(project, files)["a.cc"]


def test_a_message_of_the_compiler_is_no_data(project):
    text = '#define PT_NEED(c, why) static_assert(c, why)\nPT_NEED(1, "PT_GONE needs this");\n'
    assert "PT_" not in renamed(project, {"a.cc": text})["a.cc"]


def test_a_family_leaves_what_the_toolkit_and_cmake_have(project):
    theirs = {
        "k.cu": "#if defined(__CUDA_ARCH__) && CUDA_VERSION\nint t = CUDA_C_32F;\n#endif\n",
        "CMakeLists.txt": "find_package(CUDA)\nset(CUDA_PROPAGATE_HOST_FLAGS OFF)\n"
        "set_target_properties(k PROPERTIES CUDA_ARCHITECTURES 80)\n",
        "test.sh": "CUDA_VISIBLE_DEVICES=0 ./k\n",
        "old.h": "#ifndef CUDA_VERSION\n#define CUDA_VERSION 0\n#endif\n",
    }
    ours = {
        "own.h": "#define CUDA_TRY(x) x\nenum { CUDA_LANES = 32 };\n#ifdef CUDA_SYNC\n#endif\n",
        "README.md": "Define `CUDA_SYNC` to debug.\n",
    }
    result = renamed(project, theirs | ours, "--rename", "CUDA_*=MY_CUDA_*")
    assert result == theirs | {p: text.replace("CUDA_", "MY_CUDA_") for p, text in ours.items()}


@pytest.mark.parametrize(
    "text",
    **table(
        listed="#ifndef _WIN32 / #define ioctlsocket(a) 0 / #endif / int f = ioctlsocket(1);",
        default="#ifndef O_CLOEXEC / #define O_CLOEXEC 0 / #endif / int f = O_CLOEXEC;",
        beside_a_header=(
            "#ifdef __APPLE__ / #include <os/yield.h> / #else / #define os_yield() 0 / #endif "
            "/ int f = os_yield();"
        ),
    ),
)
def test_a_stand_in_is_refused(project, text):
    name = text.partition("#define ")[2].partition(" ")[0].partition("(")[0]
    rename = ("--rename", f"{name}=MY_OWN")
    assert "only stands in" in project.write({"a.c": lines(text)}).refuses(*rename).err
    project.apply(*rename, "--allow-collision", name)


def test_a_platforms_name_that_every_build_takes_from_the_project_is_renamed(project):
    text = "#ifdef _WIN32 / #define EOF 1 / #else / #define EOF 2 / #endif / int f = EOF;"
    assert "EOF" not in renamed(project, {"a.c": lines(text)}, "--rename", "EOF=END")["a.c"]


def test_a_use_above_the_projects_definition_is_someone_elses(project):
    files = {
        "own.h": "#define LEVEL_HIGH 3\n",
        "a.c": '#include <board.h>\nint a = LEVEL_HIGH;\n#include "own.h"\nint b = LEVEL_HIGH;\n',
    }
    text = renamed(project, files, "--rename", "LEVEL_HIGH=MY_HIGH")["a.c"]
    assert ("a = LEVEL_HIGH" in text, "b = MY_HIGH" in text) == (True, True)


USER = "#ifdef PT_SIZE\nint k;\n#endif\n"


def with_header(project, path, text=USER):
    return project.write({"own.h": OWN, "a.cc": f'#include "{path}"\n', path: text})


def test_a_nul_in_a_comment_hides_nothing(project):
    with_header(project, "u.h", "// \0\n" + USER).apply("--strict", *FAMILY)
    assert project.read("u.h") == "// \0\n" + USER.replace("PT_", "PD_")


def test_an_exemption_that_is_never_closed_is_an_error(project):
    with_header(project, "u.h", "// pdrefactor: off\n" + USER)
    assert "never closed" in project.refuses(*FAMILY).err
    assert "never closed" in project.refuses("--inline", "PT_SIZE").err


def test_an_ignored_header_refuses_only_if_it_is_included_and_no_build_writes_it(project):
    with_header(project, "local/u.h").write({".gitignore": "local/\nconfig.h\n"}).commit()
    assert "git ignores it" in project.refuses(*FAMILY).err
    project.write({"a.cc": '#include "config.h"\n', "config.h": USER, "config.h.in": USER})
    project.apply("--strict", *FAMILY)


def test_excluding_is_how_to_leave_a_header(project):
    with_header(project, "u.h").write({".gitignore": "u.h\n"}).commit()
    project.apply("--strict", *FAMILY, "--exclude", "u.h")


@pytest.mark.parametrize(("text", "status"), [(USER, 1), ("int k;\n", 0)])
def test_a_header_outside_a_sparse_checkout_is_searched(project, text, status):
    with_header(project, "far/u.h", text).commit().git("sparse-checkout", "set", "near")
    assert project.run("apply", *FAMILY).status == status


@pytest.mark.parametrize(("text", "status"), [(USER, 1), ("int k;\n", 0)])
def test_a_header_past_the_size_limit_is_searched(project, text, status):
    with_header(project, "u.h", text + "\n" * (33 << 20))
    assert project.run("apply", *FAMILY).status == status


@needs_posix
def test_a_file_that_appears_during_verification_stops_the_write(project):
    late = project / "late.cc"
    wrapper = f'#!/bin/sh\necho "int late = PT_SIZE;" > "{late}"\nexec "$@"\n'
    settings = '[targets.a]\nsources = ["a.cc"]\n'
    project.write({"a.cc": OWN + "int main() {}\n", "pdrefactor.toml": settings, "../w": wrapper})
    os.chmod(project / "../w", 0o755)
    run = project.run("apply", *FAMILY, "--verify", "--launcher", (project / "../w").resolve())
    assert (run.status, "appeared in late.cc" in run.err) == (1, True), run.text
    assert "PT_SIZE" in project.read("a.cc")


LIBRARY = {
    "include/lib.h": lines(
        "#ifndef PT_LIB_H / #define PT_LIB_H / #define PT_MAJOR 7 "
        "/ #if defined(_WIN32) / #define PT_CALL 1 / #elif defined(__linux__) / #define PT_CALL 2 "
        "/ #else / #define PT_CALL 3 / #endif / #define PT_EACH(n) int n; / PT_EACH(one) "
        "/ #undef PT_EACH / enum { PT_UP, PT_DOWN }; / static const int PT_DEPTH = 4; "
        "/ static inline int PT_Get(int PT_ARG) { return PT_ARG; } / #endif"
    ),
    "src/inner.h": "#define PT_INNER 1\nenum { PT_SECRET };\n",
    "src/a.c": '#include "lib.h"\n#include "inner.h"\n#define PT_OWN PT_INNER\n',
}


@pytest.mark.parametrize("option", ["--keep-alias", "--deprecate"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_each_public_name_gets_one_alias_and_no_other_gets_any(project, need, compiler, option):
    project.write(LIBRARY).apply("--strict", *FAMILY, option)
    text = "".join(map(project.read, LIBRARY))
    aliased = sorted(line.split()[1] for line in text.splitlines() if "#define PT_" in line)
    assert aliased == ["PT_CALL", "PT_DEPTH", "PT_DOWN", "PT_Get", "PT_MAJOR", "PT_UP"]
    user = lines(
        '#include "lib.h" / #define Q(x) #x / #define TEXT(x) Q(x) / int main(void) { return '
        'PT_Get(PT_DOWN + PT_DEPTH) != 5 || !PT_CALL || sizeof(TEXT(PT_MAJOR)) != sizeof("7"); }'
    )
    project.write({"../user.c": user})
    built = succeed([need(compiler), "-Iinclude", "../user.c", "-o", "../user"], project.root)
    assert ("use PD_MAJOR" in built.err) == (option == "--deprecate" and compiler == "clang")
    assert execute(["../user"], project.root).status == 0


@pytest.mark.parametrize("option", ["--keep-alias", "--deprecate"])
@pytest.mark.parametrize(
    "item",
    **table(
        pasted="#define ITEM(x) PT_##x,",
        through_a_joiner="#define JOIN(a, b) a##b / #define ITEM(x) JOIN(PT_, x),",
    ),
)
def test_a_name_that_only_a_paste_declares_gets_an_alias(project, need, item, option):
    header = lines(
        f"#pragma once / #define KINDS(f) f(TCP) f(PIPE) / enum kind {{ / PT_NONE, / {item} / "
        "KINDS(ITEM) / #undef ITEM / PT_LAST / }; / #define LOCAL(x) int PT_##x = 0 / "
        "static inline int zero(void) { LOCAL(INNER); return 0; }"
    )
    project.write({"include/lib.h": header, "a.c": '#include "lib.h"\nint a = PT_TCP;\n'})
    project.apply("--strict", *FAMILY, option)
    after = project.read("include/lib.h")
    aliased = sorted(line.split()[1] for line in after.splitlines() if "#define PT_" in line)
    assert aliased == ["PT_LAST", "PT_NONE", "PT_PIPE", "PT_TCP"]
    project.write({"../user.c": '#include "lib.h"\n_Static_assert(PT_PIPE == PT_TCP + 1, "");\n'})
    succeed([need("gcc"), "-Iinclude", "-fsyntax-only", "../user.c"], project.root)
    project.apply("--strict", *FAMILY, option)
    assert project.read("include/lib.h") == after


@pytest.mark.parametrize(
    "text",
    **table(
        result_in_a_macro="#define API(type) extern type / API(int) PT_open(void);",
        calling_convention="#define API / #define CALL / API int CALL PT_open(void);",
        item_of_a_list="#define ALL(f) f(PT_open) / #define ITEM(x) x, / enum { ALL(ITEM) };",
        item_of_a_file='#define ITEM(x) x, / enum { / #include "items.def" / };',
    ),
)
def test_a_declaration_that_macros_hide_gets_an_alias(project, text):
    files = {"include/lib.h": lines(text)}
    if "items.def" in text:
        files["include/items.def"] = "ITEM(PT_open)\n"
    after = renamed(project, files, "--strict", *FAMILY, "--keep-alias")
    assert "#define PT_open PD_open" in "".join(after.values())


def test_what_cmake_derives_from_a_project_or_a_library_keeps_its_name(project):
    lists = "project(PT VERSION 1.2) / add_library(PT SHARED ${PT_SOURCE_DIR}/a.cc)"
    files = {"CMakeLists.txt": lines(lists), "a.cc": "#ifdef PT_EXPORTS\n#endif\n"}
    template = {"v.h.in": '#define PT_VERSION "@PT_VERSION@"\n'}
    after = renamed(project, files | template)
    assert after == files | {"v.h.in": '#define PD_VERSION "@PT_VERSION@"\n'}


def test_a_type_after_a_macro_with_no_semicolon_is_declared(project):
    header = "#define DECLARE(x) int x(void); / DECLARE(get) / struct PT_Pair { int PT_first; };"
    project.write({"include/lib.h": lines(header)}).apply("--strict", *FAMILY, "--keep-alias")
    assert "#define PT_Pair PD_Pair\n#define PT_first PD_first" in project.read("include/lib.h")


@pytest.mark.parametrize(
    "build",
    **table(
        files={"CMakeLists.txt": "set(H lib/a.h)\ninstall(FILES ${H} DESTINATION include)\n"},
        folder={"CMakeLists.txt": "install(DIRECTORY lib/ TYPE INCLUDE)\n"},
        meson={"meson.build": "install_headers('lib/a.h')\n"},
        automake={"Makefile.am": "pkginclude_HEADERS = lib/a.h\n"},
    ),
)
def test_what_the_build_installs_is_not_unused(project, build):
    project.write({"lib/a.h": '#include "../b.h"\n#define OFFERED 1\n', **build})
    project.write({"b.h": "#define REACHED 1\n", "c.h": "#define IDLE 1\n"})
    listed = project.run("macros", "--unused").out
    assert [name in listed for name in ("OFFERED", "REACHED", "IDLE")] == [False, False, True]


def test_a_linkers_flag_defines_nothing(project):
    project.write({"BUILD": 'cc_library(linkopts = ["-DELAYLOAD:a.dll"], copts = ["-DREAL"])\n'})
    assert [line.split()[0] for line in project.run("macros").out.splitlines()[1:2]] == ["REAL"]


@pytest.mark.parametrize(
    ("rename", "after"),
    [
        ("PT_A=PT_ABC", "#define PT_ABC    1\n#define PT_LONGER 2\n"),
        ("PT_LONGER=L", "#define PT_A      1\n#define L         2\n"),
        ("PT_*=LONG_*", "#define LONG_A      1\n#define LONG_LONGER 2\n"),
    ],
)
def test_a_column_of_values_stays_lined_up(project, rename, after):
    files = {"a.h": "#define PT_A      1\n#define PT_LONGER 2\n"}
    assert renamed(project, files, "--rename", rename) == {"a.h": after}


def test_inlining_a_default_says_that_its_flag_is_lost(project):
    project.write({"a.c": "#ifndef N\n#define N 4\n#endif\nint a[N];\n"})
    assert "-DN no longer has an effect" in project.apply("--inline", "N").err


@pytest.mark.parametrize(
    "wrapper",
    [
        "char* setting (const char* name) { return getenv (name); }",
        "__attribute__((noinline)) char* setting(const char* name) { return getenv(name); }",
        "auto setting = [](const char* name) { return getenv(name); };",
        "char* raw(const char* n) { return getenv(n); }\nchar* setting(Text s) { return raw(s); }",
    ],
)
def test_a_variable_of_the_environment_stays_behind_any_wrapper(project, wrapper):
    source = f'#define LIB_A 1\n{wrapper}\nchar* s = setting("LIB_A");\n'
    project.write({"a.cc": source}).apply("--rename", "LIB_A=NEW_A")
    assert project.read("a.cc") == source.replace("LIB_A 1", "NEW_A 1")


def test_the_export_switch_of_a_library_stays_with_the_library(project):
    project.write({"CMakeLists.txt": "add_library(LIB SHARED a.cc)\n"})
    project.write({"a.cc": "#ifdef LIB_EXPORTS\n#endif\n"})
    project.run("apply", "--rename", "LIB_EXPORTS=LIB_BUILDING")
    assert "LIB_EXPORTS" in project.read("a.cc")


def test_an_array_of_an_enum_declares_no_enumerators(project):
    table = "static const enum kind t[] = { LIB_A, LIB_B };\n"
    project.write({"a.c": f"#include <sdk.h>\n#define LIB_MINE 1\n{table}"})
    project.run("apply", "--rename", "LIB_*=NEW_*")
    assert project.read("a.c").endswith("NEW_MINE 1\n" + table)


def test_an_unrelated_template_makes_no_header_a_build_product(project):
    project.write({".gitignore": "/src/config.h\n", "other/config.h.in": "#cmakedefine OTHER\n"})
    project.write({"src/a.cc": '#include "config.h"\n#ifndef OLD_X\n#define OLD_X 0\n#endif\n'})
    project.commit().write({"src/config.h": "#define OLD_X 1\n"})
    assert "src/config.h" in project.refuses("--rename", "OLD_X=NEW_X").err


def test_a_pattern_may_bring_a_file_back_from_the_root(project):
    project.write({"a.cc": "#define A 1\n"})
    project.apply("--rename", "A=B", "--exclude", "*.cc", "--exclude", "!./a.cc")
    assert project.read("a.cc") == "#define B 1\n"


def test_the_export_switch_of_a_library_with_a_hyphen_stays(project):
    files = {"CMakeLists.txt": "add_library(PT-core SHARED a.cc)\n"}
    files["a.cc"] = f"{OWN}#ifdef PT_core_EXPORTS\n#endif\n"
    assert renamed(project, files)["a.cc"] == files["a.cc"].replace("PT_SIZE", "PD_SIZE")


def test_a_later_rule_knows_the_wrapper_of_getenv_that_an_earlier_one_renamed(project):
    source = "#define OLD_GET(n) getenv(n)\n#define OLD_MODE 1\n"
    source += 'auto name = "OLD_GET";\nauto value = OLD_GET("OLD_MODE");\n'
    rule = '[rules.{0}]\nkind = "rename"\nnames.OLD_{1} = "NEW_{1}"\n'
    rules = rule.format("first", "GET") + rule.format("second", "MODE")
    project.write({"a.cc": source, "../rules.toml": rules}).apply("--rules", "../rules.toml")
    assert 'NEW_GET("OLD_MODE")' in project.read("a.cc")


def test_a_family_leaves_the_switches_of_system_headers(project):
    source = "#define _FILE_OFFSET_BITS 64\n#include <stdio.h>\n#define FILE_MAX 3\n"
    after = renamed(project, {"a.c": source}, "--rename", "FILE_*=MY_FILE_*")
    assert after["a.c"] == source.replace("FILE_MAX", "MY_FILE_MAX")


@pytest.mark.parametrize(
    "files",
    **table(
        secret={".github/a.yml": "env:\n  T: ${{ secrets.PT_TOKEN }}\n"},
        key_of_a_tool={"Doxyfile": "PT_LINES = 30\n"},
        variable_with_a_computed_name={"run.sh": "PT_FILTER=x ./a\n", "a.md": "Set PT_FILTER.\n"},
        cmake_module={"CMakeLists.txt": "include(PT_Macros)\n", "PT_Macros.cmake": "\n"},
    ),
)
def test_a_word_that_only_other_tools_have_stays(project, files):
    assert renamed(project, files | {"own.h": OWN}) == files | {"own.h": "#define PD_SIZE 2\n"}


def test_a_script_that_seeks_the_start_of_a_name_follows(project):
    files = {"v.h": "#define PT_VERSION_MAJOR 1\n", "v.sh": "grep PT_VERSION v.h\n"}
    assert renamed(project, files)["v.sh"] == "grep PD_VERSION v.h\n"


def test_the_variables_of_a_cmake_package_stay(project):
    files = {"aConfig.cmake.in": "@PACKAGE_INIT@\nif(PACKAGE_FIND_VERSION)\nendif()\n"}
    own = {"a.h": "#define PACKAGE_SIZE 1\n"}
    after = renamed(project, files | own, "--rename", "PACKAGE_*=LIB_PACKAGE_*")
    assert after == files | {"a.h": "#define LIB_PACKAGE_SIZE 1\n"}


@pytest.mark.parametrize(
    ("call", "name"),
    [("AC_CONFIG_HEADERS([config.h])", "HAVE_CONFIG_H"), ("AC_C_BIGENDIAN", "WORDS_BIGENDIAN")],
)
def test_what_an_autoconf_macro_defines_by_itself_cannot_be_renamed(project, call, name):
    files = {"configure.ac": f"{call}\n", "CMakeLists.txt": f"add_definitions(-D{name})\n"}
    project.write(files | {"a.c": f"#if {name}\n#endif\n"})
    assert "autoconf derives" in project.refuses("--rename", f"{name}=LIB_{name}").err


def test_a_variable_of_configure_is_renamed_where_it_is_set_too(project):
    script = "AS_VAR_SET([ORDER], 1234)\nAC_DEFINE_UNQUOTED([ORDER], $ORDER, [x])\n"
    files = {"configure.ac": script, "config.h.cmake": "#cmakedefine ORDER @ORDER@\n"}
    after = renamed(project, files, "--rename", "ORDER=LIB_ORDER")
    assert after["configure.ac"] == script.replace("ORDER", "LIB_ORDER")


def test_a_name_that_a_script_builds_follows_its_stem(project):
    files = {"CMakeLists.txt": "option(PT_BUILD_${part} x)\n", "own.h": OWN}
    files["CMakePresets.json"] = '{"PT_BUILD_TESTS": "ON"}\n'
    assert renamed(project, files) == {p: text.replace("PT_", "PD_") for p, text in files.items()}


@pytest.mark.parametrize("prefix", ["_ENABLE_", "CUB_"])
def test_a_macro_that_only_starts_like_a_switch_is_the_projects(project, prefix):
    source = f"#include <cub/cub.cuh>\n#define {prefix}LOG 1\nint a = {prefix}LOG;\n"
    after = renamed(project, {"a.cu": source}, "--rename", f"{prefix}*=LIB_*")
    assert after["a.cu"] == source.replace(prefix, "LIB_")
