"""A type gets an instantiation wherever another has one."""

import shlex

import pytest

from tests.rewrites.retire.test_assuming import lines
from tests.support import succeed, table

TYPES = """\
#pragma once
#include <complex>
struct f16 {};
struct f8 {};
using tiny = f8;
namespace lib { struct q4 {}; struct q2 {}; }
template <class T> struct Row {};
"""
F = "template <class T> void F(T*, float) {}"
LIKE = "f8 like f16"


def added(project, source, wish=LIKE, *options):
    """Give the lines that are new. The result must compile, and a second run finds nothing."""
    before = lines(f'#include "t.h" / {source}')
    project.write({"t.h": TYPES, "k.cc": before}).apply("--strict", "--instantiate", wish, *options)
    succeed(["g++", "-fsyntax-only", "-DWITH_F8", "k.cc"], project.root)
    remaining = project.read("k.cc").splitlines()
    for line in before.splitlines():
        if line in remaining:
            remaining.remove(line)
    return " / ".join(remaining)


@pytest.mark.parametrize(
    ("source", "wish", "new"),
    **table(
        written_out=(
            f"{F} / template void F<f16>(f16*, float);",
            LIKE,
            "template void F<f8>(f8*, float);",
        ),
        a_fixed_parameter_stays=(
            f"{F} / template void F(float*, float);",
            "double like float",
            "template void F(double*, float);",
        ),
        inside_another_type=(
            "template <class T> void G(Row<T>) {} / template void G(Row<float>);",
            "int like float",
            "template void G(Row<int>);",
        ),
        every_argument=(
            "template <class A, class B> struct P {}; / #define I(A, B) template struct P<A, B>; "
            "/ I(f16, f16) / I(f16, int) / I(int, int)",
            LIKE,
            "I(f8, f8) / I(f8, int)",
        ),
        qualified=(
            "template struct Row<lib::q4>;",
            "q2 like q4",
            "template struct Row<lib::q2>;",
        ),
        a_value=(
            "template <int kN, int kM> struct H {}; / template struct H<128, 1280>;",
            "64 like 128",
            "template struct H<64, 1280>;",
        ),
        one_template=(
            f"{F} / template void F(f16*, float); / template struct Row<f16>;",
            f"{LIKE} in Row",
            "template struct Row<f8>;",
        ),
        a_list_on_one_line=(
            "#define I(T) template struct Row<T>; / #define ALL(M) M(f16) M(int) / ALL(I)",
            LIKE,
            "#define ALL(M) M(f16) M(f8) M(int)",
        ),
        a_list_and_its_calls=(
            "template <class A, class B> struct P {}; / #define I(T) template struct P<T, f16>; "
            "/ I(int) / I(f16)",
            LIKE,
            "#define I(T) template struct P<T, f16>; template struct P<T, f8>; / I(f8)",
        ),
        extern=(
            "extern template struct Row<f16>; / template struct Row<f16>;",
            LIKE,
            "extern template struct Row<f8>; / template struct Row<f8>;",
        ),
        the_usual_condition=(
            f"{F} / template void F(f16*, float); / #ifdef WITH_F8 / template void F(f8*, float); "
            "/ #endif / template struct Row<f16>;",
            LIKE,
            "#ifdef WITH_F8 / template struct Row<f8>; / #endif",
        ),
        a_toolkits_header=(
            "template struct Row<f16>;",
            "std::byte like f16",
            "#include <cstddef> / template struct Row<std::byte>;",
        ),
    ),
)
def test_the_new_line_follows_its_sibling(project, source, wish, new):
    assert added(project, source, wish) == new


@pytest.mark.parametrize(
    ("source", "wish"),
    **table(
        under_an_alias=("template struct Row<f16>; / template struct Row<tiny>;", LIKE),
        specialized=("template <> struct Row<f8> {}; / template struct Row<f16>;", LIKE),
        a_longer_name=("template struct Row<unsigned short>; / short s;", "int like short"),
        part_of_a_type=("template struct Row<std::complex<float>>;", "int like float"),
        only_a_parameter=(f"{F} / template void F<char>(char*, float);", "int like float"),
        exempt=("template struct Row<f16>;  // pdrefactor: ignore", LIKE),
    ),
)
def test_nothing_is_added(project, source, wish):
    project.write({"t.h": TYPES, "k.cc": lines(f'#include "t.h" / {source}')})
    project.leaves_alone("--instantiate", wish)


