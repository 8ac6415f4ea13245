"""A build file loses a definition and nothing else, or keeps it with a warning."""

import pytest

from tests.support import succeed, table

NEVER = ("--never-defined", "X")
CMAKE, MESON = "CMakeLists.txt", "meson.build"


@pytest.mark.parametrize(
    ("path", "before", "after"),
    **table(
        qmake_else=(
            "a.pro",
            "win32:DEFINES += X\nelse:DEFINES += B\n",
            "win32:DEFINES +=\nelse:DEFINES += B\n",
        ),
        after_a_bracket_comment=(
            CMAKE,
            "add_compile_definitions(#[[ c ]] X K)\n",
            "add_compile_definitions(#[[ c ]] K)\n",
        ),
        meson_list=(MESON, "a = ['-DX=1','-O2','-Wall']\n", "a = ['-O2','-Wall']\n"),
        meson_last=(MESON, "a = ['-O2', '-DX=a b']\n", "a = ['-O2']\n"),
        meson_lines=(MESON, "a = [\n  '-DX',  # old\n  '-O2',\n]\n", "a = [\n  '-O2',\n]\n"),
        meson_arguments=(
            MESON,
            "add_project_arguments('-DX', '-g', language: 'c')\n",
            "add_project_arguments('-g', language: 'c')\n",
        ),
        meson_entry=(MESON, "c = 1\nconf.set('X', f(1, ')'))\n", "c = 1\n"),
        cmake_spaces=(
            CMAKE,
            'add_compile_definitions(A "X=unsigned long")\n',
            "add_compile_definitions(A)\n",
        ),
        cmake_expressions=(
            CMAKE,
            'add_compile_definitions("$<$<CONFIG:Debug>:KEEP>;$<$<BOOL:1>:X>")\n',
            'add_compile_definitions("$<$<CONFIG:Debug>:KEEP>")\n',
        ),
        cmake_inside_an_expression=(
            CMAKE,
            "add_compile_definitions($<$<CONFIG:Debug>:A;X=1>)\n",
            "add_compile_definitions($<$<CONFIG:Debug>:A>)\n",
        ),
        cmake_choice=(
            CMAKE,
            "add_compile_definitions($<IF:$<BOOL:1>,X,B>)\n",
            "add_compile_definitions($<IF:$<BOOL:1>,,B>)\n",
        ),
        cmake_two_of_them=(
            CMAKE,
            "a()\ntarget_compile_definitions(t PUBLIC X PRIVATE X=1)\n",
            "a()\n",
        ),
        cmake_string=(CMAKE, 'set(F "${F} -DX=\\"a b\\" -g")\n', 'set(F "${F} -g")\n'),
        cmake_own_value=(
            CMAKE,
            'a()\nset(F "${F} -DX")\nstring(APPEND F " -DX")\nlist(APPEND L -DX)\n',
            "a()\n",
        ),
        cmake_comment=(
            CMAKE,
            "add_definitions(\n  # 1) first\n  -DX\n  -DB)\n",
            "add_definitions(\n  # 1) first\n  -DB)\n",
        ),
        cmake_property=(
            CMAKE,
            'set_target_properties(t PROPERTIES COMPILE_DEFINITIONS "X;B")\n',
            'set_target_properties(t PROPERTIES COMPILE_DEFINITIONS "B")\n',
        ),
        cmake_on_windows=(CMAKE, "\ufeffadd_definitions(-DX)\r\na()\r\n", "\ufeffa()\r\n"),
        make_quotes=("Makefile", "F = -DX='\"a b\"' -g\n", "F = -g\n"),
        make_function=("Makefile", "F = -DX=$(shell echo $(A) 1) -g\n", "F = -g\n"),
        make_continued=("Makefile", "F = -g \\\n  -DX\nG = 1\n", "F = -g\nG = 1\n"),
        make_apart=("Makefile", "F = -D X=1 -UX -g\nF += -DX\n", "F = -g\n"),
        shell=(
            "a.sh",
            'CFLAGS="$CFLAGS -DX=1" make\ncc "-DX" a.c\n',
            'CFLAGS="$CFLAGS" make\ncc a.c\n',
        ),
        python_tuple=("a.py", 'f = ("-g", "-DX")\n', 'f = ("-g", )\n'),
        setup=(
            "setup.py",
            'E(define_macros=[("X", "1"), ("B", None)])\n',
            'E(define_macros=[("B", None)])\n',
        ),
        bazel=(
            "BUILD",
            'cc_library(defines = ["A", "X=1"] + select({":x": ["X"]}))\n',
            'cc_library(defines = ["A"] + select({":x": []}))\n',
        ),
        qmake=("a.pro", "DEFINES += A X=1\nwin32:DEFINES += X\n", "DEFINES += A\n"),
        msbuild=(
            "a.vcxproj",
            "<PreprocessorDefinitions>X=&quot;a&quot;;B</PreprocessorDefinitions>",
            "<PreprocessorDefinitions>B</PreprocessorDefinitions>",
        ),
        xcode=(
            "a.xcodeproj/project.pbxproj",
            'GCC_PREPROCESSOR_DEFINITIONS = (\n "X=1",\n B,\n);',
            "GCC_PREPROCESSOR_DEFINITIONS = (\n B,\n);",
        ),
        autoconf=(
            "configure.ac",
            "if a; then\n  AC_DEFINE([X], [1], [Old :)])\n  b\nfi\n",
            "if a; then\n  b\nfi\n",
        ),
    ),
)
def test_it_goes(project, path, before, after):
    project.write({path: before}).apply(*NEVER)
    assert project.read(path) == after


