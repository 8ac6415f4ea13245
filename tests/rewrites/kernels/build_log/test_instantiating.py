import random

import pytest

from refactor.verify.toolchain import cuda_library_flags
from tests.rewrites.kernels.build_log.support import build, mend, mend_and_run
from tests.rewrites.retire.test_assuming import lines
from tests.support import execute, seeds, table

HEADER = """\
#pragma once
#include <cstdint>
#include <string>
#include <vector>
namespace lib {
enum Mode { kSlow, kFast = 4, kSafe };
enum class Side { kLeft, kRight };
constexpr int kWide = 2 * 8;
struct CpuDevice {};
struct GpuDevice {};
namespace data { struct Dense {}; struct Sparse {}; }
template <typename T> struct Pair { T a, b; };
using Index = std::int64_t;
template <typename T> T Sum(const T* values, float scale);
template <typename T> T Sum(const std::vector<T>& values, float scale);
template <typename T, int kMode, int kSize> void Run(T* out);
template <Side kSide, bool kIsOn> int Pick();
template <typename... Ts> int Count(Ts... values);
template <typename T> struct Box {
  Box();
  ~Box();
  T Get() const;
  static int made;
  template <typename U> U As() const;
};
struct Matrix { template <typename Source> Matrix(Source* source, int rows); };
}
"""
DEFINITIONS = """\
#include "lib.h"
namespace lib {
template <typename T> T Sum(const T* values, float scale) { return T(); }
template <typename T> T Sum(const std::vector<T>& values, float scale) { return T(); }
template <typename T, int kMode, int kSize> inline void Run(T* out) {}
template <Side kSide, bool kIsOn> int Pick() { return 0; }
template <typename... Ts> int Count(Ts... values) { return 0; }
template <typename T> Box<T>::Box() {}
template <typename T> Box<T>::~Box() {}
template <typename T> T Box<T>::Get() const { return T(); }
template <typename T> int Box<T>::made = 0;
template <typename T> template <typename U> U Box<T>::As() const { return U(); }
template <typename Source> Matrix::Matrix(Source* source, int rows) {}
"""
RUN = "#define RUN(mode, type, size) template void Run<type, mode, size>(type*);\n"
BOTH = "#define BOTH(n) RUN(kSlow, float, n) RUN(kSlow, double, n)\n"


def library(project, siblings, use):
    main = f'#include "lib.h"\nusing namespace lib;\nint main() {{ {use}; }}\n'
    return project.write(
        {"lib.h": HEADER, "lib.cc": f"{DEFINITIONS}{siblings}\n}}\n", "main.cc": main}
    )


def in_namespace(*lines):
    return [*lines, "}  // namespace lib"]