def test_what_a_file_of_its_own_has_is_not_repeated(project):
    project.write({"f8.cc": lines('#include "t.h" / template struct Row<f8>;')})
    assert added(project, "template struct Row<f16>;") == ""


def test_a_list_of_lines_gets_a_line(project):
    source = "#define I(T) template struct Row<T>;\n#define ALL \\\n  I(int)    \\\n  I(f16)\nALL"
    added(project, source)
    assert project.read("k.cc").endswith("  I(f16)    \\\n  I(f8)\nALL\n")


def test_it_leaves_the_condition_of_the_old_type(project):
    header = (
        "#ifdef WITH_OLD\nstruct old {};\n#endif\nstruct fresh {};\ntemplate <class> struct R {};\n"
    )
    source = '#include "t.h"\n#ifdef WITH_OLD\ntemplate struct R<old>;\n#endif\n'
    project.write({"t.h": header, "k.cc": source}).apply("--instantiate", "fresh like old")
    assert project.read("k.cc") == source + "template struct R<fresh>;\n"


def test_a_registration_that_a_rule_names_gets_the_type(project):
    call = "PD_REGISTER_KERNEL(abs, CPU, ALL_LAYOUT, phi::AbsKernel, phi::f16, int) {}\n"
    project.write({"t.h": TYPES, "k.cc": call}).apply("--instantiate", LIKE)
    assert project.read("k.cc") == call.replace("f16", "f16, phi::f8")


def test_what_a_person_must_write_is_listed(project):
    source = (
        f"{F} / template <> void F(f16*, float) {{}} / template <> struct Row<f16> {{}}; "
        "/ int Bits(f16); / int Done(f16); / int Done(f8); "
        "/ void Run(int t) { switch (t) { case 1: F<f16>(0, 1); } }"
    )
    project.write({"t.h": TYPES, "k.cc": lines(f'#include "t.h" / {source}')})
    report = project.leaves_alone("--instantiate", LIKE).err
    assert "1 dispatch case, 1 overload, 1 specialization, 1 type trait" in report


def test_verification_takes_out_what_does_not_compile_and_groups_it_by_cause(project):
    needy = " / ".join(f"template <class T> void N{n}(T x) {{ Bits(x); }}" for n in range(3))
    calls = " / ".join(f"template void N{n}(f16);" for n in range(3))
    source = (
        f"void Bits(f16) {{}} / {needy} / {calls} / template struct Row<f16>; / int main() {{}}"
    )
    settings = '[targets.k]\nsources = ["k.cc"]\n'
    project.write(
        {"t.h": TYPES, "k.cc": lines(f'#include "t.h" / {source}'), "pdrefactor.toml": settings}
    )
    run = project.run("apply", "--instantiate", LIKE, "--verify")
    assert (run.status, run.err.count("left f8 out in 3 places")) == (0, 1), run.text
    assert project.read("k.cc").count("f8") == project.read("k.cc").count("Row<f8>") == 1


def test_a_saved_rule_catches_a_kernel_that_forgets_the_type(project):
    added(project, "template struct Row<f16>;", LIKE, "--save")
    project.write({"n.cc": lines(f'#include "t.h" / {F} / template void F(f16*, float);')})
    assert project.run("check", "n.cc").status == 1


@pytest.mark.parametrize("wish", ["f8", "f8 like f8", "a<b like c"])
def test_a_malformed_wish_is_bad_usage(project, wish):
    assert "--instantiate" in project.leaves_alone("--instantiate", wish, status=2).err


def test_a_type_that_nothing_declares_is_doubted(project):
    project.write({"t.h": TYPES, "k.cc": "template struct Row<f16>;\n"})
    assert (
        "declares or uses f88" in project.refuses("--strict", "--instantiate", "f88 like f16").err
    )


