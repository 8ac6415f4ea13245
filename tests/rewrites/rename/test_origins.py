"""Who defines a name, and where it is visible."""

import pytest

from refactor.model.system_macros import platforms_defining
from tests.model.system_names import lists
from tests.support import FAMILY, Project, table

BUILD_FILES = table(
    generator_expression=(
        "CMakeLists.txt",
        "target_compile_definitions(t PRIVATE $<$<CONFIG:Debug>:{}=2>)",
    ),
    choice=("a.cmake", 'add_compile_definitions("$<IF:$<BOOL:${{X}}>,OTHER,{}>")'),
    after_a_comment=("a.cmake", "target_compile_definitions(t PRIVATE\n # 1) first\n {})"),
    cmake_list=("a.cmake", "list(APPEND defs A {})\nadd_compile_definitions(${{defs}})"),
    cmake_property=("a.cmake", 'set_target_properties(t PROPERTIES COMPILE_DEFINITIONS "A=1;{}")'),
    make=("Makefile", "CFLAGS += -D {}=1"),
    autoconf=("configure.ac", "AC_DEFINE([{}], [1], [Text.])"),
    meson=("meson.build", "conf.set10('{}', true)"),
    bazel=("BUILD.bazel", 'cc_library(defines = ["A"] + select({{"//c:x": ["{}=1"], ":y": []}}))'),
    gn=("BUILD.gn", 'defines += [ "A", "{}" ]'),
    qmake=("a.pro", "win32:DEFINES += A \\\n  {}"),
    msbuild=(
        "a.vcxproj",
        "<PreprocessorDefinitions>A;{};%(PreprocessorDefinitions)</PreprocessorDefinitions>",
    ),
    xcode=(
        "a.xcodeproj/project.pbxproj",
        'GCC_PREPROCESSOR_DEFINITIONS = (\n "A=1",\n "{}=1",\n);',
    ),
    xcconfig=("a.xcconfig", "GCC_PREPROCESSOR_DEFINITIONS = $(inherited) {}=1"),
    setup=(
        "setup.py",
        'macros = [("A", None)]\nmacros.append(("{}", "1"))\nExtension(define_macros=macros)',
    ),
)
OLD = {"a.h": "#define OLD_A 1\n"}
RENAME = ("--rename", "OLD_A=NEW_A")


@pytest.mark.parametrize(("path", "text"), **BUILD_FILES)
def test_a_build_file_defines_a_name(project, path, text):
    assert "collision" in project.write({**OLD, path: text.format("NEW_A")}).refuses(*RENAME).err
    project.write({"a.h": "#ifdef OLD_A\n#endif\n", path: text.format("OLD_A")})
    project.apply("--strict", *RENAME)
    assert project.read(path) == text.format("NEW_A")


@pytest.mark.parametrize(
    ("path", "text"),
    **table(
        condition=("a.cmake", "add_compile_definitions($<$<BOOL:${NEW_A}>:OTHER>)"),
        value=("a.cmake", "target_compile_definitions(NEW_A PRIVATE OTHER=NEW_A)"),
        comment=("a.cmake", "add_compile_definitions(OTHER # NEW_A\n)"),
        option=("ci.sh", "cmake .. -DNEW_A=3"),
        select_key=("BUILD", 'cc_library(defines = select({"NEW_A": []}))'),
    ),
)
def test_these_define_nothing(project, path, text):
    project.write({**OLD, path: text}).apply(*RENAME)


@pytest.mark.parametrize(
    ("files", "rename", "warning"),
    **table(
        empty_slot=({"c.h.in": "#cmakedefine PT_X\n"}, "PT_X=Z_X", "no build file spells it"),
        nothing=({}, "PT_X=Z_X", "does not define, under either name"),
        dead_branch=({"b.h": "#define PD_X 1\n"}, "PT_X=PD_X", "a branch that was dead turns on"),
        c_library=({"b.h": "#define PT_X 1\n"}, "PT_X=BUFSIZ", "the C library already defines"),
        posix=({"b.h": "#define PT_X 1\n"}, "PT_X=PATH_MAX", "POSIX already defines"),
        windows=({"b.h": "#define PT_X 1\n"}, "PT_X=ERROR", "Windows already defines"),
        cuda=({"b.h": "#define PT_X 1\n"}, "PT_X=CUDA_VERSION", "CUDA already defines"),
        variable=(
            {"b.h": "#define PT_X 1\n", "a.cmake": "set(Z_X 2)"},
            "PT_X=Z_X",
            "already a variable",
        ),
    ),
)
def test_a_definition_that_does_not_follow_is_named(project, files, rename, warning):
    old, new = rename.split("=")
    project.write({**files, "a.c": f"#ifdef {old}\n#endif\n"})
    assert warning in project.apply("--rename", rename).err
    assert new in project.read("a.c")


