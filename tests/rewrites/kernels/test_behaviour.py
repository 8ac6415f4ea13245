"""Generated programs, which print the same before and after each rule."""

import random

import pytest

from refactor.verify.toolchain import wine_environment
from tests.support import execute, seeds, succeed

TYPES = """\
#pragma once
#include <cstdio>
#include <memory>
namespace phi { namespace dtype {
struct float16 { float v; explicit operator float() const { return v; } };
template <typename T> struct complex { T v; complex(T v) : v(v) {} };
} }
struct Base { virtual operator int() const { return 1; } };
struct Derived : Base { operator int() const override { return 2; } };
struct Unique { std::unique_ptr<int> p; explicit operator int() const { return 3; } };
struct Counted { Counted() {} Counted(const Counted&) { std::puts("copy"); }
  operator int() const noexcept { return 4; } };
struct Mutable { int n; operator int() { return ++n; } };
"""
HEAD = "template <typename In, typename Out>\n"
FUNCTORS = [
    f"{HEAD}struct Cast "
    f"{{\n  Out operator()({argument} in) const {{ return static_cast<Out>(in); }}\n}};\n"
    for argument in ("In", "const In&")
]
EXTRAS = [
    "",
    "template <> struct Cast<float, int> { int operator()(float f) const { return f + 0.5f; } };\n",
    f"{HEAD}Out Convert(In& in);\n"
    "template <> struct Cast<Base, int> { int operator()(Base b) const { return "
    "Convert<Base, int>(b); } };\n",
]
BODIES = [
    "return static_cast<Out>(in);",
    "In* p = &in; return static_cast<Out>(p[0]);",
    'std::printf("%d", noexcept(static_cast<Out>(in))); return static_cast<Out>(in);',
    "return [&]() -> Out { return static_cast<Out>(in); }();",
]
USES = [
    "Derived d; Base& b = d; Show(Convert<Base, int>(b));",
    "Unique u; Show(Convert<Unique, int>(u));",
    "Counted c; Show(Convert<Counted, int>(c));",
    "Mutable m{5}; Convert<Mutable, int>(m); Show(m.n);",
    "float f = 2.7f; Show(Convert<float, int>(f));",
    "int n = 1; Convert<int, int&>(n) = 9; Show(n);",
]
MENDED = "phi::dtype::float16 h{6}; Show(Convert<decltype(h), phi::dtype::complex<double>>(h).v);"


def output(project, *flags):
    succeed(["g++", "-std=c++14", *flags, "main.cc", "-o", "../main"], project.root)
    return succeed(["../main"], project.root).out


@pytest.mark.parametrize("seed", seeds(8, quick=2))
def test_cast_functor(project, seed):
    chance = random.Random(seed)
    code = chance.choice(FUNCTORS) + chance.choice(EXTRAS)
    code += f"{HEAD}Out Convert(In& in) {{\n  {BODIES[seed % len(BODIES)]}\n}}\n"
    uses = "".join(f"  {{ {use} }}\n" for use in chance.sample(USES, len(USES)))
    main = '#include "cast.h"\nvoid Show(int n) { std::printf(" %d\\n", n); }\n'
    main += f"int main() {{\n{uses}#ifdef MENDED\n{MENDED}\n#endif\n}}\n"
    project.write({"types.h": TYPES, "cast.h": f'#include "types.h"\n{code}', "main.cc": main})
    before = output(project)
    project.apply("--strict")
    assert output(project) == before
    assert output(project, "-DMENDED").endswith(" 6\n")


