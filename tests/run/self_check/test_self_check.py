"""Changes that would alter what the preprocessor gives are refused at the use."""

import pytest

from tests.support import table

JOIN = "#define CAT(a, b) a##b\n#define JOIN(a, b) CAT(a, b)\n"
QUOTE = "#define STR(x) #x\n#define XSTR(x) STR(x)\n"


def errors(project, *options):
    findings = project.refuses(*options, "--output-format", "json").json["findings"]
    return [(f["code"], f["line"], f["message"]) for f in findings if f["severity"] == "error"]


@pytest.mark.parametrize(
    ("options", "text", "code", "line", "shown"),
    **table(
        prescan=(
            ("--inline", "XSTR"),
            f"{QUOTE}#define VER 3\nauto s = XSTR(VER);\n",
            "tokens-differ",
            4,
            '`"3"` becomes `"VER"`',
        ),
        comma=(
            ("--inline", "PAIR"),
            "#define PAIR pair<int, int>\n#define DECL(T) T x\nDECL(PAIR);\n",
            "call-does-not-fit",
            3,
            "2 arguments",
        ),
        optional=(
            ("--inline", "F"),
            "#define F(a, ...) f(a __VA_OPT__(,) __VA_ARGS__)\n#define G(...) F(1, "
            "__VA_ARGS__)\nint i = G();\n",
            "tokens-differ",
            2,
            "`f(1 )` becomes `f(1 , )`",
        ),
        pasted_and_expanded=(
            ("--inline", "V"),
            "#define V 3\n#define TAG(a, b) a; int b##_count = b\nTAG(int "
            "y[sizeof(sizeof(int))], V);\n",
            "tokens-differ",
            3,
            "V_count",
        ),
        becomes_a_call=(
            ("--inline", "ARGS"),
            "#define ARGS (1)\n#define F(x) x\nint i = F ARGS;\n",
            "tokens-differ",
            3,
            "`F (1)` becomes `1`",
        ),
        recursion=(
            ("--inline", "A"),
            "#define A B\n#define B A\nint A;\n",
            "tokens-differ",
            3,
            "`A` becomes `B`",
        ),
        undefined_by_then=(
            ("--inline", "N"),
            "#define N 1\n#define GET N\n#undef N\nint N = GET;\n",
            "may-be-undefined",
            4,
            "may not be defined",
        ),
        redefined_by_then=(
            ("--inline", "N"),
            "#define N 1\n#define GET N\n#undef N\n#define N 2\nint i = GET;\n",
            "tokens-differ",
            5,
            "`2` becomes `1`",
        ),
        built_by_a_paste=(
            ("--inline", "SIZE_4"),
            f"{JOIN}#define SIZE_4 16\n#define N 4\nint i = JOIN(SIZE_, N);\n",
            "tokens-differ",
            5,
            "`16` becomes `SIZE_4`",
        ),
        tested_above=(
            ("--inline", "X"),
            "#ifdef X\nint a;\n#endif\n#define X 1\n",
            "may-be-undefined",
            1,
            "depends on the build",
        ),
        constant_in_a_test=(
            ("--replace", "STEPS=kSteps"),
            "#define STEPS 8\n#if STEPS > 4\nint a;\n#endif\n",
            "condition-differs",
            2,
            "`8 > 4` becomes `kSteps > 4`",
        ),
        constant_through_a_macro=(
            ("--replace", "STEPS=kSteps"),
            "#define STEPS 8\n#define ALL (STEPS * 2)\n#if ALL\n#endif\n",
            "condition-differs",
            2,
            "kSteps",
        ),
        text_in_a_paste=(
            ("--replace", "N=kLanes"),
            f"{JOIN}#define N 4\nint JOIN(sum, N);\n",
            "tokens-differ",
            4,
            "`sum4` becomes `sumkLanes`",
        ),
        text_in_a_string=(
            ("--replace", "N=kLanes"),
            f"{QUOTE}#define N 4\nauto s = XSTR(N);\n",
            "tokens-differ",
            4,
            '`"4"` becomes `"kLanes"`',
        ),
        renamed_paste=(
            ("--rename", "ARITY_1=ONE"),
            "#define ARITY_1 10\n#define G(p) p##1\nint i = G(ARITY_);\n",
            "tokens-differ",
            3,
            "`10` becomes `ARITY_1`",
        ),
        renamed_piece=(
            ("--rename", "V=W"),
            "#define V 1\n#define BOTH(a) a + a##_max\nint V_max, i = BOTH(V);\n",
            "tokens-differ",
            3,
            "W_max",
        ),
        renamed_enumerator=(
            ("--rename", "K_A=K_B"),
            "enum { K_A };\n#define K(x) K_##x\nint i = K(A);\n",
            "tokens-differ",
            3,
            "builds K_A",
        ),
        merged=(
            ("--rename", "IF_T=IF_E", "--allow-collision", "IF_E"),
            "#define IF_T(c, ...) c\n#define IF_E(c, t, f) t\nint i = IF_T(1, 2);\n",
            "call-does-not-fit",
            3,
            "IF_E(c, t, f)",
        ),
        merged_with_a_shape=(
            ("--rename", "IF_T(c, t, f)=IF_E(c, t, f)", "--allow-collision", "IF_E"),
            "#define IF_T(...) 0\n#define IF_E(...) 1\nint i = IF_T(1, 2);\n",
            "call-does-not-fit",
            3,
            "2 arguments, not 3",
        ),
    ),
)
def test_a_difference_is_an_error_at_the_use(project, options, text, code, line, shown):
    found = errors(project.write({"a.cc": text}), *options)
    assert any(error[:2] == (code, line) and shown in error[2] for error in found), found


def test_an_assertions_message_is_only_a_warning(project):
    text = (
        "#define N 4\n#define SAY(x) check(x, #x)\n#define CHECK(x) SAY(x)\nint i = CHECK(N > 1);\n"
    )
    run = project.write({"a.cc": text}).apply("--replace", "N=kLanes")
    assert "that string changes" in run.err
    assert "CHECK(kLanes > 1)" in project.read("a.cc")


def test_a_macro_from_outside_may_not_take_more_arguments(project):
    project.write({"a.cc": "#define PAIR pair<int, int>\nEXPECT_TYPE(PAIR);\nvoid f(PAIR);\n"})
    run = project.refuses("--inline", "PAIR", "--strict")
    assert "a.cc:2" in run.err
    assert "a.cc:3" not in run.err


@pytest.mark.parametrize("name", ["INT_MAX", "OTHER", "BY_FLAG"])
def test_a_text_that_is_a_macro_may_stand_in_a_test(project, name):
    project.write(
        {
            "a.cc": "#define OTHER 2\n#define N 1\n#if N > 1\nint a;\n#endif\n",
            "Makefile": "X = -DBY_FLAG=2\n",
        }
    )
    project.apply("--strict", "--replace", f"N={name}")
    assert f"#if {name} > 1" in project.read("a.cc")
