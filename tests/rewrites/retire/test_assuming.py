import re

import pytest

from tests.support import table
from tests.verify.builds.test_database import VERIFY, with_database

AT_LEAST = "#define AT_LEAST(a, b) (V >= (a) * 1000 + (b) * 10)\n"
PACK = "#define PACK(a, b) ((a) * 100 + (b))\n"
PAIR = "MAJOR > 11 || (MAJOR == 11 && MINOR >= 4)"


# It shows that every unit has these macros.
BUILD = {"CMakeLists.txt": "add_compile_definitions(V=${v} MAJOR=${major} MINOR=${minor})\n"}


def lines(text):
    return text.replace(" / ", "\n") + "\n" if text else ""


@pytest.fixture(autouse=True)
def _with_a_build(project):
    project.write(BUILD)


@pytest.mark.parametrize(
    ("assumed", "before", "after"),
    **table(
        dropped=("V>=12000", "#if V < 11000 / a; / #else / b; / #endif", "b;"),
        in_part=("V>=12000", "#if V>=9000 && V<12040 / a; / #endif", "#if V<12040 / a; / #endif"),
        reversed=("12000<=V", "#if 9000 < V / a; / #endif", "a;"),
        divided=("V>=12000", "#if V/1000 >= 12 / a; / #endif", "a;"),
        divided_assumption=("V/1000>=12", "#if V <= 11999 / a; / #endif / b;", "b;"),
        pair=(
            f"({PAIR}) && MAJOR < 100 && MINOR >= 0 && MINOR < 100",
            "#if MAJOR * 100 + MINOR >= 1102 / a; / #endif",
            "a;",
        ),
        dead_elif=(
            "W>=12",
            "#if defined(W) && W > 9 / a; / #elif defined(W) / b; / #else / c; / #endif",
            "#if defined(W) / a; / #else / c; / #endif",
        ),
        after_an_error=(
            "V>=12",
            "#if V < 12 / #error old / #elif V > 9 && A / a; / #endif",
            "#if V < 12 / #error old / #elif A / a; / #endif",
        ),
        digraphs=("V>=12", "%:if V < 9 / a; / %:else / b; / %:endif", "b;"),
        pair_in_part=(
            "MAJOR>=11",
            "#if MAJOR > 11 || (MAJOR == 11 && MINOR >= 8) / a; / #endif",
            "#if MAJOR > 11 || (MINOR >= 8) / a; / #endif",
        ),
        enclosed=(
            "V>=12",
            "#if V < 13 / #if V == 12 / a; / #endif / #endif",
            "#if V < 13 / a; / #endif",
        ),
        elif_moves_up=(
            "V>=12",
            "#if V < 9 / a; / #elif V < 14 / b; / #elif V > 3 / c; / #else / d; / #endif",
            "#if V < 14 / b; / #else / c; / #endif",
        ),
        own_macro=(
            "V>=12000",
            AT_LEAST + "#if AT_LEAST(11, 4) && !AT_LEAST(12, 2) / a; / #endif",
            AT_LEAST + "#if !AT_LEAST(12, 2) / a; / #endif",
        ),
        compilers=(
            "_MSC_VER>=1910",
            "#if _MSC_VER >= 1900 / a; / #endif",
            "#ifdef _MSC_VER / a; / #endif",
        ),
        host_pass=(
            "__CUDA_ARCH__>=700",
            "#if A / a; / #elif __CUDA_ARCH__ < 600 / b; / #endif",
            "#if A / a; / #elif !defined(__CUDA_ARCH__) / b; / #endif",
        ),
        defined_stays=(
            "V>=12",
            "#if defined V && V > 9 / a; / #endif  // defined V && V > 9",
            "#if defined V / a; / #endif  // defined V",
        ),
        optional_in_this_file=("V>=12", "#if !defined(V) || V > 9 / a; / #endif", "a;"),
        with_a_default=(
            "V>=12",
            "#ifndef V / #define V 14 / #endif / #if V > 9 / a; / #endif",
            "#ifndef V / #define V 14 / #endif / a;",
        ),
        said_to_be_defined=("defined(V) && V>=12", "#ifndef V / a; / #endif / b;", "b;"),
        cpp=("__cplusplus>=201703L", "#if __cplusplus > 201402L / a; / #endif", "a;"),
        cpp_that_is_asked_for=(
            "__cplusplus>=201703L",
            "#ifdef __cplusplus / a; / #endif / #if __cplusplus > 201402L / b; / #endif",
            "#ifdef __cplusplus / a; / #endif / b;",
        ),
        packed_version=(
            "V>=PACK(2, 19)",
            PACK + "#if V >= PACK(2, 10) && V < PACK(3, 0) / a; / #endif",
            PACK + "#if V < PACK(3, 0) / a; / #endif",
        ),
        loose_but_harmless=(
            "V>=12",
            "#define L A && B / #if V > 9 && L / a; / #endif",
            "#define L A && B / #if L / a; / #endif",
        ),
        compilers_packed=(
            "__GNUC__>=7",
            "#define G (__GNUC__ * 100 + __GNUC_MINOR__) / #if G >= 302 / a; / #endif",
            "#define G (__GNUC__ * 100 + __GNUC_MINOR__) / #ifdef __GNUC__ / a; / #endif",
        ),
        indent=(
            "V>=12",
            "#if V > 9 /   #if A /     #define B /   #endif / #endif",
            "#if A /   #define B / #endif",
        ),
        brace=("V>=12", "void f() { / #if V < 9 / a; / #endif /  / b; / }", "void f() { / b; / }"),
        head_of_a_body=(
            "V>=12",
            "#if V < 9 / void f() { / #else / void g() { / #endif /  / b; / }",
            "void g() { /  / b; / }",
        ),
        only_the_middle=(
            "V>=12",
            "#if V >= 11 / a; / #elif V >= 9 / b; / #else / #error old / #endif",
            "#if V >= 11 / a; / #else / #error old / #endif",
        ),
    ),
)
def test_what_an_assumption_decides_goes(project, assumed, before, after):
    project.write({"a.cc": lines(before)}).apply("--assume", assumed)
    assert project.read("a.cc") == lines(after)


