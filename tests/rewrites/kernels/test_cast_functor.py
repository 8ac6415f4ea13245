import pytest

from tests.support import execute, table

# The project has two of the rule's four source types. Neither converts to complex in one step.
TYPES = {
    "lib/half.h": """\
#pragma once
#define HOSTDEVICE
#define __device__
#define __global__
#define __forceinline__ inline
namespace phi { namespace dtype {
struct float16 { explicit operator float() const; explicit operator double() const; };
struct bfloat16 { explicit operator float() const; explicit operator double() const; };
} }
""",
    "lib/complex.h": """\
#pragma once
namespace phi { namespace dtype {
template <typename T> struct complex { complex(T real); };
} }
""",
}
TEMPLATE = "template <typename In, typename Out>\n"
OPERATOR = "Out operator()(In in) const { return static_cast<Out>(in); }"
FUNCTOR = f"{TEMPLATE}struct Cast {{\n  {OPERATOR}\n}};\n"
ON_BOTH = FUNCTOR.replace("Out op", "HOSTDEVICE inline Out op")


def with_header(project, code, includes=("half.h", "complex.h")):
    lines = "".join(f'#include "lib/{name}"\n' for name in includes)
    header = f"#pragma once\n{lines}\nnamespace ops {{\n{code}}}\n"
    return project.write({**TYPES, "ops/cast.h": header})


def compiles(project, need, use):
    source = f"""#include "ops/cast.h"\n#include "lib/complex.h"
using namespace phi::dtype; using C = complex<float>; void f(float16 h, C* c) {{ {use}; }}"""
    command = [need("g++"), "-std=c++17", "-I.", "-fsyntax-only", "-xc++", "-"]
    return execute(command, project.root, stdin=source.encode()).status == 0


SHAPES = table(
    plain=(FUNCTOR, "  ::phi::dtype::complex<float> operator()(::phi::dtype::float16 in) const {"),
    host_and_device=(ON_BOTH, "  HOSTDEVICE inline ::phi::dtype::complex<double> operator()("),
    device_by_reference=(
        FUNCTOR.replace("Out op", "__device__ __forceinline__ Out op").replace(
            "In in", "const In& in"
        ),
        "__forceinline__ ::phi::dtype::complex<float> operator()(const ::phi::dtype::float16& in)",
    ),
    a_class=(FUNCTOR.replace("struct Cast {", "class Cast {\n public:"), "class Cast<"),
    c_style=(FUNCTOR.replace("static_cast<Out>(in)", "(Out)in"), "static_cast<double>(in)"),
    constexpr=(FUNCTOR.replace("Out op", "constexpr Out op"), "  ::phi::dtype::complex<float> op"),
    commented=(FUNCTOR.replace("{\n", "{\n  // Casts.\n"), "static_cast<float>(in)"),
)


@pytest.mark.parametrize(("functor", "spelling"), **SHAPES)
def test_specializations_mend_the_cast_in_the_functors_style(project, need, functor, spelling):
    use = "ops::Cast<float16, C>()(h)"
    assert not compiles(with_header(project, functor), need, use)
    project.apply()
    assert compiles(project, need, use)
    header = project.read("ops/cast.h")
    assert spelling in header
    assert (header.count("template <>"), "float8" in header) == (4, False)


def test_the_formatter_keeps_a_qualifier_apart_from_the_type(project):
    functor = FUNCTOR.replace("Out op", "__device__ __forceinline__ Out op")
    with_header(project, functor).write({".clang-format": "BasedOnStyle: Google\n"}).apply()
    assert project.read("ops/cast.h").count("__forceinline__ ::phi") == 4


def test_the_order_of_the_parameters_is_kept(project, need):
    with_header(project, FUNCTOR.replace("In, typename Out", "Out, typename In")).apply()
    assert compiles(project, need, "ops::Cast<C, float16>()(h)")


def test_a_type_that_the_file_cannot_see_is_included(project, need):
    with_header(project, FUNCTOR, includes=["half.h"]).apply()
    assert project.read("ops/cast.h").count('#include "lib/complex.h"\n') == 1
    assert compiles(project, need, "ops::Cast<float16, C>()(h)")


@pytest.mark.parametrize(
    ("head", "added"),
    **table(
        full=("template <> struct Cast<phi::dtype::float16, phi::dtype::complex<float>>", 3),
        through_an_alias=(
            "using C64 = phi::dtype::complex<float>;\n"
            "template <> struct Cast<phi::dtype::float16, C64>",
            3,
        ),
        partial=("template <typename T> struct Cast<phi::dtype::float16, T>", 2),
        nested=("template <typename A, typename T> struct Cast<A, phi::dtype::complex<T>>", 0),
        unrelated=("template <typename T> struct Cast<T, T>", 4),
    ),
)
def test_pairs_that_are_covered_are_left(project, need, head, added):
    with_header(project, f"{FUNCTOR}{head} {{}};\n").apply()
    assert project.read("ops/cast.h").count("return ::phi") == added
    assert compiles(project, need, "")