@pytest.mark.parametrize(
    ("files", "rename", "cause"),
    **table(
        autoconf=(
            {"configure.ac": "AC_CHECK_FUNCS([a strdup])"},
            "HAVE_STRDUP=Z_X",
            "autoconf derives",
        ),
        autoheader=(
            {"configure.ac": "AC_CHECK_HEADERS(sys/x.h)", "c.h.in": "#undef HAVE_SYS_X_H\n"},
            "HAVE_SYS_X_H=Z_X",
            "autoconf derives",
        ),
        cmake=({"a.cmake": "add_definitions(-DWITH_${f})"}, "WITH_SSL=Z_X", "CMake derives"),
        export=({"a.cmake": "generate_export_header(qx)"}, "QX_EXPORT=Z_X", "CMake derives"),
        export_by_a_variable=(
            {"a.cmake": "project(qx)\ngenerate_export_header(${PROJECT_NAME})"},
            "QX_EXPORT=Z_EXPORT",
            "CMake derives",
        ),
        item_of_a_loop=(
            {"a.cmake": "foreach(f SSL)\nadd_definitions(-DWITH_${f})\nendforeach()"},
            "WITH_SSL=WITH_TLS",
            "CMake derives",
        ),
        meson=({"meson.build": "c.set('HAVE_' + f, 1)"}, "HAVE_X=Z_X", "Meson derives"),
    ),
)
def test_a_derived_name_is_not_renamed(project, files, rename, cause):
    project.write({**files, "a.c": f"#ifdef {rename.partition('=')[0]}\n#endif\n"})
    assert cause in project.refuses("--rename", rename).err


def test_an_alias_forwards_a_derived_name(project):
    project.write({"configure.ac": "AC_CHECK_FUNCS([dup])", "a.c": "#ifdef HAVE_DUP\n#endif\n"})
    project.apply("--rename", "HAVE_DUP=Z_DUP", "--keep-alias")
    assert "#define Z_DUP HAVE_DUP" in project.read("a.c")


@pytest.mark.parametrize("base", ["pt", "lib BASE_NAME ${PROJECT_NAME}"])
def test_a_family_leaves_the_macros_of_cmakes_export_header(project, base):
    lists = f"project(pt)\ngenerate_export_header({base})\nadd_definitions(-DPT_STATIC_DEFINE)\n"
    header = '#include "pt_export.h"\n#define @N 1\nPT_EXPORT int f(int = @N);\n'
    project.write({"CMakeLists.txt": lists, "a.h": header.replace("@", "PT_")}).apply(*FAMILY)
    assert project.read("a.h") == header.replace("@", "PD_")
    assert project.read("CMakeLists.txt") == lists


def test_an_alias_forwards_a_derived_name_that_is_only_expanded(project):
    project.write({"a.cmake": "generate_export_header(qx)", "a.h": "QX_EXPORT int f();\n"})
    project.apply("--rename", "QX_EXPORT=Z_API", "--keep-alias")
    assert "#define Z_API QX_EXPORT" in project.read("a.h")


def test_a_derived_name_follows_its_stem(project):
    project.write({"a.cmake": "add_definitions(-DPT_${f})", "a.c": "#ifdef PT_SSL\n#endif\n"})
    project.apply("--strict", *FAMILY)


def test_the_lists_of_system_macros_are_what_the_compilers_report(need):
    for _, names in lists(need("mingw"), need("nvcc")):
        assert len(platforms_defining(names)) > 0.9 * len(names) > 100


PLUGIN = "#include <sdk/api.h>\n#define SDK_OWN 1\n#if SDK_FAST\nint a = SDK_SIZE;\n#endif\n"