@pytest.mark.parametrize(
    "source",
    **table(
        newer="#if V >= 12040 / #if V >= 12020 / a; / #endif / #endif",
        code="#define W V / int a = V; / #ifdef V / b; / #endif",
        other_name="#if V >= WANTED / a; / #endif",
        definitions_differ=(
            f"#if A / {AT_LEAST}#else / #define AT_LEAST(a, b) 0 / #endif "
            "/ #if AT_LEAST(1, 1) / a; / #endif"
        ),
        may_be_undefined="#if A / #define NEW (V > 9) / #endif / #if NEW / a; / #endif",
        no_operand="#define OLD V < 9 || B / #if A && OLD / a; / #endif",
        unsigned="#if V - 13000u < 5 / a; / #endif",
        exempt="#if V < 9  // pdrefactor: ignore / a; / #endif",
        redefined="#undef V / #define V 8 / #if V < 9 / a; / #endif",
        may_be_unsigned="#if V > -1 / a; / #endif",
        may_wrap="#if V + 1 > 0 / a; / #endif",
        past_48_bits="#if V < 1ULL << 50 / a; / #endif",
        may_be_negative="#if V * 0 + PATCH_LEVEL >= 0 / a; / #endif",
        undefined_again="#undef V / #if V < 9 / a; / #endif",
        raised="#if V < 12000 / #error old / #endif",
    ),
)
def test_the_rest_is_left(project, source):
    run = project.write({"a.cc": lines(source)}).leaves_alone("--assume", "V>=12000")
    assert "Raise it" not in run.err


@pytest.mark.parametrize("test", ["V < 10 && EITHER", "!(V > 9 && EITHER)"])
def test_a_macro_without_parentheses_keeps_its_neighbours(project, test):
    project.write({"a.cc": lines(f"#define EITHER A || B / #if {test} / a; / #endif")})
    assert "more than one operand" in project.leaves_alone("--assume", "V>=12").err


@pytest.mark.parametrize("assumed", ["V>=PACK(2, 19)", "V>=219"])
def test_a_version_that_an_outside_macro_packs_needs_its_header(project, tmp_path, assumed):
    project.write({"a.cc": lines("#if V >= PACK(2, 10) / a; / #endif")})
    assert "it calls PACK" in project.refuses("--assume", assumed, "--strict").err
    (sdk := tmp_path / "sdk").mkdir()
    (sdk / "sdk.h").write_text(PACK)
    project.apply("--assume", assumed, "-I", str(sdk), "--strict")
    assert project.read("a.cc") == "a;\n"


def test_an_error_stays_and_a_note_says_to_raise_it(project):
    project.write({"a.cc": lines("#if V < 9 / #error old / #else / a; / #endif")})
    assert "Raise it" in project.leaves_alone("--assume", "V>=12", "--strict").err