@pytest.mark.parametrize(
    "code",
    **table(
        data_member=FUNCTOR.replace("};", "  int scale;\n};"),
        earlier_member=FUNCTOR.replace("{\n", "{\n  using Result = Out;\n"),
        base_class=FUNCTOR.replace("Cast {", "Cast : Base {"),
        arithmetic=FUNCTOR.replace("(in);", "(in + 1);"),
        three_parameters=FUNCTOR.replace("Out>\n", "Out, int N>\n"),
        private=FUNCTOR.replace("struct", "class"),
        another_operand=FUNCTOR.replace("(in);", "(global);"),
        exempt=f"// pdrefactor: off\n{FUNCTOR}// pdrefactor: on\n",
    ),
)
def test_other_shapes_are_left_alone(project, code):
    with_header(project, code).leaves_alone("--strict")


def test_a_project_without_the_types_is_left_alone(project):
    project.write({"cast.h": FUNCTOR + function("*out = static_cast<Out>(*in);")}).leaves_alone(
        "--strict"
    )


def function(body, marks=""):
    return f"{TEMPLATE}{marks}void Copy(const In* in, Out* out) {{\n  {body}\n}}\n"


@pytest.mark.parametrize(
    "body",
    **table(
        subscript="out[0] = static_cast<Out>(in[0]);",
        dereference="*out = static_cast<Out>(*in);",
        local="const In value = in[0]; *out = static_cast<Out>(value);",
        deduced="auto value = in[0]; *out = static_cast<Out>(value);",
        in_a_lambda="*out = [](In x) { return static_cast<Out>(x); }(*in);",
        functor_is_hidden="[[maybe_unused]] int SelectiveCast = 0; *out = static_cast<Out>(*in);",
        macro_argument="#define KEEP(x) x\n  *out = KEEP(static_cast<Out>(*in));",
    ),
)
def test_a_generic_cast_goes_through_the_functor(project, need, body):
    with_header(project, FUNCTOR + function(body)).apply()
    assert "Cast<In, Out>" in project.read("ops/cast.h")
    assert compiles(project, need, "ops::Copy(&h, c)")


@pytest.mark.parametrize(
    ("code", "warning"),
    **table(
        pointer=(function("static_cast<Out>(in);"), ""),
        expression=(function("*out = static_cast<Out>(*in + 1);"), ""),
        call=(function("*out = static_cast<Out>(get(in));"), ""),
        shadowed=(function("{ int* in; *out = static_cast<Out>(*in); }"), ""),
        not_captured=(
            function("const In k = *in; [&out] { *out = static_cast<Out>(k); }();"),
            "",
        ),
        fixed_target=(function("*out = static_cast<float>(*in);"), ""),
        same_type=(function("*out = static_cast<Out>(*out);"), ""),
        exempt=(function("*out = static_cast<Out>(*in);  // pdrefactor: ignore"), ""),
        constexpr=(function("*out = static_cast<Out>(*in);", "constexpr "), "not constexpr"),
        device=(function("*out = static_cast<Out>(*in);", "__global__ "), "from device code"),
    ),
)
def test_a_cast_that_cannot_be_shown_safe_stays(project, code, warning):
    run = with_header(project, FUNCTOR + code).apply()
    assert code in project.read("ops/cast.h")
    assert warning in run.err if warning else not run.err


def test_a_cast_above_the_functor_stays(project):
    code = function("*out = static_cast<Out>(*in);")
    assert "further down" in with_header(project, code + FUNCTOR).apply().err
    assert code in project.read("ops/cast.h")


def test_a_rule_can_route_the_casts_of_other_paths(project, need):
    rule = """\
[rules.casts]
kind = "cast-functor"
from = ["phi::dtype::float16"]
to = { "phi::dtype::complex<float>" = "float" }
route-paths = ["app/**"]
"""
    code = function("*out = static_cast<Out>(*in);")
    with_header(project, FUNCTOR)
    project.write({"pdrefactor.toml": rule, "app/copy.h": code, "other/copy.h": code}).apply()
    assert project.read("other/copy.h") == code
    project.write({"ops/all.cc": '#include "app/copy.h"\n' + USE_OF_COPY})
    assert execute([need("g++"), "-I.", "-fsyntax-only", "ops/all.cc"], project.root).status == 0


USE_OF_COPY = "void f(phi::dtype::float16 h, phi::dtype::complex<float> c) { Copy(&h, &c); }\n"


def test_a_specialization_elsewhere_is_found_among_thousands_of_files(project):
    own = "template <> struct ops::Cast<phi::dtype::float16, phi::dtype::complex<float>> {};\n"
    with_header(project, FUNCTOR).write({"ops/more.h": f'#include "ops/cast.h"\n{own}'})
    project.write({f"many/{n}.h": "struct float16;  // Cast\n" for n in range(5000)})
    assert project.run("apply").status == 0
    assert project.read("ops/cast.h").count("template <>") == 3


def test_a_type_with_one_conversion_goes_through_it(project, need):
    half = TYPES["lib/half.h"].replace("explicit operator double() const; ", "")
    with_header(project, FUNCTOR).write({"lib/half.h": half}).apply()
    assert compiles(project, need, "ops::Cast<float16, complex<double>>()(h)")
