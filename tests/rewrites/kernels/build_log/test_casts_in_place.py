"""A failed conversion is mended where it stands."""

import pytest

from tests.rewrites.kernels.build_log.support import PYTORCH, build, mend, mend_and_run
from tests.support import execute, succeed, table

HEAD = "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n"


def mended_with_nvcc(project, need, files, status=0):
    command = [need("nvcc"), *PYTORCH, "-ptx", "k.cu", "-o", "../k.ptx"]
    run = mend(project.write(files), execute(command, project.root).text, status=status)
    again = execute(command, project.root)
    if again.status and not status:  # one error hides another in the same expression
        run, again = mend(project, again.text), execute(command, project.root)
    assert again.status == 0 or status, run.text + again.text
    return run


def test_between_known_types_it_is_the_conversion_itself(project, need):
    statements = {
        "x = (float)n * (float)h[n];": "x = (float)n * __half2float(h[n]);",
        "x = static_cast<float>(*h) + (float)(b);": "x = __half2float(*h) + __bfloat162float(b);",
        "float y = h[0];": "float y = __half2float(h[0]);",
        "h[1] = __half(d);": "h[1] = __double2half(d);",
        "h[2] = (half)(x + y);": "h[2] = __float2half_rn(x + y);",
        "h[3] = x;": "h[3] = __float2half_rn(x);",
        "x += h[4];": "x += __half2float(h[4]);",
        "h[5] = (half)Twice(h[6]);": "h[5] = __float2half_rn(Twice(__half2float(h[6])));",
        "h[7] = static_cast<half>(b);": "h[7] = __float2half_rn(__bfloat162float(b));",
        "x = Twice(b);": "x = Twice(__bfloat162float(b));",
        "return h[8];": "return __half2int_rz(h[8]);",
    }
    opening = HEAD + "__device__ float Twice(float x) { return 2 * x; }\n"
    opening += "__device__ int F(half* h, __nv_bfloat16 b, int n, float x, double d) {\n"
    mended_with_nvcc(project, need, {"k.cu": opening + "\n".join([*statements, "}\n"])})
    assert project.read("k.cu") == opening + "\n".join([*statements.values(), "}\n"])


KERNEL = """\
template <class T> __global__ void Scale{0}(T* p, float by) {{
  float value = static_cast<float>(p[0]);
  p[0] = (T)(value * by);
}}
template __global__ void Scale{0}(half*, float);
template __global__ void Scale{0}(double*, float);
"""


def test_generic_code_gets_one_converter_and_later_logs_use_it(project, need):
    mended_with_nvcc(project, need, {"k.cu": HEAD + KERNEL.format("A")})
    assert "p[0] = convert_to<T>(value * by);" in project.read("k.cu")
    more = KERNEL.format("B").replace("half", "__nv_bfloat16")
    mended_with_nvcc(project, need, {"k.cu": project.read("k.cu") + more})
    text = project.read("k.cu")
    assert (text.count("typename Out"), text.count("template <>")) == (1, 4)


def test_several_files_share_a_new_header(project, need):
    files = {f"ops/{name}.cuh": HEAD + KERNEL.format(name) for name in "AB"}
    mended_with_nvcc(
        project, need, files | {"k.cu": '#include "ops/A.cuh"\n#include "ops/B.cuh"\n'}
    )
    assert "__half2float" in project.read("ops/convert_to.cuh")


def test_a_converter_with_one_parameter_is_specialized(project, need):
    source = "template <class T> __device__ float Load(T x) { return (float)x; }\n"
    source += "__global__ void K(half* h, float* f) { *f = Load(*h); }\n"
    mended_with_nvcc(project, need, {"k.cu": HEAD + source})
    assert "float Load<__half>(__half x) {" in project.read("k.cu")


@pytest.mark.parametrize(
    ("code", "cause"),
    **table(
        rounds_twice=("half F(long double x) { return (half)x; }", "rounds only once"),
        in_a_macro=("#define W(x) (2 * (float)(x) * 3)\nfloat F(half h) { return W(h); }", "macro"),
    ),
)
def test_what_has_no_sure_mend_is_left(project, need, code, cause):
    assert cause in mended_with_nvcc(project, need, {"k.cu": f"{HEAD}{code}\n"}, status=1).err


FIXED = (
    "struct Fixed { int raw; constexpr explicit operator float() const { return raw / 4.f; } };\n"
)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_projects_class_reaches_an_integer_through_its_operator(project, need, compiler):
    main = "int main() {\n  Fixed f{9};\n  int n = static_cast<int>(f);\n  return n != 2;\n}\n"
    added = mend_and_run(project.write({"m.cc": FIXED + main}), [need(compiler)])
    assert added == {"m.cc": ["  int n = int(static_cast<float>(f));"]}


def test_a_specialization_stays_constexpr_where_its_conversions_are(project):
    source = "template <class To, class From> constexpr To As(From x) { return To(x); }\n"
    source += "int main() { return As<double>(Fixed{2}) != .5; }\n"
    assert any(
        "constexpr" in line
        for line in mend_and_run(project.write({"m.cc": FIXED + source}))["m.cc"]
    )


def test_a_rule_file_adds_a_type(project):
    rule = (
        '[rules.own]\nkind = "conversions"\n'
        'types.Q = { digits = 7, signed = true, to = { float = "Widen($X)" } }\n'
    )
    source = "struct Q { signed char raw; };\nfloat Widen(Q q) { return q.raw; }\n"
    source += "int main() {\n  Q q{2};\n  return (double)q != 2;\n}\n"
    added = mend_and_run(project.write({"m.cc": source, "pdrefactor.toml": rule}))
    assert added == {"m.cc": ["  return static_cast<double>(Widen(q)) != 2;"]}