@pytest.mark.parametrize(
    ("siblings", "use", "added"),
    **table(
        only_what_depends_changes=(
            "template float Sum<float>(const float* v, float scale);",
            "Sum<double>(nullptr, 1)",
            ["template double Sum<double>(const double* v, float scale);"],
        ),
        deduced=(
            "template int Sum(const int* values, float scale);",
            "Sum<char>(nullptr, 1)",
            ["template char Sum(const char* values, float scale);"],
        ),
        pointer=(
            "template int Sum<int>(const int*, float);",
            "Sum<int*>(nullptr, 1)",
            ["template int* Sum<int*>(int* const* values, float);"],
        ),
        other_overload=(
            "template int Sum<int>(const int*, float);",
            "Sum(std::vector<int>(), 1)",
            ["template int Sum<int>(const std::vector<int>& values, float scale);"],
        ),
        string=(
            "template int Sum<int>(const int*, float);",
            "Sum<std::string>(nullptr, 1)",
            ["template std::string Sum<std::string>(const std::string*, float);"],
        ),
        fixed_width=(
            "template class Box<std::int32_t>;",
            "Box<Index>().Get()",
            ["template class Box<std::int64_t>;"],
        ),
        not_the_alias=(
            "template class Box<Index>;",
            "Box<long long>().Get()",
            [
                "#if !defined(_WIN32) && !defined(__APPLE__)",
                "template class Box<long long>;",
                "#endif",
            ],
        ),
        enumerator_for_an_int=(
            RUN + "RUN(kSlow, float, kWide)\n#undef RUN",
            "Run<float, kSafe, 16>(nullptr)",
            ["RUN(kSafe, float, kWide)"],
        ),
        all_arguments_differ=(
            RUN + "RUN(kSlow,float,1);",
            "Run<data::Dense, kFast, 7>(nullptr)",
            ["RUN(kFast,data::Dense,7);"],
        ),
        one_call_for_two=(
            RUN + BOTH + "BOTH(1)",
            "Run<float, 0, 2>(nullptr); Run<double, 0, 2>(nullptr)",
            ["BOTH(2)"],
        ),
        the_outer_macro_would_repeat=(
            RUN + BOTH + "BOTH(1)\nRUN(kSlow, double, 2)",
            "Run<float, 0, 2>(nullptr)",
            ["RUN(kSlow, float, 2)"],
        ),
        x_macro=(
            "#define EACH(X) X(int) X(char)\n#define BOX(T) template struct Box<T>;\nEACH(BOX)",
            "Box<float>().Get()",
            ["BOX(float)"],
        ),
        pasted=(
            "#define ON(kind) template struct Box<kind##Device>\nON(Cpu);",
            "Box<GpuDevice>().Get()",
            ["ON(Gpu);"],
        ),
        qualified_by_the_macro=(
            "#define FROM(S) template Matrix::Matrix(data::S*, int);\nFROM(Dense)",
            "data::Sparse s; Matrix m(&s, 1)",
            ["FROM(Sparse)"],
        ),
        wrapped_by_the_macro=(
            "#define PAIRS(T) template class Box<Pair<T>>;\nPAIRS(int)",
            "Box<Pair<float>>().Get()",
            ["PAIRS(float)"],
        ),
        the_macro_cannot=(
            "#define PAIRS(T) template class Box<Pair<T>>;\nPAIRS(int)",
            "Box<float>().Get()",
            [
                "template Box<float>::Box();",
                "template float Box<float>::Get() const;",
                "template Box<float>::~Box();",
            ],
        ),
        scoped_enum=(
            "template int Pick<Side::kLeft, true>();",
            "Pick<Side::kRight, false>()",
            ["template int Pick<Side::kRight, false>();"],
        ),
        member_template=(
            "template class Box<int>;",
            "Box<int>().As<char>()",
            in_namespace("template char Box<int>::As<char>() const;"),
        ),
        first_enum=(
            "",
            "Pick<Side::kRight, true>()",
            in_namespace("template int Pick<Side::kRight, true>();"),
        ),
        first_inline=(
            "",
            "Run<int, 4, -1>(nullptr)",
            in_namespace("template void Run<int, 4, -1>(int* out);"),
        ),
        first_pack=(
            "",
            "Count(1, 2.0)",
            in_namespace("template int Count<int, double>(int, double);"),
        ),
        first_variable=("", "return Box<int>::made", in_namespace("template int Box<int>::made;")),
        first_by_macro=(RUN, "Run<int, 1, 2>(nullptr)", in_namespace("RUN(1, int, 2)")),
    ),
)
def test_a_specialization_is_instantiated_like_its_siblings(project, siblings, use, added):
    assert mend_and_run(library(project, siblings, use)) == {"lib.cc": added}


@pytest.mark.parametrize("linker", [("clang++", "-fuse-ld=lld"), ("g++", "-Wl,--no-demangle")])
def test_it_stands_under_its_siblings_condition_in_each_parallel_list(project, need, linker):
    need(linker[0])
    if "-fuse-ld=lld" in linker:
        need("ld.lld")
    first = "template class Box<int>;\n"
    library(project, f"#ifdef A\n{first}#else\n{first}#endif", "Box<char>().Get()")
    mend_and_run(project, linker)
    both = first + first.replace("int", "char")
    assert f"#ifdef A\n{both}#else\n{both}#endif" in project.read("lib.cc")


def test_an_extern_declaration_gets_its_definition(project):
    library(project, "", "Box<int>().Get()")
    project.write({"lib.h": HEADER + "extern template struct lib::Box<int>;\n"})
    assert mend_and_run(project) == {"lib.cc": ["template struct lib::Box<int>;"]}


