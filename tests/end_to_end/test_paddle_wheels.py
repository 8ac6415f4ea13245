"""The pack on the real headers of Paddle's wheels: 3.2.0 is before its fixes, 3.3.1 after."""

import re
import shutil
from itertools import product

import pytest

from tests.support import CHECKOUT, Project, execute, succeed

pytestmark = pytest.mark.xdist_group("paddle")  # so that the headers are rewritten once

ISFINITE = "paddle/phi/kernels/isfinite_kernel.h"
CAST = "paddle/phi/kernels/cpu/cast_impl.h"
NARROW = ("float8_e5m2", "float8_e4m3fn", "bfloat16", "float16")
PAIRS = list(product(NARROW, ("float", "double")))


def wheel(need, version):
    return need(CHECKOUT / ".cache/paddle" / version / "paddle")


def headers(need, version, folder):
    return Project(shutil.copytree(wheel(need, version) / "include", folder / version))


@pytest.fixture(scope="module")
def rewritten(need, tmp_path_factory):
    copy = headers(need, "3.2.0", tmp_path_factory.mktemp("paddle"))
    copy.apply()
    return copy


def specializations(text):
    short = {"complex64": "complex<float>", "complex128": "complex<double>"}
    heads = re.findall(r"template <>\s*struct CastOpTransformFunctor<(.*?)> \{", text, re.S)
    pairs = (re.sub(r"\s|[\w:]*::", "", head).split(",") for head in heads)
    return [(source, short.get(target, target)) for source, target in pairs]


def test_3_2_0_gets_what_3_3_1_has(rewritten, need):
    later = Project(wheel(need, "3.3.1") / "include")
    macro = re.search(r"#define \w+_Isfinite(?:.*\\\n)+.*", later.read(ISFINITE))[0]
    assert macro in rewritten.read(ISFINITE)
    assert specializations(rewritten.read(CAST)) == specializations(later.read(CAST))
    assert len(specializations(rewritten.read(CAST))) == 8


def test_3_3_1_keeps_both_files(need, tmp_path):
    later = headers(need, "3.3.1", tmp_path)
    before = later.read(ISFINITE), later.read(CAST)
    later.apply()
    assert (later.read(ISFINITE), later.read(CAST)) == before


# The CPU wheel has no GPUContext, which its transform.h uses under nvcc.
GPU_CONTEXT = """\
#include "paddle/phi/common/place.h"
#ifdef __NVCC__
namespace phi {
class GPUContext {
 public:
  Place GetPlace() const;
  cudaStream_t stream() const;
};
}
#endif"""


def casts():
    """One line for each pair, so that a compiler's errors can be counted by line."""
    lines = [GPU_CONTEXT, f'#include "{ISFINITE}"', f'#include "{CAST}"']
    for source, real in PAIRS:
        types = f"phi::dtype::{source}, phi::dtype::complex<{real}>"
        lines.append(f"auto {source}_{real} = phi::CastOpTransformFunctor<{types}>()({{}});")
    return "\n".join([*lines, ""])


def compile_casts(need, compiler, include, folder):
    source = folder / ("casts.cu" if compiler == "nvcc" else "casts.cc")
    source.write_text(casts())
    return execute([need(compiler), "-std=c++17", "-w", f"-I{include}", "-c", source], folder)


@pytest.mark.parametrize("compiler", ["g++", "nvcc"])
def test_the_rewritten_headers_compile(rewritten, need, tmp_path, compiler):
    run = compile_casts(need, compiler, rewritten.root, tmp_path)
    assert run.status == 0, run.text


@pytest.mark.parametrize("compiler", ["g++", "nvcc"])
def test_the_eight_casts_fail_before_and_pass_after(need, tmp_path, compiler):
    """Paddle's own std::is_floating_point specializations hide the fault from all but MSVC."""
    need(compiler)  # before the slow copy
    copy = headers(need, "3.2.0", tmp_path)
    for path in (f"paddle/phi/common/{name}.h" for name in NARROW):
        pattern = r"template <>\s*struct is_floating_point<.*?\{\s*\};"
        text, number = re.subn(pattern, "", copy.read(path), flags=re.S)
        assert number == 1
        copy.write({path: text})
    failures = compile_casts(need, compiler, copy.root, tmp_path).text
    blamed = re.findall(r"casts\.cc:(\d+):\d+: +required from|line (\d+) of \S*casts", failures)
    assert len(set(blamed)) == len(PAIRS), failures
    copy.apply()
    run = compile_casts(need, compiler, copy.root, tmp_path)
    assert run.status == 0, run.text


