"""Names that belong to the platform: the compiler, the C library, POSIX, Windows and CUDA."""

import pkgutil
import re
from collections.abc import Collection
from functools import cache

# tests/model/system_names.py writes these lists from what the compilers report.
_PLATFORMS = {"c": "the C library", "posix": "POSIX", "windows": "Windows", "cuda": "CUDA"}
_DECLARING = ("posix", "windows", "cuda")
_PREDEFINED = (
    r"__(linux|unix|clang|x86_64|aarch64|APPLE|GNUC|CUDACC|NVCC|CUDA_ARCH)__|_WIN(32|64)|_MSC_VER"
)
# What `find_package` and a package's Config and ConfigVersion files tell each other.
_IN_PACKAGE_FILES = r"PACKAGE_(INIT|PREFIX_DIR|FIND_\w+|VERSION_(COMPATIBLE|EXACT|UNSUITABLE))"

# What the assertions of glibc, musl, Apple, Windows, newlib, GoogleTest and Catch2 hand a text to.
ASSERTION_HANDLERS = {"static_assert", "_Static_assert", "AssertionResult", "AssertionHandler"}
ASSERTION_HANDLERS |= {"__assert_fail", "__assert_rtn", "_assert", "_wassert", "__assert_func"}

# What stands between a function's result type and its name on Windows.
CALLING_CONVENTIONS = {"__cdecl", "__stdcall", "__fastcall", "__thiscall", "__vectorcall"}
CALLING_CONVENTIONS |= {"WINAPI", "APIENTRY", "CALLBACK", "NTAPI", "STDMETHODCALLTYPE", "CUDAAPI"}

# Set by a project and read by headers outside it.
_SWITCHES = r"""
_\w+_SOURCE(_EXTENDED)? _FILE_OFFSET_BITS _TIME_BITS _LARGE_FILES _REENTRANT _THREAD_SAFE NDEBUG
__EXTENSIONS__ _POSIX_\w+ __STDC_\w+ __USE_\w+ _GLIBCXX_\w+ _LIBCPP_\w+ _DARWIN_\w+ FD_SETSIZE
__BSD_VISIBLE __APPLE_USE_\w+ _USE_MATH_DEFINES _USE_32BIT_TIME_T _CRT\w+ _SCL_\w+ _SILENCE_\w+
_(EN|DIS)ABLE_(EXTENDED_ALIGNED_STORAGE|ATOMIC_ALIGNMENT_FIX|CONSTEXPR_MUTEX_\w+|\w+_ANNOTATION)
_HAS_(EXCEPTIONS|STD_BYTE|AUTO_PTR_ETC|ITERATOR_DEBUGGING|STATIC_RTTI|CXX\d+|DEPRECATED_\w+|TR1\w*)
_ITERATOR_DEBUG_LEVEL _SECURE_SCL _WINSOCK\w+ _WIN32_\w+ WINVER
NTDDI_VERSION WIN32_LEAN_AND_MEAN VC_EXTRALEAN NOMINMAX NOGDI NOUSER NOCRYPT NOSERVICE STRICT
WIN32_NO_STATUS SECURITY_WIN32 PSAPI_VERSION COBJMACROS INITGUID _?UNICODE _MBCS _DEBUG _?WIN32
_WINDOWS _CONSOLE _LIB _USRDLL _MT _DLL __CUDA_NO_\w+ CUDA_NO_\w+ CUDA_API_PER_THREAD_DEFAULT_STREAM
THRUST_\w+ CUB_\w+ __HIP_\w+ PY_SSIZE_T_CLEAN Py_LIMITED_API NPY_NO_DEPRECATED_API
"""


def is_reserved(name: str) -> bool:
    """Whether a compiler may define it by itself, as `_WIN32`, `__GNUC__` or GCC's `linux`."""
    return name in ("linux", "unix") or (name[:1] == "_" and not name[1:2].islower())


def is_read_by_system_headers(name: str) -> bool:
    """Whether a name is a switch for the system's headers, such as `_GNU_SOURCE`."""
    return bool(re.fullmatch("|".join(_SWITCHES.split()), name))


def platforms_defining(names: Collection[str]) -> dict[str, str]:
    """Map each of the names that a platform has to that platform."""
    found = {name: "the compiler" for name in names if re.fullmatch(_PREDEFINED, name)}
    if names:
        for file, platform in _PLATFORMS.items():
            found |= dict.fromkeys(_names_in_data_file(file).intersection(names), platform)
    return found


def platforms_defining_or_declaring(names: Collection[str]) -> dict[str, str]:
    """As `platforms_defining`, with their functions, types and enumerators too."""
    found = dict.fromkeys(_names_in_data_file("compilers").intersection(names), "the compiler")
    if names:  # with none to look up, the lists need not be read
        for file in _DECLARING:
            found |= dict.fromkeys(
                _names_in_data_file(f"{file}_declared").intersection(names), _PLATFORMS[file]
            )
    return found | platforms_defining(names)


def platform_names_with(part: str) -> set[str]:
    """Give the names of compilers, platforms and toolkits that contain a string."""
    # A list such as `posix` has macros, and `posix_declared` functions, types and enumerators.
    files = ("compilers", *_PLATFORMS, *(f"{file}_declared" for file in _DECLARING))
    return {name for file in files for name in _names_in_data_file(file) if part in name}


def is_cmakes_own(name: str) -> bool:
    """Whether it is one of CMake's variables or properties."""
    is_of_a_package_file = bool(re.fullmatch(_IN_PACKAGE_FILES, name))
    is_listed = name in _names_in_data_file("cmake")
    return name.startswith(("CMAKE_", "CTEST_", "CPACK_")) or is_listed or is_of_a_package_file


def c_headers_declaring(type_name: str) -> list[str]:
    """List the headers of ISO C that declare a type, the smallest first."""
    return _headers_by_type("c_types").get(type_name, [])


def posix_headers_declaring(type_name: str) -> list[str]:
    """List the headers of POSIX that declare a type, the smallest first."""
    return _headers_by_type("posix_types").get(type_name, [])


@cache
def _headers_by_type(file: str) -> dict[str, list[str]]:
    """Read a list whose entries are like `timeval=sys/select.h,sys/time.h`."""
    entries = (entry.split("=") for entry in _names_in_data_file(file))
    return {name: headers.split(",") for name, headers in entries}


def is_cuda_header(name: str) -> bool:
    """Whether the CUDA toolkit has a header of this name, or its folder `cuda/` is named."""
    return name in _names_in_data_file("cuda_headers") or name.startswith("cuda/")


def is_predefined(name: str) -> bool:
    """Whether a well-known compiler, or the header of a platform, defines it."""
    is_built_in = name in ("__LINE__", "__FILE__", "__COUNTER__", "__DATE__", "__TIME__")
    return is_built_in or any(
        name in _names_in_data_file(file) for file in ("compilers", *_PLATFORMS)
    )


def compiler_macros() -> set[str]:
    """Those that well-known compilers and platforms predefine."""
    return _names_in_data_file("compilers")


@cache
def _names_in_data_file(file: str) -> set[str]:
    """Read one of the lists of names that ship in `system_names/`."""
    return set((pkgutil.get_data(__name__, f"system_names/{file}.txt") or b"").decode().split())