def test_an_error_stays_however_many_files_have_one(project):
    check = lines('#include "v.h" / #if V < 12 / #error old / #endif')
    project.write({f"{name}.cc": check for name in "abc"} | {"v.h": "#define V OTHER\n"})
    project.leaves_alone("--assume", "V>=12")


OLD = "#if W < 9 / a; / #endif"
KEPT = lines("#ifndef W / a; / #endif")


@pytest.mark.parametrize(
    ("files", "after"),
    **table(
        no_evidence=({"a.cc": OLD}, KEPT),
        included=({"a.cc": f'#include "w.h" / {OLD}', "w.h": "#define W 14"}, ""),
        included_by_some_builds=(
            {"a.cc": f'#if A / #include "w.h" / #endif / {OLD}', "w.h": "#define W 14"},
            KEPT,
        ),
        absence_is_refused=(
            {"a.cc": f'#include "w.h" / {OLD}', "w.h": "#ifndef W / #error / #endif"},
            "",
        ),
        flag=({"a.cc": OLD, "CMakeLists.txt": "add_definitions(-DW=14)"}, ""),
        flag_of_some_builds=(
            {"a.cc": OLD, "CMakeLists.txt": "if(A) / add_definitions(-DW=14) / endif()"},
            KEPT,
        ),
        flag_and_a_test_elsewhere=(
            {"a.cc": OLD, "b.cc": "#ifdef W / #endif", "CMakeLists.txt": "add_definitions(-DW=14)"},
            KEPT,
        ),
    ),
)
def test_a_bound_holds_only_where_the_macro_is_defined(project, files, after):
    run = project.write({path: lines(text) for path, text in files.items()}).apply("--assume=W>=12")
    assert project.read("a.cc") == lines(files["a.cc"]).replace(lines(OLD), after)
    assert ("--assume 'defined(W)'" in run.err) == bool(after)


@pytest.mark.parametrize(
    ("path", "before", "is_sure"),
    [("a.cu", "", True), ("a.cc", "#include <cuda_runtime.h>\n", True), ("a.cc", "", False)],
)
def test_the_toolkits_version_is_where_its_header_is(project, path, before, is_sure):
    project.write({path: before + lines("#if CUDART_VERSION > 9 / a; / #endif")})
    project.apply("--assume", "CUDART_VERSION>=12000")
    assert ("#ifdef CUDART_VERSION" not in project.read(path)) == is_sure


@pytest.mark.parametrize(
    ("assumed", "source"),
    **table(
        clang_reports_gcc_4=("__GNUC__>=9", "#if __GNUC__ >= 7 / a; / #endif"),
        msvc_reports_cpp98=(
            "__cplusplus>=201703L",
            "#if defined(_MSC_VER) && __cplusplus < 201103L / a; / #endif",
        ),
        before_the_definition=("W>=3", "#if W > 1 / a; / #endif / #define W 4"),
    ),
)
def test_what_a_toolchain_may_still_take_is_left(project, assumed, source):
    project.write({"a.cc": lines(source)}).leaves_alone("--assume", assumed)


def test_a_header_may_define_what_an_enclosing_test_found_undefined(project):
    source = "#ifndef W / #include <w.h> / #if W > 9 / a; / #endif / #endif"
    project.write({"a.cc": lines(source)}).apply("--assume", "W>=12")
    assert project.read("a.cc") == lines(source.replace("#if W > 9", "#ifdef W"))


def test_a_header_that_c_may_read_keeps_its_test_for_cpp(project):
    test = lines("#if __cplusplus >= 201103L / int a; / #endif")
    project.write({"c.h": test, "cpp.h": test + "class A;\n", "a.c": ""})
    project.apply("--assume", "__cplusplus>=201703L")
    assert project.read("c.h") == lines("#ifdef __cplusplus / int a; / #endif")
    assert project.read("cpp.h") == "int a;\nclass A;\n"


@pytest.mark.parametrize(
    ("assumed", "cause"),
    [
        (["V>=12", "V/2<3"], "contradict each other"),
        (["V>="], "no #if expression"),
        (["V=1"], "no #if"),
        (["V>=12.0"], "no #if"),
    ],
)
def test_a_bad_assumption_is_an_error(project, assumed, cause):
    options = [f"--assume={text}" for text in assumed]
    assert cause in project.write({"a.cc": ""}).leaves_alone(*options, status=2).err


@pytest.mark.parametrize("option", ["--never-defined=V", "--always-defined=V=5"])
def test_an_assumption_may_not_contradict_a_retirement(project, option):
    run = project.write({"a.cc": ""}).leaves_alone("--assume=V>=12", option, status=2)
    assert "contradicts" in run.err