@pytest.mark.parametrize(
    ("path", "text"),
    **table(
        case_pattern=("a.sh", "case $1 in\n  -DA|-DX) echo;;\nesac\n"),
        own_function=("a.sh", 'build() { cc $1 -o "$2" a.c; }\nbuild -DX out\n'),
        positional_parameters=("a.sh", "set -- -DX out\n"),
        hides_the_cache=(CMAKE, 'set(K -DC CACHE STRING "")\nset(K -DX)\n'),
        hides_cmakes_own=(CMAKE, 'set(CMAKE_C_FLAGS_RELEASE "-DX")\n'),
        is_an_argument=(CMAKE, "set(F -DX)\nset_target_properties(t PROPERTIES P ${F})\n"),
        read_by_number=(CMAKE, "set(L -DX -O2)\nlist(GET L 1 o)\n"),
        row_of_a_table=(MESON, "foreach p : [['x', '-DX']]\n  f(p[1])\nendforeach\n"),
        item_of_a_loop=("a.sh", "for f in -DX -DK; do cc $f a.c; done\n"),
        unpacked=("setup.py", 'x, y = ["-DX", "-DB"]\n'),
        indexed=("setup.py", 'F = ["-DX", "-DB"]\nprint(F[1])\n'),
        by_position=(CMAKE, "t(x -DX -O2)\n"),
        in_a_sentence=(CMAKE, 'message("Pass -DX to turn it on")\n'),
        value_or_flag=(CMAKE, 'set(F "-g -DX=unsigned long")\n'),
        for_another_option=(CMAKE, "add_compile_options(-Xcompiler -DX)\n"),
        make_condition=("Makefile", "F = $(if $(A),-DX,-g)\n"),
        joined=(MESON, "a = ['-DX=' + v, '-g']\n"),
        formatted=("a.py", "f = '-g -DX=%s' % v\n"),
        only_item=("ci.yml", "flags:\n  - -DX\n"),
        flow_list=("ci.yml", "flags: [-DX=1, -g]\n"),
        other_makefile=(
            "Makefile.os2",
            "#ifdef LIBS\nc.h:\n\techo #define X 1 > c.h\n\techo '#define X 1' > c.h\n",
        ),
    ),
)
def test_it_stays_with_a_warning(project, path, text):
    assert f"{path}:" in project.write({path: text}).leaves_alone(*NEVER).err


@pytest.mark.parametrize("comment", ["# Old.", "dnl Old.", "AC_SUBST([K])"])
def test_configure_still_runs(project, need, comment):
    script = f"AC_INIT([a], [1])\nif true; then\n  {comment}\n  AC_DEFINE([X])\nfi\nAC_OUTPUT\n"
    project.write({"configure.ac": script}).apply(*NEVER)
    succeed([need("autoconf")], project.root)
    assert "config.status" in succeed(["./configure"], project.root).out


