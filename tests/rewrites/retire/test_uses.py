"""The text that takes a use's place, and the definition that it comes from."""

import pytest

from tests.support import table

INLINE, NEVER = ("--inline", "X"), ("--never-defined", "X")
CAT = "#define PASTE(a, b) a##b\n#define CAT(a, b) PASTE(a, b)\n"


@pytest.mark.parametrize(
    ("options", "before", "after"),
    **table(
        two_lines_in_a_test=(
            INLINE,
            "#define X (A + \\\n  B)\n#if X > 1\nint a;\n#endif\n",
            "#if (A + B) > 1\nint a;\n#endif\n",
        ),
        continued_string=(INLINE, '#define X "a\\\nb"\nauto s = X;\n', 'auto s = "ab";\n'),
        raw_string=(
            INLINE,
            '#define X(s) f(s)\nvoid g() {\n  X(R"(a\nb)");\n}\n',
            'void g() {\n  f(R"(a\nb)");\n}\n',
        ),
        spelled_out_not=(
            NEVER,
            "#if not(defined(X) || A)\nint a;\n#endif\n",
            "#if not A\nint a;\n#endif\n",
        ),
        beside_an_open_macro=(
            NEVER,
            "#define B defined(P) || defined(Q)\n#if defined(X) && B\nint a;\n#endif\n",
            "#define B defined(P) || defined(Q)\n#if 0 && B\nint a;\n#endif\n",
        ),
        beside_a_closed_macro=(
            NEVER,
            "#define B (P || Q)\n#if defined(X) && B\nint a;\n#endif\n",
            "#define B (P || Q)\n",
        ),
        true_in_cpp=(INLINE, "#define X true\n#if X\nint a;\n#endif\n", "int a;\n"),
        redefined=(
            INLINE,
            "#define X 1\nint a = X;\n#undef X\n#define X 2\nint b = X;\n",
            "int a = 1;\nint b = 2;\n",
        ),
        popped=(
            INLINE,
            '#define X 1\n#pragma push_macro("X")\n#undef X\n#define X 2\nint a = X;\n'
            '#pragma pop_macro("X")\nint b = X;\n',
            "int a = 2;\nint b = 1;\n",
        ),
        names_made_of_the_line=(
            INLINE,
            f"{CAT}#define X int CAT(v, __LINE__); \\\n  f(CAT(v, __LINE__));\nvoid g() {{ X }}\n",
            f"{CAT}void g() {{ int CAT(v, __LINE__); f(CAT(v, __LINE__)); }}\n",
        ),
        one_in_each_branch=(
            INLINE,
            "#if A\n#define X 1\nint a = X;\n#else\n#define X 2\nint a = X;\n#endif\n",
            "#if A\nint a = 1;\n#else\nint a = 2;\n#endif\n",
        ),
        number_before_a_sign=(INLINE, "#define X 0xE\nint a = X+1;\n", "int a = 0xE +1;\n"),
        comments=(
            INLINE,
            "#define X(a, b) g(b, a)\nint i = X(/*n=*/1, 2 /* two */);\n",
            "int i = g(2 /* two */, /*n=*/1);\n",
        ),
        line_comment=(
            INLINE,
            "#define X(a, b) g(b, a)\nint i = X(1,  // one\n          2);\n",
            "int i = g(2, 1 /* one */);\n",
        ),
        ends_in_another=(
            ("--inline", "X*"),
            "#define X1(a) a + 1\n#define X2 X1\nint i = X2(3);\n",
            "int i = 3 + 1;\n",
        ),
        under_the_first_argument=(
            ("--replace", "X(...)=q().push(__VA_ARGS__)"),
            "void f() {\n    X(a,\n      b);\n}\n",
            "void f() {\n    q().push(a,\n             b);\n}\n",
        ),
        a_lambdas_body_stays=(
            ("--replace", "X(f)=queue.push(f)"),
            "void f() {\n  X([] {\n    g();\n  });\n}\n",
            "void f() {\n  queue.push([] {\n    g();\n  });\n}\n",
        ),
        argument_is_a_macro=(
            ("--replace", "X(a, b)=a * b"),
            "#define X(a, b) ((a) * (b))\n#define N 1 + 2\nint i = X(N, 3);\n",
            "#define N 1 + 2\nint i = (N) * 3;\n",
        ),
        nested_operand=(
            ("--replace", "X(a, b)=a + b"),
            "int i = X(2 * X(3, 4), 5);\n",
            "int i = 2 * (3 + 4) + 5;\n",
        ),
        all_of_another_macro=(
            ("--replace", "X(a, b)=a + b"),
            "#define X(a, b) ((a) + (b))\n#define SUM X(1, 2)\n",
            "#define SUM (1 + 2)\n",
        ),
        parameter_is_a_type=(
            ("--replace", "X(T, n)=T* n = nullptr"),
            "#define MAKE(U) X(U, p)\n",
            "#define MAKE(U) U* p = nullptr\n",
        ),
    ),
)
def test_code(project, options, before, after):
    project.write({"a.cc": before}).apply(*options)
    assert project.read("a.cc") == after