def test_a_type_gets_its_include_and_line_endings_stay(project):
    library(project, "template class Box<int>;", "Box<Own>().Get()")
    main = '#include "own.h"\n' + project.read("main.cc")
    source = project.read("lib.cc").replace("\n", "\r\n")
    project.write({"own.h": "struct Own {};\n", "main.cc": main, "lib.cc": source})
    assert mend_and_run(project) == {"lib.cc": ['#include "own.h"', "template class Box<Own>;"]}
    assert project.read("lib.cc").count("\n") == project.read("lib.cc").count("\r\n")


@pytest.mark.parametrize(
    ("siblings", "symbol", "cause"),
    [
        ("template class Box<Index>;", "lib::Box<long>::Get() const", "already instantiated"),
        ("#ifdef W\ntemplate class Box<int>;\n#endif", "lib::Box<int>::Box()", "where defined(W)"),
        ("template class Box<pid_t>;", "lib::Box<int>::Box()", "under another name"),
        ("template <class T> void Lost(T);", "void lib::Lost<int>(int)", "never defined"),
        ("", "void thrust::sort<int>(int)", "it is foreign"),
        ("", "vtable for lib::Matrix", "vtable"),
        ("", "__cudaRegisterLinkedBinary_5a1_4_a_cu_9", "device link is missing"),
    ],
)
def test_a_symbol_that_is_left_gets_its_cause(project, siblings, symbol, cause):
    before = library(project, siblings, "").files()
    run = mend(project, f"main.cc:(.text+0x1): undefined reference to `{symbol}'\n", status=1)
    assert (cause in run.err, "nothing to mend" in run.err, project.files()) == (True, True, before)


def test_a_kernel_is_instantiated_from_the_log_of_nvcc(project, need):
    nvcc = need("nvcc")
    head = "template <typename T, int kSize> __global__ void Fill(T* __restrict__ out)"
    project.write(
        {
            "fill.cu": f"#include <cuda_fp16.h>\n{head} {{}}\n"
            "template __global__ void Fill<half, 4>(half* __restrict__ out);\n",
            "main.cu": f"#include <cuda_fp16.h>\n{head};\n"
            "int main(int n, char**) { if (n > 1) Fill<half, 8><<<1, 1>>>(nullptr); }\n",
        }
    )
    assert mend_and_run(project, [nvcc, "-rdc=true", *cuda_library_flags(nvcc)]) == {
        "fill.cu": ["template __global__ void Fill<half, 8>(half* __restrict__ out);"]
    }


@pytest.mark.parametrize("seed", seeds(8, quick=2))
def test_deleted_instantiations_of_generated_programs_come_back(project, seed):
    chance = random.Random(seed)
    choices = {
        "type": ["float", "unsigned char", "Index", "data::Dense", "Pair<int>", "std::string"],
        "mode": ["kSlow", "kFast", "kSafe"],
        "size": ["1", "kWide", "256"],
    }
    order = chance.sample(list(choices), 3)
    macro = f"#define MAKE({', '.join(order)}) template void Run<type, mode, size>(type*);\n"
    rows = [{name: chance.choice(own) for name, own in choices.items()} for _ in range(9)]
    rows = list({str(row): row for row in rows}.values())
    form = chance.choice(
        [
            "MAKE({" + "}, {".join(order) + "})",
            "template void Run<{type}, {mode}, {size}>({type}*);",
        ]
    )
    lines = [form.format(**row) for row in rows]
    uses = "; ".join("Run<{type}, {mode}, {size}>(nullptr)".format(**row) for row in rows)
    assert build(library(project, macro + "\n".join(lines), uses)).status == 0
    added = mend_and_run(library(project, macro + "\n".join(lines[3:]), uses))["lib.cc"]
    assert [line[:5] for line in added] == [form[:5]] * 3


def test_a_class_below_the_end_of_a_namespace_is_found(project):
    macro = "#define OF(S) template class Box<data::S>;\nOF(Dense)"
    library(project, macro, "Box<data::Late>().Get()")
    late = "namespace lib::data {\nnamespace in {}  // namespace in\nstruct Late : Dense {};\n}\n"
    assert mend_and_run(project.write({"lib.h": HEADER + late})) == {"lib.cc": ["OF(Late)"]}


