"""Whether a C compiler reads a place."""

from refactor.model.includes import IncludeGraph
from refactor.syntax.languages import MAY_BE_C
from refactor.syntax.preprocessor.conditions import Branch
from refactor.syntax.preprocessor.logic import possible
from refactor.syntax.source import Source

_AS_IN_C = tuple(
    Branch(test, holds=False)
    for name in ("__cplusplus", "__CUDACC__", "__HIPCC__")
    for test in (f"defined({name})", name, f"{name} > 0")
)


def is_read_as_c(includes: IncludeGraph, source: Source, offset: int) -> bool:
    """Whether a C compiler may read a place, which no test such as `#ifdef __cplusplus` hides.

    A header is C if a C source includes it, or if it takes care to be, with `extern "C"`.
    """
    if not source.path.endswith(MAY_BE_C):
        return False
    is_for_both = b'extern "C"' in source.data and b"__cplusplus" in source.data
    is_c = is_for_both or any(path.endswith(".c") for path in includes.readers(source.path))
    return is_c and possible(source.condition_at(offset) + _AS_IN_C)
