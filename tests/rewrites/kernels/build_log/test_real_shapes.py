"""Templates, libraries and logs as real projects have them."""

import textwrap

import pytest

from tests.rewrites.kernels.build_log.support import build, mend, mend_and_run
from tests.rewrites.kernels.build_log.test_instantiating import API, F, three_files
from tests.rewrites.retire.test_assuming import lines
from tests.support import execute, needs_posix, succeed, table
from tests.verify.builds.test_database import with_database

IDENTITY = f"{F} {{ return x; }} / template int F<int>(int);"


@pytest.mark.parametrize(
    ("header", "source", "main", "added"),
    **table(
        enable_if=(
            "#include <type_traits> / template <class T> std::enable_if_t<sizeof(T) < 9> E(T);",
            "template <class T> std::enable_if_t<sizeof(T) < 9> E(T) {} / template void E(char);",
            "E(1.f)",
            "float",
        ),
        auto_parameter=(
            "template <auto kN> void N();",
            "template <auto kN> void N() {} / template void N<7>();",
            "N<7u>()",
            "7u",
        ),
        auto_parameter_beside_a_cast=(
            "template <auto kN> void N();",
            "template <auto kN> void N() {} / #define ONE(n) "
            "template void N<static_cast<unsigned>(n)>();"
            " / ONE(1)",
            "N<7u>()",
            "ONE(7",
        ),
        deduced_from_a_function_type=(
            "template <class F> struct Call {}; / template <class T> Call<void(T)> G();",
            "template <class T> Call<void(T)> G() { return {}; } / template Call<void(int)> G();",
            "G<char>()",
            "char",
        ),
        beside_another_std=(
            f"#include <utility> / namespace n {{ namespace std {{ struct A; }} {F}; }}",
            f"namespace n {{ / {F} {{ return x; }} / template int F<int>(int); / }}",
            "n::F(std::pair<int, int>())",
            "::std::pair",
        ),
        named_like_a_lambda=(
            "struct anonymous_user {}; / template <class T> int lambda_max();",
            "template <class T> int lambda_max() { return 0; } / template int lambda_max<int>();",
            "lambda_max<anonymous_user>()",
            "lambda_max<anonymous_user>",
        ),
        static_member=(
            "template <class T> struct L { static T most; };",
            "template <class T> T L<T>::most; / template int L<int>::most;",
            "return L<char>::most",
            "template char L<char>::most;",
        ),
        list_of_specializations=(
            f"{F};",
            "#define SAME(T) template <> T F(T x) { return x; } / SAME(int) / SAME(char)",
            "F(1.0)",
            "SAME(double)",
        ),
        negative_value=(
            f"template <int kN> struct Dim {{}}; / {F};",
            f"{F} {{ return x; }} / template Dim<1> F<Dim<1>>(Dim<1>);",
            "F(Dim<-1>())",
            "Dim<-1>",
        ),
        result_of_the_right_overload=(
            "template <class T> struct Row {}; / template <class T> struct Column {}; "
            "/ template <class T> Row<T> O(Row<T>); / template <class U> int O(Column<U>);",
            "template <class T> Row<T> O(Row<T> r) { return r; } "
            "/ template <class U> int O(Column<U>) { return 0; } "
            "/ template Row<int> O<int>(Row<int>);",
            "O(Row<char>())",
            "template Row<char> O",
        ),
        namespace_that_a_macro_also_opens=(
            f"namespace n {{ {F}; }} / #define BEGIN namespace n {{",
            "template <class T> T n::F(T x) { return x; }",
            "n::F(1)",
            "int n::F<int>",
        ),
        default_of_a_member_template=(
            "struct S { template <class T, int kN = 1> void f(T); };",
            "template <class T, int kN> void S::f(T) {} / template void S::f<int>(int);",
            "S().f<int, 2>(0)",
            "S::f<int, 2>",
        ),
        default_in_a_class_template=(
            "template <class U> struct S { public: template <class T, int kN = 1> void f(T); };",
            "template <class U> template <class T, int kN> void S<U>::f(T) {} "
            "/ template void S<char>::f<int>(int);",
            "S<char>().f<int, 2>(0)",
            "S<char>::f<int, 2>",
        ),
        own_alias=(
            f"using wide = long long; / {F};",
            f"{F} {{ return x; }} / #define I(T) template T F<T>(T); / I(int) "
            "/ template <class T> void G() {} / template void G<wide>();",
            "F(1LL)",
            "I(wide)",
        ),
    ),
)
def test_a_specialization_comes_back(project, header, source, main, added):
    three_files(project, header, source, f"int main() {{ {main}; }}")
    (line,) = mend_and_run(project)["l.cc"]
    assert added in line