@pytest.mark.parametrize(("flags", "line"), [("-DUSE_HALF", 3), ("", 5)])
def test_one_command_shows_whether_the_build_now_links(project, need, flags, line):
    need("cmake")
    definition = "template <class T> T F(T x) { return x; }\n"
    project.write(
        {
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(p CXX)\n"
            "add_executable(m m.cc l.cc)\nenable_testing()\nadd_test(NAME m COMMAND m)\n",
            "l.cc": definition + "#ifdef USE_HALF\ntemplate short F<short>(short);\n#endif\n",
            "m.cc": "template <class T> T F(T x);\nint main() { return F(0); }\n",
        }
    )
    execute(["cmake", "-B", "../build", f"-DCMAKE_CXX_FLAGS={flags}"], project.root)
    log = execute(["cmake", "--build", "../build"], project.root).text
    run = mend(project, log, "--verify", "--test", "-p", "../build")
    assert "1 mended, 0 left" in run.err
    assert project.read("l.cc").splitlines()[line].startswith("template int F<int>(int")


F = "template <class T> T F(T x)"
S = "template <class T> struct S { void a(); void b(); };"
S_MEMBERS = "template <class T> void S<T>::a() {} / template <class T> void S<T>::b() {}"


def three_files(project, header, source, main):
    files = {
        "l.h": header,
        "l.cc": f'#include "l.h" / {source}',
        "m.cc": f'#include "l.h" / {main}',
    }
    return project.write({path: lines(text) for path, text in files.items()})