@pytest.mark.parametrize(
    "files",
    **table(
        header={"v.h": "#define V 1\n"},
        stand_in={"v.h": "#ifdef NO_GPU\n#define V 0\n#endif\n"},
        flag={"Makefile": "CFLAGS += -DV=2\n"},
    ),
)
def test_a_definition_that_contradicts_it_is_an_error(project, files):
    project.write({"a.cc": lines("#if V >= 2 / a; / #endif"), **files})
    assert "against the assumption" in project.refuses("--assume", "V>=3").err


def test_a_long_chain_hides_no_dead_branch_from_the_self_check(project):
    chain = "#if A / " + "".join(f"#elif A{n} / " for n in range(30))
    project.write({"a.cc": lines(chain + "#if V > 9 / a; / #else / b; / #endif / #endif")})
    project.apply("--assume", "V>=12")
    assert project.read("a.cc") == lines(chain + "a; / #endif")


def test_many_compilers_can_be_bounded_at_once(project):
    names = [f"_COMPILER_{letter}" for letter in "ABCDEFGH"]
    project.write({"a.cc": "".join(lines(f"#if {name} >= 1 / a; / #endif") for name in names)})
    project.apply(*(f"--assume={name}>=5" for name in names))
    assert project.read("a.cc").count("#ifdef") == len(names)


@pytest.mark.parametrize(
    ("kept", "cut", "others"),
    **table(
        unseen_elsewhere=("#define HAS 1", "", {"b.cc": "#ifdef HAS / b; / #endif"}),
        pasted=("#define T_A 1 / #define CAT(x) T_##x / int a = CAT(A);", "int b = T_A;", {}),
        included_by_macro=(
            '#define H "old.h" / #include H / a;',
            '#include "old.h"',
            {"old.h": "b;"},
        ),
        always_had_one_value=("#define SIZE 4 / char b[SIZE];", "", {}),
        from_the_system=("int a = KEEP;", "#ifndef KEEP / #define KEEP 1 / #endif", {}),
        includes_its_code=('#include "body.inc"', "int b;", {"body.inc": "int a;"}),
    ),
)
def test_what_is_still_alive_is_not_called_dead(project, kept, cut, others):
    files = {"a.cc": f"#if V > 9 / {kept} / #else / {cut} / #endif", **others}
    run = project.write({path: lines(text) for path, text in files.items()}).apply("--assume=V>=12")
    assert not re.search("--(always|never)-defined|git rm|SIZE|KEEP", run.err)


def test_a_saved_assumption_keeps_tests_from_coming_back(project):
    project.write({"v.h": AT_LEAST, "a.cc": lines("#if V > 1 && X / a; / #endif")})
    project.apply("--assume", "V>=12000", "--never-defined", "X", "--save")
    project.write({"b.cc": lines('#include "v.h" / #if AT_LEAST(9, 0) / a; / #endif')})
    assert (project.read("a.cc"), project.run("check", "b.cc").status) == ("", 1)


def test_one_exact_value_points_to_assume(project):
    project.write({"a.cc": lines("#if V > 9 / a; / #endif / #if 13 <= V / b; / #endif")})
    assert "--assume 'V>=12'" in project.refuses("--always-defined", "V=12", "--strict").err


def test_what_has_become_dead_is_named(project):
    header = (
        '#define HELP 1 / #if V < 9 / #include "old.h" / #define SLOW '
        "/ #define FAST 0 / int a = HELP; / "
        "#else / #define FAST 1 / #endif / #if defined(SLOW) || FAST / int b; / #endif"
    )
    source = '#include "a.h" / #if V < 9 / int c; / #endif'
    project.write({"a.h": lines(header), "a.cc": lines(source), "old.h": "int d;\n"})
    notes = project.apply("--assume", "V>=12", "--strict").err
    for expected in (
        r"SLOW has lost its last definition.*\n.*--never-defined SLOW",
        r"HELP has lost its last use.*\n.*--never-defined HELP",
        r"FAST now has one value everywhere.*\n.*--always-defined FAST",
        r"a\.cc:1:1: note: this source now holds only comments and includes",
        r"old\.h:1:1: note: nothing includes this header",
    ):
        assert re.search(expected, notes)


@pytest.mark.parametrize(
    ("version", "outcome"),
    [
        ("#define V (12)", "Verification passed"),
        ("#define V (ELEVEN)\n#define ELEVEN 11", "contradicts"),
        ("", "undefined here"),
    ],
)
def test_verification_refuses_a_build_that_contradicts_it(project, version, outcome):
    source = lines(f"{version} / #if V > 9 / int a; / #else / int b; / #endif")
    run = with_database(project, {"a.cc": source}).run("apply", "--assume", "V>=12", *VERIFY)
    assert (outcome in run.text, run.status) == (True, "passed" not in outcome), run.text


