import pycxxfilt
import pytest

from tests.support import succeed, table

COMMON = """\
#pragma once
#include <cstdint>
#define PADDLE_API
#define PD_REGISTER_KERNEL(name, backend, layout, kernel, ...) void name##_##backend()
namespace phi {
struct CPUContext {};
struct GPUContext {};
struct Tensor {};
namespace dtype {
struct float16 {};
template <typename T> struct complex {};
}
using complex64 = dtype::complex<float>;
}
"""
DECLARED = """\
template <typename T, typename Context>
{}void AbsKernel(const Context& ctx, const Tensor& x, T* out = nullptr);
"""
EXPORTED = DECLARED.format("PADDLE_API ")
DEFINED = """\
#include "abs.h"
namespace phi {
template <typename T, typename Context>
void AbsKernel(const Context&, const Tensor&, T*) {}
}
"""
BODY = "template void AbsKernel<type, ctx>(const ctx&, const Tensor&, type*)"
WITH_MACRO = f"{DECLARED.format('')}#define MAKE_ABS(type, ctx) {BODY};\n"


def register(types, backend="CPU"):
    return f"PD_REGISTER_KERNEL(abs, {backend}, ALL_LAYOUT, phi::AbsKernel, {types}) {{}}\n"


def on_windows(*lines):
    return "\n".join(["#ifdef _WIN32", "namespace phi {", *lines, "}", "#endif", ""])


def library(header, source):
    header = f'#pragma once\n#include "common.h"\nnamespace phi {{\n{header}}}\n'
    return {"common.h": COMMON, "abs.h": header, "abs.cc": DEFINED + source}


def instantiated(project, need, *flags):
    """Ask the compiler, which also rejects a duplicate."""
    succeed([need("g++"), "-std=c++17", *flags, "-c", "abs.cc", "-o", "../abs.o"], project.root)
    symbols = succeed(["nm", "--defined-only", "../abs.o"], project.root).out.split()
    symbols = [pycxxfilt.demangle(word) or "" for word in symbols if word.startswith("_Z")]
    kernels = (line.partition("AbsKernel<")[2].partition(">(")[0] for line in symbols)
    return sorted(filter(None, kernels))


FLOAT_AND_INT = table(
    no_macro_yet=(EXPORTED, register("float, int"), "INSTANTIATE_ABS_KERNEL(int, CPUContext)\n"),
    comment_before_the_export_macro=(
        EXPORTED.replace("Context>", f"Context>  // {{one}}; {'two ' * 120}"),
        register("float, int"),
        "INSTANTIATE_ABS_KERNEL(int, CPUContext)\n",
    ),
    macro_of_any_name=(WITH_MACRO, register("float, int"), "MAKE_ABS(int, CPUContext)\n"),
    body_without_semicolon=(
        WITH_MACRO.removesuffix(";\n") + "\n",
        register("float, int"),
        "MAKE_ABS(int, CPUContext);\n",
    ),
    macro_in_the_source=(
        DECLARED.format(""),
        f"#define LOCAL(type, ctx) {BODY};\n" + register("float, int"),
        "LOCAL(int, CPUContext)\n",
    ),
    context_first=(
        WITH_MACRO.replace("(type, ctx)", "(ctx, type)"),
        register("float, int"),
        "MAKE_ABS(CPUContext, int)\n",
    ),
    beside_a_call=(
        WITH_MACRO,
        on_windows("MAKE_ABS(float, CPUContext)") + register("float, int"),
        "MAKE_ABS(float, CPUContext)\nMAKE_ABS(int, CPUContext)\n",
    ),
    written_out=(
        EXPORTED,
        on_windows(BODY.replace("type", "float").replace("ctx", "CPUContext") + ";")
        + register("float, int"),
        "void AbsKernel<int, CPUContext>(",
    ),
    declared_by_a_macro=(
        "#define DECLARE(name) template <typename T, typename Context> \\\n"
        "  PADDLE_API void name(const Context& ctx, const Tensor& x, T* out);\n"
        "DECLARE(AbsKernel)\n#undef DECLARE\n",
        register("float, int"),
        "INSTANTIATE_ABS_KERNEL(int, CPUContext)\n",
    ),
    wrapper_macro=(
        WITH_MACRO,
        "#define REGISTER(...) " + register("float, __VA_ARGS__") + "REGISTER(int)\n",
        "MAKE_ABS(int, CPUContext)\n",
    ),
    list_of_types=(
        WITH_MACRO,
        "#define TYPES float, int\n" + register("TYPES"),
        "MAKE_ABS(int, CPUContext)\n",
    ),
    macro_that_takes_the_kernel=(
        DECLARED.format("")
        + f"#define MAKE(name, type, ctx) {BODY.replace('AbsKernel', 'name')};\n",
        on_windows("MAKE(AbsKernel, float, CPUContext)") + register("float, int"),
        "MAKE(AbsKernel, int, CPUContext)\n",
    ),
    registered_twice=(WITH_MACRO, register("float, int, int32_t"), "MAKE_ABS(int, CPUContext)\n"),
)