KERNEL = """\
#include <cstdio>
#include <cstdlib>

#include "paddle/phi/backends/cpu/cpu_context.h"
#include "paddle/phi/core/kernel_registry.h"

template <typename T, typename Context>
void AnswerKernel(const Context& ctx, phi::DenseTensor* out) {
  out->Resize({1});
  *ctx.template Alloc<T>(out) = 42;
}

PT_REGISTER_KERNEL(answer, CPU, ALL_LAYOUT, AnswerKernel, float, int) {}

struct Heap : phi::Allocator {
  AllocationPtr Allocate(size_t size) override {
    auto* block = new phi::Allocation(std::malloc(size), size, phi::CPUPlace());
    return AllocationPtr(block, [](phi::Allocation* a) { std::free(a->ptr()); delete a; });
  }
};

int main() {
  Heap heap;
  phi::CPUContext ctx;
  ctx.SetAllocator(&heap);
  phi::DenseTensor out;
  phi::KernelContext call(&ctx);
  call.EmplaceBackOutput(&out);
  const phi::KernelKey key(phi::Backend::CPU, phi::DataLayout::ALL_LAYOUT, phi::DataType::INT32);
  phi::KernelFactory::Instance().SelectKernel("answer", key)(&call);
  std::printf("%d\\n", *out.data<int>());
}
"""


def test_a_rewritten_kernel_links_against_the_wheel_and_runs(rewritten, need, project):
    libraries = wheel(need, "3.2.0") / "libs"
    build = [need("g++"), "-std=c++17", "-w", f"-I{rewritten.root}", "answer.cc", "-o", "../answer"]
    link = [f"-L{libraries}", "-lphi_core", "-lcommon"]
    search = {"LD_LIBRARY_PATH": str(libraries)}
    project.write({"answer.cc": KERNEL})
    assert execute([*build, "-fsyntax-only"], project.root).status == 1
    project.apply()
    succeed([*build, *link], project.root, search)
    assert succeed(["../answer"], project.root, search).out == "42\n"


FUNCTION = re.compile(
    r"(?m)^(?:template <([^>]*)>\n)?(\w+_API )?"
    r"[\w:<>*& ]+?[ *&](\w+|operator<<)\(((?:[^()]++|\([^()]*\))*+)\);"
)
SCOPE = re.compile(r"(?m)^namespace ([\w:]+) \{|^\}  // namespace")


def free_functions(text):
    """Map each declaration, by its name and parameter types, to whether it is exported."""
    found, scope, position = {}, [], 0
    for match in FUNCTION.finditer(text):
        pieces = re.findall(r"(?:[^,<(]|<[^<>]*(?:<[^<>]*>)?>|\([^()]*\))++", match[4])
        types = (
            re.sub(r"(?<=[\w>*&])\s*(?<=[\s*&])\w+$", "", p.partition("=")[0].strip())
            for p in pieces
        )
        for name in SCOPE.findall(text, position, position := match.start()):
            scope = [*scope, name] if name else scope[:-1]
        key = "::".join([*scope, match[3]]), match[1] or "", " ".join(", ".join(types).split())
        found[key] = match[2] == "PADDLE_API "
    return found


def test_every_function_that_3_3_1_newly_exports_gets_exported(need, tmp_path):
    old, new = headers(need, "3.2.0", tmp_path), Project(wheel(need, "3.3.1") / "include")
    library = wheel(need, "3.2.0") / "libs/libphi_core.so"
    linked = succeed(["nm", "-DC", "--defined-only", library], tmp_path).out
    expected, log = {}, []
    for file in (new / "paddle").rglob("*.h"):
        path = file.relative_to(new.root)
        if not (old / path).exists() or file.read_bytes() == (old / path).read_bytes():
            continue
        before, after = free_functions(old.read(path)), free_functions(new.read(path))
        for key in (key for key, is_marked in before.items() if after.get(key) and not is_marked):
            name, template, parameters = key
            expected[path] = {key: after.get(key, is_marked) for key, is_marked in before.items()}
            real = re.findall(rf" [TW] ((?:void )?{name}[<(\[].*)", linked)
            is_alone = [other[0] for other in before].count(name) == 1
            arguments = f"<{template.replace('typename ', '')}>" if template else ""
            log += real[:1] if real and is_alone else [f"{name}{arguments}({parameters})"]
    text = "".join(f"a.o: undefined reference to `{symbol}'\n" for symbol in log)
    run = old.run("apply", "--select", "export", "--link-errors", "-", stdin=text.encode())
    print(len(log), "symbols")
    assert (run.status, run.err, len(log) > 20) == (0, "", True)
    assert {path: free_functions(old.read(path)) for path in expected} == expected
