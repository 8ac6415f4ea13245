"""A macro gives way to a constant just where the compiler accepts that constant."""

import pytest

from tests.support import execute, table

IN_LIB = "namespace lib { constexpr int kN = 4; }\n"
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
        label=("a.c", IN_C + "void f(int x) { switch (x) { case N: break; } }\n", False),
        after_a_label=("a.c", IN_C + "void f(int x) { switch (x) { case 1: x = N; } }\n", True),
        global_array=("a.c", IN_C + "int a[N];\n", False),
        member_array=("a.c", IN_C + "struct S { int a[N + 1]; };\n", False),
        static_array=("a.c", IN_C + "void f(void) { static int a[N]; }\n", False),
        enumerator=("a.c", IN_C + "enum { kM = N };\n", False),
        local_array=("a.c", IN_C + "void f(void) { int a[N]; a[N - 1] = 0; }\n", True),
        parameter=("a.c", IN_C + "void f(int a[N]);\n", True),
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
    compiled = execute([need("gcc"), "-fsyntax-only", name], project.root)
    assert (compiled.status == 0) == is_right