@pytest.mark.parametrize(
    ("header", "source", "main", "added"),
    **table(
        not_the_default=(
            "template <class T, bool C = false> T F(T x);",
            "template <class T, bool C> T F(T x) { return x; } / template int F<int>(int);",
            "F<char, true>(1); F<long>(1)",
            ["template char F<char, true>(char);", "template long F<long>(long);"],
        ),
        beside_the_default=(
            "template <class T, int N = 4> struct V { T Get(); };",
            "template <class T, int N> T V<T, N>::Get() { return N; } / template struct V<int>;",
            "V<int, 8>().Get()",
            ["template struct V<int, 8>;"],
        ),
        long_double=(
            f"{F};",
            f"{F} {{ return x; }} / template double F<double>(double);",
            "F(1.L)",
            ["template long double F<long double>(long double);"],
        ),
        a_member_exists=(
            S,
            f"{S_MEMBERS} / template struct S<int>; / template void S<float>::b();",
            "S<float>().a()",
            ["template void S<float>::a();"],
        ),
        a_member_is_specialized=(
            S,
            f"{S_MEMBERS} / template struct S<int>; / template <> void S<float>::b() {{}}",
            "S<float>().a()",
            ["template void S<float>::a();"],
        ),
        half_of_the_macro_exists=(
            f"{F};",
            f"{F} {{ return x; }} / template <class T> void G(T) {{}} "
            "/ #define I(T) template T F<T>(T); template void G<T>(T); "
            "/ I(int) / template void G(char);",
            "F('a')",
            ["template char F<char>(char x);"],
        ),
        nearer_namesake=(
            f"struct P {{}}; / namespace n {{ struct P {{}}; {F}; }}",
            f"namespace n {{ / {F} {{ return x; }} / template int F<int>(int); / }}",
            "n::F(P())",
            ["template ::P F<::P>(::P);"],
        ),
        nearer_namespace=(
            f"namespace d {{ struct P {{}}; }} / namespace n {{ namespace d {{ int g(); }} {F}; }}",
            f"namespace n {{ / {F} {{ return x; }} / template int F<int>(int); / }}",
            "n::F(d::P())",
            ["template ::d::P F<::d::P>(::d::P);"],
        ),
        an_operator=(
            "template <class T> struct M {}; / template <class T> M<T> operator+(M<T>, M<T>);",
            "template <class T> M<T> operator+(M<T> a, M<T>) { return a; } "
            "/ template M<int> operator+(M<int>, M<int>);",
            "M<char>() + M<char>()",
            ["template M<char> operator+(M<char> a, M<char>);"],
        ),
        a_conversion=(
            "template <class T> struct C { operator bool() const; };",
            "template <class T> C<T>::operator bool() const { return 0; }",
            "return bool(C<int>())",
            ["template C<int>::operator bool() const;"],
        ),
        member_template_then_member=(
            "template <class T> struct M { template <int N> void At(); void Z(); };",
            "template <class T> template <int N> void M<T>::At() {} "
            "/ template <class T> void M<T>::Z() {} / template struct M<int>;",
            "M<char>().At<3>(); M<char>().Z()",
            ["template void M<char>::At<3>();", "template void M<char>::Z();"],
        ),
        namespace_by_macro=(
            f"#define OPEN namespace n {{ / #define CLOSE }} / OPEN / {F}; / CLOSE",
            f"OPEN / {F} {{ return x; }} / CLOSE",
            "n::F(1)",
            ["template int F<int>(int x);"],
        ),
        function_as_argument=(
            (
                "inline void Add(int) {} / inline void Mul(int) {} / "
                "template <void (*f)(int)> void B();"
            ),
            "template <void (*f)(int)> void B() {} / template void B<Add>();",
            "B<Mul>()",
            ["template void B<Mul>();"],
        ),
        pasted_type=(
            f"{F};",
            f"{F} {{ return x; }} / #define I(T) template T F<T>(T); int has_##T; / I(int)",
            "F(1ULL)",
            ["template unsigned long long F<unsigned long long>(unsigned long long x);"],
        ),
        names_a_c_function=(
            f"{F};",
            f"{F} {{ return x; }} "
            '/ #define I(n, T) template T F<T>(T); extern "C" void c_##n(T) {} / I(i32, int)',
            "F(1.0)",
            ["template double F<double>(double x);"],
        ),
        result_by_trait=(
            "template <class T> struct A { using type = T; }; "
            "/ template <class T> typename A<T>::type G(T*);",
            "template <class T> typename A<T>::type G(T*) { return 0; } "
            "/ #define I(T, R) template R G<T>(T*); / I(int, int)",
            "G((char*)0)",
            ["template typename A<char>::type G<char>(char*);"],
        ),
        enumerator_under_an_if=(
            "enum E { kA, / #ifdef X / kX, / #endif / kB }; / template <E e> void M();",
            "template <E e> void M() {} / template void M<kA>();",
            "M<kB>()",
            ["template void M<static_cast<E>(1)>();"],
        ),
        defined_in_both_branches=(
            f"{F};",
            f"#ifdef X / {F} {{ return x; }} / #else / {F} {{ return -x; }} / #endif",
            "F(1)",
            ["template int F<int>(int x);"],
        ),
        a_call_operator=(
            "struct K { template <class T> void operator()(T) const; };",
            "template <class T> void K::operator()(T) const {} "
            "/ template void K::operator()<int>(int) const;",
            "K()('a')",
            ["template void K::operator()<char>(char) const;"],
        ),
    ),
)
def test_what_c_plus_plus_lets_a_sibling_leave_unsaid(project, header, source, main, added):
    three_files(project, header, source, f"int main() {{ {main}; }}")
    assert sorted(mend_and_run(project)["l.cc"]) == added


def test_each_member_is_instantiated_where_it_is_defined(project):
    first, second = (f"{own} / template struct S<int>;" for own in S_MEMBERS.split(" / "))
    three_files(project, S, first, "int main() { S<char>().a(); S<char>().b(); }")
    added = mend_and_run(project.write({"k.cc": lines(f'#include "l.h" / {second}')}))
    assert added["l.cc"] == added["k.cc"] == ["template struct S<char>;"]


def test_a_library_is_preferred_to_a_test(project):
    source = f"{F} {{ return x; }} / template int F<int>(int);"
    three_files(project, f"{F};", source, "int main() { F(1.0); }")
    project.write({"tests/t.cc": lines(source.replace("int", "float"))})
    assert list(mend_and_run(project)) == ["l.cc"]


API = '#define API __attribute__((visibility("default")))'


def test_an_instantiation_gets_the_export_macro_of_its_siblings(project):
    source = f"{F} {{ return x; }} / template API char F<char>(char); / template int F<int>(int);"
    mend(three_files(project, API, source, ""), "undefined reference to `int F<int>(int)'")
    assert "template API int F<int>(int);" in project.read("l.cc")