@pytest.mark.parametrize(("header", "source", "spelling"), **FLOAT_AND_INT)
def test_each_registered_type_is_instantiated_on_windows(project, need, header, source, spelling):
    project.write(library(header, source)).apply()
    assert spelling in project.read("abs.cc")
    expected = ["float, phi::CPUContext", "int, phi::CPUContext"]
    assert instantiated(project, need, "-D_WIN32") == expected
    assert instantiated(project, need) == []


def test_the_backend_chooses_the_context(project, need):
    project.write(library(EXPORTED, register("float", "GPU"))).apply()
    assert instantiated(project, need, "-D_WIN32") == ["float, phi::GPUContext"]


@pytest.mark.parametrize(
    "source",
    **table(
        two_registrations=f"#ifdef WIDE\n{register('float, int')}"
        f"#else\n{register('float')}#endif\n",
        among_the_arguments=register("float\n#if defined(WIDE)\n, int\n#endif\n"),
        two_wrappers=f"#if WIDE\n#define R {register('float, int')}"
        f"#else\n#define R {register('float')}#endif\nR\n",
    ),
)
def test_a_type_keeps_its_condition(project, need, source):
    project.write(library(WITH_MACRO, source)).apply()
    narrow = ["float, phi::CPUContext"]
    assert instantiated(project, need, "-D_WIN32") == narrow
    assert instantiated(project, need, "-D_WIN32", "-DWIDE") == [*narrow, "int, phi::CPUContext"]


def test_a_new_macro_is_modelled_on_its_sibling(project):
    sibling = EXPORTED.replace("Abs", "Neg") + (
        f"#ifdef _WIN32\n#define EXPORT_Neg(type, ctx) {BODY.replace('Abs', 'Neg')}\n#endif\n"
    )
    project.write(library(EXPORTED + sibling, register("int"))).apply()
    assert "#define EXPORT_Abs(type, ctx)" in project.read("abs.h")
    assert project.read("abs.h").count("#ifdef _WIN32") == 1
    assert "EXPORT_Abs(int, CPUContext);\n" in project.read("abs.cc")


def test_inserted_lines_copy_their_neighbours_ending(project):
    files = library(EXPORTED, register("int"))
    project.write(files).apply()
    with_lf = project.files()
    project.write({path: text.replace("\n", "\r\n") for path, text in files.items()}).apply()
    assert project.files() == {p: text.replace(b"\n", b"\r\n") for p, text in with_lf.items()}