def test_verification_mends_what_the_log_did_not_get_to(project):
    source = FIXED + "template <class T> T Get(Fixed f) {\n  return 2 * static_cast<T>(f);\n}\n"
    source += "int main() {\n  Fixed f{4};\n  long n = Get<long>(f) + Get<double>(f);\n"
    source += "  return n + (short)f != 5;\n}\n"
    project.write({"m.cc": source, "pdrefactor.toml": '[targets.m]\nsources = ["m.cc"]\n'})
    log = build(project, ("g++", "-fmax-errors=1")).stderr
    assert "1 error:" in mend(project, log, "--verify").err
    assert build(project).status == 0
    succeed(["../program"], project.root)


NUMBERS = "".join(
    f"struct {name} {{ float v; explicit {name}(float f) : v(f) {{}}"
    " explicit operator float() const { return v; } };\n"
    for name in ("Half", "Bf")
)
COPY = "template <class O, class I> void copy(I* in, O* out) { *out = static_cast<O>(*in); }\n"
MAIN = "int main() { Half h(2); Bf b(0); k::copy(&h, &b); return b.v != 2; }\n"


@pytest.mark.parametrize(
    ("before", "after"),
    **table(
        in_the_file=(NUMBERS, ""),
        included_late=('int first;\n#include "n.h"\n', ""),
        included_in_a_branch=('#ifndef NO_K\n#include "n.h"\n', "#endif\n"),
    ),
)
def test_the_converter_follows_the_types_that_it_names(project, before, after):
    main = f"{before}namespace k {{\n{COPY}}}\n{MAIN}{after}"
    header = {"n.h": "#pragma once\n" + NUMBERS} if "n.h" in before else {}
    assert "convert_to" in str(mend_and_run(project.write({"main.cc": main, **header})))


def test_a_cast_is_left_if_no_converter_can_follow_its_types(project):
    project.write({"main.cc": f"namespace k {{\n{NUMBERS}{COPY}}}\nusing namespace k;\n{MAIN}"})
    (project.root.parent / "log").write_text(build(project).text)
    assert "is declared in the same scope" in project.refuses("--build-log", "../log").err


@pytest.mark.parametrize(
    "code",
    **table(
        alias="#ifndef WIDE\ntypedef half real;\n#else\ntypedef float real;\n#endif\n"
        "struct P { real a; };\nfloat f(const P& p) { return (float)p.a; }\n",
        generic_lambda="template <class T> T Get();\nfloat f() {\n"
        "  return [](auto t) { return static_cast<float>(Get<decltype(t)>()); }(__half());\n}\n",
    ),
)
def test_a_type_that_may_be_another_is_not_taken_for_half(project, need, code):
    mended_with_nvcc(project, need, {"k.cu": HEAD + code})
    assert "convert_to<float>(" in project.read("k.cu").rpartition("float f(")[2]


SHARED = (
    "#pragma once\n#ifdef __CUDACC__\n{include}#define HD __host__ __device__\n"
    "#else\n#define HD\n#endif\n"
)


@pytest.mark.parametrize(
    "header",
    **table(
        functor=SHARED.format(include="#include <cuda_fp16.h>\n")
        + "template <class I, class O> struct C {\n"
        + "  HD O operator()(I x) { return static_cast<O>(x); }\n};\n"
        + "template <class T> float F(T* x) { return C<T, float>()(*x); }\n",
        through_another_header=SHARED.format(include="")
        + '#include "types.h"\ntemplate <class I, class O> struct C {\n'
        + "  HD O operator()(I x) { return static_cast<O>(x); }\n};\n"
        + "template <class T> float F(T* x) { return C<T, float>()(*x); }\n",
        annotated=SHARED.format(include="")
        + "template <class T> HD float F(T* x) { return 1 + static_cast<float>(x[0]); }\n",
        plain="#pragma once\n"
        "template <class T> float F(T* x) { return 1 + static_cast<float>(x[0]); }\n",
    ),
)
def test_a_header_that_the_host_compiler_reads_too_still_compiles_there(project, need, header):
    files = {
        "u.h": header,
        "k.cu": f'{HEAD}#include "u.h"\nfloat g(__half* h) {{ return F(h); }}\n',
    }
    files["types.h"] = "#ifdef __CUDACC__\n#include <cuda_fp16.h>\n#endif\n"
    files["cuda_tuning.h"] = "const int kThreads = 256;\n"  # the project's own, despite its name
    files["cpu.cc"] = (
        '#include "cuda_tuning.h"\n#include "u.h"\nfloat c(double* d) { return F(d); }\n'
    )
    mended_with_nvcc(project, need, files)
    succeed(["g++", "-fsyntax-only", "-nostdinc", "cpu.cc"], project.root)


def test_an_include_and_the_converter_may_go_to_one_place(project, need):
    header = (
        "#pragma once\ntemplate <class T> float F(T* x) { return 1 + static_cast<float>(*x); }\n"
    )
    source = f'{HEAD}#include "u.h"\nfloat g(__half* h) {{ return F(h); }}\n'
    mended_with_nvcc(project, need, {"u.h": header, "k.cu": source})
    assert project.read("u.h").index("cuda_fp16.h") < project.read("u.h").index("convert_to")


def test_an_alias_with_one_meaning_does_not_hide_a_type(project, need):
    code = "#ifdef __CUDACC__\ntypedef __half half_t;\n#endif\nstruct P { __half* a; };\n"
    code += "void use(float);\nvoid g(P p) { use(p.a[0]); }\n"
    mended_with_nvcc(project, need, {"k.cu": HEAD + code})
    assert "use(__half2float(p.a[0]))" in project.read("k.cu")
