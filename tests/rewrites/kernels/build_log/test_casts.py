import pytest

from refactor.verify.toolchain import cuda_library_flags
from tests.rewrites.kernels.build_log.support import build, mend, mend_and_run
from tests.support import table
from tests.verify.builds.test_database import with_database

TYPES = """\
#pragma once
namespace num {
struct Half { short bits; explicit operator float() const { return bits; } };
struct Wide { explicit operator double() const { return 2; } };
struct Both { explicit operator int() const; explicit operator float() const; };
inline Both::operator int() const { return 2; }
struct Fixed { explicit Fixed(double value) : real(value) {} double real; };
template <typename T> struct Pair { explicit Pair(T r) : real(r), imag(0) {} T real, imag; };
}
"""
FUNCTOR = """\
template <typename In, typename Out>
struct Cast {
  Out operator()(In in) const { return static_cast<Out>(in); }
};
"""
FUNCTION = (
    "template <typename Out, typename In>\nstatic Out Convert(const In& in) {\n"
    "  return static_cast<Out>(in);\n}\n"
)
BARE = (
    "template <typename A, typename B>\nB First(const A* in) {\n"
    "  return static_cast<B>(in[0]);\n}\n"
)


def program(project, header, value, suffix="cc"):
    main = (
        '#include "types.h"\n#include "cast.h"\nusing namespace num;\n'
        f"int main() {{ Half half{{2}}; return ({value}) != 2; }}\n"
    )
    return project.write(
        {"types.h": TYPES, "cast.h": "#pragma once\n" + header, f"main.{suffix}": main}
    )


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize(
    ("header", "value", "line"),
    **table(
        element=(FUNCTOR, "Cast<Half, Pair<float>>()(half).real", "(static_cast<float>(in));"),
        beside_pointers=(
            "struct Text { explicit Text(const char*); explicit Text(double d) : real(d) {}\n"
            "  double real; };\n"
            "struct Cell { explicit operator int*() const;\n"
            "  explicit operator float() const { return 2; } };\n" + FUNCTOR,
            "Cast<Cell, Text>()({}).real",
            "(static_cast<float>(in));",
        ),
        widened=(
            FUNCTOR,
            "Cast<Half, Pair<double>>()(half).real",
            "<double>(static_cast<float>(in)));",
        ),
        only_type=(
            FUNCTOR,
            "Cast<Half, Fixed>()(half).real",
            "::num::Fixed(static_cast<float>(in));",
        ),
        arithmetic=(FUNCTOR, "Cast<Half, double>()(half)", "double(static_cast<float>(in));"),
        standard=(
            "#include <complex>\n" + FUNCTOR,
            "Cast<Half, std::complex<float>>()(half).real()",
            "::std::complex<float>(static_cast<float>(in));",
        ),
        element_is_a_class=(
            "struct Real { explicit Real(double v) : v(v) {} double v; };\n"
            "template <class T> struct Cx { explicit Cx(T r) : re(r), im(r) {} T re, im; };\n"
            + FUNCTOR,
            "Cast<int, Cx<Real>>()(2).re.v",
            "(static_cast<Real>(static_cast<int>(in)));",
        ),
        function=(
            FUNCTION,
            "Convert<Fixed>(half).real",
            "Convert<::num::Fixed, ::num::Half>(const ::num::Half& in) {",
        ),
        in_a_namespace=(
            f"namespace num {{\n{FUNCTION}}}\n",
            "Convert<Pair<float>>(half).real",
            "(const ::num::Half& in) {",
        ),
        short_macro=(
            "#define HD\n" + FUNCTOR.replace("  Out op", "  HD Out op"),
            "Cast<Half, double>()(half)",
            "HD double operator()(::num::Half in) const {",
        ),
        static_member=(
            FUNCTOR.replace("Out operator()(In in) const", "static Out Apply(In in)"),
            "Cast<Half, double>::Apply(half)",
            "static double Apply(::num::Half in) {",
        ),
        alias_and_third_parameter=(
            FUNCTOR.replace("Out>\n", "Out, typename = void>\n").replace(
                "  Out op", "  using Result = Out;\n  Result op"
            ),
            "Cast<Half, double>()(half)",
            "using Result = double;",
        ),
        bare=(FUNCTOR + BARE, "First<Half, Fixed>(&half).real", "(SelectiveCast<A, B>()(in[0]));"),
    ),
)
def test_a_failed_cast_is_specialized(project, need, compiler, header, value, line):
    added = mend_and_run(program(project, header, value), [need(compiler)])
    assert [own for own in added["cast.h"] if own.endswith(line)]