def test_true_is_no_constant_in_c(project):
    project.write({"a.c": "#define X true\n#if X\nint a;\n#endif\n"}).apply(*INLINE)
    assert project.read("a.c") == "#if true\nint a;\n#endif\n"


def test_false_is_as_dead_as_zero(project):
    project.write({"a.cc": "#ifdef X\n#endif\n#if false\nint a = X;\n#endif\n"})
    assert "no build compiles" in project.apply(*NEVER).err


def test_each_source_gets_its_own_definition(project):
    project.write({f"{n}.c": f"#define X {n}\nint a = X;\n" for n in (1, 2)}).apply(*INLINE)
    assert project.files() == {"1.c": b"int a = 1;\n", "2.c": b"int a = 2;\n"}


def test_the_build_chooses_among_headers_of_one_name(project):
    project.write({f"{n}/config.h": f"#define X {n}\n" for n in (1, 2)})
    assert (
        "definitions of X differ"
        in project.write({"a.c": '#include "config.h"\nint a = X;\n'}).refuses(*INLINE).err
    )


def test_a_test_above_the_include_is_not_resolved(project):
    test = "#ifdef X\nint a;\n#endif\n"
    project.write({"x.h": "#define X 1\nint x;\n", "a.c": f'{test}#include "x.h"\n'}).refuses(
        *INLINE
    )
    project.write({"a.c": '#include "x.h"\n#include "b.h"\n', "b.h": test}).apply(*INLINE)
    assert project.read("b.h") == "int a;\n"


@pytest.mark.parametrize(
    "home", ["#ifdef _WIN32\n#define X 260\n#endif\n", '#ifdef _WIN32\n#include "w.h"\n#endif\n']
)
def test_other_builds_may_have_the_macro_from_the_system(project, home):
    project.write({"w.h": "#define X 260\n", "a.c": f"#include <limits.h>\n{home}char a[X];\n"})
    assert "a.c:5" in project.refuses(*INLINE).err


def test_a_function_may_stand_in_for_the_macro(project):
    text = "#if FAST\n#define X(a) (a)\n#else\nint X(int);\n#endif\nint i = X(1);\n"
    assert "a.c:6" in project.write({"a.c": text}).refuses(*INLINE).err


@pytest.mark.parametrize("place", ["#define W 0\n", "#ifdef DEBUG\n#define W 0\n#endif\n"])
def test_a_source_that_redefines_the_value_is_named(project, place):
    project.write(
        {"w.h": "#define W 1\nint w;\n", "a.c": f'#include "w.h"\n#undef W\n{place}int a = W;\n'}
    )
    assert "gives it another value" in project.refuses("--always-defined", "W=1", "--strict").err