@pytest.mark.parametrize(
    "argument",
    [
        "(anonymous namespace)::Key",
        "main::{lambda(int)#1}",
        "main::'lambda'(int)",
        "class <lambda_1>",
        "struct `anonymous namespace'::Key",
    ],
)
def test_a_type_that_no_other_unit_can_name_is_left(project, argument):
    before = three_files(project, f"{F};", IDENTITY, "int main() {}").files()
    mend(project, f"undefined reference to `{argument} F<{argument}>({argument})'\n", status=1)
    assert project.files() == before


def test_a_tag_picks_the_backend_that_gets_it(project):
    def backend(tag, result):
        return lines(
            f'#include "l.h" / template <class B, class T> int On(T) {{ return {result}; }} '
            f"/ template int On<{tag}, int>(int);"
        )

    header = "struct Host {}; struct Card {}; / template <class B, class T> int On(T);"
    three_files(project, header, "", "int main() { return On<Card>('a') != 2; }")
    project.write({"host.cc": backend("Host", 1), "card.cc": backend("Card", 2)})
    assert list(mend_and_run(project)) == ["card.cc"]


def test_a_type_of_some_builds_is_instantiated_only_in_those(project):
    header = f"#ifdef WITH_TINY / struct Tiny {{}}; / #endif / {F};"
    three_files(project, header, IDENTITY, "int main() { F(Tiny()); }")
    mend_and_run(project, ("g++", "-DWITH_TINY"))
    succeed(["g++", "-fsyntax-only", "l.cc"], project.root)


def link_across_a_library(project):
    library = ["g++", "-shared", "-fPIC", "-fvisibility=hidden", "l.cc", "-o", "../libl.so"]
    succeed(library, project.root)
    return execute(["g++", "m.cc", "../libl.so", "-o", "../program"], project.root)


@needs_posix
@pytest.mark.parametrize(
    ("header", "source", "main", "marked"),
    **table(
        instantiation_and_export=(f"{F};", IDENTITY, "F('a')", "API"),
        inline_namespace_by_macro=(
            "#define ABI v2 / namespace n { inline namespace ABI { int Go(); } }",
            "namespace n { inline namespace ABI { int Go() { return 0; } } }",
            "n::Go()",
            "API int Go",
        ),
        class_template=(
            "template <class T> struct V { int f(); };",
            "template <class T> int V<T>::f() { return 0; } / template struct V<float>;",
            "V<float>().f()",
            "template struct API V<float>",
        ),
        class_beside_a_hidden_one=(
            "template <class T> struct V { int f(); };",
            "template <class T> int V<T>::f() { return 0; } / template struct V<int>;",
            "V<float>().f()",
            "template struct API V<float>",
        ),
        class_beside_one_that_its_template_exports=(
            "template <class T> struct API V { int f(); };",
            "template <class T> int V<T>::f() { return 0; } / template struct V<int>;",
            "V<float>().f()",
            "template struct V<float>",
        ),
        c_linkage_in_a_namespace=(
            'namespace n { extern "C" { int Go(); } }',
            'namespace n { extern "C" int Go() { return 0; } }',
            "n::Go()",
            "API int Go",
        ),
        class_with_an_attribute=(
            "class [[nodiscard]] B { public: B(); virtual ~B(); };",
            "B::B() {} / B::~B() {}",
            "B b",
            "API B();",
        ),
        polymorphic_class=(
            "struct Base { virtual ~Base(); };",
            "Base::~Base() {}",
            "struct Own : Base {} own",
            "struct API Base",
        ),
    ),
)
def test_a_symbol_crosses_a_library(project, header, source, main, marked):
    header = f"{API} / API int Ready(); / {header}"
    three_files(project, header, source, f"int main() {{ {main}; }}")
    mend(project, link_across_a_library(project).stderr, "--strict")
    assert (again := link_across_a_library(project)).status == 0, again.text
    assert marked in project.read("l.h").partition("Ready")[2] + project.read("l.cc")


