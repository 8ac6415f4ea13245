"""A macro gives way to a constant just where the compiler accepts that constant."""

import pytest

from tests.support import execute, table

IN_LIB = "namespace lib { constexpr int kN = 4; }\n"
IN_CLASS = "struct S { static constexpr int kN = 4; int f(); static int t[4]; };\n"
IN_C = "static const int kN = 4;\n"


@pytest.mark.parametrize(
    ("name", "code", "is_right"),
    **table(
        outside=("a.cc", IN_LIB + "int f() { return N; }\n", False),
        with_a_parameter_of_it=(
            "a.cc",
            IN_LIB + "namespace lib { struct T; }\nint f(lib::T*) { return N; }\n",
            False,
        ),
        in_another=("a.cc", IN_LIB + "namespace app { int a = N; }\n", False),
        inside=("a.cc", IN_LIB + "namespace lib { int a = N; }\n", True),
        nested=("a.cc", IN_LIB + "namespace lib::in { int a = N; }\n", True),
        qualified_function=(
            "a.cc",
            IN_LIB + "namespace lib { int f(int*); }\nint lib::f(int a[N]) { return N; }\n",
            True,
        ),
        qualified_array=(
            "a.cc",
            IN_LIB + "namespace lib { extern int t[1]; }\nint lib::t[] = {N};\n",
            True,
        ),
        member_initializer=(
            "a.cc",
            IN_LIB + "namespace lib { struct A { A(); int a, b; }; }\n"
            "lib::A::A() : a{N}, b(N) { a = N; }\n",
            True,
        ),
        directive=("a.cc", IN_LIB + "int f() { using namespace lib; return N; }\n", True),
        declaration=("a.cc", IN_LIB + "using lib::kN;\nint a = N;\n", True),
        only_std=("a.cc", IN_LIB + "namespace std {}\nusing namespace std;\nint a = N;\n", False),
        inline=("a.cc", "inline " + IN_LIB + "int a = N;\n", True),
        anonymous=("a.cc", "namespace { constexpr int kN = 4; }\nint a = N;\n", True),
        linkage=("a.cc", 'extern "C" { const int kN = 4; }\nint a = N;\n', True),
        opened_by_a_macro=(
            "a.cc",
            IN_LIB + "#define OPEN namespace lib {\n#define CLOSE }\nOPEN\nint a = N;\nCLOSE\n",
            True,
        ),
        using_another=("a.cc", IN_LIB + "namespace b {}\nusing namespace b;\nint a = N;\n", False),
        using_an_alias=(
            "a.cc",
            IN_LIB + "namespace l = lib;\nusing namespace l;\nint a = N;\n",
            True,
        ),
        using_by_a_macro=(
            "a.cc",
            IN_LIB + "#define USE(n) using namespace n;\nUSE(lib)\nint a = N;\n",
            True,
        ),
        through_a_macro=("a.cc", IN_LIB + "#define M (N + 1)\nint a = M;\n", False),
        through_two_macros=(
            "a.cc",
            IN_LIB + "#define M N\n#define F(x) x * M\nint a = F(2);\n",
            False,
        ),
        macro_used_inside=("a.cc", IN_LIB + "#define M N\nnamespace lib { int a = M; }\n", True),
        macro_that_opens_it=(
            "a.cc",
            IN_LIB + "#define D(a) namespace lib { int a = N; }\nD(a)\n",
            True,
        ),
        macro_that_is_qualified=("a.cc", IN_LIB + "#define M N\nint a = lib::M;\n", True),
        outside_its_class=("a.cc", IN_CLASS + "int f() { return N; }\n", False),
        in_a_method=("a.cc", IN_CLASS + "int S::f() { return N; }\n", True),
        in_a_static_member=("a.cc", IN_CLASS + "int S::t[N] = {N};\n", True),
        in_a_subclass=("a.cc", IN_CLASS + "using B = S;\nstruct D : B { int a = N; };\n", True),
        in_a_subclass_that_a_macro_makes=(
            "a.cc",
            IN_CLASS + "#define TEST(base) struct T : base { int g(); }; int T::g()\n"
            "TEST(S) { return N; }\n",
            True,
        ),
        enumerator_of_a_namespace=(
            "a.cc",
            "namespace lib { enum { kN = 4 }; }\nint a = N;\n",
            False,
        ),
        enumerator_of_a_class=("a.cc", "struct S { enum { kN = 4 }; };\nint a = N;\n", False),
        scoped_enumerator=("a.cc", "enum class E { kN = 4 };\nauto a = N;\n", False),
        next_enumerator=("a.cc", "enum class E : int { kN = 4, kM = N };\n", True),
        plain_enumerator=("a.cc", "enum E { kN = 4 };\nint a = N;\n", True),
        size_through_a_macro=("a.c", IN_C + "#define M (N + 1)\nint a[M];\n", False),
        size_in_a_macro=(
            "a.c",
            IN_C + "#define D(a) static int a[N]\nvoid f(void) { D(a); }\n",
            False,
        ),
        size_in_parentheses=("a.c", IN_C + "int a[(N + 1)];\n", False),
        index_in_a_macro=(
            "a.c",
            IN_C + "#define L(a) a[N - 1]\nint f(int* p) { return L(p); }\n",
            True,
        ),
        index_in_a_static=("a.c", IN_C + "#define L(a) &a[N]\nint t[9];\nint* p = L(t);\n", True),
        named_like_its_namespace=("a.cc", IN_LIB + "int f(int lib) { return N; }\n", False),
        result_of_its_class=("a.cc", IN_CLASS + "S* make() { return new S[N]; }\n", False),
        in_another_class=("a.cc", IN_CLASS + "struct O { int b[N]; };\n", False),
        after_an_attribute=("a.cc", IN_CLASS + "alignas(16) int S::t[N] = {1};\n", True),
        only_quoted_outside=(
            "a.cc",
            IN_LIB + "#define M N\n#define STR(x) #x\nauto s = STR(M);\n",
            True,
        ),
        macro_redefined=("a.cc", IN_LIB + "#define M N\n#undef M\n#define M 3\nint a = M;\n", True),
        enumerator_in_a_c_struct=("a.c", "struct S { enum { kN = 4 } e; };\nint a[N];\n", True),
        size_as_an_argument=("a.c", IN_C + "#define ARRAY(n, s) char n[s]\nARRAY(a, N);\n", False),
        index_in_a_function_that_a_macro_makes=(
            "a.c",
            IN_C
            + "#define L(p) p[N]\n#define DEF(n) static int n(int* p) { return L(p); }\nDEF(f)\n",
            True,
        ),
        width=("a.c", IN_C + "struct S { unsigned a : N; };\n", False),
        asserted=("a.c", IN_C + '_Static_assert(N == 4, "");\n', False),
        designator=("a.c", IN_C + "int a[] = {1, [N] = 1};\n", False),
        initialized_local=("a.c", IN_C + "void f(void) { int a[N] = {0}; }\n", False),
        beside_a_member_of_its_type=(
            "a.cc",
            IN_LIB + "namespace lib { struct A {}; }\nstruct B { lib::A a; int x[N]; };\n",
            False,
        ),
        array_of_its_type=(
            "a.cc",
            IN_LIB + "namespace lib { struct A {}; }\nlib::A a[N];\n",
            False,
        ),
        table_of_its_class=(
            "a.cc",
            "struct S { static const int kN = 4; static int (*t[4])(); };\nint (*S::t[N])();\n",
            True,
        ),
        after_a_sizeof=("a.c", IN_C + "char a[sizeof(int) * N];\n", False),
        second_declarator=("a.c", IN_C + "int x = 1, a[N];\n", False),
        table_of_functions=("a.c", IN_C + "void (*table[N])(void);\n", False),
        local_string=("a.c", IN_C + 'void f(void) { char b[N] = "abc"; }\n', False),
        in_a_method_of_another=(
            "a.cc",
            IN_CLASS + "struct O { int g(); };\nint O::g() { return N; }\n",
            False,
        ),
        label=("a.c", IN_C + "void f(int x) { switch (x) { case N: break; } }\n", False),
        after_a_label=("a.c", IN_C + "void f(int x) { switch (x) { case 1: x = N; } }\n", True),
        global_array=("a.c", IN_C + "int a[N];\n", False),
        member_array=("a.c", IN_C + "struct S { int a[N + 1]; };\n", False),
        static_array=("a.c", IN_C + "void f(void) { static int a[N]; }\n", False),
        enumerator=("a.c", IN_C + "enum { kM = N };\n", False),
        local_array=("a.c", IN_C + "void f(void) { int a[N]; }\n", False),
        local_rows=("a.c", IN_C + "typedef int T;\nvoid f(void) { T x, *a[2][N]; }\n", False),
        aligned=(
            "a.c",
            IN_C + "void f(void) { float __attribute__((aligned(16))) b[N]; }\n",
            False,
        ),
        of_a_macros_type=(
            "a.c",
            IN_C + "#define OF(t) t\nvoid f(void) { OF(int) *b[N]; }\n",
            False,
        ),
        declared_by_a_macro=(
            "a.c",
            IN_C + "#define DECLARE(t, v) t v\nvoid f(void) { DECLARE(int, b)[N]; }\n",
            False,
        ),
        named_like_its_tag=(
            "a.c",
            IN_C + "struct e { int x; };\nstruct e e[9];\nint f(void) { return e[N].x; }\n",
            True,
        ),
        index_after_a_test=("a.c", IN_C + "void f(int* p) { if (p) p[N] = 1; }\n", True),
        namespace_named_by_a_macro=(
            "a.cc",
            "#define NS lib\nnamespace NS { constexpr int kN = 4; }\n"
            "namespace lib { int a = N; }\n",
            True,
        ),
        in_a_namesake=(
            "a.cc",
            "namespace x::in { constexpr int kN = 4; }\nnamespace y::in { int a = N; }\n",
            False,
        ),
        opened_in_two_steps=(
            "a.cc",
            "namespace x::in { constexpr int kN = 4; }\n"
            "namespace x { namespace in { int a = N; } }\n",
            True,
        ),
        used_by_a_namesake=(
            "a.cc",
            IN_LIB + "namespace x::in { using namespace lib; }\nnamespace y::in { int a = N; }\n",
            False,
        ),
        using_in_both_branches=(
            "a.cc",
            IN_LIB
            + "#if X\nusing namespace lib;\n#else\nusing namespace lib;\n#endif\nint a = N;\n",
            True,
        ),
        in_a_method_of_a_nested_namespace=(
            "a.cc",
            IN_LIB + "namespace out::in { constexpr int kN = 4; int f(); }\n"
            "int out::in::f() { return N; }\n",
            True,
        ),
        in_a_namespace_and_a_class=(
            "a.cc",
            IN_CLASS + IN_LIB + "namespace lib { int a = N; }\n",
            True,
        ),
        with_a_member_after_a_label=(
            "a.c",
            IN_C + "void f(int a) { done: a = a ? 1 : N; }\n",
            True,
        ),
        used_only_where_skipped=("a.cc", IN_LIB + "#define M N\n#if 0\nint a = M;\n#endif\n", True),
        using_a_macro=("a.cc", IN_LIB + "#define NS lib\nusing namespace NS;\nint a = N;\n", True),
        using_in_some_builds=(
            "a.cc",
            IN_LIB + "#ifdef X\nusing namespace lib;\n#endif\nint a = N;\n",
            False,
        ),
        pointer_to_an_array=("a.c", IN_C + "void f(void) { int (*a)[N]; }\n", False),
        parameter=("a.c", IN_C + "void f(int a[N]);\n", False),
        unnamed_parameter=("a.c", IN_C + "void f(char *[N]);\n", False),
        compound_literal=("a.c", IN_C + "void f(int* p) { p = (int[N]){0}; }\n", False),
        literal_of_structs=(
            "a.c",
            IN_C + "struct P { int x; };\nvoid f(void* p) { p = (struct P[N]){0}; }\n",
            False,
        ),
        cast_to_rows=("a.c", IN_C + "void f(void* p) { p = (int (*)[N])p; }\n", False),
        size_of_an_array_type=("a.c", IN_C + "char a[sizeof(int[N])];\n", False),
        index=("a.c", IN_C + "void f(int** a, int k) { a[0][N - 1] = k * a[N][0]; }\n", True),
        index_of_a_result=(
            "a.c",
            IN_C + "int* g(int);\nint f(int* p) { return g(*p)[N]; }\n",
            True,
        ),
        index_behind_a_pointer=("a.c", IN_C + "void f(int (*p)[9]) { (*p)[N] = 1; }\n", True),
        index_of_a_member=(
            "a.c",
            IN_C + "struct P { int t[9]; };\nvoid f(struct P p) { p.t[N] = 1; }\n",
            True,
        ),
        using_in_another_namespace=(
            "a.cc",
            IN_LIB + "namespace a { using namespace lib; }\nint x = N;\n",
            False,
        ),
        inside_a_namespace_that_uses_it=(
            "a.cc",
            IN_LIB + "namespace a { using namespace lib; }\nnamespace a { int x = N; }\n",
            True,
        ),
        using_one_that_uses_it=(
            "a.cc",
            IN_LIB + "namespace a { using namespace lib; }\nusing namespace a;\nint x = N;\n",
            True,
        ),
        using_in_an_unnamed_namespace=(
            "a.cc",
            IN_LIB + "namespace { using namespace lib; }\nint x = N;\n",
            True,
        ),
        using_in_another_function=(
            "a.cc",
            IN_LIB + "void f() { using namespace lib; }\nint x = N;\n",
            False,
        ),
        declared_in_another_function=(
            "a.cc",
            IN_LIB + "void f() { using lib::kN; }\nint x = N;\n",
            False,
        ),
        declared_in_this_function=("a.cc", IN_LIB + "int f() { using lib::kN; return N; }\n", True),
        using_it_later=("a.cc", IN_LIB + "int x = N;\nusing namespace lib;\n", False),
        declared_later=("a.cc", IN_LIB + "int x = N;\nusing lib::kN;\n", False),
        only_an_alias=("a.cc", IN_LIB + "namespace l = lib;\nint x = N;\n", False),
        using_in_an_unused_macro=(
            "a.cc",
            IN_LIB + "#define USE using namespace lib;\nint x = N;\n",
            False,
        ),
        using_in_a_used_macro=(
            "a.cc",
            IN_LIB + "#define USE using namespace lib;\nUSE\nint x = N;\n",
            True,
        ),
        using_in_the_same_macro=(
            "a.cc",
            IN_LIB + "#define F(f) int f() { using namespace lib; return N; }\nF(g)\n",
            True,
        ),
        using_inside_a_macros_braces=(
            "a.cc",
            IN_LIB + "#define F(f) void f() { using namespace lib; }\nF(g)\nint x = N;\n",
            False,
        ),
        passed_to_another_macro=(
            "a.cc",
            IN_LIB + "#define NS(n) namespace n {}\nNS(lib)\nint x = N;\n",
            False,
        ),
        with_a_base_from_it=(
            "a.cc",
            IN_LIB + "namespace lib { struct B {}; }\nstruct D : lib::B { int x = N; };\n",
            False,
        ),
        size=("a.c", IN_C + "char a[sizeof(N)];\n", True),
        from_an_enum=("a.c", "enum { kN = 4 };\nint a[N];\n", True),
        label_in_cpp=("a.cc", IN_C + "void f(int x) { switch (x) { case N: break; } }\n", True),
    ),
)
def test_a_constant_replaces_a_macro_only_where_it_compiles(project, need, name, code, is_right):
    project.write({name: "#define N 4\n" + code})
    if is_right:
        project.apply("--replace", "N=kN")
    else:
        assert "kN" in project.refuses("--replace", "N=kN").text
        project.write({name: "#define N kN\n" + code})
    # MSVC has no arrays of variable length, and elsewhere their `sizeof` is no constant.
    compiled = execute([need("gcc"), "-fsyntax-only", "-Werror=vla", name], project.root)
    assert (compiled.status == 0) == is_right


@pytest.mark.parametrize(
    ("first", "options", "status"),
    **table(
        no_header=("", (), 1),
        in_a_comment=("// no stdbool.h here", (), 1),
        only_for_cpp=("#ifdef __cplusplus\nbool b = true;\n#endif", (), 1),
        included=("#include <stdbool.h>", (), 0),
        added=("", ("--add-include", "<stdbool.h>"), 0),
    ),
)
@pytest.mark.parametrize("use", ["int a = ON;", "#if ON\nint a;\n#endif"])
def test_true_needs_its_header_in_c(project, first, options, status, use):
    project.write({"a.c": f"{first}\n#define ON 1\n{use}\n"})
    run = project.run("apply", "--replace", "ON=true", *options)
    assert (run.status, "ON" in project.read("a.c")) == (status, bool(status)), run.text