@pytest.mark.parametrize("code", ["std::max(1, 2)", "limits.max(1, 2)"])
def test_a_file_that_never_sees_the_macro_is_left(project, code):
    other = f"#include <algorithm>\nint b = {code};\n"
    project.write(
        {
            "m.h": "#define max(a, b) 0\nint m;\n",
            "a.cc": '#include "m.h"\nint a = max(1, 2);\n',
            "b.cc": other,
        }
    )
    project.apply("--replace", "max(a, b)=std::max(a, b)")
    assert project.read("a.cc") == '#include "m.h"\nint a = std::max(1, 2);\n'
    assert project.read("b.cc") == other


@pytest.mark.parametrize(
    "code",
    [
        "if constexpr (c) @",
        "if (c) f(); else @",
        "do @ while (c);",
        "for (auto x : xs) @",
        "while (f(g(h(i(c))))) @",
        "RUN([] { if (c) @ });",
        "FOR_EACH(x) @",
    ],
)
def test_two_statements_get_braces_where_one_must_stand(project, code):
    source = f"void f() {{\n  {code}\n  TWO(2);\n}}\n"
    project.write({"a.cc": "#define TWO(x) two(x)\n" + source.replace("@", "TWO(1);")})
    project.apply("--replace", "TWO(x)=a(x); b()", "--strict")
    assert project.read("a.cc") == source.replace("@", "{ a(1); b(); }").replace(
        "TWO(2)", "a(2); b()"
    )


@pytest.mark.parametrize("code", ["x = TWO(1);", "if (c) TWO(1)\n  g();", "for (; TWO(1);) {}"])
def test_two_statements_are_refused_where_braces_would_not_help(project, code):
    project.write({"a.cc": f"#define TWO(x) two(x)\nvoid f() {{\n  {code}\n}}\n"})
    assert "a.cc:3" in project.refuses("--replace", "TWO(x)=a(x); b()").err


@pytest.mark.parametrize("option", ["--replace", "--rename"])
def test_a_parameter_that_is_a_name_in_the_code_is_refused(project, option):
    project.write({"a.cc": "enum { OK };\nint a = EQ(OK, m()), b = EQ(3, n());\n"})
    run = project.refuses(option, "EQ(OK, x)=IS_OK(x)")
    assert "would lose `3`" in run.err
    assert "--rewrite" in run.err


def test_a_parameter_cannot_capture_a_word_of_the_text(project):
    project.write({"a.h": "#define X(a) (a + n)\n#define OUTER(n) X(1)\n"})
    assert "the parameter n would capture" in project.refuses(*INLINE).err


def test_a_use_outside_path_keeps_its_definition(project):
    project.write(
        {"pdrefactor.toml": "", "in/a.h": "#define X 1\nint a;\n", "out/b.c": "int b = X;\n"}
    )
    assert "outside PATH" in project.refuses("in", *INLINE).err


def test_a_licence_above_a_definition_stays(project):
    project.write({"a.h": "// Copyright 2020 The Authors\n#define X 1\nint a = X;\n"}).apply(
        *INLINE
    )
    assert project.read("a.h") == "// Copyright 2020 The Authors\nint a = 1;\n"