def backend(namespace, tag, *types):
    calls = "".join(f"template void Scan<{tag}, {own}>({own}*);\n" for own in types)
    definition = "template <class B, class T> void Scan(T*) {}\n"
    return f'#include "../t.h"\nnamespace {namespace} {{\n{definition}{calls}}}\n'


@pytest.mark.parametrize(
    ("namespaces", "tags", "marks"),
    **table(
        by_tag=(("k", "k"), ("lib::q2", "lib::q4"), "q2 -"),
        by_namespace=(("cpu", "gpu"), ("int", "int"), "cpu -"),
        by_folder=(("k", "k"), ("int", "int"), "host -"),
    ),
)
def test_a_gap_between_backends_comes_with_the_command_that_fills_it(
    project, namespaces, tags, marks
):
    first, second = zip(namespaces, tags, strict=True)
    project.write({"t.h": TYPES, "host/s.cc": backend(*first, "float", "f16")})
    project.write({"very_fast/s.cc": backend(*second, "float")})
    (row,) = (line for line in project.run("instances", "Sc*").out.splitlines() if "f16" in line)
    assert marks in row
    run = project.run("instances", "--gaps", "--output-format", "json")
    (gap,) = run.json["gaps"]
    assert (run.status, gap["path"]) == (1, "very_fast/s.cc")
    project.apply(*shlex.split(gap["command"])[2:])
    assert project.run("instances", "--gaps").status == 0


@pytest.mark.parametrize(("templates", "is_habit"), [(4, False), (5, True), (6, True)])
def test_a_type_that_the_rest_of_a_folder_has_is_a_gap(project, templates, is_habit):
    for number in range(templates):
        calls = "".join(f"template struct S{number}<{t}>;\n" for t in ("int", "char")[: number + 1])
        project.write({f"{number}.cc": f"template <class T> struct S{number} {{}};\n{calls}"})
    gaps = project.run("instances", "--gaps").out
    assert ("--instantiate 'char like int in S0' 0.cc" in gaps) == is_habit


A = "template <class T> void A(T*) {} / #define ONE(T) template void A<T>(T*)"


@pytest.mark.parametrize(
    ("source", "wish", "new"),
    **table(
        list_with_semicolons_between=(
            f"{A} / #define ALL(X) X(int); X(float) / ALL(ONE);",
            "double like float",
            "#define ALL(X) X(int); X(float); X(double)",
        ),
        member_in_its_class=(
            "template <class T> struct V { void set(T, float) {} }; / "
            "template void V<float>::set(float, float);",
            "double like float",
            "template void V<double>::set(double, float);",
        ),
    ),
)
def test_a_copy_is_spelled_as_its_template_needs(project, source, wish, new):
    assert added(project, source, wish) == new


def test_a_fixed_width_integer_brings_its_header(project):
    project.write({"k.cc": lines(f"{A} / ONE(int);")}).apply("--instantiate", "int8_t like int")
    succeed(["g++", "-fsyntax-only", "k.cc"], project.root)
    assert "ONE(int8_t);" in project.read("k.cc")


def test_the_toolkits_two_names_for_a_type_are_one(project):
    project.write({"k.cu": lines(f"#include <cuda_fp16.h> / {A} / ONE(float); / ONE(__half);")})
    project.leaves_alone("--instantiate", "half like float")


@pytest.mark.parametrize(
    ("source", "cause"),
    **table(
        result_of_a_trait=(
            "template <class T> typename Of<T>::type N(T*) {} / template float N<float>(float*);",
            "may come to another type",
        ),
        list_that_numbers_an_enum=(
            f"{A}; / #define ALL(X) X(int) X(float) / ALL(ONE) / #define NAME(T) k_##T, / "
            "enum Kind { ALL(NAME) k_other };",
            "items would move",
        ),
    ),
)
def test_a_copy_that_may_be_wrong_is_left(project, source, cause):
    project.write({"k.cc": lines(source)})
    assert cause in project.leaves_alone("--instantiate", "double like float").err


