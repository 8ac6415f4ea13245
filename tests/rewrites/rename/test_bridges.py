"""Bridges and plain words stay."""

import pytest

from tests.support import table

FAMILY = ("--rename", "QX_*=ZED_*")
BRIDGES = table(
    forwarding=("a.h", "#if defined(QX_GL) && !defined(ZED_GL)\n#define ZED_GL QX_GL\n#endif\n"),
    nested=(
        "a.h",
        "#ifndef ZED_GL\n# ifdef QX_GL\n#  define ZED_GL QX_GL\n# else\n#  define ZED_GL 0\n"
        "# endif  // QX_GL\n#endif\n",
    ),
    flag=("a.h", "#ifdef QX_GL\n#undef QX_GL\n#define ZED_GL 1\n#endif\n"),
    backwards=("a.h", "#ifdef ZED_GL\n#define QX_GL 1\n#endif\n"),
    either=("a.h", "#if defined(QX_GL) || defined(ZED_GL)\nint a;\n#endif\n"),
    guard=("a.h", '#ifdef QX_GL\n#error "QX_GL was renamed to ZED_GL"\n#endif\n'),
    vague_guard=("a.h", "#if defined(QX_GL)\n#warning QX_GL is no longer read\n#endif\n"),
    warning_alias=("a.h", '#define QX_GL _Pragma("GCC warning \\"old\\"") ZED_GL\n'),
    wrapped_alias=("a.h", '#define QX_GL(x) DEPRECATED("old") ZED_GL((x))\n'),
    poisoned_alias=("a.h", '#define QX_GL static_assert(false, "use ZED_GL")\n'),
    poison=("a.h", "#pragma GCC poison QX_GL\n"),
    table_in_docs=("a.md", "| Old | New |\n| --- | --- |\n| `QX_GL` | `ZED_GL` |\n"),
    list_table=("a.rst", "   * - ``QX_GL``\n     - ``ZED_GL``\n"),
    wrapped_prose=("a.md", "The macro QX_GL has been renamed\nto ZED_GL in this release.\n"),
    table_in_code=("a.py", 'NAMES = {"QX_GL": "ZED_GL"}\n'),
    cmake=(
        "a.cmake",
        'option(QX_GL "Old" OFF)\nif(QX_GL)\n  message(WARNING "QX_GL is old")\n'
        "  set(ZED_GL ON)\nendif()\n",
    ),
    cmake_default=("a.cmake", 'option(QX_GL "Old" OFF)\noption(ZED_GL "New" ${QX_GL})\n'),
    make=("Makefile", "ifdef QX_GL\nZED_GL := $(QX_GL)\nendif\n"),
)


@pytest.mark.parametrize("defined_as", ["QX_GL", "ZED_GL"])
@pytest.mark.parametrize(("path", "text"), **BRIDGES)
def test_a_bridge_is_left_alone_and_is_no_collision(project, path, text, defined_as):
    others = {"b.h": f"#define {defined_as} 1\nint b = QX_GL;\n", "c.h": "int c = ZED_GL;\n"}
    project.write({path: text, **others}).apply(*FAMILY)
    assert (project.read(path), "QX" in project.read("b.h")) == (text, False)
    project.leaves_alone(path, "--strict", *FAMILY)


@pytest.mark.parametrize(
    ("path", "text"),
    **table(
        real_error=("a.h", '#ifdef QX_GL\n#error "QX_GL does not work on this system"\n#endif\n'),
        code=("a.h", "int a = QX_GL + ZED_GL;\n"),
        option_sets_flag=("a.cmake", "if(QX_GL)\n  add_definitions(-DZED_GL=${QX_GL})\nendif()\n"),
        example=("a.md", "f(QX_GL);\ng(ZED_GL);\n"),
    ),
)
def test_what_only_looks_like_a_bridge_changes(project, path, text):
    project.write({path: text, "b.h": "#define ZED_GL 1\n"}).apply(*FAMILY)
    assert project.read(path) == text.replace("QX", "ZED")


def test_two_values_are_a_collision_even_under_a_test(project):
    project.write({"a.h": "#define QX_GL 5\n#ifdef QX_GL\n#define ZED_GL 1\n#endif\n"}).refuses(
        *FAMILY
    )


WORDS = {
    "a.h": '#ifndef {0}\n#define {0} "OS/400"  // the OS\n#endif  // {0}\nauto v = "(" {0} ")";\n',
    "c.h.in": '#cmakedefine {0} "@{0}@"\n',
    "CMakeLists.txt": "set({0} x)\nif(NOT {0})\nOS(a)\n"
    'message("the OS is ${{{0}}}")  # OS\nendif()\n',
    "Makefile": "ifeq ($(OS),Windows_NT)\nCFLAGS = -D{0}=1 -U{0}\nendif\n",
    "check.pl": "print 'which OS' if /^#define\\s+{0}\\s/;\n",
    "run.bat": 'if "%OS%" == "Windows_NT" exit\n',
    "LICENSE": "FOR ANY OS\n",
    "list.def": "ENTRY({0})\n",
    "b.c": '#include "list.def"\n',
}


def test_a_plain_word_changes_only_where_it_is_the_macro(project):
    project.write({path: text.format("OS") for path, text in WORDS.items()})
    assert "note: left OS as a plain word" in project.apply("--strict", "--rename", "OS=LIB_OS").err
    for path, text in WORDS.items():
        assert project.read(path) == text.format("LIB_OS")


def test_a_cmake_command_or_variable_that_no_template_reads_stays(project):
    build = "IF(UNIX)\nset(IF 1)\nadd_definitions(-D{}=${{IF}})\nENDIF()\n"
    project.write({"CMakeLists.txt": build.format("IF")}).apply("--rename", "IF=ZED_IF")
    assert project.read("CMakeLists.txt") == build.format("ZED_IF")


def test_a_word_in_what_a_generator_writes_is_named(project):
    project.write({"a.h": "#define CHECK(x)\n", "gen.py": 'print("  CHECK(a);")\n'})
    assert "looks like code" in project.refuses("--strict", "--rename", "CHECK=LIB_CHECK").err


@pytest.mark.parametrize(
    ("old", "body"), [("WARN", "LIB_WARN_IMPL"), ("DEPRECATED", "LIB_DEPRECATED_MSG")]
)
def test_a_macro_that_only_starts_with_the_new_name_makes_no_alias(project, old, body):
    source = "#define {1}(x) g(x)\n#define {0}(x) {1}(x)\nint r = {0}(1);\n"
    project.write({"a.cc": source.format(old, body)}).apply("--rename", f"{old}=LIB_{old}")
    assert project.read("a.cc") == source.format(f"LIB_{old}", body)
