"""Every pair of CUDA's number types is mended from nvcc's log, and gives the exact value."""

from itertools import product

import ml_dtypes
import numpy as np
import pytest

from refactor.verify.cuda.gpus import find_gpus
from refactor.verify.toolchain import cuda_library_flags
from tests.rewrites.kernels.build_log.support import PYTORCH, mend
from tests.support import execute, succeed

NARROW = {
    "__half": np.float16,
    "__nv_bfloat16": ml_dtypes.bfloat16,
    "__nv_fp8_e4m3": ml_dtypes.float8_e4m3fn,
    "__nv_fp8_e5m2": ml_dtypes.float8_e5m2,
}
BUILT_IN = {
    "float": np.float32,
    "double": np.float64,
    "bool": np.bool_,
    "signed char": np.int8,
    "unsigned char": np.uint8,
    "short": np.int16,
    "unsigned short": np.uint16,
    "int": np.int32,
    "unsigned": np.uint32,
    "long long": np.int64,
    "unsigned long long": np.uint64,
}
COMPLEX = {
    "cuda::std::complex<float>": np.complex64,
    "thrust::complex<double>": np.complex128,
    "std::complex<float>": np.complex64,
}
TYPES = NARROW | BUILT_IN | COMPLEX
PAIRS = [
    (source, target)
    for source, target in product(NARROW | BUILT_IN, TYPES)
    if source != target and (source in NARROW or target in NARROW)
]
PROGRAM = """\
#include <complex>
#include <cstdio>
#include <cuda/std/complex>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <string>
#include <thrust/complex.h>
template <class In, class Out> struct Cast {
  __host__ __device__ Out operator()(In x) const { return static_cast<Out>(x); }
};
template <class In, class Out> struct HostCast {
  Out operator()(In x) const { return static_cast<Out>(x); }
};
template <class In, class Out> __global__ void Kernel(const In* in, Out* out, size_t count) {
  size_t at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < count) out[at] = Cast<In, Out>()(in[at]);
}
alignas(16) char input[8 << 20], output[16 << 20];
size_t Read(int pair, size_t width) {
  FILE* file = fopen(("../" + std::to_string(pair) + ".in").c_str(), "rb");
  size_t count = fread(input, width, sizeof input / width, file);
  return fclose(file), count;
}
void Write(int pair, size_t bytes) {
  FILE* file = fopen(("../" + std::to_string(pair) + ".out").c_str(), "wb");
  fwrite(output, 1, bytes, file), fclose(file);
}
template <template <class, class> class F, class In, class Out> void OnHost(int pair) {
  size_t count = Read(pair, sizeof(In));
  for (size_t at = 0; at < count; ++at) ((Out*)output)[at] = F<In, Out>()(((In*)input)[at]);
  Write(pair, count * sizeof(Out));
}
template <class In, class Out> void Run(int pair, bool on_device) {
  if (!on_device) return OnHost<Cast, In, Out>(pair);
  size_t count = Read(pair, sizeof(In));
  In* in;
  Out* out;
  cudaMalloc(&in, count * sizeof(In)), cudaMalloc(&out, count * sizeof(Out));
  cudaMemcpy(in, input, count * sizeof(In), cudaMemcpyHostToDevice);
  Kernel<<<(count + 255) / 256, 256>>>(in, out, count);
  if (cudaMemcpy(output, out, count * sizeof(Out), cudaMemcpyDeviceToHost)) exit(1);
  cudaFree(in), cudaFree(out);
  Write(pair, count * sizeof(Out));
}
int main(int count, char**) {
"""


def every_value(dtype):
    size = np.dtype(dtype).itemsize
    return np.arange(256**size, dtype=f"u{size}").view(dtype)


def exactly(values):
    with np.errstate(invalid="ignore"):
        is_narrow = values.dtype in NARROW.values()
        return (values.astype(np.float64) if is_narrow else values).astype(np.longdouble)


def magnitudes(target):
    """Give a narrow type's finite values from 0 up, so that an index is a bit pattern."""
    values = exactly(every_value(NARROW[target]))[: 128 * 256 ** (NARROW[target](0).itemsize - 1)]
    return values[np.isfinite(values)]


def inputs(source, target):
    """Every bit pattern of a short type, and of a longer one the halfway cases with neighbours."""
    dtype = TYPES[source]
    if source == "bool":
        return np.array([False, True])
    if np.dtype(dtype).itemsize <= 2:
        return every_value(dtype)
    steps = magnitudes(target)
    halfway = np.append((steps[:-1] + steps[1:]) / 2, steps[-1] + (steps[-1] - steps[-2]) / 2)
    if source in ("float", "double"):
        near = halfway.astype(dtype)
        sides = [np.nextafter(near, dtype(side)) for side in (0, np.inf)]
        positive = np.concatenate([near, *sides, np.array([np.inf, np.nan], dtype)])
        return np.concatenate([positive, -positive])
    near = halfway[(halfway >= 1) & (halfway < np.iinfo(dtype).max - 1)].astype(dtype)
    positive = np.concatenate([near - 1, near, near + 1])
    return np.concatenate([positive, positive if source.startswith("unsigned") else -positive])