LEFT_ALONE = table(
    not_exported=(DECLARED.format(""), register("float")),
    backend_with_no_context=(WITH_MACRO, register("float", "XPU")),
    integer_alias=(WITH_MACRO, on_windows("MAKE_ABS(int32_t, CPUContext)") + register("int")),
    integer_spelling=(
        WITH_MACRO,
        on_windows("MAKE_ABS(unsigned, CPUContext)") + register("unsigned int"),
    ),
    declared_alias=(
        WITH_MACRO,
        on_windows("MAKE_ABS(dtype::complex<float>, CPUContext)") + register("phi::complex64"),
    ),
    alias_of_the_rule=(
        WITH_MACRO,
        on_windows("MAKE_ABS(dtype::complex<double>, CPUContext)") + register("phi::complex128"),
    ),
    instantiated_everywhere=(
        WITH_MACRO,
        "namespace phi {\nMAKE_ABS(int, CPUContext)\n}\n" + register("int"),
    ),
    specialized=(
        WITH_MACRO,
        "namespace phi {\ntemplate <>\n"
        "void AbsKernel<int, CPUContext>(const CPUContext&, const Tensor&, int*) {}\n}\n"
        + register("int"),
    ),
    never_on_windows=(WITH_MACRO, f"#ifndef _WIN32\n{register('int')}#endif\n"),
    switched_off=(WITH_MACRO, f"#if 0\n{register('int')}#endif\n"),
    in_a_comment=(WITH_MACRO, f"// {register('int')}"),
    exempt=(WITH_MACRO, f"// pdrefactor: off\n{register('int')}// pdrefactor: on\n"),
)


@pytest.mark.parametrize(("header", "source"), **LEFT_ALONE)
def test_what_needs_nothing_is_left_alone(project, header, source):
    project.write(library(header, source)).leaves_alone("--strict")


@pytest.mark.parametrize(
    ("source", "doubt"),
    **table(
        same_on_linux=(on_windows("MAKE_ABS(long, CPUContext)") + register("int64_t"), "duplicate"),
        in_some_builds=(
            on_windows("#ifdef A", "MAKE_ABS(int, CPUContext)", "#endif") + register("int"),
            "duplicate",
        ),
        condition_changes=(f"#ifdef A\n{register('int')}#endif\n#undef A\n", "further down"),
        pointer=(register("char*"), "wrong part"),
        unknown_macro=(register("TYPES(1)"), "does not define"),
    ),
)
def test_a_doubt_is_a_warning(project, source, doubt):
    assert doubt in project.write(library(WITH_MACRO, source)).leaves_alone().err


def test_an_exported_kernel_of_another_shape_is_named(project):
    header = EXPORTED.replace("typename Context>", "typename Context, int N>")
    run = project.write(library(header, register("int"))).leaves_alone()
    assert "left AbsKernel without instantiations" in run.err


def test_another_library_uses_its_own_names(project, need):
    rules = """\
[rules.export]
kind = "instantiate"
register = ["ADD_OP"]
arguments = ["kernel", "backend", "types"]
export = ["OPS_API"]
contexts = { Host = "ops::HostDevice" }
guard = "OPS_SHARED"
macro-prefix = "EXPORT_"
"""
    source = """\
#define OPS_API
#define ADD_OP(...)
namespace ops {
struct HostDevice {};
template <class Device, class T>
OPS_API void AbsKernel(Device&, T) {}
}
ADD_OP(ops::AbsKernel, Host, char)
"""
    project.write({"pdrefactor.toml": rules, "abs.cc": source}).apply()
    assert "EXPORT_ABS_KERNEL(" in project.read("abs.cc")
    assert instantiated(project, need, "-DOPS_SHARED") == ["ops::HostDevice, char"]


@pytest.mark.parametrize(
    ("name", "earlier"), [("MAKE_Abs", ""), ("MAKE_ABS", "MAKE_ABS(char, CPUContext);")]
)
def test_calls_stand_one_to_a_line_after_formatting(project, name, earlier):
    header = WITH_MACRO.replace("MAKE_ABS", name)
    project.write(library(header, on_windows(earlier) + register("float, int")))
    project.write({".clang-format": "BasedOnStyle: Google\n"}).apply()
    assert f"\n{name}(float, CPUContext);\n{name}(int, CPUContext);\n" in project.read("abs.cc")


def kernel(parameters, template="typename T, typename Context"):
    """A header, and a source that defines its kernel."""
    head = f"template <{template}>\n{{}}void AbsKernel({parameters})"
    plain = head.format("").replace(" = 0", "")
    return head.format(
        "PADDLE_API "
    ) + ";\n", f'#include "abs.h"\nnamespace phi {{\n{plain} {{}}\n}}\n'


PLAIN = "const Context& c, T x"
WHOLE = "PD_REGISTER_KERNEL_FOR_ALL_DTYPE(abs, CPU, L, phi::AbsKernel<phi::CPUContext>) {}\n"
BOTH = ["float, phi::CPUContext", "int, phi::CPUContext"]