@pytest.mark.parametrize(
    ("text", "before", "after"),
    **table(
        in_an_open_macro=("a*b", "int z = EIGHTHS(X(1, 2));", "int z = EIGHTHS((1*2));"),
        in_a_closed_macro=("a*b", "int z = SAME(X(1, 2));", "int z = SAME(1*2);"),
        greater=("a>b", "S<X(2, 1)> s;", "S<(2>1)> s;"),
        shift=("a>>b", "S<int, X(2, 1)> s;", "S<int, (2>>1)> s;"),
        sum_in_a_template=("a+b", "S<X(2, 1)> s;", "S<2+1> s;"),
        cast=("(long)a", "int z = sizeof X(n, 1);", "int z = sizeof ((long)n);"),
        allocation=("new a", "int z = X(S, 1)->v;", "int z = (new S)->v;"),
        condition=("a&b", "#if X(V, 2)==2\nint z;\n#endif", "#if (V&2)==2\nint z;\n#endif"),
    ),
)
def test_a_text_stays_one_operand(project, text, before, after):
    others = "#define EIGHTHS(y) 8/y\n#define SAME(y) (y)\n"
    project.write({"a.cc": f"#define X(a, b) ({text})\n{others}{before}\n"})
    project.apply("--replace", f"X(a, b)={text}")
    assert project.read("a.cc") == f"{others}{after}\n"


@pytest.mark.parametrize(
    ("options", "files", "cause"),
    **table(
        counter=(
            INLINE,
            {"a.cc": f"{CAT}#define X(n) int n; n++;\nvoid f() {{ X(CAT(v, __COUNTER__)) }}\n"},
            "__COUNTER__",
        ),
        operand_through_a_wrapper=(
            ("--replace", "X(a)="),
            {"a.cc": "#define X(a) g(a)\n#define W(a) X(a)\nint f(int n) { return W(1) - n; }\n"},
            "it is an operand",
        ),
        pragma_operator=(
            INLINE,
            {"a.cc": '#define X 4\nvoid f() { _Pragma("omp parallel num_threads(X)") {} }\n'},
            "a.cc:2",
        ),
        included_table=(
            INLINE,
            {"a.cc": '#define X(n) int n;\n#include "names.all"\n', "names.all": "X(a)\n"},
            "names.all:1",
        ),
    ),
)
def test_a_use_that_no_edit_can_serve_is_refused(project, options, files, cause):
    assert cause in project.write(files).refuses(*options).err


def test_a_call_in_a_condition_can_change_its_shape(project):
    project.write({"a.cc": "#define OLD(a, b) ((a)*9+(b))\n#if OLD(2, 1) > 15\nint z;\n#endif\n"})
    project.apply("--rename", "OLD(a, b)=NEW(b, a)")
    assert "#if NEW(1, 2) > 15" in project.read("a.cc")


@pytest.mark.parametrize(("name", "status"), [("LIB_END", 0), ("PATH_MAX", 1)])
def test_a_helper_that_is_used_only_where_the_macro_is(project, name, status):
    """The system may have its own PATH_MAX, for those who call the helper in other builds."""
    text = f"#define LIB_SIZE {name}\n#if ON\n#define {name} 9\n#define SIZE LIB_SIZE\n#endif\n"
    assert project.write({"a.h": text}).run("apply", "--inline", name).status == status


@pytest.mark.parametrize(
    ("text", "after"), [("a * b", "x * (y | 1)"), ("a&b", "x&(y | 1)"), ("k * b", "k * (y | 1)")]
)
def test_a_product_is_not_taken_for_a_declaration(project, text, after):
    project.write({"a.cc": "#define M(a, b) ((a) * (b))\nint f() { return M(x, y | 1); }\n"})
    project.apply("--replace", f"M(a, b)={text}")
    assert project.read("a.cc") == f"int f() {{ return {after}; }}\n"


@pytest.mark.parametrize(("text", "status"), [("kFormat", 1), ("PRId64", 0), ('"%i"', 0)])
def test_only_a_literal_can_be_joined_to_one(project, text, status):
    project.write({"a.cc": '#define F "%d"\nauto s = "a" F;\n'})
    assert project.run("apply", "--replace", f"F={text}").status == status