@pytest.mark.parametrize(("test", "warns"), [("#ifdef X", True), ("#if X", False)])
def test_a_template_that_always_defines_the_name(project, test, warns):
    project.write(
        {"c.h.in": "#cmakedefine01 X\nint c;\n", "a.c": f"int a;\n{test}\nint b;\n#endif\n"}
    )
    assert ("in every build" in project.apply(*NEVER).err) == warns


def test_a_comment_goes_with_its_command_unless_it_heads_a_group(project):
    group = "# Features\nadd_definitions(-DX)\nadd_definitions(-DY)\n"
    own = "# For old compilers\nadd_definitions(-DX)\nproject(a)\n"
    project.write({"a.cmake": group, "b.cmake": own}).apply("--never-defined", "X")
    assert project.read("a.cmake") == "# Features\nadd_definitions(-DY)\n"
    assert project.read("b.cmake") == "project(a)\n"


@pytest.mark.parametrize("item", ['"-DY"', "${MORE}", "-DY"])
def test_a_comment_that_heads_a_list_stays_with_the_other_items(project, item):
    project.write({CMAKE: f"add_definitions(\n  # Features\n  -DX\n  {item}\n)\n"}).apply(*NEVER)
    assert project.read(CMAKE) == f"add_definitions(\n  # Features\n  {item}\n)\n"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("setup.py", 'for flag, name in [["-DFOO", "foo"], ["-DBAR", "bar"]]:\n    pass\n'),
        ("setup.py", 'for flag, name, n in (("-DFOO", "foo", 1),):\n    pass\n'),
        ("setup.py", 'flags: list[str] = ["-DFOO", "-O2"]\nlevel = flags[1]\n'),
        ("meson.build", "args = ['-DFOO', '-O2']\nlevel = args.get(1)\n"),
    ],
)
def test_an_item_stays_in_a_list_that_is_read_by_position(project, path, text):
    project.write({path: text, "a.cc": "#ifdef FOO\nint a;\n#endif\n"})
    assert path in project.run("apply", "--always-defined", "FOO").err
    assert project.read(path) == text


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("setup.py", 'E(define_macros=[("N", "4")])'),
        ("setup.py", 'define_macros: list = [("N", "4")]'),
        ("Makefile", "CXXFLAGS = -DN=1,2,3"),
    ],
)
def test_a_builds_value_is_not_taken_for_1(project, path, text):
    project.write({path: text + "\n", "a.cc": "int s[] = {N};\n"})
    assert "not defined as 1" in project.refuses("--always-defined", "N").err


def test_make_keeps_no_empty_quotes(project):
    project.write({"Makefile": 'CXXFLAGS = "-DFOO" -O2\n'}).apply("--always-defined", "FOO")
    assert project.read("Makefile") == "CXXFLAGS = -O2\n"


@pytest.mark.parametrize(
    "reader", ["set_target_properties(u PROPERTIES COMPILE_FLAGS ${D})", "list(GET D 0 first)"]
)
def test_a_variable_that_another_file_needs_keeps_its_value(project, reader):
    project.write({"CMakeLists.txt": "set(D -DFOO)\n", "sub/CMakeLists.txt": reader + "\n"})
    assert "left this definition" in project.leaves_alone("--always-defined", "FOO").err


def test_every_property_of_a_command_is_read(project):
    properties = 'set_target_properties(a PROPERTIES DEFINE_SYMBOL B COMPILE_DEFINITIONS "N=8")\n'
    source = "#ifndef N\n#define N 4\n#endif\nint n = N;\n"
    project.write({"CMakeLists.txt": properties, "a.cc": source})
    assert "definitions of N differ" in project.refuses("--inline", "N").err


@pytest.mark.parametrize("test", ['if(F STREQUAL "-DX")\nendif()', "list(FIND F -DX at)"])
def test_a_flag_stays_in_a_variable_that_is_searched_for_it(project, test):
    text = f"set(F -DX -DY)\nadd_definitions(${{F}})\n{test}\n"
    project.write({"CMakeLists.txt": text, "a.cc": "#ifdef X\nint a;\n#endif\n"})
    assert "left this definition" in project.apply("--always-defined", "X").err
    assert project.read("CMakeLists.txt") == text