@pytest.mark.parametrize("gap", [" ", "\n      "], ids=["on_one_line", "wrapped"])
def test_a_second_log_adds_its_pair_to_the_selector(project, gap):
    mend_and_run(program(project, FUNCTOR + BARE, "First<Half, Fixed>(&half).real"))
    project.write({"cast.h": project.read("cast.h").replace("Cast<A, B>()", f"Cast<A,{gap}B>()")})
    project.write({"main.cc": project.read("main.cc").replace("Fixed", "Pair<float>")})
    assert any(
        "SelectiveCast<::num::Half, ::num::Pair" in s for s in mend_and_run(project)["cast.h"]
    )


def test_nvcc_may_name_a_type_by_its_alias(project, need):
    nvcc = need("nvcc")
    program(
        project,
        "using Point = num::Pair<float>;\n" + FUNCTOR,
        "Cast<Half, Point>()(half).real",
        "cu",
    )
    added = mend_and_run(project, [nvcc, *cuda_library_flags(nvcc)])
    assert "struct Cast<::num::Half, ::num::Pair<float>> {" in added["cast.h"]


def test_msvc_gives_the_pair_in_its_notes(project):
    log = """\
1>C:\\src\\cast.h(4,40): error C2440: 'static_cast': cannot convert from 'In' to 'Out' \
[C:\\a.vcxproj]
1>        with
1>        [
1>            In=num::Half
1>        ]
1>C:\\src\\cast.h(4,7): message : while compiling class template member function \
'Out Cast<In,Out>::operator ()(In) const'
1>        with
1>        [
1>            Out=num::Pair<float>,
1>            In=num::Half
1>        ]
"""
    mend(program(project, FUNCTOR, "Cast<Half, Pair<float>>()(half).real"), log.encode("utf-16"))
    assert build(project).status == 0


def test_a_functor_of_a_reference_is_left(project):
    log = build(program(project, FUNCTOR, "Cast<const Half&, double>()(half)")).stderr
    assert "const type or a reference" in mend(project, log, status=1).err


@pytest.mark.parametrize(
    ("header", "value", "trouble"),
    [
        (FUNCTOR, "Cast<Wide, Pair<float>>()({}).real", "would narrow"),
        (
            "struct Tiny { explicit Tiny(signed char c) : real(c) {} int real; };\n" + FUNCTOR,
            "Cast<Half, Tiny>()(half).real",
            "would narrow",
        ),
        (FUNCTION, "Convert<Fixed>(Both()).real", "may go through int or float"),
    ],
)
def test_an_open_choice_gives_the_rule_that_settles_it(project, header, value, trouble):
    log = build(program(project, header, value)).stderr
    warning = mend(project, log, status=1).err
    assert trouble in warning
    keys = warning.partition("[rules.casts] with ")[2].partition("\n")[0]
    project.write({"pdrefactor.toml": f"[rules]\ncasts = {{ {keys} }}\n"})
    assert "not compiled, 0 left" in mend(project, log, "--strict").err
    assert build(project).status == 0


def test_the_pairs_that_compiled_before_are_proved_to_keep_their_code(project):
    program(project, FUNCTOR, "Cast<Half, Pair<float>>()(half).real")
    mending = ("--build-log", "../log", "--prove", "-p", "build", "--dry-run")
    project.write({"../log": build(project).stderr})
    with_database(project, {"main.cc": project.read("main.cc")}, header={})
    assert "did not compile before" in project.refuses(*mending).err
    other = '#include "cast.h"\nint Down(double x) { return Cast<double, int>()(x); }\n'
    with_database(project, {"main.cc": project.read("main.cc"), "other.cc": other}, header={})
    assert "Same machine code before and after: 1 function" in project.apply(*mending).text
    rewriting = ("--rewrite", "$X != 2=>2 != $X")
    assert "did not compile before" in project.refuses(*mending, *rewriting).err