@pytest.mark.parametrize("more", ['extern "C"', "__attribute__((deprecated))"])
def test_a_macro_that_does_more_than_export_is_passed_over(project, more):
    header = f"{API} / #define OWN_API {more} API / API int a(); / OWN_API int b(); / int c();"
    mend(three_files(project, header, "int c() { return 0; }", ""), "undefined reference to `c()'")
    assert "\nAPI int c();" in project.read("l.h")


def test_a_string_brings_its_header(project):
    main = "#include <string> / int main() { F(std::string()); }"
    three_files(project, f"{F};", f"{F} {{ return x; }} / template int F<int>(int);", main)
    assert "#include <string>" in mend_and_run(project)["l.cc"]


def test_a_specialization_that_is_only_declared_is_left(project):
    source = f"{S_MEMBERS} / template struct S<int>; / template <> void S<float>::a();"
    log = build(three_files(project, S, source, "int main() { S<float>().a(); }")).stderr
    assert "never defined" in mend(project, log, status=1).err


def test_a_template_with_no_definition_is_shown_where_it_is_declared(project):
    header = "template <class T> void Other(T); / template <class T> void Lost(T);"
    log = build(three_files(project, header, "", "int main() { Lost(1); }")).stderr
    run = mend(project, log, status=1)
    assert "Define it, or this specialization of it" in run.err


def test_an_inline_definition_is_not_exported(project):
    header = '#define API __attribute__((visibility("default"))) / API int g(); / int f();'
    three_files(project, header, "inline int f() { return 0; }", "int main() { return f(); }")
    assert "is inline" in mend(project, build(project).stderr, status=1).err


@pytest.mark.parametrize(
    "argument",
    ["std::set<int, std::less<>>", "std::pair<int, std::allocator<int>>", "std::map<int, char>"],
)
def test_only_true_defaults_are_left_out(project, argument):
    head = "#include <map>\n#include <set>\ntemplate <class T> void F()"
    files = {"main.cc": f"{head};\nint main() {{ F<{argument}>(); }}\n"}
    files["lib.cc"] = f"{head} {{}}\ntemplate void F<std::set<int>>();\n"
    *_, line = mend_and_run(project.write(files))["lib.cc"]
    assert line.count(",") == 1


def test_a_macro_that_is_inline_through_another_is_dropped(project):
    macros = "#define INLINE_ATTRIBUTE inline\n#define LIB_INLINE INLINE_ATTRIBUTE\n"
    files = {"main.cc": "template <class T> T F(T);\nint main() { return F(0); }\n"}
    files["lib.cc"] = macros + "template <class T> LIB_INLINE T F(T x) { return x; }\n"
    assert mend_and_run(project.write(files)) == {"lib.cc": ["template int F<int>(int x);"]}


@pytest.mark.parametrize(
    ("opening", "parameters", "arguments"),
    **table(
        unnamed_value=("lib", "class T, int", "int, 3"),
        pointer_to_function=("lib", "void (*P)(int)", "g"),
        namespace_with_an_attribute=('[[gnu::visibility("default")]] lib', "class T", "int"),
        namespace_with_a_macro=("VISIBLE lib", "class T", "int"),
    ),
)
def test_a_definition_of_any_form_is_instantiated(project, opening, parameters, arguments):
    head = "#define VISIBLE\ninline void g(int) {}\n"
    head += f"namespace {opening} {{\ntemplate <{parameters}> void F()"
    main = f"{head};\n}}\nint main() {{ lib::F<{arguments}>(); }}\n"
    assert mend_and_run(project.write({"main.cc": main, "lib.cc": f"{head} {{}}\n}}\n"}))


def test_a_const_in_a_trailing_result_makes_no_const_member(project):
    source = "template <class T> auto f() -> const T* { return 0; }\n"
    project.write({"a.cc": f"{source}template auto f<int>() -> const int*;\n"})
    mend(project, "m.cc:(.text+0x9): undefined reference to `float const* f<float>()'")
    assert "template auto f<float>() -> const float*;" in project.read("a.cc")