def test_a_tag_tells_backends_apart_within_one_file(project):
    pairs = ("Cpu, float", "Cpu, double", "Gpu, float")
    listed = "".join(f"template struct S<{pair}>;\n" for pair in pairs)
    project.write({"a.cc": f"template <class Tag, class T> struct S {{}};\n{listed}"})
    (gap,) = project.run("instances", "--gaps", "--output-format", "json").json["gaps"]
    project.apply(*shlex.split(gap["command"])[2:])
    assert project.read("a.cc").count("S<Gpu, double>") == 1


@pytest.mark.parametrize(
    "alias",
    [
        "typedef f8 real, *pointer;",
        "typedef f8 *pointer, real;",
        "using real [[maybe_unused]] = f8;",
        "typedef f8 real __attribute__((unused));",
    ],
)
def test_an_alias_of_any_form_is_its_type(project, alias):
    calls = "template void F<f16>(f16*, float); / template void F<real>(real*, float);"
    project.write({"t.h": TYPES, "k.cc": lines(f'#include "t.h" / {alias} / {F} / {calls}')})
    project.leaves_alone("--instantiate", LIKE)


def test_a_constant_in_parentheses_is_no_cast(project):
    constants = "constexpr int kN = 4; / constexpr int kLast = (kN) - 1;"
    calls = "template <int N> void G() {} / template void G<2>(); / template void G<kLast>();"
    project.write({"k.cc": lines(f"{constants} / {calls}")})
    project.leaves_alone("--instantiate", "3 like 2 in G")


def test_a_requires_expression_is_no_body(project):
    head = "template <class T> requires requires(T t) { t + 1; } / T G(T t) { return t; }"
    project.write({"k.cc": lines(f"{head} / template float G<float>(float);")})
    project.apply("--instantiate", "double like float")
    assert project.read("k.cc").endswith("template double G<double>(double);\n")


def test_namesakes_in_two_namespaces_each_get_their_line(project):
    block = f"{{ / {F} / template void F<f16>(f16*, float); / }}"
    new = "template void F<f8>(f8*, float);"
    assert added(project, f"namespace cpu {block} / namespace gpu {block}") == f"{new} / {new}"


@pytest.mark.parametrize(
    "table", ["const char* names[]{ TYPES(NAME) };", "Names names = {{ TYPES(NAME) }};"]
)
def test_a_list_that_fills_any_table_is_left(project, table):
    macros = "#define TYPES(X) X(f16) X(int) / #define NAME(T) #T, / "
    macros += "#define MAKE(T) template void F<T>(T*, float);"
    project.write(
        {"t.h": TYPES, "k.cc": lines(f'#include "t.h" / {F} / {macros} / TYPES(MAKE) / {table}')}
    )
    project.run("apply", "--instantiate", LIKE)
    assert "X(f8)" not in project.read("k.cc")


def test_a_type_that_another_file_specializes_is_not_instantiated(project):
    primary = f'#include "t.h"\n{F}\ntemplate void F<f16>(f16*, float);\n'
    special = '#include "t.h"\ntemplate <class T> void F(T*, float);\n'
    special += "template <> void F<f8>(f8*, float) {}\n"
    project.write({"t.h": TYPES, "k.cc": primary, "f8.cc": special})
    project.leaves_alone("--instantiate", LIKE)


@pytest.mark.parametrize(
    ("source", "cause"),
    **table(
        tag_in_a_name=(
            "enum D { kF, kI }; / #define ALL(X) X(kF, float) X(kI, int) / "
            "template <class T> void G(T*) {} / #define I(E, T) template void G<T>(T*); / ALL(I) / "
            "#define C(E, T) void On##E() {} / ALL(C)",
            "another name than kF",
        ),
        alias=(
            "typedef Row<float> Floats; / template <class T> void G(Row<T>&) {} / "
            "template void G<float>(Floats&);",
            "the alias Floats",
        ),
    ),
)
def test_a_copy_that_would_keep_a_name_of_the_old_type_is_left(project, source, cause):
    project.write({"t.h": TYPES, "k.cc": lines(f'#include "t.h" / {source}')})
    assert cause in project.leaves_alone("--instantiate", "double like float").err