@pytest.mark.parametrize("option", [("--assume", "OWN>=12"), ("--inline", "OWN")])
def test_an_elif_does_not_have_what_only_the_branch_before_it_has(project, option):
    text = lines('#if A / #include "own.h" / #endif / #if A / a; / #elif OWN > 3 / b; / #endif')
    project.write({"own.h": "#define OWN 14\n", "a.cc": text}).run("apply", *option)
    assert "OWN" in project.read("a.cc")


@pytest.mark.parametrize("option", [("--assume", "OWN>=12"), ("--inline", "OWN")])
def test_a_switch_that_is_set_in_between_does_not_show_what_was_included(project, option):
    text = '#ifdef A / #include "own.h" / #endif / #define A / #ifdef A / #if OWN > 3 / b;'
    files = {"own.h": "#define OWN 14\n", "a.cc": lines(f"{text} / #endif / #endif")}
    project.write(files).run("apply", *option)
    assert "OWN" in project.read("a.cc")


@pytest.mark.parametrize(
    "text",
    **table(
        before_the_definition="#if OWN > 1 / a; / #endif / #define OWN 3",
        after_an_undef="#define OWN 3 / #undef OWN / #if OWN > 1 / a; / #endif",
    ),
)
def test_a_text_does_not_replace_a_test_that_cannot_see_the_macro(project, text):
    assert (
        "may not be defined"
        in project.write({"a.cc": lines(text)}).refuses("--replace", "OWN=3").err
    )


def test_a_macro_that_is_tested_after_its_undef_is_not_always_defined(project):
    project.write({"a.cc": lines("#define OWN 1 / #undef OWN / #ifdef OWN / a; / #endif")})
    assert "not always defined" in project.refuses("--always-defined", "OWN").err


@pytest.mark.parametrize(
    ("files", "is_decided"),
    **table(
        only_by_name=({}, True),
        another_header=({"b.c": lines('#define H "other.h" / #include H')}, True),
        by_a_definition=({"b.c": lines('#define H "part.h" / #include H')}, False),
        by_an_import=({"b.c": lines('#define H "part.h" / #import H')}, False),
        by_a_flag=({"b.c": "#include H\n", "Makefile": "CFLAGS = -DH='<part.h>'\n"}, False),
    ),
)
def test_a_header_that_a_macro_may_name_has_unknown_includers(project, files, is_decided):
    header = lines("#if W >= 9 / int a; / #endif")
    includer = lines('#define W 12 / #include "part.h"')
    project.write({"part.h": header, "a.c": includer, **files}).run("apply", "--assume", "W>=12")
    assert (project.read("part.h") == "int a;\n") == is_decided


@pytest.mark.parametrize(
    "build",
    [
        "add_library(l sub/a.cc) / target_compile_definitions(l INTERFACE V=3)",
        "add_subdirectory(sub) / add_compile_definitions(V=3)",
    ],
)
def test_a_flag_that_a_unit_does_not_get_defines_nothing_for_it(project, build):
    project.write(
        {"CMakeLists.txt": lines(build), "sub/a.cc": lines("#if V >= 2 / int a; / #endif")}
    )
    project.apply("--assume", "V>=2")
    assert project.read("sub/a.cc") == lines("#ifdef V / int a; / #endif")


def test_a_default_does_not_bound_what_a_build_may_set(project):
    project.write(
        {
            "a.cc": lines(
                "#ifndef LEVEL / #define LEVEL 2 / #endif / #if LEVEL >= 0 / int a; / #endif"
            )
        }
    )
    project.leaves_alone("--assume", "LEVEL<=3")


def test_a_test_of_another_name_gives_no_note(project):
    project.write({"a.cc": lines("#if V >= 3 && defined(A) / int a; / #endif")})
    assert "nothing shows" not in project.apply("--assume", "V>=4", "--assume", "defined(V)").err


def test_a_folders_flag_does_not_reach_the_users_of_its_header(project):
    project.write({"lib/CMakeLists.txt": "add_compile_definitions(LEVEL=3)\n"})
    project.write({"lib/l.h": lines("#if LEVEL >= 2 / int a; / #endif")})
    project.write({"main.cc": '#include "lib/l.h"\n'}).apply("--assume", "LEVEL>=2")
    assert project.read("lib/l.h") == lines("#ifdef LEVEL / int a; / #endif")
