"""Words that C++, its preprocessor or CUDA reserve."""

_KEYWORDS = """
alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
constinit continue decltype default delete do double dynamic_cast else enum explicit export extern
false float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr
operator or or_eq private protected public register reinterpret_cast requires restrict return short
signed sizeof static static_assert static_cast struct switch template this thread_local throw true
try typedef typeid typename union unsigned using virtual void volatile wchar_t while xor xor_eq
defined _Pragma __VA_ARGS__ __VA_OPT__ __FILE__ __LINE__ __COUNTER__ __has_include __cplusplus
__global__ __device__ __host__ __shared__ __constant__ __managed__
"""
KEYWORDS = frozenset(_KEYWORDS.split())
BUILT_IN_TYPES = frozenset(
    [
        *("void", "bool", "char", "char8_t", "char16_t", "char32_t", "wchar_t", "short", "int"),
        *("long", "signed", "unsigned", "float", "double", "auto"),
    ]
)
