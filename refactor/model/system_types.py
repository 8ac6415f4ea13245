"""Types of the standard library and of CUDA, with the headers that declare them."""

_OWN_HEADER = """
array atomic bitset complex deque list map mutex optional set span string string_view tuple
unordered_map unordered_set variant vector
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
    "thrust::complex": "thrust/complex.h",
    "cuda::std::complex": "cuda/std/complex",
}
CUDA_FLOATS = ("__half", "__nv_bfloat16", "__nv_fp8_e4m3", "__nv_fp8_e5m2")


def system_header_of(name: str) -> str | None:
    return _HEADERS.get(name.partition("<")[0].removeprefix("::"))