@pytest.mark.parametrize(
    ("new", "header"), [("nv_bfloat16", "cuda_bf16.h"), ("size_t", "stddef.h")]
)
def test_a_usual_name_of_an_outside_type_gets_its_header(project, new, header):
    project.write({"k.cu": "template <class T> void G(T*) {}\ntemplate void G<float>(float*);\n"})
    project.apply("--strict", "--instantiate", f"{new} like float")
    assert f"#include <{header}>" in project.read("k.cu")


def test_a_type_that_only_some_builds_have_is_named(project):
    source = (
        f"{F} / template void F(float*, float); / #ifdef _WIN32 / template void F(int*, float);"
    )
    more = "template <class T> void G(T) {} / template void G(float); / template void G(int);"
    project.write({"k.cc": lines(f"{source} / #endif / {more}")})
    said = project.leaves_alone("--instantiate", "int like float").err
    assert "k.cc:2:1: note: only some of the builds" in said and said.count("k.cc:") == 1


@pytest.mark.parametrize(
    ("source", "new"),
    **table(
        fixed_parameter=(
            "typedef Row<float> W; / template <class T> void G(T*, Row<float>) {} / "
            "template void G<float>(float*, W);",
            "template void G<double>(double*, W);",
        ),
        value_argument=(
            "enum L { kR, kC }; / template <class T, L> void G(T) {} / "
            "#define ALL(X) X(int, kC) X(float, kR) / #define I(T, l) template void G<T, l>(T); / "
            "ALL(I) / #define U(T, l) G<T, l>(0); / void f() { ALL(U) }",
            "#define ALL(X) X(int, kC) X(float, kR) X(double, kR)",
        ),
    ),
)
def test_a_name_that_need_not_change_is_copied(project, source, new):
    assert added(project, source, "double like float") == new


def test_a_type_that_is_deduced_through_an_alias_is_named_as_left(project):
    project.write(
        {
            "a.cc": "template <class T> struct Vec {};\nusing Floats = Vec<float>;\n"
            "template <class T> void deduced(const Vec<T>&) {}\n"
            "template <class T> void fixed(T, const Floats&) {}\n"
            "template void deduced(const Floats&);\n"
            "template void fixed(int, const Floats&);\n"
            "template void fixed(float, const Floats&);\n"
        }
    )
    run = project.apply("--instantiate", "double like float")
    assert "a.cc:5:1: warning: left double out: the alias Floats holds float" in run.text
    assert "a.cc:6:" not in run.text
    assert (project / "a.cc").read_text().endswith("void fixed(double, const Floats&);\n")


LIST = (
    f"{F} / #define TYPES(X) X(float) X(int) / "
    "#define I(T) template void F<T>(T*, float); / TYPES(I)"
)
ACC = "template <class T> struct Acc { using type = long double; };"