@pytest.mark.parametrize("way", ["flag", "setting", "inside"])
def test_a_plugin_follows_its_sdk(project, tmp_path, way):
    sdk = Project(project / "sdk" if way == "inside" else tmp_path / "sdk")
    sdk.write({"api.h": (header := "#define KIT_FAST 1\n#define KIT_SIZE 2  // was SDK_SIZE\n")})
    settings = 'include = ["../sdk"]' * (way == "setting")
    options = ("--strict", *(["-I", sdk.root] * (way != "setting")))
    project.write({"plugin.cc": PLUGIN, "pdrefactor.toml": settings})
    project.refuses(*options, "--rename", "SDK_*=KTI_*")
    project.refuses(*options, "--rename", "SDK_SIZE=KIT_SZIE")
    assert (
        "an outside header already" in project.refuses(*options, "--rename", "SDK_OWN=KIT_FAST").err
    )
    project.apply(*options, "--rename", "SDK_*=KIT_*")
    assert (project.read("plugin.cc"), sdk.read("api.h")) == (PLUGIN.replace("SDK", "KIT"), header)


NAMESAKES = {
    "pdrefactor.toml": "",
    "own.c": "#define ALIGN(x) (x + 7)\nint a = ALIGN(1);\n",
    "lib/align.h": "#define ALIGN(x, n) (x + n)\n",
    "lib/user.c": '#include "align.h"\nint b = ALIGN(1, 2);\n',
}


@pytest.mark.parametrize("path", ["own.c", "lib"])
def test_path_chooses_one_of_two_unrelated_macros(project, path):
    rename = ("--strict", "--rename", "ALIGN=UP")
    assert "unrelated macros" in project.write(NAMESAKES).refuses(*rename).err
    project.apply(path, *rename)
    changed = [name for name in NAMESAKES if project.read(name) != NAMESAKES[name]]
    assert changed == [name for name in NAMESAKES if name.startswith(path)]


@pytest.mark.parametrize(
    ("files", "collides"),
    **table(
        unseen_header=({"b.h": "#define NEW_A 2\n"}, False),
        another_source=({"b.c": "#define NEW_A 2\nint b = NEW_A;\n"}, False),
        seen_header=({"seen.h": '#include "b.h"\n', "b.h": "#define NEW_A 2\n"}, True),
        included_source=({"b.c": '#define NEW_A 2\n#include "a.c"\n'}, True),
        flag=({"Makefile": "X = -DNEW_A\n"}, True),
    ),
)
def test_a_private_macro_collides_only_with_what_its_file_sees(project, files, collides):
    project.write({**files, "a.c": '#include "seen.h"\n#define OLD_A 1\n'})
    assert project.run("apply", "--strict", *RENAME).status == collides


@pytest.mark.parametrize(
    ("check", "name"),
    [
        ("AC_CHECK_DECLS([pow(double, double), abs(int)])", "HAVE_DECL_ABS"),
        ("AC_CHECK_FUNCS(m4_normalize([foo bar]))", "HAVE_BAR"),
    ],
)
def test_autoconf_derives_a_name_from_any_list(project, check, name):
    project.write({"configure.ac": check + "\n", "a.c": f"#if {name}\n#endif\n"})
    assert f"derives {name}" in project.refuses("--rename", f"{name}=LIB_X").err


def test_an_export_header_may_have_a_prefix(project):
    project.write({"CMakeLists.txt": "generate_export_header(foo PREFIX_NAME MY_)\n"})
    project.write({"a.h": "MY_FOO_EXPORT int f();\n"})
    assert "derives MY_FOO_EXPORT" in project.refuses("--rename", "MY_FOO_EXPORT=LIB_API").err


@pytest.mark.parametrize(
    ("stem", "call"),
    [("GL", "CAT( GL, _MAX )"), ("GL", "CAT(\n\tGL, _MAX)"), ("LIB", "CAT(LIB , _MAX)")],
)
def test_a_paste_is_found_whatever_its_spacing(project, stem, call):
    project.write({"a.cc": f"#define CAT(a, b) a##b\n#define {stem}_MAX 3\nint x = {call};\n"})
    project.refuses("--rename", f"{stem}_MAX=NEW_MAX")


def test_an_export_macro_follows_its_renamed_prefix(project):
    project.write({"CMakeLists.txt": "generate_export_header(foo BASE_NAME FOO PREFIX_NAME MY_)\n"})
    project.write({"a.h": "MY_FOO_EXPORT int f();\n"}).run("apply", "--rename", "MY_*=OUR_*")
    assert project.read("a.h") == "OUR_FOO_EXPORT int f();\n"
    assert "PREFIX_NAME OUR_" in project.read("CMakeLists.txt")
