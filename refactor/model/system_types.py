"""Types of the standard library and of CUDA, with the headers that declare them."""

from refactor.model.system_macros import (
    c_headers_declaring,
    platforms_defining_or_declaring,
    posix_headers_declaring,
)

_OWN_HEADER = """
any array atomic bitset complex deque forward_list initializer_list list map mutex optional queue
set span stack string string_view thread tuple unordered_map unordered_set valarray variant vector
"""
_HEADERS = {
    **{f"std::{name}": name for name in _OWN_HEADER.split()},
    **dict.fromkeys(("std::basic_string", "std::wstring"), "string"),
    "std::basic_string_view": "string_view",
    "std::pair": "utility",
    "std::function": "functional",
    **dict.fromkeys(("std::shared_ptr", "std::unique_ptr"), "memory"),
    **dict.fromkeys(("__half", "__half2"), "cuda_fp16.h"),
    **dict.fromkeys(("__nv_bfloat16", "__nv_bfloat162"), "cuda_bf16.h"),
    **dict.fromkeys(("__nv_fp8_e4m3", "__nv_fp8_e5m2"), "cuda_fp8.h"),
    **dict.fromkeys(("std::chrono::duration", "std::chrono::time_point"), "chrono"),
    "std::ratio": "ratio",
    "std::byte": "cstddef",
    "std::filesystem::path": "filesystem",
    "std::memory_order": "atomic",
    "std::multimap": "map",
    "std::multiset": "set",
    "std::weak_ptr": "memory",
    "std::basic_istream": "istream",
    "std::basic_ostream": "ostream",
    **{f"std::{name}": name for name in ("istream", "ostream")},
    **{f"__m{bits}{kind}": "immintrin.h" for bits in (128, 256, 512) for kind in ("", "d", "i")},
    "thrust::complex": "thrust/complex.h",
    "cuda::std::complex": "cuda/std/complex",
}
DURATIONS = {  # those of `std::chrono`, with their lengths in seconds
    "nanoseconds": "1, 1000000000",
    "microseconds": "1, 1000000",
    "milliseconds": "1, 1000",
    "seconds": "1, 1",
    "minutes": "60, 1",
    "hours": "3600, 1",
}
# The names under which CUDA also offers its types, unless a project has its own.
CUDA_ALIASES = {name: f"__{name}" for name in ("half", "half2", "nv_bfloat16", "nv_bfloat162")}
CUDA_FLOATS = ("__half", "__nv_bfloat16", "__nv_fp8_e4m3", "__nv_fp8_e5m2")
# The number classes of other libraries, which are no aliases of a built-in type.
LIBRARY_FLOATS = {
    *(f"{space}::{name}" for space in ("at", "c10") for name in ("Half", "BFloat16")),
    *(f"cutlass::{name}_t" for name in ("half", "bfloat16", "float_e4m3", "float_e5m2")),
    *("Eigen::half", "Eigen::bfloat16", "hip_bfloat16"),
    *("sycl::half", "sycl::ext::oneapi::bfloat16"),
}
_INTEGERS = ("char", "short", "int", "long", "longlong")
_ELEMENTS = ("float", "double", *_INTEGERS, *(f"u{name}" for name in _INTEGERS))
CUDA_VECTORS = {"dim3", *(f"{element}{size}" for element in _ELEMENTS for size in (1, 2, 3, 4))}

FIXED_WIDTH_INTEGERS = {f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)}


def system_header_of(name: str) -> str | None:
    """Give the standard or CUDA header that declares a type, if it is a known one."""
    return _HEADERS.get(name.partition("<")[0].removeprefix("::"))


def is_platform_type(name: str) -> bool:
    """Whether the standard library, POSIX or CUDA has a type of this name."""
    if name in CUDA_VECTORS or system_header_of(CUDA_ALIASES.get(name, name)):
        return True
    headers = c_headers_declaring(name) + posix_headers_declaring(name)
    return bool(headers or platforms_defining_or_declaring([name]))