@pytest.mark.parametrize(
    ("declared", "source", "expected"),
    **table(
        kps=(kernel(PLAIN), register("int", "KPS"), ["int, phi::GPUContext"]),
        deduced=(
            kernel(PLAIN),
            on_windows("template void AbsKernel(const CPUContext&, int);") + register("float, int"),
            BOTH,
        ),
        half_deduced=(
            kernel(PLAIN),
            on_windows("template void AbsKernel<int>(CPUContext const& c, int x);")
            + register("float, int"),
            BOTH,
        ),
        decltype=(kernel(PLAIN + ", decltype(x) y"), register("float, int"), BOTH),
        directive=(
            kernel(PLAIN + ",\n#ifdef _WIN32\n long n = 0\n#else\n int n = 0\n#endif\n"),
            register("float, int"),
            BOTH,
        ),
        context_alone=(
            kernel("const Context& c, int n", "typename Context"),
            "#define PD_REGISTER_KERNEL_FOR_ALL_DTYPE(...) void all()\n" + WHOLE,
            ["phi::CPUContext"],
        ),
        type_further_down=(
            kernel(PLAIN),
            on_windows("template void AbsKernel<int, CPUContext>(const CPUContext&, int);")
            + "struct Late {};\n"
            + register("int, Late"),
            ["Late, phi::CPUContext", "int, phi::CPUContext"],
        ),
    ),
)
def test_what_real_registrations_hold(project, need, declared, source, expected):
    header, definition = declared
    project.write({**library(header, ""), "abs.cc": definition + source}).apply("--strict")
    assert instantiated(project, need, "-D_WIN32") == expected


@pytest.mark.parametrize("directive", ["", "\n#if 1\n#endif\n"], ids=["plain", "with_a_directive"])
@pytest.mark.parametrize("default", ["Two<int, T>()", "{1, 2}", "kA < kB", "kA > kB"])
def test_a_default_is_dropped_whole(project, need, default, directive):
    types = "enum { kA, kB };\ntemplate <class, class> struct Two { Two(int = 0, int = 0) {} };\n"
    header, definition = kernel(f"{PLAIN},{directive} Two<int, T> p = 0, int n = 0")
    header = types + header.replace("p = 0", f"p = {default}")
    files = {**library(header, ""), "abs.cc": definition + register("float, int")}
    project.write(files).apply("--strict")
    assert instantiated(project, need, "-D_WIN32") == BOTH


@pytest.mark.parametrize(
    ("source", "cause"),
    **table(
        unregistered=("", ""),
        backend=(register("float", "XPU"), "no context for the backend XPU"),
        other_macro=(
            WHOLE.replace("ALL_DTYPE(abs, CPU,", "ALL_BACKEND(abs,"),
            "cannot read this use",
        ),
        no_types=(WHOLE, "does not fit"),
    ),
)
def test_no_macro_is_written_for_nothing_and_a_skipped_registration_is_named(
    project, source, cause
):
    run = project.write(library(EXPORTED, source)).leaves_alone()
    assert cause in run.err if cause else not run.err


def test_a_project_adds_a_backend_to_the_built_in_rule(project, need):
    extension = '[extend.instantiate]\ncontexts = { XPU = "phi::GPUContext" }\n'
    project.write(library(EXPORTED, register("float", "XPU") + register("int")))
    project.write({"pdrefactor.toml": extension}).apply("--strict")
    assert instantiated(project, need, "-D_WIN32") == [
        "float, phi::GPUContext",
        "int, phi::CPUContext",
    ]


def test_a_register_macro_that_exists_nowhere_is_named(project):
    rule = """\
[rules.own]
kind = "instantiate"
register = ["LIB_REGISTR"]
arguments = ["name", "backend", "kernel", "types"]
export = ["LIB_API"]
contexts = { CPU = "Cpu" }
"""
    project.write({"pdrefactor.toml": rule, "a.cc": "LIB_REGISTER(a, CPU, A, int)\n"})
    assert "LIB_REGISTR exists nowhere" in project.refuses("--strict").err