def rounded(values, target):
    """Round to the nearest, and to even at a tie. The fp8 types saturate."""
    steps, size = magnitudes(target), np.abs(values)
    top = steps[-1]
    steps = np.append(steps, 2 * top - steps[-2])
    above = np.clip(np.searchsorted(steps, size), 1, len(steps) - 1)
    middle = (steps[above - 1] + steps[above]) / 2
    result = steps[above - ((size < middle) | ((size == middle) & (above % 2 == 1)))]
    result[result > top] = top if "fp8" in target else np.inf
    return np.where(np.isnan(values), np.nan, np.copysign(result, values))


def assert_is_right(given, result, target):
    values = exactly(given)
    if target in NARROW:
        np.testing.assert_array_equal(exactly(result), rounded(values, target))
    elif target == "bool":
        np.testing.assert_array_equal(result, values != 0)
    elif np.issubdtype(TYPES[target], np.integer):
        limits, is_number = np.iinfo(TYPES[target]), ~np.isnan(values)
        expected = np.clip(np.trunc(values), np.longdouble(limits.min), np.longdouble(limits.max))
        np.testing.assert_array_equal(exactly(result)[is_number], expected[is_number])
        assert set(result[~is_number].astype(np.uint64)) <= {0, 1 << 63}
    else:
        np.testing.assert_array_equal(exactly(result.real), values)
        assert not result.imag.any()


@pytest.mark.parametrize("place", ["host", pytest.param("device", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(
    "flags", [pytest.param([], marks=pytest.mark.slow), PYTORCH], ids=["plain", "pytorch"]
)
def test_every_pair_converts_with_the_right_value(project, need, pytestconfig, flags, place):
    if place == "device" and not find_gpus():
        give_up = pytest.fail if pytestconfig.getoption("--require-gpu") else pytest.skip
        give_up("nvidia-smi lists no GPU")
    calls = (
        f"OnHost<HostCast, {source}, {target}>({number});"
        if target.startswith("std::")
        else f"Run<{source}, {target}>({number}, count > 1);"
        for number, (source, target) in enumerate(PAIRS)
    )
    project.write({"k.cu": PROGRAM + "\n".join([*calls, "}\n"])})
    nvcc = need("nvcc")
    command = [
        nvcc,
        *cuda_library_flags(nvcc),
        *flags,
        "-Xcudafe=--error_limit=999",
        "k.cu",
        "-o",
        "../k",
    ]
    failure = execute(command, project.root)
    mend(project, failure.text, "--strict")
    succeed(command, project.root)
    given = [inputs(*pair) for pair in PAIRS]
    project.write({f"../{number}.in": values.tobytes() for number, values in enumerate(given)})
    succeed(["../k", *["device"] * (place == "device")], project.root)
    for number, (source, target) in enumerate(PAIRS):
        print(source, "to", target)
        assert_is_right(
            given[number], np.fromfile(project / f"../{number}.out", TYPES[target]), target
        )


def failing_kernel(project, need, code):
    project.write({"k.cu": f"#include <cstdint>\n#include <cuda_fp16.h>\n{code}\n"})
    command = [need("nvcc"), *PYTORCH, "-ptx", "k.cu", "-o", "../k.ptx"]
    return command, execute(command, project.root).text


def test_an_integer_of_fixed_width_converts_as_its_built_in_type_does(project, need):
    code = (
        "template <class O, class I> __device__ O To(I x) { return static_cast<O>(x); }\n"
        "__global__ void K(__half* h, int64_t* l, int8_t* c) {\n"
        "  h[0] = static_cast<__half>(l[0]);\n  l[1] = To<int64_t>(h[1]);\n"
        "  c[0] = To<int8_t>(h[2]);\n}"
    )
    command, log = failing_kernel(project, need, code)
    mend(project, log, "--strict")
    succeed(command, project.root)


def test_a_generic_operand_of_a_compound_assignment_is_not_narrowed(project, need):
    code = (
        "template <class T> __global__ void K(const T* x, float* y) {\n  y[0] += x[0];\n}\n"
        "template __global__ void K<__half>(const __half*, float*);"
    )
    _, log = failing_kernel(project, need, code)
    assert "wider operand" in mend(project, log, status=1).err