@pytest.mark.parametrize(
    ("source", "cause"),
    **table(
        switch=(
            f"{LIST} / #define C(T) case k_##T: break; / "
            "void f(int i) { switch (i) { TYPES(C) } }",
            "fills a switch",
        ),
        count=(f"{LIST} / #define N(T) +1 / const int kCount = 0 TYPES(N);", "makes a value"),
        returned_count=(f"{LIST} / #define N(T) +1 / int f() {{ return 0 TYPES(N); }}", "a value"),
        overload=(
            f"{LIST} / #define D(T) void g(T) {{}} / TYPES(D) / void g(double x) {{}}",
            "second g",
        ),
        member=(
            f"{LIST} / #define D(T) void g(T); / struct A {{ TYPES(D) void g(double); }};",
            "second g",
        ),
        variable=(
            f"{LIST} / #define D(T) T v_##T; / TYPES(D) / double v_double = 1;",
            "second v_double",
        ),
        by_a_call=(f"{LIST} / #define D(T) void g(T) {{}} / TYPES(D) / D(double)", "second g"),
        qualified=(
            f"{LIST} / #define D(T) void g(T) {{}} / namespace n {{ TYPES(D) void g(double); }} / "
            "void n::g(const double x) {}",
            "second g",
        ),
        operator=(
            f"{LIST} / #define D(T) operator T(); / "
            "struct A { TYPES(D) / private: operator double(); };",
            "second operator",
        ),
        tuple=(f"{LIST} / #define A(T) , T / std::tuple<char TYPES(A)> all;", "or a type"),
        trait_beside_the_type=(
            "template <class T> P<T, wider_t<T>> K(T) {} / template P<float, long> K(float);",
            "works `P<float, long>` out",
        ),
        result_of_an_expression=(
            "template <class T> auto K(T x) -> decltype(x < 1) {} / template bool K(float);",
            "works its result out",
        ),
        own_trait=(
            f"{ACC} / template <class T> typename Acc<T>::type K(T) {{}} / "
            "template long double K(float);",
            "works `long double` out",
        ),
        trait_of_a_parameter=(
            "template <class T> void K(T, wider_t<T>) {} / template void K<float>(float, long);",
            "works `long` out",
        ),
        qualified_outside_alias=(
            f"{F} / template void F<float>(float*, float); / "
            "template void F<ext::real>(ext::real*, float);",
            "ext::real may be an alias",
        ),
        deduced_outside_alias=(
            "template <class T> void G(T) {} / template void G(float); / template void G(real);",
            "real may be an alias",
        ),
        outside_alias=(
            f"{F} / template void F<float>(float*, float); / template void F<real>(real*, float);",
            "real may be an alias",
        ),
    ),
)
def test_a_copy_that_may_break_the_build_is_left(project, source, cause):
    project.write({"k.cc": lines(source)})
    assert cause in project.leaves_alone("--instantiate", "double like float").err


def test_a_standard_alias_is_not_repeated(project):
    both = "template void F(float*, float); / template void F(double_t*, float);"
    source = f"#include <cmath> / {F} / {both}"
    assert added(project, source, "double like float") == ""


def test_enable_if_works_nothing_out(project):
    template = "template <class T> std::enable_if_t<(sizeof(T) > 1)> K(T) {}"
    source = f"{template} / template void K<float>(float);"
    assert added(project, source, "double like float") == "template void K<double>(double);"


def test_a_known_class_of_another_library_is_no_alias(project):
    calls = "template void F<float>(float*, float); / template void F<at::Half>(at::Half*, float);"
    project.write({"k.cc": lines(f"{F} / {calls}")}).apply("--instantiate", "double like float")
    assert "F<double>" in project.read("k.cc")


@pytest.mark.parametrize(
    "other_use",
    **table(
        declared_twice="#define D(T) void g(T); / TYPES(D) / void g(double) {}",
        constant="#define D(T) void g(T); / struct A { TYPES(D) void g(double) const; };",
        skipped="#define D(T) void g(T) {} / TYPES(D) / #if 0 / void g(double) {} / #endif",
        another_overload="#define D(T) void g(T) {} / TYPES(D) / void g(double*) {}",
        elsewhere="#define D(T) void g(T) {} / TYPES(D) / namespace n { void g(double) {} }",
        in_class="#define D(T) void g(T); / struct A { TYPES(D) }; struct B { void g(double); };",
    ),
)
def test_a_list_grows_beside_code_that_it_does_not_repeat(project, other_use):
    assert "X(double)" in added(project, f"{LIST} / {other_use}", "double like float")


@pytest.mark.parametrize("old", ["f16", "struct f16"])
def test_a_class_that_a_function_hides_gets_its_key(project, old):
    source = f"struct mode {{}}; int mode(); / {F} / template void F<{old}>({old}*, float);"
    new = "template void F<struct mode>(struct mode*, float);"
    assert added(project, source, "mode like f16") == new


@pytest.mark.parametrize(
    ("types", "new"),
    **table(
        in_another_namespace=(
            "namespace a { struct id {}; int id(); } / namespace b { using id = int; }",
            "b::id",
        ),
        like_one_of_posix=("enum class stat { kHigh };", "stat"),
    ),
)
def test_a_type_that_nothing_hides_gets_no_key(project, types, new):
    source = f"{types} / {F} / template void F<f16>(f16*, float);"
    assert added(project, source, f"{new} like f16") == f"template void F<{new}>({new}*, float);"