@needs_posix
def test_link_errors_use_the_projects_own_macro(project):
    header = f"{API} / API int a(); / int b();"
    three_files(project, header, "int b() { return 0; }", "int main() { return b(); }")
    run = project.run("apply", "--link-errors", "-", stdin=link_across_a_library(project).stderr)
    assert (run.status, project.read("l.h").splitlines()[-1]) == (0, "API int b();")


@pytest.mark.parametrize(
    "saved",
    **table(
        powershell=lambda log: "\r\n".join(
            line[start : start + 120]
            for line in log.splitlines()
            for start in range(0, len(line), 120)
        ).encode("utf-16"),
        github=lambda log: textwrap.indent(log, "job\tBuild\t2026-03-04T05:06:07.1234567Z "),
    ),
)
def test_a_log_is_read_as_people_save_it(project, saved):
    declaration = "template <class T> void P(T, const std::map<std::string, int>&)"
    header = f"#include <map> / #include <string> / {declaration};"
    three_files(project, header, f"{declaration} {{}}", "int main() { P(1, {}); P('a', {}); }")
    assert "2 changed and not compiled" in mend(project, saved(build(project).err)).err
    assert build(project).status == 0


def test_a_list_that_the_linker_cut_short_is_reported(project, need):
    need("ld.lld")
    calls = " ".join(f"N<{number}>();" for number in range(1, 26))
    source = "template <int kN> void N() {} / template void N<0>();"
    three_files(project, "template <int kN> void N();", source, f"int main() {{ {calls} }}")
    assert "cut its list" in mend(project, build(project, ("g++", "-fuse-ld=lld")).stderr).err


def mend_verified(project, status=0):
    project.write(
        {
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(p CXX)\n"
            "add_executable(m m.cc l.cc)\n"
        }
    )
    succeed(["cmake", "-B", "../build"], project.root)
    log = execute(["cmake", "--build", "../build"], project.root).text
    run = mend(project, log, "--verify", "-p", "../build", status=status)
    assert execute(["cmake", "--build", "../build"], project.root).status == 0 or status
    return run


def test_one_member_is_tried_where_the_class_does_not_compile(project, need):
    need("cmake")
    header = "template <class T> struct B { T Get(); T Shift(); };"
    source = (
        "template <class T> T B<T>::Get() { return 0; } "
        "/ template <class T> T B<T>::Shift() { return T(1) << 1; } / template struct B<int>;"
    )
    three_files(project, header, source, "int main() { return B<float>().Get(); }")
    assert "1 mended" in mend_verified(project).err
    assert "template float B<float>::Get();" in project.read("l.cc")


def test_a_source_that_the_build_leaves_out_is_passed_over(project, need):
    need("cmake")
    three_files(project, f"{F};", IDENTITY, "int main() { F(1.0); }")
    unbuilt = lines(IDENTITY.replace("int", "float"))
    assert "1 mended" in mend_verified(project.write({"attic.cc": unbuilt})).err
    assert project.read("attic.cc") == unbuilt


def test_it_is_refused_where_no_way_compiles(project, need):
    need("cmake")
    source = f"{F} {{ return -x; }} / template int F<int>(int);"
    three_files(project, f"struct P {{}}; / {F};", source, "int main() { F(P()); }")
    before = project.read("l.cc")
    assert "no way to mend" in mend_verified(project, status=1).err
    assert project.read("l.cc") == before


@needs_posix
@pytest.mark.parametrize(("flags", "status"), [(["-DBUILDING"], 0), ([], 1)])
def test_an_export_is_mended_only_if_the_new_object_shows_it(project, flags, status):
    header = (
        f"#ifdef BUILDING / {API} / #else / #define API / #endif / API int Ready(); / int Go();"
    )
    three_files(project, header, "int Go() { return 0; }", "int main() { return Go(); }")
    log = link_across_a_library(project).stderr
    sources = {"l.cc": project.read("l.cc")}
    with_database(project, sources, flags=["-fvisibility=hidden", *flags], header={})
    run = mend(project, log, "--verify", "-p", "build", status=status)
    assert ("still hidden" in run.err, "1 mended" in run.err) == (bool(status), not status)


def test_a_specialization_that_a_person_wrote_is_no_sibling(project):
    source = "template <> int F<int>() { return 7; }"
    three_files(project, "template <class T> int F();", source, "int main() { return F<char>(); }")
    before = project.files()
    mend(project, build(project).stderr, status=1)
    assert project.files() == before