@pytest.mark.parametrize("argument", ["Config", "app::Model::Node"])
def test_a_nested_or_nameless_class_gets_its_header(project, argument):
    types = (
        "namespace app { struct Model { struct Node {}; }; }\ntypedef struct { int a; } Config;\n"
    )
    main = f'#include "t.h"\ntemplate <class T> void F(T*);\nint main() {{ F(({argument}*)0); }}\n'
    library = "template <class T> void F(T*) {}\ntemplate void F<float>(float*);\n"
    added = mend_and_run(project.write({"t.h": types, "main.cc": main, "k.cc": library}))
    assert '#include "t.h"' in added["k.cc"]


def library_without(project, includes, argument, library_includes=""):
    main = f"{includes} / template <class T> void F(T*); / int main() {{ F(({argument}*)0); }}"
    library = (
        f"{library_includes} / template <class T> void F(T*) {{}} / template void F<int>(int*);"
    )
    return project.write({"main.cc": lines(main), "k.cc": lines(library)})


@pytest.mark.parametrize(
    ("includes", "argument", "library_includes", "added"),
    **table(
        one_outside_header=(
            "#include <cstdio> / #include <sys/time.h>",
            "timeval",
            "",
            "sys/time.h",
        ),
        of_the_c_library=("#include <ctime> / #include <unistd.h>", "tm", "", "time.h"),
        has_one_of_them=(
            "#include <poll.h> / #include <sys/time.h>",
            "timeval",
            "#include <sys/time.h>",
            None,
        ),
        shares_another=(
            "#include <netinet/in.h> / #include <unistd.h>",
            "sockaddr_in",
            "#include <unistd.h>",
            "netinet/in.h",
        ),
        under_an_alias=("#include <regex.h>", "regex_t", "", "regex.h"),
        built_in=("#include <unistd.h>", "__int128", "", None),
        named_in_a_comment=("#include <sys/time.h>", "timeval", "// no timeval yet", "sys/time.h"),
        named_in_a_longer_word=("#include <ctime>", "tm", "int html;", "time.h"),
    ),
)
def test_an_outside_type_gets_the_header_of_its_users(
    project, includes, argument, library_includes, added
):
    *new_includes, _ = mend_and_run(library_without(project, includes, argument, library_includes))[
        "k.cc"
    ]
    assert new_includes == ([f"#include <{added}>"] if added else [])


def test_a_type_whose_header_only_some_platforms_have_is_left(project):
    includes = "#ifndef _WIN32 / #include <sys/time.h> / #endif"
    before = library_without(project, includes, "timeval").files()
    assert "<sys/time.h>" in mend(project, build(project).stderr, status=1).err
    assert project.files() == before


@pytest.mark.parametrize(("library_includes", "status"), [("", 1), ("#include <sdk/vec.h>", 0)])
def test_another_librarys_header_is_never_added(project, library_includes, status):
    library_without(project, "#include <sdk/vec.h>", "sdk::Vec", library_includes)
    run = mend(project, "undefined reference to `void F<sdk::Vec>(sdk::Vec*)'", status=status)
    assert ("may be <sdk/vec.h>" in run.err) == ("sdk" not in project.read("k.cc")) == bool(status)


def test_an_enum_gets_its_header(project):
    project.write({"e.h": "#pragma once\nenum class Colour { kRed };\n"})
    assert (
        '#include "e.h"'
        in mend_and_run(library_without(project, '#include "e.h"', "Colour"))["k.cc"]
    )


@pytest.mark.parametrize(
    ("declaration", "spelled"),
    **table(
        of_the_system=("#include <sys/stat.h>", "struct stat"),
        by_a_variable=("#include <sys/time.h> / #include <time.h>", "struct timezone"),
        of_the_project=("union mode { int a; }; / int mode();", "union mode"),
        in_a_namespace=("namespace n { struct zone {}; extern int zone; }", "struct n::zone"),
    ),
)
def test_a_class_that_a_function_or_variable_hides_is_written_with_its_key(
    project, declaration, spelled
):
    project.write(
        {
            "f.h": lines(f"{declaration} / template <class T> void F(const T*);"),
            "f.cc": lines(
                '#include "f.h" / template <class T> void F(const T*) {} / '
                "template void F<int>(const int*);"
            ),
            "main.cc": lines(f'#include "f.h" / int main() {{ F<{spelled}>(nullptr); }}'),
        }
    )
    assert mend_and_run(project)["f.cc"][-1] == f"template void F<{spelled}>(const {spelled}*);"