@pytest.mark.parametrize(
    ("path", "use"), [("k.S", '#include "n.h"\nmov $LIB_N, %eax\n'), ("ops.def", "OP(a, LIB_N)\n")]
)
@pytest.mark.parametrize(
    ("option", "new"), [("--inline=LIB_N", "3"), ("--rename=LIB_N=N_2", "N_2")]
)
def test_assembly_and_included_tables_follow(project, path, use, option, new):
    reader = '#include "n.h"\n#include "ops.def"\n'
    project.write({"n.h": "#define LIB_N 3\n", "a.cc": reader, path: use}).apply(option)
    assert project.read(path).replace("$ ", "$") == use.replace("LIB_N", new)


def test_an_included_text_file_keeps_its_definition(project):
    project.write({"a.cc": '#define T_N 3\n#include "t.txt"\n', "t.txt": "int a = T_N;\n"})
    assert "reads as code" in project.refuses("--inline", "T_N").err


@pytest.mark.parametrize("include", ['#include  "t.def"', '#include"t.def"', '#include\t"t.def"'])
def test_a_table_is_code_however_its_include_is_spaced(project, include):
    project.write({"a.cc": f"#define ONE 1\nint a[] = {{\n{include}\n}};\n", "t.def": "ONE,\n"})
    project.apply("--inline", "ONE")
    assert project.read("t.def") == "1,\n"


@pytest.mark.parametrize(
    ("replace", "use", "new"),
    [
        ("LOG(...)=printf(...)", 'LOG("%d", n);', 'printf("%d", n);'),
        (
            "LOG(f, ...)=put(1, f, ##__VA_ARGS__)",
            'LOG("a"); LOG("b", 2);',
            'put(1, "a"); put(1, "b", 2);',
        ),
    ],
)
def test_the_rest_of_the_arguments_is_passed_on(project, replace, use, new):
    project.write({"a.cc": f"#define LOG(...) log(__VA_ARGS__)\nvoid f() {{ {use} }}\n"})
    project.apply("--replace", replace)
    assert project.read("a.cc") == f"void f() {{ {new} }}\n"


@pytest.mark.parametrize(
    ("use", "fits"),
    [
        ("static MARK void f();", False),
        ("void f(int) MARK;", False),
        ("MARK static void f();", True),
        ("void f(int a MARK) { if (a) MARK {} }", True),
    ],
)
def test_a_standard_attribute_goes_only_where_it_may_stand(project, use, fits):
    project.write({"a.cc": f"#define MARK __attribute__((cold))\n{use}\n"})
    run = project.run("apply", "--replace", "MARK=[[gnu::cold]]")
    assert (run.status == 0) == ("standard attribute" not in run.err) == fits


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ('const char* a = TAG;\nconstexpr char kTag[] = "ab";', "only further down"),
        ('constexpr const char* kTag = "ab";\nint n = sizeof(TAG) - 1;', "no array"),
        ('constexpr char kTag[] = "ab";\nint g(int kTag);\nint n = sizeof(TAG) - 1;', ""),
        ('constexpr auto& kTag = "ab";\nint n = sizeof(TAG);', ""),
        ('constexpr const char* kTag = "ab";\nint n = sizeof(TAG[0]);', ""),
    ],
)
def test_a_constant_must_serve_where_its_macro_did(project, code, cause):
    project.write({"a.cc": f'#define TAG "ab"\n{code}\n'})
    run = project.run("apply", "--replace", "TAG=kTag")
    assert run.status == bool(cause) and cause in run.err


def test_a_source_that_the_build_compiles_is_no_dead_header(project):
    files = {"all.c": '#ifdef MT\n#include "b.c"\n#endif\nint a;\n', "b.c": "int b;\n"}
    project.write(files | {"CMakeLists.txt": "add_library(x b.c)\n"})
    assert "git rm" not in project.apply("--never-defined", "MT").err


def test_a_comma_does_not_dangle_where_there_is_no_rest(project):
    project.write({"a.cc": '#define LOG(...) log(__VA_ARGS__)\nvoid f() { LOG("a"); }\n'})
    assert "##" in project.refuses("--replace", "LOG(f, ...)=put(f, __VA_ARGS__)").err