@pytest.mark.parametrize("seed", seeds(8, quick=2))
def test_instantiate_and_export(project, seed):
    chance = random.Random(seed)
    extra = chance.choice(
        ["", ", decltype(x) y", ", int n[2]", ",\n#ifdef _WIN32\nint n\n#else\nint m\n#endif\n"]
    )
    value = {"": "", ", decltype(x) y": ", T()", ", int n[2]": ", nullptr"}.get(extra, ", 1")
    types = chance.sample(["int", "float", "char", "unsigned long"], 3)
    head = f"template <typename T, typename Context>\nvoid SizeKernel(const Context& c, T x{extra})"
    earlier = chance.choice(["", "<int>", "<int, CPUContext>", "<>"])
    written = f"#ifdef _WIN32\ntemplate void SizeKernel{earlier}(const CPUContext&, int);\n#endif\n"
    calls = "".join(
        f"  {{ using T = {t}; phi::SizeKernel(phi::CPUContext(), T(){value}); }}\n" for t in types
    )
    project.write(
        {
            "size.h": '#pragma once\n#define PADDLE_API __attribute__((visibility("default")))\n'
            f"namespace phi {{\nstruct CPUContext {{}};\n{head};\n}}\n",
            "size.cc": '#include <cstdio>\n#include "size.h"\n'
            "#define PD_REGISTER_KERNEL(...) void f()\n"
            f'namespace phi {{\n{head} {{ std::printf("%zu ", sizeof x); }}\n'
            f"{written * (not extra)}}}\n"
            f"PD_REGISTER_KERNEL(size, CPU, L, phi::SizeKernel, {', '.join(types)}) {{}}\n",
            "main.cc": f'#include "size.h"\n#ifdef WHOLE\n#include "size.cc"\n#endif\n'
            f"int main() {{\n{calls}}}\n",
        }
    )
    before = [output(project, "-DWHOLE", *flags) for flags in ([], ["-D_WIN32"])]
    log = execute(["g++", "-D_WIN32", "main.cc", "size.cc", "-o", "../main"], project.root).stderr
    assert project.run("apply", "--strict", "--link-errors", "-", stdin=log).status == 0
    assert [output(project, "-DWHOLE", *flags) for flags in ([], ["-D_WIN32"])] == before
    assert output(project, "-D_WIN32", "size.cc") == before[1]


NAME = '"v_" PADDLE_CUDA_BINVER ".dll"'
HOLDERS = [
    f"static const char* const kName = {NAME};",
    f"#define kName {NAME}",
    f"static char kName[] = {NAME};",
]
# Each with whether the rule can mend it.
LOADERS = [
    ("return LoadLibraryA(n);", True),
    ('char p[MAX_PATH]; snprintf(p, sizeof p, "./%s", n); return LoadLibraryA(p);', True),
    (
        "TCHAR p[MAX_PATH];\n#ifdef UNICODE\n"
        "MultiByteToWideChar(CP_ACP, 0, n, -1, p, MAX_PATH);\n#else\nstrcpy(p, n);\n#endif\n"
        "return LoadLibrary(p);",
        True,
    ),
    ('if (!n) puts(";");\nreturn LoadLibraryA(n);', True),
    ('puts(";"); return LoadLibraryA(n);', True),
    ("return GetFileAttributesA(n) == INVALID_FILE_ATTRIBUTES ? 0 : LoadLibraryA(n);", False),
]


@pytest.mark.parametrize("seed", seeds(2 * len(LOADERS), quick=1))
def test_dll_fallback(project, need, tmp_path, seed):
    chance, (loader, is_mended) = random.Random(seed), LOADERS[seed // 2]
    path, flags = ("a.c", ["-xc"]) if seed % 2 else ("a.cc", [])
    flags += ["-DUNICODE"] * (chance.random() < 0.7)
    source = (
        f"#include <stdio.h>\n#include <windows.h>\n{chance.choice(HOLDERS)}\n"
        f"static void* Open(const char* n) {{\n{loader}\n}}\n"
        'int main(void) { printf("%d", Open(kName) != 0); return 0; }\n'
    )
    project.write({path: source, "v.cmake": 'add_definitions(-DPADDLE_CUDA_BINVER="${A}${B}")\n'})
    versions = [
        '-DPADDLE_CUDA_BINVER="102"',
        '-DCUDA_VERSION_MAJOR="10"',
        '-DCUDA_VERSION_MINOR="2"',
    ]
    succeed([need("mingw"), "-shared", "-static", "-xc", "/dev/null", "-o", "v_102.dll"], tmp_path)
    project.apply()
    succeed([need("mingw"), "-static", "-Wall", *versions, *flags, project / path], tmp_path)
    assert execute([need("wine"), "a.exe"], tmp_path, wine_environment()).out.endswith("1")
    (tmp_path / "v_102.dll").rename(tmp_path / "v_10.dll")
    finds_other = execute([need("wine"), "a.exe"], tmp_path, wine_environment()).out.endswith("1")
    assert finds_other == is_mended == (project.read(path) != source)
